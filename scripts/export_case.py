"""What scripts/record_exports.py records, and the seeded inputs that cases are made of."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

# The default save, run_decompositions({}) and run_decompositions().
FORMS = ("default", "functional", "core")

# Arguments by position, or by name.
Inputs = tuple[Any, ...] | dict[str, Any]


@dataclass(frozen=True)
class Case:
    """`build` and `inputs` are called with PyTorch's generator seeded."""

    name: str
    build: Callable[[], Any]  # Gives the module, which is then put in eval mode.
    inputs: Callable[..., Inputs]  # Is called with each of `sizes`.
    sizes: Sequence[tuple[int, ...]]  # The first makes the example, and has no free axis of 1.
    # As torch.export takes them. By default, the axes that differ between the sets must be free.
    dynamic_shapes: Any = None
    forms: Sequence[str] = FORMS  # Each of these must save, and no other is tried.
    # Entered while a form is made, and given its name.
    context: Callable[[str], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
    extra_files: dict[str, str] | None = None


def floats(*shape: int) -> Any:
    """About standard normal, in sixteenths so that they compress."""
    return (16 * torch.randn(shape)).round() / 16


class Function(torch.nn.Module):  # type: ignore[misc]
    """A module without weights."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)
