#include "measure/record.h"

#include <math.h>

#include "build/ops.h"
#include "ir/model.h"
#include "measure/totals.h"
#include "passes/pass.h"
#include "precision/convolution.h"

typedef enum tap_kind { TAP_PEAK, TAP_ROWS, TAP_PLANES } tap_kind;

typedef struct tap {
    value *original;
    tap_kind kind;
    float peak;
    value *matrix; /* that the rows are multiplied with */
    channel_statistics *channels;
    plane_statistics *planes;
    histogram *histogram;
} tap;

typedef struct tapping {
    recording *recording;
    recording_wishes wishes;
    builder builder;
    value_notes channels; /* by the original's matrices, which layers may share */
} tapping;

static void add_tap(tapping *t, tap made, value *output)
{
    recording *r = t->recording;
    build_output(&t->builder, build_text(&t->builder, "recorded_%zu", r->taps.count), output);
    if (!array_push(r->memory, &r->taps, made))
        no_memory(r->err);
}

/* The graph reduces each value itself, since all of them would not fit in memory. */
static void tap_peak(tapping *t, value *original, value *copy)
{
    if (!t->wishes.peaks || !original || original->type != DTYPE_FLOAT32)
        return;
    builder *b = &t->builder;
    value *sizes = op_unary(b, "Abs", copy);
    value *peak = build_op(b, "ReduceMax", VALUES(sizes), ATTRIBUTES(INT_ATTRIBUTE("keepdims", 0)));
    peak->shape = (shape){0};
    add_tap(t, (tap){original}, peak);
}

static channel_statistics *channels_of(tapping *t, weighted_product product)
{
    channel_statistics *const *known = notes_get(&t->channels, product.matrix);
    if (known) /* A matrix that is used both ways round is studied as it was met first. */
        return (*known)->channels == product.depth ? *known : NULL;
    channel_statistics *made = channels_new(t->recording->memory, product.depth);
    if (!made)
        return no_memory(t->builder.err);
    notes_put(&t->builder, &t->channels, product.matrix, (void *)&made, sizeof(void *));
    return made;
}

static void tap_whole(tapping *t, tap made, value *x)
{
    add_tap(t, made, x->producer && !value_is_output(x) ? x : op_unary(&t->builder, "Identity", x));
}

static void tap_product(tapping *t, const node *original, const node *copy)
{
    weighted_product product = product_of(original);
    if (!product.matrix || product.depth == 0 || !(t->wishes.channels || t->wishes.histograms))
        return;
    tap made = {node_input(original, 0), TAP_ROWS, .matrix = product.matrix};
    if (t->wishes.channels)
        made.channels = channels_of(t, product);
    if (t->wishes.histograms && !(made.histogram = arena_new(t->recording->memory, histogram, 1)))
        no_memory(t->builder.err);
    tap_whole(t, made, node_input(copy, 0));
}

/* How many channels the convolutions that read `v` want to know of, or 0. */
static size_t planes_wanted(const tapping *t, const value *v)
{
    for (const use *u = v->uses; u; u = u->next) {
        convolution c = convolution_of(u->node);
        if (c.is_spatial || (t->wishes.sequences && convolution_gains(u->node)))
            return c.channels * c.groups;
    }
    return 0;
}

/* Whether an integer convolution would round `v`, as its input or its result. */
static bool needs_range(value *v)
{
    for (const use *u = v->uses; u; u = u->next) {
        if (convolution_gains(u->node))
            return true;
    }
    float top = 0;
    value *given = is_rectifier(v->producer, &top) ? node_input(v->producer, 0) : v;
    return convolution_gains(given->producer) && rectified(given) == v;
}

static void tap_planes(tapping *t, value *original, value *copy)
{
    size_t channels = original && t->wishes.channels ? planes_wanted(t, original) : 0;
    bool has_range = original && t->wishes.histograms && needs_range(original);
    tap made = {original, TAP_PLANES};
    if ((channels > 0 && !(made.planes = planes_new(t->recording->memory, channels))) ||
        (has_range && !(made.histogram = arena_new(t->recording->memory, histogram, 1))))
        no_memory(t->builder.err);
    if (made.planes || made.histogram)
        tap_whole(t, made, copy);
}

static void tap_value(tapping *t, value *original, value *copy)
{
    tap_peak(t, original, copy);
    tap_planes(t, original, copy);
}

bool recording_start(recording *r, model *original, const signature *ports, recording_wishes wishes,
                     error *err)
{
    *r = (recording){original->memory, err, model_clone(original, err)};
    if (!r->tapped || (ports && !signature_finish(ports, r->tapped, err)))
        return false;
    tapping t = {r, wishes};
    builder *b = &t.builder;
    builder_start(b, r->tapped, err);
    graph *copy = r->tapped->graph;
    graph_clear_outputs(copy);
    node *twin = copy->first;
    b->before = twin;
    for (size_t i = 0; i < copy->inputs.count; i++)
        tap_value(&t, original->graph->inputs.items[i], copy->inputs.items[i]);
    for (const node *n = original->graph->first; n && twin; n = n->next, twin = b->before) {
        b->before = twin->next;
        tap_product(&t, n, twin);
        for (size_t i = 0; i < n->output_count; i++)
            tap_value(&t, n->outputs[i], twin->outputs[i]);
    }
    return pass_run(&pass_remove_dead, r->tapped, err);
}

/* Rows are positions if they are as many as the mask has, whatever axes they come in. */
static void add_rows(const tap *t, const ndarray *x, const ndarray *mask)
{
    size_t width = x->rank > 0 ? (size_t)x->dims[x->rank - 1] : 0;
    size_t rows = width > 0 ? ndarray_count(x) / width : 0;
    bool has_positions = mask && rows == ndarray_count(mask);
    const kernels *k = kernels_best();
    for (size_t i = 0; i < rows; i++) {
        const float *row = (const float *)x->data + i * width;
        if ((has_positions && ndarray_get(mask, i) == 0) || !k->all_finite(row, width))
            continue;
        if (t->channels && t->channels->channels == width)
            channels_add(t->channels, row);
        if (t->histogram)
            histogram_add(t->histogram, row, width);
    }
}

static void add_planes(const tap *t, const ndarray *x)
{
    size_t count = x->rank > 2 ? ndarray_count(x) : 0;
    size_t per_sample = count > 0 ? count / (size_t)x->dims[0] : 0;
    for (size_t done = 0; done < count; done += per_sample) {
        const float *items = (const float *)x->data + done;
        if (!kernels_best()->all_finite(items, per_sample))
            continue;
        if (t->planes && t->planes->channels == (size_t)x->dims[1])
            planes_add(t->planes, items, per_sample / t->planes->channels);
        if (t->histogram)
            histogram_add_sample(t->histogram, items, per_sample);
    }
}

static void add_outputs(recording *r, ndarray_list outputs, const ndarray *mask, bool peaks_only)
{
    for (size_t i = 0; i < r->taps.count; i++) {
        tap *t = &r->taps.items[i];
        if (t->kind == TAP_PEAK) {
            float peak = *(const float *)outputs.items[i].data;
            t->peak = isnan(peak) ? INFINITY : fmaxf(t->peak, peak);
        } else if (!peaks_only && t->kind == TAP_ROWS) {
            add_rows(t, &outputs.items[i], mask);
        } else if (!peaks_only) {
            add_planes(t, &outputs.items[i]);
        }
    }
}

bool recording_run(recording *r, const session *s, const workload *w, bool peaks_only,
                   const progress *listener, error *err)
{
    bool ok = true;
    for (size_t done = 0, taken = 0; ok && done < w->count; done += taken) {
        arena scratch = {0};
        ndarray_list inputs;
        ndarray_list outputs;
        ok = progress_report(listener, PROGRESS_CALIBRATE, w->origin, done, w->count, err) &&
             workload_feed_batch(w, s, done, &taken, &scratch, &inputs, err) &&
             session_run(s, &scratch, inputs, &outputs, err);
        if (ok)
            add_outputs(r, outputs, workload_mask(w, inputs), peaks_only);
        arena_free(&scratch);
    }
    return ok;
}

/* Clones share statistics, so they are copied before they are added to. */
static value_statistics *own_statistics(recording *r, value *v)
{
    value_statistics unknown = {.peak = NAN};
    v->statistics = arena_copy(r->memory, v->statistics ? v->statistics : &unknown, sizeof unknown);
    return v->statistics ? v->statistics : no_memory(r->err);
}

bool recording_finish(recording *r)
{
    for (const tap *t = r->taps.items; t != r->taps.items + r->taps.count; t++) {
        bool has_rows = t->channels && t->channels->rows > 0;
        if (!own_statistics(r, t->original) || (has_rows && !own_statistics(r, t->matrix)))
            return false;
        if (t->kind == TAP_PEAK)
            t->original->statistics->peak = t->peak;
        if (t->planes && t->planes->samples > 0)
            t->original->statistics->planes = t->planes;
        if (t->histogram && t->histogram->reach > 0)
            t->original->statistics->histogram = t->histogram;
        if (has_rows)
            t->matrix->statistics->inputs = t->channels;
    }
    return true;
}
