"""Suggestions, Optimum's spellings, --version, the man page and completions."""

import re
import subprocess

import onnxruntime
import pytest

import graphs

NAME = "bert-text-classification"


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("covnert x", "convert"),
        ("quantise x", "quantize"),
        ("convert x --precison=int8", "--precision"),
        ("convert x --calib a", "--calibration"),
        ("run x -task a", "--task"),
        ("convert x -p INT8", "int8"),
        ("convert x -p fp32,unit8", "uint8"),
        ("convert x --task text_classificaton", "text-classification"),
        ("convert x --task masked_lm", "masked-lm"),
        ("frobnicate", None),
        ("convert x --task cooking", None),
        (f"convert x --{'a' * 200}", None),
    ],
)
def test_the_nearest_name_is_suggested(onnxpress, words, meant):
    found = re.search(r"id you mean (\S+)\?", onnxpress(*words.split(), status=2).stderr)
    assert (found and found[1]) == meant


def test_optimums_spellings(onnxpress, checkpoint, tmp_path):
    onnxpress("convert", "-m", checkpoint(NAME), "--dtype", "fp16", tmp_path / "a", "--quick")
    onnxpress("convert", checkpoint(NAME), tmp_path / "b", "--no_verify", "--no_calibrate")
    assert list(graphs.entries(tmp_path / "a")) == ["onnx/model_fp16.onnx"]
    assert list(graphs.entries(tmp_path / "b")) == [graphs.FP32, graphs.INT8]
    for words in (("a", "-o", "b"), ("--dtype", "bf16"), ("--dtype", "fp16", "-p", "int8")):
        onnxpress("convert", checkpoint(NAME), *words, status=2, cwd=tmp_path)


def test_cache_dir_is_where_a_hub_model_is_looked_for(onnxpress, checkpoint, tmp_path):
    commit, repository = "a" * 40, tmp_path / "cache/models--org--name"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(commit)
    (repository / "snapshots").mkdir()
    (repository / "snapshots" / commit).symlink_to(checkpoint(NAME))
    words = "-m", "org/name", "--cache_dir", tmp_path / "cache", tmp_path / "out", "--quick"
    onnxpress("convert", *words, env={"HF_HUB_OFFLINE": "1"})
    assert 'base_model: "org/name"' in (tmp_path / "out/README.md").read_text()


def test_version_names_the_runtime_and_the_instructions(onnxpress, tmp_path):
    _, runtime, vectors = onnxpress("--version").stdout.splitlines()
    assert runtime.startswith(f"ONNX Runtime: {onnxruntime.__version__}, from /")
    assert re.fullmatch("Vector instructions: (plain|avx2|avx512|neon)", vectors)
    without = onnxpress("--version", env={"ONNXPRESS_ORT": tmp_path / "gone"}).stdout
    assert "ONNX Runtime: none" in without


def test_the_manual_and_completions_have_every_option(onnxpress):
    manual = onnxpress("manual").stdout.replace("\\-", "-")
    scripts = [onnxpress("completion", shell).stdout for shell in ("bash", "zsh")]
    for command in re.findall(r"^  ([a-z-]+) ", onnxpress("--help").stdout, re.MULTILINE):
        for option in re.findall(r"^  (?:-., |    )(--\S+)", onnxpress(command, "-h").stdout, re.M):
            assert all(option in text for text in (manual, *scripts))


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("co", "convert compare completion"),
        ("convert x --pa", "--padding"),
        ("convert x --padding k", "keep"),
        ("run x -p fp", "fp32 fp16"),
        ("run x", ""),
    ],
)
def test_bash_completes(onnxpress, line, offered):
    script = onnxpress("completion", "bash").stdout
    script += f"COMP_WORDS=(onnxpress {line}); COMP_CWORD={len(line.split())}\n"
    script += '_onnxpress; echo "${COMPREPLY[*]}"'
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered
