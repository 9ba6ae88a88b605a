#include "tasks/export.h"

#include <fnmatch.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/sentence_modules.h"

static const task *task_of_checkpoint(source *s, json config)
{
    const task *named = task_of_config(config);
    /* Embedding models often keep the class of the masked-language model they began as. */
    if (!named && sentence_modules_present(s))
        return &task_feature_extraction;
    if (!named && json_count(json_get(config, "architectures")) == 0)
        return &task_feature_extraction;
    if (!named)
        error_set(s->err, ERROR_UNSUPPORTED,
                  "%s holds %s, whose head is not supported\n"
                  "Try --task feature-extraction for its encoder, or name the task that it was "
                  "fine-tuned for.",
                  s->label, task_describe_config(config));
    return named;
}

bool export_prepare(exported *out, source *s, const task *wanted)
{
    *out = (exported){.config = config_load(s), .weights.source = s};
    out->family = failed(s->err) ? NULL : family_of(out->config, s->label, s->err);
    if (!out->family)
        return false;
    out->task = wanted ? wanted : task_of_checkpoint(s, out->config);
    out->task_was_chosen = wanted != NULL;
    out->bare = out->task == &task_feature_extraction && !sentence_modules_present(s);
    return !failed(s->err);
}

static encoder start_encoder(builder *b, const exported *out)
{
    shape tokens = {2, {dim_symbol("batch_size"), dim_symbol("sequence_length")}};
    encoder e = {.family = out->family, .config = out->config, .body = SCOPE_ROOT};
    if (weights_have_prefix(b->weights, build_text(b, "%s.", out->family->prefix)))
        e.body = (scope){out->family->prefix};
    e.ids = build_input(b, "input_ids", DTYPE_INT64, tokens);
    e.mask = build_input(b, "attention_mask", DTYPE_INT64, tokens);
    if (out->family->limits(out->config).token_types > 0)
        e.types = build_input(b, "token_type_ids", DTYPE_INT64, tokens);
    b->model->facts.mask = e.mask;
    return e;
}

static bool check_body(builder *b)
{
    const char *missing = weights_missing(b);
    if (missing)
        error_set(b->err, ERROR_INPUT,
                  "%s lacks weights that config.json calls for (%s)\n"
                  "The config and the weights come from different models, or a wrapper class "
                  "saved them under other names.",
                  b->weights->source->label, missing);
    return !failed(b->err);
}

static bool check_head(builder *b, const exported *out)
{
    const char *missing = weights_missing(b);
    const task *own = task_of_config(out->config);
    bool other_head = own && own != out->task && own != &task_feature_extraction;
    if (missing)
        error_set(b->err, ERROR_INPUT,
                  "%s has no weights for a %s head (%s)\nIt %s %s. Try %s%s%s--task "
                  "feature-extraction.",
                  b->weights->source->label, out->task->name, missing,
                  own == out->task ? "was saved without the head of" : "holds",
                  task_describe_config(out->config), other_head ? "--task " : "",
                  other_head ? own->name : "", other_head ? " or " : "");
    return !failed(b->err);
}

static bool matches_any(const char *name, const char *const *globs)
{
    for (; globs && *globs; globs++) {
        if (fnmatch(*globs, name, 0) == 0)
            return true;
    }
    return false;
}

/* A weight that nothing used means that the model computes something that the graph does not. */
static bool is_spare(const exported *out, scope body, const char *name)
{
    size_t length = strlen(body.path);
    bool in_body = length == 0 || (text_starts_with(name, body.path) && name[length] == '.');
    if (in_body && matches_any(name + length + (length > 0), out->family->spare_in_body))
        return true;
    bool encoder_only = out->task == &task_feature_extraction && out->task_was_chosen;
    if (!in_body && encoder_only)
        return true;
    /* With no class and no task named, a head shows that this is not a bare encoder. */
    bool is_known = out->task_was_chosen || !out->bare || task_of_config(out->config);
    return is_known && matches_any(name, out->family->heads);
}

static bool check_all_used(const exported *out, scope body, error *err)
{
    for (size_t i = 0; i < out->weights.all.count; i++) {
        const stored_weight *w = out->weights.all.items[i];
        if (!w->used && !is_spare(out, body, w->name))
            return fail(err, ERROR_UNSUPPORTED,
                        "%s has the weight %s, which a %s model for %s does not use\n"
                        "Name the task with --task, and check config.json's number of layers. "
                        "--task feature-extraction leaves out a custom head.",
                        out->weights.source->label, w->name, out->family->model_type,
                        out->task->name);
    }
    return true;
}

bool export_graph(exported *out, int64_t opset)
{
    source *s = out->weights.source;
    if (!weights_load(&out->weights))
        return false;
    out->model = model_new(s->memory, opset);
    if (!out->model)
        return fail_memory(s->err);
    out->model->graph->name = out->family->model_type;

    builder b;
    builder_start(&b, out->model, s->err);
    b.weights = &out->weights;
    encoder e = start_encoder(&b, out);
    value *hidden = out->family->encode(&b, &e);
    if (!check_body(&b))
        return false;
    out->task->build_head(&b, &e, hidden);
    out->parameters = b.parameters;
    return check_head(&b, out) && check_all_used(out, e.body, s->err);
}
