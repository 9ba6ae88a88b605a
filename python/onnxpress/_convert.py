"""The calls that write files."""

import ctypes as c
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ._calls import Listener, exception, watched
from ._errors import VerificationError
from ._library import library
from ._results import File, Port, Report
from ._structs import TEXT_FLAVOURS, VERDICTS, oxp_convert_options, oxp_error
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


def read_ports(port_at: Any, handle: c.c_void_p) -> tuple[Port, ...]:
    return tuple(Port(text(p.name), text(p.type), text(p.shape)) for p in each(port_at, handle))


def read_file(folder: Path, f: Any) -> File:
    return File(
        path=folder / os.fsdecode(f.path),
        precision=optional_text(f.precision),
        bytes=f.bytes,
        verdict=VERDICTS[f.verdict],
        reason=optional_text(f.reason),
        agreement=measured(f.agreement),
        error=measured(f.error),
        milliseconds_per_text=measured(f.milliseconds_per_text),
        opset=f.opset,
        text_io=TEXT_FLAVOURS[f.text_io],
    )


def read_report(handle: c.c_void_p) -> Report:
    lib = library()
    summary = lib.oxp_report_summary(handle).contents
    folder = Path(os.fsdecode(summary.folder))
    return Report(
        folder=folder,
        model_type=optional_text(summary.model_type),
        task=optional_text(summary.task),
        parameters=summary.parameters or None,
        files=tuple(read_file(folder, f) for f in each(lib.oxp_report_file, handle)),
        inputs=read_ports(lib.oxp_report_input, handle),
        outputs=read_ports(lib.oxp_report_output, handle),
        samples=summary.samples,
        sample_origin=optional_text(summary.sample_origin),
        synthetic=summary.synthetic,
        json=text(lib.oxp_report_json(handle)),
    )


def write(function: Any, model: PathLike, progress: Listener, **fields: object) -> Report:
    source = string("model", model)
    options = make_options(oxp_convert_options, **fields)

    def work() -> Report:
        handle, failure = c.c_void_p(), oxp_error()
        try:
            if not function(source, options, handle, failure):
                return read_report(handle)
            error = exception(failure)
            if isinstance(error, VerificationError) and handle:
                error.report = read_report(handle)
            raise error
        finally:
            library().oxp_report_free(handle)

    return watched(work, options, progress)


def convert(
    model: PathLike,
    output: PathLike | None = None,
    *,
    precision: Names | None = None,
    task: str | None = None,
    quick: bool = False,
    verify: bool = True,
    calibrate: bool = True,
    data: PathLike | None = None,
    calibration: PathLike | None = None,
    calibration_method: str | None = None,
    text_column: Names | None = None,
    label_column: str | None = None,
    min_agreement: float | None = None,
    max_error: float | None = None,
    op_types: Names | None = None,
    exclude: Names | None = None,
    block_size: int | None = None,
    padding: Literal["skip", "keep"] | None = None,
    fp16_io: bool = False,
    external_data: bool = False,
    text_io: Literal["string", "bytes"] | None = None,
    no_answer: Literal["allow", "never"] | None = None,
    opset: int | None = None,
    inputs: Names | None = None,
    outputs: Names | None = None,
    rename: str | Mapping[str, str] | None = None,
    fix: str | Mapping[str, int] | None = None,
    threads: int | None = None,
    progress: Listener = None,
) -> Report:
    """Converts a checkpoint's folder or a hub id into a folder of verified ONNX files: by default
    fp32 and int8, in `<name>-onnx`. The options are those of `onnxpress convert`.

    A file that fails verification raises VerificationError, which has the report."""
    return write(
        library().oxp_convert,
        model,
        progress,
        output=output,
        precisions=joined("precision", precision),
        task=task,
        verify=verify and not quick,
        calibrate=calibrate and not quick,
        data=data,
        calibration=calibration,
        calibration_method=calibration_method,
        text_column=joined("text_column", text_column),
        label_column=label_column,
        min_agreement=min_agreement,
        max_error=max_error,
        op_types=joined("op_types", op_types),
        exclude=joined("exclude", exclude),
        block_size=block_size,
        padding=padding,
        fp16_io=fp16_io,
        external_data=external_data,
        text_io=text_io,
        no_answer=no_answer,
        opset=opset,
        inputs=joined("inputs", inputs),
        outputs=joined("outputs", outputs),
        rename=joined("rename", rename),
        fix=joined("fix", fix),
        threads=threads,
    )


def quantize(
    model: PathLike,
    output: PathLike,
    *,
    precision: str | None = None,
    quick: bool = False,
    verify: bool = True,
    calibrate: bool = True,
    data: PathLike | None = None,
    calibration: PathLike | None = None,
    calibration_method: str | None = None,
    shapes: Shapes | None = None,
    text_column: Names | None = None,
    label_column: str | None = None,
    min_agreement: float | None = None,
    max_error: float | None = None,
    op_types: Names | None = None,
    exclude: Names | None = None,
    only_nodes: Names | None = None,
    float_nodes: Names | None = None,
    float_op_types: Names | None = None,
    block_size: int | None = None,
    padding: Literal["skip", "keep"] | None = None,
    fp16_io: bool = False,
    external_data: bool = False,
    opset: int | None = None,
    threads: int | None = None,
    progress: Listener = None,
) -> Report:
    """Writes any ONNX file in one precision, by default int8, and verifies it against that file.
    The options are those of `onnxpress quantize`, and three that take exact names: `float_nodes`
    and `float_op_types` stay in float, as do products, lookups and convolutions that `only_nodes`
    leaves out.

    A file that fails verification raises VerificationError, which has the report."""
    return write(
        library().oxp_quantize,
        model,
        progress,
        output=output,
        precisions=precision,
        verify=verify and not quick,
        calibrate=calibrate and not quick,
        data=data,
        calibration=calibration,
        calibration_method=calibration_method,
        shapes=joined("shapes", shapes),
        text_column=joined("text_column", text_column),
        label_column=label_column,
        min_agreement=min_agreement,
        max_error=max_error,
        op_types=joined("op_types", op_types),
        exclude=joined("exclude", exclude),
        only_nodes=only_nodes,
        float_nodes=float_nodes,
        float_op_types=float_op_types,
        block_size=block_size,
        padding=padding,
        fp16_io=fp16_io,
        external_data=external_data,
        least_opset=opset,
        threads=threads,
    )


def optimize(
    model: PathLike,
    output: PathLike,
    *,
    verify: bool = True,
    data: PathLike | None = None,
    shapes: Shapes | None = None,
    text_column: Names | None = None,
    label_column: str | None = None,
    min_agreement: float | None = None,
    max_error: float | None = None,
    external_data: bool = False,
    opset: int | None = None,
    threads: int | None = None,
    progress: Listener = None,
) -> Report:
    """Infers shapes, folds constants and cleans up any ONNX file, and verifies the result against
    it. The options are those of `onnxpress optimize`."""
    return write(
        library().oxp_optimize,
        model,
        progress,
        output=output,
        verify=verify,
        data=data,
        shapes=joined("shapes", shapes),
        text_column=joined("text_column", text_column),
        label_column=label_column,
        min_agreement=min_agreement,
        max_error=max_error,
        external_data=external_data,
        least_opset=opset,
        threads=threads,
    )
