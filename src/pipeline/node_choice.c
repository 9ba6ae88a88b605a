#include "pipeline/node_choice.h"

#include "base/text.h"

static bool is_listed(const char *name, const char *const *names)
{
    return names && text_in(name, names);
}

static bool lacks_node(graph *g, void *name)
{
    for (const node *n = g->first; n; n = n->next) {
        if (text_equal(n->module, name))
            return false;
    }
    return true;
}

static void check_names(conversion *c, const char *const *names)
{
    for (; names && *names; names++) {
        if (graph_visit(c->plain->graph, lacks_node, (void *)*names))
            conversion_note(c, "the model has no node named \"%s\"", *names);
    }
}

bool node_choice_check(conversion *c)
{
    check_names(c, c->settings.only_nodes);
    check_names(c, c->settings.float_nodes);
    return !failed(c->err);
}

static bool stays_in_float(const convert_settings *s, const node *n)
{
    bool weighted = text_in(n->op, TEXTS("MatMul", "Gemm", "Gather", "Conv", "ConvTranspose"));
    return is_listed(n->module, s->float_nodes) || is_listed(n->op, s->float_op_types) ||
           (s->only_nodes && weighted && !is_listed(n->module, s->only_nodes));
}

static const char *glob_for(arena *memory, const char *name)
{
    char *glob = arena_alloc(memory, strlen(name) + 1, 2);
    for (char *out = glob; glob && *name; name++) {
        if (strchr("*?[\\", *name))
            *out++ = '\\';
        *out++ = *name;
    }
    return glob;
}

static bool exclude_chosen(graph *g, void *context)
{
    conversion *c = context;
    for (const node *n = g->first; n; n = n->next) {
        if (!stays_in_float(&c->settings, n))
            continue;
        const char *glob = glob_for(c->memory, n->module);
        if (!glob || !array_push(c->memory, &c->plan.excluded, glob))
            return fail_memory(c->err);
    }
    return true;
}

bool node_choice_apply(conversion *c)
{
    return graph_visit(c->plain->graph, exclude_chosen, c);
}
