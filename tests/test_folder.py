"""The converted folder: what it holds, and what converting into it again does."""

import fcntl
import json
import os

import pytest
import tokenizers

import graphs
import tiny
from graphs import FP32, INT8

NAME = "distilbert-text-classification"
REPORTS = "report.json", "report.html", "README.md"


def retrain(tensors):
    tensors["classifier.bias"] += 1


@pytest.fixture
def source(tmp_path):
    return tiny.write(NAME, tmp_path / "source")


@pytest.fixture
def convert(onnxpress, source, tmp_path):
    """Converts `source` into tmp_path/out, and gives that folder."""

    def run(*options, status=0):
        run.result = onnxpress("convert", source, "-o", tmp_path / "out", *options, status=status)
        return tmp_path / "out"

    return run


def test_it_holds_graphs_side_files_and_a_tokenizer_json(convert, source):
    (source / "optimizer.pt").write_text("not needed")
    held = graphs.contents(out := convert("--quick"))
    copied = {k: v for k, v in graphs.contents(source).items() if k.endswith((".json", ".txt"))}
    assert set(held) == {FP32, INT8, *REPORTS, "tokenizer.json", *copied}
    assert all(held[name] == data for name, data in copied.items())
    made = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    assert made.encode("a film").tokens == ["[CLS]", "a", "film", "[SEP]"]


def test_sentence_transformers_files_come_along(converted, checkpoint):
    name = "sentence-cls-dense"
    wanted = set(graphs.contents(checkpoint(name))) - {"model.safetensors"}
    assert wanted <= set(graphs.contents(converted(name)))


@pytest.mark.parametrize("spelling", ["source", "source/", "./source/."])
def test_the_default_folder_is_named_after_the_model(onnxpress, source, tmp_path, spelling):
    onnxpress("convert", spelling, "--quick", cwd=tmp_path)
    assert (tmp_path / "source-onnx" / FP32).is_file()


def test_converting_again_adds_to_it(convert):
    convert("-p", "int8")
    out = convert("-p", "fp32", "--quick")
    statuses = {path: entry["status"] for path, entry in graphs.entries(out).items()}
    assert statuses == {INT8: "verified", FP32: "not verified"}
    assert (out / INT8).is_file()


def test_a_changed_source_leaves_no_stale_graph(convert, source):
    out = convert("--quick", "--external-data")
    (out / "onnx/notes.txt").write_text("mine")
    weights = source / "model.safetensors"
    times = weights.stat()
    tiny.write(NAME, source, edit=retrain)
    os.utime(weights, ns=(times.st_atime_ns, times.st_mtime_ns))  # As an archive would leave it.
    convert("--quick", "-p", "fp32")
    assert sorted(graphs.contents(out / "onnx")) == ["model.onnx", "notes.txt"]
    assert list(graphs.entries(out)) == [FP32]


def test_another_task_or_model_leaves_no_stale_file(onnxpress, convert, checkpoint):
    convert("--quick")
    out = convert("--quick", "-p", "fp32", "--task", "feature-extraction")
    assert list(graphs.contents(out / "onnx")) == ["model.onnx"]
    onnxpress("convert", checkpoint("sentence-mean"), "-o", out, "--quick")
    assert not (out / "vocab.txt").exists()
    convert("--quick")
    assert not (out / "modules.json").exists()
    assert not (out / "1_Pooling").exists()


def test_a_rejection_keeps_the_earlier_good_file(convert):
    before = graphs.contents(out := convert())
    convert("--max-error", "0", status=3)
    assert (out / INT8).read_bytes() == before[INT8]
    assert set(graphs.entries(out)) == {FP32, INT8, f"{INT8}.rejected"}
    convert()
    assert set(graphs.contents(out)) == set(before)


def test_a_rejection_keeps_another_checkpoints_results_whole(convert, source):
    before = graphs.contents(out := convert())
    tiny.write(NAME, source, edit=retrain)
    convert("--max-error", "0", status=3)
    assert "earlier results were not replaced" in convert.result.stderr
    after = graphs.contents(out)
    assert after.pop(f"{INT8}.rejected")
    assert after == before
    convert()
    assert set(graphs.contents(out)) == set(before)


def test_the_checkpoints_own_folder_keeps_its_files(onnxpress, source):
    before = graphs.contents(source)
    onnxpress("convert", source, "-o", source, "--quick", "-p", "int8")
    onnxpress("convert", source, "-o", source, "-p", "fp32")
    after = graphs.contents(source)
    assert set(after) - set(before) == {FP32, INT8, *REPORTS, "tokenizer.json"}
    assert all(after[name] == data for name, data in before.items())
    assert onnxpress("run", source, "a film").stdout


def test_a_checkpoint_saved_over_a_converted_folder_is_never_removed(
    onnxpress, convert, checkpoint
):
    out = tiny.write("bert-token-classification", convert("--quick"))
    before = graphs.contents(out)
    result = onnxpress("convert", checkpoint("sentence-mean"), "-o", out, "--quick", status=1)
    assert "is in the way" in result.stderr
    assert graphs.contents(out) == before


@pytest.mark.parametrize("name", [FP32, f"{INT8}_data", "config.json", "report.json"])
def test_a_file_that_we_did_not_write_is_not_overwritten(convert, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text('{"mine": true}')
    out = convert("--quick", status=1)
    assert name in convert.result.stderr
    assert graphs.contents(out) == {name: b'{"mine": true}'}


def test_our_own_files_are_known_without_the_report(convert):
    before = graphs.contents(out := convert("--quick"))
    (out / "report.json").unlink()
    convert("--quick")
    assert set(graphs.contents(out)) == set(before)


def test_a_report_cannot_have_files_outside_the_folder_removed(convert, source, tmp_path):
    report = graphs.report(out := convert("--quick"))
    (tmp_path / "precious").write_text("mine")
    report["files"][0]["path"] = "../precious"
    (out / "report.json").write_text(json.dumps(report))
    tiny.write(NAME, source, edit=retrain)
    convert("--quick", status=1)
    assert (tmp_path / "precious").exists()


def test_a_newer_report_is_left_alone(convert):
    report = graphs.report(out := convert("--quick"))
    (out / "report.json").write_text(json.dumps({**report, "format_version": 1000}))
    convert("--quick", status=1)
    assert "newer onnxpress" in convert.result.stderr


def test_one_conversion_at_a_time_and_the_next_cleans_up(convert, tmp_path):
    left = tmp_path / "out/.onnxpress-staging/onnx/model.onnx"
    left.parent.mkdir(parents=True)
    left.write_text("half a file")
    lock = os.open(tmp_path / "out", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    convert("--quick", status=1)
    assert "another conversion" in convert.result.stderr
    assert left.exists()
    os.close(lock)
    assert not (convert("--quick") / ".onnxpress-staging").exists()
