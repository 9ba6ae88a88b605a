/* BPE's merges, applied to all words at once. */
#pragma once

#include "textio/vectors.h"
#include "tokenizer/merges.h"

/* A symbol is a piece's id plus one. Nothing merges with NO_SYMBOL. */
enum { NO_SYMBOL = 0 };

/* `symbols` is int64 [bytes], and `open` holds 1 where a byte may be joined with the next, or else
 * 0, as it does at the end. Gives each piece's symbol at its first byte, and is negative at the
 * others. Every symbol is below `limit`. */
value *build_merges(builder *b, const merge_table *merges, size_t limit, value *symbols,
                    value *open);
