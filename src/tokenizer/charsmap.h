/* SentencePiece's precompiled normaliser: a map from short runs of letters to their replacements.
 */
#pragma once

#include "tokenizer/unicode.h"
#include "json/json.h"

typedef struct charsmap charsmap;

/* From a JSON string in base 64. */
const charsmap *charsmap_read(arena *memory, json encoded, error *err);

/* False when memory runs out. */
bool charsmap_apply(const charsmap *table, arena *scratch, letters *text);

/* For whoever applies the map by other means. */

enum { LONGEST_CLUSTER = 5 }; /* in bytes: a longer one is looked up letter by letter */

typedef struct charsmap_rule {
    char key[LONGEST_CLUSTER + 1];
    const char *replacement;
} charsmap_rule;

typedef ARRAY(charsmap_rule) charsmap_rules;

/* Appends the rules that can ever apply, in the order of their keys. No key starts another. */
bool charsmap_list(const charsmap *table, arena *memory, charsmap_rules *rules, error *err);

/* False for the marks that a joiner looks past for a pictograph. */
bool charsmap_is_base(letter l);

/* Whether `after` is in the grapheme cluster of `before`. `base` is the last base ahead of the two,
 * or `before` if its cluster has none. */
bool charsmap_joins(letter base, letter before, letter after);

/* Equal for letters that those two cannot tell apart. */
uint32_t charsmap_kind(letter l);
