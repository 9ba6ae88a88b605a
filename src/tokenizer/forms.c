/* Unicode's normal forms (UAX #15), with alignment. utf8proc normalises whole strings but does not
 * say where each character went, so it is asked about one character or one pair at a time.
 *
 * The `tokenizers` package aligns by position, not by identity: each new character uses up some
 * number of old ones, in order. When marks change places, their offsets therefore do not. */
#include <stdlib.h>
#include <utf8proc.h>

#include "tokenizer/unicode.h"

enum { LONGEST_DECOMPOSITION = 18, HANGUL_NO_FINAL = 0x11A7, FIRST_MARK = 0x300 };

typedef struct part {
    uint32_t code;
    uint32_t uses;      /* how many old letters; 0 for the later parts of a decomposition */
    uint32_t combining; /* the combining class */
    size_t place;       /* before sorting */
} part;

typedef struct parts {
    part *items;
    size_t count;
} parts;

static size_t decompose_letter(letter old, bool compatible, int32_t *codes)
{
    codes[0] = (int32_t)old.code;
    if (!(old.traits & TRAIT_DECOMPOSES))
        return 1;
    utf8proc_option_t options = UTF8PROC_DECOMPOSE;
    if (compatible)
        options |= UTF8PROC_COMPAT;
    return (size_t)utf8proc_decompose_char(codes[0], codes, LONGEST_DECOMPOSITION, options, NULL);
}

static uint32_t traits_of_part(letter old, uint32_t code)
{
    return code == old.code ? old.traits : unicode_traits(code);
}

uint32_t letter_combining_class(letter l)
{
    if (!(l.traits & TRAIT_COMBINES))
        return 0;
    return (uint32_t)utf8proc_get_property((int32_t)l.code)->combining_class;
}

static bool decompose(arena *memory, letters text, bool compatible, parts *out)
{
    int32_t codes[LONGEST_DECOMPOSITION];
    size_t total = 0;
    for (size_t i = 0; i < text.count; i++)
        total += decompose_letter(text.items[i], compatible, codes);
    *out = (parts){arena_new(memory, part, total), 0};
    if (!out->items)
        return false;
    for (size_t i = 0; i < text.count; i++) {
        size_t count = decompose_letter(text.items[i], compatible, codes);
        for (size_t k = 0; k < count; k++) {
            part next = {.code = (uint32_t)codes[k], .uses = k == 0, .place = out->count};
            letter alone = {next.code, traits_of_part(text.items[i], next.code)};
            next.combining = letter_combining_class(alone);
            out->items[out->count++] = next;
        }
    }
    return true;
}

static int compare_marks(const void *left, const void *right)
{
    const part *a = left;
    const part *b = right;
    if (a->combining != b->combining)
        return a->combining < b->combining ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static void order_marks(parts text)
{
    for (size_t start = 0, end = 0; start < text.count; start = ++end) {
        while (end < text.count && text.items[end].combining != 0)
            end++;
        if (end - start > 1)
            qsort(text.items + start, end - start, sizeof(part), compare_marks);
    }
}

/* 0 if the two do not compose. */
static uint32_t compose_pair(uint32_t first, uint32_t second)
{
    /* Some versions of utf8proc let a syllable swallow HANGUL_NO_FINAL. */
    if (second < FIRST_MARK || second == HANGUL_NO_FINAL)
        return 0;
    int32_t pair[] = {(int32_t)first, (int32_t)second};
    if (utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE) != 1)
        return 0;
    /* utf8proc may know composites that are newer than the package. */
    return unicode_traits((uint32_t)pair[0]) & TRAIT_DECOMPOSES ? (uint32_t)pair[0] : 0;
}

static void compose(parts *text)
{
    part *starter = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < text->count; i++) {
        part next = text->items[i];
        const part *last = starter ? &text->items[kept - 1] : NULL;
        bool reaches = starter && (last == starter || last->combining < next.combining);
        uint32_t composite = reaches ? compose_pair(starter->code, next.code) : 0;
        if (composite) {
            starter->code = composite;
            starter->uses += next.uses;
            continue;
        }
        if (next.combining == 0)
            starter = &text->items[kept];
        text->items[kept++] = next;
    }
    text->count = kept;
}

static bool align(arena *memory, parts normal, letters *text)
{
    letter *items = arena_new(memory, letter, normal.count);
    if (!items)
        return false;
    size_t used = 0;
    for (size_t i = 0; i < normal.count; i++) {
        part next = normal.items[i];
        letter old = text->items[next.uses > 0 || used == 0 ? used : used - 1];
        items[i] = (letter){next.code, traits_of_part(old, next.code), old.from, old.to};
        used += next.uses;
    }
    *text = (letters){items, normal.count};
    return true;
}

bool letters_to_form(arena *memory, letters *text, unicode_form form)
{
    bool composed = form == FORM_NFC || form == FORM_NFKC;
    if (!composed && letters_count(*text, TRAIT_DECOMPOSES | TRAIT_COMBINES) == 0)
        return true;
    parts normal = {0};
    if (!decompose(memory, *text, form == FORM_NFKD || form == FORM_NFKC, &normal))
        return false;
    order_marks(normal);
    if (composed)
        compose(&normal);
    return align(memory, normal, text);
}
