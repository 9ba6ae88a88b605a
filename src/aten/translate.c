#include "aten/operators.h"
#include "aten/refusals.h"
#include "aten/run.h"
#include "os/digest.h"

frame *frame_new(translation *t, json exported_graph)
{
    frame *f = arena_copy(t->scratch, &(frame){t, exported_graph}, sizeof *f);
    return f ? f : no_memory(t->err);
}

slot *slot_new(translation *t, value *real, value *imaginary)
{
    slot *s = arena_copy(t->scratch, &(slot){real, imaginary}, sizeof *s);
    return s ? s : no_memory(t->err);
}

void frame_bind(frame *f, const char *name, slot *s)
{
    if (name && s && !map_put(f->t->scratch, &f->slots, name, s))
        no_memory(f->t->err);
}

void frame_translate(frame *f)
{
    json nodes = json_need(f->graph, "nodes");
    for (size_t i = 0; i < json_count(nodes) && !failed(f->t->err); i++)
        call_run(f, json_at(nodes, i));
}

void translation_note(translation *t, const char *format, ...)
{
    arena *memory = t->builder.model->memory;
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(memory, format, arguments);
    va_end(arguments);
    if (!note || !array_push(memory, &t->out->notes, note))
        no_memory(t->err);
}

/* The directory has a checksum of every weight, so none needs to be read. */
static const char *fingerprint(const pt2_archive *a)
{
    buffer facts = {0};
    buffer_printf(&facts, "%s", a->digest);
    bool has_checksums = false;
    for (size_t i = 0; i < a->zip.members.count; i++) {
        const zip_member *m = a->zip.members.items[i];
        buffer_printf(&facts, " %llu %lu", (unsigned long long)m->size, (unsigned long)m->checksum);
        has_checksums |= m->checksum != 0;
    }
    if (!has_checksums) /* torch.serialization.set_crc32_options can turn them off */
        buffer_printf(&facts, " %lld", (long long)a->zip.source->modified);
    const char *digest = facts.failed ? no_memory(a->err)
                                      : digest_of_bytes(a->memory, facts.data, facts.size, a->err);
    buffer_free(&facts);
    return digest;
}

static bool translate_program(translation *t, const progress *listener)
{
    frame *f = frame_new(t, json_need(json_need(t->archive.program, "graph_module"), "graph"));
    if (!f || failed(t->err) || !operators_index(t))
        return false;
    ports_add_inputs(f);
    frame_translate(f);
    if (!failed(t->err))
        ports_add_outputs(f);
    return refusals_report(t, listener) && (t->out->fingerprint = fingerprint(&t->archive));
}

bool aten_translate(aten_program *out, arena *memory, const char *path, int64_t opset,
                    const progress *listener, error *err)
{
    *out = (aten_program){model_new(memory, opset)};
    if (!out->model)
        return fail_memory(err);
    arena scratch = {0};
    translation t = {.scratch = &scratch, .err = err, .out = out};
    builder_start(&t.builder, out->model, err);
    bool ok = pt2_open(&t.archive, memory, &scratch, path, err) && translate_program(&t, listener);
    arena_free(&scratch);
    return ok;
}
