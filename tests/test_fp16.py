"""float16. ONNX Runtime computes it in float32 on a CPU and so hides overflow; ONNX's reference
evaluator does not."""

import json

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import foreign
import graphs
import tiny
from foreign import WIDTH, matrix, numbers

FP16 = "onnx/model_fp16.onnx"
X = {"x": numbers(5, WIDTH)}
W = matrix(WIDTH, WIDTH)
LOWEST = float(np.finfo(np.float32).min)


@pytest.fixture
def halve(onnxpress, tmp_path):
    def run(source, *options):
        result = tmp_path / "half.onnx"
        said = onnxpress("quantize", source, "-o", result, "-p", "fp16", "--json", *options)
        return result, json.loads(said.stdout)["files"][0]

    return run


def unpadded(outputs, inputs):
    real = inputs.get("attention_mask", np.ones(0)) != 0
    return {name: v[real] if v.shape[:2] == real.shape else v for name, v in outputs.items()}


def true_error(result, source, inputs):
    """With arithmetic that really has 16 bits."""
    onnx.checker.check_model(result, full_check=True)
    evaluator = ReferenceEvaluator(str(result))
    with np.errstate(all="ignore"):
        outputs = evaluator.run(None, {name: inputs[name] for name in evaluator.input_names})
    actual, expected = dict(zip(evaluator.output_names, outputs)), graphs.run(source, inputs)
    return foreign.distance(unpadded(actual, inputs), unpadded(expected, inputs))


def types_of(path, operator):
    """The types that the nodes of an operator give."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), strict_mode=True).graph
    known = graphs.signature([*graph.value_info, *graph.output])
    return {known[node.output[0]][0] for node in graph.node if node.op_type == operator}


def test_every_float_is_rounded_as_numpy_does(halve, tmp_path):
    halves = np.arange(0x7BFF, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    near = [np.nextafter(ties, np.float32(side)) for side in (0, np.inf)]
    table = np.concatenate([halves[1:], ties, *near]) * np.float32([[1], [-1]])
    text = "(int64[n] ids) => (float[n, k] y) { y = Gather(table, ids) }"
    result, _ = halve(foreign.write(tmp_path, text, table=table), "--quick")
    (stored,) = graphs.constants(onnx.load(result)).values()
    assert stored.tobytes() == table.astype(np.float16).tobytes()


@pytest.mark.parametrize("options", [(), ("--quick",)])
@pytest.mark.parametrize("name", ["bert", "deberta", "wav2vec2"])
def test_traced_models(halve, name, options):
    source, inputs = foreign.traced(name)
    result, _ = halve(source, *options)
    assert foreign.error(result, source, inputs) < 0.005
    assert set(foreign.stored(result)) == {"float16"}
    assert types_of(result, "Softmax") == {"float16"}
    assert all(np.isfinite(array).all() for array in graphs.constants(onnx.load(result)).values())


@pytest.mark.parametrize(
    "name",
    [
        *("bert-fill-mask", "deberta-v2-question-answering", "modernbert-fill-mask"),
        *("sentence-mean", "albert-text-classification"),
    ],
)
def test_converted_models_are_close_to_transformers(onnxpress, checkpoint, tmp_path, name):
    onnxpress("convert", checkpoint(name), "-o", tmp_path, "-p", "fp32,fp16")
    onnx.checker.check_model(tmp_path / FP16, full_check=True)
    assert graphs.entries(tmp_path)[FP16]["status"] == "verified"
    assert 0 < graphs.error_of(tmp_path / FP16, name) < 0.005
    assert types_of(tmp_path / FP16, "MatMul") == {"float16"}
    inputs = tiny.batches(name)["pairs"].inputs
    assert true_error(tmp_path / FP16, tmp_path / graphs.FP32, inputs) < 0.02


@pytest.mark.parametrize(
    "masking",
    [
        "k = Cast<to=1>(mask)\n d = Sub(one, k)\n p = Mul(d, lowest)\n m = Add(h, p)",
        "k = Cast<to=9>(mask)\n m = Where(k, h, lowest)",
        f"k = Cast<to=9>(mask)\n s = Shape(h)\n f = ConstantOfShape<value=float[1] {{{LOWEST}}}>(s)"
        "\n m = Where(k, h, f)",
    ],
)
@pytest.mark.parametrize("options", [(), ("--quick",)])
def test_masks_stay_finite_and_do_not_drag_in_float32(halve, tmp_path, masking, options):
    ports = f"(float[n, {WIDTH}] x, int64[n, {WIDTH}] mask) => (float[n, {WIDTH}] y)"
    text = f"{ports} {{ h = MatMul(x, w)\n {masking}\n y = Softmax(m) }}"
    source = foreign.write(tmp_path, text, w=W, one=1.0, lowest=LOWEST)
    inputs = {**X, "mask": (np.arange(WIDTH) < np.array([[48], [40], [9], [1], [2]])).astype(int)}
    np.savez(tmp_path / "in.npz", **inputs)
    result, _ = halve(source, *(options or ("--data", tmp_path / "in.npz")))
    assert true_error(result, source, inputs) < 0.005
    assert types_of(result, "Softmax") == {"float16"}


SUSPECTS = {
    "squares": "s = Pow(h, two)\n v = ReduceMean<axes=[1]>(s)\n d = Sqrt(v)\n u = Div(h, d)",
    "inverse": "s = Mul(h, h)\n v = ReduceMean<axes=[1]>(s)\n d = Sqrt(v)\n r = Reciprocal(d)"
    "\n u = Mul(h, r)",
    "sums": "a = Abs(h)\n m = Mul(a, ten)\n s = ReduceSum(m, last)\n u = Div(h, s)",
    "exponents": "t = Div(h, fifty)\n e = Exp(t)\n s = ReduceSum(e, last)\n u = Div(e, s)",
    "norm": "u = LayerNormalization(h, gain)",
    "epsilon": "z = Sub(h, h)\n d = Add(z, tiny)\n q = Div(z, d)\n t = Tanh(h)\n u = Add(q, t)",
    "huge": "m = Mul(h, huge)\n a = Abs(m)\n d = ReduceMax<axes=[1]>(a)\n u = Div(m, d)",
}


@pytest.mark.parametrize("options", [(), ("--quick",)])
@pytest.mark.parametrize("name", SUSPECTS)
def test_the_usual_suspects_stay_in_float32(halve, tmp_path, name, options):
    body = f"h = MatMul(x, w)\n {SUSPECTS[name]}\n y = MatMul(u, v2)"
    scalars = {"two": 2.0, "ten": 10.0, "fifty": 50.0, "tiny": 1e-12, "huge": 1e9}
    weights = {"w": W * 300, "v2": W, "gain": np.ones(WIDTH, np.float32), "last": [1]}
    source = foreign.layers(tmp_path, body, **scalars, **weights)
    result, _ = halve(source, *options)
    assert true_error(result, source, X) < 0.02
    assert foreign.stored(result) == ["float16"] * 2
    assert "float16" in types_of(result, "MatMul")


@pytest.mark.parametrize("gain", [3e3, 1e-3])
def test_recorded_ranges_find_what_no_rule_suspects(halve, tmp_path, gain):
    body = "a = MatMul(x, w)\n b = MatMul(a, w)\n c = MatMul(b, v)\n y = MatMul(c, v)"
    gain = np.float32(gain)
    source = foreign.layers(tmp_path, body, w=W * gain, v=W / gain)
    assert not true_error(halve(source, "--no-calibrate")[0], source, X) < 0.01
    result, entry = halve(source)
    assert true_error(result, source, X) < 0.005
    assert {"b", "c"} <= set(entry["kept_in_float"])


def test_positions_keep_their_precision(halve, tmp_path):
    """Above 2,048, float16 has no odd numbers."""
    body = "f = Cast<to=1>(at)\n a = Mul(f, rates)\n s = Sin(a)\n h = Mul(x, s)\n y = MatMul(h, w)"
    text = f"(float[n, {WIDTH}] x, int64[n, 1] at) => (float[n, {WIDTH}] y) {{ {body} }}"
    source = foreign.write(tmp_path, text, w=W, rates=numbers(WIDTH))
    inputs = {**X, "at": np.arange(7001, 7006)[:, None]}
    assert true_error(halve(source, "--quick")[0], source, inputs) < 0.005


def test_float16_at_the_edges(halve, tmp_path):
    ports = f"(float[n, {WIDTH}] x) => (float[n, {WIDTH}] y, int64[n, 1] best, float[n, {WIDTH}] h)"
    text = f"{ports} {{ h = MatMul(x, w)\n y = Relu(h)\n best = ArgMax<axis=1>(y) }}"
    source = foreign.write(tmp_path, text, w=W)
    result, entry = halve(source, "--fp16-io")
    onnx.checker.check_model(result, full_check=True)
    types = [(port["name"], port["type"]) for port in entry["inputs"] + entry["outputs"]]
    assert types == [("x", "float16"), ("y", "float16"), ("best", "int64"), ("h", "float16")]
    assert "Cast" not in graphs.operators(result)
    outputs = graphs.run(result, {"x": X["x"].astype(np.float16)})
    assert foreign.distance(outputs, graphs.run(source, X)) < 0.005


def test_a_converted_folder_with_float16_edges_runs(onnxpress, checkpoint, tmp_path):
    source = checkpoint("bert-text-classification")
    onnxpress("convert", source, "-o", tmp_path, "-p", "fp32,fp16", "--fp16-io")
    assert graphs.entries(tmp_path)[FP16]["outputs"][0]["type"] == "float16"
    whole, half = (
        json.loads(onnxpress("run", tmp_path, "-p", name, "--json", "a film").stdout)
        for name in ("fp32", "fp16")
    )
    assert half["label"] == whole["label"]
    assert half["score"] == pytest.approx(whole["score"], abs=0.01)


def test_excluded_modules_keep_their_weights(halve, tmp_path):
    source = foreign.layers(tmp_path, "h = MatMul(x, w)\n y = MatMul(h, v)", w=W, v=W.T + 1)
    result, entry = halve(source, "--exclude", "h", "--quick")
    assert foreign.stored(result) == ["float16", "float32"]
    assert entry["kept_in_float"] == {"h": "excluded"}
