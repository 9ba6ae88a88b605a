/* The inputs of a graph that takes text. */
#include "base/text.h"
#include "textio/frame.h"
#include "textio/frame_ops.h"
#include "textio/strings.h"

static shape batch_shape(int parts)
{
    return (shape){2, {dim_symbol("batch_size"), parts ? dim_number(parts) : dim_symbol("parts")}};
}

static value *clamp_lengths(builder *b, value *lengths, value *most)
{
    value *zero = build_int(b, 0);
    lengths = vec_where(b, op_binary(b, "Less", lengths, zero), zero, lengths);
    return vec_where(b, op_binary(b, "Less", most, lengths), most, lengths);
}

static value *read_bytes(builder *b, int parts, graph_texts *texts)
{
    shape dims = batch_shape(parts);
    shape_append(&dims, dim_symbol("byte_length"));
    value *bytes = build_input(b, "input_bytes", DTYPE_UINT8, dims);
    value *lengths = build_input(b, "input_lengths", DTYPE_INT64, batch_shape(parts));
    /* This makes the runtime refuse lengths that are not one for each text. */
    value *expected = op_slice(b, op_unary(b, "Shape", bytes), 0, 0, 2);
    lengths = build_op(b, "Reshape", VALUES(lengths, expected),
                       ATTRIBUTES(INT_ATTRIBUTE("allowzero", 1)));
    value *width = op_size(b, bytes, 2);
    lengths = clamp_lengths(b, flattened(b, lengths), width); /* [texts] */
    value *columns = vec_range(b, width);
    value *is_text = flattened(b, op_binary(b, "Less", columns, as_column(b, lengths)));
    texts->bytes = those_where(b, flattened(b, bytes), is_text);
    texts->starts = starts_of(b, lengths);
    return bytes;
}

static value *read_strings(builder *b, int parts, text_ports *ports)
{
    value *strings = build_input(b, "input_text", DTYPE_STRING, batch_shape(parts));
    spelled_texts spelled = build_spelling(b, flattened(b, strings));
    ports->texts = spelled.texts;
    ports->characters = spelled.characters;
    ports->characters_of_bytes = spelled.of_bytes;
    return strings;
}

text_ports build_text_ports(builder *b, text_flavour flavour, int parts)
{
    if (b->model->opset < text_opset(flavour))
        error_set(b->err, ERROR_INTERNAL, "this flavour of text needs opset %d",
                  text_opset(flavour));
    text_ports ports = {.flavour = flavour, .fixed_parts = parts};
    value *input = flavour == TEXT_STRING ? read_strings(b, parts, &ports)
                                          : read_bytes(b, parts, &ports.texts);
    ports.batch = op_size(b, input, 0);
    ports.parts = parts ? build_int(b, parts) : op_size(b, input, 1);
    return ports;
}

value *build_text_cut(builder *b, const text_ports *ports, value *from, value *to)
{
    value *after = op_mul(b, vec_with(b, "Add", vec_range(b, ports->batch), 1), ports->parts);
    value *origins = op_gather(b, ports->texts.starts, vec_with(b, "Sub", after, 1), 0);
    /* [batch]: the first and the last character. An empty cut may point just outside the bytes. */
    value *zero = build_ints(b, INTS(0));
    value *owners = op_concat(b, VALUES(ports->characters_of_bytes, zero), 0);
    value *first = op_gather(b, owners, op_add(b, origins, from), 0);
    value *last = op_gather(b, owners, vec_with(b, "Sub", op_add(b, origins, to), 1), 0);
    value *has_bytes = op_binary(b, "Less", from, to);
    value *counts = vec_where(b, has_bytes, vec_with(b, "Add", op_sub(b, last, first), 1), zero);
    /* [the longest cut, batch] */
    value *longest = op_reduce(b, "ReduceMax", op_concat(b, VALUES(counts, zero), 0), 0);
    value *steps = as_column(b, vec_range(b, op_squeeze(b, longest, 0)));
    value *is_inside = op_binary(b, "Less", steps, counts);
    value *places = vec_where(b, is_inside, op_add(b, steps, first), zero);
    value *characters = op_gather(b, ports->characters, places, 0);
    value *nothing = build_string_vector(b, "outside_cut", TEXTS(""), 1);
    return build_joined(b, vec_where(b, is_inside, characters, nothing));
}
