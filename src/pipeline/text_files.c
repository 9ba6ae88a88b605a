#include "pipeline/text_files.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "pipeline/derive.h"
#include "textio/caller.h"
#include "textio/wrap.h"

bool text_job_start(text_job *job, conversion *c, const tokenizer *t, framing frame)
{
    text_flavour flavour = c->settings.text_io == TEXT_IO_BYTES ? TEXT_BYTES : TEXT_STRING;
    *job = (text_job){c, flavour, {.tokenizer = t}, frame};
    job->tokenizer_graph = t ? tokenizer_model(c->memory, t, flavour, frame, c->err) : NULL;
    return job->tokenizer_graph != NULL;
}

bool text_job_describe(text_job *job, const task_model *m)
{
    conversion *c = job->c;
    job->model = *m;
    if (c->settings.no_answer != NO_ANSWER_DEFAULT) {
        if (m->task != &task_question_answering)
            return fail(c->err, ERROR_USAGE, "--no-answer is for question answering");
        job->model.may_decline = c->settings.no_answer == NO_ANSWER_ALLOW;
    }
    return (!m->task || text_wrap_accepts(m, c->err)) &&
           (!c->settings.verify || text_samples_load(job));
}

const char *text_file_name(const conversion *c, const char *inner_name)
{
    int stem = (int)(strlen(inner_name) - strlen(".onnx"));
    const char *name = arena_printf(c->memory, "%.*s_text.onnx", stem, inner_name);
    return name ? name : no_memory(c->err);
}

/* The reason to reject a file; NULL if there is none, or if the problem ends the conversion. */
static const char *reason_for(conversion *c, const error *problem)
{
    if (problem->kind != ERROR_VERIFICATION && problem->kind != ERROR_RUNTIME) {
        error_pass_on(c->err, problem);
        return NULL;
    }
    const char *reason = arena_strdup(c->memory, problem->message);
    return reason ? reason : no_memory(c->err);
}

static void check_ids(text_job *job, const staging *place, const graph_file *f)
{
    conversion *c = job->c;
    const char *scratch =
        f->inner ? derive_write_scratch(c, place, job->tokenizer_graph, false) : NULL;
    error problem = {0};
    if (!failed(c->err))
        text_verify_ids(job, scratch ? scratch : f->output.path, &problem);
    derive_remove_scratch(c, scratch);
    job->wrong_ids = reason_for(c, &problem);
}

static void verify(text_job *job, const staging *place, graph_file *f)
{
    if (job->ids_compared == 0 && !job->wrong_ids)
        check_ids(job, place, f);
    f->text =
        (text_check){job->origin, job->ids_compared, .tolerance = NAN, .largest_difference = NAN};
    f->reason = job->wrong_ids;
    if (f->inner && !f->reason && !failed(job->c->err)) {
        error problem = {0};
        text_verify_answers(job, f, &problem);
        f->reason = reason_for(job->c, &problem);
    }
    if (!f->reason && f->text.different > 0)
        conversion_note(job->c,
                        "%zu of %s's %zu answers change in a batch, where its rounding differs",
                        f->text.different, f->name, f->text.answers);
    f->verdict = f->reason ? REJECTED : VERIFIED;
}

static model *build_whole(text_job *job, const graph_file *inner)
{
    error *err = job->c->err;
    model *whole = inner ? text_wrap(inner->output.model, &job->model, job->flavour, err)
                         : job->tokenizer_graph;
    if (!whole || (inner && !text_file_mark(whole, &job->model, err)))
        return NULL;
    whole->producer = PRODUCER;
    whole->producer_version = OXP_VERSION_TEXT;
    return whole;
}

/* Once for all files. */
static void note_opset(conversion *c, const graph_file *f)
{
    int64_t opset = f->output.model->opset;
    for (const graph_file *earlier = c->files; earlier < f; earlier++) {
        if (earlier->text_io && earlier->output.model->opset == opset)
            return;
    }
    if (f->inner && opset > f->inner->output.model->opset)
        conversion_note(c, "to take text as %s, the opset is raised from %" PRId64 " to %" PRId64,
                        f->text_io == TEXT_IO_BYTES ? "bytes" : "strings",
                        f->inner->output.model->opset, opset);
}

bool text_job_make(text_job *job, const staging *place, const graph_file *inner, const char *name)
{
    conversion *c = job->c;
    model *whole = name ? build_whole(job, inner) : NULL;
    if (!whole)
        return false;
    graph_file *f = &c->files[c->file_count++];
    *f = (graph_file){.precision = inner ? inner->precision : NULL,
                      .name = name,
                      .wanted = true,
                      .skips_padding = inner && inner->skips_padding,
                      .calibrated = inner && inner->calibrated,
                      .output = {whole, name, c->settings.external_data},
                      .text_io = job->flavour == TEXT_BYTES ? TEXT_IO_BYTES : TEXT_IO_STRING,
                      .inner = inner,
                      .agreement = NAN,
                      .error = NAN};
    note_opset(c, f);
    if (!place)
        return !failed(c->err);
    f->output.path = staging_path(place, name, c->err);
    if (f->output.path &&
        onnx_write(&f->output, 1, c->settings.threads, &c->settings.listener, c->err) &&
        c->settings.verify)
        verify(job, place, f);
    return !failed(c->err);
}

bool text_job_make_all(text_job *job, const staging *place)
{
    conversion *c = job->c;
    const graph_file *end = c->files + c->file_count;
    for (const graph_file *f = c->files; f < end; f++) {
        if (f->wanted && f->verdict != REJECTED &&
            !text_job_make(job, place, f, text_file_name(c, f->name)))
            return false;
    }
    return true;
}
