"""Whole models from torch.export archives, against what PyTorch computed."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import exported
import graphs
import tiny

FP16 = "onnx/model_fp16.onnx"
FLOAT_NOISE = 1e-5
LEAST_QUANTISED = 32 * 32


def worst_error(path, name, *, with_padding):
    """Over all outputs and sets."""
    session, errors = graphs.session(path), []
    for recorded in exported.sets(name):
        feed = recorded.feed(session)
        mask = None if with_padding else feed.get("attention_mask")
        for actual, expected in zip(session.run(None, feed), recorded.outputs, strict=True):
            errors.append(tiny.relative_error(actual, expected, mask))
    return max(errors)


def elements(path, *types):
    tensors = onnx.load(path).graph.initializer
    return sum(int(np.prod(tensor.dims)) for tensor in tensors if tensor.data_type in types)


@pytest.mark.parametrize(("name", "form"), exported.each_form(exported.MODELS))
def test_it_agrees_with_pytorch_in_each_precision(onnxpress, tmp_path, name, form):
    out = tmp_path / "out"
    archive = exported.write(name, form, tmp_path)
    onnxpress("convert", archive, "-o", out, "-p", "fp32,int8,fp16")
    entries = graphs.entries(out)
    for file, most in ((graphs.FP32, FLOAT_NOISE), (FP16, 0.005), (graphs.INT8, 0.05)):
        onnx.checker.check_model(out / file, full_check=True)
        assert entries[file]["status"] == "verified"
        assert worst_error(out / file, name, with_padding=file == graphs.FP32) < most, file

    weights = elements(out / graphs.FP32, TensorProto.FLOAT)
    assert elements(out / FP16, TensorProto.FLOAT16) > 0.8 * weights
    assert elements(out / graphs.INT8, TensorProto.INT8, TensorProto.UINT8) >= LEAST_QUANTISED
    assert graphs.operators(out / graphs.INT8)["MatMulInteger"]


@pytest.mark.parametrize("name", exported.MODELS)
def test_the_other_sets_have_other_batch_sizes(name):
    example, *others = (len(recorded.inputs[0]) for recorded in exported.sets(name))
    assert min(others) == 1 < example < max(others)
