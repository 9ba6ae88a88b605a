/* The steps are those of tokenizer/forms.c: decompose, put the accents in order, compose, align.
 * They run only if the texts hold a letter that could change. */
#include "textio/compose.h"

#include "textio/bpe_pairs.h"

/* The arrays are by code point, and then have one item for marks. */
typedef struct compositions {
    arena scratch;
    pair_list pairs;    /* from two numbers to their composite's code point */
    int32_t *numbers;   /* from 1, of the letters that are in a pair */
    int32_t *unsettled; /* 1 if it can change, move, or join the letter before it */
    int32_t numbered;
} compositions;

static int32_t number_letter(compositions *c, uint32_t code)
{
    if (c->numbers[code] == 0)
        c->numbers[code] = ++c->numbered;
    return c->numbers[code];
}

/* A letter that NFC keeps is made from its last part and the composite of the others. */
static bool add_composite(compositions *c, letter whole)
{
    letters parts = {&whole, 1};
    letters composed = parts;
    if (!letters_to_form(&c->scratch, &parts, FORM_NFD) ||
        !letters_to_form(&c->scratch, &composed, FORM_NFC))
        return false;
    bool kept = composed.count == 1 && composed.items[0].code == whole.code;
    c->unsettled[whole.code] |= !kept;
    if (!kept || parts.count == 1)
        return true;
    uint32_t last = parts.items[--parts.count].code;
    if (!letters_to_form(&c->scratch, &parts, FORM_NFC))
        return false;
    c->unsettled[last] = 1;
    pair_entry pair = {number_letter(c, parts.items[0].code), .item = (int32_t)whole.code};
    pair.right = number_letter(c, last);
    return array_push(&c->scratch, &c->pairs, pair);
}

static bool list_compositions(compositions *c)
{
    c->numbers = arena_new(&c->scratch, int32_t, CODE_END + 1);
    c->unsettled = arena_new(&c->scratch, int32_t, CODE_END + 1);
    if (!c->numbers || !c->unsettled)
        return false;
    for (uint32_t code = 0; code < CODE_END; code++) {
        letter l = letter_replace((letter){0}, code);
        if (l.traits & TRAIT_COMBINES)
            c->unsettled[code] = 1;
        if (l.traits & TRAIT_DECOMPOSES && !add_composite(c, l))
            return false;
    }
    return true;
}

/* Each is int64 [parts]. */
typedef struct graph_parts {
    value *codes;
    value *classes; /* the combining class; a part whose class is 0 is a starter */
    value *uses;    /* how many of the old letters it stands for */
} graph_parts;

static graph_parts take_parts(builder *b, graph_parts parts, value *places)
{
    parts.codes = vec_take(b, parts.codes, places);
    parts.classes = vec_take(b, parts.classes, places);
    parts.uses = vec_take(b, parts.uses, places);
    return parts;
}

static graph_parts find_parts(builder *b, graph_letters text)
{
    text.from = text.to = vec_places(b, text.codes);
    text = decompose_letters(b, text);
    graph_parts parts = {text.codes, find_combining_classes(b, text.codes)};
    parts.uses = op_sub(b, text.from, vec_shift(b, text.from, -1, -1));
    return parts;
}

/* The place of the last starter before each part. Without one it is 0, where nothing composes. */
static value *find_starters(builder *b, value *classes)
{
    value *is_starter = vec_with(b, "Equal", classes, 0);
    value *places = vec_find(b, is_starter);
    places = op_concat(b, VALUES(build_ints(b, INTS(0)), places), 0);
    return vec_take(b, places, vec_sums_before(b, is_starter));
}

/* In each round, each starter takes in the first part that it reaches and composes with. No letter
 * is first in one pair and second in another, and none has more than four parts. */
static graph_parts compose(builder *b, const compositions *c, graph_parts parts)
{
    pair_table table =
        build_pair_table(b, "nfc.pairs", c->pairs, (size_t)c->numbered + 1, CODE_END);
    loop l = loop_begin(b, NULL, NULL, VALUES(parts.codes, parts.classes, parts.uses));
    parts = (graph_parts){l.values[0], l.values[1], l.values[2]};
    value *starters = find_starters(b, parts.classes);
    value *numbers = look_up_letters(b, "nfc.numbers", parts.codes, c->numbers);
    value *composites = look_up_pairs(b, table, vec_take(b, numbers, starters), numbers);

    /* A part is blocked by one before it of the same class or a higher, unless that is 0. */
    value *previous = vec_shift(b, parts.classes, -1, 0);
    value *reached = op_binary(b, "Less", previous, vec_with(b, "Max", parts.classes, 1));
    value *fits = op_binary(b, "And", reached, vec_with(b, "Less", composites, CODE_END));
    value *counts = vec_sums(b, fits);
    counts = op_sub(b, counts, vec_take(b, counts, starters));
    value *taken = op_binary(b, "And", fits, vec_with(b, "Equal", counts, 1));

    value *seconds = vec_find(b, taken);
    value *firsts = vec_take(b, starters, seconds);
    value *uses = vec_take(b, parts.uses, firsts);
    uses = op_add(b, uses, vec_take(b, parts.uses, seconds));
    parts.uses = vec_put(b, parts.uses, firsts, uses);
    parts.codes = vec_put(b, parts.codes, firsts, vec_take(b, composites, seconds));
    parts = take_parts(b, parts, vec_find(b, op_unary(b, "Not", taken)));
    value *again = op_cast(b, vec_count(b, seconds), DTYPE_BOOL);
    loop_end(b, &l, again, VALUES(parts.codes, parts.classes, parts.uses), NO_VALUES);
    return (graph_parts){l.values[0], l.values[1], l.values[2]};
}

/* A part stands for the first old letter that it uses up, or else for the last that was. */
static graph_letters align(builder *b, graph_parts parts, graph_letters old)
{
    value *used = vec_sums_before(b, parts.uses);
    value *idle = vec_wide(b, vec_with(b, "Equal", parts.uses, 0));
    graph_letters text = take_letters(b, old, op_sub(b, used, idle));
    text.codes = parts.codes;
    return text;
}

graph_letters compose_letters(builder *b, graph_letters text)
{
    compositions c = {0};
    if (failed(b->err) || !(list_compositions(&c) || fail_memory(b->err))) {
        arena_free(&c.scratch);
        return text;
    }
    value *unsettled = look_up_letters(b, "nfc.unsettled", text.codes, c.unsettled);
    choice needed = choice_begin(b, vec_any(b, unsettled));
    graph_letters composed = align(b, compose(b, &c, find_parts(b, text)), text);
    choice_else(b, &needed, VALUES(composed.codes, composed.from, composed.to));
    choice_end(b, &needed, VALUES(text.codes, text.from, text.to));
    arena_free(&c.scratch);
    return (graph_letters){needed.values[0], needed.values[1], needed.values[2], text.offsets};
}
