/* The config.json that an adapter's model would have had, had it been saved whole. */
#include <ctype.h>

#include "base/checked.h"
#include "base/text.h"
#include "checkpoint/adapter.h"
#include "checkpoint/config.h"
#include "json/write.h"

#define SEQUENCES "ForSequenceClassification"
#define TOKENS "ForTokenClassification"
#define QUESTIONS "ForQuestionAnswering"

enum { MOST_LABELS = 1 << 20 };

typedef struct evidence {
    source *source;
    const weight_index *trained;
    json base, own; /* their config.json; most adapters have none */
} evidence;

static const char *class_of(json config)
{
    return json_as_string(json_at(json_get(config, "architectures"), 0), "");
}

/* What follows the family in a class's name: "ForMaskedLM", "Model". */
static const char *class_ending(const char *name)
{
    const char *const *starts = TEXTS("For", "LMHead", "Model");
    for (; *starts; starts++) {
        for (const char *at = strstr(name, *starts); at; at = strstr(at + 1, *starts)) {
            if (!islower((unsigned char)at[strlen(*starts)]))
                return at;
        }
    }
    return name + strlen(name);
}

/* The outputs of the saved classifier; 0 if there is none. */
static size_t saved_labels(const evidence *e)
{
    const stored_weight *head = weights_find(e->trained, "classifier.out_proj.weight");
    if (!head)
        head = weights_find(e->trained, "classifier.weight");
    return head && head->tensor->size.rank == 2 ? head->tensor->rows : 0;
}

/* NULL if no head was saved. */
static const char *ending_from_head(const evidence *e)
{
    if (weights_have_prefix(e->trained, "qa_outputs."))
        return QUESTIONS;
    if (saved_labels(e) == 0)
        return NULL;
    if (!weights_find(e->trained, "classifier.weight") ||
        weights_have_prefix(e->trained, "pre_classifier."))
        return SEQUENCES;
    const char *stated = class_ending(class_of(json_present(e->own) ? e->own : e->base));
    if (text_in(stated, TEXTS(SEQUENCES, TOKENS, "ForMultipleChoice")))
        return stated;
    progress_say(e->source->listener, PROGRESS_WARNING,
                 "%s has no task_type, so its head is taken to classify whole texts unless --task "
                 "says otherwise",
                 e->source->label);
    return SEQUENCES;
}

static const char *choose_ending(const evidence *e)
{
    static const struct {
        const char *task_type, *ending;
    } tasks[] = {{"SEQ_CLS", SEQUENCES},
                 {"TOKEN_CLS", TOKENS},
                 {"QUESTION_ANS", QUESTIONS},
                 {"MASKED_LM", "ForMaskedLM"}};
    json settings = e->source->adapter->settings;
    json stated = json_get(settings, "task_type");
    const char *task_type = json_as_string(stated, NULL);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (text_equal(task_type, tasks[i].task_type))
            return tasks[i].ending;
    }
    if (task_type && !text_equal(task_type, "FEATURE_EXTRACTION"))
        json_complain(stated, ERROR_UNSUPPORTED, "is %s, which is not a task of a text encoder",
                      task_type);
    /* PEFT notes the class when it is given no task. */
    const char *ending = class_ending(
        json_as_string(json_get(json_get(settings, "auto_mapping"), "base_model_class"), ""));
    if (!ending[0])
        ending = ending_from_head(e);
    if (!ending && !task_type)
        ending = class_ending(class_of(e->base));
    return ending && ending[0] ? ending : "Model";
}

/* The family is spelled as in the base's class; without one, deberta-v2 becomes DebertaV2. */
static const char *class_name(const evidence *e, const char *ending)
{
    arena *memory = e->source->memory;
    const char *base = class_of(e->base);
    if (class_ending(base)[0])
        return arena_printf(memory, "%.*s%s", (int)(class_ending(base) - base), base, ending);
    const char *type = json_as_string(json_get(e->base, "model_type"), "");
    static const char *const irregular[][2] = {{"distilbert", "DistilBert"},
                                               {"mobilebert", "MobileBert"},
                                               {"modernbert", "ModernBert"},
                                               {"mpnet", "MPNet"},
                                               {"xlm-roberta", "XLMRoberta"}};
    for (size_t i = 0; i < COUNT_OF(irregular); i++) {
        if (text_equal(type, irregular[i][0]))
            return arena_printf(memory, "%s%s", irregular[i][1], ending);
    }
    char *family = arena_strdup(memory, type);
    if (!family)
        return NULL;
    size_t length = 0;
    for (size_t i = 0; type[i]; i++) {
        if (type[i] != '-')
            family[length++] =
                (char)(i == 0 || type[i - 1] == '-' ? toupper((unsigned char)type[i]) : type[i]);
    }
    return arena_printf(memory, "%.*s%s", (int)length, family, ending);
}

/* The config whose names suit the head; absent if neither's do. */
static json labelled_config(const evidence *e, const char *ending, size_t count)
{
    if (json_count(json_get(e->own, "id2label")) == count)
        return e->own;
    bool suits = text_equal(class_ending(class_of(e->base)), ending) &&
                 json_count(json_get(e->base, "id2label")) == count;
    return suits ? e->base : (json){0};
}

static void put_labels(const evidence *e, json config, const char *ending, size_t count)
{
    arena *memory = e->source->memory;
    json named = labelled_config(e, ending, count);
    json names = json_put_object(config, "id2label");
    json ids = json_put_object(config, "label2id");
    for (size_t i = 0; i < count && !failed(e->source->err); i++) {
        const char *id = arena_printf(memory, "%zu", i);
        const char *name = config_label(memory, named, i);
        if (!id || !name) {
            no_memory(e->source->err);
            return;
        }
        json_put_string(names, id, name);
        json_put_int(ids, name, (int64_t)i);
    }
    json problem = json_get(json_present(e->own) ? e->own : named, "problem_type");
    if (json_present(problem))
        json_put(config, "problem_type", problem);
}

/* PEFT saves the whole table when tokens were added. */
static void put_vocabulary(const evidence *e, json config)
{
    for (size_t i = 0; i < e->trained->all.count; i++) {
        const stored_weight *w = e->trained->all.items[i];
        if (text_ends_with(w->name, "word_embeddings.weight") ||
            text_ends_with(w->name, "tok_embeddings.weight"))
            json_put_int(config, "vocab_size", (int64_t)w->tensor->rows);
    }
}

static json amend(const evidence *e)
{
    source *s = e->source;
    const char *ending = choose_ending(e);
    const char *name = class_name(e, ending);
    size_t labels = saved_labels(e);
    if (labels > MOST_LABELS)
        error_set(s->err, ERROR_UNSUPPORTED,
                  "%s has a classifier for more than the limit of %d labels", s->label,
                  MOST_LABELS);
    json config = json_new_object(s->memory, s->err);
    if (!name || !config.document)
        return (json){.object = no_memory(s->err)};
    config.document->name = e->base.document->name;
    const char *const *about_labels =
        TEXTS("id2label", "label2id", "num_labels", "_num_labels", "problem_type");
    for (json_member m = json_first(e->base); m.key; m = json_next(m)) {
        if (labels == 0 || !text_in(m.key, about_labels))
            json_put(config, m.key, m.value);
    }
    json_put_string(json_put_array(config, "architectures"), NULL, name);
    if (labels > 0)
        put_labels(e, config, ending, labels);
    put_vocabulary(e, config);
    return config;
}

json adapter_model_config(source *s)
{
    adapter *a = s->adapter;
    if (json_present(a->model_config))
        return a->model_config;
    evidence e = {.source = s, .trained = adapter_weights(s)};
    source *base = e.trained ? adapter_base(s) : NULL;
    if (!base)
        return (json){0};
    const char *own = source_find(s, "config.json");
    e.own = own ? json_load(s->memory, own, s->err) : (json){0};
    e.base = config_load(base);
    if (!failed(s->err) && source_borrow(s, base, "config.json"))
        a->model_config = amend(&e);
    return a->model_config;
}
