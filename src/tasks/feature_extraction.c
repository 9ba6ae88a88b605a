/* A vector for each token and, from a sentence-transformers folder, one for the whole text. */
#include <math.h>

#include "base/text.h"
#include "tasks/sentence_modules.h"
#include "tasks/task.h"

static const char sentence_output[] = "sentence_embedding";

static void build_head(builder *b, const encoder *e, value *hidden)
{
    build_output(b, "last_hidden_state", hidden);
    value *pooled = e->family->pool ? e->family->pool(b, e, hidden) : NULL;
    if (pooled)
        build_output(b, "pooler_output", pooled);
    value *sentence = e->ids ? sentence_modules_build(b, hidden, e->mask) : NULL;
    if (sentence)
        build_output(b, sentence_output, sentence);
}

static double column_sum(const output_rows *vectors, size_t column)
{
    double sum = 0;
    for (size_t row = 0; row < vectors->rows; row++)
        sum += vectors->items[row * vectors->width + column];
    return sum;
}

/* The cosine of the sentence vectors; without those, of the means of the tokens' vectors. */
static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)m;
    (void)tokens;
    (void)slack;
    const output_rows *ours = prediction_output(a, sentence_output, 0);
    const output_rows *theirs = prediction_output(b, sentence_output, 0);
    double product = 0;
    double our_square = 0;
    double their_square = 0;
    for (size_t i = 0; i < ours->width; i++) {
        double x = column_sum(ours, i);
        double y = column_sum(theirs, i);
        product += x * y;
        our_square += x * x;
        their_square += y * y;
    }
    if (our_square == 0 || their_square == 0)
        return our_square == their_square;
    return product / sqrt(our_square * their_square);
}

static void put_vector(json parent, const char *key, const float *items, size_t width)
{
    json vector = json_put_array(parent, key);
    for (size_t i = 0; i < width; i++)
        json_put_number(vector, NULL, items[i], FLOAT_DIGITS);
}

static bool answer_text(const task_model *m, const request *asked, answer *out)
{
    prediction p = {0};
    token_list tokens = {0};
    const output_rows *vectors = answer_predict(m, asked->input, out, &tokens, &p)
                                     ? prediction_output(&p, sentence_output, 0)
                                     : NULL;
    if (!vectors)
        return fail(out->err, ERROR_INPUT, "the model has no outputs");
    out->vectors = *vectors;
    out->json = json_new_object(out->memory, out->err);
    if (text_equal(vectors->name, sentence_output)) {
        put_vector(out->json, "embedding", vectors->items, vectors->width);
    } else {
        json rows = json_put_array(out->json, "token_embeddings");
        for (size_t row = 0; row < vectors->rows; row++)
            put_vector(rows, NULL, vectors->items + row * vectors->width, vectors->width);
    }
    return !failed(out->err);
}

const task task_feature_extraction = {
    .name = "feature-extraction",
    .aliases = TEXTS("default", "sentence-similarity", "image-feature-extraction"),
    .class_suffix = "Model",
    .holds = "an encoder without a head",
    .token_rank = 3,
    .samples = samples_general,
    .build_head = build_head,
    .agreement = agreement,
    .answer = answer_text,
};
