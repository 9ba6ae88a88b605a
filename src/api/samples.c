#include <string.h>

#include "api/common.h"
#include "data/media_list.h"

struct oxp_samples {
    handle handle;
    input_list rows;
};

oxp_text oxp_text_of(const char *string)
{
    return (oxp_text){string, string ? strlen(string) : 0};
}

static const oxp_samples_options defaults = {.size = sizeof defaults};

void oxp_samples_options_init(oxp_samples_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

oxp_status oxp_samples_open(const char *path, oxp_samples **samples, oxp_error *failure)
{
    return oxp_samples_open_with(path, NULL, samples, failure);
}

oxp_status oxp_samples_open_with(const char *path, const oxp_samples_options *options,
                                 oxp_samples **samples, oxp_error *failure)
{
    oxp_samples_options o = defaults;
    oxp_samples *s = handle_new(sizeof *s, failure);
    if (s && handle_require(&s->handle, path, "the path") &&
        options_import(&s->handle, &o, sizeof o, options)) {
        text_columns columns = {o.text_column, o.pair_column, o.label_column};
        arena *memory = &s->handle.memory;
        error *err = &s->handle.err;
        if (o.modality == OXP_MODALITY_TEXT)
            inputs_load(memory, path, &columns, &s->rows, err);
        else if (o.modality == OXP_MODALITY_AUDIO || o.modality == OXP_MODALITY_IMAGE)
            media_inputs_load(memory, path, (modality)o.modality, &columns, &s->rows, err);
        else
            error_set(err, ERROR_USAGE, "there is no modality %d", (int)o.modality);
    }
    oxp_status status = OXP_OK;
    *samples = handle_finish(s, &status, failure);
    return status;
}

size_t oxp_samples_count(const oxp_samples *samples)
{
    return samples->rows.count;
}

static text_input row_at(const oxp_samples *samples, size_t index)
{
    return index < samples->rows.count ? samples->rows.items[index] : (text_input){0};
}

oxp_text oxp_samples_text(const oxp_samples *samples, size_t index)
{
    text_span text = row_at(samples, index).text;
    return (oxp_text){text.bytes, text.length};
}

oxp_text oxp_samples_pair(const oxp_samples *samples, size_t index)
{
    text_span pair = row_at(samples, index).pair;
    return (oxp_text){pair.bytes, pair.length};
}

void oxp_samples_free(oxp_samples *samples)
{
    handle_free(samples);
}
