#include "tasks/media.h"

#include <inttypes.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "ir/signature.h"
#include "tasks/task.h"

enum { LONGEST_SECONDS = 30 };

bool media_describe(task_model *m, source *s, const char *model_type)
{
    json preprocessor = preprocessor_load(s);
    if (m->modality == MODALITY_AUDIO)
        m->audio = audio_format_read(preprocessor);
    else if (!failed(s->err))
        m->image = image_format_read(s->memory, preprocessor, model_type,
                                     (size_t)m->limits.channels, s->err);
    return !failed(s->err);
}

const value *media_input(const model *g, modality kind)
{
    const char *name = kind == MODALITY_AUDIO ? "input_values" : "pixel_values";
    for (size_t i = 0; g && i < g->graph->inputs.count; i++) {
        const value *v = g->graph->inputs.items[i];
        if (text_equal(signature_original_name(g, v->name), name) &&
            v->shape.rank == (kind == MODALITY_AUDIO ? 2 : 4))
            return v;
    }
    return NULL;
}

/* 0 if the axis is free. */
static size_t fixed_size(const task_model *m, int axis)
{
    const value *v = media_input(m->graph, m->modality);
    return v && v->shape.dims[axis].known ? (size_t)v->shape.dims[axis].size : 0;
}

size_t media_longest(const task_model *m)
{
    size_t fixed = fixed_size(m, 1);
    return fixed > 0 ? fixed : (size_t)m->audio.rate * LONGEST_SECONDS;
}

static bool check_sound(const task_model *m, const char *path, waveform sound, error *err)
{
    int64_t shortest = m->limits.shortest;
    return (int64_t)sound.count >= shortest ||
           fail(err, ERROR_INPUT,
                "%s is too short: it has %zu samples at %d Hz, and the model's first convolutions "
                "need %" PRId64 " (%" PRId64 " ms)",
                path, sound.count, m->audio.rate, shortest, 1000 * shortest / m->audio.rate);
}

static bool check_picture(const task_model *m, const char *path, pixels p, error *err)
{
    size_t height = fixed_size(m, 2) ? fixed_size(m, 2) : p.height;
    size_t width = fixed_size(m, 3) ? fixed_size(m, 3) : p.width;
    return (p.height == height && p.width == width) ||
           fail(err, ERROR_INPUT,
                "the preprocessor makes %s %zu pixels high and %zu wide, but the model takes %zu "
                "by %zu\nSet that size in preprocessor_config.json.",
                path, p.height, p.width, height, width);
}

bool media_load(const task_model *m, arena *memory, const char *path, media_sample *item,
                error *err)
{
    *item = (media_sample){0};
    if (m->modality == MODALITY_AUDIO)
        return audio_load(memory, path, m->audio.rate, &item->sound, err) &&
               check_sound(m, path, item->sound, err);
    return image_load(memory, path, m->image, &item->picture, err) &&
           check_picture(m, path, item->picture, err);
}

bool media_synthesize(const task_model *m, arena *memory, uint64_t seed, media_sample *item,
                      error *err)
{
    *item = (media_sample){0};
    if (m->modality == MODALITY_IMAGE)
        return image_synthesize(memory, m->image, seed, &item->picture, err) &&
               check_picture(m, "a picture", item->picture, err);
    /* By frames, so that the cost is alike for all models: one to two and a half seconds. */
    size_t stride = m->limits.stride > 0 ? (size_t)m->limits.stride : (size_t)m->audio.rate / 50;
    size_t count = (size_t)m->limits.shortest + stride * (50 + 25 * (seed % 4)) + seed % 7;
    return audio_synthesize(memory, m->audio.rate, min_size(count, media_longest(m)), seed,
                            &item->sound, err);
}

/* One row of the batch. */
typedef struct prepared {
    ndarray values;
    size_t real; /* how many of its elements are not padding */
} prepared;

static bool prepare(const task_model *m, arena *memory, const media_sample *item, prepared *row,
                    error *err)
{
    if (m->modality == MODALITY_IMAGE) {
        pixels p = item->picture;
        row->values =
            (ndarray){.type = DTYPE_FLOAT32,
                      .rank = 4,
                      .data = p.items,
                      .dims = {1, (int64_t)p.channels, (int64_t)p.height, (int64_t)p.width}};
        row->real = ndarray_count(&row->values);
        return true;
    }
    row->real = min_size(item->sound.count, media_longest(m));
    size_t length = max_size(row->real, fixed_size(m, 1));
    row->values = (ndarray){.type = DTYPE_FLOAT32, .rank = 2, .dims = {1, (int64_t)length}};
    if (!ndarray_allocate(memory, &row->values, err))
        return false;
    float *items = memcpy(row->values.data, item->sound.samples, row->real * sizeof(float));
    audio_normalize(&m->audio, (waveform){items, row->real});
    for (size_t i = row->real; i < length; i++)
        items[i] = m->audio.padding;
    return true;
}

static bool fill_input(const task_model *m, arena *memory, const prepared *row, ndarray *input,
                       error *err)
{
    const char *name = signature_original_name(m->graph, input->name);
    bool is_mask = text_in(name, TEXTS("attention_mask", "pixel_mask"));
    if (input->rank != row->values.rank || !ndarray_is_numeric(input) ||
        (!is_mask && !ndarray_is_real(input)))
        return fail(err, ERROR_UNSUPPORTED, "the model's input %s is not one that is made from %s",
                    input->name, modality_name(m->modality));
    size_t rows = input->dims[0] > 0 ? (size_t)input->dims[0] : 1;
    memcpy(input->dims, row->values.dims, sizeof input->dims);
    input->dims[0] = (int64_t)rows;
    if (!ndarray_allocate(memory, input, err))
        return false;
    size_t count = ndarray_count(&row->values);
    const float *items = row->values.data;
    for (size_t slot = 0; slot < rows; slot++) {
        for (size_t i = 0; i < count; i++)
            ndarray_set(input, slot * count + i, is_mask ? (float)(i < row->real) : items[i]);
    }
    return true;
}

bool media_feed(const task_model *m, arena *memory, const media_sample *item, ndarray_list *inputs,
                error *err)
{
    prepared row;
    *inputs = session_inputs(m->session);
    inputs->items = arena_copy(memory, inputs->items, inputs->count * sizeof(ndarray));
    bool ok = (inputs->items || fail_memory(err)) && prepare(m, memory, item, &row, err);
    for (size_t i = 0; ok && i < inputs->count; i++)
        ok = fill_input(m, memory, &row, &inputs->items[i], err);
    return ok;
}

/* Of an output's `frames`, those that padding to a fixed length did not add. */
static size_t real_frames(const task_model *m, const media_sample *item, size_t frames)
{
    size_t count = item->sound.count;
    if (m->modality != MODALITY_AUDIO || count >= fixed_size(m, 1))
        return frames;
    size_t shortest = (size_t)m->limits.shortest;
    if (m->limits.stride <= 0 || count < shortest)
        return frames * count / fixed_size(m, 1);
    return min_size((count - shortest) / (size_t)m->limits.stride + 1, frames);
}

/* The batch's first row. A map of [channels, height, width] gets a row for each place. */
static bool take_rows(const task_model *m, arena *memory, const media_sample *item,
                      const ndarray *output, output_rows *taken, error *err)
{
    if (!ndarray_is_real(output) || output->rank < 2 || ndarray_count(output) == 0)
        return fail(err, ERROR_UNSUPPORTED, "the model's output %s is not what %s gives",
                    output->name, m->task ? m->task->name : "a model");
    size_t width = (size_t)output->dims[output->rank == 4 ? 1 : output->rank - 1];
    size_t rows = ndarray_count(output) / (size_t)output->dims[0] / width;
    rows = output->rank == 3 ? real_frames(m, item, rows) : rows;
    float *items = arena_new(memory, float, rows *width);
    const char *name = signature_original_name(m->graph, output->name);
    *taken = (output_rows){arena_strdup(memory, name), items, rows, width};
    if (!items || !taken->name)
        return fail_memory(err);
    if (output->rank != 4)
        ndarray_read_floats(output, 0, rows * width, items);
    for (size_t i = 0; output->rank == 4 && i < rows * width; i++)
        items[i % rows * width + i / rows] = (float)ndarray_get(output, i);
    return true;
}

bool media_predict(const task_model *m, arena *memory, const media_sample *item, prediction *p,
                   error *err)
{
    arena scratch = {0};
    ndarray_list inputs = {0};
    ndarray_list outputs = {0};
    bool ok = media_feed(m, &scratch, item, &inputs, err) &&
              session_run(m->session, &scratch, inputs, &outputs, err);
    output_rows *taken = arena_new(memory, output_rows, outputs.count);
    ok = ok && (taken || fail_memory(err));
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = take_rows(m, memory, item, &outputs.items[i], &taken[i], err);
    *p = (prediction){taken, outputs.count};
    arena_free(&scratch);
    return ok;
}
