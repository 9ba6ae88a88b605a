#include "measure/fitting.h"

#include "os/path.h"
#include "tensor/folds.h"

enum { HANDFUL = 16, HANDFUL_OF_ARRAYS = 4, HANDFUL_TOKENS = 400 };

static sample_list built_in(const task_model *m, fitting purpose)
{
    bool asks = m->task == &task_question_answering;
    if (purpose == FITTING_REPAIR)
        return asks ? samples_repair_questions() : samples_repair();
    return asks ? samples_calibration_questions() : samples_calibration();
}

/* A task that takes only pairs gets those, and each single text paired with the next. */
static void pair_up(input_list inputs)
{
    for (size_t i = 0; i < inputs.count; i++) {
        if (!inputs.items[i].pair.bytes)
            inputs.items[i].pair = inputs.items[(i + 1) % inputs.count].text;
    }
}

bool workload_for_fitting(arena *memory, const workload *usual, fitting purpose, workload *w,
                          error *err)
{
    *w = *usual;
    uint64_t seed = 2 + (uint64_t)purpose;
    if (usual->media.count > 0)
        return workload_synthesize(memory, w, seed, err);
    if (usual->texts.count == 0) {
        w->seeded.first = seed * SEEDED_COUNT;
        return true;
    }
    if (usual->synthetic)
        return trial_texts_seed(memory, &w->model, seed, &w->texts, err);
    input_list inputs = {0};
    if (!inputs_from_samples(memory, built_in(&w->model, purpose), &inputs, err))
        return false;
    if (w->model.task && w->model.task->takes_pairs_only)
        pair_up(inputs);
    w->count = inputs.count;
    return trial_texts_tokenize(memory, &w->model, inputs, &w->texts, err);
}

/* Keeps the samples at the given places, which rise. Seeded inputs can only become fewer. */
static bool keep(arena *memory, workload *w, const size_t *places, size_t count, error *err)
{
    trial_texts texts = {arena_new(memory, token_list, count), w->texts.count > 0 ? count : 0};
    string_list files = {arena_new(memory, const char *, count), w->files.count > 0 ? count : 0};
    const text_input **inputs = arena_new(memory, const text_input *, count);
    input_list media = {arena_new(memory, text_input, count), w->media.count > 0 ? count : 0};
    if (!texts.items || !files.items || !media.items || !inputs)
        return fail_memory(err);
    for (size_t i = 0; i < texts.count; i++) {
        texts.items[i] = w->texts.items[places[i]];
        inputs[i] = w->texts.inputs ? w->texts.inputs[places[i]] : NULL;
    }
    for (size_t i = 0; i < files.count; i++)
        files.items[i] = w->files.items[places[i]];
    for (size_t i = 0; i < media.count; i++)
        media.items[i] = w->media.items[places[i]];
    w->media = media;
    texts.inputs = w->texts.inputs ? inputs : NULL;
    w->texts = texts;
    w->files = files;
    w->count = count;
    return true;
}

bool workload_spread(arena *memory, const workload *all, size_t count, workload *w, error *err)
{
    *w = *all;
    if (all->count <= count)
        return true;
    size_t *places = arena_new(memory, size_t, count);
    if (!places)
        return fail_memory(err);
    for (size_t i = 0; i < count; i++)
        places[i] = (2 * i + 1) * w->count / (2 * count);
    return keep(memory, w, places, count, err);
}

bool workload_handful(arena *memory, const workload *all, workload *w, error *err)
{
    size_t count = HANDFUL_OF_ARRAYS;
    if (all->texts.count > 0) {
        size_t usual_length = all->texts.items[all->texts.count / 2].count;
        count = max_size(min_size(HANDFUL, HANDFUL_TOKENS / usual_length), 2);
    }
    return workload_spread(memory, all, count, w, err);
}

/* Equal for the same tokens, or the same file. NULL when memory runs out. */
static const char *identity(arena *memory, const workload *w, size_t index)
{
    if (w->files.count > 0)
        return path_resolve(memory, w->files.items[index]);
    if (w->media.count > 0)
        return w->synthetic ? "" : path_resolve(memory, w->media.items[index].text.bytes);
    token_list text = w->texts.items[index];
    uint64_t hash = 0;
    for (size_t i = 0; i < text.count; i++)
        hash = hash_bytes(hash, &text.items[i].id, sizeof text.items[i].id);
    return arena_printf(memory, "%llx", (unsigned long long)hash);
}

/* The places in `fitted` of the samples that `judging` lacks. */
static bool find_own(const workload *fitted, const workload *judging, size_t *places, size_t *count)
{
    arena scratch = {0};
    map judged = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < judging->count; i++) {
        const char *key = identity(&scratch, judging, i);
        ok = key && map_put(&scratch, &judged, key, &judged);
    }
    for (size_t i = 0; ok && i < fitted->count; i++) {
        const char *key = identity(&scratch, fitted, i);
        ok = key != NULL;
        if (ok && !map_get(&judged, key))
            places[(*count)++] = i;
    }
    arena_free(&scratch);
    return ok;
}

static bool keep_even(arena *memory, workload *w, size_t *places, error *err)
{
    for (size_t i = 0; 2 * i < w->count; i++)
        places[i] = 2 * i;
    return keep(memory, w, places, (w->count + 1) / 2, err);
}

bool workloads_part(arena *memory, workload *fitted, workload *judging, overlap *found, error *err)
{
    *found = OVERLAP_NONE;
    if (fitted->texts.count + fitted->files.count + fitted->media.count == 0 ||
        judging->texts.count + judging->files.count + judging->media.count == 0)
        return true;
    size_t *places = arena_new(memory, size_t, max_size(fitted->count, judging->count));
    size_t count = 0;
    if (!places || !find_own(fitted, judging, places, &count))
        return fail_memory(err);
    if (count == fitted->count)
        return true;
    *found = OVERLAP_DROPPED;
    if (count == 0) {
        workload half = *judging;
        if (!keep_even(memory, &half, places, err) || !find_own(fitted, &half, places, &count))
            return fail_memory(err);
        *found = count > 0 ? OVERLAP_SPLIT : OVERLAP_LEFT;
        *judging = count > 0 ? half : *judging;
    }
    return count == 0 || keep(memory, fitted, places, count, err);
}
