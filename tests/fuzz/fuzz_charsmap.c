/* SentencePiece's precompiled character map, applied to a text and to its own keys. */
#include <openssl/evp.h>

#include "base/checked.h"
#include "tokenizing.h"
#include "json/write.h"

static const charsmap *read_map(fuzz *f)
{
    uint8_t *encoded = arena_alloc(&f->memory, f->size / 3 + 2, 4);
    if (!encoded)
        return NULL;
    EVP_EncodeBlock(encoded, f->data, (int)f->size);
    json list = json_new_array(&f->memory, &f->err);
    json_put_string(list, NULL, (const char *)encoded);
    return charsmap_read(&f->memory, json_at(list, 0), &f->err);
}

static void apply(fuzz *f, const charsmap *table, text_span text)
{
    letters made = {0};
    if (utf8_valid_length(text.bytes, text.length) < text.length ||
        !letters_decode(&f->memory, text.bytes, text.length, &made) ||
        !charsmap_apply(table, &f->memory, &made))
        return;
    for (size_t i = 0; i < made.count; i++) {
        letter l = made.items[i];
        fuzz_require(l.from < l.to && is_between_letters(text, l.from) &&
                         is_between_letters(text, l.to),
                     "offsets are in range");
        fuzz_require(i == 0 || l.from >= made.items[i - 1].from, "offsets are in order");
    }
}

void fuzz_read(fuzz *f)
{
    enum { MOST_KEYS = 16 };
    const charsmap *table = read_map(f);
    if (!table)
        return;
    apply(f, table, span_of(awkward_text));
    charsmap_rules rules = {0};
    charsmap_list(table, &f->memory, &rules, &f->err);
    for (size_t i = 0; i < min_size(rules.count, MOST_KEYS); i++) {
        const char *key = rules.items[i].key;
        const char *text = arena_printf(&f->memory, "%s%s\u0301%s", key, rules.items[0].key, key);
        if (text)
            apply(f, table, span_of(text));
    }
}
