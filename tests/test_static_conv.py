"""`static` on convolutions. Kernels are read from the graph that ONNX Runtime optimised."""

import json

import numpy as np
import onnx
import pytest

import graphs
import optimizing
from optimizing import normal

PADDED = "Conv<pads=[1,1,1,1]>"
RESIDUAL = f"""(float[n, 32, 12, 12] x) => (float[n, 32, 1, 1] y) {{
    [first] a = {PADDED}(x, w0, b) r = Relu(a)
    p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)
    [second] c = {PADDED}(p, w1, b) s = Relu(c)
    [third] d = {PADDED}(s, w2) e = Add(d, p) t = Relu(e)
    [last] f = {PADDED}(t, w3, b) y = GlobalAveragePool(f) }}"""


def filters(*shape, seed=0):
    return normal(*shape, seed=seed) / np.float32(np.prod(shape[1:]) ** 0.5)


def residual_weights():
    return {"b": normal(32) / 4, **{f"w{i}": filters(32, 32, 3, 3, seed=i) for i in range(4)}}


class Result:
    def __init__(self, source, path, entry, x):
        self.path, self.entry = path, entry
        onnx.checker.check_model(path, full_check=True)
        fused = path.with_name("fused.onnx")
        self.y = graphs.run(graphs.session(path, fused), {"x": x})["y"]
        self.kernels = graphs.operators(fused)
        expected = graphs.run(source, {"x": x})["y"]
        self.error = np.linalg.norm(self.y - expected) / np.linalg.norm(expected)


@pytest.fixture
def quantize(onnxpress, tmp_path):
    def run(text, shape, constants, *options, x=None, precision="static"):
        source, path, samples = tmp_path / "in.onnx", tmp_path / "out.onnx", tmp_path / "samples"
        onnx.save(optimizing.parse(text, **constants), source)
        x = normal(16, *shape) if x is None else x
        samples.mkdir(exist_ok=True)
        for number, sample in enumerate(x):
            np.savez(samples / f"{number:02}.npz", x=sample[None])
        options = ("-p", precision, "--calibration", samples, "--json", *options)
        report = json.loads(onnxpress("quantize", source, "-o", path, *options).stdout)
        return Result(source, path, report["files"][0], x)

    return run


def one_layer(conv, shape):
    free = ", ".join("?" * len(shape))
    return f"(float[n, {str(shape)[1:-1]}] x) => (float[n, {free}] y) {{ y = {conv} }}"


def test_a_residual_network_stays_in_integers(quantize):
    result = quantize(RESIDUAL, (32, 12, 12), residual_weights())
    wanted = {"QLinearConv": 4, "QLinearAdd": 1, "QuantizeLinear": 1, "DequantizeLinear": 1}
    assert {op: result.kernels[op] for op in wanted} == wanted
    assert result.kernels["Relu"] == 0 and result.kernels["Transpose"] <= 2
    assert result.error < 0.03


@pytest.mark.parametrize(
    ("options", "count"), [(("--exclude", "*second*"), 3), (("--op-types", "MatMul"), 0)]
)
def test_the_runtime_does_not_round_what_was_left_in_float(quantize, options, count):
    result = quantize(RESIDUAL, (32, 12, 12), residual_weights(), *options)
    assert result.kernels["QLinearConv"] == count
    assert len(result.entry["kept_in_float"]) == 4 - count


def test_repair_raises_a_convolution(quantize):
    x = normal(16, 32, 12, 12)
    x[:, 0] *= 60
    weights = residual_weights()
    weights["w0"][:, 0] = 0
    result = quantize(RESIDUAL, None, weights, "--max-error", "4", x=x)
    assert result.kernels["QLinearConv"] in (2, 3)
    assert result.error < 0.04


@pytest.mark.parametrize(
    ("conv", "shape", "w", "integer"),
    [
        ("Conv<strides=[2]>(x, w)", (64, 30), (64, 64, 3), True),
        ("Conv<group=2>(x, w)", (64, 6, 6), (64, 32, 3, 3), True),
        ("Conv(x, w)", (33, 6, 6), (35, 33, 3, 3), True),
        ("Conv<group=8>(x, w)", (64, 6, 6), (64, 8, 3, 3), False),
        ("Conv<group=32>(x, w)", (32, 9, 9), (32, 1, 7, 7), False),
        ("Conv(x, w)", (3, 9, 9), (64, 3, 7, 7), False),
    ],
)
def test_kinds_and_the_pair_rule(quantize, conv, shape, w, integer):
    """Inputs near the top of their range and weights of one sign would saturate most pairs."""
    x = np.random.default_rng(0).uniform(0.8, 1, (64, *shape)).astype(np.float32)
    weights = np.random.default_rng(1).uniform(0.2, 1, w).astype(np.float32)
    result = quantize(one_layer(conv, shape), shape, {"w": weights}, "--no-verify", x=x)
    assert result.kernels["QLinearConv"] == integer
    assert result.error < 0.005
    if integer:
        codes = graphs.constants(onnx.load(result.path))["w.int8"].astype(int)
        as_read = np.moveaxis(codes, 1, -1).reshape(len(codes), -1)
        assert 120 < abs(as_read[:, :-1:2] + as_read[:, 1::2]).max() <= 128


def test_the_kernel_pairs_channels_not_taps(quantize):
    """Neighbouring taps add up to 254 here, and the kernel is still exact."""
    weights = np.ones((32, 32, 3, 3), np.float32)
    weights[:, 1::2] = -0.5
    x = np.random.default_rng(0).uniform(0.8, 1, (64, 32, 5, 5)).astype(np.float32)
    result = quantize(one_layer("Conv(x, w)", (32, 5, 5)), None, {"w": weights}, x=x)
    assert graphs.constants(onnx.load(result.path))["w.int8"][:, ::2].min() >= 126
    assert result.kernels["QLinearConv"] == 1 and result.error < 0.005


def test_a_convolution_along_tokens_stays_in_float(quantize):
    text = """(int64[n, 20] x) => (float[n, 64, 18] y) {
        e = Gather(table, x) t = Transpose<perm=[0,2,1]>(e) y = Conv(t, w) }"""
    x = np.random.default_rng(0).integers(0, 50, (8, 20))
    result = quantize(text, None, {"table": normal(50, 64), "w": filters(64, 64, 3)}, x=x)
    assert (result.kernels["Conv"], result.kernels["QuantizeLinear"]) == (1, 0)


def test_a_bias_beside_tiny_weights_fits(quantize):
    weights = filters(32, 32, 3, 3)
    weights[:8] *= 1e-12
    weights[8:12] = 0
    text = one_layer("Conv(x, w, b)", (32, 5, 5))
    result = quantize(text, (32, 5, 5), {"w": weights, "b": normal(32) * 2})
    assert result.kernels["QLinearConv"] == 1 and result.error < 0.03


def test_depthwise_between_pointwise_with_relu6(quantize):
    text = """(float[n, 16, 8, 8] x) => (float[n, 16, 8, 8] y) {
        a = Conv(x, up) r = Clip(a, zero, six)
        c = Conv<group=96, pads=[1,1,1,1]>(r, each) s = Clip(c, zero, six) y = Conv(s, down) }"""
    weights = {"up": filters(96, 16, 1, 1) * 3, "each": abs(filters(96, 1, 3, 3))}
    weights |= {"down": filters(16, 96, 1, 1), "zero": np.float32(0), "six": np.float32(6)}
    result = quantize(text, (16, 8, 8), weights)
    assert (result.kernels["QLinearConv"], result.kernels["Clip"]) == (3, 0)
    assert result.error < 0.03


@pytest.mark.parametrize("precision", ["static", "int8"])
def test_uneven_channels_are_evened_out(quantize, precision):
    weights = residual_weights()
    sizes = np.exp(normal(32)).astype(np.float32)
    sizes[0] = 100
    weights["w2"] /= sizes[:, None, None]
    weights["w1"] *= sizes[:, None, None, None]
    weights["b1"] = weights["b"] * sizes
    text = RESIDUAL.replace("w1, b", "w1, b1")
    assert quantize(text, (32, 12, 12), weights, "--no-verify", precision=precision).error < 0.03
