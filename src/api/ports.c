#include "api/ports.h"

static void add_port(handle *h, port_list *list, const value *v)
{
    buffer dims = {0};
    shape_print(&v->shape, &dims);
    oxp_port port = {handle_keep(h, v->name), dtype_name(v->type),
                     handle_keep(h, buffer_text(&dims))};
    if (dims.failed || !array_push(&h->memory, list, port))
        no_memory(&h->err);
    buffer_free(&dims);
}

ports ports_of(handle *h, const graph *g)
{
    ports all = {0};
    for (size_t i = 0; i < g->inputs.count; i++)
        add_port(h, &all.inputs, g->inputs.items[i]);
    for (size_t i = 0; i < g->outputs.count; i++)
        add_port(h, &all.outputs, g->outputs.items[i]->value);
    return all;
}
