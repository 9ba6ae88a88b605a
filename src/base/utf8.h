/* UTF-8: validation, counting, and making text safe to print. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads one code point and returns its length in bytes: 0 if the text is empty or malformed. */
size_t utf8_decode(const char *text, size_t length, uint32_t *code_point);

/* How many bytes at the start are well-formed; `length` if all are. */
size_t utf8_valid_length(const char *text, size_t length);

/* The number of code points in well-formed text. */
size_t utf8_count(const char *text, size_t length);

/* Whether a terminal or a browser would obey or hide this, not show it: C0, DEL, C1, line
 * separators, and what overrides the direction of writing. All are below U+10000. */
bool utf8_is_control(uint32_t code);

/* Copies text, with control characters and malformed bytes spelled as \xNN. The copy is
 * terminated, and cut between characters if it does not fit. Four bytes for each always fit. */
void utf8_escape(char *out, size_t capacity, const char *text, size_t length);
