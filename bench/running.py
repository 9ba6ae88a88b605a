"""Runs our files of a model and the peers' on the same batches, for their speed and error."""

import importlib
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import cost
import engines
import peers
import texts
from engines import Engine, Feed

LONGEST = 384
CALIBRATION_TOKENS = 4096
TOKENS_PER_TURN = 256  # Long enough to warm the caches, short enough for noise to hit all alike.
STEADY_TEXTS = 8
PADDED_LENGTH = 128

INT8_FILES = ("int8", "default", "tuned", "openvino")


class Setting(NamedTuple):
    size: int
    by_length: bool
    files: tuple[str, ...]


SETTINGS = {
    "single": Setting(1, True, (*INT8_FILES, "optimum", "fp32")),
    "arrival": Setting(32, False, (*INT8_FILES, "optimum", "fp32", "skip")),
    "sorted": Setting(32, True, INT8_FILES),
}


class Corpus:
    """Texts as one model's tokens."""

    def __init__(self, model: texts.Model, rows: list[texts.Text]) -> None:
        tokenizer = importlib.import_module("transformers").AutoTokenizer.from_pretrained(model.id)
        options = {"truncation": True, "max_length": LONGEST, "return_token_type_ids": True}
        self.encoded = [tokenizer(*row, **options) for row in rows]
        self.lengths = [len(row["input_ids"]) for row in self.encoded]
        self.pad_id = tokenizer.pad_token_id

    def feed(self, batch: texts.Batch, least_width: int = 0) -> Feed:
        width = max(least_width, *(self.lengths[i] for i in batch))
        fills = {"input_ids": self.pad_id, "attention_mask": 0, "token_type_ids": 0}
        feed = {name: np.full((len(batch), width), fill, np.int64) for name, fill in fills.items()}
        for name, array in feed.items():
            for row, i in enumerate(batch):
                array[row, : self.lengths[i]] = self.encoded[i][name]
        return feed


def build_openvino(model: texts.Model, export: Path) -> Path:
    """Like ours, it is calibrated on general texts, and not on the evaluation data."""
    target = export.with_name("openvino.xml")
    if not target.exists():
        print(f"Building {target}", file=sys.stderr)
        corpus = Corpus(model, texts.built_in(model, seed=1))
        batches = texts.draw(corpus.lengths, 1, True, CALIBRATION_TOKENS)
        engines.quantize_openvino(export, target, [corpus.feed(batch) for batch in batches])
    return target


def build_files(program: Path, name: str, scratch: Path) -> dict[str, Path]:
    model = texts.WORKLOADS[name].model
    files = peers.build(name, model)
    if engines.has_openvino():
        files["openvino"] = build_openvino(model, files["optimum"])
    convert: cost.Command = [program, "convert", model.id, "-o"]
    cost.run([*convert, scratch / "default"])
    cost.run([*convert, scratch / "skip", "--quick", "-p", "fp32", "--padding", "skip"])
    files["fp32"] = scratch / "default/onnx/model.onnx"
    files["int8"] = scratch / "default/onnx/model_int8.onnx"
    files["skip"] = scratch / "skip/onnx/model.onnx"
    return files


def real_values(outputs: list[NDArray[Any]], feed: Feed) -> NDArray[Any]:
    """The first output, without its padded positions."""
    first, mask = outputs[0], feed["attention_mask"].astype(bool)
    return (first[mask] if first.shape[:2] == mask.shape else first).ravel()


def error_percent(actual: list[NDArray[Any]], expected: list[NDArray[Any]]) -> float:
    values, reference = (np.concatenate(parts, dtype=np.float64) for parts in (actual, expected))
    return float(100 * np.linalg.norm(values - reference) / np.linalg.norm(reference))


def warm_up(opened: dict[str, Engine], feeds: list[Feed]) -> None:
    """OpenVINO compiles kernels for each new shape, so it sees every batch beforehand. The
    largest batch grows the arena that the other files share."""
    for engine in opened.values():
        engine({name: array[:1] for name, array in feeds[0].items()})
    opened["default"](max(feeds, key=lambda feed: feed["input_ids"].size))
    if "openvino" in opened:
        for feed in feeds:
            opened["openvino"](feed)


def turns(feeds: list[Feed]) -> list[list[Feed]]:
    """Each turn has batches from all over the list, so that turns are about equally long."""
    tokens = sum(feed["input_ids"].size for feed in feeds)
    count = max(1, min(len(feeds), tokens // TOKENS_PER_TURN))
    return [feeds[start::count] for start in range(count)]


def race(opened: dict[str, Engine], feeds: list[Feed]) -> dict[str, dict[str, float]]:
    """Each file's milliseconds per text, and its error if Optimum's fp32 runs too."""
    warm_up(opened, feeds)
    seconds = dict.fromkeys(opened, 0.0)
    values: dict[str, list[NDArray[Any]]] = {file: [] for file in opened}
    for turn in turns(feeds):
        for file, engine in opened.items():
            for feed in turn:
                began = time.perf_counter()
                outputs = engine(feed)
                seconds[file] += time.perf_counter() - began
                values[file].append(real_values(outputs, feed))
    count = sum(len(feed["input_ids"]) for feed in feeds)
    figures = {"ms": {file: 1000 * total / count for file, total in seconds.items()}}
    if "optimum" in opened:
        figures["error"] = {file: error_percent(values[file], values["optimum"]) for file in opened}
    return figures


def measure_speed(files: dict[str, Path], corpus: Corpus, threads: int, tokens: int) -> Any:
    opened = {file: engines.open_file(path, threads) for file, path in files.items()}
    lengths = corpus.lengths
    results: dict[str, Any] = {"texts": len(lengths), "length": sum(lengths) / len(lengths)}
    for key, (size, by_length, wanted) in SETTINGS.items():
        batches = texts.draw(lengths, size, by_length, tokens)
        racing = {file: opened[file] for file in wanted if file in opened}
        results[key] = {
            "texts": sum(map(len, batches)),
            "padding": texts.padding_share(batches, lengths),
            "all_padding": texts.padding_share(
                texts.make_batches(lengths, size, by_length), lengths
            ),
            **race(racing, [corpus.feed(batch) for batch in batches]),
        }
    return results


def measure_steadiness(files: dict[str, Path], corpus: Corpus) -> Any:
    """How far the outputs of short texts move, in percent, from those of each text alone."""
    limit = max(PADDED_LENGTH, min(corpus.lengths))
    short = [i for i, length in enumerate(corpus.lengths) if length <= limit]
    chosen = [short[at] for at in texts.evenly(STEADY_TEXTS, len(short))]
    ways = {
        "alone": [corpus.feed([i]) for i in chosen],
        "batched": [corpus.feed(chosen)],
        "padded": [corpus.feed([i], PADDED_LENGTH) for i in chosen],
    }
    results: dict[str, dict[str, float]] = {"batched": {}, "padded": {}}
    for file in ("int8", "default", "tuned"):
        engine = engines.open_file(files[file], 0)
        values = {way: [real_values(engine(f), f) for f in feeds] for way, feeds in ways.items()}
        for way, changes in results.items():
            changes[file] = error_percent(values[way], values["alone"])
    return results


def megabytes(files: dict[str, Path]) -> dict[str, float]:
    weights = {f: p.with_suffix(".bin") if p.suffix == ".xml" else p for f, p in files.items()}
    return {file: path.stat().st_size / 1e6 for file, path in weights.items()}
