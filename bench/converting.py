"""Times conversion to fp32 and int8 beside the peers, and beside copying the files."""

import importlib
import json
import math
import shutil
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np

import cost
import peers
from texts import WORKLOADS, Model

MODELS = {
    "distilbert": WORKLOADS["sst2"].model,
    "xlm-roberta": Model("FacebookAI/xlm-roberta-base", "fill-mask"),
}
SEEDED = "seeded"
NAMES = (*MODELS, SEEDED)

OFFLINE = {"HF_HUB_OFFLINE": "1"}
QUICK_TURNS = 7  # These runs are short, and so are noisy and cheap.
TEN_TIMES = {"dim": 2048, "hidden_dim": 8192, "n_layers": 12, "n_heads": 32}  # 672M parameters


def download(model: Model) -> None:
    """Also leaves the peers' own modules compiled and in the page cache."""
    transformers = importlib.import_module("transformers")
    transformers.AutoConfig.from_pretrained(model.id)
    transformers.AutoTokenizer.from_pretrained(model.id)
    importlib.import_module("huggingface_hub").hf_hub_download(model.id, "model.safetensors")
    for module in ("optimum.exporters.onnx.__main__", "onnxruntime.quantization"):
        importlib.import_module(module)


def measure_real(program: Path, model: Model, scratch: Path, repeats: int) -> dict[str, Any]:
    download(model)
    output, written = scratch / "timed", scratch / "written"
    convert: cost.Command = [program, "convert", model.id, "-o"]
    cost.run([*convert, written, "--quick"])
    quick: dict[str, list[cost.Command]] = {
        "quick": [[*convert, output, "--quick"]],
        "cp": [["cp", "-R", written, output]],
    }
    costs = cost.race(quick, output, OFFLINE, QUICK_TURNS)
    shutil.rmtree(written)
    report = scratch / "report.json"
    bare = Path(__file__).with_name("bare_export.py")
    slow: dict[str, list[cost.Command]] = {
        "verified": [[*convert, output], ["mv", output / "report.json", report]],
        "optimum": [
            peers.export_command(model, output),
            peers.quantize_command(output / "model.onnx", output / "int8.onnx"),
        ],
        "bare": [[sys.executable, bare, *model, output]],
    }
    costs |= cost.race(slow, output, OFFLINE, repeats)
    files = json.loads(report.read_text(encoding="utf-8"))["files"]
    return {**tabulate(costs), "samples": min(file["verification"]["samples"] for file in files)}


def write_seeded(folder: Path, sizes: dict[str, int]) -> None:
    """DistilBERT's configuration with other sizes, its tokenizer, and random weights."""
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    source = MODELS["distilbert"].id
    config = transformers.AutoConfig.from_pretrained(source, **sizes)
    config.save_pretrained(folder)
    for file in ("vocab.txt", "tokenizer_config.json"):
        shutil.copy(transformers.utils.cached_file(source, file), folder)
    with torch.device("meta"):
        tensors = transformers.AutoModelForSequenceClassification.from_config(config).state_dict()
    header, end = {}, 0
    for name, tensor in tensors.items():
        start, end = end, end + 4 * math.prod(tensor.shape)
        header[name] = {"dtype": "F32", "shape": list(tensor.shape), "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    rng = np.random.default_rng(0)
    with (folder / "model.safetensors").open("wb") as weights:  # One tensor in memory at a time.
        weights.write(struct.pack("<Q", len(text)) + text)
        for tensor in tensors.values():
            weights.write((rng.random(math.prod(tensor.shape), np.float32) - 0.5).data)


def measure_seeded(program: Path, scratch: Path) -> dict[str, Any]:
    source, output = scratch / "checkpoint", scratch / "timed"
    write_seeded(source, TEN_TIMES)
    convert: cost.Command = [program, "convert", source, "-o", output, "--quick"]
    return tabulate(cost.race({"quick": [convert]}, output, OFFLINE, 1))


def tabulate(costs: dict[str, cost.Cost]) -> dict[str, Any]:
    return {
        "seconds": {route: used.seconds for route, used in costs.items()},
        "mib": {route: used.mib for route, used in costs.items()},
    }


def measure(program: Path, name: str, scratch: Path, repeats: int) -> dict[str, Any]:
    if name == SEEDED:
        return measure_seeded(program, scratch)
    return measure_real(program, MODELS[name], scratch, repeats)
