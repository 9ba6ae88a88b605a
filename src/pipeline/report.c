#include "pipeline/report.h"

#include <math.h>

#include "base/text.h"
#include "pipeline/changes.h"

enum { DIGITS = 6 };

json report_load(arena *memory, const char *folder, error *err)
{
    json report = json_load_optional(memory, folder, REPORT_NAME, err);
    if (!json_present(report))
        return report;
    json generator = json_has(report, "generator") ? json_get(report, "generator") : (json){0};
    if (!json_has(generator, "name") ||
        !text_equal(json_as_string(json_get(generator, "name"), NULL), PRODUCER))
        json_complain(report, ERROR_INPUT,
                      "was not written by onnxpress\nMove it away, or choose another folder.");
    else if (json_as_int(json_need(report, "format_version"), 0) > REPORT_FORMAT_VERSION)
        json_complain(report, ERROR_UNSUPPORTED, "is from a newer onnxpress\nUpgrade onnxpress.");
    return failed(err) ? (json){0} : report;
}

static void put_value(json list, const value *v)
{
    json entry = json_put_object(list, NULL);
    json_put_string(entry, "name", v->name);
    json_put_string(entry, "type", dtype_name(v->type));
    if (v->shape.rank == RANK_UNKNOWN) {
        json_put_null(entry, "shape");
        return;
    }
    json dims = json_put_array(entry, "shape");
    for (int i = 0; i < v->shape.rank; i++) {
        if (v->shape.dims[i].known)
            json_put_int(dims, NULL, v->shape.dims[i].size);
        else
            json_put_string(dims, NULL, v->shape.dims[i].symbol);
    }
}

void report_put_signature(json entry, const model *m)
{
    json_put_int(entry, "opset", m->opset);
    json_put_int(entry, "ir_version", onnx_ir_version(m));
    json inputs = json_put_array(entry, "inputs");
    for (size_t i = 0; i < m->graph->inputs.count; i++)
        put_value(inputs, m->graph->inputs.items[i]);
    json outputs = json_put_array(entry, "outputs");
    for (size_t i = 0; i < m->graph->outputs.count; i++)
        put_value(outputs, m->graph->outputs.items[i]->value);
}

static void put_verification(json entry, const conversion *c, const graph_file *f)
{
    json v = json_put_object(entry, "verification");
    json_put_string(v, "onnxruntime", runtime_version(c->engine));
    json_put_string(v, "data", c->workload.origin);
    json_put_bool(v, "synthetic", c->workload.synthetic);
    json_put_int(v, "samples", (int64_t)c->workload.count);
    trial_texts texts = c->workload.texts;
    if (texts.count > 0) {
        json_put_int(v, "shortest", (int64_t)texts.items[0].count);
        json_put_int(v, "longest", (int64_t)texts.items[texts.count - 1].count);
    }
    json sizes = json_put_array(v, "batch_sizes");
    for (size_t i = 0; i < f->trial.batch_sizes.count; i++)
        json_put_int(sizes, NULL, (int64_t)f->trial.batch_sizes.items[i]);
    json_put_string(v, "compared_with", isnan(f->error) ? NULL : "fp32");
    json_put_number(v, "agreement_percent", f->agreement, DIGITS);
    json_put_number(v, "agreement_but_for_ties_percent", f->agreement_but_for_ties, DIGITS);
    json_put_number(v, "error_percent", f->error, DIGITS);
    json_put_number(v, "error_before_repair_percent", f->repair.error_before, DIGITS);
    json_put_number(v, "min_agreement_percent", f->min_agreement, DIGITS);
    json_put_number(v, "max_error_percent", f->max_error, DIGITS);
    json_put_number(v, "padding_error_percent", 100 * f->trial.padding_error, DIGITS);
    json_put_number(v, "milliseconds_per_text", 1000 * f->trial.seconds_per_sample, 3);
    json_put_int(v, "threads", (int64_t)c->settings.threads);
    changes_put(v, c, f);
}

static const char *const flavours[] = {[TEXT_IO_STRING] = "string", [TEXT_IO_BYTES] = "bytes"};

static void put_text_io(json entry, const conversion *c, const graph_file *f)
{
    json_put_string(entry, "text_io", flavours[f->text_io]);
    json_put_string(entry, "made_from", f->inner ? f->inner->name : NULL);
    if (!f->text.origin) {
        json_put_null(entry, "text_verification");
        return;
    }
    json v = json_put_object(entry, "text_verification");
    json_put_string(v, "onnxruntime", runtime_version(c->engine));
    json_put_string(v, "data", f->text.origin);
    json_put_int(v, "ids_compared", (int64_t)f->text.ids);
    json_put_int(v, "answers_compared", (int64_t)f->text.answers);
    json_put_int(v, "near_ties", (int64_t)f->text.near_ties);
    json_put_int(v, "different", (int64_t)f->text.different);
    json_put_int(v, "largest_batch", (int64_t)f->text.largest_batch);
    json_put_number(v, "tolerance", f->text.tolerance, DIGITS);
    json_put_number(v, "largest_difference", f->text.largest_difference, 3);
}

static void put_calibration(json entry, const conversion *c, const graph_file *f)
{
    if (!f->calibrated) {
        json_put_null(entry, "calibration");
        return;
    }
    json used = json_put_object(entry, "calibration");
    json_put_string(used, "data", c->calibration.origin);
    json_put_int(used, "samples", (int64_t)c->calibration.count);
    json_put_bool(used, "synthetic", c->calibration.synthetic);
    json_put_string(used, "method",
                    precision_uses_histograms(f->precision) ? range_method_name(c->plan.ranges)
                                                            : NULL);
}

static void put_layers(json entry, const graph_file *f)
{
    const repair_state *r = &f->repair;
    json layers = json_put_array(entry, "layers");
    json raised = json_put_object(entry, "raised");
    for (size_t i = 0; i < f->outcome.layers.count; i++) {
        const layer *l = &f->outcome.layers.items[i];
        json one = json_put_object(layers, NULL);
        json_put_string(one, "module", l->module);
        json_put_string(one, "weights", l->key);
        json_put_string(one, "form", format_name(l->format));
        json_put_number(one, "error_percent", 100 * l->error, 3);
        json_put_number(one, "error_unsmoothed_percent", 100 * l->error_unsmoothed, 3);
        json_put_number(one, "damage_percent", r->damage ? 100 * r->damage[i].on_rung[0] : NAN, 3);
        if (r->damage && l->format != r->layers.items[i].format)
            json_put_string(raised, l->module, format_name(l->format));
    }
}

static void put_file(json files, const conversion *c, const graph_file *f)
{
    static const char *const verdicts[] = {
        [NOT_VERIFIED] = "not verified", [VERIFIED] = "verified", [REJECTED] = "rejected"};
    const char *path = graph_file_name(c, f, "");
    const char *data_path = graph_file_name(c, f, ONNX_DATA_SUFFIX);
    if (!path || !data_path)
        no_memory(c->err);
    json entry = json_put_object(files, NULL);
    json_put_string(entry, "path", path);
    json_put_string(entry, "data_path", f->output.external_data ? data_path : NULL);
    json_put_string(entry, "precision", f->precision ? f->precision->name : NULL);
    json_put_int(entry, "bytes", (int64_t)f->output.size);
    json_put_string(entry, "padding", f->skips_padding ? "skip" : "keep");
    report_put_signature(entry, f->output.model);
    json kept = json_put_object(entry, "kept_in_float");
    for (size_t i = 0; i < f->outcome.kept.count; i++)
        json_put_string(kept, f->outcome.kept.items[i].module, f->outcome.kept.items[i].reason);
    put_calibration(entry, c, f);
    put_layers(entry, f);
    json_put_string(entry, "status", verdicts[f->verdict]);
    json_put_string(entry, "reason", f->reason);
    if (f->was_run)
        put_verification(entry, c, f);
    else
        json_put_null(entry, "verification");
    put_text_io(entry, c, f);
}

static void put_origin(json report, const conversion *c)
{
    json generator = json_put_object(report, "generator");
    json_put_string(generator, "name", PRODUCER);
    json_put_string(generator, "version", OXP_VERSION_TEXT);
    json origin = json_put_object(report, "source");
    json_put_string(origin, "name", c->source ? c->source->label : c->settings.model);
    if (!c->model_type)
        return;
    json_put_string(origin, "revision", c->source ? c->source->revision : NULL);
    json_put_string(origin, "commit", c->source ? c->source->commit : NULL);
    json_put_string(origin, "fingerprint", c->fingerprint);
    json_put_string(origin, "license", c->card.license);
    json_put_string(origin, "license_name", c->card.license_name);
    json_put_string(origin, "license_link", c->card.license_link);
    json_put_string(origin, "base_model", c->card.base_model);
    json described = json_put_object(report, "model");
    json_put_string(described, "type", c->model_type);
    json_put_string(described, "task", c->source ? c->checkpoint.task->name : NULL);
    json_put_int(described, "parameters", (int64_t)c->parameters);
}

static void put_options(json report, const conversion *c)
{
    static const char *const paddings[] = {[PADDING_SKIP] = "skip", [PADDING_KEEP] = "keep"};
    static const char *const no_answers[] = {
        [NO_ANSWER_ALLOW] = "allow", [NO_ANSWER_NEVER] = "never"};
    const convert_settings *s = &c->settings;
    json options = json_put_object(report, "options");
    json precisions = json_put_array(options, "precisions");
    for (size_t i = 0; i < c->file_count; i++) {
        if (c->files[i].wanted && !c->files[i].text_io)
            json_put_string(precisions, NULL, c->files[i].precision->name);
    }
    json_put_string(options, "task", s->task);
    json_put_string(options, "inputs", s->inputs);
    json_put_string(options, "outputs", s->outputs);
    json_put_string(options, "rename", s->renamings);
    json_put_string(options, "fix", s->fixed);
    json_put_string(options, "op_types", s->op_types);
    json_put_string(options, "exclude", s->excluded);
    json_put_int(options, "block_size", s->block_size);
    json_put_int(options, "opset", s->opset);
    json_put_string(options, "padding", paddings[s->padding]);
    json_put_bool(options, "external_data", s->external_data);
    json_put_bool(options, "fp16_io", s->fp16_io);
    json_put_string(options, "text_io", flavours[s->text_io]);
    json_put_string(options, "no_answer", no_answers[s->no_answer]);
    json_put_string(options, "tokenizer", s->tokenizer);
    json_put_bool(options, "calibrate", s->calibrate);
    json_put_string(options, "calibration", s->calibration);
    json_put_string(options, "calibration_method", s->calibration_method);
    json_put_bool(options, "verify", s->verify);
    json_put_string(options, "data", s->data);
    json_put_number(options, "min_agreement", s->min_agreement < 0 ? NAN : s->min_agreement,
                    DIGITS);
    json_put_number(options, "max_error", s->max_error < 0 ? NAN : s->max_error, DIGITS);
}

json report_build(const conversion *c, json_list earlier, json side_files)
{
    json report = json_new_object(c->memory, c->err);
    json_put_int(report, "format_version", REPORT_FORMAT_VERSION);
    put_origin(report, c);
    put_options(report, c);
    json files = json_put_array(report, "files");
    for (size_t i = 0; i < earlier.count; i++)
        json_put(files, NULL, earlier.items[i]);
    for (size_t i = 0; i < c->file_count; i++) {
        if (c->files[i].published)
            put_file(files, c, &c->files[i]);
    }
    if (c->model_type)
        json_put(report, "side_files", side_files);
    json_put_bool(report, "compared_with_original_model", false);
    json notes = json_put_array(report, "notes");
    for (size_t i = 0; i < c->notes.count; i++)
        json_put_string(notes, NULL, c->notes.items[i]);
    return report;
}
