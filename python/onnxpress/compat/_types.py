"""The types that scripts import beside the functions, with ONNX Runtime's names and numbers."""

import abc
import enum
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from .._errors import UsageError

Member = TypeVar("Member", bound="Choice")


class Choice(enum.Enum):
    def __str__(self) -> str:
        return self.name

    @classmethod
    def from_string(cls: type[Member], name: str) -> Member:
        if name not in cls.__members__:
            known = ", ".join(cls.__members__)
            raise UsageError(f"there is no {cls.__name__} {name!r}", f"Choose from {known}.")
        return cls[name]


class QuantType(Choice):
    QInt8 = 0
    QUInt8 = 1
    QFLOAT8E4M3FN = 2
    QInt16 = 3
    QUInt16 = 4
    QInt4 = 5
    QUInt4 = 6


class QuantFormat(Choice):
    QOperator = 0
    QDQ = 1


class CalibrationMethod(Choice):
    MinMax = 0
    Entropy = 1
    Percentile = 2
    Distribution = 3


def member(kind: type[Member], option: str, value: object) -> Member:
    """ONNX Runtime's own enums serve too, so that only some of a script's imports need change."""
    if isinstance(value, enum.Enum) and type(value).__name__ == kind.__name__:
        return kind.from_string(value.name)
    raise TypeError(f"{option} must be a {kind.__name__}, not {value!r}")


class CalibrationDataReader(abc.ABC):
    """Any object with `get_next` serves as one."""

    @abc.abstractmethod
    def get_next(self) -> Mapping[str, Any] | None:
        """An array for each of the model's inputs, or None after the last batch."""

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return self

    def __next__(self) -> Mapping[str, Any]:
        if (batch := self.get_next()) is None:
            raise StopIteration
        return batch

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        reads = cls is CalibrationDataReader and callable(getattr(other, "get_next", None))
        return reads or NotImplemented
