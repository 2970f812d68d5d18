/*
 * A launcher at the head of the command gets flags. One inside a script can be reached through
 * the environment alone. Either way, what the user forwards is added to and never replaced.
 */
#include "cli/run/forward.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/run/launcher_flags.h"
#include "cli/run/preload.h"
#include "cli/support.h"
#include "sys/option_table.h"

#define ENV_LIST "mca_base_env_list"

typedef ARRAY(const char *) word_list;

static const char *name_list(const char *separator)
{
    const char *list = NULL;
    for (const char *const *name = preload_names(); *name; name++)
        list = joined(list, separator, *name);
    return list;
}

/* NAME=VALUE with the shim's part added. Any other word stays as it is. */
static const char *merge_assignment(const char *word)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return word;
    const char *name = formatted("%.*s", (int)(equals - word), word);
    return formatted("%s=%s", name, preload_merge(name, equals + 1));
}

static bool has_item(const word_list *items, const char *name)
{
    for (size_t i = 0; i < items->count; i++) {
        const char *rest = option_after(items->items[i], name);
        if (rest && (*rest == '=' || *rest == '\0'))
            return true;
    }
    return false;
}

/* Joins items of the forms NAME and NAME=VALUE, and adds the shim's names if asked to. */
static const char *merge_items(const word_list *items, const char *separator, bool adds_names)
{
    const char *list = NULL;
    for (size_t i = 0; i < items->count; i++)
        list = joined(list, separator, merge_assignment(items->items[i]));
    for (const char *const *name = preload_names(); adds_names && *name; name++)
        if (!has_item(items, *name))
            list = joined(list, separator, *name);
    return list;
}

static const char *merge_env_list(const char *list)
{
    const char *separator = variable("OMPI_MCA_" ENV_LIST "_delimiter") ?: ";";
    word_list items = {0};
    char *rest = formatted("%s", list);
    for (const char *item; (item = strsep(&rest, separator));)
        ARRAY_ADD(items, item);
    return merge_items(&items, separator, true);
}

/* To Slurm, a comma between quotes ends no item. */
static word_list export_items(const char *list)
{
    word_list items = {0};
    while (*list) {
        bool in_single = false, in_double = false;
        int length = 0;
        for (; list[length] && (list[length] != ',' || in_single || in_double); length++) {
            in_single ^= list[length] == '\'';
            in_double ^= list[length] == '"';
        }
        ARRAY_ADD(items, formatted("%.*s", length, list));
        list += length + (list[length] == ',');
    }
    return items;
}

static bool exports_all(const word_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        if (strcasecmp(items->items[i], "ALL") == 0)
            return true;
    return false;
}

/* Slurm takes NONE and NIL only on their own, and a list without ALL means the same for the rest.
 */
static const char *merge_export(const char *list)
{
    bool is_none = strcasecmp(list, "NONE") == 0 || strcasecmp(list, "NIL") == 0;
    word_list items = export_items(is_none ? "" : list);
    return merge_items(&items, ",", !exports_all(&items));
}

/*
 * With ALL, srun's environment overrides what the list assigns. So a variable that is there only
 * for the shim's sake has to go, or the user's value would be lost.
 */
static void unset_if_exported(const char *list)
{
    word_list items = export_items(list);
    for (size_t i = 0; i < items.count && exports_all(&items); i++) {
        const char *item = items.items[i];
        const char *name = formatted("%.*s", (int)strcspn(item, "="), item);
        const char *ours = strchr(item, '=') ? preload_merge(name, NULL) : NULL;
        if (ours && strcmp(ours, variable(name) ?: "") == 0)
            unsetenv(name);
    }
}

static bool is_env_list(const struct launcher_flag *flag)
{
    return strstr(flag->name, "mca") && flag->value_count == 2 &&
           strcmp(launcher_flag_value(flag, 0), ENV_LIST) == 0;
}

static bool is_setting(enum launcher launcher, const struct launcher_flag *flag)
{
    return launcher_is_open_mpi(launcher) ? IS_AMONG(flag->name, "x")
                                          : IS_AMONG(flag->name, "env", "genv");
}

/* The user's own value for a variable wins over ours, so ours has to be inside it. */
static void merge_flag(enum launcher launcher, const struct launcher_flag *flag)
{
    if (flag->value_count == 0)
        return;
    int last = flag->value_count - 1;
    const char *value = launcher_flag_value(flag, last);
    if (IS_AMONG(flag->name, "export"))
        value = merge_export(value);
    else if (is_env_list(flag))
        value = merge_env_list(value);
    else if (is_setting(launcher, flag) && last == 0)
        value = merge_assignment(value);
    else if (is_setting(launcher, flag))
        value = preload_merge(launcher_flag_value(flag, 0), value);
    launcher_flag_set_value(flag, last, value);
}

/* The last value that a flag of this name gives the variable, in `part` or else anywhere. */
static const char *assigned_value(const char *variable_name, const char *flag_name,
                                  const launcher_flag_list *flags, char **part)
{
    const char *value = NULL;
    for (size_t i = 0; i < flags->count; i++) {
        const struct launcher_flag *flag = &flags->items[i];
        if (strcmp(flag->name, flag_name) != 0 || (part && flag->part != part))
            continue;
        const char *rest = option_after(launcher_flag_value(flag, 0), variable_name);
        if (rest && *rest == '=')
            value = rest + 1;
        else if (rest && !*rest && flag->value_count == 2)
            value = launcher_flag_value(flag, 1);
    }
    return value;
}

/* Ours would override the user's -x, be it this part's or that of the part which serves all. */
static void add_open_mpi_flags(word_list *words, const launcher_flag_list *flags, char **part,
                               char **global_part)
{
    for (const char *const *name = preload_names(); *name; name++) {
        if (!assigned_value(*name, "x", flags, part) &&
            !(global_part && assigned_value(*name, "x", flags, global_part))) {
            ARRAY_ADD(*words, "-x");
            ARRAY_ADD(*words, *name);
        }
    }
}

/* Hydra lets the user's later flags override these. */
static void add_hydra_flags(word_list *words, const launcher_flag_list *flags, const char *flag)
{
    for (const char *const *name = preload_names(); *name; name++) {
        ARRAY_ADD(*words, flag);
        ARRAY_ADD(*words, *name);
        ARRAY_ADD(*words, assigned_value(*name, "genv", flags, NULL) ?: variable(*name));
    }
}

/* With one of these flags, Intel's Hydra keeps even what -genv sets from a part of the job. */
static bool restricts_environment(const launcher_flag_list *flags, char **part)
{
    for (size_t i = 0; i < flags->count; i++)
        if (flags->items[i].part == part &&
            IS_AMONG(flags->items[i].name, "envnone", "envlist", "envexcl"))
            return true;
    return false;
}

static char **with_flags(char **command, enum launcher launcher, const launcher_flag_list *flags)
{
    char **head = launcher_skip_prefixes(command);
    /* Open MPI 5 applies the first part's -x to the whole job, and Open MPI 4 to that part. */
    char **global_part = launcher == LAUNCHER_OPEN_MPI_5 ? head : NULL;

    word_list words = {0};
    for (char **word = command; *word; word++) {
        ARRAY_ADD(words, *word);
        if (launcher == LAUNCHER_HYDRA && word == head)
            add_hydra_flags(&words, flags, "-genv");
        if (launcher == LAUNCHER_HYDRA && restricts_environment(flags, word))
            add_hydra_flags(&words, flags, "-env");
        if (launcher != LAUNCHER_HYDRA && (word == head || strcmp(*word, ":") == 0))
            add_open_mpi_flags(&words, flags, word, global_part);
    }
    ARRAY_ADD(words, NULL);
    return (char **)words.items;
}

/* Open MPI 4 reads -x lines from a file, and unlike ENV_LIST they mix with a script's own -x. */
static void tune_open_mpi_4(const char *path)
{
    static const char tune[] = "OMPI_MCA_mca_base_envar_file_prefix";
    if (strpbrk(path, ",:"))
        return;
    FILE *file = fopen(path, "wxe");
    if (file)
        fprintf(file, "-x %s\n", name_list(" -x "));
    if (file && fclose(file) == 0)
        set_variable(tune, joined(variable(tune), ",", path));
    else
        warn_user("cannot write %s: %s", path, strerror(errno));
}

static void tune_open_mpi_5(void)
{
    static const char collected[] = "PMIX_MCA_pmdl_ompi_include_envars";
    set_variable(collected, joined(variable(collected) ?: "OMPI_*,OPAL_*", ",", name_list(",")));
}

static bool merge_variable(const char *name, const char *(*merge)(const char *list))
{
    if (variable(name))
        set_variable(name, merge(variable(name)));
    return variable(name);
}

char **forward_variables(char **command, enum launcher launcher, const char *settings_file)
{
    /* sbatch --export=NONE leaves the first behind for every srun. */
    merge_variable("SLURM_EXPORT_ENV", merge_export);
    merge_variable("SRUN_EXPORT_ENV", merge_export);
    merge_variable("SBATCH_EXPORT", merge_export);

    /*
     * Open MPI 4 refuses to start a job that has both this list and -x. It looks for the list even
     * among the program's arguments.
     */
    bool has_env_list = merge_variable("OMPI_MCA_" ENV_LIST, merge_env_list);
    if (launcher == LAUNCHER_NONE || launcher == LAUNCHER_OPEN_MPI_4)
        has_env_list |= is_among(ENV_LIST, (const char *const *)command);

    bool is_in_script = launcher == LAUNCHER_NONE || launcher == LAUNCHER_SBATCH;
    bool waits = launcher != LAUNCHER_SBATCH || variable("SBATCH_WAIT");
    launcher_flag_list flags = launcher_read_flags(launcher, launcher_skip_prefixes(command));
    for (size_t i = 0; i < flags.count; i++) {
        const struct launcher_flag *flag = &flags.items[i];
        merge_flag(launcher, flag);
        if (IS_AMONG(flag->name, "export"))
            unset_if_exported(launcher_flag_value(flag, 0));
        has_env_list |= is_env_list(flag);
        waits |= IS_AMONG(flag->name, "wait", "W");
        /* The programs that an application file lists get none of the command line's flags. */
        is_in_script |= IS_AMONG(flag->name, "app");
    }
    if (!waits)
        warn_user("sbatch returns before the job runs, so the report will miss it; add --wait, or "
                  "put accshim run inside the script");

    if (is_in_script && !has_env_list) {
        tune_open_mpi_5();
        if (settings_file && waits)
            tune_open_mpi_4(settings_file);
    }
    bool needs_x = launcher_is_open_mpi(launcher) && !is_in_script && !has_env_list;
    return needs_x || launcher == LAUNCHER_HYDRA ? with_flags(command, launcher, &flags) : command;
}
