/* Sessions on a real ONNX Runtime; skipped where none is found. */
#include "base/checked.h"
#include "runtime/runtime.h"
#include "scratch.h"

/* Serialised by the onnx package, at opset 13:
 *     (float[n, 2] a, float b) => (float[n, 2] d, int64[2] s, seq(float) q)
 *     { d = Sub(a, b)  s = Shape(a)  q = SequenceConstruct(a) } */
static const char model_bytes[] =
    "\x08\x07\x3a\x96\x01\x0a\x0e\x0a\x01\x61\x0a\x01\x62\x12\x01\x64\x22\x03\x53\x75\x62\x0a\x0d"
    "\x0a\x01\x61\x12\x01\x73\x22\x05\x53\x68\x61\x70\x65\x0a\x19\x0a\x01\x61\x12\x01\x71\x22\x11"
    "\x53\x65\x71\x75\x65\x6e\x63\x65\x43\x6f\x6e\x73\x74\x72\x75\x63\x74\x12\x01\x67\x5a\x14\x0a"
    "\x01\x61\x12\x0f\x0a\x0d\x08\x01\x12\x09\x0a\x03\x12\x01\x6e\x0a\x02\x08\x02\x5a\x0b\x0a\x01"
    "\x62\x12\x06\x0a\x04\x08\x01\x12\x00\x62\x14\x0a\x01\x64\x12\x0f\x0a\x0d\x08\x01\x12\x09\x0a"
    "\x03\x12\x01\x6e\x0a\x02\x08\x02\x62\x0f\x0a\x01\x73\x12\x0a\x0a\x08\x08\x07\x12\x04\x0a\x02"
    "\x08\x02\x62\x0d\x0a\x01\x71\x12\x08\x22\x06\x0a\x04\x0a\x02\x08\x01\x42\x04\x0a\x00\x10\x0d";

static const runtime *open_engine(scratch *s)
{
    const runtime *engine = runtime_open(&s->memory, &s->err);
    if (!engine && strcmp(s->err.message, "ONNX Runtime was not found") == 0) {
        print_message("%s\n", s->err.message);
        skip();
    }
    assert_no_error(&s->err);
    return engine;
}

static const session *open_model(scratch *s)
{
    assert_true(file_save("model.onnx", model_bytes, sizeof model_bytes - 1, &s->err));
    const session *model = session_open(&s->memory, open_engine(s), "model.onnx", 2, &s->err);
    assert_no_error(&s->err);
    return model;
}

static void assert_array(const ndarray *array, ndarray expected)
{
    assert_string_equal(array->name, expected.name);
    assert_int_equal(array->type, expected.type);
    assert_int_equal(array->rank, expected.rank);
    assert_memory_equal(array->dims, expected.dims, sizeof expected.dims);
}

SCRATCH_TEST(the_engine_describes_itself)
{
    const runtime *engine = open_engine(s);
    assert_true(path_is_file(runtime_path(engine)));
    assert_memory_equal(runtime_version(engine), "1.", 2);
    assert_non_null(getenv("ORT_DISABLE_TELEMETRY"));
}

SCRATCH_TEST(ports_are_described)
{
    const session *model = open_model(s);
    ndarray_list inputs = session_inputs(model);
    ndarray_list outputs = session_outputs(model);
    assert_int_equal(inputs.count, 2);
    assert_array(&inputs.items[0], (ndarray){"a", DTYPE_FLOAT32, 2, {-1, 2}});
    assert_array(&inputs.items[1], (ndarray){"b", DTYPE_FLOAT32, 0});
    assert_int_equal(outputs.count, 3);
    assert_array(&outputs.items[0], (ndarray){"d", DTYPE_FLOAT32, 2, {-1, 2}});
    assert_array(&outputs.items[1], (ndarray){"s", DTYPE_INT64, 1, {2}});
    assert_array(&outputs.items[2], (ndarray){"q", DTYPE_UNKNOWN, 0});
}

SCRATCH_TEST(inputs_are_bound_by_name)
{
    const session *model = open_model(s);
    float a[] = {1, 2, 3, 4, 5, 6};
    float b = 0.5F;
    const float difference[] = {0.5F, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F};
    for (int64_t rows = 0; rows <= 3; rows++) {
        ndarray inputs[] = {{"b", DTYPE_FLOAT32, 0, {0}, &b},
                            {"a", DTYPE_FLOAT32, 2, {rows, 2}, a}};
        ndarray_list outputs = {0};
        assert_true(session_run(model, &s->memory, (ndarray_list){inputs, 2}, &outputs, &s->err));
        assert_int_equal(outputs.count, 3);
        assert_array(&outputs.items[0], (ndarray){"d", DTYPE_FLOAT32, 2, {rows, 2}});
        assert_memory_equal(outputs.items[0].data, difference, (size_t)rows * 2 * sizeof(float));
        assert_memory_equal(outputs.items[1].data, inputs[1].dims, 2 * sizeof(int64_t));
        assert_array(&outputs.items[2], (ndarray){"q", DTYPE_UNKNOWN, 0});
        assert_null(outputs.items[2].data);
    }
}

SCRATCH_TEST(wrong_inputs_are_errors)
{
    const session *model = open_model(s);
    float data[6] = {0};
    const struct {
        ndarray input;
        error_kind kind;
        const char *message;
    } cases[] = {
        {{"other", DTYPE_FLOAT32, 2, {1, 2}, data}, ERROR_RUNTIME, "cannot run model.onnx"},
        {{"a", DTYPE_INT32, 2, {1, 2}, data}, ERROR_RUNTIME, "cannot run model.onnx"},
        {{"a", DTYPE_FLOAT32, 2, {2, 3}, data}, ERROR_RUNTIME, "cannot run model.onnx"},
        {{"a", DTYPE_FLOAT32, 2, {-1, 2}, data}, ERROR_INTERNAL, "impossible shape"},
        {{"a", DTYPE_INT4, 2, {1, 2}, data}, ERROR_UNSUPPORTED, "type int4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ndarray inputs[] = {{"b", DTYPE_FLOAT32, 0, {0}, data}, cases[i].input};
        ndarray_list outputs = {0};
        assert_false(session_run(model, &s->memory, (ndarray_list){inputs, 2}, &outputs, &s->err));
        assert_null(strstr(s->err.message, "\\x0a"));
        scratch_expect(s, cases[i].kind, cases[i].message);
    }
}

SCRATCH_TEST(refused_files_are_named)
{
    const runtime *engine = open_engine(s);
    assert_null(session_open(&s->memory, engine, "missing.onnx", 1, &s->err));
    scratch_expect(s, ERROR_RUNTIME, "cannot load missing.onnx");
    assert_true(file_save("cut.onnx", model_bytes, sizeof model_bytes / 2, &s->err));
    assert_null(session_open(&s->memory, engine, "cut.onnx", 1, &s->err));
    scratch_expect(s, ERROR_RUNTIME, "cannot load cut.onnx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_engine_describes_itself), scratch_test(ports_are_described),
        scratch_test(inputs_are_bound_by_name),    scratch_test(wrong_inputs_are_errors),
        scratch_test(refused_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
