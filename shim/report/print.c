#include "report/print.h"

#include <string.h>

#include "report/cause.h"
#include "report/output.h"
#include "sys/hash.h"
#include "sys/memory.h"

enum {
    LISTED_CALLS_MAX = 64 /* any further ones are only in the total */
};

void print_add_user_frame(struct text *text, const char *lead,
                          const struct portable_finding *portable)
{
    const struct frame *frame = portable_user_frame(portable);
    if (frame) {
        text_add(text, lead);
        frame_add_text(text, frame);
    }
}

static void set_finding_text(struct text *text, const struct portable_finding *portable)
{
    text_clear(text);
    portable_add_headline(text, portable);
    text_add(text, "\n");
    portable_add_details(text, portable);
}

/* Findings with no cause in common are still one if they read alike, as in an unrolled loop. */
static uint64_t likeness_of(const struct portable_finding *portable)
{
    uint64_t hash = cause_of(portable);
    if (hash)
        return hash;
    struct text text = {0};
    struct portable_finding without_size = *portable;
    without_size.bytes = 0;
    set_finding_text(&text, &without_size);
    hash = hash_string(0, text_string(&text));
    text_free(&text);
    return hash;
}

struct totals {
    unsigned long count;
    uint64_t bytes;
    unsigned call_count; /* of different names or outcomes */
    struct text calls;
};

static bool has_same_call(const struct site *one, const struct site *other)
{
    return strcmp(one->call, other->call) == 0 && strcmp(one->outcome, other->outcome) == 0;
}

static void add_up(struct totals *totals, const struct site *first)
{
    struct {
        const struct site *site;
        unsigned long count;
    } calls[LISTED_CALLS_MAX] = {0};
    unsigned call_count = 0;

    for (const struct site *site = first; site; site = site->next_duplicate) {
        totals->count += site->count;
        totals->bytes += site->bytes;
        unsigned i = 0;
        while (i < call_count && !has_same_call(calls[i].site, site))
            i++;
        if (i == LISTED_CALLS_MAX)
            continue;
        if (i == call_count)
            calls[call_count++].site = site;
        calls[i].count += site->count;
    }
    totals->call_count = call_count;
    for (unsigned i = 0; i < call_count; i++) {
        const struct site *site = calls[i].site;
        cause_add_call(&totals->calls, site->call, calls[i].count,
                       strcmp(site->outcome, first->outcome) == 0 ? NULL : site->outcome);
    }
}

/* The process may end with this call, before the closing lines. */
static void add_calls_so_far(struct text *text, const struct site *first)
{
    struct totals totals = {0};
    add_up(&totals, first);
    text_format(text, "  %lu times so far: %s\n", totals.count, text_string(&totals.calls));
    text_free(&totals.calls);
}

static const char *keep(const char *string)
{
    const char *copy = memory_copy_string(string);
    return copy ? copy : "";
}

void print_finding(const struct portable_finding *portable, struct site *site, bool is_vital)
{
    struct text text = {0};
    site->call = keep(portable->call ? portable->call : portable->message);
    site->outcome = portable->outcome;
    site->weight = cause_weight(portable);
    struct site *first = site_find_original(site, likeness_of(portable));
    if (first == site || site->weight > first->weight) {
        first->weight = site->weight;
        set_finding_text(&text, portable);
        if (first != site)
            add_calls_so_far(&text, first);
        output_print_once(&text, is_vital);
    }
    if (first == site) {
        print_add_user_frame(&text, ", at ", portable);
        site->place = keep(text_string(&text));
    }
    text_free(&text);
}

void print_repeats(struct site *site)
{
    if (!site->place)
        return;
    struct totals totals = {0};
    add_up(&totals, site);
    if (totals.count > 1) {
        struct text line = {0};
        text_format(&line, "%lu times in all: ", totals.count);
        text_add_plain(&line, totals.call_count > 1 ? text_string(&totals.calls) : site->call);
        text_add(&line, site->place);
        if (totals.bytes) {
            text_add(&line, "; ");
            text_add_size(&line, totals.bytes);
        }
        text_add(&line, "\n");
        output_print_once(&line, false);
    }
    text_free(&totals.calls);
}
