"""Where the program, the library and ONNX Runtime are."""

import importlib.util
import os
from pathlib import Path

PACKAGE = Path(__file__).absolute().parent


def program() -> Path:
    return PACKAGE / "bin" / "onnxpress"


def library() -> Path:
    if named := os.environ.get("ONNXPRESS_LIBRARY"):
        return Path(named).absolute()
    return PACKAGE / "lib" / "libonnxpress.so"


def installed_runtime() -> Path | None:
    """The C library of the onnxruntime that this interpreter would import, without importing it."""
    try:
        spec = importlib.util.find_spec("onnxruntime")
    except (ImportError, ValueError):
        return None
    for folder in (spec and spec.submodule_search_locations) or ():
        found = sorted(Path(folder, "capi").absolute().glob("libonnxruntime.*"))
        if found:
            # The folder, since an upgrade changes the file's name.
            return found[0].parent
    return None


def point_at_runtime() -> None:
    """By itself the library goes by the active environment, which need not be this interpreter's.
    If the package has no C library, as conda's has not, that search is left to find one."""
    if not os.environ.get("ONNXPRESS_ORT") and (runtime := installed_runtime()):
        os.environ["ONNXPRESS_ORT"] = str(runtime)
