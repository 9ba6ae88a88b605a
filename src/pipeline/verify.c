#include "pipeline/verify.h"

#include <math.h>

#include "measure/compare.h"
#include "pipeline/calibrate.h"
#include "pipeline/run_file.h"

/* Percent. Padding moves a right fp32 graph's outputs by about a thousandth of this. */
static const double fp32_padding_limit = 0.1;

/* ln 1.5: where fp32 finds another answer two thirds as likely as its own, it has hardly decided.
 */
static const float near_tie = 0.405F;

bool verify_find_runtime(conversion *c)
{
    bool needed = c->settings.verify || c->settings.calibration;
    for (size_t i = 0; i < c->file_count; i++)
        needed |= precision_needs_samples(c->files[i].precision);
    if (!needed && !calibration_is_wanted(c))
        return true;
    error missing = {0};
    c->engine = runtime_open(c->memory, needed ? c->err : &missing);
    if (failed(&missing))
        conversion_note(c, "not calibrated: %s", missing.message);
    if (!c->engine)
        return !failed(c->err);
    progress_say(&c->settings.listener, PROGRESS_DETAIL, "ONNX Runtime %s, from %s",
                 runtime_version(c->engine), runtime_path(c->engine));
    return true;
}

/* On texts from outside its domain a model can be in doubt throughout, and then any rounding flips
 * answers. The default demand only looks for a collapse, and `auto` would spend bits on coin
 * tosses. Otherwise a user's own demand is taken strictly. */
float verify_slack(const conversion *c, const graph_file *f, const char *users_samples)
{
    bool forgives = c->settings.min_agreement < 0 || (f->precision->is_auto && !users_samples);
    return forgives ? near_tie : 0;
}

double verify_leeway(const workload *w)
{
    return w->model.task == &task_feature_extraction ? 0 : 50 / (double)w->count;
}

/* Keeps the first reason. */
static void PRINTF_LIKE(3, 4) reject(conversion *c, graph_file *f, const char *format, ...)
{
    if (f->verdict == REJECTED)
        return;
    va_list arguments;
    va_start(arguments, format);
    f->reason = arena_vprintf(c->memory, format, arguments);
    va_end(arguments);
    f->verdict = REJECTED;
    if (!f->reason)
        no_memory(c->err);
}

static void compare_with_reference(conversion *c, graph_file *f)
{
    const graph_file *reference = &c->files[0];
    if (reference->verdict == REJECTED) {
        reject(c, f, "the fp32 file that it is compared with was rejected");
        return;
    }
    const prediction *actual = f->trial.predictions;
    const prediction *expected = reference->trial.predictions;
    f->error = 100 * predictions_error(actual, expected, c->workload.count);
    if (isfinite(f->error)) {
        f->agreement = 100 * predictions_agreement(&c->workload, actual, expected, 0);
        f->agreement_but_for_ties =
            100 * predictions_agreement(&c->workload, actual, expected, near_tie);
    }
    if (f->error > f->max_error)
        reject(c, f, "its outputs differ from fp32's by %.3g%%, and at most %g%% is allowed",
               f->error, f->max_error);
    double judged =
        verify_slack(c, f, c->settings.data) > 0 ? f->agreement_but_for_ties : f->agreement;
    if (f->precision->is_auto && !c->settings.data)
        judged += verify_leeway(&c->workload);
    if (judged < f->min_agreement)
        reject(c, f, "its answers agree with fp32's to %.4g%%, and at least %g%% is demanded",
               f->agreement, f->min_agreement);
    else if (f->verdict != REJECTED && f->agreement < f->min_agreement)
        conversion_note(c,
                        "only %.3g%% of %s's answers equal fp32's, but others are near ties in "
                        "fp32 too, or too few to tell; "
                        "--data checks it on your own samples",
                        f->agreement, f->name);
}

static void judge(conversion *c, graph_file *f)
{
    const graph_file *reference = &c->files[0];
    size_t count = c->workload.count;
    f->verdict = VERIFIED;
    bool should_be_finite =
        !reference->given || predictions_finite(reference->trial.predictions, count);
    if (should_be_finite && !predictions_finite(f->trial.predictions, count))
        reject(c, f, "it gives NaN or infinite outputs");
    if (f != reference)
        compare_with_reference(c, f);
    /* With integer products, float noise can flip a rounding, so only the file's own limit can be
     * asked. */
    double limit =
        f != reference ? fmax(f->max_error, f->precision->max_error) : fp32_padding_limit;
    const model_facts *facts = &c->plain->facts;
    if (facts->mask && !facts->reads_padding && 100 * f->trial.padding_error > limit)
        reject(c, f, "padding changes its outputs by %.3g%%", 100 * f->trial.padding_error);
}

void verify_give_up(conversion *c, const char *reason)
{
    graph_file *result = &c->files[c->file_count - 1];
    c->workload = c->practice = (workload){0};
    if (!c->settings.verify || result->reason)
        return;
    result->reason = arena_strdup(c->memory, reason);
    conversion_note(c, "%s is not verified: %s", result->name, reason);
}

bool verify_original(conversion *c)
{
    error problem = {0};
    bool loads = run_file(c, &c->files[0], &problem);
    if (failed(&problem) && loads && c->settings.data)
        error_set(c->err, ERROR_INPUT, "%s cannot run on %s: %s", c->files[0].name,
                  c->settings.data, problem.message);
    else if (failed(&problem) && !failed(c->err))
        verify_give_up(c, problem.message);
    return loads;
}

void verify_file(conversion *c, graph_file *f)
{
    error problem = {0};
    f->verdict = NOT_VERIFIED;
    f->reason = c->workload.count > 0 ? NULL : f->reason;
    run_file(c, f, &problem);
    if (f->was_run)
        judge(c, f);
    else if (failed(&problem))
        reject(c, f, "%s", problem.message);
}

static const char *advice_on(const conversion *c, const graph_file *f)
{
    if (f->text_io)
        return "Check the version of ONNX Runtime, or use the file that takes token ids.";
    if (f != c->files && f->was_run)
        return "Use a more exact precision, calibrate on your own samples with --calibration, or "
               "judge it on them with --data, --max-error and --min-agreement.";
    if (c->source)
        return "Check the checkpoint in Transformers, and the version of ONNX Runtime.";
    return c->model_type ? "Give real inputs with --data FILE.npz, and check the version of ONNX "
                           "Runtime."
                         : "Check the version of ONNX Runtime.";
}

bool conversion_conclude(conversion *c)
{
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++) {
        if (f->verdict != REJECTED)
            continue;
        return fail(c->err, ERROR_VERIFICATION, "%s failed verification: %s\n%s%s%s", f->name,
                    f->reason, f->wanted ? "It is kept with the suffix " REJECTED_SUFFIX ". " : "",
                    c->kept_earlier ? "The folder's earlier results were not replaced. " : "",
                    advice_on(c, f));
    }
    return true;
}
