/* ONNX files. Neither direction holds weights in memory. */
#pragma once

#include "base/progress.h"
#include "ir/graph.h"

/* External data goes in the model's path followed by this, where the usual loaders look. */
#define ONNX_DATA_SUFFIX "_data"

typedef struct onnx_output {
    model *model;
    const char *path;
    bool external_data; /* a wish; becomes true by itself when one file cannot hold the model */
    uint64_t size;      /* set by onnx_write: the model's file and its data together */
    /* NULL, or a model that was written in the same folder. With `external_data`, the tensors that
     * both have are not written again, but pointed at where they lie. */
    const struct onnx_output *lender;
    const char *later_suffix; /* NULL, or what the caller will add to the data file's name */
} onnx_output;

/* Writes several models in one go, so that all cores stay busy. Names what has no name. */
bool onnx_write(onnx_output *outputs, size_t count, size_t threads, const progress *listener,
                error *err);

/* Sets `size` and `external_data` as onnx_write would, and writes nothing. */
bool onnx_measure(onnx_output *output, error *err);

/* The IR version that the model's file is stamped with. Writing raises that of a model that was
 * read if its opset or types need it. */
int64_t onnx_ir_version(const model *m);

/* The model's tensors read from its files, which stay open as long as `memory` lives. */
model *onnx_read(arena *memory, const char *path, error *err);

/* Likewise, for a model that is to be rewritten: calls of its own functions are expanded, and the
 * functions dropped. Nodes that are out of order are sorted, where onnx_read refuses them. */
model *onnx_read_inlined(arena *memory, const char *path, error *err);
