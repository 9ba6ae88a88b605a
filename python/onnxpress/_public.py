"""The names that `import onnxpress` offers."""

from ._convert import convert, optimize, quantize
from ._errors import (
    Error,
    FileError,
    InputError,
    InternalError,
    NetworkError,
    NotFoundError,
    OnnxpressWarning,
    OnnxRuntimeError,
    OutOfMemoryError,
    UnsupportedError,
    UsageError,
    VerificationError,
)
from ._examine import check, compare
from ._export import export
from ._library import version
from ._model import Model, load
from ._results import (
    Answer,
    Comparison,
    Difference,
    ExportReport,
    File,
    Finding,
    LiveComparison,
    ModelInfo,
    Port,
    Progress,
    Report,
)

__all__ = [
    "Answer",
    "Comparison",
    "Difference",
    "Error",
    "ExportReport",
    "File",
    "FileError",
    "Finding",
    "InputError",
    "InternalError",
    "LiveComparison",
    "Model",
    "ModelInfo",
    "NetworkError",
    "NotFoundError",
    "OnnxRuntimeError",
    "OnnxpressWarning",
    "OutOfMemoryError",
    "Port",
    "Progress",
    "Report",
    "UnsupportedError",
    "UsageError",
    "VerificationError",
    "check",
    "compare",
    "convert",
    "export",
    "load",
    "optimize",
    "quantize",
    "version",
]
