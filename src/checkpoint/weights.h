/* A checkpoint's weights by name, whatever files hold them. Only headers are read. */
#pragma once

#include "archive/expansion.h"
#include "base/map.h"
#include "checkpoint/source.h"
#include "tensor/tensor.h"

typedef struct stored_weight {
    const char *name;
    const tensor *tensor; /* as stored */
    const char *origin;   /* the file, for messages */
    bool used;
} stored_weight;

/* Start from {.source = ...}. It lives in the source's arena, and errors go to the source's. */
typedef struct weight_index {
    source *source;
    map by_name;
    ARRAY(stored_weight *) all;
    ARRAY(const file *) files;
    expansion bytes;
} weight_index;

/* Adds the model's weights to an empty index; an adapter's are merged into its base's. Weights
 * that a .bin file ties are the same tensor. */
bool weights_load(weight_index *index);

/* Adds the weights in a subfolder as "<subfolder>.<name>", and makes their file a side file. */
bool weights_load_module(weight_index *index, const char *subfolder);

/* Adds the weights of a .safetensors file, or else of one that torch.save wrote. */
bool weights_load_file(weight_index *index, const char *path, const char *prefix);

stored_weight *weights_find(const weight_index *index, const char *name);
bool weights_have_prefix(const weight_index *index, const char *prefix);

/* For the readers of formats. `t` may be NULL after a failure. */
bool weights_add(weight_index *index, const char *prefix, const char *name, const tensor *t,
                 const char *origin);
