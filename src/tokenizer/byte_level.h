/* GPT-2's spelling of bytes as visible letters, so that any text can be made of 256 pieces. */
#pragma once

#include "tokenizer/unicode.h"

/* Visible Latin-1 stands for itself; the other 68 bytes follow it in order, from U+0100. */
static inline uint32_t byte_level_code(uint8_t byte)
{
    if (byte <= ' ')
        return 0x100U + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121U + (byte - 0x7FU);
    return byte == 0xAD ? 0x143 : byte;
}

/* -1 for a code point that stands for no byte. */
static inline int byte_level_byte(uint32_t code)
{
    if (code < 0x100)
        return byte_level_code((uint8_t)code) == code ? (int)code : -1;
    if (code < 0x121)
        return (int)code - 0x100;
    if (code < 0x143)
        return (int)code - 0x121 + 0x7F;
    return code == 0x143 ? 0xAD : -1;
}

/* Gives each byte a letter, in place if it can. False when memory runs out. */
bool byte_level_spell(arena *scratch, letters *text);

/* The length of the first word of a text that is not empty, by GPT-2's pattern:
 * 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+ */
size_t byte_level_word_length(letters text);
