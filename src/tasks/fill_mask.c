/* The likeliest tokens for each mask in a text. */
#include "base/text.h"
#include "tasks/task.h"

enum { CANDIDATES = 5 }; /* as the pipeline gives */

typedef struct ranking {
    size_t ids[CANDIDATES]; /* best first */
    size_t count;
} ranking;

static void build_head(builder *b, const encoder *e, value *hidden)
{
    build_output(b, "logits", e->family->predict_words(b, e, hidden));
}

static ranking rank(const float *logits, size_t count)
{
    ranking best = {0};
    for (size_t id = 0; id < count; id++) {
        size_t place = best.count;
        best.count = min_size(best.count + 1, CANDIDATES);
        for (; place > 0 && logits[id] > logits[best.ids[place - 1]]; place--) {
            if (place < CANDIDATES)
                best.ids[place] = best.ids[place - 1];
        }
        if (place < CANDIDATES)
            best.ids[place] = id;
    }
    return best;
}

/* Many words fit most gaps about equally well, so the best need only stay among the candidates. */
static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)m;
    (void)tokens;
    size_t width = a->outputs[0].width;
    const float *theirs = b->outputs[0].items;
    ranking best = rank(theirs, width);
    return best.count == 0 ||
           theirs[argmax(a->outputs[0].items, width)] >= theirs[best.ids[best.count - 1]] - slack;
}

/* The first mask, which agreement judges. Where it hides a token of the text, that is named. */
static void word_answer(const task_model *m, const contrast *c, buffer *out)
{
    const output_rows *logits = &c->own->outputs[0];
    size_t best = argmax(logits->items, logits->width);
    wording_token(out, m, (int32_t)best);
    wording_probability(out, softmax_at(logits->items, logits->width, best));
    size_t gap = 0;
    while (gap < c->tokens.count && c->tokens.items[gap].id != m->mask_id)
        gap++;
    if (gap < c->tokens.count) {
        buffer_printf(out, " for ");
        wording_quote(out, c, gap, gap);
    }
}

/* `ids` is the whole text, and `gap` its mask's place. Other masks stay visible in "sequence". */
static void add_candidates(const task_model *m, const float *logits, int32_t *ids, size_t count,
                           size_t gap, bool only_mask, json list, answer *out)
{
    size_t width = (size_t)m->limits.vocabulary;
    ranking best = rank(logits, width);
    for (size_t i = 0; i < best.count; i++) {
        ids[gap] = (int32_t)best.ids[i];
        finding found = {.score = softmax_at(logits, width, best.ids[i])};
        found.label = tokenizer_decode(m->tokenizer, out->memory, &ids[gap], 1, false, out->err);
        answer_add(out, found);
        json candidate = json_put_object(list, NULL);
        json_put_number(candidate, "score", found.score, FLOAT_DIGITS);
        json_put_int(candidate, "token", ids[gap]);
        json_put_string(candidate, "token_str", found.label);
        json_put_string(
            candidate, "sequence",
            tokenizer_decode(m->tokenizer, out->memory, ids, count, only_mask, out->err));
    }
    ids[gap] = m->mask_id;
}

static bool answer_text(const task_model *m, const request *asked, answer *out)
{
    if (tokenizer_mask_id(m->tokenizer) < 0)
        return fail(out->err, ERROR_INPUT, "the model's tokenizer has no mask token");
    prediction p = {0};
    token_list tokens = {0};
    const output_rows *logits =
        answer_predict(m, asked->input, out, &tokens, &p)
            ? answer_output(out, &p, "logits", 0, (size_t)m->limits.vocabulary)
            : NULL;
    int32_t *ids = arena_new(out->memory, int32_t, tokens.count);
    if (!logits || !ids)
        return fail_memory(out->err);
    if (logits->rows == 0)
        return fail(out->err, ERROR_INPUT, "the text has no %s to fill%s",
                    tokenizer_piece(m->tokenizer, m->mask_id),
                    out->truncated ? " in the part that fits the model" : "");
    for (size_t i = 0; i < tokens.count; i++)
        ids[i] = tokens.items[i].id;
    out->json = json_new_array(out->memory, out->err);
    bool only_mask = logits->rows == 1;
    for (size_t i = 0, row = 0; i < tokens.count; i++) {
        if (ids[i] == m->mask_id)
            add_candidates(m, logits->items + logits->width * row++, ids, tokens.count, i,
                           only_mask, only_mask ? out->json : json_put_array(out->json, NULL), out);
    }
    return !failed(out->err);
}

const task task_fill_mask = {
    .name = "fill-mask",
    .aliases = TEXTS("masked-lm"),
    .class_suffix = "ForMaskedLM",
    .holds = "a masked-language model",
    .token_rank = 3,
    .reads_masks_only = true,
    .samples = samples_general,
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = answer_text,
};
