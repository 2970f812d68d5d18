#include "cli/report/read.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/report/merge.h"
#include "report/log_format.h"

#define RECORD_START "{\"format\":"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAX_LINE = 4 << 20,
    MAX_FILE = 1 << 30,
    MAX_FOLDER_DEPTH = 4,
    BUFFER_SIZE = MAX_LINE + 1
};

struct reader {
    struct job *job;
    struct reading reading;
    log_paths paths;

    /* The file that is being read. */
    const char *path;
    unsigned long line, damaged_lines;
};

/* `line` is 0 for the whole of `path`. */
static void note_gap(struct reader *reader, enum read_result result, const char *path,
                     unsigned long line)
{
    struct reading *reading = &reader->reading;
    if (reading->gap_count++ == 0)
        reading->first_gap = line ? formatted("%s:%lu", path, line) : formatted("%s", path);
    if (result > reading->result)
        reading->result = result;
}

/* Warns of a file's first damaged line only. */
static void note_damaged_line(struct reader *reader, const char *problem)
{
    if (reader->damaged_lines++ == 0)
        say_warning("%s:%lu: %s", reader->path, reader->line, problem);
    note_gap(reader, READ_DAMAGED, reader->path, reader->line);
}

static void cannot_read(struct reader *reader, const char *path)
{
    say_warning("cannot read %s: %s", path, strerror(errno));
    note_gap(reader, READ_FAILED, path, 0);
}

static bool is_log_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, LOG_SUFFIX) == 0;
}

static bool is_folder(const char *path, unsigned char type)
{
    struct stat status;
    return type == DT_DIR ||
           (type == DT_UNKNOWN && lstat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* Hidden entries are left out: copying from macOS adds a "._" file beside each log. */
static bool find_logs(struct reader *reader, const char *folder, unsigned depth_left)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    for (const struct dirent *entry; (errno = 0, entry = readdir(entries));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
        char *path = formatted("%s%s%s", folder, separator, entry->d_name);
        if (is_folder(path, entry->d_type)) {
            if (depth_left > 0 && !find_logs(reader, path, depth_left - 1))
                cannot_read(reader, path);
        } else if (is_log_name(entry->d_name)) {
            ARRAY_ADD(reader->paths, path);
            continue;
        }
        free(path);
    }
    if (errno)
        cannot_read(reader, folder);
    closedir(entries);
    return true;
}

/* By name, which starts with the rank, whatever the folder. */
static int compare_paths(const void *a, const void *b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int order = strverscmp(basename(first), basename(second));
    return order ? order : strcmp(first, second);
}

static bool is_whole_finding(const struct record *record)
{
    enum severity severity;
    return *string_or(record_member(record, "id"), "") &&
           severity_find(string_or(record_member(record, "severity"), ""), &severity) &&
           json_is_string(record_member(record, "message"));
}

/* Returns false if it is no record. A finding that lacks something is reported as far as it goes.
 */
static bool read_record(struct reader *reader, const struct record *record)
{
    long long format = number_or(record_member(record, "format"), LLONG_MAX, 0);
    if (format > LOG_FORMAT) {
        say_error("%s:%lu: the log has format %lld, but accshim " PACKAGE_VERSION
                  " reads up to format %d; use the release that wrote it, or a later one",
                  reader->path, reader->line, format, LOG_FORMAT);
        reader->reading.result = READ_REFUSED;
        return true;
    }
    const char *event = string_or(record_member(record, "event"), NULL);
    if (format == 0 || !event)
        return false;
    if (strcmp(event, "hazard") == 0 && !is_whole_finding(record))
        note_damaged_line(reader, "the finding lacks its \"id\", \"severity\" or \"message\"");
    job_add_record(reader->job, record);
    return true;
}

/* Whether a cut-off line shows itself to be one record, of an event on which no gate depends. */
static bool starts_harmless_event(const char *line, size_t length)
{
    char start[64], event[sizeof start], quote;
    snprintf(start, sizeof start, "%.*s", (int)length, line);
    return sscanf(start, "{\"format\":1,\"event\":\"%[-a-z]%c", event, &quote) == 2 &&
           quote == '"' &&
           !IS_AMONG(event, "start", "hazard", "blind", "devices", "context-worked", "ending") &&
           !memchr(line, '\0', length) &&
           !memmem(line + 1, length - 1, RECORD_START, strlen(RECORD_START));
}

static void read_line(struct reader *reader, const char *line, size_t length, bool is_whole)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);
    reader->line++;
    if (length >= mark && memcmp(line, BYTE_ORDER_MARK, mark) == 0) {
        line += mark;
        length -= mark;
    }
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    if (length == 0)
        return;

    struct record record;
    bool is_record = record_parse(&reader->job->parser, line, length, &record);
    if (is_record) {
        is_record = read_record(reader, &record);
    } else if (!is_whole && line[0] == '{') {
        say_warning("%s:%lu: the log is cut off in this line; the records before it count",
                    reader->path, reader->line);
        reader->reading.is_cut_off = true;
        if (!starts_harmless_event(line, length))
            note_gap(reader, READ_DAMAGED, reader->path, reader->line);
        return;
    }
    if (!is_record)
        note_damaged_line(reader,
                          "skipping what is not a record of an accshim log: one JSON object "
                          "a line, in UTF-8, with \"format\" and \"event\"");
}

static void read_lines(struct reader *reader, int descriptor)
{
    static char buffer[BUFFER_SIZE];
    size_t held = 0;
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(descriptor, buffer + held, BUFFER_SIZE - held))) > 0) {
        char *line = buffer, *end = buffer + held + length;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            read_line(reader, line, newline - line, true);
            if (reader->reading.result == READ_REFUSED)
                return;
        }
        held = end - line;
        memmove(buffer, line, held);
        if (held > MAX_LINE) {
            say_error("%s:%lu: the line is longer than the limit of %d MiB", reader->path,
                      reader->line + 1, MAX_LINE >> 20);
            reader->reading.result = READ_REFUSED;
            return;
        }
    }
    if (length < 0) {
        cannot_read(reader, reader->path);
    } else if (held > 0) {
        read_line(reader, buffer, held, false);
    } else if (reader->line == 0) {
        say_warning("%s is empty", reader->path);
        note_gap(reader, READ_DAMAGED, reader->path, 0);
    }
}

static void read_log(struct reader *reader, const char *path)
{
    reader->path = path;
    reader->line = reader->damaged_lines = 0;
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        cannot_read(reader, path);
    } else if (!S_ISREG(status.st_mode)) {
        say_warning("skipping %s, which is not a regular file", path);
        note_gap(reader, READ_DAMAGED, path, 0);
    } else if (status.st_size > MAX_FILE) {
        say_error("%s: the log is larger than the limit of %d GiB", path, MAX_FILE >> 30);
        reader->reading.result = READ_REFUSED;
    } else {
        read_lines(reader, descriptor);
        job_end_process(reader->job);
    }
    if (descriptor >= 0)
        close(descriptor);
}

struct reading job_read(struct job *job, const char *directory)
{
    struct reader reader = {.job = job};
    bool is_one_file = !find_logs(&reader, directory, MAX_FOLDER_DEPTH);
    if (is_one_file) {
        if (errno != ENOTDIR) {
            say_error("cannot read %s: %s", directory, strerror(errno));
            return (struct reading){.result = READ_REFUSED};
        }
        ARRAY_ADD(reader.paths, allocated(strdup(directory)));
    }
    ARRAY_SORT(reader.paths, compare_paths);

    for (size_t i = 0; i < reader.paths.count; i++) {
        if (reader.reading.result != READ_REFUSED) {
            say_progress(i, reader.paths.count);
            read_log(&reader, reader.paths.items[i]);
        }
        free(reader.paths.items[i]);
    }
    say_reading_ended();
    if (is_one_file && reader.reading.result <= READ_DAMAGED && job->processes.count == 0) {
        say_error("%s is neither a log nor a folder of logs", directory);
        reader.reading.result = READ_REFUSED;
    }
    free(reader.paths.items);
    return reader.reading;
}

struct reading find_all_logs(const char *directory, log_paths *paths)
{
    struct reader reader = {0};
    if (!find_logs(&reader, directory, UINT_MAX)) {
        say_error("cannot read %s: %s", directory, strerror(errno));
        reader.reading.result = READ_REFUSED;
    }
    *paths = reader.paths;
    return reader.reading;
}

struct reading job_read_log(struct job *job, const char *path)
{
    struct reader reader = {.job = job};
    read_log(&reader, path);
    return reader.reading;
}
