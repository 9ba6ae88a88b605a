/* The span of a passage that answers a question, found as the Transformers pipeline finds it. */
#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "build/ops.h"
#include "tasks/task.h"
#include "tasks/windows.h"

/* The pipeline's defaults. */
enum { LONGEST_WINDOW = 384, LONGEST_OVERLAP = 128 };

typedef struct span {
    size_t first, last; /* tokens */
    double logit;
} span;

typedef struct span_list {
    span items[ANSWER_CANDIDATES]; /* best first */
    size_t count;
} span_list;

/* Spans that cover the same words, in any window or letter case, add up their scores. */
typedef struct candidate {
    size_t from, to; /* bytes */
    double score;
} candidate;

typedef struct search {
    ARRAY(candidate *) found;
    map by_words;     /* in lower case */
    double no_answer; /* the lowest that any window gives it */
} search;

static void build_head(builder *b, const encoder *e, value *hidden)
{
    value *both[2];
    op_split(b, encoder_tag(b, e, "qa_outputs", hidden, 2), INTS(1, 1), both);
    build_output(b, "start_logits", op_squeeze(b, both[0], -1));
    build_output(b, "end_logits", op_squeeze(b, both[1], -1));
}

static bool in_passage(token_list tokens, size_t i)
{
    return i < tokens.count && tokens.items[i].sequence == 1;
}

static void offer(span_list *best, span offered)
{
    size_t place = best->count;
    best->count = min_size(best->count + 1, ANSWER_CANDIDATES);
    for (; place > 0 && offered.logit > best->items[place - 1].logit; place--) {
        if (place < ANSWER_CANDIDATES)
            best->items[place] = best->items[place - 1];
    }
    if (place < ANSWER_CANDIDATES)
        best->items[place] = offered;
}

static span_list best_spans(token_list tokens, const float *starts, const float *ends)
{
    span_list best = {0};
    for (size_t first = 0; first < tokens.count; first++) {
        for (size_t last = first; in_passage(tokens, last) && last < first + LONGEST_ANSWER; last++)
            offer(&best, (span){first, last, (double)starts[first] + ends[last]});
    }
    return best;
}

static const float *starts_of(const prediction *p)
{
    return prediction_output(p, "start_logits", 0)->items;
}

static const float *ends_of(const prediction *p)
{
    return prediction_output(p, "end_logits", 1)->items;
}

static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)m;
    if (a->count < 2)
        return NAN;
    span_list ours = best_spans(tokens, starts_of(a), ends_of(a));
    span theirs = best_spans(tokens, starts_of(b), ends_of(b)).items[0];
    return ours.count == 0 ||
           (double)starts_of(b)[ours.items[0].first] + ends_of(b)[ours.items[0].last] >=
               theirs.logit - slack;
}

/* The softmax's denominator, over the passage and the first token, which means "no answer". */
static double log_total(token_list tokens, const float *logits)
{
    double highest = logits[0];
    for (size_t i = 1; i < tokens.count; i++)
        highest = in_passage(tokens, i) ? fmax(highest, logits[i]) : highest;
    double sum = 0;
    for (size_t i = 0; i < tokens.count; i++)
        sum += i == 0 || in_passage(tokens, i) ? exp(logits[i] - highest) : 0;
    return highest + log(sum);
}

/* Not widened to whole words, since two answers may differ only within one. */
static void word_answer(const task_model *m, const contrast *c, buffer *out)
{
    (void)m;
    const float *starts = starts_of(c->own);
    const float *ends = ends_of(c->own);
    span best = best_spans(c->tokens, starts, ends).items[0];
    wording_quote(out, c, best.first, best.last);
    wording_probability(
        out, exp(best.logit - log_total(c->tokens, starts) - log_total(c->tokens, ends)));
}

static bool same_word(token_list tokens, size_t i, size_t other)
{
    return in_passage(tokens, other) && tokens.items[other].word == tokens.items[i].word;
}

static bool add_candidate(search *all, text_span passage, token_list tokens, span s, double score,
                          answer *out)
{
    while (same_word(tokens, s.first, s.first - 1))
        s.first--;
    while (same_word(tokens, s.last, s.last + 1))
        s.last++;
    candidate added = {tokens.items[s.first].from, tokens.items[s.last].to, score};
    added.to = max_size(added.from, added.to);
    text_span words = {passage.bytes + added.from, added.to - added.from};
    const char *lowered = text_lowered(out->memory, words).bytes;
    if (!lowered)
        return fail_memory(out->err);
    candidate *kept = map_get(&all->by_words, lowered);
    if (kept) {
        kept->score += score;
        return true;
    }
    kept = arena_copy(out->memory, &added, sizeof added);
    return (kept && array_push(out->memory, &all->found, kept) &&
            map_put(out->memory, &all->by_words, lowered, kept)) ||
           fail_memory(out->err);
}

static bool search_window(text_span passage, token_list tokens, const prediction *p, search *all,
                          answer *out)
{
    const output_rows *starts = answer_output(out, p, "start_logits", 0, 1);
    const output_rows *ends = answer_output(out, p, "end_logits", 1, 1);
    if (!starts || !ends || starts->rows != tokens.count || ends->rows != tokens.count)
        return fail(out->err, ERROR_INPUT, "the model does not answer questions");
    double total = log_total(tokens, starts->items) + log_total(tokens, ends->items);
    all->no_answer = fmin(all->no_answer, exp((double)starts->items[0] + ends->items[0] - total));
    span_list best = best_spans(tokens, starts->items, ends->items);
    for (size_t i = 0; i < best.count; i++) {
        if (!add_candidate(all, passage, tokens, best.items[i], exp(best.items[i].logit - total),
                           out))
            return false;
    }
    return true;
}

size_t question_window(const task_model *m)
{
    return min_size((size_t)m->limits.length, LONGEST_WINDOW);
}

size_t question_overlap(const task_model *m)
{
    return min_size(question_window(m) / 2, LONGEST_OVERLAP);
}

bool question_windows(const task_model *m, arena *memory, text_input input, window_list *windows,
                      error *err)
{
    return tokenizer_encode_windows(m->tokenizer, memory, input.text, input.pair,
                                    question_window(m), question_overlap(m), windows, err);
}

bool question_read(const task_model *m, const request *asked, window_list windows,
                   const prediction *predictions, answer *out)
{
    text_input input = asked->input;
    search all = {.no_answer = 1};
    for (size_t i = 0; i < windows.count; i++) {
        if (!search_window(input.pair, windows.items[i], &predictions[i], &all, out))
            return false;
    }
    if (all.found.count == 0)
        return fail(out->err, ERROR_INPUT, "the context is empty");
    const candidate *best = all.found.items[0];
    for (size_t i = 1; i < all.found.count; i++)
        best = all.found.items[i]->score > best->score ? all.found.items[i] : best;
    const candidate none = {.score = all.no_answer};
    bool may_decline = asked->no_answer == NO_ANSWER_DEFAULT ? m->may_decline
                                                             : asked->no_answer == NO_ANSWER_ALLOW;
    if (may_decline && none.score > best->score)
        best = &none;

    finding found = answer_cut(out, input.pair, best->from, best->to);
    found.score = best->score;
    out->json = json_new_object(out->memory, out->err);
    json_put_string(out->json, "answer", found.text);
    json_put_number(out->json, "score", found.score, FLOAT_DIGITS);
    json_put_int(out->json, "start", (int64_t)found.start);
    json_put_int(out->json, "end", (int64_t)found.end);
    return answer_add(out, found) && !failed(out->err);
}

static bool answer_question(const task_model *m, const request *asked, answer *out)
{
    window_list windows = {0};
    if (!question_windows(m, out->memory, asked->input, &windows, out->err))
        return false;
    const prediction *predictions = answer_predict_windows(m, windows, out);
    return predictions && question_read(m, asked, windows, predictions, out);
}

const task task_question_answering = {
    .name = "question-answering",
    .class_suffix = "ForQuestionAnswering",
    .holds = "a question-answering model",
    .token_rank = 2,
    .takes_pairs_only = true,
    .samples = samples_questions,
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = answer_question,
};
