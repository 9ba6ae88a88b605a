/* docs/calibration.md has the measurements behind these limits. */
#include "precision/convolution.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_CHANNELS = 16,
    FEWEST_IN_GROUP = 32,
    /* Products for each element that goes in or out, to pay for rounding and transposing it. */
    LEAST_WORK = 48,
    /* Sums of this many products stay below 2^30, which leaves as much again for the bias. */
    LONGEST_FILTER = 1 << 15,
};

static bool holds_floats(const value *v)
{
    return v && v->constant && v->type == DTYPE_FLOAT32 && tensor_count(v->constant) > 0;
}

convolution convolution_of(const node *n)
{
    bool is_whole = node_is(n, "Conv") && node_input(n, 0) && n->output_count == 1 && n->outputs[0];
    value *weights = is_whole ? node_input(n, 1) : NULL;
    if (!holds_floats(weights) || weights->constant->size.rank < 3)
        return (convolution){0};
    const int64_t *dims = weights->constant->size.dims;
    const value *bias = node_input(n, 2);
    int64_t groups = node_int(n, "group", 1);
    if (groups < 1 || dims[0] % groups != 0 ||
        (bias && !(holds_floats(bias) && extent_equal(bias->constant->size, EXTENT(dims[0])))))
        return (convolution){0};
    return (convolution){weights,
                         (size_t)dims[0],
                         (size_t)groups,
                         (size_t)dims[1],
                         tensor_count(weights->constant) / (size_t)(dims[0] * dims[1]),
                         weights->constant->size.rank > 3};
}

/* Codes suit one input's range, so weights that are shared cannot have them. */
bool convolution_has_kernel(const node *n)
{
    convolution c = convolution_of(n);
    if (!c.weights || value_only_reader(c.weights) != n || c.channels * c.taps > LONGEST_FILTER)
        return false;
    if (is_depthwise(c))
        return c.filters % FEWEST_CHANNELS == 0;
    size_t fewest = c.groups > 1 ? FEWEST_IN_GROUP : FEWEST_CHANNELS;
    return c.channels >= fewest && c.filters / c.groups >= fewest;
}

static bool scalar_of(const value *v, float *number)
{
    if (!holds_floats(v) || !v->constant->bytes || tensor_count(v->constant) != 1)
        return false;
    memcpy(number, v->constant->bytes, sizeof *number);
    return true;
}

bool is_rectifier(const node *n, float *top)
{
    float bottom = 0;
    *top = INFINITY;
    if (!node_is(n, "Relu") && !(node_is(n, "Clip") && scalar_of(node_input(n, 1), &bottom) &&
                                 (!node_input(n, 2) || scalar_of(node_input(n, 2), top))))
        return false;
    return bottom == 0 && *top > 0 && node_input(n, 0) && n->output_count == 1 && n->outputs[0];
}

value *rectified(value *v)
{
    float top = 0;
    const node *reader = value_only_reader(v);
    return is_rectifier(reader, &top) && reader->graph == v->graph ? reader->outputs[0] : v;
}

static bool follows_kernel(const node *n)
{
    float top = 0;
    const node *source = node_input(n, 0)->producer;
    return convolution_has_kernel(is_rectifier(source, &top) ? node_input(source, 0)->producer
                                                             : source);
}

static bool leads_to_kernel(const node *n)
{
    return convolution_has_kernel(value_only_reader(rectified(n->outputs[0])));
}

static bool takes_floats(const graph *g)
{
    for (size_t i = 0; i < g->inputs.count; i++) {
        if (g->inputs.items[i]->type == DTYPE_FLOAT32)
            return true;
    }
    return false;
}

/* One along a text's tokens, as DeBERTa has, is too small a part of the work to be worth rounding
 * its output. One that does little work must at least have its wider side in integers already. */
bool convolution_gains(const node *n)
{
    if (!convolution_has_kernel(n))
        return false;
    convolution c = convolution_of(n);
    if (!c.is_spatial && !takes_floats(n->graph->model->graph))
        return false;
    size_t inputs = c.channels * c.groups;
    if (is_depthwise(c))
        return follows_kernel(n) && leads_to_kernel(n);
    return c.filters * c.channels * c.taps >= LEAST_WORK * (inputs + c.filters) ||
           (inputs >= c.filters && follows_kernel(n)) ||
           (inputs <= c.filters && leads_to_kernel(n));
}
