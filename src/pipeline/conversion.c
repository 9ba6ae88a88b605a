#include "pipeline/conversion.h"

#include <math.h>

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

graph_file *conversion_add_file(conversion *c, const precision *p, const char *name)
{
    if (!name)
        return no_memory(c->err);
    graph_file *f = &c->files[c->file_count++];
    *f = (graph_file){.precision = p, .name = name};
    f->agreement = f->agreement_but_for_ties = f->error = f->min_agreement = f->max_error = NAN;
    return f;
}
