#include "report/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "report/log_format.h"
#include "report/output.h"
#include "sys/lock.h"
#include "sys/module.h"
#include "sys/options.h"
#include "sys/process.h"

enum {
    MAX_NAMESAKES = 1000, /* files of one rank, host and process id */
    MAX_WAIT_SECONDS = 5, /* for another thread to create the file */
    LOG_LIMIT_MIB = 32,
    LOG_ERROR_LIMIT_MIB = 256
};

/* A forked child inherits all this, sees another's process id, and starts a file of its own. */
static atomic_uint claimed_by, ready_for;
static atomic_int descriptor = -1;
static atomic_bool has_failed, has_ended;
static atomic_int end_status;
static _Atomic uint64_t size;
static atomic_bool has_said_full;
static struct file_identity identity;
static struct text directory, path;
static struct utsname system_names;

/* Said even when quiet: a quiet job relies on its log. */
static void give_up(int error)
{
    if (atomic_exchange(&has_failed, true) || !options_rank_prints(process_rank()))
        return;
    struct text line = {0};
    output_add_prefix(&line);
    text_add(&line, "warning: cannot write the log in '");
    text_add_plain(&line, text_string(&directory));
    text_format(&line, "': %s; going on without it\n", strerror(error));
    output_print(&line, true);
}

/* A name from outside stays one component of the path. */
static void add_component(struct text *text, const char *name)
{
    for (const char *c = name; *c; c++)
        text_add_bytes(text, *c == '/' || (*c == '.' && c == name) ? "_" : c, 1);
}

/* Absolute, since the program may change its directory before a fork or a reopening. */
static void choose_directory(const char *pattern)
{
    static char current[PATH_MAX]; /* off the stack, which may be a small thread's */
    if (pattern[0] != '/' && getcwd(current, sizeof current))
        text_format(&directory, "%s/", current);
    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || !c[1] || !strchr("jh%", c[1]))
            text_add_bytes(&directory, c, 1);
        else if (*++c == 'j')
            add_component(&directory, process_job() ? process_job() : "nojob");
        else
            add_component(&directory, *c == 'h' ? system_names.nodename : "%");
    }
}

void log_add_job_path(struct text *text, const char *prefix)
{
    text_format(text, "%s/%s", text_string(&directory), prefix);
    add_component(text, process_job() ? process_job() : "nojob");

    /* A scheduler's job may hold several launches at once. */
    const char *launch = getenv("PMIX_NAMESPACE");
    if (launch && launch != process_job()) {
        text_add(text, ".");
        add_component(text, launch);
    }
}

/* Other ranks do the same at the same moment, so only the open that follows can judge. */
static int make_parents(void)
{
    int error = ENOENT;
    for (char *slash = path.bytes; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path.bytes, 0777) != 0 && errno != EEXIST && errno != ENOENT)
            error = errno;
        *slash = '/';
    }
    return error;
}

static int open_file(int flags)
{
    return output_move_aside(
        open(text_string(&path), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC | flags, 0666));
}

/* Returns an errno value. */
static int create_file(unsigned namesakes)
{
    text_clear(&path);
    text_format(&path, "%s/", text_string(&directory));
    if (process_rank() >= 0)
        text_format(&path, "rank%d.", process_rank());
    add_component(&path, system_names.nodename);
    text_format(&path, ".%d", (int)getpid());
    if (namesakes > 0)
        text_format(&path, "-%u", namesakes);
    text_add(&path, LOG_SUFFIX);
    if (path.failed || directory.failed)
        return ENOMEM;

    descriptor = open_file(O_CREAT | O_EXCL);
    if (descriptor < 0 && errno == ENOENT) {
        int error = make_parents();
        descriptor = open_file(O_CREAT | O_EXCL);
        if (descriptor < 0 && errno == ENOENT)
            return error;
    }
    return descriptor < 0 ? errno : 0;
}

/* A descriptor that is no longer the log's belongs to the program: it is left alone. */
static int current_descriptor(void)
{
    int known = descriptor;
    if (output_is(known, &identity))
        return known;

    int reopened = open_file(O_NONBLOCK);
    if (reopened < 0)
        return -1;
    if (!output_is(reopened, &identity)) {
        close(reopened);
        errno = ESTALE;
        return -1;
    }
    descriptor = reopened;
    return reopened;
}

static void append(struct text *record)
{
    text_add(record, "}\n");
    size += record->length;
    if (!has_failed) {
        int file = current_descriptor();
        int error = file < 0 ? errno : record->failed ? ENOMEM : output_write(file, record);
        if (error)
            give_up(error);
    }
    text_free(record);
}

void log_begin(struct text *record, const char *event)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    text_add(record, "{");
    text_add_number(record, "format", LOG_FORMAT);
    text_add_member(record, "event", event);
    /* Not %f, which follows the program's locale. */
    text_format(record, ",\"time\":%lld.%06ld", (long long)now.tv_sec, now.tv_nsec / 1000);
    text_add_member(record, "host", system_names.nodename);
    text_add_number(record, "pid", getpid());
    text_add_known(record, "rank", process_rank());
}

static void add_option(const char *variable, const char *value, void *record)
{
    text_add_member(record, variable, value);
}

static bool is_executable(const struct module *module, void *unused)
{
    (void)unused;
    return module->is_executable;
}

static void write_start(pid_t parent)
{
    /* A forked child must not ask the loader, whose lock may have been held at the fork. */
    static const struct module *executable;
    if (!executable)
        executable = module_find(is_executable, NULL);

    struct text record = {0};
    log_begin(&record, "start");
    text_add_member(&record, "version", PACKAGE_VERSION);
    text_add_member(&record, "executable", executable ? executable->path : NULL);
    text_add_member(&record, "job", process_job());
    text_add_member(&record, "job_name", process_job_name());
    text_add_number(&record, "uid", getuid());
    text_add_known(&record, "size", process_world_size());
    if (parent)
        text_add_number(&record, "parent", parent);
    text_add(&record, ",\"features\":[\"work\"]");
    text_add_key(&record, "options");
    text_add(&record, "{");
    options_each(add_option, &record);
    text_add(&record, "}");
    append(&record);
}

static void start(pid_t parent)
{
    uname(&system_names);
    if (!parent)
        choose_directory(options_get()->log_dir);
    else if (output_is(descriptor, &identity))
        close(descriptor);
    has_ended = has_said_full = false;
    size = 0;

    int error = EEXIST;
    for (unsigned namesakes = 0; error == EEXIST && namesakes < MAX_NAMESAKES; namesakes++)
        error = create_file(namesakes);
    if (error) {
        give_up(error);
        return;
    }
    identity = output_identify(descriptor);
    write_start(parent);
}

bool log_is_open(void)
{
    if (!options_get()->log_dir || has_failed)
        return false;
    unsigned self = getpid(), ready = ready_for;
    if (ready != self) {
        unsigned claimant = atomic_exchange(&claimed_by, self);
        if (claimant != self) {
            start(claimant);
            ready_for = self;
            word_wake_all(&ready_for);
        }
        word_wait_until(&ready_for, ready, monotonic_now() + MAX_WAIT_SECONDS);
    }
    return ready_for == self && !has_failed;
}

bool log_has_room(enum severity severity)
{
    if (size < (uint64_t)LOG_LIMIT_MIB << 20 || !log_is_open())
        return true;
    if (!atomic_exchange(&has_said_full, true)) {
        struct text record = {0};
        log_begin(&record, "warning");
        text_format(&record,
                    ",\"message\":\"the log has reached %d MiB: further notes and warnings are "
                    "only counted, and from %d MiB errors too\"",
                    LOG_LIMIT_MIB, LOG_ERROR_LIMIT_MIB);
        append(&record);
    }
    return severity == SEVERITY_ERROR && size < (uint64_t)LOG_ERROR_LIMIT_MIB << 20;
}

static void write_end(void)
{
    struct text record = {0};
    log_begin(&record, "end");
    text_add_number(&record, "status", end_status);
    append(&record);
}

void log_finish(struct text *record)
{
    append(record);
    if (has_ended)
        write_end();
}

void log_end(int exit_status)
{
    if (ready_for != (unsigned)getpid())
        return;
    end_status = exit_status;
    has_ended = true;
    write_end();
}
