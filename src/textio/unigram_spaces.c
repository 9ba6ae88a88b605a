/* What SentencePiece's tokenizers do with spaces and other runs: Strip, Replace and Metaspace. */
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "textio/unigram.h"

static int32_t is_space(const void *context, letter l)
{
    (void)context;
    return (l.traits & TRAIT_SPACE) != 0;
}

/* A space goes if the nearest other letter on a stripped side is a mark. */
graph_letters strip_spaces(builder *b, const normalizer_step *step, graph_letters text)
{
    if (step->option == 0)
        return text;
    value *spaces = classify_letters(b, "strip_spaces", text.codes, is_space, NULL, 0);
    value *solid = vec_with(b, "Equal", spaces, 0);
    /* Among the letters that are not spaces: which are no marks, and the one after each space. */
    value *inner = vec_with(b, "Less", op_binary(b, "Compress", text.codes, solid), CODE_END);
    value *after = vec_sums_before(b, solid);
    value *kept = NULL;
    if (step->option & STRIP_LEFT) /* -1 is the last letter, which is a mark */
        kept = vec_take(b, inner, vec_with(b, "Sub", after, 1));
    if (step->option & STRIP_RIGHT) {
        value *followed = vec_take(b, inner, after);
        kept = kept ? op_binary(b, "And", kept, followed) : followed;
    }
    return take_letters(b, text, vec_find(b, op_binary(b, "Or", solid, kept)));
}

/* A pattern that matches `length` equal letters, and if `greedy` all that follow too. */
typedef struct run_pattern {
    uint32_t code;
    int64_t length; /* 0 for any other pattern */
    bool greedy;
} run_pattern;

static run_pattern read_run(const normalizer_step *step)
{
    const char *source = step->source;
    run_pattern run = {' ', .greedy = step->regex};
    if (step->regex) {
        run.length = text_equal(source, " {2,}") ? 2 : text_equal(source, " +");
        return run;
    }
    size_t size = *source ? utf8_decode(source, strlen(source), &run.code) : 0;
    const char *rest = source;
    for (; size > 0 && strncmp(rest, source, size) == 0; rest += size)
        run.length++;
    return *rest ? (run_pattern){0} : run;
}

/* Flags for the letters that are in a match, and for those that end one. */
typedef struct run_matches {
    value *inside, *ends;
} run_matches;

static run_matches match_runs(builder *b, run_pattern run, value *hits)
{
    /* For each hit, `end` is the next letter that is none, and `before` the last one, or -1. */
    value *others = op_unary(b, "Not", hits);
    value *bounds = vec_find(b, others);
    value *next = vec_sums_before(b, others);
    value *end = vec_take(b, bounds, next);
    value *before = vec_take(b, vec_shift(b, bounds, -1, -1), next);
    value *rank = op_sub(b, vec_places(b, hits), before); /* from 1 */
    value *total = vec_with(b, "Sub", op_sub(b, end, before), 1);
    value *covered = NULL;
    value *last = NULL;
    if (run.greedy) {
        covered = vec_with(b, "GreaterOrEqual", total, run.length);
        last = op_binary(b, "Equal", rank, total);
    } else {
        value *matched = op_sub(b, total, vec_with(b, "Mod", total, run.length));
        covered = op_binary(b, "LessOrEqual", rank, matched);
        last = vec_with(b, "Equal", vec_with(b, "Mod", rank, run.length), 0);
    }
    value *inside = op_binary(b, "And", hits, covered);
    return (run_matches){inside, op_binary(b, "And", inside, last)};
}

/* What is put in stands for the last letter of the match. */
static graph_letters replace_matches(builder *b, letters content, run_matches found,
                                     graph_letters text)
{
    value *kept = op_unary(b, "Not", found.inside);
    if (content.count > 0) {
        text.codes = vec_where(b, found.ends, build_int(b, content.items[0].code), text.codes);
        kept = op_binary(b, "Or", kept, found.ends);
    }
    return take_letters(b, text, vec_find(b, kept));
}

graph_letters replace_runs(builder *b, const normalizer_step *step, graph_letters text)
{
    run_pattern run = read_run(step);
    if (run.length == 0 || step->content.count > 1) {
        refuse_setting(b, build_text(b, "Unigram with the normaliser Replace of \"%s\"%s",
                                     step->source, run.length ? " by several letters" : ""));
        return text;
    }
    value *hits = vec_with(b, "Equal", text.codes, run.code);
    value *likely = run.length == 1 ? hits : op_binary(b, "And", hits, vec_shift(b, hits, 1, 0));
    choice any = choice_begin(b, vec_any(b, likely));
    graph_letters made = replace_matches(b, step->content, match_runs(b, run, hits), text);
    choice_else(b, &any, VALUES(made.codes, made.from, made.to));
    choice_end(b, &any, VALUES(text.codes, text.from, text.to));
    return (graph_letters){any.values[0], any.values[1], any.values[2], text.offsets};
}

/* Puts the step's sign for a space before each word that lacks one, with its first letter's
 * offsets. */
static graph_words add_signs(builder *b, const pre_tokenizer_step *step, graph_words words)
{
    graph_letters text = words.text;
    value *bare = op_unary(b, "Not", vec_with(b, "Equal", text.codes, step->mark.code));
    bare = op_binary(b, "And", bare, vec_with(b, "Less", text.codes, CODE_END));
    value *wanted = op_binary(b, "And", bare, words.starts);
    if (step->prefix == PREFIX_FIRST) {
        value *leads = vec_with(b, "Equal", vec_take(b, text.offsets, text.from), 0);
        wanted = op_binary(b, "And", wanted, leads);
    }
    repeats copies = vec_repeat(b, vec_with(b, "Add", vec_wide(b, wanted), 1));
    value *is_first = vec_with(b, "Equal", copies.ranks, 0);
    value *signs = op_binary(b, "And", is_first, vec_take(b, wanted, copies.owners));
    value *starts = op_binary(b, "And", is_first, vec_take(b, words.starts, copies.owners));
    text = take_letters(b, text, copies.owners);
    text.codes = vec_where(b, signs, build_int(b, step->mark.code), text.codes);
    return (graph_words){text, starts};
}

graph_words mark_spaces(builder *b, const pre_tokenizer_step *step, graph_words words)
{
    value *sign = build_int(b, step->mark.code);
    value *spaces = vec_with(b, "Equal", words.text.codes, ' ');
    words.text.codes = vec_where(b, spaces, sign, words.text.codes);
    if (step->prefix != PREFIX_NEVER)
        words = add_signs(b, step, words);
    if (!step->whole) {
        value *signs = op_binary(b, "Equal", words.text.codes, sign);
        words.starts = op_binary(b, "Or", words.starts, signs);
    }
    return words;
}
