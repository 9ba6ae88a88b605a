#include "tasks/detect.h"

#include <fnmatch.h>

#include "base/text.h"
#include "tasks/sentence_modules.h"

static bool weights_match(const weight_index *weights, const char *glob)
{
    for (size_t i = 0; i < weights->all.count; i++) {
        if (fnmatch(glob, weights->all.items[i]->name, 0) == 0)
            return true;
    }
    return false;
}

/* The classes that pretrained models carry, and that fine-tuned ones sometimes still do. */
static bool is_pretraining(json config)
{
    const char *name = config_class_name(config);
    return text_ends_with(name, "ForPreTraining") || text_ends_with(name, "ForMaskedLM");
}

/* "BertForSequenceClassification" is Transformers' own; "WeightedBertForSequenceClassification" is
 * someone's subclass, which may pool in any way. Classes are also carried from family to family. */
static bool is_transformers_class(const char *name, const task *named)
{
    for (size_t i = 0; named && family_at(i); i++) {
        const char *prefix = family_at(i)->class_prefix;
        if (text_starts_with(name, prefix) &&
            text_equal(name + strlen(prefix), named->class_suffix))
            return true;
    }
    return false;
}

bool detect_check_class(source *s, json config)
{
    const char *name = config_class_name(config);
    if (!name[0] || is_pretraining(config) || is_transformers_class(name, task_of_config(config)) ||
        sentence_modules_present(s))
        return !failed(s->err);
    return fail(s->err, ERROR_UNSUPPORTED,
                "%s was saved by the class %s, whose head is not known\n"
                "If it computes what Transformers' class for a task does, name that with --task. "
                "--task feature-extraction takes the encoder alone.",
                s->label, name);
}

static bool has_entity_labels(json config)
{
    json labels = json_get(config, "id2label");
    for (json_member m = json_first(json_kind_of(labels) == JSON_OBJECT ? labels : (json){0});
         m.key; m = json_next(m)) {
        const char *label = json_kind_of(m.value) == JSON_STRING ? json_as_string(m.value, "") : "";
        if (text_equal(label, "O") || text_starts_with(label, "B-") ||
            text_starts_with(label, "I-"))
            return true;
    }
    return false;
}

static const task *task_of_media_weights(const weight_index *weights, modality kind)
{
    if (kind == MODALITY_AUDIO && weights_match(weights, "lm_head.*"))
        return &task_speech_recognition;
    if (!weights_match(weights, "classifier.*"))
        return &task_feature_extraction;
    return kind == MODALITY_AUDIO ? &task_audio_classification : &task_image_classification;
}

static const task *task_of_weights(const weight_index *weights, json config, const family *f)
{
    if (f->modality != MODALITY_TEXT)
        return task_of_media_weights(weights, f->modality);
    if (weights_match(weights, "qa_outputs.*"))
        return &task_question_answering;
    bool per_token =
        has_entity_labels(config) || (f->text_head && !weights_match(weights, f->text_head));
    if (weights_match(weights, "classifier.*"))
        return per_token ? &task_token_classification : &task_text_classification;
    if (is_pretraining(config) && weights_match(weights, f->words_head))
        return &task_fill_mask;
    return &task_feature_extraction;
}

const task *detect_task(const weight_index *weights, json config, const family *f,
                        const char **note)
{
    source *s = weights->source;
    const task *named = task_of_config(config);
    if (named && named != &task_fill_mask &&
        is_transformers_class(config_class_name(config), named))
        return named;
    /* Embedding models often keep the class of the masked-language model they began as. */
    if (f->modality == MODALITY_TEXT && sentence_modules_present(s))
        return &task_feature_extraction;
    const task *found = task_of_weights(weights, config, f);
    if (found != &task_fill_mask)
        *note = arena_printf(s->memory,
                             "the class in config.json is %s, so it is converted for %s, which its "
                             "weights suit; --task chooses another",
                             config_class_name(config)[0] ? config_class_name(config) : "missing",
                             found->name);
    return found;
}
