/* Each pair of neighbouring letters has a scrambled number. A fingerprint is the sum of those, the
 * sum of them times their places in the stretch, and the last letter. Both sums are differences of
 * running sums. */
#include "textio/spelling.h"

#include <utf8proc.h>

#include "textio/letters.h"

/* The running sums stay within 63 bits for four million letters. */
enum { PRIME = 1048573, MULTIPLIER = 612361 };

/* How far it is to the small letter, plus CODE_END so that it is not negative. */
static int32_t lowering(const void *context, letter l)
{
    (void)context;
    utf8proc_int32_t code = (utf8proc_int32_t)l.code;
    return utf8proc_tolower(code) - code + CODE_END;
}

static value *scrambled_pairs(builder *b, value *codes)
{
    value *x = vec_with(b, "Mul", codes, MULTIPLIER);
    x = vec_with(b, "Mod", op_add(b, x, vec_shift(b, codes, 1, 0)), PRIME);
    return vec_with(b, "Mod", op_mul(b, op_mul(b, x, x), x), PRIME);
}

/* Of the items from `first` to below `end`, which are within x. */
static value *sums_between(builder *b, value *x, value *first, value *end)
{
    value *sums = vec_sums_before(b, x);
    value *before = vec_take(b, sums, first);
    return op_sub(b, vec_take(b, sums, end), before);
}

value *build_spellings(builder *b, value *bytes, value *from, value *to)
{
    /* As one text, whose letters' offsets are then places in `bytes`. A mark follows them. */
    value *size = vec_count(b, bytes);
    value *bounds = vec_append(b, build_ints(b, INTS(0)), size);
    graph_letters text = build_letters(b, (graph_texts){bytes, bounds});
    value *codes = classify_letters(b, "lowering", text.codes, lowering, NULL, CODE_END);
    codes = op_add(b, codes, text.codes);

    /* [bytes + 1]: how many letters begin before each byte. */
    value *none = vec_filled(b, vec_range(b, vec_with(b, "Add", size, 1)), 0);
    value *letters_before =
        vec_sums_before(b, vec_put(b, none, text.offsets, vec_filled(b, text.offsets, 1)));
    value *first = vec_take(b, letters_before, from);
    value *end = vec_take(b, letters_before, to);
    value *last = op_binary(b, "Max", first, vec_with(b, "Sub", end, 1));

    value *pairs = scrambled_pairs(b, codes);
    value *sum = sums_between(b, pairs, first, last);
    value *moment = sums_between(b, op_mul(b, pairs, vec_places(b, pairs)), first, last);
    moment = op_sub(b, moment, op_mul(b, sum, first));
    value *has_letters = vec_wide(b, op_binary(b, "Less", first, end));
    value *parts[] = {sum, moment, op_mul(b, vec_take(b, codes, last), has_letters)};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = op_unsqueeze(b, parts[i], INTS(1));
    return op_concat(b, (value_list){parts, COUNT_OF(parts)}, 1);
}
