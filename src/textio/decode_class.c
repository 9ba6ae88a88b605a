/* Classification and reranking, as in tasks/text_classification.c. */
#include "build/ops.h"
#include "textio/decoders.h"

static void read_logits(const inner_run *run, value **results)
{
    results[0] = inner_output(run, "logits", 0, 2, run->inner->text.labels.count);
}

static value *scores_of(builder *b, scoring how, value *logits)
{
    if (how == SCORE_SOFTMAX)
        return op_softmax(b, logits);
    if (how == SCORE_RAW)
        return logits;
    /* ONNX Runtime's Sigmoid is only right to 1e-7, which ties a reranker's poor candidates. */
    value *odds_against = op_unary(b, "Exp", op_unary(b, "Neg", logits));
    return op_unary(b, "Reciprocal", op_with_float(b, "Add", odds_against, 1));
}

void decode_class(builder *b, const inner_model *inner, text_flavour flavour)
{
    const task_model *m = &inner->text;
    int64_t classes = (int64_t)m->labels.count;
    text_ports ports = build_text_ports(b, flavour, 0);
    graph_rows rows = build_rows(b, m->tokenizer, &ports, (framing){(size_t)m->limits.length});
    b->module = "answer";
    value *logits = NULL;
    inner_run_rows(b, inner, inner_pad_rows(b, inner, rows), false, read_logits, &logits, 1);
    logits = op_reshape(b, logits, INTS(-1, classes));
    if (flavour == TEXT_STRING) {
        value *best = op_squeeze(b, decoder_best(b, logits), 1);
        decoder_output(b, "label", decoder_labels(b, m->labels, best), "batch_size", 0);
    }
    decoder_output(b, "probabilities", scores_of(b, m->scoring, logits), "batch_size", classes);
}
