#include "tokenizer/describe.h"

#include <string.h>

#include "json/write.h"

static json put_stage(json root, const char *key, const char *type)
{
    json stage = json_put_object(root, key);
    json_put_string(stage, "type", type);
    return stage;
}

static void put_slot(json list, const char *kind, const char *name, int type_id)
{
    json slot = json_put_object(json_put_object(list, NULL), kind);
    json_put_string(slot, "id", name);
    json_put_int(slot, "type_id", type_id);
}

static void put_special(json specials, const added_token *special)
{
    json entry = json_put_object(specials, special->content);
    json_put_string(entry, "id", special->content);
    json_put_int(json_put_array(entry, "ids"), NULL, special->id);
    json_put_string(json_put_array(entry, "tokens"), NULL, special->content);
}

static void put_template(json root, const added_token *cls, const added_token *sep,
                         token_layout layout)
{
    json stage = put_stage(root, "post_processor", "TemplateProcessing");
    json list = {0};
    for (int paired = 0; paired <= 1; paired++) {
        list = json_put_array(stage, paired ? "pair" : "single");
        put_slot(list, "SpecialToken", cls->content, 0);
        put_slot(list, "Sequence", "A", 0);
        if (sep)
            put_slot(list, "SpecialToken", sep->content, 0);
    }
    int second_type = layout != LAYOUT_XLM_ROBERTA;
    if (sep && layout != LAYOUT_BERT)
        put_slot(list, "SpecialToken", sep->content, 0);
    put_slot(list, "Sequence", "B", second_type);
    json specials = json_put_object(stage, "special_tokens");
    put_special(specials, cls);
    if (sep) {
        put_slot(list, "SpecialToken", sep->content, second_type);
        put_special(specials, sep);
    }
}

static bool setting(const describer *d, const char *key, bool fallback)
{
    return json_as_bool(json_get(d->settings->config, key), fallback);
}

static const added_token *need_special(const describer *d, const char *key)
{
    const char *content = settings_special(d->settings, key);
    if (!content)
        error_set(d->err, ERROR_INPUT, "the settings beside %s give no %s", d->path, key);
    else if (d->settings->guessed && d->settings->family->recipe != RECIPE_WORDPIECE &&
             trie_get(&d->v->ids, content) < 0)
        error_set(d->err, ERROR_UNSUPPORTED,
                  "%s has no piece \"%s\", so its class is not the usual one\nName it as "
                  "\"tokenizer_class\" in tokenizer_config.json.",
                  d->path, content);
    return content ? map_get(&d->added->by_content, content) : NULL;
}

static void put_byte_level(json root, const char *key, bool prefix_space, bool trim)
{
    json stage = put_stage(root, key, "ByteLevel");
    json_put_bool(stage, "add_prefix_space", prefix_space);
    json_put_bool(stage, "trim_offsets", trim);
}

static void put_pair(json stage, const char *key, const added_token *special)
{
    json both = json_put_array(stage, key);
    json_put_string(both, NULL, special->content);
    json_put_int(both, NULL, special->id);
}

static void put_post_processor(const describer *d, json root)
{
    token_layout layout = d->settings->family->layout;
    if (layout == LAYOUT_GPT2 && !setting(d, "add_bos_token", false)) {
        put_byte_level(root, "post_processor", true, false);
        return;
    }
    const added_token *cls = need_special(d, layout == LAYOUT_GPT2 ? "bos_token" : "cls_token");
    const added_token *sep = layout == LAYOUT_GPT2 ? NULL : need_special(d, "sep_token");
    if (cls && sep && layout == LAYOUT_ROBERTA) {
        json stage = put_stage(root, "post_processor", "RobertaProcessing");
        put_pair(stage, "sep", sep);
        put_pair(stage, "cls", cls);
    } else if (cls) {
        put_template(root, cls, sep, layout);
    }
}

/* Switches that also override a tokenizer.json are left to settings_override. */
json describe_wordpiece(const describer *d)
{
    const added_token *unk = need_special(d, "unk_token");
    json root = json_new_object(d->scratch, d->err);
    put_post_processor(d, root);
    if (!unk || trie_get(&d->v->ids, unk->content) < 0) {
        error_set(
            d->err, ERROR_INPUT,
            "%s has no line \"%s\", the piece for unknown words\nEach line should hold one "
            "piece and nothing else. \"unk_token\" in tokenizer_config.json can name another.",
            d->path, unk ? unk->content : "");
        return (json){0};
    }
    json_put_bool(put_stage(root, "normalizer", "BertNormalizer"), "clean_text", true);
    put_stage(root, "pre_tokenizer", "BertPreTokenizer");
    json decoder = put_stage(root, "decoder", "WordPiece");
    json_put_string(decoder, "prefix", "##");
    json_put_bool(decoder, "cleanup", true);
    json_put_string(put_stage(root, "model", "WordPiece"), "unk_token", unk->content);
    return root;
}

/* A rule on each line. Transformers keeps the first of two equal ones. */
static void put_merges(const describer *d, json list, char *text)
{
    map seen = {0};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        for (char *end = strchr(line, '\0'); end > line && strchr(" \t", end[-1]);)
            *--end = '\0';
        if (*line == '\0' || map_get(&seen, line))
            continue;
        json_put_string(list, NULL, line);
        if (!map_put(d->scratch, &seen, line, line))
            no_memory(d->err);
    }
}

json describe_byte_level(const describer *d, const char *merges_path)
{
    char *merges = vocabulary_load_text(d->scratch, merges_path, d->err);
    json root = json_new_object(d->scratch, d->err);
    if (!merges || failed(d->err))
        return (json){0};
    root.document->name = merges_path;
    put_byte_level(root, "pre_tokenizer", false, true);
    put_post_processor(d, root);
    put_byte_level(root, "decoder", true, true);
    put_merges(d, json_put_array(put_stage(root, "model", "BPE"), "merges"), merges);
    return root;
}

#define SPACE_MARK "\xE2\x96\x81" /* U+2581 */

static void put_replace(json list, const char *kind, const char *old, const char *new)
{
    json stage = put_stage(list, NULL, "Replace");
    json_put_string(json_put_object(stage, "pattern"), kind, old);
    json_put_string(stage, "content", new);
}

static void put_strip(json list, bool left)
{
    json stage = put_stage(list, NULL, "Strip");
    json_put_bool(stage, "strip_left", left);
    json_put_bool(stage, "strip_right", true);
}

static void put_normalizers(const describer *d, json list, const char *table)
{
    tokenizer_recipe recipe = d->settings->family->recipe;
    bool fairseq = recipe == RECIPE_XLM_ROBERTA || recipe == RECIPE_CAMEMBERT;
    if (recipe == RECIPE_ALBERT) {
        put_replace(list, "String", "``", "\"");
        put_replace(list, "String", "''", "\"");
    }
    if (recipe == RECIPE_ALBERT && !setting(d, "keep_accents", false)) {
        put_stage(list, NULL, "NFKD");
        put_stage(list, NULL, "StripAccents");
    }
    if (!fairseq && setting(d, "do_lower_case", recipe == RECIPE_ALBERT))
        put_stage(list, NULL, "Lowercase");
    if (recipe == RECIPE_DEBERTA_V2)
        put_strip(list, true);
    if (table)
        json_put_string(put_stage(list, NULL, "Precompiled"), "precompiled_charsmap", table);
    if (fairseq)
        put_strip(list, false);
    put_replace(list, "Regex", " {2,}", fairseq ? SPACE_MARK : " ");
}

static void put_metaspace(json parent, const char *key)
{
    json stage = put_stage(parent, key, "Metaspace");
    json_put_string(stage, "replacement", SPACE_MARK);
    json_put_string(stage, "prepend_scheme", "always");
    json_put_bool(stage, "split", true);
}

json describe_sentencepiece(const describer *d, const sentencepiece *model)
{
    json root = json_new_object(d->scratch, d->err);
    if (failed(d->err))
        return (json){0};
    root.document->name = d->path;
    json normalizers = json_put_array(put_stage(root, "normalizer", "Sequence"), "normalizers");
    put_normalizers(d, normalizers, model->charsmap);
    if (d->settings->family->recipe == RECIPE_DEBERTA_V2) {
        json list = json_put_array(put_stage(root, "pre_tokenizer", "Sequence"), "pretokenizers");
        if (setting(d, "split_by_punct", false))
            json_put_string(put_stage(list, NULL, "Punctuation"), "behavior", "Isolated");
        put_metaspace(list, NULL);
    } else {
        put_metaspace(root, "pre_tokenizer");
    }
    put_post_processor(d, root);
    put_metaspace(root, "decoder");
    json_put_int(put_stage(root, "model", "Unigram"), "unk_id", model->unknown);
    return root;
}
