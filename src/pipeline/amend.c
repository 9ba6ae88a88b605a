#include "pipeline/amend.h"

#include "base/text.h"
#include "tasks/sentence_modules.h"
#include "json/write.h"

#define TOKENIZER_SETTINGS "tokenizer_config.json"

/* Transformers writes this for "no limit". */
static const double no_limit = 1e30;

static json copy_of(conversion *c, json object)
{
    json copy = json_new_object(c->memory, c->err);
    for (json_member m = json_first(object); m.key; m = json_next(m)) {
        /* As an integer it has 31 digits, and would be written back as a real limit of 20. */
        if (json_kind_of(m.value) == JSON_NUMBER && json_as_number(m.value, 0) >= (double)INT64_MAX)
            json_put_number(copy, m.key, no_limit, 1);
        else
            json_put(copy, m.key, m.value);
    }
    return copy;
}

/* 0 if the key holds no usable limit. */
static int64_t length_under(json settings, const char *key)
{
    json item = json_get(settings, key);
    double length = json_kind_of(item) == JSON_NUMBER ? json_as_number(item, 0) : 0;
    return length >= 1 && length < INT32_MAX ? (int64_t)length : 0;
}

static int64_t stricter(int64_t a, int64_t b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

static int64_t transformers_length(json settings)
{
    return length_under(settings,
                        json_has(settings, "model_max_length") ? "model_max_length" : "max_len");
}

/* Transformers ignores `max_length`, but saves there whatever tokenizer.json last truncated at. */
static int64_t fastembed_length(json settings)
{
    return stricter(length_under(settings, "model_max_length"),
                    length_under(settings, "max_length"));
}

typedef struct lengths {
    int64_t transformers; /* 0 for none */
    int64_t fastembed;
} lengths;

/* Each cuts where sentence-transformers does. The exception is a model without a table of
 * positions: Transformers gives it longer texts whole, and must go on doing so. */
static lengths right_lengths(conversion *c, json settings)
{
    const exported *e = &c->checkpoint;
    input_limits limits = e->family->limits(e->config);
    int64_t stated = e->task == &task_feature_extraction ? sentence_modules_length(c->source) : 0;
    int64_t own = stated > 0 ? stated : transformers_length(settings);
    int64_t fitting = stricter(own, limits.length);
    if (!limits.takes_more)
        return (lengths){fitting, fitting};
    return (lengths){own, stated > 0 ? stated : fitting};
}

static bool amend_lengths(conversion *c, json settings)
{
    lengths right = right_lengths(c, settings);
    bool for_transformers =
        right.transformers != 0 && length_under(settings, "model_max_length") != right.transformers;
    if (for_transformers)
        json_put_int(settings, "model_max_length", right.transformers);
    bool for_fastembed = fastembed_length(settings) != right.fastembed;
    if (for_fastembed)
        json_put_int(settings, "max_length", right.fastembed);
    return for_transformers || for_fastembed;
}

/* fastembed looks only here, and knows no class's defaults. */
static bool amend_pad_token(conversion *c, json settings)
{
    if (json_has(settings, "pad_token"))
        return false;
    const char *pad = tokenizer_peek_pad_token(c->memory, c->source->folder);
    if (pad)
        json_put_string(settings, "pad_token", pad);
    return pad != NULL;
}

static void amend_tokenizer_settings(conversion *c, json amended)
{
    if (!c->writes_tokenizer && !source_find(c->source, "tokenizer.json"))
        return;
    json stored = source_json(c->source, TOKENIZER_SETTINGS);
    /* A tokenizer.json that nothing else describes is read as it is, and would no longer be. */
    if (!json_present(stored) && !c->writes_tokenizer &&
        !json_has(c->checkpoint.config, "model_type"))
        return;
    json settings = copy_of(c, stored);
    bool new_lengths = amend_lengths(c, settings);
    if (amend_pad_token(c, settings) || new_lengths)
        json_put(amended, TOKENIZER_SETTINGS, settings);
}

/* Transformers' Auto classes need a type. Beside the checkpoint's own tokenizer.json it is left
 * out, since the type's defaults would override that file's switches. */
static void amend_config(conversion *c, json amended)
{
    const exported *e = &c->checkpoint;
    if (json_has(e->config, "model_type") || !c->writes_tokenizer)
        return;
    json config = copy_of(c, e->config);
    json_put_string(config, "model_type", e->family->model_type);
    json_put(amended, "config.json", config);
}

/* The files of an encoder that lay in a subfolder are now at the root. */
static void amend_modules(conversion *c, json amended)
{
    if (!c->source->encoder)
        return;
    json stored = source_json(c->source, "modules.json");
    json first = copy_of(c, json_at(stored, 0));
    json_put_string(first, "path", "");
    json modules = json_put_array(amended, "modules.json");
    for (size_t i = 0; i < json_count(stored); i++)
        json_put(modules, NULL, i == 0 ? first : json_at(stored, i));
}

json amend_side_files(conversion *c)
{
    json amended = json_new_object(c->memory, c->err);
    if (c->checkpoint.family->modality != MODALITY_TEXT)
        return amended;
    sentence_modules_gather(c->source);
    amend_tokenizer_settings(c, amended);
    amend_config(c, amended);
    amend_modules(c, amended);
    return amended;
}

void amend_warn_of_kept(conversion *c, const char *name)
{
    const task *job = c->checkpoint.task;
    if (!text_equal(name, TOKENIZER_SETTINGS) ||
        (job != &task_feature_extraction && job != &task_text_classification))
        return;
    json settings = source_json(c->source, TOKENIZER_SETTINGS);
    int64_t taken = fastembed_length(settings);
    int64_t right = right_lengths(c, settings).fastembed;
    if (taken != 0 && taken != right)
        conversion_note(c,
                        TOKENIZER_SETTINGS
                        " is left as it is, so fastembed will cut texts at %lld tokens and not at "
                        "the model's %lld; set model_max_length and max_length in it, or convert "
                        "into a new folder",
                        (long long)taken, (long long)right);
}
