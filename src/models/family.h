/* A family builds one architecture's body from its config and weights, and the parts of the tasks'
 * heads that differ between families. It knows nothing of precisions. */
#pragma once

#include "build/weights.h"
#include "media/modality.h"
#include "json/json.h"

/* What feeding a model needs to know. */
typedef struct input_limits {
    int64_t vocabulary;
    int64_t token_types; /* 0 if it has none */
    int64_t length;      /* the most tokens that it was made for */
    bool takes_more;     /* it has no table of positions, so longer texts run too */
    bool reads_padding;  /* as in model_facts, which a graph that is read from a file lacks */

    /* Sound gives a frame for its first `shortest` samples, and one for each `stride` more. */
    int64_t shortest, stride;
    int64_t channels, height, width; /* of pictures; the last two are 0 if they are free */
} input_limits;

/* What an encoder of sound leaves for its heads. */
typedef struct encoder_trace {
    value *frame_mask;     /* float32 [batch, frames]; NULL without a mask */
    ARRAY(value *) states; /* each layer's input, then the last hidden state */
} encoder_trace;

typedef struct encoder {
    const struct family *family;
    json config;
    scope body;
    value *ids, *mask, *types; /* int64 [batch, sequence]; `types` is NULL if it has none */
    /* In place of ids: float32 [batch, samples], with a `mask` of that shape or NULL; or else
     * [batch, channels, height, width]. */
    value *values;
    encoder_trace *trace; /* for sound */
} encoder;

/* Each takes the last hidden state, [batch, sequence, width], or a convolutional network's
 * [batch, channels, rows, columns]. */
typedef value *head_builder(builder *b, const encoder *e, value *hidden);
typedef value *classifier_builder(builder *b, const encoder *e, value *hidden, int64_t labels);

typedef struct family {
    const char *model_type;
    modality modality;
    const char *class_prefix; /* of its classes in Transformers */
    const char *prefix;       /* of the body's weights, in a checkpoint that has a head */
    bool hides_types; /* its graphs take token types only on request, as its tokenizers give none */

    /* Reads the whole config, and refuses in its document what is not implemented. */
    input_limits (*limits)(json config);

    /* The last hidden state. */
    value *(*encode)(builder *b, const encoder *e);

    head_builder *pool;           /* pooler_output; it may be NULL, and may give NULL */
    classifier_builder *classify; /* [batch, labels] */
    head_builder *score_choice;   /* [batch, 1]; NULL if that is `classify` with one label */
    classifier_builder *tag;      /* [batch, sequence, labels]; NULL for a task's usual linear */
    head_builder *predict_words;  /* [batch, sequence, vocabulary] */
    const char *words_head;       /* a glob for some of that head's weights */
    const char
        *text_head; /* one for what `classify` has beyond `tag`; NULL if it may have nothing */

    /* Globs for the weights that may go unused: inside the body, and the heads outside it. Index
     * buffers, "classifier" and "qa_outputs" always may. */
    const char *const *spare_in_body;
    const char *const *heads;
} family;

/* NULL past the last. */
const family *family_at(size_t index);

/* The family that a config describes, with the config checked. NULL on failure. */
const family *family_of(json config, const char *label, error *err);

/* That of its family; text if it has none here. */
modality config_modality(json config);

/* A vector of `width` for each token: the family's own way, or else the linear `name`. */
value *encoder_tag(builder *b, const encoder *e, const char *name, value *hidden, int64_t width);

/* The first class under "architectures"; "" if there is none. */
const char *config_class_name(json config);

extern const family family_wav2vec2, family_hubert;
extern const family family_bert, family_distilbert, family_roberta, family_xlm_roberta,
    family_camembert, family_deberta_v2, family_mobilebert, family_mpnet, family_modernbert,
    family_electra, family_albert, family_vit, family_dinov2, family_resnet;
