#include "cuda/current.h"

#include "core/exit/state.h"
#include "core/finding.h"
#include "cuda/readers.h"
#include "cuda/thread.h"
#include "sys/hash.h"
#include "sys/memory.h"

#include <string.h>

/* How an entry came to be on the stack. */
enum origin {
    ORIGIN_SET,
    ORIGIN_CREATED,
    ORIGIN_PUSHED,       /* `pushed_at` is a stack */
    ORIGIN_PUSHED_OFTEN, /* it is a return address */
};

struct entry {
    struct context *context; /* NULL if it has no record, as a green context has none */
    cu_context real;         /* what is or was on the driver's stack, or NULL */
    const void *pushed_at;
    enum origin origin;
    bool is_bound;
};

enum {
    NEAR_ENTRIES = 4, /* thread-local storage comes out of every thread's stack */
    FAR_ENTRIES_AT_FIRST = 128,
    PUSHER_BITS = 8,
    STACKS_FOR_EACH_PUSHER = 256
};

static _Thread_local struct {
    struct entry near[NEAR_ENTRIES];
    struct entry *far; /* takes over from `near` */
    size_t far_capacity;
    size_t depth;
    unsigned releases_seen;
} stack;

static atomic_uint releases;

static struct entry *entries(void)
{
    return stack.far ? stack.far : stack.near;
}

/* After the release at exit nothing will be bound again, so the driver is spared the pops. */
static void unbind(void)
{
    for (struct entry *entry = entries(); entry < entries() + stack.depth; entry++) {
        if (entry->is_bound && runtime_state(&cuda_runtime) != RUNTIME_RELEASED)
            DRIVER(cuCtxPopCurrent_v2, &(cu_context){NULL});
        entry->is_bound = false;
    }
}

void current_catch_up(void)
{
    if (stack.releases_seen != releases) {
        stack.releases_seen = releases;
        unbind();
    }
}

static struct entry *top(void)
{
    current_catch_up();
    return stack.depth ? &entries()[stack.depth - 1] : NULL;
}

static void move_to(struct entry *far, size_t far_capacity)
{
    size_t capacity = far ? far_capacity : NEAR_ENTRIES;
    size_t kept = stack.depth < capacity ? stack.depth : capacity;
    memcpy(far ? far : stack.near, entries() + stack.depth - kept, kept * sizeof *far);
    memory_unmap(stack.far, stack.far_capacity * sizeof *far);
    stack.far = far;
    stack.far_capacity = far_capacity;
    stack.depth = kept;
}

static void shrink(void)
{
    if (stack.far)
        move_to(NULL, 0);
}

/* Without memory the oldest entry is forgotten. If that was bound, the driver still has it. */
static void make_room(void)
{
    size_t capacity = stack.far ? 2 * stack.far_capacity : FAR_ENTRIES_AT_FIRST;
    struct entry *far = memory_map(capacity * sizeof *far);
    if (far) {
        move_to(far, capacity);
        thread_at_end(shrink);
    } else {
        memmove(entries(), entries() + 1, --stack.depth * sizeof *far);
        tracking_lose();
    }
}

static enum readiness readiness_with(const struct entry *entry)
{
    const struct context *context = entry ? entry->context : NULL;
    if (entry && !entry->is_bound)
        return THREAD_UNREADY;
    if (!context)
        return THREAD_WORKING;
    if (context->state != CONTEXT_MADE || !context->is_used || context->real != entry->real)
        return THREAD_UNREADY;
    return context->has_worked ? THREAD_WORKING : THREAD_READY;
}

static void update_readiness(void)
{
    const struct entry *entry = top();
    enum readiness readiness = readiness_with(entry);
    thread_set_readiness(readiness);
    if (readiness_with(entry) < readiness)
        thread_set_readiness(THREAD_UNREADY); /* it may have died since the first look */
}

static void add(struct entry entry)
{
    if (top() && stack.depth == (stack.far ? stack.far_capacity : NEAR_ENTRIES))
        make_room();
    entries()[stack.depth++] = entry;
    update_readiness();
}

void current_add(struct context *context, cu_context bound)
{
    bool is_created = context && !context->is_primary;
    add((struct entry){context, bound, .origin = is_created ? ORIGIN_CREATED : ORIGIN_SET,
                       .is_bound = bound != NULL});
}

struct context *current_top(void)
{
    const struct entry *entry = top();
    return entry ? entry->context : NULL;
}

size_t current_depth(void)
{
    return stack.depth;
}

enum cu_result current_bind(void)
{
    struct entry *entry = top();
    if (!entry)
        return CU_OK;

    cu_context real = entry->real;
    if (entry->context)
        real = entry->context->state == CONTEXT_MADE ? entry->context->real : NULL;
    if (!real || (entry->is_bound && entry->real == real))
        return CU_OK;

    enum cu_result result =
        entry->is_bound ? DRIVER(cuCtxSetCurrent, real) : DRIVER(cuCtxPushCurrent_v2, real);
    if (result == CU_OK) {
        entry->real = real;
        entry->is_bound = true;
    }
    update_readiness();
    return result;
}

enum cu_result current_use(const char *call)
{
    const struct entry *entry = top();
    enum cu_result result = entry && entry->context ? context_use(entry->context, call) : CU_OK;

    /* Only the driver knows which calls mind a dead context. None may get the one beneath. */
    if (result == CU_CONTEXT_IS_DESTROYED && !entry->is_bound)
        unbind();
    if (result == CU_OK || result == CU_CONTEXT_IS_DESTROYED)
        result = current_bind();
    update_readiness();
    return result;
}

void current_work(const char *call)
{
    struct context *context = current_top();
    if (context)
        context_work(context, call);
    update_readiness();
}

enum cu_result current_amend(enum cu_result result)
{
    const struct entry *entry = result == CU_INVALID_CONTEXT ? top() : NULL;
    bool is_dead_unseen =
        entry && !entry->is_bound && entry->context && entry->context->state == CONTEXT_DEAD;
    return is_dead_unseen ? CU_CONTEXT_IS_DESTROYED : result;
}

enum cu_result current_clear(void)
{
    enum cu_result result = DRIVER(cuCtxSetCurrent, NULL);
    if (result == CU_OK)
        stack.depth = 0;
    return result;
}

void current_drop(const struct context *context, cu_context real)
{
    struct entry *entry = top();
    if (!entry)
        return;

    /* The driver has popped it if it was the newest entry that the driver knew. */
    struct entry *bound = entry;
    while (bound > entries() && !bound->is_bound)
        bound--;
    if (real && bound->real == real)
        bound->is_bound = false;

    if (!entry->is_bound && (context ? entry->context == context : entry->real == real))
        stack.depth--;
    update_readiness();
}

void current_discard(const struct context *context)
{
    if (current_top() != context)
        return;
    if (top()->is_bound)
        DRIVER(cuCtxPopCurrent_v2, &(cu_context){NULL});
    stack.depth--;
    update_readiness();
}

void current_unbind_all(void)
{
    stack.releases_seen = ++releases;
    unbind();
    threads_unready();
}

/*
 * Decides how a handle becomes current. It leaves the handle for the driver in `*real`, or NULL
 * there if the context is to wait on the shim's stack.
 */
static enum cu_result admit(cu_context handle, struct context **record, cu_context *real)
{
    struct context *context = *record = context_find(handle);
    *real = handle;
    if (!context)
        return CU_OK;

    enum context_state state = context->state;
    if (state == CONTEXT_DEAD && !context->is_primary)
        return CU_INVALID_CONTEXT;
    *real = state == CONTEXT_PENDING ? NULL : context->real;
    return CU_OK;
}

/* A stack costs many times what a push does, so a place that pushes often stops getting one. */
static struct entry pushed_entry(struct context *context, cu_context real, const void *caller)
{
    static atomic_ushort captures[1 << PUSHER_BITS];
    atomic_ushort *count = &captures[hash_number(0, (uintptr_t)caller) >> (64 - PUSHER_BITS)];
    if (*count >= STACKS_FOR_EACH_PUSHER)
        return (struct entry){context, real, caller, ORIGIN_PUSHED_OFTEN, real != NULL};
    ++*count;
    return (struct entry){context, real, stack_capture_routine(), ORIGIN_PUSHED, real != NULL};
}

const struct stack *current_unpopped(bool counts_creation)
{
    for (size_t i = stack.depth; i-- > 0;) {
        const struct entry *entry = &entries()[i];
        if (entry->origin == ORIGIN_PUSHED)
            return entry->pushed_at;
        if (entry->origin == ORIGIN_PUSHED_OFTEN)
            return stack_of_instruction((const char *)entry->pushed_at - 1);
        if (entry->origin == ORIGIN_CREATED && counts_creation)
            return entry->context->asked_at;
    }
    return NULL;
}

enum cu_result current_push(struct call *call)
{
    cu_context handle = pointer_argument(call, 0), real;
    struct context *context;
    current_catch_up();
    enum cu_result result = admit(handle, &context, &real);
    if (result == CU_OK && (real || !context)) {
        *call_argument(call, 0) = (uintptr_t)real;
        result = forward(call);
    }
    if (result == CU_OK && handle)
        add(pushed_entry(context, real, call->caller));
    return result;
}

enum cu_result current_set(struct call *call)
{
    cu_context handle = pointer_argument(call, 0), real;
    struct context *context;
    const struct entry *entry = top();
    enum cu_result result = admit(handle, &context, &real);
    if (result != CU_OK)
        return result;

    if (!entry || entry->is_bound) {
        *call_argument(call, 0) = (uintptr_t)real; /* null pops */
        result = forward(call);
    } else if (real) {
        result = DRIVER(cuCtxPushCurrent_v2, real);
    }
    if (result != CU_OK)
        return result;

    /* What replaces a pushed context still has to be popped. */
    struct entry fresh = {context, real, .is_bound = real != NULL};
    if (entry && entry->origin != ORIGIN_CREATED) {
        fresh.origin = entry->origin;
        fresh.pushed_at = entry->pushed_at;
    }
    if (entry)
        stack.depth--;
    if (handle)
        add(fresh);
    else
        update_readiness();
    return CU_OK;
}

/* Hands out the top, for a pop or a query. */
static enum cu_result give_top(struct call *call)
{
    cu_context *out = pointer_argument(call, 0);
    const struct entry *entry = top();
    bool is_ours = entry && !entry->is_bound;

    if (!is_ours) {
        enum cu_result result = forward(call);
        if (result != CU_OK || !out)
            return result;
        is_ours = entry && entry->real == *out;
    }
    if (!is_ours)
        *out = context_outward(*out);
    else if (out)
        *out = entry->context ? context_handle(entry->context) : entry->real;
    return CU_OK;
}

enum cu_result current_pop(struct call *call)
{
    enum cu_result result = give_top(call);
    if (result == CU_OK && stack.depth > 0) {
        stack.depth--;
        update_readiness();
    }
    return result;
}

enum cu_result current_get(struct call *call)
{
    if (!pointer_argument(call, 0))
        return forward(call);
    /* A direct reader goes on to read the driver's own stack. */
    enum cu_result result = readers_seen(READER_ANY) ? current_bind() : CU_OK;
    return result == CU_OK ? give_top(call) : result;
}
