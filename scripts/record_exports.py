"""Saves tiny modules with torch.export, into tests/fixtures/exported.

    python scripts/record_exports.py [CASE ...]

Needs requirements/peers.txt. The cases are those of export_models.py and export_operators.py. Each
becomes NAME.tar.xz, which holds an archive for each form of its graph, and recorded.npz with the
inputs and PyTorch's outputs for each set of sizes. tests/exported.py reads them.
"""

import argparse
import copy
import io
import sys
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

import export_models
import export_operators
from export_case import Case, Inputs

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "tests/fixtures/exported"
WEIGHT_BITS = 3


def round_weights(module: Any) -> None:
    """Few significant bits are what lets xz shrink them."""
    for weights in module.parameters():
        if weights.is_floating_point():
            fraction, exponent = torch.frexp(weights.detach().double())
            steps = 2**WEIGHT_BITS
            weights.data.copy_(torch.ldexp((fraction * steps).round() / steps, exponent))


def split(inputs: Inputs) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Copies, since a module may write to its inputs."""
    inputs = copy.deepcopy(inputs)
    return ((), inputs) if isinstance(inputs, dict) else (inputs, {})


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def axes_that_differ(example: Any, sets: list[Inputs]) -> Any:
    shapes = torch.export.ShapesCollection()
    for tensor, *others in zip(tensors_in(example), *map(tensors_in, sets), strict=True):
        shapes[tensor] = {
            axis: torch.export.Dim.DYNAMIC
            for axis, size in enumerate(tensor.shape)
            if any(other.shape[axis] != size for other in others)
        }
    return shapes


def forget_stack_traces(program: Any) -> None:
    """They hold the paths of the machine that recorded them."""
    for module in program.graph_module.modules():
        if isinstance(module, torch.fx.GraphModule):
            for node in module.graph.nodes:
                node.meta.pop("stack_trace", None)


def archive(case: Case, module: Any, sets: list[Inputs], form: str) -> bytes:
    example = split(sets[0])
    shapes = axes_that_differ(example, sets) if case.dynamic_shapes is None else case.dynamic_shapes
    with case.context(form):
        program = torch.export.export(module, *example, dynamic_shapes=shapes)
        if form != "default":
            program = program.run_decompositions({} if form == "functional" else None)
    forget_stack_traces(program)
    saved = io.BytesIO()
    torch.export.save(program, saved, extra_files=case.extra_files)
    for path in (ROOT, sys.prefix):
        if str(path).encode() in saved.getvalue():
            raise SystemExit(f"{case.name}: the {form} archive holds the path {path}")
    return saved.getvalue()


def as_array(value: Any) -> Any:
    tensor = torch.as_tensor(value).detach()
    is_half = tensor.dtype in (torch.float16, torch.bfloat16)
    return (tensor.float() if is_half else tensor).numpy()


def recorded(module: Any, sets: list[Inputs]) -> bytes:
    """The keys are SET.input.N and SET.output.N, counted in the archive's order."""
    arrays: dict[str, Any] = {}
    for number, inputs in enumerate(sets):
        args, kwargs = split(inputs)
        with torch.no_grad():
            leaves = pytree.tree_leaves(copy.deepcopy(module)(*args, **kwargs))
        outputs = [leaf for leaf in leaves if leaf is not None]
        for side, values in (("input", tensors_in(inputs)), ("output", outputs)):
            arrays |= {f"{number}.{side}.{i}": as_array(value) for i, value in enumerate(values)}
    saved = io.BytesIO()
    np.savez(saved, **arrays)
    return saved.getvalue()


def record(case: Case) -> None:
    torch.manual_seed(0)
    module = case.build().eval()
    round_weights(module)
    sets = [case.inputs(*sizes) for sizes in case.sizes]
    members = {"recorded.npz": recorded(module, sets)}
    members |= {f"{form}.pt2": archive(case, module, sets, form) for form in case.forms}
    path = FOLDER / f"{case.name}.tar.xz"
    with tarfile.open(path, "w:xz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    print(f"{case.name}: {path.stat().st_size:,} bytes", flush=True)


def main() -> None:
    cases = {case.name: case for case in (*export_models.CASES, *export_operators.CASES)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="default: " + ", ".join(cases))
    names = parser.parse_args().names or list(cases)
    if unknown := [name for name in names if name not in cases]:
        parser.error(f"there is no case {', '.join(unknown)}")
    FOLDER.mkdir(exist_ok=True)
    for name in names:
        record(cases[name])


if __name__ == "__main__":
    main()
