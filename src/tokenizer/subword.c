#include "tokenizer/subword.h"

#include "tokenizer/kind.h"

static const subword_kind kinds[] = {
    {"WordPiece", wordpiece_read, wordpiece_cut, wordpiece_write},
};

/* Early files, BERT's own among them, do not name the kind. */
static const char *guess_kind(json stage)
{
    if (json_has(stage, "max_input_chars_per_word"))
        return "WordPiece";
    if (json_has(stage, "merges"))
        return "BPE";
    return json_kind_of(json_need(stage, "vocab")) == JSON_ARRAY ? "Unigram" : "WordLevel";
}

bool subword_read(arena *memory, subword_model *model, json stage, error *err)
{
    const char *name = json_as_string(json_get(stage, "type"), NULL);
    model->kind = kind_named(kinds, stage, name ? name : guess_kind(stage));
    return model->kind && !failed(err) && model->kind->read(memory, model, stage, err);
}
