#include "precision/precision.h"

#include "base/list.h"
#include "base/spelling.h"
#include "base/text.h"
#include "precision/half.h"
#include "precision/quantizer.h"

/* The least agreement and the most error. docs/verification.md gives the reasons. */
#define DEMANDS_FLOAT 99, 0.1
#define DEMANDS_HALF 95, 2
#define DEMANDS_16 95, 1
#define DEMANDS_8 85, 10
#define DEMANDS_STATIC 85, 15
#define DEMANDS_4 70, 30

static const precision precisions[] = {
    {"fp32", "model.onnx", "float32, as trained", NULL, false, DEMANDS_FLOAT},
    {"fp16", "model_fp16.onnx", "float16, except where it would overflow", NULL, false,
     DEMANDS_HALF, .is_half = true},
    {"int16", "model_int16.onnx", "16-bit weights and float products", &format_int16, false,
     DEMANDS_16},
    {"uint16", "model_uint16.onnx", "the same, unsigned", &format_uint16, false, DEMANDS_16},
    {"int8", "model_int8.onnx", "8-bit weights and integer products", &format_int8, true,
     DEMANDS_8},
    {"uint8", "model_uint8.onnx", "the same, unsigned", &format_uint8, true, DEMANDS_8},
    {"q8", "model_quantized.onnx", "int8 with padding kept, for Transformers.js", &format_int8,
     false, DEMANDS_8},
    {"static", "model_static.onnx", "8 bits with calibrated ranges, in the QDQ form",
     &format_static, false, DEMANDS_STATIC},
    {"auto", "model_auto.onnx", "the smallest mix that meets the demands", &format_int4, true,
     DEMANDS_8, .is_auto = true},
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
    const char *near = NULL;
    for (size_t i = 0; i < COUNT_OF(precisions); i++) {
        buffer_list_item(&known, precisions[i].name);
        near = spelling_nearer(name, near, precisions[i].name);
        if (text_equal(name, precisions[i].name))
            found = &precisions[i];
    }
    if (!found)
        spelling_refuse("precision", name, near, buffer_text(&known), err);
    buffer_free(&known);
    return found;
}

bool quantize_plan_parse(quantize_plan *plan, arena *memory, const char *op_types,
                         const char *excluded, int64_t block_size, error *err)
{
    *plan = (quantize_plan){.block_size = block_size};
    if (block_size < SMALLEST_BLOCK || block_size > LARGEST_BLOCK ||
        (block_size & (block_size - 1)) != 0)
        return fail(err, ERROR_USAGE, "the block size must be 16, 32, 64, 128 or 256");
    if (!list_parse(memory, op_types, &plan->op_types, err))
        return false;
    for (size_t i = 0; i < plan->op_types.count; i++) {
        if (!text_in(plan->op_types.items[i], TEXTS("MatMul", "Gemm", "Gather", "Conv")))
            return fail(err, ERROR_USAGE,
                        "%s cannot be quantised\nChoose from MatMul, Gemm, Gather and Conv.",
                        plan->op_types.items[i]);
    }
    return list_parse(memory, excluded, &plan->excluded, err);
}

void kept_add(arena *memory, kept_list *kept, const char *module, const char *reason, error *err)
{
    if (!map_get(&kept->modules, module) &&
        !(map_put(memory, &kept->modules, module, kept) &&
          array_push(memory, kept, (kept_weight){module, reason})))
        no_memory(err);
}

bool precision_uses_channels(const precision *p)
{
    return p->format && p->format->rounding != ROUNDING_NONE;
}

bool precision_multiplies_bytes(const precision *p)
{
    return p->format && p->format->rounding == ROUNDING_PER_TOKEN;
}

bool precision_uses_histograms(const precision *p)
{
    return p->format == &format_static;
}

bool precision_needs_samples(const precision *p)
{
    return p->is_auto || precision_uses_histograms(p);
}

static const char *const range_methods[] = {[RANGE_LEAST_ERROR] = "least-error",
                                            [RANGE_MIN_MAX] = "min-max",
                                            [RANGE_PERCENTILE] = "percentile"};

const char *range_method_name(range_method method)
{
    return range_methods[method];
}

bool range_method_named(const char *name, range_method *method, error *err)
{
    for (size_t i = 0; i < COUNT_OF(range_methods); i++) {
        *method = (range_method)i;
        if (!name || text_equal(name, range_methods[i]))
            return true;
    }
    return fail(err, ERROR_USAGE,
                "there is no calibration method \"%s\"\n"
                "Choose from least-error, min-max and percentile.",
                name);
}

const char *format_name(const weight_format *format)
{
    return format->name;
}

double format_bits(const weight_format *format, const quantize_plan *plan)
{
    return format->bits +
           (format->rounding == ROUNDING_BLOCKS ? 32.0 / (double)plan->block_size : 0);
}

const weight_format *format_safer(const weight_format *format)
{
    return format->safer;
}

bool plan_set_format(quantize_plan *plan, arena *memory, const char *key,
                     const weight_format *format, error *err)
{
    return map_put(memory, &plan->formats, key, (void *)format) || fail_memory(err);
}

bool precision_plan_delicate(const precision *p, const model *m, quantize_plan *plan, error *err)
{
    if (!p->format || !format_safer(p->format) || m->facts.delicate.count == 0)
        return true;
    for (const node *n = m->graph->first; n; n = n->next) {
        const value *weights = node_is(n, "Conv") ? node_input(n, 1) : product_weights(n);
        if (weights && list_has(m->facts.delicate, n->module) &&
            !plan_set_format(plan, m->memory, constant_name(weights), &format_int16, err))
            return false;
    }
    return true;
}

bool precision_apply(const precision *p, model *m, const quantize_plan *plan,
                     precision_outcome *outcome, error *err)
{
    *outcome = (precision_outcome){0};
    if (p->is_half)
        return model_to_half(m, plan, &outcome->kept, err);
    return !p->format || model_quantize(m, p->format, plan, outcome, err);
}
