#include "ops/operators.h"

#include "base/checked.h"
#include "ops/rules.h"

typedef struct operator_row {
    const char *op;
    size_t inputs; /* how many it needs */
    shape_rule *rule;
    operator_kind kind;
    int64_t default_axis;
} operator_row;

static const operator_row operators[] = {
    {"Abs", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Add", 2, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Cast", 1, rule_cast, OPERATOR_ELEMENTWISE},
    {"Concat", 1, rule_concat, OPERATOR_ALONG_AXIS},
    {"Conv", 2, rule_conv},
    {"Cos", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"CumSum", 2, rule_same},
    {"Div", 2, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Equal", 2, rule_compare, OPERATOR_ELEMENTWISE},
    {"Erf", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Expand", 2, rule_expand},
    {"Flatten", 1, rule_flatten},
    {"Floor", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Gather", 2, rule_gather},
    {"GatherElements", 2, rule_gather_elements},
    {"Gelu", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Greater", 2, rule_compare, OPERATOR_ELEMENTWISE},
    {"Identity", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"LayerNormalization", 2, rule_same, OPERATOR_ALONG_AXIS, -1},
    {"MatMul", 2, rule_matmul},
    {"MatMulInteger", 2, rule_matmul_integer},
    {"Max", 1, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Min", 1, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Mul", 2, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Neg", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"NonZero", 1, rule_non_zero},
    {"Not", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Pad", 2, rule_pad},
    {"Pow", 2, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"QuantizeLinear", 2, rule_quantize},
    {"Range", 3, rule_range},
    {"ReduceL2", 1, rule_reduce, OPERATOR_ALONG_AXIS},
    {"ReduceMax", 1, rule_reduce, OPERATOR_ALONG_AXIS},
    {"ReduceMean", 1, rule_reduce, OPERATOR_ALONG_AXIS},
    {"ReduceMin", 1, rule_reduce, OPERATOR_ALONG_AXIS},
    {"ReduceSum", 1, rule_reduce, OPERATOR_ALONG_AXIS},
    {"Relu", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Reshape", 2, rule_reshape},
    {"Shape", 1, rule_shape},
    {"Sigmoid", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Sin", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Size", 1, rule_size},
    {"Slice", 3, rule_slice},
    {"Softmax", 1, rule_same, OPERATOR_ALONG_AXIS, -1},
    {"Softplus", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Split", 1, rule_split, OPERATOR_ALONG_AXIS},
    {"Sqrt", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Squeeze", 1, rule_squeeze},
    {"Sub", 2, rule_broadcast, OPERATOR_ELEMENTWISE},
    {"Tanh", 1, rule_same, OPERATOR_ELEMENTWISE},
    {"Transpose", 1, rule_transpose},
    {"Unsqueeze", 1, rule_unsqueeze},
    {"Where", 3, rule_where, OPERATOR_ELEMENTWISE},
};

static const operator_row *find_row(const node *n)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (node_is(n, operators[i].op))
            return &operators[i];
    }
    return NULL;
}

operator_kind operator_kind_of(const node *n)
{
    const operator_row *row = find_row(n);
    return row ? row->kind : OPERATOR_OTHER;
}

bool operator_on_last_axis(const node *n)
{
    const operator_row *row = find_row(n);
    if (!row || row->kind != OPERATOR_ALONG_AXIS)
        return false;
    extent axes = EXTENT(node_int(n, "axis", row->default_axis));
    if (row->rule == rule_reduce &&
        (!node_numbers(n, 1, "axes", &axes) || axes.rank != 1 || !node_int(n, "keepdims", 1)))
        return false;
    return axes.dims[0] == -1;
}

static bool contradiction(const node *n, error *err)
{
    buffer shapes = {0};
    for (size_t i = 0; i < n->input_count; i++) {
        buffer_list_item(&shapes, node_input(n, i) ? dtype_name(node_input(n, i)->type) : "none");
        if (node_input(n, i))
            shape_print(&node_input(n, i)->shape, &shapes);
    }
    error_set(err, ERROR_INPUT, "%s in %s cannot take %s", n->op,
              n->module[0] ? n->module : "the graph", buffer_text(&shapes));
    buffer_free(&shapes);
    return false;
}

bool operator_infer(node *n, error *err)
{
    const operator_row *row = find_row(n);
    if (!row)
        return true;
    for (size_t i = 0; i < row->inputs; i++) {
        if (!node_input(n, i))
            return contradiction(n, err);
    }
    const value *first = node_input(n, 0);
    if (first->shape.rank == RANK_UNKNOWN || n->output_count == 0 || !n->outputs[0])
        return true;
    n->outputs[0]->type = first->type;
    return row->rule(n) || contradiction(n, err);
}
