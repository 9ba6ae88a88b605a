"""Measures audio and image models beside Optimum and quantize_dynamic, and prints a table.

Every file runs each sample in turn, alone and on one thread. The error is the relative L2 distance
of the logits from those of the same tool's fp32 file. The peers quantise only MatMul, with a scale
per tensor or per channel; ours is judged against the faster one's speed and the better one's error.

Needs requirements/peers.txt, and a data folder with speech/ (16 kHz recordings) and images/. The
peers' files are kept in ~/.cache/onnxpress/bench.
"""

import argparse
import importlib
import json
import operator
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import cost
import machine
from peers import CACHE, export_command
from texts import Model
from verdicts import Results, Row, combine, each, markdown

PEERS = {"peer-per-tensor": False, "peer-per-channel": True}
FLOAT_NOISE_PERCENT = 0.1


class Workload(NamedTuple):
    model: str
    task: str
    samples: str  # A glob in the data folder.
    static: bool = False  # Its work is in convolutions, which only `static` speeds up.

    @property
    def hears(self) -> bool:
        return self.task == "automatic-speech-recognition"


WORKLOADS = {
    "wav2vec2": Workload(
        "facebook/wav2vec2-base-960h", "automatic-speech-recognition", "speech/*.flac"
    ),
    "vit": Workload("google/vit-base-patch16-224", "image-classification", "images/*.jpg"),
    "resnet": Workload("microsoft/resnet-50", "image-classification", "images/*.jpg", static=True),
}


def build_peers(name: str) -> dict[str, Path]:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    workload, folder = WORKLOADS[name], CACHE / name
    if not folder.is_dir():
        staged = folder.with_suffix(".partial")
        shutil.rmtree(staged, ignore_errors=True)
        cost.run(export_command(Model(workload.model, workload.task), staged))
        for peer, per_channel in PEERS.items():
            quantize_dynamic(
                staged / "model.onnx",
                staged / f"{peer}.onnx",
                op_types_to_quantize=["MatMul"],
                per_channel=per_channel,
                weight_type=QuantType.QInt8,
            )
        staged.rename(folder)
    return {"peer-fp32": folder / "model.onnx", **{peer: folder / f"{peer}.onnx" for peer in PEERS}}


def calibration_folder(samples: list[Path], scratch: Path) -> Path:
    folder = scratch / "calibration"
    folder.mkdir()
    for sample in samples:
        shutil.copy(sample, folder)
    return folder


def build_ours(
    program: Path, workload: Workload, calibration: list[Path], scratch: Path
) -> dict[str, Path]:
    """int8 is what a user gets with no options. `static` needs samples to calibrate on."""
    convert: cost.Command = [program, "convert", workload.model, "-q"]
    cost.run([*convert, "-o", scratch / "default"])
    files = {"fp32": scratch / "default/onnx/model.onnx"}
    files["int8"] = scratch / "default/onnx/model_int8.onnx"
    if workload.static:
        samples = calibration_folder(calibration, scratch)
        cost.run([*convert, "-o", scratch / "static", "-p", "static", "--calibration", samples])
        files["static"] = scratch / "static/onnx/model_static.onnx"
    return files


def read_samples(workload: Workload, paths: list[Path]) -> list[dict[str, NDArray[Any]]]:
    """Transformers prepares them, so that every file gets the same numbers."""
    transformers = importlib.import_module("transformers")
    if workload.hears:
        read = importlib.import_module("soundfile").read
        prepare = transformers.AutoFeatureExtractor.from_pretrained(workload.model)
        sounds = (read(path, dtype="float32") for path in paths)
        return [dict(prepare(x, sampling_rate=rate, return_tensors="np")) for x, rate in sounds]
    read = importlib.import_module("PIL.Image").open
    prepare = transformers.AutoImageProcessor.from_pretrained(workload.model, use_fast=False)
    return [dict(prepare(read(path).convert("RGB"), return_tensors="np")) for path in paths]


def open_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def race(files: dict[str, Path], feeds: list[Any]) -> tuple[dict[str, float], dict[str, Any]]:
    """Processor seconds per sample, and the logits with a row for each picture or frame."""
    sessions = {label: open_session(path) for label, path in files.items()}
    for session in sessions.values():
        session.run(None, feeds[0])
    seconds = dict.fromkeys(files, 0.0)
    rows: dict[str, list[NDArray[Any]]] = {label: [] for label in files}
    for feed in feeds:
        for label, session in sessions.items():
            start = time.process_time()
            (logits,) = session.run(None, feed)
            seconds[label] += (time.process_time() - start) / len(feeds)
            rows[label].append(logits.reshape(-1, logits.shape[-1]))
    return seconds, {label: np.concatenate(parts) for label, parts in rows.items()}


def compare(logits: NDArray[Any], reference: NDArray[Any]) -> dict[str, float]:
    return {
        "error": float(100 * np.linalg.norm(logits - reference) / np.linalg.norm(reference)),
        "agree": float(100 * np.mean(logits.argmax(-1) == reference.argmax(-1))),
    }


def measure(options: argparse.Namespace, name: str) -> dict[str, Any]:
    """Our fp32 is compared with the peer's. `static` is not compared on what calibrated it."""
    workload = WORKLOADS[name]
    paths = sorted(options.data.glob(workload.samples))
    held = options.calibrate_on if workload.static else 0
    if len(paths) <= held:
        raise SystemExit(
            f"{options.data} has too few {workload.samples}. Name another with --data."
        )
    unseen, calibration = len(paths) - held, paths[len(paths) - held :]
    with tempfile.TemporaryDirectory() as scratch:
        ours = build_ours(options.program, workload, calibration, Path(scratch))
        files = {**ours, **build_peers(name)}
        seconds, logits = race(files, read_samples(workload, paths[: options.limit]))
        sizes = {label: path.stat().st_size / 1e6 for label, path in files.items()}
    results = {}
    for label in files:
        reference = logits["fp32" if label in ("int8", "static") else "peer-fp32"]
        rows = slice(unseen if label == "static" else None)
        figures = compare(logits[label][rows], reference[rows])
        results[label] = {"ms": 1000 * seconds[label], "mb": sizes[label], **figures}
    return results


def pick(results: Results, key: str, *files: str) -> dict[str, float]:
    """The least among those files."""
    return each(results, lambda figures: min(figures[file][key] for file in files))


def ratio(results: Results, key: str, over: tuple[str, ...], *under: str) -> dict[str, float]:
    return combine(operator.truediv, pick(results, key, *over), pick(results, key, *under))


def figure_rows(results: Results, file: str, words: str) -> Iterator[Row]:
    yield Row(f"{words}: ms per sample", pick(results, "ms", file), ".1f")
    yield Row(f"{words}: size, MB", pick(results, "mb", file), ".1f")
    if not file.endswith("fp32"):
        yield Row(f"{words}: error, %", pick(results, "error", file))
        yield Row(f"{words}: same label or letter, %", pick(results, "agree", file), ".1f")


def rows_of(results: Results) -> Iterator[Row]:
    def only(wanted: Any) -> Results:
        return {name: figures for name, figures in results.items() if wanted(WORKLOADS[name])}

    yield from figure_rows(results, "peer-fp32", "Optimum's export")
    for peer in PEERS:
        yield from figure_rows(results, peer, f"`quantize_dynamic`, {peer.removeprefix('peer-')}")
    yield from figure_rows(results, "fp32", "fp32")
    error = pick(results, "error", "fp32")
    yield Row("fp32: error from Optimum's export, %", error, ".1g", ("≤", FLOAT_NOISE_PERCENT))

    yield from figure_rows(results, "int8", "int8")
    products, convolutions = only(lambda w: not w.static), only(lambda w: w.static)
    yield Row("int8: time over fp32's", ratio(products, "ms", ("int8",), "fp32"), bar=("<", 1))
    speed = ratio(products, "ms", tuple(PEERS), "int8")
    yield Row("int8: speed over the faster peer's", speed, bar=("≥", 0.9))
    error = ratio(products, "error", ("int8",), *PEERS)
    yield Row("int8: error over the better peer's", error, bar=("≤", 1))
    labels = pick(only(lambda w: not w.hears), "agree", "int8")
    yield Row("int8: same top label as fp32, %", labels, ".1f", ("≥", 97))

    yield from figure_rows(convolutions, "static", "static")
    speed = ratio(convolutions, "ms", ("fp32",), "static")
    yield Row("static: speed over fp32's", speed, bar=("≥", 1.5))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    program, data = machine.ROOT / "build/onnxpress", machine.ROOT.parent / "shared/data"
    add("--program", type=Path, default=program, help="default: build/onnxpress")
    add("--data", type=Path, default=data, metavar="DIR", help="default: ../shared/data")
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--limit", type=int, metavar="N", help="only the first N samples")
    add(
        "--calibrate-on",
        type=int,
        default=24,
        metavar="N",
        help="the last N pictures calibrate static (default: 24)",
    )
    add("--json", type=Path, metavar="FILE", help="also write every figure to FILE")
    options = parser.parse_args()
    if options.calibrate_on < 1 or (options.limit is not None and options.limit < 1):
        parser.error("--limit and --calibrate-on must be at least 1")
    if not options.program.is_file():
        parser.error(f"{options.program} is missing: build it with make")
    options.program = options.program.resolve()
    return options


def main() -> None:
    options = parse_options()
    machine.share_runtime()
    results = {}
    for name in options.workloads:
        print(name, file=sys.stderr)
        results[name] = measure(options, name)
    described = machine.describe(options.program)
    print(described)
    if options.limit:
        print(f"Only the first {options.limit} samples of each workload.")
    print(f"\n{markdown(list(rows_of(results)), options.workloads)}")
    if options.json:
        figures = {"machine": described, "limit": options.limit, "measured": results}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
