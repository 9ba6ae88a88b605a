/* Choosing a grader, and what graders share. */
#include "measure/exam.h"

const grader *grader_for(const task_model *m, error *err)
{
    if (m->task == &task_token_classification)
        return &grader_entities;
    if (m->task == &task_question_answering)
        return &grader_questions;
    if (m->task == &task_speech_recognition)
        return &grader_transcripts;
    if (m->task == &task_feature_extraction && m->modality == MODALITY_TEXT)
        return &grader_similarity;
    bool classifies = task_classifies(m->task);
    if (classifies && m->multi_label)
        return &grader_classes;
    if (classifies && m->labels.count == 1)
        return &grader_score;
    if (classifies && m->scoring == SCORE_SOFTMAX)
        return &grader_class;
    error_set(err, ERROR_UNSUPPORTED,
              "there is no metric for %s\nThere are for classes, single scores, entities, "
              "questions, text embeddings and transcripts. `onnxpress compare` says how far two "
              "files agree.",
              classifies ? "a regression head with several outputs" : m->task->name);
    return NULL;
}

bool exam_prepare(exam *e)
{
    if (e->rows.count >= UINT32_MAX - 2)
        return fail(e->err, ERROR_UNSUPPORTED, "%s has too many rows", e->path);
    e->solutions = arena_new(e->memory, solution, e->rows.count);
    return (e->solutions || fail_memory(e->err)) && e->grader->prepare(e) && !failed(e->err);
}

bool exam_refuse(const exam *e, const text_input *row, const char *format, ...)
{
    error problem = {0};
    va_list arguments;
    va_start(arguments, format);
    error_setv(&problem, ERROR_INPUT, format, arguments);
    va_end(arguments);
    return fail(e->err, ERROR_INPUT, "%s, %s %zu: %s\n%s", e->path, row->unit, row->number,
                problem.message, problem.hint);
}

bool exam_note(exam *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(e->memory, format, arguments);
    va_end(arguments);
    return (note && array_push(e->memory, &e->notes, note)) || fail_memory(e->err);
}

bool exam_expect(const exam *e, const text_input *row, gold_kind kind)
{
    static const char *const kinds[] = {
        [GOLD_LABEL] = "a label",
        [GOLD_LABEL_LIST] = "a list of labels",
        [GOLD_ANSWERS] = "the answers to a question",
        [GOLD_TAGS] = "words with a tag for each",
    };
    gold_kind found = row->gold->kind;
    return found == kind || (found == GOLD_LABEL_LIST && kind == GOLD_LABEL) ||
           exam_refuse(e, row, "it has %s, but %s needs %s\n--label-column names another column.",
                       kinds[found], e->model.task->name, kinds[kind]);
}

void exam_add_metric(exam *e, metric_kind kind, const char *key, const char *title)
{
    if (!title)
        no_memory(e->err);
    size_t classes = kind == METRIC_MACRO_F1 ? e->model.labels.count : 0;
    e->metrics[e->metric_count++] = (metric){kind, key, title, classes};
}

bool sitting_add_piece(sitting *s, text_input input, window_list *pieces, bool *cut)
{
    answer out = {.memory = s->scratch, .err = s->err};
    token_list tokens = {0};
    if (!answer_encode(s->model, input, &out, &tokens))
        return false;
    *cut |= out.truncated;
    return array_push(s->scratch, pieces, tokens) || fail_memory(s->err);
}

bool sitting_encode_whole(sitting *s, const text_input *row, window_list *pieces)
{
    bool cut = false;
    bool ok = sitting_add_piece(s, *row, pieces, &cut);
    s->cut_rows += cut;
    return ok;
}

const float *sitting_logits(sitting *s, const prediction *p, size_t rows)
{
    answer out = {.memory = s->scratch, .err = s->err};
    const output_rows *logits = answer_output(&out, p, "logits", 0, s->model->labels.count);
    if (logits && logits->rows != rows)
        error_set(s->err, ERROR_INPUT, "the model's output %s is not what %s gives", logits->name,
                  s->model->task->name);
    return logits && logits->rows == rows ? logits->items : NULL;
}

const char *keep_text(arena *memory, buffer *text, const char *if_empty, error *err)
{
    const char *kept = text->size > 0 ? arena_strdup(memory, buffer_text(text)) : if_empty;
    bool ok = kept && !text->failed;
    buffer_free(text);
    return ok ? kept : no_memory(err);
}
