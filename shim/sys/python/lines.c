#include "sys/python/lines.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "sys/hash.h"
#include "sys/memory.h"
#include "sys/origin.h"

enum {
    ALLOWANCE = 8 << 20,
    BUCKET_BITS = 12,
    CODE_UNIT = 2 /* bytes */
};

struct stored_line {
    struct stored_line *next;
    uint64_t hash;
    struct python_instruction instruction; /* with only as much of the line table as was read */
    struct python_line line;
    unsigned char bytes[]; /* what those two point to */
};

/* Chains only grow, at their heads. */
static _Atomic(struct stored_line *) buckets[1 << BUCKET_BITS];

void *python_memory(size_t size)
{
    static atomic_size_t used;
    return atomic_fetch_add(&used, size) + size <= ALLOWANCE ? memory_forever(size) : NULL;
}

/* A walk along a line table. Each entry says how much bytecode it covers, and how the line moves.
 */
struct cursor {
    const unsigned char *next, *end;
    size_t covered;
    int64_t line;
};

/* In 3.9 an entry's line starts after its bytecode. */
static void step_3_9(struct cursor *cursor, size_t offset)
{
    cursor->covered += *cursor->next++;
    int change = cursor->next < cursor->end ? (signed char)*cursor->next++ : 0;
    cursor->line += cursor->covered <= offset ? change : 0;
}

static void step_3_10(struct cursor *cursor)
{
    enum {
        NO_LINE = -128
    };
    cursor->covered += *cursor->next++;
    int change = cursor->next < cursor->end ? (signed char)*cursor->next++ : 0;
    cursor->line += change != NO_LINE ? change : 0;
}

/* Six bits to a byte, the lowest first. The number's own lowest bit is its sign. */
static int64_t read_signed(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->next < cursor->end && shift < 36; shift += 6) {
        value |= (uint64_t)(*cursor->next & 0x3f) << shift;
        if (!(*cursor->next++ & 0x40))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only an entry's first byte has the top bit set. Then come four bits of form, three of length. */
static void step_3_11(struct cursor *cursor)
{
    enum {
        FORM_SAME_LINE = 10, /* the next two move on by one line, and by two */
        FORM_NO_COLUMNS = 13,
        FORM_LONG = 14
    };
    unsigned form = *cursor->next >> 3 & 15;
    cursor->covered += (size_t)((*cursor->next++ & 7) + 1) * CODE_UNIT;
    if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        cursor->line += read_signed(cursor);
    else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
        cursor->line += form - FORM_SAME_LINE;
    while (cursor->next < cursor->end && !(*cursor->next & 0x80))
        cursor->next++;
}

/* PyCode_Addr2Line would do this, but it needs the interpreter's lock. The line is 0 if unknown. */
static struct cursor find_line(const struct python_instruction *instruction, unsigned minor)
{
    const struct python_bytes *table = &instruction->line_table;
    struct cursor cursor = {table->start, table->start + table->size, 0, instruction->first_line};
    while (cursor.next < cursor.end && cursor.covered <= instruction->offset) {
        if (minor == 9)
            step_3_9(&cursor, instruction->offset);
        else if (minor == 10)
            step_3_10(&cursor);
        else
            step_3_11(&cursor);
    }
    if ((minor > 9 && cursor.covered <= instruction->offset) || cursor.line < 0)
        cursor.line = 0;
    return cursor;
}

static unsigned char *add_character(unsigned char *out, uint32_t character)
{
    /* Python turns a byte of a path that it cannot decode into one of these. */
    bool is_raw_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_raw_byte) {
        *out++ = character;
        return out;
    }
    unsigned following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = 0xff80 >> following | character >> 6 * following;
    while (following-- > 0)
        *out++ = 0x80 | (character >> 6 * following & 0x3f);
    return out;
}

/* Writes at most twice the string's size, and a NUL. */
static const char *add_utf8(unsigned char **out, const struct python_bytes *string)
{
    const char *start = (const char *)*out;
    for (size_t at = 0; at < string->size; at += string->width) {
        uint32_t character = 0; /* both processors are little-endian */
        memcpy(&character, string->start + at, string->width);
        *out = add_character(*out, character);
    }
    *(*out)++ = '\0';
    return start;
}

static void add_copy(unsigned char **out, struct python_bytes *bytes)
{
    bytes->start = memcpy(*out, bytes->start, bytes->size);
    *out += bytes->size;
}

static struct stored_line *make_stored(const struct python_instruction *instruction, unsigned minor,
                                       uint64_t hash)
{
    struct cursor cursor = find_line(instruction, minor);
    size_t table_size = cursor.next - instruction->line_table.start;
    size_t names_size = instruction->function.size + instruction->file.size;
    struct stored_line *stored =
        cursor.line ? python_memory(sizeof *stored + table_size + 3 * names_size + 2) : NULL;
    if (!stored)
        return NULL;

    unsigned char *out = stored->bytes;
    stored->hash = hash;
    stored->instruction = *instruction;
    stored->instruction.line_table.size = table_size;
    add_copy(&out, &stored->instruction.function);
    add_copy(&out, &stored->instruction.file);
    add_copy(&out, &stored->instruction.line_table);
    stored->line.function = add_utf8(&out, &instruction->function);
    stored->line.file = add_utf8(&out, &instruction->file);
    stored->line.number = cursor.line;
    stored->line.is_users = is_users_code(stored->line.file);
    return stored;
}

static bool begins(const struct python_bytes *part, const struct python_bytes *whole)
{
    return part->size <= whole->size && part->width == whole->width &&
           memcmp(part->start, whole->start, part->size) == 0;
}

static bool matches(const struct python_instruction *stored, const struct python_instruction *seen)
{
    return stored->offset == seen->offset && stored->first_line == seen->first_line &&
           stored->function.size == seen->function.size && stored->file.size == seen->file.size &&
           begins(&stored->function, &seen->function) && begins(&stored->file, &seen->file) &&
           begins(&stored->line_table, &seen->line_table);
}

/* The end is where the names of generated code differ. */
static uint64_t hash_end(uint64_t hash, const struct python_bytes *string)
{
    uint64_t end[2] = {0};
    if (string->size >= sizeof end)
        memcpy(end, string->start + string->size - sizeof end, sizeof end);
    else
        memcpy(end, string->start, string->size);
    return hash_number(hash_number(hash, end[0]), end[1]);
}

const struct python_line *python_line_of(const struct python_instruction *instruction,
                                         unsigned minor)
{
    uint64_t hash = hash_number(hash_number(instruction->offset, instruction->first_line),
                                instruction->line_table.size);
    hash = hash_end(hash_end(hash, &instruction->function), &instruction->file);
    _Atomic(struct stored_line *) *bucket = &buckets[hash >> (64 - BUCKET_BITS)];
    struct stored_line *head = *bucket, *fresh = NULL;

    do {
        for (struct stored_line *stored = head; stored; stored = stored->next) {
            if (stored->hash == hash && matches(&stored->instruction, instruction))
                return &stored->line;
        }
        if (!fresh && !(fresh = make_stored(instruction, minor, hash)))
            return NULL;
        fresh->next = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    return &fresh->line;
}
