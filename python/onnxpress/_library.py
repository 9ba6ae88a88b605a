"""Loads libonnxpress, at its first use, and declares the functions that the package calls."""

import ctypes as c
import functools
import os
from typing import Any

from . import _places
from . import _structs as s

HANDLE, STRING, SIZE, STATUS = c.c_void_p, c.c_char_p, c.c_size_t, c.c_int
to = c.POINTER
OUTCOME = (to(HANDLE), to(s.oxp_error))

# The result's type, and then the arguments'.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "oxp_version": (STRING,),
    "oxp_printable": (None, to(c.c_char), SIZE, STRING, SIZE),
    "oxp_convert_options_init": (None, to(s.oxp_convert_options), SIZE),
    "oxp_convert": (STATUS, STRING, to(s.oxp_convert_options), *OUTCOME),
    "oxp_quantize": (STATUS, STRING, to(s.oxp_convert_options), *OUTCOME),
    "oxp_optimize": (STATUS, STRING, to(s.oxp_convert_options), *OUTCOME),
    "oxp_report_summary": (to(s.oxp_summary), HANDLE),
    "oxp_report_file": (to(s.oxp_file), HANDLE, SIZE),
    "oxp_report_input": (to(s.oxp_port), HANDLE, SIZE),
    "oxp_report_output": (to(s.oxp_port), HANDLE, SIZE),
    "oxp_report_json": (STRING, HANDLE),
    "oxp_report_free": (None, HANDLE),
    "oxp_onnx_options_init": (None, to(s.oxp_onnx_options), SIZE),
    "oxp_onnx_open": (STATUS, STRING, to(s.oxp_onnx_options), *OUTCOME),
    "oxp_onnx_about": (to(s.oxp_onnx_summary), HANDLE),
    "oxp_onnx_input": (to(s.oxp_port), HANDLE, SIZE),
    "oxp_onnx_output": (to(s.oxp_port), HANDLE, SIZE),
    "oxp_onnx_operator": (STRING, HANDLE, SIZE, to(c.c_uint64)),
    "oxp_onnx_constant_type": (STRING, HANDLE, SIZE, to(c.c_uint64)),
    "oxp_onnx_json": (STRING, HANDLE),
    "oxp_onnx_free": (None, HANDLE),
    "oxp_model_options_init": (None, to(s.oxp_model_options), SIZE),
    "oxp_model_open": (STATUS, STRING, to(s.oxp_model_options), *OUTCOME),
    "oxp_model_task": (STRING, HANDLE),
    "oxp_model_modality": (c.c_int, HANDLE),
    "oxp_model_free": (None, HANDLE),
    "oxp_run_options_init": (None, to(s.oxp_run_options), SIZE),
    "oxp_run_with": (STATUS, HANDLE, s.oxp_text, s.oxp_text, to(s.oxp_run_options), *OUTCOME),
    "oxp_run_file": (STATUS, HANDLE, STRING, *OUTCOME),
    "oxp_answer_finding": (to(s.oxp_finding), HANDLE, SIZE),
    "oxp_answer_vectors": (to(c.c_float), HANDLE, to(SIZE), to(SIZE)),
    "oxp_answer_truncated": (c.c_bool, HANDLE),
    "oxp_answer_json": (STRING, HANDLE),
    "oxp_answer_free": (None, HANDLE),
    "oxp_compare_options_init": (None, to(s.oxp_compare_options), SIZE),
    "oxp_compare": (STATUS, STRING, STRING, to(s.oxp_compare_options), *OUTCOME),
    "oxp_comparison_about": (to(s.oxp_comparison_summary), HANDLE),
    "oxp_comparison_output": (to(s.oxp_difference), HANDLE, SIZE),
    "oxp_comparison_json": (STRING, HANDLE),
    "oxp_comparison_free": (None, HANDLE),
}


@functools.cache
def library() -> c.CDLL:
    path = _places.library()
    try:
        loaded = c.CDLL(str(path))
        for name, (result, *arguments) in FUNCTIONS.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise ImportError(
            f"cannot load onnxpress's C library: {error}\n"
            "Install the package with pip, or set ONNXPRESS_LIBRARY to a build's libonnxpress.",
            path=str(path),
        ) from None
    _places.point_at_runtime()
    # The library would set this itself, but while other Python threads may read the environment.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return loaded


def version() -> str:
    """The C library's version."""
    return str(library().oxp_version().decode())
