#include "pipeline/changes.h"

#include <math.h>

enum { MOST_CHANGES = 50, LOWEST_COSINES = 5, LONGEST_TEXT = 300 };

typedef struct listing {
    const workload *samples;
    const prediction *actual, *expected;
    json entries;
    buffer words; /* of the string that is being made */
} listing;

static double agreement_at(const listing *l, size_t i)
{
    const task_model *m = &l->samples->model;
    return m->task->agreement(m, workload_tokens(l->samples, i), &l->actual[i], &l->expected[i], 0);
}

static void put_words(listing *l, json entry, const char *key)
{
    json_put_text(entry, key, buffer_text(&l->words), l->words.size);
    buffer_clear(&l->words);
}

static void put_text(listing *l, json entry, const char *key, text_span text)
{
    if (!text.bytes) {
        json_put_null(entry, key);
        return;
    }
    wording_shortened(&l->words, text, LONGEST_TEXT);
    put_words(l, entry, key);
}

static json start_entry(listing *l, size_t i)
{
    json entry = json_put_object(l->entries, NULL);
    const text_input *input = workload_input(l->samples, i);
    put_text(l, entry, "text", input ? input->text : (text_span){0});
    put_text(l, entry, "text_pair", input ? input->pair : (text_span){0});
    return entry;
}

static void put_change(listing *l, size_t i)
{
    const task_model *m = &l->samples->model;
    token_list tokens = workload_tokens(l->samples, i);
    json entry = start_entry(l, i);
    m->task->word_answer(
        m, &(contrast){workload_input(l->samples, i), tokens, &l->expected[i], &l->actual[i]},
        &l->words);
    put_words(l, entry, "fp32");
    m->task->word_answer(
        m, &(contrast){workload_input(l->samples, i), tokens, &l->actual[i], &l->expected[i]},
        &l->words);
    put_words(l, entry, "answer");
}

/* Gives their full number. The samples are in order of length, so the shortest are listed. */
static size_t list_changes(listing *l)
{
    size_t count = 0;
    for (size_t i = 0; i < l->samples->count; i++) {
        if (agreement_at(l, i) < 1 && count++ < MOST_CHANGES)
            put_change(l, i);
    }
    return count;
}

static void list_lowest_cosines(listing *l)
{
    struct {
        size_t sample;
        double cosine;
    } lowest[LOWEST_COSINES + 1]; /* rising; the last place takes what falls out */
    size_t count = 0;
    for (size_t i = 0; i < l->samples->count; i++) {
        double cosine = agreement_at(l, i);
        size_t place = count;
        for (; place > 0 && cosine < lowest[place - 1].cosine; place--)
            lowest[place] = lowest[place - 1];
        lowest[place].sample = i;
        lowest[place].cosine = cosine;
        count = min_size(count + 1, LOWEST_COSINES);
    }
    for (size_t i = 0; i < count; i++) {
        json entry = start_entry(l, lowest[i].sample);
        json_put_null(entry, "fp32");
        buffer_printf(&l->words, "cosine %.5f", lowest[i].cosine);
        put_words(l, entry, "answer");
    }
}

void changes_put(json verification, const conversion *c, const graph_file *f)
{
    static const char count_key[] = "changed_answer_count";
    static const char list_key[] = "changed_answers";
    json_put_null(verification, count_key);
    /* An agreement shows that there is a task, and that the outputs have fp32's shapes. */
    if (isnan(f->agreement)) {
        json_put_null(verification, list_key);
        return;
    }
    listing l = {&c->workload, f->trial.predictions, c->files[0].trial.predictions,
                 json_put_array(verification, list_key)};
    if (c->workload.model.task->word_answer)
        json_put_int(verification, count_key, (int64_t)list_changes(&l));
    else
        list_lowest_cosines(&l);
    if (l.words.failed)
        no_memory(c->err);
    buffer_free(&l.words);
}
