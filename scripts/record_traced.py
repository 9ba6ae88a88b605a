"""Traces tiny models with torch.onnx.export, into tests/fixtures/traced.

    python scripts/record_traced.py [NAME ...]

Needs requirements/peers.txt. Each model becomes NAME.onnx, and NAME.npz holds inputs of another
batch size and length than were traced.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/traced"
WORDS = 96
SIZES = {
    "vocab_size": WORDS,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}

Tensors = dict[str, torch.Tensor]


def sentences(rows: int, length: int) -> Tensors:
    """Each row is two tokens shorter than the one above."""
    mask = (torch.arange(length) < length - 2 * torch.arange(rows)[:, None]).long()
    return {"input_ids": torch.randint(1, WORDS, mask.shape) * mask, "attention_mask": mask}


def sentence_pairs(rows: int, length: int) -> Tensors:
    inputs = sentences(rows, length)
    second = torch.arange(length) > length // 3
    return inputs | {"token_type_ids": inputs["attention_mask"] * second}


def sounds(rows: int, length: int) -> Tensors:
    return {"input_values": torch.randn(rows, 80 * length)}


MODELS: dict[str, tuple[Any, Callable[[int, int], Tensors]]] = {
    "bert": (transformers.BertConfig(**SIZES, max_position_embeddings=48), sentence_pairs),
    "deberta": (
        transformers.DebertaV2Config(
            **SIZES,
            max_position_embeddings=48,
            position_biased_input=False,
            relative_attention=True,
            position_buckets=12,
            pos_att_type=["c2p", "p2c"],
            share_att_key=True,
            norm_rel_ebd="layer_norm",
        ),
        sentences,
    ),
    "wav2vec2": (
        transformers.Wav2Vec2Config(
            **SIZES,
            conv_dim=[32, 32],
            conv_kernel=[10, 4],
            conv_stride=[8, 4],
            num_conv_pos_embeddings=8,
            num_conv_pos_embedding_groups=2,
        ),
        sounds,
    ),
}


class Positional(torch.nn.Module):  # type: ignore[misc,unused-ignore]
    """The tracer passes inputs by position and wants a tensor back."""

    def __init__(self, config: Any, names: list[str]) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_config(config)
        self.names = names

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def redraw(module: torch.nn.Module) -> None:
    """Fresh models have zero biases and faint weights, which would hide mistakes."""
    for name, weights in module.named_parameters():
        if weights.ndim > 1:
            weights.normal_(0, 0.8 * weights[0].numel() ** -0.5)
        else:
            weights.normal_(0 if name.endswith("bias") else 1, 0.1)


def shorten_names(path: Path) -> None:
    """Value names are much of the file. Nodes keep theirs, which tell the module."""
    model = onnx.load(path)
    kept = {output.name for output in model.graph.output}
    short: dict[str, str] = {}

    def rename(graph: onnx.GraphProto) -> None:
        for node in graph.node:
            node.input[:] = [short.get(name, name) for name in node.input]
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    rename(attribute.g)
            short.update({old: f"{len(short)}.{i}" for i, old in enumerate(node.output)})
            short.update({name: name for name in kept})
            node.output[:] = [short[name] for name in node.output]
        for output in graph.output:
            output.name = short.get(output.name, output.name)

    rename(model.graph)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def record(name: str) -> None:
    torch.manual_seed(0)
    config, make_inputs = MODELS[name]
    traced = make_inputs(2, 7)
    module = Positional(config, list(traced)).eval().requires_grad_(False)
    redraw(module)
    axes = {key: {0: "batch", 1: "length"} for key in traced}
    torch.onnx.export(
        module,
        tuple(traced.values()),
        str(FOLDER / f"{name}.onnx"),
        input_names=list(traced),
        output_names=["last_hidden_state"],
        dynamic_axes=axes | {"last_hidden_state": {0: "batch", 1: "steps"}},
        opset_version=14,
        dynamo=False,
    )
    shorten_names(FOLDER / f"{name}.onnx")
    arrays: dict[str, Any] = {key: tensor.numpy() for key, tensor in make_inputs(3, 19).items()}
    np.savez(FOLDER / f"{name}.npz", **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: " + ", ".join(MODELS))
    FOLDER.mkdir(exist_ok=True)
    for name in parser.parse_args().names or MODELS:
        record(name)


if __name__ == "__main__":
    main()
