/* A byte that picks the tokenizer's class, and a SentencePiece model. */
#include "base/checked.h"
#include "tokenizing.h"

static const struct {
    const char *name, *settings;
} classes[] = {
    {"sentencepiece.bpe.model", "{\"tokenizer_class\": \"XLMRobertaTokenizer\"}"},
    {"sentencepiece.bpe.model", "{\"tokenizer_class\": \"CamembertTokenizer\"}"},
    {"spiece.model", "{\"tokenizer_class\": \"AlbertTokenizer\"}"},
    {"spm.model", "{\"tokenizer_class\": \"DebertaV2Tokenizer\"}"},
};

void fuzz_read(fuzz *f)
{
    if (f->size == 0)
        return;
    size_t choice = f->data[0] % COUNT_OF(classes);
    const char *settings = classes[choice].settings;
    fuzz_write(f, "tokenizer_config.json", settings, strlen(settings));
    fuzz_write(f, classes[choice].name, f->data + 1, f->size - 1);
    use_tokenizer(f, "the film 9,");
}
