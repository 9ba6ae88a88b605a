/* LSTM, GRU and plain recurrent layers, and their cells. */
#include "aten/operators.h"
#include "base/text.h"

typedef struct cell_kind {
    const char *name, *op;
    int64_t gates, order[4]; /* where PyTorch keeps each of ONNX's gates */
    size_t states;
} cell_kind;

static const cell_kind kinds[] = {
    {"lstm", "LSTM", 4, {0, 3, 1, 2}, 2},
    {"gru", "GRU", 3, {1, 0, 2}, 1},
    {"rnn", "RNN", 1, {0}, 1},
};

typedef struct layer {
    const cell_kind *kind;
    int64_t width;
    size_t directions;
    bool has_biases;
    value *const *weights; /* for each direction: the input's, the state's, and their biases */
} layer;

static const cell_kind *kind_of(const call *c)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(kinds) && !text_starts_with(c->name, kinds[i].name))
        i++;
    return &kinds[i];
}

static size_t weights_per_direction(const layer *l)
{
    return l->has_biases ? 4 : 2;
}

/* The same weight of each direction, stacked, with the gates in ONNX's order. */
static value *stacked(builder *b, const layer *l, size_t which)
{
    value *parts[2];
    for (size_t i = 0; i < l->directions; i++) {
        value *w = l->weights[i * weights_per_direction(l) + which];
        value *by_gate = op_reshape(b, w, INTS(l->kind->gates, l->width, -1));
        value *order = build_ints(b, (int_list){l->kind->order, (size_t)l->kind->gates});
        value *ordered = op_gather(b, by_gate, order, 0);
        parts[i] = op_reshape(b, ordered,
                              which < 2 ? INTS(1, l->kind->gates * l->width, -1) : INTS(1, -1));
    }
    return op_concat(b, (value_list){parts, l->directions}, 0);
}

/* `x` is [time, batch, features] and each state [directions, batch, width], before and after. */
static value *run_layer(builder *b, const layer *l, value *x, value *states[2])
{
    value *inputs[7] = {x, stacked(b, l, 0), NULL, NULL, NULL, states[0], states[1]};
    inputs[2] = stacked(b, l, 1);
    if (l->has_biases) {
        value *first = stacked(b, l, 2);
        inputs[3] = op_concat(b, VALUES(first, stacked(b, l, 3)), 1);
    }
    const attribute settings[] = {
        INT_ATTRIBUTE("hidden_size", l->width),
        {"direction", ATTRIBUTE_STRING, .string = l->directions == 2 ? "bidirectional" : "forward"},
        INT_ATTRIBUTE("linear_before_reset", 1),
    };
    size_t count = l->kind->states;
    const node *n = build_node(b, l->kind->op, (value_list){inputs, 5 + count},
                               (attribute_list){settings, l->kind->gates == 3 ? 3 : 2}, 1 + count);
    if (!n)
        return x;
    for (size_t i = 0; i < count; i++)
        states[i] = n->outputs[1 + i];
    value *by_batch = op_transpose(b, n->outputs[0], INTS(0, 2, 1, 3));
    return op_reshape(b, by_batch, INTS(0, 0, (int64_t)l->directions * l->width));
}

/* False, with a refusal, unless the weights and states are those of such layers. */
static bool check_layers(call *c, layer *l, size_t layers, size_t weights, value_list states)
{
    bool fits = layers > 0 && weights % layers == 0 &&
                weights / layers == l->directions * weights_per_direction(l) &&
                states.count == l->kind->states;
    dim width = fits ? shape_from_end(&l->weights[1]->shape, -1) : DIM_UNKNOWN;
    l->width = width.size;
    if (!width.known || width.size > INT32_MAX)
        call_refuse(c, "with projections");
    return !c->refusal;
}

static value *recurrent(builder *b, call *c)
{
    bool drops = arg_number(c, "dropout", 0) > 0;
    if (arg_bool(c, "train", false) && drops)
        return call_refuse(c, "in training mode");
    bool batch_first = arg_bool(c, "batch_first", false);
    size_t layers = (size_t)arg_int(c, "num_layers", 1);
    value_list weights = arg_values(c, "params", DTYPE_FLOAT32);
    value_list first = arg_values(c, "hx", DTYPE_FLOAT32);
    layer l = {kind_of(c), 0, arg_bool(c, "bidirectional", false) ? 2 : 1,
               arg_bool(c, "has_biases", true), weights.items};
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    if (!check_layers(c, &l, layers, weights.count, first))
        return NULL;
    x = batch_first ? op_transpose(b, x, INTS(1, 0, 2)) : x;
    value **last = call_values(c, 2 * layers);
    for (size_t i = 0; last && i < layers; i++, l.weights += weights.count / layers) {
        value *states[2] = {0};
        for (size_t k = 0; k < first.count; k++)
            states[k] = op_slice(b, first.items[k], 0, (int64_t)(i * l.directions),
                                 (int64_t)((i + 1) * l.directions));
        x = run_layer(b, &l, x, states);
        last[i] = states[0];
        last[layers + i] = states[1];
    }
    for (size_t k = 0; last && k < first.count; k++)
        call_give(c, 1 + k, op_concat(b, (value_list){last + k * layers, layers}, 0));
    return batch_first ? op_transpose(b, x, INTS(1, 0, 2)) : x;
}

/* A layer, for one step. */
static value *cell(builder *b, call *c)
{
    static const char *const names[] = {"w_ih", "w_hh", "b_ih", "b_hh"};
    value *weights[4];
    layer l = {kind_of(c), 0, 1, arg_is_given(c, "b_ih"), weights};
    for (size_t i = 0; i < weights_per_direction(&l); i++)
        weights[i] = arg_as(c, arg(c, names[i]), DTYPE_FLOAT32);
    value_list first = arg_values(c, "hx", DTYPE_FLOAT32);
    value *x = op_unsqueeze(b, arg_as(c, arg_at(c, 0), DTYPE_FLOAT32), INTS(0));
    if (!check_layers(c, &l, 1, weights_per_direction(&l), first))
        return NULL;
    value *states[2] = {0};
    for (size_t k = 0; k < first.count; k++)
        states[k] = op_unsqueeze(b, first.items[k], INTS(0));
    run_layer(b, &l, x, states);
    for (size_t k = 0; k < first.count; k++)
        call_give(c, k, op_squeeze(b, states[k], 0));
    return NULL;
}

const aten_operator aten_recurrent[] = {
    {"lstm.input gru.input rnn_tanh.input", recurrent},
    {"lstm_cell gru_cell", cell},
    {0},
};
