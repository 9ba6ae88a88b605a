#include "passes/attend_by_text.h"

#include <float.h>
#include <string.h>

#include "build/loop.h"
#include "build/ops.h"
#include "ops/operators.h"
#include "passes/pass.h"

enum { QUERIES, KEYS, VALUES_PART, PARTS };

typedef struct attention_nodes {
    value *packed[PARTS]; /* [tokens, width] */
    value *scale, *bias;
    int64_t heads;
} attention_nodes;

static value *sole_input_of(const value *v, const char *op, size_t index)
{
    return v && value_only_reader(v) ? producer_input(v, op, index) : NULL;
}

static bool is_number(const value *v, float lowest, float highest)
{
    const tensor *t = v ? v->constant : NULL;
    return t && t->bytes && t->type == DTYPE_FLOAT32 && t->size.rank == 0 &&
           *(const float *)t->bytes >= lowest && *(const float *)t->bytes <= highest;
}

/* What a bias makes so low that no score makes up for it: by a product, as nn/ does, or by filling
 * it where it is not zero, as Transformers does. */
static const value *lowered_by(const value *bias)
{
    const float low = -1e30F;
    if (is_number(producer_input(bias, "Mul", 1), -FLT_MAX, low))
        return producer_input(bias, "Mul", 0);
    const value *rest = producer_input(bias, "Where", 2);
    return is_number(producer_input(bias, "Where", 1), -FLT_MAX, low) &&
                   producer_input(producer_input(bias, "Where", 0), "Cast", 0) == rest
               ? rest
               : NULL;
}

/* That of 1 - mask, as [batch, 1, 1, sequence]. */
static bool hides_padded_keys(const value *bias, const value *mask)
{
    const value *hidden = lowered_by(bias);
    return producer_input(producer_input(producer_input(hidden, "Sub", 1), "Cast", 0), "Unsqueeze",
                          0) == mask &&
           is_number(producer_input(hidden, "Sub", 0), 1, 1) && bias->shape.rank == 4 &&
           dim_is(bias->shape.dims[1], 1) && dim_is(bias->shape.dims[2], 1) &&
           dim_same(bias->shape.dims[0], mask->shape.dims[0]);
}

static bool swaps_last_two(const node *n)
{
    const attribute *order =
        node_is(n, "Transpose") ? node_attribute(n, "perm", ATTRIBUTE_INTS) : NULL;
    static const int64_t wanted[] = {0, 1, 3, 2};
    return order && order->integers.count == COUNT_OF(wanted) &&
           memcmp(order->integers.items, wanted, sizeof wanted) == 0;
}

/* From [batch, heads, sequence, size] back to the packed rows. */
static bool find_part(attention_nodes *a, int part, const value *by_head, const packing *p)
{
    const value *split =
        by_head && swaps_heads(by_head->producer) ? sole_input_of(by_head, "Transpose", 0) : NULL;
    const value *unpacked = sole_input_of(split, "Reshape", 0);
    if (!unpacked || producer_input(unpacked, "Gather", 1) != p->rows || split->shape.rank != 4)
        return false;
    const dim *dims = split->shape.dims;
    a->packed[part] = node_input(unpacked->producer, 0);
    a->heads = part == QUERIES ? dims[2].size : a->heads;
    return dim_same(dims[0], unpacked->shape.dims[0]) &&
           dim_same(dims[1], unpacked->shape.dims[1]) && a->heads > 0 &&
           dim_is(dims[2], a->heads) && dims[3].known && dims[3].size > 0;
}

static bool find_attention(const value *result, const value *mask, const packing *p,
                           attention_nodes *a)
{
    const value *by_token = producer_input(result, "Reshape", 0);
    const value *mixed = by_token && swaps_heads(by_token->producer)
                             ? sole_input_of(by_token, "Transpose", 0)
                             : NULL;
    const value *shares = sole_input_of(mixed, "MatMul", 0);
    const value *masked = sole_input_of(shares, "Softmax", 0);
    const value *scaled = sole_input_of(masked, "Add", 0);
    const value *scores = sole_input_of(scaled, "Mul", 0);
    const value *turned = sole_input_of(scores, "MatMul", 1);
    if (!turned || !swaps_last_two(turned->producer))
        return false;
    int64_t axis = node_int(shares->producer, "axis", -1);
    *a = (attention_nodes){.scale = producer_input(scaled, "Mul", 1),
                           .bias = producer_input(masked, "Add", 1)};
    return (axis == -1 || axis == 3) && is_number(a->scale, 0, FLT_MAX) &&
           hides_padded_keys(a->bias, mask) &&
           find_part(a, QUERIES, producer_input(scores, "MatMul", 0), p) &&
           find_part(a, KEYS, sole_input_of(turned, "Transpose", 0), p) &&
           find_part(a, VALUES_PART, producer_input(mixed, "MatMul", 1), p);
}

static value *pack_numbers(builder *b, const packing *p, value *x)
{
    return op_gather(b, op_reshape(b, x, INTS(-1)), p->sources, 0);
}

static text_bounds find_bounds(builder *b, const packing *p, value *bias)
{
    const char *module = b->module;
    b->module = "padding";
    value *size = op_unary(b, "Shape", p->rows);
    text_bounds t = {op_gather(b, size, build_int(b, 0), 0)};
    t.starts = op_slice(b, p->rows, 1, 0, 1);
    value *lasts = op_slice(b, p->rows, 1, -1, INT64_MAX);
    t.ends = op_add(b, lasts, build_int(b, 1));
    value *length = op_gather(b, size, build_int(b, 1), 0);
    value *lacking = op_sub(b, length, op_sub(b, t.ends, t.starts));
    t.pads = op_mul(b, lacking, build_ints(b, INTS(0, 0, 0, 1, 0, 0)));

    value *texts = op_unsqueeze(b, op_indices(b, p->rows, 0), INTS(1));
    value *shifts = op_sub(b, op_mul(b, texts, length), t.starts);
    t.places = pack_numbers(b, p, op_add(b, p->rows, shifts));
    t.bias = b->model->facts.reads_first_token ? pack_numbers(b, p, bias) : NULL;
    b->module = module;
    return t;
}

/* The product whose columns are exactly the three parts, in equal shares; else NULL. */
static value *merged_parts(const attention_nodes *a)
{
    const node *split = a->packed[QUERIES]->producer;
    if (!node_is(split, "Split") || split->output_count != PARTS ||
        node_int(split, "axis", 0) != -1)
        return NULL;
    for (int part = 0; part < PARTS; part++) {
        if (a->packed[part] != split->outputs[part] ||
            !dim_same(a->packed[part]->shape.dims[1], a->packed[QUERIES]->shape.dims[1]))
            return NULL;
    }
    return node_input(split, 0);
}

static value *with_heads(builder *b, value *packed, int64_t heads)
{
    return op_reshape(b, packed, INTS(-1, heads, packed->shape.dims[1].size / heads));
}

static value *text_of(builder *b, value *packed, value *start, value *end)
{
    value *rows = build_op(b, "Slice", VALUES(packed, start, end), NO_ATTRIBUTES);
    if (!failed(b->err)) {
        rows->shape = packed->shape;
        rows->shape.dims[0] = dim_symbol("text_tokens");
    }
    return rows;
}

/* Each of `parts` is [tokens, heads, size], or else the first holds all three. */
static value *attend_to_one(builder *b, const attention_nodes *a, const text_bounds *t,
                            value *const *parts, value *round)
{
    value *start = op_gather(b, t->starts, round, 0);
    value *end = op_gather(b, t->ends, round, 0);
    value *own[PARTS] = {&b->poison, &b->poison, &b->poison};
    for (int part = 0; part < PARTS && parts[part]; part++)
        own[part] = op_transpose(b, text_of(b, parts[part], start, end), INTS(1, 0, 2));
    if (!parts[KEYS]) {
        value *sizes = build_ints(b, INTS(a->heads, a->heads, a->heads));
        const node *split = build_node(b, "Split", VALUES(own[0], sizes), NO_ATTRIBUTES, PARTS);
        for (int part = 0; part < PARTS; part++)
            own[part] = split ? split->outputs[part] : &b->poison;
    }
    value *scores = op_matmul(b, own[QUERIES], op_transpose(b, own[KEYS], INTS(0, 2, 1)));
    scores = op_mul(b, scores, a->scale);
    if (t->bias)
        scores = op_add(b, scores, text_of(b, t->bias, start, end));
    value *mixed = op_matmul(b, op_softmax(b, scores), own[VALUES_PART]);
    mixed = op_transpose(b, mixed, INTS(1, 0, 2));
    /* A Loop stacks only results of one shape. */
    value *padded = op_binary(b, "Pad", mixed, op_gather(b, t->pads, round, 0));
    if (!failed(b->err)) {
        padded->shape = mixed->shape;
        padded->shape.dims[0] = DIM_UNKNOWN;
    }
    return padded;
}

value *attend_by_text(builder *b, const packing *p, text_bounds *t, const value *result)
{
    attention_nodes a;
    if (!p->rows || !find_attention(result, b->model->facts.mask, p, &a))
        return NULL;
    if (!t->count)
        *t = find_bounds(b, p, a.bias);
    value *merged = merged_parts(&a);
    value *parts[PARTS] = {merged ? with_heads(b, merged, PARTS * a.heads) : NULL};
    for (int part = 0; !merged && part < PARTS; part++)
        parts[part] = with_heads(b, a.packed[part], a.heads);

    loop texts = loop_begin(b, t->count, NULL, NO_VALUES);
    value *one = attend_to_one(b, &a, t, parts, texts.round);
    loop_end(b, &texts, NULL, NO_VALUES, VALUES(one));
    value *rows = op_reshape(b, texts.values[0], INTS(-1, result->shape.dims[2].size));
    return op_gather(b, rows, t->places, 0);
}
