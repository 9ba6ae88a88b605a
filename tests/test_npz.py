"""`run` on arrays: NumPy writes what we read, and reads what we write."""

import io
import json
import zipfile

import numpy as np
import pytest

import graphs
import tiny
from small_graphs import echo, node, port, save

TYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]


def assorted():
    rng = np.random.default_rng(0)
    arrays = {f"a_{name}": rng.uniform(0, 2, (2, 3, 4)).round(2).astype(name) for name in TYPES}
    arrays["a_bool"] = rng.random((2, 3, 4)) < 0.5
    arrays["scalar"] = np.array(-7)
    arrays["empty"] = np.zeros((3, 0), np.float32)
    arrays["größe/x:0"] = rng.standard_normal((300, 400)).astype(np.float32)
    return arrays


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_version(version):
    def write(path, **arrays):
        with zipfile.ZipFile(path, "w") as archive:
            for name, array in arrays.items():
                archive.writestr(f"{name}.npy", npy_bytes(array, version))

    return write


def changed(change):
    return lambda path, **arrays: np.savez(path, **{k: change(v) for k, v in arrays.items()})


WRITERS = {
    "savez": np.savez,
    "compressed": np.savez_compressed,
    "version 2": with_version((2, 0)),
    "version 3": with_version((3, 0)),
    "Fortran order": changed(lambda a: a.copy(order="F")),
    "big-endian": changed(lambda a: a.astype(a.dtype.newbyteorder(">"))),
}


@pytest.fixture
def run(onnxpress, tmp_path):
    """run(model, data) gives the saved outputs, or with a status the message."""

    def call(model, data, status=0):
        out = tmp_path / "results/out.npz"
        result = onnxpress("run", model, "--data", data, "-o", out, status=status)
        return result.stderr if status else dict(np.load(out))

    return call


@pytest.mark.parametrize("writer", WRITERS)
def test_arrays_come_back_as_they_were(run, tmp_path, writer):
    arrays = assorted()
    WRITERS[writer](tmp_path / "in.npz", **arrays)
    outputs = run(echo(tmp_path / "m.onnx", **arrays), tmp_path / "in.npz")
    assert list(outputs) == [f"out_{name}" for name in arrays]
    for name, array in arrays.items():
        np.testing.assert_array_equal(outputs[f"out_{name}"], array, strict=True)
    assert [path.name for path in (tmp_path / "results").iterdir()] == ["out.npz"]
    assert zipfile.ZipFile(tmp_path / "results/out.npz").testzip() is None


def test_what_we_write_is_read_again(run, tmp_path):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save(tmp_path / "x.npy", x)
    run(echo(tmp_path / "a.onnx", x=x), tmp_path / "x.npy")
    outputs = run(echo(tmp_path / "b.onnx", out_x=x), tmp_path / "results/out.npz")
    np.testing.assert_array_equal(outputs["out_out_x"], x)


def test_types_are_converted_as_numpy_does(run, tmp_path):
    halves = np.arange(0x7BFF, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = (halves[1:] + halves[:-1]) / 2
    given = {
        "half": np.concatenate([halves, -ties, ties * 1.000001, [np.inf, np.nan, 65519, 1e-30]]),
        "single": np.array([0.1, -np.inf, 1e30]),
        "wide": np.array([-5, 2**31 - 1], np.int32),
        "narrow": np.array([-(2**31), 9]),
        "whole": np.array([0.0, 1.0], np.float32),
        "flag": np.array([0, 1]),
    }
    types = ["float16", "float32", "int64", "int32", "int64", "bool"]
    wanted = {name: given[name].astype(kind) for name, kind in zip(given, types)}
    np.savez(tmp_path / "in.npz", **given)
    outputs = run(echo(tmp_path / "m.onnx", **wanted), tmp_path / "in.npz")
    for name, array in wanted.items():
        np.testing.assert_array_equal(outputs[f"out_{name}"], array, strict=True)


@pytest.mark.parametrize(
    ("number", "kind"), [(0.5, "int64"), (2**31, "int32"), (-1, "uint8"), (7e4, "float16")]
)
def test_a_conversion_that_loses_more_than_rounding_is_refused(run, tmp_path, number, kind):
    np.savez(tmp_path / "in.npz", x=np.array([number]))
    message = run(echo(tmp_path / "m.onnx", x=np.zeros(1, kind)), tmp_path / "in.npz", status=1)
    assert "x holds" in message and kind in message


@pytest.fixture
def relu(tmp_path):
    rows = ["batch", 3]
    return save(tmp_path / "m.onnx", [node("Relu", "x", "y")], [port("x", rows)], [port("y", rows)])


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"input": np.zeros((2, 3))}, ["no array x", "input float64 [2, 3]", "x float32 [?, 3]"]),
        ({"x": np.zeros((2, 4))}, ["x has the shape [2, 4]", "x float32 [?, 3]"]),
        ({"x": np.zeros(3)}, ["x has the shape [3]"]),
        ({"x": np.array({"a": 1})}, ["x holds pickled Python objects"]),
        ({"x": np.zeros(2, [("a", "f4")])}, ["x holds records"]),
        ({"x": np.zeros(2, "datetime64[s]")}, ["M8[s]"]),
        ({}, ["no array x", "nothing"]),
    ],
)
def test_arrays_that_do_not_fit_are_named(run, relu, tmp_path, arrays, words):
    np.savez(tmp_path / "in.npz", **arrays)
    message = run(relu, tmp_path / "in.npz", status=1)
    assert all(word in message for word in words), message
    assert not (tmp_path / "results").exists()


def test_an_array_that_is_not_needed_may_hold_anything(run, relu, tmp_path):
    x = np.ones((2, 3), np.float32)
    np.savez(tmp_path / "in.npz", x=x, texts=np.array(["a", "b"]), about=np.array({"a": 1}))
    np.testing.assert_array_equal(run(relu, tmp_path / "in.npz")["y"], x)


@pytest.mark.parametrize("writer", [np.savez, np.savez_compressed])
def test_damage_is_an_error_or_harmless(onnxpress, relu, tmp_path, writer):
    rng = np.random.default_rng(1)
    x = rng.random((20, 3), np.float32)
    data = tmp_path / "in.npz"
    writer(data, x=x)
    whole = data.read_bytes()
    for cut in (0, 1, 40, len(whole) - 1):
        data.write_bytes(whole[:cut])
        assert str(data) in onnxpress("run", relu, "--data", data, status=1).stderr
    for place in rng.integers(60, len(whole) - 90, 12):
        data.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        assert str(data) in onnxpress("run", relu, "--data", data, status=1).stderr


@pytest.mark.parametrize("shape", [b"(9999999999, 3)", b"(4611686018427387904, 4)", b"(-2, 3)"])
def test_a_header_that_claims_too_much_is_refused(run, relu, tmp_path, shape):
    good = npy_bytes(np.zeros((2, 3), np.float32))
    old = b"(2, 3), }".ljust(len(shape) + 3)
    (tmp_path / "x.npy").write_bytes(good.replace(old, shape + b", }"))
    message = run(relu, tmp_path / "x.npy", status=1)
    assert "has 24 bytes" in message or "not a list of sizes" in message


def test_without_a_file_to_write_it_lists_the_outputs(onnxpress, relu, tmp_path):
    np.savez(tmp_path / "in.npz", np.zeros((5, 3)))
    command = ("run", relu, "--data", tmp_path / "in.npz")
    assert onnxpress(*command).stdout == "y  float32  [5, 3]\n"
    outputs = json.loads(onnxpress(*command, "--json").stdout)["outputs"]
    assert outputs == [{"name": "y", "type": "float32", "shape": [5, 3]}]
    assert "not named as one" in onnxpress(*command, "-o", relu, status=2).stderr
    assert "no texts" in onnxpress(*command, "a text", status=2).stderr
    assert "--labels" in onnxpress(*command, "--labels", "a,b", status=2).stderr


def test_a_converted_folder_runs_on_arrays_under_their_old_names(run, converted, tmp_path):
    name = "bert-text-classification"
    batch = next(iter(tiny.batches(name).values()))
    np.savez(tmp_path / "in.npz", **batch.inputs)
    outputs = run(converted(name, "--rename", "input_ids=ids"), tmp_path / "in.npz")
    assert tiny.relative_error(outputs["logits"], batch.outputs["logits"]) < 1e-4


def test_convert_verifies_on_a_folder_of_arrays(onnxpress, checkpoint, tmp_path):
    name = "bert-token-classification"
    (tmp_path / "data").mkdir()
    batches = list(tiny.batches(name).values())
    for number, batch in enumerate(batches):
        np.savez(tmp_path / f"data/{number}.npz", **batch.inputs)
    out = tmp_path / "out"
    onnxpress("convert", checkpoint(name), "-o", out, "--data", tmp_path / "data")
    found = graphs.entries(out)[graphs.INT8]["verification"]

    def real_logits(file):
        session = graphs.session(out / file)
        rows = [
            graphs.run(session, b.inputs)["logits"][b.inputs["attention_mask"] != 0]
            for b in batches
        ]
        return np.concatenate(rows)

    error = tiny.relative_error(real_logits(graphs.INT8), real_logits(graphs.FP32))
    assert found["samples"] == len(batches)
    assert found["error_percent"] == pytest.approx(100 * error, rel=0.01)
