"""A PyTorch model's example inputs, at any size, and its outputs as a list of named tensors."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from ._errors import UsageError

Shape = tuple[int, ...]


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """What nested dictionaries, records and sequences hold, each with the keys that lead to it."""
    items: Any
    if isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, tuple | list):
        items = zip(getattr(value, "_fields", range(len(value))), value)
    elif dataclasses.is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
    else:
        yield path, value
        return
    for key, item in items:
        yield from leaves(item, (*path, str(key)))


def named_outputs(result: Any) -> dict[str, Any]:
    found = [(path, leaf) for path, leaf in leaves(result) if torch.is_tensor(leaf)]
    if not found:
        raise UsageError(f"the model gives {type(result).__name__}, which holds no tensor")
    outputs = {}
    for i, (path, leaf) in enumerate(found):
        by_place = f"output_{i}" if len(found) > 1 else "output"
        outputs[by_place if all(map(str.isdigit, path)) else ".".join(path)] = leaf
    return outputs


def renamed(option: str, defaults: Sequence[str], given: Sequence[str] | None) -> list[str]:
    names = [given] if isinstance(given, str) else list(given or ())
    if len(names) > len(defaults):
        raise UsageError(
            f"{option} has {len(names)} names, but the model has only {len(defaults)}: "
            + ", ".join(defaults)
        )
    return [*names, *defaults[len(names) :]]


def save_arrays(path: Path, names: Sequence[str], tensors: Sequence[Any]) -> None:
    """Halves are widened, as the graph's are."""
    arrays = {
        name: (t.float() if t.is_floating_point() and t.itemsize < 4 else t).numpy(force=True)
        for name, t in zip(names, tensors, strict=True)
    }
    np.savez(path, **arrays)


def as_arguments(inputs: Any, signature: inspect.Signature) -> inspect.BoundArguments:
    args = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    args = tuple(dict(arg) if isinstance(arg, Mapping) else arg for arg in args)
    readings: list[tuple[Any, Any]] = [(args, {})]
    # As in torch.onnx.export, a dictionary at the end holds arguments by name, if it can.
    if args and isinstance(args[-1], dict):
        readings.insert(0, (args[:-1], args[-1]))
    causes = []
    for by_place, by_name in readings:
        try:
            return signature.bind(*by_place, **by_name)
        except TypeError as error:
            causes.append(error)
    raise UsageError(
        f"example_inputs do not fit the model's forward(): {causes[0]}",
        "Give a tensor, a tuple of arguments, or a dictionary of them by name.",
    )


@dataclasses.dataclass(frozen=True)
class Example:
    """The arguments of one call, in the order of forward()'s parameters."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    names: list[str]  # of the tensors among them

    @staticmethod
    def bind(model: Any, inputs: Any, input_names: Sequence[str] | None) -> Example:
        bound = as_arguments(inputs, inspect.signature(model.forward))
        names = []
        for (parameter, *keys), leaf in leaves(bound.arguments):
            if isinstance(leaf, np.ndarray):
                raise TypeError(f"{parameter} must be a PyTorch tensor, not a NumPy array")
            if torch.is_tensor(leaf):
                kind = bound.signature.parameters[parameter].kind
                names.append(
                    "_".join(keys if kind is inspect.Parameter.VAR_KEYWORD else [parameter, *keys])
                )
        example = Example(bound.args, bound.kwargs, renamed("input_names", names, input_names))
        if not names or len(example.tensors) != len(names):
            raise UsageError(
                "example_inputs must hold tensors, alone or in tuples, lists and dictionaries",
                'Ask a tokenizer or a processor for return_tensors="pt".',
            )
        return example

    @property
    def tensors(self) -> list[Any]:
        return [x for x in pytree.tree_leaves((self.args, self.kwargs)) if torch.is_tensor(x)]

    @property
    def shapes(self) -> dict[str, Shape]:
        return {name: tuple(tensor.shape) for name, tensor in zip(self.names, self.tensors)}

    @property
    def is_blank(self) -> bool:
        """Whether it is a stand-in such as torch.zeros, on which wrong graphs can look right."""
        return bool(self.tensors[0].unique().numel() <= 1)

    def holding(self, tensors: Sequence[Any]) -> Example:
        new = iter(tensors)
        args, kwargs = pytree.tree_map_only(
            torch.Tensor, lambda _: next(new), (self.args, self.kwargs)
        )
        return Example(args, kwargs, self.names)

    def copy(self) -> Example:
        """A model may write to its inputs, and tracing takes a tensor given twice for one."""
        return self.holding([tensor.detach().contiguous().clone() for tensor in self.tensors])

    def resized(self, shapes: Mapping[str, Shape]) -> Example:
        """Cut short, or repeated, so that ids and masks stay valid."""
        tensors = self.tensors
        for i, name in enumerate(self.names):
            for axis, (old, new) in enumerate(zip(tensors[i].shape, shapes[name])):
                if old and new != old:
                    picks = torch.arange(new, device=tensors[i].device) % old
                    tensors[i] = tensors[i].index_select(axis, picks)
        return self.holding(tensors)

    def unblanked(self) -> Example:
        first, *others = self.tensors
        if not (self.is_blank and first.is_floating_point()):
            return self
        noise = torch.rand(first.shape, generator=torch.Generator().manual_seed(0))
        return self.holding([noise.to(first), *others])

    def run(self, model: Any) -> Any:
        fresh = self.copy()
        with torch.no_grad():
            return model(*fresh.args, **fresh.kwargs)

    def fits(self, model: Any) -> bool:
        try:
            self.run(model)
        except Exception:  # Models refuse a size in any way that they like.
            return False
        return True
