"""What the calls give back. A number that was not measured, or does not apply, is None.

Each `json` is the text that the matching command prints with --json."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Progress:
    """`step` is "download" or "write", which count bytes, or "calibrate" or "verify", which count
    samples. Later releases may add others."""

    step: str
    subject: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    type: str  # "int64"
    shape: str  # "[batch_size, 512]"


@dataclass(frozen=True)
class File:
    path: Path
    precision: str | None
    bytes: int
    verdict: str  # "verified", "rejected" or "not verified"
    reason: str | None  # for a rejection
    agreement: float | None  # with fp32's answers, in percent; for embeddings, the mean cosine
    error: float | None  # the relative L2 distance from fp32's outputs, in percent
    milliseconds_per_text: float | None
    opset: int
    text_io: str | None  # "string" or "bytes" if the file takes text


@dataclass(frozen=True)
class Report:
    folder: Path
    model_type: str | None
    task: str | None
    parameters: int | None
    files: tuple[File, ...]  # those that this call wrote
    inputs: tuple[Port, ...]  # of the last file
    outputs: tuple[Port, ...]
    samples: int  # 0 if nothing was verified
    sample_origin: str | None
    synthetic: bool  # the samples were made from random numbers
    json: str = field(repr=False)


@dataclass(frozen=True)
class ModelInfo:
    producer: str | None
    ir_version: int
    opset: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    operators: dict[str, int]  # how many nodes of each
    bytes_by_type: dict[str, int]  # of the constants
    oldest_runtime: str | None  # None if it needs one newer than is known
    loaded_by: str | None  # the version of ONNX Runtime that loaded it
    json: str = field(repr=False)


@dataclass(frozen=True)
class Difference:
    """Of one output, over the real positions of all samples."""

    name: str
    reference_name: str
    agrees: bool
    error: float | None  # the relative L2 distance, in percent
    largest: float | None  # the largest absolute difference
    elements: int
    out_of_tolerance: int | None


@dataclass(frozen=True)
class Comparison:
    """True if the two agree."""

    agrees: bool
    reason: str | None  # for a disagreement
    outputs: tuple[Difference, ...]
    samples: int
    sample_origin: str
    synthetic: bool
    task: str | None
    agreement: float | None  # of the answers, in percent; for embeddings, the mean cosine
    json: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.agrees


@dataclass(frozen=True)
class LiveComparison:
    """Of an exported fp32 graph with the PyTorch model, on one set of inputs."""

    shapes: dict[str, tuple[int, ...]]  # of the inputs
    agrees: bool
    reason: str | None  # for a disagreement
    outputs: tuple[Difference, ...]


@dataclass(frozen=True)
class ExportReport(Report):
    compared: tuple[LiveComparison, ...]  # the example first; none if nothing was verified


@dataclass(frozen=True)
class Finding:
    """A class, a choice, a token for a mask, an entity, an answer to a question or a transcript."""

    label: str | None
    text: str | None
    score: float | None
    start: int  # of `text`, if that is cut from the input
    end: int


@dataclass(frozen=True)
class Answer:
    """`label`, `text` and `score` are those of the first finding, if there is one."""

    findings: tuple[Finding, ...]  # classes best first, entities in the text's order
    # An embedding: one row for the input, or else one for each token, frame or patch.
    vectors: NDArray[np.float32] | None = field(compare=False)
    truncated: bool
    json: str = field(repr=False)

    @property
    def label(self) -> str | None:
        return self.findings[0].label if self.findings else None

    @property
    def text(self) -> str | None:
        return self.findings[0].text if self.findings else None

    @property
    def score(self) -> float | None:
        return self.findings[0].score if self.findings else None
