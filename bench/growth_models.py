"""How converting and rewriting grow with a model's layers, tensors and nodes.

The models are narrow, so that the work on their graphs is not hidden by copying weights. Nothing is
verified or calibrated, which would measure ONNX Runtime.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import growth
from cost import Command

sys.path.insert(0, str(growth.ROOT / "tests"))

import made_archives
import random_graphs
import tiny
import torch_files
from small_graphs import node, port, save

CASE = "bert-text-classification"
LAYERS = 100


def convert(source: Path) -> Command:
    return ["convert", source, "-o", source.with_name("out"), "--quick", "--threads", "1"]


def rewrite(command: str, source: Path) -> Command:
    return [command, source, "-o", source.with_name("out.onnx"), "--quick", "--threads", "1"]


def deep_weights(layers: int) -> dict[str, Any]:
    return {
        name.replace("layer.0.", f"layer.{layer}."): array
        for name, array in tiny.weights(CASE).items()
        for layer in range(layers if "layer.0." in name else 1)
    }


def safetensors(folder: Path, scale: int) -> Command:
    source = tiny.write(CASE, folder / "model", {"num_hidden_layers": LAYERS * scale})
    tiny.write_safetensors(source / "model.safetensors", deep_weights(LAYERS * scale))
    return convert(source)


def torch_bin(folder: Path, scale: int) -> Command:
    source = tiny.write(CASE, folder / "model", {"num_hidden_layers": LAYERS * scale})
    (source / "model.safetensors").unlink()
    state = torch_files.state_dict(deep_weights(LAYERS * scale))
    torch_files.save_zip(source / "pytorch_model.bin", state)
    return convert(source)


def archive(folder: Path, scale: int) -> Command:
    made, random = made_archives.Archive(), np.random.default_rng(0)
    shape = ["Symbol('s0', positive=True, integer=True)", 32]
    x = made.input("x", shape)
    for layer in range(500 * scale):
        weight = made.weight(f"w{layer}", random.standard_normal((32, 32), np.float32))
        h = made.call("linear.default", shape, input=x, weight=weight)
        h = made.call("view.default", shape, self=h, size=[-1, 32])
        h = made.call("relu_.default", shape, self=h)
        x = made.call("add.Tensor", shape, self=x, other=h)
    return convert(made.save(folder / "model.pt2", x))


def encoder(folder: Path, scale: int) -> Command:
    onnx.save(random_graphs.RandomEncoder(0).model(steps=300 * scale), folder / "in.onnx")
    return rewrite("quantize", folder / "in.onnx")


def layouts(folder: Path, scale: int) -> Command:
    onnx.save(random_graphs.RandomLayouts(0).model(steps=1000 * scale), folder / "in.onnx")
    return rewrite("optimize", folder / "in.onnx")


def fan(folder: Path, scale: int) -> Command:
    count, random = 3000 * scale, np.random.default_rng(0)
    weights = {f"w{i}": random.standard_normal((32, 32), np.float32) for i in range(count)}
    nodes = [node("MatMul", f"x w{i}", f"y{i}") for i in range(count)]
    outputs = [port(f"y{i}", ["batch", 32]) for i in range(count)]
    path = save(folder / "in.onnx", nodes, [port("x", ["batch", 32])], outputs, **weights)
    return rewrite("quantize", path)


if __name__ == "__main__":
    jobs: dict[str, growth.Job] = {
        "`convert`: 100 layers, 1,600 tensors in safetensors": safetensors,
        "`convert`: the same in a `.bin`": torch_bin,
        "`convert`: a `.pt2` of 2,000 nodes": archive,
        "`quantize`: an encoder of 300 random blocks": encoder,
        "`quantize`: 3,000 products of one input, each an output": fan,
        "`optimize`: 1,000 random reshapes, slices and branches": layouts,
    }
    growth.main(__doc__, jobs)
