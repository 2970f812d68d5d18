#include "sys/stack.h"

#include <errno.h>
#include <string.h>

#include "sys/hash.h"
#include "sys/memory.h"
#include "sys/origin.h"
#include "sys/own_stack.h"
#include "sys/process.h"
#include "sys/python/frames.h"
#include "sys/unwinder.h"

enum {
    USUAL_TRACE_SIZE = STACK_INNER_DEPTH + 16, /* with room for the shim's own frames */
    BUCKET_BITS = 16,
    PYTHON_BUCKET_BITS = 12,
    SLOW_READS_MAX = 1000
};

/* A new stack is stored while those before it take fewer bytes than this. */
enum limit {
    LIMIT_ROUTINE = 32 << 20,
    LIMIT_RARE = 44 << 20,
    LIMIT_MORE_FOR_CALLERS = 4 << 20 /* past either, for its innermost frame alone */
};

/* Return addresses, innermost first. */
struct trace {
    unsigned depth;
    void **addresses;
    enum limit limit;
};

struct stored_stack {
    struct stored_stack *next;
    uint64_t hash;
    struct stack stack;
    bool reaches_program;
    struct interpreter *interpreter; /* if it passes through one whose frames can be read */
    bool may_interrupt_python;
    atomic_uint slow_reads; /* of Python's frames, for routine calls */
    void *addresses[];      /* then the frames */
};

/* A stored stack, with Python's frames added. */
struct python_stack {
    struct python_stack *next;
    struct stack stack;
    const struct python_line *lines[];
};

/* Chains only grow, at their heads, so they are read without a lock. */
static _Atomic(struct stored_stack *) buckets[1 << BUCKET_BITS];
static _Atomic(struct python_stack *) python_buckets[1 << PYTHON_BUCKET_BITS];

static _Thread_local const void *caller_in_child;

struct location location_of(const void *address)
{
    const struct module *module = module_at(address);
    return (struct location){module, (uintptr_t)address - (module ? module->bias : 0)};
}

/* Keeps the program's frames from `first` on. */
static void keep_foreign(struct trace *trace, unsigned first)
{
    const struct module *self = module_self();
    uintptr_t own_start = self ? self->start : 0;
    uintptr_t own_size = self && !self->is_executable ? self->end - self->start : 0;
    void **kept = trace->addresses, **end = kept + trace->depth;

    for (void **address = kept + first; address < end; address++) {
        if ((uintptr_t)*address - own_start >= own_size)
            *kept++ = *address;
    }
    trace->depth = kept - trace->addresses;
}

/* One multiplication for the whole stack, since every tracked call pays for it. */
static uint64_t hash_of(uint64_t hash, const void *const *pointers, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        hash = (hash << 7 | hash >> 57) + (uintptr_t)pointers[i];
    return hash_number(0, hash);
}

static const void *call_before(const void *return_address)
{
    return (const char *)return_address - 1;
}

/* False if another module now has the address of one of its frames. */
static bool is_current(const struct stack *stack)
{
    for (unsigned i = 0; module_unwound_was_unloaded() && i < stack->depth; i++) {
        const struct module *module = stack->frames[i].module;
        if (module && module->unloaded &&
            module != module_at((const void *)(module->bias + stack->frames[i].offset)))
            return false;
    }
    return true;
}

static bool matches(const struct stored_stack *stored, const struct trace *trace, uint64_t hash)
{
    return stored->hash == hash && stored->stack.depth == trace->depth &&
           memcmp(stored->addresses, trace->addresses, trace->depth * sizeof(void *)) == 0;
}

static void find_program(struct stored_stack *stored)
{
    struct stack *stack = &stored->stack;
    for (unsigned i = 0; i < stack->depth; i++) {
        const struct module *module = stack->frames[i].module;
        if (!module || (i > 0 && module == stack->frames[i - 1].module))
            continue;
        stored->reaches_program |= module->is_executable;
        if (module_is_interpreter(module)) {
            stored->reaches_program = true;
            stored->interpreter = interpreter_in(module);
            stack->python_at = i;
            /* A signal's frame may be among those that were left out. */
            stored->may_interrupt_python =
                i >= STACK_INNER_DEPTH ||
                stack_has_signal_frame(&(struct stack){.depth = i, .frames = stack->frames});
            return;
        }
    }
}

static struct stored_stack *make_stored(const struct trace *trace, uint64_t hash)
{
    static atomic_size_t bytes_stored;
    size_t size =
        sizeof(struct stored_stack) + trace->depth * (sizeof(void *) + sizeof(struct location));
    size_t limit = trace->limit + (trace->depth == 1 ? LIMIT_MORE_FOR_CALLERS : 0);
    struct stored_stack *stored = bytes_stored < limit ? memory_forever(size) : NULL;
    if (!stored)
        return NULL;
    bytes_stored += size;

    struct location *frames = (struct location *)(stored->addresses + trace->depth);
    for (unsigned i = 0; i < trace->depth; i++) {
        stored->addresses[i] = trace->addresses[i];
        frames[i] = location_of(call_before(trace->addresses[i]));
        if (frames[i].module)
            ((struct module *)frames[i].module)->unwound = true;
    }
    stored->hash = hash;
    stored->stack = (struct stack){.depth = trace->depth, .frames = frames};
    find_program(stored);
    return stored;
}

static const struct stored_stack *store_as(const struct trace *trace, uint64_t hash)
{
    _Atomic(struct stored_stack *) *bucket = &buckets[hash >> (64 - BUCKET_BITS)];
    struct stored_stack *head = *bucket;
    struct stored_stack *fresh = NULL;

    do {
        for (struct stored_stack *stored = head; stored; stored = stored->next) {
            if (matches(stored, trace, hash))
                return stored;
        }
        if (!fresh && !(fresh = make_stored(trace, hash)))
            return NULL;
        fresh->next = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    return fresh;
}

/* Plugins that follow each other at one address have the same traces, and need hashes of their own.
 */
static const struct stored_stack *store(const struct trace *trace)
{
    uint64_t hash = hash_of(0, (const void *const *)trace->addresses, trace->depth);
    const struct stored_stack *stored = store_as(trace, hash);
    if (!stored || is_current(&stored->stack))
        return stored;
    for (unsigned i = 0; i < trace->depth; i++)
        hash = hash_of(hash, (const void *[]){module_at(call_before(trace->addresses[i]))}, 1);
    return store_as(trace, hash);
}

static const struct stored_stack *store_inner(struct trace trace)
{
    trace.depth = trace.depth < STACK_INNER_DEPTH ? trace.depth : STACK_INNER_DEPTH;
    const struct stored_stack *stored = store(&trace);
    if (stored || trace.depth == 0)
        return stored;
    trace.depth = 1;
    return store(&trace);
}

/* The answer is kept, since finding it may ask the file system. */
static bool leads_to_user(const struct module *module)
{
    struct module *record = (struct module *)module;
    if (!record->is_judged) {
        record->is_users = is_users_code(module->path) || module_is_interpreter(module);
        record->is_judged = true;
    }
    return record->is_users;
}

/* Of the outer frames, keeps the executable's, and both sides of a call out of the user's code. */
static const struct stored_stack *store_with_outer(struct trace trace)
{
    unsigned kept = STACK_INNER_DEPTH, last_kept = kept - 1;
    const struct module *callee = module_at(call_before(trace.addresses[last_kept]));
    for (unsigned i = kept; i < trace.depth && kept + 2 <= STACK_INNER_DEPTH + STACK_OUTER_DEPTH;
         i++) {
        const struct module *module = module_at(call_before(trace.addresses[i]));
        if (module && (module->is_executable || (module != callee && leads_to_user(module)))) {
            if (last_kept != i - 1)
                trace.addresses[kept++] = trace.addresses[i - 1];
            trace.addresses[kept++] = trace.addresses[i];
            last_kept = i;
        }
        callee = module;
    }
    trace.depth = kept;
    const struct stored_stack *stored = store(&trace);
    return stored ? stored : store_inner(trace);
}

static bool needs_outer(const struct stored_stack *inner, const struct trace *trace)
{
    return inner && !inner->reaches_program && trace->depth > STACK_INNER_DEPTH;
}

/* A worker thread that allocates in a loop must not pay for the kernel's reading each time. */
static bool is_too_slow(const struct stored_stack *stored, bool is_interrupted)
{
    if (python_frames_are_at_hand(stored->interpreter, is_interrupted))
        return false;
    atomic_uint *reads = &((struct stored_stack *)stored)->slow_reads;
    if (*reads >= SLOW_READS_MAX)
        return true;
    ++*reads;
    return false;
}

/* Without Python's frames, if they cannot be had. */
static const struct stack *add_python(const struct stored_stack *stored, enum limit limit,
                                      bool is_interrupted)
{
    if (!stored || !stored->interpreter)
        return stored ? &stored->stack : NULL;
    is_interrupted |= stored->may_interrupt_python;
    if (limit == LIMIT_ROUTINE && is_too_slow(stored, is_interrupted))
        return &stored->stack;
    struct python_frames frames;
    python_frames_read(stored->interpreter, is_interrupted, &frames);
    if (frames.depth == 0)
        return &stored->stack;

    size_t size = frames.depth * sizeof(void *);
    uint64_t hash = hash_of(stored->hash, (const void *const *)frames.lines, frames.depth);
    _Atomic(struct python_stack *) *bucket = &python_buckets[hash >> (64 - PYTHON_BUCKET_BITS)];
    struct python_stack *head = *bucket, *fresh = NULL;
    do {
        for (struct python_stack *known = head; known; known = known->next) {
            if (known->stack.frames == stored->stack.frames &&
                known->stack.python_depth == frames.depth &&
                memcmp(known->lines, frames.lines, size) == 0)
                return &known->stack;
        }
        if (!fresh && !(fresh = python_memory(sizeof *fresh + size)))
            return &stored->stack;
        fresh->stack = stored->stack;
        fresh->stack.python_depth = frames.depth;
        fresh->stack.python = fresh->lines;
        for (unsigned i = 0; i < frames.depth; i++)
            fresh->lines[i] = frames.lines[i];
        fresh->next = head;
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    return &fresh->stack;
}

const struct stack *stack_of_instruction(const void *instruction)
{
    struct trace trace = {1, (void *[]){(char *)instruction + 1}, LIMIT_RARE};
    keep_foreign(&trace, 0);
    const struct stored_stack *stored = store(&trace);
    return stored ? &stored->stack : NULL;
}

/* Inlined, since each frame of the shim's own has to be unwound too. */
__attribute__((always_inline)) static inline struct trace
unwind_into(void **addresses, int capacity, enum limit limit)
{
    int saved_errno = errno; /* on aarch64 libunwind looks for debug files */
    int depth = unwinder_get()(addresses, capacity);
    errno = saved_errno;

    /* The first frame is the shim's own, unless a sanitizer has intercepted backtrace. */
    const struct module *self = module_self();
    struct trace trace = {depth > 0 ? depth : 0, addresses, limit};
    keep_foreign(&trace, self && depth > 0 && !module_contains(self, *addresses));
    return trace;
}

struct capture {
    enum limit limit;
    const struct stack *stack;
};

static void unwind(void *argument)
{
    struct capture *capture = argument;
    void *addresses[STACK_TRACE_SIZE];
    struct trace trace = unwind_into(addresses, USUAL_TRACE_SIZE, capture->limit);
    const struct stored_stack *stored = store_inner(trace);
    if (needs_outer(stored, &trace)) {
        trace = unwind_into(addresses, STACK_TRACE_SIZE, capture->limit);
        stored = trace.depth > STACK_INNER_DEPTH ? store_with_outer(trace) : stored;
    }
    capture->stack = add_python(stored, capture->limit, false);
}

__attribute__((always_inline)) static inline const struct stack *capture_within(enum limit limit)
{
    if (process_is_forked())
        return caller_in_child ? stack_of_instruction(call_before(caller_in_child)) : NULL;
    struct capture capture = {.limit = limit};
    own_stack_run(unwind, &capture);
    return capture.stack;
}

const struct stack *stack_capture(void)
{
    return capture_within(LIMIT_RARE);
}

const struct stack *stack_capture_routine(void)
{
    return capture_within(LIMIT_ROUTINE);
}

void stack_set_caller(const void *return_address)
{
    caller_in_child = return_address;
}

const void *stack_interrupted_instruction(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (const void *)context->uc_mcontext.pc;
#endif
}

const struct stack *stack_from_instruction(const void *instruction,
                                           void *const addresses[STACK_TRACE_SIZE])
{
    void *outward[STACK_TRACE_SIZE] = {(char *)instruction + 1};
    struct trace trace = {1, outward, LIMIT_RARE};
    unsigned at = 0;
    while (at < STACK_TRACE_SIZE && addresses[at] != instruction)
        at++;
    while (++at < STACK_TRACE_SIZE && addresses[at])
        outward[trace.depth++] = addresses[at];

    keep_foreign(&trace, 0);
    const struct stored_stack *stored = store_inner(trace);
    return add_python(needs_outer(stored, &trace) ? store_with_outer(trace) : stored, LIMIT_RARE,
                      true);
}

/* A handler returns to the code that calls rt_sigreturn, which every unwinder knows by sight. */
bool stack_has_signal_frame(const struct stack *stack)
{
#if defined(__x86_64__)
    static const unsigned char sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#elif defined(__aarch64__)
    static const uint32_t sigreturn[] = {0xd2801168, 0xd4000001};
#endif
    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const struct location *frame = &stack->frames[i];
        const char *code = (char *)(frame->module ? frame->module->bias : 0) + frame->offset + 1;
        if (code && memory_is_readable(code, sizeof sigreturn) &&
            memcmp(code, sigreturn, sizeof sigreturn) == 0)
            return true;
    }
    return false;
}
