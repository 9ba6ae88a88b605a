"""An exception for each status of the library, and its warnings."""

from ._results import Report
from ._structs import Status


class Error(Exception):
    """`message` names the cause, and `hint`, which may be empty, the way out."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message}\n  {hint}" if hint else message)
        self.message, self.hint = message, hint


class UsageError(Error, ValueError):
    """An option or argument makes no sense."""


class InputError(Error, ValueError):
    """A file or text is damaged or contradicts itself."""


class UnsupportedError(Error, NotImplementedError):
    """Valid input that is not implemented."""


class NotFoundError(Error, FileNotFoundError):
    """A file or model does not exist, or may not be read."""


class FileError(Error, OSError):
    """Reading or writing failed."""


class NetworkError(Error, ConnectionError):
    """The hub cannot be reached, or misbehaves."""


class OutOfMemoryError(Error):
    """An allocation failed."""


class OnnxRuntimeError(Error, RuntimeError):
    """ONNX Runtime is missing, or refuses a model."""


class VerificationError(Error):
    """A file was made, but gives other answers. It is kept as `<name>.rejected`, unless it is
    PyTorch that it disagrees with."""

    report: Report


class InternalError(Error):
    """A fault in onnxpress."""


class OnnxpressWarning(UserWarning):
    """What the command line prints as a warning."""


# ERROR_CANCELLED has none: the exception that caused it is raised.
BY_STATUS: dict[int, type[Error]] = {
    Status.ERROR_USAGE: UsageError,
    Status.ERROR_INPUT: InputError,
    Status.ERROR_UNSUPPORTED: UnsupportedError,
    Status.ERROR_NOT_FOUND: NotFoundError,
    Status.ERROR_IO: FileError,
    Status.ERROR_NETWORK: NetworkError,
    Status.ERROR_MEMORY: OutOfMemoryError,
    Status.ERROR_RUNTIME: OnnxRuntimeError,
    Status.ERROR_VERIFICATION: VerificationError,
    Status.ERROR_INTERNAL: InternalError,
}
