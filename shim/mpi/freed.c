#include "mpi/freed.h"

#include "mpi/library.h"
#include "report/report.h"
#include "sys/hash.h"

enum {
    SLOT_BITS = 8
};

static const unsigned char argument_kinds[ROW_COUNT][CALL_MAX_ARGUMENTS] = {
#define COMM(n) [n] = KIND_COMM
#define GROUP(n) [n] = KIND_GROUP
#define DATATYPE(n) [n] = KIND_DATATYPE
#define OP(n) [n] = KIND_OP
#define INFO(n) [n] = KIND_INFO
#define WINDOW(n) [n] = KIND_WINDOW
#define FILE(n) [n] = KIND_FILE
#define TAKES(name, ...) [ROW_##name] = {__VA_ARGS__},
#include "mpi/handles.def"
#undef TAKES
};

/* A later free may take an earlier one's slot, which keeps the table from growing. */
static struct slot {
    atomic_uintptr_t handle;
    _Atomic(const struct stack *) freed_at;
    atomic_uint release;
} slots[KIND_COUNT][1 << SLOT_BITS];

static struct slot *slot_for(enum kind kind, uintptr_t handle)
{
    return &slots[kind][hash_number(0, handle) >> (64 - SLOT_BITS)];
}

static bool is_collective(enum kind kind)
{
    return kind == KIND_COMM || kind == KIND_WINDOW || kind == KIND_FILE;
}

void mpi_freed_note(const struct call *call, uintptr_t handle)
{
    enum kind kind = info_of(call)->kind;
    if (!report_wants(SEVERITY_ERROR))
        return;
    /* Programs free the other kinds in their inner loops, where a whole stack costs too much. */
    const struct stack *stack = is_collective(kind)
                                    ? stack_capture_routine()
                                    : stack_of_instruction((const char *)call->caller - 1);
    struct slot *slot = slot_for(kind, handle);
    atomic_store_explicit(&slot->freed_at, stack, memory_order_release);
    atomic_store_explicit(&slot->release, row_of(call), memory_order_relaxed);
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
}

void mpi_freed_forget(enum kind kind, uintptr_t handle)
{
    struct slot *slot = slot_for(kind, handle);
    if (slot->handle == handle)
        atomic_compare_exchange_strong(&slot->handle, &handle, 0);
}

struct dead_handle mpi_freed_find(const struct call *call, struct ledger *alive)
{
    enum row row = row_of(call);
    /* These take a null handle by right. */
    bool may_be_null = row == ROW_Intercomm_create || row == ROW_File_set_errhandler ||
                       row == ROW_File_get_errhandler || row == ROW_File_call_errhandler ||
                       row == ROW_Comm_get_name || row == ROW_Win_get_name;

    for (unsigned i = 0; i < info_of(call)->argument_count; i++) {
        enum kind kind = argument_kinds[row][i];
        if (kind == KIND_NONE)
            continue;
        uintptr_t handle = abi_narrow(mpi_abi(), kind, *call_argument(call, i));
        const struct slot *slot = slot_for(kind, handle);
        if (handle == mpi_abi()->null[kind] && is_collective(kind) && !may_be_null)
            return (struct dead_handle){.kind = kind, .position = i};
        if (handle && slot->handle == handle && !ledger_get(alive, kind, handle, NULL))
            return (struct dead_handle){kind, i, slot->release, slot->freed_at};
    }
    return (struct dead_handle){.kind = KIND_NONE};
}
