"""onnxruntime.quantization's calls, as options of `quantize` and `optimize`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._convert import optimize, quantize
from .._errors import UnsupportedError, UsageError
from .._examine import examine
from .._values import PathLike
from ._files import model_file, save_batches, scratch_folder
from ._types import CalibrationDataReader, CalibrationMethod, QuantFormat, QuantType, member

if TYPE_CHECKING:
    from onnx import ModelProto

PRECISIONS = {
    QuantType.QInt8: "int8",
    QuantType.QUInt8: "uint8",
    QuantType.QInt16: "int16",
    QuantType.QUInt16: "uint16",
    QuantType.QInt4: "int4",
    QuantType.QUInt4: "uint4",
}
METHODS = {CalibrationMethod.MinMax: "min-max", CalibrationMethod.Percentile: "percentile"}
OUR_OPERATORS = ("MatMul", "Gemm", "Gather", "Conv")
# Of the others, only these have weights that ONNX Runtime's dynamic quantiser would touch.
THEIR_DYNAMIC_OPERATORS = ("Attention", "EmbedLayerNormalization", "LSTM")

# For each extra option, the values that are ONNX Runtime's default or ask for what is done anyway.
EXTRA_OPTIONS: dict[str, tuple[object, ...]] = {
    "extra.Sigmoid.nnapi": (False,),
    "ActivationRestrictedAsymmetric": (False,),
    "ActivationSymmetric": (False,),
    "AddQDQPairToWeight": (False,),
    "CalibMovingAverage": (False,),
    "CalibPercentile": (99.999,),
    "CalibTensorRangeSymmetric": (False,),
    "DedicatedQDQPair": (False,),
    "EnableSubgraph": (False, True),
    "ForceQuantizeNoInputCheck": (False,),
    "MatMulConstBOnly": (True,),
    "MinimumRealRange": (None,),
    "OpTypesToExcludeOutputQuantization": ([],),
    "QDQOpTypePerChannelSupportToAxis": ({},),
    "SmoothQuant": (False, True),
    "TensorQuantOverrides": ({},),
    "UseQDQContribOps": (False,),
}
# These only bound ONNX Runtime's memory, or count only with an option that is refused.
HARMLESS = ("CalibMaxIntermediateOutputs", "CalibStridedMinMax", "CalibMovingAverageConstant")


def refused(option: str, value: object, way_out: str = "Leave it out.") -> UnsupportedError:
    return UnsupportedError(f"onnxpress cannot honour {option}={value}", way_out)


def own_options(extra_options: Mapping[str, Any] | None, weights: QuantType) -> dict[str, Any]:
    """Checks ONNX Runtime's extra options, and gives those under the key "onnxpress"."""
    extra = dict(extra_options or {})
    own = dict(extra.pop("onnxpress", {}))
    allowed = {**EXTRA_OPTIONS, "WeightSymmetric": (not weights.name.startswith("QU"),)}
    for key, value in extra.items():
        if key not in HARMLESS and value not in allowed.get(key, ()):
            raise refused(f"extra_options[{key!r}]", repr(value))
    return own


def chosen_operators(asked: Iterable[str] | None, path: PathLike, dynamic: bool) -> list[str]:
    """Scripts list more than their model has, which is no reason to refuse them."""
    names = [asked] if isinstance(asked, str) else list(asked or ())
    if dynamic and "MatMul" in names:
        names.append("Gemm")  # That quantiser turns each Gemm into a MatMul first.
    ours = [name for name in OUR_OPERATORS if name in names]
    others = {name for name in names if name not in ours}
    if others and ours:
        present = {name.rpartition(".")[2] for name in examine(path, checked=False).operators}
        others &= present.intersection(THEIR_DYNAMIC_OPERATORS) if dynamic else present
    if others:
        way_out = "Choose from MatMul, Gemm, Gather and Conv."
        raise refused("op_types_to_quantize", sorted(others), way_out)
    return ours


def quantize_dynamic(
    model_input: PathLike | ModelProto,
    model_output: PathLike,
    op_types_to_quantize: Iterable[str] | None = None,
    per_channel: bool = False,
    reduce_range: bool = False,
    weight_type: QuantType = QuantType.QInt8,
    nodes_to_quantize: Sequence[str] | None = None,
    nodes_to_exclude: Sequence[str] | None = None,
    use_external_data_format: bool = False,
    extra_options: Mapping[str, Any] | None = None,
) -> None:
    """Writes the model with integer weights, and needs no samples. Whatever `per_channel` and
    `reduce_range` say, each column has its own scale, and no sum can saturate."""
    weights = member(QuantType, "weight_type", weight_type)
    if weights not in PRECISIONS:
        raise refused("weight_type", weights, "Choose an integer type.")
    own = own_options(extra_options, weights)
    with scratch_folder() as folder:
        path = model_file(model_input, folder)
        options: dict[str, Any] = {
            "precision": PRECISIONS[weights],
            "op_types": chosen_operators(op_types_to_quantize, path, dynamic=True),
            "only_nodes": nodes_to_quantize or None,
            "float_nodes": nodes_to_exclude,
            "external_data": use_external_data_format,
        }
        quantize(path, model_output, **(options | own))


def check_static_form(quant_format: object, activation_type: object, weight_type: object) -> None:
    if (form := member(QuantFormat, "quant_format", quant_format)) is not QuantFormat.QDQ:
        raise refused("quant_format", form, "Use QuantFormat.QDQ, which runs the same kernels.")
    activations = member(QuantType, "activation_type", activation_type)
    if activations not in (QuantType.QInt8, QuantType.QUInt8):
        raise refused("activation_type", activations, "Use QuantType.QUInt8.")
    if (weights := member(QuantType, "weight_type", weight_type)) is not QuantType.QInt8:
        raise refused("weight_type", weights, "Use QuantType.QInt8.")


def quantize_static(
    model_input: PathLike | ModelProto,
    model_output: PathLike,
    calibration_data_reader: CalibrationDataReader | None = None,
    quant_format: QuantFormat = QuantFormat.QDQ,
    op_types_to_quantize: Iterable[str] | None = None,
    per_channel: bool = False,
    reduce_range: bool = False,
    activation_type: QuantType = QuantType.QInt8,
    weight_type: QuantType = QuantType.QInt8,
    nodes_to_quantize: Sequence[str] | None = None,
    nodes_to_exclude: Sequence[str] | None = None,
    use_external_data_format: bool = False,
    calibrate_method: CalibrationMethod = CalibrationMethod.MinMax,
    calibration_providers: Sequence[object] | None = None,
    extra_options: Mapping[str, Any] | None = None,
    calibration_cache_path: PathLike | None = None,
) -> None:
    """Writes the model in the QDQ form, with ranges from the reader's batches. Weights are int8
    with a scale per column, and activations uint8 for either 8-bit `activation_type`."""
    check_static_form(quant_format, activation_type, weight_type)
    method = member(CalibrationMethod, "calibrate_method", calibrate_method)
    if method not in METHODS:
        raise refused("calibrate_method", method, "Use MinMax or Percentile.")
    if any(provider != "CPUExecutionProvider" for provider in calibration_providers or ()):
        raise refused("calibration_providers", calibration_providers)
    if calibration_cache_path is not None:
        raise refused("calibration_cache_path", calibration_cache_path)
    if calibration_data_reader is None:
        raise UsageError("quantize_static needs a calibration_data_reader")
    own = own_options(extra_options, QuantType.QInt8)
    with scratch_folder() as folder:
        path = model_file(model_input, folder)
        options: dict[str, Any] = {
            "precision": "static",
            "op_types": chosen_operators(op_types_to_quantize, path, dynamic=False),
            "only_nodes": nodes_to_quantize or None,
            "float_nodes": nodes_to_exclude,
            "external_data": use_external_data_format,
            "calibration": save_batches(calibration_data_reader, folder / "calibration"),
            "calibration_method": METHODS[method],
        }
        quantize(path, model_output, **(options | own))


def quant_pre_process(
    input_model: PathLike | ModelProto | None = None,
    output_model_path: PathLike | None = None,
    skip_optimization: bool = False,
    skip_onnx_shape: bool = False,
    skip_symbolic_shape: bool = False,
    auto_merge: bool = False,
    int_max: int = 2**31 - 1,
    guess_output_rank: bool = False,
    verbose: int = 0,
    save_as_external_data: bool = False,
    all_tensors_to_one_file: bool = False,
    external_data_location: str | None = None,
    external_data_size_threshold: int = 1024,
    **deprecated_kwargs: Any,
) -> None:
    """Optimises the model. The quantisers here do that themselves, so this step can be dropped.
    The switches for ONNX Runtime's ways of inferring shapes change nothing: none of those runs."""
    if input_model is None:
        input_model = deprecated_kwargs.pop("input_model_path", None)
    if deprecated_kwargs:
        raise refused(*deprecated_kwargs.popitem())
    if input_model is None or output_model_path is None:
        raise UsageError("quant_pre_process needs an input_model and an output_model_path")
    if skip_optimization:
        raise refused("skip_optimization", True, "Drop the call: quantising does not need it.")
    if int_max != 2**31 - 1:
        raise refused("int_max", int_max)
    data_name = f"{os.path.basename(output_model_path)}_data"
    if save_as_external_data and external_data_location not in (None, data_name):
        way_out = f"The weights go in {data_name}."
        raise refused("external_data_location", external_data_location, way_out)
    if save_as_external_data and external_data_size_threshold != 1024:
        raise refused("external_data_size_threshold", external_data_size_threshold)
    with scratch_folder() as folder:
        path = model_file(input_model, folder)
        optimize(path, output_model_path, external_data=save_as_external_data)
