/* The NEON kernels on any processor, with SIMDe in place of the instructions. */
#include "kernel_checks.h"

#if __has_include(<simde/arm/neon.h>)
#define SIMDE_FLOAT32_TYPE float /* else it pastes literals together that clang-tidy rejects */
#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/arm/neon.h>

/* What SIMDe 0.7.4 lacks, or does otherwise than a processor. */

static float32x4_t simulated_cvt_f32_f16(uint16x4_t halves)
{
    float32x4_t floats;
    simulate_widening(&halves, &floats, 4);
    return floats;
}

static int32x4_t simulated_cvtnq_s32_f32(float32x4_t vector)
{
    float from[4];
    int32_t to[4];
    memcpy(from, &vector, sizeof from);
    for (size_t i = 0; i < 4; i++)
        to[i] = (int32_t)lrint(fmin(fmax(from[i], INT32_MIN), INT32_MAX));
    return vld1q_s32(to);
}

#undef vreinterpret_f16_u16
#undef vcvt_f32_f16
#undef vcvtnq_s32_f32
#define vreinterpret_f16_u16(halves) (halves)
#define vcvt_f32_f16 simulated_cvt_f32_f16
#define vcvtnq_s32_f32 simulated_cvtnq_s32_f32

#define KERNELS_SIMULATED
#define kernels_neon simulated_neon
#include "tensor/kernels_neon.c" /* NOLINT(bugprone-suspicious-include) */
#endif

TEST(simulated_neon_matches_plain)
{
#ifdef KERNELS_SIMULATED
    check_kernels(&simulated_neon);
#else
    print_message("SIMDe is not installed (Debian: libsimde-dev)\n");
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(simulated_neon_matches_plain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
