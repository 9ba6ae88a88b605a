/* Any tile of any recipe equals the same rectangle of the whole, worked out plainly here. */
#include <math.h>

#include "base/checked.h"
#include "scratch.h"
#include "tensor/half.h"
#include "tensor/quantize.h"
#include "tensor/recipes.h"
#include "tensor/store.h"

typedef struct matrix {
    size_t rows, columns;
    float *items;
    const tensor *lazy; /* the same, in a file */
} matrix;

static matrix random_matrix(scratch *s, uint64_t *seed, size_t rows, size_t columns)
{
    enum { OFFSET = 3 }; /* files align nothing */
    matrix m = {rows, columns, arena_new(&s->memory, float, rows *columns)};
    for (size_t i = 0; i < rows * columns; i++)
        m.items[i] = random_float(seed);
    const char *path = arena_printf(&s->memory, "%llx", (unsigned long long)random_next(seed));
    file *out = file_create(&s->memory, path, 0, &s->err);
    assert_true(file_write(out, OFFSET, m.items, rows * columns * sizeof(float), &s->err));
    m.lazy = tensor_from_file(&s->memory, DTYPE_FLOAT32, EXTENT((int64_t)rows, (int64_t)columns),
                              file_open(&s->memory, path, &s->err), OFFSET, &s->err);
    m.lazy = tensor_finite_floats(&s->memory, m.lazy, "w", path, &s->err);
    return m;
}

static void assert_tiles_match(scratch *s, uint64_t *seed, const tensor *t, const void *whole)
{
    size_t item = dtype_size(t->type);
    workspace work = workspace_start(&s->err);
    for (int round = 0; round < 20; round++) {
        tile part = {.row = random_below(seed, t->rows), .column = random_below(seed, t->columns)};
        part.rows = 1 + random_below(seed, t->rows - part.row);
        part.columns = 1 + random_below(seed, t->columns - part.column);
        size_t stride = part.columns + random_below(seed, 3);
        char *out = arena_alloc(&s->memory, part.rows * stride, item);
        assert_true(tensor_read(t, part, out, stride, &work));
        for (size_t r = 0; r < part.rows; r++)
            assert_memory_equal(out + r * stride * item,
                                (const char *)whole +
                                    ((part.row + r) * t->columns + part.column) * item,
                                part.columns * item);
    }
    workspace_free(&work);
}

/* Two stored matrices, transposed and side by side, as Q and K are. */
static matrix merged(scratch *s, uint64_t *seed)
{
    size_t inner = 1 + random_below(seed, 150);
    matrix first = random_matrix(s, seed, 1 + random_below(seed, 150), inner);
    matrix second = random_matrix(s, seed, 1 + random_below(seed, 150), inner);
    matrix m = {inner, first.rows + second.rows};
    m.items = arena_new(&s->memory, float, m.rows *m.columns);
    for (size_t r = 0; r < m.rows; r++) {
        for (size_t c = 0; c < m.columns; c++)
            m.items[r * m.columns + c] = c < first.rows
                                             ? first.items[c * inner + r]
                                             : second.items[(c - first.rows) * inner + r];
    }
    const tensor *parts[] = {tensor_transpose(&s->memory, first.lazy, &s->err),
                             tensor_transpose(&s->memory, second.lazy, &s->err)};
    m.lazy = tensor_join(&s->memory, parts, 2, JOIN_COLUMNS, &s->err);
    return m;
}

SCRATCH_TEST(tiles_of_transposed_and_joined_matrices)
{
    for (uint64_t seed = 1, round = 0; round < 20; round++) {
        matrix m = merged(s, &seed);
        assert_tiles_match(s, &seed, m.lazy, m.items);
    }
}

/* So deep that `right` is taken in several strips. */
SCRATCH_TEST(tiles_of_a_product_plus_a_bias)
{
    enum { ROWS = 9, INNER = 1600, COLUMNS = 75 };
    uint64_t seed = 6;
    matrix left = random_matrix(s, &seed, ROWS, INNER);
    matrix right = random_matrix(s, &seed, INNER, COLUMNS);
    const float *bias = random_matrix(s, &seed, 1, COLUMNS).items;
    float expected[ROWS][COLUMNS] = {0};
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t c = 0; c < COLUMNS; c++) {
            for (size_t k = 0; k < INNER; k++)
                expected[r][c] += left.items[r * INNER + k] * right.items[k * COLUMNS + c];
            expected[r][c] += bias[c];
        }
    }
    const tensor *base =
        tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(COLUMNS), bias, &s->err);
    assert_tiles_match(s, &seed,
                       tensor_add_product(&s->memory, base, 1, left.lazy, right.lazy, &s->err),
                       expected);
}

static quantized int8_columns(scratch *s, const tensor *t)
{
    return quantize_columns(&s->memory, t, DTYPE_INT8, true, &s->err);
}

static void assert_faithful(const matrix *m, const int8_t *codes, const float *scales)
{
    for (size_t i = 0; i < m->rows * m->columns; i++) {
        float scale = scales[i % m->columns];
        assert_true(fabsf((float)codes[i] * scale - m->items[i]) <= 0.5001F * scale);
        if (i / m->columns % 2 == 1)
            assert_in_range(abs(codes[i] + codes[i - m->columns]), 0, 128);
    }
}

SCRATCH_TEST(codes_are_faithful_whichever_tile_comes_first)
{
    for (uint64_t seed = 2, round = 0; round < 20; round++) {
        matrix m = round % 2 ? merged(s, &seed) : random_matrix(s, &seed, 33 + round, 70);
        quantized whole = int8_columns(s, m.lazy);
        const int8_t *codes = tensor_load(&s->memory, whole.codes, &s->err);
        const float *scales = tensor_load(&s->memory, whole.scales, &s->err);
        assert_faithful(&m, codes, scales);
        assert_tiles_match(s, &seed, int8_columns(s, m.lazy).codes, codes);
        assert_tiles_match(s, &seed, int8_columns(s, m.lazy).scales, scales);
    }
}

/* pytest checks what the codes mean. */
SCRATCH_TEST(blocks_and_wide_codes_are_the_same_whichever_tile_comes_first)
{
    for (uint64_t seed = 5, round = 0; round < 24; round++) {
        matrix m = merged(s, &seed);
        quantized both[2];
        for (size_t i = 0; i < 2; i++)
            both[i] = round % 3 == 2
                          ? quantize_columns(&s->memory, m.lazy, DTYPE_UINT16, false, &s->err)
                          : quantize_blocks(&s->memory, m.lazy, 16U << round % 4, round % 3, NULL,
                                            &s->err);
        const tensor *whole[] = {both[0].codes, both[0].scales, both[0].zero_points};
        const tensor *tiled[] = {both[1].codes, both[1].scales, both[1].zero_points};
        for (size_t i = 0; i < 3; i++) {
            size_t which = (i + round / 3) % 3;
            if (whole[which])
                assert_tiles_match(s, &seed, tiled[which],
                                   tensor_load(&s->memory, whole[which], &s->err));
        }
    }
}

SCRATCH_TEST(rows_of_zeros_and_extremes_give_finite_scales)
{
    const float items[] = {0, 0, 1e-44F, -1e-44F, 3e38F, 3e38F};
    const tensor *t = tensor_from_bytes(&s->memory, DTYPE_FLOAT32, EXTENT(3, 2), items, &s->err);
    quantized q = int8_columns(s, tensor_transpose(&s->memory, t, &s->err));
    const float *scales = tensor_load(&s->memory, q.scales, &s->err);
    const int8_t *codes = tensor_load(&s->memory, q.codes, &s->err);
    for (size_t column = 0; column < 3; column++) {
        assert_true(isfinite(scales[column]) && scales[column] > 0);
        assert_true(column == 2 || (codes[column] == 0 && codes[3 + column] == 0));
    }
}

/* With this many threads each tile is small, so the matrix is cut both ways. */
SCRATCH_TEST(storing_in_tiles_gives_the_whole)
{
    uint64_t seed = 3;
    const tensor *t = tensor_transpose(&s->memory, random_matrix(s, &seed, 900, 700).lazy, &s->err);
    placement place = {t, file_create(&s->memory, "out", 0, &s->err), 5};
    assert_true(tensors_store((placement_list){&place, 1}, 24, NULL, &s->err));
    size_t size = 0;
    const char *stored = file_load(&s->memory, "out", &size, &s->err);
    assert_int_equal(size, 5 + tensor_bytes(t));
    assert_memory_equal(stored + 5, tensor_load(&s->memory, t, &s->err), tensor_bytes(t));
}

static void assert_stored(scratch *s, const placement *place, const tensor *expected)
{
    size_t size = 0;
    const char *stored = file_load(&s->memory, place->target->path, &size, &s->err);
    assert_int_equal(size, place->offset + tensor_bytes(expected));
    assert_memory_equal(stored + place->offset, tensor_load(&s->memory, expected, &s->err),
                        tensor_bytes(expected));
}

enum { FORMS = 4 };

static void make_forms(scratch *s, const tensor *t, const tensor *forms[FORMS])
{
    quantized q = t->by_columns ? int8_columns(s, t)
                                : quantize_rows(&s->memory, t, DTYPE_INT8, false, &s->err);
    forms[0] = t;
    forms[1] = tensor_to_half(&s->memory, t, &s->err);
    forms[2] = q.codes;
    forms[3] = q.scales;
}

/* Whole, cut one way and cut both ways; as stored, transposed and joined; in either order. */
SCRATCH_TEST(precisions_stored_together_are_as_each_is_alone)
{
    uint64_t seed = 7;
    const tensor *table = random_matrix(s, &seed, 710, 333).lazy;
    const tensor *sources[] = {table, tensor_transpose(&s->memory, table, &s->err),
                               merged(s, &seed).lazy};
    enum { COUNT = FORMS * COUNT_OF(sources) };
    for (size_t round = 0; round < 4; round++) {
        const tensor *together[COUNT];
        const tensor *alone[COUNT];
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            make_forms(s, sources[i], together + i * FORMS);
            make_forms(s, sources[i], alone + i * FORMS);
        }
        placement places[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            const char *name = arena_printf(&s->memory, "%zu-%zu", round, i);
            places[round % 2 ? COUNT - 1 - i : i] =
                (placement){together[i], file_create(&s->memory, name, 0, &s->err), i};
        }
        assert_true(
            tensors_store((placement_list){places, COUNT}, round < 2 ? 1 : 24, NULL, &s->err));
        for (size_t i = 0; i < COUNT; i++)
            assert_stored(s, &places[i], alone[places[i].offset]);
    }
}

static bool read_counted(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    (void)work;
    **(size_t *const *)t->state += part.rows * part.columns;
    for (size_t r = 0; r < part.rows; r++)
        memset((float *)out + r * stride, 0, part.columns * sizeof(float));
    return true;
}

SCRATCH_TEST(a_weight_is_read_once_for_all_precisions)
{
    enum { SOURCES = 2, COUNT = FORMS * SOURCES };
    size_t elements = 0;
    size_t *counter = &elements;
    placement places[COUNT];
    const file *out = file_create(&s->memory, "out", 0, &s->err);
    for (size_t i = 0; i < SOURCES; i++) {
        const tensor *t = tensor_new(&s->memory, DTYPE_FLOAT32, EXTENT(600, 400), read_counted,
                                     &counter, sizeof counter, &s->err);
        t = tensor_finite_floats(&s->memory, t, "w", "nowhere", &s->err);
        const tensor *forms[FORMS];
        make_forms(s, i == 0 ? t : tensor_transpose(&s->memory, t, &s->err), forms);
        for (size_t k = 0; k < FORMS; k++) /* file after file, as the writer lists them */
            places[k * SOURCES + i] = (placement){forms[k], out, 0};
    }
    assert_true(tensors_store((placement_list){places, COUNT}, 1, NULL, &s->err));
    assert_int_equal(elements, SOURCES * 600 * 400);
}

SCRATCH_TEST(a_source_that_ends_early_fails_a_group)
{
    file *source = file_create(&s->memory, "short", 150 * sizeof(float[30]), &s->err);
    const tensor *t = tensor_from_file(&s->memory, DTYPE_FLOAT32, EXTENT(200, 30),
                                       file_open(&s->memory, source->path, &s->err), 0, &s->err);
    t = tensor_finite_floats(&s->memory, t, "w", source->path, &s->err);
    const file *out = file_create(&s->memory, "out", 0, &s->err);
    for (int tall = 0; tall <= 1; tall++) {
        const tensor *forms[FORMS];
        make_forms(s, tall ? tensor_transpose(&s->memory, t, &s->err) : t, forms);
        placement places[] = {{forms[0], out}, {forms[2], out}};
        assert_false(tensors_store((placement_list){places, 2}, 2, NULL, &s->err));
        scratch_expect(s, ERROR_INPUT, "is truncated");
    }
}

SCRATCH_TEST(tiles_keep_to_their_budget)
{
    const extent sizes[] = {EXTENT(250000, 768), EXTENT(768, 250000), EXTENT(1, 1 << 30)};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        tensor *t = tensor_new(&s->memory, DTYPE_FLOAT32, sizes[i / 2], NULL, NULL, 0, &s->err);
        t->by_columns = i % 2;
        tile size = tensor_tile_size(t, 1 << 20);
        assert_in_range(size.rows * size.columns * sizeof(float), 1 << 19, 1 << 20);
    }
}

SCRATCH_TEST(impossible_shapes_and_shrunken_files_are_errors)
{
    assert_null(tensor_new(&s->memory, DTYPE_FLOAT32, EXTENT(0, 1LL << 40, 1LL << 40), NULL, NULL,
                           0, &s->err));
    scratch_expect(s, ERROR_INPUT, "cannot have the shape");
    const file *source = file_open(&s->memory, scratch_write(s, "short", "1234"), &s->err);
    const tensor *t = tensor_from_file(&s->memory, DTYPE_FLOAT32, EXTENT(2), source, 0, &s->err);
    assert_null(tensor_load(&s->memory, t, &s->err));
    scratch_expect(s, ERROR_INPUT, "is truncated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tiles_of_transposed_and_joined_matrices),
        scratch_test(tiles_of_a_product_plus_a_bias),
        scratch_test(codes_are_faithful_whichever_tile_comes_first),
        scratch_test(blocks_and_wide_codes_are_the_same_whichever_tile_comes_first),
        scratch_test(rows_of_zeros_and_extremes_give_finite_scales),
        scratch_test(storing_in_tiles_gives_the_whole),
        scratch_test(precisions_stored_together_are_as_each_is_alone),
        scratch_test(a_weight_is_read_once_for_all_precisions),
        scratch_test(a_source_that_ends_early_fails_a_group),
        scratch_test(tiles_keep_to_their_budget),
        scratch_test(impossible_shapes_and_shrunken_files_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
