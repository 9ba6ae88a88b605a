/* For the mutators, which keep an input's structure so that changes reach past its parser. Only
 * libFuzzer calls them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/checked.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Below `count`, or 0 if that is. */
static inline size_t draw(uint64_t *state, size_t count)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return count > 0 ? (size_t)(*state >> 33) % count : 0;
}

/* Mostly small, and otherwise at or beside a power of two. */
static inline int64_t draw_number(uint64_t *state)
{
    static const int powers[] = {4, 5, 8, 16, 20, 24, 30, 31, 31, 32, 40, 61, 62, 63, 63, 63};
    if (draw(state, 2))
        return (int64_t)draw(state, 13) - 3;
    uint64_t number = UINT64_C(1) << powers[draw(state, COUNT_OF(powers))];
    number += draw(state, 3) - 1;
    return (int64_t)(draw(state, 4) ? number : -number);
}
