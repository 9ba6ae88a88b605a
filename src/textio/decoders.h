/* For each task, the nodes from text to the outputs that wrap.h lists. */
#pragma once

#include "textio/inner.h"

typedef void decoder(builder *b, const inner_model *inner, text_flavour flavour);

decoder decode_answer, decode_class, decode_embedding, decode_entities;

/* False, with an error that names it, for a sentence-transformers setting that a graph lacks. */
bool embedding_accepts(const task_model *m, error *err);

/* An output whose first axis is called `axis`. A `width` above 0 is its second; 0 is for a vector,
 * and -1 for a matrix of unknown width. */
void decoder_output(builder *b, const char *name, value *v, const char *axis, int64_t width);

/* string, like `numbers`: the entries of `labels`. */
value *decoder_labels(builder *b, string_list labels, value *numbers);

/* [n, 2], from two of [n]. */
value *decoder_spans(builder *b, value *from, value *to);

/* Where along the last axis x is highest, the first of equals. The axis stays, with a size of 1. */
value *decoder_best(builder *b, value *x);

/* x at `places` along the last axis, which have x's rank. */
value *decoder_pick(builder *b, value *x, value *places);

/* [count]: the "add", "min" or "max" of `start` and the `items` of each group. `count` and `start`
 * are scalars; `groups` is like `items`, a vector. */
value *decoder_by_group(builder *b, const char *reduction, value *items, value *groups,
                        value *count, value *start);
