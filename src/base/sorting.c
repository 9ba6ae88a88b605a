#include "base/sorting.h"

#include <stdlib.h>

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_floats(const void *a, const void *b)
{
    return compare(*(const float *)a, *(const float *)b);
}

static int compare_doubles(const void *a, const void *b)
{
    return compare(*(const double *)a, *(const double *)b);
}

void sort_floats(float *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_floats);
}

void sort_doubles(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_doubles);
}
