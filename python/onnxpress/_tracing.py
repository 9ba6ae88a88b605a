"""Gets torch.export to save ordinary models, with their axes as free as they really are."""

import contextlib
import functools
import inspect
import json
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from ._errors import UnsupportedError
from ._example import Example, named_outputs

# nn.GRU and its kin are traced step by step, which is slow and freezes the length. So each is
# traced as an operator of ours that only knows its shapes, and is put back just before saving.
RECURRENT = ("gru", "lstm", "rnn_tanh", "rnn_relu")

# Warnings of PyTorch about its own code.
NOT_THE_USERS = ".*(_flat_weights|LeafSpec)"


@contextlib.contextmanager
def for_inference(model: Any) -> Iterator[None]:
    """Eval mode and no cache of keys and values, until the block ends."""
    with contextlib.ExitStack() as undo:
        for module in model.modules():
            undo.callback(setattr, module, "training", module.training)
            config = getattr(module, "config", None)
            if getattr(config, "use_cache", None) is True:
                undo.enter_context(mock.patch.object(config, "use_cache", False))
        model.eval()
        # nn.TransformerEncoder's fast path is one opaque operator, and zeroes padded positions.
        mha = torch.backends.mha
        undo.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
        mha.set_fastpath_enabled(False)
        yield


def recurrent_shapes(x: Any, state: Any, *options: Any) -> tuple[Any, ...]:
    states = state if isinstance(state, list | tuple) else [state]
    bidirectional = options[-2]
    steps = x.new_empty((*x.shape[:2], states[0].shape[2] * (2 if bidirectional else 1)))
    return steps, *(s.new_empty(s.shape) for s in states)


@functools.cache
def stand_ins() -> Any:
    """Their operators exist for as long as this library does."""
    library = torch.library.Library("onnxpress", "FRAGMENT")
    for name in RECURRENT:
        schema = str(getattr(torch.ops.aten, name).input._schema)
        library.define(name + schema[schema.index("(") :])
        torch.library.register_fake(f"onnxpress::{name}", recurrent_shapes, lib=library)
    return library


def recurrent(name: str, *args: Any) -> Any:
    is_packed = isinstance(args[3], list | tuple)  # The weights then come one place later.
    return getattr(torch if is_packed else torch.ops.onnxpress, name)(*args)


def restore_recurrent(program: Any) -> None:
    real = {
        getattr(torch.ops.onnxpress, n).default: getattr(torch.ops.aten, n).input for n in RECURRENT
    }
    for node in nodes_of(program):
        node.target = real.get(node.target, node.target)


def max_pool1d(
    x: Any,
    kernel_size: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    """PyTorch's own freezes the length."""

    def pair(first: int, size: Any) -> tuple[int, ...]:
        return (first, size) if isinstance(size, int) else (first, *size)

    sizes = (
        pair(1, kernel_size),
        pair(1, stride or kernel_size),
        pair(0, padding),
        pair(1, dilation),
    )
    return torch.max_pool2d(x.unsqueeze(-2), *sizes, ceil_mode).squeeze(-2)


@contextlib.contextmanager
def free_lengths() -> Iterator[None]:
    stand_ins()
    with contextlib.ExitStack() as undo:
        undo.enter_context(mock.patch.object(torch, "max_pool1d", max_pool1d))
        for name in RECURRENT:
            stand_in = functools.partial(recurrent, name)
            undo.enter_context(mock.patch.object(torch._VF, name, stand_in))
        yield


@contextlib.contextmanager
def only_tensors(model: Any, example: Example) -> Iterator[None]:
    """The model takes and gives a row of tensors, since torch.export trips over **kwargs and
    unregistered classes. With hooks and not a wrapper, its modules keep their names."""

    def before(_model: Any, tensors: Any, _kwargs: Any) -> Any:
        call = example.holding(tensors)
        return call.args, call.kwargs

    def after(_model: Any, _args: Any, result: Any) -> Any:
        return tuple(named_outputs(result).values())

    def forward(*args: Any, **kwargs: Any) -> Any:
        return own_forward(*args, **kwargs)

    own_forward, kind = model.forward, inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(f"input_{i}", kind) for i in range(len(example.names))]
    vars(forward)["__signature__"] = inspect.Signature(parameters)
    with (
        mock.patch.object(model, "forward", forward),
        model.register_forward_pre_hook(before, prepend=True, with_kwargs=True),
        model.register_forward_hook(after),
    ):
        yield


def nodes_of(program: Any) -> Iterator[Any]:
    for module in program.graph_module.modules():
        if isinstance(module, torch.fx.GraphModule):
            yield from module.graph.nodes


def uses_vmap(program: Any) -> bool:
    """As Transformers' causal masks do. It cannot be saved until it is decomposed."""
    targets = (str(node.target) for node in nodes_of(program) if node.op == "call_function")
    return any("vmap" in target or "flat_apply" in target for target in targets)


def trace(model: Any, example: Example, free: Mapping[str, Any], decompose: bool) -> Any:
    """`free` has the axes of each input that stay free unless the model needs one size."""
    tensors = tuple(example.copy().tensors)
    shapes = [dict.fromkeys(free.get(name, ()), torch.export.Dim.AUTO) for name in example.names]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", NOT_THE_USERS)
            with free_lengths(), only_tensors(model, example):
                program = torch.export.export(model, tensors, dynamic_shapes=shapes, strict=False)
            if decompose or uses_vmap(program):
                program = program.run_decompositions(None if decompose else {})
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UnsupportedError(
            f"torch.export cannot trace the model: {type(error).__name__}: {cause}",
            "The traceback above shows where. Write a branch on a tensor's values with torch.where "
            "or torch.cond.",
        ) from error
    restore_recurrent(program)
    return program


def save(program: Any, path: Path, names: Mapping[str, Any]) -> None:
    try:
        torch.export.save(program, path, extra_files={"onnxpress.json": json.dumps(names)})
    except OSError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UnsupportedError(f"torch.export cannot save the model: {cause}") from error
