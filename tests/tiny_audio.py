"""The tiny audio cases: each family with each task, and each switch that changes its outputs."""

from dataclasses import replace

import numpy as np

from tiny_families import ABSENT, HEADS, HIDDEN, INTERMEDIATE, LAYERS, Case, Family

CLASSES, SPEECH = "audio-classification", "automatic-speech-recognition"
FEATURES = "feature-extraction"
SHORTEST, STRIDE = 400, 320  # The samples of one frame, and those from one frame to the next.
LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]

# Each recording's real samples. Two of "padded" lie on either side of a frame's end.
LENGTHS = {
    "padded": (3777, SHORTEST + 5 * STRIDE, SHORTEST + 5 * STRIDE - 1),
    "one": (SHORTEST,),
    "long": (9000,),
}


def recordings(case):
    noise, made = np.random.RandomState(0), {}
    for batch, lengths in LENGTHS.items():
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
        samples = (noise.standard_normal(mask.shape) * mask).astype(np.float32)
        inputs = {"input_values": samples, "attention_mask": mask}
        made[batch] = {name: inputs[name] for name in case.family.inputs}
    return made


def letters(_length):
    return {
        "vocab.json": {letter: index for index, letter in enumerate(LETTERS)},
        "tokenizer_config.json": {"tokenizer_class": "Wav2Vec2CTCTokenizer"},
    }


SIZES = {
    "hidden_size": HIDDEN,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "intermediate_size": INTERMEDIATE,
    "conv_dim": [32, 32, 32, 40, 32, 32, 48],
}
WAV2VEC2 = Family(
    "wav2vec2",
    "Wav2Vec2",
    {
        **SIZES,
        "vocab_size": len(LETTERS),
        "pad_token_id": 0,
        "conv_kernel": [10, 3, 3, 3, 3, 2, 2],
        "conv_stride": [5, 2, 2, 2, 2, 2, 2],
        "conv_bias": False,
        "feat_extract_norm": "group",
        "feat_extract_activation": "gelu",
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-5,
        "num_conv_pos_embeddings": 8,
        "num_conv_pos_embedding_groups": 4,
        "do_stable_layer_norm": False,
        "use_weighted_layer_sum": False,
        "classifier_proj_size": 24,
    },
    letters,
    inputs=("input_values",),
    idle=("*.k_proj.bias", "*masked_spec_embed"),
    ignores_padding=False,
    preprocessor={
        "feature_extractor_type": "Wav2Vec2FeatureExtractor",
        "sampling_rate": 16000,
        "do_normalize": True,
        "return_attention_mask": False,
    },
    signals=recordings,
)
HUBERT = replace(
    WAV2VEC2,
    model_type="hubert",
    class_prefix="Hubert",
    config={**WAV2VEC2.config, "feat_proj_layer_norm": True, "conv_pos_batch_norm": False},
)

# As the large models and XLS-R are set up.
LARGE = {"feat_extract_norm": "layer", "conv_bias": True, "do_stable_layer_norm": True}
SUMMED = {"use_weighted_layer_sum": True}


def masked(family):
    preprocessor = {**family.preprocessor, "return_attention_mask": True}
    return replace(family, inputs=("input_values", "attention_mask"), preprocessor=preprocessor)


def switched(family, **switches):
    return Case(family, SPEECH, switches)


def cases_of(family, others):
    """With only SIZES left in a config, the family's own defaults count."""
    dropped = {key: ABSENT for key in family.config if key not in SIZES}
    cases = {
        **{task: Case(family, task) for task in (CLASSES, SPEECH, FEATURES)},
        "defaults": Case(family, SPEECH, settings=dropped),
        "large": Case(masked(family), SPEECH, LARGE),
        **others,
    }
    return {f"{family.model_type}-{name}": case for name, case in cases.items()}


WAV2VEC2_CASES = {
    "masked": Case(masked(WAV2VEC2), CLASSES),
    "layer-norms": switched(WAV2VEC2, feat_extract_norm="layer", layer_norm_eps=0.1),
    "norms-first": switched(WAV2VEC2, do_stable_layer_norm=True),
    "activations": switched(WAV2VEC2, feat_extract_activation="silu", hidden_act="relu"),
    # One kernel is shorter than its stride, and one has a single tap.
    "odd-kernels": Case(
        masked(WAV2VEC2),
        SPEECH,
        {"num_conv_pos_embeddings": 5, "num_conv_pos_embedding_groups": 2},
        {"conv_dim": [32, 24, 40, 32], "conv_kernel": [7, 2, 5, 1], "conv_stride": [6, 5, 3, 2]},
    ),
    "layer-sum": Case(WAV2VEC2, CLASSES, SUMMED),
    "large-layer-sum": Case(masked(WAV2VEC2), CLASSES, SUMMED, LARGE),
    "layer-sum-features": Case(
        WAV2VEC2, FEATURES, settings=SUMMED, saved_as="ForSequenceClassification"
    ),
    "adapters": Case(
        masked(WAV2VEC2), SPEECH, {"adapter_attn_dim": 16}, {**LARGE, "layer_norm_eps": 0.1}
    ),
    "pretraining": Case(WAV2VEC2, FEATURES, saved_as="ForPreTraining"),
}
HUBERT_CASES = {
    "no-projection-norm": switched(HUBERT, feat_proj_layer_norm=False, feat_extract_norm="layer"),
    "batch-norm": switched(masked(HUBERT), conv_pos_batch_norm=True),
    "layer-sum": Case(masked(HUBERT), CLASSES, SUMMED),
}

AUDIO_CASES = {**cases_of(WAV2VEC2, WAV2VEC2_CASES), **cases_of(HUBERT, HUBERT_CASES)}
