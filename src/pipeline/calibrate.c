#include "pipeline/calibrate.h"

#include "measure/record.h"
#include "os/clock.h"
#include "os/path.h"

bool calibration_is_wanted(const conversion *c)
{
    bool used = false;
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++)
        used |= f->precision->is_half;
    return used && c->settings.calibrate;
}

static bool run_tapped(conversion *c, recording *r, const char *path, error *problem)
{
    arena session_memory = {0};
    const session *s = session_open(&session_memory, c->engine, path, c->settings.threads, problem);
    bool ok = s && recording_run(r, s, &c->workload, &c->settings.listener, problem);
    arena_free(&session_memory);
    return ok;
}

bool calibrate(conversion *c, const staging *place)
{
    double start = clock_seconds();
    recording r;
    if (!recording_start(&r, c->plain, c->err) || r.taps.count == 0)
        return !failed(c->err);
    /* ONNX Runtime maps external weights, where it would copy those inside a file. */
    onnx_output tapped = {r.tapped, staging_path(place, ".recording/tapped", c->err), true};
    if (!tapped.path || !onnx_write(&tapped, 1, c->settings.threads, NULL, c->err))
        return false;
    error problem = {0};
    c->calibrated = run_tapped(c, &r, tapped.path, &problem);
    const char *folder = path_parent(c->memory, tapped.path);
    if (folder)
        folder_remove(folder);
    if (c->calibrated)
        progress_say(&c->settings.listener, PROGRESS_DETAIL, "calibrated in %.2f s",
                     clock_seconds() - start);
    else if (problem.kind == ERROR_RUNTIME || problem.kind == ERROR_UNSUPPORTED)
        conversion_note(c, "not calibrated: %s", problem.message);
    else
        *c->err = problem;
    return !failed(c->err);
}
