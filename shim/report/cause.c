#include "report/cause.h"

#include <string.h>

#include "report/user_call.h"
#include "sys/hash.h"
#include "sys/origin.h"

static bool is_hazard(const struct portable_finding *portable, enum hazard hazard)
{
    return strcmp(portable->id, hazard_id(hazard)) == 0;
}

static bool has_outcome(const struct portable_finding *portable, enum outcome outcome)
{
    return strcmp(portable->outcome, outcome_name(outcome)) == 0;
}

/* Two hosts may hold one program under different paths. */
static uint64_t hash_address(uint64_t hash, const struct address *address)
{
    return address->module
               ? hash_number(hash_string(hash, basename(address->module)), address->offset)
               : hash;
}

static uint64_t hash_lines(uint64_t hash, const struct frame *frame, const struct trace *trace)
{
    for (; frame < trace->frames + trace->depth; frame++) {
        if (!frame_is_users(frame))
            continue;
        hash = frame->source.file
                   ? hash_number(hash_string(hash, frame->source.file), frame->source.line)
                   : hash_address(hash, &frame->address);
    }
    return hash;
}

/* A __del__ with no class in its name could be any of those in its file. */
static const struct frame *outermost_destructor(const struct trace *trace)
{
    for (unsigned i = trace->depth; i-- > 0;) {
        const char *name = trace->frames[i].source.name;
        if (name && (*name == '~' || strstr(name, "::~") || strstr(name, ".__del__")))
            return &trace->frames[i];
    }
    return NULL;
}

/* The interpreter's shutdown runs no line of the user's. Each package that it reaches is a cause.
 */
static const char *outermost_library(const struct trace *trace)
{
    for (unsigned i = trace->depth; i-- > 0;) {
        const struct address *code = &trace->frames[i].address;
        if (code->module && code_origin(code->module) == CODE_OF_LIBRARY && !is_system_code(code))
            return basename(code->module);
    }
    return NULL;
}

static uint64_t hash_place(uint64_t hash, const struct portable_finding *portable)
{
    const struct object *object = &portable->object;
    if (object->handler.module) {
        const struct address *argument = &object->argument.address;
        hash = hash_address(hash, &object->handler);
        return hash_address(hash, argument->module ? argument : &object->site);
    }

    const struct trace *trace = &portable->traces[0];
    const struct frame *destructor = outermost_destructor(trace);
    if (destructor) {
        hash = hash_string(hash_string(hash, destructor->source.name), destructor->source.file);
        if (object->kind == OBJECT_LOCAL)
            hash = hash_string(hash, object->source.name);
        return hash_lines(hash, destructor + 1, trace);
    }
    const struct frame *call = user_call_find(portable, trace);
    if (call && frame_is_fortran_call_of_mpi(call, trace))
        hash = hash_string(hash, portable->call);
    if (call)
        return hash_lines(hash, call, trace);
    const char *library = outermost_library(trace);
    return library ? hash_string(hash, library) : 0;
}

uint64_t cause_of(const struct portable_finding *portable)
{
    bool is_late = is_hazard(portable, HAZARD_MPI_AFTER_FINALIZE) ||
                   is_hazard(portable, HAZARD_CUDA_AFTER_SHUTDOWN) ||
                   is_hazard(portable, HAZARD_CUDA_DURING_EXIT);
    if (!is_late || !portable->call || portable->trace_count == 0 || portable->traces[0].title)
        return 0;

    uint64_t hash = hash_number(hash_string(0, portable->id), portable->severity);
    /* A call that the fix names besides the last stack's, such as a free, is a cause of its own. */
    for (unsigned i = 1; i + 1 < portable->trace_count; i++) {
        if (portable->traces[i].call)
            hash = hash_string(hash, portable->traces[i].call);
    }
    return hash_place(hash, portable);
}

unsigned cause_weight(const struct portable_finding *portable)
{
    static const enum outcome rising[] = {OUTCOME_ABANDONED, OUTCOME_FAILS, OUTCOME_ABORTS};
    for (unsigned i = 0; i < sizeof rising / sizeof *rising; i++) {
        if (has_outcome(portable, rising[i]))
            return i + 1;
    }
    return 0;
}

bool cause_is_deferred_handler(const struct portable_finding *portable)
{
    return is_hazard(portable, HAZARD_MPI_AFTER_FINALIZE) && has_outcome(portable, OUTCOME_RUNS) &&
           portable->object.handler.module;
}

void cause_add_call(struct text *list, const char *call, unsigned long count, const char *outcome)
{
    text_add(list, list->length > 0 ? ", " : "");
    text_add_plain(list, call);
    text_format(list, " (%lu%s", count, outcome ? ", " : "");
    text_add_plain(list, outcome ? outcome : "");
    text_add(list, ")");
}
