"""Runs the ONNX fuzz target on graphs with one thing at a time made extreme.

A fuzzer seldom pairs a given operator with a given oddity. In ONNX's own node tests this tries each
attribute, integer constant and input size; in the fuzzer's seeds, which have the patterns that
passes look for, each constant's type and shape. Inputs that show a fault go to BUILD/faults/.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, helper, numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import fuzz_seeds
import node_cases
from fuzz import LIMITS

EXTREMES = (-(2**63), 2**63 - 1, 2**62, -(2**31), 2**31, -1, 0)
OLD_OPSETS = (7, 11)
KINDS = onnx.defs.OpSchema.AttrType
LARGEST_CASE = 20_000
# fuzz_onnx.c chooses by an input's length modulo 10: int8 with an upgrade, fp16 and int4.
LENGTHS = (1, 2, 4)


def with_constants(case: Any, first: int) -> ModelProto:
    """The inputs from `first` on become constants, which shape rules and folding then read."""
    model: ModelProto = deepcopy(case.model)
    for port, array in list(zip(model.graph.input, case.data_sets[0][0]))[first:]:
        if isinstance(array, np.ndarray | np.generic):
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), port.name))
            model.graph.input.remove(port)
    for port in model.graph.output:
        port.ClearField("type")
    return model


def with_attributes(model: ModelProto) -> Iterator[ModelProto]:
    node = model.graph.node[0]
    try:
        schema = onnx.defs.get_schema(node.op_type, model.opset_import[0].version, node.domain)
    except onnx.defs.SchemaError:
        return
    given = {a.name: list(a.ints) for a in node.attribute}
    for name, attribute in schema.attributes.items():
        if attribute.type not in (KINDS.INT, KINDS.INTS):
            continue
        for number in EXTREMES:
            items = given.get(name) or [1, 1]
            lists = [[number, *items[1:]], [number] * len(items)]
            for content in [number] if attribute.type == KINDS.INT else lists:
                changed = deepcopy(model)
                others = [a for a in node.attribute if a.name != name]
                del changed.graph.node[0].attribute[:]
                changed.graph.node[0].attribute.extend(others)
                changed.graph.node[0].attribute.append(helper.make_attribute(name, content))
                yield changed


def with_numbers(model: ModelProto) -> Iterator[ModelProto]:
    for at, tensor in enumerate(model.graph.initializer):
        if tensor.data_type != onnx.TensorProto.INT64:
            continue
        for number in EXTREMES:
            for part in (slice(1), slice(None)):
                array = numpy_helper.to_array(tensor).copy()
                array.reshape(-1)[part] = number
                changed = deepcopy(model)
                changed.graph.initializer[at].CopyFrom(numpy_helper.from_array(array, tensor.name))
                yield changed


def with_sizes(model: ModelProto) -> Iterator[ModelProto]:
    for port in model.graph.input[:1]:
        unshaped = deepcopy(model)
        unshaped.graph.input[0].type.tensor_type.ClearField("shape")
        yield from with_attributes(unshaped)
        for number in EXTREMES if port.type.tensor_type.shape.dim else ():
            for part in (slice(-1, None), slice(None)):
                changed = deepcopy(model)
                for size in changed.graph.input[0].type.tensor_type.shape.dim[part]:
                    size.dim_value = number
                yield changed


def variants(case: Any) -> Iterator[ModelProto]:
    for first, old_opsets in ((0, ()), (1, OLD_OPSETS)):
        model = with_constants(case, first)
        for opset in (model.opset_import[0].version, *old_opsets):
            model.opset_import[0].version = opset
            for change in (with_attributes, with_numbers, with_sizes):
                yield from change(model)


def with_misfits(model: ModelProto) -> Iterator[ModelProto]:
    for at, tensor in enumerate(model.graph.initializer):
        if tensor.external_data:
            continue
        array = numpy_helper.to_array(tensor)
        with np.errstate(all="ignore"):
            retyped = [array.astype(name) for name in ("float16", "float64", "int32", "bool")]
        reshaped = [array[None], array[..., None], array[None][:0], array.reshape(-1)]
        for other in (*retyped, *reshaped, np.atleast_1d(array)[:1]):
            changed = deepcopy(model)
            changed.graph.initializer[at].CopyFrom(numpy_helper.from_array(other, tensor.name))
            yield changed


def encoded(model: ModelProto, length: int) -> bytes:
    model.doc_string = " "
    model.doc_string += " " * ((length - model.ByteSize()) % 10)
    return bytes(model.SerializeToString())


def sweep(build: Path, name: str, models: Iterable[ModelProto]) -> tuple[int, bool]:
    """Gives the number of inputs, and whether all passed. It stops at the first fault."""
    inputs = {encoded(model, length) for model in models for length in LENGTHS}
    if not inputs:
        return 0, True
    with tempfile.TemporaryDirectory() as scratch:
        for at, content in enumerate(sorted(inputs)):
            Path(scratch, str(at)).write_bytes(content)
        program = (build / "tests/fuzz/fuzz_onnx").resolve()
        command = [str(program), *LIMITS, *map(str, range(len(inputs)))]
        result = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        if result.returncode != 0:
            log = result.stderr.decode(errors="replace")
            kept = build / "faults" / f"onnx-{name}"
            shutil.copy(Path(scratch, re.findall(r"Running: (\d+)", log)[-1]), kept)
            print(f"{kept}: {re.findall(r'SUMMARY.*', log) or log[-200:]}", flush=True)
    return len(inputs), result.returncode == 0


def distinct_cases() -> list[Any]:
    """One small case for each operator, set of attributes and set of inputs."""
    chosen: dict[object, Any] = {}
    for case in node_cases.all_cases():
        node, *others = case.model.graph.node
        if not others and case.data_sets and with_constants(case, 0).ByteSize() < LARGEST_CASE:
            names = frozenset(a.name for a in node.attribute)
            chosen.setdefault((node.op_type, names, tuple(map(bool, node.input))), case)
    return list(chosen.values())


def all_jobs() -> Iterator[tuple[str, Iterable[ModelProto]]]:
    with tempfile.TemporaryDirectory() as scratch:
        for path in fuzz_seeds.write_seeds("onnx", scratch):
            yield f"seed-{path.name}", with_misfits(ModelProto.FromString(path.read_bytes()))
    for case in distinct_cases():
        yield case.name, variants(case)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    (options.build / "faults").mkdir(exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda job: sweep(options.build, *job), all_jobs()))
    faults = sum(not passed for _, passed in results)
    print(f"{sum(n for n, _ in results):,} inputs from {len(results)} cases; {faults} with a fault")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
