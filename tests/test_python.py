"""The Python package, as a script or a notebook uses it."""

import _thread
import io
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import foreign
import graphs
import pictures
import tiny
from package import built_library, oxp  # noqa: F401

NAME = "bert-text-classification"
ROWS = {"x": foreign.numbers(8, foreign.WIDTH)}


@pytest.fixture
def product(tmp_path):
    return foreign.layers(tmp_path, "y = MatMul(x, w)", w=foreign.matrix(48, 48))


def python(code, **env):
    """Runs it as a user does who has no variable set and no environment active."""
    kept = {name: os.environ[name] for name in ("ONNXPRESS_LIBRARY", "PYTHONPATH")}
    env = {**kept, "ORT_DISABLE_TELEMETRY": "1", **env}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_convert_reports_what_it_wrote(checkpoint, tmp_path, capfd):
    events = []
    report = oxp.convert(checkpoint(NAME), tmp_path / "größe", progress=events.append)
    assert (report.model_type, report.task) == ("bert", "text-classification")
    assert json.loads(report.json) == graphs.report(tmp_path / "größe")
    assert [(f.precision, f.verdict, f.bytes) for f in report.files] == [
        ("fp32", "verified", (report.folder / graphs.FP32).stat().st_size),
        ("int8", "verified", (report.folder / graphs.INT8).stat().st_size),
    ]
    assert graphs.error_of(report.files[0].path, NAME) < tiny.TOLERANCE
    assert report.files[0].reason is None
    assert 0 < report.files[1].error < 10
    assert report.inputs[0] == oxp.Port("input_ids", "int64", "[batch_size, sequence_length]")
    assert {event.step for event in events} == {"write", "calibrate", "verify"}
    assert capfd.readouterr() == ("", "")


def test_options_mean_what_the_command_lines_do(onnxpress, checkpoint, tmp_path):
    words = "--quick -p fp16,int4 --fp16-io --block-size 16 --padding keep --opset 18 --exclude"
    words += " *.layer.0.* --op-types MatMul --inputs input_ids,attention_mask --outputs logits"
    words += " --rename logits=scores --fix batch_size=2 --external-data --task text-classification"
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path / "theirs", *words.split())
    report = oxp.convert(
        checkpoint(NAME),
        tmp_path / "ours",
        quick=True,
        precision=["fp16", "int4"],
        fp16_io=True,
        block_size=16,
        padding="keep",
        opset=18,
        exclude="*.layer.0.*",
        op_types=["MatMul"],
        inputs=("input_ids", "attention_mask"),
        outputs="logits",
        rename={"logits": "scores"},
        fix={"batch_size": 2},
        external_data=True,
        task="text-classification",
    )
    assert graphs.contents(tmp_path / "ours/onnx") == graphs.contents(tmp_path / "theirs/onnx")
    assert [(f.verdict, f.error) for f in report.files] == [("not verified", None)] * 2


def test_quantize_optimize_check_and_compare(product, tmp_path):
    small = oxp.quantize(product, tmp_path / "small.onnx", shapes={"x": (5, 48)}).files[0]
    assert (small.path, small.verdict) == (tmp_path / "small.onnx", "verified")
    assert foreign.stored(small.path) == ["int8"]
    same = oxp.optimize(product, tmp_path / "same.onnx", opset=19).files[0].path
    info = oxp.check(same)
    assert (info.opset, info.operators) == (19, {"MatMul": 1})
    assert info.bytes_by_type == {"float32": 48 * 48 * 4}
    assert info.loaded_by == graphs.onnxruntime.__version__
    assert oxp.compare(same, product)

    np.savez(tmp_path / "rows.npz", **ROWS)
    result = oxp.compare(small.path, product, data=tmp_path / "rows.npz", rtol=0, atol=1e-3)
    ours, theirs = (graphs.run(path, ROWS)["y"] for path in (small.path, product))
    assert not result
    assert result.reason
    assert result.outputs[0].out_of_tolerance == (abs(ours - theirs) > 1e-3).sum()
    assert result.outputs[0].largest == pytest.approx(abs(ours - theirs).max(), rel=1e-4)


def test_a_rejected_file_raises_with_the_report(product, tmp_path):
    with pytest.raises(oxp.VerificationError) as caught:
        oxp.quantize(product, tmp_path / "small.onnx", max_error=0)
    error = pickle.loads(pickle.dumps(caught.value))  # As a pool of processes does.
    assert (str(error), error.hint) == (str(caught.value), caught.value.hint)
    (file,) = error.report.files
    assert (file.verdict, file.path) == ("rejected", tmp_path / "small.onnx.rejected")
    assert file.path.exists()
    assert not (tmp_path / "small.onnx").exists()


def test_each_status_has_its_exception(product, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.onnx") as caught:
        oxp.check(tmp_path / "absent.onnx")
    assert isinstance(caught.value, oxp.NotFoundError)
    with pytest.raises(oxp.UsageError, match="int7") as caught:
        oxp.quantize(product, tmp_path / "out.onnx", precision="int7")
    assert "int8" in caught.value.hint
    product.write_bytes(product.read_bytes()[:500])
    with pytest.raises(oxp.InputError):
        oxp.compare(product, product)
    statuses = {status for status in oxp._structs.Status if "ERROR" in status.name}
    assert {s.name for s in statuses - set(oxp._errors.BY_STATUS)} == {"ERROR_CANCELLED"}


@pytest.mark.parametrize(
    ("option", "value", "kind"),
    [
        ("data", "rows\0.npz", ValueError),
        ("data", ["a text"], TypeError),
        ("threads", 2**32 + 1, ValueError),
        ("threads", "2", TypeError),
        ("block_size", -32, ValueError),
        ("max_error", -1, ValueError),
        ("padding", "none", ValueError),
        ("exclude", ["a,b"], ValueError),
        ("progress", "yes", TypeError),
    ],
)
def test_values_that_c_would_misread_are_refused(product, tmp_path, option, value, kind):
    with pytest.raises(kind, match=option):
        oxp.quantize(product, tmp_path / "out.onnx", **{option: value})


def test_warnings_point_at_the_caller_and_details_are_logged(product, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "onnxpress")
    with pytest.warns(oxp.OnnxpressWarning, match='no node named "z"') as caught:
        oxp.quantize(product, tmp_path / "out.onnx", float_nodes=["z"])
    assert caught[0].filename == __file__
    assert "ONNX Runtime" in caplog.text
    with warnings.catch_warnings(), pytest.raises(oxp.OnnxpressWarning):
        warnings.simplefilter("error")
        oxp.quantize(product, tmp_path / "never.onnx", float_nodes=["z"])
    assert not (tmp_path / "never.onnx").exists()


@pytest.mark.parametrize(
    ("step", "interrupt"),
    [("write", lambda: os.kill(os.getpid(), signal.SIGINT)), ("verify", _thread.interrupt_main)],
)
def test_ctrl_c_cleans_up_before_it_is_raised(checkpoint, tmp_path, step, interrupt):
    def watch(progress):
        if progress.step == step:
            assert (tmp_path / "out").exists()
            interrupt()

    threads = threading.active_count()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    try:
        with pytest.raises(KeyboardInterrupt):
            oxp.convert(checkpoint(NAME), tmp_path / "out", progress=watch)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert list(tmp_path.iterdir()) == []
    assert threading.active_count() == threads


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "progress", "shown"),
    [
        (Terminal, None, True),
        (Notebook, None, True),
        (Terminal, False, False),
        (io.StringIO, True, True),
    ],
)
def test_a_bar_is_drawn_and_erased(product, tmp_path, monkeypatch, stream, progress, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    oxp.quantize(product, tmp_path / ("模型" * 30 + ".onnx"), progress=progress)
    written = sys.stderr.getvalue()
    assert ("verifying" in written) == bool(written) == shown
    line = ""
    for drawn in written.replace("模", "..").replace("型", "..").split("\r"):
        line = drawn + line[len(drawn) :]
    assert (line.strip(), len(line) < 80) == ("", True)


@pytest.mark.filterwarnings("ignore:.*longer than the model takes")
def test_a_model_takes_texts_and_pairs(converted):
    rows = tiny.answers(NAME)
    inputs = [
        tuple(r["input"].values()) if len(r["input"]) > 1 else r["input"]["text"] for r in rows
    ]
    pair = next(item for item in inputs if isinstance(item, tuple))
    with oxp.load(converted(NAME)) as model:
        assert (model.task, model.modality) == ("text-classification", "text")
        answers = model(iter(inputs))
        assert [{"label": a.label, "score": a.score} for a in answers] == [
            tiny.close(row["output"]) for row in rows
        ]
        assert model(inputs[0]) == answers[0]
        assert model(*pair) == answers[inputs.index(pair)]
        assert model(pair[0], [pair[1]]) == model([pair[0]], pair[1]) == [model(*pair)]
        assert model([]) == []
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(model, [inputs] * 2)) == [answers] * 2
        with pytest.warns(oxp.OnnxpressWarning, match="1 of 2 texts"):
            assert [a.truncated for a in model(["a", "a " * 999])] == [False, True]
        with pytest.raises(oxp.UsageError, match="2 texts cannot be paired with 1"):
            model(["a", "b"], ["c"])
        for wrong in (b"ab", None, {"text": "a"}, [("a", "b", "c")], ["a", float("nan")]):
            with pytest.raises(TypeError, match="takes strings"):
                model(wrong)
    with pytest.raises(oxp.UsageError, match="closed"):
        model("a")


@pytest.mark.filterwarnings("ignore:.*longer than the model takes")
def test_questions_labels_and_embeddings(converted):
    row = tiny.answers("bert-question-answering")[0]
    model = oxp.load(converted("bert-question-answering"))
    (found,) = model(row["input"]["question"], row["input"]["context"]).findings
    ours = {"answer": found.text, "score": found.score, "start": found.start, "end": found.end}
    assert ours == tiny.close(row["output"])

    model = oxp.load(converted("bert-nli"))
    for row in tiny.answers("bert-nli"):
        given = row["input"]
        options = {"hypothesis": given.get("template"), "multi_label": "multi_label" in given}
        answer = model(given["text"], candidates=given["labels"], **options)
        assert json.loads(answer.json) == tiny.close(row["output"])
        assert [finding.label for finding in answer.findings] == row["output"]["labels"]

    row = tiny.answers("sentence-mean")[0]
    vectors = oxp.load(converted("sentence-mean"))(row["input"]["text"]).vectors
    assert tiny.relative_error(vectors, np.array([row["output"]])) < 1e-4


def test_a_model_of_images_takes_paths(onnxpress, converted, tmp_path):
    folder, path = converted("vit-image-classification"), tmp_path / "a.png"
    pictures.noise(40, 30).save(path)
    printed = json.loads(onnxpress("run", folder, path, "--json").stdout)
    model = oxp.load(folder)
    assert [json.loads(a.json) for a in model([path, str(path)])] == [tiny.close(printed)] * 2
    assert model(path).label == printed["label"]
    with pytest.raises(oxp.UsageError, match="only paths"):
        model(path, candidates=["cat"])


@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_it_shares_a_process_with_onnxruntime_in_any_environment(product, tmp_path, first):
    steps = {
        "ours": f"print(onnxpress.check({str(product)!r}).loaded_by)",
        "theirs": f"import onnxruntime as o; s = o.InferenceSession({str(product)!r})",
    }
    lines = ["import onnxpress, sys", steps.pop(first), *steps.values()]
    lines += [f"onnxpress.quantize({str(product)!r}, {str(tmp_path / 'out.onnx')!r})"]
    lines += ["print(s.run(None, {'x': [[0.0] * 48]})[0].shape, 'onnx' in sys.modules)"]
    result = python("\n".join(lines), VIRTUAL_ENV=str(tmp_path))
    assert result.stdout == f"{graphs.onnxruntime.__version__}\n(1, 48) False\n", result.stderr


def test_the_command_becomes_the_program(tmp_path):
    program = tmp_path / "onnxpress"
    program.write_text('#!/bin/sh\necho "$1 $ONNXPRESS_ORT"\nkill -PIPE $$\n')
    program.chmod(0o755)
    code = "import sys; from onnxpress import __main__, _places; sys.argv[1:] = ['a b']\n"
    result = python(code + f"_places.program = lambda: {str(program)!r}; __main__.main()")
    runtime = os.path.dirname(graphs.onnxruntime.__file__)
    assert (result.stdout, result.returncode) == (f"a b {runtime}/capi\n", -signal.SIGPIPE)


def test_a_missing_library_says_how_to_get_one(tmp_path):
    result = python("import onnxpress; onnxpress.version()", ONNXPRESS_LIBRARY=str(tmp_path / "no"))
    assert "ImportError: cannot load onnxpress's C library" in result.stderr
