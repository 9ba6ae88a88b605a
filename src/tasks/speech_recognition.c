/* A letter or a blank for each frame of a recording: CTC, Graves et al. 2006. */
#include <math.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/ctc.h"
#include "tasks/task.h"

static void build_head(builder *b, const encoder *e, value *hidden)
{
    int64_t letters = e->family->limits(e->config).vocabulary;
    build_output(b, "logits", encoder_tag(b, e, "lm_head", hidden, letters));
}

static double agreement(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack)
{
    (void)m;
    (void)tokens;
    const output_rows *ours = &a->outputs[0];
    size_t same = 0;
    for (size_t frame = 0; frame < ours->rows; frame++) {
        size_t at = frame * ours->width;
        same += same_class(ours->items + at, b->outputs[0].items + at, ours->width, slack);
    }
    return ours->rows > 0 ? (double)same / (double)ours->rows : 1;
}

static size_t best_letter(const output_rows *logits, size_t frame)
{
    return argmax(logits->items + frame * logits->width, logits->width);
}

static void word_frames(const output_rows *own, const output_rows *other, buffer *out)
{
    for (size_t frame = 0, listed = 0; frame < own->rows; frame++) {
        if (best_letter(own, frame) != best_letter(other, frame) && wording_next(out, &listed))
            buffer_printf(out, "id %zu in frame %zu", best_letter(own, frame), frame);
    }
}

/* Where to start quoting: a few words before the first difference. */
static size_t quote_start(const char *own, const char *other)
{
    enum { LEAD = 20 };
    size_t at = 0;
    while (own[at] && own[at] == other[at])
        at++;
    at = at > LEAD ? at - LEAD : 0;
    while (at > 0 && own[at - 1] != ' ')
        at--;
    return at;
}

/* The transcript, if that differs; a letter that only moves by a frame leaves it the same. */
static void word_answer(const task_model *m, const contrast *c, buffer *out)
{
    enum { LONGEST_QUOTE = 120 };
    arena scratch = {0};
    const char *own = m->letters ? ctc_decode(m->letters, &scratch, &c->own->outputs[0]) : NULL;
    const char *other = own ? ctc_decode(m->letters, &scratch, &c->other->outputs[0]) : NULL;
    if (other && !text_equal(own, other)) {
        size_t start = quote_start(own, other);
        buffer_printf(out, "“%s", start > 0 ? "…" : "");
        wording_shortened(out, (text_span){own + start, strlen(own + start)}, LONGEST_QUOTE);
        buffer_printf(out, "”");
    } else {
        buffer_printf(out, "%s", other ? "the same words, with " : "");
        word_frames(&c->own->outputs[0], &c->other->outputs[0], out);
    }
    arena_free(&scratch);
}

static bool transcribe(const task_model *m, const request *asked, answer *out)
{
    if (!m->letters)
        return fail(out->err, ERROR_NOT_FOUND,
                    "the model has no vocabulary of letters, so it cannot transcribe\n"
                    "Put the vocab.json of its Wav2Vec2CTCTokenizer beside config.json.");
    prediction p = {0};
    token_list tokens = {0};
    const output_rows *logits = answer_predict(m, asked->input, out, &tokens, &p)
                                    ? answer_output(out, &p, "logits", 0, m->letters->count)
                                    : NULL;
    if (!logits)
        return false;
    const char *text = ctc_decode(m->letters, out->memory, logits);
    if (!text)
        return fail_memory(out->err);
    out->json = json_new_object(out->memory, out->err);
    json_put_string(out->json, "text", text);
    return answer_add(out, (finding){.text = text, .score = NAN}) && !failed(out->err);
}

const task task_speech_recognition = {
    .name = "automatic-speech-recognition",
    .aliases = TEXTS("audio-ctc"),
    .modality = MODALITY_AUDIO,
    .class_suffix = "ForCTC",
    .holds = "a speech recogniser",
    .token_rank = 3,
    .build_head = build_head,
    .agreement = agreement,
    .word_answer = word_answer,
    .answer = transcribe,
};
