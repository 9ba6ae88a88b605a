#include <string.h>

#include "api/common.h"
#include "base/spelling.h"
#include "base/utf8.h"
#include "precision/precision.h"
#include "tasks/task.h"

const char *oxp_version(void)
{
    return OXP_VERSION_TEXT;
}

const char *oxp_model_type_name(size_t index)
{
    return family_at(index) ? family_at(index)->model_type : NULL;
}

const char *oxp_task_name(size_t index)
{
    return task_at(index) ? task_at(index)->name : NULL;
}

const char *oxp_precision_name(size_t index)
{
    return precision_at(index) ? precision_at(index)->name : NULL;
}

const char *oxp_precision_summary(size_t index)
{
    return precision_at(index) ? precision_at(index)->summary : NULL;
}

const char *oxp_vector_instructions(void)
{
    return kernels_best()->name;
}

oxp_status oxp_describe_runtime(char *out, size_t capacity, oxp_error *failure)
{
    handle *h = handle_new(sizeof *h, failure);
    if (!h)
        return OXP_ERROR_MEMORY;
    const runtime *engine = runtime_open(&h->memory, &h->err);
    const char *text = engine ? arena_printf(&h->memory, "%s, from %s", runtime_version(engine),
                                             runtime_path(engine))
                              : "";
    if (text)
        oxp_printable(out, capacity, text, strlen(text));
    else
        no_memory(&h->err);
    oxp_status status = handle_status(h, failure);
    handle_free(h);
    return status;
}

const char *oxp_nearer_name(const char *typed, const char *best, const char *candidate)
{
    return spelling_nearer(typed, best, candidate);
}

void oxp_printable(char *out, size_t capacity, const char *text, size_t length)
{
    if (capacity > 0)
        utf8_escape(out, capacity, text, length);
}
