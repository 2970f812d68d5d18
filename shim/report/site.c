#include "report/site.h"

#include <unistd.h>

#include "sys/hash.h"
#include "sys/memory.h"

enum {
    BUCKET_BITS = 16,
    LIKENESS_BUCKET_BITS = 12
};

static struct site *_Atomic buckets[1 << BUCKET_BITS];
static struct site *_Atomic originals[1 << LIKENESS_BUCKET_BITS];
static struct site *_Atomic newest;

static uint64_t key_of(const struct finding *finding)
{
    const struct stack *stack = finding->stack ? finding->stack : finding->related[0].stack;
    /* Two statics of one class share a destructor and a stack. Each thread's copy counts as one. */
    bool is_static = finding->handler_argument && module_at(finding->handler_argument);
    const uint64_t parts[] = {
        getpid(),
        finding->hazard,
        finding->severity,
        finding->outcome,
        (uintptr_t)stack,
        (uintptr_t)finding->handler,
        (uintptr_t)(is_static ? finding->handler_argument : finding->handler_site),
    };
    uint64_t key = hash_string(0, finding->call);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        key = hash_number(key, parts[i]);
    return stack ? key : hash_string(key, finding->message ? finding->message : finding->predicate);
}

static struct site *find_in(struct site *chain, uint64_t key)
{
    while (chain && chain->key != key)
        chain = chain->next_in_bucket;
    return chain;
}

bool site_is_known(const struct finding *finding)
{
    uint64_t key = key_of(finding);
    return find_in(buckets[key >> (64 - BUCKET_BITS)], key) != NULL;
}

struct site *site_enter(const struct finding *finding, bool *is_new)
{
    static atomic_uint sites_made;
    uint64_t key = key_of(finding);
    unsigned long count = finding->count ? finding->count : 1;
    struct site *_Atomic *bucket = &buckets[key >> (64 - BUCKET_BITS)];
    struct site *head = *bucket, *fresh = NULL;
    *is_new = false;
    do {
        struct site *site = find_in(head, key);
        if (site) {
            site->count += count;
            site->bytes += finding->bytes;
            return site;
        }
        if (!fresh && !(fresh = memory_forever(sizeof *fresh)))
            return NULL;
        fresh->key = key;
        fresh->process = getpid();
        fresh->number = fresh->number ? fresh->number : ++sites_made;
        fresh->count = count;
        fresh->bytes = finding->bytes;
        fresh->next_in_bucket = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));

    *is_new = true;
    fresh->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &fresh->older, fresh))
        continue;
    return fresh;
}

struct site *site_find_original(struct site *site, uint64_t likeness)
{
    struct site *_Atomic *bucket = &originals[likeness >> (64 - LIKENESS_BUCKET_BITS)];
    struct site *original = *bucket;
    while (original && (original->likeness != likeness || original->process != site->process))
        original = original->next_original;
    if (original) {
        site->is_duplicate = true;
        atomic_exchange(&original->last_duplicate, site)->next_duplicate = site;
        return original;
    }

    site->likeness = likeness;
    site->last_duplicate = site;
    while (!atomic_compare_exchange_weak(bucket, &site->next_original, site))
        continue;
    return site;
}

void site_each(void (*visit)(struct site *site))
{
    for (struct site *site = newest; site && site->process == getpid(); site = site->older)
        visit(site);
}
