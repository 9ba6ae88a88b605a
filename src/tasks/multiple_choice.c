/* Which of several endings or answers suits a text. The encoder sees each choice as a row of its
 * own. */
#include "build/ops.h"
#include "tasks/candidates.h"

static void build_head(builder *b, const encoder *e, value *hidden)
{
    const family *f = e->family;
    value *scores = f->score_choice ? f->score_choice(b, e, hidden) : f->classify(b, e, hidden, 1);
    value *input = b->graph->inputs.count > 0 ? b->graph->inputs.items[0] : &b->poison;
    value *rows_and_choices = op_slice(b, op_unary(b, "Shape", input), 0, 0, 2);
    build_output(b, "logits", op_binary(b, "Reshape", scores, rows_and_choices));
}

static bool answer_choices(const task_model *m, const request *asked, answer *out)
{
    if (asked->candidates.count == 0)
        return fail(out->err, ERROR_USAGE,
                    "multiple-choice needs choices\nGive each with --choice.");
    for (size_t i = 0; i < asked->candidates.count; i++) {
        const char *choice = asked->candidates.items[i];
        const float *logit = candidate_logits(m, asked->input.text, choice, 1, out);
        if (!logit || !answer_add(out, (finding){.label = choice, .score = *logit}))
            return false;
    }
    candidates_softmax(out);
    return candidates_finish(asked->input.text, out);
}

/* Each sample is one choice, whose score means nothing alone, so only the error is judged. */
const task task_multiple_choice = {
    .name = "multiple-choice",
    .class_suffix = "ForMultipleChoice",
    .holds = "a multiple-choice model",
    .has_choices = true,
    .takes_candidates = true,
    .samples = samples_questions,
    .build_head = build_head,
    .answer = answer_choices,
};
