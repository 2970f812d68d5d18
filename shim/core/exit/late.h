/* What a call gets once its runtime has stopped, or would have without the shim. */
#ifndef ACCSHIM_CORE_EXIT_LATE_H
#define ACCSHIM_CORE_EXIT_LATE_H

#include "core/runtime.h"

enum late_class {
    LATE_INFO,         /* about a device, not a resource */
    LATE_RECORDED,     /* a query or a switch of context, for which the shim's records suffice */
    LATE_QUERY,        /* any other, and whatever else waits for nothing */
    LATE_WAIT,         /* waits for queued work, and can be abandoned */
    LATE_POLL,         /* looks at or waits for queued work, and cannot be abandoned */
    LATE_WORK,         /* may queue work, or wait for it */
    LATE_RELEASE,      /* frees something */
    LATE_SAFE_RELEASE, /* the same, where it harms nothing and may wait for the queued work */
    LATE_CLASS_COUNT
};

enum late_action {
    LATE_RUN,     /* as without the shim */
    LATE_GUARD,   /* runs only because of the shim: if its handles are alive, under the deadline */
    LATE_ANSWER,  /* from the records */
    LATE_ABSORB,  /* succeeds without reaching the runtime */
    LATE_FAIL,    /* gets the error of a runtime that has shut down, without reaching it */
    LATE_FORWARD, /* goes to the runtime, which is down */
    LATE_DRAIN    /* never returned: drain, and look again */
};

enum late_action late_decide(const struct runtime *runtime, enum late_class class);

#endif
