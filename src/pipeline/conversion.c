#include "pipeline/conversion.h"

#include <math.h>

void conversion_start(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    *c = (conversion){memory, err, *settings, .memory_failures = error_memory_failures()};
}

void conversion_note(conversion *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(c->memory, format, arguments);
    va_end(arguments);
    if (note && array_push(c->memory, &c->notes, note))
        progress_say(&c->settings.listener, PROGRESS_WARNING, "%s", note);
    else
        no_memory(c->err);
}

const char *graph_file_name(const conversion *c, const graph_file *f, const char *data_suffix)
{
    return arena_printf(c->memory, "%s%s%s", f->name, data_suffix,
                        f->verdict == REJECTED ? REJECTED_SUFFIX : "");
}

/* `auto` is as small as the user's demand allows, so the other one only looks for a collapse. */
static void set_demands(const convert_settings *s, graph_file *f)
{
    const precision *defaults = f->precision;
    if (defaults->is_auto && (s->min_agreement >= 0 || s->max_error >= 0))
        defaults = precision_named("int4", &(error){0});
    f->min_agreement = s->min_agreement < 0 ? defaults->min_agreement : s->min_agreement;
    f->max_error = s->max_error < 0 ? defaults->max_error : s->max_error;
}

/* Shapes are for whichever samples are seeded, and a mistake only if none are. */
const char *conversion_shapes(const conversion *c, const char *data)
{
    const convert_settings *s = &c->settings;
    return data && !(s->data && s->calibration) ? NULL : s->shapes;
}

bool conversion_parse_plan(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (s->calibration && !s->calibrate)
        return fail(
            c->err, ERROR_USAGE,
            "samples for calibration are given, but --quick and --no-calibrate leave it out");
    bool ok =
        quantize_plan_parse(&c->plan, c->memory, s->op_types, s->excluded, s->block_size, c->err) &&
        range_method_named(s->calibration_method, &c->plan.ranges, c->err);
    c->plan.half_edges = s->fp16_io;
    return ok;
}

graph_file *conversion_add_file(conversion *c, const precision *p, const char *name)
{
    if (!name)
        return no_memory(c->err);
    if (precision_needs_samples(p) && !c->settings.calibrate) {
        error_set(
            c->err, ERROR_USAGE,
            "%s has to run the model, so it cannot go with --quick, --no-calibrate or inspect",
            p->name);
        return NULL;
    }
    graph_file *f = &c->files[c->file_count++];
    *f = (graph_file){.precision = p, .name = name};
    f->agreement = f->agreement_but_for_ties = f->error = f->min_agreement = f->max_error = NAN;
    f->repair.error_before = NAN;
    if (f != c->files || p != precision_at(0))
        set_demands(&c->settings, f);
    return f;
}
