/* Which findings a rule covers, and which rule would cover a finding. */
#include "report/suppression.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>

#include "sys/hash.h"

const char *field_name(enum field field)
{
    static const char *const names[FIELD_COUNT] = {"object", "function", "file", "module", "site"};
    return names[field];
}

bool glob_matches(const char *glob, const char *string)
{
    /* glibc's C locale is static. In a multibyte one fnmatch allocates, and refuses bad bytes. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t own = uselocale(plain);
    bool matches = fnmatch(glob, string, FNM_CASEFOLD) == 0;
    uselocale(own);
    freelocale(plain);
    return matches;
}

size_t length_before_parameters(const char *name)
{
    const char *end = strrchr(name, ')');
    if (!end || strstr(end, "::"))
        return strlen(name);
    for (int depth = 0; end > name; end--) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0)
            return end - name;
    }
    return strlen(name);
}

/* A name that was pasted from a finding matches, even with brackets in it. */
static bool name_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || glob_matches(glob, name);
}

/* Is shown each text of a finding that a rule of one form may match. */
struct visitor {
    void (*visit)(struct visitor *visitor, const char *text);
    const void *patterns; /* whatever `visit` matches with */
    const char *id;
    enum rule_form form;
    bool has_matched;
};

static void visit_function(struct visitor *visitor, const char *name)
{
    if (!name)
        return;
    char bare[NAME_MAX_LENGTH + 1];
    size_t length = length_before_parameters(name);
    *(char *)mempcpy(bare, name, length < NAME_MAX_LENGTH ? length : NAME_MAX_LENGTH) = '\0';
    visitor->visit(visitor, name);
    visitor->visit(visitor, bare);

    /* As a finding prints it. */
    struct text brief = {0};
    function_add_brief(&brief, name);
    if (brief.length < strlen(name))
        visit_function(visitor, text_string(&brief));
    text_free(&brief);
}

/* The whole path, and its end from each '/'. */
static void visit_path(struct visitor *visitor, const char *path)
{
    while (path) {
        visitor->visit(visitor, path);
        path = strchr(path, '/');
        path = path ? path + 1 : NULL;
    }
}

static void visit_source(struct visitor *visitor, const struct source *source)
{
    visit_path(visitor, source->file);
    if (!source->file || visitor->form != FORM_FILE_AND_LINE)
        return;
    struct text position = {0};
    text_format(&position, "%s:%u", source->file, source->line);
    visit_path(visitor, text_string(&position));
    text_free(&position);
}

static void visit_site(struct visitor *visitor, const struct portable_finding *portable,
                       enum site_form form)
{
    struct text site = {0};
    suppression_add_site(&site, portable, form);
    if (!site.failed)
        visitor->visit(visitor, text_string(&site));
    text_free(&site);
}

static void visit_finding(struct visitor *visitor, const struct portable_finding *portable)
{
    const struct trace *trace = portable_main_trace(portable);
    switch (visitor->form) {
    case FORM_ANYTHING:
        visitor->visit(visitor, "");
        break;
    case FORM_OBJECT:
        visit_function(visitor, portable->object.source.name);
        break;
    case FORM_FUNCTION:
        if (portable->call)
            visitor->visit(visitor, portable->call);
        for (unsigned i = 0; i < trace->depth; i++)
            visit_function(visitor, trace->frames[i].source.name);
        break;
    case FORM_FILE:
    case FORM_FILE_AND_LINE:
        visit_source(visitor, &portable->object.source);
        for (unsigned i = 0; i < trace->depth; i++)
            visit_source(visitor, &trace->frames[i].source);
        break;
    case FORM_MODULE:
        for (unsigned i = 0; i < trace->depth; i++)
            visit_path(visitor, trace->frames[i].address.module);
        break;
    default:
        visit_site(visitor, portable,
                   visitor->form == FORM_QUOTED_SITE ? SITE_QUOTED : SITE_NUMBERED);
    }
}

static enum rule_form form_of(const struct suppression *rule)
{
    if (strcmp(rule->glob, "*") == 0)
        return FORM_ANYTHING;
    if (rule->field == FIELD_FILE)
        return strchr(rule->glob, ':') ? FORM_FILE_AND_LINE : FORM_FILE;
    if (rule->field == FIELD_SITE)
        return strchr(rule->glob, '`') ? FORM_QUOTED_SITE : FORM_NUMBERED_SITE;
    return rule->field == FIELD_OBJECT     ? FORM_OBJECT
           : rule->field == FIELD_FUNCTION ? FORM_FUNCTION
                                           : FORM_MODULE;
}

static uint64_t hash_letter(uint64_t hash, char letter)
{
    return hash_number(hash, letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool suppressions_add(struct suppressions *list, struct suppression *rule)
{
    uint64_t start = 0, as_pasted = 0;
    for (const char *c = rule->glob; *c && !strchr("*?[", *c); c++) {
        c += *c == '\\' && c[1];
        start = hash_letter(start, *c);
    }
    for (const char *c = rule->glob; *c; c++)
        as_pasted = hash_letter(as_pasted, *c);

    struct range_index *rules = &list->by_start[form_of(rule)];
    *(list->last ? &list->last->next : &list->first) = rule;
    list->last = rule;
    return range_index_add(rules, start, 1, rule) &&
           (!strchr(rule->glob, '\\') || range_index_add(rules, as_pasted, 1, rule));
}

static void try_rules(struct visitor *visitor, const char *text)
{
    uint64_t start = 0;
    for (const char *c = text;; start = hash_letter(start, *c++)) {
        struct range_search search = {visitor->patterns, .number = start};
        for (struct suppression *rule; (rule = range_search_next(&search));) {
            if (name_matches(rule->glob, text) && glob_matches(rule->id, visitor->id))
                rule->has_matched = visitor->has_matched = true;
        }
        if (!*c)
            return;
    }
}

bool suppressions_match(const struct suppressions *list, const struct portable_finding *portable)
{
    struct visitor visitor = {try_rules, .id = portable->id};
    for (visitor.form = 0; visitor.form < FORM_COUNT; visitor.form++) {
        visitor.patterns = &list->by_start[visitor.form];
        if (list->by_start[visitor.form].count > 0)
            visit_finding(&visitor, portable);
    }
    return visitor.has_matched;
}

static void try_globs(struct visitor *visitor, const char *text)
{
    for (const char *const *glob = visitor->patterns; *glob; glob++)
        visitor->has_matched |= glob_matches(*glob, text);
}

/* Whether a frame lies in a runtime that keeps device resources of its own. */
static bool is_in_runtime(const struct frame *frame)
{
    static const char *const modules[] = {"libuc[mpst].so*", "libuc[mt]_*.so*", "libgomp*.so*",
                                          "libomptarget*.so*", NULL};
    struct visitor visitor = {try_globs, .patterns = modules};
    visit_path(&visitor, frame->address.module);
    return visitor.has_matched;
}

/* What a compiler puts into the program to unregister its device code. The names are mangled. */
static bool is_unregistration(const struct portable_finding *portable)
{
    static const char *const functions[] = {"*__cudaUnregister*", "GOMP_offload_unregister*",
                                            "__tgt_unregister_lib", NULL};
    struct visitor visitor = {try_globs, functions, .form = FORM_FUNCTION};
    visit_finding(&visitor, portable);
    return visitor.has_matched;
}

static bool is_about_exit(enum hazard hazard)
{
    return hazard == HAZARD_CUDA_AFTER_SHUTDOWN || hazard == HAZARD_CUDA_DURING_EXIT;
}

bool suppression_may_be_built_in(enum hazard hazard)
{
    return is_about_exit(hazard) || hazard == HAZARD_CUDA_STALE_HANDLE ||
           hazard == HAZARD_CUDA_LEAK;
}

bool suppression_is_built_in(enum hazard hazard, const struct portable_finding *portable)
{
    const struct trace *trace = portable_main_trace(portable);
    if (trace->depth == 0)
        return false;
    /*
     * The program's own late calls pass through a runtime too, so at exit it is the outermost frame
     * that counts: the handler which started it.
     */
    return is_in_runtime(&trace->frames[is_about_exit(hazard) ? trace->depth - 1 : 0]) ||
           is_unregistration(portable);
}
