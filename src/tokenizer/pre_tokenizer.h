/* Pre-tokenizers cut text into words. Each step hands its words to the next as it finds them, so
 * no list of words is ever held, and a step may hand on letters of its own making. */
#pragma once

#include "tokenizer/pattern.h"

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

/* Which of the texts that a step gets should start with its mark. */
typedef enum prefix_rule { PREFIX_NEVER, PREFIX_FIRST, PREFIX_ALWAYS } prefix_rule;

struct word_flow;

typedef struct pre_tokenizer_step {
    bool (*split)(struct word_flow *flow, const struct pre_tokenizer_step *step, letters text);
    uint32_t delimiters; /* a trait */
    delimiter_rule rule;
    const pattern *pattern;
    bool inverted; /* the delimiters are what the pattern does not match */
    letter mark;   /* what stands for a space */
    prefix_rule prefix;
    bool whole; /* it rewrites the text, but does not cut it */
} pre_tokenizer_step;

/* Start from {0}, which takes the whole text for one word. */
typedef ARRAY(pre_tokenizer_step) pre_tokenizer;

bool pre_tokenizer_read(arena *memory, pre_tokenizer *steps, json stage, error *err);

typedef enum split_action {
    SPLIT_AT_TRAIT,
    SPLIT_AT_LETTER, /* which is `mark` */
    SPLIT_AT_PATTERN,
    SPLIT_METASPACE,
    SPLIT_BYTE_LEVEL,
} split_action;

split_action pre_tokenizer_step_action(const pre_tokenizer_step *step);

/* What tokenizer.json calls it, or the kinds that it may have come from. */
const char *pre_tokenizer_step_name(const pre_tokenizer_step *step);

/* False with `err` unset when memory runs out. */
bool pre_tokenizer_apply(const pre_tokenizer *steps, arena *scratch, letters text, word_taker *take,
                         void *context, error *err);
