"""Times `quantize --quick` beside ONNX Runtime's quantize_dynamic, and on graphs of growing size.

Needs requirements/peers.txt, GNU time, and 5 GB of scratch space.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import cost
import machine
import peers
from texts import WORKLOADS

LARGE_WIDTH = 4096
LARGE_LAYERS = 45  # 3.0 GB


def chain_model(nodes: list[onnx.NodeProto], weights: list[TensorProto], width: int) -> bytes:
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
        for name in ("h0", nodes[-1].output[0])
    )
    graph = helper.make_graph(nodes, "chain", [x], [y], weights)
    imports = [helper.make_opsetid("", 17)]
    return bytes(helper.make_model(graph, opset_imports=imports, ir_version=8).SerializeToString())


def write_large(path: Path) -> None:
    """Square layers, with their weights in a side file."""
    rng = np.random.default_rng(0)
    nodes, weights = [], []
    with path.with_suffix(".data").open("wb") as data:
        for i in range(LARGE_LAYERS):
            weight = TensorProto(name=f"w{i}", data_type=TensorProto.FLOAT, dims=[LARGE_WIDTH] * 2)
            weight.data_location = TensorProto.EXTERNAL
            weight.external_data.add(key="location", value=path.with_suffix(".data").name)
            weight.external_data.add(key="offset", value=str(data.tell()))
            weight.external_data.add(key="length", value=str(4 * LARGE_WIDTH**2))
            data.write((rng.random(LARGE_WIDTH**2, np.float32) - 0.5).tobytes())
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"h{i}", f"w{i}"], [f"h{i + 1}"]))
    path.write_bytes(chain_model(nodes, weights, LARGE_WIDTH))


def write_deep(path: Path, count: int) -> None:
    """Residual layers of four nodes, each with its own small matrix."""
    rng = np.random.default_rng(0)
    nodes, weights = [], []
    for i in range(count // 4):
        weights.append(numpy_helper.from_array(rng.random((32, 32), np.float32), f"w{i}"))
        weights.append(numpy_helper.from_array(rng.random(32, np.float32), f"b{i}"))
        nodes.append(helper.make_node("MatMul", [f"h{i}", f"w{i}"], [f"p{i}"]))
        nodes.append(helper.make_node("Add", [f"p{i}", f"b{i}"], [f"s{i}"]))
        nodes.append(helper.make_node("Tanh", [f"s{i}"], [f"t{i}"]))
        nodes.append(helper.make_node("Add", [f"t{i}", f"h{i}"], [f"h{i + 1}"]))
    path.write_bytes(chain_model(nodes, weights, 32))


def race(program: Path, source: Path, scratch: Path, with_peer: bool) -> dict[str, cost.Cost]:
    output = scratch / "out"
    routes: dict[str, list[cost.Command]] = {
        precision: [
            [program, "quantize", source, "-o", output / "q.onnx", "--quick", "-p", precision]
        ]
        for precision in ("int8", "fp16", "int4")
    }
    if with_peer:
        routes["peer"] = [["mkdir", output], peers.quantize_command(source, output / "q.onnx")]
    return cost.race(routes, output, {}, 3)


def print_row(title: str, costs: dict[str, cost.Cost]) -> None:
    cells = [f"{figures.seconds:.2f} s, {figures.mib:.0f} MiB" for figures in costs.values()]
    if "peer" in costs:
        cells.append(f"{costs['peer'].seconds / costs['int8'].seconds:.0f}")
    print(f"| {title} | {' | '.join([*cells, '', ''][:5])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=machine.ROOT / "build/onnxpress")
    options = parser.parse_args()
    machine.share_runtime()
    print("| File | int8 | fp16 | int4 | `quantize_dynamic` | int8, times faster |")
    print("|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, workload in WORKLOADS.items():
            export = peers.build(name, workload.model)["optimum"]
            print_row(name, race(options.program, export, scratch, True))
        made = scratch / "made.onnx"
        for count in (1_000, 10_000, 100_000):
            write_deep(made, count)
            print_row(f"{count:,} nodes", race(options.program, made, scratch, False))
        write_large(made)
        print_row("3 GB", race(options.program, made, scratch, False))


if __name__ == "__main__":
    main()
