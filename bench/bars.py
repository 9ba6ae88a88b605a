"""Measures onnxpress beside Optimum and quantize_dynamic on real models, and prints a table.

Parts:
  models   fp32 and int8 files: answers, error, task score, size, and speed on one thread
  padding  how far a text's int8 output moves when it joins a batch, or is padded to 128
  convert  wall time and peak memory of converting, in fresh processes, offline, on all cores

Needs requirements/peers.txt, GNU time, and a yardstick folder: yardstick.py and workloads.py,
which name the models, read their labelled data and build the peers' files.
"""

import argparse
import importlib
import importlib.metadata
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cost
import verdicts

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("onnxruntime", "optimum", "optimum-onnx", "torch", "transformers")
PADDED_LENGTH = 128
PADDING_TEXTS = 64
QUANTIZE = """import sys
from onnxruntime.quantization import QuantType, quantize_dynamic
quantize_dynamic(sys.argv[1], sys.argv[2], weight_type=QuantType.QInt8)"""


@dataclass
class Trial:
    """One workload, converted into `folder` with no options."""

    options: argparse.Namespace
    yardstick: Any
    name: str
    folder: Path

    @property
    def workload(self) -> Any:
        return self.yardstick.WORKLOADS[self.name]

    @property
    def int8(self) -> Path:
        return self.folder / "onnx/model_int8.onnx"


def measure_models(trial: Trial) -> Any:
    files = [trial.folder / "onnx/model.onnx", trial.int8]
    return list(trial.yardstick.measure(trial.name, files, limit=trial.options.limit))


def padding_feeds(trial: Trial) -> dict[str, list[Any]]:
    """The same short texts, fed three ways."""
    from transformers import AutoConfig, AutoTokenizer

    model = trial.workload.model
    tokenizer = AutoTokenizer.from_pretrained(model)
    examples, _, _ = trial.workload.load(tokenizer, AutoConfig.from_pretrained(model))
    short = [example for example in examples if len(example["input_ids"]) <= PADDED_LENGTH]
    short = short[:PADDING_TEXTS][: trial.options.limit]
    padding = {"padding": "max_length", "max_length": PADDED_LENGTH, "return_tensors": "np"}
    return {
        "alone": list(trial.yardstick.batches(tokenizer, short, 1, False)),
        "batched": list(trial.yardstick.batches(tokenizer, short, 32, False)),
        "padded": [([i], dict(tokenizer.pad([dict(e)], **padding))) for i, e in enumerate(short)],
    }


def measure_padding(trial: Trial) -> Any:
    """The relative L2 distance, in percent, from the outputs of each text alone."""
    yardstick = trial.yardstick
    peers = yardstick.build_peers(trial.name, trial.workload)
    files = {"model_int8": trial.int8, **{peer: peers[peer] for peer in verdicts.PEERS}}
    sessions = {label: yardstick.open_session(path, 1) for label, path in files.items()}
    outputs = {
        way: yardstick.race(sessions, feed, lap=len(feed))[1]
        for way, feed in padding_feeds(trial).items()
    }

    def change(label: str, way: str) -> float:
        moved, alone = (
            np.concatenate([array.ravel() for row in outputs[key][label] for array in row])
            for key in (way, "alone")
        )
        return float(100 * np.linalg.norm(moved - alone) / np.linalg.norm(alone))

    return {label: {way: change(label, way) for way in ("batched", "padded")} for label in files}


def measure_convert(trial: Trial) -> Any:
    model, output = trial.workload.model, trial.folder.with_name("timed")
    trial.yardstick.build_peers(trial.name, trial.workload)  # Downloads what Optimum reads.
    convert = [trial.options.program, "convert", model, "-o", output]
    export = [Path(sys.executable).with_name("optimum-cli"), "export", "onnx", "-m", model]
    export += ["--task", trial.workload.task, "--library-name", "transformers", output]
    quantize = [sys.executable, "-c", QUANTIZE, f"{output}/model.onnx", f"{output}/int8.onnx"]
    routes: dict[str, list[cost.Command]] = {
        "peer": [export, quantize],
        "quick": [[*convert, "--quick"]],
        "verified": [convert],
    }
    costs = cost.race(routes, output, {"HF_HUB_OFFLINE": "1"}, trial.options.repeats)
    return {route: figures._asdict() for route, figures in costs.items()}


PARTS = {"models": measure_models, "padding": measure_padding, "convert": measure_convert}


def share_runtime() -> None:
    """Makes onnxpress verify with the same ONNX Runtime that the peers use."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    importlib.import_module("torch")  # It must be loaded before onnxruntime.
    capi = Path(importlib.import_module("onnxruntime").__path__[0]) / "capi"
    os.environ["ONNXPRESS_ORT"] = str(min(capi.glob("libonnxruntime.*")))


def load_yardstick(folder: Path) -> Any:
    if not (folder / "yardstick.py").is_file():
        raise SystemExit(f"There is no yardstick.py in {folder}. Name its folder with --yardstick.")
    share_runtime()
    sys.dont_write_bytecode = True  # The folder is not ours.
    sys.path.insert(0, str(folder))
    return importlib.import_module("yardstick")


def describe_machine(program: Path) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    features = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return {
        "processor": name[1] if name else platform.processor() or platform.machine(),
        "features": [feature for feature in features if feature in text.split()],
        "cores": cores,
        "versions": [
            subprocess.check_output([program, "--version"], text=True).split("\n")[0],
            *(f"{package} {importlib.metadata.version(package)}" for package in PACKAGES),
        ],
    }


def print_machine(machine: dict[str, Any]) -> None:
    print(f"{machine['processor']} ({', '.join(machine['features'])}), {machine['cores']} cores.")
    print(f"{', '.join(machine['versions'])}.")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--program", type=Path, default=ROOT / "build/onnxpress", help="default: build/onnxpress")
    add(
        "--yardstick",
        type=Path,
        default=ROOT.parent / "shared/yardstick",
        metavar="DIR",
        help="default: ../shared/yardstick",
    )
    add("--workloads", nargs="+", metavar="NAME", help="default: all of the yardstick's")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--limit", type=int, metavar="N", help="only the first N texts: too few for a task score")
    add("--repeats", type=int, default=3, metavar="N", help="timed conversions (default: 3)")
    add(
        "--json",
        nargs="?",
        const="-",
        metavar="FILE",
        help="also write every figure to FILE; with no FILE, print them instead of the table",
    )
    options = parser.parse_args()
    if options.repeats < 1 or (options.limit is not None and options.limit < 1):
        parser.error("--limit and --repeats must be at least 1")
    if not options.program.is_file():
        parser.error(f"{options.program} is missing: build it with make")
    options.program = options.program.resolve()
    return options


def report(options: argparse.Namespace, workloads: list[str], results: dict[str, Any]) -> None:
    machine = describe_machine(options.program)
    rows = [row for part in results for row in verdicts.ROWS[part](results[part])]
    judged = [{"title": r.title, "values": r.values, "bar": r.bar, "met": r.met} for r in rows]
    figures = {"machine": machine, "limit": options.limit, "rows": judged, "measured": results}
    if options.json == "-":
        print(json.dumps(figures, indent=1))
        return
    print_machine(machine)
    if options.limit:
        print(f"Only the first {options.limit} texts of each workload.")
    print(f"\n{verdicts.markdown(rows, workloads)}")
    if options.json:
        Path(options.json).write_text(json.dumps(figures, indent=1) + "\n")


def main() -> None:
    options = parse_options()
    yardstick = load_yardstick(options.yardstick)
    workloads = options.workloads or list(yardstick.WORKLOADS)
    if not set(workloads) <= set(yardstick.WORKLOADS):
        raise SystemExit(f"The workloads are {', '.join(yardstick.WORKLOADS)}.")
    results: dict[str, Any] = {part: {} for part in options.parts}
    for name in workloads:
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(options, yardstick, name, Path(scratch) / name)
            cost.run([options.program, "convert", trial.workload.model, "-o", trial.folder])
            for part in results:
                print(f"{name}: {part}", file=sys.stderr)
                results[part][name] = PARTS[part](trial)
    report(options, workloads, results)


if __name__ == "__main__":
    main()
