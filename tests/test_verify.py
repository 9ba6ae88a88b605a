"""Verification: what it passes, what it rejects, and how it says so."""

import json
import re

import numpy as np
import pytest

import graphs
import outliers
import tiny
from graphs import FP32, INT8

NAME = "bert-text-classification"


# Without calibration, not even the 16 bits that repair can give hold channels so far apart.
with_outliers = outliers.scale_up("attention", 1e8)
UNAIDED = "--no-calibrate"


@pytest.mark.parametrize("name", [NAME, "distilbert-feature-extraction", "sentence-mean"])
def test_a_healthy_model_passes_and_the_report_says_on_what(onnxpress, checkpoint, tmp_path, name):
    printed = json.loads(onnxpress("convert", checkpoint(name), "-o", tmp_path, "--json").stdout)
    assert printed == graphs.report(tmp_path)
    assert printed["format_version"] == 1
    assert printed["model"]["task"] == tiny.CASES[name].task
    assert printed["compared_with_original_model"] is False
    fp32, int8 = (graphs.entries(tmp_path)[file] for file in (FP32, INT8))
    for entry in (fp32, int8):
        checked = entry["verification"]
        assert entry["status"] == "verified"
        assert entry["bytes"] == (tmp_path / entry["path"]).stat().st_size
        assert checked["samples"] >= 64
        assert len(checked["batch_sizes"]) >= 3
        assert checked["longest"] > 2 * checked["shortest"]
        assert checked["padding_error_percent"] < 0.1
    assert fp32["verification"]["compared_with"] is None
    assert int8["verification"]["compared_with"] == "fp32"
    assert 0.1 < int8["verification"]["error_percent"] < 6


def test_the_reported_figures_are_what_the_files_give(onnxpress, checkpoint, tmp_path):
    name = "bert-token-classification"
    texts = ["a good film", "the old bridge by the river", "they have been to the market", "No."]
    data, out = tmp_path / "texts.txt", tmp_path / "out"
    data.write_text("\n".join(texts))
    onnxpress("convert", checkpoint(name), "-o", out, "--data", data, "--min-agreement", "0")
    logits = {FP32: [], INT8: []}
    for line in onnxpress("tokenize", out, "--json", *texts).stdout.splitlines():
        ids = np.array([json.loads(line)["ids"]])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        for file, rows in logits.items():
            rows.append(graphs.run(out / file, inputs)["logits"][0])
    error = tiny.relative_error(np.concatenate(logits[INT8]), np.concatenate(logits[FP32]))
    checked = graphs.entries(out)[INT8]["verification"]
    assert (checked["samples"], checked["data"]) == (4, str(data))
    assert checked["error_percent"] == pytest.approx(100 * error, rel=1e-2)


def test_the_table(onnxpress, checkpoint, tmp_path):
    result = onnxpress("convert", checkpoint(NAME), "-o", tmp_path)
    lines = result.stdout.splitlines()
    parameters = sum(array.size for array in tiny.weights(NAME).values())
    assert lines[0] == f"bert · text-classification · {parameters / 1000:.1f} k parameters"
    assert re.fullmatch(r"file +size +same answers +error +per text", lines[2])
    assert re.fullmatch(r"onnx/model.onnx +[\d.]+ kB +[\d.]+ ms", lines[3])
    figures = (
        r"[\d.]+ kB +−\d+% +\d+ of 64 +[\d.]+ % +[\d.]+ ms +([\d.]+× faster|[\d.]+× slower|as fast)"
    )
    assert re.fullmatch(rf"onnx/model_int8.onnx +{figures}", lines[4])
    assert result.stderr == ""


def test_a_collapsed_int8_is_rejected_with_status_3(onnxpress, tmp_path):
    source, out = tiny.write(NAME, tmp_path / "source", edit=with_outliers), tmp_path / "out"
    result = onnxpress("convert", source, "-o", out, UNAIDED, status=3)
    assert "model_int8.onnx failed verification: its outputs differ from fp32's" in result.stderr
    assert "rejected" in result.stdout
    assert sorted(graphs.contents(out / "onnx")) == ["model.onnx", "model_int8.onnx.rejected"]
    statuses = {path: entry["status"] for path, entry in graphs.entries(out).items()}
    assert statuses == {FP32: "verified", f"{INT8}.rejected": "rejected"}
    assert (
        "has no onnx/model_int8.onnx" in onnxpress("run", out, "-p", "int8", "a", status=1).stderr
    )


def test_the_user_can_tighten_and_loosen_the_demands(onnxpress, checkpoint, tmp_path):
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path / "a", "--max-error", "0.01", status=3)
    source = tiny.write(NAME, tmp_path / "source", edit=with_outliers)
    convert = ("convert", source, "-o", tmp_path / "b", "--max-error", "500%", UNAIDED)
    assert "answers agree" in onnxpress(*convert, "--min-agreement", "100", status=3).stderr
    onnxpress(*convert, "--min-agreement", "0")
    assert sorted(graphs.contents(tmp_path / "b/onnx")) == ["model.onnx", "model_int8.onnx"]


def test_weights_that_overflow_reject_both_files(onnxpress, tmp_path):
    def huge(tensors):
        tensors["bert.encoder.layer.0.intermediate.dense.weight"][:] *= 1e30
        tensors["bert.encoder.layer.0.output.dense.weight"][:] *= 1e30

    source = tiny.write(NAME, tmp_path / "source", edit=huge)
    result = onnxpress("convert", source, "-o", tmp_path / "out", status=3)
    assert "NaN or infinite outputs" in result.stderr
    assert all(name.endswith(".rejected") for name in graphs.contents(tmp_path / "out/onnx"))


def test_int8_alone_is_still_compared_with_fp32(onnxpress, checkpoint, tmp_path):
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "-p", "int8")
    assert list(graphs.contents(tmp_path / "onnx")) == ["model_int8.onnx"]
    assert graphs.entries(tmp_path)[INT8]["verification"]["compared_with"] == "fp32"
    assert onnxpress("run", tmp_path, "a good film").stdout


@pytest.mark.parametrize("option", ["--quick", "--no-verify"])
def test_quick_needs_no_runtime_and_says_not_verified(onnxpress, checkpoint, tmp_path, option):
    missing = {"ONNXPRESS_ORT": tmp_path / "none.so"}
    result = onnxpress("convert", checkpoint(NAME), "-o", tmp_path, option, env=missing)
    assert "not verified" in result.stdout
    for entry in graphs.entries(tmp_path).values():
        assert (entry["status"], entry["verification"]) == ("not verified", None)


def test_without_a_tokenizer_it_verifies_on_seeded_ids_and_says_so(onnxpress, tmp_path):
    source = tiny.write(NAME, tmp_path / "source")
    (source / "tokenizer.json").unlink()
    result = onnxpress("convert", source, "-o", tmp_path / "out")
    assert "has no tokenizer" in result.stderr
    assert graphs.entries(tmp_path / "out")[INT8]["verification"]["data"] == "seeded token ids"
    assert "tokenizer" in graphs.report(tmp_path / "out")["notes"][0]


@pytest.mark.parametrize("name", ["bert-token-classification", "bert-question-answering"])
def test_near_ties_fail_only_a_demand_that_the_user_makes(onnxpress, checkpoint, tmp_path, name):
    """A seeded head is in doubt everywhere."""
    onnxpress("convert", checkpoint(name), "-o", tmp_path)
    checked = graphs.entries(tmp_path)[INT8]["verification"]
    assert checked["agreement_percent"] < checked["agreement_but_for_ties_percent"] == 100
    demand = ("--min-agreement", "100")
    said = onnxpress("convert", checkpoint(name), "-o", tmp_path, *demand, status={0, 3}).stderr
    assert "was repaired" in said or "failed verification" in said


def test_changed_answers_reject_a_file_whose_error_looks_small(onnxpress, tmp_path):
    def hide_behind_a_bias(tensors):
        with_outliers(tensors)
        tensors["classifier.weight"] *= 20
        tensors["classifier.bias"] += 10_000

    name = "bert-token-classification"
    source = tiny.write(name, tmp_path / "source", edit=hide_behind_a_bias)
    result = onnxpress("convert", source, "-o", tmp_path / "out", UNAIDED, status=3)
    assert "its answers agree with fp32's to" in result.stderr
    assert graphs.entries(tmp_path / "out")[f"{INT8}.rejected"]["verification"]["error_percent"] < 1


def test_passing_only_by_near_ties_is_said(onnxpress, tmp_path):
    def make_undecided(tensors):
        tensors["classifier.weight"][1:] = tensors["classifier.weight"][0]
        tensors["classifier.weight"] += 0.01 * tiny.weights(name)["classifier.weight"]
        tensors["classifier.bias"][:] = 0

    name = "bert-token-classification"
    source = tiny.write(name, tmp_path / "source", edit=make_undecided)
    data = tmp_path / "long.txt"
    data.write_text(
        "".join(f"{i} " + "the old bridge by river 7 zq " * 9 + "\n" for i in range(30))
    )
    result = onnxpress("convert", source, "-o", tmp_path / "out", "--data", data)
    assert "near ties in fp32 too" in result.stderr
