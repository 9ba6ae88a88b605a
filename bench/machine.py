"""What the benchmarks share: where things are, and the words that say what they ran on."""

import importlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("onnxruntime", "optimum", "optimum-onnx", "torch", "transformers")
FEATURES = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")


def version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def share_runtime() -> None:
    """Makes onnxpress verify with the same ONNX Runtime that the peers use."""
    missing = [package for package in PACKAGES if not version(package)]
    if missing:
        raise SystemExit(
            f"{sys.executable} lacks {', '.join(missing)}: see requirements/peers.txt."
        )
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    importlib.import_module("torch")  # It must be loaded before onnxruntime.
    capi = Path(importlib.import_module("onnxruntime").__path__[0]) / "capi"
    os.environ["ONNXPRESS_ORT"] = str(min(capi.glob("libonnxruntime.*")))


def describe(program: Path, packages: tuple[str, ...] = PACKAGES) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    processor = name[1] if name else platform.processor() or platform.machine()
    features = [feature for feature in FEATURES if feature in text.split()]
    if "avx2" in features and not any("vnni" in feature for feature in features):
        features.append("no VNNI")
    if features:
        processor += f" ({', '.join(features)})"
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    ours = subprocess.check_output([program, "--version"], text=True).split("\n")[0]
    theirs = ", ".join(f"{package} {version(package)}" for package in packages)
    return f"{processor}, {cores} cores; {ours}, {theirs}."
