#include "measure/difference.h"

#include <math.h>

void difference_add(difference *d, const ndarray *actual, const ndarray *expected,
                    tolerance allowed)
{
    size_t count = ndarray_count(expected);
    d->elements += count;
    for (size_t i = 0; i < count; i++) {
        double ours = ndarray_get(actual, i);
        double theirs = ndarray_get(expected, i);
        double gap = 0;
        if (isfinite(ours) && isfinite(theirs)) {
            gap = fabs(ours - theirs);
            d->reference_squares += theirs * theirs;
            d->outside += gap > allowed.absolute + allowed.relative * fabs(theirs);
        } else if (ours != theirs) {
            /* NumPy finds NaN close to nothing, not even to NaN. */
            bool both_nan = isnan(ours) && isnan(theirs);
            gap = both_nan ? 0 : INFINITY;
            d->has_nan |= both_nan;
            d->outside++;
        }
        d->gap_squares += gap * gap;
        d->largest = gap > d->largest ? gap : d->largest;
    }
}

double difference_error(const difference *d)
{
    if (!isfinite(d->gap_squares))
        return INFINITY;
    return d->gap_squares == 0 ? 0 : sqrt(d->gap_squares / d->reference_squares);
}
