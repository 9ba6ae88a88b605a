/* What torch.save writes: a pickle of tensors, which are views of storages that lie beside it. */
#pragma once

#include "checkpoint/weights.h"

/* Adds each tensor of the state dict to the index, with `prefix` before its name. Names for the
 * same view of the same storage get the same tensor. */
bool torch_read(weight_index *index, const file *stored, const char *prefix);
