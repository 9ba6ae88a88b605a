#include "cli.h"

const option export_options[] = {
    {"precision", 'p', "LIST", "Precisions, or all (default: fp32,int8)"},
    {"task", 0, "NAME", "The task (default: read from the checkpoint)"},
    {"opset", 0, "N", "ONNX opset, 14 to 21 (default: 17)"},
    {"inputs", 0, "A,B", "Which inputs the graph has"},
    {"outputs", 0, "A,B", "Which outputs the graph has"},
    {"rename", 0, "OLD=NEW", "Rename an input, output or axis"},
    {"fix", 0, "AXIS=N", "Fix an axis, such as sequence_length=512"},
    {0},
};

const option text_io_options[] = {
    {"text-io", 0, "string|bytes", "Take text in the graph, and give answers"},
    {"no-answer", 0, "allow|never", "Whether a question may then get no answer"},
    {0},
};

const option precision_options[] = {
    {"op-types", 0, "A,B", "Quantise only these: MatMul, Gemm, Gather, Conv"},
    {"exclude", 0, "GLOB", "Keep these modules in float"},
    {"block-size", 0, "N", "Of 4-bit weights, 16 to 256 (default: 32)"},
    {"padding", 0, "skip|keep", "Whether padded tokens are computed"},
    {"fp16-io", 0, NULL, "fp16 files take and give float16"},
    {"external-data", 0, NULL, "Put weights in <file>.onnx_data"},
    {0},
};

bool precision_read_options(const arguments *args, oxp_convert_options *o)
{
    o->precisions = option_list(args, "precision");
    o->external_data = has_option(args, "external-data");
    o->fp16_io = has_option(args, "fp16-io");
    o->op_types = option_list(args, "op-types");
    o->exclude = option_list(args, "exclude");
    int padding = 0;
    int block_size = (int)o->block_size;
    bool ok = option_either(args, "padding", "skip", "keep", &padding) &&
              option_int(args, "block-size", 16, 256, &block_size);
    o->block_size = (size_t)block_size;
    o->padding = (oxp_padding)padding;
    return ok;
}

bool text_io_read_options(const arguments *args, oxp_convert_options *o)
{
    int flavour = 0;
    int no_answer = 0;
    bool ok = option_either(args, "text-io", "string", "bytes", &flavour) &&
              option_either(args, "no-answer", "allow", "never", &no_answer);
    o->no_answer = (oxp_no_answer)no_answer;
    o->text_io = (oxp_text_flavour)flavour;
    return ok;
}

bool export_read_options(const arguments *args, oxp_convert_options *o)
{
    oxp_convert_options_init(o, sizeof *o);
    o->task = option_text(args, "task");
    o->inputs = option_list(args, "inputs");
    o->outputs = option_list(args, "outputs");
    o->rename = option_list(args, "rename");
    o->fix = option_list(args, "fix");
    return precision_read_options(args, o) && text_io_read_options(args, o) &&
           option_int(args, "opset", 14, 21, &o->opset) && option_threads(args, &o->threads);
}

int export_run(const arguments *args, oxp_convert_options *o, export_call *call,
               void (*print)(const oxp_report *report))
{
    display d = display_start(args);
    o->progress = display_progress;
    o->user = &d;
    oxp_report *report = NULL;
    oxp_error failure;
    oxp_status status = call(args->words[0], o, &report, &failure);
    display_finish(&d);
    if (report && has_option(args, "json"))
        puts(oxp_report_json(report));
    else if (report && print)
        print(report);
    oxp_report_free(report);
    return status == OXP_OK ? EXIT_DONE : report_error(&failure);
}
