/* The inputs of a graph that takes text. */
#include "textio/frame.h"
#include "textio/frame_ops.h"

static shape batch_shape(int parts)
{
    return (shape){2, {dim_symbol("batch_size"), parts ? dim_number(parts) : dim_symbol("parts")}};
}

/* Where and Less, since ONNX Runtime's Min, Max and Clip misjudge some numbers beyond 32 bits. */
static value *clamp_lengths(builder *b, value *lengths, value *most)
{
    value *zero = build_int(b, 0);
    lengths = choose(b, op_binary(b, "Less", lengths, zero), zero, lengths);
    return choose(b, op_binary(b, "Less", most, lengths), most, lengths);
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
    value *width = axis_size(b, bytes, 2);
    lengths = clamp_lengths(b, flattened(b, lengths), width); /* [texts] */
    value *columns = count_to(b, width);
    value *is_text = flattened(b, op_binary(b, "Less", columns, as_column(b, lengths)));
    texts->bytes = those_where(b, flattened(b, bytes), is_text);
    texts->starts = starts_of(b, lengths);
    return bytes;
}

text_ports build_text_ports(builder *b, text_flavour flavour, int parts)
{
    text_ports ports = {.flavour = flavour, .fixed_parts = parts};
    if (flavour == TEXT_STRING)
        error_set(b->err, ERROR_UNSUPPORTED, "strings cannot be put into a graph; bytes can");
    value *input = read_bytes(b, parts, &ports.texts);
    ports.batch = axis_size(b, input, 0);
    ports.parts = parts ? build_int(b, parts) : axis_size(b, input, 1);
    return ports;
}

value *build_text_cut(builder *b, const text_ports *ports, value *from, value *to)
{
    (void)ports, (void)from, (void)to;
    error_set(b->err, ERROR_UNSUPPORTED, "strings cannot be put into a graph; bytes can");
    return &b->poison;
}
