"""Fixtures for the tests that drive the program."""

import collections
import contextlib
import ctypes
import functools
import importlib.util
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import tiny

# ONNX Runtime's wheel reports its use over the network unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

ROOT = Path(__file__).resolve().parent.parent

# Sanitizers exit with 1, as the program does on bad input, so the status alone would hide them.
SANITIZER_REPORT = re.compile(r"[A-Za-z]+Sanitizer|:\d+:\d+: runtime error:")


def wheel_library():
    """The C library inside the installed onnxruntime wheel."""
    spec = importlib.util.find_spec("onnxruntime")
    if spec is None:
        pytest.fail("the onnxruntime package is missing: run the tests with `make test`")
    folder = Path(spec.origin).parent / "capi"
    return next(path for path in sorted(folder.glob("libonnxruntime.*")))


class Program:
    def __init__(self, path):
        self.path = path

    def environment(self, env=None):
        """This process's environment with `env` laid over it; None removes a variable."""
        merged = {"ONNXPRESS_ORT": wheel_library(), **os.environ, **(env or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(self, *args, env=None, status=0, input=None, cwd=None):
        """Runs the program and checks its exit status. `input` is text or bytes."""
        command = [os.fsdecode(a) if isinstance(a, bytes) else str(a) for a in (self.path, *args)]
        result = subprocess.run(
            command,
            input=input.encode() if isinstance(input, str) else input or b"",
            env=self.environment(env),
            cwd=cwd,
            capture_output=True,
            timeout=600,
            check=False,
        )
        # Decoded here, since text mode would turn a progress bar's "\r" into "\n".
        result.stdout = result.stdout.decode(errors="surrogateescape")
        result.stderr = result.stderr.decode(errors="backslashreplace")
        details = f"{shlex.join(command)}\n{result.stderr}"
        assert not SANITIZER_REPORT.search(result.stderr), f"sanitizer report from {details}"
        allowed = status if isinstance(status, set) else {status}
        assert result.returncode in allowed, f"status {result.returncode} from {details}"
        return result

    def on_terminal(self, *args, env=None, status=0, cwd=None):
        """All that a terminal is sent, which must be UTF-8."""
        ours, theirs = pty.openpty()
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen(
            [self.path, *args], env=self.environment(env), cwd=cwd, **streams
        )
        os.close(theirs)
        pieces = []
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while piece := os.read(ours, 4096):
                pieces.append(piece)
        os.close(ours)
        ended, shown = process.wait(), b"".join(pieces).decode()
        assert ended == status, shown
        assert not SANITIZER_REPORT.search(shown), shown
        return shown


@pytest.fixture(scope="session")
def onnxpress():
    """The program named by $ONNXPRESS, or build/onnxpress, as a function."""
    path = Path(os.environ.get("ONNXPRESS") or ROOT / "build/onnxpress").resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: build it with `make`")
    return Program(path)


@functools.cache
def why_unavailable(model):
    """None if the model is in the cache or on the hub."""
    import huggingface_hub as hub

    files = ("config.json", "model.safetensors")
    if all(isinstance(hub.try_to_load_from_cache(model, file), str) for file in files):
        return None
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(model, "config.json"), timeout=30)
    except Exception as error:  # Its kind depends on the HTTP library that this version uses.
        return type(error).__name__
    return None


@pytest.fixture(scope="session")
def hub_model():
    """hub_model(id) gives the id back, or skips the test if that model cannot be had."""

    def require(model):
        if reason := why_unavailable(model):
            pytest.skip(f"{model} is not cached, and the hub does not serve it ({reason})")
        return model

    return require


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the repository, or a skip."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder beside the repository")
    return folder


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """checkpoint(name) gives a folder with that case of tiny.py. Tests share it: do not write
    there. tiny.write makes a private copy."""
    root = tmp_path_factory.mktemp("checkpoints")
    return functools.cache(lambda name: tiny.write(name, root / name))


@pytest.fixture(scope="session")
def shared_library(onnxpress):
    """libonnxpress from beside the program, loaded into this process."""
    if "ONNXPRESS_OTHER" in os.environ:
        pytest.skip("a library built with sanitizers cannot be loaded into Python")
    os.environ.setdefault("ONNXPRESS_ORT", str(wheel_library()))
    return ctypes.CDLL(str(next(onnxpress.path.parent.glob("libonnxpress.*"))))


@pytest.fixture(scope="session")
def converted(onnxpress, checkpoint, tmp_path_factory):
    """converted(name, *options) gives a folder converted from that case of tiny.py, with --quick.
    Tests share it: do not write there."""

    @functools.cache
    def convert(name, *options):
        folder = tmp_path_factory.mktemp("converted")
        case = tiny.ALL_CASES[name]
        task = ("--task", case.task) if case.needs_task else ()
        onnxpress("convert", checkpoint(name), "-o", folder, "--quick", *task, *options)
        return folder

    return convert


def pytest_collection_modifyitems(config, items):
    """With ONNXPRESS_CASES=N, a test runs for N of its cases at most, evenly spread. Sanitizers
    make the whole suite too slow, and cases differ more in numbers than in the code they reach."""
    most = int(os.environ.get("ONNXPRESS_CASES") or 0)
    by_test = collections.defaultdict(list)
    for item in items:
        by_test[item.path, item.originalname].append(item)
    dropped = set()
    for cases in by_test.values():
        if 0 < most < len(cases) and not cases[0].get_closest_marker("every_case"):
            kept = {cases[(2 * i + 1) * len(cases) // (2 * most)] for i in range(most)}
            dropped |= set(cases) - kept
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]
