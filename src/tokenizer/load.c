/* From a checkpoint's files to a tokenizer. */
#include "base/checked.h"
#include "base/text.h"
#include "os/path.h"
#include "tokenizer/describe.h"
#include "tokenizer/files.h"
#include "tokenizer/stages.h"
#include "json/text_file.h"
#include "json/write.h"

typedef struct loader {
    arena *memory;
    arena scratch;
    tokenizer *t;
    tokenizer_settings settings;
    json description; /* tokenizer.json, or what stands in for it */
    bool from_json;
    error *err;
} loader;

static bool add_tokens(loader *l)
{
    const vocabulary *v = &l->t->model.vocabulary;
    json list = json_get(l->description, "added_tokens");
    for (size_t i = 0; i < json_count(list); i++)
        added_put(l->memory, &l->t->added, v, added_token_read(json_at(list, i), false), l->err);
    return settings_add_tokens(&l->settings, l->memory, &l->t->added, v, l->err);
}

static bool read_model(loader *l)
{
    json stage = json_need(l->description, "model");
    return !failed(l->err) && subword_read(l->memory, &l->t->model, stage, l->err);
}

static bool spells_nul(const char *text, size_t size)
{
    for (size_t i = 0; i + 6 <= size; i++) {
        if (text[i] == '\\' && memcmp(text + ++i, "u0000", 5) == 0)
            return true;
    }
    return false;
}

/* Version 2.0, which `tokenizers` 1.x writes, has a stage and a flag that 1.0 lacks. */
static bool check_format(json root, error *err)
{
    json version = json_get(root, "version");
    if (!text_in(json_as_string(version, "1.0"), TEXTS("1.0", "2.0")))
        json_complain(version, ERROR_UNSUPPORTED, "is %s, which is not supported",
                      json_as_string(version, ""));
    json stage = json_get(root, "piece_normalizer");
    if (json_present(stage))
        json_complain(stage, ERROR_UNSUPPORTED, "is not supported");
    json list = json_get(root, "added_tokens");
    for (size_t i = 0; i < json_count(list); i++) {
        if (json_as_bool(json_get(json_at(list, i), "control"), false))
            json_complain(json_at(list, i), ERROR_UNSUPPORTED,
                          "is a control token, which is not supported");
    }
    return !failed(err);
}

static json load_json(loader *l, const char *path)
{
    arena file_memory = {0};
    size_t size = 0;
    const char *text = text_file_load(&file_memory, path, &size, l->err);
    json root = text ? json_parse(&l->scratch, path, text, size, l->err) : (json){0};
    /* json-c ends a key at a NUL, which would give that piece's id to a shorter one. */
    if (text && spells_nul(text, size))
        error_set(l->err, ERROR_UNSUPPORTED, "%s has a piece with a NUL, which is not supported",
                  path);
    arena_free(&file_memory);
    return root;
}

static bool read_tokenizer_json(loader *l, const char *path)
{
    l->from_json = true;
    l->description = load_json(l, path);
    if (!read_model(l) || !check_format(l->description, l->err))
        return false;
    /* A model may have been trained with another family's tokenizer. */
    const tokenizer_family *family = l->settings.family;
    if (family && l->settings.guessed &&
        !text_equal(family_model_kind(family), l->t->model.kind->name))
        l->settings.family = NULL;
    return add_tokens(l);
}

static describer describer_of(loader *l, const char *path)
{
    return (describer){&l->scratch,  &l->settings, path, &l->t->model.vocabulary,
                       &l->t->added, l->err};
}

static bool read_vocab_txt(loader *l, const char *path)
{
    vocabulary *v = &l->t->model.vocabulary;
    if (!vocabulary_read_lines(l->memory, v, path, l->err))
        return false;
    /* Blank lines at the end take ids, unless they evidently came after the tokens were added. */
    if (settings_claim_id(&l->settings, vocabulary_filled_size(v)))
        vocabulary_drop_blank_end(v);
    if (!add_tokens(l))
        return false;
    describer d = describer_of(l, path);
    l->description = describe_wordpiece(&d);
    return read_model(l);
}

static bool read_vocab_json(loader *l, const char *path, const char *folder)
{
    const char *merges = path_join(&l->scratch, folder, "merges.txt");
    if (!merges)
        return fail_memory(l->err);
    if (!path_is_file(merges))
        return fail(l->err, ERROR_UNSUPPORTED, "%s is not supported without a merges.txt", path);
    json pieces = load_json(l, path);
    if (!vocabulary_read_object(l->memory, &l->t->model.vocabulary, pieces, l->err) ||
        !add_tokens(l))
        return false;
    describer d = describer_of(l, path);
    l->description = describe_byte_level(&d, merges);
    return read_model(l);
}

static bool read_sentencepiece(loader *l, const char *path)
{
    vocabulary *v = &l->t->model.vocabulary;
    sentencepiece model = {0};
    if (!sentencepiece_read(l->memory, &l->scratch, path, l->settings.family->recipe, v, &model,
                            l->err) ||
        !add_tokens(l))
        return false;
    for (size_t i = 0; i < model.reserved.count; i++) {
        if (!map_get(&l->t->added.by_content, model.reserved.items[i].content))
            added_put(l->memory, &l->t->added, v, model.reserved.items[i], l->err);
    }
    describer d = describer_of(l, path);
    l->description = describe_sentencepiece(&d, &model);
    return read_model(l);
}

static bool read_source(loader *l, const char *folder)
{
    const char *name = files_choose(&l->scratch, folder, &l->settings, l->err);
    const char *path = name ? path_join(&l->scratch, folder, name) : NULL;
    if (!path)
        return fail_memory(l->err); /* unless there is an error already */
    if (text_equal(name, "tokenizer.json"))
        return read_tokenizer_json(l, path);
    switch (l->settings.family->recipe) {
    case RECIPE_WORDPIECE:
        return read_vocab_txt(l, path);
    case RECIPE_BYTE_LEVEL:
        return read_vocab_json(l, path, folder);
    default:
        return read_sentencepiece(l, path);
    }
}

static bool read_stages(loader *l)
{
    tokenizer *t = l->t;
    json root = l->description;
    settings_override(&l->settings, root);
    return normalizer_read(l->memory, &t->normalizer, json_get(root, "normalizer"), l->err) &&
           pre_tokenizer_read(l->memory, &t->pre_tokenizer, json_get(root, "pre_tokenizer"),
                              l->err) &&
           post_processor_read(l->memory, &t->post, json_get(root, "post_processor"), l->err) &&
           added_finish(l->memory, &t->added, &t->normalizer, l->err);
}

static bool keep_description(loader *l)
{
    static const char *const keys[] = {"normalizer", "pre_tokenizer", "post_processor", "decoder"};
    json kept = json_new_object(&l->scratch, l->err);
    json_put_string(kept, "version", json_as_string(json_get(l->description, "version"), "1.0"));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_put(kept, keys[i], json_get(l->description, keys[i]));
    l->t->description = json_print(l->memory, kept, JSON_ONE_LINE);
    kept = json_new_object(&l->scratch, l->err);
    json_put(kept, "decoder", json_get(l->description, "decoder"));
    l->t->decoder = json_print(l->memory, kept, JSON_ONE_LINE);
    return !failed(l->err);
}

static int32_t id_of(const tokenizer *t, const char *piece)
{
    const added_token *added = map_get(&t->added.by_content, piece);
    return added ? added->id : trie_get(&t->model.vocabulary.ids, piece);
}

/* A tokenizer.json on its own names no roles, so there the usual spellings are tried. */
static int32_t find_mask(const loader *l)
{
    const char *stated = settings_special(&l->settings, "mask_token");
    if (stated)
        return id_of(l->t, stated);
    const added_token *usual = map_get(&l->t->added.by_content, "[MASK]");
    usual = usual ? usual : map_get(&l->t->added.by_content, "<mask>");
    return usual && usual->special ? usual->id : -1;
}

/* The padding and truncation of tokenizer.json are not applied; they only supply defaults. */
static bool read_limits(loader *l)
{
    tokenizer *t = l->t;
    t->max_length = settings_max_length(&l->settings);

    json side = json_get(l->settings.config, "truncation_side");
    if (!json_present(side))
        side = json_get(json_get(l->description, "truncation"), "direction");
    const char *name = json_as_string(side, "right");
    t->truncate_left = text_in(name, TEXTS("left", "Left"));
    if (!t->truncate_left && !text_in(name, TEXTS("right", "Right")))
        json_complain(side, ERROR_INPUT, "should be \"left\" or \"right\", not \"%s\"", name);

    const char *pad = settings_special(&l->settings, "pad_token");
    if (!pad)
        pad = json_as_string(json_get(json_get(l->description, "padding"), "pad_token"), "");
    t->pad_id = id_of(t, pad);
    t->mask_id = find_mask(l);
    return !failed(l->err);
}

static size_t size_with_slots(size_t size, const slot_list *slots)
{
    for (size_t i = 0; i < slots->count; i++)
        size = max_size(size, (size_t)slots->items[i].id + 1);
    return size;
}

/* BERT's pre-tokenizer never leads to a blank piece, so blank lines at the end do not count. */
static size_t count_ids(const loader *l)
{
    const tokenizer *t = l->t;
    const vocabulary *v = &t->model.vocabulary;
    size_t size = l->from_json ? v->size : vocabulary_filled_size(v);
    for (size_t i = 0; i < t->added.list.count; i++)
        size = max_size(size, (size_t)t->added.list.items[i]->id + 1);
    return size_with_slots(size_with_slots(size, &t->post.single), &t->post.pair);
}

tokenizer *tokenizer_load(arena *memory, const char *folder, error *err)
{
    loader l = {memory, .t = arena_new(memory, tokenizer, 1), .err = err};
    if (!l.t)
        return no_memory(err);
    bool ok = read_source(&l, folder) && read_stages(&l) && keep_description(&l) && read_limits(&l);
    arena_free(&l.scratch);
    if (!ok)
        return NULL;
    l.t->size = count_ids(&l);
    return l.t;
}
