#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/once_per_host.h"
#include "sys/hash.h"
#include "sys/lock.h"
#include "sys/options.h"
#include "sys/process.h"

enum {
    HIGH_DESCRIPTOR = 200,
    LONGEST_WAIT_SECONDS = 3,
    /* A pipe holds 64 KiB, and the program's own later writes must fit in one that is not read. */
    USUAL_SHARE = 16 * 1024,
    VERBOSE_SHARE = 1024 * 1024
};

static struct file_identity first_stderr;
static atomic_int kept_stderr = -1;
static atomic_size_t bytes_printed;
static atomic_bool has_timed_out;

struct file_identity output_identify(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return (struct file_identity){0};
    return (struct file_identity){status.st_mode & S_IFMT, status.st_dev, status.st_ino};
}

bool output_is(int descriptor, const struct file_identity *identity)
{
    struct file_identity found = output_identify(descriptor);
    return found.kind && found.kind == identity->kind && found.device == identity->device &&
           found.inode == identity->inode;
}

static int duplicate(int descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    return copy >= 0 ? copy : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int output_move_aside(int descriptor)
{
    if (descriptor < 0)
        return descriptor;
    int copy = duplicate(descriptor), error = errno;
    close(descriptor);
    errno = error;
    return copy;
}

/*
 * Waits for room before each write, of `most` bytes at most. Returns an errno value. A claim, which
 * may be NULL, is confirmed before the write, since that wakes the reader, which may preempt us.
 */
static int write_all(int descriptor, const struct text *text, size_t most, bool is_socket,
                     struct claim *claim)
{
    double seconds = options_get()->timeout;
    double deadline = monotonic_now() + MIN(seconds, LONGEST_WAIT_SECONDS);
    for (size_t done = 0; done < text->length;) {
        struct pollfd room = {.fd = descriptor, .events = POLLOUT};
        double left = deadline - monotonic_now();
        ssize_t written = 0;
        const char *bytes = text->bytes + done;
        size_t length = MIN(text->length - done, most);
        if (poll(&room, 1, left > 0 ? (int)(left * 1000) + 1 : 0) > 0) {
            once_per_host_confirm(claim);
            written = is_socket ? send(descriptor, bytes, length, MSG_DONTWAIT)
                                : write(descriptor, bytes, length);
        }
        if (written > 0)
            done += written;
        else if (written < 0 && errno != EAGAIN && errno != EINTR)
            return errno;
        else if (left <= 0)
            return ETIMEDOUT;
    }
    return 0;
}

/*
 * O_NONBLOCK is shared with every copy of a descriptor, so a pipe or a terminal is opened anew.
 * Where that is refused, a pipe that has room takes PIPE_BUF bytes without waiting.
 */
static int write_by_kind(int descriptor, const struct text *text, struct claim *claim)
{
    mode_t kind = output_identify(descriptor).kind;
    if (kind != S_IFIFO && kind != S_IFCHR)
        return write_all(descriptor, text, text->length, kind == S_IFSOCK, claim);

    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own < 0)
        return write_all(descriptor, text, PIPE_BUF, false, claim);
    int error = write_all(own, text, text->length, false, claim);
    close(own);
    return error;
}

static int write_unsignalled(int descriptor, const struct text *text, struct claim *claim)
{
    sigset_t fatal, mask;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    sigaddset(&fatal, SIGTTOU); /* which would stop a job in the background */
    pthread_sigmask(SIG_BLOCK, &fatal, &mask);
    sigset_t pending;
    sigpending(&pending);

    int error = write_by_kind(descriptor, text, claim);

    int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

int output_write(int descriptor, const struct text *text)
{
    return write_unsignalled(descriptor, text, NULL);
}

/* A linked library's constructor may have something to report before this one has run. */
__attribute__((constructor)) static void identify_stderr(void)
{
    static atomic_bool is_done;
    if (!is_done) {
        int saved_errno = errno;
        first_stderr = output_identify(STDERR_FILENO);
        errno = saved_errno;
        is_done = true;
    }
}

void output_keep_stderr(void)
{
    identify_stderr();
    if (first_stderr.kind == S_IFREG && output_is(STDERR_FILENO, &first_stderr))
        kept_stderr = duplicate(STDERR_FILENO);
}

void output_join_ranks(void)
{
    if (process_rank() < 0 || process_world_size() == 1)
        return;
    int descriptor = output_move_aside(open(ONCE_PER_HOST_FILE, O_WRONLY | O_CLOEXEC));
    if (descriptor >= 0)
        once_per_host_join(descriptor);
}

void output_add_prefix(struct text *text)
{
    int rank = process_rank();
    if (rank >= 0)
        text_format(text, "accshim[rank %d]: ", rank);
    else
        text_format(text, "accshim[pid %d]: ", (int)getpid());
}

static size_t share(void)
{
    return options_get()->verbosity >= VERBOSITY_NOTE ? VERBOSE_SHARE : USUAL_SHARE;
}

bool output_has_room(void)
{
    return !has_timed_out && bytes_printed < share();
}

/* The text that uses up the share is the last, and is cut only if it is larger than the share. */
static bool take_from_share(struct text *text)
{
    size_t before = atomic_fetch_add(&bytes_printed, text->length);
    bool is_last = before < share() && before + text->length >= share();
    if (text->length > share()) {
        const char *last_break = memrchr(text->bytes, '\n', share());
        text->length = last_break ? last_break + 1 - text->bytes : 0;
    }
    if (is_last) {
        output_add_prefix(text);
        text_format(text,
                    "printing stops here, after %zu KiB; for the rest, set ACCSHIM_LOG_DIR=DIR and "
                    "run 'accshim report DIR'\n",
                    share() / 1024);
    }
    return before < share();
}

static int find_stderr(void)
{
    identify_stderr();
    int descriptor = output_is(STDERR_FILENO, &first_stderr) ? STDERR_FILENO : kept_stderr;
    return !has_timed_out && output_is(descriptor, &first_stderr) ? descriptor : -1;
}

static void print(struct text *text, bool is_vital, struct claim *claim)
{
    int descriptor = find_stderr();
    bool may_write = (take_from_share(text) || is_vital) && descriptor >= 0;
    int error = may_write ? write_unsignalled(descriptor, text, claim) : EBADF;
    if (error == ETIMEDOUT)
        has_timed_out = true;
    if (error)
        once_per_host_give_up(claim);
    text_free(text);
}

void output_print(struct text *text, bool is_vital)
{
    print(text, is_vital, NULL);
}

/*
 * Pipes and sockets are taken to lead to the launcher. A rank that has a file to itself prints all
 * of its findings there, and one that writes to /dev/null keeps no other rank from printing.
 */
static uint64_t hash_destination(void)
{
    bool is_launcher = first_stderr.kind == S_IFIFO || first_stderr.kind == S_IFSOCK;
    return is_launcher ? 0 : hash_number(first_stderr.device, first_stderr.inode);
}

void output_print_once(struct text *text, bool is_vital)
{
    if (find_stderr() >= 0 && (is_vital || output_has_room())) {
        uint64_t hash = hash_string(hash_destination(), text_string(text));
        struct claim *claim;
        if (once_per_host_claim(hash, is_vital, &claim)) {
            struct text whole = {0};
            output_add_prefix(&whole);
            text_add_bytes(&whole, text_string(text), text->length);
            print(&whole, is_vital, claim);
        }
    }
    text_free(text);
}
