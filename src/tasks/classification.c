/* One class for a text, a pair, a recording or a picture; several for a multi-label head; plain
 * numbers for regression. */
#include <math.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/candidates.h"

static void build_head(builder *b, const encoder *e, value *hidden)
{
    build_output(b, "logits", e->family->classify(b, e, hidden, config_label_count(e->config)));
}

static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)tokens;
    const output_rows *ours = &a->outputs[0];
    const float *theirs = b->outputs[0].items;
    if (m->scoring == SCORE_SOFTMAX)
        return same_class(ours->items, theirs, ours->width, slack);
    if (!m->multi_label)
        return NAN;
    for (size_t i = 0; i < ours->width; i++) {
        if ((ours->items[i] > 0) != (theirs[i] > 0) && fabsf(theirs[i]) >= slack)
            return 0;
    }
    return 1;
}

static double score_of(const task_model *m, const output_rows *logits, size_t index)
{
    if (m->scoring == SCORE_SOFTMAX)
        return softmax_at(logits->items, logits->width, index);
    double logit = logits->items[index];
    return m->scoring == SCORE_SIGMOID ? 1 / (1 + exp(-logit)) : logit;
}

static void word_class(const task_model *m, const output_rows *logits, size_t index, buffer *out)
{
    wording_label(out, m, index);
    wording_probability(out, score_of(m, logits, index));
}

/* Of a multi-label head's classes, only those that are on in one answer and off in the other. */
static void word_answer(const task_model *m, const contrast *c, buffer *out)
{
    const output_rows *logits = &c->own->outputs[0];
    if (m->scoring == SCORE_SOFTMAX) {
        word_class(m, logits, argmax(logits->items, logits->width), out);
        return;
    }
    for (size_t i = 0, listed = 0; i < logits->width; i++) {
        bool on = logits->items[i] > 0;
        if (on == (c->other->outputs[0].items[i] > 0) || !wording_next(out, &listed))
            continue;
        buffer_printf(out, "%s", on ? "" : "not ");
        word_class(m, logits, i, out);
    }
}

static void put_class(json object, const finding *found)
{
    json_put_string(object, "label", found->label);
    json_put_number(object, "score", found->score, FLOAT_DIGITS);
}

/* The best class alone where classes exclude each other; otherwise every one, best first. */
static bool classify(const task_model *m, const request *asked, answer *out)
{
    if (asked->candidates.count > 0)
        return zero_shot_answer(m, asked, out);
    prediction p = {0};
    token_list tokens = {0};
    const output_rows *logits = answer_predict(m, asked->input, out, &tokens, &p)
                                    ? answer_output(out, &p, "logits", 0, m->labels.count)
                                    : NULL;
    if (!logits)
        return false;
    size_t best = argmax(logits->items, logits->width);
    for (size_t i = 0; i < logits->width; i++) {
        if ((i == best || m->scoring != SCORE_SOFTMAX) &&
            !answer_add(out,
                        (finding){.label = m->labels.items[i], .score = score_of(m, logits, i)}))
            return false;
    }
    answer_sort(out);

    out->json = json_new_object(out->memory, out->err);
    put_class(out->json, &out->findings.items[0]);
    if (out->findings.count > 1) {
        json all = json_put_array(out->json, "labels");
        for (size_t i = 0; i < out->findings.count; i++)
            put_class(json_put_object(all, NULL), &out->findings.items[i]);
    }
    return !failed(out->err);
}

const task task_text_classification = {
    .name = "text-classification",
    .aliases = TEXTS("sequence-classification", "sentiment-analysis", "zero-shot-classification",
                     "text-ranking"),
    .class_suffix = "ForSequenceClassification",
    .holds = "a text classifier",
    .takes_candidates = true,
    .samples = samples_general,
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = classify,
};

const task task_audio_classification = {
    .name = "audio-classification",
    .modality = MODALITY_AUDIO,
    .class_suffix = "ForSequenceClassification",
    .holds = "an audio classifier",
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = classify,
};

const task task_image_classification = {
    .name = "image-classification",
    .modality = MODALITY_IMAGE,
    .class_suffix = "ForImageClassification",
    .holds = "an image classifier",
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = classify,
};
