/* The container: a zip of a JSON graph, two tables of tensors, and their raw bytes. */
#pragma once

#include "archive/expansion.h"
#include "archive/zip.h"
#include "tensor/tensor.h"
#include "json/json.h"

typedef struct pt2_archive {
    arena *memory;  /* for the file and its tensors */
    arena *scratch; /* for the rest, which is done with once the graph is built */
    error *err;
    zip_archive zip;
    const char *folder; /* that all members are in, with its slash */
    json program;
    json weights, constants; /* by name */
    json names;              /* what onnxpress.export wants things called; absent if nothing */
    const char *digest;      /* of the graph */
    expansion bytes;
} pt2_archive;

bool pt2_open(pt2_archive *a, arena *memory, arena *scratch, const char *path, error *err);

/* PyTorch's numbers for types are not ONNX's. DTYPE_UNKNOWN for one that is not translated. */
dtype pt2_type(int64_t number);

/* The type of a complex number's parts; any other type as it is. */
dtype pt2_part_type(dtype type);

typedef struct stored_tensor {
    const tensor *real, *imaginary; /* the second is NULL unless it is complex */
    const char *place;              /* tied weights have the same */
} stored_tensor;

/* A parameter, buffer or constant, as it is stored. */
bool pt2_tensor(pt2_archive *a, const char *name, stored_tensor *out);
