/* Lays encoded models out in files, then has the tensors streamed into the holes. */
#include "ir/model.h"
#include "onnx/encode.h"
#include "onnx/onnx.h"
#include "os/path.h"

/* Protobuf parsers stop at 2 GiB, and ONNX Runtime fails a little before that. */
#define LARGEST_SINGLE_FILE (2000ULL << 20)

typedef struct writing {
    arena memory;
    placement_list places;
    ARRAY(file *) files;
    error *err;
} writing;

static file *create(writing *w, const char *path, uint64_t size)
{
    file *target = path ? file_create(&w->memory, path, size, w->err) : no_memory(w->err);
    return !target || array_push(&w->memory, &w->files, target) ? target : no_memory(w->err);
}

static bool place(writing *w, const tensor *t, const file *target, uint64_t offset)
{
    return array_push(&w->memory, &w->places, (placement){t, target, offset}) ||
           fail_memory(w->err);
}

static bool lay_out_model(writing *w, const wire_writer *wire, const char *path)
{
    const file *target = create(w, path, wire_size(wire));
    if (!target)
        return false;
    size_t written = 0;
    uint64_t skipped = 0;
    for (size_t i = 0; i < wire->holes.count; i++) {
        const wire_hole *hole = &wire->holes.items[i];
        if (!file_write(target, written + skipped, wire->bytes.data + written,
                        hole->position - written, w->err) ||
            !place(w, hole->content, target, hole->position + skipped))
            return false;
        written = hole->position;
        skipped += hole->size;
    }
    return file_write(target, written + skipped, wire->bytes.data + written,
                      wire->bytes.size - written, w->err);
}

static bool lay_out_data(writing *w, const encoded_model *encoded, const char *path)
{
    const file *target =
        create(w, arena_printf(&w->memory, "%s" ONNX_DATA_SUFFIX, path), encoded->data_size);
    bool ok = target != NULL;
    for (size_t i = 0; ok && i < encoded->data.count; i++)
        ok = place(w, encoded->data.items[i].tensor, target, encoded->data.items[i].offset);
    return ok;
}

/* ONNX Runtime wants each output of a subgraph to be a value of its own, and of that subgraph. */
static bool separate_outputs(graph *g, void *context)
{
    (void)context;
    for (size_t i = 0; g->parent && i < g->outputs.count; i++) {
        value *v = g->outputs.items[i]->value;
        /* Identity did not always take sequences, so those stay shared. */
        if (v->graph == g && (v->output_uses == 1 || v->other_type.size > 0))
            continue;
        value *copy = graph_add_identity(g, v);
        if (!copy)
            return false;
        graph_set_output(g, i, copy);
    }
    return true;
}

static bool finish(model *m, error *err)
{
    if (m->ir_version > 0 && m->ir_version < lowest_ir_version(m))
        m->ir_version = lowest_ir_version(m);
    if (!graph_visit(m->graph, separate_outputs, NULL))
        return fail_memory(err);
    return model_assign_names(m, err);
}

/* The caller frees the result's bytes, even on failure. */
static bool encode(arena *memory, onnx_output *output, encoded_model *encoded, error *err)
{
    *encoded = (encoded_model){.wire.memory = memory};
    if (output->external_data) {
        encoded->data_name =
            arena_printf(memory, "%s" ONNX_DATA_SUFFIX "%s", path_name(output->path),
                         output->later_suffix ? output->later_suffix : "");
        if (!encoded->data_name)
            return fail_memory(err);
    }
    if (output->lender && !encode_borrow(encoded, output->lender))
        return fail_memory(err);
    if (!finish(output->model, err))
        return false;
    encode_model(encoded, output->model);
    if (!output->external_data && wire_size(&encoded->wire) > LARGEST_SINGLE_FILE) {
        buffer_free(&encoded->wire.bytes);
        output->external_data = true;
        return encode(memory, output, encoded, err);
    }
    if (wire_size(&encoded->wire) > LARGEST_SINGLE_FILE)
        return fail(err, ERROR_UNSUPPORTED,
                    "%s would pass protobuf's limit of 2 GB, even with its weights in a file of "
                    "their own",
                    path_name(output->path));
    output->size = wire_size(&encoded->wire) + encoded->data_size;
    return !encoded->wire.bytes.failed || fail_memory(err);
}

bool onnx_measure(onnx_output *output, error *err)
{
    arena scratch = {0};
    encoded_model encoded;
    bool ok = encode(&scratch, output, &encoded, err);
    buffer_free(&encoded.wire.bytes);
    arena_free(&scratch);
    return ok;
}

static bool lay_out(writing *w, onnx_output *output)
{
    encoded_model encoded;
    bool ok = encode(&w->memory, output, &encoded, w->err) &&
              lay_out_model(w, &encoded.wire, output->path) &&
              (!output->external_data || lay_out_data(w, &encoded, output->path));
    buffer_free(&encoded.wire.bytes);
    return ok;
}

bool onnx_write(onnx_output *outputs, size_t count, size_t threads, const progress *listener,
                error *err)
{
    writing w = {.err = err};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = lay_out(&w, &outputs[i]);
    ok = ok && tensors_store(w.places, threads, listener, err);
    for (size_t i = 0; ok && i < w.files.count; i++)
        ok = file_close(w.files.items[i], err);
    arena_free(&w.memory);
    return ok;
}
