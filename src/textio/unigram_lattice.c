/* Viterbi's algorithm over all words at once, as tokenizer/unigram.c has it for one.
 *
 * Splits often tie but for rounding, which depends on the sum so far. So each word is added up in
 * float64 from its first letter to its last, even past places that no piece crosses. */
#include <math.h>
#include <string.h>

#include "textio/unigram.h"
#include "textio/walk.h"
#include "tokenizer/unigram.h"

/* In place of an id. As places, they are the last two items of the table of scores. */
enum { UNKNOWN_LETTER = -2, NO_PIECE = -1 };

/* int64 [lengths, letters]: at [r, i], the piece of r + 1 letters that begins at i. */
static value *build_lattice(builder *b, const vocabulary *v, graph_words words)
{
    arena scratch = {0};
    walk_key *keys = arena_new(&scratch, walk_key, v->size);
    if (!keys) {
        no_memory(b->err);
        return &b->poison;
    }
    for (size_t id = 0; id < v->size; id++)
        keys[id] = (walk_key){v->pieces[id], (int32_t)id};
    value *ids = walk_all(b, (walk_plan){"pieces", keys, v->size, words.text.codes, words.starts});
    arena_free(&scratch);
    value *single = op_slice(b, ids, 0, 0, 1);
    value *missing = vec_with(b, "Equal", single, NO_PIECE);
    single = vec_where(b, missing, build_int(b, UNKNOWN_LETTER), single);
    return op_concat(b, VALUES(single, op_slice(b, ids, 0, 1, INT64_MAX)), 0);
}

static value *build_scores(builder *b, const subword_model *stage)
{
    const vocabulary *v = &stage->vocabulary;
    arena scratch = {0};
    double *scores = arena_new(&scratch, double, v->size + 2);
    if (scores) {
        memcpy(scores, v->scores, v->size * sizeof(double));
        scores[v->size] = unigram_settings(stage)->unknown_score;
        scores[v->size + 1] = -INFINITY;
    }
    value *table = build_vector(b, "piece_scores", DTYPE_FLOAT64, scores, v->size + 2);
    arena_free(&scratch);
    return table;
}

/* The text in stretches of whole words, which are worked through side by side, a letter a round. A
 * lane for each word would cost the number of words times the longest one. */
typedef struct lanes {
    value *rounds; /* a scalar */
    value *heads;  /* [lanes]: where each begins */
    value *slots;  /* [letters]: each one's place in a flattened [rounds, lanes] */
} lanes;

/* A scalar; 0 if there are no items. */
static value *highest(builder *b, value *x)
{
    value *some = op_concat(b, VALUES(x, build_ints(b, INTS(0))), 0);
    return build_op(b, "ReduceMax", VALUES(some), ATTRIBUTES(INT_ATTRIBUTE("keepdims", 0)));
}

/* Words share a lane if they begin in the same cell, which is a quarter of the longest word. That
 * makes up to 1.25 rounds for each letter of that word, and 5 slots for each of the text. */
static lanes plan_lanes(builder *b, value *starts)
{
    value *places = vec_places(b, starts);
    value *word = vec_latest(b, starts);
    value *longest = highest(b, op_sub(b, places, word));
    value *cell = op_div(b, word, vec_with(b, "Add", vec_with(b, "Div", longest, 4), 1));
    value *opens = op_binary(b, "Greater", cell, vec_shift(b, cell, -1, -1));
    value *heads = vec_find(b, opens);
    value *lane = vec_with(b, "Sub", vec_sums(b, opens), 1);
    value *rounds = vec_with(b, "Add", highest(b, op_sub(b, places, vec_take(b, heads, lane))), 1);
    /* A lane that would run past the end begins earlier, and its first results go unread. */
    value *count = vec_count(b, starts);
    rounds = op_binary(b, "Min", rounds, count);
    heads = op_binary(b, "Min", heads, op_sub(b, count, rounds));
    value *round = op_sub(b, places, vec_take(b, heads, lane));
    value *row = op_mul(b, round, vec_count(b, heads));
    return (lanes){rounds, heads, op_add(b, row, lane)};
}

static value *take_columns(builder *b, value *x, value *places)
{
    return build_op(b, "GatherElements", VALUES(x, places), ATTRIBUTES(INT_ATTRIBUTE("axis", 1)));
}

/* int64 [letters]: in the best split of its word up to each letter, how many letters before it the
 * last piece begins. `scores` is float64, and shaped as the lattice. */
static value *choose_pieces(builder *b, value *scores, value *starts, value *ends)
{
    lanes plan = plan_lanes(b, starts);
    value *heads = op_unsqueeze(b, plan.heads, INTS(0));
    /* [lengths, lanes]: where the pieces begin that end at a lane's head. A negative place counts
     * from the end, where no piece of that length fits. */
    value *begins = op_sub(b, heads, op_unsqueeze(b, op_indices(b, scores, 0), INTS(1)));
    /* The sum starts again from 0 after a word's last letter. */
    value *goes_on = op_cast(b, op_unary(b, "Not", ends), DTYPE_FLOAT64);
    goes_on = op_unsqueeze(b, goes_on, INTS(0));
    value *zeros = op_cast(b, vec_filled(b, begins, 0), DTYPE_FLOAT64);

    loop l = loop_begin(b, plan.rounds, NULL, VALUES(zeros));
    value *before = l.values[0]; /* [lengths, lanes]: the best sum before each of those pieces */
    value *sums = op_add(b, before, take_columns(b, scores, op_add(b, begins, l.round)));
    /* Of two that tie, the longer piece wins. */
    value *chosen =
        build_op(b, "ArgMax", VALUES(sums), ATTRIBUTES(INT_ATTRIBUTE("select_last_index", 1)));
    value *best = vec_take(b, sums, chosen);
    best = op_mul(b, best, take_columns(b, goes_on, op_add(b, heads, l.round)));
    value *next = op_concat(b, VALUES(best, op_slice(b, before, 0, 0, -1)), 0);
    loop_end(b, &l, NULL, VALUES(next), VALUES(chosen));
    return vec_take(b, op_reshape(b, l.values[1], INTS(-1)), plan.slots);
}

/* Goes back from each word's last letter, piece by piece. `lattice` is flattened. */
static graph_pieces trace_back(builder *b, value *lattice, value *reach, value *starts, value *ends)
{
    value *count = vec_count(b, starts);
    value *first = op_sub(b, vec_places(b, starts), reach);
    value *is_first = vec_take(b, starts, first);
    value *previous = vec_where(b, is_first, count, vec_with(b, "Sub", first, 1));
    graph_pieces pieces = {.last = vec_find(b, vec_follow(b, previous, ends))};
    pieces.first = vec_take(b, first, pieces.last);
    value *row = op_mul(b, vec_take(b, reach, pieces.last), count);
    value *slots = op_add(b, row, pieces.first);
    pieces.ids = vec_take(b, lattice, slots);
    pieces.words = vec_take(b, vec_sums(b, starts), pieces.first);
    return pieces;
}

/* Neighbouring unknowns in a word make one token. It cannot spell another piece, which would have
 * had the better score. */
static graph_pieces fuse_unknowns(builder *b, graph_pieces pieces, int32_t unknown, value *starts)
{
    value *is_letter = vec_with(b, "Equal", pieces.ids, UNKNOWN_LETTER);
    value *ids = vec_where(b, is_letter, build_int(b, unknown), pieces.ids);
    value *known = op_unary(b, "Not", vec_with(b, "Equal", ids, unknown));
    value *opens = op_binary(b, "Or", known, vec_shift(b, known, -1, 1));
    opens = op_binary(b, "Or", opens, vec_take(b, starts, pieces.first));
    value *kept = vec_find(b, opens);
    /* The piece before the next one that is kept; -1 is the very last. */
    value *closing = vec_with(b, "Sub", vec_shift(b, kept, 1, 0), 1);
    graph_pieces fused = {vec_take(b, ids, kept)};
    fused.first = vec_take(b, pieces.first, kept);
    fused.last = vec_take(b, pieces.last, closing);
    fused.words = vec_take(b, pieces.words, kept);
    return fused;
}

graph_pieces find_best_pieces(builder *b, const subword_model *stage, graph_words words)
{
    const unigram *settings = unigram_settings(stage);
    if (settings->byte_fallback)
        refuse_setting(b, "Unigram with byte_fallback");
    if (settings->unknown < 0)
        refuse_setting(b, "Unigram without an unk_id");
    if (failed(b->err))
        return (graph_pieces){&b->poison, &b->poison, &b->poison, &b->poison};
    value *lattice = build_lattice(b, &stage->vocabulary, words);
    value *flat = op_reshape(b, lattice, INTS(-1));
    value *scores = vec_take(b, build_scores(b, stage), flat);
    scores = build_op(b, "Reshape", VALUES(scores, op_unary(b, "Shape", lattice)),
                      ATTRIBUTES(INT_ATTRIBUTE("allowzero", 1)));
    value *ends = vec_shift(b, words.starts, 1, 1);
    value *reach = choose_pieces(b, scores, words.starts, ends);
    graph_pieces pieces = trace_back(b, flat, reach, words.starts, ends);
    return fuse_unknowns(b, pieces, settings->unknown, words.starts);
}
