/* Sorting plain numbers, from the lowest. */
#pragma once

#include <stddef.h>

void sort_floats(float *numbers, size_t count);
void sort_doubles(double *numbers, size_t count);
