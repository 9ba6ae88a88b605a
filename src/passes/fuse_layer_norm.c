/* Finds (x - mean) / sqrt(mean((x - mean)^2) + epsilon) over the last axes, with the gain and the
 * bias that follow, and makes it one LayerNormalization. */
#include "build/ops.h"
#include "ops/evaluate.h"
#include "passes/simplify.h"

enum { FIRST_OPSET = 17 };

typedef struct layer_norm {
    value *x;
    int axes; /* how many of the last */
    double epsilon;
} layer_norm;

bool scalar_beside(const value *v, const value *x, double *number)
{
    return v && v->type == DTYPE_FLOAT32 && v->constant && tensor_count(v->constant) == 1 &&
           (v->shape.rank == 0 || v->shape.rank <= x->shape.rank) && evaluate_uniform(v, number);
}

/* The node that makes `v`, if that is `op` and nothing but `reader` reads it. */
static node *made_for(const value *v, const char *op, const node *reader)
{
    return v && value_only_reader(v) == reader ? made_by(v, op) : NULL;
}

/* Over how many of the last axes a mean is taken; 0 if it is not such a mean. */
static int last_axes(const node *mean, int rank)
{
    bool reduced[MAX_RANK];
    if (!mean || rank < 1 || !node_int(mean, "keepdims", 1) ||
        !evaluate_reduced_axes(mean, rank, reduced))
        return 0;
    int count = 0;
    for (int i = 0; i < rank; i++) {
        if (!reduced[i] && count > 0)
            return 0;
        count += reduced[i];
    }
    return count;
}

static bool is_square(const value *v, const value *root)
{
    const node *n = v && value_only_reader(v) ? v->producer : NULL;
    double power = 0;
    if (!n || node_input(n, 0) != root)
        return false;
    if (node_is(n, "Mul"))
        return node_input(n, 1) == root;
    const value *exponent = node_is(n, "Pow") ? node_input(n, 1) : NULL;
    return exponent && exponent->shape.rank <= root->shape.rank &&
           evaluate_uniform(exponent, &power) && tensor_count(exponent->constant) == 1 &&
           power == 2;
}

static bool match(const node *division, layer_norm *found)
{
    const value *centred = node_input(division, 0);
    const node *difference = made_by(centred, "Sub");
    const node *root = made_for(node_input(division, 1), "Sqrt", division);
    const node *sum = root ? made_for(node_input(root, 0), "Add", root) : NULL;
    value *x = difference ? node_input(difference, 0) : NULL;
    if (!x || !sum)
        return false;
    const node *mean = made_by(node_input(difference, 1), "ReduceMean");
    size_t side = made_by(node_input(sum, 0), "ReduceMean") ? 0 : 1;
    const node *variance = made_for(node_input(sum, side), "ReduceMean", sum);
    *found = (layer_norm){x, last_axes(mean, x->shape.rank)};
    return found->axes > 0 && node_input(mean, 0) == x &&
           last_axes(variance, x->shape.rank) == found->axes &&
           is_square(node_input(variance, 0), centred) &&
           scalar_beside(node_input(sum, 1 - side), x, &found->epsilon);
}

/* The shape that a gain must have; false if it is not known. */
static bool normed_size(const layer_norm *norm, extent *size)
{
    *size = (extent){.rank = norm->axes};
    for (int i = 0; i < norm->axes; i++) {
        dim d = shape_from_end(&norm->x->shape, i - norm->axes);
        if (!d.known || d.size < 1)
            return false;
        size->dims[i] = d.size;
    }
    return true;
}

/* The constant of this size that the next node applies, if that is `op`. Moves `last` to it. */
static value *take_operand(node **last, const char *op, extent size)
{
    node *next = read_only_by(*last, op);
    value *operand = next ? other_operand(next, (*last)->outputs[0]) : NULL;
    if (!operand || !operand->constant || !extent_equal(operand->constant->size, size))
        return NULL;
    *last = next;
    return operand;
}

/* NULL if they would be many. */
static value *ones(builder *b, extent size)
{
    size_t bytes = 0;
    if (!extent_bytes(size, DTYPE_FLOAT32, &bytes) || bytes > 1 << 16)
        return NULL;
    arena scratch = {0};
    float *items = arena_alloc(&scratch, bytes, 1);
    for (size_t i = 0; items && i < bytes / sizeof(float); i++)
        items[i] = 1;
    const tensor *t =
        items ? tensor_from_bytes(b->model->memory, DTYPE_FLOAT32, size, items, b->err) : NULL;
    arena_free(&scratch);
    return build_constant(b, "ones", t);
}

bool fuse_layer_norm(builder *b, node *n)
{
    layer_norm norm;
    extent size;
    if (b->model->opset < FIRST_OPSET || !node_is(n, "Div") || !match(n, &norm) ||
        !normed_size(&norm, &size))
        return false;
    node *last = n;
    value *gain = take_operand(&last, "Mul", size);
    value *bias = take_operand(&last, "Add", size);
    gain = gain ? gain : ones(b, size);
    if (!gain)
        return false;
    pass_replace(b, last->outputs[0], op_layer_norm(b, norm.x, gain, bias, (float)norm.epsilon));
    return true;
}
