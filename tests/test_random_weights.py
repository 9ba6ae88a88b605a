"""Whatever a weight looks like, it is stored as the nearest code."""

import numpy as np
import onnx
import pytest

import graphs
import optimizing
from graphs import decode_blocks, halves

GRAPH = """(float[n, {rows}] x, int64[n] ids) => (float[n, {columns}] y, float[n, {columns}] z)
    {{y = MatMul(x, matrix) z = Gather(table, ids)}}"""


def random_weights(random, shape):
    """Rows and columns of very different sizes, with outliers, zeros and runs of one sign."""
    weights = random.standard_t(random.choice([2, 30]), shape)
    weights += random.choice([0, 0, 5, -5])
    axis = random.integers(2)
    weights *= 10.0 ** random.uniform(-12, 12, (shape[0], 1) if axis else shape[1])
    weights[random.random(shape) < random.choice([0, 0.9])] = 0
    weights[random.integers(shape[0])] = weights[:, random.integers(shape[1])] = 0
    return weights.astype(np.float32)


def quantized(onnxpress, folder, precision):
    """Yields each weight's name, its floats, and the constants of the file."""
    for seed in range(8):
        random = np.random.default_rng(seed)
        rows, columns = random.integers(32, 150, 2)
        floats = {name: random_weights(random, (rows, columns)) for name in ("matrix", "table")}
        text = GRAPH.format(rows=rows, columns=columns)
        onnx.save(optimizing.parse(text, **floats), folder / "in.onnx")
        onnxpress(
            "quantize", folder / "in.onnx", "-o", folder / "out.onnx", "-p", precision, "--quick"
        )
        stored = graphs.constants(onnx.load(folder / "out.onnx"))
        yield from ((name, weights, stored) for name, weights in floats.items())


@pytest.mark.parametrize("precision", ["int8", "uint8", "int16", "uint16"])
def test_a_weight_is_within_half_a_step(onnxpress, tmp_path, precision):
    for name, weights, stored in quantized(onnxpress, tmp_path, precision):
        codes, steps = stored[f"{name}.{precision}"], stored[f"{name}.scale"].astype(float)
        steps = steps.reshape((-1, 1) if name == "table" else -1)
        zero = np.iinfo(codes.dtype).max // 2 + 1 if precision.startswith("u") else 0
        # The quotient is rounded to float32 first, which shows at 16 bits.
        allowed = steps / 2 + np.abs(weights) * 2.0**-22
        assert (np.abs((codes.astype(int) - zero) * steps - weights) <= allowed).all(), name


@pytest.mark.parametrize("precision", ["int4", "uint4"])
def test_four_bits_are_within_half_a_step_or_at_an_end(onnxpress, tmp_path, precision):
    """A block's scale is chosen for the least error in all, so it may cut an outlier short."""
    for name, weights, stored in quantized(onnxpress, tmp_path, precision):
        rows = weights if name == "table" else weights.T
        width = rows.shape[1]
        codes = halves(stored[f"{name}.{precision}"]).reshape(len(rows), -1)[:, :width]
        steps = np.repeat(stored[f"{name}.scale"].reshape(len(rows), -1), 32, 1)[:, :width]
        excess = (rows - decode_blocks(stored, name, precision, width)) * np.sign(steps)
        half = np.abs(steps) * 0.5001
        assert ((excess <= half) | (codes == 15)).all(), name
        assert ((excess >= -half) | (codes == 0)).all(), name
        assert not rows[steps == 0].any()
