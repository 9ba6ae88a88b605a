/* ONNX Runtime refuses a newer stamp than it knows, whatever the file holds, so a file gets the
 * lowest that is true. */
#include "base/checked.h"
#include "onnx/encode.h"
#include "onnx/onnx.h"

/* Never below 4: before that, every weight had to be listed as an input too. */
static int64_t needed_by_opset(int64_t opset)
{
    static const struct {
        int64_t last_opset, ir_version;
    } releases[] = {{9, 4},  {10, 5},  {11, 6},  {14, 7},  {18, 8},
                    {20, 9}, {22, 10}, {23, 11}, {24, 12}, {27, 13}};
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (opset <= releases[i].last_opset)
            return releases[i].ir_version;
    }
    return releases[COUNT_OF(releases) - 1].ir_version + 1;
}

static void raise_for_value(int64_t *version, const value *v)
{
    /* Types are numbered in the order in which they came. */
    static const struct {
        dtype first;
        int64_t ir_version;
    } releases[] = {{DTYPE_FLOAT8_E4M3FN, 9}, {DTYPE_UINT4, 10}, {DTYPE_FLOAT4_E2M1, 11},
                    {DTYPE_FLOAT8_E8M0, 12},  {DTYPE_UINT2, 13}, {DTYPE_INT2 + 1, 14}};
    for (size_t i = 0; v && i < COUNT_OF(releases); i++) {
        if (v->type >= releases[i].first && *version < releases[i].ir_version)
            *version = releases[i].ir_version;
    }
}

static bool raise_for_graph(graph *g, void *version)
{
    for (size_t i = 0; i < g->inputs.count; i++)
        raise_for_value(version, g->inputs.items[i]);
    for (size_t i = 0; i < g->constants.count; i++) {
        if (g->constants.items[i]->uses)
            raise_for_value(version, g->constants.items[i]);
    }
    for (const node *n = g->first; n; n = n->next) {
        for (size_t i = 0; i < n->output_count; i++)
            raise_for_value(version, n->outputs[i]);
    }
    return true;
}

int64_t lowest_ir_version(const model *m)
{
    int64_t version = needed_by_opset(m->opset);
    graph_visit(m->graph, raise_for_graph, &version);
    return version;
}

int64_t onnx_ir_version(const model *m)
{
    return m->ir_version > 0 ? m->ir_version : lowest_ir_version(m);
}
