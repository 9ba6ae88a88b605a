/* For this folder only: a model as protobuf, with holes where its weights go. */
#pragma once

#include "ir/graph.h"
#include "tensor/store.h"
#include "wire/writer.h"

/* Start with the arena in `wire`, and `data_name` for external data. Each hole's content is a
 * tensor. Failure shows in `wire.bytes.failed`. */
typedef struct encoded_model {
    wire_writer wire;
    const char *data_name;
    placement_list data; /* without targets */
    uint64_t data_size;
} encoded_model;

void encode_model(encoded_model *out, const model *m);

/* What the model's opset and types need. */
int64_t lowest_ir_version(const model *m);
