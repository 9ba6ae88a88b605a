/* For this folder only: moving between [batch, sequence, width] and the real tokens alone, packed
 * as [1, tokens, width]. The rank stays 3 because ONNX Runtime's fusions expect it. */
#pragma once

#include "build/builder.h"

typedef struct packing {
    value *sources; /* [1, tokens]: each packed row's position in batch times sequence */
    value *rows;    /* [batch, sequence]: the packed row that each position shows */
} packing;

/* Builds both from the model's mask. */
packing packing_build(builder *b);

value *packing_pack(builder *b, const packing *p, value *x);
value *packing_unpack(builder *b, const packing *p, value *packed);
