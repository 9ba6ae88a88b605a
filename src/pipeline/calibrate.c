#include "pipeline/calibrate.h"

#include "ir/model.h"
#include "measure/fitting.h"
#include "measure/record.h"
#include "os/clock.h"
#include "pipeline/derive.h"

static recording_wishes wishes_of(const conversion *c)
{
    recording_wishes wishes = {0};
    for (const graph_file *f = c->files; c->settings.calibrate && f < c->files + c->file_count;
         f++) {
        wishes.peaks |= f->precision->is_half;
        wishes.channels |= precision_uses_channels(f->precision);
        wishes.sequences |= precision_uses_histograms(f->precision);
    }
    return wishes;
}

bool calibration_is_wanted(const conversion *c)
{
    return wishes_of(c).peaks || wishes_of(c).channels;
}

/* Real samples judge better than seeded ones, which may also lie outside calibrated ranges. */
static bool hold_some_out(conversion *c)
{
    enum { MOST = 64 };
    bool has_ranges = false;
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++)
        has_ranges |= precision_uses_histograms(f->precision);
    size_t count = c->calibration.count;
    if (!c->workload.synthetic || (count < 2 && !has_ranges))
        return true;
    return workload_spread(c->memory, &c->calibration, min_size(count / 4 + 1, MOST), &c->workload,
                           c->err);
}

static bool take_users_samples(conversion *c, sample_opener *open)
{
    const char *path = c->settings.calibration;
    overlap found = OVERLAP_NONE;
    if (!open(c, path, &c->calibration, c->err) ||
        (c->settings.verify && !(hold_some_out(c) && workloads_part(c->memory, &c->calibration,
                                                                    &c->workload, &found, c->err))))
        return false;
    if (found == OVERLAP_DROPPED)
        conversion_note(c, "some samples of %s also verify, so only the other %zu calibrate", path,
                        c->calibration.count);
    else if (found == OVERLAP_SPLIT)
        conversion_note(c, "the samples of %s would both calibrate and verify, so half do each",
                        path);
    else if (found == OVERLAP_LEFT)
        conversion_note(c, "%s both calibrates and verifies, so the verdict may flatter", path);
    c->practice = c->calibration;
    return !failed(c->err);
}

bool calibration_choose_samples(conversion *c, sample_opener *open)
{
    bool used = false;
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++)
        used |= f->precision->format || f->precision->is_half;
    if (!used || c->workload.count == 0)
        return true;
    if (c->settings.calibration)
        return take_users_samples(c, open);
    workload usual = c->workload;
    error problem = {0};
    if (c->settings.data && !open(c, NULL, &usual, &problem)) {
        conversion_note(c, "not calibrated, for want of --calibration: %s", problem.message);
        return !failed(c->err);
    }
    return workload_for_fitting(c->memory, &usual, FITTING_CALIBRATION, &c->calibration, c->err) &&
           workload_for_fitting(c->memory, &usual, FITTING_REPAIR, &c->practice, c->err);
}

/* Only peaks can show that float16 overflows on a user's own samples, so those are recorded too. */
static bool run_tapped(conversion *c, recording *r, const char *path, bool peaks, error *problem)
{
    const progress *listener = &c->settings.listener;
    arena scratch = {0};
    const session *s = session_open(&scratch, c->engine, path, c->settings.threads, problem);
    bool ok =
        s && recording_run(r, s, &c->calibration, false, listener, problem) &&
        (!peaks || !c->settings.data || recording_run(r, s, &c->workload, true, listener, problem));
    arena_free(&scratch);
    return ok;
}

/* Gives whether `m` has its statistics. A graph that cannot be run is no failure. */
static bool record(conversion *c, const staging *place, model *m, recording_wishes wishes)
{
    recording r;
    if (!recording_start(&r, m, c->model_type ? &c->signature : NULL, wishes, c->err) ||
        r.taps.count == 0)
        return false;
    const char *path = derive_write_scratch(c, place, r.tapped, true);
    error problem = {0};
    bool ran = path && run_tapped(c, &r, path, wishes.peaks, &problem);
    derive_remove_scratch(c, path);
    bool cannot_run = problem.kind == ERROR_RUNTIME || problem.kind == ERROR_UNSUPPORTED;
    if (cannot_run) {
        conversion_note(c, "not calibrated: %s", problem.message);
        c->practice = (workload){0};
    } else {
        error_pass_on(c->err, &problem);
    }
    return ran && recording_finish(&r);
}

static void fit_ranges(conversion *c, const staging *place, graph_file *f)
{
    if (c->calibration.synthetic)
        conversion_note(c,
                        "the ranges of %s come from %s, which real ones may exceed; give "
                        "samples with --calibration",
                        f->name, c->calibration.origin);
    f->calibrated = record(c, place, f->base, (recording_wishes){.histograms = true}) &&
                    precision_plan_static(f->base, &f->plan, c->err);
}

/* Files that round alike share one smoothed graph. */
static model *smoothed(conversion *c, const graph_file *f)
{
    for (const graph_file *other = c->files; other < f; other++) {
        if (other->calibrated && precisions_smooth_alike(other->precision, f->precision))
            return other->base;
    }
    model *m = model_clone(c->plain, c->err);
    return m && precision_smooth(f->precision, m, &c->plan, c->settings.threads, c->err) ? m : NULL;
}

bool calibrate(conversion *c, const staging *place)
{
    double start = clock_seconds();
    bool recorded = place && c->calibration.count > 0 && calibration_is_wanted(c) &&
                    record(c, place, c->plain, wishes_of(c));
    double ran = clock_seconds();
    c->plan.real_samples = !c->calibration.synthetic;
    for (graph_file *f = c->files; !failed(c->err) && f < c->files + c->file_count; f++) {
        bool smooths = recorded && precision_uses_channels(f->precision);
        f->plan = c->plan;
        f->base = smooths ? smoothed(c, f) : c->plain;
        f->calibrated = smooths || (recorded && f->precision->is_half);
        if (f->base && smooths && precision_uses_histograms(f->precision))
            fit_ranges(c, place, f);
        precision_plan_delicate(f->precision, c->plain, &f->plan, c->err);
    }
    if (recorded)
        progress_say(&c->settings.listener, PROGRESS_DETAIL,
                     "recorded statistics in %.2f s and fitted to them in %.2f s", ran - start,
                     clock_seconds() - ran);
    return !failed(c->err);
}
