/* A graph that only tokenizes. */
#include "passes/pass.h"
#include "textio/frame.h"
#include "textio/frame_ops.h"

static void add_output(builder *b, const char *name, value *v, shape dims)
{
    v = op_unary(b, "Identity", v);
    v->shape = dims;
    build_output(b, name, v);
}

model *tokenizer_model(arena *memory, const tokenizer *t, text_flavour flavour, framing frame,
                       error *err)
{
    model *m = model_new(memory, text_opset(flavour));
    if (!m)
        return no_memory(err);
    builder b;
    builder_start(&b, m, err);
    b.module = "tokenizer";
    text_ports ports = build_text_ports(&b, flavour, 0);
    graph_rows rows = build_rows(&b, t, &ports, frame);
    dim count = dim_symbol(frame.windows ? "windows" : "batch_size");
    dim length = frame.padded ? dim_number((int64_t)frame.length) : dim_symbol("sequence_length");
    shape dims = {2, {count, length}};
    add_output(&b, "input_ids", rows.ids, dims);
    add_output(&b, "attention_mask", rows.mask, dims);
    add_output(&b, "token_type_ids", rows.types, dims);
    value *from = as_column(&b, rows.from);
    value *to = as_column(&b, rows.to);
    shape_append(&dims, dim_number(2));
    add_output(&b, "offsets", op_concat(&b, VALUES(from, to), 2), dims);
    if (frame.windows)
        add_output(&b, "overflow_to_sample_mapping", rows.owners, (shape){1, {count}});
    return !failed(err) && pass_run(&pass_remove_dead, m, err) ? m : NULL;
}
