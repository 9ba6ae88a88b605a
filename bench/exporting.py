"""Measures the conversion of a torch.export archive, and its graph beside torch.onnx.export's.

Converting: GPT-2's archive, by `convert --quick` in fresh processes that take turns with `cp`.

Speed: each model is exported by `onnxpress.export` and by `torch.onnx.export(dynamo=True)` with the
same free axes. The two fp32 files then take turns on one thread, at a shape other than the traced
one. The ratio is the median over those turns, and the error is the first output's from PyTorch's.

Needs requirements/peers.txt, GNU time, 3 GB of scratch space, and the library that `make test`
builds.
"""

import argparse
import importlib
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

import cost
import engines
import machine
from converting import QUICK_TURNS, tabulate
from running import error_percent
from tables import over, pick
from verdicts import Results, Row, markdown

Tensors = dict[str, Any]


class Workload(NamedTuple):
    load: Callable[[], Any]
    inputs: Callable[[int], Tensors]  # For a batch size.
    free: tuple[int, ...]


def tokens(batch: int) -> Tensors:
    ids = torch.randint(1000, 20000, (batch, 128 // batch))
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}


def from_hub(kind: str, model: str, **config: Any) -> Callable[[], Any]:
    return lambda: getattr(transformers, kind).from_pretrained(model, **config)


WORKLOADS = {
    "minilm": Workload(
        from_hub("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"), tokens, (0, 1)
    ),
    "distilgpt2": Workload(
        from_hub("AutoModelForCausalLM", "distilbert/distilgpt2", use_cache=False), tokens, (0, 1)
    ),
    "whisper-tiny encoder": Workload(
        lambda: from_hub("WhisperModel", "openai/whisper-tiny")().encoder,
        lambda batch: {"input_features": torch.randn(batch, 80, 3000)},
        (0,),
    ),
    "resnet18": Workload(
        lambda: importlib.import_module("timm").create_model("resnet18.a1_in1k", pretrained=True),
        lambda batch: {"x": torch.randn(batch, 3, 224, 224)},
        (0,),
    ),
}


def free_shapes(example: Tensors, axes: tuple[int, ...]) -> dict[str, Any]:
    return {name: dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for name in example}


def save_large(archive: Path) -> None:
    model = from_hub("AutoModelForCausalLM", "openai-community/gpt2", use_cache=False)()
    example = tokens(2)
    program = torch.export.export(model, (), example, dynamic_shapes=free_shapes(example, (0, 1)))
    torch.export.save(program.run_decompositions({}), archive)


def measure_converting(program: Path, scratch: Path) -> Results:
    archive, written, output = scratch / "gpt2.pt2", scratch / "written", scratch / "timed"
    save_large(archive)
    results = {}
    for precisions in ("fp32", "fp32,int8"):
        convert: cost.Command = [program, "convert", archive, "--quick", "-p", precisions, "-o"]
        cost.run([*convert, written])
        routes: dict[str, list[cost.Command]] = {
            "quick": [[*convert, output]],
            "cp": [["cp", "-R", written, output]],
            "archive": [["mkdir", output], ["cp", archive, output]],
        }
        figures = tabulate(cost.race(routes, output, {}, QUICK_TURNS))
        results[f"`-p {precisions}`"] = figures | {"mb": archive.stat().st_size / 1e6}
        shutil.rmtree(written)
    return results


def converting_rows(results: Results) -> Iterator[Row]:
    seconds = pick(results, "seconds", "quick")
    yield Row("The archive, MB", pick(results, "mb"), ".0f")
    yield Row("Seconds", seconds)
    yield Row("Peak MiB", pick(results, "mib", "quick"), ".0f", ("≤", 96))
    written = over(seconds, pick(results, "seconds", "cp"))
    yield Row("Time over `cp` of the files written", written, bar=("≤", 3))
    yield Row("Time over `cp` of the archive", over(seconds, pick(results, "seconds", "archive")))


def export_both(workload: Workload, model: Any, scratch: Path) -> dict[str, Path]:
    example = workload.inputs(2)
    axes = dict.fromkeys(example, workload.free)
    report = importlib.import_module("onnxpress").export(
        model, example, scratch / "ours", dynamic_axes=axes, precision="fp32"
    )
    theirs = scratch / "theirs.onnx"
    shapes = free_shapes(example, workload.free)
    torch.onnx.export(
        model, (), theirs, kwargs=example, dynamic_shapes=shapes, dynamo=True, verbose=False
    )
    return {"ours": report.files[0].path, "theirs": theirs}


def measure_speed(workload: Workload, scratch: Path, seconds: float) -> dict[str, Any]:
    torch.manual_seed(0)
    model = workload.load().eval()
    files = export_both(workload, model, scratch)
    opened = {who: engines.open_onnx(path, 1) for who, path in files.items()}
    inputs = workload.inputs(1)
    feed = {name: tensor.numpy() for name, tensor in inputs.items()}
    with torch.no_grad():
        expected = model(**inputs)[0].numpy().ravel()
    errors = {who: error_percent([run(feed)[0].ravel()], [expected]) for who, run in opened.items()}
    laps: dict[str, list[float]] = {who: [] for who in opened}
    while sum(laps["ours"]) < seconds:
        for who, run in opened.items():
            began = time.perf_counter()
            run(feed)
            laps[who].append(time.perf_counter() - began)
    return {
        "ms": {who: 1000 * statistics.median(times) for who, times in laps.items()},
        "speed": statistics.median(t / o for o, t in zip(laps["ours"], laps["theirs"])),
        "error": errors,
    }


def speed_rows(results: Results) -> Iterator[Row]:
    yield Row("onnxpress, ms", pick(results, "ms", "ours"), ".1f")
    yield Row("`torch.onnx.export`, ms", pick(results, "ms", "theirs"), ".1f")
    yield Row("Speed over `torch.onnx.export`'s", pick(results, "speed"), bar=("≥", 1))
    yield Row("onnxpress: error, %", pick(results, "error", "ours"), ".0e", ("≤", 0.01))
    yield Row("`torch.onnx.export`: error, %", pick(results, "error", "theirs"), ".0e")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=machine.ROOT / "build/onnxpress")
    parser.add_argument(
        "--parts", nargs="+", choices=("convert", "speed"), default=("convert", "speed")
    )
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seconds", type=float, default=8, help="for which each file is timed")
    options = parser.parse_args()
    machine.share_runtime()
    sys.path.insert(0, str(machine.ROOT / "python"))
    os.environ["ONNXPRESS_LIBRARY"] = str(options.program.with_name("libonnxpress.so"))
    print(machine.describe(options.program, ("onnxruntime", "onnxscript", "torch", "transformers")))
    if "convert" in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            results = measure_converting(options.program, Path(scratch))
        print(f"\n{markdown(list(converting_rows(results)), list(results))}", flush=True)
    if "speed" in options.parts:
        results = {}
        for name in options.models:
            with tempfile.TemporaryDirectory() as scratch:
                results[name] = measure_speed(WORKLOADS[name], Path(scratch), options.seconds)
        print(f"\n{markdown(list(speed_rows(results)), list(results))}")


if __name__ == "__main__":
    main()
