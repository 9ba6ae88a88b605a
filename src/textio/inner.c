#include "textio/inner.h"

#include <inttypes.h>

#include "base/text.h"
#include "ir/model.h"
#include "ir/signature.h"
#include "ops/infer.h"
#include "passes/upgrade.h"
#include "tasks/task.h"
#include "textio/vectors.h"

static const char *original_name(const inner_model *inner, const value *v)
{
    return signature_original_name(inner->text.graph, v->name);
}

static bool note_input(inner_model *inner, const value *v, error *err)
{
    const char *name = original_name(inner, v);
    if (!text_input_is_known(name, &(ndarray){.type = v->type}) ||
        (v->shape.rank != 2 && v->shape.rank != RANK_UNKNOWN))
        return fail(err, ERROR_UNSUPPORTED,
                    "the model's input %s is not one that %s makes from text\n"
                    "Those are input_ids, attention_mask, token_type_ids and position_ids, as "
                    "integers of the shape [batch, sequence].",
                    v->name, inner->text.task->name);
    inner->has_mask |= text_equal(name, "attention_mask");
    int64_t *fixed[] = {&inner->batch, &inner->length};
    for (int axis = 0; axis < v->shape.rank; axis++) {
        dim d = v->shape.dims[axis];
        if (d.known && d.size > 0)
            *fixed[axis] = d.size;
    }
    return true;
}

static bool note_inputs(inner_model *inner, const graph *g, error *err)
{
    bool has_ids = false;
    for (size_t i = 0; i < g->inputs.count; i++) {
        if (!note_input(inner, g->inputs.items[i], err))
            return false;
        has_ids |= text_equal(original_name(inner, g->inputs.items[i]), "input_ids");
    }
    if (inner->length > 0 && inner->length < inner->text.limits.length)
        inner->text.limits.length = inner->length;
    return has_ids || fail(err, ERROR_UNSUPPORTED, "the model has no input called input_ids");
}

/* ONNX Runtime shares buffers between values whose symbols agree. The file's own may be stale, or
 * be "batch_size" where the rows are now windows, so all are worked out again from two new ones. */
static bool renew_shapes(const inner_model *inner, model *m, error *err)
{
    const graph *g = m->graph;
    dim rows = inner->batch ? dim_number(inner->batch) : dim_symbol("model_rows");
    dim columns = inner->length ? dim_number(inner->length) : dim_symbol("model_columns");
    for (size_t i = 0; i < g->inputs.count; i++)
        g->inputs.items[i]->shape = (shape){2, {rows, columns}};
    for (size_t i = 0; i < g->outputs.count; i++) {
        value *v = g->outputs.items[i]->value;
        for (int axis = 0; v->producer && axis < v->shape.rank; axis++)
            v->shape.dims[axis] = DIM_UNKNOWN;
    }
    m->declared_outputs = (map){0};
    return model_infer(m, err);
}

bool inner_prepare(inner_model *inner, const model *original, const task_model *m, int64_t opset,
                   error *err)
{
    model *copy = model_clone(original, err);
    *inner = (inner_model){.text = *m};
    inner->text.graph = copy;
    return copy && note_inputs(inner, copy->graph, err) && renew_shapes(inner, copy, err) &&
           model_upgrade(copy, opset, err);
}

/* Appends `fill` to each row, up to the model's fixed length. */
static value *padded(builder *b, value *x, value *pads, int64_t fill)
{
    return build_op(b, "Pad", VALUES(x, pads, build_int(b, fill)), NO_ATTRIBUTES);
}

/* What tasks/predict.c feeds. */
static value *input_for(const inner_run *run, const char *name)
{
    builder *b = run->b;
    const task_model *m = &run->inner->text;
    graph_rows rows = run->rows;
    if (text_equal(name, "attention_mask"))
        return rows.mask;
    if (text_equal(name, "position_ids"))
        return op_mul(b, rows.mask, op_indices(b, rows.mask, 1));
    if (text_equal(name, "token_type_ids")) {
        value *exists = vec_wide(b, vec_with(b, "Less", rows.types, m->limits.token_types));
        return op_mul(b, op_mul(b, rows.types, exists), rows.mask);
    }
    /* Padding is 0 where the model has no embedding for the tokenizer's own. */
    int64_t pad = tokenizer_pad_id(m->tokenizer);
    return pad < m->limits.vocabulary ? rows.ids : op_mul(b, rows.ids, rows.mask);
}

static void run_model(inner_run *run)
{
    builder *b = run->b;
    const model *m = run->inner->text.graph;
    const graph *g = m->graph;
    value **inputs = arena_new(m->memory, value *, g->inputs.count);
    run->outputs = arena_new(m->memory, value *, g->outputs.count);
    if (!inputs || !run->outputs) {
        no_memory(b->err);
        return;
    }
    for (size_t i = 0; i < g->inputs.count; i++) {
        const value *wanted = g->inputs.items[i];
        inputs[i] = op_cast(b, input_for(run, original_name(run->inner, wanted)), wanted->type);
        inputs[i]->shape = wanted->shape;
    }
    if (!failed(b->err))
        model_insert(m, b->graph, inputs, run->outputs, b->err);
}

/* NULL if there is none. */
static value *find_output(const inner_run *run, const char *name, size_t fallback)
{
    const graph *g = run->inner->text.graph->graph;
    if (failed(run->b->err))
        return NULL;
    for (size_t i = 0; i < g->outputs.count; i++) {
        if (text_equal(original_name(run->inner, g->outputs.items[i]->value), name))
            return run->outputs[i];
    }
    return fallback < g->outputs.count ? run->outputs[fallback] : NULL;
}

int inner_output_rank(const inner_run *run, const char *name, size_t fallback)
{
    const value *v = find_output(run, name, fallback);
    return v ? v->shape.rank : RANK_UNKNOWN;
}

value *inner_output(const inner_run *run, const char *name, size_t fallback, int rank, size_t width)
{
    builder *b = run->b;
    const char *task_name = run->inner->text.task->name;
    value *v = find_output(run, name, fallback);
    if (!v) {
        error_set(b->err, ERROR_INPUT, "the model has no output %s, which %s needs", name,
                  task_name);
        return &b->poison;
    }
    dim last = shape_from_end(&v->shape, -1);
    if (!ndarray_is_real(&(ndarray){.type = v->type}) ||
        (v->shape.rank != rank && v->shape.rank != RANK_UNKNOWN))
        error_set(b->err, ERROR_INPUT, "the model's output %s is not what %s gives", v->name,
                  task_name);
    else if (width > 0 && last.known && last.size != (int64_t)width)
        error_set(b->err, ERROR_INPUT,
                  "the model's output %s has %" PRId64 " classes, but the config has %zu labels",
                  v->name, last.size, width);
    v = op_cast(b, v, DTYPE_FLOAT32);
    if (v->shape.rank == RANK_UNKNOWN)
        v->shape = (shape){.rank = rank};
    return v;
}

/* Not left to the framing, since windows may be shorter than the fixed length. */
graph_rows inner_pad_rows(builder *b, const inner_model *inner, graph_rows rows)
{
    if (!inner->length)
        return rows;
    value *spare = op_unary(b, "Shape", rows.ids);
    spare = op_sub(b, build_ints(b, INTS(inner->length)), op_slice(b, spare, 0, 1, 2));
    value *pads = op_concat(b, VALUES(build_ints(b, INTS(0, 0, 0)), spare), 0);
    int32_t pad_id = tokenizer_pad_id(inner->text.tokenizer);
    rows.ids = padded(b, rows.ids, pads, pad_id < 0 ? 0 : pad_id);
    value **zeros[] = {&rows.mask, &rows.types, &rows.from, &rows.to};
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        *zeros[i] = padded(b, *zeros[i], pads, 0);
    value **nones[] = {&rows.sequences, &rows.words, &rows.positions};
    for (size_t i = 0; i < COUNT_OF(nones); i++)
        *nones[i] = padded(b, *nones[i], pads, -1);
    return rows;
}

/* The rows of one round, with only the padding that they need. A fixed batch is filled up with the
 * last row. */
static graph_rows take_rows(builder *b, const inner_model *inner, graph_rows all, value *round)
{
    int64_t step = inner->batch ? inner->batch : 1;
    value *chosen = vec_range(b, build_int(b, step));
    chosen = op_add(b, chosen, vec_with(b, "Mul", round, step));
    chosen = op_binary(b, "Min", chosen, vec_with(b, "Sub", vec_count(b, all.owners), 1));
    value *ends = op_reduce(b, "ReduceSum", op_gather(b, all.mask, chosen, 0), 1);
    ends = vec_with(b, "Max", op_squeeze(b, op_reduce(b, "ReduceMax", ends, 0), 0), 1);
    value *starts = build_ints(b, INTS(0));
    value *axes = build_ints(b, INTS(1));
    graph_rows some = all;
    value **fields[] = {&some.ids,  &some.mask, &some.types, &some.sequences,
                        &some.from, &some.to,   &some.words, &some.positions};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = op_gather(b, *fields[i], chosen, 0);
        if (!inner->length)
            *fields[i] =
                build_op(b, "Slice", VALUES(*fields[i], starts, ends, axes), NO_ATTRIBUTES);
        /* No shape rule sees through the tokenizer's loops, and the readers rely on the rank. */
        (*fields[i])->shape = (shape){.rank = 2};
    }
    some.owners = op_gather(b, all.owners, chosen, 0);
    return some;
}

static void run_in_rounds(inner_run *run, run_reader *read, value **results, size_t count)
{
    builder *b = run->b;
    int64_t step = run->inner->batch ? run->inner->batch : 1;
    value *rows = op_unary(b, "Shape", run->rows.owners);
    value *rounds = vec_with(b, "Div", vec_with(b, "Add", op_squeeze(b, rows, 0), step - 1), step);
    loop l = loop_begin(b, rounds, NULL, NO_VALUES);
    run->rows = take_rows(b, run->inner, run->rows, l.round);
    run_model(run);
    read(run, results);
    loop_end(b, &l, NULL, NO_VALUES, (value_list){results, count});
    for (size_t i = 0; i < count; i++) {
        int rank = results[i]->shape.rank;
        l.values[i]->type = results[i]->type;
        l.values[i]->shape = (shape){.rank = rank + 1};
        /* From [rounds, step] or [rounds, step, width]. */
        value *joined = rank == 1 ? op_reshape(b, l.values[i], INTS(-1))
                                  : build_op(b, "Flatten", VALUES(l.values[i]),
                                             ATTRIBUTES(INT_ATTRIBUTE("axis", 2)));
        value *start = build_ints(b, INTS(0));
        results[i] = build_op(b, "Slice", VALUES(joined, start, rows), NO_ATTRIBUTES);
    }
}

void inner_run_rows(builder *b, const inner_model *inner, graph_rows rows, bool singly,
                    run_reader *read, value **results, size_t count)
{
    inner_run run = {b, inner, rows};
    value *dims = op_unary(b, "Shape", run.rows.ids);
    run.length = op_gather(b, dims, build_int(b, 1), 0);
    /* A text's answer must not depend on how long its neighbours are. */
    bool minds_padding = !inner->has_mask || inner->text.limits.reads_padding;
    if (singly || inner->batch || (minds_padding && !inner->length)) {
        run_in_rounds(&run, read, results, count);
    } else {
        run_model(&run);
        read(&run, results);
    }
}
