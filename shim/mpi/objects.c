/* The ledger of the program's MPI objects. */
#include "mpi/objects.h"

#include "mpi/fortran.h"
#include "mpi/freed.h"
#include "mpi/library.h"
#include "report/report.h"
#include "sys/process.h"

struct ledger mpi_objects;

/* Asked at creation, the one moment at which the handle is sure to be valid. */
static uint64_t ask_rank_and_size(enum row rank_query, enum row size_query, uintptr_t handle)
{
    int rank = 0;
    int size = 0;

    mpi_real(rank_query)(handle, &rank);
    mpi_real(size_query)(handle, &size);
    return (uint64_t)size << 32 | (uint32_t)rank;
}

static uint64_t describe_comm(uintptr_t comm)
{
    return ask_rank_and_size(ROW_Comm_rank, ROW_Comm_size, comm);
}

static struct resource enter_predefined(uintptr_t comm)
{
    struct resource object = {
        .kind = KIND_COMM, .handle = comm, .flags = OBJECT_PREDEFINED, .data = describe_comm(comm)};

    ledger_put(&mpi_objects, &object);
    mpi_fortran_note(KIND_COMM, comm);
    return object;
}

void mpi_objects_start(void)
{
    struct resource world = enter_predefined(mpi_abi()->world);

    process_set_rank(object_rank(&world), object_size(&world));
    enter_predefined(mpi_abi()->self);
    mpi_fortran_start();
}

/* Whether the object is one that the program must free. Adds what a late query will need. */
static bool describe(struct resource *object, enum row row, uintptr_t parent)
{
    if (object->handle == mpi_abi()->null[object->kind])
        return false;
    if (mpi_rows[row].class == CLASS_SHARE)
        return ledger_get(&mpi_objects, object->kind, object->handle, NULL);

    /* The result of MPI_Comm_idup may not be used yet, but its parent gives the same answers. */
    bool is_pending = mpi_rows[row].effect == EFFECT_STARTS;
    if (object->kind == KIND_COMM)
        object->data = describe_comm(is_pending ? parent : object->handle);
    if (object->kind != KIND_GROUP)
        return true;
    object->data = ask_rank_and_size(ROW_Group_rank, ROW_Group_size, object->handle);
    return object_size(object) > 0; /* else it is MPI_GROUP_EMPTY */
}

int mpi_create(const struct call *call)
{
    enum row row = row_of(call);
    enum kind kind = mpi_rows[row].kind;
    void *variable = pointer_argument(call, mpi_rows[row].position);
    enum caller caller = mpi_caller(call->caller);
    int status = (int)mpi_forward(call);

    if (status != STATUS_SUCCESS)
        return status;
    mpi_freed_forget(kind, abi_load(mpi_abi(), kind, variable));
    if (caller == CALLER_MPI || caller == CALLER_UNKNOWN)
        return status;
    struct resource object = {.kind = kind,
                              .handle = abi_load(mpi_abi(), kind, variable),
                              .flags = row,
                              .owner = variable};
    if (!describe(&object, row, *call_argument(call, 0)))
        return status;
    if (report_wants(SEVERITY_ERROR))
        object.created_at = stack_capture_routine();

    /* MPI hands out one group or error handler many times, and each must be freed. */
    if (kind == KIND_GROUP || mpi_rows[row].class == CLASS_SHARE)
        ledger_retain(&mpi_objects, &object);
    else
        ledger_put(&mpi_objects, &object);

    /* Open MPI numbers some objects on demand: ask only where that is done or about to be. */
    if (kind == KIND_COMM || caller == CALLER_FORTRAN)
        mpi_fortran_note(kind, object.handle);
    return status;
}

/*
 * It does not matter who seems to call: a callback that ends in a release leaves MPI's own return
 * address. To count one of MPI's as the program's can hide a leak, but to miss one of the program's
 * would leave a dead handle in the ledger.
 */
int mpi_release(const struct call *call)
{
    const struct abi *abi = mpi_abi();
    enum kind kind = info_of(call)->kind;
    void *variable = pointer_argument(call, 0);
    struct resource object;
    bool is_known =
        variable && ledger_drop(&mpi_objects, kind, abi_load(abi, kind, variable), &object);

    if (is_known && object.flags & OBJECT_FREED) {
        abi_store(abi, kind, variable, abi->null[kind]);
        return STATUS_SUCCESS;
    }
    if (is_known && !(object.flags & OBJECT_PREDEFINED))
        mpi_freed_note(call, object.handle);
    int status = (int)mpi_forward(call);
    if (is_known && status != STATUS_SUCCESS) {
        object.references = 1;
        ledger_retain(&mpi_objects, &object);
    }
    return status;
}
