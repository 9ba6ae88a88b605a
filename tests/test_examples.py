"""The programs in examples/ give what the Transformers pipeline answers."""

import os
import shlex
import subprocess
import sys

import pytest

import tiny
from conftest import ROOT, wheel_library

NAME = "bert-question-answering"


def check_answer(command, converted, flavour):
    model = converted(NAME, "-p", "fp32", "--text-io", flavour) / "onnx/model_text.onnx"
    row = tiny.answers(NAME)[0]
    texts = row["input"]["question"], row["input"]["context"]
    result = subprocess.run([*command, model, *texts], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    answer, score = result.stdout.split("\t")
    assert answer == row["output"]["answer"]
    assert float(score) == pytest.approx(row["output"]["score"], abs=1e-4)


@pytest.mark.parametrize("flavour", ["string", "bytes"])
def test_python(converted, flavour):
    check_answer([sys.executable, ROOT / "examples/answer.py"], converted, flavour)


def test_c(converted, tmp_path):
    include = os.environ.get("ONNXRUNTIME_INCLUDE")
    if not include:
        pytest.skip("set ONNXRUNTIME_INCLUDE to a folder that holds onnxruntime_c_api.h")
    # The wheel lacks the link by which the loader looks for its library.
    library = wheel_library()
    (tmp_path / "libonnxruntime.so.1").symlink_to(library)
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-Wall", "-Wextra", "-Werror"]
    command += ["-isystem", include, ROOT / "examples/answer.c", library, f"-Wl,-rpath,{tmp_path}"]
    subprocess.run([*command, "-o", tmp_path / "answer"], check=True)
    check_answer([tmp_path / "answer"], converted, "string")
