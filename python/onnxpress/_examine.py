"""The calls that judge files."""

import ctypes as c
from typing import Any

from ._calls import Listener, exception, watched
from ._convert import read_ports
from ._library import library
from ._results import Comparison, Difference, ModelInfo
from ._structs import oxp_compare_options, oxp_error, oxp_onnx_options
from ._values import (
    Names,
    PathLike,
    Shapes,
    each,
    joined,
    make_options,
    measured,
    optional_text,
    string,
    text,
)


def read_counts(name_at: Any, handle: c.c_void_p) -> dict[str, int]:
    counts, count, index = {}, c.c_uint64(), 0
    while (name := name_at(handle, index, count)) is not None:
        counts[text(name)] = count.value
        index += 1
    return counts


def read_info(handle: c.c_void_p) -> ModelInfo:
    lib = library()
    about = lib.oxp_onnx_about(handle).contents
    return ModelInfo(
        producer=optional_text(about.producer),
        ir_version=about.ir_version,
        opset=about.opset,
        inputs=read_ports(lib.oxp_onnx_input, handle),
        outputs=read_ports(lib.oxp_onnx_output, handle),
        operators=read_counts(lib.oxp_onnx_operator, handle),
        bytes_by_type=read_counts(lib.oxp_onnx_constant_type, handle),
        oldest_runtime=optional_text(about.oldest_runtime),
        loaded_by=optional_text(about.loaded_by),
        json=text(lib.oxp_onnx_json(handle)),
    )


def examine(model: PathLike, *, checked: bool) -> ModelInfo:
    path = string("model", model)
    options = make_options(oxp_onnx_options, check=checked)

    def work() -> ModelInfo:
        handle, failure = c.c_void_p(), oxp_error()
        try:
            if library().oxp_onnx_open(path, options, handle, failure):
                raise exception(failure)
            return read_info(handle)
        finally:
            library().oxp_onnx_free(handle)

    return watched(work, options, progress=False)


def check(model: PathLike) -> ModelInfo:
    """Describes an ONNX file. Raises if it breaks ONNX's rules, or ONNX Runtime refuses it."""
    return examine(model, checked=True)


def read_difference(d: Any, has_tolerance: bool) -> Difference:
    return Difference(
        name=text(d.name),
        reference_name=text(d.reference_name),
        agrees=d.agrees,
        error=measured(d.error),
        largest=measured(d.largest),
        elements=d.elements,
        out_of_tolerance=d.out_of_tolerance if has_tolerance else None,
    )


def read_comparison(handle: c.c_void_p, failure: oxp_error) -> Comparison:
    lib = library()
    about = lib.oxp_comparison_about(handle).contents
    outputs = each(lib.oxp_comparison_output, handle)
    return Comparison(
        agrees=about.agrees,
        reason=None if about.agrees else text(failure.message),
        outputs=tuple(read_difference(d, about.has_tolerance) for d in outputs),
        samples=about.samples,
        sample_origin=text(about.sample_origin),
        synthetic=about.synthetic,
        task=optional_text(about.task),
        agreement=measured(about.agreement),
        json=text(lib.oxp_comparison_json(handle)),
    )


def compare(
    model: PathLike,
    reference: PathLike,
    *,
    data: PathLike | None = None,
    shapes: Shapes | None = None,
    text_column: Names | None = None,
    label_column: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_error: float | None = None,
    threads: int | None = None,
    progress: Listener = None,
) -> Comparison:
    """Runs an ONNX file beside another, or against an .npz of expected outputs. The options are
    those of `onnxpress compare`. Disagreement is a result that is false, not an exception."""
    paths = string("model", model), string("reference", reference)
    options = make_options(
        oxp_compare_options,
        data=data,
        shapes=joined("shapes", shapes),
        text_column=joined("text_column", text_column),
        label_column=label_column,
        rtol=rtol,
        atol=atol,
        max_error=max_error,
        threads=threads,
    )

    def work() -> Comparison:
        handle, failure = c.c_void_p(), oxp_error()
        try:
            library().oxp_compare(*paths, options, handle, failure)
            if not handle:
                raise exception(failure)
            return read_comparison(handle, failure)
        finally:
            library().oxp_comparison_free(handle)

    return watched(work, options, progress)
