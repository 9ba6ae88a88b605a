#include "tasks/export.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "build/ops.h"
#include "checkpoint/config.h"
#include "tasks/detect.h"
#include "tasks/encoder_inputs.h"
#include "tasks/sentence_modules.h"

bool export_prepare(exported *out, source *s, const task *wanted)
{
    *out = (exported){.config = config_load(s), .weights.source = s, .task = wanted};
    out->task_was_chosen = wanted != NULL;
    out->family = failed(s->err) ? NULL : family_of(out->config, s->label, s->err);
    return out->family && (wanted ? task_suits(wanted, out->family, s->label, s->err)
                                  : detect_check_class(s, out->config));
}

static bool check_fixed_length(const exported *out, const signature *wanted, error *err)
{
    input_limits limits = out->family->limits(out->config);
    int64_t fixed = signature_fixed_size(wanted, "sequence_length");
    if (out->family->modality != MODALITY_TEXT)
        return fixed <= 0 || fixed >= limits.shortest ||
               fail(err, ERROR_USAGE,
                    "the sequence cannot be that short: the model needs %" PRId64 " samples",
                    limits.shortest);
    return limits.takes_more || fixed <= limits.length ||
           fail(err, ERROR_USAGE,
                "the sequence cannot be that long: the model takes at most %" PRId64 " tokens",
                limits.length);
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
    if (missing && b->weights->source->adapter)
        return fail(b->err, ERROR_INPUT,
                    "neither %s nor its base has weights for a %s head (%s)\n"
                    "PEFT saves a new head or pooler only if modules_to_save lists it.",
                    b->weights->source->label, out->task->name, missing);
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
    if (matches_any(name, TEXTS("*embeddings.position_ids", "*embeddings.token_type_ids")))
        return true;
    bool encoder_only = out->task == &task_feature_extraction && out->task_was_chosen;
    if (!in_body && encoder_only)
        return true;
    bool own_head = out->task != &task_feature_extraction && out->task != &task_fill_mask;
    return matches_any(name, out->family->heads) ||
           ((out->task_was_chosen || !own_head) &&
            matches_any(name, TEXTS("classifier.*", "qa_outputs.*")));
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

bool export_graph(exported *out, int64_t opset, const signature *wanted)
{
    source *s = out->weights.source;
    if (!check_fixed_length(out, wanted, s->err) || !weights_load(&out->weights))
        return false;
    if (!out->task)
        out->task = detect_task(&out->weights, out->config, out->family, &out->note);
    out->bare = out->task == &task_feature_extraction && !sentence_modules_present(s);
    out->model = model_new(s->memory, opset);
    if (!out->model)
        return fail_memory(s->err);
    out->model->graph->name = out->family->model_type;

    builder b;
    builder_start(&b, out->model, s->err);
    b.weights = &out->weights;
    encoder e = encoder_start(&b, out, wanted->inputs);
    value *hidden = out->family->encode(&b, &e);
    if (!check_body(&b))
        return false;
    out->task->build_head(&b, &e, hidden);
    out->parameters = b.parameters;
    return check_head(&b, out) && check_all_used(out, e.body, s->err) &&
           signature_choose_outputs(wanted, out->model, s->err);
}
