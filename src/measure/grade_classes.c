/* Classifiers: one class for each row, or any number of them. */
#include "base/text.h"
#include "measure/compare.h"
#include "measure/labels.h"

static const char no_classes[] = "(none)";

/* The second of two, as in scikit-learn, unless the first is plainly the one. */
static size_t positive_class(string_list labels)
{
    const char *const *names = TEXTS("positive", "pos", "true", "yes", "1");
    for (; *names; names++) {
        if (label_equal_but_for_case(labels.items[0], *names))
            return 0;
    }
    return 1;
}

static void add_class_metrics(exam *e)
{
    string_list labels = e->model.labels;
    exam_add_metric(e, METRIC_EXACT, "accuracy", "accuracy");
    if (labels.count != 2) {
        exam_add_metric(e, METRIC_MACRO_F1, "macro_f1", "macro F1");
        return;
    }
    e->positive_class = positive_class(labels);
    exam_add_metric(e, METRIC_F1, "binary_f1",
                    arena_printf(e->memory, "F1 of %s", labels.items[e->positive_class]));
}

static bool prepare_class(exam *e)
{
    label_matcher matcher = {.exam = e};
    for (const text_input *row = e->rows.items; row < e->rows.items + e->rows.count; row++) {
        if (!exam_expect(e, row, GOLD_LABEL))
            return false;
        if (row->gold->texts.count != 1)
            return exam_refuse(e, row,
                               "it has %zu labels, but the model gives one class\nIf it gives "
                               "several, set problem_type to multi_label_classification in "
                               "config.json.",
                               row->gold->texts.count);
        if (!labels_see(&matcher, row, row->gold->texts.items[0]))
            return false;
    }
    if (!labels_settle(&matcher))
        return false;
    for (size_t i = 0; i < e->rows.count; i++) {
        size_t id = labels_class(&matcher, e->rows.items[i].gold->texts.items[0]);
        e->solutions[i] = (solution){.text = e->model.labels.items[id], .number = (double)id};
    }
    add_class_metrics(e);
    return true;
}

static bool mark_class(sitting *s, size_t row, window_list pieces, const prediction *p,
                       outcome *result)
{
    (void)pieces;
    const exam *e = s->exam;
    const float *logits = sitting_logits(s, p, 1);
    if (!logits)
        return false;
    *result =
        (outcome){.answer = NOT_A_NUMBER, .guess = NO_CLASS, .truth = e->solutions[row].number};
    if (predictions_finite(p, 1)) {
        size_t best = argmax(logits, e->model.labels.count);
        result->answer = e->model.labels.items[best];
        result->guess = (double)best;
    }
    result->exact = result->guess == result->truth;
    result->claimed = result->guess == (double)e->positive_class;
    result->wanted = result->truth == (double)e->positive_class;
    result->hits = result->claimed && result->wanted;
    return true;
}

const grader grader_class = {prepare_class, sitting_encode_whole, mark_class};

/* A table's cell holds a list as "a, b", "a;b", "a|b" or "['a', 'b']", and NumPy's "[0 1 0]". */
static bool split_cell(const exam *e, const char *cell, string_list *items)
{
    bool is_numbers = cell[strspn(cell, "[]0123456789., ")] == '\0';
    for (const char *at = cell + strspn(cell, "[ '\""); *at; at += strspn(at, ",;|] '\"")) {
        size_t size = strcspn(at, is_numbers ? ", ]" : ",;|]");
        size_t length = size;
        while (length > 0 && strchr(" '\"", at[length - 1]))
            length--;
        const char *item = arena_strndup(e->memory, at, length);
        if (length > 0 && !(item && array_push(e->memory, items, item)))
            return fail_memory(e->err);
        at += size;
    }
    return true;
}

static bool read_list(const exam *e, const text_input *row, string_list *items)
{
    if (!exam_expect(e, row, GOLD_LABEL))
        return false;
    const gold *right = row->gold;
    bool is_whole = right->kind == GOLD_LABEL_LIST;
    for (size_t i = 0; !is_whole && i < e->model.labels.count; i++)
        is_whole = label_equal_but_for_case(e->model.labels.items[i], right->texts.items[0]);
    if (is_whole)
        *items = right->texts;
    return is_whole || split_cell(e, right->texts.items[0], items);
}

/* Whether it is a 0 or a 1 for each class. */
static bool is_flags(string_list items, size_t classes)
{
    for (size_t i = 0; i < items.count; i++) {
        double number = 0;
        if (!label_number(items.items[i], &number) || (number != 0 && number != 1))
            return false;
    }
    return items.count == classes;
}

static const char *word_classes(string_list labels, const bool *classes, arena *memory, error *err)
{
    buffer text = {0};
    for (size_t i = 0; i < labels.count; i++) {
        if (classes[i])
            buffer_list_item(&text, labels.items[i]);
    }
    return keep_text(memory, &text, no_classes, err);
}

/* `matcher` is NULL for flags. */
static bool solve_list(exam *e, size_t row, string_list items, const label_matcher *matcher)
{
    bool *classes = arena_new(e->memory, bool, e->model.labels.count);
    if (!classes)
        return fail_memory(e->err);
    for (size_t i = 0; i < items.count; i++) {
        double flag = 0;
        size_t id = matcher ? labels_class(matcher, items.items[i]) : i;
        /* It would be flags, of the wrong number or among rows that are not. */
        if (classes[id] && label_number(items.items[i], &flag))
            return labels_refuse(e, &e->rows.items[row], items.items[i],
                                 "is there twice; give a list of ids in every row, or in every "
                                 "row a 0 or 1 for each class");
        classes[id] = matcher || (label_number(items.items[i], &flag) && flag == 1);
    }
    e->solutions[row].classes = classes;
    e->solutions[row].text = word_classes(e->model.labels, classes, e->memory, e->err);
    return !failed(e->err);
}

static bool prepare_classes(exam *e)
{
    string_list *lists = arena_new(e->memory, string_list, e->rows.count);
    if (!lists)
        return fail_memory(e->err);
    bool flags = true;
    for (size_t i = 0; i < e->rows.count; i++) {
        if (!read_list(e, &e->rows.items[i], &lists[i]))
            return false;
        flags &= is_flags(lists[i], e->model.labels.count);
    }
    label_matcher matcher = {.exam = e};
    for (size_t i = 0; !flags && i < e->rows.count; i++) {
        for (size_t k = 0; k < lists[i].count; k++)
            labels_see(&matcher, &e->rows.items[i], lists[i].items[k]);
    }
    bool ok = !failed(e->err) && labels_settle(&matcher);
    for (size_t i = 0; ok && i < e->rows.count; i++)
        ok = solve_list(e, i, lists[i], flags ? NULL : &matcher);
    exam_add_metric(e, METRIC_EXACT, "subset_accuracy", "subset accuracy");
    exam_add_metric(e, METRIC_F1, "micro_f1", "micro F1");
    return ok;
}

static bool mark_classes(sitting *s, size_t row, window_list pieces, const prediction *p,
                         outcome *result)
{
    (void)pieces;
    string_list labels = s->model->labels;
    const float *logits = sitting_logits(s, p, 1);
    bool *claimed = arena_new(s->scratch, bool, labels.count);
    if (!logits || !claimed)
        return fail_memory(s->err);
    const bool *wanted = s->exam->solutions[row].classes;
    bool finite = predictions_finite(p, 1);
    *result = (outcome){.exact = finite};
    for (size_t i = 0; i < labels.count; i++) {
        claimed[i] = finite && logits[i] > 0;
        result->exact &= claimed[i] == wanted[i];
        result->hits += claimed[i] && wanted[i];
        result->claimed += claimed[i];
        result->wanted += wanted[i];
    }
    result->answer = finite ? word_classes(labels, claimed, s->memory, s->err) : NOT_A_NUMBER;
    return result->answer != NULL;
}

const grader grader_classes = {prepare_classes, sitting_encode_whole, mark_classes};
