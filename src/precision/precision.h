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
} precision;

enum { MOST_PRECISIONS = 16 };

/* From the most exact, which is fp32, to the least. NULL past the last. */
const precision *precision_at(size_t index);

/* An unknown name is an ERROR_USAGE that lists the known ones. */
const precision *precision_named(const char *name, error *err);

/* What the user says about what is quantised, and how. */
typedef struct quantize_plan {
    string_list op_types; /* empty for all */
    string_list excluded; /* globs for modules */
    int64_t block_size;   /* of four-bit codes */
    bool half_edges;      /* a float16 file takes and gives float16 */
    const char *origin;   /* the file to name if a weight is not finite; NULL if none can be */
} quantize_plan;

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
    size_t quantized; /* how many uses of weights did not stay */
} kept_list;

/* Keeps a module's first reason. */
void kept_add(arena *memory, kept_list *kept, const char *module, const char *reason, error *err);

/* Rewrites an fp32 model, and lists the matrices that stay in float. */
bool precision_apply(const precision *p, model *m, const quantize_plan *plan, kept_list *kept,
                     error *err);
