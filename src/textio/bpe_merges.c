/* BPE joins a word's pair of the lowest rank, again and again. Where all words are short, each
 * round of a loop does just that for each of them. Otherwise a round joins many pairs of a word,
 * with the same outcome and twice the nodes:
 *
 * A merge makes only pairs of higher ranks than its own. So a pair can lose one of its symbols only
 * to a piece that grows towards it from a pair of a lower rank, and since that piece takes in one
 * neighbour at each merge, the rules limit how far it can come. Call that the reach. A pair is then
 * safe to join if none within reach has a lower rank, and a symbol is final if no pair within reach
 * has a rank at all. Final symbols leave the loop, and a word's length hardly affects the rounds.
 */
#include "textio/bpe_merges.h"

#include "base/checked.h"
#include "textio/bpe_pairs.h"
#include "textio/letters.h"

/* This bounds the time. Only a word in which the ranks fall steadily over hundreds of letters, so
 * that each pair waits for the next, can need more; it then stays in smaller pieces. */
enum { MOST_ROUNDS = 256 };

/* In bytes. Past this, one merge a round is the slower way. */
enum { LONGEST_SHORT_WORD = 24 };

typedef struct merge_rules {
    pair_table ranks;
    value *results; /* by rank, and one more for no rank */
    size_t reach;
} merge_rules;

/* What the rules so far say of a piece. */
typedef struct lineage {
    size_t from_left, from_right; /* the most merges that it takes to grow from its first or last */
    bool used;
} lineage;

static size_t measure_reach(builder *b, const merge_table *merges, lineage *pieces)
{
    size_t reach = 1;
    for (size_t rank = 0; rank < merges->count; rank++) {
        merge rule = merges->by_rank[rank];
        lineage *left = &pieces[rule.left];
        lineage *right = &pieces[rule.right];
        lineage *result = &pieces[rule.result];
        left->used = right->used = true;
        if (result->used) {
            refuse_setting(b, "a list of BPE merges that makes a piece after it has used it");
            break;
        }
        result->from_left = max_size(result->from_left, left->from_left + 1);
        result->from_right = max_size(result->from_right, right->from_right + 1);
        reach = max_size(reach, max_size(result->from_left, result->from_right));
    }
    return reach;
}

static merge_rules build_rules(builder *b, const merge_table *merges, size_t limit)
{
    merge_rules rules = {{&b->poison, &b->poison}, &b->poison};
    arena scratch = {0};
    lineage *pieces = arena_new(&scratch, lineage, limit);
    pair_list pairs = {arena_new(&scratch, pair_entry, merges->count), merges->count};
    int32_t *results = arena_new(&scratch, int32_t, merges->count + 1);
    if (pieces && pairs.items && results) {
        for (size_t rank = 0; rank < merges->count; rank++) {
            merge rule = merges->by_rank[rank];
            pairs.items[rank] = (pair_entry){rule.left + 1, rule.right + 1, (int32_t)rank};
            results[rank] = rule.result + 1;
        }
        rules.reach = measure_reach(b, merges, pieces);
        rules.ranks = build_pair_table(b, "bpe.ranks", pairs, limit, (int32_t)merges->count);
        rules.results = vec_wide(b, vec_table(b, "bpe.results", results, merges->count + 1));
    } else {
        no_memory(b->err);
    }
    arena_free(&scratch);
    return rules;
}

/* x[i - 1], and 0 at the start. One node, where vec_shift has two, but x must not be empty. */
static value *preceding(builder *b, value *x)
{
    return op_binary(b, "Pad", x, build_ints(b, INTS(1, -1)));
}

/* The places that lie some steps before and after each symbol, or else at its word's ends. */
typedef struct stride {
    value *back, *ahead;
} stride;

/* Three windows of one radius, side by side or overlapping, make a wider one. */
static value *least_within(builder *b, value *ranks, stride by, size_t reach)
{
    for (size_t radius = 0, steps = 1; radius < reach; radius += steps) {
        if (radius > 0 && radius + steps < reach) {
            by.back = vec_take(b, by.back, by.back);
            by.ahead = vec_take(b, by.ahead, by.ahead);
            steps *= 2;
        }
        value *before = vec_take(b, ranks, by.back);
        value *after = vec_take(b, ranks, by.ahead);
        ranks = build_op(b, "Min", VALUES(before, ranks, after), NO_ATTRIBUTES);
    }
    return ranks;
}

/* In a run such as "aaaaa" equal pairs overlap. Every other one is joined, counting from the first,
 * and all wait until that one is safe. Any other pair is a run of its own. */
static value *alternate(builder *b, value *safe, value *ranks, value *places)
{
    value *numbered = vec_with(b, "Add", ranks, 1); /* so that the first differs from the padding */
    value *heads = op_cast(b, op_sub(b, numbered, preceding(b, numbered)), DTYPE_BOOL);
    value *runs = vec_with(b, "Sub", vec_sums(b, heads), 1);
    value *parity = vec_with(b, "BitwiseAnd", places, 1);
    value *wanted = vec_where(b, safe, parity, build_int(b, -1));
    wanted = vec_take(b, op_binary(b, "Compress", wanted, heads), runs);
    return op_binary(b, "And", safe, op_binary(b, "Equal", wanted, parity));
}

/* The symbols that are not yet final. Each is int64 [symbols]. */
typedef struct round_state {
    value *open, *places;
    value *ahead; /* the next place, or at a word's end its own */
    value *ranks; /* of the pair that each begins */
} round_state;

/* Flags [symbols]. */
typedef struct verdict {
    value *live;  /* it may still change */
    value *joins; /* it takes in the next one now */
} verdict;

typedef verdict pair_chooser(builder *b, const merge_rules *rules, round_state now);

static verdict choose_safe_pairs(builder *b, const merge_rules *rules, round_state now)
{
    stride by = {op_sub(b, now.places, preceding(b, now.open)), now.ahead};
    value *least = least_within(b, now.ranks, by, rules->reach);
    value *live = vec_with(b, "Less", least, rules->ranks.absent);
    value *safe = op_binary(b, "And", live, op_binary(b, "Equal", least, now.ranks));
    return (verdict){live, alternate(b, safe, now.ranks, now.places)};
}

/* A key is a rank and then a place, so that the leftmost of equal pairs wins. */
static verdict choose_best_pairs(builder *b, const merge_rules *rules, round_state now)
{
    int64_t rank_unit = (int64_t)1 << 32;
    int64_t no_key = rules->ranks.absent * rank_unit;
    value *keys = op_add(b, vec_with(b, "Mul", now.ranks, rank_unit), now.places);
    value *words = op_sub(b, now.places, vec_sums_before(b, now.open));
    value *least = vec_with(b, "Max", now.places, no_key);
    least = build_op(b, "ScatterElements", VALUES(least, words, keys),
                     ATTRIBUTES({"reduction", ATTRIBUTE_STRING, .string = "min"}));
    least = vec_take(b, least, words);
    value *live = vec_with(b, "Less", least, no_key);
    return (verdict){live, op_binary(b, "And", live, op_binary(b, "Equal", least, keys))};
}

/* The loop's values. The last is by byte, and the others by symbol that is not yet final. */
enum { SYMBOLS, OPEN, FIRST_BYTES, OUTCOME };

static void end_round(builder *b, const merge_rules *rules, loop *l, round_state now, verdict next)
{
    value *results = vec_take(b, rules->results, now.ranks);
    value *symbols = vec_where(b, next.joins, results, l->values[SYMBOLS]);
    value *joins = vec_wide(b, next.joins);
    value *swallowed = preceding(b, joins);
    value *noted = op_add(b, symbols, vec_with(b, "Mul", swallowed, INT32_MIN));
    value *outcome = vec_put(b, l->values[OUTCOME], l->values[FIRST_BYTES], noted);

    /* A final symbol ends the word before it, and a new one is as open as its right half was. */
    value *live = vec_wide(b, next.live);
    value *open = op_mul(b, now.open, vec_take(b, live, now.ahead));
    open = vec_take(b, open, op_add(b, now.places, joins));
    value *kept = vec_find(b, op_sub(b, live, swallowed));
    symbols = vec_take(b, symbols, kept);
    open = vec_take(b, open, kept);
    value *first_bytes = vec_take(b, l->values[FIRST_BYTES], kept);
    value *again = op_cast(b, vec_count(b, kept), DTYPE_BOOL);
    loop_end(b, l, again, VALUES(symbols, open, first_bytes, outcome), NO_VALUES);
}

static value *merge_in_rounds(builder *b, const merge_rules *rules, pair_chooser *choose,
                              value *symbols, value *open)
{
    value *places = vec_places(b, symbols);
    value *any = op_cast(b, vec_count(b, symbols), DTYPE_BOOL);
    loop l = loop_begin(b, build_int(b, MOST_ROUNDS), any, VALUES(symbols, open, places, symbols));
    round_state now = {l.values[OPEN], vec_places(b, l.values[SYMBOLS])};
    now.ahead = op_add(b, now.places, now.open);
    value *partners = op_mul(b, vec_take(b, l.values[SYMBOLS], now.ahead), now.open);
    now.ranks = look_up_pairs(b, rules->ranks, l.values[SYMBOLS], partners);
    end_round(b, rules, &l, now, choose(b, rules, now));
    return l.values[OUTCOME];
}

value *build_merges(builder *b, const merge_table *merges, size_t limit, value *symbols,
                    value *open)
{
    merge_rules rules = build_rules(b, merges, limit);
    value *ends = vec_find(b, vec_with(b, "Equal", open, 0));
    value *lengths = op_sub(b, ends, vec_shift(b, ends, -1, -1));
    choice c = choice_begin(b, vec_any(b, vec_with(b, "Greater", lengths, LONGEST_SHORT_WORD)));
    value *of_long = merge_in_rounds(b, &rules, choose_safe_pairs, symbols, open);
    choice_else(b, &c, VALUES(of_long));
    value *of_short = merge_in_rounds(b, &rules, choose_best_pairs, symbols, open);
    choice_end(b, &c, VALUES(of_short));
    return c.values[0];
}
