/* The ByteLevel pre-tokenizer in a graph, but for its spelling of bytes. */
#pragma once

#include "textio/letters.h"

/* Cuts the words of the earlier steps further. */
graph_words split_byte_level(builder *b, const pre_tokenizer_step *step, graph_words words);
