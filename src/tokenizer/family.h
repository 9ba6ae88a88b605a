/* Transformers' tokenizer classes, and what each does by default. */
#pragma once

#include <stdbool.h>

/* How a class's tokenizer.json is made from its own files. */
typedef enum tokenizer_recipe {
    RECIPE_WORDPIECE,
    RECIPE_BYTE_LEVEL,
    RECIPE_ALBERT,
    RECIPE_CAMEMBERT,
    RECIPE_DEBERTA_V2,
    RECIPE_XLM_ROBERTA,
} tokenizer_recipe;

/* Where the special tokens go. */
typedef enum token_layout {
    LAYOUT_BERT,        /* [CLS] A [SEP] B [SEP], where the second text has type 1 */
    LAYOUT_MPNET,       /* likewise, with two separators between the texts */
    LAYOUT_XLM_ROBERTA, /* two separators, and only type 0 */
    LAYOUT_ROBERTA,     /* likewise, with trimmed offsets */
    LAYOUT_GPT2,        /* none, or only the first token */
} token_layout;

typedef struct special_names {
    const char *bos, *eos, *unk, *sep, *pad, *cls, *mask;
} special_names;

typedef struct tokenizer_family {
    const char *classes; /* between spaces, without "Tokenizer" and "Fast" */
    const char *model_types;
    const char *file; /* its vocabulary, if there is no tokenizer.json */
    tokenizer_recipe recipe;
    token_layout layout;
    special_names specials;
    bool mask_takes_space;
    bool normalizes_unknown; /* its unknown token is looked for in normalised text */
    bool keeps_chinese;      /* tokenize_chinese_chars does not override tokenizer.json */
} tokenizer_family;

/* Each is NULL if there is none. */
const tokenizer_family *family_of_class(const char *name);
const tokenizer_family *family_of_model_type(const char *name);
/* The most usual family with that vocabulary. */
const tokenizer_family *family_of_file(const char *name);

/* Whether it runs Python code that no tokenizer.json describes, even where one lies beside it. */
bool class_needs_python(const char *name);
bool model_type_needs_python(const char *name);

/* The kind of model in the family's tokenizer.json. */
const char *family_model_kind(const tokenizer_family *family);
