/* Shape rules of matrix products. */
#include <string.h>

#include "ops/rules.h"

static bool numbers_differ(dim a, dim b)
{
    return a.known && b.known && a.size != b.size;
}

/* As NumPy's matmul: a vector on either side loses its axis. */
static bool multiply(const inference *r, const shape *left, const shape *right)
{
    if (left->rank == RANK_UNKNOWN || right->rank == RANK_UNKNOWN)
        return true;
    if (left->rank == 0 || right->rank == 0 ||
        numbers_differ(shape_from_end(left, -1), shape_from_end(right, right->rank > 1 ? -2 : -1)))
        return false;
    shape out = {0};
    shape batch = {0};
    shape_append_axes(&out, left, 0, left->rank - 2);
    shape_append_axes(&batch, right, 0, right->rank - 2);
    if (!shape_broadcast(r->symbols, &out, &batch))
        return false;
    if (left->rank > 1)
        shape_append(&out, shape_from_end(left, -2));
    if (right->rank > 1)
        shape_append(&out, shape_from_end(right, -1));
    return set_shape(r, 0, out);
}

bool rule_matmul(const inference *r)
{
    dtype left = input_type(r, 0);
    dtype right = input_type(r, 1);
    if (node_is(r->node, "MatMul") && left == DTYPE_UNKNOWN)
        set_type(r, 0, right);
    else if (node_is(r->node, "MatMul") && right != DTYPE_UNKNOWN && left != right)
        return false;
    return multiply(r, input_shape(r, 0), input_shape(r, 1));
}

bool rule_quantized_matmul(const inference *r)
{
    return multiply(r, input_shape(r, 0), input_shape(r, 3));
}

/* `batch_first` moves the first axis to just before the last. */
static shape transposed(const shape *in, bool batch_first, bool swap)
{
    shape out = *in;
    if (in->rank < 2)
        return out;
    if (batch_first) {
        memmove(out.dims, out.dims + 1, (size_t)(out.rank - 2) * sizeof(dim));
        out.dims[out.rank - 2] = in->dims[0];
    }
    if (swap) {
        out.dims[out.rank - 1] = out.dims[out.rank - 2];
        out.dims[out.rank - 2] = in->dims[in->rank - 1];
    }
    return out;
}

bool rule_fused_matmul(const inference *r)
{
    const node *n = r->node;
    shape left =
        transposed(input_shape(r, 0), node_int(n, "transBatchA", 0), node_int(n, "transA", 0));
    shape right =
        transposed(input_shape(r, 1), node_int(n, "transBatchB", 0), node_int(n, "transB", 0));
    return multiply(r, &left, &right);
}

bool rule_matmul_bits(const inference *r)
{
    shape out = *input_shape(r, 0);
    if (out.rank == 0)
        return false;
    out.dims[out.rank - 1] = dim_number(node_int(r->node, "N", -1));
    return set_shape(r, 0, out);
}

/* Before opset 29 the result is a matrix, and ONNX Runtime takes a vector as one row. */
bool rule_gemm(const inference *r)
{
    shape left = transposed(input_shape(r, 0), false, node_int(r->node, "transA", 0));
    shape right = transposed(input_shape(r, 1), false, node_int(r->node, "transB", 0));
    if (r->opset < 29 && left.rank != 2)
        left = shape_of_rank(2);
    if (right.rank != 2)
        right = shape_of_rank(2);
    return multiply(r, &left, &right);
}

bool rule_grouped_matmul(const inference *r)
{
    dim width = input_dim(r, 1, node_int(r->node, "transB", 0) ? 1 : 2);
    return set_shape(r, 0, (shape){3, {input_dim(r, 0, 0), input_dim(r, 2, 1), width}});
}

enum { LABELS = 128 };

typedef struct einsum {
    dim sizes[LABELS];
    int uses[LABELS];
    shape ellipsis;
} einsum;

static bool is_label(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* One operand's part of the equation. False if it does not fit. */
static bool einsum_read(symbols *s, einsum *e, const char *text, size_t length, const shape *in)
{
    int labels = 0;
    for (size_t i = 0; i < length; i++)
        labels += is_label(text[i]);
    int axis = 0;
    bool spread = false;
    for (size_t i = 0; labels <= in->rank && i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c == '.' && !spread) {
            shape covered = {0};
            shape_append_axes(&covered, in, axis, axis + in->rank - labels);
            axis += covered.rank;
            spread = true;
            if (!shape_broadcast(s, &e->ellipsis, &covered))
                return false;
        } else if (is_label(text[i])) {
            if (e->uses[c]++ == 0)
                e->sizes[c] = dim_number(1);
            if (!dim_broadcast(s, &e->sizes[c], in->dims[axis++]))
                return false;
        }
    }
    return labels <= in->rank && axis == in->rank;
}

/* Without an arrow, the result has the labels that occur once, in alphabetical order. */
static shape einsum_result(const einsum *e, const char *arrow)
{
    shape out = arrow ? (shape){0} : e->ellipsis;
    for (int c = 0; !arrow && c < LABELS; c++) {
        if (e->uses[c] == 1)
            shape_append(&out, e->sizes[c]);
    }
    for (const char *c = arrow; c && *c; c++) {
        if (c == strchr(arrow, '.'))
            shape_append_axes(&out, &e->ellipsis, 0, MAX_RANK);
        else if (is_label(*c))
            shape_append(&out, e->sizes[(unsigned char)*c]);
    }
    return out;
}

bool rule_einsum(const inference *r)
{
    const char *text = node_string(r->node, "equation", "");
    const char *arrow = strstr(text, "->");
    einsum e = {0};
    for (size_t i = 0; i < r->node->input_count; i++) {
        size_t length = strcspn(text, ",-");
        if (input_shape(r, i)->rank == RANK_UNKNOWN)
            return !arrow || strchr(arrow, '.') ||
                   set_shape(r, 0, einsum_result(&(einsum){0}, arrow));
        if (!einsum_read(r->symbols, &e, text, length, input_shape(r, i)))
            return false;
        text += length + (text[length] == ',');
    }
    return set_shape(r, 0, einsum_result(&e, arrow));
}
