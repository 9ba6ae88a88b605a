/* An ONNX file: described and checked as by `check`, then rewritten as by `optimize` or `quantize`.
 * The input's length chooses which, and its external data is a file of zeros. */
#include "base/checked.h"
#include "harness.h"
#include "ir/model.h"
#include "onnx/census.h"
#include "ops/check.h"
#include "os/path.h"
#include "passes/upgrade.h"
#include "pipeline/conversion.h"

static void check(fuzz *f, const char *path)
{
    error err = {0};
    census counts;
    string_list warnings = {0};
    model *m = onnx_read(&f->memory, path, &err);
    model *copy = m && census_take(m, &counts, &err) ? model_clone(m, &err) : NULL;
    if (copy)
        model_check(copy, path, &warnings, &err);
    /* Nothing makes users check a file first, so a refusal here must not spare the rewriting. */
    if (err.kind == ERROR_INTERNAL)
        f->err = err;
}

void fuzz_read(fuzz *f)
{
    static const char *const precisions[] = {"fp32", "int8", "fp16", "fp32", "int4"};
    static const char zeros[1024];
    fuzz_write(f, "data", zeros, sizeof zeros);
    convert_settings settings = {
        .model = fuzz_write(f, "input.onnx", f->data, f->size),
        .folder = path_join(&f->memory, f->folder, "output.onnx"),
        .precisions = precisions[f->size % COUNT_OF(precisions)],
        .opset = f->size % 2 ? NEWEST_UPGRADED_OPSET : 0,
        .block_size = 32,
        .min_agreement = -1,
        .max_error = -1,
        .threads = 1,
    };
    check(f, settings.model);
    conversion c;
    if (!failed(&f->err))
        rewrite_file(&c, &f->memory, &settings, &f->err);
}
