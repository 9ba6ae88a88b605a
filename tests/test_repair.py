"""Raising the layers that do damage: repair, and `auto`."""

import json

import numpy as np
import onnx
import pytest

import foreign
import graphs
import outliers
import tiny
from foreign import WIDTH, matrix, numbers
from graphs import INT8

TAGGER = "bert-token-classification"
AUTO = "onnx/model_auto.onnx"


def test_the_guilty_layer_alone_is_raised_and_named(onnxpress, tmp_path):
    source = tiny.write(TAGGER, tmp_path, edit=outliers.scale_up("feed-forward", 300, layers="1"))
    said = onnxpress("convert", source, "-o", source, "--no-calibrate").stderr
    entry = graphs.entries(source)[INT8]
    assert "raising 1 of its" in said
    assert entry["raised"] == {"bert.encoder.layer.1.output.dense": "int16"}
    assert max(entry["layers"], key=lambda layer: layer["damage_percent"])["form"] == "int16"
    assert entry["verification"]["error_before_repair_percent"] > 15
    onnx.checker.check_model(source / INT8, full_check=True)
    inputs = tiny.batches(TAGGER)["pairs"].inputs
    ours, expected = (graphs.run(source / file, inputs)["logits"] for file in (INT8, graphs.FP32))
    assert tiny.relative_error(ours, expected, inputs["attention_mask"]) < 0.04


@pytest.mark.parametrize("options", [(), ("--no-calibrate",)])
@pytest.mark.parametrize("family", ["bert", "deberta-v2", "mobilebert"])
def test_no_precision_passes_while_wrong(onnxpress, tmp_path, family, options):
    name = f"{family}-question-answering"
    source = tiny.write(name, tmp_path, edit=outliers.scale_up("attention", 1000))
    onnxpress("convert", source, "-o", source, "-p", "all", *options, status={0, 3})
    entries = graphs.entries(source)
    assert entries[INT8]["status"] == "verified"
    inputs = tiny.batches(name)["pairs"].inputs
    expected = graphs.run(source / graphs.FP32, inputs)["start_logits"]
    for path, entry in entries.items():
        if entry["status"] == "verified" and path != graphs.FP32:
            actual = graphs.run(source / path, inputs)["start_logits"]
            error = 100 * tiny.relative_error(actual, expected, inputs["attention_mask"])
            assert error < 1.5 * entry["verification"]["max_error_percent"], path


def test_repair_stops_at_half_of_the_layers(onnxpress, checkpoint, tmp_path):
    words = ("convert", checkpoint(TAGGER), "-o", tmp_path, "--max-error", "0.05")
    assert "repair could not mend that" in onnxpress(*words, status=3).stderr
    entry = graphs.entries(tmp_path)[f"{INT8}.rejected"]
    assert len(entry["raised"]) <= len(entry["layers"]) / 2
    assert sorted(graphs.contents(tmp_path / "onnx")) == ["model.onnx", "model_int8.onnx.rejected"]


def test_auto_grows_with_the_demand_and_meets_it(onnxpress, checkpoint, tmp_path):
    sizes, forms = [], []
    for limit in (40, 10, 3, 0.5):
        words = ("-o", tmp_path, "-p", "auto", "--max-error", limit)
        onnxpress("convert", checkpoint(TAGGER), *words)
        onnx.checker.check_model(tmp_path / AUTO, full_check=True)
        assert 100 * graphs.error_of(tmp_path / AUTO, TAGGER) < 1.2 * limit
        entry = graphs.entries(tmp_path)[AUTO]
        sizes.append(entry["bytes"])
        forms.append({layer["form"] for layer in entry["layers"]})
    assert sizes == sorted(set(sizes))
    assert (forms[0], forms[1]) == ({"int4"}, {"int4", "int8"})
    assert "int16" in forms[3]


def test_auto_spends_its_bits_where_they_count_in_any_graph(onnxpress, tmp_path):
    """The loud product is inside a branch, and the faint one is four times as large."""
    branch = f"() => (float[batch, {WIDTH}] r) {{ r = MatMul(x, loud) }}"
    other = f"() => (float[batch, {WIDTH}] q) {{ q = MatMul(x, loud) }}"
    body = f"""m = ReduceMean<keepdims=0>(x)\n up = Greater(m, zero)
        a = If(up) <then_branch = t {branch}, else_branch = e {other}>
        h = MatMul(x, wide)\n b = MatMul(h, faint)\n y = Add(a, b)"""
    weights = {"wide": matrix(WIDTH, 4 * WIDTH), "faint": matrix(4 * WIDTH, WIDTH) / 100}
    source = foreign.layers(tmp_path, body, loud=matrix(WIDTH, WIDTH), zero=0.0, **weights)
    result = tmp_path / "auto.onnx"
    words = ("quantize", source, "-o", result, "-p", "auto", "--max-error", "3", "--json")
    layers = json.loads(onnxpress(*words).stdout)["files"][0]["layers"]
    forms = {layer["weights"]: layer["form"] for layer in layers}
    assert forms == {"loud": "int8", "wide": "int4", "faint": "int4"}
    assert foreign.error(result, source, {"x": numbers(20, WIDTH) + np.float32(0.1)}) < 0.03
