"""`bench`: what it runs, reports and refuses. No test depends on how fast anything is."""

import json
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest
import tokenizers
from onnx import helper

from small_graphs import echo, node, port, save

CLASSIFIER = "bert-text-classification"
FIXED = ("--fix", "batch_size=2,sequence_length=16")


@pytest.fixture
def bench(onnxpress):
    def call(*args, runs=3, **more):
        return json.loads(onnxpress("bench", *args, "--runs", runs, "--json", **more).stdout)

    return call


def shapes(report, name):
    return [file["largest_batch"][name] for file in report["files"]]


def layers(path, name="x", shape=("batch", "length", 4)):
    nodes = [node("Sin", name, "a"), node("Sin", "a", "b"), node("Cos", "b", "y")]
    return save(path, nodes, [port(name, shape)], [port("y", shape)])


def test_a_folder_gives_figures_for_each_file(onnxpress, bench, converted):
    folder = converted(CLASSIFIER)
    report = bench(folder, "--batch-size", 4, "--threads", 1, runs=2)
    assert report["format_version"] == 1 and not report["synthetic"]
    assert (report["runs"], report["batch_size"], report["threads"]) == (2, 4, 1)
    paths = [folder / "onnx/model.onnx", folder / "onnx/model_int8.onnx"]
    for file, path in zip(report["files"], paths, strict=True):
        assert (file["path"], file["bytes"]) == (str(path), path.stat().st_size)
        assert 0 < file["median_milliseconds"] <= file["p95_milliseconds"]
        assert file["load_milliseconds"] > 0 and "operators" not in file
        # The median of two runs is their mean.
        assert file["samples_per_second"] == pytest.approx(4000 / file["median_milliseconds"], 1e-4)
        against_first = file["samples_per_second"] / report["files"][0]["samples_per_second"]
        assert file["speed"] == pytest.approx(against_first, 1e-4)
    table = onnxpress("bench", folder, "-p", "int8", "--runs", 1).stdout
    assert "model_int8.onnx" in table and "model.onnx" not in table and "p95" in table


def test_texts_are_batched_in_their_order_and_a_lone_file_borrows_the_tokenizer(
    bench, converted, tmp_path
):
    folder = converted(CLASSIFIER)
    texts = ["a", "a b c d e f g", "a b", "a b c", "b"]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    lone = shutil.copy(folder / "onnx/model_int8.onnx", tmp_path / "lone.onnx")
    report = bench(lone, folder, "-p", "fp32", "--data", tmp_path / "texts.txt", "--batch-size", 2)
    words = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert report["batches"] == 3
    assert shapes(report, "input_ids") == [[2, len(words.encode(texts[1]).ids)]] * 2


def test_sizes_are_the_asked_or_the_fixed_ones(bench, converted):
    free, fixed = converted(CLASSIFIER), converted(CLASSIFIER, *FIXED)
    report = bench(free, "-p", "fp32", "--batch-size", 3, "--sequence-length", 21)
    assert shapes(report, "input_ids") == [[3, 21]]
    assert shapes(bench(free, fixed, "-p", "fp32"), "input_ids") == [[2, 16]] * 2


def test_a_file_that_takes_text_runs_beside_one_that_takes_ids(onnxpress, bench, converted):
    folder = converted(CLASSIFIER, "-p", "fp32", "--text-io", "string")
    text_file = folder / "onnx/model_text.onnx"
    report = bench(text_file, folder, "--batch-size", 8)
    assert [file["takes_text"] for file in report["files"]] == [True, False]
    assert "takes text" in onnxpress("bench", text_file, "--sequence-length", 8, status=2).stderr


@pytest.mark.parametrize(
    ("case", "name"),
    [("vit-image-classification", "pixel_values"), ("wav2vec2-masked", "input_values")],
)
def test_pictures_and_recordings_come_in_batches(bench, converted, case, name):
    report = bench(converted(case), "-p", "fp32", "--batch-size", 3)
    assert report["synthetic"] and shapes(report, name)[0][0] == 3


def test_any_graphs_share_synthetic_inputs(bench, tmp_path):
    free = layers(tmp_path / "free.onnx")
    fixed = layers(tmp_path / "fixed.onnx", "other", (5, 7, 4))
    assert shapes(bench(free, "--batch-size", 6, "--sequence-length", 9), "x") == [[6, 9, 4]]
    assert bench(free, "--shape", "x=8x2x4")["batch_size"] == 8
    given = [file["largest_batch"] for file in bench(free, fixed)["files"]]
    assert given == [{"x": [5, 7, 4]}, {"other": [5, 7, 4]}]


def test_arrays_run_as_they_are_and_external_data_counts(bench, tmp_path):
    nodes = [node("MatMul", "x w", "y")]
    ports = [port("x", ("n", 64))], [port("y", ("n", 64))]
    path = save(tmp_path / "m.onnx", nodes, *ports, w=np.ones((64, 64), np.float32))
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights")
    np.savez(tmp_path / "in.npz", x=np.ones((11, 64)))
    report = bench(path, "--data", tmp_path / "in.npz")
    assert report["batch_size"] == 11 and shapes(report, "x") == [[11, 64]]
    assert report["files"][0]["bytes"] == path.stat().st_size + 64 * 64 * 4


def test_what_cannot_be_done_is_refused_with_the_cause(onnxpress, converted, tmp_path):
    fixed = converted(CLASSIFIER, *FIXED)
    graph = layers(tmp_path / "m.onnx", shape=(5, 7, 4))
    two_inputs = echo(tmp_path / "two.onnx", a=np.ones(2, np.int64), b=np.ones(2, np.int64))
    np.savez(tmp_path / "in.npz", x=np.ones((5, 7, 4)))
    for arguments, status, cause in [
        ((fixed, "--batch-size", 3), 2, "fixes its batch size at 2"),
        ((fixed, "--sequence-length", 17), 2, "at most 16 tokens"),
        ((fixed, "-p", "int4"), 1, "has no onnx/model_int4.onnx"),
        ((fixed, tmp_path / "absent.onnx"), 1, "there is no folder or file"),
        ((graph, "--batch-size", 2), 2, "no free axis for a batch size of 2"),
        ((graph, "--sequence-length", 2), 2, "no free axis for a sequence length of 2"),
        ((graph, "--data", tmp_path / "in.npz", "--batch-size", 5), 2, "shapes that they have"),
        ((graph, two_inputs), 1, "two.onnx cannot share inputs with"),
        ((graph, "--runs", 1, "--seconds", 1), 2, "not both"),
    ]:
        assert cause in onnxpress("bench", *arguments, status=status).stderr


def test_the_profile_counts_the_calls_of_one_run_and_leaves_no_file(bench, tmp_path):
    """A Loop of five rounds, with a name that breaks the profiler's JSON."""
    body = helper.make_graph(
        [node("Sin", "v", "w", name='a "quoted" name'), node("Identity", "go", "again")],
        "body",
        [port("i", (), np.int64), port("go", (), bool), port("v", (4,))],
        [port("again", (), bool), port("w", (4,))],
    )
    nodes = [node("Cos", "x", "a"), node("Cos", "a", "b")]
    nodes.append(node("Loop", "five yes b", "y", body=body))
    ports = [port("x", (4,))], [port("y", (4,))]
    path = save(tmp_path / "m.onnx", nodes, *ports, five=np.int64(5), yes=True)
    report = bench(path, "--profile", env={"TMPDIR": tmp_path}, cwd=tmp_path)
    operators = report["files"][0]["operators"]
    calls = {entry["operator"]: entry["calls"] for entry in operators}
    assert calls.items() >= {"Cos": 2, "Loop": 1, "Sin": 5}.items()
    shares = [entry["percent"] for entry in operators]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100, 1e-4)
    assert list(tmp_path.iterdir()) == [path]


def test_a_signal_stops_it(onnxpress, tmp_path):
    command = [onnxpress.path, "bench", layers(tmp_path / "m.onnx"), "-v", "--runs", "10000000"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=onnxpress.environment(), **pipes) as process:
        assert process.stderr.readline().startswith(b"timing on")
        process.send_signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM and process.stdout.read() == b""
