#include "tasks/predict.h"

#include <inttypes.h>

#include "base/text.h"
#include "ir/signature.h"
#include "tasks/task.h"

typedef struct batch {
    const task_model *model;
    const token_list *texts;
    size_t count;
    ndarray size;         /* of every input: [rows, length] or [rows, choices, length] */
    size_t slots, length; /* a slot holds one text */
} batch;

/* What an input holds at one position; `t` is NULL in the padding. */
typedef int64_t input_reader(const task_model *m, const token *t, size_t position);

static int64_t read_id(const task_model *m, const token *t, size_t position)
{
    (void)position;
    int64_t pad = m->tokenizer ? tokenizer_pad_id(m->tokenizer) : 0;
    if (t)
        return t->id;
    return pad >= 0 && pad < m->limits.vocabulary ? pad : 0;
}

static int64_t read_mask(const task_model *m, const token *t, size_t position)
{
    (void)m;
    (void)position;
    return t != NULL;
}

/* A model with a single type is given that one for the second text too. */
static int64_t read_type(const task_model *m, const token *t, size_t position)
{
    (void)position;
    return t && t->type_id < m->limits.token_types ? t->type_id : 0;
}

static int64_t read_position(const task_model *m, const token *t, size_t position)
{
    (void)m;
    return t ? (int64_t)position : 0;
}

static input_reader *reader_for(const char *name, const ndarray *input)
{
    if (text_equal(name, "attention_mask"))
        return ndarray_is_numeric(input) ? read_mask : NULL;
    if (input->type != DTYPE_INT64 && input->type != DTYPE_INT32)
        return NULL;
    if (text_equal(name, "input_ids"))
        return read_id;
    if (text_equal(name, "position_ids"))
        return read_position;
    return text_equal(name, "token_type_ids") ? read_type : NULL;
}

bool text_input_is_known(const char *name, const ndarray *input)
{
    return reader_for(name, input) != NULL;
}

/* Slots that a fixed axis leaves over repeat the first text. */
static bool fill_input(const batch *in, arena *memory, ndarray *input, error *err)
{
    const task_model *m = in->model;
    input_reader *read = reader_for(signature_original_name(m->graph, input->name), input);
    if (!read || input->rank != in->size.rank)
        return fail(err, ERROR_UNSUPPORTED,
                    "the model's input %s is not one that %s makes from text\n"
                    "Those are input_ids, attention_mask, token_type_ids and position_ids, as "
                    "integers.",
                    input->name, m->task ? m->task->name : "a tokenizer");
    memcpy(input->dims, in->size.dims, sizeof input->dims);
    if (!ndarray_allocate(memory, input, err))
        return false;
    for (size_t slot = 0; slot < in->slots; slot++) {
        const token_list *text = &in->texts[slot < in->count ? slot : 0];
        for (size_t i = 0; i < in->length; i++)
            ndarray_set(input, slot * in->length + i,
                        (double)read(m, i < text->count ? &text->items[i] : NULL, i));
    }
    return true;
}

bool text_model_check_ids(const task_model *m, token_list text, error *err)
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

static bool has_expected_shape(const batch *in, const ndarray *output, bool per_token)
{
    int shared = in->size.rank - (per_token ? 0 : 1);
    return ndarray_is_real(output) && output->rank >= shared &&
           memcmp(output->dims, in->size.dims, (size_t)shared * sizeof(int64_t)) == 0;
}

/* Logits for every token and word would fill gigabytes, so some tasks keep only a few rows. */
static bool keeps_row(const batch *in, token_list text, size_t row)
{
    return !in->model->task->reads_masks_only || text.items[row].id == in->model->mask_id;
}

/* Copies one text's part of an output. */
static bool take_rows(const batch *in, arena *memory, const ndarray *output, size_t slot,
                      output_rows *taken, error *err)
{
    bool per_token = output->rank == in->model->task->token_rank;
    if (!has_expected_shape(in, output, per_token))
        return fail(err, ERROR_UNSUPPORTED, "the model's output %s is not what %s gives",
                    output->name, in->model->task->name);
    size_t width = 1;
    for (int i = in->size.rank - (per_token ? 0 : 1); i < output->rank; i++)
        width *= (size_t)output->dims[i];
    size_t rows = per_token ? in->texts[slot].count : 1;
    size_t kept = 0;
    for (size_t row = 0; row < rows; row++)
        kept += keeps_row(in, in->texts[slot], row);

    float *items = arena_new(memory, float, kept *width);
    const char *name = signature_original_name(in->model->graph, output->name);
    *taken = (output_rows){arena_strdup(memory, name), items, kept, width};
    if (!items || !taken->name)
        return fail_memory(err);
    size_t start = slot * (per_token ? in->length : 1) * width;
    for (size_t row = 0, next = 0; row < rows; row++) {
        if (keeps_row(in, in->texts[slot], row))
            ndarray_read_floats(output, start + width * row, width, items + width * next++);
    }
    return true;
}

/* Takes as many of the texts as the graph's fixed axes allow. A free axis grows to hold them all.
 */
static bool shape_batch(batch *in, size_t extra_padding, error *err)
{
    const task_model *m = in->model;
    ndarray_list inputs = session_inputs(m->session);
    in->size = (ndarray){.rank = m->task && m->task->has_choices ? 3 : 2};
    int last = in->size.rank - 1;
    int free_axis = -1;
    in->slots = 1;
    for (int i = 0; i <= last; i++) {
        int64_t fixed = inputs.count > 0 && i < inputs.items[0].rank ? inputs.items[0].dims[i] : -1;
        in->size.dims[i] = fixed > 0 || i == last ? fixed : 1;
        free_axis = fixed <= 0 && i < last ? i : free_axis;
        if (i < last && !checked_mul(in->slots, in->size.dims[i], &in->slots))
            return fail_memory(err);
    }
    if (free_axis >= 0) {
        in->size.dims[free_axis] = (int64_t)(round_up(in->count, in->slots) / in->slots);
        in->slots = round_up(in->count, in->slots);
    }
    in->count = min_size(in->count, in->slots);

    size_t longest = 0;
    for (size_t i = 0; i < in->count; i++)
        longest = max_size(longest, in->texts[i].count);
    if (in->size.dims[last] <= 0)
        in->size.dims[last] =
            (int64_t)max_size(longest, min_size(longest + extra_padding, (size_t)m->limits.length));
    in->length = (size_t)in->size.dims[last];
    return longest <= in->length ||
           fail(err, ERROR_INPUT, "the model takes only %zu tokens", in->length);
}

static bool fill_inputs(const batch *in, arena *memory, ndarray_list *inputs, error *err)
{
    *inputs = session_inputs(in->model->session);
    inputs->items = arena_copy(memory, inputs->items, inputs->count * sizeof(ndarray));
    if (!inputs->items)
        return fail_memory(err);
    for (size_t i = 0; i < inputs->count; i++) {
        if (!fill_input(in, memory, &inputs->items[i], err))
            return false;
    }
    return true;
}

bool text_model_feed(const task_model *m, arena *memory, const token_list *texts, size_t *count,
                     ndarray_list *inputs, error *err)
{
    batch in = {.model = m, .texts = texts, .count = *count};
    bool ok = shape_batch(&in, 0, err) && fill_inputs(&in, memory, inputs, err);
    *count = in.count;
    return ok;
}

static bool predict_batch(const batch *in, arena *memory, prediction *predictions, error *err)
{
    arena scratch = {0};
    ndarray_list outputs = {0};
    ndarray_list inputs = {0};
    bool ok = fill_inputs(in, &scratch, &inputs, err) &&
              session_run(in->model->session, &scratch, inputs, &outputs, err);
    for (size_t slot = 0; ok && slot < in->count; slot++) {
        output_rows *taken = arena_new(memory, output_rows, outputs.count);
        ok = taken || fail_memory(err);
        for (size_t i = 0; ok && i < outputs.count; i++)
            ok = take_rows(in, memory, &outputs.items[i], slot, &taken[i], err);
        predictions[slot] = (prediction){taken, outputs.count};
    }
    arena_free(&scratch);
    return ok;
}

bool predict(const task_model *m, arena *memory, const token_list *texts, size_t count,
             size_t extra_padding, prediction *predictions, error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!text_model_check_ids(m, texts[i], err))
            return false;
    }
    for (size_t done = 0; done < count;) {
        batch in = {.model = m, .texts = texts + done, .count = count - done};
        if (!shape_batch(&in, extra_padding, err) ||
            !predict_batch(&in, memory, predictions + done, err))
            return false;
        done += in.count;
    }
    return true;
}

const output_rows *prediction_output(const prediction *p, const char *name, size_t fallback)
{
    for (size_t i = 0; i < p->count; i++) {
        if (text_equal(p->outputs[i].name, name))
            return &p->outputs[i];
    }
    return fallback < p->count ? &p->outputs[fallback] : NULL;
}
