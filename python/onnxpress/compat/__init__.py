"""The calls of onnxruntime.quantization and onnxconverter_common.float16, done by onnxpress.

A script moves here by changing its imports. Each result is verified against the model that it came
from, and an option that cannot be honoured raises UnsupportedError. docs/python.md says what each
option means here."""

from ._float16 import convert_float_to_float16, convert_float_to_float16_model_path
from ._quantization import quant_pre_process, quantize_dynamic, quantize_static
from ._types import CalibrationDataReader, CalibrationMethod, QuantFormat, QuantType

__all__ = [
    "CalibrationDataReader",
    "CalibrationMethod",
    "QuantFormat",
    "QuantType",
    "convert_float_to_float16",
    "convert_float_to_float16_model_path",
    "quant_pre_process",
    "quantize_dynamic",
    "quantize_static",
]
