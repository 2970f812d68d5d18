/* The ledger of what the program has made on the device. */
#ifndef ACCSHIM_CUDA_RESOURCE_H
#define ACCSHIM_CUDA_RESOURCE_H

#include "core/ledger.h"
#include "cuda/context.h"

enum lifetime {
    LIFETIME_CONTEXT, /* dies with the context that it was made in */
    LIFETIME_PROCESS,
    LIFETIME_UNCLEAR /* once its context is gone, it is neither stale nor released */
};

enum trait {
    TRAIT_ADDRESS = 1,    /* the driver checks it, so a stale one does no damage */
    TRAIT_ALLOCATION = 2, /* the subject of cuda-no-context */
    TRAIT_HOST = 4,       /* the host may read it until it is freed */
    TRAIT_NAMED = 8,      /* the program passes the handle in, rather than getting it back */
    TRAIT_COUNTED = 16,   /* the same handle may be given out again, with one more reference */
    TRAIT_NARROW = 32,    /* a 32-bit handle */
    TRAIT_CODE = 64,      /* a runtime loads and unloads these for itself */
    TRAIT_INDIRECT = 128, /* calls name it in ways that are not checked: a `k` in calls.def */
    TRAIT_SIGNAL = 256,   /* through it the host may tell a running kernel to stop */
    TRAIT_ON_DEVICE = 512 /* it counts towards the peak of its context's device */
};

struct kind_row {
    const char *created_at, *leaked; /* words for findings */
    enum kind family;                /* the kinds of one family are released by the same calls */
    enum lifetime lifetime;
    enum call_id releaser;
    unsigned traits;
};

/*
 * In the ledger, `kind` is the family and the low bits of `flags` are the kind. `owner` is the
 * context's record, or NULL if none is known; for a stale resource it is the stack that ended it.
 * `data` is the size, or 0 if that is unknown.
 */
enum {
    RESOURCE_KIND_MASK = 0x1f,
    RESOURCE_BY_USER = 0x20,  /* made inside the start or stop of MPI, or of another such runtime */
    RESOURCE_STALE = 0x40,    /* it has died with its context */
    RESOURCE_RELEASED = 0x80, /* by the shim */
    RESOURCE_LET_GO = 0x100,  /* the program's release of it was absorbed */
    RESOURCE_DEVICE_UNIT = 0x200 /* the rest: 1 more than the device whose peak counts it, or 0 */
};

_Static_assert(KIND_COUNT <= RESOURCE_KIND_MASK + 1, "a kind fits its bits");

extern struct ledger cuda_ledger;
extern const struct kind_row cuda_kinds[KIND_COUNT];

static inline const struct kind_row *resource_kind(const struct resource *resource)
{
    return &cuda_kinds[resource->flags & RESOURCE_KIND_MASK];
}

/* These add a resource to a device's tracked memory, and take it off again if it is there. */
void resource_charge(struct resource *resource, int device);
void resource_discharge(struct resource *resource);

/* Tells the peak that references to a physical allocation, or a mapping, are gone. */
void resource_note_release(const struct resource *resource, uint32_t references);

/* The device that it is charged to, or -1. */
static inline int resource_device(const struct resource *resource)
{
    return resource->flags / RESOURCE_DEVICE_UNIT - 1;
}

/* The family and the handle that a FREES row's call names. */
struct resource resource_key(const struct call *call);

/* Whether the call is a FREES row's, with a handle that is in the ledger. */
bool resource_named_by(const struct call *call, struct resource *found);

/* Whether MPI, or another runtime that is built on CUDA, made it for itself. */
bool resource_is_users(const struct resource *resource);

/* ledger_select, for the selector's effects alone. */
void resources_visit(resource_selector *visit, void *argument);

/* Ends a claimed context's life in the records. What it owned becomes stale. */
struct ended_context resources_end_context(struct context *context, const struct stack *ended_at);

/* What the program has done that the ledger does not show. */
enum usage {
    USAGE_SHARED = 1,       /* another process, or code that makes no call, may reach the device */
    USAGE_EXPOSED = 2,      /* the host may read memory that is not marked so */
    USAGE_USER_OBJECTS = 4, /* destroying a graph may call the program back */
    USAGE_LOST_INDIRECT = 8 /* a resource with TRAIT_INDIRECT has died */
};

void usage_note(enum usage usage);
void usage_forget(enum usage usage);
bool usage_seen(enum usage usage);

#endif
