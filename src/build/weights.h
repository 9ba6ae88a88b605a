/* Building with a checkpoint's weights. Set the builder's `weights` first. */
#pragma once

#include "build/builder.h"
#include "checkpoint/weights.h"

/* A module of the source model. It names both its weights and the nodes that are built for it. */
typedef struct scope {
    const char *path;
} scope;

#define SCOPE_ROOT ((scope){""})

/* A module inside `parent`, whose name may hold dots. Nodes built next belong to it. */
scope scope_in(builder *b, scope parent, const char *format, ...) PRINTF_LIKE(3, 4);

bool weight_exists(builder *b, scope module, const char *name);

/* A weight as float32, which must have this shape. A module that is used again gives the same
 * constant. A missing weight is only noted, so that all can be named together: see below. */
value *weight(builder *b, scope module, const char *name, extent size);

/* The same for a weight that is folded into another constant. NULL after an error. It may be read
 * only if `weights_complete`. */
const tensor *weight_tensor(builder *b, scope module, const char *name, extent size);

/* A matrix that is stored as [rows, columns], transposed. */
value *weight_transposed(builder *b, scope module, const char *name, int64_t rows, int64_t columns);

/* The weights that were missing, as "a, b, c"; NULL if none were. */
const char *weights_missing(builder *b);

/* False after an error or a missing weight. Loops over layers stop then, however many layers the
 * config claims. */
static inline bool weights_complete(const builder *b)
{
    return !failed(b->err) && b->missing.count == 0;
}
