/* A model's own functions. A call is expanded by reading the body again, in a scope of its own. */
#include "base/checked.h"
#include "base/text.h"
#include "onnx/fields.h"
#include "onnx/read.h"

enum { MOST_EXPANDED_NODES = 1000000, DEEPEST_CALL = 100 };

typedef struct function {
    const char *name;
    wire_message message;
    size_t nodes; /* once every call in it is expanded; stops just above MOST_EXPANDED_NODES */
    bool entered, measured;
} function;

typedef struct call {
    const char *name;
    map attributes; /* of bound_attribute */
} call;

static const char *function_key(decoder *d, const char *domain, const char *name,
                                const char *overload)
{
    const char *key = arena_printf(&d->scratch, "%zu %zu %s%s%s", strlen(domain), strlen(name),
                                   domain, name, overload);
    if (!key)
        no_memory(d->err);
    return key ? key : "";
}

void function_declare(decoder *d, wire_message message)
{
    const char *domain = decode_domain(message, FUNCTION_DOMAIN);
    const char *name = decode_name(message, FUNCTION_NAME);
    const char *key = function_key(d, domain, name, decode_name(message, FUNCTION_OVERLOAD));
    function *f = arena_copy(&d->scratch, &(function){name, message}, sizeof *f);
    if (!f || !map_put(&d->scratch, &d->functions, key, f) ||
        !map_put(&d->scratch, &d->function_domains, domain, f))
        no_memory(d->err);
}

static function *called_by(decoder *d, wire_message message)
{
    if (d->functions.count == 0)
        return NULL;
    const char *domain = decode_domain(message, NODE_DOMAIN);
    if (!map_get(&d->function_domains, domain))
        return NULL;
    return map_get(&d->functions, function_key(d, domain, decode_name(message, NODE_OP),
                                               decode_name(message, NODE_OVERLOAD)));
}

static size_t measure_nodes(decoder *d, wire_message message, int field_number, int depth);

/* Known before anything is expanded, so that a small file cannot use up the memory. */
static size_t measure_function(decoder *d, function *f, int depth)
{
    if (f->measured)
        return f->nodes;
    if (f->entered)
        error_set(d->err, ERROR_INPUT, "%s: the function %s calls itself", d->source->path,
                  f->name);
    else if (depth > DEEPEST_CALL)
        error_set(d->err, ERROR_UNSUPPORTED, "%s nests subgraphs and calls more than %d deep",
                  d->source->path, DEEPEST_CALL);
    f->entered = true;
    f->nodes = measure_nodes(d, f->message, FUNCTION_NODE, depth + 1);
    f->measured = true;
    return f->nodes;
}

static size_t measure_attribute(decoder *d, wire_message message, int depth)
{
    size_t nodes = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == ATTRIBUTE_FIELD_GRAPH || f.number == ATTRIBUTE_FIELD_GRAPHS)
            nodes += measure_nodes(d, wire_body(&f), GRAPH_NODE, depth + 1);
    }
    return nodes;
}

static size_t measure_node(decoder *d, wire_message message, int depth)
{
    function *called = called_by(d, message);
    size_t nodes = 1 + (called ? measure_function(d, called, depth) : 0);
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_ATTRIBUTE)
            nodes += measure_attribute(d, wire_body(&f), depth);
    }
    return nodes;
}

static size_t measure_nodes(decoder *d, wire_message message, int field_number, int depth)
{
    size_t nodes = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            nodes += measure_node(d, wire_body(&f), depth);
    }
    return min_size(nodes, MOST_EXPANDED_NODES + 1);
}

static void count_expanded(decoder *d, size_t nodes)
{
    d->expanded_nodes += nodes;
    if (d->expanded_nodes > MOST_EXPANDED_NODES)
        error_set(d->err, ERROR_UNSUPPORTED, "%s: its functions expand to more than %d nodes",
                  d->source->path, MOST_EXPANDED_NODES);
}

static bool count_bytes(decoder *d, uint64_t bytes)
{
    return expansion_add(&d->bytes, bytes, d->source->path, d->err);
}

const char *call_qualify(const name_scope *s, const char *name)
{
    if (!s->call || !count_bytes(s->decoder, strlen(s->call->name)))
        return name;
    const char *whole =
        name[0] ? arena_printf(s->decoder->memory, "%s/%s", s->call->name, name) : s->call->name;
    if (!whole)
        no_memory(s->decoder->err);
    return whole ? whole : "";
}

bool call_bind(const name_scope *s, wire_message message, bound_attribute *bound)
{
    const char *name = decode_name(message, ATTRIBUTE_FIELD_NAME);
    const char *reference = s->call ? decode_name(message, ATTRIBUTE_FIELD_REFERENCE) : "";
    if (!reference[0]) {
        *bound = (bound_attribute){name, message, s};
        return true;
    }
    const bound_attribute *given = map_get(&s->call->attributes, reference);
    if (!given)
        return false;
    *bound = (bound_attribute){name, given->message, given->scope};
    /* A graph that is handed in is read once for each reference, which no measure foresaw. */
    count_expanded(s->decoder, measure_attribute(s->decoder, given->message, s->depth));
    count_bytes(s->decoder, given->message.end - given->message.at);
    return true;
}

static void bind_attributes(const name_scope *s, wire_message message, int field_number, call *c)
{
    decoder *d = s->decoder;
    bound_attribute bound;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number != field_number || !call_bind(s, wire_body(&f), &bound))
            continue;
        bound_attribute *kept = arena_copy(&d->scratch, &bound, sizeof bound);
        if (!kept || !map_put(&d->scratch, &c->attributes, bound.name, kept))
            no_memory(d->err);
    }
}

/* The next string in a repeated field; NULL after the last. */
static const char *next_name(wire_message *message, int field_number)
{
    for (wire_field f; wire_next(message, &f);) {
        if (f.number == field_number)
            return wire_string(&f);
    }
    return NULL;
}

static void bind_inputs(const name_scope *s, wire_message actuals, name_scope *body,
                        wire_message formals)
{
    for (const char *formal; (formal = next_name(&formals, FUNCTION_INPUT));) {
        const char *actual = next_name(&actuals, NODE_INPUT);
        scope_define(body, formal, actual && actual[0] ? scope_look_up(s, actual) : NULL);
    }
}

/* The caller's names go to the values themselves. One that has a name to keep, being an input of
 * the function or given out already, is copied. */
static void bind_outputs(name_scope *s, wire_message actuals, const name_scope *body,
                         wire_message formals, size_t first_new_id)
{
    decoder *d = s->decoder;
    map given = {0};
    for (const char *actual; (actual = next_name(&actuals, NODE_OUTPUT));) {
        const char *formal = next_name(&formals, FUNCTION_OUTPUT);
        if (!formal || !actual[0])
            continue;
        value *v = scope_look_up(body, formal);
        if (v && (v->id < first_new_id || map_get(&given, formal))) {
            v = graph_add_identity(s->graph, v);
            if (v)
                v->producer->module = body->call->name;
            else
                no_memory(d->err);
        }
        if (!map_put(&d->scratch, &given, formal, d))
            no_memory(d->err);
        if (v)
            v->name = call_qualify(s, actual);
        scope_define(s, actual, v);
    }
}

/* Where both import a domain, a valid model has the same operators in both versions. */
static void merge_imports(decoder *d, wire_message message, model *m)
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == FUNCTION_OPSET &&
            model_import(m, decode_domain(wire_body(&f), OPSET_DOMAIN)) == 0)
            read_import(d, wire_body(&f), m);
    }
}

bool call_expand(name_scope *s, wire_message message)
{
    decoder *d = s->decoder;
    function *f = called_by(d, message);
    if (!f)
        return false;
    if (!s->call)
        count_expanded(d, measure_function(d, f, s->depth));
    count_bytes(d, f->message.end - f->message.at);
    if (decode_count(message, NODE_INPUT) > decode_count(f->message, FUNCTION_INPUT) ||
        decode_count(message, NODE_OUTPUT) > decode_count(f->message, FUNCTION_OUTPUT))
        error_set(d->err, ERROR_INPUT, "%s calls %s with more inputs or outputs than it has",
                  d->source->path, f->name);

    const char *name = decode_name(message, NODE_NAME);
    call c = {call_qualify(s, name[0] ? name : f->name)};
    name_scope body = scope_inside(s, s->graph);
    body.outer = NULL;
    body.call = &c;
    bind_attributes(&body, f->message, FUNCTION_DEFAULT, &c);
    bind_attributes(s, message, NODE_ATTRIBUTE, &c);
    bind_inputs(s, message, &body, f->message);
    merge_imports(d, f->message, s->graph->model);
    size_t first_new_id = s->graph->model->value_count;
    read_nodes(&body, f->message, FUNCTION_NODE);
    bind_outputs(s, message, &body, f->message, first_new_id);
    return true;
}

/* A domain with a node left in it is not one of functions alone. */
static bool note_domains(graph *g, void *context)
{
    decoder *d = context;
    for (const node *n = g->first; n; n = n->next) {
        if (map_get(&d->function_domains, n->domain) &&
            !map_put(&d->scratch, &d->function_domains, n->domain, NULL))
            return false;
    }
    return true;
}

bool functions_forget(decoder *d, model *m)
{
    if (d->functions.count == 0)
        return true;
    if (!graph_visit(m->graph, note_domains, d))
        return fail_memory(d->err);
    size_t kept = 0;
    for (size_t i = 0; i < m->imports.count; i++) {
        if (!map_get(&d->function_domains, m->imports.items[i].domain))
            m->imports.items[kept++] = m->imports.items[i];
    }
    m->imports.count = kept;
    return true;
}
