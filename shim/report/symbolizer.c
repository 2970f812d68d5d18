#include "report/symbolizer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "sys/hash.h"
#include "sys/lookup.h"
#include "sys/memory.h"

enum {
    IDLE_SYMBOLIZERS = 16
};

/* What is known of one address. Each part is looked up once, when it is first asked for. */
struct answer {
    enum symbol_kind kind;
    struct symbol symbol;
    struct functions functions;
    struct source variable;
};

struct file {
    const char *path, *build_id;
    struct image image, debug_image;
    bool has_asked_libdw;
    struct debug_info *info;
    struct range_index answers; /* by offset */
};

struct symbolizer {
    enum detail detail;
    struct range_index files; /* by a hash of the path and the build id */
};

/* libdw is not thread-safe, and no lock may span it. So each thread borrows a whole symbolizer. */
static struct symbolizer *_Atomic idle[IDLE_SYMBOLIZERS];

static debug_file_finder *find_debug_file;

void symbolizers_use_finder(debug_file_finder *finder)
{
    find_debug_file = finder;
}

struct symbolizer *symbolizer_take(enum detail detail)
{
    struct symbolizer *symbolizer = NULL;
    for (size_t i = 0; !symbolizer && i < IDLE_SYMBOLIZERS; i++)
        symbolizer = atomic_exchange(&idle[i], NULL);
    if (!symbolizer)
        symbolizer = memory_forever(sizeof *symbolizer);
    if (symbolizer)
        symbolizer->detail = detail;
    return symbolizer;
}

void symbolizer_give(struct symbolizer *symbolizer)
{
    for (size_t i = 0; symbolizer && i < IDLE_SYMBOLIZERS; i++)
        symbolizer = atomic_exchange(&idle[i], symbolizer);
}

static struct image open_debug_image(const struct file *file)
{
    struct image image = image_open_debug(&file->image, file->path, file->build_id);
    const char *other = !image.bytes && find_debug_file ? find_debug_file(file->build_id) : NULL;
    return other ? image_open(other, file->build_id) : image;
}

static struct file *file_of(struct symbolizer *symbolizer, const struct address *address)
{
    if (!symbolizer || !address->module)
        return NULL;
    const char *build_id = address->build_id ? address->build_id : "";
    uint64_t key = hash_string(hash_string(0, address->module), build_id);
    struct file *file = range_index_find(&symbolizer->files, key);
    if (file)
        return file;

    file = memory_forever(sizeof *file);
    if (!file)
        return NULL;
    file->path = memory_copy_string(address->module);
    file->build_id = memory_copy_string(build_id);
    if (!file->path || !file->build_id)
        return NULL;
    file->image = image_open(file->path, build_id);
    if (!image_has_dwarf(&file->image))
        file->debug_image = open_debug_image(file);
    range_index_add(&symbolizer->files, key, 1, file);
    return file;
}

struct debug_info *symbolizer_debug_info(struct symbolizer *symbolizer,
                                         const struct address *address)
{
    struct file *file = file_of(symbolizer, address);
    if (!file || symbolizer->detail != DETAIL_SOURCE)
        return NULL;
    if (!file->has_asked_libdw) {
        file->has_asked_libdw = true;
        file->info = debug_info_open(file->debug_image.bytes ? &file->debug_image : &file->image);
    }
    return file->info;
}

static struct answer *answer_for(struct symbolizer *symbolizer, enum symbol_kind kind,
                                 const struct address *address)
{
    struct file *file = file_of(symbolizer, address);
    if (!file)
        return NULL;
    struct answer *answer;
    struct range_search search = {&file->answers, .number = address->offset};
    while ((answer = range_search_next(&search))) {
        if (answer->kind == kind)
            return answer;
    }

    answer = memory_forever(sizeof *answer);
    if (!answer)
        return NULL;
    answer->kind = kind;
    range_index_add(&file->answers, address->offset, 1, answer);
    if (!image_find_symbol(&file->image, kind, address->offset, &answer->symbol) &&
        !image_find_symbol(&file->debug_image, kind, address->offset, &answer->symbol))
        answer->symbol.address = address->offset;
    return answer;
}

static bool is_mangled(const char *name)
{
    return name && strncmp(name, "_Z", 2) == 0;
}

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* A program with C++ names has a C++ runtime, though perhaps only in a plugin's scope. */
static demangler *find_demangler(void)
{
    static demangler *_Atomic found;
    if (!found)
        found = lookup_global("__cxa_demangle");
    if (!found) {
        void *runtime = lookup_load("libstdc++.so.6");
        if (runtime)
            found = lookup_in_handle(runtime, "__cxa_demangle");
    }
    return found;
}

/* A name whose type involves std::string has a tag, [abi:cxx11], that is not in the source. */
static char *without_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return name;
}

/* Drops a symbol's version and the optimiser's suffixes, such as ".cold", and demangles it. */
static const char *readable(const struct symbolizer *symbolizer, const char *symbol)
{
    char *name = symbol ? memory_copy_string(symbol) : NULL;
    if (!name || !*name)
        return NULL;
    if (*name != '.' && !strchr(name, '<'))
        name[strcspn(name, ".@")] = '\0';

    bool wanted = symbolizer->detail == DETAIL_SOURCE && is_mangled(name);
    demangler *demangle = wanted ? find_demangler() : NULL;
    int status;
    char *demangled = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    if (demangled) {
        name = memory_copy_string(without_abi_tags(demangled));
        free(demangled);
    }
    return name;
}

/* GCC gives a name of internal linkage no scope in DWARF, so a mangled symbol says more. */
static const char *better_name(const char *from_dwarf, const char *symbol)
{
    return !from_dwarf || (!is_mangled(from_dwarf) && is_mangled(symbol)) ? symbol : from_dwarf;
}

bool symbolizer_can_read(struct symbolizer *symbolizer, const struct address *address)
{
    const struct file *file = file_of(symbolizer, address);
    return file && (file->image.bytes || file->debug_image.bytes);
}

const char *symbolizer_symbol(struct symbolizer *symbolizer, const struct address *code)
{
    const struct answer *answer = answer_for(symbolizer, SYMBOL_CODE, code);
    return answer && answer->symbol.name ? answer->symbol.name : "";
}

struct functions symbolizer_functions(struct symbolizer *symbolizer, const struct address *code)
{
    static const struct source nothing;
    const struct functions unknown = {1, &nothing};
    struct answer *answer = answer_for(symbolizer, SYMBOL_CODE, code);
    if (!answer)
        return unknown;
    if (answer->functions.count)
        return answer->functions;

    struct source found[INLINE_MAX_DEPTH] = {0};
    unsigned count =
        debug_info_functions(symbolizer_debug_info(symbolizer, code), code->offset, found);
    found[count - 1].name = better_name(found[count - 1].name, answer->symbol.name);

    struct source *sources = memory_forever(count * sizeof *sources);
    if (!sources)
        return unknown;
    for (unsigned i = 0; i < count; i++) {
        sources[i] = found[i];
        sources[i].name = readable(symbolizer, found[i].name);
    }
    struct functions functions = {count, sources};
    if (symbolizer->detail == DETAIL_SOURCE)
        answer->functions = functions;
    return functions;
}

struct source symbolizer_variable(struct symbolizer *symbolizer, enum symbol_kind kind,
                                  const struct address *data, const struct address *hint)
{
    struct answer *answer = answer_for(symbolizer, kind, data);
    if (!answer)
        return (struct source){0};
    if (answer->variable.name)
        return answer->variable;

    bool is_near = hint->module && strcmp(hint->module, data->module) == 0;
    struct source variable = debug_info_variable(symbolizer_debug_info(symbolizer, data), kind,
                                                 answer->symbol, is_near ? hint->offset : 0);
    variable.name = readable(symbolizer, better_name(variable.name, answer->symbol.name));
    if (symbolizer->detail == DETAIL_SOURCE)
        answer->variable = variable;
    return variable;
}
