#include "cuda/release.h"

#include "core/finding.h"
#include "core/watchdog.h"
#include "cuda/current.h"
#include "cuda/readers.h"
#include "cuda/resource.h"
#include "cuda/thread.h"

/* What a helper thread is to do. One that is left behind keeps it, so there is no second release.
 */
static struct {
    struct resource_list resources;
    struct context *context;
    bool is_reset, keeps_host_memory;
    atomic_bool is_abandoned;
} job;

/*
 * A runtime unloads its own code, and may have destroyed a context unseen. Freeing a dead opaque
 * handle can crash the driver, so one with a doubtful owner is left to go with its context.
 */
static bool is_safe_to_free(const struct resource *resource)
{
    const struct kind_row *kind = resource_kind(resource);
    if (tracking_is_lost() || (kind->traits & TRAIT_HOST && job.keeps_host_memory))
        return false;
    /* Destroying a graph could call a program whose statics or interpreter are gone. */
    if (usage_seen(USAGE_USER_OBJECTS) &&
        (kind->family == KIND_GRAPH || kind->family == KIND_GRAPH_EXEC))
        return false;
    if (kind->traits & TRAIT_ADDRESS)
        return true;
    if (kind->lifetime == LIFETIME_PROCESS)
        return !(kind->traits & TRAIT_CODE && readers_seen(READER_RUNTIME));
    return resource->owner && !readers_seen(READER_ANY);
}

static enum selection keep_owner(struct resource *resource, void *unused)
{
    (void)unused;
    if (resource->flags & RESOURCE_STALE || !(resource_kind(resource)->traits & TRAIT_HOST))
        return SELECT_SKIP;
    if (resource->owner)
        ((struct context *)resource->owner)->is_kept = true;
    else
        usage_note(USAGE_EXPOSED);
    return SELECT_SKIP;
}

/* The ledger keeps each resource, so that a later release of it can say where it was made. */
static enum selection select_for_release(struct resource *resource, void *unused)
{
    (void)unused;
    if (resource->flags & RESOURCE_STALE)
        return SELECT_SKIP;

    const struct context *owner = resource->owner;
    bool is_freed = is_safe_to_free(resource);
    if (is_freed || (owner && !owner->is_kept))
        resource->flags |= RESOURCE_RELEASED;
    return is_freed ? SELECT_COPY : SELECT_SKIP;
}

/* A second pass, because the first one's copies need their owners. */
static enum selection make_stale(struct resource *resource, void *reset_at)
{
    if (resource->flags & RESOURCE_RELEASED && !(resource->flags & RESOURCE_STALE)) {
        resource_discharge(resource);
        resource->flags |= RESOURCE_STALE;
        resource->owner = reset_at;
        if (resource_kind(resource)->traits & TRAIT_INDIRECT)
            usage_note(USAGE_LOST_INDIRECT);
    }
    return SELECT_SKIP;
}

static struct context *newest_made_context(bool may_be_kept)
{
    struct context *newest = NULL;
    FOR_EACH_CONTEXT(context) {
        if (context->state == CONTEXT_MADE && (may_be_kept || !context->is_kept) &&
            (!newest || context->number > newest->number))
            newest = context;
    }
    return newest;
}

/* Errors are ignored: what stays goes with its context, or with the process. */
static void free_resources(void)
{
    const struct context *current = newest_made_context(true);
    bool is_pushed = current && DRIVER(cuCtxPushCurrent_v2, current->real) == CU_OK;

    for (size_t i = 0; i < job.resources.count && !job.is_abandoned; i++) {
        const struct resource *resource = &job.resources.items[i];
        const struct context *owner = resource->owner;
        if (is_pushed && owner && owner != current && DRIVER(cuCtxSetCurrent, owner->real) == CU_OK)
            current = owner;
        for (uint32_t n = 0; n < resource->references; n++)
            driver_call(resource_kind(resource)->releaser, resource->handle, resource->data, 0, 0,
                        0);
        resource_note_release(resource, resource->references);
    }
    if (is_pushed)
        DRIVER(cuCtxPopCurrent_v2, &(cu_context){NULL});
}

/* Only a stand-in can come to life again: the driver may give its own handle to another. */
static bool is_revivable(const struct context *context)
{
    return !job.is_reset || (context->has_stand_in && !readers_seen(READER_ANY));
}

static void end_context(struct context *context)
{
    if (!context->is_primary)
        DRIVER(cuCtxDestroy_v2, context->real);
    else if (!is_revivable(context))
        DRIVER(cuDevicePrimaryCtxReset_v2, context->device);
    else
        for (unsigned held = atomic_exchange(&context->held, 0); held > 0; held--)
            DRIVER(cuDevicePrimaryCtxRelease_v2, context->device);
}

/* At exit a tool that interposes the driver may have lost its statics. */
static void do_job(void *unused)
{
    (void)unused;
    thread_nest();
    cuda_skips_tools = !job.is_reset;
    if (job.context)
        end_context(job.context);
    else
        free_resources();
    cuda_skips_tools = false;
    thread_unnest();
}

static void attempt(struct context *context)
{
    job.context = context;
    job.is_abandoned = !watchdog_attempt("the release of the device",
                                         "free the device's resources before exit, to see which "
                                         "call the driver holds up, or raise ACCSHIM_TIMEOUT",
                                         do_job, NULL);
}

static void release_context(struct context *context)
{
    attempt(context);
    context->is_reset_away = !context->is_primary && !is_revivable(context);
    struct ended_context ended =
        context_end(context, is_revivable(context) ? CONTEXT_PENDING : CONTEXT_DEAD);
    if (!job.is_abandoned)
        context_report_end(&ended, job.is_reset ? "accshim_reset" : NULL);
    if (job.is_reset && is_revivable(context))
        context_renew(context);
}

bool release_device(enum release_reason reason)
{
    if (job.is_abandoned)
        return false;
    job.is_reset = reason == RELEASE_RESET;
    job.keeps_host_memory = !job.is_reset && reason != RELEASE_EARLY;
    if (job.keeps_host_memory)
        resources_visit(keep_owner, NULL);
    if (job.keeps_host_memory && usage_seen(USAGE_EXPOSED))
        return true;

    thread_nest();
    current_unbind_all();
    job.resources = ledger_select(&cuda_ledger, select_for_release, NULL);
    if (job.resources.count > 0)
        attempt(NULL);
    if (!job.is_abandoned)
        resource_list_free(&job.resources);
    if (job.is_reset) {
        resources_visit(make_stale, (void *)stack_capture());
        usage_forget(USAGE_SHARED | USAGE_EXPOSED);
    }
    for (struct context *context; !job.is_abandoned && (context = newest_made_context(false));)
        release_context(context);
    thread_unnest();
    return !job.is_abandoned;
}
