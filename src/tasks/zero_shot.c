/* Zero-shot classification: Yin et al. 2019. Each label is put in a hypothesis, and scored by how
 * far the text entails that. */
#include <string.h>
#include <strings.h>

#include "tasks/candidates.h"

/* The pipeline would go on with the last class, and give noise if that is not entailment. */
static bool find_entailment(const task_model *m, size_t *index, error *err)
{
    for (*index = 0; m->labels.count > 1 && *index < m->labels.count; ++*index) {
        if (strncasecmp(m->labels.items[*index], "entail", strlen("entail")) == 0)
            return true;
    }
    return fail(err, ERROR_INPUT,
                "labels need a model that was trained on entailment, but no class of this one is "
                "called so\nIf one is entailment, name it so under id2label in config.json.");
}

bool zero_shot_answer(const task_model *m, const request *asked, answer *out)
{
    const char *form = asked->hypothesis ? asked->hypothesis : "This example is {}.";
    const char *gap = strstr(form, "{}");
    if (!gap)
        return fail(out->err, ERROR_USAGE, "the hypothesis \"%s\" has no {} for the label", form);
    size_t entailment = 0;
    if (!find_entailment(m, &entailment, out->err))
        return false;
    size_t contradiction = entailment == 0 ? m->labels.count - 1 : 0;
    bool independent = asked->multi_label || asked->candidates.count == 1;

    for (size_t i = 0; i < asked->candidates.count; i++) {
        const char *label = asked->candidates.items[i];
        const char *hypothesis =
            arena_printf(out->memory, "%.*s%s%s", (int)(gap - form), form, label, gap + 2);
        const float *logits =
            candidate_logits(m, asked->input.text, hypothesis, m->labels.count, out);
        if (!logits)
            return false;
        const float either[] = {logits[entailment], logits[contradiction]};
        answer_add(out, (finding){.label = label,
                                  .score = independent ? softmax_at(either, 2, 0) : either[0]});
    }
    if (!independent)
        candidates_softmax(out);
    return candidates_finish(asked->input.text, out);
}
