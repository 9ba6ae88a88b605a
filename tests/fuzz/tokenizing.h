/* What the targets for tokenizers do with the one in their folder, and what must then hold. */
#pragma once

#include <string.h>

#include "base/utf8.h"
#include "harness.h"
#include "os/path.h"
#include "tokenizer/stages.h"

/* Spaces, marks, ligatures, several scripts, controls, and the usual special tokens. */
static const char awkward_text[] =
    "  The film's 1200 caf\u00E9s, e\u0301\u0323 [MASK] <mask></s> \u0130\uFB01\uFDFA\u4E00\uAC01"
    "\r\n\t\x01\U0001F600\u200D\U0001F600 aaaa\u2581 ";

static inline text_span span_of(const char *text)
{
    return (text_span){text, strlen(text)};
}

static inline bool is_between_letters(text_span text, size_t offset)
{
    return offset == text.length ||
           (offset < text.length && ((unsigned char)text.bytes[offset] & 0xC0) != 0x80);
}

/* As in the package, trimming can move a token past the next, and a token that takes the spaces
 * after it can cover later ones. */
static inline bool keeps_order(const tokenizer *t)
{
    for (size_t i = 0; i < t->added.list.count; i++) {
        if (t->added.list.items[i]->rstrip)
            return false;
    }
    return !t->post.trim_offsets;
}

static inline void check_tokens(const tokenizer *t, token_list tokens, const text_span texts[2],
                                size_t max_length)
{
    fuzz_require(max_length == 0 || tokens.count <= max_length, "tokens fit their length");
    bool ordered = keeps_order(t);
    token last[2] = {0};
    for (const token *k = tokens.items; k < tokens.items + tokens.count; k++) {
        fuzz_require(k->id >= 0 && (size_t)k->id < tokenizer_size(t), "ids are in range");
        if (k->sequence < 0)
            continue;
        text_span text = texts[k->sequence];
        fuzz_require(k->from <= k->to && is_between_letters(text, k->from) &&
                         is_between_letters(text, k->to),
                     "offsets are in range");
        token before = last[k->sequence];
        fuzz_require(k->word >= before.word, "words are in order");
        fuzz_require(!ordered || (k->from >= before.from && k->to >= before.to),
                     "offsets are in order");
        last[k->sequence] = *k;
    }
}

static inline void decode_tokens(fuzz *f, const tokenizer *t, token_list tokens)
{
    int32_t *ids = arena_new(&f->memory, int32_t, tokens.count + 1);
    if (!ids)
        return;
    for (size_t i = 0; i < tokens.count; i++)
        ids[i] = tokens.items[i].id;
    ids[tokens.count] = (int32_t)tokenizer_size(t);
    const char *text = tokenizer_decode(t, &f->memory, ids, tokens.count + 1, f->size % 2, &f->err);
    fuzz_require(!text || utf8_valid_length(text, strlen(text)) == strlen(text),
                 "decoded text is UTF-8");
}

static inline void check_windows(fuzz *f, const tokenizer *t, const text_span texts[2])
{
    enum { LENGTH = 24, OVERLAP = 4 };
    window_list windows = {0};
    error no_room = {0};
    if (!tokenizer_encode_windows(t, &f->memory, texts[0], texts[1], LENGTH, OVERLAP, &windows,
                                  &no_room))
        return;
    for (size_t i = 0; i < windows.count; i++)
        check_tokens(t, windows.items[i], texts, LENGTH);
}

static inline void use_tokenizer(fuzz *f, const char *text)
{
    enum { SHORT = 12 };
    const tokenizer *t = tokenizer_load(&f->memory, f->folder, &f->err);
    const text_span texts[2] = {span_of(text), span_of(awkward_text)};
    token_list tokens = {0};
    if (!t || !tokenizer_encode(t, &f->memory, texts[0], texts[1], 0, &tokens, &f->err))
        return;
    check_tokens(t, tokens, texts, 0);
    decode_tokens(f, t, tokens);
    if (tokenizer_encode(t, &f->memory, texts[0], texts[1], SHORT, &tokens, &f->err))
        check_tokens(t, tokens, texts, SHORT);
    if (tokenizer_encode(t, &f->memory, texts[0], (text_span){0}, SHORT, &tokens, &f->err))
        check_tokens(t, tokens, texts, SHORT);
    check_windows(f, t, texts);

    const char *saved = path_join(&f->memory, f->folder, "saved.json");
    error err = {0};
    if (saved && tokenizer_save(t, saved, &err))
        fuzz_require(json_present(json_load(&f->memory, saved, &err)), "what is saved is JSON");
}
