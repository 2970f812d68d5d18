/* Hashes that stand for their input. The high bits are the best. */
#ifndef ACCSHIM_SYS_HASH_H
#define ACCSHIM_SYS_HASH_H

#include <stdint.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return ((hash << 29 | hash >> 35) ^ number) * 0x9e3779b97f4a7c15 + 1;
}

/* NULL counts as empty. */
static inline uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; string && *string; string++)
        hash = hash_number(hash, (unsigned char)*string);
    return hash_number(hash, 0);
}

#endif
