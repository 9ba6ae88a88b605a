"""--inputs, --outputs, --rename and --fix, the recipes of docs/recipes.md, and `inspect`."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest

import graphs
import tiny
from graphs import FP32, INT8

CLASSIFIER = "bert-text-classification"
TOKENS = ["batch_size", "sequence_length"]
RECIPES = (Path(__file__).resolve().parent.parent / "docs/recipes.md").read_text()


def recipe(folder):
    """The options of the recipe that writes to `folder`, at the tiny models' length."""
    line = re.search(rf"onnxpress convert \S+ -o {folder} (.*)", RECIPES.replace("\\\n", ""))[1]
    return shlex.split(line.replace("=512", f"={tiny.POSITIONS}"))


@pytest.fixture
def convert(onnxpress, checkpoint, tmp_path):
    """Converts and verifies into tmp_path, and gives both files' signature and opset."""

    def run(name, *options):
        onnxpress("convert", checkpoint(name), "-o", tmp_path, *options)
        found = []
        for file in (FP32, INT8):
            model = onnx.load(tmp_path / file)
            onnx.checker.check_model(model, full_check=True)
            ends = (graphs.signature(values) for values in (model.graph.input, model.graph.output))
            shapes = [[(name, dims) for name, (_, dims) in end.items()] for end in ends]
            found.append((*shapes, model.opset_import[0].version))
        assert found[0] == found[1]
        return found[0]

    return run


def assert_answers_as_the_pipeline(onnxpress, folder, name=CLASSIFIER, pairs=True):
    rows = [row for row in tiny.answers(name) if pairs or len(row["input"]) == 1]
    data = folder / "inputs.jsonl"
    data.write_text("".join(json.dumps(row["input"]) + "\n" for row in rows))
    lines = onnxpress("run", folder, "--json", "--data", data).stdout.splitlines()
    assert list(map(json.loads, lines)) == [tiny.close(row["output"]) for row in rows]


def test_recipe_two_inputs_and_named_axes(onnxpress, convert, tmp_path):
    inputs, outputs, _ = convert(CLASSIFIER, *recipe("classifier"))
    assert inputs == [(name, ["batch", "sequence"]) for name in ("input_ids", "attention_mask")]
    assert outputs == [("logits", ["batch", 3])]
    assert_answers_as_the_pipeline(onnxpress, tmp_path, pairs=False)


def test_recipe_fixed_length(onnxpress, convert, tmp_path):
    inputs, outputs, opset = convert(CLASSIFIER, *recipe("fixed"))
    assert all(dims == ["batch_size", tiny.POSITIONS] for _, dims in inputs)
    assert (outputs, opset) == ([("output", ["batch_size", 3])], 14)
    assert_answers_as_the_pipeline(onnxpress, tmp_path)


def test_recipe_token_types(onnxpress, convert, tmp_path):
    inputs, _, opset = convert(CLASSIFIER, *recipe("types"))
    assert (inputs[2], opset) == (("token_type_ids", TOKENS), 16)
    assert_answers_as_the_pipeline(onnxpress, tmp_path)


def test_recipe_an_input_that_the_model_ignores(onnxpress, convert, tmp_path):
    name = "deberta-v2-question-answering"
    inputs, _, opset = convert(name, *recipe("questions"))
    assert (len(inputs), inputs[2], opset) == (3, ("token_type_ids", TOKENS), 14)
    batch = tiny.batches(name)["pairs"]
    types = np.full_like(batch.inputs["input_ids"], 7)
    for key, array in graphs.run(
        tmp_path / FP32, {**batch.inputs, "token_type_ids": types}
    ).items():
        assert tiny.relative_error(array, batch.outputs[key]) < tiny.TOLERANCE
    assert onnxpress("run", tmp_path, "-p", "int8", "--pair", "Who?", "Anna did.").stdout


def test_inputs_left_out_get_their_usual_values(onnxpress, convert, tmp_path):
    assert convert(CLASSIFIER, "--inputs", "input_ids")[0] == [("input_ids", TOKENS)]
    assert graphs.entries(tmp_path)[INT8]["padding"] == "keep"
    assert_answers_as_the_pipeline(onnxpress, tmp_path, pairs=False)


def test_names_are_bound_by_meaning_even_when_swapped(onnxpress, convert, tmp_path):
    swap = "attention_mask=token_type_ids,token_type_ids=attention_mask"
    inputs, _, _ = convert(CLASSIFIER, "--rename", swap, "--rename", "input_ids=real_tokens")
    assert [name for name, _ in inputs] == ["real_tokens", "token_type_ids", "attention_mask"]
    (tmp_path / "report.json").unlink()
    assert_answers_as_the_pipeline(onnxpress, tmp_path)


def test_order_and_new_names_in_lists(onnxpress, convert, tmp_path):
    name = "bert-question-answering"
    options = (
        "--rename",
        "start_logits=s,sequence_length=real_tokens",
        "--outputs",
        "end_logits,s",
    )
    inputs, outputs, _ = convert(
        name, *options, "--inputs", "token_type_ids,attention_mask,input_ids"
    )
    assert [name for name, _ in inputs + outputs][::2] == ["token_type_ids", "input_ids", "s"]
    assert_answers_as_the_pipeline(onnxpress, tmp_path, name)


@pytest.mark.parametrize(
    ("name", "kept"),
    [("sentence-mean", "sentence_embedding"), ("bert-question-answering", "end_logits")],
)
def test_one_output_of_two(convert, tmp_path, name, kept):
    assert [name for name, _ in convert(name, "--outputs", kept)[1]] == [kept]
    batch = tiny.batches(name)["pairs"]
    output = graphs.run(tmp_path / FP32, batch.inputs)[kept]
    assert tiny.relative_error(output, batch.outputs[kept]) < tiny.TOLERANCE


@pytest.mark.parametrize("batch", [1, 3])
def test_with_every_axis_fixed_no_shape_depends_on_data(onnxpress, convert, tmp_path, batch):
    fixed = f"batch_size={batch},sequence_length={tiny.POSITIONS}"
    assert convert(CLASSIFIER, "--fix", fixed)[1] == [("logits", [batch, 3])]
    assert "NonZero" not in graphs.operators(tmp_path / INT8)
    assert_answers_as_the_pipeline(onnxpress, tmp_path)


@pytest.mark.parametrize("family", ["roberta", "deberta-v2", "mobilebert", "mpnet", "modernbert"])
def test_a_short_fixed_length_still_covers_a_long_text(onnxpress, convert, tmp_path, family):
    convert(f"{family}-token-classification", "--fix", "sequence_length=32")
    text = " ".join(["the old bridge by the river"] * 20)
    assert json.loads(onnxpress("run", tmp_path, "--json", text).stdout)[-1]["end"] > len(text) / 2


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ("--inputs attention_mask", "input_ids cannot be left out"),
        ("--inputs input_ids,mask", 'no input "mask"'),
        ("--outputs scores", "Choose from logits."),
        ("--rename hidden=h", 'no input, output or axis "hidden"'),
        ("--rename logits=input_ids", "would both be called input_ids"),
        ("--rename batch_size=n,sequence_length=n", "would both be called n"),
        ("--fix length=8", "Choose from batch_size, sequence_length."),
        ("--fix sequence_length=97", "at most 96 tokens"),
    ],
)
def test_a_signature_that_cannot_be_is_wrong_usage(onnxpress, checkpoint, tmp_path, options, part):
    out = tmp_path / "out"
    result = onnxpress("convert", checkpoint(CLASSIFIER), "-o", out, *options.split(), status=2)
    assert part in result.stderr
    assert not out.exists()


def test_inspect_says_what_convert_does_and_writes_nothing(
    onnxpress, checkpoint, converted, tmp_path
):
    options = ("--rename", "logits=output", "--external-data")
    command = ("inspect", checkpoint(CLASSIFIER), *options)
    env = {"ONNXPRESS_ORT": tmp_path / "none.so"}
    planned = json.loads(onnxpress(*command, "--json", cwd=tmp_path, env=env).stdout)
    done = graphs.report(converted(CLASSIFIER, *options))
    assert (planned["model"], planned["files"]) == (done["model"], done["files"])
    shown = onnxpress(*command, cwd=tmp_path).stdout
    assert "input   token_type_ids: int64 [batch_size, sequence_length]\n" in shown
    assert "output  output: float32 [batch_size, 3]\n" in shown
    assert not list(tmp_path.iterdir())
