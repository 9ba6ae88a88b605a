"""Counts the nodes that `onnxpress optimize` and onnxslim leave in ONNX files.

    python bench/node_counts.py [MODEL.onnx ...]

Needs requirements/peers.txt. The default is the traced models of tests/fixtures. Counts include
subgraphs, and leave out Constant nodes, which are only a way to store a constant.
"""

import argparse
import contextlib
import io
import os
import subprocess
import tempfile
import time
from pathlib import Path

import onnx
import onnxslim

ROOT = Path(__file__).resolve().parent.parent


def count(graph: onnx.GraphProto) -> int:
    inner = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count, inner))


def count_file(path: Path) -> int:
    return count(onnx.load(path, load_external_data=False).graph)


def row(path: Path, folder: Path) -> str:
    program = os.environ.get("ONNXPRESS", ROOT / "build/onnxpress")
    ours, theirs = folder / "ours.onnx", folder / "theirs.onnx"
    start = time.perf_counter()
    subprocess.run(
        [program, "optimize", path, "-o", ours, "--quick"], check=True, capture_output=True
    )
    middle = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        onnxslim.slim(str(path), str(theirs))
    end = time.perf_counter()
    counts = " | ".join(str(count_file(file)) for file in (path, ours, theirs))
    seconds = f"{middle - start:.2f} | {end - middle:.2f}"
    return f"| {path.parent.name}/{path.name} | {counts} | {seconds} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    models = parser.parse_args().models or sorted(ROOT.glob("tests/fixtures/traced/*.onnx"))
    print("| Model | Nodes | onnxpress | onnxslim | onnxpress, s | onnxslim, s |")
    print("|---|---|---|---|---|---|")
    for path in models:
        with tempfile.TemporaryDirectory() as folder:
            print(row(path, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
