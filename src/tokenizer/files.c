#include "tokenizer/files.h"

#include "base/checked.h"
#include "base/text.h"
#include "os/file.h"
#include "os/path.h"
#include "tokenizer/tokenizer.h"

/* What classes keep in place of a tokenizer.json, whether or not they can be run here. */
static const struct vocabulary_file {
    const char *name;
    const char *companions[5];
} vocabularies[] = {
    {"vocab.txt", {"bpe.codes", "emoji.json", "word_shape.json", "word_pronunciation.json"}},
    {"vocab.json", {"merges.txt", "entity_vocab.json"}},
    {"sentencepiece.bpe.model", {"dict.txt", "entity_vocab.json"}},
    {"spm.model"},
    {"spiece.model"},
    {"sentencepiece.model"},
    {"tokenizer.model"},
    {"prophetnet.tokenizer"},
};

typedef struct gatherer {
    arena *memory;
    file_finder *find;
    void *context;
    string_list *names;
    error *err;
} gatherer;

static bool gather(const gatherer *g, const char *name)
{
    for (size_t i = 0; i < g->names->count; i++) {
        if (text_equal(g->names->items[i], name))
            return true;
    }
    bool found = false;
    if (failed(g->err) || !g->find(g->context, name, &found, g->err) || !found)
        return false;
    return array_push(g->memory, g->names, name) || fail_memory(g->err);
}

/* All of them, since only the class says which count. */
static bool gather_vocabularies(const gatherer *g)
{
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(vocabularies); i++) {
        if (!gather(g, vocabularies[i].name))
            continue;
        any = true;
        for (const char *const *name = vocabularies[i].companions; *name; name++)
            gather(g, *name);
    }
    return any;
}

bool tokenizer_gather(arena *memory, file_finder *find, void *context, string_list *names,
                      bool *complete, error *err)
{
    gatherer g = {memory, find, context, names, err};
    *complete = gather(&g, "tokenizer.json");
    /* BERTweet and PhoBERT come with a tokenizer.json that their classes do not read. */
    if (!*complete || gather(&g, "bpe.codes"))
        *complete |= gather_vocabularies(&g);
    gather(&g, "tokenizer_config.json");
    gather(&g, "special_tokens_map.json");
    gather(&g, "added_tokens.json");
    return !failed(err);
}

typedef struct chooser {
    arena *scratch;
    const char *folder;
    const char *found; /* the first vocabulary in the folder */
    bool has_json;
    tokenizer_settings *settings;
    error *err;
} chooser;

static bool has(const chooser *c, const char *name)
{
    const char *path = path_join(c->scratch, c->folder, name);
    return path ? path_is_file(path) : fail_memory(c->err);
}

static void choose_by_class(const chooser *c, json stated)
{
    const char *name = json_as_string(stated, "");
    const tokenizer_family *family = c->settings->family = family_of_class(name);
    bool custom = json_present(json_get(c->settings->config, "auto_map"));
    if (!family && (custom || class_needs_python(name)))
        json_complain(stated, ERROR_UNSUPPORTED, "is %s, which is not supported", name);
    else if (!family && !c->has_json)
        json_complain(stated, ERROR_UNSUPPORTED,
                      "is %s, which is not supported without a tokenizer.json", name);
    else if (!c->has_json && !has(c, family->file))
        json_complain(stated, ERROR_UNSUPPORTED, "is %s, which reads %s, but there is only %s",
                      name, family->file, c->found);
}

/* With no class, the files decide. The model's type only chooses among the classes that could have
 * written them, or shows that a class which is not known here did. */
static void choose_by_files(const chooser *c, json model_type)
{
    const char *name = json_as_string(model_type, NULL);
    const tokenizer_family *own = name ? family_of_model_type(name) : NULL;
    c->settings->guessed = true;
    if (name && !own && (!c->has_json || model_type_needs_python(name)))
        json_complain(model_type, ERROR_UNSUPPORTED,
                      "is %s, whose own tokenizer is not supported\nIf the model uses BERT's, set "
                      "\"tokenizer_class\": \"BertTokenizer\" in tokenizer_config.json.",
                      name);
    else if (has(c, "bpe.codes"))
        error_set(c->err, ERROR_UNSUPPORTED,
                  "%s has a bpe.codes, whose tokenizer (BERTweet's or PhoBERT's) is not supported",
                  c->folder);
    c->settings->family =
        c->has_json || (own && has(c, own->file)) ? own : family_of_file(c->found);
    if (!c->has_json && !c->settings->family)
        error_set(c->err, ERROR_UNSUPPORTED, "%s in %s is not supported without a tokenizer.json",
                  c->found, c->folder);
}

const char *files_choose(arena *scratch, const char *folder, tokenizer_settings *settings,
                         error *err)
{
    chooser c = {scratch, folder, .settings = settings, .err = err};
    c.has_json = has(&c, "tokenizer.json");
    for (size_t i = 0; !c.found && i < COUNT_OF(vocabularies); i++)
        c.found = has(&c, vocabularies[i].name) ? vocabularies[i].name : NULL;
    if (!c.has_json && !c.found)
        error_set(err, ERROR_NOT_FOUND,
                  "%s has no tokenizer: no tokenizer.json, vocab.txt, vocab.json or SentencePiece "
                  "model is there\nSave the tokenizer beside the model, with its save_pretrained.",
                  folder);
    if (failed(err) || !settings_read(scratch, folder, settings, err))
        return NULL;

    json stated = json_get(settings->config, "tokenizer_class");
    json model = {0};
    if (!json_present(stated)) {
        model = json_load_optional(scratch, folder, "config.json", err);
        stated = json_get(model, "tokenizer_class");
    }
    json model_type = json_get(model, "model_type");
    settings->bare = c.has_json && !json_present(settings->config) && !json_present(stated) &&
                     !json_present(model_type);
    if (json_present(stated))
        choose_by_class(&c, stated);
    else
        choose_by_files(&c, model_type);
    if (failed(err))
        return NULL;
    return c.has_json ? "tokenizer.json" : settings->family->file;
}

/* Special tokens are listed at the start of a tokenizer.json, before the vocabulary. */
static bool starts_by_naming(arena *scratch, const char *folder, const char *piece, error *err)
{
    enum { START = 64 * 1024 };
    const char *path = path_join(scratch, folder, "tokenizer.json");
    const file *opened = path ? file_open(scratch, path, err) : NULL;
    const char *quoted = arena_printf(scratch, "\"%s\"", piece);
    char *start = arena_new(scratch, char, START + 1);
    return opened && quoted && start &&
           file_read(opened, 0, start, min_size(opened->size, START), err) && strstr(start, quoted);
}

const char *tokenizer_peek_pad_token(arena *memory, const char *folder)
{
    arena scratch = {0};
    error ignored = {0};
    tokenizer_settings settings = {0};
    const char *source = files_choose(&scratch, folder, &settings, &ignored);
    const char *pad = source ? settings_special(&settings, "pad_token") : NULL;
    /* A model may have been trained with another family's tokenizer. */
    if (pad && settings.guessed && text_equal(source, "tokenizer.json") &&
        !starts_by_naming(&scratch, folder, pad, &ignored))
        pad = NULL;
    pad = pad ? arena_strdup(memory, pad) : NULL;
    arena_free(&scratch);
    return pad;
}
