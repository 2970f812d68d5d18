#include "cuda/lifecycle.h"

#include "core/exit/state.h"
#include "core/watchdog.h"
#include "cuda/drain.h"
#include "cuda/findings.h"
#include "cuda/peak.h"
#include "cuda/readers.h"
#include "cuda/release.h"
#include "cuda/runtime/late_calls.h"
#include "cuda/runtime/set_device.h"
#include "cuda/runtime/static.h"
#include "cuda/start.h"
#include "cuda/thread.h"
#include "sys/process.h"

static bool is_api_call(const char *symbol)
{
    return is_cuda_name(symbol, "cu") || is_cuda_name(symbol, "cuda");
}

/* A shared runtime is a client of the driver too: its fini is not the driver's end. */
static bool is_used_by(const struct module *module)
{
    return is_shared_runtime(module) || module_imports(module, is_api_call) ||
           has_device_code(module);
}

static void exit_began(void)
{
    thread_abandon_call();
    readers_search();
    late_calls_watch();
}

static enum selection spot_host_memory(struct resource *resource, void *is_found)
{
    if (!(resource->flags & RESOURCE_STALE) &&
        resource_kind(resource)->traits & (TRAIT_HOST | TRAIT_SIGNAL))
        *(bool *)is_found = true;
    return SELECT_SKIP;
}

static bool is_needed(void)
{
    readers_search();
    bool is_found = readers_seen(READER_ANY) || threads_others_live() ||
                    usage_seen(USAGE_SHARED | USAGE_EXPOSED);
    if (!is_found)
        resources_visit(spot_host_memory, &is_found);
    return is_found;
}

static bool is_held_by_user(void)
{
    if (!runtime_has_live_user(&cuda_runtime))
        return false;
    struct resource_list all = ledger_select(&cuda_ledger, NULL, NULL);
    bool is_held = false;
    for (size_t i = 0; i < all.count && !is_held; i++)
        is_held = !(all.items[i].flags & RESOURCE_STALE) && resource_is_users(&all.items[i]);
    resource_list_free(&all);
    return is_held;
}

static bool hold_calls(void)
{
    threads_hold();
    return !threads_are_inside() ||
           watchdog_attempt("another thread's CUDA call",
                            "join the threads that use CUDA before exit, or raise ACCSHIM_TIMEOUT",
                            threads_await, NULL);
}

static void log_totals(void)
{
    peak_log_all();
    if (process_is_forked())
        return; /* the contexts are its parent's */
    FOR_EACH_CONTEXT(context)
        context_start_logging(context);
    tally_flush();
}

static void finish(void)
{
    log_totals();
    if (!start_has_succeeded() || process_heap_is_suspect())
        return;
    report_strays();
    /* A failing exit skips the program's own clean-up, so what is left then says nothing. */
    if (exit_is_clean())
        report_leftovers();
}

static void exit_abruptly(int status)
{
    (void)status;
    log_totals();
}

static void forked(void)
{
    threads_forget_others();
    if (start_has_succeeded())
        runtime_move(&cuda_runtime, runtime_state(&cuda_runtime), RUNTIME_FORKED);
}

const struct lifecycle cuda_lifecycle = {
    .owns = is_part_of_cuda,
    .is_used_by = is_used_by,
    .owns_handlers = are_static_runtime_handlers,
    .user_starting = set_device_apply,
    .exit_began = exit_began,
    .finish = finish,
    .exit_abruptly = exit_abruptly,
    .explain_crash = explain_crash,
    .forked = forked,
    .is_needed = is_needed,
    .is_held_by_user = is_held_by_user,
    .hold_calls = hold_calls,
    .resume_calls = threads_resume,
    .drain = drain_contexts,
    .release = release_device,
};
