#include "precision/precision.h"

#include "base/text.h"
#include "precision/quantizer.h"

/* The least agreement and the most error. docs/verification.md gives the reasons. */
#define DEMANDS_16 95, 1
#define DEMANDS_8 85, 15
#define DEMANDS_4 70, 40

static const precision precisions[] = {
    {"fp32", "model.onnx", "float32, as trained"},
    {"int16", "model_int16.onnx", "16-bit weights and float products", &format_int16, false,
     DEMANDS_16},
    {"uint16", "model_uint16.onnx", "the same, unsigned", &format_uint16, false, DEMANDS_16},
    {"int8", "model_int8.onnx", "8-bit weights and integer products", &format_int8, true,
     DEMANDS_8},
    {"uint8", "model_uint8.onnx", "the same, unsigned", &format_uint8, true, DEMANDS_8},
    {"q8", "model_quantized.onnx", "int8 with padding kept, for Transformers.js", &format_int8,
     false, DEMANDS_8},
    {"int4", "model_int4.onnx", "4-bit weights in blocks; needs ONNX Runtime", &format_int4, true,
     DEMANDS_4},
    {"uint4", "model_uint4.onnx", "the same, with zero points", &format_uint4, true, DEMANDS_4},
    {"q4", "model_q4.onnx", "int4 with padding kept, for Transformers.js", &format_int4, false,
     DEMANDS_4},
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
