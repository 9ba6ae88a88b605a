#include "tasks/predict.h"

#include <inttypes.h>

#include "base/text.h"
#include "tasks/task.h"

typedef struct batch {
    const text_model *model;
    const token_list *texts;
    size_t count, length;
} batch;

/* What an input holds at one position; `t` is NULL in the padding. */
typedef int64_t input_reader(const text_model *m, const token *t);

static int64_t read_id(const text_model *m, const token *t)
{
    int64_t pad = m->tokenizer ? tokenizer_pad_id(m->tokenizer) : 0;
    if (t)
        return t->id;
    return pad >= 0 && pad < m->limits.vocabulary ? pad : 0;
}

static int64_t read_mask(const text_model *m, const token *t)
{
    (void)m;
    return t != NULL;
}

/* A model with a single type is given that one for the second text too. */
static int64_t read_type(const text_model *m, const token *t)
{
    return t && t->type_id < m->limits.token_types ? t->type_id : 0;
}

static input_reader *reader_for(const ndarray *input)
{
    if (input->type != DTYPE_INT64 || input->rank != 2)
        return NULL;
    if (text_equal(input->name, "input_ids"))
        return read_id;
    if (text_equal(input->name, "attention_mask"))
        return read_mask;
    return text_equal(input->name, "token_type_ids") ? read_type : NULL;
}

static bool fill_input(const batch *in, arena *memory, ndarray *input, error *err)
{
    input_reader *read = reader_for(input);
    if (!read)
        return fail(err, ERROR_UNSUPPORTED,
                    "the model's input %s cannot be made from text\n"
                    "Those that can are input_ids, attention_mask and token_type_ids, as int64.",
                    input->name);
    int64_t *items = arena_new(memory, int64_t, in->count * in->length);
    if (!items)
        return fail_memory(err);
    for (size_t row = 0; row < in->count; row++) {
        const token_list *text = &in->texts[row];
        for (size_t i = 0; i < in->length; i++)
            items[row * in->length + i] = read(in->model, i < text->count ? &text->items[i] : NULL);
    }
    input->dims[0] = (int64_t)in->count;
    input->dims[1] = (int64_t)in->length;
    input->data = items;
    return true;
}

bool text_model_check_ids(const text_model *m, token_list text, error *err)
{
    for (size_t i = 0; i < text.count; i++) {
        if (text.items[i].id >= m->limits.vocabulary)
            return fail(err, ERROR_INPUT,
                        "the tokenizer gives the id %" PRId32 ", but the model has only %" PRId64
                        " embeddings\nIt belongs to another model, or tokens were added without "
                        "resizing the embeddings.",
                        text.items[i].id, m->limits.vocabulary);
    }
    return text.count > 0 || fail(err, ERROR_INPUT, "the text has no tokens");
}

/* Copies one text's part of an output. */
static bool take_rows(const batch *in, arena *memory, const ndarray *output, size_t row,
                      output_rows *taken, error *err)
{
    bool per_token = output->rank == in->model->task->token_rank;
    if (output->type != DTYPE_FLOAT32 || output->rank < 1 ||
        output->dims[0] != (int64_t)in->count ||
        (per_token && output->dims[1] != (int64_t)in->length))
        return fail(err, ERROR_UNSUPPORTED, "the model's output %s is not what %s gives",
                    output->name, in->model->task->name);
    *taken = (output_rows){.rows = per_token ? in->texts[row].count : 1, .width = 1};
    for (int i = per_token ? 2 : 1; i < output->rank; i++)
        taken->width *= (size_t)output->dims[i];
    const float *start =
        (const float *)output->data + row * (per_token ? in->length : 1) * taken->width;
    taken->items = arena_copy(memory, start, taken->rows * taken->width * sizeof(float));
    taken->name = arena_strdup(memory, output->name);
    return (taken->items && taken->name) || fail_memory(err);
}

static bool run_batch(const batch *in, arena *scratch, ndarray_list *outputs, error *err)
{
    ndarray_list inputs = session_inputs(in->model->session);
    inputs.items = arena_copy(scratch, inputs.items, inputs.count * sizeof(ndarray));
    if (!inputs.items)
        return fail_memory(err);
    for (size_t i = 0; i < inputs.count; i++) {
        if (!fill_input(in, scratch, &inputs.items[i], err))
            return false;
    }
    return session_run(in->model->session, scratch, inputs, outputs, err);
}

bool predict(const text_model *m, arena *memory, const token_list *texts, size_t count,
             size_t extra_padding, prediction *predictions, error *err)
{
    batch in = {.model = m, .texts = texts, .count = count};
    for (size_t row = 0; row < count; row++) {
        if (!text_model_check_ids(m, texts[row], err))
            return false;
        in.length = max_size(in.length, texts[row].count);
    }
    in.length = max_size(in.length, min_size(in.length + extra_padding, (size_t)m->limits.length));

    arena scratch = {0};
    ndarray_list outputs = {0};
    bool ok = run_batch(&in, &scratch, &outputs, err);
    for (size_t row = 0; ok && row < count; row++) {
        output_rows *taken = arena_new(memory, output_rows, outputs.count);
        ok = taken || fail_memory(err);
        for (size_t i = 0; ok && i < outputs.count; i++)
            ok = take_rows(&in, memory, &outputs.items[i], row, &taken[i], err);
        predictions[row] = (prediction){taken, outputs.count};
    }
    arena_free(&scratch);
    return ok;
}

const output_rows *prediction_output(const prediction *p, const char *name, size_t fallback)
{
    for (size_t i = 0; i < p->count; i++) {
        if (text_equal(p->outputs[i].name, name))
            return &p->outputs[i];
    }
    return fallback < p->count ? &p->outputs[fallback] : NULL;
}
