"""The pool, the writer and a conversion's second thread, under ThreadSanitizer."""

import os

import pytest
from portability import ROOT, call

import faulty
import tiny
from test_overlap import NAME, WIDE, widen

BUILD = ROOT / "build-tsan"


@pytest.fixture(scope="module")
def program(onnxpress):
    call("cmake", "-S", ROOT, "-B", BUILD, "-DOXP_TESTS=ON", "-DOXP_SANITIZE_THREADS=ON")
    targets = "onnxpress", "endurance"
    call("cmake", "--build", BUILD, "--parallel", os.cpu_count(), "--target", *targets)
    return type(onnxpress)(BUILD / "onnxpress")


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """ONNX Runtime and its C++ library are not instrumented, so their locking cannot be seen."""
    path = tmp_path_factory.mktemp("sanitizer") / "suppressions"
    path.write_text(
        "called_from_lib:libonnxruntime.so\n"
        "called_from_lib:libstdc++.so\n"
        "mutex:__run_exit_handlers\n"
    )
    return {"TSAN_OPTIONS": f"suppressions={path}"}


@pytest.mark.parametrize(
    "options",
    [
        ("--quick", "-p", "all"),
        ("-p", "fp32,int8", "--external-data"),
        ("-p", "int4,fp16", "--max-error", "100"),
    ],
    ids=" ".join,
)
def test_a_conversion(program, env, tmp_path, options):
    source = tiny.write(NAME, tmp_path / "source", {"intermediate_size": WIDE}, widen)
    program("convert", source, "-o", tmp_path / "out", "--threads", "4", *options, env=env)


def test_failures_and_cancelling(program, env, tmp_path):
    assert faulty.endure(program, tmp_path, 9, env)[0][-1] == 90
