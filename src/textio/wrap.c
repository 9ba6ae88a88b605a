#include "textio/wrap.h"

#include "ir/signature.h"
#include "passes/optimize.h"
#include "tasks/task.h"
#include "textio/decoders.h"

static decoder *decoder_for(const task *t)
{
    if (t == &task_question_answering)
        return decode_answer;
    if (t == &task_text_classification)
        return decode_class;
    if (t == &task_token_classification)
        return decode_entities;
    return t == &task_feature_extraction ? decode_embedding : NULL;
}

bool text_wrap_accepts(const task_model *m, error *err)
{
    if (!decoder_for(m->task))
        return fail(err, ERROR_UNSUPPORTED,
                    "a model for %s cannot take text in its graph\nThose for text-classification, "
                    "token-classification, question-answering and feature-extraction can.",
                    m->task->name);
    if (!m->tokenizer)
        return fail(err, ERROR_UNSUPPORTED, "the model has no tokenizer to put into its graph");
    return embedding_accepts(m, err);
}

/* Empty, but with the opsets and the description of `inner`. */
static model *model_like(const model *inner, error *err)
{
    model *m = model_new(inner->memory, inner->opset);
    bool ok = m != NULL;
    for (size_t i = 0; ok && i < inner->imports.count; i++)
        ok = array_push(m->memory, &m->imports, inner->imports.items[i]);
    for (size_t i = 0; ok && i < inner->metadata.count; i++) {
        if (!signature_is_record(&inner->metadata.items[i]))
            ok = array_push(m->memory, &m->metadata, inner->metadata.items[i]);
    }
    if (!ok)
        return no_memory(err);
    m->ir_version = inner->ir_version;
    m->producer = inner->producer;
    m->producer_version = inner->producer_version;
    m->data_paths = inner->data_paths;
    m->other_fields = inner->other_fields;
    return m;
}

model *text_wrap(const model *inner, const task_model *m, text_flavour flavour, error *err)
{
    inner_model prepared;
    if (!text_wrap_accepts(m, err) || !inner_prepare(&prepared, inner, m, text_opset(flavour), err))
        return NULL;
    model *whole = model_like(prepared.text.graph, err);
    if (!whole)
        return NULL;
    builder b;
    builder_start(&b, whole, err);
    b.module = "tokenizer";
    decoder_for(m->task)(&b, &prepared, flavour);
    /* ONNX Runtime checks the whole model again after each of its clean-ups that finds work. Left
     * to it, they double the time that a deep model takes to load. */
    return !failed(err) && model_simplify(whole, err) ? whole : NULL;
}
