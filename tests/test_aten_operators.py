"""Each translation of a PyTorch operator, against what PyTorch computed."""

import functools
import io
import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import onnx
import pytest

import exported
import graphs

SOURCES = Path(__file__).resolve().parents[1] / "src/aten"
GROUPS = (
    *("arithmetic", "functions", "logic", "activations", "sizes", "views", "writes"),
    *("rearranging", "creation", "indexing", "reductions", "products", "spectra", "control"),
    *("convolutions", "norms", "pools", "resampling", "recurrent"),
)


@pytest.mark.every_case
@pytest.mark.parametrize("name", GROUPS)
def test_operators_give_pytorchs_outputs(onnxpress, tmp_path, name):
    for form in exported.forms(name):
        path = exported.convert(onnxpress, name, form, tmp_path / form)
        onnx.checker.check_model(path, full_check=True)
        exported.assert_gives_recorded(path, name)


@pytest.mark.parametrize("opset", [14, 16, 18, 21])
def test_other_opsets_give_them_too_or_name_the_one_needed(onnxpress, tmp_path, opset):
    for name in GROUPS:
        archive = exported.write(name, "default", tmp_path)
        if opset < 16 and name in ("indexing", "resampling"):
            refused = onnxpress("inspect", archive, "--opset", opset, status=1)
            assert "without --opset 16" in refused.stderr
            continue
        path = exported.convert(onnxpress, name, "default", tmp_path / name, "--opset", opset)
        onnx.checker.check_model(path, full_check=True)
        exported.assert_gives_recorded(path, name)


def test_integers_have_bitwise_operators_from_opset_18(onnxpress, tmp_path):
    path = exported.convert(onnxpress, "bits", "default", tmp_path, "--opset", 18)
    exported.assert_gives_recorded(path, "bits")


def test_a_spectrum_is_not_quantised(onnxpress, tmp_path):
    archive = exported.write("spectra", "default", tmp_path)
    onnxpress("convert", archive, "-o", tmp_path, "--quick", "-p", "int8")
    exported.assert_gives_recorded(tmp_path / graphs.INT8, "spectra")


@functools.cache
def recorded_targets():
    targets = set()
    for name, form in exported.each_form(GROUPS):
        with zipfile.ZipFile(io.BytesIO(exported.members(name)[f"{form}.pt2"])) as archive:
            graph = next(n for n in archive.namelist() if n.endswith("/model.json"))
            text = json.dumps(json.loads(archive.read(graph)))
        targets |= set(re.findall(r'"target": "(?:torch\.ops\.aten\.)?(.*?)(?:\.default)?"', text))
    plain_forms = {re.sub(r"(?<=[a-z])_(?:copy)?(\.|$)", r"\1", target) for target in targets}
    return targets | plain_forms


def test_every_operator_is_in_a_recording():
    names = set()
    for source in SOURCES.glob("*.c"):
        for table in re.findall(
            r"^const aten_operator \w+\[\] = \{(.*?)\{0\}", source.read_text(), re.S | re.M
        ):
            for row in re.findall(r'\{((?:\s*"[^"]*")+)', table):
                names |= set("".join(re.findall(r'"([^"]*)"', row)).split())
    assert len(names) > 300
    # That one is an assertion, with nothing to compare, which only older versions write.
    assert sorted(names - recorded_targets()) == ["sym_constrain_range_for_size"]


@pytest.mark.every_case
@pytest.mark.skipif("ONNXPRESS_OTHER" not in os.environ, reason="ONNXPRESS_OTHER is not set")
@pytest.mark.parametrize(
    "name", sorted(path.name.split(".")[0] for path in exported.FOLDER.iterdir())
)
def test_both_compilers_translate_alike(onnxpress, tmp_path, name):
    """It also takes every recording past the sanitizers."""
    for form in exported.forms(name):
        archive, results = exported.write(name, form, tmp_path), []
        for i, program in enumerate((onnxpress.path, os.environ["ONNXPRESS_OTHER"])):
            out = tmp_path / f"{form}-{i}"
            command = [program, "convert", archive, "-o", out, "--quick", "-p", "fp32"]
            done = subprocess.run(command, capture_output=True, check=False)
            results.append((done.returncode, [f.read_bytes() for f in out.glob("onnx/*")]))
        assert results[0] == results[1], form
