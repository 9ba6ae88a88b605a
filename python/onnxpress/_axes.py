"""Which axes of an exported model are free, and other sizes to try them at."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ._calls import warn
from ._errors import UsageError
from ._example import Example, Shape
from ._results import Port

# By input or output, the axes that are to be free, each with its name.
Axes: TypeAlias = dict[str, dict[int, str]]


def named_axes(dynamic_axes: Mapping[str, Any], ranks: Mapping[str, int]) -> Axes:
    """Reads both of torch.onnx.export's forms: {axis: name}, and a list of axes."""
    axes: Axes = {}
    for port, given in dynamic_axes.items():
        if port not in ranks:
            warn(f"dynamic_axes names {port!r}, which is none of {', '.join(ranks)}")
            continue
        names = (
            given
            if isinstance(given, Mapping)
            else {axis: f"{port}_dynamic_axes_{i + 1}" for i, axis in enumerate(given)}
        )
        for axis, name in names.items():
            if not (isinstance(axis, int) and isinstance(name, str)):
                raise TypeError(f"dynamic_axes[{port!r}] must be like {{0: 'batch'}} or [0]")
            if not -ranks[port] <= axis < ranks[port]:
                raise UsageError(
                    f"dynamic_axes names axis {axis} of {port}, which has {ranks[port]} axes"
                )
            axes.setdefault(port, {})[axis % ranks[port]] = name
    return axes


def batch_axes(example: Example) -> dict[str, list[int]]:
    """The first axis of each input that is as long as the first input's."""
    shapes = {name: shape for name, shape in example.shapes.items() if shape}
    batch = next((shape[0] for shape in shapes.values()), None)
    return {name: [0] for name, shape in shapes.items() if shape[0] == batch}


def widened(model: Any, example: Example, wanted: Mapping[str, Any]) -> Example:
    """torch.export takes a size of 1 for a constant, so a wanted axis of that size is doubled."""
    shapes = {
        name: tuple(
            2 if size == 1 and i in wanted.get(name, ()) else size for i, size in enumerate(shape)
        )
        for name, shape in example.shapes.items()
    }
    if shapes == example.shapes:
        return example
    if (wider := example.resized(shapes)).fits(model):
        return wider
    warn(
        "the example's axes of size 1 stay fixed, since the model does not run with them doubled; "
        "to free one, give an example in which it is longer"
    )
    return example


def longer_axes(example: Example) -> dict[str, list[int]]:
    return {
        name: [i for i, size in enumerate(shape) if size > 1]
        for name, shape in example.shapes.items()
    }


def free_axes(ports: Sequence[Port]) -> dict[str, list[int]]:
    """Those that a file's inputs leave free."""
    sizes = {port.name: port.shape.strip("[]").split(", ") for port in ports}
    return {
        name: [i for i, size in enumerate(shape) if size and not size.isdigit()]
        for name, shape in sizes.items()
    }


def other_shapes(example: Example, free: Mapping[str, list[int]]) -> Iterator[dict[str, Shape]]:
    """The most telling first. A new size follows from the old one alone, so that axes which must
    be equal stay so."""
    shapes = example.shapes
    batch = next((shapes[name][0] for name in shapes if 0 in free.get(name, ())), None)
    lengths = (lambda n: n + n // 2 + 1, lambda n: n - n // 3, lambda n: 2 * n, lambda n: n // 2)
    changes = [{batch: batch + 1}] if batch else []

    def resized(length: Any, fixed: Mapping[int, int]) -> dict[str, Shape]:
        return {
            name: tuple(
                fixed.get(size, length(size)) if i in free.get(name, ()) else size
                for i, size in enumerate(shape)
            )
            for name, shape in shapes.items()
        }

    for change in changes:
        for length in (*lengths, lambda n: n):
            yield resized(length, change)
    for length in lengths:
        yield resized(length, {batch: batch} if batch else {})
