/* The graph's outputs, and the names of both ends. */
#include "aten/emit.h"
#include "aten/free_axes.h"
#include "base/text.h"

json ports_signature(const translation *t)
{
    return json_need(json_need(t->archive.program, "graph_module"), "signature");
}

const char *ports_claim_name(translation *t, const char *wanted)
{
    builder *b = &t->builder;
    const char *name = build_text(b, "%.200s", wanted[0] ? wanted : "unnamed");
    size_t *clashes = map_get(&t->port_names, name);
    const char *stem = name;
    while (map_get(&t->port_names, name) && !failed(t->err))
        name = build_text(b, "%s_%zu", stem, ++*clashes);
    size_t *none = arena_new(t->scratch, size_t, 1);
    if (!none || !map_put(t->scratch, &t->port_names, name, none))
        no_memory(t->err);
    return name;
}

/* Names are a courtesy, so a tree that cannot be read is no failure: `ignored` takes its errors. */
typedef struct naming {
    translation *t;
    error ignored;
    string_list leaves;
} naming;

static json parse_inner(naming *n, json text)
{
    const char *inner = json_kind_of(text) == JSON_STRING ? json_as_string(text, "") : "null";
    error_clear(&n->ignored);
    return json_parse(n->t->scratch, "", inner, strlen(inner), &n->ignored);
}

/* A dictionary lists its keys, a named tuple names its class, and a dataclass has two lists. */
static json keys_of(naming *n, json tree)
{
    json context = json_get(tree, "context");
    json module = json_get(n->t->archive.program, "graph_module");
    json fields =
        json_get(json_get(module, "treespec_namedtuple_fields"), json_as_string(context, ""));
    if (json_present(fields))
        return json_get(fields, "field_names");
    json keys = json_kind_of(context) == JSON_ARRAY ? context : parse_inner(n, context);
    if (json_kind_of(keys) != JSON_ARRAY)
        return (json){0};
    return json_kind_of(json_at(keys, 0)) == JSON_ARRAY ? json_at(keys, 0) : keys;
}

static void name_leaves(naming *n, json tree, const char *path)
{
    translation *t = n->t;
    if (!json_present(json_get(tree, "type"))) {
        if (!array_push(t->scratch, &n->leaves, path[0] ? path : "output"))
            no_memory(t->err);
        return;
    }
    json children = json_get(tree, "children_spec");
    json keys = keys_of(n, tree);
    for (size_t i = 0; i < json_count(children) && !failed(t->err); i++) {
        json key = json_at(keys, i);
        const char *inner =
            json_kind_of(key) == JSON_STRING
                ? arena_printf(t->scratch, "%.200s%s%.200s", path, path[0] ? "." : "",
                               json_as_string(key, ""))
                : arena_printf(t->scratch, "%.200s%s%zu", path, path[0] ? "." : "output_", i);
        if (inner)
            name_leaves(n, json_at(children, i), inner);
        else
            no_memory(t->err);
    }
}

/* One for each of the user's outputs, those that are None included. */
static string_list usual_names(translation *t)
{
    naming *n = arena_copy(t->scratch, &(naming){t}, sizeof *n);
    if (!n) {
        no_memory(t->err);
        return (string_list){0};
    }
    json calls = json_get(json_get(t->archive.program, "graph_module"), "module_call_graph");
    json spec = parse_inner(n, json_get(json_get(json_at(calls, 0), "signature"), "out_spec"));
    if (json_present(spec))
        name_leaves(n, json_at(spec, 1), "");
    return n->leaves;
}

/* Export may record a size that only the example has, so numbers are left to inference. */
static shape declared_shape(const translation *t, const char *name, record r)
{
    shape dims = {r.shape.rank};
    for (int i = 0; i < dims.rank; i++) {
        const char *expression = size_expression(json_at(json_get(r.meta, "sizes"), (size_t)i));
        const dim *same = expression ? map_get(&t->axes, expression) : NULL;
        const char *wanted = free_axis_wanted_name(t, name, i);
        dims.dims[i] = wanted && expression ? dim_symbol(wanted) : same ? *same : r.shape.dims[i];
    }
    return dims;
}

/* A complex tensor gets a last axis of two, as from view_as_real. */
static void add_output(frame *f, operand o, const char *usual_name)
{
    translation *t = f->t;
    builder *b = &t->builder;
    size_t index = b->graph->outputs.count;
    const char *name = ports_claim_name(
        t, json_as_string(json_at(json_get(t->archive.names, "outputs"), index), usual_name));
    b->module = name;
    record r = record_of(f, o);
    shape dims = declared_shape(t, name, r);
    value *v = operand_value(f, o);
    const slot *s = r.is_complex ? operand_slot(f, o) : NULL;
    if (s && s->imaginary) {
        v = emit_pairs(b, v, s->imaginary);
        shape_append(&dims, dim_number(2));
    }
    v = op_unary(b, "Identity", v);
    if (!failed(t->err))
        v->shape = dims;
    build_output(b, name, v);
}

static void note_state(translation *t, const char *name)
{
    translation_note(t,
                     "the model changes its own %s as it runs; a graph keeps no state, so every "
                     "run starts from the saved one",
                     name);
}

static void note_first_state(translation *t, json specs)
{
    for (size_t i = 0; i < json_count(specs); i++) {
        json name = json_get(json_get(json_at(specs, i), "buffer_mutation"), "buffer_name");
        if (json_present(name)) {
            note_state(t, json_as_string(name, ""));
            return;
        }
    }
    for (size_t i = 0; i < t->stored.count; i++) {
        if (t->stored.items[i].slot->writes > 0) {
            note_state(t, t->stored.items[i].name);
            return;
        }
    }
}

void ports_add_outputs(frame *f)
{
    translation *t = f->t;
    json specs = json_need(ports_signature(t), "output_specs");
    operand_list given = operands_of(t, json_need(f->graph, "outputs"));
    if (given.count != json_count(specs))
        json_complain(specs, ERROR_INPUT, "does not match the graph's outputs");
    string_list names = usual_names(t);
    size_t leaf = 0;
    for (size_t i = 0; i < given.count && !failed(t->err); i++) {
        if (!json_has(json_at(specs, i), "user_output"))
            continue;
        operand o = given.items[i];
        if (o.kind != OPERAND_NONE && o.kind != OPERAND_OTHER)
            add_output(f, o, leaf < names.count ? names.items[leaf] : "output");
        leaf++;
    }
    note_first_state(t, specs);
    if (t->builder.graph->outputs.count == 0)
        error_set(t->err, ERROR_INPUT, "%s: the model returns no tensor",
                  t->archive.zip.source->path);
}
