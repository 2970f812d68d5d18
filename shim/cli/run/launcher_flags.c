#include "cli/run/launcher_flags.h"

#include <string.h>
#include <strings.h>

#include "cli/support.h"

enum {
    MOST_VALUES = 2,
    UNKNOWN = -1
};

struct syntax {
    /* By the number of values. One that is optional must be attached, and so counts as none. */
    const char *names[MOST_VALUES + 1];
    bool takes_abbreviations;
    bool ignores_case;
};

#define SLURM_SWITCHES                                                                             \
    "H O Q V h k s v contiguous exclusive help hold nice no-kill oom-kill-step overcommit "        \
    "oversubscribe "                                                                               \
    "propagate quiet reboot spread-job stepmgr test-only usage use-min-nodes verbose version "
#define SLURM_SETTINGS                                                                             \
    "A B C D F G J L M N S b c d e i m n o p q t w x account acctg-freq bb bbf begin chdir "       \
    "cluster cluster-constraint clusters comment constraint container container-id context "       \
    "core-spec "                                                                                   \
    "cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency "         \
    "distribution error exclude export extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node "  \
    "gpus-per-socket gpus-per-task gres gres-flags hint input job-name licenses mail-type "        \
    "mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile nodelist "  \
    "nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket "               \
    "ntasks-per-tres open-mode output partition power prefer priority profile qos reservation "    \
    "segment signal sockets-per-node switches tasks-per-node thread-spec threads-per-core time "   \
    "time-min tmp tres-bind tres-per-task uid wckey "
#define OPEN_MPI_SWITCHES                                                                          \
    "V s v allow-run-as-root bind-to-core bycore bynode byslot continuous debug debug-daemons "    \
    "debug-daemons-file disable-recovery display-allocation display-devel-map display-map "        \
    "do-not-launch enable-recovery get-stack-traces leave-session-attached "                       \
    "merge-stderr-to-stdout nolocal nooversubscribe noprefix output-proctable oversubscribe "      \
    "pernode preload-binary report-bindings report-child-jobs-separately "                         \
    "report-state-on-timeout set-cwd-to-session-dir show-progress tag-output timestamp-output "    \
    "use-hwthread-cpus verbose version xml "
#define OPEN_MPI_SETTINGS                                                                          \
    "H N c n x am app bind-to cpu-list cpu-set cpus-per-proc cpus-per-rank default-hostfile host " \
    "hostfile launch-agent machinefile map-by max-restarts max-vm-size np npernode npersocket "    \
    "output-filename path personality ppr prefix preload-files rank-by rankfile report-pid "       \
    "report-uri stdin timeout tune wd wdir xterm "

/* From the option tables of Slurm, Open MPI 4.1 and 5.0, MPICH 5 and Intel MPI 2021. */
static const struct syntax syntaxes[] = {
    [LAUNCHER_OPEN_MPI_4] =
        {.names = {OPEN_MPI_SWITCHES
                   "d q bind-to-socket crdebug debug-devel display-devel-allocation "
                   "display-diffable-map display-topo do-not-resolve dvm "
                   "enable-instant-on-support fwd-mpirun-port index-argv-by-rank novm quiet tv "
                   "use-regexp",
                   OPEN_MPI_SETTINGS "cartofile cf debugger hnp ompi-server report-events rf "
                                     "sstore-load xml-file",
                   "gmca mca"}},
    [LAUNCHER_OPEN_MPI_5] =
        {.names = {OPEN_MPI_SWITCHES
                   "p display-comm display-comm-finalize fwd-environment hetero-nodes "
                   "no-aggregate-help no-app-prefix parsable parseable soft stop-in-app "
                   "stop-in-init stop-on-exec",
                   OPEN_MPI_SETTINGS
                   "app-pmix-prefix arch bindto display display-topo dvm file "
                   "forward-signals gpu-support initial-errhandler mapby memory-alloc-kinds output "
                   "output-directory pset rankby rtos runtime-options spawn-timeout "
                   "stream-buffering tmpdir unset-env with-ft",
                   "amca append-env gmca gomca mca omca pmixmca prepend-env prtemca"},
         .takes_abbreviations = true},
    [LAUNCHER_HYDRA] =
        {.names = {"l v aps check check-mpi check_mpi cleanup dac debug disable-auto-cleanup "
                   "disable-hostname-propagation disable-x enable-auto-cleanup "
                   "enable-hostname-propagation enable-x envall envnone gdb gdb-ia genvall "
                   "genvnone hybrid-hosts idb ilp64 mps noconf nolocal ordered-output "
                   "pmi-aggregate pmi-noaggregate pmi-port prefork prepend-rank prepend-timestamp "
                   "print-all-exitcodes print-rank-map profile prot report-bindings rr "
                   "silent-abort skip-launch-node trace trace-collectives trace-imbalance "
                   "trace-pt2pt trace_imbalance tv v6 verbose",
                   "f g n s bind-to binding bootstrap bootstrap-exec bootstrap-exec-args "
                   "branch-count configfile cpu-bind demux envexcl envlist errfile "
                   "errfile-pattern gdb-args gdba genvexcl genvlist gpath gpu-subdevs-per-proc "
                   "gpus-per-proc grr gtool gtoolfile gwdir host hostfile hostlist hosts "
                   "hosts-group iface launcher launcher-exec localhost machine machinefile "
                   "machinelist machines map-by membind memory-alloc-kinds nameserver np "
                   "order-nodes outfile outfile-pattern output-from path perhost pmi-connect ppn "
                   "prepend-pattern rankmap rmk rsh tmpdir topolib tree-width tune tva "
                   "use-app-topology usize wdir",
                   "env genv"},
         .ignores_case = true},
    [LAUNCHER_SRUN] = {.names = {SLURM_SWITCHES
                                 "E I K X Z l u bcast compress debugger-test disable-status exact "
                                 "external-launcher immediate interactive kill-on-bad-exit label "
                                 "multi-prog no-allocate overlap preserve-env pty "
                                 "quit-on-interrupt resv-ports send-libs unbuffered whole x11",
                                 SLURM_SETTINGS
                                 "T W r accel-bind bcast-exclude cpu-bind cpu_bind epilog "
                                 "het-group jobid mpi msg-timeout pack-group prolog relative "
                                 "slurmd-debug task-epilog task-prolog threads wait",
                                 ""},
                       .takes_abbreviations = true},
    [LAUNCHER_SBATCH] = {.names = {SLURM_SWITCHES
                                   "W get-user-env ignore-pbs no-requeue parsable requeue wait",
                                   SLURM_SETTINGS
                                   "a array batch export-file kill-on-invalid-dep wait-all-nodes "
                                   "wrap",
                                   ""},
                         .takes_abbreviations = true},
};

/* Sets the flag's name and value_count. A launcher refuses an abbreviation that fits two names. */
static void look_up(const struct syntax *syntax, const char *text, size_t length,
                    struct launcher_flag *flag)
{
    flag->value_count = UNKNOWN;
    for (int count = 0; count <= MOST_VALUES && length > 0; count++) {
        char *names = formatted("%s", syntax->names[count]);
        for (const char *name; (name = strsep(&names, " "));) {
            if ((syntax->ignores_case ? strncasecmp : strncmp)(name, text, length) != 0)
                continue;
            bool is_whole = name[length] == '\0';
            if (is_whole || (syntax->takes_abbreviations && flag->value_count == UNKNOWN)) {
                flag->name = name;
                flag->value_count = count;
            }
            if (is_whole)
                return;
        }
    }
}

struct reader {
    enum launcher launcher;
    char **part;
    char **next; /* the first word that no flag has taken */
    launcher_flag_list flags;
};

/* `attached` is the first value, if it is in the flag's own `word`. */
static void take_values(struct reader *reader, struct launcher_flag flag, char **word,
                        const char *attached)
{
    flag.part = reader->part;
    flag.words = attached ? word : reader->next;
    flag.offset = attached ? (size_t)(attached - *word) : 0;

    /* Hydra takes both "-genv NAME VALUE" and "-genv NAME=VALUE". */
    if (reader->launcher == LAUNCHER_HYDRA && flag.value_count == 2 && *flag.words &&
        strchr(launcher_flag_value(&flag, 0), '='))
        flag.value_count = 1;

    for (int i = attached ? 1 : 0; i < flag.value_count; i++, reader->next++)
        if (!*reader->next)
            return;
    ARRAY_ADD(reader->flags, flag);
}

/* Each of the readers returns false if it cannot tell how many words the flag takes. */

static bool read_name(struct reader *reader, char **word)
{
    const char *text = *word + strspn(*word, "-");
    const char *equals = strchr(text, '=');
    struct launcher_flag flag;
    look_up(&syntaxes[reader->launcher], text, strcspn(text, "="), &flag);
    if (flag.value_count != UNKNOWN)
        take_values(reader, flag, word, equals ? equals + 1 : NULL);
    return flag.value_count != UNKNOWN || equals;
}

/* In "-vn4", Slurm finds the value in the rest of the word. Open MPI 4 always takes the next. */
static bool read_letters(struct reader *reader, char **word)
{
    struct syntax whole_names = syntaxes[reader->launcher];
    whole_names.takes_abbreviations = false;
    for (const char *letter = *word + 1; *letter; letter++) {
        struct launcher_flag flag;
        look_up(&whole_names, letter, 1, &flag);
        if (flag.value_count == UNKNOWN) /* or an optional value, as in -K1 */
            return letter > *word + 1 && reader->launcher != LAUNCHER_OPEN_MPI_4;
        bool is_attached = flag.value_count && letter[1] && reader->launcher != LAUNCHER_OPEN_MPI_4;
        take_values(reader, flag, word, is_attached ? letter + 1 : NULL);
        if (is_attached)
            break;
    }
    return true;
}

static bool read_flag(struct reader *reader, char **word)
{
    bool has_one_dash = (*word)[1] != '-';
    if (has_one_dash && launcher_is_slurm(reader->launcher))
        return read_letters(reader, word);
    return read_name(reader, word) ||
           (has_one_dash && reader->launcher == LAUNCHER_OPEN_MPI_4 && read_letters(reader, word));
}

static bool is_flag(const char *word)
{
    return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

static bool ends_part(const char *word)
{
    return !word || strcmp(word, ":") == 0;
}

static void warn_of_unread_flags(const char *launcher, char **unknown)
{
    for (char **word = unknown + 1; !ends_part(*word); word++) {
        if (IS_AMONG(*word, "-x", "-env", "-genv") || STARTS_WITH_ANY(*word, "--exp")) {
            warn_user("%s is unknown, so %s after it is left as the program's; if it is %s's, put "
                      "it first, or the ranks may run without the shim",
                      *unknown, *word, basename(launcher));
            return;
        }
    }
}

launcher_flag_list launcher_read_flags(enum launcher launcher, char **command)
{
    struct reader reader = {.launcher = launcher, .next = command};
    while (launcher != LAUNCHER_NONE && *reader.next) {
        reader.part = reader.next++;
        while (is_flag(*reader.next)) {
            char **word = reader.next++;
            if (!read_flag(&reader, word) && !is_flag(*reader.next))
                warn_of_unread_flags(command[0], word);
        }

        /* sbatch has one script, to which a ':' is an argument like any other. */
        if (launcher == LAUNCHER_SBATCH && !ends_part(*reader.next))
            break;
        while (!ends_part(*reader.next))
            reader.next++;
    }
    return reader.flags;
}

const char *launcher_flag_value(const struct launcher_flag *flag, int index)
{
    return flag->words[index] + (index == 0 ? flag->offset : 0);
}

void launcher_flag_set_value(const struct launcher_flag *flag, int index, const char *value)
{
    int kept = index == 0 ? (int)flag->offset : 0;
    flag->words[index] = formatted("%.*s%s", kept, flag->words[index], value);
}
