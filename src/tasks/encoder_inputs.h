/* For this folder only: the inputs of a checkpoint's graph. */
#pragma once

#include "tasks/export.h"

/* Adds those that are `wanted`; the usual ones if that is empty. */
encoder encoder_start(builder *b, const exported *out, string_list wanted);
