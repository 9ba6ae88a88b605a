#include "measure/record.h"

#include <math.h>

#include "build/ops.h"
#include "ir/model.h"
#include "measure/totals.h"
#include "passes/pass.h"

/* The last two are NULL for a tap that gives only a peak. */
typedef struct tap {
    value *original;
    float peak;
    value *matrix;
    channel_statistics *channels;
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

static void tap_product(tapping *t, const node *original, const node *copy)
{
    weighted_product product = product_of(original);
    if (!product.matrix || product.depth == 0 || !(t->wishes.channels || t->wishes.histograms))
        return;
    tap made = {node_input(original, 0), .matrix = product.matrix};
    if (t->wishes.channels)
        made.channels = channels_of(t, product);
    if (t->wishes.histograms && !(made.histogram = arena_new(t->recording->memory, histogram, 1)))
        no_memory(t->builder.err);
    value *x = node_input(copy, 0);
    add_tap(t, made, x->producer && !value_is_output(x) ? x : op_unary(&t->builder, "Identity", x));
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
        tap_peak(&t, original->graph->inputs.items[i], copy->inputs.items[i]);
    for (const node *n = original->graph->first; n && twin; n = n->next, twin = b->before) {
        b->before = twin->next;
        tap_product(&t, n, twin);
        for (size_t i = 0; i < n->output_count; i++)
            tap_peak(&t, n->outputs[i], twin->outputs[i]);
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

static void add_outputs(recording *r, ndarray_list outputs, const ndarray *mask, bool peaks_only)
{
    for (size_t i = 0; i < r->taps.count; i++) {
        tap *t = &r->taps.items[i];
        if (!t->matrix) {
            float peak = *(const float *)outputs.items[i].data;
            t->peak = isnan(peak) ? INFINITY : fmaxf(t->peak, peak);
        } else if (!peaks_only) {
            add_rows(t, &outputs.items[i], mask);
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
        if (!t->matrix)
            t->original->statistics->peak = t->peak;
        if (t->histogram && t->histogram->reach > 0)
            t->original->statistics->histogram = t->histogram;
        if (has_rows)
            t->matrix->statistics->inputs = t->channels;
    }
    return true;
}
