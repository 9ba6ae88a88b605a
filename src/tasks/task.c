#include "tasks/task.h"

#include "base/spelling.h"
#include "base/text.h"

static const task *const tasks[] = {
    &task_text_classification,
    &task_token_classification,
    &task_question_answering,
    &task_feature_extraction,
    &task_fill_mask,
    &task_multiple_choice,
    &task_audio_classification,
    &task_speech_recognition,
    &task_image_classification,
};

const task *task_at(size_t index)
{
    return index < COUNT_OF(tasks) ? tasks[index] : NULL;
}

const task *task_named(const char *name, error *err)
{
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (text_equal(name, tasks[i]->name) || text_in(name, tasks[i]->aliases))
            return tasks[i];
    }
    buffer known = {0};
    const char *near = NULL;
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        buffer_list_item(&known, tasks[i]->name);
        near = spelling_nearer(name, near, tasks[i]->name);
        for (const char *const *alias = tasks[i]->aliases; alias && *alias; alias++)
            near = spelling_nearer(name, near, *alias);
    }
    spelling_refuse("task", name, near, buffer_text(&known), err);
    buffer_free(&known);
    return NULL;
}

static bool serves(const task *t, modality kind)
{
    return t->modality == kind || t == &task_feature_extraction;
}

const task *task_of_config(json config)
{
    const char *name = config_class_name(config);
    if (text_ends_with(name, "LMHeadModel"))
        return NULL;
    modality kind = config_modality(config);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (serves(tasks[i], kind) && text_ends_with(name, tasks[i]->class_suffix))
            return tasks[i];
    }
    return NULL;
}

bool task_suits(const task *t, const family *f, const char *label, error *err)
{
    if (serves(t, f->modality))
        return true;
    buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (serves(tasks[i], f->modality))
            buffer_list_item(&known, tasks[i]->name);
    }
    error_set(err, ERROR_USAGE, "%s takes %s, but %s is for %s\nChoose from %s.", label,
              modality_name(f->modality), t->name, modality_name(t->modality), buffer_text(&known));
    buffer_free(&known);
    return false;
}

bool task_classifies(const task *t)
{
    return t == &task_text_classification || t == &task_audio_classification ||
           t == &task_image_classification;
}

const char *task_describe_config(json config)
{
    const task *named = task_of_config(config);
    if (named)
        return named->holds;
    const char *name = config_class_name(config);
    if (text_ends_with(name, "ForPreTraining"))
        return "a pretrained model";
    return name[0] ? name : "a model of no stated class";
}

bool task_accepts(const task *t, const request *asked, error *err)
{
    bool has_pair = asked->input.pair.bytes != NULL;
    if (asked->candidates.count > 0 && !t->takes_candidates)
        return fail(err, ERROR_USAGE, "%s takes no labels or choices", t->name);
    if (asked->candidates.count > 0 && has_pair)
        return fail(err, ERROR_USAGE, "labels and choices go with single texts, not with pairs");
    return has_pair || !t->takes_pairs_only ||
           fail(err, ERROR_USAGE,
                "%s needs a question and a context\nGive --question and --context, or a .jsonl "
                "file whose rows have both.",
                t->name);
}
