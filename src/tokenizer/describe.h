/* A vocab.txt and its settings, described as a tokenizer.json would, so that both are read by the
 * same code. */
#pragma once

#include "tokenizer/settings.h"

/* All but the vocabulary and the added tokens, which must both be complete. */
json describe_wordpiece(arena *scratch, const tokenizer_settings *settings, const char *path,
                        const vocabulary *v, const added_tokens *added, error *err);
