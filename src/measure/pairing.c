#include "measure/pairing.h"

#include <stdio.h>

#include "base/text.h"
#include "ir/signature.h"

typedef enum rule { BY_ORIGINAL_NAME, BY_NAME, BY_POSITION, BY_SHAPE, BY_SOLITUDE, RULES } rule;

bool arrays_same_shape(const ndarray *a, const ndarray *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

static bool suits(rule r, named_arrays ours, size_t i, named_arrays theirs, size_t k)
{
    const ndarray *a = &ours.arrays.items[i];
    const ndarray *b = &theirs.arrays.items[k];
    char positional[32];
    switch (r) {
    case BY_ORIGINAL_NAME:
        return text_equal(signature_original_name(ours.graph, a->name),
                          signature_original_name(theirs.graph, b->name));
    case BY_NAME:
        return text_equal(a->name, b->name);
    case BY_POSITION:
        snprintf(positional, sizeof positional, "arr_%zu", i);
        return ours.arrays.count == theirs.arrays.count && text_equal(b->name, positional);
    case BY_SHAPE:
        return arrays_same_shape(a, b) && ndarray_is_real(a) == ndarray_is_real(b);
    default:
        return ours.arrays.count == 1 && theirs.arrays.count == 1;
    }
}

static void pair_one(rule r, named_arrays ours, size_t i, named_arrays theirs, pairing *p)
{
    size_t suitors = 0;
    size_t chosen = 0;
    for (size_t k = 0; k < theirs.arrays.count; k++) {
        if (!p->taken[k] && suits(r, ours, i, theirs, k)) {
            suitors++;
            chosen = k;
        }
    }
    for (size_t rival = 0; suitors > 0 && rival < ours.arrays.count; rival++)
        suitors += rival != i && !p->partners[rival] && suits(r, ours, rival, theirs, chosen);
    p->ambiguous |= r == BY_SHAPE && suitors > 1;
    if (suitors == 1) {
        p->partners[i] = &theirs.arrays.items[chosen];
        p->taken[chosen] = true;
        p->count++;
    }
}

bool arrays_pair(arena *memory, named_arrays ours, named_arrays theirs, pairing *p, error *err)
{
    *p = (pairing){arena_new(memory, const ndarray *, ours.arrays.count),
                   arena_new(memory, bool, theirs.arrays.count)};
    if (!p->partners || !p->taken)
        return fail_memory(err);
    for (rule r = BY_ORIGINAL_NAME; r < RULES; r++) {
        for (size_t i = 0; i < ours.arrays.count; i++) {
            if (!p->partners[i])
                pair_one(r, ours, i, theirs, p);
        }
    }
    return true;
}
