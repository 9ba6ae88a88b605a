/* What the decoders share. */
#include "textio/decoders.h"

#include "build/ops.h"
#include "textio/strings.h"

void decoder_output(builder *b, const char *name, value *v, const char *axis, int64_t width)
{
    v = op_unary(b, "Identity", v);
    v->shape = (shape){1, {dim_symbol(axis)}};
    if (width != 0)
        shape_append(&v->shape, width > 0 ? dim_number(width) : dim_symbol("width"));
    build_output(b, name, v);
}

value *decoder_labels(builder *b, string_list labels, value *numbers)
{
    value *table = build_string_vector(b, "labels", labels.items, labels.count);
    return op_gather(b, table, numbers, 0);
}

value *decoder_spans(builder *b, value *from, value *to)
{
    from = op_unsqueeze(b, from, INTS(1));
    to = op_unsqueeze(b, to, INTS(1));
    return op_concat(b, VALUES(from, to), 1);
}

value *decoder_best(builder *b, value *x)
{
    return build_op(b, "ArgMax", VALUES(x), ATTRIBUTES(INT_ATTRIBUTE("axis", x->shape.rank - 1)));
}

value *decoder_pick(builder *b, value *x, value *places)
{
    return build_op(b, "GatherElements", VALUES(x, places), ATTRIBUTES(INT_ATTRIBUTE("axis", -1)));
}

value *decoder_by_group(builder *b, const char *reduction, value *items, value *groups,
                        value *count, value *start)
{
    value *starts = op_binary(b, "Expand", start, op_unsqueeze(b, count, INTS(0)));
    return build_op(b, "ScatterElements", VALUES(starts, groups, items),
                    ATTRIBUTES({"reduction", ATTRIBUTE_STRING, .string = reduction}));
}
