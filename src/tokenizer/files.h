/* Which of a checkpoint's files its tokenizer is read from, and by which class's rules. */
#pragma once

#include "tokenizer/settings.h"

/* Reads the settings, chooses their family, and gives the name of the file with the vocabulary.
 * Refuses a class that would tokenize in a way of its own. */
const char *files_choose(arena *scratch, const char *folder, tokenizer_settings *settings,
                         error *err);
