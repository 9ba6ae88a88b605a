/* What the tokenizers in a graph share. A model's builder goes:
 *
 *     graph_letters text = build_letters(b, texts);
 *     text = match_added(b, t, text, false);
 *     text = normalize_letters(b, t, text, 0, t->normalizer.count);
 *     text = match_added(b, t, text, true);
 *     ... words, and their pieces ...
 *     return finish_tokens(b, t, text, pieces);
 *
 * All texts are one run of letters. Beside code points it holds marks: CODE_END after each text,
 * and one letter above that for each added token that was found. No word, match or context reaches
 * across a mark. The last letter is always a mark, unless there are no texts. */
#pragma once

#include "textio/tokens.h"
#include "textio/vectors.h"
#include "tokenizer/stages.h"

/* An added token's code is CODE_FIRST_ADDED, plus twice its id, plus 1 if it is undecided whether
 * its first space is trimmed (see trim.h). */
enum { CODE_END = 0x110000, CODE_FIRST_ADDED };

typedef struct graph_letters {
    /* Each is int64 [letters]. A letter stands for the characters `from` up to `to`, which are
     * places among the letters that build_letters gave. */
    value *codes, *from, *to;
    value *offsets; /* int64 [characters]: where each begins in the bytes of its own text */
} graph_letters;

/* Decodes UTF-8. Each longest start of a sequence that is not well-formed becomes one U+FFFD. */
graph_letters build_letters(builder *b, graph_texts texts);

/* The letters at `places`, which may skip and repeat. */
graph_letters take_letters(builder *b, graph_letters text, value *places);

/* Flags. */
value *find_marks(builder *b, value *codes);

/* Tables with a row for each code point: character_tables.c. One with the same name is made only
 * once, so the name must stand for the function and its context. */

/* int64 [letters]: each letter's class, which is not negative, and `of_marks` for marks. */
typedef int32_t letter_classifier(const void *context, letter l);
value *classify_letters(builder *b, const char *name, value *codes, letter_classifier *classify,
                        const void *context, int32_t of_marks);

/* The same, from CODE_END + 1 classes, of which the last is that of marks. */
value *look_up_letters(builder *b, const char *name, value *codes, const int32_t *classes);

/* Replaces each letter with those that `rewrite` leaves in `text`, which it gets with that one
 * letter in it. Marks stay. `rewrite` gives false when memory runs out. */
typedef bool letter_mapper(const void *context, arena *scratch, letters *text);
graph_letters map_letters(builder *b, const char *name, graph_letters text, letter_mapper *rewrite,
                          const void *context);

/* Turns the added tokens that are looked for before or after normalisation into marks, with the
 * spaces that they take, and with their offsets trimmed if the post-processor asks for that. */
graph_letters match_added(builder *b, const tokenizer *t, graph_letters text, bool normalized);

/* Applies the normaliser's steps from `first` up to `end`. It takes those that work letter by
 * letter, NFC, NFD and NFKD, and refuses the others by name. */
graph_letters normalize_letters(builder *b, const tokenizer *t, graph_letters text, size_t first,
                                size_t end);

/* NFD, and int64 [letters]: the combining classes. */
graph_letters decompose_letters(builder *b, graph_letters text);
value *find_combining_classes(builder *b, value *codes);

typedef struct graph_words {
    graph_letters text; /* without the delimiters that are removed */
    value *starts;      /* flags [letters]; a mark is a word of its own */
} graph_words;

/* Applies the pre-tokenizer's steps from `first` up to `end`, of which there may be none. It takes
 * those that cut by the letters' traits or at one character, and refuses the others by name. */
graph_words split_words(builder *b, const tokenizer *t, graph_letters text, size_t first,
                        size_t end);

/* A model's pieces in order, each int64 [pieces]. Every mark is a piece of its own, with any id. */
typedef struct graph_pieces {
    value *ids;
    value *first, *last; /* its letters in `text`, both included */
    value *words;        /* equal for the pieces of one word, and rising */
} graph_pieces;

/* Gives the added tokens their ids, trims offsets, turns them into bytes, and parts the texts. */
graph_tokens finish_tokens(builder *b, const tokenizer *t, graph_letters text, graph_pieces pieces);

/* "<what> cannot be put into a graph", as an ERROR_UNSUPPORTED. */
void refuse_setting(builder *b, const char *what);

/* The models, among which build_tokens chooses. */
graph_tokens build_bpe_tokens(builder *b, const tokenizer *t, graph_texts texts);
graph_tokens build_unigram_tokens(builder *b, const tokenizer *t, graph_texts texts);
graph_tokens build_wordpiece_tokens(builder *b, const tokenizer *t, graph_texts texts);
