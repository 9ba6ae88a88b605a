/* The precisions that a graph can be written in. They know nothing of families or tasks. */
#pragma once

#include "ir/graph.h"

typedef struct precision {
    const char *name;
    const char *file_name; /* in the converted folder's onnx/ */
    const char *summary;
    const struct weight_format *format; /* of its integer weights; NULL if it has none */
    bool skips_padding;
    /* What verification demands unless the user says otherwise, in percent. */
    double min_agreement, max_error;
    bool is_half; /* float16, which has no `format` either */
    bool is_auto; /* its layers are raised from `format` until the demands are met */
} precision;

enum { MOST_PRECISIONS = 16 };

/* From the most exact, which is fp32, to the least. NULL past the last. */
const precision *precision_at(size_t index);

/* An unknown name is an ERROR_USAGE that lists the known ones. */
const precision *precision_named(const char *name, error *err);

/* Whether it cannot be made without running the model. */
bool precision_needs_samples(const precision *p);

/* What calibration records for it. */
bool precision_uses_channels(const precision *p);
bool precision_uses_histograms(const precision *p);

/* Whether its weights stay bytes in a session, whatever the processor. */
bool precision_multiplies_bytes(const precision *p);

typedef enum range_method { RANGE_LEAST_ERROR, RANGE_MIN_MAX, RANGE_PERCENTILE } range_method;

const char *range_method_name(range_method method);

/* NULL names the default. An unknown name is an ERROR_USAGE. */
bool range_method_named(const char *name, range_method *method, error *err);

/* A probe has every layer in each format that it can be raised to. This input, with a number for
 * each layer, says how far up it is. */
#define PROBE_INPUT "onnxpress_rungs"

/* What is quantised, and how. */
typedef struct quantize_plan {
    string_list op_types; /* empty for all */
    string_list excluded; /* globs for modules */
    int64_t block_size;   /* of four-bit codes */
    bool half_edges;      /* a float16 file takes and gives float16 */
    const char *origin;   /* the file to name if a weight is not finite; NULL if none can be */
    range_method ranges;
    bool real_samples; /* calibration saw no synthetic inputs, so its ranges mean something */
    map formats;       /* of the layers that have another than the precision's, by key */
    bool probes;
} quantize_plan;

bool plan_set_format(quantize_plan *plan, arena *memory, const char *key,
                     const struct weight_format *format, error *err);

/* `op_types` and `excluded` are lists parted by commas, or NULL. */
bool quantize_plan_parse(quantize_plan *plan, arena *memory, const char *op_types,
                         const char *excluded, int64_t block_size, error *err);

typedef struct kept_weight {
    const char *module, *reason;
} kept_weight;

typedef struct kept_list {
    kept_weight *items;
    size_t count, capacity;
    map modules;
} kept_list;

/* Keeps a module's first reason. */
void kept_add(arena *memory, kept_list *kept, const char *module, const char *reason, error *err);

/* A quantised matrix or table, with all its uses. */
typedef struct layer {
    const char *module; /* of its first use */
    const char *key;    /* the weights' name */
    const struct weight_format *format;
    size_t weights;
    double error;            /* the predicted relative error of its own output; NaN if unknown */
    double error_unsmoothed; /* the same without smoothing or repair */
} layer;

typedef ARRAY(layer) layer_list;

typedef struct precision_outcome {
    kept_list kept;    /* the matrices that stay in float */
    layer_list layers; /* the others, in the graph's order */
} precision_outcome;

const char *format_name(const struct weight_format *format);
double format_bits(const struct weight_format *format, const quantize_plan *plan); /* per weight */
/* The next that is more exact; NULL for one that is as good as float. */
const struct weight_format *format_safer(const struct weight_format *format);

/* The steps from an fp32 model with statistics to a precision, in their order. */

/* Rescales the channels of products to suit the precision. The model computes what it did. */
bool precision_smooth(const precision *p, model *m, const quantize_plan *plan, size_t threads,
                      error *err);

bool precisions_smooth_alike(const precision *a, const precision *b);

/* Plans 16 bits for the weights that the model's builder calls delicate. */
bool precision_plan_delicate(const precision *p, const model *m, quantize_plan *plan, error *err);

/* Plans float arithmetic for the products that one range suits least, a third at most. */
bool precision_plan_static(model *m, quantize_plan *plan, error *err);

bool precision_apply(const precision *p, model *m, const quantize_plan *plan,
                     precision_outcome *outcome, error *err);

/* Once the axes are fixed, keeps ONNX Runtime from undoing the integer products. */
bool precision_keep_kernels(const precision *p, model *m, error *err);
