/* The graph's inputs: weights, buffers, constants, and the user's own. */
#include "aten/emit.h"
#include "aten/free_axes.h"
#include "base/text.h"
#include "tensor/recipes.h"

/* Shape rules and translations read such constants. */
enum { LARGEST_IN_MEMORY = 256 };

static const tensor *in_memory_if_small(builder *b, const tensor *t)
{
    if (!t || tensor_bytes(t) > LARGEST_IN_MEMORY)
        return t;
    const void *bytes = tensor_load(b->model->memory, t, b->err);
    return bytes ? tensor_from_bytes(b->model->memory, t->type, t->size, bytes, b->err) : NULL;
}

/* A parameter must be finite, but a buffer may be a mask of minus infinity. */
static value *make_constant(translation *t, const char *name, const tensor *stored, record r,
                            bool is_parameter)
{
    builder *b = &t->builder;
    if (is_parameter && r.type == DTYPE_FLOAT32)
        stored = tensor_finite_floats(b->model->memory, stored, name, t->archive.zip.source->path,
                                      t->err);
    return emit_cast(b, build_constant(b, name, in_memory_if_small(b, stored)), r.type);
}

static bool is_as_recorded(const stored_tensor *stored, record r)
{
    shape dims = shape_of_extent(stored->real->size);
    return shape_same(&dims, &r.shape) && stored->real->type == pt2_part_type(r.stored_type) &&
           r.is_complex == (stored->imaginary != NULL);
}

/* Tied weights are one slot. */
static slot *add_stored(frame *f, map *by_place, operand o, json given_name, bool is_parameter)
{
    translation *t = f->t;
    const char *name = build_text(&t->builder, "%s", json_as_string(given_name, ""));
    stored_tensor stored;
    if (failed(t->err) || !pt2_tensor(&t->archive, name, &stored))
        return NULL;
    record r = record_of(f, o);
    if (!is_as_recorded(&stored, r)) {
        json_complain(given_name, ERROR_INPUT, "is stored with another shape or type than it has");
        return NULL;
    }
    slot *s = map_get(by_place, stored.place);
    if (s)
        return s;
    t->out->parameters += is_parameter ? tensor_count(stored.real) : 0;
    t->builder.module = name;
    s = slot_new(t, make_constant(t, name, stored.real, r, is_parameter), NULL);
    if (s && stored.imaginary)
        s->imaginary = make_constant(t, name, stored.imaginary, r, is_parameter);
    if (!s || !map_put(t->scratch, by_place, stored.place, s) ||
        !array_push(t->scratch, &t->stored, (named_slot){name, s}))
        return no_memory(t->err);
    return s;
}

static slot *add_user_input(frame *f, operand o, user_inputs *inputs)
{
    translation *t = f->t;
    builder *b = &t->builder;
    record r = record_of(f, o);
    if (!r.type || r.is_complex)
        error_set(t->err, ERROR_UNSUPPORTED,
                  "%s: the input %s is complex, has more than %d axes, or is of a type that is not "
                  "supported",
                  t->archive.zip.source->path, o.name, MAX_RANK);
    const char *wanted =
        json_as_string(json_at(json_get(t->archive.names, "inputs"), inputs->count), o.name);
    const char *name = ports_claim_name(t, wanted);
    if (failed(t->err))
        return NULL;
    value *v = build_input(b, name, r.type, r.shape);
    if (r.type != r.stored_type)
        translation_note(t, "the input %s is %s in PyTorch, and float32 here", name,
                         dtype_name(r.stored_type));
    if (!array_push(t->scratch, inputs, (user_input){o.name, v, json_get(r.meta, "sizes")}))
        no_memory(t->err);
    return slot_new(t, v, NULL);
}

/* ONNX Runtime has few kernels for float64, so it is kept only for parts of a float32 model. */
static bool has_float64_parameters(const frame *f, json specs, operand_list given)
{
    for (size_t i = 0; i < given.count; i++) {
        if (json_has(json_at(specs, i), "parameter") &&
            record_of(f, given.items[i]).stored_type == DTYPE_FLOAT64)
            return true;
    }
    return false;
}

void ports_add_inputs(frame *f)
{
    translation *t = f->t;
    json specs = json_need(ports_signature(t), "input_specs");
    operand_list given = operands_of(t, json_need(f->graph, "inputs"));
    if (given.count != json_count(specs))
        json_complain(specs, ERROR_INPUT, "does not match the graph's inputs");
    t->narrows = has_float64_parameters(f, specs, given);
    map by_place = {0};
    user_inputs inputs = {0};
    for (size_t i = 0; i < given.count && !failed(t->err); i++) {
        json_member spec = json_first(json_at(specs, i));
        operand o = given.items[i];
        if (text_in(spec.key, TEXTS("parameter", "buffer", "tensor_constant"))) {
            json name = json_need(spec.value, build_text(&t->builder, "%s_name", spec.key));
            frame_bind(f, o.name, add_stored(f, &by_place, o, name, spec.key[0] == 'p'));
        } else if (!text_in(spec.key, TEXTS("user_input", "constant_input"))) {
            json_complain(json_at(specs, i), ERROR_UNSUPPORTED,
                          "is a custom object or an effect's token, which a graph cannot take");
        } else if (o.name) { /* any other argument is baked in */
            frame_bind(f, o.name, add_user_input(f, o, &inputs));
        }
    }
    if (!failed(t->err))
        free_axes_settle(t, inputs);
}
