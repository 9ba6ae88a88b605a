#include "tokenizer/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/text.h"
#include "json/write.h"

bool settings_read(arena *scratch, const char *folder, tokenizer_settings *settings, error *err)
{
    settings->config = json_load_optional(scratch, folder, "tokenizer_config.json", err);
    if (!json_has(settings->config, "added_tokens_decoder")) {
        settings->special_map = json_load_optional(scratch, folder, "special_tokens_map.json", err);
        settings->added_ids = json_load_optional(scratch, folder, "added_tokens.json", err);
    }
    return !failed(err);
}

/* In the order in which Transformers gives ids to those that the vocabulary lacks. */
static const char *const special_keys[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                           "pad_token", "cls_token", "mask_token"};

static const char *default_special(const special_names *f, const char *key)
{
    const char *defaults[] = {f->bos, f->eos, f->unk, f->sep, f->pad, f->cls, f->mask};
    for (size_t i = 0; i < COUNT_OF(special_keys); i++) {
        if (text_equal(key, special_keys[i]) && defaults[i])
            return defaults[i];
    }
    return "";
}

/* Its content is empty if there is none. */
static added_token special_token(const tokenizer_settings *s, const char *key)
{
    json source = json_has(s->special_map, key) ? s->special_map : s->config;
    json value = json_get(source, key);
    added_token found = added_token_read(value, true);
    if (s->family && !json_has(source, key))
        found.content = default_special(&s->family->specials, key);
    if (s->family && json_kind_of(value) != JSON_OBJECT && text_equal(key, "mask_token"))
        found.lstrip = s->family->mask_takes_space;
    if (s->family && json_kind_of(value) != JSON_OBJECT && text_equal(key, "unk_token"))
        found.normalized = s->family->normalizes_unknown;
    return found;
}

const char *settings_special(const tokenizer_settings *settings, const char *key)
{
    const char *content = special_token(settings, key).content;
    return *content ? content : NULL;
}

bool settings_claim_id(const tokenizer_settings *settings, size_t id)
{
    for (json_member m = json_first(settings->added_ids); m.key; m = json_next(m)) {
        if (json_as_int(m.value, -1) == (int64_t)id)
            return true;
    }
    char key[24];
    snprintf(key, sizeof key, "%zu", id);
    return json_has(json_get(settings->config, "added_tokens_decoder"), key);
}

typedef struct adder {
    arena *memory, *scratch;
    added_tokens *added;
    const vocabulary *vocabulary;
    ARRAY(added_token) specials;
    map special_names;
    const tokenizer_settings *settings;
    error *err;
} adder;

static void note_special(adder *a, added_token special)
{
    if (!array_push(a->scratch, &a->specials, special) ||
        !map_put(a->scratch, &a->special_names, special.content, a))
        no_memory(a->err);
}

/* A list, or an object whose keys are the tokens' roles. */
static void note_specials(adder *a, json several)
{
    if (json_kind_of(several) == JSON_OBJECT) {
        for (json_member m = json_first(several); m.key; m = json_next(m))
            note_special(a, added_token_read(m.value, true));
        return;
    }
    for (size_t i = 0; i < json_count(several); i++)
        note_special(a, added_token_read(json_at(several, i), true));
}

/* CamemBERT's class makes special tokens of the pieces that fairseq left unused. */
static void note_placeholders(adder *a, const tokenizer_settings *s)
{
    static const char *const pieces[] = {"<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"};
    if (!s->family || s->family->recipe != RECIPE_CAMEMBERT)
        return;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (trie_get(&a->vocabulary->ids, pieces[i]) >= 0)
            note_special(a, (added_token){pieces[i], .special = true});
    }
}

static void add_if_new(adder *a, added_token wanted)
{
    if (!map_get(&a->added->by_content, wanted.content))
        added_put(a->memory, a->added, a->vocabulary, wanted, a->err);
}

static int compare_ids(const void *left, const void *right)
{
    const added_token *a = left;
    const added_token *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : strcmp(a->content, b->content);
}

/* Whether it is a special token by the class's default, which no file repeats. Transformers reads
 * added_tokens.json before it knows the defaults. */
static bool is_only_default(const tokenizer_settings *s, const char *content)
{
    bool is_default = false;
    for (size_t i = 0; i < COUNT_OF(special_keys); i++) {
        const char *key = special_keys[i];
        if (!text_equal(settings_special(s, key), content))
            continue;
        if (json_has(s->special_map, key) || json_has(s->config, key))
            return false;
        is_default = true;
    }
    return is_default;
}

/* A member of added_tokens_decoder ("7": {"content": "x"}) or of added_tokens.json ("x": 7). */
static added_token read_numbered(const adder *a, json object, json_member m, bool keyed_by_id)
{
    added_token read = {m.key};
    int64_t id = 0;
    if (keyed_by_id) {
        char *end = NULL;
        id = strtoll(m.key, &end, 10);
        id = end == m.key || *end ? -1 : id;
        read = added_token_read(m.value, false);
    } else {
        id = json_as_int(m.value, -1);
    }
    read.special |= map_get(&a->special_names, read.content) != NULL;
    if (!keyed_by_id)
        read.normalized = !read.special || is_only_default(a->settings, read.content);
    if (id < 0 || id > INT32_MAX)
        json_complain(object, ERROR_INPUT, "has no valid id for \"%s\"", read.content);
    read.id = (int32_t)id;
    return read;
}

/* added_tokens_decoder overrides the flags of tokenizer.json; the older added_tokens.json has none.
 */
static void add_numbered(adder *a, json object, bool keyed_by_id)
{
    ARRAY(added_token) list = {0};
    for (json_member m = json_first(object); m.key; m = json_next(m)) {
        if (!array_push(a->scratch, &list, read_numbered(a, object, m, keyed_by_id)))
            no_memory(a->err);
    }
    if (list.count > 0)
        qsort(list.items, list.count, sizeof(added_token), compare_ids);
    for (size_t i = 0; i < list.count; i++) {
        if (keyed_by_id)
            added_put(a->memory, a->added, a->vocabulary, list.items[i], a->err);
        else
            add_if_new(a, list.items[i]);
    }
}

bool settings_add_tokens(const tokenizer_settings *settings, arena *memory, added_tokens *added,
                         const vocabulary *v, error *err)
{
    arena scratch = {0};
    adder a = {memory, &scratch, added, v, .settings = settings, .err = err};
    for (size_t i = 0; i < COUNT_OF(special_keys); i++)
        note_special(&a, special_token(settings, special_keys[i]));
    note_specials(&a, json_get(settings->config, "additional_special_tokens"));
    note_specials(&a, json_get(settings->special_map, "additional_special_tokens"));
    note_specials(&a, json_get(settings->config, "extra_special_tokens"));
    note_placeholders(&a, settings);

    add_numbered(&a, json_get(settings->config, "added_tokens_decoder"), true);
    add_numbered(&a, settings->added_ids, false);
    for (size_t i = 0; i < a.specials.count; i++)
        add_if_new(&a, a.specials.items[i]);
    added->ignore_special = json_as_bool(json_get(settings->config, "split_special_tokens"), false);
    arena_free(&scratch);
    return !failed(err);
}

static bool is_kind(json stage, const char *type)
{
    return text_equal(json_as_string(json_get(stage, "type"), NULL), type);
}

static void override_normalizer(const tokenizer_settings *settings, json stage)
{
    json config = settings->config;
    json_put_bool(stage, "lowercase", json_as_bool(json_get(config, "do_lower_case"), true));
    if (!settings->family->keeps_chinese || !json_has(stage, "handle_chinese_chars"))
        json_put_bool(stage, "handle_chinese_chars",
                      json_as_bool(json_get(config, "tokenize_chinese_chars"), true));
    json strip = json_get(config, "strip_accents");
    if (json_present(strip))
        json_put_bool(stage, "strip_accents", json_as_bool(strip, false));
    else
        json_put_null(stage, "strip_accents");
}

void settings_override(const tokenizer_settings *settings, json description)
{
    const tokenizer_family *family = settings->family;
    json stage = json_get(description, "normalizer");
    if (family && family->recipe == RECIPE_WORDPIECE && is_kind(stage, "BertNormalizer"))
        override_normalizer(settings, stage);

    bool prefix_space = json_as_bool(json_get(settings->config, "add_prefix_space"), false);
    stage = json_get(description, "pre_tokenizer");
    if (!settings->bare && is_kind(stage, "ByteLevel"))
        json_put_bool(stage, "add_prefix_space", prefix_space);

    stage = json_get(description, "post_processor");
    if (family && family->layout == LAYOUT_ROBERTA &&
        (is_kind(stage, "RobertaProcessing") || is_kind(stage, "ByteLevel"))) {
        json_put_bool(stage, "trim_offsets",
                      json_as_bool(json_get(settings->config, "trim_offsets"), true));
        json_put_bool(stage, "add_prefix_space", prefix_space);
    }
}

size_t settings_max_length(const tokenizer_settings *settings)
{
    const char *key =
        json_has(settings->config, "model_max_length") ? "model_max_length" : "max_len";
    int64_t limit = json_as_int(json_get(settings->config, key), 0);
    return limit > 0 && limit < INT32_MAX ? (size_t)limit : 0; /* "no limit" is written as 1e30 */
}
