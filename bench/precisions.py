"""Scores every precision on real models, from `convert` and from `quantize` of Optimum's export.

Each file passes ONNX's full checker and runs on the workload's labelled data. A cell is its size
as a share of fp32's, its error in percent, and the points that it scores below fp32.
Needs requirements/peers.txt and a yardstick folder: yardstick.py and workloads.py, which name the
models, read their labelled data and score the answers.
"""

import argparse
import hashlib
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import machine

BATCH = 4  # Texts go by length, so there is little padding, and small batches stay in the cache.


class Bar(NamedTuple):
    size: float
    points: float
    error: float = float("inf")


BARS = {
    **dict.fromkeys(("fp16", "int16", "uint16"), Bar(51, 0.25, 1)),
    **dict.fromkeys(("int8", "uint8"), Bar(27, 0.8)),
    "static": Bar(28, 1),
    **dict.fromkeys(("int4", "uint4"), Bar(19, 1.5)),
}


class Scorer:
    """Scores files on one workload, against Optimum's fp32 export."""

    def __init__(self, yardstick: Any, name: str, options: argparse.Namespace) -> None:
        from transformers import AutoConfig, AutoTokenizer

        self.yardstick, self.options = yardstick, options
        self.workload = yardstick.WORKLOADS[name]
        tokenizer = AutoTokenizer.from_pretrained(self.workload.model)
        config = AutoConfig.from_pretrained(self.workload.model)
        examples, self.decide, self.score = self.workload.load(tokenizer, config)
        self.feed = list(yardstick.batches(tokenizer, examples[: options.limit], BATCH, True))
        self.peers = yardstick.build_peers(name, self.workload)
        self.export = self.peers["peer-fp32"]
        self.reference: Any = None

    def run(self, path: Path) -> tuple[Any, list[Any]]:
        session = self.yardstick.open_session(path, self.options.threads)
        rows = self.yardstick.race({"file": session}, self.feed, len(self.feed))[1]["file"]
        return rows, [self.decide(i, row) for i, row in enumerate(rows)]

    def measure(self, path: Path) -> dict[str, float]:
        import onnx

        onnx.checker.check_model(path, full_check=True)
        self.reference = self.reference or self.run(self.export)
        (rows, answers), (expected_rows, expected) = self.run(path), self.reference
        return {
            "size": 100 * path.stat().st_size / self.export.stat().st_size,
            "error": 100 * self.yardstick.relative_error(rows, expected_rows),
            "points": float(self.score(expected) - self.score(answers)),
            "agreement": self.yardstick.agreement(answers, expected),
        }

    def recall_or_measure(self, path: Path) -> dict[str, float]:
        if not self.options.cache:
            return self.measure(path)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        known = self.options.cache / f"{digest}-{self.options.limit}.json"
        if not known.exists():
            self.options.cache.mkdir(parents=True, exist_ok=True)
            known.write_text(json.dumps(self.measure(path)))
        return dict(json.loads(known.read_text()))


def write_file(scorer: Scorer, route: str, variant: str, folder: Path) -> Path:
    """A variant is a precision, perhaps followed by options."""
    precision, *extra = variant.split()
    path = folder / f"onnx/model_{precision}.onnx"
    source = [scorer.workload.model, "-o", folder]
    if route == "quantize":
        source = [scorer.export, "-o", path]
    command = [scorer.options.program, route, *source, "-q", "-p", precision, *extra]
    subprocess.run([*command, "--threads", str(scorer.options.threads)], check=True)
    return path


def describe(figures: dict[str, float]) -> str:
    return f"{figures['size']:.1f}%, {figures['error']:.3g}%, {figures['points']:.2f}"


def is_met(figures: dict[str, float], bar: Bar) -> bool:
    return all(figures[key] <= limit for key, limit in bar._asdict().items())


def print_table(results: dict[tuple[str, str], dict[str, Any]], workloads: list[str]) -> None:
    print(f"| Precision | Command | {' | '.join(workloads)} | met |")
    print(f"|---|---|{'---:|' * len(workloads)}---|")
    for (variant, route), row in results.items():
        bar = BARS.get(variant.split()[0])
        met = "" if not bar else "yes" if all(is_met(f, bar) for f in row.values()) else "no"
        cells = " | ".join(describe(row[name]) for name in workloads)
        print(f"| `{variant}` | `{route}` | {cells} | {met} |")


def load_yardstick(folder: Path) -> Any:
    if not (folder / "yardstick.py").is_file():
        raise SystemExit(f"There is no yardstick.py in {folder}. Name its folder with --yardstick.")
    machine.share_runtime()
    sys.dont_write_bytecode = True  # The folder is not ours.
    sys.path.insert(0, str(folder))
    return importlib.import_module("yardstick")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=machine.ROOT / "build/onnxpress")
    add("--yardstick", type=Path, default=machine.ROOT.parent / "shared/yardstick", metavar="DIR")
    add("--workloads", nargs="+", metavar="NAME", help="default: all of the yardstick's")
    add("--variants", nargs="+", default=list(BARS), help="such as int8 or 'int4 --no-calibrate'")
    add("--commands", nargs="+", choices=("convert", "quantize"), default=["convert", "quantize"])
    add("--limit", type=int, metavar="N", help="only the first N texts: too few for a task score")
    add("--threads", type=int, default=1)
    add("--cache", type=Path, metavar="DIR", help="remember the figures of files that recur")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    yardstick = load_yardstick(options.yardstick)
    workloads = options.workloads or list(yardstick.WORKLOADS)
    results: dict[tuple[str, str], dict[str, Any]] = {
        (variant, route): {} for variant in options.variants for route in options.commands
    }
    for name in workloads:
        scorer = Scorer(yardstick, name, options)
        for (variant, route), row in results.items():
            with tempfile.TemporaryDirectory() as scratch:
                path = write_file(scorer, route, variant, Path(scratch))
                row[name] = scorer.recall_or_measure(path)
            print(name, variant, route, row[name], file=sys.stderr, flush=True)
    print_table(results, workloads)


if __name__ == "__main__":
    main()
