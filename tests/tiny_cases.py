"""The tiny cases: each family with each task, and each config switch that changes its outputs."""

from dataclasses import replace

from tiny_families import (
    ABSENT,
    ALBERT,
    BERT,
    CAMEMBERT,
    DEBERTA,
    DISTILBERT,
    ELECTRA,
    HEADS,
    HIDDEN,
    MOBILEBERT,
    MODERNBERT,
    MPNET,
    NARROW,
    POSITIONS,
    ROBERTA,
    SIZES,
    TASKS,
    WITH_TYPES,
    XLM_ROBERTA,
    Case,
    labels,
    padding_with,
)

# Token classification shows every position, in a few numbers each.
TOKENS, TEXTS = "token-classification", "text-classification"
MASKS, CHOICES = "fill-mask", "multiple-choice"


def switched(family, task=TOKENS, idle=(), **switches):
    return Case(family, task, switches, idle=idle)


def named(family, cases, tasks=TASKS):
    """A plain case for each task, then `cases`, all under the family's name."""
    cases = {**{task: Case(family, task) for task in tasks}, **cases}
    return {f"{family.model_type}-{name}": case for name, case in cases.items()}


def masked_lm_cases(family, **switches):
    """Some heads follow the config's activation and eps, and some have their own."""
    return {
        "untied": switched(family, MASKS, tie_word_embeddings=False),
        "silu-large-eps": switched(
            family, MASKS, **(switches or {"hidden_act": "silu", "layer_norm_eps": 0.1})
        ),
    }


def relative_cases(family):
    unused = ("*.position_embeddings.weight",)
    return {
        kind.replace("_", "-"): switched(family, idle=unused, position_embedding_type=kind)
        for kind in ("relative_key", "relative_key_query")
    }


def defaults(family, task=TEXTS, keep=(), idle=()):
    """A config with little but sizes, so that the family's own defaults count."""
    dropped = {key: ABSENT for key in family.config if key not in (*SIZES, *keep)}
    return Case(family, task, settings=dropped, idle=idle)


def classifier(**settings):
    return Case(BERT, TEXTS, settings=settings, pipeline=True)


ACTIVATIONS = "gelu_new gelu_pytorch_tanh gelu_fast quick_gelu relu silu tanh mish"

BERT_CASES = {
    **{task: Case(BERT, task, pipeline=True) for task in TASKS},
    **{name: switched(BERT, hidden_act=name) for name in ACTIVATIONS.split()},
    **relative_cases(BERT),
    **masked_lm_cases(BERT),
    "large-eps": switched(BERT, layer_norm_eps=0.1),
    "one-type": Case(BERT, TOKENS, settings={"type_vocab_size": 1}),
    "multi-label": classifier(
        problem_type="multi_label_classification", **labels("art", "food", "sport", "travel")
    ),
    "regression": classifier(problem_type="regression", **labels("LABEL_0")),
    "nli": Case(
        BERT, TEXTS, settings=labels("contradiction", "neutral", "entailment"), pipeline="zero-shot"
    ),
    # With this seed, some of the questions get an answer and some do not.
    "squad2": Case(BERT, "question-answering", pipeline="squad2", seed=48),
    "fp16": Case(BERT, TOKENS, settings={"torch_dtype": "float16"}, storage="F16"),
    "bf16": Case(BERT, TOKENS, settings={"torch_dtype": "bfloat16"}, storage="BF16"),
    "masked-lm": Case(BERT, "feature-extraction", saved_as="ForMaskedLM"),
}

DISTILBERT_CASES = {
    "relu": switched(DISTILBERT, activation="relu"),
    # The key only chooses how training starts: the stored table is what counts.
    "sinusoidal": Case(DISTILBERT, TOKENS, settings={"sinusoidal_pos_embds": True}),
    "masked-lm": Case(DISTILBERT, "feature-extraction", saved_as="ForMaskedLM"),
    "untied": switched(DISTILBERT, MASKS, tie_word_embeddings=False, activation="silu"),
}


def roberta_padding_with(pad_id):
    family = replace(ROBERTA, tokenizer=padding_with(pad_id), length=POSITIONS + 1 - pad_id)
    return switched(family, pad_token_id=pad_id)


ROBERTA_CASES = {
    **relative_cases(ROBERTA),
    **masked_lm_cases(ROBERTA),
    CHOICES: Case(ROBERTA, CHOICES, seed=1),
    "pad-0": roberta_padding_with(0),
    "pad-3": roberta_padding_with(3),
    "defaults": defaults(ROBERTA),  # Two token types, although the graph has no such input.
}

# Biases that add the same to all of a query's scores, unless p2c brings them in.
NO_P2C = ("*.key_proj.bias", "*.encoder.LayerNorm.bias")

DEBERTA_CASES = {
    **masked_lm_cases(DEBERTA),
    "defaults": defaults(DEBERTA, idle=NO_P2C),
    "xlarge": Case(  # As DeBERTa-v2's own checkpoints are set up.
        DEBERTA,
        TOKENS,
        {"conv_kernel_size": 3, "conv_act": "gelu"},
        {"pos_att_type": "p2c|c2p", "attention_head_size": HIDDEN // HEADS},
    ),
    "conv-groups": switched(DEBERTA, conv_kernel_size=5, conv_groups=4),
    "c2p": switched(DEBERTA, idle=NO_P2C, pos_att_type=["c2p"]),
    "p2c": switched(DEBERTA, pos_att_type=["p2c"]),
    "own-keys": switched(DEBERTA, share_att_key=False),
    "own-keys-c2p": switched(DEBERTA, idle=NO_P2C, share_att_key=False, pos_att_type="c2p"),
    "own-keys-p2c": switched(DEBERTA, share_att_key=False, pos_att_type=" P2C | none"),
    "no-terms": switched(
        DEBERTA, idle=(*NO_P2C, "*.rel_embeddings.*", "*.encoder.LayerNorm.*"), pos_att_type=None
    ),
    # pos_att_type still scales the scores.
    "not-relative": switched(
        DEBERTA, idle=(*NO_P2C, "*.encoder.LayerNorm.*"), relative_attention=False
    ),
    "no-buckets": switched(DEBERTA, position_buckets=-1),
    "no-buckets-short-range": switched(DEBERTA, position_buckets=-1, max_relative_positions=12),
    "odd-buckets-short-range": switched(DEBERTA, position_buckets=13, max_relative_positions=40),
    "past-the-positions": switched(DEBERTA, max_position_embeddings=POSITIONS // 2),
    "plain-table": switched(DEBERTA, norm_rel_ebd="none"),
    "positions-types": switched(
        replace(DEBERTA, inputs=WITH_TYPES), position_biased_input=True, type_vocab_size=2
    ),
    "narrow-embeddings": switched(
        replace(DEBERTA, inputs=WITH_TYPES),
        MASKS,
        embedding_size=NARROW,
        position_biased_input=True,
        type_vocab_size=2,
    ),
    "tanh-pooler": switched(DEBERTA, TEXTS, pooler_hidden_act="tanh"),
    # This head always multiplies by the word embeddings. If asked to tie weights, Transformers 4
    # puts them in place of the head's dense layer, and fails.
    "not-legacy": Case(
        DEBERTA, MASKS, {"legacy": False, "hidden_act": "silu"}, {"tie_word_embeddings": False}
    ),
}

UNIGRAMS = replace(MOBILEBERT, ignores_padding=True)

MOBILEBERT_CASES = {
    **masked_lm_cases(MOBILEBERT),
    "defaults": defaults(MOBILEBERT, keep=("embedding_size", "intra_bottleneck_size")),
    CHOICES: Case(MOBILEBERT, CHOICES, seed=2),
    "no-trigrams": switched(UNIGRAMS, trigram_input=False),
    "equal-widths": switched(MOBILEBERT, MASKS, embedding_size=HIDDEN),
    "equal-widths-no-trigrams": switched(
        UNIGRAMS, idle=("*.embedding_transformation.*",), embedding_size=HIDDEN, trigram_input=False
    ),
    "no-bottleneck": switched(MOBILEBERT, use_bottleneck=False),
    "bottleneck-attention": switched(
        MOBILEBERT, idle=("*.bottleneck.attention.*",), use_bottleneck_attention=True
    ),
    "bottleneck-attention-unshared": switched(
        MOBILEBERT, use_bottleneck_attention=True, key_query_shared_bottleneck=False
    ),
    # Queries and keys then read the layer's input, which only fits a bottleneck of full width.
    "unshared": switched(
        MOBILEBERT, key_query_shared_bottleneck=False, intra_bottleneck_size=HIDDEN
    ),
    "layer-norm": switched(MOBILEBERT, normalization_type="layer_norm"),
    "layer-norm-large-eps": switched(
        MOBILEBERT, normalization_type="layer_norm", layer_norm_eps=0.1
    ),
    "one-ffn": switched(MOBILEBERT, num_feedforward_networks=1),
    "pooler": switched(MOBILEBERT, TEXTS, classifier_activation=True),
}

MPNET_CASES = {
    **masked_lm_cases(MPNET),
    "defaults": defaults(MPNET),
    # Neither key changes what MPNet computes: it counts positions from 2, in 32 buckets.
    "unused-keys": Case(
        replace(MPNET, tokenizer=padding_with(0)),
        TOKENS,
        settings={"pad_token_id": 0, "relative_attention_num_buckets": 48},
    ),
}


def modernbert_v5(global_theta, local_theta):
    kinds = ("full_attention", "sliding_attention")
    thetas = {"global_rope_theta": global_theta, "local_rope_theta": local_theta}
    switches = {"global_attn_every_n_layers": 2, **thetas}
    respelled = {
        **dict.fromkeys(switches, ABSENT),
        "layer_types": [*kinds, *kinds],
        "rope_parameters": {
            kind: {"rope_theta": theta, "rope_type": "default"}
            for kind, theta in zip(kinds, thetas.values())
        },
    }
    return Case(MODERNBERT, TOKENS, switches, respelled=respelled)


MODERNBERT_CASES = {
    **masked_lm_cases(MODERNBERT, hidden_activation="silu", norm_eps=0.1),
    "defaults": defaults(MODERNBERT, keep=("pad_token_id",)),
    "norm-bias": switched(MODERNBERT, norm_bias=True),
    "attention-bias": switched(MODERNBERT, attention_bias=True),
    "mlp-bias": switched(MODERNBERT, mlp_bias=True),
    "head": switched(
        MODERNBERT, MASKS, classifier_bias=True, classifier_activation="silu", decoder_bias=False
    ),
    "mean": switched(MODERNBERT, TEXTS, classifier_pooling="mean"),
    "mean-choices": Case(MODERNBERT, CHOICES, {"classifier_pooling": "mean"}, seed=1),
    "odd-window-thetas": switched(
        MODERNBERT, local_attention=21, global_rope_theta=5000, local_rope_theta=100.0
    ),
    "null-local-theta": switched(MODERNBERT, local_rope_theta=None),
    "all-global": switched(MODERNBERT, global_attn_every_n_layers=1),
    "every-second": switched(MODERNBERT, global_attn_every_n_layers=2),
    "v5": modernbert_v5(5000.0, 100.0),
    "unused-keys": Case(
        MODERNBERT,
        TOKENS,
        settings={
            "layer_norm_eps": 0.1,
            "position_embedding_type": "sans_pos",
            "hidden_act": "relu",
        },
    ),
}

ELECTRA_CASES = {
    **relative_cases(ELECTRA),
    **masked_lm_cases(ELECTRA),
    "defaults": defaults(ELECTRA, CHOICES),
    CHOICES: Case(ELECTRA, CHOICES, seed=1),
    "equal-widths": switched(ELECTRA, MASKS, embedding_size=HIDDEN),
    "silu-classifier": switched(ELECTRA, TEXTS, hidden_act="silu"),  # Its head keeps GELU.
    "tanh-summary": switched(ELECTRA, CHOICES, summary_activation="tanh"),
    "bare-summary": switched(ELECTRA, CHOICES, summary_use_proj=False, summary_activation=None),
}

ALBERT_CASES = {
    **relative_cases(ALBERT),
    **masked_lm_cases(ALBERT),
    "defaults": defaults(ALBERT),
    "equal-widths": switched(ALBERT, embedding_size=HIDDEN),
    "uneven-groups": switched(ALBERT, num_hidden_layers=5, num_hidden_groups=3),
    "inner-groups": Case(
        ALBERT, TOKENS, {"num_hidden_groups": 2, "inner_group_num": 2}, {"num_hidden_layers": 4}
    ),
}


def pooling(*modes):
    known = ("cls_token", "mean_tokens", "max_tokens", "mean_sqrt_len_tokens")
    flags = {f"pooling_mode_{mode}": mode in modes for mode in (*known, *modes)}
    return "Pooling", {"word_embedding_dimension": HIDDEN, **flags}


def pooling_v5(mode):
    return "Pooling", {"embedding_dimension": HIDDEN, "pooling_mode": mode, "include_prompt": True}


def dense(width, activation, **more):
    return "Dense", {
        "in_features": HIDDEN,
        "out_features": width,
        "bias": True,
        "activation_function": f"torch.nn.modules.{activation}",
        **more,
    }


def sentences(*modules, **options):
    return Case(BERT, "feature-extraction", modules=modules, **options)


NORMALIZE = ("Normalize", None)
ROUTES = dict.fromkeys(("module_input_name", "module_output_name"), "sentence_embedding")

SENTENCE_CASES = {
    "sentence-mean": sentences(pooling("mean_tokens"), NORMALIZE, pipeline=True),
    "sentence-cls-dense": sentences(pooling("cls_token"), dense(24, "activation.Tanh"), NORMALIZE),
    "sentence-max-sqrt": sentences(pooling("max_tokens", "mean_sqrt_len_tokens")),
    "sentence-weighted-last": sentences(pooling("weightedmean_tokens", "lasttoken")),
    "sentence-v5": sentences(
        pooling_v5("mean"),
        dense(24, "linear.Identity", bias=False, **ROUTES),
        NORMALIZE,
        modules_version=5,
        pipeline=True,
    ),
    # A list is joined in its own order, which the flags could not express.
    "sentence-v5-list": sentences(
        pooling_v5(["lasttoken", "mean_sqrt_len_tokens", "cls", "weightedmean", "max"]),
        modules_version=5,
    ),
}

CASES = {
    **named(BERT, BERT_CASES),
    **named(DISTILBERT, DISTILBERT_CASES),
    **SENTENCE_CASES,
    **named(ROBERTA, ROBERTA_CASES),
    **named(XLM_ROBERTA, {}, (TEXTS, MASKS)),
    **named(CAMEMBERT, {}, (TEXTS, TOKENS)),
    **named(DEBERTA, DEBERTA_CASES),
    **named(MOBILEBERT, MOBILEBERT_CASES),
    **named(MPNET, MPNET_CASES),
    **named(MODERNBERT, MODERNBERT_CASES),
    **named(ELECTRA, ELECTRA_CASES),
    **named(ALBERT, ALBERT_CASES),
}
