/*
 * A range's level is the least L for which its size is at most 2^L. It is hashed by the block of
 * 2^L numbers in which it starts, so a search probes two blocks at each level.
 */
#include "report/range_index.h"

#include "sys/hash.h"
#include "sys/memory.h"

enum {
    FIRST_CAPACITY = 128,
    LEVEL_COUNT = 64
};

/* Links count from 1. The entry at a position also holds the head of the chain for that hash. */
struct range_entry {
    uint64_t start, size;
    const void *value;
    uint32_t next, head;
};

static unsigned level_of(uint64_t size)
{
    unsigned level = size > 1 ? LEVEL_COUNT - __builtin_clzll(size - 1) : 0;
    return level < LEVEL_COUNT ? level : LEVEL_COUNT - 1;
}

static uint32_t *head_of(const struct range_index *index, unsigned level, uint64_t block)
{
    uint64_t hash = hash_number(hash_number(0, block), level);
    return &index->entries[(hash >> 32) & (index->capacity - 1)].head;
}

static void append(struct range_index *index, uint64_t start, uint64_t size, const void *value)
{
    unsigned level = level_of(size);
    uint32_t *head = head_of(index, level, start >> level);
    struct range_entry *entry = &index->entries[index->count++];
    entry->start = start;
    entry->size = size;
    entry->value = value;
    entry->next = *head;
    *head = index->count;
    index->levels |= UINT64_C(1) << level;
}

static bool grow(struct range_index *index)
{
    struct range_index larger = {.capacity = index->entries ? 2 * index->capacity : FIRST_CAPACITY};
    larger.entries = memory_map(larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; index->entries && i < index->count; i++)
        append(&larger, index->entries[i].start, index->entries[i].size, index->entries[i].value);
    range_index_free(index);
    *index = larger;
    return true;
}

bool range_index_add(struct range_index *index, uint64_t start, uint64_t size, const void *value)
{
    if (size == 0)
        return true;
    if (index->count == index->capacity && !grow(index))
        return false;
    append(index, start, size, value);
    return true;
}

/* Probe 2L is of the number's own block at level L, and 2L + 1 of the one before. */
static uint64_t block_of(const struct range_search *search, unsigned probe)
{
    return (search->number >> probe / 2) - probe % 2;
}

static bool start_next_probe(struct range_search *search)
{
    uint64_t levels_left =
        search->probe < 2 * LEVEL_COUNT ? search->index->levels >> search->probe / 2 : 0;
    if (!levels_left)
        return false;
    search->probe += 2 * __builtin_ctzll(levels_left);
    search->next = *head_of(search->index, search->probe / 2, block_of(search, search->probe));
    search->probe++;
    return true;
}

void *range_search_next(struct range_search *search)
{
    while (search->next || start_next_probe(search)) {
        if (!search->next)
            continue;
        const struct range_entry *entry = &search->index->entries[search->next - 1];
        search->next = entry->next;

        /* Two probes may meet in one chain, and an entry belongs to one of them. */
        unsigned probe = search->probe - 1, level = probe / 2;
        if (search->number - entry->start < entry->size && level_of(entry->size) == level &&
            entry->start >> level == block_of(search, probe))
            return (void *)entry->value;
    }
    return NULL;
}

void *range_index_find(const struct range_index *index, uint64_t number)
{
    return range_search_next(&(struct range_search){index, .number = number});
}

void range_index_free(struct range_index *index)
{
    memory_unmap(index->entries, index->capacity * sizeof *index->entries);
    *index = (struct range_index){0};
}
