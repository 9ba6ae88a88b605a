/* From the outputs that wrap.h lists to findings, and to the JSON that each task gives. The file
 * may have been edited, so no size or offset is trusted. */
#include "tasks/windows.h"
#include "textio/caller.h"

typedef struct reading {
    const task_model *m;
    ndarray_list outputs;
    const text_input *inputs;
    answer *answers;
    size_t count;
    bool all_classes;
    arena *memory;
    error *err;
} reading;

static bool is_amiss(const reading *r, const char *name)
{
    return fail(r->err, ERROR_RUNTIME, "the file's output %s is not what %s gives", name,
                r->m->task->name);
}

/* It must have `size` elements. NULL on failure. */
static const ndarray *numbers(const reading *r, const char *name, size_t size)
{
    const ndarray *found = ndarray_find(r->outputs, name);
    bool fits = found && ndarray_is_numeric(found) && ndarray_count(found) == size;
    return fits || is_amiss(r, name) ? found : NULL;
}

static size_t size_of(const reading *r, const char *name)
{
    const ndarray *found = ndarray_find(r->outputs, name);
    return found ? ndarray_count(found) : 0;
}

/* It must be at most `most`. */
static size_t whole_number(const reading *r, const ndarray *array, size_t index, size_t most)
{
    double number = ndarray_get(array, index);
    return (number >= 0 && number <= (double)most) || is_amiss(r, array->name) ? (size_t)number : 0;
}

/* The bytes flavour has no such output, and gets `otherwise`. */
static const char *string_at(const reading *r, const char *name, size_t index,
                             const char *otherwise)
{
    const ndarray *found = ndarray_find(r->outputs, name);
    if (!found || found->type != DTYPE_STRING || index >= ndarray_count(found))
        return otherwise;
    text_span text = ((const text_span *)found->data)[index];
    const char *copy = arena_strndup(r->memory, text.bytes, text.length);
    return copy ? copy : no_memory(r->err);
}

static finding cut(const reading *r, text_span text, const ndarray *spans, size_t index)
{
    size_t from = whole_number(r, spans, 2 * index, text.length);
    size_t to = whole_number(r, spans, 2 * index + 1, text.length);
    return answer_cut(r->answers, text, from, to);
}

static void put_place(json object, const finding *found)
{
    json_put_int(object, "start", (int64_t)found->start);
    json_put_int(object, "end", (int64_t)found->end);
}

static void read_questions(const reading *r)
{
    const ndarray *scores = numbers(r, "score", r->count);
    const ndarray *spans = numbers(r, "span", 2 * r->count);
    for (size_t i = 0; scores && spans && i < r->count; i++) {
        finding found = cut(r, r->inputs[i].pair, spans, i);
        found.text = string_at(r, "text", i, found.text);
        found.score = ndarray_get(scores, i);
        answer_add(&r->answers[i], found);
        json object = r->answers[i].json = json_new_object(r->memory, r->err);
        json_put_string(object, "answer", found.text);
        json_put_number(object, "score", found.score, FLOAT_DIGITS);
        put_place(object, &found);
    }
}

static void put_class(json object, const finding *found)
{
    json_put_string(object, "label", found->label);
    json_put_number(object, "score", found->score, FLOAT_DIGITS);
}

static void read_class(const reading *r, const ndarray *scores, size_t row)
{
    string_list labels = r->m->labels;
    answer *out = &r->answers[row];
    for (size_t i = 0; i < labels.count; i++)
        answer_add(out,
                   (finding){labels.items[i], NULL, ndarray_get(scores, row * labels.count + i)});
    if (out->findings.count == 0) {
        is_amiss(r, scores->name);
        return;
    }
    answer_sort(out);
    finding *best = out->findings.items;
    /* Scores that round alike cannot say which of them the file took for the best. */
    bool is_clear = out->findings.count == 1 || best[0].score > best[1].score;
    best->label = is_clear ? string_at(r, "label", row, best->label) : best->label;
    if (r->m->scoring == SCORE_SOFTMAX && !r->all_classes)
        out->findings.count = 1;
    out->json = json_new_object(r->memory, r->err);
    put_class(out->json, best);
    json all = out->findings.count > 1 ? json_put_array(out->json, "labels") : (json){0};
    for (size_t i = 0; json_present(all) && i < out->findings.count; i++)
        put_class(json_put_object(all, NULL), &best[i]);
}

static void read_classes(const reading *r)
{
    const ndarray *scores = numbers(r, "probabilities", r->count * r->m->labels.count);
    for (size_t row = 0; scores && row < r->count; row++)
        read_class(r, scores, row);
}

static void read_entities(const reading *r)
{
    size_t count = size_of(r, "score");
    const ndarray *scores = numbers(r, "score", count);
    const ndarray *rows = numbers(r, "row", count);
    const ndarray *ids = numbers(r, "label_id", count);
    const ndarray *spans = numbers(r, "span", 2 * count);
    if (!scores || !rows || !ids || !spans || (r->m->labels.count == 0 && !is_amiss(r, "label_id")))
        return;
    for (size_t row = 0; row < r->count; row++)
        r->answers[row].json = json_new_array(r->memory, r->err);
    for (size_t i = 0; i < count; i++) {
        size_t row = whole_number(r, rows, i, r->count - 1);
        const char *label = r->m->labels.items[whole_number(r, ids, i, r->m->labels.count - 1)];
        finding found = cut(r, r->inputs[row].text, spans, i);
        found.label = string_at(r, "label", i, tagging_group(label));
        found.score = ndarray_get(scores, i);
        answer_add(&r->answers[row], found);
        json entity = json_put_object(r->answers[row].json, NULL);
        json_put_string(entity, "entity_group", found.label);
        json_put_number(entity, "score", found.score, FLOAT_DIGITS);
        json_put_string(entity, "word", found.text);
        put_place(entity, &found);
    }
}

static void read_embeddings(const reading *r)
{
    const char *name = "sentence_embedding";
    size_t width = size_of(r, name) / r->count;
    const ndarray *vectors = numbers(r, name, r->count * width);
    for (size_t row = 0; vectors && row < r->count; row++) {
        float *items = arena_new(r->memory, float, width);
        if (!items) {
            no_memory(r->err);
            return;
        }
        ndarray_read_floats(vectors, row * width, width, items);
        r->answers[row].vectors = (output_rows){name, items, 1, width};
        r->answers[row].json = json_new_object(r->memory, r->err);
        json list = json_put_array(r->answers[row].json, "embedding");
        for (size_t i = 0; i < width; i++)
            json_put_number(list, NULL, items[i], FLOAT_DIGITS);
    }
}

bool text_file_answer(const task_model *m, const text_input *inputs, size_t count, bool all_classes,
                      answer *answers)
{
    reading r = {m, {0}, inputs, answers, count, all_classes, answers->memory, answers->err};
    arena scratch = {0}; /* the answers may outlive the session */
    if (text_file_run(m->session, &scratch, inputs, count, &r.outputs, r.err)) {
        if (m->task == &task_question_answering)
            read_questions(&r);
        else if (m->task == &task_text_classification)
            read_classes(&r);
        else if (m->task == &task_token_classification)
            read_entities(&r);
        else
            read_embeddings(&r);
    }
    arena_free(&scratch);
    return !failed(r.err);
}
