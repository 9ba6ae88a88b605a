/* The ways in which a model learns where its tokens are. `tokens` is any [batch, sequence] value.
 */
#pragma once

#include "build/builder.h"

/* RoBERTa's position ids: real tokens count up from `pad_id` + 1, and padding gets `pad_id`.
 * They go by the ids, never by the mask. */
value *nn_positions_after_padding(builder *b, value *ids, int64_t pad_id);

/* [sequence, sequence]: the query's position less the key's. */
value *nn_distances(builder *b, value *tokens);

/* The same, as `bucket_of` each. It is worked out at conversion, so that no runtime's logarithm can
 * move a bucket's edge. Distances beyond `reach` either way share the bucket at `reach`. */
typedef int64_t bucket_function(int64_t distance, const void *context);
value *nn_distance_buckets(builder *b, value *tokens, int64_t reach, bucket_function *bucket_of,
                           const void *context);

typedef struct relative_index {
    value *rows;  /* the run of a table's rows that this length needs */
    value *picks; /* [batch, heads, sequence, sequence]: which of those each pair takes */
} relative_index;

/* `table_rows` is [sequence, sequence]. */
relative_index nn_relative_index(builder *b, value *table_rows, value *tokens, int64_t heads);

/* Rotary embeddings: Su et al. 2021. Element n is paired with n + size / 2. */
typedef struct rotary {
    value *cosines, *sines; /* [sequence, size] */
} rotary;

rotary nn_rotary(builder *b, value *tokens, int64_t size, double base);

/* `x` is [batch, heads, sequence, size]. */
value *nn_rotate(builder *b, rotary angles, value *x);
