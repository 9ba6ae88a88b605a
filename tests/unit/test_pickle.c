/* Files that torch.save wrote (see scripts/record_checkpoints.py), and the recipes behind them. */

#include "archive/pickle.h"
#include "base/checked.h"
#include "base/text.h"
#include "checkpoint/weights.h"
#include "scratch.h"
#include "tensor/recipes.h"

static const char *const fixtures[] = {"zip.bin", "legacy.bin"};

static const char *fixture_path(scratch *s, const char *name)
{
    return arena_printf(&s->memory, "%s/../fixtures/checkpoints/%s",
                        path_parent(&s->memory, __FILE__), name);
}

static void check_weight(scratch *s, const weight_index *index, const char *name, extent size,
                         const float *expected)
{
    const stored_weight *w = weights_find(index, name);
    assert_non_null(w);
    assert_true(extent_equal(w->tensor->size, size));
    const tensor *t = tensor_finite_floats(&s->memory, w->tensor, name, "", &s->err);
    assert_memory_equal(tensor_load(&s->memory, t, &s->err), expected, tensor_bytes(t));
}

SCRATCH_TEST(reads_what_torch_wrote)
{
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        weight_index w = {.source = source_open(&s->memory, ".", NULL, &s->err)};
        weights_load_file(&w, fixture_path(s, fixtures[i]), "");
        assert_no_error(&s->err);
        assert_int_equal(w.all.count, 12);
        assert_ptr_equal(weights_find(&w, "grid")->tensor, weights_find(&w, "tied")->tensor);
        check_weight(s, &w, "transposed", EXTENT(6, 4),
                     (float[]){0, 6, 12, 18, 1, 7,  13, 19, 2, 8,  14, 20,
                               3, 9, 15, 21, 4, 10, 16, 22, 5, 11, 17, 23});
        check_weight(s, &w, "sliced", EXTENT(2, 3), (float[]){7, 9, 11, 13, 15, 17});
        check_weight(s, &w, "expanded", EXTENT(2, 3), (float[]){12, 13, 14, 12, 13, 14});
        check_weight(s, &w, "permuted", EXTENT(2, 2, 2), (float[]){0, 4, 12, 16, 1, 5, 13, 17});
        check_weight(s, &w, "scalar", (extent){0}, (float[]){23});
        check_weight(s, &w, "half", EXTENT(6), (float[]){0, 1, 2, 3, 4, 5});
        check_weight(s, &w, "bfloat", EXTENT(6), (float[]){6, 7, 8, 9, 10, 11});
        check_weight(s, &w, "double", EXTENT(6), (float[]){12, 13, 14, 15, 16, 17});
        check_weight(s, &w, "parameter", EXTENT(6), (float[]){18, 19, 20, 21, 22, 23});
        check_weight(s, &w, "marked", EXTENT(2), (float[]){7, 8});
    }
}

/* Either every tensor can be read, or the error blames the file. */
static bool loads(const char *path)
{
    arena memory = {0};
    error err = {0};
    weight_index w = {.source = source_open(&memory, ".", NULL, &err)};
    bool ok = weights_load_file(&w, path, "");
    assert_true(ok == !failed(&err));
    assert_true(ok || err.kind == ERROR_INPUT || err.kind == ERROR_UNSUPPORTED);
    for (size_t i = 0; ok && i < w.all.count; i++)
        assert_non_null(tensor_load(&memory, w.all.items[i]->tensor, &err));
    arena_free(&memory);
    return ok;
}

SCRATCH_TEST(survives_damage)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        size_t size = 0;
        char *bytes = file_load(&s->memory, fixture_path(s, fixtures[i]), &size, &s->err);
        assert_no_error(&s->err);
        const file *copy = file_create(&s->memory, "damaged.bin", size, &s->err);
        assert_true(file_write(copy, 0, bytes, size, &s->err));
        for (size_t at = 0; at < size; at++) {
            assert_true(file_write(copy, at, &(char){(char)random_next(&seed)}, 1, &s->err));
            loads(copy->path);
            assert_true(file_write(copy, at, bytes + at, 1, &s->err));
        }
        assert_true(loads(copy->path));
        while (size-- > 0) {
            assert_int_equal(ftruncate(copy->descriptor, (off_t)size), 0);
            assert_false(loads(copy->path));
        }
    }
}

SCRATCH_TEST(reads_an_ordered_dict_from_python_2)
{
    /* OrderedDict([["a", -2], ["b", 300]]) */
    static const char bytes[] =
        "\200\2ccollections\nOrderedDict\nq\1](](U\1aJ\376\377\377\377e](U\1bM,\1ee\205Rq\2.";
    assert_true(file_save("old", bytes, sizeof bytes - 1, &s->err));
    pickle_input in = {.source = file_open(&s->memory, "old", &s->err),
                       .end = sizeof bytes - 1,
                       .allowed = TEXTS("collections.OrderedDict")};
    const pickled *dict = pickle_read(&in, &s->memory, &s->err);
    assert_no_error(&s->err);
    assert_true(pickle_get(dict, "a")->integer == -2);
    assert_int_equal(pickle_get(dict, "b")->integer, 300);
    assert_int_equal(pickle_get(dict, "c")->kind, PICKLE_NONE);
    assert_int_equal(in.offset, in.end);
}

static float *random_floats(scratch *s, size_t count, uint64_t *seed)
{
    float *items = arena_new(&s->memory, float, count);
    for (size_t i = 0; i < count; i++)
        items[i] = random_float(seed);
    return items;
}

static void check_random_tile(scratch *s, const tensor *t, const float *expected, uint64_t *seed)
{
    tile part = {.row = random_below(seed, t->rows)};
    part.column = random_below(seed, t->columns);
    part.rows = 1 + random_below(seed, t->rows - part.row);
    part.columns = 1 + random_below(seed, t->columns - part.column);
    size_t stride = part.columns + random_below(seed, 3);
    float *out = arena_new(&s->memory, float, part.rows *stride);
    workspace work = workspace_start(&s->err);
    assert_true(tensor_read(t, part, out, stride, &work));
    workspace_free(&work);
    for (size_t r = 0; r < part.rows; r++)
        assert_memory_equal(out + r * stride, expected + (part.row + r) * t->columns + part.column,
                            part.columns * sizeof *out);
}

SCRATCH_TEST(any_tile_of_any_view)
{
    enum { SIDE = 20, STORED = 2 * SIDE * 20000 };
    static const int64_t steps[] = {0, 1, 2, SIDE, 3000, 20000};
    uint64_t seed = 2;
    const float *stored = random_floats(s, STORED, &seed);
    assert_true(file_save("storage", stored, STORED * sizeof *stored, &s->err));
    const file *opened = file_open(&s->memory, "storage", &s->err);
    for (int round = 0; round < 200; round++) {
        int64_t down = steps[random_below(&seed, COUNT_OF(steps))];
        int64_t across = steps[random_below(&seed, COUNT_OF(steps))];
        float expected[SIDE * SIDE];
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            expected[i] = stored[1 + i / SIDE * down + i % SIDE * across];
        const tensor *t = tensor_from_view(&s->memory, DTYPE_FLOAT32, EXTENT(SIDE, SIDE),
                                           EXTENT(down, across), opened, sizeof *stored, &s->err);
        check_random_tile(s, t, expected, &seed);
    }
}

SCRATCH_TEST(a_product_has_the_same_bytes_in_any_tile)
{
    const size_t rows = 9;
    const size_t columns = 75;
    const size_t rank = 5;
    uint64_t seed = 3;
    float *items = random_floats(s, rows * columns, &seed);
    const float *left = random_floats(s, rows * rank, &seed);
    const float *right = random_floats(s, rank * columns, &seed);
    const tensor *parts[] = {
        tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(rows, columns), items, &s->err),
        tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(rows, rank), left, &s->err),
        tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(rank, columns), right, &s->err),
    };
    const tensor *t = tensor_add_product(&s->memory, parts[0], 0.3F, parts[1], parts[2], &s->err);
    for (size_t i = 0; i < rows * columns; i++) {
        float sum = 0;
        for (size_t k = 0; k < rank; k++)
            sum += left[i / columns * rank + k] * right[k * columns + i % columns];
        items[i] += 0.3F * sum;
    }
    for (int round = 0; round < 100; round++)
        check_random_tile(s, t, items, &seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reads_what_torch_wrote),
        scratch_test(survives_damage),
        scratch_test(reads_an_ordered_dict_from_python_2),
        scratch_test(any_tile_of_any_view),
        scratch_test(a_product_has_the_same_bytes_in_any_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
