/* The modules that a sentence-transformers folder lists after its encoder. */
#pragma once

#include "build/weights.h"

/* Whether the source lists a pooling module. */
bool sentence_modules_present(source *s);

/* The sentence embedding, [batch, width]. NULL if there is no pooling module. */
value *sentence_modules_build(builder *b, value *hidden, value *mask);
