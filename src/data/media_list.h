/* Lists of recordings or pictures. docs/media.md has the formats. */
#pragma once

#include "data/inputs.h"
#include "media/modality.h"

/* `path` is a recording or a picture, a folder of them, or a table of their paths. Each input's
 * text is a path, and there is at least one. `columns` may be NULL. */
bool media_inputs_load(arena *memory, const char *path, modality kind, const text_columns *columns,
                       input_list *inputs, error *err);
