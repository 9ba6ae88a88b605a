#include "assess/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "data/media_list.h"
#include "data/npz.h"
#include "measure/labels.h"
#include "measure/workload.h"
#include "os/path.h"

enum { FEW_CHANGES = 10 };

/* A number has changed if it moved by more than this share of the range of the reference's. */
static const double noticeable_move = 0.01;

/* A file that can be read without its labels has its fault in them, so the model's are listed. */
static bool refuse_rows(const exam *e, text_columns columns, const error *problem)
{
    arena scratch = {0};
    error ignored = {0};
    input_list rows = {0};
    buffer known = {0};
    bool has_labels =
        e->grader == &grader_class || e->grader == &grader_classes || e->grader == &grader_entities;
    if (has_labels && inputs_load(&scratch, e->path, &columns, &rows, &ignored)) {
        buffer_printf(&known, "%s", problem->hint[0] ? " " : "");
        labels_describe(e->model.labels, &known);
    }
    error_set(e->err, problem->kind, "%s\n%s%s", problem->message, problem->hint,
              buffer_text(&known));
    buffer_free(&known);
    arena_free(&scratch);
    return false;
}

static bool load_rows(exam *e, const eval_settings *settings)
{
    if (!load_target_description(&e->model, e->memory, &settings->load, e->err))
        return false;
    e->grader = grader_for(&e->model, e->err);
    text_columns columns = settings->columns;
    columns.wants_gold = true;
    columns.wants_transcripts = e->grader == &grader_transcripts;
    if (e->grader && e->model.modality != MODALITY_TEXT)
        return media_inputs_load(e->memory, e->path, e->model.modality, &columns, &e->rows, e->err);
    error *problem = arena_new(e->memory, error, 1);
    if (!e->grader || !problem)
        return fail_memory(e->err);
    return inputs_load(e->memory, e->path, &columns, &e->rows, problem) ||
           refuse_rows(e, settings->columns, problem);
}

/* Without a config, the classes are the columns of the graph's output. */
static bool count_classes(exam *e, const load_settings *settings, const char *path)
{
    arena scratch = {0};
    const session *s = load_session(&scratch, path, settings, e->err);
    const ndarray *logits = s ? exam_logits_among(session_outputs(s), NULL) : NULL;
    int64_t count = logits && logits->rank == 2 ? logits->dims[1] : -1;
    arena_free(&scratch);
    if (count <= 0 || count > MOST_LABELS)
        return fail(e->err, ERROR_UNSUPPORTED,
                    "the output of %s is not a fixed number of classes for each row\nArrays serve "
                    "classifiers only. A config.json beside the file can name the classes.",
                    path);
    for (int64_t i = 0; i < count; i++) {
        const char *label = arena_printf(e->memory, "%zu", (size_t)i);
        if (!label || !array_push(e->memory, &e->model.labels, label))
            return fail_memory(e->err);
    }
    e->model.task = &task_text_classification;
    e->model.multi_label = e->rows.items[0].gold->kind == GOLD_LABEL_LIST;
    return true;
}

static bool load_arrays(exam *e, const eval_settings *settings, const char *first_graph)
{
    e->label_array = settings->columns.label;
    if (!load_target_labels(&e->model, e->memory, &settings->load, e->err))
        return false;
    if (e->model.task && !task_classifies(e->model.task))
        return fail(e->err, ERROR_UNSUPPORTED,
                    "arrays serve classifiers only, and this model is for %s\nGive the rows "
                    "in CSV, TSV or JSON.",
                    e->model.task->name);
    if (!exam_load_arrays(e) || !(e->model.task || count_classes(e, &settings->load, first_graph)))
        return false;
    e->grader = grader_for(&e->model, e->err);
    return e->grader != NULL;
}

/* The session is gone when this returns. */
static outcome *sit(const exam *e, const load_settings *settings, graph_choice g, arena *memory)
{
    outcome *outcomes = arena_new(memory, outcome, e->rows.count);
    if (!outcomes)
        return no_memory(e->err);
    arena scratch = {0};
    task_model m = e->model;
    bool ok = progress_report(e->listener, PROGRESS_EVALUATE, g.name, 0, e->rows.count, e->err) &&
              load_graph(&m, &scratch, g.path, settings, e->err) &&
              exam_sit(e, &m, g.name, memory, outcomes);
    arena_free(&scratch);
    return ok ? outcomes : NULL;
}

static double range_of(const outcome *rows, size_t count)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(rows[i].guess)) {
            lowest = fmin(lowest, rows[i].guess);
            highest = fmax(highest, rows[i].guess);
        }
    }
    return fmax(highest - lowest, 0);
}

static double distance_of(const outcome *a, const outcome *b)
{
    if (a->answer || a->guess == b->guess || (isnan(a->guess) && isnan(b->guess)))
        return 0;
    return isnan(a->guess - b->guess) ? INFINITY : fabs(a->guess - b->guess);
}

static const char *word_outcome(arena *memory, const outcome *o, error *err)
{
    if (o->answer)
        return arena_strdup(memory, o->answer);
    buffer text = {0};
    if (isfinite(o->guess))
        buffer_printf(&text, "%.4f", o->guess);
    return keep_text(memory, &text, NOT_A_NUMBER, err);
}

static int by_falling_distance(const void *a, const void *b)
{
    const changed_row *x = a;
    const changed_row *y = b;
    if (x->distance != y->distance)
        return x->distance > y->distance ? -1 : 1;
    return (x->index > y->index) - (x->index < y->index);
}

static bool find_changes(const exam *e, const outcome *ours, const outcome *theirs,
                         evaluated_file *f)
{
    double least = noticeable_move * range_of(theirs, e->rows.count);
    for (size_t i = 0; i < e->rows.count; i++) {
        const outcome *a = &ours[i];
        const outcome *b = &theirs[i];
        double distance = distance_of(a, b);
        if (a->answer ? text_equal(a->answer, b->answer) && a->guess == b->guess
                      : distance <= least)
            continue;
        changed_row row = {i, word_outcome(e->memory, b, e->err),
                           word_outcome(e->memory, a, e->err), distance};
        if (!row.before || !row.after || !array_push(e->memory, &f->changes, row))
            return fail_memory(e->err);
    }
    if (f->changes.count > 1)
        qsort(f->changes.items, f->changes.count, sizeof(changed_row), by_falling_distance);
    return true;
}

/* `theirs` is NULL for the reference itself. */
static bool judge(const exam *e, const outcome *ours, const outcome *theirs, evaluated_file *f)
{
    for (size_t i = 0; i < e->metric_count; i++) {
        if (!metric_estimate(&e->metrics[i], ours, theirs, e->rows.count, e->listener,
                             &f->estimates[i], e->err))
            return false;
    }
    return !theirs || find_changes(e, ours, theirs, f);
}

static bool judge_files(evaluation *v, const load_settings *settings)
{
    const exam *e = &v->exam;
    evaluated_file *files = v->files.items;
    arena of_reference = {0};
    const outcome *theirs = sit(e, settings, files[0].graph, &of_reference);
    bool ok = theirs && judge(e, theirs, NULL, &files[0]);
    for (size_t i = 1; ok && i < v->files.count; i++) {
        arena of_file = {0};
        const outcome *ours = sit(e, settings, files[i].graph, &of_file);
        ok = ours && judge(e, ours, theirs, &files[i]);
        arena_free(&of_file);
    }
    arena_free(&of_reference);
    return ok;
}

static bool note_limits(evaluation *v)
{
    exam *e = &v->exam;
    if (v->files.count > 1 && e->metrics[0].kind == METRIC_SPEARMAN)
        return exam_note(e, "A score has changed if it moved by more than %g%% of their range.",
                         100 * noticeable_move);
    bool few = false;
    for (size_t i = 1; i < v->files.count; i++)
        few |= v->files.items[i].changes.count < FEW_CHANGES;
    return !few || exam_note(e,
                             "Where fewer than %d answers changed, the interval is rough: it "
                             "mostly shows what a sample of %zu could have missed.",
                             FEW_CHANGES, e->rows.count);
}

/* The model is not known yet, and a folder may hold recordings or pictures instead. */
static bool names_arrays(const char *path)
{
    arena scratch = {0};
    bool holds_media =
        path_is_folder(path) && !npz_list(&scratch, path, &(string_list){0}, &(error){0}) &&
        (media_inputs_load(&scratch, path, MODALITY_AUDIO, NULL, &(input_list){0}, &(error){0}) ||
         media_inputs_load(&scratch, path, MODALITY_IMAGE, NULL, &(input_list){0}, &(error){0}));
    arena_free(&scratch);
    return workload_names_arrays(path) && !holds_media;
}

bool evaluate(evaluation *v, arena *memory, const eval_settings *settings, error *err)
{
    *v = (evaluation){.exam = {.memory = memory,
                               .err = err,
                               .listener = &settings->load.listener,
                               .path = arena_strdup(memory, settings->data),
                               .numbers = settings->numbers,
                               .no_answer = settings->no_answer,
                               .batch_size = settings->batch_size}};
    exam *e = &v->exam;
    graph_choices graphs = {0};
    if (!e->path || !load_graph_choices(memory, &settings->load, &graphs, err))
        return fail_memory(err);
    for (size_t i = 0; i < graphs.count; i++) {
        if (!array_push(memory, &v->files, (evaluated_file){.graph = graphs.items[i]}))
            return fail_memory(err);
    }
    bool loaded = names_arrays(e->path) ? load_arrays(e, settings, graphs.items[0].path)
                                        : load_rows(e, settings);
    return loaded && exam_prepare(e) && judge_files(v, &settings->load) && note_limits(v);
}
