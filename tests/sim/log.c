#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *destination;

__attribute__((constructor)) static void read_destination(void)
{
    destination = getenv("SIM_LOG");
}

void bad_setting(const char *name, const char *expected)
{
    fprintf(stderr, "simulated driver: %s=%s: expected %s\n", name, getenv(name), expected);
    _exit(EXIT_FAILURE);
}

static const char *rank(void)
{
    const char *value = getenv("PMIX_RANK");
    if (!value)
        value = getenv("PMI_RANK");
    return value ? value : "0";
}

/* Inlined, the path would be on the stack of every call, and some come from small threads. */
__attribute__((noinline)) static int open_log(void)
{
    char path[PATH_MAX];
    size_t length = 0;
    for (const char *at = destination; *at && length < sizeof path - 1; at++) {
        size_t room = sizeof path - length;
        if (at[0] == '%' && at[1] == 'p') {
            length += snprintf(path + length, room, "%d", getpid());
            at++;
        } else if (at[0] == '%' && at[1] == 'r') {
            length += snprintf(path + length, room, "%s", rank());
            at++;
        } else {
            length += snprintf(path + length, room, "%c", *at);
        }
    }
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

/* The file is opened for each line, so that programs may fork and close descriptors freely. */
void log_event(const char *format, ...)
{
    if (!destination || !*destination)
        return;

    int saved_errno = errno;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';

    int standard = strcmp(destination, "stdout") == 0   ? STDOUT_FILENO
                   : strcmp(destination, "stderr") == 0 ? STDERR_FILENO
                                                        : -1;
    int file = standard >= 0 ? standard : open_log();
    if (file < 0 || write(file, line, length) < 0)
        bad_setting("SIM_LOG", "stdout, stderr or a file that can be written");
    if (standard < 0)
        close(file);
    errno = saved_errno;
}
