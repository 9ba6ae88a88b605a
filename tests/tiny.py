"""Tiny seeded checkpoints, rebuilt with NumPy alone, and what Transformers computes from them.

    CASES[name]         a Case: .task, .config, .family.model_type, .needs_task, .modules, ...
    MEDIA_CASES[name]   the same for audio and images; ALL_CASES has both, and the rest takes any
    write(name, folder) writes the checkpoint and gives the folder. For a variant, pass
                        config={"key": value, "other": ABSENT}, edit=function (it changes the
                        {name: array} of weights in place) or storage="F32" | "F16" | "BF16"
    shapes(name)        {tensor name: shape}, as save_pretrained stores them
    weights(name)       {tensor name: float32 array}, as stored
    batches(name)       {batch: Batch}, for each of BATCHES. A Batch has .inputs and .outputs,
                        both {ONNX name: array} in the order of Optimum's signature
    answers(name)       [{"input": ..., "output": ...}] from the task's Transformers pipeline, or
                        from SentenceTransformer.encode, for the cases with .pipeline. An input
                        has "text" and perhaps "text_pair", or "question" and "context". Multiple
                        choice has "text" and "choices"; zero-shot has "text", "labels" and perhaps
                        "multi_label" and "template"
    close(answer)       compares equal to that answer, give or take float noise in its scores
    relative_error(actual, expected, mask=None)
                        the relative L2 distance; given a mask, over real positions only

The batches are "pairs" (padded on the right, with token types), "one" (a single token), "longest"
(every position) and "holes" (left padding and holes in the mask). Outputs are recorded at every
position, padded ones too. In "holes", token 0 can be padding: classifiers read it regardless,
while sentence-transformers' cls pooling takes the first real token. Multiple choice has
inputs of [batch, choices, length]. Of fill-mask's logits a sample is kept, with some of every
position and of every piece; the others are NaN, which relative_error passes over.
An audio or image family names its own batches, and seeds their inputs.

Outputs were computed in float64, so a right fp32 graph is within TOLERANCE of them. Leaving out
any weight, or ignoring a case's switch, moves them by more than that.

To add a case, add a row to tiny_cases.py, tiny_audio.py or tiny_vision.py, and run
scripts/record_fixtures.py.
"""

import json
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiny_audio import AUDIO_CASES
from tiny_cases import CASES as CASES
from tiny_families import ABSENT as ABSENT
from tiny_families import ALL_TASKS as ALL_TASKS
from tiny_families import HIDDEN as HIDDEN
from tiny_families import INTERMEDIATE as INTERMEDIATE
from tiny_families import LAYERS as LAYERS
from tiny_families import POSITIONS as POSITIONS
from tiny_families import TASKS as TASKS
from tiny_families import VOCABULARY as VOCABULARY
from tiny_families import Case as Case
from tiny_families import labels as labels
from tiny_families import present
from tiny_vision import VISION_CASES

MEDIA_CASES = {**AUDIO_CASES, **VISION_CASES}
ALL_CASES = {**CASES, **MEDIA_CASES}

FIXTURES = Path(__file__).resolve().parent / "fixtures"
BATCHES = ("pairs", "one", "longest", "holes")
TOLERANCE = 2e-5
SENTENCE_LENGTH = 64  # Below POSITIONS, so that a test sees which limit was applied.

MODULE_HOMES_V5 = {
    "Transformer": "base.modules.transformer",
    "Pooling": "sentence_transformer.modules.pooling",
    "Dense": "base.modules.dense",
    "Normalize": "sentence_transformer.modules.normalize",
}
ENCODER_SETTINGS_V5 = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}


def seeded_tensor(name, shape, seed=0):
    """Values that keep every layer's output near unit size. RandomState's stream is frozen, so
    they are the same under every NumPy."""
    noise = np.random.RandomState(zlib.crc32(name.encode(), seed)).standard_normal(shape)
    if name.endswith("num_batches_tracked"):
        return np.full(shape, 1000, np.int64)
    if name.endswith(("bias", "running_mean")):
        values = 0.1 * noise
    elif len(shape) == 1:  # A norm's gain.
        values = 1 + 0.2 * noise
    elif "word_embeddings" in name:
        values = noise
    elif "_embeddings" in name and "projection" not in name:
        values = 0.5 * noise
    else:
        values = noise / np.sqrt(np.prod(shape[1:]))
    return values.astype(np.float32)


def rounded(array, storage):
    """The float32 values that `storage` can hold."""
    if storage == "F16":
        return array.astype(np.float16).astype(np.float32)
    if storage == "BF16":
        return (array.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32)
    return array


def stored(array, storage):
    """The safetensors type and bytes of an array. Only float32 is narrowed to `storage`."""
    if array.dtype != np.float32:
        return f"{array.dtype.kind.upper()}{8 * array.itemsize}", array.tobytes()
    if storage == "BF16":
        return storage, (array.view(np.uint32) >> 16).astype("<u2").tobytes()
    return storage, array.astype({"F32": "<f4", "F16": "<f2"}[storage]).tobytes()


def write_safetensors(path, tensors, storage="F32"):
    """The safetensors package cannot write bfloat16 from NumPy."""
    header, body = {"__metadata__": {"format": "pt"}}, bytearray()
    for name, array in tensors.items():
        dtype, data = stored(array, storage)
        offsets = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        body += data
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def write_files(folder, files):
    """Each of `files` is text, or a value to write as JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        (folder / name).write_text(text, encoding="utf-8")


def write_modules(folder, modules, version=2):
    """A sentence-transformers folder. Most hub models have the form of version 2. Version 5 keeps
    the length with the tokenizer."""
    listing = []
    for index, (kind, config) in enumerate([("Transformer", None), *modules]):
        path = f"{index}_{kind}" if index else ""
        home = MODULE_HOMES_V5[kind] if version == 5 else "models"
        qualified = f"sentence_transformers.{home}.{kind}"
        listing.append({"idx": index, "name": str(index), "path": path, "type": qualified})
        if config:
            write_files(folder / path, {"config.json": config})
        if kind == "Dense":
            shape = config["out_features"], config["in_features"]
            tensors = {"linear.weight": seeded_tensor("linear.weight", shape)}
            if config["bias"]:
                tensors["linear.bias"] = seeded_tensor("linear.bias", shape[:1])
            write_safetensors(folder / path / "model.safetensors", tensors)
    settings = {"max_seq_length": SENTENCE_LENGTH, "do_lower_case": False}
    if version == 5:
        settings = ENCODER_SETTINGS_V5
    write_files(folder, {"modules.json": listing, "sentence_bert_config.json": settings})


def record(name):
    return json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))


def shapes(name):
    """A record that is "like" another lists only what differs, with null for a tensor it lacks."""
    own = record(name)
    merged = {**(shapes(own["like"]) if "like" in own else {}), **own["shapes"]}
    return {tensor: shape for tensor, shape in sorted(merged.items()) if shape is not None}


def weights(name):
    case = ALL_CASES[name]
    return {
        tensor: rounded(seeded_tensor(tensor, shape, case.seed), case.storage)
        for tensor, shape in shapes(name).items()
    }


def write(name, folder, config=None, edit=None, storage=None):
    case, folder = ALL_CASES[name], Path(folder)
    length = SENTENCE_LENGTH if case.modules_version == 5 else case.family.length
    merged = present({**case.config, **(config or {})})
    files = case.family.tokenizer(length) if case.family.tokenizer else {}
    if case.family.preprocessor:
        files = {**files, "preprocessor_config.json": case.family.preprocessor}
    write_files(folder, {"config.json": merged, **files})
    tensors = weights(name)
    if edit:
        edit(tensors)
    write_safetensors(folder / "model.safetensors", tensors, storage or case.storage)
    if case.modules:
        write_modules(folder, case.modules, case.modules_version)
    return folder


class Batch(NamedTuple):
    inputs: dict
    outputs: dict


def batches(name):
    case = ALL_CASES[name]
    with np.load(FIXTURES / f"{name}.npz") as arrays:
        if case.family.signals:
            return {
                batch: Batch(inputs, {key: arrays[f"{batch}.{key}"] for key in case.outputs})
                for batch, inputs in case.family.signals(case).items()
            }
        return {
            batch: Batch(
                {key: arrays[f"{batch}.{key}"] for key in case.family.inputs},
                {key: arrays[f"{batch}.{key}"] for key in case.outputs},
            )
            for batch in BATCHES
        }


def answers(name):
    return record(name)["answers"]


def relative_error(actual, expected, mask=None):
    assert actual.shape == expected.shape
    if mask is not None and expected.shape[:2] == mask.shape:
        actual, expected = actual[mask != 0], expected[mask != 0]
    if not np.isfinite(actual).all():
        return float("inf")
    known = ~np.isnan(expected)
    difference = actual[known].astype(np.float64) - expected[known]
    return float(np.linalg.norm(difference) / np.linalg.norm(expected[known]))


def close(expected, tolerance=1e-4):
    """Equals an answer with the same texts and offsets, whose scores are within the tolerance."""
    if isinstance(expected, dict):
        return {key: close(item, tolerance) for key, item in expected.items()}
    if isinstance(expected, list):
        return [close(item, tolerance) for item in expected]
    return Near(expected, tolerance) if isinstance(expected, float) else expected


@dataclass(eq=False)
class Near:
    number: float
    tolerance: float
    __hash__ = None

    def __eq__(self, other):
        return abs(other - self.number) <= self.tolerance
