#include "base/utf8.h"
#include "onnxpress.h"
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

void oxp_printable(char *out, size_t capacity, const char *text, size_t length)
{
    if (capacity > 0)
        utf8_escape(out, capacity, text, length);
}
