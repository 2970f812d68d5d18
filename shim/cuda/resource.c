#include "cuda/resource.h"

#include "cuda/devices.h"
#include "cuda/peak.h"

const struct kind_row cuda_kinds[KIND_COUNT] = {
#define KIND(NAME, FAMILY, LIFETIME, releaser, noun, traits)                                       \
    [KIND_##NAME] = {"the " noun " was created at", noun " alive at exit", KIND_##FAMILY,          \
                     LIFETIME_##LIFETIME,           CALL_##releaser,       traits},
#include "cuda/kinds.def"
};

static struct ledger_group *group_of(const struct resource *resource)
{
    struct context *owner = resource->flags & RESOURCE_STALE ? NULL : resource->owner;
    return owner ? &owner->resources : NULL;
}

struct ledger cuda_ledger = {.group_of = group_of};

static atomic_uint usage_noted;

void usage_note(enum usage usage)
{
    if (!usage_seen(usage))
        usage_noted |= usage;
}

void usage_forget(enum usage usage)
{
    usage_noted &= ~usage;
}

bool usage_seen(enum usage usage)
{
    return usage_noted & usage;
}

void resource_charge(struct resource *resource, int device)
{
    if (device < 0 || device >= MAX_DEVICES)
        return;
    resource->flags += (device + 1) * RESOURCE_DEVICE_UNIT;
    peak_add(device, resource->data);
}

void resource_discharge(struct resource *resource)
{
    if (resource_device(resource) >= 0)
        peak_subtract(resource_device(resource), resource->data);
    resource->flags %= RESOURCE_DEVICE_UNIT;
}

void resource_note_release(const struct resource *resource, uint32_t references)
{
    if (resource->kind == KIND_MAPPING && peak_is_wanted())
        peak_unmap(resource->handle);
    while (resource->kind == KIND_PHYSICAL && peak_is_wanted() && references-- > 0)
        peak_release_physical(resource->handle);
}

struct resource resource_key(const struct call *call)
{
    const struct kind_row *kind = &cuda_kinds[row_of(call)->kind];
    uintptr_t handle = *call_argument(call, 0);
    return (struct resource){.kind = kind->family,
                             .handle = kind->traits & TRAIT_NARROW ? (uint32_t)handle : handle};
}

bool resource_named_by(const struct call *call, struct resource *found)
{
    struct resource key = resource_key(call);
    return row_of(call)->role == ROLE_FREES &&
           ledger_get(&cuda_ledger, key.kind, key.handle, found);
}

bool resource_is_users(const struct resource *resource)
{
    const struct module *caller = stack_caller(resource->created_at);
    return resource->flags & RESOURCE_BY_USER ||
           (caller && !caller->unloaded && runtime_user_owns(&cuda_runtime, caller));
}

void resources_visit(resource_selector *visit, void *argument)
{
    struct resource_list list = ledger_select(&cuda_ledger, visit, argument);
    resource_list_free(&list);
}

static enum selection end_with_context(struct resource *resource, void *ended_at)
{
    if (resource_kind(resource)->traits & TRAIT_INDIRECT)
        usage_note(USAGE_LOST_INDIRECT);
    if (resource_kind(resource)->lifetime == LIFETIME_UNCLEAR)
        return SELECT_TAKE;
    resource_discharge(resource);
    resource->flags |= RESOURCE_STALE;
    resource->owner = ended_at;
    return SELECT_SKIP;
}

struct ended_context resources_end_context(struct context *context, const struct stack *ended_at)
{
    if (context->state == CONTEXT_MADE)
        ledger_visit_group(&cuda_ledger, &context->resources, end_with_context, (void *)ended_at);
    struct ended_context ended = context_end(context, CONTEXT_DEAD);
    ended.ended_at = ended_at;
    return ended;
}
