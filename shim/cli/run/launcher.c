#include "cli/run/launcher.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/support.h"
#include "sys/launch.h"
#include "sys/process.h"

static bool has_sibling(const char *path, const char *name)
{
    return find_program(formatted("%.*s%s", (int)(basename(path) - path), path, name));
}

/* Not env or stdbuf: flags made from our environment would override what they put in theirs. */
static bool is_prefix(const char *word)
{
    return IS_AMONG(basename(word), "nice", "nohup", "numactl", "taskset", "time", "timeout");
}

char **launcher_skip_prefixes(char **command)
{
    char **program = command;
    for (char **word = command + 1; *word && is_prefix(*program); word++)
        if (find_program(*word))
            program = word;
    return program;
}

enum launcher launcher_identify(const char *program)
{
    const char *path = find_program(program);
    if (!path)
        return LAUNCHER_NONE;
    const char *name = basename(path);
    if (strcmp(name, "srun") == 0)
        return LAUNCHER_SRUN;
    if (strcmp(name, "sbatch") == 0)
        return LAUNCHER_SBATCH;

    /* Until version 5, Open MPI's mpirun was a link to orterun. */
    if (strcmp(name, "orterun") == 0)
        return LAUNCHER_OPEN_MPI_4;
    if (IS_AMONG(name, "mpirun", "mpirun.openmpi") && has_sibling(path, "ompi_info"))
        return LAUNCHER_OPEN_MPI_5;

    /* Intel's mpirun is a script that hands its arguments to Hydra. */
    if (IS_AMONG(name, "mpirun", "mpiexec.hydra") && has_sibling(path, "mpiexec.hydra"))
        return LAUNCHER_HYDRA;
    return LAUNCHER_NONE;
}

bool launcher_is_open_mpi(enum launcher launcher)
{
    return launcher == LAUNCHER_OPEN_MPI_4 || launcher == LAUNCHER_OPEN_MPI_5;
}

bool launcher_is_slurm(enum launcher launcher)
{
    return launcher == LAUNCHER_SRUN || launcher == LAUNCHER_SBATCH;
}

/*
 * MPICH's Hydra names the job nowhere in the environment. The other end of PMI_FD is its proxy,
 * however many scripts lie between, and every node's proxy was told the same address for mpiexec.
 */
static const char *hydra_address(void)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    const char *descriptor = variable("PMI_FD");
    if (!descriptor ||
        getsockopt(strtol(descriptor, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return NULL;
    FILE *words = fopen(formatted("/proc/%d/cmdline", proxy.pid), "re");
    if (!words)
        return NULL;

    const char *address = NULL;
    char *word = NULL;
    size_t capacity = 0;
    for (bool is_next = false; !address && getdelim(&word, &capacity, '\0', words) > 0;) {
        if (is_next)
            address = formatted("%s", word);
        is_next = strcmp(word, "--control-port") == 0;
    }
    free(word);
    fclose(words);
    return address;
}

/* Where a launcher gives no name, at least a node's ranks have one parent. */
static const char *parent_identity(void)
{
    struct utsname system;
    return uname(&system) == 0 ? formatted("%s.%d", system.nodename, getppid()) : NULL;
}

static const char *launch_identity(void)
{
    switch (launch_kind()) {
    case LAUNCH_OPEN_MPI:
        /* The first is version 4's, and is random. */
        return variable("OMPI_MCA_orte_precondition_transports") ?: launch_value(LAUNCH_JOB);
    case LAUNCH_HYDRA:
        return hydra_address() ?: variable("I_MPI_HYDRA_UUID") ?: parent_identity();
    case LAUNCH_MVAPICH:
    case LAUNCH_OTHER_PMI:
        return parent_identity();
    case LAUNCH_SLURM:
        return launch_is_in_slurm_step()
                   ? joined(launch_value(LAUNCH_JOB), ".", variable("SLURM_STEP_ID"))
                   : NULL;
    default:
        return launch_value(LAUNCH_JOB);
    }
}

const char *launcher_launch_name(void)
{
    /* Commands that run side by side under a lone rank, such as a shell, are not one job. */
    const char *identity = process_world_size() == 1 ? NULL : launch_identity();
    char *name = identity ? formatted("%.200s", identity) : NULL;
    for (char *c = name; c && *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '.')
            *c = '-';
    return name;
}
