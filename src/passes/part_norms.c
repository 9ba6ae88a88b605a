/* ONNX Runtime joins a residual sum of rank 3 and its norm into a SkipLayerNormalization, which on
 * a CPU takes several times as long as the two. A Reshape between them costs nothing, and prevents
 * it.
 */
#include "build/ops.h"
#include "passes/pass.h"

static void rewrite(builder *b, node *n, void *state)
{
    (void)state;
    value *sum = node_is(n, "LayerNormalization") ? node_input(n, 0) : NULL;
    if (sum && node_is(sum->producer, "Add") && sum->shape.rank == 3 && value_only_reader(sum) &&
        sum->shape.dims[2].known)
        node_set_input(n, 0, op_reshape(b, sum, INTS(0, 0, sum->shape.dims[2].size)));
}

const pass pass_part_norms = {.name = "part-norms", .rewrite = rewrite};
