/* The answer to a question, as in tasks/question_answering.c. */
#include "tasks/windows.h"
#include "textio/decoders.h"
#include "textio/spelling.h"
#include "textio/vectors.h"

/* The logit of what cannot be chosen. Finite, so that sums and differences of it are numbers. */
#define NEVER (-1e30F)

/* Of each window: [rows, ANSWER_CANDIDATES], but for the last, which is [rows]. */
enum { FOUND_FROM, FOUND_TO, FOUND_SCORE, FOUND_NO_ANSWER, FOUND_RESULTS };

/* Each is a vector. */
typedef struct spans {
    value *from, *to, *score;
} spans;

static value *or_never(builder *b, value *allowed, value *logits)
{
    return vec_where(b, allowed, logits, build_float(b, NEVER));
}

/* [rows, length]: log probabilities over the passage and the first token, which means "no answer".
 */
static value *chances(const inner_run *run, value *in_passage, const char *name, size_t fallback)
{
    builder *b = run->b;
    value *is_first = vec_with(b, "Equal", op_indices(b, in_passage, 1), 0);
    value *allowed = op_binary(b, "Or", in_passage, is_first);
    value *logits = or_never(b, allowed, inner_output(run, name, fallback, 2, 0));
    return build_op(b, "LogSoftmax", VALUES(logits), ATTRIBUTES(INT_ATTRIBUTE("axis", -1)));
}

/* [rows, length * LONGEST_ANSWER]: each span's log probability, by its first token and its size. */
static value *all_spans(builder *b, value *starts, value *ends)
{
    value *firsts = op_unsqueeze(b, op_indices(b, ends, 1), INTS(1));
    value *lasts = op_add(b, firsts, vec_range(b, build_int(b, LONGEST_ANSWER)));
    value *pads = build_ints(b, INTS(0, 0, 0, LONGEST_ANSWER - 1));
    ends = build_op(b, "Pad", VALUES(ends, pads, build_float(b, NEVER)), NO_ATTRIBUTES);
    ends = op_gather(b, ends, lasts, 1);
    return op_reshape(b, op_add(b, op_unsqueeze(b, starts, INTS(2)), ends), INTS(0, -1));
}

/* For `tokens` of the passage, [rows, candidates], the first or the last token of their words. */
static value *word_edges(builder *b, value *words, value *tokens, bool last)
{
    value *wanted = op_unsqueeze(b, decoder_pick(b, words, tokens), INTS(2));
    value *same = op_binary(b, "Equal", wanted, op_unsqueeze(b, words, INTS(1)));
    return build_op(b, "ArgMax", VALUES(op_cast(b, same, DTYPE_FLOAT32)),
                    ATTRIBUTES(INT_ATTRIBUTE("axis", 2), INT_ATTRIBUTE("keepdims", 0),
                               INT_ATTRIBUTE("select_last_index", last)));
}

static void read_window(const inner_run *run, value **results)
{
    builder *b = run->b;
    graph_rows rows = run->rows;
    value *in_passage = vec_with(b, "Equal", rows.sequences, 1);
    value *starts = chances(run, in_passage, "start_logits", 0);
    value *ends = chances(run, in_passage, "end_logits", 1);
    value *none = op_add(b, starts, ends);
    results[FOUND_NO_ANSWER] = op_unary(b, "Exp", op_gather(b, none, build_int(b, 0), 1));

    starts = or_never(b, in_passage, starts);
    value *table = all_spans(b, starts, or_never(b, in_passage, ends));
    const node *top = build_node(b, "TopK", VALUES(table, build_ints(b, INTS(ANSWER_CANDIDATES))),
                                 NO_ATTRIBUTES, 2);
    value *logits = top ? top->outputs[0] : &b->poison;
    results[FOUND_SCORE] = op_unary(b, "Exp", logits);

    /* A short passage has fewer spans than that. The others become empty, with a score of 0. */
    value *exists = vec_wide(b, op_with_float(b, "Greater", logits, NEVER / 2));
    value *places = op_mul(b, top ? top->outputs[1] : &b->poison, exists);
    value *first = vec_with(b, "Div", places, LONGEST_ANSWER);
    value *last = op_add(b, first, vec_with(b, "Mod", places, LONGEST_ANSWER));
    value *words = vec_where(b, in_passage, rows.words, build_int(b, -1));
    value *from = decoder_pick(b, rows.from, word_edges(b, words, first, false));
    value *to = decoder_pick(b, rows.to, word_edges(b, words, last, true));
    results[FOUND_FROM] = op_mul(b, from, exists);
    results[FOUND_TO] = op_mul(b, op_binary(b, "Max", from, to), exists);
}

/* For each candidate, the total score of those of its input that are spelled like it. */
static value *pooled_scores(builder *b, const text_ports *ports, spans all, value *owners)
{
    value *passages = vec_with(b, "Add", vec_with(b, "Mul", owners, 2), 1);
    value *origins = vec_take(b, ports->texts.starts, passages);
    value *from = op_add(b, origins, all.from);
    value *keys = build_spellings(b, ports->texts.bytes, from, op_add(b, origins, all.to));
    keys = op_concat(b, VALUES(op_unsqueeze(b, owners, INTS(1)), keys), 1);
    const node *unique =
        build_node(b, "Unique", VALUES(keys), ATTRIBUTES(INT_ATTRIBUTE("axis", 0)), 3);
    value *groups = unique ? unique->outputs[2] : &b->poison;
    value *zero = build_float(b, 0);
    value *totals = decoder_by_group(b, "add", all.score, groups, vec_count(b, groups), zero);
    return vec_take(b, totals, groups);
}

/* [batch]: each input's best candidate, the first of equals. One always counts as the best, even
 * among NaNs. */
static spans best_spans(builder *b, spans all, value *owners, value *batch)
{
    value *highest = decoder_by_group(b, "max", all.score, owners, batch, build_float(b, 0));
    value *loses = op_binary(b, "Less", all.score, vec_take(b, highest, owners));
    value *beyond = vec_count(b, owners);
    value *places = vec_where(b, loses, beyond, vec_places(b, owners));
    value *chosen = decoder_by_group(b, "min", places, owners, batch, beyond);
    value **fields[] = {&all.from, &all.to, &all.score};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = vec_take(b, *fields[i], chosen);
    return all;
}

/* `no_answer` is [batch]. */
static spans or_declined(builder *b, spans best, value *no_answer)
{
    value *declines = op_binary(b, "Greater", no_answer, best.score);
    value *zero = build_int(b, 0);
    best.from = vec_where(b, declines, zero, best.from);
    best.to = vec_where(b, declines, zero, best.to);
    best.score = vec_where(b, declines, no_answer, best.score);
    return best;
}

void decode_answer(builder *b, const inner_model *inner, text_flavour flavour)
{
    const task_model *m = &inner->text;
    text_ports ports = build_text_ports(b, flavour, 2);
    framing frame = {question_window(m), .windows = true, .overlap = question_overlap(m)};
    graph_rows rows = build_rows(b, m->tokenizer, &ports, frame);
    b->module = "answer";
    value *found[FOUND_RESULTS];
    inner_run_rows(b, inner, inner_pad_rows(b, inner, rows), true, read_window, found,
                   FOUND_RESULTS);

    /* The candidates of all windows, end to end. */
    for (size_t i = 0; i < FOUND_NO_ANSWER; i++)
        found[i] = op_reshape(b, found[i], INTS(-1));
    spans all = {found[FOUND_FROM], found[FOUND_TO], found[FOUND_SCORE]};
    value *windows = vec_with(b, "Div", vec_places(b, all.score), ANSWER_CANDIDATES);
    value *owners = vec_take(b, rows.owners, windows);
    all.score = pooled_scores(b, &ports, all, owners);
    spans best = best_spans(b, all, owners, ports.batch);
    if (m->may_decline) {
        value *one = build_float(b, 1);
        best = or_declined(
            b, best,
            decoder_by_group(b, "min", found[FOUND_NO_ANSWER], rows.owners, ports.batch, one));
    }
    if (flavour == TEXT_STRING)
        decoder_output(b, "text", build_text_cut(b, &ports, best.from, best.to), "batch_size", 0);
    decoder_output(b, "score", best.score, "batch_size", 0);
    decoder_output(b, "span", decoder_spans(b, best.from, best.to), "batch_size", 2);
}
