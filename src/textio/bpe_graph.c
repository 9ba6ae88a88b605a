/* Byte-level BPE in a graph: words become bytes, and bytes are merged into pieces. */
#include <utf8proc.h>

#include "base/checked.h"
#include "textio/bpe_merges.h"
#include "textio/bpe_words.h"
#include "tokenizer/bpe.h"
#include "tokenizer/byte_level.h"

/* A mark is spelled as the one byte NO_BYTE. */
enum { NO_BYTE = 256, BYTE_KINDS, LONGEST_LETTER = 4 };

static bool occurs_in_utf8(int byte)
{
    return byte < 0xC0 || (byte >= 0xC2 && byte <= 0xF4);
}

/* False if text can hold a byte that has no piece. */
static bool list_byte_symbols(const vocabulary *v, int32_t symbols[BYTE_KINDS])
{
    symbols[NO_BYTE] = NO_SYMBOL;
    for (int byte = 0; byte < NO_BYTE; byte++) {
        uint8_t piece[LONGEST_LETTER + 1] = {0};
        utf8proc_encode_char((int32_t)byte_level_code((uint8_t)byte), piece);
        symbols[byte] = trie_get(&v->ids, (const char *)piece) + 1;
        if (symbols[byte] == NO_SYMBOL && occurs_in_utf8(byte))
            return false;
    }
    return true;
}

/* NULL if there is none. */
static const char *find_refused_setting(const tokenizer *t)
{
    const bpe *state = t->model.state;
    const pre_tokenizer *steps = &t->pre_tokenizer;
    if (state->byte_fallback)
        return "BPE's byte_fallback";
    if (state->has_dropout)
        return "BPE's dropout";
    if (state->ignore_merges)
        return "BPE's ignore_merges";
    if (*state->prefix)
        return "BPE's continuing_subword_prefix";
    if (*state->suffix)
        return "BPE's end_of_word_suffix";
    if (steps->count == 0 ||
        pre_tokenizer_step_action(&steps->items[steps->count - 1]) != SPLIT_BYTE_LEVEL)
        return "BPE whose last pre-tokenizer is not ByteLevel";
    return NULL;
}

static int32_t size_of(const void *context, letter l)
{
    (void)context;
    return (int32_t)letter_size(l);
}

/* Each is int64 [bytes]. */
typedef struct spelling {
    value *bytes;
    value *letters; /* which one each is from */
} spelling;

static spelling encode_utf8(builder *b, value *codes)
{
    /* By a letter's size, which is 0 for a mark, and then by the byte's place in it. */
    static const int32_t divisors[][LONGEST_LETTER] = {
        {1}, {1}, {1 << 6, 1}, {1 << 12, 1 << 6, 1}, {1 << 18, 1 << 12, 1 << 6, 1}};
    static const int32_t masks[][LONGEST_LETTER] = {
        {0}, {0x7F}, {0x1F, 0x3F}, {0x0F, 0x3F, 0x3F}, {0x07, 0x3F, 0x3F, 0x3F}};
    static const int32_t prefixes[][LONGEST_LETTER] = {
        {NO_BYTE}, {0}, {0xC0, 0x80}, {0xE0, 0x80, 0x80}, {0xF0, 0x80, 0x80, 0x80}};
    size_t count = COUNT_OF(masks) * LONGEST_LETTER;

    value *sizes = classify_letters(b, "bpe.sizes", codes, size_of, NULL, 0);
    repeats parts = vec_repeat(b, vec_with(b, "Max", sizes, 1));
    value *rows = vec_with(b, "Mul", vec_take(b, sizes, parts.owners), LONGEST_LETTER);
    rows = op_add(b, rows, parts.ranks);
    value *bytes = vec_take(b, codes, parts.owners);
    value *table = vec_table(b, "bpe.utf8_divisors", (const int32_t *)divisors, count);
    bytes = op_div(b, bytes, vec_look_up(b, table, rows));
    table = vec_table(b, "bpe.utf8_masks", (const int32_t *)masks, count);
    bytes = op_binary(b, "BitwiseAnd", bytes, vec_look_up(b, table, rows));
    table = vec_table(b, "bpe.utf8_prefixes", (const int32_t *)prefixes, count);
    return (spelling){op_add(b, bytes, vec_look_up(b, table, rows)), parts.owners};
}

/* By two bytes: 1 if some rule joins a piece that ends in the first to one that starts with the
 * second. Scripts that the vocabulary hardly knows thereby fall into short words, and few rounds.
 */
static value *build_joint_table(builder *b, const tokenizer *t, const int32_t *symbols)
{
    const merge_table *merges = &((const bpe *)t->model.state)->merges;
    arena scratch = {0};
    struct ends {
        uint8_t first, last;
    } *ends = arena_new(&scratch, struct ends, t->model.vocabulary.size + 1); /* by symbol */
    int32_t *joints = arena_new(&scratch, int32_t, (size_t)BYTE_KINDS * BYTE_KINDS);
    if (!ends || !joints)
        no_memory(b->err);
    for (int byte = 0; ends && byte < NO_BYTE; byte++)
        ends[symbols[byte]] = (struct ends){(uint8_t)byte, (uint8_t)byte};
    for (size_t rank = 0; ends && joints && rank < merges->count; rank++) {
        merge rule = merges->by_rank[rank];
        struct ends left = ends[rule.left + 1];
        struct ends right = ends[rule.right + 1];
        ends[rule.result + 1] = (struct ends){left.first, right.last};
        joints[left.last * BYTE_KINDS + right.first] = 1;
    }
    value *table = vec_table(b, "bpe.joints", joints, (size_t)BYTE_KINDS * BYTE_KINDS);
    arena_free(&scratch);
    return table;
}

static graph_pieces cut_pieces(builder *b, const tokenizer *t, graph_words words,
                               const int32_t *byte_symbols)
{
    spelling text = encode_utf8(b, words.text.codes);
    value *word_numbers = vec_take(b, vec_sums(b, words.starts), text.letters);
    value *inside = op_binary(b, "Equal", word_numbers, vec_shift(b, word_numbers, 1, -1));
    value *pairs = vec_with(b, "Mul", text.bytes, BYTE_KINDS);
    pairs = op_add(b, pairs, vec_shift(b, text.bytes, 1, NO_BYTE));
    value *open = vec_look_up(b, build_joint_table(b, t, byte_symbols), pairs);
    open = op_mul(b, open, vec_wide(b, inside));

    const bpe *state = t->model.state;
    value *table = vec_table(b, "bpe.byte_symbols", byte_symbols, BYTE_KINDS);
    value *symbols = vec_look_up(b, table, text.bytes);
    symbols = build_merges(b, &state->merges, t->model.vocabulary.size + 1, symbols, open);

    value *firsts = vec_find(b, vec_with(b, "GreaterOrEqual", symbols, 0));
    /* The last piece ends at place -1, which counts from the end. */
    value *lasts = vec_with(b, "Sub", vec_shift(b, firsts, 1, 0), 1);
    graph_pieces pieces = {0};
    pieces.ids = vec_with(b, "Max", vec_with(b, "Sub", vec_take(b, symbols, firsts), 1), 0);
    pieces.first = vec_take(b, text.letters, firsts);
    pieces.last = vec_take(b, text.letters, lasts);
    pieces.words = vec_take(b, word_numbers, firsts);
    return pieces;
}

graph_tokens build_bpe_tokens(builder *b, const tokenizer *t, graph_texts texts)
{
    int32_t byte_symbols[BYTE_KINDS];
    const char *refused = find_refused_setting(t);
    if (!refused && !list_byte_symbols(&t->model.vocabulary, byte_symbols))
        refused = "a byte-level vocabulary that lacks some bytes";
    if (refused) {
        refuse_setting(b, refused);
        value *none = &b->poison;
        return (graph_tokens){none, none, none, none, none};
    }
    graph_letters text = match_added(b, t, build_letters(b, texts), false);
    text = match_added(b, t, normalize_letters(b, t, text, 0, t->normalizer.count), true);
    size_t last = t->pre_tokenizer.count - 1;
    graph_words words = split_words(b, t, text, 0, last);
    words = split_byte_level(b, &t->pre_tokenizer.items[last], words);
    return finish_tokens(b, t, words.text, cut_pieces(b, t, words, byte_symbols));
}
