#include <math.h>

#include "api/ports.h"
#include "os/threads.h"
#include "pipeline/conversion.h"

struct oxp_report {
    handle handle;
    oxp_summary summary;
    oxp_file files[MOST_FILES];
    ports ports;
    const char *json;
};

static const oxp_convert_options defaults = {.size = sizeof defaults,
                                             .min_agreement = -1,
                                             .max_error = -1,
                                             .opset = 17,
                                             .block_size = 32,
                                             .verify = true,
                                             .calibrate = true,
                                             .overlap = -1};

void oxp_convert_options_init(oxp_convert_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

typedef enum job { JOB_CONVERT, JOB_INSPECT, JOB_QUANTIZE, JOB_OPTIMIZE, JOB_TEXT_IO } job;

static const char *precisions_for(job kind, const char *asked)
{
    if (kind == JOB_OPTIMIZE)
        return "fp32";
    if (asked)
        return asked;
    return kind == JOB_QUANTIZE ? "int8" : "fp32,int8";
}

static bool make_settings(handle *h, job kind, const char *checkpoint,
                          const oxp_convert_options *given, convert_settings *settings)
{
    oxp_convert_options o = defaults;
    if ((kind != JOB_TEXT_IO && !handle_require(h, checkpoint, "the model")) ||
        !options_import(h, &o, sizeof o, given))
        return false;
    if (!(o.min_agreement <= 100) || isnan(o.max_error))
        return fail(&h->err, ERROR_USAGE, "agreement and error are percentages");
    if ((unsigned)o.padding > OXP_PADDING_KEEP)
        return fail(&h->err, ERROR_USAGE, "there is no padding choice %d", (int)o.padding);
    if ((unsigned)o.text_io > OXP_TEXT_BYTES)
        return fail(&h->err, ERROR_USAGE, "there is no flavour of text %d", (int)o.text_io);
    if ((unsigned)o.no_answer > OXP_NO_ANSWER_NEVER)
        return fail(&h->err, ERROR_USAGE, "there is no no-answer choice %d", (int)o.no_answer);
    if (o.max_length < 0)
        return fail(&h->err, ERROR_USAGE, "a length cannot be negative");
    if (o.output && o.output[0] == '\0')
        return fail(&h->err, ERROR_USAGE, "the output's name is empty");
    *settings = (convert_settings){
        .model = checkpoint,
        .folder = o.output,
        .precisions = precisions_for(kind, o.precisions),
        .task = o.task,
        .data = o.data,
        .calibration = o.calibration,
        .calibration_method = o.calibration_method,
        .columns = {o.text_column, o.pair_column, o.label_column},
        .inputs = o.inputs,
        .outputs = o.outputs,
        .renamings = o.rename,
        .fixed = o.fix,
        .op_types = o.op_types,
        .excluded = o.exclude,
        .only_nodes = o.only_nodes,
        .float_nodes = o.float_nodes,
        .float_op_types = o.float_op_types,
        .block_size = (int64_t)o.block_size,
        .shapes = o.shapes,
        .opset = kind >= JOB_QUANTIZE ? o.least_opset : o.opset,
        .padding = (padding_choice)o.padding,
        .external_data = o.external_data,
        .fp16_io = o.fp16_io,
        .calibrate = o.calibrate && kind != JOB_INSPECT,
        .verify = o.verify && kind != JOB_INSPECT,
        .dry_run = kind == JOB_INSPECT,
        .min_agreement = o.min_agreement,
        .max_error = o.max_error,
        .text_io = (text_io_choice)o.text_io,
        .no_answer = (no_answer_choice)o.no_answer,
        .tokenizer = o.tokenizer,
        .max_length = (size_t)o.max_length,
        .overlap = o.overlap,
        .threads = thread_count(o.threads),
        .listener = handle_listener(h, o.progress, o.user),
    };
    return true;
}

/* Copies what callers see, so that the conversion's files and memory can be let go. */
static void fill_report(oxp_report *r, const conversion *c)
{
    handle *h = &r->handle;
    const task *purpose = c->source ? c->checkpoint.task : c->workload.model.task;
    bool compared = c->settings.verify && (c->model_type || c->files[1].was_run);
    r->summary = (oxp_summary){
        .folder = handle_keep(h, c->folder),
        .model_type = c->model_type,
        .task = purpose ? purpose->name : NULL,
        .parameters = c->parameters,
        .samples = compared ? c->workload.count : 0,
        .sample_origin = compared ? handle_keep(h, c->workload.origin) : NULL,
        .agreement_is_cosine = purpose == &task_feature_extraction,
        .takes_text = purpose && c->workload.model.modality == MODALITY_TEXT,
        .synthetic = compared && c->workload.synthetic,
        .agreement_is_of_frames = purpose == &task_speech_recognition,
    };
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++) {
        if (!f->published)
            continue;
        const char *path = graph_file_name(c, f, "");
        r->files[r->summary.file_count++] = (oxp_file){
            .path = path ? handle_keep(h, path) : no_memory(&h->err),
            .precision = f->precision ? f->precision->name : NULL,
            .bytes = f->output.size,
            .verdict = (oxp_verdict)f->verdict,
            .reason = handle_keep(h, f->reason),
            .agreement = f->agreement,
            .error = f->error,
            .milliseconds_per_text = f->was_run ? 1000 * f->trial.seconds_per_sample : NAN,
            .opset = f->output.model->opset,
            .text_io = (oxp_text_flavour)f->text_io,
            .ids_compared = f->text.ids,
            .answers_compared = f->text.answers,
        };
    }
    r->ports = ports_of(h, c->files[c->file_count - 1].output.model->graph);
    r->json = json_print(&h->memory, c->report, JSON_INDENTED);
}

static bool run_job(job kind, conversion *c, arena *memory, const convert_settings *settings,
                    error *err)
{
    if (kind == JOB_TEXT_IO)
        return text_io_file(c, memory, settings, err);
    return (kind >= JOB_QUANTIZE ? rewrite_file : convert)(c, memory, settings, err);
}

static oxp_status run_conversion(const char *checkpoint, const oxp_convert_options *options,
                                 job kind, oxp_report **report, oxp_error *failure)
{
    if (report)
        *report = NULL;
    oxp_report *r = handle_new(sizeof *r, failure);
    if (!r)
        return OXP_ERROR_MEMORY;
    error *err = &r->handle.err;
    convert_settings settings;
    if (make_settings(&r->handle, kind, checkpoint, options, &settings)) {
        arena memory = {0};
        conversion c;
        if (run_job(kind, &c, &memory, &settings, err)) {
            fill_report(r, &c);
            conversion_conclude(&c);
        }
        arena_free(&memory);
    }
    oxp_status status = handle_status(&r->handle, failure);
    if (report && (status == OXP_OK || status == OXP_ERROR_VERIFICATION))
        *report = r;
    else
        handle_free(r);
    return status;
}

oxp_status oxp_convert(const char *checkpoint, const oxp_convert_options *options,
                       oxp_report **report, oxp_error *failure)
{
    return run_conversion(checkpoint, options, JOB_CONVERT, report, failure);
}

oxp_status oxp_inspect(const char *checkpoint, const oxp_convert_options *options,
                       oxp_report **report, oxp_error *failure)
{
    return run_conversion(checkpoint, options, JOB_INSPECT, report, failure);
}

oxp_status oxp_quantize(const char *path, const oxp_convert_options *options, oxp_report **report,
                        oxp_error *failure)
{
    return run_conversion(path, options, JOB_QUANTIZE, report, failure);
}

oxp_status oxp_optimize(const char *path, const oxp_convert_options *options, oxp_report **report,
                        oxp_error *failure)
{
    return run_conversion(path, options, JOB_OPTIMIZE, report, failure);
}

oxp_status oxp_text_io(const char *path, const oxp_convert_options *options, oxp_report **report,
                       oxp_error *failure)
{
    return run_conversion(path, options, JOB_TEXT_IO, report, failure);
}

const oxp_port *oxp_report_input(const oxp_report *report, size_t index)
{
    return port_at(report->ports.inputs, index);
}

const oxp_port *oxp_report_output(const oxp_report *report, size_t index)
{
    return port_at(report->ports.outputs, index);
}

const oxp_summary *oxp_report_summary(const oxp_report *report)
{
    return &report->summary;
}

const oxp_file *oxp_report_file(const oxp_report *report, size_t index)
{
    return index < report->summary.file_count ? &report->files[index] : NULL;
}

const char *oxp_report_json(const oxp_report *report)
{
    return report->json;
}

void oxp_report_free(oxp_report *report)
{
    handle_free(report);
}
