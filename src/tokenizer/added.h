/* Added tokens, such as [SEP]: found in the text before the other stages can take them apart. */
#pragma once

#include "base/map.h"
#include "tokenizer/normalizer.h"
#include "tokenizer/vocabulary.h"

typedef struct added_token {
    const char *content;
    int32_t id;
    bool special;
    bool normalized;     /* looked for in normalised text rather than the caller's */
    bool single_word;    /* not inside a word */
    bool lstrip, rstrip; /* takes the spaces beside it */
} added_token;

/* Start from {0}, in the arena that tokens are put into. */
typedef struct added_tokens {
    ARRAY(added_token *) list;
    map by_content;
    string_list beyond;   /* those that the vocabulary lacks, in the order of their ids */
    bool ignore_special;  /* special tokens in a text are only text */
    trie raw, normalized; /* to places in `list` */
} added_tokens;

/* Reads a string, or an object with "content" and flags. `special` is that flag's default. The
 * content still belongs to the document. */
added_token added_token_read(json value, bool special);

/* Adds a token, or replaces the flags of the one with that content. As in the `tokenizers`
 * package, its id is the vocabulary's or else the next free one, whatever a file says. */
bool added_put(arena *memory, added_tokens *added, const vocabulary *v, added_token wanted,
               error *err);

/* What is looked for in the text, raw or normalised. NULL on failure. */
const char *added_key(arena *scratch, const added_token *one, const normalizer *steps, error *err);

/* Call once, after the last added_put. */
bool added_finish(arena *memory, added_tokens *added, const normalizer *steps, error *err);

/* Appends tokenizer.json's "added_tokens" to a list. */
void added_write(const added_tokens *added, json list);

/* Gets the parts of a text in order, none empty. `found` is NULL for the text between tokens, whose
 * letters the taker may overwrite. */
typedef bool part_taker(void *context, letters part, const added_token *found);

bool added_split(const added_tokens *added, bool normalized, letters text, part_taker *take,
                 void *context);
