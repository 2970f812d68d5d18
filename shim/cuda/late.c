#include "cuda/late.h"

#include <string.h>

#include "core/exit/late.h"
#include "core/exit/state.h"
#include "core/watchdog.h"
#include "cuda/current.h"
#include "cuda/drain.h"
#include "cuda/findings.h"
#include "cuda/runtime/late_calls.h"
#include "cuda/start.h"
#include "cuda/track.h"
#include "sys/options.h"

static bool is_tracked_and_alive(enum kind kind, uintptr_t handle)
{
    struct resource resource;
    return ledger_get(&cuda_ledger, kind, handle, &resource) &&
           !(resource.flags & (RESOURCE_STALE | RESOURCE_RELEASED | RESOURCE_LET_GO));
}

/* The driver may crash on a dead handle, so one that cannot be vouched for counts as dead. */
static bool is_alive(char letter, uintptr_t handle)
{
    static const enum kind kinds[] = {
        ['a'] = KIND_ARRAY,   ['e'] = KIND_EVENT,  ['g'] = KIND_GRAPH,
        ['l'] = KIND_LIBRARY, ['m'] = KIND_MIPMAP, ['M'] = KIND_MODULE,
        ['p'] = KIND_POOL,    ['s'] = KIND_STREAM, ['x'] = KIND_GRAPH_EXEC};

    if (letter == 'L' && handle) {
        memcpy(&handle, (const char *)handle + CU_LAUNCH_STREAM, sizeof handle);
        letter = 's';
    }
    if (!handle || letter == '.' || letter == 'H' ||
        (letter == 's' && handle <= CU_LAST_BUILT_IN_STREAM))
        return true;
    if (letter == 'k')
        return !usage_seen(USAGE_LOST_INDIRECT);
    if (letter == 'c') {
        const struct context *context = context_find((cu_context)handle);
        return context && (context->is_primary || context->state != CONTEXT_DEAD);
    }
    return is_tracked_and_alive(kinds[(int)letter], handle);
}

static bool has_live_handles(const struct call *call)
{
    const struct row *row = row_of(call);
    for (unsigned i = 0; i < row->argument_count; i++) {
        if (!is_alive(row->signature[i], *call_argument(call, i)))
            return false;
    }
    return true;
}

/* MPI's finalize follows the destructors, so no work is waiting for one of those. */
static bool is_meant_to_run(void)
{
    return options_get()->teardown == TEARDOWN_LATE ||
           runtime_user_activity(&cuda_runtime) == ACTIVITY_STOPPING;
}

/* Whether it ends a live resource, and none that the host may still read. */
static bool is_safe_release(const struct call *call)
{
    struct resource resource;
    return resource_named_by(call, &resource) &&
           is_tracked_and_alive(resource.kind, resource.handle) &&
           !(resource_kind(&resource)->traits & TRAIT_HOST) && !usage_seen(USAGE_EXPOSED) &&
           has_live_handles(call);
}

/* The real context in which a helper thread can make this wait in the caller's place, or NULL. */
static cu_context context_for_wait(const struct call *call)
{
    const struct context *context = current_top();
    uintptr_t handle = row_of(call)->argument_count > 0 ? *call_argument(call, 0) : 0;
    bool is_per_thread = handle == CU_LAST_BUILT_IN_STREAM ||
                         (handle == 0 && call->index == CALL_cuStreamSynchronize_ptsz);
    bool is_movable = !is_per_thread && !(handle && row_of(call)->role == ROLE_ABOUT);
    return is_movable && context && context->state == CONTEXT_MADE ? context->real : NULL;
}

static enum late_class class_of(const struct call *call)
{
    const struct row *row = row_of(call);
    switch ((enum call_class)row->class) {
    case CLASS_FREE:
    case CLASS_DEVICE:
        return LATE_INFO;
    case CLASS_SWITCH:
        return LATE_RECORDED;
    case CLASS_QUERY:
        return row->role == ROLE_GET_CONTEXT || row->answer ? LATE_RECORDED : LATE_QUERY;
    case CLASS_WAIT:
        return context_for_wait(call) ? LATE_WAIT : LATE_POLL;
    case CLASS_POLL:
        return LATE_POLL;
    case CLASS_RELEASE:
        return is_meant_to_run() && is_safe_release(call) ? LATE_SAFE_RELEASE : LATE_RELEASE;
    case CLASS_SETUP:
    case CLASS_CREATE:
    case CLASS_WORK:
        break;
    }
    return LATE_WORK;
}

static enum late_action decide(const struct call *call)
{
    enum runtime_state state = runtime_state(&cuda_runtime);
    if (!start_has_succeeded())
        return state == RUNTIME_DOWN ? LATE_FORWARD : LATE_RUN;

    /* A runtime lets go of its context as it unloads, but MPI and the leak report need it. */
    if (state == RUNTIME_EXITING && row_of(call)->role == ROLE_RELEASE_PRIMARY && exit_may_hold() &&
        is_runtime_housekeeping(call))
        return LATE_ABSORB;

    enum late_action action = late_decide(&cuda_runtime, class_of(call));
    bool may_reach_driver = action == LATE_GUARD || action == LATE_ANSWER;
    return may_reach_driver && !has_live_handles(call) ? LATE_FAIL : action;
}

static void absorb(const struct call *call)
{
    enum role role = row_of(call)->role;
    struct context *context = NULL;

    if (role == ROLE_FREES)
        track_let_go(call);
    if (role == ROLE_RELEASE_PRIMARY || role == ROLE_RESET_PRIMARY)
        context = context_primary(int_argument(call, 0));
    if (role == ROLE_DESTROY_CONTEXT && (context = context_find(pointer_argument(call, 0))))
        current_discard(context);
    if (context)
        context->is_let_go = true;
}

/* Only the shim keeps the driver up for this call, so any wait in it is one that the shim adds. */
static enum cu_result run_guarded(struct call *call, call_handler *run)
{
    cu_context real = row_of(call)->class == CLASS_WAIT ? context_for_wait(call) : NULL;
    if (real)
        return drain_one(call, real);

    char name[CALL_NAME_SIZE];
    watchdog_begin(source_name(name, name_of(call)), "make this call before main returns");
    enum cu_result result = run(call);
    watchdog_end();
    return result;
}

enum cu_result late_call(struct call *call, call_handler *run)
{
    static const enum outcome outcomes[] = {
        [LATE_RUN] = OUTCOME_RUNS,        [LATE_GUARD] = OUTCOME_RUNS,
        [LATE_ANSWER] = OUTCOME_ANSWERED, [LATE_ABSORB] = OUTCOME_ABSORBED,
        [LATE_FAIL] = OUTCOME_FAILS,      [LATE_FORWARD] = OUTCOME_FAILS};

    if (row_of(call)->class == CLASS_FREE)
        return run(call);

    /* Making a context current only prepares for the call that is the finding. */
    enum late_action action = decide(call);
    if (row_of(call)->class != CLASS_SWITCH || !exit_may_hold() || action == LATE_FAIL)
        report_late(call, outcomes[action]);
    late_calls_note_driver_call(call);

    if (action == LATE_FAIL)
        return CU_DEINITIALIZED;
    if (action == LATE_ABSORB) {
        absorb(call);
        return CU_OK;
    }
    return action == LATE_GUARD ? run_guarded(call, run) : run(call);
}

/* The parent's threads may have held claims, so the records are left alone. */
enum cu_result forked_call(struct call *call)
{
    const struct row *row = row_of(call);
    if (row->class == CLASS_FREE)
        return row->role == ROLE_LOOK_UP ? start_look_up(call) : forward(call);

    report_forked(call);
    bool may_pass_stand_in = row->role != ROLE_PLAIN && context_stand_ins_issued();
    return may_pass_stand_in ? CU_NOT_INITIALIZED : forward(call);
}
