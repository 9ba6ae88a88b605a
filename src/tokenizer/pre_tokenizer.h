/* Pre-tokenizers cut text into words. Each step hands its words to the next as it finds them, so
 * no list of words is ever held, and a step may hand on letters of its own making. */
#pragma once

#include "tokenizer/unicode.h"
#include "json/json.h"

/* Gets each word, in order and never empty. False stops the work. */
typedef bool word_taker(void *context, letters word);

/* What becomes of a letter that a step splits at. */
typedef enum delimiter_rule {
    DELIMITER_REMOVED,
    DELIMITER_ISOLATED,
    DELIMITER_ENDS_WORD,
    DELIMITER_STARTS_WORD,
    DELIMITER_RUNS, /* neighbouring delimiters make one word */
} delimiter_rule;

struct word_flow;

typedef struct pre_tokenizer_step {
    bool (*split)(const struct word_flow *flow, const struct pre_tokenizer_step *step,
                  letters text);
    uint32_t delimiters; /* a trait */
    delimiter_rule rule;
} pre_tokenizer_step;

/* Start from {0}, which takes the whole text for one word. */
typedef ARRAY(pre_tokenizer_step) pre_tokenizer;

bool pre_tokenizer_read(arena *memory, pre_tokenizer *steps, json stage, error *err);

bool pre_tokenizer_apply(const pre_tokenizer *steps, letters text, word_taker *take, void *context);
