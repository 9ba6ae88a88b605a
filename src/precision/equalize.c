/* Smoothing for convolutions (Nagel et al. 2019). ReLUs, pools and sums keep channels apart and let
 * a positive factor through. So where only those lie between convolutions, a channel can be divided
 * in all the filters that make it and multiplied in all that read it, at no cost. */
#include <math.h>

#include "base/sorting.h"
#include "base/text.h"
#include "precision/absorb.h"
#include "precision/convolution.h"
#include "precision/quantizer.h"
#include "precision/selection.h"
#include "tensor/folds.h"

/* A channel that was quiet in the samples may not be so in others. */
static const double least_share = 0.1;

/* Values whose channels must all have the same factors, and the nodes at their edge. */
typedef struct stream {
    size_t channels;
    int rank;
    bool is_closed; /* nothing else makes or reads them */
    ARRAY(value *) values;
    ARRAY(node *) makers, readers, means;
} stream;

typedef struct equalizer {
    const quantize_plan *plan;
    value_notes seen;
} equalizer;

static bool lets_factors_through(const node *n)
{
    return n && n->domain[0] == '\0' && n->output_count == 1 &&
           text_in(n->op, TEXTS("Relu", "LeakyRelu", "MaxPool", "AveragePool", "Add"));
}

static bool owns_weights(const node *n)
{
    convolution c = convolution_of(n);
    return c.weights && value_only_reader(c.weights) == n;
}

static void include(builder *b, equalizer *e, stream *s, value *v)
{
    if (!v || v->graph != b->graph || v->shape.rank != s->rank ||
        !dim_is(v->shape.dims[1], (int64_t)s->channels)) {
        s->is_closed = false;
    } else if (!notes_get(&e->seen, v)) {
        notes_put_value(b, &e->seen, v, v);
        if (!array_push(b->model->memory, &s->values, v))
            no_memory(b->err);
    }
}

static void follow_reader(builder *b, equalizer *e, stream *s, node *n)
{
    arena *memory = b->model->memory;
    convolution c = convolution_of(n);
    bool is_here = n && n->graph == b->graph;
    bool ok = true;
    if (is_here && lets_factors_through(n))
        include(b, e, s, n->outputs[0]);
    else if (is_here && owns_weights(n) && (c.groups == 1 || is_depthwise(c)) &&
             c.groups * c.channels == s->channels)
        ok = array_push(memory, &s->readers, n);
    else if (is_here && node_is(n, "GlobalAveragePool") && n->output_count == 1 && n->outputs[0])
        ok = array_push(memory, &s->means, n);
    else if (!node_is(n, "Shape"))
        s->is_closed = false;
    if (!ok)
        no_memory(b->err);
}

static void follow(builder *b, equalizer *e, stream *s, const value *v)
{
    node *maker = v->producer;
    if (lets_factors_through(maker)) {
        for (size_t i = 0; i < maker->input_count; i++)
            include(b, e, s, node_input(maker, i));
    } else if (!owns_weights(maker) || convolution_of(maker).filters != s->channels) {
        s->is_closed = false;
    } else if (!array_push(b->model->memory, &s->makers, maker)) {
        no_memory(b->err);
    }
    for (const use *u = v->uses; u; u = u->next)
        follow_reader(b, e, s, u->node);
}

static int input_axis(const node *reader)
{
    return is_depthwise(convolution_of(reader)) ? 0 : 1;
}

/* Makes them shares of their median, none below the least. False if that is not positive. */
static bool against_median(double *sizes, size_t count, double *scratch)
{
    for (size_t c = 0; c < count; c++) {
        if (!isfinite(sizes[c]))
            return false;
        scratch[c] = sizes[c];
    }
    sort_doubles(scratch, count);
    double median = scratch[count / 2];
    for (size_t c = 0; median > 0 && c < count; c++)
        sizes[c] = fmin(fmax(sizes[c] / median, least_share), 1e6);
    return median > 0;
}

/* Raises each channel's size to what this reader's input has, between its peak and its root mean
 * square, and adds its share of the reader's squared weights. */
static bool measure(builder *b, const node *reader, size_t count, double *sizes, double *shares,
                    double *scratch)
{
    const plane_statistics *x = planes_of(node_input(reader, 0), count);
    for (size_t c = 0; c < count; c++)
        scratch[c] = 0;
    if (!x ||
        !tensor_sum_squares(node_input(reader, 1)->constant, input_axis(reader), scratch, b->err))
        return false;
    double total = 1e-300;
    for (size_t c = 0; c < count; c++)
        total += scratch[c];
    for (size_t c = 0; c < count; c++) {
        const plane_totals *p = &x->items[c];
        sizes[c] = fmax(sizes[c], sqrt(p->peak * sqrt(p->squares / (double)x->samples)));
        /* A depthwise filter has its own scale, so its size does not matter. */
        shares[c] += input_axis(reader) == 0 ? 1 / (double)count : scratch[c] / total;
    }
    return true;
}

/* Half of each channel's unevenness goes to the weights. NULL if too little is known. */
static const float *find_factors(builder *b, const stream *s)
{
    size_t count = s->channels;
    double *sizes = arena_new(b->model->memory, double, 3 * count);
    float *factors = arena_new(b->model->memory, float, count);
    if (!sizes || !factors)
        return no_memory(b->err);
    double *weights = sizes + count;
    double *scratch = weights + count;
    for (size_t i = 0; i < s->readers.count; i++) {
        if (!measure(b, s->readers.items[i], count, sizes, weights, scratch))
            return NULL;
    }
    for (size_t c = 0; c < count; c++)
        weights[c] = sqrt(weights[c]);
    if (!against_median(sizes, count, scratch) || !against_median(weights, count, scratch))
        return NULL;
    for (size_t c = 0; c < count; c++)
        factors[c] = (float)sqrt(sizes[c] / weights[c]);
    return factors;
}

static void scale_input(builder *b, node *n, size_t input, int axis, const float *factors,
                        bool divide)
{
    const value *original = node_input(n, input);
    value *made = original ? scaled_constant(b, original, axis, factors, divide) : NULL;
    if (made && !failed(b->err))
        node_set_input(n, input, made);
}

/* Clones share statistics, so the value gets new ones. */
static void divide_statistics(builder *b, value *v, const float *factors, size_t count)
{
    arena *memory = b->model->memory;
    const plane_statistics *old = planes_of(v, count);
    if (!old)
        return;
    value_statistics *all = arena_copy(memory, v->statistics, sizeof *all);
    plane_statistics *planes = arena_copy(memory, old, sizeof *old);
    plane_totals *items = arena_new(memory, plane_totals, count);
    if (!all || !planes || !items) {
        no_memory(b->err);
        return;
    }
    for (size_t c = 0; c < count; c++) {
        const plane_totals *p = &old->items[c];
        double factor = factors[c];
        items[c] =
            (plane_totals){p->peak / factor, p->means / factor, p->squares / factor / factor};
    }
    planes->items = items;
    all->planes = planes;
    v->statistics = all;
}

/* After a pool over the whole picture, a Mul costs next to nothing. */
static void restore_means(builder *b, const stream *s, node *pool, const float *factors)
{
    extent size = {.rank = s->rank - 1};
    for (int axis = 0; axis < size.rank; axis++)
        size.dims[axis] = axis == 0 ? (int64_t)s->channels : 1;
    node *cursor = b->before;
    b->before = pool;
    b->module = pool->module;
    value *restoring =
        build_constant(b, build_text(b, "%s.smoothing", pool->module),
                       tensor_from_bytes(b->model->memory, DTYPE_FLOAT32, size, factors, b->err));
    value *means = op_unary(b, "GlobalAveragePool", node_input(pool, 0));
    pass_replace(b, pool->outputs[0], op_mul(b, means, restoring));
    b->before = cursor;
}

static void rescale(builder *b, const stream *s, const float *factors)
{
    for (size_t i = 0; i < s->makers.count; i++) {
        scale_input(b, s->makers.items[i], 1, 0, factors, true);
        scale_input(b, s->makers.items[i], 2, 0, factors, true);
    }
    for (size_t i = 0; i < s->readers.count; i++)
        scale_input(b, s->readers.items[i], 1, input_axis(s->readers.items[i]), factors, false);
    for (size_t i = 0; i < s->values.count; i++)
        divide_statistics(b, s->values.items[i], factors, s->channels);
    for (size_t i = 0; i < s->means.count; i++)
        restore_means(b, s, s->means.items[i], factors);
}

static void rewrite(builder *b, node *n, void *state)
{
    equalizer *e = state;
    convolution c = convolution_of(n);
    if (!c.is_spatial || !plan_allows_convolution(e->plan, n))
        return;
    stream s = {c.channels * c.groups, c.weights->constant->size.rank, true};
    include(b, e, &s, node_input(n, 0));
    for (size_t i = 0; i < s.values.count && !failed(b->err); i++)
        follow(b, e, &s, s.values.items[i]);
    bool can = s.is_closed && s.readers.count > 0 && !failed(b->err);
    const float *factors = can ? find_factors(b, &s) : NULL;
    if (factors)
        rescale(b, &s, factors);
}

bool equalize_convolutions(model *m, const quantize_plan *plan, error *err)
{
    static const pass equalize = {.name = "equalize", .rewrite = rewrite};
    return pass_run_with(&equalize, m, &(equalizer){plan}, err);
}
