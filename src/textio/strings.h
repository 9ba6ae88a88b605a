/* String tensors in a graph. The operators need opset 20. */
#pragma once

#include "textio/tokens.h"

/* A constant vector. */
value *build_string_vector(builder *b, const char *name, const char *const *items, size_t count);

/* From string [n, columns] to [columns]: each column's strings, end to end. */
value *build_joined(builder *b, value *strings);

/* Texts taken apart. */
typedef struct spelled_texts {
    graph_texts texts;
    value *characters; /* string [all characters], and a stray one after each text */
    value *of_bytes;   /* int64 [all bytes]: which of those each byte is in */
} spelled_texts;

/* From string [texts]. The runtime refuses one that is not UTF-8. */
spelled_texts build_spelling(builder *b, value *strings);
