/* What a tokenizer is made of, in the order in which text meets it. Outside this folder, only
 * textio/ reads it, to build the same stages as a graph. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/post_processor.h"
#include "tokenizer/pre_tokenizer.h"
#include "tokenizer/subword.h"

struct tokenizer {
    added_tokens added;
    normalizer normalizer;
    pre_tokenizer pre_tokenizer;
    subword_model model;
    post_processor post;

    /* For tokenizer_save: the JSON that the stages were read from, but for the model and the added
     * tokens, which write themselves. */
    const char *description;
    const char *decoder; /* JSON too: an object with that one member */

    size_t size, max_length;
    int32_t pad_id, mask_id;
    bool truncate_left;
};
