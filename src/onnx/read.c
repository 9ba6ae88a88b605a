/* A model's own fields, and the two ways to read one. */
#include "onnx/read.h"

#include "base/text.h"
#include "onnx/fields.h"
#include "onnx/onnx.h"

/* They are searched one by one. */
enum { MOST_IMPORTS = 1024 };

/* Of two imports of one domain, ONNX's checker and ONNX Runtime both go by the last. */
void read_import(decoder *d, wire_message message, model *m)
{
    if (++d->imports > MOST_IMPORTS)
        error_set(d->err, ERROR_UNSUPPORTED, "%s imports more than the limit of %d opsets",
                  d->source->path, MOST_IMPORTS);
    else if (!model_set_import(m, decode_domain(message, OPSET_DOMAIN),
                               decode_int(message, OPSET_VERSION)))
        no_memory(d->err);
}

/* False if it holds a NUL, and so has to stay encoded. */
static bool read_property(decoder *d, wire_message message, model *m)
{
    property entry = {decode_text(message, ENTRY_KEY), decode_text(message, ENTRY_VALUE)};
    if (entry.key && entry.text && !array_push(d->memory, &m->metadata, entry))
        no_memory(d->err);
    return entry.key && entry.text;
}

static void read_model_fields(decoder *d, wire_message message, model *m)
{
    wire_writer other = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == MODEL_IR_VERSION)
            m->ir_version = wire_int(&f);
        else if (f.number == MODEL_PRODUCER)
            m->producer = wire_string(&f);
        else if (f.number == MODEL_PRODUCER_VERSION)
            m->producer_version = wire_string(&f);
        else if (f.number == MODEL_OPSET)
            read_import(d, wire_body(&f), m);
        else if (f.number == MODEL_FUNCTION && d->inlines)
            function_declare(d, wire_body(&f));
        else if (f.number == MODEL_METADATA ? !read_property(d, wire_body(&f), m)
                                            : f.number != MODEL_GRAPH)
            decode_copy(d, &f, MESSAGE_MODEL, &other);
    }
    m->other_fields = decode_keep(d, &other.bytes);
}

static model *read_model(decoder *d)
{
    model *m = model_new(d->memory, 0);
    if (!m)
        return no_memory(d->err);
    wire_message message = wire_open(d->memory, d->source, "an ONNX file", d->err);
    wire_message body;
    if (decode_count(message, MODEL_GRAPH) == 1 && decode_child(message, MODEL_GRAPH, &body)) {
        read_model_fields(d, message, m);
        read_graph(&(name_scope){d, m->graph}, body);
    } else {
        error_set(d->err, ERROR_INPUT, "%s is not an ONNX file: it holds no graph",
                  d->source->path);
    }
    m->data_paths = d->data_paths;
    bool ok = !failed(d->err) && functions_forget(d, m);
    arena_free(&d->scratch);
    return ok ? m : NULL;
}

/* Nearly every file has its nodes in order, so sorting waits until a name is not found. It also
 * tells a cycle from a name that nothing defines. */
static model *read_file(arena *memory, const char *path, bool for_rewriting, error *err)
{
    decoder start = {.memory = memory, .inlines = for_rewriting, .err = err};
    start.source = file_open(memory, path, err);
    start.bytes.stored = start.source ? start.source->size : 0;
    decoder first = start;
    model *m = start.source ? read_model(&first) : NULL;
    if (!first.undefined)
        return m;
    error_clear(err);
    start.sorts = true;
    start.data_files = first.data_files;
    start.data_paths = first.data_paths;
    start.bytes.stored = first.bytes.stored;
    m = read_model(&start);
    if (m && !for_rewriting)
        error_set(err, ERROR_INPUT,
                  "%s uses %s before defining it: its nodes are out of order\n"
                  "`onnxpress optimize` sorts them.",
                  path, first.undefined);
    return failed(err) ? NULL : m;
}

model *onnx_read(arena *memory, const char *path, error *err)
{
    return read_file(memory, path, false, err);
}

model *onnx_read_inlined(arena *memory, const char *path, error *err)
{
    return read_file(memory, path, true, err);
}
