/* The graph, its builder and its files. pytest judges the files with ONNX's own checker. */
#include "build/ops.h"
#include "ir/model.h"
#include "model_print.h"
#include "onnx/onnx.h"
#include "passes/pass.h"
#include "scratch.h"

static value *start(scratch *s, builder *b)
{
    builder_start(b, model_new(&s->memory, 17), &s->err);
    shape dims = {3, {dim_symbol("batch"), dim_symbol("length"), dim_number(8)}};
    return build_input(b, "x", DTYPE_FLOAT32, dims);
}

static value *weights(scratch *s, builder *b, const char *name)
{
    uint64_t seed = (uint64_t)name[0];
    float items[8 * 40];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        items[i] = random_float(&seed);
    return build_constant(
        b, name, tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(8, 40), items, &s->err));
}

static const char *printed(scratch *s, const model *m)
{
    buffer out = {0};
    assert_non_null(m);
    assert_true(model_verify(m, &s->err));
    model_print(m, &out);
    const char *text = arena_strdup(&s->memory, buffer_text(&out));
    buffer_free(&out);
    return text;
}

static void assert_shape(const value *v, const char *expected)
{
    buffer out = {0};
    shape_print(&v->shape, &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

SCRATCH_TEST(shapes_stay_symbolic)
{
    builder b;
    value *x = start(s, &b);
    value *heads = op_transpose(&b, op_reshape(&b, x, INTS(0, 0, 2, -1)), INTS(0, 2, 1, 3));
    assert_shape(heads, "[batch, 2, length, 4]");
    assert_shape(op_matmul(&b, heads, op_transpose(&b, heads, INTS(0, 1, 3, 2))),
                 "[batch, 2, length, length]");
    assert_shape(op_indices(&b, x, 1), "[length]");
    assert_shape(op_slice(&b, x, -1, -3, 100), "[batch, length, 3]");
    assert_shape(op_reshape(&b, x, INTS(-1, 8)), "[?, 8]");
    assert_shape(op_add(&b, op_reduce(&b, "ReduceMax", x, 1), x), "[batch, length, 8]");
    assert_no_error(&s->err);
}

SCRATCH_TEST(the_first_error_is_kept_and_later_calls_are_harmless)
{
    builder b;
    value *x = start(s, &b);
    b.module = "layer.3";
    value *wide = op_matmul(&b, x, weights(s, &b, "w"));
    value *wrong = op_add(&b, x, wide);
    value *parts[2];
    op_split(&b, op_softmax(&b, wrong), INTS(1, 1), parts);
    build_output(&b, "y", op_squeeze(&b, parts[1], 7));
    assert_ptr_equal(parts[1], &b.poison);
    scratch_expect(
        s, ERROR_INPUT,
        "Add in layer.3 cannot take float32[batch, length, 8], float32[batch, length, 40]");
}

/* y = If(c) whose branches read x from outside. */
static model *with_subgraphs(scratch *s)
{
    builder b;
    value *x = start(s, &b);
    value *condition = build_input(&b, "c", DTYPE_BOOL, (shape){0});
    value *product = op_matmul(&b, x, weights(s, &b, "w"));
    graph *branches[2];
    for (size_t i = 0; i < 2; i++) {
        b.graph = branches[i] = graph_new(b.model, b.model->graph);
        build_output(&b, "result", op_with_float(&b, i ? "Add" : "Mul", product, 2));
    }
    b.graph = b.model->graph;
    attribute_list both = ATTRIBUTES({"then_branch", ATTRIBUTE_GRAPH, .graph = branches[0]},
                                     {"else_branch", ATTRIBUTE_GRAPH, .graph = branches[1]});
    build_output(&b, "y", build_op(&b, "If", VALUES(condition), both));
    assert_true(model_assign_names(b.model, &s->err));
    return b.model;
}

SCRATCH_TEST(a_clone_is_the_same_and_apart)
{
    model *m = with_subgraphs(s);
    const char *before = printed(s, m);
    model *copy = model_clone(m, &s->err);
    assert_string_equal(printed(s, copy), before);
    value_replace(copy->graph->first->outputs[0], copy->graph->inputs.items[0]);
    assert_string_not_equal(printed(s, copy), before);
    assert_string_equal(printed(s, m), before);
}

SCRATCH_TEST(changing_a_clones_attributes_and_imports_leaves_the_original)
{
    builder b;
    value *x = start(s, &b);
    build_output(&b, "y", build_op(&b, "Elu", VALUES(x), ATTRIBUTES(FLOAT_ATTRIBUTE("alpha", 2))));
    assert_true(model_set_import(b.model, "other", 1));
    model *copy = model_clone(b.model, &s->err);
    node *n = copy->graph->first;
    assert_true(node_set_attribute(n, FLOAT_ATTRIBUTE("alpha", 3)));
    assert_true(node_set_attribute(n, (attribute){"mode", ATTRIBUTE_STRING, .string = "fast"}));
    assert_true(model_set_import(copy, "other", 2));
    assert_int_equal(n->attribute_count, 2);
    assert_true(node_float(n, "alpha", 0) == 3);
    assert_string_equal(node_string(n, "mode", ""), "fast");
    assert_true(node_remove_attribute(n, "alpha"));
    assert_true(node_float(n, "alpha", 9) == 9);
    assert_true(node_float(b.model->graph->first, "alpha", 0) == 2);
    assert_int_equal(model_import(copy, "other"), 2);
    assert_int_equal(model_import(b.model, "other"), 1);
}

SCRATCH_TEST(an_input_keeps_its_name_when_a_subgraph_comes_to_give_it)
{
    model *m = with_subgraphs(s);
    value *x = m->graph->inputs.items[0];
    graph *branch = node_attribute(m->graph->last, "then_branch", ATTRIBUTE_GRAPH)->graph;
    value *result = branch->outputs.items[0]->value;
    assert_true(graph_sees(branch, x));
    assert_false(graph_sees(m->graph, result));
    value_replace(result, x);
    assert_string_equal(x->name, "x");
    assert_true(value_is_output(x));
    assert_false(value_is_output(result));
}

SCRATCH_TEST(the_verifier_sees_a_use_before_the_definition)
{
    model *m = with_subgraphs(s);
    node_set_input(m->graph->first, 0, m->graph->last->outputs[0]);
    assert_false(model_verify(m, &s->err));
    scratch_expect(s, ERROR_INTERNAL, "is read where it is not defined");
}

SCRATCH_TEST(products_of_one_input_are_merged_and_outputs_keep_their_names)
{
    builder b;
    value *x = start(s, &b);
    build_output(&b, "first", op_matmul(&b, x, weights(s, &b, "q")));
    build_output(&b, "second", op_matmul(&b, x, weights(s, &b, "k")));
    assert_true(pass_run(&pass_merge_products, b.model, &s->err));
    assert_true(model_assign_names(b.model, &s->err));
    assert_string_equal(printed(s, b.model),
                        "input x: float32[batch, length, 8]\n"
                        "/MatMul: float32[batch, length, 80] = MatMul(x, q+k)\n"
                        "first: float32[batch, length, 40], second: float32[batch, length, 40]"
                        " = Split(/MatMul, int64s_40_40) axis=-1\n"
                        "output first, second\n");
}

static const char *write_to(scratch *s, model *m, const char *path, bool external, size_t *size)
{
    onnx_output output = {.model = m, .path = path, .external_data = external};
    assert_true(onnx_write(&output, 1, 2, NULL, &s->err));
    return file_load(&s->memory, path, size, &s->err);
}

SCRATCH_TEST(what_is_written_reads_back_the_same)
{
    model *m = with_subgraphs(s);
    size_t size = 0;
    const char *bytes = write_to(s, m, "plain.onnx", false, &size);
    for (int external = 0; external <= 1; external++) {
        size_t other_size = 0;
        write_to(s, m, "first.onnx", external, &other_size);
        assert_int_equal(other_size < size, external);
        model *again = onnx_read(&s->memory, "first.onnx", &s->err);
        assert_string_equal(printed(s, again), printed(s, m));
        assert_memory_equal(write_to(s, again, "second.onnx", false, &other_size), bytes, size);
    }
}

/* As another writer may: the graph last, outputs before nodes, packed and typed numbers, and fields
 * that are not known here. */
SCRATCH_TEST(other_writers_forms_are_read_and_unknown_fields_kept)
{
    static const char foreign[] =
        "\x42\x02\x10\x0e" /* opset 14 */
        "\xf8\x06\x2a"     /* field 111 */
        "\x3a\x24"         /* the graph */
        "\x62\x03\x0a\x01y"
        "\x0a\x0b\x22\x03Neg\x12\x01y\x0a\x01w"
        "\x2a\x10\x3a\x03\x05\xac\x02\x42\x01w\x0a\x01\x02\x10\x07\xf8\x06\x01";
    assert_true(file_save("foreign.onnx", foreign, sizeof foreign - 1, &s->err));
    model *m = onnx_read(&s->memory, "foreign.onnx", &s->err);
    assert_no_error(&s->err);
    assert_int_equal(m->opset, 14);
    assert_memory_equal(node_input(m->graph->first, 0)->constant->bytes, ((int64_t[]){5, 300}), 16);
    size_t size = 0;
    const char *bytes = write_to(s, m, "again.onnx", false, &size);
    assert_memory_equal(bytes + size - 3, "\xf8\x06\x2a", 3);
}

SCRATCH_TEST(packed_floats_stay_in_their_file)
{
    /* A graph with one initializer, whose float_data takes the rest of the file. */
    static const char head[] = "\x3a\x8e\x08\x2a\x8b\x08\x08\x80\x02\x10\x01\x42\x01w\x22\x80\x08";
    float items[256] = {[0] = 1.5F, [255] = -2};
    char bytes[sizeof head - 1 + sizeof items];
    memcpy(bytes, head, sizeof head - 1);
    memcpy(bytes + sizeof head - 1, items, sizeof items);
    assert_true(file_save("typed.onnx", bytes, sizeof bytes, &s->err));
    model *m = onnx_read(&s->memory, "typed.onnx", &s->err);
    assert_no_error(&s->err);
    const tensor *t = m->graph->constants.items[0]->constant;
    assert_null(t->bytes);
    assert_memory_equal(tensor_load(&s->memory, t, &s->err), items, sizeof items);
}

SCRATCH_TEST(a_damaged_file_is_an_error_or_a_sound_graph)
{
    size_t size = 0;
    const char *bytes = write_to(s, with_subgraphs(s), "whole.onnx", false, &size);
    size_t refused = 0;
    for (uint64_t seed = 4, round = 0; round < 1500; round++) {
        arena memory = {0};
        char *changed = arena_copy(&memory, bytes, size);
        changed[random_below(&seed, size)] = (char)random_next(&seed);
        assert_true(file_save("changed.onnx", changed, round % 4 ? size : random_below(&seed, size),
                              &s->err));
        error err = {0};
        const model *m = onnx_read(&memory, "changed.onnx", &err);
        assert_true(m ? model_verify(m, &err) : strstr(err.message, "changed.onnx") != NULL);
        refused += m == NULL;
        arena_free(&memory);
    }
    assert_true(refused > 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(shapes_stay_symbolic),
        scratch_test(the_first_error_is_kept_and_later_calls_are_harmless),
        scratch_test(a_clone_is_the_same_and_apart),
        scratch_test(changing_a_clones_attributes_and_imports_leaves_the_original),
        scratch_test(an_input_keeps_its_name_when_a_subgraph_comes_to_give_it),
        scratch_test(the_verifier_sees_a_use_before_the_definition),
        scratch_test(products_of_one_input_are_merged_and_outputs_keep_their_names),
        scratch_test(what_is_written_reads_back_the_same),
        scratch_test(other_writers_forms_are_read_and_unknown_fields_kept),
        scratch_test(packed_floats_stay_in_their_file),
        scratch_test(a_damaged_file_is_an_error_or_a_sound_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
