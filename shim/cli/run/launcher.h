/* What the command knows of mpirun, Hydra and Slurm. */
#ifndef ACCSHIM_CLI_RUN_LAUNCHER_H
#define ACCSHIM_CLI_RUN_LAUNCHER_H

#include <stdbool.h>

enum launcher {
    LAUNCHER_NONE, /* which may be a script that calls one */
    LAUNCHER_OPEN_MPI_4,
    LAUNCHER_OPEN_MPI_5,
    LAUNCHER_HYDRA,
    LAUNCHER_SRUN,
    LAUNCHER_SBATCH
};

/* The word of `command` that names what is run by time, timeout and the like at its head. */
char **launcher_skip_prefixes(char **command);

enum launcher launcher_identify(const char *program);
bool launcher_is_open_mpi(enum launcher launcher);
bool launcher_is_slurm(enum launcher launcher);

/*
 * If a launcher started this process as one of several ranks: a name for the launch, the same on
 * every rank and fit for a file name. Otherwise NULL.
 */
const char *launcher_launch_name(void);

#endif
