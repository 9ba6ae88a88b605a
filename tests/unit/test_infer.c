#include "unit.h"

#include "build/ops.h"
#include "ops/infer.h"
#include "ops/operators.h"

typedef struct fixture {
    arena memory;
    error err;
    builder b;
    value *x; /* [rows, ?, 6] */
} fixture;

static void start(fixture *f, int64_t opset)
{
    model *m = model_new(&f->memory, opset);
    assert_non_null(m);
    m->ir_version = 8;
    builder_start(&f->b, m, &f->err);
    shape dims = {3, {dim_symbol("rows"), dim_symbol("?"), dim_number(6)}};
    f->x = build_input(&f->b, "x", DTYPE_FLOAT32, dims);
}

static operator_kind kind_at(int64_t opset, const char *op, attribute_list attributes)
{
    fixture f = {0};
    start(&f, opset);
    operator_kind kind = operator_kind_of(build_node(&f.b, op, VALUES(f.x), attributes, 1));
    assert_no_error(&f.err);
    arena_free(&f.memory);
    return kind;
}

TEST(only_one_kept_axis_counts_as_along_an_axis)
{
    attribute_list middle = ATTRIBUTES(INT_ATTRIBUTE("axis", 1));
    assert_int_equal(kind_at(13, "Softmax", middle), OPERATOR_ALONG_AXIS);
    assert_int_equal(kind_at(12, "Softmax", middle), OPERATOR_OTHER);
    assert_int_equal(kind_at(12, "Softmax", NO_ATTRIBUTES), OPERATOR_OTHER);
    assert_int_equal(kind_at(12, "Softmax", ATTRIBUTES(INT_ATTRIBUTE("axis", 2))),
                     OPERATOR_ALONG_AXIS);
    assert_int_equal(kind_at(13, "ReduceMax", NO_ATTRIBUTES), OPERATOR_OTHER);
    assert_int_equal(kind_at(13, "ArgMax", ATTRIBUTES(INT_ATTRIBUTE("keepdims", 0))),
                     OPERATOR_OTHER);
}

TEST(inferring_again_gives_the_same_and_keeps_the_contents)
{
    fixture f = {0};
    start(&f, 17);
    value *flat = op_reshape(&f.b, f.x, INTS(-1, 3));
    value *sizes = op_unary(&f.b, "Shape", flat);
    build_output(&f.b, "sizes", sizes);
    assert_null(flat->shape.dims[0].symbol); /* the builder invents none */

    assert_true(model_infer(f.b.model, &f.err));
    shape first = flat->shape;
    const dim *contents = sizes->contents;
    assert_string_equal(first.dims[0].symbol, "2*rows*x_axis_1");
    assert_true(model_infer(f.b.model, &f.err));
    assert_true(shape_same(&first, &flat->shape));
    assert_ptr_equal(contents, sizes->contents);
    assert_string_equal(f.x->shape.dims[1].symbol, "?");
    arena_free(&f.memory);
}

TEST(an_outputs_name_is_kept_but_proves_nothing)
{
    fixture f = {0};
    start(&f, 17);
    value *doubled = op_concat(&f.b, VALUES(f.x, f.x), 0);
    value *later = op_unary(&f.b, "Relu", doubled);
    build_output(&f.b, "doubled", op_assume(&f.b, doubled, 0, dim_symbol("rows")));
    assert_true(model_infer(f.b.model, &f.err));
    assert_string_equal(doubled->shape.dims[0].symbol, "rows");
    assert_false(dim_same(doubled->shape.dims[0], f.x->shape.dims[0]));
    assert_string_equal(later->shape.dims[0].symbol, "2*rows");
    arena_free(&f.memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_one_kept_axis_counts_as_along_an_axis),
        cmocka_unit_test(inferring_again_gives_the_same_and_keeps_the_contents),
        cmocka_unit_test(an_outputs_name_is_kept_but_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
