#include "api/common.h"
#include "assess/evaluate.h"
#include "os/threads.h"

_Static_assert(OXP_STEP_EVALUATE == (int)PROGRESS_EVALUATE &&
                   OXP_STEP_RESAMPLE == (int)PROGRESS_RESAMPLE,
               "steps are numbered alike");
_Static_assert(OXP_LABEL_NUMBERS_IDS == (int)NUMBERS_AS_IDS, "readings are numbered alike");

typedef struct exported_file {
    oxp_evaluated_file about;
    oxp_score scores[MOST_METRICS];
    oxp_change *changes;
} exported_file;

struct oxp_evaluation {
    handle handle;
    evaluation evaluation;
    oxp_evaluation_summary summary;
    exported_file *files;
    const char *json;
};

static const oxp_eval_options defaults = {.size = sizeof defaults};

void oxp_eval_options_init(oxp_eval_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

static bool export_file(const exam *e, const evaluated_file *f, exported_file *out)
{
    out->about = (oxp_evaluated_file){f->graph.name, f->graph.precision, f->changes.count};
    for (size_t i = 0; i < e->metric_count; i++) {
        const metric *m = &e->metrics[i];
        const estimate *found = &f->estimates[i];
        out->scores[i] =
            (oxp_score){m->key, m->title, found->value, found->difference, found->low, found->high};
    }
    out->changes = arena_new(e->memory, oxp_change, f->changes.count);
    for (size_t i = 0; out->changes && i < f->changes.count; i++) {
        const changed_row *change = &f->changes.items[i];
        const text_input *row = &e->rows.items[change->index];
        out->changes[i] = (oxp_change){
            .index = change->index,
            .unit = row->unit,
            .number = row->number,
            .text = {row->text.bytes, row->text.length},
            .pair = {row->pair.bytes, row->pair.length},
            .gold = e->solutions[change->index].text,
            .reference_answer = change->before,
            .answer = change->after,
        };
    }
    return out->changes != NULL;
}

static void export_evaluation(oxp_evaluation *r)
{
    const evaluation *v = &r->evaluation;
    const exam *e = &v->exam;
    r->summary = (oxp_evaluation_summary){e->model.task->name, e->rows.count, v->files.count};
    r->files = arena_new(e->memory, exported_file, v->files.count);
    bool ok = r->files != NULL;
    for (size_t i = 0; ok && i < v->files.count; i++)
        ok = export_file(e, &v->files.items[i], &r->files[i]);
    if (!ok)
        no_memory(e->err);
}

oxp_status oxp_eval(const char *target, const char *data, const oxp_eval_options *options,
                    oxp_evaluation **result, oxp_error *failure)
{
    oxp_evaluation *r = handle_new(sizeof *r, failure);
    oxp_eval_options o = defaults;
    if (r && handle_require(&r->handle, target, "the target") &&
        handle_require(&r->handle, data, "the data") &&
        options_import(&r->handle, &o, sizeof o, options)) {
        handle *h = &r->handle;
        eval_settings settings = {
            .load = {target, o.precisions, o.task, thread_count(o.threads),
                     handle_listener(h, o.progress, o.user)},
            .data = data,
            .columns = {o.text_column, o.pair_column, o.label_column},
            .numbers = (number_reading)o.label_numbers,
            .no_answer = (no_answer_choice)o.no_answer,
            .batch_size = o.batch_size > 0 ? (size_t)o.batch_size : 0,
        };
        if (evaluate(&r->evaluation, &h->memory, &settings, &h->err))
            export_evaluation(r);
    }
    oxp_status status = OXP_OK;
    *result = handle_finish(r, &status, failure);
    return status;
}

const oxp_evaluation_summary *oxp_evaluation_about(const oxp_evaluation *result)
{
    return &result->summary;
}

const oxp_evaluated_file *oxp_evaluation_file(const oxp_evaluation *result, size_t which)
{
    return which < result->summary.file_count ? &result->files[which].about : NULL;
}

const oxp_score *oxp_evaluation_score(const oxp_evaluation *result, size_t which, size_t index)
{
    bool exists =
        which < result->summary.file_count && index < result->evaluation.exam.metric_count;
    return exists ? &result->files[which].scores[index] : NULL;
}

const oxp_change *oxp_evaluation_change(const oxp_evaluation *result, size_t which, size_t index)
{
    bool exists = which < result->summary.file_count && index < result->files[which].about.changed;
    return exists ? &result->files[which].changes[index] : NULL;
}

const char *oxp_evaluation_note(const oxp_evaluation *result, size_t index)
{
    const string_list *notes = &result->evaluation.exam.notes;
    return index < notes->count ? notes->items[index] : NULL;
}

/* Made on demand, since it repeats the text of every changed row. */
const char *oxp_evaluation_json(oxp_evaluation *result)
{
    if (!result->json) {
        thread_locale callers = locale_use_plain();
        arena scratch = {0};
        error err = {0};
        json report = evaluation_report(&result->evaluation, &scratch, &err);
        result->json = json_print(&result->handle.memory, report, JSON_INDENTED);
        arena_free(&scratch);
        locale_restore(callers);
    }
    return result->json;
}

void oxp_evaluation_free(oxp_evaluation *result)
{
    handle_free(result);
}
