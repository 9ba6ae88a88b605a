#include <string.h>

#include "api/common.h"
#include "os/path.h"
#include "os/threads.h"
#include "pipeline/load.h"

struct oxp_model {
    handle handle;
    task_model model;
};

struct oxp_answer {
    handle handle;
    answer answer;
    oxp_finding *findings;
    const char *json;
};

static const oxp_model_options defaults = {.size = sizeof defaults};
static const oxp_run_options run_defaults = {.size = sizeof run_defaults};

void oxp_model_options_init(oxp_model_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

oxp_status oxp_model_open(const char *target, const oxp_model_options *options, oxp_model **opened,
                          oxp_error *failure)
{
    oxp_model *m = handle_new(sizeof *m, failure);
    oxp_model_options o = defaults;
    if (m && handle_require(&m->handle, target, "the target") &&
        options_import(&m->handle, &o, sizeof o, options)) {
        load_settings settings = {target, o.precision, o.task, thread_count(o.threads),
                                  handle_listener(&m->handle, o.progress, o.user)};
        load_task_model(&m->model, &m->handle.memory, &settings, &m->handle.err);
    }
    oxp_status status = OXP_OK;
    *opened = handle_finish(m, &status, failure);
    return status;
}

const char *oxp_model_task(const oxp_model *opened)
{
    return opened->model.task->name;
}

oxp_modality oxp_model_modality(const oxp_model *opened)
{
    return (oxp_modality)opened->model.modality;
}

void oxp_model_free(oxp_model *opened)
{
    handle_free(opened);
}

static bool export_findings(oxp_answer *a)
{
    arena *memory = &a->handle.memory;
    a->findings = arena_new(memory, oxp_finding, a->answer.findings.count);
    if (!a->findings)
        return fail_memory(&a->handle.err);
    for (size_t i = 0; i < a->answer.findings.count; i++) {
        const finding *f = &a->answer.findings.items[i];
        const char *label = f->label ? arena_strdup(memory, f->label) : NULL;
        if (f->label && !label)
            return fail_memory(&a->handle.err);
        a->findings[i] = (oxp_finding){label, f->text, f->score, f->start, f->end};
    }
    return true;
}

void oxp_run_options_init(oxp_run_options *options, size_t size)
{
    options_export(options, size, &run_defaults, sizeof run_defaults);
}

static bool make_request(handle *h, const oxp_run_options *given, request *asked)
{
    oxp_run_options o = run_defaults;
    if (!handle_require(h, asked->input.text.bytes, "the text") ||
        !options_import(h, &o, sizeof o, given))
        return false;
    asked->hypothesis = o.hypothesis;
    asked->multi_label = o.multi_label;
    asked->no_answer = (no_answer_choice)o.no_answer;
    for (size_t i = 0; i < o.candidate_count; i++) {
        const char *candidate = o.candidates ? o.candidates[i] : NULL;
        if (!handle_require(h, candidate, "a candidate"))
            return false;
        if (!array_push(&h->memory, &asked->candidates, candidate))
            return fail_memory(&h->err);
    }
    return true;
}

static bool check_takes_text(const task_model *m, error *err)
{
    return m->modality == MODALITY_TEXT ||
           fail(err, ERROR_USAGE, "the model takes %s, not text\nCall oxp_run_file with a path.",
                modality_name(m->modality));
}

oxp_status oxp_run_with(oxp_model *opened, oxp_text text, oxp_text pair,
                        const oxp_run_options *options, oxp_answer **result, oxp_error *failure)
{
    oxp_answer *a = handle_new(sizeof *a, failure);
    request asked = {.input = {span_of_text(text), span_of_text(pair)}};
    if (a && check_takes_text(&opened->model, &a->handle.err) &&
        make_request(&a->handle, options, &asked)) {
        const task_model *m = &opened->model;
        a->answer = (answer){.memory = &a->handle.memory, .err = &a->handle.err};
        if (load_answer(m, &asked, &a->answer) && export_findings(a))
            a->json = json_print(&a->handle.memory, a->answer.json, JSON_ONE_LINE);
    }
    oxp_status status = OXP_OK;
    *result = handle_finish(a, &status, failure);
    return status;
}

oxp_status oxp_run(oxp_model *opened, oxp_text text, oxp_text pair, oxp_answer **result,
                   oxp_error *failure)
{
    return oxp_run_with(opened, text, pair, NULL, result, failure);
}

static bool check_takes_file(const task_model *m, const char *path, error *err)
{
    if (m->modality == MODALITY_TEXT)
        return fail(err, ERROR_USAGE, "the model takes text, not files\nCall oxp_run.");
    return !path_is_missing(path) ||
           fail(err, ERROR_NOT_FOUND, "there is no file %s\nThe model takes files of %s, not text.",
                path, modality_name(m->modality));
}

oxp_status oxp_run_file(oxp_model *opened, const char *path, oxp_answer **result,
                        oxp_error *failure)
{
    oxp_answer *a = handle_new(sizeof *a, failure);
    const task_model *m = &opened->model;
    if (a && handle_require(&a->handle, path, "the path") &&
        check_takes_file(m, path, &a->handle.err)) {
        request asked = {.input.text = {path, strlen(path)}};
        a->answer = (answer){.memory = &a->handle.memory, .err = &a->handle.err};
        if (load_answer(m, &asked, &a->answer) && export_findings(a)) {
            json_put_string(a->answer.json, "path", path);
            a->json = json_print(&a->handle.memory, a->answer.json, JSON_ONE_LINE);
        }
    }
    oxp_status status = OXP_OK;
    *result = handle_finish(a, &status, failure);
    return status;
}

const oxp_finding *oxp_answer_finding(const oxp_answer *result, size_t index)
{
    return index < result->answer.findings.count ? &result->findings[index] : NULL;
}

const float *oxp_answer_vectors(const oxp_answer *result, size_t *rows, size_t *width)
{
    *rows = result->answer.vectors.rows;
    *width = result->answer.vectors.width;
    return result->answer.vectors.items;
}

bool oxp_answer_truncated(const oxp_answer *result)
{
    return result->answer.truncated;
}

const char *oxp_answer_json(const oxp_answer *result)
{
    return result->json;
}

void oxp_answer_free(oxp_answer *result)
{
    handle_free(result);
}
