#include "measure/workload.h"

#include "base/list.h"
#include "base/text.h"
#include "data/media_list.h"
#include "data/npz.h"
#include "ir/signature.h"
#include "measure/feeds.h"
#include "os/path.h"
#include "tasks/media.h"

bool workload_names_arrays(const char *data)
{
    return data && (npz_is_named(data) || path_is_folder(data));
}

bool workload_takes_as_arrays(modality kind, const char *data)
{
    if (kind == MODALITY_TEXT || !data || !path_is_folder(data))
        return workload_names_arrays(data);
    arena scratch = {0};
    bool has_arrays = npz_list(&scratch, data, &(string_list){0}, &(error){0});
    bool has_media = media_inputs_load(&scratch, data, kind, NULL, &(input_list){0}, &(error){0});
    arena_free(&scratch);
    return has_arrays && !has_media;
}

/* A vector of 384 for each text looks like a number for each of 384 tokens. The declared shape
 * tells them apart, except where the length is fixed too; then only a span's logits count. */
static bool start(arena *memory, const model *m, workload *w, error *err)
{
    *w = (workload){.model.graph = m};
    for (size_t i = 0; i < m->graph->outputs.count; i++) {
        const value *v = m->graph->outputs.items[i]->value;
        const char *name = signature_original_name(m, v->name);
        if (v->shape.rank == 2 && v->shape.dims[1].known &&
            !text_in(name, TEXTS("start_logits", "end_logits")) &&
            !array_push(memory, &w->pooled_outputs, name))
            return fail_memory(err);
    }
    return true;
}

static bool feed_file(const workload *w, ndarray_list ports, size_t index, arena *memory,
                      ndarray_list *inputs, error *err)
{
    const char *path = w->files.items[index];
    ndarray_list given;
    return npz_load(memory, path, &given, err) &&
           feeds_bind(memory, given, path, ports, w->model.graph, inputs, err);
}

bool workload_of_arrays(arena *memory, const model *m, const char *data, workload *w, error *err)
{
    if (!start(memory, m, w, err) || !npz_list(memory, data, &w->files, err))
        return false;
    w->count = w->files.count;
    w->origin = data;
    arena scratch = {0};
    ndarray_list ports;
    ndarray_list inputs;
    bool ok = graph_input_ports(&scratch, m, &ports, err) &&
              feed_file(w, ports, 0, &scratch, &inputs, err);
    arena_free(&scratch);
    return ok;
}

bool workload_of_seeds(arena *memory, const model *m, const char *shapes, const session *probe,
                       workload *w, error *err)
{
    if (!start(memory, m, w, err))
        return false;
    w->count = SEEDED_COUNT;
    w->origin = "synthetic inputs";
    w->synthetic = true;
    return seeded_plan(memory, m, shapes, probe, &w->seeded, err);
}

static bool choose_texts(arena *memory, const char *data, const text_columns *columns, workload *w,
                         error *err)
{
    const task_model *m = &w->model;
    if (!m->tokenizer && data)
        return fail(err, ERROR_UNSUPPORTED,
                    "%s cannot be used without a tokenizer\nGive the inputs as an .npz.", data);
    if (!m->tokenizer) {
        w->origin = "seeded token ids";
        w->synthetic = true;
        return trial_texts_seed(memory, m, 1, &w->texts, err);
    }
    input_list inputs = {0};
    w->origin = data ? data : "built-in samples";
    sample_list samples = m->task ? m->task->samples() : samples_general();
    if (data ? !inputs_load(memory, data, columns, &inputs, err)
             : !inputs_from_samples(memory, samples, &inputs, err))
        return false;
    return trial_texts_tokenize(memory, m, inputs, &w->texts, err);
}

static bool load_media(const workload *w, size_t index, arena *memory, media_sample *item,
                       error *err)
{
    const text_input *input = &w->media.items[index];
    return input->text.bytes ? media_load(&w->model, memory, input->text.bytes, item, err)
                             : media_synthesize(&w->model, memory, input->number, item, err);
}

bool workload_synthesize(arena *memory, workload *w, size_t set, error *err)
{
    enum { COUNT = 8 };
    w->media = (input_list){0};
    for (size_t i = 0; i < COUNT; i++) {
        if (!array_push(memory, &w->media, (text_input){.number = set * COUNT + i}))
            return fail_memory(err);
    }
    w->count = COUNT;
    w->origin = w->model.modality == MODALITY_AUDIO ? "synthetic sounds" : "synthetic pictures";
    w->synthetic = true;
    return true;
}

/* Loads each file once, so that a bad one shows before the work begins. */
static bool choose_media(arena *memory, const char *data, const text_columns *columns, workload *w,
                         error *err)
{
    w->origin = data;
    bool ok = data ? media_inputs_load(memory, data, w->model.modality, columns, &w->media, err)
                   : workload_synthesize(memory, w, 0, err);
    w->count = w->media.count;
    for (size_t i = 0; ok && i < (data ? w->count : 1); i++) {
        arena scratch = {0};
        media_sample item;
        ok = load_media(w, i, &scratch, &item, err);
        arena_free(&scratch);
    }
    return ok;
}

bool workload_of_task_model(arena *memory, const task_model *m, const char *data,
                            const text_columns *columns, workload *w, error *err)
{
    if (workload_takes_as_arrays(m->modality, data))
        return workload_of_arrays(memory, m->graph, data, w, err);
    if (!start(memory, m->graph, w, err))
        return false;
    w->model = *m;
    if (m->modality != MODALITY_TEXT)
        return choose_media(memory, data, columns, w, err);
    bool ok = choose_texts(memory, data, columns, w, err);
    w->count = w->texts.count;
    return ok;
}

static bool feed_texts(const workload *w, const session *s, size_t first, size_t *count,
                       arena *memory, ndarray_list *inputs, error *err)
{
    task_model m = w->model;
    m.session = s;
    return text_model_feed(&m, memory, w->texts.items + first, count, inputs, err);
}

static bool feed_media(const workload *w, const session *s, size_t index, arena *memory,
                       ndarray_list *inputs, error *err)
{
    task_model m = w->model;
    m.session = s;
    media_sample item;
    return load_media(w, index, memory, &item, err) && media_feed(&m, memory, &item, inputs, err);
}

bool workload_feed(const workload *w, const session *s, size_t index, arena *memory,
                   ndarray_list *inputs, error *err)
{
    if (w->files.count > 0)
        return feed_file(w, session_inputs(s), index, memory, inputs, err);
    if (w->texts.count > 0)
        return feed_texts(w, s, index, &(size_t){1}, memory, inputs, err);
    if (w->media.count > 0)
        return feed_media(w, s, index, memory, inputs, err);
    ndarray_list made;
    return seeded_make(&w->seeded, index, memory, &made, err) &&
           feeds_bind(memory, made, w->origin, session_inputs(s), w->model.graph, inputs, err);
}

bool workload_feed_batch(const workload *w, const session *s, size_t first, size_t *count,
                         arena *memory, ndarray_list *inputs, error *err)
{
    enum { MOST_TOKENS = 160 };
    *count = 1;
    if (w->texts.count == 0)
        return workload_feed(w, s, first, memory, inputs, err);
    if (!feed_texts(w, s, first, count, memory, inputs, err))
        return false;
    /* Without a mask, padding would pass for text. */
    const token_list *texts = w->texts.items + first;
    size_t longest = texts->count + (workload_mask(w, *inputs) ? texts->count / 4 : 0);
    while (first + *count < w->count && texts[*count].count <= longest &&
           (*count + 1) * texts[*count].count <= MOST_TOKENS)
        ++*count;
    return feed_texts(w, s, first, count, memory, inputs, err);
}

bool workload_predict(const workload *w, const task_model *m, size_t index, arena *memory,
                      prediction *p, error *err)
{
    if (w->texts.count > 0)
        return predict(m, memory, &w->texts.items[index], 1, 0, p, err);
    arena scratch = {0};
    media_sample item;
    bool ok = load_media(w, index, &scratch, &item, err) && media_predict(m, memory, &item, p, err);
    arena_free(&scratch);
    return ok;
}

token_list workload_tokens(const workload *w, size_t index)
{
    return w->texts.count > 0 ? w->texts.items[index] : (token_list){0};
}

const text_input *workload_input(const workload *w, size_t index)
{
    if (w->media.count > 0)
        return w->synthetic ? NULL : &w->media.items[index];
    return w->texts.inputs ? w->texts.inputs[index] : NULL;
}

const ndarray *workload_mask(const workload *w, ndarray_list inputs)
{
    return feeds_mask(inputs, w->model.graph);
}

bool workload_unpad(const workload *w, const ndarray *mask, arena *memory, ndarray *output,
                    error *err)
{
    const char *name = signature_original_name(w->model.graph, output->name);
    return !mask_covers(mask, output) || list_has(w->pooled_outputs, name) ||
           mask_apply(memory, mask, output, err);
}
