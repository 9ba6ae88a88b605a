"""The tiny image cases: each family with each task, and each switch that changes its outputs."""

from dataclasses import replace
from functools import partial

import numpy as np

from tiny_families import ABSENT, HEADS, HIDDEN, INTERMEDIATE, LAYERS, Case, Family

CLASSES, FEATURES = "image-classification", "feature-extraction"
SIDE, PATCH = 32, 8


def pictures(sizes, case):
    """`sizes` is {batch: (pictures, height, width)}."""
    noise, channels = np.random.RandomState(0), case.config.get("num_channels", 3)
    return {
        batch: {"pixel_values": noise.standard_normal((count, channels, *size)).astype(np.float32)}
        for batch, (count, *size) in sizes.items()
    }


def of_size(height, width):
    return partial(pictures, {"two": (2, height, width), "one": (1, height, width)})


def image_family(model_type, class_prefix, config, preprocessor, signals, **more):
    options = {"inputs": ("pixel_values",), "preprocessor": preprocessor, "signals": signals}
    return Family(model_type, class_prefix, config, None, **options, **more)


SIZES = {
    "hidden_size": HIDDEN,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "image_size": SIDE,
    "patch_size": PATCH,
}
USUAL = {"num_channels": 3, "hidden_act": "gelu", "qkv_bias": True}

VIT = image_family(
    "vit",
    "ViT",
    {**SIZES, **USUAL, "intermediate_size": INTERMEDIATE, "layer_norm_eps": 1e-12},
    {"image_processor_type": "ViTImageProcessor", "size": {"height": SIDE, "width": SIDE}},
    of_size(SIDE, SIDE),
)
DINOV2 = image_family(
    "dinov2",
    "Dinov2",
    {**SIZES, **USUAL, "mlp_ratio": 2, "layer_norm_eps": 1e-6, "use_swiglu_ffn": False},
    {
        "image_processor_type": "BitImageProcessor",
        "size": {"shortest_edge": 28},
        "crop_size": {"height": 24, "width": 24},
    },
    # The table of positions is shrunk one way and stretched the other, kept, and made one cell.
    partial(pictures, {"two": (2, 27, 50), "own": (1, SIDE, SIDE), "one": (1, PATCH, PATCH)}),
    idle=("*.key.bias", "*embeddings.mask_token"),
)
RESNET = image_family(
    "resnet",
    "ResNet",
    {
        "num_channels": 3,
        "embedding_size": 16,
        "hidden_sizes": [32, 64],
        "depths": [2, 2],
        "layer_type": "bottleneck",
        "hidden_act": "relu",
        "downsample_in_first_stage": False,
        "downsample_in_bottleneck": False,
    },
    {"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": SIDE}},
    partial(pictures, {"two": (2, SIDE, SIDE), "odd": (1, 21, 43), "one": (1, 1, 1)}),
    idle=(),
)


def switched(family, **switches):
    return Case(family, CLASSES, switches)


def cases_of(family, sizes, others):
    """With only `sizes` left in a config, the family's own defaults count."""
    dropped = {key: ABSENT for key in family.config if key not in sizes}
    cases = {
        CLASSES: Case(family, CLASSES),
        FEATURES: Case(family, FEATURES, pooled=True),
        "defaults": Case(family, CLASSES, settings=dropped),
        **others,
    }
    return {f"{family.model_type}-{name}": case for name, case in cases.items()}


def patch_cases(family):
    return {
        "no-qkv-bias": switched(family, qkv_bias=False),
        "silu-large-eps": switched(family, hidden_act="silu", layer_norm_eps=0.1),
    }


VIT_CASES = {
    **patch_cases(VIT),
    # The patches leave some rows and columns over.
    "grey-oblong": switched(
        replace(VIT, signals=of_size(21, 34)),
        num_channels=1,
        image_size=[21, 34],
        patch_size=[4, 8],
    ),
    "pooler": Case(VIT, FEATURES, {"pooler_output_size": 24, "pooler_act": "gelu"}, pooled=True),
    "classifier-features": Case(VIT, FEATURES, saved_as="ForImageClassification"),
}
DINOV2_CASES = {
    **patch_cases(DINOV2),
    "swiglu": switched(DINOV2, use_swiglu_ffn=True),
    "grey-odd-ratio": switched(DINOV2, num_channels=1, mlp_ratio=1.3),
    # These only choose how training goes, and what a backbone gives.
    "unused-keys": Case(
        DINOV2,
        CLASSES,
        settings={
            "layerscale_value": 0.1,
            "drop_path_rate": 0.5,
            "use_mask_token": False,
            "apply_layernorm": False,
        },
    ),
}
RESNET_CASES = {
    "basic": switched(RESNET, layer_type="basic", embedding_size=32),  # No first shortcut.
    "basic-silu": switched(RESNET, layer_type="basic", hidden_act="silu"),
    "grey-gelu": switched(RESNET, num_channels=1, hidden_act="gelu"),
    "early-strides": switched(RESNET, downsample_in_bottleneck=True),
    "first-stage-halves": Case(
        RESNET, CLASSES, {"downsample_in_first_stage": True}, {"embedding_size": 32}
    ),
}

VISION_CASES = {
    **cases_of(VIT, (*SIZES, "intermediate_size"), VIT_CASES),
    **cases_of(DINOV2, SIZES, DINOV2_CASES),
    **cases_of(RESNET, ("embedding_size", "hidden_sizes", "depths"), RESNET_CASES),
}
