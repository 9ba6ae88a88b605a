"""Calibration: smoothing, static ranges, and which samples they come from."""

import json

import numpy as np
import onnx
import pytest

import foreign
import graphs
import outliers
import tiny
from foreign import WIDTH, matrix, numbers
from graphs import INT8

TAGGER = "bert-token-classification"
STATIC = "onnx/model_static.onnx"
INTEGER_KERNELS = ("MatMulIntegerToFloat", "QLinearMatMul", "QGemm", "MatMulInteger")
TEXTS = [f"the old bridge {'by the river ' * (i % 5)}{i}" for i in range(12)]


@pytest.fixture
def quantize(onnxpress, tmp_path):
    """Calibrates on the arrays given, and gives the new file and its entry in the report."""

    def run(source, arrays, *options):
        np.savez(tmp_path / "fit.npz", **arrays)
        result = tmp_path / "result.onnx"
        words = ("-o", result, "--json", "--no-verify", "--calibration", tmp_path / "fit.npz")
        report = json.loads(onnxpress("quantize", source, *words, *options).stdout)
        return result, report["files"][0]

    return run


@pytest.mark.parametrize("factor", [100, 1000])
@pytest.mark.parametrize("place", outliers.PLACES)
@pytest.mark.parametrize("family", ["bert", "deberta-v2", "mobilebert"])
def test_outlier_channels_do_no_harm(onnxpress, tmp_path, family, place, factor):
    name = f"{family}-question-answering"
    source = tiny.write(name, tmp_path / "source", edit=outliers.scale_up(place, factor))
    onnxpress("convert", source, "-o", tmp_path / "plain", "--quick")
    onnxpress("convert", source, "-o", source, "-p", "int8,static,int4", "--no-verify")
    inputs = tiny.batches(name)["pairs"].inputs
    expected = graphs.run(tmp_path / "plain" / graphs.FP32, inputs)["start_logits"]

    def error(path):
        actual = graphs.run(path, inputs)["start_logits"]
        return tiny.relative_error(actual, expected, inputs["attention_mask"])

    assert error(source / INT8) < min(0.07, error(tmp_path / "plain" / INT8) / 2)
    assert error(source / STATIC) < 0.12
    assert error(source / "onnx/model_int4.onnx") < 0.6


@pytest.mark.parametrize(
    "name",
    [
        *(TAGGER, "bert-fill-mask", "albert-fill-mask", "modernbert-fill-mask", "sentence-mean"),
        *("deberta-v2-xlarge", "distilbert-text-classification", "roberta-multiple-choice"),
    ],
)
def test_calibrated_files_are_close_to_transformers(onnxpress, checkpoint, tmp_path, name):
    onnxpress("convert", checkpoint(name), "-o", tmp_path, "-p", "uint8,static", "--opset", "14")
    for file, limit in (("onnx/model_uint8.onnx", 0.06), (STATIC, 0.1)):
        onnx.checker.check_model(tmp_path / file, full_check=True)
        assert graphs.error_of(tmp_path / file, name) < limit
        assert graphs.entries(tmp_path)[file]["calibration"]["data"] == "built-in samples"


UNEVEN = np.float32(np.where(np.arange(WIDTH) % 16 == 3, 300, 1))


@pytest.mark.parametrize(
    ("making", "is_free"),
    [
        ("h = LayerNormalization(x, uneven, b)", True),
        ("g = Mul(uneven, x)\n h = Add(b, g)", True),
        ("g = Gemm<transB=1>(x, spread, b)\n h = Relu(g)", True),
        ("g = Mul(x, uneven)\n h = Abs(g)", False),
        ("h = Mul(x, uneven)", False),  # The sum below reads it too.
    ],
)
def test_factors_go_into_earlier_weights_where_that_is_exact(quantize, tmp_path, making, is_free):
    last = "s = Div(h, uneven)\n y = Add(p, s)" if making.startswith("h = Mul") else "y = Neg(p)"
    weights = {"w": matrix(WIDTH, WIDTH) / UNEVEN[:, None], "b": numbers(WIDTH)}
    spread = matrix(WIDTH, WIDTH, seed=3) * UNEVEN[:, None]
    body = f"{making}\n p = MatMul(h, w)\n {last}"
    source = foreign.layers(tmp_path, body, uneven=UNEVEN, spread=spread, **weights)
    result, _ = quantize(source, {"x": numbers(200, WIDTH)})
    assert foreign.error(result, source, {"x": numbers(9, WIDTH)}) < 0.03
    assert ("w.smoothing" not in graphs.constants(onnx.load(result))) == is_free


@pytest.mark.parametrize(("loud", "mean"), [(np.sqrt(UNEVEN), 0), (1, 4)])
def test_four_bits_spare_loud_channels_and_the_mean(quantize, onnxpress, tmp_path, loud, mean):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=matrix(WIDTH, WIDTH))
    result, _ = quantize(source, {"x": numbers(200, WIDTH) * loud + mean}, "-p", "int4")
    onnxpress("quantize", source, "-o", tmp_path / "plain.onnx", "-p", "int4", "--quick")
    inputs = {"x": numbers(50, WIDTH) * loud + mean}
    plain = foreign.error(tmp_path / "plain.onnx", source, inputs)
    assert foreign.error(result, source, inputs) < 0.6 * plain


def test_a_few_sparse_rows_do_not_decide_the_smoothing(quantize, tmp_path):
    source = foreign.layers(tmp_path, "h = Relu(x)\n y = MatMul(h, w)", w=matrix(WIDTH, WIDTH))
    rows = numbers(WIDTH, WIDTH) + 300 * np.eye(WIDTH, dtype=np.float32)
    result, _ = quantize(source, {"x": rows[:4]}, "--no-verify")
    assert foreign.error(result, source, {"x": rows[4:]}) < 0.02


@pytest.mark.parametrize("precision", ["int4", "uint4"])
def test_four_bits_cancel_errors_where_the_inputs_lie(quantize, onnxpress, tmp_path, precision):
    """No channel is louder than another, so only their correlation can be of use."""
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=matrix(WIDTH, WIDTH))
    signs = np.sign(numbers(4, WIDTH, seed=5))

    def inputs(count, seed):
        return {"x": numbers(count, 4, seed=seed) @ signs + 0.1 * numbers(count, WIDTH, seed=seed)}

    result, _ = quantize(source, inputs(200, 1), "-p", precision)
    onnxpress("quantize", source, "-o", tmp_path / "plain.onnx", "-p", precision, "--quick")
    plain = foreign.error(tmp_path / "plain.onnx", source, inputs(50, 2))
    assert foreign.error(result, source, inputs(50, 2)) < 0.6 * plain


@pytest.mark.parametrize("precision", ["int8", "static", "int4"])
def test_a_layers_error_is_predicted_within_half(quantize, tmp_path, precision):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=matrix(WIDTH, WIDTH))
    result, entry = quantize(source, {"x": numbers(200, WIDTH)}, "-p", precision)
    measured = 100 * foreign.error(result, source, {"x": numbers(99, WIDTH)})
    assert entry["layers"][0]["error_percent"] == pytest.approx(measured, rel=0.5)


def static_range(path):
    model = onnx.load(path)
    (node,) = (n for n in model.graph.node if n.op_type == "QuantizeLinear")
    step, zero = (float(graphs.constants(model)[name]) for name in node.input[1:])
    return -zero * step, (255 - zero) * step


def test_the_three_ways_to_a_range(quantize, tmp_path):
    """Signs for weights and a shuffled column for each channel leave nothing to smooth."""
    rng = np.random.default_rng(0)
    column = np.sort(rng.laplace(0, 1, 400_000)).astype(np.float32)
    column[0], column[-1] = -15, 30
    x = np.stack([rng.permutation(column) for _ in range(32)], 1)
    text = "(float[n, 32] x) => (float[n, 32] y) { y = MatMul(x, w) }"
    source = foreign.write(tmp_path, text, w=np.sign(matrix(32, 32)))
    found = {
        method: static_range(
            quantize(source, {"x": x}, "-p", "static", "--calibration-method", method)[0]
        )
        for method in ("min-max", "percentile", "least-error")
    }
    assert found["min-max"] == pytest.approx((-15, 30), abs=0.1)
    assert found["percentile"] == pytest.approx(np.quantile(x, [1e-5, 1 - 1e-5]), abs=0.4)

    def loss(low, high):
        step = (high - low) / 255
        return np.mean((np.clip(np.round(column / step) * step, low, high) - column) ** 2)

    assert loss(*found["least-error"]) < 1.01 * min(loss(*ends) for ends in found.values())


def test_padded_positions_do_not_enter_the_ranges(quantize, tmp_path):
    ports = f"(float[n, s, {WIDTH}] x, int64[n, s] attention_mask) => (float[n, s, {WIDTH}] y)"
    source = foreign.write(tmp_path, f"{ports} {{ y = MatMul(x, w) }}", w=matrix(WIDTH, WIDTH))
    mask = np.int64(np.arange(512) < np.arange(5, 11)[:, None])
    x = np.where(mask[..., None], numbers(6, 512, WIDTH), np.float32(1e4))
    result, _ = quantize(source, {"x": x, "attention_mask": mask}, "-p", "static")
    assert np.abs(static_range(result)).max() < 6


@pytest.mark.parametrize("fixed", [(), ("--fix", "batch_size=1,sequence_length=64")])
def test_static_quantises_only_what_products_read(onnxpress, checkpoint, tmp_path, fixed):
    (tmp_path / "six.txt").write_text("\n".join(TEXTS[:6]))
    options = ("-p", "static", "--calibration", tmp_path / "six.txt", *fixed)
    onnxpress("convert", checkpoint(TAGGER), "-o", tmp_path, *options)
    nodes = onnx.load(tmp_path / STATIC).graph.node
    decoded = {n.output[0] for n in nodes if n.op_type == "DequantizeLinear"}
    assert {n.op_type for n in nodes if decoded & set(n.input)} == {"MatMul"}
    graphs.session(tmp_path / STATIC, optimized_path=tmp_path / "optimized.onnx")
    kernels = graphs.operators(tmp_path / "optimized.onnx")
    assert sum(kernels[name] for name in INTEGER_KERNELS) >= 2 / 3 * 4 * tiny.LAYERS
    assert "DequantizeLinear" not in kernels


def test_static_keeps_a_large_bias_on_a_faint_column(quantize, tmp_path):
    w, b = matrix(WIDTH, WIDTH), numbers(WIDTH)
    w[:, 0], b[0] = w[:, 0] * 1e-8, 9
    source = foreign.layers(tmp_path, "y = Gemm(x, w, b)", w=w, b=b)
    result, _ = quantize(source, {"x": numbers(99, WIDTH)}, "-p", "static")
    assert foreign.error(result, source, {"x": numbers(7, WIDTH)}) < 0.02
    graphs.session(result, optimized_path=tmp_path / "optimized.onnx")
    assert set(graphs.operators(tmp_path / "optimized.onnx")) & set(INTEGER_KERNELS)


@pytest.mark.parametrize("name", ["bert", "deberta", "wav2vec2"])
def test_static_for_traced_models(quantize, name):
    source, inputs = foreign.traced(name)
    result, _ = quantize(source, inputs, "-p", "static")
    assert foreign.error(result, source, inputs) < 0.1
    assert graphs.operators(result)["QuantizeLinear"] > 4


def test_weights_that_the_optimiser_made_are_calibrated(quantize, tmp_path):
    """They come after all the values that it removed."""
    idle = "".join(f"h{i + 1} = Identity(h{i})\n" for i in range(99))
    body = f"h0 = Relu(x)\n {idle} t = Transpose(w)\n y = MatMul(h99, t)"
    source = foreign.layers(tmp_path, body, w=matrix(WIDTH, WIDTH))
    _, entry = quantize(source, {"x": numbers(99, WIDTH)})
    assert 0 < entry["layers"][0]["error_percent"] < 2


def test_real_arrays_are_held_out_in_place_of_seeded_ones(onnxpress, tmp_path):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=matrix(WIDTH, WIDTH))
    (tmp_path / "real").mkdir()
    for i in range(8):
        np.savez(tmp_path / f"real/{i}.npz", x=np.abs(numbers(20, WIDTH, seed=i)) / 50)
    words = ("-o", tmp_path / "q.onnx", "-p", "static", "--calibration", tmp_path / "real")
    entry = json.loads(onnxpress("quantize", source, *words, "--json").stdout)["files"][0]
    assert (entry["verification"]["samples"], entry["calibration"]["samples"]) == (3, 5)
    assert not entry["verification"]["synthetic"]


def test_ranges_from_synthetic_inputs_come_with_a_warning(onnxpress, tmp_path):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=matrix(WIDTH, WIDTH))
    said = onnxpress("quantize", source, "-o", tmp_path / "q.onnx", "-p", "static").stderr
    assert "come from synthetic inputs" in said


@pytest.mark.parametrize(
    ("fitted", "counts", "said"),
    [(TEXTS[:6], (3, 3), "half do each"), (TEXTS[3:], (6, 6), "only the other 6 calibrate")],
)
def test_no_sample_both_calibrates_and_verifies(
    onnxpress, checkpoint, tmp_path, fitted, counts, said
):
    (tmp_path / "data.txt").write_text("\n".join(TEXTS[:6]))
    (tmp_path / "fit.txt").write_text("\n".join(fitted))
    files = ("--data", tmp_path / "data.txt", "--calibration", tmp_path / "fit.txt")
    assert said in onnxpress("convert", checkpoint(TAGGER), "-o", tmp_path, *files).stderr
    entry = graphs.entries(tmp_path)[INT8]
    assert (entry["verification"]["samples"], entry["calibration"]["samples"]) == counts


def test_no_calibrate_gives_the_files_of_quick(onnxpress, checkpoint, converted, tmp_path):
    onnxpress("convert", checkpoint(TAGGER), "-o", tmp_path, "--no-calibrate")
    assert (tmp_path / INT8).read_bytes() == (converted(TAGGER) / INT8).read_bytes()
    assert graphs.entries(tmp_path)[INT8]["calibration"] is None


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("-p", "static", "--quick"), "has to run the model"),
        (("-p", "auto", "--no-calibrate"), "has to run the model"),
        (("--calibration", "a.txt", "--quick"), "leave it out"),
        (("--calibration-method", "entropy"), "least-error, min-max"),
    ],
)
def test_wrong_usage(onnxpress, checkpoint, tmp_path, words, said):
    assert said in onnxpress("convert", checkpoint(TAGGER), "-o", tmp_path, *words, status=2).stderr
