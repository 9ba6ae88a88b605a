/* A class for each token, grouped into entities as the pipeline's "simple" strategy does. */
#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/task.h"
#include "tasks/windows.h"

static void build_head(builder *b, const encoder *e, value *hidden)
{
    build_output(b, "logits",
                 encoder_tag(b, e, "classifier", hidden, config_label_count(e->config)));
}

static bool starts_word(token_list tokens, size_t i)
{
    const token *t = &tokens.items[i];
    return t->sequence >= 0 && (i == 0 || t[-1].word != t->word || t[-1].sequence != t->sequence);
}

/* A text's answer is the class of each word, which is its first piece's: training gives the other
 * pieces no label, so theirs are often close calls. */
static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)m;
    size_t width = a->outputs[0].width;
    for (size_t i = 0; i < tokens.count; i++) {
        if (starts_word(tokens, i) && !same_class(a->outputs[0].items + i * width,
                                                  b->outputs[0].items + i * width, width, slack))
            return 0;
    }
    return 1;
}

static void word_answer(const task_model *m, const contrast *c, buffer *out)
{
    size_t width = c->own->outputs[0].width;
    for (size_t i = 0, listed = 0; i < c->tokens.count; i++) {
        const float *row = c->own->outputs[0].items + i * width;
        if (!starts_word(c->tokens, i) ||
            same_class(row, c->other->outputs[0].items + i * width, width, 0) ||
            !wording_next(out, &listed))
            continue;
        size_t last = i;
        while (last + 1 < c->tokens.count && c->tokens.items[last + 1].sequence >= 0 &&
               !starts_word(c->tokens, last + 1))
            last++;
        size_t best = argmax(row, width);
        wording_quote(out, c, i, last);
        buffer_printf(out, " ");
        wording_label(out, m, best);
        wording_probability(out, softmax_at(row, width, best));
    }
}

/* Tags a window's tokens, but for `skip` at its start and `leave` at its end, which a neighbouring
 * window sees with more context. */
static bool tag_window(const task_model *m, token_list window, const prediction *p, size_t skip,
                       size_t leave, tagged_list *tags, answer *out)
{
    const output_rows *logits = answer_output(out, p, "logits", 0, m->labels.count);
    if (!logits)
        return false;
    if (logits->rows != window.count)
        return fail(out->err, ERROR_INPUT, "the model does not classify tokens");
    for (size_t i = 0, seen = 0; i < window.count; i++) {
        const token *t = &window.items[i];
        if (t->sequence != 0 || seen++ < skip)
            continue;
        const float *row = logits->items + i * logits->width;
        size_t best = argmax(row, logits->width);
        tagged tag = {t->from, t->to, m->labels.items[best], softmax_at(row, logits->width, best),
                      best};
        if (!array_push(out->memory, tags, tag))
            return fail_memory(out->err);
    }
    tags->count -= min_size(leave, tags->count);
    return true;
}

size_t tagging_margin(const task_model *m)
{
    return min_size((size_t)m->limits.length / 8, 64);
}

static size_t start_of(token_list window)
{
    for (size_t i = 0; i < window.count; i++) {
        if (window.items[i].sequence == 0)
            return window.items[i].from;
    }
    return 0;
}

bool tagging_windows(const task_model *m, arena *memory, text_span text, window_list *windows,
                     error *err)
{
    if (!tokenizer_encode_windows(m->tokenizer, memory, text, (text_span){0},
                                  (size_t)m->limits.length, 2 * tagging_margin(m), windows, err))
        return false;
    /* A tokenizer that truncates on the left gives them from the end. */
    token_list *first = windows->items;
    token_list *last = first + windows->count - 1;
    for (bool backwards = start_of(*first) > start_of(*last); backwards && first < last;) {
        token_list moved = *first;
        *first++ = *last;
        *last-- = moved;
    }
    return true;
}

bool tagging_read(const task_model *m, window_list windows, const prediction *predictions,
                  tagged_list *tags, answer *out)
{
    size_t margin = tagging_margin(m);
    for (size_t i = 0; i < windows.count; i++) {
        if (!tag_window(m, windows.items[i], &predictions[i], i > 0 ? margin : 0,
                        i + 1 < windows.count ? margin : 0, tags, out))
            return false;
    }
    return true;
}

static bool tag_text(const task_model *m, text_span text, tagged_list *tags, answer *out)
{
    window_list windows = {0};
    if (!tagging_windows(m, out->memory, text, &windows, out->err))
        return false;
    const prediction *predictions = answer_predict_windows(m, windows, out);
    return predictions && tagging_read(m, windows, predictions, tags, out);
}

const char *tagging_kind(const char *label)
{
    return text_starts_with(label, "B-") || text_starts_with(label, "I-") ? label + 2 : label;
}

bool tagging_begins(const char *label)
{
    return text_starts_with(label, "B-");
}

const char *tagging_group(const char *label)
{
    const char *dash = strchr(label, '-');
    const char *group = dash ? dash + 1 : label;
    return text_equal(group, "O") ? NULL : group;
}

static bool continues(const tagged *previous, const tagged *next)
{
    return !tagging_begins(next->label) &&
           text_equal(tagging_kind(previous->label), tagging_kind(next->label));
}

static void add_entity(text_span text, const tagged *run, size_t count, answer *out)
{
    const char *group = tagging_group(run->label);
    if (!group)
        return;
    finding found = answer_cut(out, text, run[0].from, run[count - 1].to);
    found.label = group;
    for (size_t i = 0; i < count; i++)
        found.score += run[i].score / (double)count;
    answer_add(out, found);

    json entity = json_put_object(out->json, NULL);
    json_put_string(entity, "entity_group", found.label);
    json_put_number(entity, "score", found.score, FLOAT_DIGITS);
    json_put_string(entity, "word", found.text);
    json_put_int(entity, "start", (int64_t)found.start);
    json_put_int(entity, "end", (int64_t)found.end);
}

static bool answer_text(const task_model *m, const request *asked, answer *out)
{
    text_input input = asked->input;
    if (input.pair.bytes)
        return fail(out->err, ERROR_USAGE, "token classification takes single texts, not pairs");
    tagged_list tags = {0};
    if (!tag_text(m, input.text, &tags, out))
        return false;
    out->json = json_new_array(out->memory, out->err);
    for (size_t start = 0, end = 1; end <= tags.count; end++) {
        if (end == tags.count || !continues(&tags.items[end - 1], &tags.items[end])) {
            add_entity(input.text, &tags.items[start], end - start, out);
            start = end;
        }
    }
    return !failed(out->err);
}

const task task_token_classification = {
    .name = "token-classification",
    .aliases = TEXTS("ner"),
    .class_suffix = "ForTokenClassification",
    .holds = "a token classifier",
    .token_rank = 3,
    .samples = samples_entities,
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = answer_text,
};
