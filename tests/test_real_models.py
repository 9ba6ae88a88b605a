"""Real models from the hub, against what scripts/record_real_models.py recorded."""

import json
import shutil

import pytest

import graphs
import library
import tiny

RECORDED = json.loads((tiny.FIXTURES / "real-models.json").read_text())
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ALBERT = "albert/albert-base-v2"  # It is converted with --quick, to save time.


@pytest.fixture
def out(tmp_path):
    """pytest keeps old temporary folders, and these are large."""
    yield tmp_path / "out"
    shutil.rmtree(tmp_path / "out", ignore_errors=True)


def assert_answers_as_transformers_does(onnxpress, out, model):
    data = out.parent / "inputs.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in RECORDED[model]["inputs"]))
    lines = onnxpress("run", out, "--json", "--data", data).stdout.splitlines()
    assert list(map(json.loads, lines)) == tiny.close(RECORDED[model]["outputs"])


@pytest.mark.parametrize("model", [model for model in RECORDED if model != ALBERT])
def test_it_passes_the_default_demands_and_answers_as_transformers_does(
    onnxpress, hub_model, out, model
):
    onnxpress("convert", hub_model(model), "-o", out)
    fp32, int8 = graphs.entries(out).values()
    assert fp32["status"] == int8["status"] == "verified"
    assert int8["bytes"] < 0.26 * fp32["bytes"]
    assert len(graphs.report(out)["source"]["commit"]) == 40
    assert_answers_as_transformers_does(onnxpress, out, model)


def test_albert_fills_masks_with_each_shared_weight_stored_once(onnxpress, hub_model, out):
    onnxpress("convert", hub_model(ALBERT), "-o", out, "--quick")
    assert (out / graphs.FP32).stat().st_size < 46e6  # 11.2 million parameters.
    assert_answers_as_transformers_does(onnxpress, out, ALBERT)


@pytest.mark.parametrize("model", [SST2, "sentence-transformers/all-MiniLM-L6-v2"])
def test_the_default_demands_reject_one_corrupted_matrix(shared_library, hub_model, out, model):
    """Repair would take a minute to find that it cannot help, so the test stops where it starts."""
    damaged = []

    def on_progress(progress):
        name = progress.subject.decode()
        if progress.step == library.STEP_VERIFY and "int8" in name and not damaged:
            library.shuffle_one_matrix(out / ".onnxpress-staging" / name)
            damaged.append(name)
        return not (damaged and progress.step == library.STEP_CALIBRATE)

    error = library.convert(shared_library, hub_model(model), out, on_progress)
    assert error.status == library.CANCELLED
    assert not (out / graphs.INT8).exists()
