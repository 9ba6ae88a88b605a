#include "tensor/kernels_sets.h"

const kernels *kernels_usable(size_t index)
{
    const kernels *sets[3];
    size_t count = 0;
#if defined(__x86_64__)
    /* These read flags that were saved at start-up, and include the system's support. Older
     * compilers cannot ask for F16C, which every processor with AVX2 has. */
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
        sets[count++] = &kernels_avx512;
    if (__builtin_cpu_supports("avx2"))
        sets[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    sets[count++] = &kernels_neon;
#endif
    sets[count++] = &kernels_plain;
    return index < count ? sets[index] : NULL;
}

const kernels *kernels_best(void)
{
    return kernels_usable(0);
}
