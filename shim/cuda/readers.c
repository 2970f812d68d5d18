#include "cuda/readers.h"

#include <string.h>

#include "sys/known_files.h"
#include "sys/lookup.h"
#include "sys/memory.h"

struct known_reader {
    const struct module *module;
    struct known_reader *next;
};

static _Atomic(struct known_reader *) known;
static atomic_uint kinds_seen;

bool is_shared_runtime(const struct module *module)
{
    return file_is_shared_runtime(module->name);
}

bool is_part_of_cuda(const struct module *module)
{
    return module == cuda_api.library || file_is_part_of_cuda(module->name);
}

bool has_device_code(const struct module *module)
{
    return module != cuda_api.library && module_has_section(module, ".nv_fatbin");
}

bool readers_seen(enum reader kinds)
{
    return kinds_seen & kinds;
}

bool is_in_reader(const void *address)
{
    const struct known_reader *reader = known;
    while (reader && (reader->module->unloaded || !module_contains(reader->module, address)))
        reader = reader->next;
    return reader != NULL;
}

void readers_add(enum reader kind, const struct module *module)
{
    bool is_new = module && !is_in_reader((const void *)module->start);
    struct known_reader *reader = is_new ? memory_forever(sizeof *reader) : NULL;
    if (reader) {
        reader->module = module;
        while (!atomic_compare_exchange_weak(&known, &reader->next, reader))
            continue;
    }
    kinds_seen |= kind;
}

static bool is_runtime_call(const char *symbol)
{
    return is_cuda_name(symbol, "cuda") || is_cuda_name(symbol, "__cuda");
}

static bool is_generator_call(const char *symbol)
{
    return is_cuda_name(symbol, "curandCreate");
}

/* A runtime imports nothing from the driver, so what else does with these is anyone's guess. */
static bool is_opaque_call(const char *symbol)
{
    const struct module *driver = cuda_api.library;
    return strcmp(symbol, "cuGetExportTable") == 0 ||
           (is_cuda_name(symbol, "cu") && !is_known_driver_call(symbol) && driver &&
            module_defines(driver, symbol));
}

/*
 * Two runtimes are often loaded and never started: UCX's memory hooks link the shared one, and
 * PyCUDA links cuRAND for its constant tables. They count only if something else can call them.
 */
struct search {
    const struct module *shared_runtime, *curand;
    bool has_ucx_hooks, has_runtime_caller, has_curand_caller;
};

static bool look_at(const struct module *module, void *argument)
{
    struct search *search = argument;
    if (file_reads_contexts(module->name) || module_imports(module, is_opaque_call))
        readers_add(READER_UNSEEN, module);

    if (is_shared_runtime(module))
        search->shared_runtime = module;
    else if (module_is_named(module, (const char *[]){"libcurand", NULL}))
        search->curand = module;
    else if (!readers_seen(READER_RUNTIME) && has_device_code(module))
        readers_add(READER_RUNTIME, module);

    if (module_is_named(module, (const char *[]){"libucm_cuda", NULL}))
        search->has_ucx_hooks = true;
    else
        search->has_runtime_caller |= module_imports(module, is_runtime_call);
    search->has_curand_caller |= module_imports(module, is_generator_call);
    return false;
}

void readers_search(void)
{
    static atomic_ullong loads_searched;
    unsigned long long loads = module_load_count();
    if (loads == loads_searched)
        return;

    struct search search = {0};
    module_find(look_at, &search);
    if (search.shared_runtime && (search.has_runtime_caller || !search.has_ucx_hooks))
        readers_add(READER_RUNTIME, search.shared_runtime);
    if (search.curand && search.has_curand_caller)
        readers_add(READER_RUNTIME, search.curand);
    loads_searched = loads;
}

static bool is_loader_call(const char *symbol)
{
    return strcmp(symbol, "dlopen") == 0 || strcmp(symbol, "dlmopen") == 0;
}

/* glibc, libgomp, the driver and MPI load only parts of themselves. */
static enum scope_step stop_at_loader(const struct module *module, const void *unused)
{
    (void)unused;
    if (file_loads_only_itself(module->name) || module == cuda_api.library ||
        runtime_user_owns(&cuda_runtime, module))
        return SCOPE_SKIP;
    return module_imports(module, is_loader_call) ? SCOPE_STOP : SCOPE_ENTER;
}

bool readers_may_arrive(void)
{
    static atomic_bool is_known, may_arrive;
    if (!is_known) {
        const struct module *program = module_executable();
        may_arrive = !program || lookup_walk(program, stop_at_loader, NULL);
        is_known = true;
    }
    return may_arrive;
}
