"""Measures onnxpress beside the peers, and rewrites the tables and the plot of a page.

Parts:
  one-thread   the files' speed and error, and the plot
  two-threads  their speed on two threads
  files        their size, and how far batching and padding move their outputs
  convert      wall time and peak memory of converting, in fresh processes, on all cores

`make bench` installs what this needs, and runs it. docs/development.md gives the method.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import converting
import cost
import engines
import machine
import page
import plot
import running
import tables
import texts
from verdicts import Results, Row, markdown

THREADS = {"one-thread": 1, "two-threads": 2}
REGIONS = {
    "one-thread": ("one-thread", "error", "texts"),
    "two-threads": ("two-threads",),
    "files": ("files",),
    "convert": ("convert",),
}
PLOT = "performance.svg"


def measure_files(options: argparse.Namespace, parts: list[str]) -> dict[str, Results]:
    """The parts that run the models, which share one conversion of each."""
    names = [name for name in texts.WORKLOADS if name in options.models]
    rows = {name: texts.load(texts.WORKLOADS[name], options.data) for name in names}
    results: dict[str, Results] = {part: {} for part in parts}
    for name in names:
        corpus = running.Corpus(texts.WORKLOADS[name].model, rows[name])
        with tempfile.TemporaryDirectory() as scratch:
            files = running.build_files(options.program, name, Path(scratch))
            for part in parts:
                print(f"{name}: {part}", file=sys.stderr)
                if part in THREADS:
                    figures = running.measure_speed(files, corpus, THREADS[part], options.tokens)
                else:
                    figures = running.measure_steadiness(files, corpus)
                results[part][name] = {**figures, "mb": running.megabytes(files)}
    return results


def measure_convert(options: argparse.Namespace) -> Results:
    results = {}
    for name in converting.NAMES:
        if name in options.models:
            print(f"{name}: convert", file=sys.stderr)
            with tempfile.TemporaryDirectory() as scratch:
                figures = converting.measure(options.program, name, Path(scratch), options.repeats)
            results[name] = figures
    return results


def provenance(options: argparse.Namespace, part: str) -> str:
    """Each part says what it ran on, since parts can be measured apart."""
    if part == "convert":
        runs = "One run" if options.repeats == 1 else f"The median of {options.repeats} runs"
        quick = f"the median of {converting.QUICK_TURNS} for `cp` and `--quick`"
        return f"{machine.describe(options.program)} {runs} each; {quick}."
    data = "Texts from a data folder." if options.data else "Built-in model-written texts."
    if not engines.has_openvino():
        absent = "OpenVINO with NNCF was not installed, and is left out."
        return f"{machine.describe(options.program)} {data} {absent}"
    packages = (*machine.PACKAGES, *engines.OPENVINO_PACKAGES)
    return f"{machine.describe(options.program, packages)} {data}"


def compose(part: str, results: Results, source: str) -> dict[str, str]:
    """The Markdown of each of the part's regions."""

    def table(rows: Iterable[Row]) -> str:
        return markdown(list(rows), list(results))

    if part not in THREADS:
        rows = tables.convert_rows if part == "convert" else tables.file_rows
        return {part: f"{table(rows(results))}\n\n{source}"}
    times = f"<summary>Milliseconds per text</summary>\n\n{table(tables.time_rows(results))}"
    speed = f"{table(tables.speed_rows(results))}\n\n{source}\n\n<details>{times}\n\n</details>"
    if THREADS[part] > 1:
        return {part: speed}
    return {
        part: f"![{plot.TITLE}]({PLOT})\n\n{speed}",
        "error": table(tables.error_rows(results)),
        "texts": table(tables.sample_rows(results)),
    }


def publish(options: argparse.Namespace, part: str, results: Results) -> None:
    source = provenance(options, part)
    for region, content in compose(part, results, source).items():
        print(f"\n## {region}\n\n{content}", flush=True)
        if options.page:
            page.rewrite(options.page, region, content)
    if options.page and part == "one-thread":
        picture = plot.draw(results, processor=source.split(";")[0])
        options.page.with_name(PLOT).write_text(picture, encoding="utf-8")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    names = [*texts.WORKLOADS, *converting.NAMES]
    files = ", ".join(workload.file for workload in texts.WORKLOADS.values())
    add("--program", type=Path, default=machine.ROOT / "build/onnxpress")
    add("--data", type=Path, metavar="DIR", help=f"holds {files} (default: built-in texts)")
    add("--parts", nargs="+", choices=REGIONS, default=list(REGIONS))
    add("--models", nargs="+", choices=names, help="only these; the default page is left alone")
    add("--tokens", type=int, default=1700, help="to time per model and batching (default: 1700)")
    add("--repeats", type=int, default=1, help="of the slow conversions (default: 1)")
    add("--page", type=Path, metavar="FILE", help="default: docs/performance.md")
    add("--json", type=Path, metavar="FILE", help="also write every figure to FILE")
    options = parser.parse_args()
    if options.repeats < 1 or options.tokens < 1:
        parser.error("--tokens and --repeats must be at least 1")
    if not options.program.is_file():
        parser.error(f"{options.program} is missing: build it with make")
    options.program = options.program.resolve()
    if not options.models:
        options.models = names
        options.page = options.page or machine.ROOT / "docs/performance.md"
    options.parts = [
        part
        for part in REGIONS
        if part in options.parts
        and set(options.models) & set(converting.NAMES if part == "convert" else texts.WORKLOADS)
    ]
    if not options.parts:
        parser.error(f"convert measures {', '.join(converting.NAMES)}; the other parts, the rest")
    return options


def check_ahead(options: argparse.Namespace) -> None:
    """What would otherwise fail only after minutes of measuring."""
    for part in options.parts if options.page else ():
        for region in REGIONS[part]:
            page.split(options.page, region)
    if "convert" in options.parts:
        cost.find_gnu_time()
    if options.json and not options.json.parent.is_dir():
        raise SystemExit(f"There is no folder {options.json.parent}.")


def main() -> None:
    options = parse_options()
    check_ahead(options)
    machine.share_runtime()
    running_parts = [part for part in options.parts if part != "convert"]
    measured: dict[str, Any] = measure_files(options, running_parts) if running_parts else {}
    for part in options.parts:
        if part == "convert":
            measured[part] = measure_convert(options)
        publish(options, part, measured[part])
        if options.json:
            options.json.write_text(json.dumps(measured, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
