"""onnxpress.compat, as scripts for ONNX Runtime's and onnxconverter-common's tools call it."""

import enum
import inspect
import re
import tempfile

import numpy as np
import onnx
import pytest
from onnxruntime import quantization as theirs

import foreign
import graphs
from package import SOURCE, built_library, compat, oxp  # noqa: F401

ROWS = {"x": foreign.numbers(8, foreign.WIDTH)}
NAMES = ["/a/MatMul", "relu", "same", "odd, [name]*", "last"]
Type = compat.QuantType


@pytest.fixture
def source(tmp_path):
    body = "a = MatMul(x, u) b = Relu(a) c = Identity(b) d = Gemm(c, v) y = MatMul(d, w)"
    weights = {name: foreign.matrix(48, 48, seed=i) for i, name in enumerate("uvw")}
    path = foreign.layers(tmp_path, body, **weights)
    model = onnx.load(path)
    for node, name in zip(model.graph.node, NAMES):
        node.name = name
    onnx.save(model, path)
    return path


@pytest.fixture
def out(tmp_path, monkeypatch):
    """Also sees that no temporary file is left."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    yield tmp_path / "out.onnx"
    assert list((tmp_path / "temp").iterdir()) == []


class Reader(compat.CalibrationDataReader):
    def __init__(self, count=8, name="x", scale=1):
        self.batches = ({name: scale * foreign.numbers(32, 48, seed=i)} for i in range(count))

    def get_next(self):
        return next(self.batches, None)


def in_float(model):
    model = model if isinstance(model, onnx.ModelProto) else onnx.load(model)
    floats = (t.name for t in model.graph.initializer if t.data_type == onnx.TensorProto.FLOAT)
    return "".join(sorted(set(floats) & set("uvw")))


def parameters(function):
    return [
        (p.name, p.default.name if isinstance(p.default, enum.Enum) else p.default)
        for p in inspect.signature(function).parameters.values()
        if p.kind is p.POSITIONAL_OR_KEYWORD
    ]


def test_signatures_and_enums_are_onnx_runtimes():
    """Its releases add parameters and members at the end, so either side may have more."""
    pairs = [
        [parameters(getattr(side, name)) for side in (compat, theirs)]
        for name in ("quantize_dynamic", "quantize_static", "quant_pre_process")
    ] + [
        [[(m.name, m.value) for m in getattr(side, name)] for side in (compat, theirs)]
        for name in ("QuantType", "QuantFormat", "CalibrationMethod")
    ]
    for ours, usual in pairs:
        assert ours[: len(usual)] == usual[: len(ours)] != []


def test_the_manual_explains_each_option():
    manual = (SOURCE.parent / "docs/python.md").read_text()
    functions = filter(inspect.isfunction, vars(compat).values())
    options = {name for function in functions for name, _ in parameters(function)[2:]}
    assert {name for name in options if f"`{name}`" not in manual} == set()


@pytest.mark.parametrize(
    ("weight_type", "stored", "most"),
    [
        (Type.QInt8, "int8", 0.04),
        (theirs.QuantType.QUInt8, "uint8", 0.04),
        (Type.QInt16, "int16", 1e-3),
        (Type.QUInt4, "uint8", 0.25),
    ],
)
def test_quantize_dynamic(source, out, weight_type, stored, most):
    assert compat.quantize_dynamic(str(source), out, weight_type=weight_type) is None
    assert foreign.stored(out) == [stored] * 3
    assert foreign.error(out, source, ROWS) < most


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"nodes_to_exclude": ["/a/MatMul", "same"]}, "u"),
        ({"nodes_to_exclude": ["odd, [name]*"]}, "v"),
        ({"nodes_to_quantize": ["last"]}, "uv"),
        ({"nodes_to_quantize": NAMES, "nodes_to_exclude": ["last"]}, "w"),
        ({"nodes_to_quantize": [], "nodes_to_exclude": [], "op_types_to_quantize": []}, ""),
        ({"op_types_to_quantize": ["MatMul", "Attention", "Relu"]}, ""),
        ({"op_types_to_quantize": ["Gemm"]}, "uw"),
        ({"extra_options": {"WeightSymmetric": True, "onnxpress": {"exclude": "la*"}}}, "w"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_is_quantised_can_be_chosen(source, out, options, kept):
    compat.quantize_dynamic(source, out, **options)
    assert in_float(out) == kept


def test_names_from_an_export_survive_its_rewriting(out):
    path, inputs = foreign.traced("bert")
    nodes = onnx.load(path).graph.node
    names = [node.name for node in nodes if node.op_type in ("MatMul", "Gemm", "Gather")]
    with pytest.warns(oxp.OnnxpressWarning, match="no float32 weights that can be quantised"):
        compat.quantize_dynamic(path, out, nodes_to_exclude=names)
    assert foreign.error(out, path, inputs) < 1e-5


def test_a_model_in_memory_is_left_as_it_was(source, out, monkeypatch):
    model = onnx.load(source)
    compat.quantize_dynamic(model, out)
    inline = out.read_bytes()
    monkeypatch.setattr(compat._files, "MOST_INLINE_BYTES", 0)
    compat.quantize_dynamic(model, out)
    assert (out.read_bytes(), model) == (inline, onnx.load(source))
    compat.quantize_dynamic(model, out, use_external_data_format=True)
    assert out.with_suffix(".onnx_data").exists()
    assert foreign.error(out, source, ROWS) < 0.04


@pytest.mark.filterwarnings("ignore:.*also verify")
def test_quantize_static_takes_its_ranges_from_the_reader(source, out):
    def input_scale():
        model = onnx.load(out)
        (first,) = (node for node in model.graph.node if "x" in node.input)
        assert first.op_type == "QuantizeLinear"
        return float(graphs.constants(model)[first.input[1]])

    compat.quantize_static(source, out, Reader(), per_channel=True, activation_type=Type.QUInt8)
    assert foreign.error(out, source, ROWS) < 0.05
    usual = input_scale()
    compat.quantize_static(onnx.load(source), out, Reader(scale=4))
    assert input_scale() == pytest.approx(4 * usual)


def test_a_reader_of_one_batch_for_an_awkwardly_named_input(tmp_path, out):
    text = "(float[n, 48] file) => (float[n, 48] y) { y = MatMul(file, w) }"
    path = foreign.write(tmp_path, text, w=foreign.matrix(48, 48))
    with pytest.warns(oxp.OnnxpressWarning, match="both calibrates and verifies"):
        compat.quantize_static(path, out, Reader(1, "file"))
    assert foreign.stored(out) == ["int8"]


def test_a_reader_that_is_spent_or_wrong(source, out):
    with pytest.raises(ValueError, match="gave no batches"):
        compat.quantize_static(source, out, Reader(0))
    with pytest.raises(TypeError, match="quant_format must be a QuantFormat"):
        compat.quantize_static(source, out, Reader(), Type.QInt8)


def test_quant_pre_process(source, out):
    compat.quant_pre_process(input_model_path=source, output_model_path=out, auto_merge=True)
    assert "Identity" not in graphs.operators(out)
    assert foreign.error(out, source, ROWS) < 1e-6


@pytest.mark.parametrize("keep", [False, True])
def test_convert_float_to_float16(source, out, keep):
    model = compat.convert_float_to_float16(onnx.load(source), keep_io_types=keep)
    onnx.save(model, out)
    assert foreign.stored(out) == ["float16"] * 3
    edge = np.float32 if keep else np.float16
    result = graphs.run(out, {"x": ROWS["x"].astype(edge)})
    assert result["y"].dtype == edge
    assert foreign.distance(result, graphs.run(source, ROWS)) < 3e-3
    assert compat.convert_float_to_float16_model_path(source, keep_io_types=keep) == model
    with pytest.raises(ValueError, match="check_fp16_ready"):
        compat.convert_float_to_float16(model)


def test_block_lists_stay_in_float32(source):
    lists = {"op_block_list": ["Gemm", "TopK"], "node_block_list": ["last"]}
    assert in_float(compat.convert_float_to_float16(onnx.load(source), **lists)) == "vw"


@pytest.mark.parametrize(
    ("function", "option", "value"),
    [
        ("quantize_dynamic", "weight_type", Type.QFLOAT8E4M3FN),
        ("quantize_dynamic", "op_types_to_quantize", ["LSTM"]),
        ("quantize_dynamic", "extra_options", {"WeightSymmetric": False}),
        ("quantize_dynamic", "extra_options", {"Unheard": 1}),
        ("quantize_static", "quant_format", compat.QuantFormat.QOperator),
        ("quantize_static", "op_types_to_quantize", ["MatMul", "Relu"]),
        ("quantize_static", "activation_type", Type.QInt16),
        ("quantize_static", "weight_type", Type.QUInt8),
        ("quantize_static", "calibrate_method", compat.CalibrationMethod.Entropy),
        ("quantize_static", "calibration_providers", ["CUDAExecutionProvider"]),
        ("quantize_static", "calibration_cache_path", "ranges.json"),
        ("quantize_static", "extra_options", {"ActivationSymmetric": True}),
        ("quant_pre_process", "skip_optimization", True),
        ("quant_pre_process", "external_data_location", "weights.bin"),
        ("convert_float_to_float16", "max_finite_val", 100),
        ("convert_float_to_float16", "keep_io_types", ["x"]),
    ],
)
def test_an_option_that_cannot_be_honoured_is_named(source, out, function, option, value):
    arguments = {
        "quantize_dynamic": [out],
        "quantize_static": [out, Reader()],
        "quant_pre_process": [out],
        "convert_float_to_float16": [],
    }[function]
    more = {"save_as_external_data": True} if "external" in option else {}
    with pytest.raises(NotImplementedError, match=re.escape(f"cannot honour {option}")):
        getattr(compat, function)(source, *arguments, **{option: value}, **more)
    assert not out.exists()
