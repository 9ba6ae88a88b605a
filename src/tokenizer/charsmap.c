/* The map is the size of a trie in bytes, the trie, and the replacements, each ending in a NUL. The
 * trie is a double array of 32-bit units over UTF-8 bytes; all numbers are little-endian.
 *
 * This follows the `tokenizers` package, not SentencePiece: it looks up each grapheme cluster of
 * under 6 bytes, or else each of its letters, and the shortest key that fits replaces the whole. */
#include "tokenizer/charsmap.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "base/utf8.h"

enum { ZERO_WIDTH_JOINER = 0x200D, MOST_LISTED_NODES = 1 << 20 };
/* In bytes. The longest of SentencePiece's own has 33. */
enum { LONGEST_REPLACEMENT = 128 };

struct charsmap {
    const uint8_t *units;
    size_t unit_count;
    const char *replacements;
    size_t replacements_size;
};

static uint32_t number_at(const uint8_t *b)
{
    return b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
}

static bool check_replacements(const charsmap *table, json encoded)
{
    const char *end = table->replacements + table->replacements_size;
    for (const char *text = table->replacements; text < end; text += strlen(text) + 1) {
        if (strlen(text) > LONGEST_REPLACEMENT) {
            json_complain(encoded, ERROR_UNSUPPORTED,
                          "has a replacement longer than the limit of %d bytes",
                          LONGEST_REPLACEMENT);
            return false;
        }
    }
    return true;
}

const charsmap *charsmap_read(arena *memory, json encoded, error *err)
{
    const char *text = json_as_string(encoded, "");
    size_t length = min_size(strlen(text), INT_MAX);
    charsmap *table = arena_new(memory, charsmap, 1);
    uint8_t *bytes = arena_alloc(memory, length / 4 * 3 + 4, 1); /* so it ends in a NUL */
    if (!table || !bytes)
        return no_memory(err);
    int size = EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)length);
    size_t trie_size = number_at(bytes);
    if (size >= 4 && trie_size <= (size_t)size - 4) {
        *table = (charsmap){bytes + 4, trie_size / 4, (const char *)bytes + 4 + trie_size,
                            (size_t)size - 4 - trie_size};
        if (utf8_valid_length(table->replacements, table->replacements_size) ==
            table->replacements_size)
            return check_replacements(table, encoded) ? table : NULL;
    }
    json_complain(encoded, ERROR_INPUT, "is not a character map of SentencePiece");
    return NULL;
}

/* 0, which no byte of a key leads to, outside the trie. */
static uint32_t unit_at(const charsmap *table, size_t at)
{
    return at < table->unit_count ? number_at(table->units + 4 * at) : 0;
}

static uint32_t offset_of(uint32_t unit)
{
    return unit >> 10 << (unit & 1U << 9 ? 8 : 0);
}

/* That of the key that leads to `at`. NULL if it starts inside a letter. */
static const char *replacement_at(const charsmap *table, size_t at)
{
    size_t start = unit_at(table, at) & 0x7FFFFFFFU;
    const char *found = table->replacements + min_size(start, table->replacements_size);
    return ((unsigned char)*found & 0xC0) == 0x80 ? NULL : found;
}

/* NULL if no key starts `part`, or it is too long. */
static const char *look_up(const charsmap *table, letters part)
{
    uint8_t key[LONGEST_CLUSTER + 4];
    size_t size = 0;
    for (size_t i = 0; i < part.count && size <= LONGEST_CLUSTER; i++)
        size += (size_t)utf8proc_encode_char((int32_t)part.items[i].code, key + size);
    size_t at = offset_of(unit_at(table, 0));
    for (size_t i = 0; size <= LONGEST_CLUSTER && i < size && key[i] != 0; i++) {
        uint32_t unit = unit_at(table, at ^ key[i]);
        if ((unit & 0x800000FFU) != key[i])
            break;
        at ^= key[i] ^ offset_of(unit);
        if (unit & 1U << 8)
            return replacement_at(table, at);
    }
    return NULL;
}

typedef struct listing {
    const charsmap *table;
    arena *memory;
    charsmap_rules *rules;
    size_t nodes; /* Nodes may share children, so a small map can hold a vast number of keys. */
    error *err;
} listing;

/* `next.key` holds the `size` bytes that lead to `at`. */
static bool list_below(listing *l, size_t at, charsmap_rule next, size_t size)
{
    for (uint32_t byte = 1; byte <= UINT8_MAX && !failed(l->err); byte++) {
        uint32_t unit = unit_at(l->table, at ^ byte);
        if ((unit & 0x800000FFU) != byte)
            continue;
        if (++l->nodes > MOST_LISTED_NODES)
            return fail(l->err, ERROR_UNSUPPORTED,
                        "the Precompiled normaliser has more than the limit of %d rules",
                        MOST_LISTED_NODES);
        size_t child = at ^ byte ^ offset_of(unit);
        bool ends = unit & 1U << 8;
        next.key[size] = (char)byte;
        next.replacement = ends ? replacement_at(l->table, child) : NULL;
        if (next.replacement && !array_push(l->memory, l->rules, next))
            return fail_memory(l->err);
        if (!ends && size + 1 < LONGEST_CLUSTER)
            list_below(l, child, next, size + 1);
    }
    return !failed(l->err);
}

bool charsmap_list(const charsmap *table, arena *memory, charsmap_rules *rules, error *err)
{
    listing l = {table, memory, rules, .err = err};
    return list_below(&l, offset_of(unit_at(table, 0)), (charsmap_rule){0}, 0);
}

static int class_of(letter l)
{
    return utf8proc_get_property((int32_t)l.code)->boundclass;
}

static bool is_control(letter l)
{
    return l.code == '\r' || l.code == '\n' || class_of(l) == UTF8PROC_BOUNDCLASS_CONTROL;
}

static bool is_pictograph(letter l)
{
    return class_of(l) == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC;
}

bool charsmap_is_base(letter l)
{
    return !(l.traits & TRAIT_EXTENDS) || l.code == ZERO_WIDTH_JOINER ||
           class_of(l) == UTF8PROC_BOUNDCLASS_SPACINGMARK;
}

uint32_t charsmap_kind(letter l)
{
    if (l.code == '\r' || l.code == '\n' || l.code == ZERO_WIDTH_JOINER)
        return l.code << 16;
    uint32_t own = is_control(l) | is_pictograph(l) << 1 | charsmap_is_base(l) << 2;
    return own | (l.traits & (TRAIT_EXTENDS | TRAIT_PREPENDS));
}

/* UAX #29, without the rules for Hangul, flags and conjuncts: what those join is too long to be
 * looked up. */
bool charsmap_joins(letter base, letter before, letter after)
{
    if (before.code == '\r')
        return after.code == '\n';
    if (after.traits & TRAIT_EXTENDS)
        return !is_control(before);
    if (before.traits & TRAIT_PREPENDS)
        return !is_control(after);
    return before.code == ZERO_WIDTH_JOINER && is_pictograph(base) && is_pictograph(after);
}

/* As in forms.c, new letters take their offsets from the old ones by position. */
typedef struct rewriter {
    arena *scratch;
    letters old;
    size_t used; /* old letters */
    ARRAY(letter) made;
    bool last_is_extra; /* the last new letter used no old one */
} rewriter;

static bool put(rewriter *r, letter next, bool extra)
{
    r->last_is_extra = extra;
    r->used += !extra;
    return array_push(r->scratch, &r->made, letter_moved(next, r->old.items[r->used - 1]));
}

static bool replace(rewriter *r, size_t old_count, const char *text)
{
    size_t count = 0;
    for (; *text; count++) {
        uint32_t code = 0;
        text += utf8_decode(text, strnlen(text, 4), &code);
        if (!put(r, letter_replace((letter){0}, code), count >= old_count))
            return false;
    }
    /* The last new letter uses up what was dropped. At the very start there is none, and the
     * package's offsets lag from there on. */
    if (count < old_count && r->made.count > 0) {
        letter *last = &r->made.items[r->made.count - 1];
        if (r->last_is_extra)
            *last = letter_moved(*last, r->old.items[r->used]);
        r->last_is_extra = false;
        r->used += old_count - count;
    }
    return true;
}

static bool rewrite_cluster(const charsmap *table, rewriter *r, letters cluster)
{
    const char *whole = cluster.count > 1 ? look_up(table, cluster) : NULL;
    if (whole)
        return replace(r, cluster.count, whole);
    for (size_t i = 0; i < cluster.count; i++) {
        const char *found = look_up(table, letters_slice(cluster, i, i + 1));
        if (!(found ? replace(r, 1, found) : put(r, cluster.items[i], false)))
            return false;
    }
    return true;
}

bool charsmap_apply(const charsmap *table, arena *scratch, letters *text)
{
    rewriter r = {scratch, *text, .made = {.capacity = text->count + 8}};
    r.made.items = arena_new(scratch, letter, r.made.capacity);
    if (!r.made.items)
        return false;
    const letter *old = text->items;
    for (size_t start = 0, end = 1; start < text->count; start = end++) {
        letter base = old[start];
        for (; end < text->count && charsmap_joins(base, old[end - 1], old[end]); end++) {
            if (charsmap_is_base(old[end - 1]))
                base = old[end - 1];
        }
        if (!rewrite_cluster(table, &r, letters_slice(*text, start, end)))
            return false;
    }
    *text = (letters){r.made.items, r.made.count};
    return true;
}
