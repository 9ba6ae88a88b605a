"""`export`, the one call that needs PyTorch. The modules that import it are loaded by the call."""

import importlib.util
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from ._convert import convert
from ._errors import UsageError
from ._results import ExportReport
from ._values import PathLike

# What torch.onnx.export's callers pass by habit, with the value that describes what is done here.
ALWAYS = {"export_params": True, "do_constant_folding": True, "verbose": False}


def export(
    model: Any,
    example_inputs: Any,
    output: PathLike,
    *,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    dynamic_axes: Mapping[str, Mapping[int, str] | Sequence[int]] | None = None,
    opset_version: int | None = None,
    tokenizer: Any = None,
    **options: Any,
) -> ExportReport:
    """Converts a live torch.nn.Module into a folder of verified ONNX files, and compares the graph
    with the model, on the example and at other sizes.

    `example_inputs` is a tensor, a tuple of arguments, or a dictionary of them by name. The next
    four options are torch.onnx.export's, but without `dynamic_axes` every axis is free that the
    model allows. With a `tokenizer`, texts verify. Other options are those of `convert`.

    A graph that disagrees with the model raises VerificationError, and nothing is written."""
    if not importlib.util.find_spec("torch"):
        raise UsageError("export needs PyTorch", "Install it: pip install torch")
    options = {
        name: value for name, value in options.items() if (name, value) not in ALWAYS.items()
    }
    for name in options:
        if name not in inspect.signature(convert).parameters:
            raise TypeError(f"export() got an unexpected keyword argument {name!r}")
    if opset_version is not None and options.setdefault("opset", opset_version) != opset_version:
        raise UsageError("opset and opset_version differ")

    from ._exporter import Request, export_module

    request = Request(input_names, output_names, dynamic_axes, tokenizer, options)
    return export_module(model, example_inputs, output, request)
