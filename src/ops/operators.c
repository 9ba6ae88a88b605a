#include "ops/operators.h"

#include "base/text.h"
#include "ops/table.h"

/* The one axis along which a node of kind OPERATOR_ALONG_AXIS works; false if it has several, or
 * drops it. */
static bool only_axis(const node *n, const operator_row *row, int64_t *axis)
{
    bool flattens =
        n->graph->model->opset < 13 && text_in(n->op, TEXTS("Softmax", "LogSoftmax", "Hardmax"));
    *axis = node_int(n, "axis", flattens ? 1 : row->default_axis);
    if (row->rule == rule_reduce) {
        extent axes;
        if (!node_numbers(n, 1, "axes", &axes) || axes.rank != 1)
            return false;
        *axis = axes.dims[0];
    }
    /* These take in all the axes from theirs on. */
    if (flattens || row->rule == rule_layer_norm || node_is(n, "RMSNormalization")) {
        const value *x = node_input(n, 0);
        return *axis == -1 || (x && *axis >= 0 && *axis == x->shape.rank - 1);
    }
    return node_int(n, "keepdims", 1);
}

operator_kind operator_kind_of(const node *n)
{
    const operator_row *row = operator_row_of(n);
    int64_t axis = 0;
    if (!row || (row->kind == OPERATOR_ALONG_AXIS && !only_axis(n, row, &axis)))
        return OPERATOR_OTHER;
    /* Before opset 7, broadcasting did not have to align the last axes. */
    return n->graph->model->opset < 7 && n->input_count > 1 ? OPERATOR_OTHER : row->kind;
}

bool operator_on_last_axis(const node *n)
{
    const operator_row *row = operator_row_of(n);
    int64_t axis = 0;
    return row && row->kind == OPERATOR_ALONG_AXIS && only_axis(n, row, &axis) && axis == -1;
}

bool operator_is_known(const node *n)
{
    return operator_row_of(n) != NULL;
}

static dtype type_of_code(const inference *r, char code)
{
    switch (code) {
    case 'b':
        return DTYPE_BOOL;
    case 'f':
        return DTYPE_FLOAT32;
    case 'i':
        return DTYPE_INT32;
    case 'l':
        return DTYPE_INT64;
    case 's':
        return DTYPE_STRING;
    case 'u':
        return DTYPE_UINT8;
    case '?':
        return DTYPE_UNKNOWN;
    default:
        return input_type(r, (size_t)(code - '0'));
    }
}

bool operator_apply(const inference *r)
{
    const node *n = r->node;
    const operator_row *row = operator_row_of(n);
    if (!row)
        return true;
    const char *code = row->types;
    for (size_t i = 0; i < n->output_count; i++, code += code[1] != '\0')
        set_type(r, i, type_of_code(r, *code));
    bool applies = row->rule != NULL;
    for (int i = 0; i < row->inputs; i++) {
        if (!node_input(n, (size_t)i))
            return false;
        applies &= i >= row->ranked || input_shape(r, (size_t)i)->rank != RANK_UNKNOWN;
    }
    return !applies || row->rule(r);
}

symbols symbols_for(const model *m, arena *names)
{
    /* A model that was built here, and so has no IR version yet, is never fed an empty input.
     * Nor is one whose padding is skipped, which takes a first token from every row. */
    return (symbols){.names = names, .no_empty_axes = m->ir_version == 0 || m->facts.mask};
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

static void forget_new_symbols(const symbols *s, value *v)
{
    for (int i = 0; v && i < v->shape.rank; i++) {
        if (symbols_is_new(s, v->shape.dims[i]))
            v->shape.dims[i] = DIM_UNKNOWN;
    }
}

bool operator_infer(node *n, error *err)
{
    symbols passing = symbols_for(n->graph->model, NULL);
    inference r = {n, &passing, n->graph->model->opset};
    bool fits = operator_apply(&r);
    for (size_t i = 0; i < n->output_count; i++)
        forget_new_symbols(&passing, n->outputs[i]);
    if (fits)
        contents_infer(&r, NULL);
    symbols_free(&passing);
    if (passing.failed)
        return fail_memory(err);
    return fits || contradiction(n, err);
}
