#include "models/heads.h"

const words_head bert_words_head = {"cls.predictions", "transform.dense", "transform.LayerNorm",
                                    "decoder"};

value *head_pool(builder *b, scope parent, const char *name, value *hidden, activation *activate)
{
    return activate(b, nn_linear(b, parent, name, nn_first_token(b, hidden), nn_width(hidden)));
}

value *head_pooled_classifier(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    value *pooled = head_pool(b, e->body, "pooler.dense", hidden, nn_tanh);
    return nn_linear(b, SCOPE_ROOT, "classifier", pooled, labels);
}

value *head_transform(builder *b, const transformer *t, words_head names, value *hidden)
{
    scope head = {names.head};
    activation *activate = names.activate ? names.activate : t->activate;
    value *x = activate(b, nn_linear(b, head, names.dense, hidden, t->embedding));
    return nn_layer_norm(b, head, names.norm, x, t->epsilon);
}

value *head_decode(builder *b, const encoder *e, const char *table, words_head names, value *x,
                   int64_t vocabulary)
{
    scope decoder = scope_in(b, (scope){names.head}, "%s", names.decoder);
    if (!names.always_tied && !json_as_bool(json_get(e->config, "tie_word_embeddings"), true))
        return nn_linear_maybe_bias(b, decoder, "", x, vocabulary, false);
    value *words =
        weight(b, scope_in(b, e->body, "%s", table), "weight", EXTENT(vocabulary, nn_width(x)));
    b->module = decoder.path;
    return op_matmul(b, x, op_unary(b, "Transpose", words));
}

value *head_decoder_bias(builder *b, words_head names, int64_t vocabulary)
{
    scope head = {names.head};
    scope decoder = scope_in(b, head, "%s", names.decoder);
    bool in_parent = head.path[0] && !weight_exists(b, decoder, "bias");
    return weight(b, in_parent ? head : decoder, "bias", EXTENT(vocabulary));
}

value *head_predict_words(builder *b, const encoder *e, const transformer *t, words_head names,
                          value *hidden)
{
    value *x = head_transform(b, t, names, hidden);
    x = head_decode(b, e, "embeddings.word_embeddings", names, x, t->vocabulary);
    return op_add(b, x, head_decoder_bias(b, names, t->vocabulary));
}

/* Its GELU is fixed, whatever the encoder's activation is. */
const words_head roberta_words_head = {"lm_head", "dense", "layer_norm", "decoder", nn_gelu};

value *head_roberta_classifier(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    (void)e;
    value *pooled = head_pool(b, SCOPE_ROOT, "classifier.dense", hidden, nn_tanh);
    return nn_linear(b, SCOPE_ROOT, "classifier.out_proj", pooled, labels);
}

value *head_roberta_choice(builder *b, const encoder *e, value *hidden)
{
    return head_pooled_classifier(b, e, hidden, 1);
}
