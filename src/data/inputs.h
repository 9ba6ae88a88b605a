/* Texts to feed a model, from a user's file or built in. docs/sample-files.md has the formats. */
#pragma once

#include "data/samples.h"
#include "tokenizer/tokenizer.h"

typedef struct tagged_word {
    size_t start, end; /* bytes of the row's text */
    const char *tag;   /* "B-PER", or a number as text */
} tagged_word;

typedef enum gold_kind { GOLD_LABEL, GOLD_LABEL_LIST, GOLD_ANSWERS, GOLD_TAGS } gold_kind;

/* What a file says is right for a row. */
typedef struct gold {
    gold_kind kind;
    /* One label; or any number of labels or of answers, perhaps none. A label is a name, or a
     * number with a decimal point, without spaces around it. */
    string_list texts;
    ARRAY(tagged_word) words; /* for GOLD_TAGS */
} gold;

/* Both texts are followed by a NUL. */
typedef struct text_input {
    text_span text;
    text_span pair; /* NULL bytes for a single text */
    /* Where it stands in its file, for messages: "line" 7 or "row" 7, from 1. */
    const char *unit;
    size_t number;
    const gold *gold; /* NULL unless it was wanted */
} text_input;

typedef ARRAY(text_input) input_list;

/* Each name may be NULL, for the column with a usual name. */
typedef struct text_columns {
    const char *text; /* "A,B" names the pair too */
    const char *pair;
    const char *label;
    bool wants_gold;        /* then a row without any is an error */
    bool names_files;       /* the texts are paths */
    bool wants_transcripts; /* as the gold */
} text_columns;

bool inputs_from_samples(arena *memory, sample_list samples, input_list *inputs, error *err);

/* Reads a file of samples, which must hold at least one. `columns` may be NULL. */
bool inputs_load(arena *memory, const char *path, const text_columns *columns, input_list *inputs,
                 error *err);
