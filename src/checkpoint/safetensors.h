/* The safetensors format: a length, a JSON header, then the tensors' bytes. */
#pragma once

#include "checkpoint/weights.h"

/* Adds each tensor to the index, with `prefix` before its name. */
bool safetensors_read(weight_index *index, const file *stored, const char *prefix);
