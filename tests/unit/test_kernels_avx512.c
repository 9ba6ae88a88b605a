/* The AVX-512 kernels on any processor, with SIMDe in place of the instructions. */
#include "kernel_checks.h"

#if __has_include(<simde/x86/avx512.h>)
#pragma GCC diagnostic ignored "-Wpsabi" /* wide vectors pass only between static functions */
#define SIMDE_FLOAT32_TYPE float /* else it pastes literals together that clang-tidy rejects */
#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* What SIMDe 0.7.4 lacks. */

static __m512 simulated_cvtph_ps(__m256i halves)
{
    __m512 floats;
    simulate_widening(&halves, &floats, 16);
    return floats;
}

static __m512i simulated_cvtepu16_epi32(__m256i vector)
{
    uint16_t from[16];
    uint32_t to[16];
    memcpy(from, &vector, sizeof from);
    for (size_t i = 0; i < 16; i++)
        to[i] = from[i];
    return _mm512_loadu_si512(to);
}

static __m512i simulated_cvtps_epi32(__m512 vector)
{
    float from[16];
    int32_t to[16];
    memcpy(from, &vector, sizeof from);
    for (size_t i = 0; i < 16; i++)
        to[i] = fabsf(from[i]) < 0x1p31F ? (int32_t)lrintf(from[i]) : INT32_MIN;
    return _mm512_loadu_si512(to);
}

static int32_t simulated_reduce_max_epi32(__m512i vector)
{
    int32_t items[16];
    memcpy(items, &vector, sizeof items);
    int32_t largest = items[0];
    for (size_t i = 1; i < 16; i++)
        largest = items[i] > largest ? items[i] : largest;
    return largest;
}

#undef _mm512_cvtph_ps
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtps_epi32
#undef _mm512_reduce_max_epi32
#define _mm512_cvtph_ps simulated_cvtph_ps
#define _mm512_cvtepu16_epi32 simulated_cvtepu16_epi32
#define _mm512_cvtps_epi32 simulated_cvtps_epi32
#define _mm512_reduce_max_epi32 simulated_reduce_max_epi32

#define KERNELS_SIMULATED
#define kernels_avx512 simulated_avx512
#include "tensor/kernels_avx512.c" /* NOLINT(bugprone-suspicious-include) */
#endif

TEST(simulated_avx512_matches_plain)
{
#ifdef KERNELS_SIMULATED
    check_kernels(&simulated_avx512);
#else
    print_message("SIMDe is not installed (Debian: libsimde-dev)\n");
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(simulated_avx512_matches_plain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
