"""Python's values as the library's, and back. ctypes alone would cut a string at a NUL and wrap a
large number around, both silently."""

import ctypes as c
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from ._errors import UsageError
from ._library import library
from ._structs import NO_ANSWERS, PADDINGS, TEXT_FLAVOURS

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
Shapes: TypeAlias = str | Mapping[str, int | Sequence[int]]
Options = TypeVar("Options", bound=c.Structure)

WORDS = {"padding": PADDINGS, "text_io": TEXT_FLAVOURS, "no_answer": NO_ANSWERS}
PATHS = {"model", "input", "reference", "output", "data", "calibration"}


def string(name: str, value: object) -> bytes:
    if isinstance(value, str | os.PathLike) and name in PATHS:
        encoded = os.fsencode(value)
    elif isinstance(value, str):
        encoded = value.encode()
    else:
        wanted = "a path" if name in PATHS else "a string"
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")
    if b"\0" in encoded:
        raise UsageError(f"{name} has a NUL character")
    return encoded


def strings(name: str, values: Names) -> "c.Array[c.c_char_p]":
    """An array that ends with NULL."""
    items = [string(name, value) for value in ([values] if isinstance(values, str) else values)]
    return (c.c_char_p * (len(items) + 1))(*items)


def joined(name: str, values: Names | Mapping[str, object] | None) -> str | None:
    """A list as the command line spells it: "a,b", or "x=2x128,y=2". An empty one is None."""
    if values is None or isinstance(values, str):
        return values
    if isinstance(values, Mapping):
        values = [f"{key}={sizes(value)}" for key, value in values.items()]
    items = [string(name, item).decode() for item in values]
    if any("," in item for item in items):
        raise UsageError(f"an item of {name} has a comma")
    return ",".join(items) or None


def sizes(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "x".join(map(str, value))
    return str(value)


def set_field(options: c.Structure, name: str, kind: type, value: Any) -> None:
    if name in WORDS:
        if value not in WORDS[name]:
            choices = " or ".join(map(repr, WORDS[name][1:]))
            raise UsageError(f"{name} must be {choices}, not {value!r}")
        value = WORDS[name].index(value)
    elif kind is c.c_char_p:
        value = string(name, value)
    elif kind is c.POINTER(c.c_char_p):
        value = strings(name, value)
    try:
        setattr(options, name, value)
    except TypeError:
        wanted = "a number" if kind is c.c_double else "an integer"
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}") from None
    # To the library a negative number means the default, which is None here.
    is_integer = kind in (c.c_int, c.c_size_t)
    if (is_integer or kind is c.c_double) and (
        value < 0 or (is_integer and getattr(options, name) != value)
    ):
        raise UsageError(f"{name} cannot be {value}")


def make_options(kind: type[Options], **fields: object) -> Options:
    """The library's defaults, but for the fields that are not None."""
    options = kind()
    getattr(library(), f"{kind.__name__}_init")(options, c.sizeof(options))
    kinds = {field[0]: field[1] for field in kind._fields_}
    for name, value in fields.items():
        if value is not None:
            set_field(options, name, kinds[name], value)
    return options


def text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def printable(message: str) -> str:
    """With control characters spelled out, as in the library's own messages."""
    raw = message.encode(errors="backslashreplace")
    out = c.create_string_buffer(4 * len(raw) + 1)
    library().oxp_printable(out, len(out), raw, len(raw))
    return text(out.value)


def optional_text(value: bytes | None) -> str | None:
    return None if value is None else text(value)


def measured(value: float) -> float | None:
    return None if math.isnan(value) else value


def each(item_at: Callable[..., Any], handle: c.c_void_p) -> Iterator[Any]:
    """The structs that a function gives for 0, 1, 2 and so on, until it gives NULL."""
    for index in itertools.count():
        if not (item := item_at(handle, index)):
            return
        yield item.contents
