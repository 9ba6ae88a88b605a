/* Post-processors. Every kind becomes a pair of templates, such as [CLS] A [SEP] B [SEP]. */
#pragma once

#include "tokenizer/sequence.h"
#include "tokenizer/tokenizer.h"
#include "json/json.h"

typedef struct template_slot {
    int32_t sequence; /* 0 or 1 for a text, -1 for a special token */
    int32_t id;       /* of a special token */
    int32_t type_id;
} template_slot;

typedef ARRAY(template_slot) slot_list;

/* Start from {0}. */
typedef struct post_processor {
    slot_list single, pair;
    bool trim_offsets;      /* offsets leave out the spaces that a token is spelled with */
    bool keep_prefix_space; /* but for one at the very start, which was added to the text */
} post_processor;

bool post_processor_read(arena *memory, post_processor *post, json stage, error *err);

/* How many tokens the template adds. */
size_t post_processor_extra(const post_processor *post, bool paired);

/* The part of a sequence that is kept. */
typedef struct excerpt {
    const token_sequence *of;
    size_t start, count;
} excerpt;

/* `texts[1].of` is NULL without a pair. False when memory runs out. */
bool post_processor_apply(const post_processor *post, arena *memory, const excerpt texts[2],
                          token_list *tokens);
