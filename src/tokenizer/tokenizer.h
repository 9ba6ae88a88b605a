/* Text to token ids, as the `tokenizers` package does it. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Freed with its arena. Once loaded, any number of threads may use it. */
typedef struct tokenizer tokenizer;

/* Brings `name` into the checkpoint's folder if it can be had, and says whether it is there. */
typedef bool file_finder(void *context, const char *name, bool *found, error *err);

/* Asks `find` for the files that make up a checkpoint's tokenizer, and no others, and lists those
 * that exist. `*complete` says whether they include a vocabulary. */
bool tokenizer_gather(arena *memory, file_finder *find, void *context, string_list *names,
                      bool *complete, error *err);

/* Reads a checkpoint's folder. A kind of tokenizer that is not implemented is ERROR_UNSUPPORTED,
 * and a folder without one ERROR_NOT_FOUND. */
tokenizer *tokenizer_load(arena *memory, const char *folder, error *err);

/* How a folder's tokenizer spells its padding, found without loading the vocabulary, which takes
 * far more memory than a quick conversion does. NULL if that does not tell. */
const char *tokenizer_peek_pad_token(arena *memory, const char *folder);

/* Writes a tokenizer.json for the `tokenizers` package. */
bool tokenizer_save(const tokenizer *t, const char *path, error *err);

/* One more than the largest id. */
size_t tokenizer_size(const tokenizer *t);
/* Each is -1 if there is none. */
int32_t tokenizer_pad_id(const tokenizer *t);
int32_t tokenizer_mask_id(const tokenizer *t);
/* The limit that the tokenizer's files state; 0 if they state none. */
size_t tokenizer_max_length(const tokenizer *t);
/* The vocabulary's spelling of an id; NULL if it has none. */
const char *tokenizer_piece(const tokenizer *t, int32_t id);

/* The text that `ids` spell, as the `tokenizers` package decodes it. Ids without a piece are left
 * out; broken UTF-8 and NULs become U+FFFD. A decoder that is not implemented is an
 * ERROR_UNSUPPORTED here, and nowhere else. */
const char *tokenizer_decode(const tokenizer *t, arena *memory, const int32_t *ids, size_t count,
                             bool skip_special, error *err);

/* Tokenizing takes about a hundred bytes for each of the text's. */
enum { LONGEST_TEXT_MIB = 16 };

typedef struct text_span {
    const char *bytes; /* NULL for no text; may hold NULs */
    size_t length;
} text_span;

typedef struct token {
    int32_t id;
    int32_t type_id;
    int32_t sequence; /* 0 for the text, 1 for its pair, -1 for a token that the template adds */
    int32_t word;     /* which word of its sequence; -1 for a token that the template adds */
    size_t from, to;  /* bytes of its sequence's text */
} token;

typedef struct token_list {
    token *items;
    size_t count;
} token_list;

/* Adds the special tokens. With a `max_length` other than 0, drops tokens from the longer text
 * until the whole fits. Text that is not UTF-8 is an ERROR_INPUT. */
bool tokenizer_encode(const tokenizer *t, arena *memory, text_span text, text_span pair,
                      size_t max_length, token_list *tokens, error *err);

typedef ARRAY(token_list) window_list;

/* Covers the last of the texts with windows of at most `max_length` tokens, of which neighbours
 * share `overlap`. With a pair, each window holds the whole of the first text. */
bool tokenizer_encode_windows(const tokenizer *t, arena *memory, text_span text, text_span pair,
                              size_t max_length, size_t overlap, window_list *windows, error *err);
