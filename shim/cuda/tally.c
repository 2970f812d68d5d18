#include "cuda/tally.h"

#include "core/ledger.h"
#include "cuda/events.h"
#include "report/log.h"
#include "report/report.h"
#include "sys/hash.h"

enum {
    LOGGED_FOR_EACH_PLACE = 16,
    RECORDS_FOR_EACH_DOUBLING = 8
};

enum key_kind {
    KEY_PLACE, /* its references count the contexts that were asked for there */
    KEY_LIFE   /* its data is a struct tally */
};

/* The contexts that have had one life. */
struct tally {
    unsigned first; /* the number of the one that is in the log */
    atomic_ulong count;
    const struct tally *next;
};

static struct ledger keys;
static _Atomic(const struct tally *) tallies;

static uint64_t hash_place(const struct stack *asked_at, int device)
{
    return hash_number(hash_number(0, (uintptr_t)asked_at), device);
}

bool tally_admits(const struct stack *asked_at, int device)
{
    if (!report_wants_events())
        return true;
    if (!log_has_room(SEVERITY_NOTE))
        return false;
    struct resource place = {hash_place(asked_at, device), .kind = KEY_PLACE};
    ledger_retain(&keys, &place);
    ledger_get(&keys, place.kind, place.handle, &place);
    return place.references <= LOGGED_FOR_EACH_PLACE;
}

void tally_catch_up(const struct context_life *life)
{
    unsigned number = life->number;
    events_write("context-asked", number, life->device, life->asked_by, life->asked_at);
    if (life->was_made)
        events_write("context-made", number, life->device, NULL, NULL);
    if (life->used_by)
        events_write("context-used", number, life->device, life->used_by, life->used_at);
    if (life->has_worked)
        events_write("context-worked", number, life->device, NULL, NULL);
}

static void log_count(const struct tally *tally, unsigned long count)
{
    report_record(&(struct log_record){
        "context-repeat", MEMBERS({"context", MEMBER_NUMBER, .number = tally->first},
                                  {"count", MEMBER_NUMBER, .number = (long long)count})});
}

static void count_again(struct tally *tally)
{
    unsigned long count = ++tally->count;
    unsigned long step = (1UL << (63 - __builtin_clzl(count))) / RECORDS_FOR_EACH_DOUBLING;
    if (step == 0 || count % step == 0)
        log_count(tally, count);
}

/* Two threads may each start one for the same life. Both are logged, and one goes on. */
static void start_tally(uintptr_t key, unsigned first)
{
    struct tally *tally = memory_forever(sizeof *tally);
    if (!tally)
        return;
    *tally = (struct tally){.first = first, .count = 1};
    while (!atomic_compare_exchange_weak(&tallies, &tally->next, tally))
        continue;
    ledger_put(&keys, &(struct resource){key, KEY_LIFE, .data = (uintptr_t)tally});
}

static uint64_t hash_life(const struct context_life *life)
{
    uint64_t hash = hash_number(hash_place(life->asked_at, life->device), (uintptr_t)life->used_at);
    return hash_number(hash, life->was_made + (life->used_by != NULL) + life->has_worked);
}

void tally_add(struct context_life life, const char *ended_by, const struct stack *ended_at)
{
    if (!log_has_room(SEVERITY_NOTE))
        life.asked_at = life.used_at = ended_at = NULL;

    struct resource known;
    if (ledger_get(&keys, KEY_LIFE, hash_life(&life), &known)) {
        count_again((struct tally *)known.data);
        return;
    }
    tally_catch_up(&life);
    events_write("context-released", life.number, life.device, ended_by, ended_at);
    start_tally(hash_life(&life), life.number);
}

void tally_flush(void)
{
    for (const struct tally *tally = tallies; tally; tally = tally->next) {
        if (tally->count > 1)
            log_count(tally, tally->count);
    }
}
