/* The rows of calls.def, and how the layer calls the driver. */
#ifndef ACCSHIM_CUDA_TABLE_H
#define ACCSHIM_CUDA_TABLE_H

#include "core/api.h"
#include "core/runtime.h"
#include "cuda/driver.h"

enum call_id {
#define CUDA_CALL(name, ...) CALL_##name,
#include "cuda/calls.def"
#undef CUDA_CALL
    CALL_COUNT
};

enum call_class {
    CLASS_FREE,   /* needs no live driver, and is never late */
    CLASS_DEVICE, /* about a device, not a resource */
    CLASS_SWITCH, /* changes the current context */
    CLASS_QUERY,
    CLASS_WAIT, /* returns when queued work has ended */
    CLASS_POLL, /* asks whether it has */
    CLASS_RELEASE,
    CLASS_SETUP, /* makes or changes something that a context needs only if it gets work */
    CLASS_CREATE,
    CLASS_WORK
};

enum gate {
    GATE_ANY,
    GATE_CONTEXT
};

enum role {
#define ROLE(NAME, ...) ROLE_##NAME,
#include "cuda/roles.def"
#undef ROLE
    ROLE_COUNT
};

enum role_trait {
    ALWAYS_SEEN = 1,         /* its slot stays closed */
    SEEN_WITH_STAND_INS = 2, /* the same, once one has been issued */
    OPENS_OWN_GATE = 4,      /* the handler decides whether the context must be real */
    READS_CURRENT = 8        /* it depends on the current context, although its gate is ANY */
};

enum kind {
    KIND_NONE,
#define KIND(NAME, ...) KIND_##NAME,
#include "cuda/kinds.def"
#undef KIND
    KIND_COUNT
};

/* Where an argument keeps its context. */
enum layout {
    LAYOUT_HANDLE,
    LAYOUT_PEER_COPY,
    LAYOUT_KERNEL_NODE,
    LAYOUT_BATCH_NODE,
    LAYOUT_ANY_NODE
};

/* What a context that is not made yet can answer. */
enum answer {
    ANSWER_NONE,
    ANSWER_DEVICE,
    ANSWER_FLAGS,
    ANSWER_SET_FLAGS,
    ANSWER_SYNC,
    ANSWER_SYNC_STREAM
};

/* How the size of a new resource follows from the arguments, from the second on. */
enum measure {
    MEASURE_NONE,
    MEASURE_BYTES,
    MEASURE_BYTES_V1, /* the first versions of calls have 32 bits */
    MEASURE_PITCH,
    MEASURE_PITCH_V1,
    MEASURE_ARRAY,
    MEASURE_ARRAY_3D,
    MEASURE_MIPMAP
};

/* It holds no pointer, which would cost every process a relocation. */
struct row {
    char signature[CALL_MAX_ARGUMENTS + 1];
    uint8_t argument_count;
    uint8_t class;   /* enum call_class */
    uint8_t gate;    /* enum gate */
    uint8_t role;    /* enum role */
    uint8_t kind;    /* enum kind */
    uint8_t layout;  /* enum layout */
    uint8_t answer;  /* enum answer */
    uint8_t measure; /* enum measure */
    uint8_t at[2];   /* argument positions; a second of 0 is none */
};

extern const struct row cuda_rows[CALL_COUNT];
extern const uint8_t cuda_role_traits[ROLE_COUNT];
extern struct api cuda_api;
extern struct runtime cuda_runtime;

static inline const struct row *row_of(const struct call *call)
{
    return &cuda_rows[call->index];
}

static inline bool has_trait(const struct call *call, enum role_trait trait)
{
    return cuda_role_traits[row_of(call)->role] & trait;
}

/* Whether the call is what a context is for, as an allocation, a copy or a launch is. */
static inline bool is_work(const struct call *call)
{
    const struct row *row = row_of(call);
    return row->gate == GATE_CONTEXT && (row->class == CLASS_CREATE || row->class == CLASS_WORK);
}

static inline const char *name_of(const struct call *call)
{
    return cuda_api.names[call->index];
}

/* A function's name as the program's source has it, without the suffixes that cuda.h adds. */
const char *source_name(char name[CALL_NAME_SIZE], const char *symbol);

/* Whether a symbol is the prefix and then a capital, as cuInit is and curl_free is not. */
bool is_cuda_name(const char *symbol, const char *prefix);
bool is_known_driver_call(const char *symbol);

typedef enum cu_result call_handler(struct call *call);

/* Makes the program's call. */
call_handler forward;

/* Set while the shim's own calls are to go round any tool that interposes the driver. */
extern _Thread_local bool cuda_skips_tools;

/* A call of the shim's own. CU_NOT_SUPPORTED if this driver lacks it. */
enum cu_result driver_call(enum call_id id, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                           uintptr_t e);

/* DRIVER(cuCtxGetCurrent, &context), with up to five arguments. */
#define DRIVER(...) DRIVER_PADDED(CALL_##__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define DRIVER_PADDED(id, a, b, c, d, e, ...)                                                      \
    driver_call(id, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e))

/* Whether the device is there and open to all, so that nothing is learned by making a context. */
bool device_is_shared(int device);

bool device_get_uuid(unsigned char uuid[CU_UUID_SIZE], int device);

#endif
