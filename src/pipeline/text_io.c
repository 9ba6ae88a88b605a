#include "pipeline/text_io.h"

#include "os/path.h"
#include "os/staging.h"
#include "pipeline/load.h"
#include "textio/frame.h"

bool text_io_file(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    *c = (conversion){.memory = memory, .err = err, .settings = *settings};
    const convert_settings *s = settings;
    if (!s->folder)
        return fail(err, ERROR_USAGE, "the new file needs a name\nGive one with -o OUT.onnx.");
    if (s->model || !s->tokenizer)
        return fail(err, ERROR_USAGE, "give --tokenizer MODEL, and no file");
    const tokenizer *t = load_tokenizer(memory, s->tokenizer, &s->listener, err);
    framing frame = {s->max_length, false, s->overlap >= 0, (size_t)s->overlap};
    text_flavour flavour = s->text_io == TEXT_IO_BYTES ? TEXT_BYTES : TEXT_STRING;
    onnx_output out = {t ? tokenizer_model(memory, t, flavour, frame, err) : NULL};
    const char *name = path_name(s->folder);
    c->folder = path_parent(memory, s->folder);
    if (!out.model || !c->folder)
        return fail_memory(err);
    staging place;
    bool ok = staging_open_for(&place, memory, c->folder, name, err);
    out.path = ok ? staging_path(&place, name, err) : NULL;
    ok = out.path && onnx_write(&out, 1, s->threads, &s->listener, err) &&
         staging_publish(&place, name, name, err);
    staging_close(&place);
    return ok;
}
