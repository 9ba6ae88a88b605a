/* The plain kernels against known values, and each set that this processor runs against them. */
#include "kernel_checks.h"

static void transpose_words(const void *from, size_t from_stride, void *to, size_t to_stride,
                            size_t rows, size_t columns)
{
    for (size_t i = 0; i < rows * columns; i++) {
        ((uint32_t *)to)[i % columns * to_stride + i / columns] =
            ((const uint32_t *)from)[i / columns * from_stride + i % columns];
    }
}

static void transpose_bytes(const void *from, size_t from_stride, void *to, size_t to_stride,
                            size_t rows, size_t columns)
{
    for (size_t i = 0; i < rows * columns; i++) {
        ((uint8_t *)to)[i % columns * to_stride + i / columns] =
            ((const uint8_t *)from)[i / columns * from_stride + i % columns];
    }
}

TEST(plain_transposes)
{
    char to[] = "---------";
    kernels_plain.transpose_8("abc.def.", 4, to, 3, 2, 3);
    assert_string_equal(to, "ad-be-cf-");
    check_transpose(kernels_plain.transpose_32, transpose_words, 4);
    check_transpose(kernels_plain.transpose_8, transpose_bytes, 1);
}

/* IEEE 754's definition of binary16. */
static float half_value(uint16_t half)
{
    int exponent = half >> 10 & 31;
    int fraction = half & 1023;
    float magnitude = ldexpf((float)(1024 + fraction), exponent - 25);
    if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return half >> 15 ? -magnitude : magnitude;
}

TEST(plain_widens_every_half)
{
    for (size_t i = 0; i < HALVES; i++) {
        uint16_t half = (uint16_t)i;
        float expected = half_value(half);
        float actual = 0;
        kernels_plain.widen_float16(&half, &actual, 1);
        if (isnan(expected))
            assert_true(isnan(actual));
        else
            assert_memory_equal(&actual, &expected, sizeof actual);
    }
}

TEST(plain_widens_bfloat16)
{
    const uint16_t from[] = {0x3F80, 0xC049, 0x8000, 0x0001, 0x7F7F, 0xFF80};
    const float expected[] = {1, -3.140625F, -0.0F, 0x1p-133F, 0x1.FEp127F, -INFINITY};
    float actual[COUNT_OF(from)];
    kernels_plain.widen_bfloat16(from, actual, COUNT_OF(from));
    assert_memory_equal(actual, expected, sizeof actual);
}

TEST(plain_finds_what_is_not_finite)
{
    check_all_finite(&kernels_plain);
}

TEST(plain_peaks)
{
    const float items[] = {1, -4, -3, -2, 4.5F, -4, 9};
    assert_true(kernels_plain.peak(items, 0) == 0);
    assert_true(kernels_plain.peak(items, 4) == 4);
    assert_true(kernels_plain.pair_peak(items, 0) == 0);
    assert_true(kernels_plain.pair_peak(items, 3) == 4); /* -4 and -3 are not a pair */
    assert_true(kernels_plain.pair_peak(items, 6) == 5);
    assert_true(kernels_plain.pair_peak(items, 7) == 9);
}

TEST(plain_rounds_ties_to_even_and_clamps)
{
    const float from[] = {0.25F,  0.75F, 1.25F, -0.25F,  -0.75F,   0.3F,        63.25F,
                          63.75F, -64,   1e9F,  FLT_MAX, -FLT_MAX, FLT_TRUE_MIN};
    const int8_t expected[] = {0, 2, 2, 0, -2, 1, 126, 127, -127, 127, 127, -127, 0};
    int8_t actual[COUNT_OF(from)];
    kernels_plain.quantize(from, actual, COUNT_OF(from), 2);
    assert_memory_equal(actual, expected, sizeof actual);
}

TEST(usable_sets_match_plain)
{
    assert_ptr_equal(kernels_best(), kernels_usable(0));
    size_t index = 0;
    for (; kernels_usable(index) != &kernels_plain; index++) {
        print_message("checking %s\n", kernels_usable(index)->name);
        check_kernels(kernels_usable(index));
    }
    assert_null(kernels_usable(index + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_transposes),
        cmocka_unit_test(plain_widens_every_half),
        cmocka_unit_test(plain_widens_bfloat16),
        cmocka_unit_test(plain_finds_what_is_not_finite),
        cmocka_unit_test(plain_peaks),
        cmocka_unit_test(plain_rounds_ties_to_even_and_clamps),
        cmocka_unit_test(usable_sets_match_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
