#include "nn/positions.h"

#include <math.h>

#include "nn/layers.h"

value *nn_positions_after_padding(builder *b, value *ids, int64_t pad_id)
{
    value *pad = build_int(b, pad_id);
    value *real = op_cast(b, op_unary(b, "Not", op_binary(b, "Equal", ids, pad)), DTYPE_INT64);
    return op_add(b, op_mul(b, op_cumsum(b, real, 1), real), pad);
}

value *nn_distances(builder *b, value *tokens)
{
    value *positions = op_indices(b, tokens, 1);
    return op_sub(b, op_unsqueeze(b, positions, INTS(1)), positions);
}

value *nn_distance_buckets(builder *b, value *tokens, int64_t reach, bucket_function *bucket_of,
                           const void *context)
{
    size_t count = 2 * (size_t)reach + 1;
    int64_t *buckets = arena_new(b->model->memory, int64_t, count);
    for (size_t i = 0; buckets && i < count; i++)
        buckets[i] = bucket_of((int64_t)i - reach, context);
    value *table = build_vector(b, "distance_buckets", DTYPE_INT64, buckets, count);

    value *distances = nn_distances(b, tokens);
    value *index = op_add(b, distances, build_int(b, reach));
    index = op_binary(b, "Max", index, build_int(b, 0));
    return op_gather(b, table, op_binary(b, "Min", index, build_int(b, 2 * reach)), 0);
}

relative_index nn_relative_index(builder *b, value *table_rows, value *tokens, int64_t heads)
{
    value *flat = op_reshape(b, table_rows, INTS(-1));
    value *first = op_squeeze(b, op_reduce(b, "ReduceMin", flat, 0), 0);
    value *last = op_squeeze(b, op_reduce(b, "ReduceMax", flat, 0), 0);
    value *one = build_int(b, 1);
    value *end = op_add(b, last, one);
    relative_index index = {.rows = build_op(b, "Range", VALUES(first, end, one), NO_ATTRIBUTES)};

    value *keys = op_unsqueeze(b, tokens, INTS(1, 2));
    value *by_head = op_binary(b, "Expand", keys, build_ints(b, INTS(1, heads, 1, 1)));
    value *dims = op_unary(b, "Shape", by_head);
    index.picks = op_binary(b, "Expand", op_sub(b, table_rows, first), dims);
    return index;
}

/* The sines of the first half are negated, which saves negating half of every query and key. */
rotary nn_rotary(builder *b, value *tokens, int64_t size, double base)
{
    size_t half = (size_t)size / 2;
    if (!weights_complete(b)) /* the size is then only what a config claims */
        return (rotary){&b->poison, &b->poison};
    float *speeds = arena_new(b->model->memory, float, 2 * half);
    for (size_t i = 0; speeds && i < half; i++) {
        /* Rounded at each step as PyTorch rounds, since a position multiplies the error. */
        double exponent = (float)(2 * i) / (float)size;
        speeds[half + i] = 1 / (float)pow(base, exponent);
        speeds[i] = -speeds[half + i];
    }
    const char *name = build_text(b, "rotary_speeds_%zu", b->model->value_count);
    value *table = build_vector(b, name, DTYPE_FLOAT32, speeds, 2 * half);
    value *positions =
        op_cast(b, op_unsqueeze(b, op_indices(b, tokens, 1), INTS(1)), DTYPE_FLOAT32);
    value *angles = op_mul(b, positions, table);
    rotary result = {.cosines = op_unary(b, "Cos", angles)};
    result.sines = op_unary(b, "Sin", angles);
    return result;
}

value *nn_rotate(builder *b, rotary angles, value *x)
{
    value *halves[2];
    op_split(b, x, INTS(nn_width(x) / 2, nn_width(x) / 2), halves);
    value *swapped = op_concat(b, VALUES(halves[1], halves[0]), -1);
    value *turned = op_mul(b, swapped, angles.sines);
    return op_add(b, op_mul(b, x, angles.cosines), turned);
}
