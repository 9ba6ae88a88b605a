/* Reading and writing at places that tensors give. */
#include "aten/operators.h"

static value *embedding(builder *b, call *c)
{
    value *table = arg_self(c);
    return op_gather(b, table, arg_tensor(c, "indices"), 0);
}

static value *selected_of(builder *b, call *c, value *x)
{
    value *places = op_reshape(b, arg_tensor(c, "index"), INTS(-1));
    return op_gather(b, x, places, arg_axis(c, "dim", 0, x->shape.rank));
}

static value *index_select(builder *b, call *c)
{
    return selected_of(b, c, arg_self(c));
}

static value *index_add(builder *b, call *c)
{
    value *x = arg_as(c, arg_at(c, 0), roomy(c->type));
    value *places = selected_of(b, c, emit_places(b, x));
    value *terms = arg_as(c, arg(c, "source"), x->type);
    terms = with_number(b, "Mul", terms, arg_number(c, "alpha", 1));
    return call_needs_opset(c, 16) ? emit_scatter(b, x, places, terms, true) : NULL;
}

static value *gather(builder *b, call *c)
{
    value *x = arg_self(c);
    attribute axis = INT_ATTRIBUTE("axis", arg_axis(c, "dim", 0, x->shape.rank));
    return build_op(b, "GatherElements", VALUES(x, arg_tensor(c, "index")), ATTRIBUTES(axis));
}

/* The source may be larger than the index, or a number. */
static value *scatter(builder *b, call *c)
{
    bool adds = c->op->detail != NULL;
    value *x = arg_as(c, arg_at(c, 0), roomy(c->type));
    value *places = arg_tensor(c, "index");
    value *updates = arg_as(c, arg(c, arg_is_given(c, "src") ? "src" : "value"), x->type);
    for (int axis = 0, rank = updates->shape.rank; axis < rank; axis++)
        updates = emit_slice(b, updates, axis, NULL, op_size(b, places, axis), NULL);
    updates = emit_expand_as(b, updates, places);
    const attribute settings[] = {INT_ATTRIBUTE("axis", arg_axis(c, "dim", 0, c->shape.rank)),
                                  {"reduction", ATTRIBUTE_STRING, .string = "add"}};
    if (adds && !call_needs_opset(c, 16))
        return NULL;
    return build_op(b, "ScatterElements", VALUES(x, places, updates),
                    (attribute_list){settings, adds ? 2 : 1});
}

/* [axes, count] */
static value *true_places(builder *b, value *x)
{
    return op_unary(b, "NonZero", emit_cast(b, x, DTYPE_BOOL));
}

static value *nonzero(builder *b, call *c)
{
    return op_transpose(b, true_places(b, arg_self(c)), INTS(1, 0));
}

static value *nonzero_by_axis(builder *b, call *c)
{
    value *places = true_places(b, arg_self(c));
    for (size_t i = 0; i < c->outputs.count; i++)
        call_give(c, i, op_gather(b, places, build_int(b, (int64_t)i), 0));
    return NULL;
}

static value *chosen_by_mask(builder *b, value *x, value *mask)
{
    value *dims = emit_common_shape(b, VALUES(x, mask));
    x = op_reshape(b, op_binary(b, "Expand", x, dims), INTS(-1));
    mask = op_reshape(b, op_binary(b, "Expand", mask, dims), INTS(-1));
    return op_binary(b, "Compress", x, mask);
}

static value *masked_select(builder *b, call *c)
{
    value *x = arg_self(c);
    return chosen_by_mask(b, x, arg_tensor(c, "mask"));
}

static value *masked_scatter(builder *b, call *c)
{
    value *x = arg_self(c);
    value *mask = arg_tensor(c, "mask");
    value *places = chosen_by_mask(b, emit_places(b, x), mask);
    value *source = op_reshape(b, arg_tensor(c, "source"), INTS(-1));
    source = emit_slice(b, source, 0, NULL, op_size(b, places, 0), NULL);
    return emit_scatter(b, x, places, source, false);
}

/* An index for each of some axes. A mask has become one for each axis that it covers. */
typedef struct subscripts {
    value *indices[MAX_RANK];
    extent axes;
    int rank; /* that they broadcast to */
} subscripts;

static bool is_mask(const value *v)
{
    return v && (v->type == DTYPE_BOOL || v->type == DTYPE_UINT8);
}

static subscripts read_subscripts(builder *b, call *c)
{
    value_list given = arg_subscripts(c);
    subscripts s = {0};
    for (size_t i = 0, axis = 0; i < given.count && axis < MAX_RANK; i++) {
        value *v = given.items[i];
        value *places = is_mask(v) ? true_places(b, v) : NULL;
        int covered = places ? v->shape.rank : 1;
        for (int k = 0; v && k < covered && axis + (size_t)k < MAX_RANK; k++) {
            s.indices[s.axes.rank] =
                places ? op_gather(b, places, build_int(b, k), 0) : emit_cast(b, v, DTYPE_INT64);
            s.axes.dims[s.axes.rank++] = (int64_t)axis + k;
        }
        int rank = !v ? 0 : places ? 1 : v->shape.rank;
        s.rank = rank > s.rank ? rank : s.rank;
        axis += covered > 0 ? (size_t)covered : 0;
    }
    return s;
}

/* As in NumPy, the indices' axes take the place of those that they index, unless these lie apart;
 * then they come first. */
static value *subscripted(builder *b, call *c, value *x)
{
    subscripts s = read_subscripts(b, c);
    int count = s.axes.rank;
    int rank = x->shape.rank;
    if (count == 0 || s.axes.dims[count - 1] >= rank || rank - count + s.rank > MAX_RANK)
        return call_refuse(c, "with such indices");
    int first = (int)s.axes.dims[0];
    if (count == 1)
        return op_gather(b, x, s.indices[0], first);
    value *dims = emit_common_shape(b, (value_list){s.indices, (size_t)count});
    for (int i = 0; i < count; i++) {
        x = emit_move_axes(b, x, rank, (int)s.axes.dims[i], 1, i);
        s.indices[i] = op_unsqueeze(b, op_binary(b, "Expand", s.indices[i], dims), INTS(-1));
    }
    value *places = op_concat(b, (value_list){s.indices, (size_t)count}, -1);
    bool are_neighbours = s.axes.dims[count - 1] - first == count - 1;
    return emit_move_axes(b, op_binary(b, "GatherND", x, places), rank - count + s.rank, 0, s.rank,
                          are_neighbours ? first : 0);
}

static value *index_get(builder *b, call *c)
{
    return subscripted(b, c, arg_self(c));
}

static value *index_put(builder *b, call *c)
{
    bool adds = arg_bool(c, "accumulate", false);
    value *x = arg_as(c, arg_at(c, 0), adds ? roomy(c->type) : c->type);
    value *updates = arg_as(c, arg(c, "values"), x->type);
    value_list given = arg_subscripts(c);
    /* x[mask] = number needs no shape that data decides. */
    if (given.count == 1 && is_mask(given.items[0]) && updates->shape.rank == 0 && !adds) {
        value *mask = given.items[0];
        extent rest = axes_between(mask->shape.rank, c->shape.rank);
        return emit_where(b, rest.rank > 0 ? op_unsqueeze(b, mask, ints_of(&rest)) : mask, updates,
                          x);
    }
    if (adds && !call_needs_opset(c, 16))
        return NULL;
    return emit_scatter(b, x, subscripted(b, c, emit_places(b, x)), updates, adds);
}

const aten_operator aten_indexing[] = {
    {"embedding", embedding},
    {"index_select", index_select, NULL, SHARES_NOTHING_BUT_MOVES},
    {"index_add", index_add},
    {"gather", gather},
    {"scatter.src scatter.value", scatter},
    {"scatter_add", scatter, "add"},
    {"nonzero", nonzero},
    {"nonzero_numpy where", nonzero_by_axis},
    {"masked_select", masked_select},
    {"masked_scatter", masked_scatter},
    {"index.Tensor _unsafe_index.Tensor", index_get},
    {"index_put", index_put},
    {0},
};
