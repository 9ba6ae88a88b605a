#include "assess/examine.h"

#include "api/ports.h"
#include "json/write.h"

struct oxp_onnx {
    handle handle;
    examination found;
    oxp_onnx_summary summary;
    ports ports;
    const char *json;
};

static const oxp_onnx_options defaults = {.size = sizeof defaults};

void oxp_onnx_options_init(oxp_onnx_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

static void open_file(oxp_onnx *f, const char *path, const oxp_onnx_options *o)
{
    handle *h = &f->handle;
    progress listener = handle_listener(h, o->progress, o->user);
    if (!examine(&f->found, &h->memory, path, o->check, &listener, &h->err))
        return;
    const model *m = f->found.model;
    f->summary = (oxp_onnx_summary){m->producer, m->ir_version, m->opset, onnx_oldest_runtime(m),
                                    f->found.loaded_by};
    f->ports = ports_of(h, m->graph);
    f->json = json_print(&h->memory, f->found.json, JSON_INDENTED);
}

oxp_status oxp_onnx_open(const char *path, const oxp_onnx_options *options, oxp_onnx **opened,
                         oxp_error *failure)
{
    oxp_onnx *f = handle_new(sizeof *f, failure);
    oxp_onnx_options o = defaults;
    if (f && handle_require(&f->handle, path, "the path") &&
        options_import(&f->handle, &o, sizeof o, options))
        open_file(f, path, &o);
    oxp_status status = OXP_OK;
    *opened = handle_finish(f, &status, failure);
    return status;
}

const oxp_onnx_summary *oxp_onnx_about(const oxp_onnx *opened)
{
    return &opened->summary;
}

const oxp_port *oxp_onnx_input(const oxp_onnx *opened, size_t index)
{
    return port_at(opened->ports.inputs, index);
}

const oxp_port *oxp_onnx_output(const oxp_onnx *opened, size_t index)
{
    return port_at(opened->ports.outputs, index);
}

static const char *tally_at(tally_list list, size_t index, uint64_t *count)
{
    if (index >= list.count)
        return NULL;
    *count = list.items[index].count;
    return list.items[index].name;
}

const char *oxp_onnx_operator(const oxp_onnx *opened, size_t index, uint64_t *nodes)
{
    return tally_at(opened->found.census.operators, index, nodes);
}

const char *oxp_onnx_constant_type(const oxp_onnx *opened, size_t index, uint64_t *bytes)
{
    return tally_at(opened->found.census.bytes, index, bytes);
}

const char *oxp_onnx_json(const oxp_onnx *opened)
{
    return opened->json;
}

void oxp_onnx_free(oxp_onnx *opened)
{
    handle_free(opened);
}
