/* Calls after MPI_Finalize that this MPI would refuse. */
#include "mpi/late.h"

#include "core/exit/late.h"
#include "core/finding.h"
#include "core/watchdog.h"
#include "mpi/buffer.h"
#include "mpi/clock.h"
#include "mpi/finalize.h"
#include "mpi/fortran.h"
#include "mpi/freed.h"
#include "mpi/late_advice.h"
#include "mpi/library.h"
#include "mpi/live.h"
#include "mpi/objects.h"

static _Thread_local unsigned late_calls;

/* What the ledger says of the handle in a query or release. */
struct subject {
    void *variable; /* where a release's handle is */
    bool is_known;
    struct resource object;
};

static struct subject find_subject(const struct call *call)
{
    const struct row_info *info = info_of(call);
    struct subject subject = {0};
    uintptr_t handle;

    if (info->class == CLASS_QUERY) {
        handle = abi_narrow(mpi_abi(), info->kind, *call_argument(call, 0));
    } else if (info->class == CLASS_RELEASE && info->kind != KIND_NONE &&
               pointer_argument(call, 0)) {
        subject.variable = pointer_argument(call, 0);
        handle = abi_load(mpi_abi(), info->kind, subject.variable);
    } else {
        return subject;
    }
    subject.is_known = ledger_get(&mpi_objects, info->kind, handle, &subject.object);
    return subject;
}

static void report(const struct call *call, const struct subject *subject, enum outcome outcome)
{
    if (!report_wants(SEVERITY_ERROR))
        return;
    struct finding finding = {
        .hazard = HAZARD_MPI_AFTER_FINALIZE,
        .outcome = outcome,
        .call = row_name(row_of(call)),
        .predicate = "called after MPI_Finalize",
        .related[1] = {"MPI was finalized at", mpi_finalized_at()},
        .named[1] = mpi_finalize_call(),
        .variable = subject->variable,
    };
    /* A version that has not been measured might have taken this call. */
    if (mpi_accepts_any_time(row_of(call))) {
        finding.severity = SEVERITY_NOTE;
        finding.outcome = outcome == OUTCOME_ABORTS ? OUTCOME_REPORTED : outcome;
    }
    if (subject->is_known)
        finding.related[0] = (struct related_stack){mpi_kinds[info_of(call)->kind].created_at,
                                                    subject->object.created_at};
    char fix[ADVICE_SIZE];
    finding_locate(&finding);
    mpi_advise_late(call, &finding, fix);
    report_finding(&finding);
}

/* Open MPI's Fortran bindings convert handles around the call proper, which is the one to name. */
static bool is_incidental(const struct call *call)
{
    enum call_class class = info_of(call)->class;
    return (class == CLASS_FROM_FORTRAN || class == CLASS_TO_FORTRAN) &&
           mpi_caller(call->caller) == CALLER_FORTRAN;
}

static struct verdict run_deferred(struct call *call)
{
    if (is_incidental(call))
        return verdict_jump(call->next);

    struct subject subject = find_subject(call);
    struct dead_handle dead = mpi_freed_find(call, &mpi_objects);
    report(call, &subject, dead.kind == KIND_COMM ? OUTCOME_FAILS : OUTCOME_RUNS);
    /*
     * Only the deferral has let this call reach freed memory. MPI refuses the null handle instead.
     * Other kinds are left alone, since MPI can hand those out unseen, or ignore the argument.
     */
    if (dead.kind == KIND_COMM)
        *call_argument(call, dead.position) = mpi_abi()->null[KIND_COMM];
    if (info_of(call)->class == CLASS_CLOCK)
        return verdict_jump(call->next);

    watchdog_begin(row_name(row_of(call)),
                   "every rank must make the same collective calls after MPI_Finalize; if they do "
                   "and are slow, raise ACCSHIM_TIMEOUT");
    late_calls++;
    struct verdict verdict = mpi_enter_live(call);
    if (verdict.action != ACTION_RETURN)
        verdict = verdict_return(mpi_forward(call));
    late_calls--;
    watchdog_end();
    return verdict;
}

bool mpi_is_in_late_call(void)
{
    return late_calls > 0;
}

struct verdict mpi_let_abort(const struct call *call)
{
    if (info_of(call)->class == CLASS_CLOCK)
        return verdict_jump(call->next);
    return verdict_return(mpi_forward(call));
}

static bool absorb(const struct call *call, const struct subject *subject)
{
    enum kind kind = info_of(call)->kind;

    if (info_of(call)->effect == EFFECT_DETACHES)
        return mpi_give_buffer_back(call);
    if (subject->is_known && !(subject->object.flags & OBJECT_PREDEFINED)) {
        ledger_drop(&mpi_objects, kind, subject->object.handle, NULL);
        mpi_freed_note(call, subject->object.handle);
    }
    if (subject->variable)
        abi_store(mpi_abi(), kind, subject->variable, mpi_abi()->null[kind]);
    return true;
}

static bool answer_query(const struct call *call, const struct subject *subject)
{
    int *answer = pointer_argument(call, 1);
    bool asks_rank = row_of(call) == ROW_Comm_rank || row_of(call) == ROW_Group_rank;

    if (!subject->is_known || !answer)
        return false;
    *answer = asks_rank ? object_rank(&subject->object) : object_size(&subject->object);
    return true;
}

/*
 * The bindings get a null handle for a number that is not on record. The call proper then absorbs
 * it, or aborts under its own name.
 */
static bool convert_from_fortran(const struct call *call, struct verdict *verdict)
{
    enum kind kind = info_of(call)->kind;
    uintptr_t handle = mpi_abi()->null[kind];
    bool is_known = mpi_fortran_to_handle(kind, (int)*call_argument(call, 0), &handle);

    *verdict = verdict_return((intptr_t)handle);
    return is_known || is_incidental(call);
}

static bool convert_to_fortran(const struct call *call, struct verdict *verdict)
{
    int number = 0;
    bool is_known = mpi_fortran_from_handle(info_of(call)->kind, *call_argument(call, 0), &number);

    *verdict = verdict_return(number);
    return is_known;
}

/* False if they do not suffice. */
static bool answer_from_records(const struct call *call, const struct subject *subject,
                                struct verdict *verdict)
{
    *verdict = verdict_return(STATUS_SUCCESS);
    switch (info_of(call)->class) {
    case CLASS_RELEASE:
        return absorb(call, subject);
    case CLASS_QUERY:
        return answer_query(call, subject);
    case CLASS_CLOCK:
        *verdict = verdict_jump(row_of(call) == ROW_Wtime ? mpi_clock_time : mpi_clock_tick);
        return true;
    case CLASS_FROM_FORTRAN:
        return convert_from_fortran(call, verdict);
    case CLASS_TO_FORTRAN:
        return convert_to_fortran(call, verdict);
    default:
        return false;
    }
}

static enum late_class late_class_of(const struct call *call)
{
    enum call_class class = info_of(call)->class;
    if (class == CLASS_RELEASE)
        return LATE_RELEASE;
    bool is_recorded = class == CLASS_QUERY || class == CLASS_CLOCK || class == CLASS_TO_FORTRAN ||
                       class == CLASS_FROM_FORTRAN;
    return is_recorded ? LATE_RECORDED : LATE_WORK;
}

struct verdict mpi_enter_late(struct call *call)
{
    enum late_action action = late_decide(&mpi_runtime, late_class_of(call));
    if (action == LATE_RUN || action == LATE_GUARD)
        return run_deferred(call);

    struct subject subject = find_subject(call);
    struct verdict verdict;

    if (action == LATE_FORWARD || !answer_from_records(call, &subject, &verdict)) {
        report(call, &subject, OUTCOME_ABORTS);
        return mpi_let_abort(call);
    }
    if (action == LATE_ABSORB)
        report(call, &subject, OUTCOME_ABSORBED);
    else if (!is_incidental(call))
        report(call, &subject, OUTCOME_ANSWERED);
    return verdict;
}
