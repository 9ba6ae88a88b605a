/* Answers that are numbers: a regression head's or a reranker's, or the cosine of two texts. */
#include <strings.h>

#include "measure/labels.h"

static bool read_score(const char *text, double *number)
{
    bool is_true = strcasecmp(text, "true") == 0;
    *number = is_true;
    return is_true || strcasecmp(text, "false") == 0 || label_number(text, number);
}

static bool prepare_score(exam *e)
{
    bool varies = false;
    for (size_t i = 0; i < e->rows.count; i++) {
        const text_input *row = &e->rows.items[i];
        solution *right = &e->solutions[i];
        if (!exam_expect(e, row, GOLD_LABEL))
            return false;
        if (row->gold->texts.count != 1)
            return exam_refuse(e, row, "it has %zu labels, but the model gives one score",
                               row->gold->texts.count);
        right->text = row->gold->texts.items[0];
        if (!read_score(right->text, &right->number))
            return exam_refuse(e, row,
                               "the label \"%.200s\" is not a number\nThe model gives a score, "
                               "which is ranked against the labels.",
                               right->text);
        varies |= right->number != e->solutions[0].number;
    }
    exam_add_metric(e, METRIC_SPEARMAN, "spearman", "Spearman");
    return varies || fail(e->err, ERROR_INPUT,
                          "every label in %s is %s, so there is no order to compare with\nTest "
                          "sets such as GLUE's withhold their labels; use the validation set.",
                          e->path, e->solutions[0].text);
}

/* The logit, since a sigmoid would round large ones into ties. */
static bool mark_score(sitting *s, size_t row, window_list pieces, const prediction *p,
                       outcome *result)
{
    (void)pieces;
    const float *logit = sitting_logits(s, p, 1);
    if (logit)
        *result = (outcome){.guess = *logit, .truth = s->exam->solutions[row].number};
    return logit != NULL;
}

const grader grader_score = {prepare_score, sitting_encode_whole, mark_score};

static bool prepare_similarity(exam *e)
{
    for (size_t i = 0; i < e->rows.count; i++) {
        if (!e->rows.items[i].pair.bytes)
            return exam_refuse(e, &e->rows.items[i],
                               "it has one text, but embeddings are scored on pairs with a "
                               "similarity\nName two columns with --text-column A,B.");
    }
    return prepare_score(e);
}

static bool encode_apart(sitting *s, const text_input *row, window_list *pieces)
{
    bool cut = false;
    bool ok = sitting_add_piece(s, (text_input){.text = row->text}, pieces, &cut) &&
              sitting_add_piece(s, (text_input){.text = row->pair}, pieces, &cut);
    s->cut_rows += cut;
    return ok;
}

static bool mark_similarity(sitting *s, size_t row, window_list pieces, const prediction *p,
                            outcome *result)
{
    if (p->count == 0)
        return fail(s->err, ERROR_INPUT, "the model has no outputs");
    double cosine = task_feature_extraction.agreement(s->model, pieces.items[0], &p[0], &p[1], 0);
    *result = (outcome){.guess = cosine, .truth = s->exam->solutions[row].number};
    return true;
}

const grader grader_similarity = {prepare_similarity, encode_apart, mark_similarity};
