/*
 * Portable programs test a weak reference to learn whether their MPI or driver has a function. The
 * loader binds it to the shim's stub, whether or not anything lies behind that. So as each module
 * arrives, the references that would be null without the shim are made null.
 */
#include <errno.h>
#include <stddef.h>

#include "entry/stubs.h"
#include "sys/lookup.h"

__attribute__((visibility("default"))) void __gmon_start__(void);

static bool is_exported_call(const char *symbol)
{
    struct api *api = stubs_api_of(symbol);
    return api && stubs_find_row(api, symbol) < api->count;
}

static void correct(const struct module *module, const char *symbol, bool is_weak, void **slot)
{
    if (!is_weak || !is_exported_call(symbol) || !module_contains(module_self(), *slot))
        return;
    bool is_defined =
        lookup_definers(symbol).count > 0 && (lookup_local(module, symbol) || lookup_next(symbol));
    if (!is_defined)
        module_rebind(module, slot, NULL);
}

struct search {
    unsigned first, position;
    const void *found;
};

static int find_suspect(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    if (search->position++ < search->first)
        return 0;
    struct module module = module_describe(info);
    search->found = module_imports_weakly(&module, is_exported_call) ? (void *)module.start : NULL;
    return search->found != NULL;
}

/* New modules come last in the loader's list. Its lock is not held while the loader is asked. */
__attribute__((constructor)) static void correct_new_modules(void)
{
    static atomic_ullong loads_seen;
    unsigned long long loads = module_load_count();
    unsigned long long new_count = loads - atomic_exchange(&loads_seen, loads);
    if (new_count == 0)
        return;

    unsigned count = module_count();
    struct search search = {.first = new_count < count ? count - new_count : 0};
    while (dl_iterate_phdr(find_suspect, &search)) {
        const struct module *module = module_at(search.found);
        if (module && module_self())
            module_each_reference(module, correct);
        search = (struct search){.first = search.position};
    }
}

/*
 * glibc's start files call this, if it is defined, when a module has been relocated and before any
 * of its constructors. Wrapping dlopen instead would come too late, and break the caller's RUNPATH.
 */
void __gmon_start__(void)
{
    int saved_errno = errno;
    module_note_load(__builtin_return_address(0));
    correct_new_modules();
    errno = saved_errno;
}
