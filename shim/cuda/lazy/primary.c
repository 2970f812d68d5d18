/*
 * The program's retains are counted in `references`. Those made while the context was pending reach
 * the driver as one, so `held` may be lower; it never stays higher.
 */
#include "cuda/lazy/primary.h"

#include "core/exit/state.h"
#include "cuda/readers.h"
#include "cuda/resource.h"

/* A destructor may retain the context only to make it current around a release. */
static enum cu_result acquire_after_release(cu_context *out, const struct context *context)
{
    if (context->state == CONTEXT_DEAD || readers_seen(READER_ANY))
        return CU_DEINITIALIZED;
    *out = context_handle(context);
    return CU_OK;
}

enum cu_result primary_acquire(cu_context *out, int device, const char *call)
{
    struct context *context = context_primary(device);
    if (!context || !out)
        return DRIVER(cuDevicePrimaryCtxRetain, out, device);
    enum runtime_state state = runtime_state(&cuda_runtime);
    if (state == RUNTIME_RELEASED || state == RUNTIME_ABANDONED)
        return acquire_after_release(out, context);

    /* Once the program has had the real handle, it keeps that. */
    bool is_known_by_real = context->real && !context->has_stand_in;
    bool is_made = context->state == CONTEXT_MADE;
    bool may_wait = !is_made && !is_known_by_real && !cuda_skips_tools && context_may_wait(device);
    const struct stack *asked_at = is_made ? context->asked_at : stack_capture_routine();

    if (!may_wait && context->state == CONTEXT_PENDING) {
        enum cu_result result = context_make(context, call);
        if (result != CU_OK && result != CU_CONTEXT_IS_DESTROYED)
            return result;
    }

    enum cu_result result = CU_OK;
    cu_context real = NULL;
    context_claim(context);
    bool was_dead = context->state == CONTEXT_DEAD;
    if (context->state == CONTEXT_MADE || (was_dead && !may_wait)) {
        result = DRIVER(cuDevicePrimaryCtxRetain, &real, device);
        context->held += result == CU_OK;
    }
    if (result == CU_OK) {
        context->references++;
        if (was_dead)
            context_begin(context, real, asked_at);
        *out = context_handle(context);
    }
    context_unclaim(context);

    if (result == CU_OK && was_dead)
        context_announce(context, call);
    return result;
}

enum cu_result primary_retain(struct call *call)
{
    return primary_acquire(pointer_argument(call, 0), int_argument(call, 1), name_of(call));
}

/* A green context, or a retain that the shim did not see, keeps it active. */
static bool is_active_in_driver(int device)
{
    unsigned flags;
    int is_active = 0;
    return DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active) == CU_OK && is_active;
}

static enum cu_result drop_reference(struct context *context, struct call *call)
{
    if (context->references == 0)
        return forward(call);
    while (context->held >= context->references) {
        enum cu_result result = forward(call);
        if (result != CU_OK)
            return result;
        context->held--;
    }
    context->references--;
    return CU_OK;
}

/* The last release resets a context, flags included, and the driver has not seen this one. */
static void forget_flags(int device)
{
    unsigned flags = 0;
    int is_active = 1;
    if (DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active) == CU_OK && !is_active &&
        flags != 0)
        DRIVER(cuDevicePrimaryCtxReset_v2, device);
}

enum cu_result primary_release(struct call *call)
{
    int device = int_argument(call, 0);
    struct context *context = context_primary(device);
    if (!context)
        return forward(call);

    const struct stack *ended_at = stack_capture_routine();
    struct ended_context ended = {0};
    context_claim(context);
    enum cu_result result = drop_reference(context, call);
    bool is_last = result == CU_OK && context->references == 0;
    if (is_last && context->state == CONTEXT_PENDING)
        forget_flags(device);
    if (is_last && !(context->state == CONTEXT_MADE && is_active_in_driver(device)))
        ended = resources_end_context(context, ended_at);
    context_unclaim(context);

    context_report_end(&ended, name_of(call));
    return result;
}

enum cu_result primary_reset(struct call *call)
{
    struct context *context = context_primary(int_argument(call, 0));
    if (!context)
        return forward(call);

    const struct stack *ended_at = stack_capture_routine();
    struct ended_context ended = {0};
    context_claim(context);
    enum cu_result result = forward(call);
    if (result == CU_OK)
        ended = resources_end_context(context, ended_at);
    context_unclaim(context);

    context_report_end(&ended, name_of(call));
    return result;
}

enum cu_result primary_get_state(struct call *call)
{
    enum cu_result result = forward(call);
    const struct context *context = result == CU_OK ? context_primary(int_argument(call, 0)) : NULL;
    int *is_active = pointer_argument(call, 2);
    /* Not only when pending: another thread may have made it since the driver answered. */
    if (context && is_active && context->state != CONTEXT_DEAD && context->has_stand_in)
        *is_active = 1;
    return result;
}

enum cu_result primary_make_first(struct call *call)
{
    bool is_green = call->index == CALL_cuGreenCtxCreate;
    struct context *context = context_primary(int_argument(call, is_green ? 2 : 0));

    if (is_green)
        usage_note(USAGE_EXPOSED); /* what is made in a green context has no known owner */
    if (context && context->state != CONTEXT_DEAD) {
        enum cu_result result =
            is_green ? context_use(context, name_of(call)) : context_make(context, name_of(call));
        if (result != CU_OK)
            return result;
        if (is_green)
            context_work(context, name_of(call));
    }
    return forward(call);
}
