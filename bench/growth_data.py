"""How the cost of reading tokenizers and samples grows with ten times the job.

Recordings and pictures go to graphs that do next to nothing, so that reading them is what counts.
"""

import csv
import importlib.util
import json
import os
import random
import string
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import soundfile
from PIL import Image

import growth
from cost import Command

Description = dict[str, Any]
LETTERS = string.ascii_lowercase


def pieces(count: int) -> list[str]:
    """Each but the single letters is an earlier one and a letter, so BPE can make it."""
    rng, made, known = random.Random(0), list(LETTERS), set(LETTERS)
    while len(made) < count:
        piece = rng.choice(made) + rng.choice(LETTERS)
        if piece not in known:
            known.add(piece)
            made.append(piece)
    return made


def numbered(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def wordpiece(count: int) -> Description:
    vocab = numbered(["[UNK]", *pieces(count), *(f"##{letter}" for letter in LETTERS)])
    return {
        "normalizer": {"type": "BertNormalizer"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "vocab": vocab, "max_input_chars_per_word": 10**9},
    }


def bpe(count: int) -> Description:
    names = pieces(count)
    merges = [[name[:-1], name[-1]] for name in names if len(name) > 1]
    words = {"type": "Split", "pattern": {"Regex": r" ?\p{L}+|\s+(?!\S)|\s+"}}
    spelled = {"type": "ByteLevel", "add_prefix_space": False}
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [words, spelled]},
        "model": {"type": "BPE", "vocab": numbered([*names, "Ġ"]), "merges": merges},
    }


def unigram(count: int) -> Description:
    vocab = [
        [name, -1 - index / count] for index, name in enumerate(["<unk>", "▁", *pieces(count)])
    ]
    steps = [{"type": "NFKC"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]
    return {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocab},
    }


def write_json(folder: Path, **files: Mapping[str, Any]) -> None:
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def prose(size: int, alphabet: str = LETTERS + " " * 5) -> str:
    return "".join(random.Random(0).choices(alphabet, k=size))


def vocabulary(kind: Callable[[int], Description]) -> growth.Job:
    def job(folder: Path, scale: int) -> Command:
        write_json(folder, tokenizer=kind(50_000 * scale))
        return ["tokenize", folder, "a"]

    return job


def one_line(kind: Callable[[int], Description], alphabet: str) -> growth.Job:
    def job(folder: Path, scale: int) -> Command:
        write_json(folder, tokenizer=kind(1000))
        (folder / "line.txt").write_text(prose(300_000 * scale, alphabet), encoding="utf-8")
        return ["tokenize", folder, "--data", folder / "line.txt", "--max-length", "512"]

    return job


def rows(suffix: str) -> growth.Job:
    def job(folder: Path, scale: int) -> Command:
        write_json(folder, tokenizer=wordpiece(1000))
        path, row, count = (
            folder / f"rows.{suffix}",
            {"text": prose(80), "label": 1},
            10_000 * scale,
        )
        with path.open("w", newline="") as stream:
            if suffix == "csv":
                csv.writer(stream).writerows([row.keys(), *[row.values()] * count])
            else:
                json.dump([row] * count, stream)
        return ["tokenize", folder, "--data", path, "--max-length", "2"]

    return job


def write_graph(folder: Path, graph: str) -> None:
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 14]> mean {graph}')
    onnx.save(model, folder / "model.onnx")


def answering(head: str, outputs: Mapping[str, str]) -> growth.Job:
    """A long text, for a model that looks each token's outputs up in a table."""

    def job(folder: Path, scale: int) -> Command:
        config = {"model_type": "bert", "architectures": [f"BertFor{head}"], "vocab_size": 2000}
        write_json(folder, tokenizer=wordpiece(1000), config=config)
        rng, listed, nodes = random.Random(0), [], []
        for name, last_axis in outputs.items():
            table = ", ".join(f"{rng.random():.3f}" for _ in range(4000 if last_axis else 2000))
            listed.append(f"float[b, n{last_axis}] {name}")
            nodes.append(f"{name}_table = Constant <value = float[2000{last_axis}] {{{table}}}> ()")
            nodes.append(f"{name} = Gather({name}_table, input_ids)")
        write_graph(
            folder, f"(int64[b, n] input_ids) => ({', '.join(listed)}) {{ {' '.join(nodes)} }}"
        )
        text = prose(100_000 * scale)
        row = {"question": "who", "context": text} if len(outputs) == 2 else {"text": text}
        write_json(folder, row=row)
        return ["run", folder, "--data", folder / "row.json", "--threads", "1"]

    return job


def recording(folder: Path, scale: int) -> Command:
    config = {"model_type": "wav2vec2", "architectures": ["Wav2Vec2ForSequenceClassification"]}
    write_json(folder, config={**config, "id2label": {0: "a"}}, preprocessor_config={})
    mean = "{ logits = ReduceMean <axes = [1]> (input_values) }"
    write_graph(folder, f"(float[b, n] input_values) => (float[b, 1] logits) {mean}")
    second = np.random.default_rng(0).integers(-999, 999, (44100, 2), np.int16)
    with soundfile.SoundFile(folder / "a.flac", "w", 44100, 2) as sound:
        for _ in range(180 * scale):
            sound.write(second)
    return ["run", folder, folder / "a.flac", "--threads", "1"]


def picture(folder: Path, scale: int) -> Command:
    config = {"model_type": "vit", "architectures": ["ViTForImageClassification"]}
    write_json(
        folder, config={**config, "id2label": dict(enumerate("rgb"))}, preprocessor_config={}
    )
    mean = "{ logits = ReduceMean <axes = [2, 3], keepdims = 0> (pixel_values) }"
    write_graph(folder, f"(float[b, 3, 224, 224] pixel_values) => (float[b, 3] logits) {mean}")
    size = round(4000 * scale**0.5), round(3000 * scale**0.5)
    Image.effect_noise((400, 300), 60).convert("RGB").resize(size, 0).save(folder / "a.jpg")
    return ["run", folder, folder / "a.jpg", "--threads", "1"]


KINDS = {"WordPiece": wordpiece, "BPE": bpe, "Unigram": unigram}
JOBS = {
    "CSV of 10,000 rows": rows("csv"),
    "JSON of 10,000 rows": rows("json"),
    "A line of 300,000 characters": one_line(bpe, LETTERS + " " * 5),
    **{f"One word as long, {name}": one_line(kind, LETTERS) for name, kind in KINDS.items()},
    "As many combining marks": one_line(unigram, "\u0301\u0323\u0327"),
    **{f"50,000 pieces, {name}": vocabulary(kind) for name, kind in KINDS.items()},
    "Entities in 100,000 characters": answering("TokenClassification", {"logits": ", 2"}),
    "An answer in as many": answering("QuestionAnswering", {"start_logits": "", "end_logits": ""}),
    "3 minutes of stereo FLAC": recording,
    "A JPEG of 12 megapixels": picture,
}

if __name__ == "__main__":
    if (wheel := importlib.util.find_spec("onnxruntime")) and wheel.origin:
        os.environ.setdefault("ONNXPRESS_ORT", str(Path(wheel.origin).parent / "capi"))
    growth.main(__doc__, JOBS)
