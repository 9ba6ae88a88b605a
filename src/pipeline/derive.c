#include "pipeline/derive.h"

#include "ir/model.h"
#include "os/path.h"
#include "passes/pass.h"

/* float16 is for GPUs, and `optimize` only cleans up. */
static bool suits_a_cpu(const conversion *c, const graph_file *f)
{
    return f->precision->format || (c->model_type && !f->precision->is_half);
}

model *derive_model(conversion *c, const graph_file *f, const quantize_plan *plan,
                    precision_outcome *outcome)
{
    model *m = model_clone(f->base, c->err);
    bool ok = m &&
              (!f->skips_padding || (pass_run(&pass_skip_padding, m, c->err) &&
                                     pass_run(&pass_gather_heads, m, c->err))) &&
              precision_apply(f->precision, m, plan, outcome, c->err) &&
              (!suits_a_cpu(c, f) || pass_run(&pass_part_norms, m, c->err)) &&
              (!c->model_type || signature_finish(&c->signature, m, c->err)) &&
              precision_keep_kernels(f->precision, m, c->err);
    return ok ? m : NULL;
}

bool derive_file(conversion *c, graph_file *f)
{
    f->skips_padding = f->wanted && c->settings.padding == PADDING_SKIP;
    if (c->settings.padding == PADDING_DEFAULT)
        f->skips_padding = f->precision->skips_padding && c->skips_by_default;
    f->skips_padding &= c->plain->facts.mask != NULL;
    f->output = (onnx_output){.external_data = c->settings.external_data};
    f->output.model = derive_model(c, f, &f->plan, &f->outcome);
    return f->output.model != NULL;
}

/* ONNX Runtime maps external weights, where it would copy those inside a file. A graph can only
 * point at files in its own folder, so one that borrows stands beside the fp32 file. */
const char *derive_write_scratch(conversion *c, const staging *place, model *m, bool may_borrow)
{
    const graph_file *reference = c->files;
    bool borrows = may_borrow && !reference->given && reference->output.path;
    const char *name = borrows ? GRAPH_FOLDER "/working copy" : ".scratch/working copy";
    onnx_output output = {m, m ? staging_path(place, name, c->err) : NULL, true,
                          .lender = borrows ? &reference->output : NULL};
    return output.path && onnx_write(&output, 1, c->settings.threads, NULL, c->err) ? output.path
                                                                                    : NULL;
}

/* What stays is cleared with the staging folder. */
void derive_remove_scratch(conversion *c, const char *path)
{
    const char *data = path ? arena_printf(c->memory, "%s" ONNX_DATA_SUFFIX, path) : NULL;
    if (data) {
        path_remove(path);
        path_remove(data);
    }
}
