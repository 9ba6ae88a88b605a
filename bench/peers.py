"""The files that other tools make of a model. They are built once, and kept in a cache."""

import sys
import tempfile
from pathlib import Path

import cost
from texts import Model

CACHE = Path.home() / ".cache/onnxpress/bench"
OPTIMUM = [sys.executable, "-m", "optimum.commands.optimum_cli"]
FILES = {"optimum": "model.onnx", "default": "int8.onnx", "tuned": "tuned.onnx"}

QUANTIZE = """import sys
from onnxruntime.quantization import QuantType, quantize_dynamic
quantize_dynamic(sys.argv[1], sys.argv[2], weight_type=QuantType.QInt8{})"""
# Types cannot be inferred through the fused operators, so the quantiser is told to assume float.
TUNING = ", per_channel=True, extra_options={'DefaultTensorType': 1}"


def export_command(model: Model, folder: Path) -> cost.Command:
    options = ["-m", model.id, "--task", model.task, "--library-name", "transformers"]
    return [*OPTIMUM, "export", "onnx", *options, folder]


def quantize_command(source: Path, target: Path, tuned: bool = False) -> cost.Command:
    return [sys.executable, "-c", QUANTIZE.format(TUNING if tuned else ""), source, target]


def build(name: str, model: Model) -> dict[str, Path]:
    """Optimum's fp32 export; `quantize_dynamic` of it; and the same, per channel, after Optimum's
    O2 fusions."""
    files = {peer: CACHE / name / file for peer, file in FILES.items()}
    if all(path.exists() for path in files.values()):
        return files
    print(f"{name}: building the peers' files in {CACHE / name}", file=sys.stderr)
    (CACHE / name).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        staged, fused = Path(scratch) / "export", Path(scratch) / "fused"
        cost.run(export_command(model, staged))
        cost.run([*OPTIMUM, "onnxruntime", "optimize", "--onnx_model", staged, "-O2", "-o", fused])
        cost.run(quantize_command(staged / FILES["optimum"], staged / FILES["default"]))
        cost.run(quantize_command(fused / "model_optimized.onnx", staged / FILES["tuned"], True))
        for path in files.values():
            (staged / path.name).replace(path)
    return files
