/* `text-io`: an ONNX file from any source, or a tokenizer alone, as a file that takes text. */
#include <inttypes.h>

#include "base/text.h"
#include "build/ops.h"
#include "checkpoint/config.h"
#include "ir/signature.h"
#include "measure/axes.h"
#include "measure/tables.h"
#include "ops/infer.h"
#include "os/path.h"
#include "passes/upgrade.h"
#include "pipeline/derive.h"
#include "pipeline/load.h"
#include "pipeline/publish.h"
#include "pipeline/samples.h"
#include "pipeline/text_files.h"
#include "pipeline/verify.h"
#include "tasks/sentence_modules.h"
#include "textio/caller.h"

static size_t fixed_length(const conversion *c)
{
    return (size_t)signature_fixed_size(&c->signature, "sequence_length");
}

static bool check_settings(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (!publish_check_file_name(c))
        return false;
    if (!s->model && !s->tokenizer)
        return fail(c->err, ERROR_USAGE, "text-io needs IN.onnx, or --tokenizer MODEL, or both");
    if (!s->model && (s->task || s->no_answer))
        return fail(c->err, ERROR_USAGE, "a task needs a model\nGive its file as IN.onnx.");
    if (s->overlap >= 0 && (s->model || (s->max_length == 0 && !s->fixed)))
        return fail(c->err, ERROR_USAGE, "--overlap is for a tokenizer alone, with --max-length");
    if (s->inputs || s->outputs || s->renamings)
        return fail(c->err, ERROR_USAGE, "a file that takes text has its own inputs and outputs");
    if (!signature_parse(&c->signature, c->memory, NULL, NULL, NULL, s->fixed, c->err))
        return false;
    if (s->fixed &&
        (s->model || s->max_length > 0 || c->signature.fixed.count > 1 || fixed_length(c) == 0))
        return fail(
            c->err, ERROR_USAGE,
            "--fix is for the sequence_length of a tokenizer alone, instead of --max-length");
    if (workload_names_arrays(s->data))
        return fail(c->err, ERROR_USAGE, "a file that takes text is verified on texts, not on %s",
                    s->data);
    return true;
}

static bool start_alone(text_job *job, conversion *c)
{
    const convert_settings *s = &c->settings;
    const tokenizer *t = load_tokenizer(c->memory, s->tokenizer, &s->listener, c->err);
    framing frame = {s->fixed ? fixed_length(c) : s->max_length, s->fixed != NULL, s->overlap >= 0,
                     s->overlap > 0 ? (size_t)s->overlap : 0};
    return text_job_start(job, c, t, frame) && text_job_describe(job, &(task_model){NULL, t});
}

static value *input_called(const model *m, const char *name)
{
    const graph *g = m->graph;
    for (size_t i = 0; i < g->inputs.count; i++) {
        if (text_equal(signature_original_name(m, g->inputs.items[i]->name), name))
            return g->inputs.items[i];
    }
    return NULL;
}

/* The graph's own tables say more than a config that may be another's. */
static bool settle_limits(conversion *c, task_model *m)
{
    const char *const names[] = {"input_ids", "token_type_ids"};
    int64_t *limits[] = {&m->limits.vocabulary, &m->limits.token_types};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const value *input = input_called(c->plain, names[i]);
        int64_t rows = input ? table_rows_for(input) : 0;
        *limits[i] = rows > 0 ? rows : *limits[i];
    }
    task_model_set_graph(m, c->plain);
    int64_t wanted = (int64_t)c->settings.max_length;
    if (wanted > m->limits.length && !m->limits.takes_more)
        return fail(c->err, ERROR_USAGE, "the model takes at most %" PRId64 " tokens",
                    m->limits.length);
    m->limits.length = wanted > 0 ? wanted : m->limits.length;
    return true;
}

/* The vectors of the tokens, if the graph gives none for the whole text; else NULL. */
static value *unpooled_output(const model *m)
{
    const graph *g = m->graph;
    for (size_t i = 0; i < g->outputs.count; i++) {
        const char *name = signature_original_name(m, g->outputs.items[i]->value->name);
        if (text_equal(name, "sentence_embedding"))
            return NULL;
    }
    value *first = g->outputs.count > 0 ? g->outputs.items[0]->value : NULL;
    return first && first->shape.rank == 3 ? first : NULL;
}

/* sentence-transformers exports only the encoder, and leaves its other modules to Python. */
static bool add_pooling(conversion *c, source *s)
{
    model *m = c->plain;
    if (!model_infer(m, c->err) || !model_upgrade(m, TEXT_OPSET, c->err))
        return false;
    builder b;
    builder_start(&b, m, c->err);
    b.weights = &(weight_index){.source = s};
    value *mask = input_called(m, "attention_mask");
    if (!mask)
        return fail(c->err, ERROR_UNSUPPORTED, "%s cannot be pooled without an attention_mask",
                    c->settings.model);
    mask = op_cast(&b, mask, DTYPE_INT64);
    value *hidden = op_cast(&b, unpooled_output(m), DTYPE_FLOAT32);
    value *pooled = sentence_modules_build(&b, hidden, mask);
    if (weights_missing(&b))
        return fail(c->err, ERROR_INPUT, "%s lacks %s", s->label, weights_missing(&b));
    if (pooled)
        build_output(&b, "sentence_embedding", pooled);
    return !failed(c->err);
}

/* Sets `*changed` if the graph is no longer that of the user's file. */
static bool start_with_model(text_job *job, conversion *c, bool *changed)
{
    const convert_settings *settings = &c->settings;
    c->plain = onnx_read_inlined(c->memory, settings->model, c->err);
    if (!c->plain)
        return false;
    if (text_file_is_marked(c->plain))
        return fail(c->err, ERROR_INPUT, "%s takes text already", settings->model);
    const char *name = settings->tokenizer
                           ? settings->tokenizer
                           : load_folder_of_graph(c->memory, settings->model, c->err);
    source *s = name ? source_open(c->memory, name, &settings->listener, c->err) : NULL;
    const char *task_name = settings->task ? settings->task : task_by_outputs(c->plain);
    task_model m;
    if (!s || !load_description_of_any(&m, s, task_name) || !settle_limits(c, &m) ||
        !text_job_start(job, c, m.tokenizer, (framing){0}) || !text_job_describe(job, &m))
        return false;
    c->workload.model.task = m.task;
    *changed = m.task == &task_feature_extraction && unpooled_output(c->plain) &&
               sentence_modules_present(s);
    return !failed(c->err) && (!*changed || add_pooling(c, s));
}

static bool make(text_job *job, const staging *place, bool changed)
{
    conversion *c = job->c;
    const convert_settings *s = &c->settings;
    graph_file *inner = s->model ? arena_new(c->memory, graph_file, 1) : NULL;
    if (s->model && !inner)
        return fail_memory(c->err);
    if (inner)
        *inner = (graph_file){.name = s->model, .given = true, .output = {c->plain, s->model}};
    if (inner && changed && s->verify) {
        inner->output.path = staging_path(place, ".pooled/working copy", c->err);
        if (!inner->output.path || !onnx_write(&inner->output, 1, s->threads, NULL, c->err))
            return false;
    }
    return text_job_make(job, place, inner, path_name(s->folder));
}

bool text_io_file(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    conversion_start(c, memory, settings, err);
    c->settings.calibrate = false;
    c->settings.text_io = settings->text_io ? settings->text_io : TEXT_IO_STRING;
    text_job job;
    bool changed = false;
    if (!check_settings(c))
        return false;
    staging place;
    bool ok = staging_open_for(&place, memory, settings->folder, err) && verify_find_runtime(c) &&
              (settings->model ? start_with_model(&job, c, &changed) : start_alone(&job, c)) &&
              make(&job, &place, changed) && publish_alone(c, &place, c->files);
    staging_close(&place);
    return ok;
}
