"""`compare`, and the samples that it shares with `quantize`. NumPy gives the expected figures."""

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import graphs
import tiny
from small_graphs import echo, node, port, save

CLASSIFIER = "bert-text-classification"
RNG = np.random.default_rng(0)
X = RNG.standard_normal((4, 6)).astype(np.float32)


@pytest.fixture
def compare(onnxpress):
    def call(*args, status=0):
        return json.loads(onnxpress("compare", *args, "--json", status=status).stdout)

    return call


def scaled(path, factor, names=("x", "y"), shape=("batch", 6)):
    x, y = names
    nodes = [node("Mul", f"{x} factor", y)]
    return save(path, nodes, [port(x, shape)], [port(y, shape)], factor=np.float32(factor))


# Judging


def test_two_files_are_judged_by_their_relative_error(onnxpress, compare, tmp_path):
    one, near, far = (scaled(tmp_path / f"{f}.onnx", f) for f in (1, 1.005, 1.03))
    report = compare(near, one)
    assert report["agrees"] and report["synthetic"] and report["task"] is None
    assert report["outputs"][0]["error_percent"] == pytest.approx(0.5, rel=1e-3)
    assert not compare(near, one, "--max-error", "0.4", status=3)["agrees"]
    assert compare(far, one, "--max-error", "4")["agrees"]
    result = onnxpress("compare", far, one, status=3)
    assert "y differs by 3%" in result.stderr
    assert "They differ on 8 samples (synthetic inputs)" in result.stdout


@pytest.mark.parametrize(
    "demands", [{"rtol": 1e-3}, {"atol": 1e-3}, {"rtol": 5e-4, "atol": 5e-4}, {"atol": 1}]
)
def test_tolerances_act_as_in_numpy(compare, tmp_path, demands):
    expected = X + np.random.default_rng(1).normal(0, 1e-3, X.shape)
    np.savez(tmp_path / "both.npz", x=X, y=expected)
    outside = int((~np.isclose(X, expected, **demands)).sum())
    options = [f"--{key}={number}" for key, number in demands.items()]
    model = scaled(tmp_path / "m.onnx", 1)
    (found,) = compare(model, tmp_path / "both.npz", *options, status=3 * (outside > 0))["outputs"]
    assert (found["out_of_tolerance"], found["elements"]) == (outside, X.size)
    assert found["largest_difference"] == pytest.approx(np.abs(X - expected).max(), rel=1e-5)
    assert found["error_percent"] == pytest.approx(100 * tiny.relative_error(X, expected), rel=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "status"),
    [
        (-np.inf, -np.inf, (), 0),
        (-np.inf, -np.inf, ("--rtol=0",), 0),
        (-np.inf, np.inf, (), 3),
        (np.nan, 1, (), 3),
        (1, np.inf, ("--rtol=1",), 3),
        (np.nan, np.nan, (), 0),
        (np.nan, np.nan, ("--atol=1",), 3),
    ],
)
def test_numbers_that_are_not_finite(compare, tmp_path, ours, theirs, options, status):
    x = np.array([1, ours], np.float32)
    np.savez(tmp_path / "both.npz", x=x, out_x=np.array([1, theirs]))
    report = compare(echo(tmp_path / "m.onnx", x=x), tmp_path / "both.npz", *options, status=status)
    assert bool(report["warnings"]) == np.isnan(theirs)


def test_large_integers_are_compared_exactly(compare, tmp_path):
    x = np.array([2**40])
    np.savez(tmp_path / "both.npz", x=x, out_x=x + 1)
    compare(echo(tmp_path / "m.onnx", x=x), tmp_path / "both.npz", "--rtol=0", status=3)


def test_another_shape_is_disagreement(compare, tmp_path):
    np.savez(tmp_path / "both.npz", x=X, y=X.reshape(6, 4))
    report = compare(scaled(tmp_path / "m.onnx", 1), tmp_path / "both.npz", status=3)
    assert report["reason"] == "y has the shape [4, 6], not [6, 4]"


# Saved outputs


def test_pytorch_outputs_agree_but_for_padding(compare, converted, tmp_path):
    name = "bert-token-classification"
    batch = next(b for b in tiny.batches(name).values() if not b.inputs["attention_mask"].all())
    real = batch.inputs["attention_mask"] != 0
    logits = np.where(real[..., None], batch.outputs["logits"], 99)
    np.savez(tmp_path / "both.npz", logits=logits, **batch.inputs)
    report = compare(tmp_path / "both.npz", converted(name), "--atol=1e-4")
    assert report["outputs"][0]["elements"] == logits[real].size
    logits[tuple(np.argwhere(real)[-1])][0] += 1
    np.savez(tmp_path / "both.npz", logits=logits, **batch.inputs)
    report = compare(converted(name), tmp_path / "both.npz", "--atol=1e-4", status=3)
    assert report["outputs"][0]["out_of_tolerance"] == 1


def test_a_pooled_output_as_wide_as_the_text_is_long_is_compared_whole(compare, tmp_path):
    inputs = [port("x", ["batch", 6]), port("attention_mask", ["batch", "length"], np.int64)]
    model = save(
        tmp_path / "m.onnx", [node("Identity", "x", "y")], inputs, [port("y", ["batch", 6])]
    )
    mask = np.tril(np.ones((4, 6), np.int64))
    np.savez(tmp_path / "both.npz", x=X, attention_mask=mask, y=X * mask)
    compare(model, tmp_path / "both.npz", status=3)


def test_outputs_pair_by_position_or_shape_but_never_by_guess(onnxpress, compare, tmp_path):
    data, saved = tmp_path / "in.npz", tmp_path / "saved.npz"
    inputs = {"a": X, "b": -X, "c": X[0]}
    np.savez(data, **inputs)
    model = echo(tmp_path / "m.onnx", **inputs)
    np.savez(saved, *inputs.values())
    assert len(compare(model, saved, "--data", data)["outputs"]) == 3
    assert "does not hold the input a" in onnxpress("compare", model, saved, status=2).stderr

    np.savez(saved, pooled=X[0], out_b=-X)
    report = compare(model, saved, "--data", data)
    assert [output["reference_name"] for output in report["outputs"]] == ["out_b", "pooled"]
    assert "out_a is not compared" in report["warnings"][0]

    np.savez(saved, first=X, second=-X, out_c=X[0])
    message = onnxpress("compare", model, saved, "--data", data, status=1).stderr
    assert "outputs do not match" in message and "first float32 [4, 6]" in message


def test_folders_of_inputs_and_outputs_pair_in_order(onnxpress, compare, tmp_path):
    model = scaled(tmp_path / "m.onnx", 2)
    inputs, outputs = tmp_path / "in", tmp_path / "out"
    inputs.mkdir()
    outputs.mkdir()
    for rows in (1, 2, 3):
        np.savez(inputs / f"{rows}.npz", x=X[:rows])
        np.save(outputs / f"{rows}.npy", 2 * X[:rows])
    (inputs / "notes.txt").write_text("not a sample")
    report = compare(model, outputs, "--data", inputs, "--rtol=0")
    assert (report["samples"], report["outputs"][0]["elements"]) == (3, 36)
    (outputs / "2.npy").unlink()
    assert "has 2 of" in onnxpress("compare", model, outputs, "--data", inputs, status=1).stderr


# Signatures


def test_inputs_that_differ_are_listed(onnxpress, compare, tmp_path):
    one = scaled(tmp_path / "one.onnx", 1)
    assert compare(one, scaled(tmp_path / "other.onnx", 1, ("input", "output"), (5, 6)))["agrees"]
    wider = scaled(tmp_path / "wider.onnx", 1, shape=("batch", 7))
    message = onnxpress("compare", one, wider, status=1).stderr
    assert "x float32 [?, 6]" in message and "x float32 [?, 7]" in message


def test_renamed_and_fixed_files_compare_with_plain_ones(compare, converted):
    name = "bert-question-answering"
    renames = "input_ids=attention_mask,attention_mask=ids,start_logits=s,end_logits=e"
    options = ("--rename", renames, "--outputs", "e,s", "--fix", "sequence_length=32")
    for pair in [(converted(name), converted(name, *options))[::step] for step in (1, -1)]:
        report = compare(*pair, "--max-error=0.01")
        assert (report["task"], report["agreement_percent"]) == ("question-answering", 100)
        assert compare(*pair, "--shape", "token_type_ids=2x32", "--max-error=0.01")["synthetic"]


# Texts


def test_a_tokenizer_beside_either_file_gives_texts(compare, converted, tmp_path):
    folder = converted(CLASSIFIER)
    (tmp_path / "far/away").mkdir(parents=True)
    int8 = shutil.copy(folder / graphs.INT8, tmp_path / "far/away")
    (tmp_path / "texts.txt").write_text("a film\nthe end of the film\n")
    report = compare(folder, int8, "--max-error=20")
    assert (report["data"], report["task"]) == ("built-in samples", "text-classification")
    assert 0 < report["outputs"][0]["error_percent"] < 20
    assert compare(int8, folder, "--data", tmp_path / "texts.txt", "--max-error=20")["samples"] == 2


def lookup(path, rows, id_type=np.int64, half=False):
    """Embeds ids and positions. `rows` is the size of the vocabulary."""
    tokens = ["batch", "length"]
    nodes = [
        node("Gather", "words input_ids", "a"),
        node("Gather", "places position_ids", "b"),
        node("Add", "a b", "sum"),
        node("Cast", "sum", "token_embeddings", to=TensorProto.FLOAT16 if half else 1),
    ]
    inputs = [port(name, tokens, id_type) for name in ("input_ids", "position_ids")]
    outputs = [port("token_embeddings", [*tokens, 4], np.float16 if half else np.float32)]
    words, places = (np.random.default_rng(n).random((n, 4), np.float32) for n in (rows, 512))
    return save(path, nodes, inputs, outputs, words=words, places=places)


@pytest.mark.parametrize("family", ["bert", "unheard-of"])
def test_texts_go_into_int32_ids_and_positions_and_come_out_as_float16(
    compare, checkpoint, tmp_path, family
):
    folder = shutil.copytree(checkpoint(CLASSIFIER), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "model_type": family}))
    half = lookup(folder / "half.onnx", config["vocab_size"], np.int32, half=True)
    report = compare(half, lookup(folder / "full.onnx", config["vocab_size"]))
    assert report["data"] == "built-in samples"
    assert report["task"] == {"bert": "feature-extraction"}.get(family)
    assert 0.001 < report["outputs"][0]["error_percent"] < 100 * 2**-11


def test_a_tokenizer_that_does_not_fit_gives_way_with_a_warning(onnxpress, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint(CLASSIFIER), tmp_path / "model")
    model = lookup(folder / "m.onnx", 3)
    result = onnxpress("compare", model, model)
    assert "only 3 embeddings" in result.stderr and "synthetic inputs" in result.stdout
    (tmp_path / "texts.txt").write_text("a film\n")
    onnxpress("compare", model, model, "--data", tmp_path / "texts.txt", status=1)


# Synthetic inputs


def constant_like(path, inputs, number):
    """Gives `number` in the shape of the first input, so that `compare` measures the other file's
    output against it."""
    fill = onnx.numpy_helper.from_array(np.float32([number]))
    nodes = [
        node("Shape", inputs[0].name, "size"),
        node("ConstantOfShape", "size", "y", value=fill),
    ]
    return save(path, nodes, inputs, [port("y", None)])


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "lowest", "highest"),
    [
        ("attention_mask", ["batch", "length"], np.int64, 1, 1),
        ("key_padding_mask", ["batch", "length"], bool, 0, 0),
        ("flag", [], bool, 0, 1),
        ("steps", [], np.int64, 1, 3),
        ("position_ids", [1, 9], np.int32, 0, 8),
        ("pixels", [1, 64, 64, 3], np.uint8, 0, 255),
    ],
)
def test_synthetic_numbers_suit_the_input(compare, tmp_path, name, shape, dtype, lowest, highest):
    inputs = [port(name, shape, dtype)]
    model = save(tmp_path / "m.onnx", [node("Cast", name, "y", to=1)], inputs, [port("y", None)])

    def distance(number):
        reference = constant_like(tmp_path / "constant.onnx", inputs, number)
        return compare(model, reference, "--atol=1e9")["outputs"][0]["largest_difference"]

    assert (1000 - distance(1000), distance(-1000) - 1000) == (lowest, highest)


def test_synthetic_ids_fill_their_table_and_stay_inside(compare, tmp_path):
    nodes = [
        node("Cast", "codes", "wide", to=TensorProto.INT64),
        node("Reshape", "wide flat", "ids"),
        node("Gather", "table ids", "y"),
    ]
    ports = [port("codes", ["batch", "length"], np.int32)], [port("y", [None])]
    ours, theirs = (
        save(
            tmp_path / f"{last}.onnx", nodes, *ports, flat=[-1], table=np.float32([1] * 6 + [last])
        )
        for last in (1, 5)
    )
    assert compare(ours, theirs, status=3)["outputs"][0]["largest_difference"] == 4


def test_sizes_suit_the_graph(compare, tmp_path):
    """A waveform must outlast a long kernel, a length fit 10 positions, and a cache be empty."""
    kernel = np.ones((1, 1, 3000), np.float32)
    nodes = [node("Unsqueeze", "audio one", "track"), node("Conv", "track kernel", "y")]
    ports = [port("audio", ["batch", "n"])], [port("y", None)]
    waveform = save(tmp_path / "waveform.onnx", nodes, *ports, one=[1], kernel=kernel)

    nodes = [
        node("Shape", "x", "length", start=1, end=2),
        node("Slice", "table zero length", "positions"),
        node("Add", "x positions", "y"),
    ]
    ports = [port("x", ["batch", "length", 6])], [port("y", None)]
    short = save(tmp_path / "short.onnx", nodes, *ports, zero=[0], table=np.ones((10, 6), "f"))

    nodes = [node("Concat", "old new", "all", axis=1), node("Mul", "all gate", "y")]
    shapes = {"old": "past_length", "new": "length", "gate": "past_length + length"}
    inputs = [port(name, ["batch", axis, 2]) for name, axis in shapes.items()]
    cached = save(tmp_path / "cached.onnx", nodes, inputs, [port("y", None)])

    for model in (waveform, short, cached):
        assert compare(model, model)["outputs"][0]["elements"] > 0


def test_shapes_can_be_given(onnxpress, compare, tmp_path):
    inputs = [port(name, ["batch", "length", 2]) for name in "ab"]
    model = save(tmp_path / "m.onnx", [node("Add", "a b", "y")], inputs, [port("y", None)])
    for shapes in (["--shape=b=5x7x2"], ["--shape=batch=5", "--shape=length=7"]):
        report = compare(model, model, *shapes)
        assert report["outputs"][0]["elements"] == report["samples"] * 5 * 7 * 2
    for shape, words in [
        ("c=1x2", "names no input"),
        ("a=5x7", "wrong number of axes"),
        ("a=5x7x3", "is fixed"),
        ("a=5x", "NAME=2x128"),
        ("a=5x7x2,b=4x7x2", "second size"),
    ]:
        assert words in onnxpress("compare", model, model, "--shape", shape, status=2).stderr


def test_a_graph_that_cannot_be_fed_says_so(onnxpress, tmp_path):
    items = helper.make_tensor_sequence_value_info("items", TensorProto.FLOAT, None)
    nodes = [node("SequenceLength", "items", "y")]
    model = save(tmp_path / "m.onnx", nodes, [items], [port("y", [], np.int64)])
    assert "cannot be fed: its input items" in onnxpress("compare", model, model, status=1).stderr

    ports = [port("x", ["n"])], [port("y", None)]
    model = save(tmp_path / "odd.onnx", [node("Reshape", "x size", "y")], *ports, size=[7, 11])
    assert "--shape" in onnxpress("compare", model, model, status=1).stderr
    onnxpress("compare", model, model, "--shape", "x=77")
