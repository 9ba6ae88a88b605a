"""A peer: the shortest script that gives a model's fp32 and int8 files, with no checks.

bare_export.py MODEL TASK FOLDER
"""

import sys
from pathlib import Path

import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic

CLASSES = {
    "fill-mask": transformers.AutoModelForMaskedLM,
    "text-classification": transformers.AutoModelForSequenceClassification,
}
INPUTS = ["input_ids", "attention_mask"]


def main(name: str, task: str, output: str) -> None:
    folder = Path(output)
    folder.mkdir()
    model = CLASSES[task].from_pretrained(name).eval()
    sample = transformers.AutoTokenizer.from_pretrained(name)(
        ["A text.", "And a longer text."], padding=True, return_tensors="pt"
    )
    torch.onnx.export(
        model,
        tuple(sample[key] for key in INPUTS),
        folder / "model.onnx",
        input_names=INPUTS,
        dynamic_axes={key: {0: "batch_size", 1: "sequence_length"} for key in INPUTS},
        opset_version=17,
        dynamo=False,  # Tracing is the faster of PyTorch's two exporters.
    )
    quantize_dynamic(folder / "model.onnx", folder / "int8.onnx", weight_type=QuantType.QInt8)


if __name__ == "__main__":
    main(*sys.argv[1:])
