"""onnxconverter_common.float16's calls, as options of `quantize`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._convert import quantize
from .._errors import UsageError
from .._examine import examine
from .._values import PathLike
from ._files import model_file, scratch_folder
from ._quantization import refused

if TYPE_CHECKING:
    from onnx import ModelProto

NO_CLAMPING = "Leave it out: nothing is clamped, and what float16 cannot hold stays in float32."


def has_float16(path: PathLike) -> bool:
    info = examine(path, checked=False)
    return "float16" in (*info.bytes_by_type, *(port.type for port in info.inputs + info.outputs))


def convert_float_to_float16(
    model: ModelProto | PathLike,
    min_positive_val: float = 1e-7,
    max_finite_val: float = 1e4,
    keep_io_types: bool = False,
    disable_shape_infer: bool = False,
    op_block_list: Sequence[str] | None = None,
    node_block_list: Sequence[str] | None = None,
    check_fp16_ready: bool = True,
) -> ModelProto:
    """Gives a new model that computes in float16, except where that would overflow."""
    import onnx

    if min_positive_val > 1e-7:
        raise refused("min_positive_val", min_positive_val, NO_CLAMPING)
    if max_finite_val < 1e4:
        raise refused("max_finite_val", max_finite_val, NO_CLAMPING)
    if keep_io_types not in (False, True):
        raise refused("keep_io_types", keep_io_types, "Give True or False, for all of them.")
    with scratch_folder() as folder:
        path, output = model_file(model, folder), folder / "model_fp16.onnx"
        if check_fp16_ready and has_float16(path):
            raise UsageError(
                "the model has float16 in it already",
                "Give check_fp16_ready=False to convert the rest.",
            )
        quantize(
            path,
            output,
            precision="fp16",
            fp16_io=not keep_io_types,
            float_nodes=node_block_list,
            float_op_types=op_block_list,
        )
        return onnx.load(output)


def convert_float_to_float16_model_path(
    model_path: PathLike,
    min_positive_val: float = 1e-7,
    max_finite_val: float = 1e4,
    keep_io_types: bool = False,
) -> ModelProto:
    """The same for a file, which is never loaded whole."""
    return convert_float_to_float16(model_path, min_positive_val, max_finite_val, keep_io_types)
