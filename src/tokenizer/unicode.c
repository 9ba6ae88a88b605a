#include "tokenizer/unicode.h"

#include <string.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "base/utf8.h"

/* A run lasts until the next one starts. */
typedef struct trait_run {
    uint32_t first;
    uint32_t traits;
} trait_run;

#include "tokenizer/unicode_table.inc"

static const trait_run *run_of(uint32_t code)
{
    const trait_run *run = trait_runs;
    for (size_t count = COUNT_OF(trait_runs); count > 1; count -= count / 2)
        run += run[count / 2].first <= code ? count / 2 : 0;
    return run;
}

uint32_t unicode_traits(uint32_t code)
{
    return code < COUNT_OF(ascii_traits) ? ascii_traits[code] : run_of(code)->traits;
}

uint32_t unicode_traits_end(uint32_t code)
{
    if (code < COUNT_OF(ascii_traits))
        return code + 1;
    const trait_run *next = run_of(code) + 1;
    return next < trait_runs + COUNT_OF(trait_runs) ? next->first : UINT32_MAX;
}

/* Capitals of Unicode 16 and 17, which the package knows and an older utf8proc does not. */
static const struct capital_run {
    uint32_t first, last, first_lower;
} recent_capitals[] = {
    {0x1C89, 0x1C89, 0x1C8A},    {0xA7CB, 0xA7CB, 0x0264}, {0xA7CC, 0xA7CC, 0xA7CD},
    {0xA7CE, 0xA7CE, 0xA7CF},    {0xA7D2, 0xA7D2, 0xA7D3}, {0xA7D4, 0xA7D4, 0xA7D5},
    {0xA7DA, 0xA7DA, 0xA7DB},    {0xA7DC, 0xA7DC, 0x019B}, {0x10D50, 0x10D65, 0x10D70},
    {0x16EA0, 0x16EB8, 0x16EBB},
};

uint32_t unicode_lower(uint32_t code)
{
    uint32_t lower = (uint32_t)utf8proc_tolower((int32_t)code);
    for (size_t i = 0; lower == code && i < COUNT_OF(recent_capitals); i++) {
        const struct capital_run *run = &recent_capitals[i];
        if (code >= run->first && code <= run->last)
            lower = run->first_lower + (code - run->first);
    }
    return lower;
}

bool letters_decode(arena *memory, const char *bytes, size_t length, letters *text)
{
    letter *items = arena_new(memory, letter, utf8_count(bytes, length));
    if (!items)
        return false;
    size_t count = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code = (unsigned char)bytes[at];
        size_t end = at + (code < 0x80 ? 1 : utf8_decode(bytes + at, length - at, &code));
        items[count++] = (letter){code, unicode_traits(code), (uint32_t)at, (uint32_t)end};
        at = end;
    }
    *text = (letters){items, count};
    return true;
}

bool letters_prepend(arena *memory, letters start, letters *text)
{
    letter *items = arena_new(memory, letter, start.count + text->count);
    if (!items)
        return false;
    for (size_t i = 0; i < start.count; i++)
        items[i] = letter_moved(start.items[i], text->items[0]);
    memcpy(items + start.count, text->items, text->count * sizeof(letter));
    *text = (letters){items, start.count + text->count};
    return true;
}

size_t letters_count(letters text, uint32_t traits)
{
    size_t count = 0;
    for (size_t i = 0; i < text.count; i++)
        count += (text.items[i].traits & traits) != 0;
    return count;
}
