/* Writing many tensors to their places in files, on all cores and in bounded memory. */
#pragma once

#include "base/progress.h"
#include "tensor/tensor.h"

typedef struct placement {
    const tensor *tensor;
    const file *target;
    uint64_t offset;
} placement;

typedef ARRAY(placement) placement_list;

/* Progress is reported as PROGRESS_WRITE. */
bool tensors_store(placement_list places, size_t threads, const progress *listener, error *err);
