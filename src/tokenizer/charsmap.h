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
