#include "tokenizer/family.h"

#include "base/checked.h"
#include "base/text.h"

#define FAIRSEQ_NAMES                                            \
    {                                                            \
        "<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>" \
    }
#define DEBERTA_NAMES                                                  \
    {                                                                  \
        "[CLS]", "[SEP]", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]" \
    }

/* Of those that share a file, the most usual comes first. */
static const tokenizer_family families[] = {
    {"Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder DPRReader Electra LayoutLM "
     "Lxmert MobileBert Realm RetriBert SqueezeBert",
     "bert convbert distilbert dpr electra ernie layoutlm lxmert megatron-bert mobilebert nezha "
     "qdqbert realm retribert squeezebert",
     "vocab.txt", RECIPE_WORDPIECE, LAYOUT_BERT,
     .specials = {NULL, NULL, "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"}},
    {"MPNet", "mpnet", "vocab.txt", RECIPE_WORDPIECE, LAYOUT_MPNET,
     .specials = {"<s>", "</s>", "[UNK]", "</s>", "<pad>", "<s>", "<mask>"},
     .mask_takes_space = true, .keeps_chinese = true},
    {"Roberta Bart Longformer", "roberta bart data2vec-text ibert longformer roberta-prelayernorm",
     "vocab.json", RECIPE_BYTE_LEVEL, LAYOUT_ROBERTA, FAIRSEQ_NAMES, .mask_takes_space = true},
    {"Deberta", "deberta", "vocab.json", RECIPE_BYTE_LEVEL, LAYOUT_BERT, DEBERTA_NAMES,
     .mask_takes_space = true},
    {"GPT2", "gpt2", "vocab.json", RECIPE_BYTE_LEVEL, LAYOUT_GPT2,
     .specials = {"<|endoftext|>", "<|endoftext|>", "<|endoftext|>"}},
    {"XLMRoberta", "xlm-roberta xlm-roberta-xl xmod", "sentencepiece.bpe.model", RECIPE_XLM_ROBERTA,
     LAYOUT_XLM_ROBERTA, FAIRSEQ_NAMES, .mask_takes_space = true},
    {"Camembert", "camembert", "sentencepiece.bpe.model", RECIPE_CAMEMBERT, LAYOUT_XLM_ROBERTA,
     FAIRSEQ_NAMES, .mask_takes_space = true},
    {"DebertaV2", "deberta-v2", "spm.model", RECIPE_DEBERTA_V2, LAYOUT_BERT, DEBERTA_NAMES,
     .normalizes_unknown = true},
    {"Albert", "albert", "spiece.model", RECIPE_ALBERT, LAYOUT_BERT,
     .specials = {"[CLS]", "[SEP]", "<unk>", "[SEP]", "<pad>", "[CLS]", "[MASK]"},
     .mask_takes_space = true},
};

static const char python_classes[] =
    "Bartpho BertJapanese Bertweet CpmAnt Esm Flaubert Luke MLuke Phobert ProphetNet RoCBert "
    "RoFormer Tapas XLM";
static const char python_types[] =
    "cpmant esm flaubert luke prophetnet roc_bert roformer tapas xlm";

/* Whether `name` is one of the words followed by one of the endings. */
static bool listed(const char *name, const char *words, const char *const *endings)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (strncmp(name, words, length) == 0 && text_in(name + length, endings))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static bool class_in(const char *name, const char *stems)
{
    return listed(name, stems, TEXTS("Tokenizer", "TokenizerFast"));
}

const tokenizer_family *family_of_class(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (class_in(name, families[i].classes))
            return &families[i];
    }
    return NULL;
}

const tokenizer_family *family_of_model_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (listed(name, families[i].model_types, TEXTS("")))
            return &families[i];
    }
    return NULL;
}

const tokenizer_family *family_of_file(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (text_equal(name, families[i].file))
            return &families[i];
    }
    return NULL;
}

bool class_needs_python(const char *name)
{
    return class_in(name, python_classes);
}

bool model_type_needs_python(const char *name)
{
    return listed(name, python_types, TEXTS(""));
}

const char *family_model_kind(const tokenizer_family *family)
{
    if (family->recipe == RECIPE_WORDPIECE)
        return "WordPiece";
    return family->recipe == RECIPE_BYTE_LEVEL ? "BPE" : "Unigram";
}
