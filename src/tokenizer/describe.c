#include "tokenizer/describe.h"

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
                         bool two_separators)
{
    json stage = put_stage(root, "post_processor", "TemplateProcessing");
    json list = {0};
    for (int paired = 0; paired <= 1; paired++) {
        list = json_put_array(stage, paired ? "pair" : "single");
        put_slot(list, "SpecialToken", cls->content, 0);
        put_slot(list, "Sequence", "A", 0);
        put_slot(list, "SpecialToken", sep->content, 0);
    }
    if (two_separators)
        put_slot(list, "SpecialToken", sep->content, 0);
    put_slot(list, "Sequence", "B", 1);
    put_slot(list, "SpecialToken", sep->content, 1);

    json specials = json_put_object(stage, "special_tokens");
    put_special(specials, cls);
    put_special(specials, sep);
}

static const added_token *need_special(const tokenizer_settings *settings, const char *key,
                                       const char *path, const added_tokens *added, error *err)
{
    const char *content = settings_special(settings, key);
    if (!content)
        error_set(err, ERROR_INPUT, "the settings beside %s give no %s", path, key);
    return content ? map_get(&added->by_content, content) : NULL;
}

json describe_wordpiece(arena *scratch, const tokenizer_settings *settings, const char *path,
                        const vocabulary *v, const added_tokens *added, error *err)
{
    const added_token *unk = need_special(settings, "unk_token", path, added, err);
    const added_token *cls = need_special(settings, "cls_token", path, added, err);
    const added_token *sep = need_special(settings, "sep_token", path, added, err);
    if (!unk || !cls || !sep)
        return (json){0};
    if (trie_get(&v->ids, unk->content) < 0) {
        error_set(
            err, ERROR_INPUT,
            "%s has no line \"%s\", the piece for unknown words\nEach line should hold one "
            "piece and nothing else. \"unk_token\" in tokenizer_config.json can name another.",
            path, unk->content);
        return (json){0};
    }
    json root = json_new_object(scratch, err);
    json_put_bool(put_stage(root, "normalizer", "BertNormalizer"), "clean_text", true);
    put_stage(root, "pre_tokenizer", "BertPreTokenizer");
    put_template(root, cls, sep, settings->family->two_separators);
    json decoder = put_stage(root, "decoder", "WordPiece");
    json_put_string(decoder, "prefix", "##");
    json_put_bool(decoder, "cleanup", true);
    json_put_string(put_stage(root, "model", "WordPiece"), "unk_token", unk->content);
    return root;
}
