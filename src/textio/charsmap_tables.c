#include "textio/charsmap_tables.h"

#include <string.h>

#include "base/utf8.h"

/* In all replacements. Those of SentencePiece have under 8,000. */
enum { MOST_CODES = 1 << 22 };

static bool same_kind(letter l, uint32_t kind, letter other, uint32_t other_kind)
{
    return kind == other_kind && letter_size(l) == letter_size(other);
}

/* Gives each code point its kind, and each kind one letter as its example. That of
 * marks stays U+0000, which is no pictograph either. */
static bool sort_letters(charsmap_tables *tables, letter *examples, error *err)
{
    uint32_t seen[MOST_KINDS] = {0};
    tables->kinds = 1;
    tables->bases[0] = true;
    for (uint32_t code = 0; code < CODE_END; code++) {
        letter l = letter_replace((letter){0}, code);
        uint32_t wanted = charsmap_kind(l);
        size_t kind = tables->kinds - 1;
        while (kind > 0 && !same_kind(l, wanted, examples[kind], seen[kind]))
            kind--;
        if (kind == 0) {
            if (tables->kinds == MOST_KINDS)
                return fail(err, ERROR_UNSUPPORTED, "grapheme clusters have too many kinds");
            kind = tables->kinds++;
            examples[kind] = l;
            seen[kind] = wanted;
            tables->sizes[kind] = (int32_t)letter_size(l);
            tables->bases[kind] = charsmap_is_base(l);
        }
        tables->classes[code] = (int32_t)kind;
    }
    return true;
}

static bool list_joins(arena *memory, charsmap_tables *tables, const letter *examples)
{
    size_t n = tables->kinds;
    tables->joins = arena_new(memory, int32_t, n * n * n);
    for (size_t i = 0; tables->joins && i < n * n * n; i++) {
        size_t base = i / (n * n);
        size_t before = i / n % n;
        size_t after = i % n;
        tables->joins[i] = before > 0 && after > 0 &&
                           charsmap_joins(examples[base], examples[before], examples[after]);
    }
    return tables->joins != NULL;
}

static bool add_rule(arena *memory, charsmap_tables *tables, const charsmap_rule *rule, error *err)
{
    size_t size = strlen(rule->key);
    if (utf8_valid_length(rule->key, size) < size)
        return fail(err, ERROR_UNSUPPORTED,
                    "a Precompiled normaliser whose keys are not UTF-8 cannot be put into a graph");
    int32_t number = (int32_t)tables->rules++;
    uint32_t code = 0;
    if (utf8_decode(rule->key, size, &code) == size)
        tables->classes[code] += number * MOST_KINDS;
    else if (!array_push(memory, &tables->clusters, (walk_key){rule->key, number}))
        return fail_memory(err);
    tables->starts[number] = (int32_t)tables->codes.count;
    for (const char *rest = rule->replacement; *rest; tables->counts[number]++) {
        if (tables->codes.count == MOST_CODES)
            return fail(err, ERROR_UNSUPPORTED, "the Precompiled normaliser has too many rules");
        rest += utf8_decode(rest, strnlen(rest, 4), &code);
        if (!array_push(memory, &tables->codes, (int32_t)code))
            return fail_memory(err);
    }
    return true;
}

bool charsmap_tabulate(const charsmap *source, arena *memory, charsmap_tables *tables, error *err)
{
    charsmap_rules rules = {0};
    if (!charsmap_list(source, memory, &rules, err))
        return false;
    *tables = (charsmap_tables){.rules = 1};
    tables->classes = arena_new(memory, int32_t, CODE_END + 1);
    tables->starts = arena_new(memory, int32_t, rules.count + 1);
    tables->counts = arena_new(memory, int32_t, rules.count + 1);
    /* Rule 0 has one letter, which is never read. */
    if (!tables->classes || !tables->starts || !tables->counts ||
        !array_push(memory, &tables->codes, 0))
        return fail_memory(err);
    tables->counts[0] = 1;
    letter examples[MOST_KINDS] = {0};
    if (!sort_letters(tables, examples, err))
        return false;
    for (size_t i = 0; i < rules.count; i++) {
        if (!add_rule(memory, tables, &rules.items[i], err))
            return false;
    }
    return list_joins(memory, tables, examples) || fail_memory(err);
}
