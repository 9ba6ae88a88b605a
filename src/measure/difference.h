/* How far one output lies from its reference, summed over any number of samples. */
#pragma once

#include "data/array.h"

/* As in NumPy's allclose. */
typedef struct tolerance {
    double relative, absolute;
} tolerance;

/* Start from {0}. */
typedef struct difference {
    double gap_squares, reference_squares;
    double largest; /* infinite if only one side is not finite in some place */
    uint64_t elements, outside;
    bool has_nan; /* on both sides in the same place */
} difference;

/* Both are numeric and have the same number of elements. */
void difference_add(difference *d, const ndarray *actual, const ndarray *expected,
                    tolerance allowed);

/* The relative L2 distance, in which NaN or an infinity that both sides have counts as agreement.
 */
double difference_error(const difference *d);
