#include "assess/examine.h"

#include "ir/model.h"
#include "ops/check.h"
#include "pipeline/report.h"

static bool load(examination *out, arena *memory, const char *path, error *err)
{
    arena scratch = {0};
    error missing = {0};
    const runtime *engine = runtime_open(&scratch, &missing);
    const char *text = engine
                           ? arena_strdup(memory, runtime_version(engine))
                           : arena_printf(memory, "%s was not loaded: %s", path, missing.message);
    bool ok = (text && (engine || array_push(memory, &out->warnings, text))) || fail_memory(err);
    if (ok && engine) {
        ok = session_open(&scratch, engine, path, 1, err) != NULL;
        out->loaded_by = text;
    }
    arena_free(&scratch);
    return ok;
}

static void put_tallies(json object, const char *key, tally_list tallies)
{
    json counts = json_put_object(object, key);
    for (size_t i = 0; i < tallies.count; i++)
        json_put_int(counts, tallies.items[i].name, (int64_t)tallies.items[i].count);
}

static json describe(const examination *e, arena *memory, const char *path, error *err)
{
    const model *m = e->model;
    json object = json_new_object(memory, err);
    json_put_int(object, "format_version", REPORT_FORMAT_VERSION);
    json_put_string(object, "path", path);
    json_put_string(object, "producer", m->producer);
    json_put_string(object, "producer_version", m->producer_version);
    report_put_signature(object, m);
    json imports = json_put_object(object, "other_opsets");
    for (size_t i = 0; i < m->imports.count; i++)
        json_put_int(imports, m->imports.items[i].domain, m->imports.items[i].version);
    json_put_string(object, "oldest_onnxruntime", onnx_oldest_runtime(m));
    put_tallies(object, "operators", e->census.operators);
    put_tallies(object, "bytes_by_type", e->census.bytes);
    json_put_string(object, "loaded_by_onnxruntime", e->loaded_by);
    json warnings = json_put_array(object, "warnings");
    for (size_t i = 0; i < e->warnings.count; i++)
        json_put_string(warnings, NULL, e->warnings.items[i]);
    return object;
}

bool examine(examination *out, arena *memory, const char *path, bool check,
             const progress *listener, error *err)
{
    *out = (examination){.model = onnx_read(memory, path, err)};
    if (!out->model || !census_take(out->model, &out->census, err))
        return false;
    /* Checking replaces shapes, and the description should show the file's own. */
    model *copy = check ? model_clone(out->model, err) : NULL;
    if (check &&
        !(copy && model_check(copy, path, &out->warnings, err) && load(out, memory, path, err)))
        return false;
    enum { MOST_SHOWN = 10 };
    for (size_t i = 0; i < out->warnings.count; i++) {
        if (i < MOST_SHOWN || i + 1 == out->warnings.count)
            progress_say(listener, PROGRESS_WARNING, "%s", out->warnings.items[i]);
        else if (i == MOST_SHOWN)
            progress_say(listener, PROGRESS_WARNING, "and %zu more", out->warnings.count - 1 - i);
    }
    out->json = describe(out, memory, path, err);
    return !failed(err);
}
