/* accshim run: prepares the environment, runs the job, and reports. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/run/child.h"
#include "cli/run/forward.h"
#include "cli/run/launcher.h"
#include "cli/run/preload.h"
#include "cli/run/report_file.h"
#include "cli/run/workspace.h"
#include "cli/support.h"
#include "sys/option_table.h"
#include "sys/options.h"
#include "sys/process.h"

static const char *option_variable(enum option_id id)
{
    return variable(option_table[id].variable);
}

static void set_option(enum option_id id, const char *value)
{
    if (value)
        set_variable(option_table[id].variable, value);
    else
        unsetenv(option_table[id].variable);
}

static void warn_of_option(const char *message)
{
    warn_user("%s", message);
}

/* A mistake is mentioned once here, and then taken away so that the ranks do not repeat it. */
static void drop_bad_options(bool should_warn)
{
    if (should_warn)
        options_complain(warn_of_option);

    char **kept = environ;
    for (char **entry = environ; *entry; entry++) {
        const char *text;
        const struct option_row *row = option_for_entry(*entry, &text);
        struct option_value value;
        if (row ? option_parse(row, text, &value) && value.is_set
                : !option_after(*entry, OPTION_PREFIX))
            *kept++ = *entry;
    }
    *kept = NULL;
}

/* Ranks may start in another working directory. */
static const char *absolute_paths(const char *files)
{
    const char *paths = NULL;
    char *rest = formatted("%s", files ?: "");
    for (const char *file; (file = strsep(&rest, ":"));)
        if (*file)
            paths = joined(paths, ":", absolute_path(file));
    return paths;
}

/* A rank that prints nothing needs neither the symboliser nor the suppressions. */
static void set_rank_options(const char *log_dir, const char *suppressions)
{
    if (log_dir && !option_variable(OPTION_VERBOSITY) && !option_variable(OPTION_PRINT_RANKS)) {
        set_option(OPTION_VERBOSITY, "quiet");
        suppressions = NULL;
    }
    set_option(OPTION_LOG_DIR, log_dir);
    set_option(OPTION_SUPPRESSIONS, absolute_paths(suppressions));
}

static enum summary_status fail_without_logs(const struct invocation *invocation, int job_status)
{
    const struct summary_request *summary = &invocation->summary;
    if (invocation->output)
        say_error("without logs there is no report for %s", invocation->output);
    if (!has_gate(summary))
        return SUMMARY_BAD_INPUT;
    if (job_status == 0)
        say_error("a gate cannot pass without logs");
    return summary->fail_on || summary->require_active ? SUMMARY_INACTIVE : SUMMARY_UNFINISHED;
}

/* Whoever reads a CI job's output still sees the findings there. */
static enum summary_status report(struct summary_request *summary, const char *directory,
                                  const struct report_file *file)
{
    summary->directory = directory;
    summary->output = file->path ? report_file_open(file) : stderr;
    summary->also_prints_text = summary->output != stderr && summary->format != SUMMARY_TEXT;
    return summary->output ? summary_write(summary) : SUMMARY_BAD_INPUT;
}

int command_run(struct invocation *invocation)
{
    char **command = invocation->operands;
    enum launcher launcher = launcher_identify(*launcher_skip_prefixes(command));
    const char *launch_name = launcher == LAUNCHER_NONE ? launcher_launch_name() : NULL;

    drop_bad_options(!launch_name || process_rank() <= 0);
    const struct options *options = options_get();
    struct summary_request *summary = &invocation->summary;
    if (!summary_load_rules(summary, options->suppressions))
        return STATUS_USAGE;
    preload_set(find_library());

    summary->hides_notes = summary->fail_on != SEVERITY_NOTE && options->verbosity < VERBOSITY_NOTE;
    struct report_file file = {.path = invocation->output};
    bool prepares_file = file.path && find_program(command[0]);
    if (prepares_file)
        file = report_file_check(file.path);

    struct workspace workspace;
    bool has_logs = workspace_open(&workspace, options->log_dir, launch_name);
    set_rank_options(workspace.log_dir, options->suppressions);
    const char *settings_file =
        has_logs && !launch_name ? formatted("%s/open-mpi.conf", workspace.path) : NULL;

    char **launch = forward_variables(command, launcher, settings_file);
    if (prepares_file)
        report_file_empty(&file);
    struct child_result job = child_run(launch);
    child_allow_interrupts();

    int verdict = has_logs ? SUMMARY_OK : fail_without_logs(invocation, job.status);
    if (has_logs && workspace_leave(&workspace, job.status != 0)) {
        if (job.started)
            verdict = report(summary, workspace.path, &file);
        workspace_close(&workspace, verdict != SUMMARY_BAD_INPUT);
    }

    child_repeat_signal(&job);
    return job.status == 0 && (has_gate(summary) || file.path) ? verdict : job.status;
}
