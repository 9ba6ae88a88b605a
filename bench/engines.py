"""Opens files in ONNX Runtime and in OpenVINO, behind one kind of call."""

import functools
import importlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import machine

Feed = dict[str, NDArray[Any]]
Engine = Callable[[Feed], list[NDArray[Any]]]

OPENVINO_PACKAGES = ("openvino", "nncf")


@functools.cache
def onnxruntime() -> Any:
    """All sessions share one arena. One run then touches the memory for all, and no file is
    charged for the page faults that a long-running service pays only once."""
    ort = importlib.import_module("onnxruntime")
    where = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(where, None)
    return ort


def open_onnx(path: Path, threads: int) -> Engine:
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Threads that spin after their turn would take a core from the next file.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime().InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [port.name for port in session.get_inputs()]
    return lambda feed: session.run(None, {name: feed[name] for name in names})


def has_openvino() -> bool:
    return all(machine.version(package) for package in OPENVINO_PACKAGES)


def import_quietly(package: str) -> Any:
    """OpenVINO and NNCF report their use to Intel, unless they find no module to do it with."""
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None
    return importlib.import_module(package)


def quantize_openvino(source: Path, target: Path, calibration: list[Feed]) -> None:
    """NNCF's recipe for transformers: smoothing, then fixed scales."""
    openvino, nncf = map(import_quietly, OPENVINO_PACKAGES)
    model = openvino.convert_model(source)
    names = [port.any_name for port in model.inputs]
    samples = nncf.Dataset([{name: feed[name] for name in names} for feed in calibration])
    quantized = nncf.quantize(
        model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(calibration)
    )
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch) / target.name
        openvino.save_model(quantized, staged, compress_to_fp16=False)
        for suffix in (".bin", ".xml"):
            staged.with_suffix(suffix).replace(target.with_suffix(suffix))


def open_openvino(path: Path, threads: int) -> Engine:
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    settings["ENABLE_CPU_PINNING"] = False  # ONNX Runtime's threads are free to move too.
    model = import_quietly("openvino").Core().compile_model(path, "CPU", settings)
    names = [port.any_name for port in model.inputs]
    return lambda feed: list(model({name: feed[name] for name in names}).values())


def open_file(path: Path, threads: int) -> Engine:
    return (open_openvino if path.suffix == ".xml" else open_onnx)(path, threads)
