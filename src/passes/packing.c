#include "passes/packing.h"

#include "build/ops.h"

/* 1 at the positions that are computed: the real ones, and the first of a row where the model
 * reads it regardless or where the row has nothing else to show. */
static value *computed_positions(builder *b, const model_facts *facts)
{
    value *real = op_cast(b, op_cast(b, facts->mask, DTYPE_BOOL), DTYPE_INT64);
    value *indices = op_indices(b, real, 1);
    value *first = op_cast(b, op_binary(b, "Equal", indices, build_int(b, 0)), DTYPE_INT64);
    if (!facts->reads_first_token)
        first = op_sub(b, first, op_reduce(b, "ReduceMax", real, 1));
    return op_binary(b, "Max", real, first);
}

packing packing_build(builder *b)
{
    const char *module = b->module;
    b->module = "padding";
    value *computed = computed_positions(b, &b->model->facts);
    value *flat = op_reshape(b, computed, INTS(-1));
    value *found = op_unary(b, "NonZero", flat);
    found->shape.dims[1] = dim_symbol("real_tokens");
    packing p = {.sources = op_squeeze(b, found, 0)};

    /* A position shows the last computed one up to it; left padding shows its row's first. */
    value *running = op_cumsum(b, flat, 0);
    value *counted = op_binary(b, "Reshape", running, op_unary(b, "Shape", computed));
    value *row_start = op_slice(b, op_sub(b, counted, computed), 1, 0, 1);
    p.rows = op_binary(b, "Max", op_sub(b, counted, build_int(b, 1)), row_start);
    b->module = module;
    return p;
}

value *packing_pack(builder *b, const packing *p, value *x)
{
    value *rows = op_reshape(b, x, INTS(-1, shape_from_end(&x->shape, -1).size));
    return op_gather(b, rows, p->sources, 0);
}

value *packing_unpack(builder *b, const packing *p, value *packed)
{
    return op_gather(b, packed, p->rows, 0);
}
