/* What a comparison demands, its verdict, and its report. */
#include <inttypes.h>
#include <math.h>

#include "assess/comparison.h"
#include "base/list.h"
#include "json/write.h"

/* Percent. A right export lies far below it, and fp16 as a rule below it too. */
static const double default_max_error = 1;

static const tolerance numpy_defaults = {.relative = 1e-5, .absolute = 1e-8};

enum { DIGITS = 6 };

bool comparison_set_demands(comparison *c)
{
    const compare_settings *s = &c->settings;
    if (isnan(s->rtol) || isnan(s->atol) || isnan(s->max_error))
        return fail(c->err, ERROR_USAGE, "a tolerance must be a number");
    c->has_tolerance = s->rtol >= 0 || s->atol >= 0;
    c->allowed = (tolerance){s->rtol >= 0 ? s->rtol : numpy_defaults.relative,
                             s->atol >= 0 ? s->atol : numpy_defaults.absolute};
    c->max_error = c->has_tolerance ? NAN : default_max_error;
    if (s->max_error >= 0)
        c->max_error = s->max_error;
    return true;
}

void comparison_note(comparison *c, const char *format, ...)
{
    arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    if (!note || !list_has(c->notes, note)) {
        const char *kept = note ? arena_strdup(c->memory, note) : NULL;
        if (kept && array_push(c->memory, &c->notes, kept))
            progress_say(&c->settings.listener, PROGRESS_WARNING, "%s", kept);
        else
            no_memory(c->err);
    }
    arena_free(&scratch);
}

/* NULL only when memory runs out. */
static const char *explain(comparison *c, const compared_output *o)
{
    if (o->shape_problem)
        return o->shape_problem;
    if (isinf(o->found.largest))
        return arena_printf(c->memory, "%s has NaN or an infinity on one side only", o->name);
    if (o->error > c->max_error)
        return arena_printf(c->memory, "%s differs by %.3g%%, and at most %g%% is allowed", o->name,
                            o->error, c->max_error);
    return arena_printf(
        c->memory,
        "%" PRIu64 " of the %" PRIu64 " elements of %s are not within rtol %g and atol %g",
        o->found.outside, o->found.elements, o->name, c->allowed.relative, c->allowed.absolute);
}

static void judge_output(comparison *c, compared_output *o)
{
    o->error = o->shape_problem ? INFINITY : 100 * difference_error(&o->found);
    o->agrees = !o->shape_problem && !(o->error > c->max_error) &&
                !(c->has_tolerance && o->found.outside > 0);
    if (o->found.has_nan)
        comparison_note(c, "%s holds NaN on both sides", o->name);
    if (!o->agrees && !c->reason) {
        c->reason = explain(c, o);
        if (!c->reason)
            no_memory(c->err);
    }
}

static void put_output(json list, const comparison *c, const compared_output *o)
{
    json entry = json_put_object(list, NULL);
    json_put_string(entry, "name", o->name);
    json_put_string(entry, "reference_name", o->reference_name);
    json_put_bool(entry, "agrees", o->agrees);
    json_put_number(entry, "error_percent", o->error, DIGITS);
    json_put_number(entry, "largest_difference", o->shape_problem ? NAN : o->found.largest, DIGITS);
    json_put_int(entry, "elements", (int64_t)o->found.elements);
    if (c->has_tolerance)
        json_put_int(entry, "out_of_tolerance", (int64_t)o->found.outside);
    else
        json_put_null(entry, "out_of_tolerance");
}

static void build_report(comparison *c)
{
    const workload *w = &c->workload;
    json r = c->report = json_new_object(c->memory, c->err);
    json_put_int(r, "format_version", 1);
    json_put_string(r, "file", c->settings.actual);
    json_put_string(r, "reference", c->settings.reference);
    json_put_bool(r, "agrees", !c->reason);
    json_put_string(r, "reason", c->reason);
    json_put_string(r, "data", w->origin);
    json_put_int(r, "samples", (int64_t)w->count);
    json_put_bool(r, "synthetic", w->synthetic);
    json_put_string(r, "task", w->model.task ? w->model.task->name : NULL);
    json_put_number(r, "agreement_percent", c->agreement, DIGITS);
    json_put_number(r, "max_error_percent", c->max_error, DIGITS);
    json_put_number(r, "rtol", c->has_tolerance ? c->allowed.relative : NAN, DIGITS);
    json_put_number(r, "atol", c->has_tolerance ? c->allowed.absolute : NAN, DIGITS);
    json outputs = json_put_array(r, "outputs");
    for (size_t i = 0; i < c->outputs.count; i++)
        put_output(outputs, c, &c->outputs.items[i]);
    json warnings = json_put_array(r, "warnings");
    for (size_t i = 0; i < c->notes.count; i++)
        json_put_string(warnings, NULL, c->notes.items[i]);
}

bool comparison_judge(comparison *c)
{
    uint64_t elements = 0;
    for (size_t i = 0; i < c->outputs.count; i++) {
        judge_output(c, &c->outputs.items[i]);
        elements += c->outputs.items[i].found.elements;
    }
    if (elements == 0 && !c->reason)
        return fail(c->err, ERROR_UNSUPPORTED, "%s gave no numbers to compare", c->settings.actual);
    build_report(c);
    return !failed(c->err);
}

bool comparison_conclude(const comparison *c)
{
    bool demanded = c->has_tolerance || c->settings.max_error >= 0;
    return !c->reason ||
           fail(c->err, ERROR_VERIFICATION, "%s does not agree with %s: %s\n%s", c->settings.actual,
                c->settings.reference, c->reason,
                demanded ? "" : "A quantised file needs a larger --max-error than the default.");
}
