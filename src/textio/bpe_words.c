/* Under GPT-2's pattern, whether a word starts at a letter depends on its class and those of its
 * two neighbours, except around contractions. Both rules become tables by asking the C tokenizer.
 */
#include "textio/bpe_words.h"

#include "base/checked.h"
#include "tokenizer/byte_level.h"

/* CLASS_EDGE is what lies beyond the text that the pattern sees. */
enum { CLASS_EDGE, CLASS_OTHER, CLASS_LETTER, CLASS_NUMERAL, CLASS_WHITE, CLASS_SPACE, CLASSES };
enum { ASCII = 128 };

static letter plain_letter(uint32_t code)
{
    return letter_replace((letter){0}, code);
}

static int32_t class_of(const void *context, letter l)
{
    (void)context;
    if (l.traits & TRAIT_SPACE)
        return l.code == ' ' ? CLASS_SPACE : CLASS_WHITE;
    if (l.traits & TRAIT_LETTER)
        return CLASS_LETTER;
    return l.traits & TRAIT_NUMERAL ? CLASS_NUMERAL : CLASS_OTHER;
}

static bool starts_word(int before, int here, int after)
{
    static const uint8_t examples[CLASSES] = {
        [CLASS_OTHER] = '.',  [CLASS_LETTER] = 'a', [CLASS_NUMERAL] = '1',
        [CLASS_WHITE] = '\n', [CLASS_SPACE] = ' ',
    };
    if (before == CLASS_EDGE || here == CLASS_EDGE)
        return true;
    letter text[] = {plain_letter(examples[before]), plain_letter(examples[here]),
                     plain_letter(examples[after])};
    return byte_level_word_length((letters){text, after == CLASS_EDGE ? 2 : 3}) == 1;
}

/* 0 and 1. `joined` is 0 where an earlier step's word starts, and 1 elsewhere. */
static value *find_changes(builder *b, value *codes, value *joined)
{
    int32_t starts[CLASSES * CLASSES * CLASSES];
    for (int i = 0; i < (int)COUNT_OF(starts); i++)
        starts[i] = starts_word(i / (CLASSES * CLASSES), i / CLASSES % CLASSES, i % CLASSES);
    value *table = vec_table(b, "bpe.word_starts", starts, COUNT_OF(starts));

    value *here = classify_letters(b, "bpe.classes", codes, class_of, NULL, CLASS_EDGE);
    value *before = op_mul(b, vec_shift(b, here, -1, CLASS_EDGE), joined);
    value *after = vec_shift(b, op_mul(b, here, joined), 1, CLASS_EDGE);
    value *row = op_add(b, vec_with(b, "Mul", before, CLASSES), here);
    return vec_look_up(b, table, op_add(b, vec_with(b, "Mul", row, CLASSES), after));
}

/* By the two letters after an apostrophe: the length of the contraction, or 0. */
static value *build_contraction_table(builder *b)
{
    int32_t *lengths = arena_new(b->model->memory, int32_t, (size_t)ASCII * ASCII);
    if (!lengths)
        no_memory(b->err);
    for (uint32_t i = 0; lengths && i < ASCII * ASCII; i++) {
        letter text[] = {plain_letter('\''), plain_letter(i / ASCII), plain_letter(i % ASCII)};
        size_t length = byte_level_word_length((letters){text, COUNT_OF(text)});
        lengths[i] = text[1].traits & TRAIT_LETTER && length > 1 ? (int32_t)length : 0;
    }
    return vec_table(b, "bpe.contractions", lengths, (size_t)ASCII * ASCII);
}

/* An apostrophe that starts a word takes an ending such as "s" or "ll", and a word starts after
 * that. Gives flags. */
static value *cut_contractions(builder *b, value *codes, value *joined, value *starts)
{
    value *table = build_contraction_table(b);
    value *ascii = op_mul(b, vec_with(b, "Min", codes, ASCII - 1), joined);
    value *second = vec_with(b, "Mul", vec_shift(b, ascii, 1, 0), ASCII);
    value *lengths = vec_look_up(b, table, op_add(b, second, vec_shift(b, ascii, 2, 0)));
    value *apostrophes = op_mul(b, vec_wide(b, vec_with(b, "Equal", codes, '\'')), starts);
    value *found = vec_find(b, op_mul(b, lengths, apostrophes));

    /* A mark follows every text, so both places exist. */
    value *endings = vec_with(b, "Add", found, 1);
    starts = vec_put(b, starts, endings, vec_filled(b, found, 0));
    value *ends = op_add(b, found, vec_take(b, lengths, found));
    return op_cast(b, vec_put(b, starts, ends, vec_filled(b, found, 1)), DTYPE_BOOL);
}

/* A word that does not start with a space gets one, which stands for its first character. */
static graph_words add_spaces(builder *b, graph_words words)
{
    value *codes = words.text.codes;
    value *exempt = find_marks(b, codes);
    exempt = op_binary(b, "Or", exempt, vec_with(b, "Equal", codes, ' '));
    value *bare = op_binary(b, "And", words.starts, op_unary(b, "Not", exempt));
    repeats copies = vec_repeat(b, vec_with(b, "Add", vec_wide(b, bare), 1));
    value *first = vec_with(b, "Equal", copies.ranks, 0);
    value *added = op_binary(b, "And", first, vec_take(b, bare, copies.owners));
    words.starts = op_binary(b, "And", first, vec_take(b, words.starts, copies.owners));
    words.text = take_letters(b, words.text, copies.owners);
    words.text.codes = vec_where(b, added, build_int(b, ' '), words.text.codes);
    return words;
}

graph_words split_byte_level(builder *b, const pre_tokenizer_step *step, graph_words words)
{
    if (step->prefix == PREFIX_ALWAYS)
        words = add_spaces(b, words);
    if (step->whole)
        return words;
    value *joined = vec_wide(b, op_unary(b, "Not", words.starts));
    value *starts = find_changes(b, words.text.codes, joined);
    words.starts = cut_contractions(b, words.text.codes, joined, starts);
    return words;
}
