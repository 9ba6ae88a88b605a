/* Unigram's scores as text. The `tokenizers` package reads a number by dividing its digits by a
 * power of ten, which can be a bit off the nearest double. That bit decides between splits that
 * tie, such as "0" "00" and "00" "0", so scores are read in that way, and written to survive it. */
#pragma once

#include "base/buffer.h"

/* `text` is a JSON number. */
double score_parse(const char *text);

/* `score` is finite. */
void score_write(double score, buffer *out);
