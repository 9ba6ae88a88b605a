/* The modules that a sentence-transformers folder lists after its encoder. */
#pragma once

#include "build/weights.h"

/* Whether the source lists a pooling module. */
bool sentence_modules_present(source *s);

/* The sentence embedding, [batch, width]. NULL if there is no pooling module. */
value *sentence_modules_build(builder *b, value *hidden, value *mask);

/* sentence_bert_config.json, under that name or an older one; absent if there is none. */
json sentence_modules_settings(source *s);

/* The most tokens that those settings let a text have; 0 if they leave that to the tokenizer. */
int64_t sentence_modules_length(source *s);

/* Notes as side files the settings that sentence-transformers loads the folder with. Cross-encoders
 * and sparse encoders have them too, although their graphs do not depend on them. */
void sentence_modules_gather(source *s);
