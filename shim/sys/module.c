/* The records of modules. They change only under the loader's list lock; readers take none. */
#include "sys/module.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "sys/hash.h"
#include "sys/memory.h"
#include "sys/own_stack.h"
#include "sys/unsanitized.h"

enum {
    BUILD_ID_MAX_BYTES = 64,
    CLOSED_BUCKETS = 1 << 14
};

/* The modules that may be loaded, in the order in which they were seen: mostly the loader's. */
static _Atomic(struct module *) records;

/* The others. They are out of every walk, and are kept in case they are loaded again. */
static _Atomic(struct module *) closed[CLOSED_BUCKETS];

static atomic_bool unwound_was_unloaded;
static atomic_bool is_list_off_limits;
static _Thread_local const struct module *last_found;

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static void read_build_id(const struct module *module, const ElfW(Phdr) * notes, char *text)
{
    const unsigned char *start = (const unsigned char *)(module->bias + notes->p_vaddr);
    size_t alignment = notes->p_align == 8 ? 8 : 4;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
        size_t value = padded(at + sizeof *note + note->n_namesz, alignment);
        at = padded(value + note->n_descsz, alignment);

        if (note->n_type == NT_GNU_BUILD_ID && at <= notes->p_memsz &&
            note->n_descsz <= BUILD_ID_MAX_BYTES && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            for (size_t i = 0; i < note->n_descsz; i++)
                snprintf(text + 2 * i, 3, "%02x", start[value + i]);
        }
    }
}

/* Segments come in the order of their addresses. Those beyond the limit join the last part. */
static void add_part(struct module *module, uintptr_t start, size_t size)
{
    if (module->part_count < MODULE_MAX_PARTS)
        module->parts[module->part_count++].start = start;
    module->start = module->parts[0].start;
    module->end = module->parts[module->part_count - 1].end = start + size;
}

static bool overlap(const struct module *one, const struct module *other)
{
    for (unsigned i = 0; i < one->part_count; i++) {
        for (unsigned j = 0; j < other->part_count; j++) {
            if (one->parts[i].start < other->parts[j].end &&
                other->parts[j].start < one->parts[i].end)
                return true;
        }
    }
    return false;
}

struct module module_describe(const struct dl_phdr_info *info)
{
    struct module module = {
        .bias = info->dlpi_addr,
        .is_executable = (uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR),
        .loader_name = info->dlpi_name,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
    };
    for (unsigned i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *segment = &module.segments[i];
        if (segment->p_type == PT_LOAD)
            add_part(&module, module.bias + segment->p_vaddr, segment->p_memsz);
    }
    return module;
}

static void mark_unloaded(struct module *module, unsigned long long unloads_before)
{
    module->unloads_before = unloads_before;
    module->unloaded = true;
    if (module->unwound)
        unwound_was_unloaded = true;
}

static const char *copy_path(const struct module *module)
{
    const char *name = module->loader_name;
    char path[PATH_MAX] = "";

    if (module->is_executable && readlink("/proc/self/exe", path, sizeof path - 1) > 0)
        return memory_copy_string(path);
    if (name[0] != '/' && strchr(name, '/') && getcwd(path, sizeof path)) {
        size_t length = strlen(path);
        snprintf(path + length, sizeof path - length, "/%s", name);
        return memory_copy_string(path);
    }
    return name;
}

static struct module *enlist(struct module *module)
{
    _Atomic(struct module *) *end = &records;
    for (struct module *other; (other = *end); end = &other->next) {
        if (overlap(other, module))
            mark_unloaded(other, 0);
    }
    module->next = NULL;
    module->unloaded = false;
    *end = module;
    return module;
}

static _Atomic(struct module *) *closed_bucket(const struct module *module)
{
    uint64_t hash = hash_string(hash_string(module->bias, module->loader_name), module->build_id);
    return &closed[(hash >> 32) % CLOSED_BUCKETS];
}

static struct module *add_record(const struct module *description)
{
    struct module *module = memory_forever(sizeof *module);
    if (!module)
        return NULL;
    *module = *description;
    module->build_id = memory_copy_string(description->build_id);
    module->loader_name = memory_copy_string(description->loader_name);
    module->path = module->loader_name ? copy_path(module) : NULL;
    if (!module->build_id || !module->path)
        return NULL;

    module->name = basename(module->path);
    const char *soname = module_read_soname(module);
    module->soname = soname ? memory_copy_string(soname) : module->name;
    return module->soname ? enlist(module) : NULL;
}

static bool is_record_of(const struct module *module, const struct dl_phdr_info *info)
{
    return module->bias == info->dlpi_addr && module->segments == info->dlpi_phdr &&
           strcmp(module->loader_name, info->dlpi_name) == 0;
}

static bool is_same_load(const struct module *module, const struct module *description)
{
    return module->bias == description->bias && module->end == description->end &&
           module->segments == description->segments &&
           strcmp(module->loader_name, description->loader_name) == 0 &&
           strcmp(module->build_id, description->build_id) == 0;
}

/* `likely` is tried first, which makes a walk over all modules linear. */
static struct module *record_of(const struct dl_phdr_info *info, struct module *likely)
{
    if (likely && !likely->unloaded && is_record_of(likely, info))
        return likely;
    for (struct module *module = records; module; module = module->next) {
        if (!module->unloaded && is_record_of(module, info))
            return module;
    }

    char build_id[2 * BUILD_ID_MAX_BYTES + 1] = "";
    struct module description = module_describe(info);
    description.build_id = build_id;
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(&description, &info->dlpi_phdr[i], build_id);
    }
    for (struct module *module = records; module; module = module->next) {
        if (is_same_load(module, &description)) {
            /* Either its destructors are still running, or it has been loaded again. */
            module->unloaded = module->unloads_before == info->dlpi_subs;
            return module;
        }
    }
    _Atomic(struct module *) *link = closed_bucket(&description);
    for (struct module *module; (module = *link); link = &module->next_closed) {
        if (is_same_load(module, &description)) {
            *link = module->next_closed;
            return enlist(module);
        }
    }
    return add_record(&description);
}

struct search {
    module_visitor *visit;
    void *argument;
    struct module *likely;
    const struct module *found;
};

/*
 * ThreadSanitizer cannot see the loader's lock. It excuses a name's characters but not their
 * terminator, so the name is read once, by a loop that it does not watch.
 */
UNSANITIZED static void read_name(const volatile char *name, char copy[PATH_MAX])
{
    size_t length = 0;
    for (; length < PATH_MAX - 1 && name[length]; length++)
        copy[length] = name[length];
    copy[length] = '\0';
}

static int search_step(struct dl_phdr_info *loaders_info, size_t size, void *argument)
{
    (void)size;
    char name[PATH_MAX];
    read_name(loaders_info->dlpi_name, name);
    struct dl_phdr_info info = *loaders_info;
    info.dlpi_name = name;

    struct search *search = argument;
    struct module *module = record_of(&info, search->likely);
    if (!module)
        return 0;
    search->likely = module->next;
    if (search->visit(module, search->argument))
        search->found = module;
    return search->found != NULL;
}

static void search_list(void *search)
{
    dl_iterate_phdr(search_step, search);
}

const struct module *module_find(module_visitor *visit, void *argument)
{
    struct search search = {.visit = visit, .argument = argument, .likely = records};
    if (!is_list_off_limits) {
        own_stack_run(search_list, &search);
        return search.found;
    }
    const struct module *module = records;
    while (module && (module->unloaded || !visit(module, argument)))
        module = module->next;
    return module;
}

static struct module *known_module_at(const void *address)
{
    struct module *module = records;
    while (module && (!module_contains(module, address) || module->unloaded))
        module = module->next;
    return module;
}

static bool holds(const struct module *module, void *address)
{
    return module_contains(module, address);
}

const struct module *module_at(const void *address)
{
    const struct module *module = last_found;
    if (module && module_contains(module, address) && !module->unloaded)
        return module;
    module = known_module_at(address);
    last_found = module ? module : module_find(holds, (void *)address);
    return last_found;
}

const struct module *module_self(void)
{
    static _Atomic(const struct module *) self;
    if (!self)
        self = module_at(&self);
    return self;
}

const struct module *module_executable(void)
{
    return module_at((const void *)getauxval(AT_PHDR));
}

bool module_is_named(const struct module *module, const char *const *prefixes)
{
    while (*prefixes && strncmp(module->name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes != NULL;
}

static int copy_counts(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct dl_phdr_info *counts = argument;
    counts->dlpi_adds = info->dlpi_adds;
    counts->dlpi_subs = info->dlpi_subs;
    return 1;
}

static struct dl_phdr_info loader_counts(void)
{
    struct dl_phdr_info counts = {0};
    if (!is_list_off_limits)
        dl_iterate_phdr(copy_counts, &counts);
    return counts;
}

unsigned long long module_load_count(void)
{
    return loader_counts().dlpi_adds;
}

unsigned long long module_unload_count(void)
{
    return loader_counts().dlpi_subs;
}

static int count_one(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(unsigned *)count;
    return 0;
}

unsigned module_count(void)
{
    unsigned count = 0;
    if (!is_list_off_limits)
        dl_iterate_phdr(count_one, &count);
    return count;
}

static bool mark_listed(const struct module *module, void *unused)
{
    (void)unused;
    ((struct module *)module)->is_listed = true;
    return false;
}

/* Runs as the first step of a walk, so that the list's lock is held throughout. */
static int refresh(struct dl_phdr_info *info, size_t size, void *unused)
{
    static atomic_ullong changes_seen;
    (void)size;
    if (atomic_exchange(&changes_seen, info->dlpi_adds + info->dlpi_subs) ==
        info->dlpi_adds + info->dlpi_subs)
        return 1;

    module_find(mark_listed, unused);
    _Atomic(struct module *) *link = &records;
    for (struct module *module; (module = *link);) {
        if (atomic_exchange(&module->is_listed, false)) {
            link = &module->next;
            continue;
        }
        mark_unloaded(module, 0);
        *link = module->next; /* which stays, for a reader that has come this far */
        _Atomic(struct module *) *bucket = closed_bucket(module);
        module->next_closed = *bucket;
        *bucket = module;
    }
    return 1;
}

void modules_refresh(void)
{
    if (records && !is_list_off_limits)
        dl_iterate_phdr(refresh, NULL);
}

void module_note_load(const void *address)
{
    is_list_off_limits = false; /* the loader has just taken that lock itself */
    modules_refresh();
    struct module *module = known_module_at(address);
    if (module)
        module->unloads_at_load = module_unload_count();
}

bool module_has_stayed(const struct module *module, unsigned long long since)
{
    modules_refresh();
    return !module->unloaded && module->unloads_at_load <= since;
}

void module_note_unload(const void *address)
{
    struct module *module = known_module_at(address);
    if (module && !module->is_executable)
        mark_unloaded(module, module_unload_count());
}

void modules_after_fork(void)
{
    is_list_off_limits = true;
}

bool module_unwound_was_unloaded(void)
{
    return unwound_was_unloaded;
}
