#include "aten/refusals.h"

#include "base/text.h"
#include "passes/pass.h"

static const char refused_domain[] = "refused";

value *refusal_add(translation *t, const char *what, dtype type, shape dims, value_list inputs)
{
    builder *b = &t->builder;
    node *n = build_node(b, build_text(b, " %s", what), inputs, NO_ATTRIBUTES, 1);
    if (!n)
        return &b->poison;
    n->domain = refused_domain;
    n->outputs[0]->type = type;
    n->outputs[0]->shape = dims;
    return n->outputs[0];
}

typedef struct finding {
    const node *first;
    size_t count;
} finding;

typedef struct findings {
    arena *memory;
    map by_reason;
    ARRAY(finding *) all;
} findings;

static bool add_finding(findings *found, const node *n)
{
    finding *same = map_get(&found->by_reason, n->op);
    if (same)
        return ++same->count > 0;
    same = arena_copy(found->memory, &(finding){n, 1}, sizeof *same);
    return same && map_put(found->memory, &found->by_reason, n->op, same) &&
           array_push(found->memory, &found->all, same);
}

static bool find_refusals(graph *g, void *context)
{
    for (const node *n = g->first; n; n = n->next) {
        if (n->domain == refused_domain && !add_finding(context, n))
            return false;
    }
    return true;
}

static const char *describe(builder *b, const finding *f)
{
    const char *more = f->count > 1 ? build_text(b, ", and %zu more", f->count - 1) : "";
    return build_text(b, "%.150s (in %.150s%s)", f->first->op + 1, f->first->module, more);
}

static void complain(translation *t, const findings *found, const progress *listener)
{
    enum { ROOM = ERROR_MESSAGE_SIZE * 3 / 4 };
    buffer listed = {0};
    size_t left_out = 0;
    bool trains = false;
    for (size_t i = 0; i < found->all.count; i++) {
        const char *item = describe(&t->builder, found->all.items[i]);
        trains |= strstr(item, "in training mode") != NULL;
        if (listed.size + strlen(item) < ROOM) {
            buffer_printf(&listed, "%s%s", listed.size > 0 ? "; " : "", item);
        } else {
            progress_say(listener, PROGRESS_WARNING, "not supported: %s", item);
            left_out++;
        }
    }
    if (left_out > 0)
        buffer_printf(&listed, "; and the %zu in the warnings", left_out);
    error_set(t->err, ERROR_UNSUPPORTED, "%s uses what is not supported: %s\n%s",
              t->archive.zip.source->path, buffer_text(&listed),
              trains ? "Call model.eval() before exporting."
                     : "program.run_decompositions() breaks many operators into simpler ones; "
                       "save what it returns. Or write those modules without them.");
    buffer_free(&listed);
}

bool refusals_report(translation *t, const progress *listener)
{
    model *m = t->builder.model;
    findings found = {t->scratch};
    if (failed(t->err) || !pass_run(&pass_remove_dead, m, t->err))
        return false;
    bool ok = graph_visit(m->graph, find_refusals, &found);
    for (size_t i = 0; ok && i < t->effects.count; i++)
        ok = t->effects.items[i]->graph || add_finding(&found, t->effects.items[i]);
    if (!ok)
        return fail_memory(t->err);
    if (found.all.count > 0)
        complain(t, &found, listener);
    return !failed(t->err);
}
