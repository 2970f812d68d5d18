#include "report/debug_index.h"

#include <string.h>

#include "report/debug_entry.h"
#include "sys/hash.h"
#include "sys/memory.h"

enum {
    BLOCK_SIZE = 256 * 1024
};

/* A large file has hundreds of thousands of entries, so they are cut from blocks. */
static void *take(struct debug_index *index, size_t size)
{
    if (index->spare_size < size) {
        index->spare = memory_map(BLOCK_SIZE);
        index->spare_size = index->spare ? BLOCK_SIZE : 0;
    }
    if (!index->spare)
        return NULL;
    index->spare += size;
    index->spare_size -= size;
    return index->spare - size;
}

static Dwarf_Die *copy_of(struct debug_index *index, const Dwarf_Die *die)
{
    Dwarf_Die *copy = take(index, sizeof *copy);
    if (copy)
        *copy = *die;
    return copy;
}

/* The linker moves the functions that it discards to address 0 or 1. */
static void add_code(struct debug_index *index, struct range_index *ranges, Dwarf_Die *die,
                     const void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dw->dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start > 1 && end > start && (value || (value = copy_of(index, die))))
            range_index_add(ranges, start, end - start, value);
    }
}

/* Each unit is asked, because Clang writes no .debug_aranges. */
void debug_index_start(struct debug_index *index, Dwarf *dwarf)
{
    struct debug_unit **end = &index->units, unit = {0};
    uint8_t type;
    for (Dwarf_CU *cursor = NULL;
         dw->dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit.die, &unit.entries) == 0 &&
         (*end = take(index, sizeof unit));
         end = &(*end)->next) {
        if (type != DW_UT_skeleton || !unit.entries.addr)
            unit.entries = unit.die;
        **end = unit;
        add_code(index, &index->units_by_address, &(*end)->die, *end);
    }
    index->first_unread = index->units;
}

static uint64_t key_of_address(enum symbol_kind kind, uint64_t address)
{
    return hash_number(hash_number(0, kind), address);
}

static uint64_t key_of_array(const struct debug_unit *unit, const char *class_name, unsigned line)
{
    uint64_t hash = hash_number(0, (uintptr_t)unit);
    for (const char *c = class_name; c && *c && *c != '<'; c++)
        hash = hash_number(hash, (unsigned char)*c);
    return hash_number(hash, class_name ? 0 : line);
}

static void add_key(struct debug_index *index, struct range_index *keys, uint64_t key,
                    const Dwarf_Die *die)
{
    const Dwarf_Die *copy = copy_of(index, die);
    if (copy)
        range_index_add(keys, key, 1, copy);
}

static void add_array(struct debug_index *index, const struct debug_unit *unit, Dwarf_Die *array)
{
    bool is_indirect;
    const char *class_name = entry_class(array, &is_indirect);
    if (class_name)
        add_key(index, &index->arrays, key_of_array(unit, class_name, 0), array);
    add_key(index, &index->arrays, key_of_array(unit, NULL, entry_declaration(array).line), array);
}

static void add_variable(struct debug_index *index, const struct debug_unit *unit, Dwarf_Die *die)
{
    enum symbol_kind kind;
    uint64_t address;
    if (entry_storage(die, &kind, &address)) {
        /* Variables that the linker has discarded all lie at address 0. */
        if (address != 0 || kind == SYMBOL_THREAD_LOCAL)
            add_key(index, &index->variables, key_of_address(kind, address), die);
        if (entry_is_array(die))
            add_array(index, unit, die);
    }
#ifdef __aarch64__
    /* Here the compilers do not say where a thread_local lies, so it is known by its name. */
    else if (entry_name(die)) {
        uint64_t key = hash_string(0, entry_name(die));
        if (!range_index_find(&index->variables, key))
            add_key(index, &index->variables, key, die);
    }
#endif
}

static void add_children(struct debug_index *index, const struct debug_unit *unit,
                         Dwarf_Die *parent, unsigned nesting)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, parent)
    {
        if (dw->dwarf_tag(&child) == DW_TAG_subprogram)
            add_code(index, &index->functions, &child, NULL);
        else if (dw->dwarf_tag(&child) == DW_TAG_variable)
            add_variable(index, unit, &child);
        if (nesting < MAX_NESTING)
            add_children(index, unit, &child, nesting + 1);
    }
}

static void read_unit(struct debug_index *index, struct debug_unit *unit)
{
    if (!unit->is_read)
        add_children(index, unit, &unit->entries, 0);
    unit->is_read = true;
}

/* Of several entries for one address, the first in the file counts. NULL stands for any unit. */
static Dwarf_Die *first_entry(const struct range_index *entries, uint64_t number,
                              const struct debug_unit *unit)
{
    Dwarf_Die *first = NULL;
    struct range_search search = {entries, .number = number};
    for (Dwarf_Die *die; (die = range_search_next(&search));) {
        if ((!unit || die->cu == unit->entries.cu) && (!first || die->addr < first->addr))
            first = die;
    }
    return first;
}

/* Every unit that uses an inline function may claim the one copy that the linker kept. */
struct debug_unit *debug_index_unit(struct debug_index *index, uint64_t code, Dwarf_Die **function)
{
    struct debug_unit *first = NULL;
    struct range_search search = {&index->units_by_address, .number = code};
    for (struct debug_unit *unit; (unit = range_search_next(&search));) {
        if (!first || unit->die.addr < first->die.addr)
            first = unit;
    }
    if (first)
        read_unit(index, first);
    *function = first ? first_entry(&index->functions, code, first) : NULL;
    return first;
}

/* A name of internal linkage is mangled in the symbol alone: _ZL, its length, and itself. */
static Dwarf_Die *find_by_name(const struct debug_index *index, const char *symbol)
{
    if (strncmp(symbol, "_ZL", 3) == 0)
        symbol += 3 + strspn(symbol + 3, "0123456789");
    return range_index_find(&index->variables, hash_string(0, symbol));
}

Dwarf_Die *debug_index_variable(struct debug_index *index, enum symbol_kind kind,
                                struct symbol symbol)
{
    for (;; index->first_unread = index->first_unread->next) {
        Dwarf_Die *die = first_entry(&index->variables, key_of_address(kind, symbol.address), NULL);
        if (!die && kind == SYMBOL_THREAD_LOCAL && symbol.name)
            die = find_by_name(index, symbol.name);
        if (die || !index->first_unread)
            return die;
        read_unit(index, index->first_unread);
    }
}

struct range_search debug_index_arrays(const struct debug_index *index,
                                       const struct debug_unit *unit, const char *class_name,
                                       unsigned line)
{
    return (struct range_search){&index->arrays, .number = key_of_array(unit, class_name, line)};
}
