#include "precision/quantizer.h"

#include <math.h>

#include "base/list.h"
#include "precision/selection.h"
#include "tensor/recipes.h"

enum { MOST_FORMATS = 8 };

typedef struct quantizing {
    const weight_format *format; /* where the plan names no other */
    precision_outcome *outcome;
    selection selection;
    quantizer quantizers[MOST_FORMATS];
    value_notes transposes;
    map layers; /* their numbers, by key */
    value *rungs;
} quantizing;

/* One use of weights. */
typedef struct site {
    const node *node;
    size_t input;
    const value *weights;
} site;

const tensor *quantizer_floats(builder *b, const quantizer *q, const value *weights)
{
    if (!q->plan->origin)
        return weights->constant;
    return tensor_finite_floats(b->model->memory, weights->constant, constant_name(weights),
                                q->plan->origin, b->err);
}

stored_codes quantizer_codes(builder *b, quantizer *q, matrix_use weights)
{
    value_notes *notes = weights.is_table ? &q->by_row : &q->by_column;
    const stored_codes *known = notes_get(notes, weights.matrix);
    if (known)
        return *known;
    const char *name = constant_name(weights.matrix);
    quantized tensors = q->format->quantize(b, q, weights);
    stored_codes made = {
        build_constant(b, build_text(b, "%s.%s", name, q->format->suffix), tensors.codes)};
    made.scales = build_constant(b, build_text(b, "%s.scale", name), tensors.scales);
    if (q->format->zero_points)
        made.zero_points =
            build_constant(b, build_text(b, "%s.zero_point", name), tensors.zero_points);
    notes_put(b, notes, weights.matrix, &made, sizeof made);
    return made;
}

static quantizer *quantizer_for(quantizing *all, const weight_format *format)
{
    quantizer *q = all->quantizers;
    while (q->format && q->format != format)
        q++;
    q->format = format;
    q->plan = all->selection.plan;
    return q;
}

/* Only a table that is also looked up keeps its rows. Other matrices are turned here, so that no
 * runtime has to. */
static matrix_use oriented(builder *b, quantizing *all, const value *weights, bool transposed)
{
    if (!transposed || is_looked_up(b, &all->selection, weights))
        return (matrix_use){weights, .is_table = transposed};
    value *turned = notes_value(b, &all->transposes, weights);
    if (!turned) {
        const tensor *t = tensor_transpose(b->model->memory, weights->constant, b->err);
        turned = build_constant(b, build_text(b, "%s.T", constant_name(weights)), t);
        turned->statistics = weights->statistics;
        notes_put_value(b, &all->transposes, weights, turned);
    }
    return (matrix_use){turned};
}

static value *scaled_by(builder *b, value *x, float factor)
{
    return factor == 1 ? x : op_with_float(b, "Mul", x, factor);
}

/* A MatMul is a Gemm with the default attributes and no bias. */
static value *multiply(builder *b, quantizing *all, quantizer *q, const node *n,
                       const value *weights)
{
    bool transposed = (weights != node_input(n, 1)) != (node_int(n, "transB", 0) != 0);
    matrix_use used = oriented(b, all, weights, transposed);
    if (failed(b->err))
        return &b->poison;
    value *x = node_input(n, 0);
    if (node_int(n, "transA", 0))
        x = op_transpose(b, x, INTS(1, 0));
    value *y = scaled_by(b, q->format->multiply(b, q, x, used), node_float(n, "alpha", 1));
    value *bias = node_input(n, 2);
    float beta = node_float(n, "beta", 1);
    return bias && beta != 0 ? op_add(b, y, scaled_by(b, bias, beta)) : y;
}

/* The same node, on weights that are decoded when the file loads. */
static value *with_decoded(builder *b, quantizer *q, site s)
{
    const node *n = s.node;
    value *inputs[] = {node_input(n, 0), node_input(n, 1), node_input(n, 2)};
    int64_t rows = scaled_rows(n, s.input, s.weights->constant);
    value *floats = scaled_in_float(b, q, n, s.weights, rows);
    inputs[s.input] = s.weights == inputs[s.input] ? floats : op_transpose(b, floats, INTS(1, 0));
    return build_op(b, n->op, (value_list){inputs, min_size(n->input_count, COUNT_OF(inputs))},
                    (attribute_list){n->attributes, n->attribute_count});
}

/* What takes the place of the node's result. */
static value *in_format(builder *b, quantizing *all, site s, const weight_format *format)
{
    quantizer *q = quantizer_for(all, format);
    if (looks_up(s.node, s.input))
        return format->look_up(b, q, s.weights, node_input(s.node, 1));
    if (multiplies(s.node, s.input) && s.input == 1 && s.weights->shape.rank == 2)
        return multiply(b, all, q, s.node, s.weights);
    if (node_is(s.node, "Conv") && format->rounding == ROUNDING_PER_TOKEN &&
        list_has(q->plan->op_types, "Conv"))
        return int8_convolve(b, q, s.node);
    if (format == &format_static && plan_names(q->plan, s.weights) && static_can_convolve(s.node))
        return static_convolve(b, q, s.node);
    return with_decoded(b, q, s);
}

static value *on_ladder(builder *b, quantizing *all, site s, const weight_format *format,
                        value *rungs);

/* With `rungs`, the whole ladder from `format` up; else that format alone. */
static graph *branch(builder *b, quantizing *all, site s, const weight_format *format, value *rungs)
{
    graph *outer = b->graph;
    node *cursor = b->before;
    graph *inner = graph_new(b->model, outer);
    if (!inner)
        return no_memory(b->err);
    b->graph = inner;
    b->before = NULL;
    value *result = rungs ? on_ladder(b, all, s, format, op_sub(b, rungs, build_int(b, 1)))
                          : in_format(b, all, s, format);
    result->type = DTYPE_FLOAT32;
    build_output(b, NULL, result);
    b->graph = outer;
    b->before = cursor;
    return inner;
}

/* Computes in the format that is `rungs` safer than `format`, as chosen at run time. */
static value *on_ladder(builder *b, quantizing *all, site s, const weight_format *format,
                        value *rungs)
{
    if (!format->safer)
        return in_format(b, all, s, format);
    value *climbs = op_binary(b, "Greater", rungs, build_int(b, 0));
    graph *higher = branch(b, all, s, format->safer, rungs);
    graph *here = branch(b, all, s, format, NULL);
    return build_op(b, "If", VALUES(climbs),
                    ATTRIBUTES({"then_branch", ATTRIBUTE_GRAPH, .graph = higher},
                               {"else_branch", ATTRIBUTE_GRAPH, .graph = here}));
}

/* Uses of one matrix are one layer. NULL after an error. */
static const layer *layer_of(builder *b, quantizing *all, site s)
{
    arena *memory = b->model->memory;
    layer_list *layers = &all->outcome->layers;
    const char *key = constant_name(s.weights);
    const size_t *known = map_get(&all->layers, key);
    if (known)
        return &layers->items[*known];
    const weight_format *format = map_get(&all->selection.plan->formats, key);
    layer made = {s.node->module,
                  key,
                  format ? format : all->format,
                  tensor_count(s.weights->constant),
                  NAN,
                  smoothing_of(s.weights) ? smoothing_of(s.weights)->error_before : NAN};
    if (smoothing_of(s.weights) && made.format->rounding != ROUNDING_NONE)
        made.error = smoothing_of(s.weights)->errors[made.format->rounding];
    size_t *number = arena_copy(memory, &layers->count, sizeof layers->count);
    if (!number || !map_put(memory, &all->layers, key, number) || !array_push(memory, layers, made))
        return no_memory(b->err);
    return &layers->items[*number];
}

static value *quantize_site(builder *b, quantizing *all, site s)
{
    const layer *l = layer_of(b, all, s);
    if (!l)
        return &b->poison;
    if (!all->selection.plan->probes)
        return in_format(b, all, s, l->format);
    if (!all->rungs)
        all->rungs = graph_add_input(b->model->graph, PROBE_INPUT, DTYPE_INT64, (shape){.rank = 1});
    if (!all->rungs)
        no_memory(b->err);
    value *number = build_int(b, l - all->outcome->layers.items);
    return on_ladder(b, all, s, l->format, op_gather(b, all->rungs, number, 0));
}

/* From the last input on, since a product of two constants takes the second as its weights. */
static void rewrite(builder *b, node *n, void *state)
{
    quantizing *all = state;
    bool is_whole = n->output_count > 0 && n->outputs[0] && node_input(n, 0) && node_input(n, 1);
    for (size_t input = n->input_count; is_whole && input-- > 0;) {
        const value *weights = weights_at(n, input);
        const char *reason = weights ? reason_to_keep(b, &all->selection, n, input, weights) : NULL;
        if (reason) {
            kept_add(b->model->memory, &all->outcome->kept, n->module, reason, b->err);
        } else if (weights) {
            pass_replace(b, n->outputs[0], quantize_site(b, all, (site){n, input, weights}));
            return;
        }
    }
}

bool model_quantize(model *m, const weight_format *format, const quantize_plan *plan,
                    precision_outcome *outcome, error *err)
{
    static const pass quantize = {.name = "quantize", .rewrite = rewrite, .nested = true};
    quantizing all = {format, outcome, {plan}};
    return pass_run_with(&quantize, m, &all, err) &&
           static_join_convolutions(m, quantizer_for(&all, &format_static), err);
}
