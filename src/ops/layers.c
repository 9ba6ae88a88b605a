/* Shape rules of whole layers: norms, recurrences, losses and attention. */
#include "base/text.h"
#include "ops/rules.h"

/* The outputs after the first are statistics over the axes from `axis` on. */
bool rule_layer_norm(const inference *r)
{
    shape statistics = *input_shape(r, 0);
    int axis = 0;
    if (!axis_resolve(node_int(r->node, "axis", -1), statistics.rank, &axis))
        statistics = SHAPE_UNKNOWN;
    for (int i = axis; i < statistics.rank; i++)
        statistics.dims[i] = dim_number(1);
    for (size_t i = 1; i < r->node->output_count; i++) {
        set_type(r, i, (dtype)node_int(r->node, "stash_type", DTYPE_FLOAT32));
        set_shape(r, i, node_is(r->node, "LayerNormalization") ? statistics : SHAPE_UNKNOWN);
    }
    return rule_same(r);
}

bool rule_batch_norm(const inference *r)
{
    for (size_t i = 1; i < r->node->output_count; i++)
        set_shape(r, i, *input_shape(r, 3));
    return rule_same(r);
}

/* The last output is the sum before the norm. */
bool rule_skip_norm(const inference *r)
{
    return rule_same(r) && set_shape(r, 3, *input_shape(r, 0));
}

bool rule_embed_norm(const inference *r)
{
    shape out = {3, {input_dim(r, 0, 0), input_dim(r, 0, 1), input_dim(r, 2, 1)}};
    return set_shape(r, 0, out) && set_shape(r, 1, (shape){1, {out.dims[0]}}) &&
           set_shape(r, 2, out);
}

bool rule_recurrent(const inference *r)
{
    const node *n = r->node;
    bool both_ways = text_equal(node_string(n, "direction", "forward"), "bidirectional");
    bool batch_first = node_int(n, "layout", 0);
    dim ways = dim_number(both_ways ? 2 : 1);
    dim steps = input_dim(r, 0, batch_first ? 1 : 0);
    dim batch = input_dim(r, 0, batch_first ? 0 : 1);
    int64_t stated = node_int(n, "hidden_size", 0);
    dim width = stated > 0 ? dim_number(stated) : input_dim(r, 2, 2);
    for (size_t i = 1; i < n->output_count; i++)
        set_shape(r, i,
                  batch_first ? (shape){3, {batch, ways, width}}
                              : (shape){3, {ways, batch, width}});
    return set_shape(r, 0,
                     batch_first ? (shape){4, {batch, steps, ways, width}}
                                 : (shape){4, {steps, ways, batch, width}});
}

bool rule_loss(const inference *r)
{
    bool each = text_equal(node_string(r->node, "reduction", "mean"), "none");
    return set_shape(r, 0, each ? *input_shape(r, 1) : (shape){0}) &&
           set_shape(r, 1, *input_shape(r, 0));
}

/* An input of attention as [batch, heads, positions, width]; one of rank 3 has its heads joined. */
static shape by_heads(const inference *r, size_t index, int64_t heads)
{
    const shape *in = input_shape(r, index);
    if (in->rank != 3)
        return in->rank == 4 ? *in : shape_of_rank(4);
    dim width = dim_floor(r->symbols, in->dims[2], heads);
    return (shape){4, {in->dims[0], dim_number(heads), in->dims[1], width}};
}

static shape with_past(const inference *r, shape now, size_t past)
{
    if (node_input(r->node, past))
        now.dims[2] = dim_add(r->symbols, input_dim(r, past, 2), now.dims[2]);
    return now;
}

bool rule_attention(const inference *r)
{
    int64_t shared_heads = node_int(r->node, "kv_num_heads", -1);
    shape query = by_heads(r, 0, node_int(r->node, "q_num_heads", -1));
    shape keys = with_past(r, by_heads(r, 1, shared_heads), 4);
    shape values = with_past(r, by_heads(r, 2, shared_heads), 5);
    const dim *q = query.dims;
    set_shape(r, 1, keys);
    set_shape(r, 2, values);
    set_shape(r, 3, (shape){4, {q[0], q[1], q[2], keys.dims[2]}});
    if (input_shape(r, 0)->rank == 4)
        return set_shape(r, 0, (shape){4, {q[0], q[1], q[2], values.dims[3]}});
    return set_shape(r, 0,
                     (shape){3, {q[0], q[2], dim_multiply(r->symbols, q[1], values.dims[3])}});
}

static bool per_token(const inference *r, dim width)
{
    return set_shape(r, 0, (shape){3, {input_dim(r, 0, 0), input_dim(r, 0, 1), width}});
}

bool rule_linear_attention(const inference *r)
{
    int64_t shared_heads = node_int(r->node, "kv_num_heads", -1);
    int64_t value_heads = node_int(r->node, "v_num_heads", 0);
    shape keys = by_heads(r, 1, shared_heads);
    shape values = by_heads(r, 2, value_heads > 0 ? value_heads : shared_heads);
    const dim *v = values.dims;
    for (size_t i = 1; i < r->node->output_count; i++)
        set_type(r, i, input_type(r, node_input(r->node, 3) ? 3 : 0));
    set_shape(r, 1, (shape){4, {v[0], v[1], keys.dims[3], v[3]}});
    set_shape(r, 2, (shape){5, {v[0], v[2], v[1], keys.dims[3], v[3]}});
    int64_t heads = value_heads > 0 ? value_heads : node_int(r->node, "q_num_heads", -1);
    return per_token(r, dim_times(r->symbols, v[3], heads));
}

/* One matrix projects to queries, keys and values. */
bool rule_packed_attention(const inference *r)
{
    dim_list widths = attribute_list_of(r->node, "qkv_hidden_sizes");
    set_shape(r, 1, shape_of_rank(5));
    return per_token(r, widths.count != 0 ? widths.items[2]
                                          : dim_floor(r->symbols, input_dim(r, 1, 1), 3));
}

bool rule_multi_head_attention(const inference *r)
{
    symbols *s = r->symbols;
    dim width = DIM_UNKNOWN;
    if (input_shape(r, 0)->rank == 5)
        width = dim_multiply(s, input_dim(r, 0, 2), input_dim(r, 0, 4));
    else if (input_shape(r, 2)->rank == 4)
        width = dim_multiply(s, input_dim(r, 2, 1), input_dim(r, 2, 3));
    else if (input_shape(r, 2)->rank == 3)
        width = input_dim(r, 2, 2);
    else if (input_shape(r, 1)->rank == 5)
        width = input_dim(r, 0, 2);
    for (size_t i = 1; i < r->node->output_count; i++)
        set_shape(r, i, shape_of_rank(4));
    return per_token(r, width);
}

/* Without keys, the first input holds the heads of queries, keys and values. */
bool rule_group_query_attention(const inference *r)
{
    symbols *s = r->symbols;
    dim width = input_dim(r, 0, 2);
    if (!node_input(r->node, 1)) {
        dim heads = dim_number(node_int(r->node, "num_heads", 0));
        dim shared = dim_number(node_int(r->node, "kv_num_heads", 0));
        dim all = dim_add(s, heads, dim_times(s, shared, 2));
        width = dim_multiply(s, heads, dim_divide(s, width, all));
    }
    for (size_t i = 1; i < 3; i++) {
        set_type(r, i, input_type(r, node_input(r->node, i + 2) ? i + 2 : 0));
        set_shape(r, i, shape_of_rank(4));
    }
    return per_token(r, width);
}
