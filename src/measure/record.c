#include "measure/record.h"

#include <math.h>

#include "build/ops.h"
#include "ir/model.h"
#include "ir/statistics.h"

typedef struct tap {
    value *original;
    value_statistics *statistics;
} tap;

/* The graph reduces each value itself, since all of them would not fit in memory. */
static void tap_range(recording *r, builder *b, value *original, value *copy)
{
    if (!original || original->type != DTYPE_FLOAT32)
        return;
    value *sizes = op_unary(b, "Abs", copy);
    value *peak = build_op(b, "ReduceMax", VALUES(sizes), ATTRIBUTES(INT_ATTRIBUTE("keepdims", 0)));
    peak->type = DTYPE_FLOAT32;
    peak->shape = (shape){0};
    build_output(b, build_text(b, "recorded_%zu", r->taps.count), peak);
    tap made = {original, arena_new(r->memory, value_statistics, 1)};
    if (!made.statistics || !array_push(r->memory, &r->taps, made))
        no_memory(r->err);
}

bool recording_start(recording *r, model *plain, error *err)
{
    *r = (recording){plain->memory, err, model_clone(plain, err)};
    if (!r->tapped)
        return false;
    builder b;
    builder_start(&b, r->tapped, err);
    graph *copy = r->tapped->graph;
    graph_clear_outputs(copy);
    node *twin = copy->first;
    b.before = twin;
    for (size_t i = 0; i < copy->inputs.count; i++)
        tap_range(r, &b, plain->graph->inputs.items[i], copy->inputs.items[i]);
    for (const node *n = plain->graph->first; n && twin; n = n->next, twin = b.before) {
        b.before = twin->next;
        for (size_t i = 0; i < n->output_count; i++)
            tap_range(r, &b, n->outputs[i], twin->outputs[i]);
    }
    return !failed(err);
}

static bool record_sample(recording *r, const session *s, const workload *w, size_t index,
                          error *err)
{
    arena scratch = {0};
    ndarray_list inputs;
    ndarray_list outputs = {0};
    bool ok = workload_feed(w, s, index, &scratch, &inputs, err) &&
              session_run(s, &scratch, inputs, &outputs, err);
    for (size_t i = 0; ok && i < r->taps.count; i++) {
        float peak = *(const float *)outputs.items[i].data;
        value_statistics *totals = r->taps.items[i].statistics;
        totals->peak = isnan(peak) ? INFINITY : fmaxf(totals->peak, peak);
    }
    arena_free(&scratch);
    return ok;
}

bool recording_run(recording *r, const session *s, const workload *w, const progress *listener,
                   error *err)
{
    for (size_t i = 0; i < w->count; i++) {
        if (!record_sample(r, s, w, i, err) ||
            !progress_report(listener, PROGRESS_CALIBRATE, "fp32", i + 1, w->count, err))
            return false;
    }
    for (size_t i = 0; i < r->taps.count; i++)
        r->taps.items[i].original->statistics = r->taps.items[i].statistics;
    return true;
}
