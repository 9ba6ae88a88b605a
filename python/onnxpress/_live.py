"""Compares an exported graph with the PyTorch model that it came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from ._axes import other_shapes
from ._calls import warn
from ._examine import compare
from ._example import Example, named_outputs, save_arrays
from ._results import LiveComparison

# In percent. The graph computes in float32, so beside halves it is the model that is inexact. So it
# is on a GPU, where PyTorch's convolutions round to 10 bits.
MAX_ERROR = {torch.float16: 2.0, torch.bfloat16: 10.0}
MAX_ERROR_ON_CPU = 0.1
MAX_ERROR_ON_GPU = 1.0


def max_error(model: Any, example: Example) -> float:
    return max(
        MAX_ERROR.get(tensor.dtype, MAX_ERROR_ON_CPU if tensor.is_cpu else MAX_ERROR_ON_GPU)
        for tensor in (*model.parameters(), *example.tensors)
    )


def second_example(model: Any, example: Example, free: Mapping[str, list[int]]) -> Example | None:
    """At the first other sizes that the model itself takes."""
    refused = []
    for shapes in other_shapes(example, free):
        if shapes != example.shapes and shapes not in refused:
            if (other := example.resized(shapes).unblanked()).fits(model):
                return other
            refused.append(shapes)
    if refused:
        warn("the free axes were not compared, since the model ran at none of the sizes tried")
    return example.unblanked() if example.is_blank else None


def ranks(model: Any, example: Example) -> list[int]:
    return [tensor.ndim for tensor in named_outputs(example.run(model)).values()]


def examples_to_compare(
    model: Any, given: Example, traced: Example, free: Mapping[str, list[int]]
) -> list[Example]:
    # squeeze() drops the batch axis of a single sample, which no graph with a free batch does.
    as_given = given is traced or ranks(model, given) == ranks(model, traced)
    second = second_example(model, traced, free)
    return [given if as_given else traced, *([second] if second else [])]


def compare_live(
    model: Any, example: Example, graph: Path, output_names: Sequence[str], threads: int | None
) -> LiveComparison:
    inputs, outputs = graph / "inputs.npz", graph / "pytorch.npz"
    save_arrays(inputs, example.names, example.tensors)
    save_arrays(outputs, output_names, list(named_outputs(example.run(model)).values()))
    limit = max_error(model, example)
    result = compare(graph, outputs, data=inputs, max_error=limit, threads=threads, progress=False)
    return LiveComparison(example.shapes, result.agrees, result.reason, result.outputs)
