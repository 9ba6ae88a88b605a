#include "passes/optimize.h"

#include "ops/infer.h"
#include "passes/pass.h"

static void keep_node(builder *b, node *n, void *state)
{
    (void)b, (void)n, (void)state;
}

bool model_optimize(model *m, error *err)
{
    static const pass remove_dead = {.name = "remove-dead", .rewrite = keep_node, .nested = true};
    return pass_run(&remove_dead, m, err) && model_infer(m, err);
}
