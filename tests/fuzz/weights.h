/* What the targets for models share: reading what a file promised. */
#pragma once

#include "checkpoint/weights.h"
#include "harness.h"
#include "onnx/onnx.h"
#include "tensor/recipes.h"

/* Its first and last tile, since a few bytes of a file can stand for a large tensor. */
static inline void fuzz_read_tensor(fuzz *f, const tensor *t)
{
    if (!t || failed(&f->err) || tensor_count(t) == 0)
        return;
    tile part = tensor_tile_size(t, 1024);
    void *room = arena_alloc(&f->memory, part.rows * part.columns, dtype_size(t->type));
    workspace work = workspace_start(&f->err);
    if (room && tensor_read(t, part, room, part.columns, &work)) {
        part.row = t->rows - part.rows;
        part.column = t->columns - part.columns;
        tensor_read(t, part, room, part.columns, &work);
    }
    workspace_free(&work);
}

static inline void fuzz_read_weights(fuzz *f, const char *path)
{
    weight_index index = {.source = source_open(&f->memory, f->folder, NULL, &f->err)};
    if (!index.source || !weights_load_file(&index, path, ""))
        return;
    for (size_t i = 0; i < index.all.count; i++) {
        const stored_weight *w = index.all.items[i];
        fuzz_read_tensor(f, w->tensor);
        if (w->tensor->type == DTYPE_FLOAT16 || w->tensor->type == DTYPE_BFLOAT16)
            fuzz_read_tensor(f, tensor_finite_floats(&f->memory, w->tensor, w->name, "", &f->err));
    }
}

/* Encodes the model and reads its constants, as writing it would. */
static inline void fuzz_read_model(fuzz *f, model *m)
{
    onnx_measure(&(onnx_output){m, "model.onnx"}, &f->err);
    for (size_t i = 0; i < m->graph->constants.count; i++)
        fuzz_read_tensor(f, m->graph->constants.items[i]->constant);
}
