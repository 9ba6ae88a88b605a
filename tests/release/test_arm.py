"""The program and its unit tests, cross-compiled for aarch64 and run under qemu-user."""

import json
import os
import platform
import shlex
import shutil

import onnxruntime
import pytest
from portability import EACH_FAMILY, MINILM, ROOT, call, pip_install, task_option

import graphs
import tiny

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64"
    or not all(map(shutil.which, ("aarch64-linux-gnu-gcc", "qemu-aarch64", "apt-get"))),
    reason="needs x86-64 Debian with gcc-aarch64-linux-gnu and qemu-user",
)

BUILD, SYSROOT = ROOT / "build-arm64", ROOT / "build-arm64-sysroot"
QEMU = ("qemu-aarch64", "-L", str(SYSROOT))


def describe_processors():
    """qemu prefers the sysroot's files. Given an x86 one, ONNX Runtime may crash as it loads."""
    facts = "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    facts += "CPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n"
    (SYSROOT / "proc").mkdir(exist_ok=True)
    text = "".join(f"processor\t: {i}\n{facts}\n" for i in range(os.cpu_count()))
    (SYSROOT / "proc/cpuinfo").write_text(text)


@pytest.fixture(scope="session")
def arm_build():
    call(ROOT / "scripts/arm64_sysroot.sh", SYSROOT)
    describe_processors()
    toolchain = ROOT / "cmake/aarch64-linux-gnu.cmake"
    options = (f"-DCMAKE_TOOLCHAIN_FILE={toolchain}", f"-DCMAKE_SYSROOT={SYSROOT}")
    call("cmake", "-S", ROOT, "-B", BUILD, *options, "-DOXP_TESTS=ON", "-DOXP_WERROR=ON")
    call("cmake", "--build", BUILD, "--parallel", os.cpu_count())
    return BUILD


@pytest.fixture(scope="session")
def arm_runtime():
    """The environment that gives a program the Arm wheel of the ONNX Runtime that is in use."""
    version = onnxruntime.__version__
    platforms = ("--platform=manylinux_2_27_aarch64", "--platform=manylinux_2_28_aarch64")
    folder = ROOT / f"build-arm64-onnxruntime-{version}"
    return {"ONNXPRESS_ORT": str(pip_install(folder, *platforms, f"onnxruntime=={version}"))}


@pytest.fixture(scope="session")
def on_arm(onnxpress, arm_build, tmp_path_factory):
    """The Arm program, called as the `onnxpress` fixture is."""
    script = tmp_path_factory.mktemp("arm") / "onnxpress"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*QEMU, str(arm_build / "onnxpress")])} "$@"\n')
    script.chmod(0o755)
    return type(onnxpress)(script)


def test_the_unit_tests_pass_with_the_real_neon_kernels(arm_build, arm_runtime):
    printed = call(
        "ctest", "--verbose", "--timeout", 300, cwd=arm_build, env={**os.environ, **arm_runtime}
    )
    assert "checking neon" in printed.lower()
    assert "[       OK ] inputs_are_bound_by_name" in printed  # It is skipped without a runtime.


def assert_same_files(onnxpress, on_arm, tmp_path, model, *options):
    written = []
    for program in (onnxpress, on_arm):
        program("convert", model, "-o", tmp_path / "out", "--quick", *options)
        written.append(graphs.contents(tmp_path / "out"))
        shutil.rmtree(tmp_path / "out")
    x86, arm = written
    assert graphs.INT8 in arm and arm.keys() == x86.keys()
    assert [name for name in arm if arm[name] != x86[name]] == []


@pytest.mark.parametrize("name", [*EACH_FAMILY, "bert-fp16", "bert-bf16", "sentence-cls-dense"])
def test_tiny_files_have_the_same_bytes(onnxpress, on_arm, checkpoint, tmp_path, name):
    options = ("-p", "all", *task_option(name))
    assert_same_files(onnxpress, on_arm, tmp_path, checkpoint(name), *options)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_files_that_take_text_have_the_same_bytes(onnxpress, on_arm, checkpoint, tmp_path, family):
    """Their tables come from running each kind of tokenizer, and `char` is unsigned on Arm."""
    source = checkpoint(f"{family}-text-classification")
    assert_same_files(onnxpress, on_arm, tmp_path, source, "--text-io", "string")


def test_a_real_models_files_have_the_same_bytes(onnxpress, on_arm, hub_model, tmp_path):
    assert_same_files(onnxpress, on_arm, tmp_path, hub_model(MINILM))


def test_it_calibrates_verifies_and_answers(on_arm, arm_runtime, checkpoint, tmp_path):
    name = "bert-text-classification"
    on_arm("convert", checkpoint(name), "-o", tmp_path, env=arm_runtime)
    assert [entry["status"] for entry in graphs.entries(tmp_path).values()] == ["verified"] * 2
    data = tmp_path / "inputs.jsonl"
    data.write_text("".join(json.dumps(row["input"]) + "\n" for row in tiny.answers(name)))
    lines = on_arm("run", tmp_path, "--json", "--data", data, env=arm_runtime).stdout.splitlines()
    assert list(map(json.loads, lines)) == [tiny.close(row["output"]) for row in tiny.answers(name)]
