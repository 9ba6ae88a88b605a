#include "tokenizer/subword.h"

#include "tokenizer/kind.h"

static const subword_kind kinds[] = {
    {"BPE", bpe_read, bpe_cut, bpe_write},
    {"Unigram", unigram_read, unigram_cut, unigram_write},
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

void subword_write_text(buffer *out, const char *key, const char *text)
{
    if (!text)
        return;
    buffer_printf(out, "    \"%s\": \"", key);
    vocabulary_write_escaped(text, out);
    buffer_printf(out, "\",\n");
}

void subword_write(const subword_model *model, buffer *out)
{
    buffer_printf(out, "{\n");
    subword_write_text(out, "type", model->kind->name);
    model->kind->write(model, out);
    buffer_printf(out, "\n  }");
}
