#include "precision/precision.h"

#include "base/text.h"

/* docs/verification.md gives the reasons for the demands. */
static const precision precisions[] = {
    {.name = "fp32", .file_name = "model.onnx", .summary = "float32, as trained"},
    {.name = "int8",
     .file_name = "model_int8.onnx",
     .summary = "8-bit weights and integer products",
     .pass = &pass_int8,
     .skips_padding = true,
     .min_agreement = 85,
     .max_error = 15},
};

_Static_assert(COUNT_OF(precisions) <= MOST_PRECISIONS, "raise MOST_PRECISIONS");

const precision *precision_at(size_t index)
{
    return index < COUNT_OF(precisions) ? &precisions[index] : NULL;
}

const precision *precision_named(const char *name, error *err)
{
    buffer known = {0};
    const precision *found = NULL;
    for (size_t i = 0; i < COUNT_OF(precisions); i++) {
        buffer_list_item(&known, precisions[i].name);
        if (text_equal(name, precisions[i].name))
            found = &precisions[i];
    }
    if (!found)
        error_set(err, ERROR_USAGE, "there is no precision \"%s\"\nChoose from %s.", name,
                  buffer_text(&known));
    buffer_free(&known);
    return found;
}
