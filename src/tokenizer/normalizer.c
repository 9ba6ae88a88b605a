#include "tokenizer/normalizer.h"

#include <string.h>

#include "tokenizer/kind.h"
#include "tokenizer/limits.h"

enum { DOTTED_CAPITAL_I = 0x130, COMBINING_DOT = 0x307 };

/* Drops the letters that have the trait `option`. */
static bool drop(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)scratch;
    size_t kept = 0;
    for (size_t i = 0; i < text->count; i++) {
        if (!(text->items[i].traits & step->option))
            text->items[kept++] = text->items[i];
    }
    text->count = kept;
    return true;
}

static bool plain_spaces(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)step, (void)scratch;
    for (letter *next = text->items; next < text->items + text->count; next++) {
        if (next->code != ' ' && next->traits & TRAIT_SPACE)
            *next = letter_replace(*next, ' ');
    }
    return true;
}

static bool space_chinese(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)step;
    size_t chinese = letters_count(*text, TRAIT_CHINESE);
    if (chinese == 0)
        return true;
    letters spaced = {arena_new(scratch, letter, text->count + 2 * chinese), 0};
    if (!spaced.items)
        return false;
    for (size_t i = 0; i < text->count; i++) {
        letter next = text->items[i];
        if (next.traits & TRAIT_CHINESE) {
            spaced.items[spaced.count++] = letter_replace(next, ' ');
            spaced.items[spaced.count++] = next;
            next = letter_replace(next, ' ');
        }
        spaced.items[spaced.count++] = next;
    }
    *text = spaced;
    return true;
}

/* Letter by letter, so a final sigma gets no special form. One capital becomes two letters. */
static bool lowercase(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)step;
    size_t extra = 0;
    for (size_t i = 0; i < text->count; i++)
        extra += text->items[i].code == DOTTED_CAPITAL_I;
    letters lower = {extra > 0 ? arena_new(scratch, letter, text->count + extra) : text->items, 0};
    if (!lower.items)
        return false;
    for (size_t i = 0; i < text->count; i++) {
        letter next = text->items[i];
        if (next.code == DOTTED_CAPITAL_I) {
            lower.items[lower.count++] = letter_replace(next, 'i');
            next = letter_replace(next, COMBINING_DOT);
        } else if (next.traits & TRAIT_CAPITAL) {
            next = letter_replace(next, unicode_lower(next.code));
        }
        lower.items[lower.count++] = next;
    }
    *text = lower;
    return true;
}

static bool to_form(const normalizer_step *step, arena *scratch, letters *text)
{
    return letters_to_form(scratch, text, (unicode_form)step->option);
}

static bool strip(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)scratch;
    size_t start = 0;
    size_t end = text->count;
    while (step->option & STRIP_LEFT && start < end && text->items[start].traits & TRAIT_SPACE)
        start++;
    while (step->option & STRIP_RIGHT && start < end && text->items[end - 1].traits & TRAIT_SPACE)
        end--;
    *text = letters_slice(*text, start, end);
    return true;
}

/* SentencePiece's cleaning for translation: it drops controls and makes some others spaces. */
static bool clean_nmt(const normalizer_step *step, arena *scratch, letters *text)
{
    (void)step, (void)scratch;
    size_t kept = 0;
    for (size_t i = 0; i < text->count; i++) {
        letter next = text->items[i];
        uint32_t c = next.code;
        if (c == '\t' || c == '\n' || c == '\f' || c == '\r' || c == 0x1680 ||
            (c >= 0x200B && c <= 0x200F) || c == 0x2028 || c == 0x2029 || c == 0x2581 ||
            c == 0xFEFF || c == 0xFFFD)
            text->items[kept++] = letter_replace(next, ' ');
        else if (c == 0 || (c >= ' ' && c != 0x7F && c != 0x8F && c != 0x9F))
            text->items[kept++] = next;
    }
    text->count = kept;
    return true;
}

static bool map_chars(const normalizer_step *step, arena *scratch, letters *text)
{
    return charsmap_apply(step->table, scratch, text);
}

static bool prepend(const normalizer_step *step, arena *scratch, letters *text)
{
    return letters_prepend(scratch, step->content, text);
}

/* What the steps may still spend on a text. */
typedef struct allowance {
    size_t length, work;
} allowance;

static size_t length_replaced(segment_list parts, size_t content)
{
    size_t length = 0;
    for (const segment *part = parts.items; part < parts.items + parts.count; part++)
        length += part->matches ? content : part->end - part->start;
    return length;
}

/* What is put in stands for the last letter of the match. */
static bool replace(const normalizer_step *step, arena *scratch, letters *text, allowance *allowed,
                    error *err)
{
    segment_list parts = {0};
    if (!pattern_cut(step->replaced, scratch, *text, &allowed->work, &parts, err))
        return false;
    if (parts.count == 1 && !parts.items[0].matches)
        return true;
    size_t length = length_replaced(parts, step->content.count);
    if (length > allowed->length)
        return refuse_growth("normaliser", err);
    letters made = {arena_new(scratch, letter, length), 0};
    if (!made.items)
        return fail_memory(err);
    letter start = {.from = text->items[0].from, .to = text->items[0].from};
    for (const segment *part = parts.items; part < parts.items + parts.count; part++) {
        letter last = part->end > 0 ? text->items[part->end - 1] : start;
        for (size_t i = 0; part->matches && i < step->content.count; i++)
            made.items[made.count++] = letter_moved(step->content.items[i], last);
        for (size_t i = part->start; !part->matches && i < part->end; i++)
            made.items[made.count++] = text->items[i];
    }
    *text = made;
    return true;
}

static bool add(arena *memory, normalizer *steps, normalizer_step step, error *err)
{
    return array_push(memory, steps, step) || fail_memory(err);
}

static bool read_bert(arena *memory, normalizer *steps, json stage, error *err)
{
    bool lower = json_as_bool(json_get(stage, "lowercase"), true);
    if (json_as_bool(json_get(stage, "clean_text"), true)) {
        add(memory, steps, (normalizer_step){drop, TRAIT_CONTROL}, err);
        add(memory, steps, (normalizer_step){plain_spaces}, err);
    }
    if (json_as_bool(json_get(stage, "handle_chinese_chars"), true))
        add(memory, steps, (normalizer_step){space_chinese}, err);
    if (json_as_bool(json_get(stage, "strip_accents"), lower)) {
        add(memory, steps, (normalizer_step){to_form, FORM_NFD}, err);
        add(memory, steps, (normalizer_step){drop, TRAIT_NONSPACING}, err);
    }
    if (lower)
        add(memory, steps, (normalizer_step){lowercase}, err);
    return !failed(err);
}

static bool read_strip(arena *memory, normalizer *steps, json stage, error *err)
{
    normalizer_step step = {strip};
    if (json_as_bool(json_need(stage, "strip_left"), false))
        step.option |= STRIP_LEFT;
    if (json_as_bool(json_need(stage, "strip_right"), false))
        step.option |= STRIP_RIGHT;
    return add(memory, steps, step, err) && !failed(err);
}

static bool add_with_content(arena *memory, normalizer *steps, normalizer_step step, json content,
                             error *err)
{
    const char *text = json_as_string(content, "");
    if (!letters_decode(memory, text, strlen(text), &step.content))
        return fail_memory(err);
    return !failed(err) && add(memory, steps, step, err);
}

static bool read_prepend(arena *memory, normalizer *steps, json stage, error *err)
{
    return add_with_content(memory, steps, (normalizer_step){prepend}, json_need(stage, "prepend"),
                            err);
}

static bool read_replace(arena *memory, normalizer *steps, json stage, error *err)
{
    json either = json_need(stage, "pattern");
    normalizer_step step = {.replaced = pattern_read(memory, either, err)};
    step.regex = json_has(either, "Regex");
    json source = json_get(either, step.regex ? "Regex" : "String");
    step.source = arena_strdup(memory, json_as_string(source, ""));
    if (!step.source)
        return fail_memory(err);
    return add_with_content(memory, steps, step, json_need(stage, "content"), err);
}

static bool read_precompiled(arena *memory, normalizer *steps, json stage, error *err)
{
    const charsmap *table = charsmap_read(memory, json_need(stage, "precompiled_charsmap"), err);
    return table && add(memory, steps, (normalizer_step){map_chars, .table = table}, err);
}

static bool read_sequence(arena *memory, normalizer *steps, json stage, error *err)
{
    json members = json_need(stage, "normalizers");
    for (size_t i = 0; i < json_count(members) && !failed(err); i++)
        normalizer_read(memory, steps, json_at(members, i), err);
    return !failed(err);
}

/* A kind without options is a step; any other has a function that adds its steps. */
static const struct normalizer_kind {
    const char *name;
    bool (*read)(arena *memory, normalizer *steps, json stage, error *err);
    normalizer_step step;
} kinds[] = {
    {"BertNormalizer", read_bert},
    {"Lowercase", .step = {lowercase}},
    {"NFC", .step = {to_form, FORM_NFC}},
    {"NFD", .step = {to_form, FORM_NFD}},
    {"NFKC", .step = {to_form, FORM_NFKC}},
    {"NFKD", .step = {to_form, FORM_NFKD}},
    {"Nmt", .step = {clean_nmt}},
    {"Precompiled", read_precompiled},
    {"Prepend", read_prepend},
    {"Replace", read_replace},
    {"Sequence", read_sequence},
    {"Strip", read_strip},
    {"StripAccents", .step = {drop, TRAIT_MARK}},
};

bool normalizer_read(arena *memory, normalizer *steps, json stage, error *err)
{
    if (!json_present(stage))
        return true;
    const struct normalizer_kind *kind = kind_of(kinds, stage);
    if (kind &&
        (kind->read ? kind->read(memory, steps, stage, err)
                    : add(memory, steps, kind->step, err)) &&
        steps->count > MOST_STEPS)
        json_complain(stage, ERROR_UNSUPPORTED, "makes more than the limit of %d steps",
                      MOST_STEPS);
    return !failed(err);
}

normalizer_action normalizer_step_action(const normalizer_step *step)
{
    if (step->replaced)
        return NORMALIZER_REPLACE;
    if (step->apply == to_form)
        return NORMALIZER_FORM;
    if (step->apply == strip)
        return NORMALIZER_STRIP;
    if (step->apply == prepend)
        return NORMALIZER_PREPEND;
    return step->apply == map_chars ? NORMALIZER_PRECOMPILED : NORMALIZER_BY_LETTER;
}

const char *normalizer_step_name(const normalizer_step *step)
{
    static const char *const forms[] = {
        [FORM_NFD] = "NFD", [FORM_NFC] = "NFC", [FORM_NFKD] = "NFKD", [FORM_NFKC] = "NFKC"};
    static const char *const others[] = {[NORMALIZER_STRIP] = "Strip",
                                         [NORMALIZER_PREPEND] = "Prepend",
                                         [NORMALIZER_REPLACE] = "Replace",
                                         [NORMALIZER_PRECOMPILED] = "Precompiled"};
    normalizer_action action = normalizer_step_action(step);
    return action == NORMALIZER_FORM ? forms[step->option] : others[action];
}

bool normalizer_apply(const normalizer *steps, arena *scratch, letters *text, error *err)
{
    allowance allowed = {growth_allowed(text->count), pattern_work_allowed(text->count)};
    for (size_t i = 0; i < steps->count && text->count > 0; i++) {
        const normalizer_step *step = &steps->items[i];
        if (!(step->replaced ? replace(step, scratch, text, &allowed, err)
                             : step->apply(step, scratch, text)))
            return fail_memory(err);
        if (text->count > allowed.length)
            return refuse_growth("normaliser", err);
    }
    return true;
}
