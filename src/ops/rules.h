/* For this folder only: the shape rules, and what they share. */
#pragma once

#include "ops/algebra.h"
#include "ops/operators.h"

typedef struct inference {
    node *node;
    symbols *symbols;
    int64_t opset;
} inference;

/* Sets the outputs' shapes, and those types that its row leaves to it. The inputs that the row asks
 * for are there, with the ranks that it asks for. False on a contradiction. */
typedef bool shape_rule(const inference *r);

/* arithmetic.c */
shape_rule rule_same, rule_all_same, rule_broadcast, rule_compare, rule_power, rule_where,
    rule_cast, rule_quantize, rule_dequantize, rule_dynamic_quantize, rule_dropout, rule_reduce,
    rule_arg_reduce, rule_determinant;
/* products.c */
shape_rule rule_matmul, rule_quantized_matmul, rule_fused_matmul, rule_matmul_bits, rule_gemm,
    rule_grouped_matmul, rule_einsum;
/* reshaping.c */
shape_rule rule_reshape, rule_flatten, rule_transpose, rule_unsqueeze, rule_squeeze, rule_expand,
    rule_tile, rule_depth_to_space, rule_space_to_depth, rule_shape, rule_scalar;
/* indexing.c */
shape_rule rule_gather, rule_gather_elements, rule_gather_nd, rule_gather_blocks, rule_one_hot,
    rule_top_k, rule_compress, rule_non_zero, rule_unique, rule_suppression, rule_packing;
/* cutting.c */
shape_rule rule_slice, rule_split, rule_concat, rule_pad, rule_crop;
/* windows.c */
shape_rule rule_conv, rule_quantized_conv, rule_conv_transpose, rule_pool, rule_global_pool,
    rule_unpool, rule_causal_conv;
/* sampling.c */
shape_rule rule_resize, rule_grid_sample, rule_affine_grid, rule_roi_align, rule_roi_pool,
    rule_columns_to_image, rule_dft, rule_stft;
/* generating.c */
shape_rule rule_range, rule_constant_of_shape, rule_like, rule_random, rule_multinomial,
    rule_window, rule_mel_matrix, rule_dequantize_packed;
/* layers.c */
shape_rule rule_layer_norm, rule_batch_norm, rule_skip_norm, rule_embed_norm, rule_recurrent,
    rule_loss, rule_attention, rule_linear_attention, rule_packed_attention,
    rule_multi_head_attention, rule_group_query_attention;
/* sequences.c */
shape_rule rule_sequence_at, rule_concat_sequence;

/* Unknown for an input that is left out. */
const shape *input_shape(const inference *r, size_t index);
dtype input_type(const inference *r, size_t index);

/* An axis of an input, counted from the end if negative. Unknown if there is no such. */
dim input_dim(const inference *r, size_t index, int axis);

/* These ignore an output that is left out. The first gives true, for rules to return. An unknown
 * type leaves the declared one. */
bool set_shape(const inference *r, size_t index, shape result);
void set_type(const inference *r, size_t index, dtype type);

/* With unknown dimensions; of unknown rank if that is out of range. */
shape shape_of_rank(int64_t rank);

/* How many `contents` a value has; -1 if they are not known. */
int contents_count(const value *v);

enum { LONGEST_LIST = 2 * MAX_RANK, COUNT_UNKNOWN = -1 };

/* Sizes, axes or pads. Items past the count are unknown. */
typedef struct dim_list {
    int count;
    dim items[LONGEST_LIST];
} dim_list;

/* The elements of an integer scalar or vector, as far as they are known. */
dim_list value_list_of(const value *v);

/* Those of an input, or of the attribute that older opsets have instead, whose name may be NULL.
 * The count is 0 if neither is there. */
dim_list node_list(const node *n, size_t input, const char *attribute_name);
dim_list attribute_list_of(const node *n, const char *name);

/* The only element of an input. */
dim input_scalar(const inference *r, size_t index);

/* As node_list, but false unless all are numbers. */
bool node_numbers(const node *n, size_t input, const char *attribute_name, extent *numbers);

/* The elements of a short constant of 32 or 64 bits, integer or not; COUNT_UNKNOWN for others. */
int constant_reals(const value *v, double reals[LONGEST_LIST]);

/* The shape that a list spells out. */
shape shape_of_list(const dim_list *list);

/* The positions that a Slice takes from an axis of known length; false if they are not known. */
typedef struct stride {
    int64_t first, step, count;
} stride;
bool slice_positions(int64_t length, dim start, dim end, dim step, stride *taken);

/* Sets the `contents` of a node's first output, whose type and shape are inferred. `earlier` is
 * that value as it was before, whose memory is used again if nothing has changed. */
void contents_infer(const inference *r, const value *earlier);

/* Whether there is a rule for the node. */
bool operator_is_known(const node *n);

/* Sets the outputs' types, and their shapes, which start unknown. False on a contradiction. */
bool operator_apply(const inference *r);

/* An empty table for a model's symbols. */
symbols symbols_for(const model *m, arena *names);
