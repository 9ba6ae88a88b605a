/* What a checkpoint's side files say about feeding its model and reading its outputs. */
#include "base/text.h"
#include "checkpoint/config.h"
#include "tasks/ctc.h"
#include "tasks/media.h"
#include "tasks/sentence_modules.h"
#include "tasks/task.h"

static void limit_length(task_model *m, int64_t length)
{
    if (length > 0 && length < m->limits.length)
        m->limits.length = length;
}

static bool read_labels(task_model *m, source *s, json config)
{
    size_t count = (size_t)config_label_count(config);
    if (count > MOST_LABELS)
        return fail(s->err, ERROR_INPUT, "%s claims %zu labels", s->label, count);
    for (size_t i = 0; i < count; i++) {
        const char *label = config_label(s->memory, config, i);
        if (!label || !array_push(s->memory, &m->labels, label))
            return fail_memory(s->err);
    }
    return true;
}

/* Gives the length that they state, or else `length`. */
static int64_t read_sentence_settings(task_model *m, source *s, int64_t length)
{
    if (!sentence_modules_present(s))
        return length;
    json general = source_json(s, "config_sentence_transformers.json");
    const char *prompt_name = json_as_string(json_get(general, "default_prompt_name"), NULL);
    if (prompt_name)
        m->prompt = json_as_string(json_get(json_get(general, "prompts"), prompt_name), NULL);
    m->lower_case = json_as_bool(json_get(sentence_modules_settings(s), "do_lower_case"), false);
    int64_t stated = sentence_modules_length(s);
    return stated > 0 ? stated : length;
}

bool text_names_squad2(const char *text)
{
    for (const char *at = strcasestr(text, "squad"); at; at = strcasestr(at + 1, "squad")) {
        const char *version = at + strlen("squad");
        version += strspn(version, "-_ vV");
        if (version[0] == '2' && !(version[1] >= '0' && version[1] <= '9'))
            return true;
    }
    return false;
}

bool names_squad2(json name)
{
    return json_kind_of(name) == JSON_STRING && text_names_squad2(json_as_string(name, ""));
}

void task_model_set_graph(task_model *m, const model *g)
{
    m->graph = g;
    if (g && g->graph->inputs.count > 0 && m->modality == MODALITY_TEXT)
        limit_length(m, shape_from_end(&g->graph->inputs.items[0]->shape, -1).size);
}

bool task_model_describe_labels(task_model *m, source *s, json config)
{
    if (!read_labels(m, s, config))
        return false;

    const char *problem = json_as_string(json_get(config, "problem_type"), "");
    m->multi_label = text_equal(problem, "multi_label_classification");
    if (text_equal(problem, "regression"))
        m->scoring = SCORE_RAW;
    else if (m->multi_label || m->labels.count == 1)
        m->scoring = SCORE_SIGMOID;
    return !failed(s->err);
}

bool task_model_describe(task_model *m, source *s, json config, const family *f, const task *job,
                         const tokenizer *words)
{
    *m = (task_model){
        .task = job, .tokenizer = words, .limits = f->limits(config), .modality = f->modality};
    m->mask_id = words && tokenizer_mask_id(words) > 0 ? tokenizer_mask_id(words) : 0;
    m->may_decline = names_squad2(json_get(config, "_name_or_path")) ||
                     names_squad2(json_get(config, "finetuning_task"));
    if (!task_model_describe_labels(m, s, config))
        return false;
    if (m->modality != MODALITY_TEXT)
        return media_describe(m, s, f->model_type) &&
               (job != &task_speech_recognition || ctc_describe(m, s, config));
    int64_t length = words ? (int64_t)tokenizer_max_length(words) : 0;
    limit_length(m,
                 job == &task_feature_extraction ? read_sentence_settings(m, s, length) : length);
    return !failed(s->err);
}
