/* Text inside the pipeline: letters that know their kind and where they came from. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* As the `tokenizers` package sees a code point. unicode_table.py measures these, in this order. */
typedef enum trait {
    TRAIT_SPACE = 1 << 0,
    TRAIT_WORD = 1 << 1, /* a regular expression's \w */
    TRAIT_PUNCTUATION = 1 << 2,
    TRAIT_NUMBER = 1 << 3,
    TRAIT_CONTROL = 1 << 4, /* what BERT's cleaning drops */
    TRAIT_CHINESE = 1 << 5,
    TRAIT_MARK = 1 << 6,
    TRAIT_NONSPACING = 1 << 7,
    TRAIT_CAPITAL = 1 << 8,    /* lower-casing changes it */
    TRAIT_DECOMPOSES = 1 << 9, /* NFKD changes it */
    TRAIT_COMBINES = 1 << 10,  /* its combining class is not 0 */
    TRAIT_LETTER = 1 << 11,    /* a regular expression's \p{L} */
    TRAIT_NUMERAL = 1 << 12,   /* and its \p{N} */
    TRAIT_EXTENDS = 1 << 13,   /* it joins the grapheme cluster before it */
    TRAIT_PREPENDS = 1 << 14,  /* or the one after it */
} trait;

typedef struct letter {
    uint32_t code;
    uint32_t traits;
    uint32_t from, to; /* the bytes of the caller's text that it stands for */
} letter;

/* A view: it owns nothing. */
typedef struct letters {
    letter *items;
    size_t count;
} letters;

static inline letters letters_slice(letters text, size_t start, size_t end)
{
    return (letters){text.items + start, end - start};
}

uint32_t unicode_traits(uint32_t code);

/* Another code point in the place of `origin`. */
static inline letter letter_replace(letter origin, uint32_t code)
{
    return (letter){code, unicode_traits(code), origin.from, origin.to};
}

/* The same, where the traits are already known. */
static inline letter letter_moved(letter l, letter origin)
{
    return (letter){l.code, l.traits, origin.from, origin.to};
}

/* Goes through the code points in order, without looking each one up. */
typedef struct letter_scan {
    letter at;
    uint32_t alike_until;
} letter_scan;

/* The first code point after `code` that may have other traits. */
uint32_t unicode_traits_end(uint32_t code);

static inline letter_scan letter_scan_start(void)
{
    return (letter_scan){{0, unicode_traits(0)}, unicode_traits_end(0)};
}

static inline void letter_scan_next(letter_scan *s)
{
    uint32_t code = ++s->at.code;
    if (code == s->alike_until)
        *s = (letter_scan){{code, unicode_traits(code)}, unicode_traits_end(code)};
}

/* In bytes of UTF-8. */
static inline uint32_t letter_size(letter l)
{
    return 1U + (l.code >= 0x80) + (l.code >= 0x800) + (l.code >= 0x10000);
}

/* The one-to-one lower case of a code point with TRAIT_CAPITAL. */
uint32_t unicode_lower(uint32_t code);

/* `bytes` is valid UTF-8 and shorter than 4 GiB. False when memory runs out. */
bool letters_decode(arena *memory, const char *bytes, size_t length, letters *text);

/* Points `text`, which is not empty, at a copy with `start` in front, whose letters stand for the
 * same bytes as its first. False when memory runs out. */
bool letters_prepend(arena *memory, letters start, letters *text);

/* How many letters have any of `traits`. */
size_t letters_count(letters text, uint32_t traits);

uint32_t letter_combining_class(letter l);

typedef enum unicode_form { FORM_NFD, FORM_NFC, FORM_NFKD, FORM_NFKC } unicode_form;

/* False when memory runs out. */
bool letters_to_form(arena *memory, letters *text, unicode_form form);
