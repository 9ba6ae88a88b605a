#include "textio/tokens.h"

#include "base/text.h"
#include "textio/trim.h"

void refuse_setting(builder *b, const char *what)
{
    error_set(b->err, ERROR_UNSUPPORTED, "%s cannot be put into a graph", what);
}

graph_tokens finish_tokens(builder *b, const tokenizer *t, graph_letters text, graph_pieces pieces)
{
    /* A text's tokens end at its mark, less the marks of the texts before it. */
    value *codes = vec_take(b, text.codes, pieces.first);
    value *is_end = vec_with(b, "Equal", codes, CODE_END);
    value *ends = vec_find(b, is_end);
    ends = op_sub(b, ends, vec_places(b, ends));
    graph_tokens tokens = {.starts = op_concat(b, VALUES(build_ints(b, INTS(0)), ends), 0)};

    /* From here on, a row for each token. */
    value *kept = vec_find(b, op_unary(b, "Not", is_end));
    value *added = vec_with(b, "Sub", vec_take(b, codes, kept), CODE_FIRST_ADDED);
    value *is_added = vec_with(b, "GreaterOrEqual", added, 0);
    value *ids = vec_take(b, pieces.ids, kept);
    tokens.ids = vec_where(b, is_added, vec_with(b, "Div", added, 2), ids);
    tokens.words = vec_take(b, pieces.words, kept);

    token_spans spans = {.from = vec_take(b, text.from, vec_take(b, pieces.first, kept))};
    spans.to = vec_take(b, text.to, vec_take(b, pieces.last, kept));
    value *undecided = NULL;
    if (t->post.trim_offsets) {
        /* Added tokens are trimmed already. */
        ids = vec_where(b, is_added, build_int(b, (int64_t)t->model.vocabulary.size), ids);
        spans = trim_pieces(b, t, spans, ids, &undecided);
    }
    if (t->post.trim_offsets && t->post.keep_prefix_space) {
        value *of_added = vec_with(b, "Mod", added, 2);
        undecided = vec_where(b, is_added, of_added, undecided ? undecided : build_int(b, 0));
        value *opens = vec_take(b, vec_shift(b, is_end, -1, 1), kept);
        spans = trim_prefixes(b, text.offsets, spans, undecided, opens);
    }
    tokens.from = vec_take(b, text.offsets, spans.from);
    tokens.to = vec_take(b, text.offsets, spans.to);
    return tokens;
}

static const struct graph_model {
    const char *name;
    graph_tokens (*build)(builder *b, const tokenizer *t, graph_texts texts);
} models[] = {
    {"BPE", build_bpe_tokens},
    {"Unigram", build_unigram_tokens},
    {"WordPiece", build_wordpiece_tokens},
};

graph_tokens build_tokens(builder *b, const tokenizer *t, graph_texts texts)
{
    /* The tables are made from the pieces by id, which would miss one of the two. */
    if (t->model.vocabulary.shares_ids)
        refuse_setting(b, "a vocabulary that gives two pieces one id");
    for (size_t i = 0; i < COUNT_OF(models) && !failed(b->err); i++) {
        if (text_equal(models[i].name, t->model.kind->name))
            return models[i].build(b, t, texts);
    }
    refuse_setting(b, build_text(b, "a %s model", t->model.kind->name));
    value *none = &b->poison;
    return (graph_tokens){none, none, none, none, none};
}
