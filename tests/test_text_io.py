"""`convert --text-io` and `text-io`: the files, their verification, and `run` on them."""

import json

import onnx
import pytest
from onnx import helper

import graphs
import tiny
from graphs import FP32, INT8

NAME = "bert-text-classification"
FP32_TEXT, INT8_TEXT = "onnx/model_text.onnx", "onnx/model_int8_text.onnx"


def entries(folder):
    return {entry["path"]: entry for entry in graphs.report(folder)["files"]}


def test_each_precision_gets_a_verified_file(onnxpress, tmp_path):
    source, out = tiny.write(NAME, tmp_path / "source"), tmp_path / "out"
    options = "--text-io", "bytes", "--no-calibrate", "--external-data"
    result = onnxpress("convert", source, "-o", out, *options)
    listed = entries(out)
    assert list(listed) == [FP32, INT8, FP32_TEXT, INT8_TEXT]
    assert graphs.report(out)["options"]["precisions"] == ["fp32", "int8"]
    assert "raised from 17 to 18" in result.stderr
    assert "takes bytes, opset 18" in result.stdout
    for inner, name in (FP32, FP32_TEXT), (INT8, INT8_TEXT):
        entry, checked = listed[name], listed[name]["text_verification"]
        assert (entry["text_io"], entry["made_from"], entry["status"]) == (
            "bytes",
            inner,
            "verified",
        )
        assert entry["bytes"] == sum((out / entry[k]).stat().st_size for k in ("path", "data_path"))
        assert checked["ids_compared"] > listed[inner]["verification"]["samples"]
        assert checked["answers_compared"] > checked["largest_batch"] > 1
    assert "int8</bdi> for text" in (out / "report.html").read_text()
    assert FP32 in onnxpress("run", out, "-v", "a film").stderr
    assert (
        "takes text"
        in onnxpress("eval", out / FP32_TEXT, "--data", labelled(tmp_path), status=1).stderr
    )

    planned = json.loads(onnxpress("inspect", source, "--json", *options[:2]).stdout)["files"]
    assert [entry["path"] for entry in planned] == list(listed)

    tiny.write(NAME, source, edit=lambda tensors: tensors["classifier.bias"].fill(1))
    onnxpress("convert", source, "-o", out, "--quick", "-p", "fp32")
    assert [path.name for path in (out / "onnx").iterdir()] == ["model.onnx"]


def labelled(folder):
    (folder / "labelled.csv").write_text("text,label\na film,0\n")
    return folder / "labelled.csv"


@pytest.mark.parametrize(
    ("name", "flavour"),
    [
        ("bert-multi-label", "bytes"),
        ("bert-question-answering", "string"),
        ("bert-token-classification", "bytes"),
    ],
)
def test_a_file_made_elsewhere_runs_by_itself(onnxpress, converted, tmp_path, name, flavour):
    inner, path = converted(name) / FP32, tmp_path / "text.onnx"
    result = onnxpress("text-io", inner, "-o", path, "--text-io", flavour, "--json")
    (entry,) = json.loads(result.stdout)["files"]
    assert (entry["status"], entry["text_verification"]["different"]) == ("verified", 0)
    data = tmp_path / "inputs.jsonl"
    data.write_text("".join(json.dumps(one["input"]) + "\n" for one in tiny.answers(name)))
    ours, wanted = (
        [
            json.loads(line)
            for line in onnxpress("run", p, "--json", "--data", data).stdout.splitlines()
        ]
        for p in (path, inner)
    )
    assert len(ours) == len(tiny.answers(name))
    assert ours == tiny.close(wanted)


def test_a_bare_export_gets_its_pooling_whatever_its_family(onnxpress, converted, tmp_path):
    name = "sentence-cls-dense"
    source = tiny.write(name, tmp_path / "source", config={"model_type": "unheard-of"})
    bare = converted(name, "-p", "fp32", "--outputs", "last_hidden_state") / FP32
    path = tmp_path / "text.onnx"
    onnxpress("text-io", bare, "--tokenizer", source, "-o", path, "--text-io", "bytes")
    ours, wanted = (
        json.loads(onnxpress("run", target, "--json", "a good film").stdout)
        for target in (path, converted(name))
    )
    assert ours == tiny.close(wanted)


def test_other_answers_reject_the_file(onnxpress, converted, tmp_path):
    model = onnx.load(converted(NAME) / FP32)
    next(n for n in model.graph.node if n.output[0] == "logits").output[0] = "steady"
    model.graph.node.append(helper.make_node("RandomNormalLike", ["steady"], ["logits"], seed=1.0))
    onnx.save(model, tmp_path / "random.onnx")
    options = "--tokenizer", converted(NAME), "-o", tmp_path / "text.onnx", "--text-io", "bytes"
    result = onnxpress("text-io", tmp_path / "random.onnx", *options, status=3)
    assert "answers differ" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["random.onnx", "text.onnx.rejected"]


def test_what_cannot_take_text_is_refused_early(onnxpress, checkpoint, tmp_path):
    source, out = tiny.write(NAME, tmp_path / "source"), tmp_path / "out"

    def refusal(model=source):
        return onnxpress("convert", model, "-o", out, "--text-io", "bytes", status=1).stderr

    assert "fill-mask" in refusal(checkpoint("bert-fill-mask"))
    (out / "onnx").mkdir(parents=True)
    (out / INT8_TEXT).write_text("the user's own")
    assert "model_int8_text.onnx is in the way" in refusal()
    (source / "tokenizer.json").unlink()
    (source / "model.safetensors").unlink()
    assert "tokenizer" in refusal()
    assert list(graphs.contents(out)) == [INT8_TEXT]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "needs IN.onnx"),
        (("--tokenizer", ".", "--task", "ner"), "needs a model"),
        (("--tokenizer", ".", "--overlap", 2), "with --max-length"),
        (("--tokenizer", ".", "--max-length", 8, "--overlap", 5), "too short to overlap"),
        ((FP32, "--max-length", 5000), "at most"),
        ((FP32, "--no-answer", "allow"), "for question answering"),
    ],
)
def test_wrong_usage(onnxpress, converted, tmp_path, options, message):
    path = tmp_path / "text.onnx"
    result = onnxpress("text-io", "-o", path, "--quick", *options, status=2, cwd=converted(NAME))
    assert message in result.stderr
    assert not path.exists()
