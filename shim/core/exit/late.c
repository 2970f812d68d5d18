#include "core/exit/late.h"

#include "core/exit/state.h"
#include "core/exit/teardown.h"
#include "sys/options.h"

#define ROW(...) ROW_OF(LATE_##__VA_ARGS__)
#define ROW_OF(class, deferred, stopped, held, drained, failing, abandoned, released)              \
    [class] = {                                                                                    \
        [RUNTIME_DEFERRED] = LATE_##deferred, [RUNTIME_STOPPED] = LATE_##stopped,                  \
        [RUNTIME_HELD] = LATE_##held,         [RUNTIME_DRAINED] = LATE_##drained,                  \
        [RUNTIME_FAILING] = LATE_##failing,   [RUNTIME_ABANDONED] = LATE_##abandoned,              \
        [RUNTIME_RELEASED] = LATE_##released, [RUNTIME_DOWN] = LATE_FORWARD,                       \
    }

/*
 * In every other state a call runs. A held runtime's releases are absorbed because they would wait
 * for work that a later destructor may have to stop; the release at step 6 makes up for them.
 */
/* clang-format off */
static const unsigned char actions[LATE_CLASS_COUNT][RUNTIME_STATE_COUNT] = {
    /*                DEFERRED STOPPED  HELD    DRAINED FAILING ABANDONED RELEASED */
    ROW(INFO,         GUARD,   FORWARD, RUN,    RUN,    RUN,    RUN,      RUN),
    ROW(RECORDED,     GUARD,   ANSWER,  GUARD,  GUARD,  GUARD,  ANSWER,   ANSWER),
    ROW(QUERY,        GUARD,   FORWARD, GUARD,  GUARD,  GUARD,  FAIL,     FAIL),
    ROW(WAIT,         GUARD,   FORWARD, GUARD,  GUARD,  GUARD,  FAIL,     ABSORB),
    ROW(POLL,         GUARD,   FORWARD, DRAIN,  GUARD,  GUARD,  FAIL,     ABSORB),
    ROW(WORK,         GUARD,   FORWARD, DRAIN,  GUARD,  GUARD,  FAIL,     FAIL),
    ROW(RELEASE,      GUARD,   ABSORB,  ABSORB, ABSORB, ABSORB, ABSORB,   ABSORB),
    ROW(SAFE_RELEASE, GUARD,   ABSORB,  DRAIN,  GUARD,  ABSORB, ABSORB,   ABSORB),
};
/* clang-format on */

enum late_action late_decide(const struct runtime *runtime, enum late_class class)
{
    enum late_action action;
    while ((action = actions[class][runtime_state(runtime)]) == LATE_DRAIN)
        teardown_drain(runtime);
    return action == LATE_RUN || options_get()->mode == MODE_FIX ? action : LATE_FORWARD;
}
