#include "pipeline/conversion.h"

#include "base/list.h"
#include "base/text.h"
#include "checkpoint/config.h"
#include "checkpoint/fingerprint.h"
#include "ir/model.h"
#include "os/path.h"
#include "pipeline/calibrate.h"
#include "pipeline/destination.h"
#include "pipeline/load.h"
#include "pipeline/produce.h"
#include "pipeline/program.h"
#include "pipeline/report.h"
#include "pipeline/text_files.h"
#include "pipeline/verify.h"

enum { OLDEST_OPSET = 14, NEWEST_OPSET = 21 };

static bool parse_precisions(conversion *c, bool wanted[MOST_PRECISIONS])
{
    string_list names = {0};
    list_parse(c->memory, c->settings.precisions, &names, c->err);
    for (size_t k = 0; k < names.count; k++) {
        bool all = text_equal(names.items[k], "all");
        const precision *named = all ? NULL : precision_named(names.items[k], c->err);
        for (size_t i = 0; precision_at(i); i++)
            wanted[i] |=
                precision_at(i) == named ||
                (all && (c->settings.calibrate || !precision_needs_samples(precision_at(i))));
    }
    return !failed(c->err);
}

static bool plan_files(conversion *c)
{
    if (c->settings.opset < OLDEST_OPSET || c->settings.opset > NEWEST_OPSET)
        return fail(c->err, ERROR_USAGE, "the opset must be from %d to %d", OLDEST_OPSET,
                    NEWEST_OPSET);
    if (c->settings.no_answer && !c->settings.text_io)
        return fail(c->err, ERROR_USAGE, "--no-answer is for files that take text, with --text-io");
    bool wanted[MOST_PRECISIONS] = {0};
    const convert_settings *s = &c->settings;
    if (!parse_precisions(c, wanted) || !conversion_parse_plan(c) ||
        !signature_parse(&c->signature, c->memory, s->inputs, s->outputs, s->renamings, s->fixed,
                         c->err))
        return false;
    for (size_t i = 0; precision_at(i); i++) {
        if (!wanted[i] && !(i == 0 && c->settings.verify))
            continue;
        const precision *p = precision_at(i);
        graph_file *f = conversion_add_file(c, p, path_join(c->memory, GRAPH_FOLDER, p->file_name));
        if (!f)
            return false;
        f->wanted = wanted[i];
    }
    return true;
}

static const char *default_folder(conversion *c)
{
    const char *name = c->source->label;
    if (!c->source->hub)
        name = path_resolve(c->memory, name);
    return name ? arena_printf(c->memory, "%s-onnx", path_name(name)) : NULL;
}

/* From a source of its own, so that the weights need not be fetched first. */
static bool try_tokenizer(conversion *c, text_job *texts)
{
    const convert_settings *s = &c->settings;
    const tokenizer *t = load_tokenizer(c->memory, s->model, &s->listener, c->err);
    return text_job_start(texts, c, t, (framing){0});
}

static bool open_checkpoint(conversion *c, text_job *texts)
{
    const task *wanted = c->settings.task ? task_named(c->settings.task, c->err) : NULL;
    /* A missing ONNX Runtime should show before a long download, not after it. */
    if (failed(c->err) || !verify_find_runtime(c) ||
        (c->settings.text_io && !try_tokenizer(c, texts)))
        return false;
    c->source = source_open(c->memory, c->settings.model, &c->settings.listener, c->err);
    if (!c->source || !export_prepare(&c->checkpoint, c->source, wanted))
        return false;
    c->folder = c->settings.folder ? c->settings.folder : default_folder(c);
    return c->folder || fail_memory(c->err);
}

/* What the user would not expect from the checkpoint's name. */
static void note_surprises(conversion *c)
{
    const exported *checkpoint = &c->checkpoint;
    const char *label = c->source->label;
    const task *own = task_of_config(checkpoint->config);
    if (checkpoint->note)
        conversion_note(c, "%s: %s", label, checkpoint->note);
    else if (own && own != checkpoint->task && checkpoint->task != &task_feature_extraction)
        conversion_note(c, "%s was saved as %s, but is converted for %s", label, own->holds,
                        checkpoint->task->name);
    if (!json_has(checkpoint->config, "model_type"))
        conversion_note(c, "%s: config.json has no model_type, and is read as %s", label,
                        checkpoint->family->model_type);
    if (json_has(checkpoint->config, "auto_map"))
        conversion_note(
            c, "%s brings its own code (auto_map), which is not run; it is read as plain %s", label,
            checkpoint->family->model_type);
    if (checkpoint->task == &task_feature_extraction && !checkpoint->bare &&
        source_find(c->source, "config_setfit.json"))
        conversion_note(c, "%s is a SetFit model; its embeddings are converted, but not its head",
                        label);
}

static bool build_plain_graph(conversion *c)
{
    exported *checkpoint = &c->checkpoint;
    if (!export_graph(checkpoint, c->settings.opset, &c->signature))
        return false;
    note_surprises(c);
    checkpoint->model->producer = PRODUCER;
    checkpoint->model->producer_version = OXP_VERSION_TEXT;
    /* Taken before the tokenizer's files are known, since they do not change the graphs. */
    c->fingerprint = checkpoint_fingerprint(&checkpoint->weights, checkpoint->task->name);
    c->model_type = checkpoint->family->model_type;
    c->parameters = checkpoint->parameters;
    c->card = card_read(c->source);
    c->plain = checkpoint->model;
    c->skips_by_default = !checkpoint->bare && !signature_fixes_all(&c->signature, c->plain);
    return c->fingerprint && produce_prepare(c, true);
}

/* A speech recogniser's letters are in files of the same names as a tokenizer's. */
static bool gather_processor(conversion *c)
{
    if (!json_present(preprocessor_load(c->source)) && !failed(c->err))
        conversion_note(c, "%s has no preprocessor_config.json, so the usual settings are taken",
                        c->source->label);
    if (c->checkpoint.task == &task_speech_recognition)
        source_gather_tokenizer(c->source);
    return !failed(c->err);
}

/* A tokenizer that is missing or cannot be run does not block a conversion; a damaged one does. */
static bool prepare_tokenizer(conversion *c)
{
    source *s = c->source;
    if (c->checkpoint.family->modality != MODALITY_TEXT)
        return gather_processor(c);
    source_gather_tokenizer(s);
    bool has_json = source_find(s, "tokenizer.json") != NULL;
    if (failed(c->err) || (has_json && !c->engine))
        return !failed(c->err);
    c->tokenizer = tokenizer_load(c->memory, s->folder, c->err);
    c->writes_tokenizer = c->tokenizer && !has_json;
    error problem = *c->err;
    if (problem.kind == ERROR_NOT_FOUND || problem.kind == ERROR_UNSUPPORTED) {
        error_clear(c->err);
        if (problem.kind == ERROR_NOT_FOUND)
            conversion_note(c, "%s has no tokenizer, so the result takes ids, not text", s->label);
        else
            conversion_note(c, "its tokenizer is copied, but cannot be run: %s", problem.message);
    }
    return !failed(c->err);
}

static bool open_samples(conversion *c, const char *data, workload *w, error *err)
{
    const exported *e = &c->checkpoint;
    task_model m;
    if (!task_model_describe(&m, c->source, e->config, e->family, e->task, c->tokenizer))
        return false;
    /* The files' graphs are not derived yet, but all will have this signature. */
    model *signed_graph = model_clone(c->plain, err);
    if (!signed_graph || !signature_finish(&c->signature, signed_graph, err))
        return false;
    task_model_set_graph(&m, signed_graph);
    return workload_of_task_model(c->memory, &m, data, &c->settings.columns, w, err);
}

static bool describe_texts(conversion *c, text_job *texts)
{
    const exported *e = &c->checkpoint;
    task_model m;
    if (!task_model_describe(&m, c->source, e->config, e->family, e->task, texts->model.tokenizer))
        return false;
    m.may_decline |= text_names_squad2(c->source->label);
    return text_job_describe(texts, &m);
}

static bool report_plan(conversion *c, text_job *texts)
{
    if (!produce_graphs(c) || (c->settings.text_io && !text_job_make_all(texts, NULL)))
        return false;
    for (graph_file *f = c->files; f < c->files + c->file_count; f++) {
        f->output.path = f->name;
        f->published = onnx_measure(&f->output, c->err);
    }
    c->report = report_build(c, (json_list){0}, json_new_object(c->memory, c->err));
    return !failed(c->err);
}

static bool prepare_checkpoint(conversion *c, text_job *texts)
{
    return open_checkpoint(c, texts) && build_plain_graph(c) && prepare_tokenizer(c) &&
           (!c->settings.text_io || describe_texts(c, texts));
}

bool convert(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    conversion_start(c, memory, settings, err);
    text_job texts = {0};
    bool is_archive = aten_is_archive(settings->model);
    if (!plan_files(c) || !(is_archive ? program_prepare(c) : prepare_checkpoint(c, &texts)))
        return false;
    if (settings->dry_run)
        return report_plan(c, &texts);
    sample_opener *open = is_archive ? program_open_samples : open_samples;
    if (c->engine &&
        !(open(c, settings->data, &c->workload, err) && calibration_choose_samples(c, open)))
        return false;
    destination d;
    bool ok = destination_open(&d, c) && produce_files(c, &d.staging) &&
              (!settings->text_io || text_job_make_all(&texts, &d.staging)) &&
              destination_publish(&d);
    destination_close(&d);
    return ok;
}
