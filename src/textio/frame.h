/* From a graph's text inputs to the rows that a model takes. */
#pragma once

#include "textio/tokens.h"

typedef enum text_flavour { TEXT_STRING, TEXT_BYTES } text_flavour;

/* The oldest that a model with such inputs can have. Operators on strings came in 20. */
static inline int text_opset(text_flavour flavour)
{
    return flavour == TEXT_STRING ? 20 : TEXT_OPSET;
}

/* The graph's inputs hold [batch, parts] texts, where parts is 1, or 2 for pairs. */
typedef struct text_ports {
    text_flavour flavour;
    graph_texts texts;                       /* row by row */
    value *batch;                            /* an int64 scalar */
    value *parts;                            /* likewise */
    int fixed_parts;                         /* as given to build_text_ports */
    value *characters, *characters_of_bytes; /* for build_text_cut; see spelled_texts */
} text_ports;

/* Adds the inputs. `parts` is 1 or 2, or 0 to take either. */
text_ports build_text_ports(builder *b, text_flavour flavour, int parts);

/* For TEXT_STRING: string [batch], the bytes `from` to `to` of each row's last text. Both are
 * int64 [batch], and fall between characters. */
value *build_text_cut(builder *b, const text_ports *ports, value *from, value *to);

typedef struct framing {
    size_t length; /* the most tokens in a row, special ones included; 0 for no limit */
    bool padded;   /* every row is that long, for a model whose length is fixed */
    /* Cover the last text as tokenizer_encode_windows does, instead of truncating. Each input then
     * has one row or more, in order. A first text that leaves no room for that is cut. */
    bool windows;
    size_t overlap;
} framing;

/* Padded on the right. All but the last are int64 [rows, length]. */
typedef struct graph_rows {
    value *ids, *mask, *types;
    value *sequences;         /* 0 or 1 for a text's token; -1 for special tokens and padding */
    value *from, *to, *words; /* as in graph_tokens */
    value *positions;         /* a token's number within its own whole text */
    value *owners;            /* int64 [rows]: which of the batch's inputs each row is from */
} graph_rows;

/* Tokenizes, truncates, and applies the tokenizer's template. */
graph_rows build_rows(builder *b, const tokenizer *t, const text_ports *ports, framing frame);

/* A model with no more than that, for texts and pairs. It gives input_ids, attention_mask,
 * token_type_ids, offsets and, with windows, overflow_to_sample_mapping. NULL on failure. */
model *tokenizer_model(arena *memory, const tokenizer *t, text_flavour flavour, framing frame,
                       error *err);
