/* For this folder only: a model as protobuf, with holes where its weights go. */
#pragma once

#include "onnx/onnx.h"
#include "tensor/store.h"
#include "wire/writer.h"

/* Start with the arena in `wire`, and `data_name` for external data. Each hole's content is a
 * tensor. Failure shows in `wire.bytes.failed`. */
typedef struct encoded_model {
    wire_writer wire;
    const char *data_name;
    placement_list data; /* without targets */
    uint64_t data_size;
    const char *lender_name; /* the file that holds `lent` */
    placement_list lent;
} encoded_model;

/* Before encode_model: see `lender` in onnx_output. False when memory runs out. */
bool encode_borrow(encoded_model *out, const onnx_output *lender);

void encode_model(encoded_model *out, const model *m);

/* What the model's opset and types need. */
int64_t lowest_ir_version(const model *m);
