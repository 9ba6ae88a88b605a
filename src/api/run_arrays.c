#include "assess/run_arrays.h"

#include "api/ports.h"
#include "os/threads.h"
#include "json/write.h"

struct oxp_outputs {
    handle handle;
    port_list ports;
    const char *json;
};

static void export_outputs(oxp_outputs *r, ndarray_list arrays)
{
    handle *h = &r->handle;
    json report = json_new_object(&h->memory, &h->err);
    json_put_int(report, "format_version", 1);
    json list = json_put_array(report, "outputs");
    for (const ndarray *a = arrays.items; a < arrays.items + arrays.count; a++) {
        oxp_port port = {handle_keep(h, a->name), dtype_name(a->type),
                         handle_keep(h, ndarray_print_shape(a).text)};
        if (!array_push(&h->memory, &r->ports, port))
            no_memory(&h->err);
        json entry = json_put_object(list, NULL);
        json_put_string(entry, "name", a->name);
        json_put_string(entry, "type", port.type);
        json dims = json_put_array(entry, "shape");
        for (int i = 0; i < a->rank; i++)
            json_put_int(dims, NULL, a->dims[i]);
    }
    r->json = json_print(&h->memory, report, JSON_ONE_LINE);
}

oxp_status oxp_run_npz(const char *target, const char *data, const char *output,
                       const oxp_model_options *options, oxp_outputs **result, oxp_error *failure)
{
    oxp_outputs *r = handle_new(sizeof *r, failure);
    oxp_model_options o;
    oxp_model_options_init(&o, sizeof o);
    if (r && handle_require(&r->handle, target, "the target") &&
        handle_require(&r->handle, data, "the data") &&
        options_import(&r->handle, &o, sizeof o, options)) {
        load_settings settings = {target, o.precision, NULL, thread_count(o.threads),
                                  handle_listener(&r->handle, o.progress, o.user)};
        arena work = {0};
        ndarray_list arrays;
        if (run_arrays(&work, &settings, data, output, &arrays, &r->handle.err))
            export_outputs(r, arrays);
        arena_free(&work);
    }
    oxp_status status = OXP_OK;
    *result = handle_finish(r, &status, failure);
    return status;
}

const oxp_port *oxp_outputs_at(const oxp_outputs *result, size_t index)
{
    return port_at(result->ports, index);
}

const char *oxp_outputs_json(const oxp_outputs *result)
{
    return result->json;
}

void oxp_outputs_free(oxp_outputs *result)
{
    handle_free(result);
}
