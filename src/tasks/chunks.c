/* The cuts are those of Transformers' speech pipeline: a sixth of a chunk at each inner edge is
 * only context, and its frames are dropped. */
#include "tasks/chunks.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "tasks/task.h"

/* In samples. */
typedef struct chunk {
    size_t start, length;
    size_t left, right; /* of context */
} chunk;

typedef struct joining {
    const task_model *model;
    arena *memory;
    waveform sound;
    size_t stride;    /* samples a frame */
    size_t most_rows; /* of an output */
    output_rows *outputs;
    size_t count;
    error *err;
} joining;

/* Halves go to the even number, as in Python. */
static size_t rounded(double number)
{
    return (size_t)nearbyint(number);
}

static bool allocate_outputs(joining *j, const prediction *first)
{
    j->count = first->count;
    j->outputs = arena_new(j->memory, output_rows, j->count);
    for (size_t i = 0; j->outputs && i < j->count; i++) {
        const output_rows *like = &first->outputs[i];
        output_rows *whole = &j->outputs[i];
        *whole = (output_rows){.name = arena_strdup(j->memory, like->name), .width = like->width};
        whole->items = arena_alloc(j->memory, j->most_rows, like->width * sizeof(float));
        if (!whole->name || !whole->items)
            return fail_memory(j->err);
    }
    return j->outputs || fail_memory(j->err);
}

static void append_frames(const joining *j, chunk c, const output_rows *part, output_rows *whole)
{
    size_t frames = rounded((double)c.length * (1.0 / (double)j->stride));
    size_t from = rounded((double)c.left / (double)c.length * (double)frames);
    size_t to = frames - rounded((double)c.right / (double)c.length * (double)frames);
    to = min_size(to, part->rows);
    size_t count = min_size(to > from ? to - from : 0, j->most_rows - whole->rows);
    if (count > 0)
        memcpy((float *)whole->items + whole->rows * whole->width, part->items + from * part->width,
               count * part->width * sizeof(float));
    whole->rows += count;
}

static void add_to_mean(const joining *j, chunk c, const output_rows *part, output_rows *whole)
{
    double share = (double)(c.length - c.left - c.right) / (double)j->sound.count;
    for (size_t i = 0; i < whole->width; i++)
        ((float *)whole->items)[i] += (float)(share * part->items[i]);
    whole->rows = 1;
}

static bool add_chunk(joining *j, chunk c)
{
    arena scratch = {0};
    media_sample item = {.sound = {j->sound.samples + c.start, c.length}};
    prediction p = {0};
    bool ok = media_predict(j->model, &scratch, &item, &p, j->err) &&
              (j->outputs || allocate_outputs(j, &p));
    for (size_t i = 0; ok && i < j->count; i++) {
        if (p.outputs[i].width != j->outputs[i].width)
            ok = fail(j->err, ERROR_UNSUPPORTED, "the model's output %s is not what %s gives",
                      p.outputs[i].name, j->model->task->name);
        else if (j->model->task->token_rank > 0)
            append_frames(j, c, &p.outputs[i], &j->outputs[i]);
        else
            add_to_mean(j, c, &p.outputs[i], &j->outputs[i]);
    }
    arena_free(&scratch);
    return ok;
}

bool chunks_predict(const task_model *m, arena *memory, const media_sample *item, prediction *p,
                    error *err)
{
    size_t total = item->sound.count;
    if (m->modality != MODALITY_AUDIO || total <= media_longest(m))
        return media_predict(m, memory, item, p, err);
    size_t stride = max_size((size_t)m->limits.stride, 1);
    size_t length = media_longest(m) / stride * stride;
    size_t context = rounded((double)length / 6 / (double)stride) * stride;
    /* The last chunk has more than twice the context, which must be enough for a frame. */
    if (context == 0 || 2 * context < (size_t)m->limits.shortest)
        return fail(err, ERROR_UNSUPPORTED,
                    "the model takes only %zu samples, too few to run a recording in chunks",
                    media_longest(m));
    joining j = {m, memory, item->sound, stride, .err = err};
    j.most_rows = m->task->token_rank > 0 ? total / stride + 1 : 1;
    for (size_t start = 0, end = 0; end < total; start += length - 2 * context) {
        end = min_size(start + length, total);
        chunk c = {start, end - start, start > 0 ? context : 0, end < total ? context : 0};
        if (!add_chunk(&j, c))
            return false;
    }
    *p = (prediction){j.outputs, j.count};
    return true;
}
