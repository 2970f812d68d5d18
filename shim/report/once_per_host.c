/*
 * The ranks share a table in a System V segment. It is marked for removal at once, so it goes with
 * the last rank however the job ends, and Linux still lets it be attached by its id.
 *
 * They agree on one segment through a lock on a byte range of /dev/full, which leaves nothing
 * behind either. The range starts at a hash of the job, and its length is the holder's id plus one.
 */
#include "report/once_per_host.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sys/hash.h"
#include "sys/process.h"

enum {
    ENTRY_COUNT = 1024,
    ID_BITS = 31
};

struct claim {
    _Atomic uint64_t hash; /* 0 while the entry is free */
    atomic_int printer;    /* its rank plus one, or 0 */
    atomic_bool is_confirmed;
};

struct table {
    uint64_t job;
    struct claim entries[ENTRY_COUNT];
};

static struct table *_Atomic shared;

/* The process that started this host's ranks, perhaps through scripts. 0 if PMIx names the job. */
static pid_t launcher(void)
{
    const char *pmi_socket = getenv("PMI_FD");
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (pmi_socket &&
        getsockopt((int)strtol(pmi_socket, NULL, 10), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.pid > 0)
        return peer.pid;
    return getenv("PMIX_NAMESPACE") && getenv("PMIX_SERVER_TMPDIR") ? 0 : getppid();
}

/* One launcher may serve many jobs, and one allocation may hold many launchers. */
static uint64_t hash_job(void)
{
    static const char *const variables[] = {"PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR", "PMI_JOBID",
                                            "SLURM_STEP_ID",  "FLUX_JOB_ID",        "PALS_APID"};
    uint64_t hash = hash_string(hash_number(geteuid(), launcher()), process_job());
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        hash = hash_string(hash_number(hash, i), getenv(variables[i]));
    return hash;
}

static struct table *attach(int id)
{
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_perm.cuid != geteuid() ||
        segment.shm_segsz != sizeof(struct table))
        return NULL;
    void *table = shmat(id, NULL, 0);
    return (intptr_t)table == -1 ? NULL : table;
}

static struct flock range_for(uint64_t job, int id)
{
    return (struct flock){.l_type = F_WRLCK,
                          .l_start = (off_t)(job >> (64 - ID_BITS)) << ID_BITS,
                          .l_len = (off_t)id + 1};
}

/* NULL if another rank was first. Otherwise the descriptor holds the lock, and must stay open. */
static struct table *offer_table(int descriptor, uint64_t job)
{
    int id = shmget(IPC_PRIVATE, sizeof(struct table), 0600);
    if (id < 0)
        return NULL;
    struct table *table = attach(id);
    shmctl(id, IPC_RMID, NULL);
    if (!table)
        return NULL;
    table->job = job;
    struct flock range = range_for(job, id);
    if (fcntl(descriptor, F_OFD_SETLK, &range) == 0)
        return table;
    shmdt(table);
    return NULL;
}

static struct table *find_table(int descriptor, uint64_t job)
{
    struct flock range = range_for(job, 0);
    if (fcntl(descriptor, F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK)
        return NULL;
    struct table *table = attach((int)(range.l_len - 1));
    if (!table || table->job == job)
        return table;
    shmdt(table);
    return NULL;
}

void once_per_host_join(int descriptor)
{
    uint64_t job = hash_job();
    shared = offer_table(descriptor, job);
    if (!shared) {
        shared = find_table(descriptor, job);
        close(descriptor);
    }
}

/* NULL if there is no table, or no room in it. */
static struct claim *entry_for(uint64_t hash)
{
    struct table *table = shared;
    hash |= 1;
    for (unsigned i = 0; table && i < ENTRY_COUNT; i++) {
        struct claim *entry = &table->entries[((hash >> 32) + i) % ENTRY_COUNT];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&entry->hash, &found, hash) || found == hash)
            return entry;
    }
    return NULL;
}

bool once_per_host_claim(uint64_t hash, bool is_vital, struct claim **claim)
{
    struct claim *entry = *claim = entry_for(hash);
    int self = process_rank() + 1, printer = 0;
    return !entry || atomic_compare_exchange_strong(&entry->printer, &printer, self) ||
           printer == self || (is_vital && !entry->is_confirmed);
}

void once_per_host_confirm(struct claim *claim)
{
    if (claim)
        claim->is_confirmed = true;
}

void once_per_host_give_up(struct claim *claim)
{
    if (claim) {
        claim->is_confirmed = false;
        claim->printer = 0;
    }
}
