#include "tokenizer/byte_level.h"

#include <string.h>
#include <utf8proc.h>

bool byte_level_spell(arena *scratch, letters *text)
{
    size_t size = 0;
    for (size_t i = 0; i < text->count; i++)
        size += letter_size(text->items[i]);
    letters spelled = {size > text->count ? arena_new(scratch, letter, size) : text->items, 0};
    if (!spelled.items)
        return false;
    for (size_t i = 0; i < text->count; i++) {
        letter next = text->items[i];
        uint8_t bytes[4];
        utf8proc_ssize_t count = utf8proc_encode_char((int32_t)next.code, bytes);
        for (utf8proc_ssize_t k = 0; k < count; k++)
            spelled.items[spelled.count++] = letter_replace(next, byte_level_code(bytes[k]));
    }
    *text = spelled;
    return true;
}

/* 0 if the text does not start with one. */
static size_t contraction_length(letters text)
{
    static const char *const endings[] = {"s", "t", "re", "ve", "m", "ll", "d", NULL};
    for (const char *const *ending = endings; text.items[0].code == '\'' && *ending; ending++) {
        size_t length = 1;
        while (length < text.count && (*ending)[length - 1] &&
               text.items[length].code == (uint32_t)(*ending)[length - 1])
            length++;
        if (length > strlen(*ending))
            return length;
    }
    return 0;
}

static uint32_t class_of(letter l)
{
    return l.traits & (TRAIT_LETTER | TRAIT_NUMERAL | TRAIT_SPACE);
}

/* Written out, so that the classes are the package's whatever version of Unicode PCRE2 has. */
size_t byte_level_word_length(letters text)
{
    size_t end = contraction_length(text);
    if (end > 0)
        return end;
    end = text.count > 1 && text.items[0].code == ' ';
    uint32_t class = class_of(text.items[end]);
    while (end < text.count && class_of(text.items[end]) == class)
        end++;
    /* A run of spaces leaves its last one to the word that follows. */
    return end - (class == TRAIT_SPACE && end > 1 && end < text.count);
}
