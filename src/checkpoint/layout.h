/* How a checkpoint is laid out: plainly, with its encoder in a subfolder, or as an adapter. */
#pragma once

#include "checkpoint/source.h"

/* Looks, the first time, and fills in the source's `encoder` or `adapter`. */
bool layout_discover(source *s);

/* The model's config; absent if there is none, with an error only if more can be said. */
json layout_config(source *s);

/* Records an error if this is a Trainer's output folder, with checkpoints in subfolders. */
void layout_refuse_trainer_output(source *s);
