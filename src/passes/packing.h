/* For this folder only: moving between [batch, sequence, width] and the real tokens alone, packed
 * as [tokens, width]. At rank 2 ONNX Runtime also leaves a residual sum and its norm apart, and
 * on a CPU those two run several times faster than its fused SkipLayerNormalization. */
#pragma once

#include "build/builder.h"

typedef struct packing {
    value *sources; /* [tokens]: each packed row's position in batch times sequence */
    value *rows;    /* [batch, sequence]: the packed row that each position shows */
} packing;

/* Builds both from the model's mask. */
packing packing_build(builder *b);

value *packing_pack(builder *b, const packing *p, value *x);
value *packing_unpack(builder *b, const packing *p, value *packed);
