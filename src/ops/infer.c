#include "ops/infer.h"

#include "ops/operators.h"

static bool infer_graph(graph *g, void *context)
{
    (void)context;
    for (node *n = g->first; n; n = n->next) {
        for (size_t i = 0; i < n->output_count; i++) {
            value *v = n->outputs[i];
            if (v && !value_is_output(v))
                v->shape = SHAPE_UNKNOWN;
            if (v)
                v->contents = NULL;
        }
        error ignored = {0};
        if (g->model->opset >= 13)
            operator_infer(n, &ignored);
    }
    return true;
}

bool model_infer(model *m, error *err)
{
    return graph_visit(m->graph, infer_graph, NULL) || fail_memory(err);
}
