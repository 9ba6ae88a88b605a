#include "tasks/candidates.h"

#include <math.h>
#include <string.h>

const float *candidate_logits(const task_model *m, text_span text, const char *pair, size_t width,
                              answer *out)
{
    prediction p = {0};
    token_list tokens = {0};
    if (!pair)
        return no_memory(out->err);
    const output_rows *logits =
        answer_predict(m, (text_input){text, {pair, strlen(pair)}}, out, &tokens, &p)
            ? answer_output(out, &p, "logits", 0, width)
            : NULL;
    return logits ? logits->items : NULL;
}

void candidates_softmax(answer *out)
{
    finding *all = out->findings.items;
    double highest = -INFINITY;
    for (size_t i = 0; i < out->findings.count; i++)
        highest = fmax(highest, all[i].score);
    double sum = 0;
    for (size_t i = 0; i < out->findings.count; i++)
        sum += all[i].score = exp(all[i].score - highest);
    for (size_t i = 0; i < out->findings.count; i++)
        all[i].score /= sum;
}

bool candidates_finish(text_span text, answer *out)
{
    answer_sort(out);
    out->json = json_new_object(out->memory, out->err);
    json_put_text(out->json, "sequence", text.bytes, text.length);
    json labels = json_put_array(out->json, "labels");
    json scores = json_put_array(out->json, "scores");
    for (size_t i = 0; i < out->findings.count; i++) {
        json_put_string(labels, NULL, out->findings.items[i].label);
        json_put_number(scores, NULL, out->findings.items[i].score, FLOAT_DIGITS);
    }
    return !failed(out->err);
}
