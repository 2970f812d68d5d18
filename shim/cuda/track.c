#include "cuda/track.h"

#include <string.h>

#include "core/finding.h"
#include "cuda/current.h"
#include "cuda/devices.h"
#include "cuda/findings.h"
#include "cuda/peak.h"
#include "cuda/readers.h"
#include "cuda/size.h"
#include "cuda/start.h"
#include "cuda/thread.h"
#include "sys/options.h"

/* The graph that a thread is capturing into, which may be the body of another graph's node. */
static _Thread_local uintptr_t borrowed_graph;

enum cu_result track_capture(struct call *call)
{
    enum cu_result result = forward(call);
    if (result == CU_OK)
        borrowed_graph = *call_argument(call, 1);
    return result;
}

enum cu_result track_share(struct call *call)
{
    usage_note(USAGE_SHARED);
    return forward(call);
}

enum cu_result track_expose(struct call *call)
{
    usage_note(USAGE_EXPOSED);
    return forward(call);
}

/* The host can read a module's variable if that is managed. */
enum cu_result track_get_global(struct call *call)
{
    const uintptr_t *address = pointer_argument(call, 0);
    enum cu_result result = track_share(call);
    unsigned is_managed = 0;
    if (result == CU_OK && address && call->index != CALL_cuModuleGetGlobal &&
        DRIVER(cuPointerGetAttribute, &is_managed, CU_POINTER_IS_MANAGED, *address) == CU_OK &&
        is_managed)
        usage_note(USAGE_EXPOSED);
    return result;
}

enum cu_result track_user_object(struct call *call)
{
    usage_note(USAGE_USER_OBJECTS);
    return forward(call);
}

static struct cu_location location_in(const char *properties)
{
    struct cu_location location;
    memcpy(&location, properties + CU_LOCATION_OFFSET, sizeof location);
    return location;
}

/* Memory from these two may be placed on the host. */
static bool is_placed_on_host(const struct call *call)
{
    const char *properties;
    if (call->index == CALL_cuMemCreate)
        properties = pointer_argument(call, 2);
    else if (call->index == CALL_cuMemPoolCreate)
        properties = pointer_argument(call, 1);
    else
        return false;
    return location_in(properties).type != CU_LOCATION_DEVICE;
}

static void count_memory(const struct call *call, struct resource *resource,
                         const struct context *owner)
{
    if (resource_kind(resource)->traits & TRAIT_ON_DEVICE && owner) {
        resource_charge(resource, owner->device);
    } else if (call->index == CALL_cuMemCreate) {
        struct cu_location location = location_in(pointer_argument(call, 2));
        if (location.type == CU_LOCATION_DEVICE && (unsigned)location.id < MAX_DEVICES)
            peak_create_physical(resource->handle, location.id, resource->data);
    } else if (resource->kind == KIND_PHYSICAL) {
        peak_retain_physical(resource->handle);
    } else if (resource->kind == KIND_MAPPING) {
        peak_map(resource->handle, *call_argument(call, 3));
    }
}

static uintptr_t created_handle(const struct call *call, unsigned traits)
{
    const void *argument = pointer_argument(call, row_of(call)->at[0]);
    if (!argument || traits & TRAIT_NAMED)
        return (uintptr_t)argument;
    return traits & TRAIT_NARROW ? *(const uint32_t *)argument : *(const uintptr_t *)argument;
}

static void record(const struct call *call, struct context *owner)
{
    const struct kind_row *kind = &cuda_kinds[row_of(call)->kind];
    struct resource resource = {
        .handle = created_handle(call, kind->traits),
        .kind = kind->family,
        .flags = row_of(call)->kind |
                 (runtime_user_activity(&cuda_runtime) != ACTIVITY_NONE) * RESOURCE_BY_USER,
        .owner = kind->lifetime == LIFETIME_PROCESS ? NULL : owner,
        .data = size_made_by(call),
    };
    if (!resource.handle)
        return;
    if (kind->family == KIND_GRAPH && resource.handle == borrowed_graph) {
        borrowed_graph = 0;
        return;
    }
    if (is_placed_on_host(call))
        usage_note(USAGE_EXPOSED);
    if (peak_is_wanted())
        count_memory(call, &resource, owner);

    resource.created_at = stack_capture_routine();
    struct resource old;
    if (kind->traits & TRAIT_COUNTED &&
        ledger_get(&cuda_ledger, resource.kind, resource.handle, &old) &&
        !(old.flags & RESOURCE_STALE))
        ledger_retain(&cuda_ledger, &resource);
    else
        ledger_put(&cuda_ledger, &resource);
}

/* A direct reader can change the current context unseen; beside one the driver has to be asked. */
static bool find_current(struct context **context)
{
    *context = current_top();
    if (*context && thread_is_ready() && !readers_seen(READER_ANY))
        return true;
    cu_context real = NULL;
    if (DRIVER(cuCtxGetCurrent, &real) == CU_OK)
        *context = context_find(real);
    return real || current_depth() > 0;
}

/* The stream that an allocation is ordered in, if that is one of the program's. Else 0. */
static uintptr_t own_stream_of(const struct call *call)
{
    if (row_of(call)->kind != KIND_ORDERED || call->index == CALL_cuMemPoolImportPointer)
        return 0;
    uintptr_t stream = *call_argument(call, row_of(call)->argument_count - 1);
    return stream > CU_LAST_BUILT_IN_STREAM ? stream : 0;
}

/* A stream of the program's brings its own context. */
static bool needs_current_context(const struct call *call)
{
    const struct kind_row *kind = &cuda_kinds[row_of(call)->kind];
    return kind->traits & TRAIT_ALLOCATION && call->index != CALL_cuMemPoolImportPointer &&
           !own_stream_of(call);
}

/* By cuda.h an ANY row needs no context. Should a driver disagree, it gets the program's. */
static enum cu_result forward_or_retry(struct call *call)
{
    enum cu_result result = forward(call);
    if (result != CU_INVALID_CONTEXT || row_of(call)->gate != GATE_ANY || thread_is_ready() ||
        !current_top())
        return result;
    return current_use(name_of(call)) == CU_OK ? forward(call) : result;
}

enum cu_result track_create(struct call *call)
{
    struct context *owner = NULL;
    if (row_of(call)->gate == GATE_CONTEXT && !find_current(&owner) &&
        needs_current_context(call)) {
        enum cu_result result = start_without_context(call);
        if (result != CU_OK)
            return result;
        find_current(&owner);
    }

    enum cu_result result = forward_or_retry(call);
    if (result != CU_OK)
        return result;

    struct resource stream = {.handle = own_stream_of(call)};
    if (stream.handle && ledger_get(&cuda_ledger, KIND_STREAM, stream.handle, &stream) &&
        !(stream.flags & RESOURCE_STALE))
        owner = stream.owner;
    if (owner && !owner->is_used)
        context_use(owner, name_of(call));
    if (owner && is_work(call))
        context_work(owner, name_of(call));
    record(call, owner);
    return CU_OK;
}

/* One cuMemUnmap may cover several adjacent mappings. Finds the one after `mapping`. */
static bool find_next_in_range(const struct call *call, struct resource *mapping)
{
    uintptr_t next = mapping->handle + mapping->data;
    return mapping->kind == KIND_MAPPING &&
           next - *call_argument(call, 0) < *call_argument(call, 1) &&
           ledger_get(&cuda_ledger, KIND_MAPPING, next, mapping);
}

/* The address may since have gone to memory that the shim does not track, such as a graph's. */
static bool is_stale(const struct resource *resource)
{
    if (!(resource->flags & RESOURCE_STALE) || tracking_is_lost())
        return false;
    uintptr_t start = 0;
    return resource->kind != KIND_MEMORY ||
           DRIVER(cuPointerGetAttribute, &start, CU_POINTER_RANGE_START, resource->handle) !=
               CU_OK ||
           start != resource->handle;
}

static enum cu_result open_gate(const struct call *call, bool is_known)
{
    if (thread_is_ready() || row_of(call)->gate == GATE_ANY)
        return CU_OK;
    /* Open MPI's finalize unregisters memory that it never registered, and expects a failure. */
    if (!is_known && runtime_user_activity(&cuda_runtime) == ACTIVITY_STOPPING)
        return current_bind();
    return current_use(name_of(call));
}

enum cu_result track_release(struct call *call)
{
    struct resource resource = resource_key(call);
    bool is_known = ledger_drop(&cuda_ledger, resource.kind, resource.handle, &resource);
    /* Before the real release, after which another thread may be given the memory. */
    int device = resource_device(&resource);
    resource_discharge(&resource);
    enum cu_result result = CU_OK;
    if (cuda_kinds[row_of(call)->kind].traits & TRAIT_INDIRECT)
        usage_note(USAGE_LOST_INDIRECT);

    if (is_known && is_stale(&resource)) {
        bool is_absorbed = options_get()->mode == MODE_FIX;
        report_stale(call, &resource, is_absorbed ? OUTCOME_ABSORBED : OUTCOME_FAILS);
        if (!is_absorbed)
            return forward(call);
    } else if ((result = open_gate(call, is_known)) == CU_OK) {
        result = forward_or_retry(call);
    }

    if (is_known && result != CU_OK) {
        resource.references = 1;
        resource_charge(&resource, device);
        ledger_retain(&cuda_ledger, &resource);
    }
    if (!is_known || result != CU_OK)
        return result;
    resource_note_release(&resource, 1);
    while (find_next_in_range(call, &resource)) {
        ledger_drop(&cuda_ledger, resource.kind, resource.handle, NULL);
        resource_note_release(&resource, 1);
    }
    return CU_OK;
}

void track_let_go(const struct call *call)
{
    struct resource resource;
    if (!resource_named_by(call, &resource))
        return;
    if (resource.flags & RESOURCE_STALE)
        report_stale(call, &resource, OUTCOME_ABSORBED);
    do {
        resource.flags |= RESOURCE_LET_GO;
        ledger_put(&cuda_ledger, &resource);
    } while (find_next_in_range(call, &resource));
}
