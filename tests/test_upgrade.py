"""`--opset` keeps the meaning. The judge is ONNX Runtime, running the original at its own opset."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import graphs

SHAPE = (2, 4, 5, 6)
REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")


def floats(*shape):
    return np.random.default_rng(shape).uniform(0.1, 2, shape).astype(np.float32)


def vector(*items):
    return np.array(items, np.float32)


class Fed:
    """An operand that is an input of the graph, where a plain array is a constant."""

    def __init__(self, array):
        self.array = array


X = Fed(floats(*SHAPE))


def step(op, *operands, outputs=1, **attributes):
    return op, operands, outputs, attributes


def model_of(opset, steps, nested=False):
    """The steps side by side, or nested in both branches of an If, and the inputs to feed."""
    nodes, constants, feed, results = [], [], {}, []
    for at, (op, operands, outputs, attributes) in enumerate(steps):
        names = [f"in{at}_{i}" for i in range(len(operands))]
        for name, operand in zip(names, operands):
            if isinstance(operand, Fed):
                feed[name] = operand.array
            else:
                constants.append(numpy_helper.from_array(operand, name))
        made = [f"{op}{at}_{i}" for i in range(outputs)]
        nodes.append(helper.make_node(op, names, made, **attributes))
        results += made
    if nested:
        branch = helper.make_graph(nodes, "branch", [], [untyped(name) for name in results])
        results = [f"if_{name}" for name in results]
        nodes = [helper.make_node("If", ["flag"], results, then_branch=branch, else_branch=branch)]
        feed["flag"] = np.array(True)
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feed.items()
    ]
    graph = helper.make_graph(nodes, "g", inputs, [untyped(name) for name in results], constants)
    imports = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=imports, ir_version=4), feed


def untyped(name):
    return onnx.ValueInfoProto(name=name)


def declare_outputs(model, arrays):
    for output, array in zip(model.graph.output, arrays):
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        output.type.CopyFrom(helper.make_tensor_type_proto(element, array.shape))


def upgraded(onnxpress, tmp_path, model, opset, status=0):
    source, target = tmp_path / "old.onnx", tmp_path / "new.onnx"
    onnx.save(model, source)
    result = onnxpress("optimize", source, "-o", target, "--opset", opset, "--quick", status=status)
    if status:
        assert not target.exists()
        return result.stderr
    new = onnx.load(target)
    assert [entry.version for entry in new.opset_import] == [opset]
    assert new.ir_version >= helper.find_min_ir_version_for(new.opset_import)
    onnx.checker.check_model(new, full_check=True)
    return target


def assert_same_meaning(onnxpress, tmp_path, model, feed, opsets):
    onnx.save(model, tmp_path / "old.onnx")
    expected = graphs.run(tmp_path / "old.onnx", feed)
    declare_outputs(model, expected.values())
    for opset in opsets:
        actual = graphs.run(upgraded(onnxpress, tmp_path, model, opset), feed)
        for name, array in expected.items():
            np.testing.assert_allclose(
                actual[name], array, 1e-5, 1e-6, err_msg=f"{name} at {opset}", strict=True
            )


def softmaxes(*axes):
    return [
        step(op, operand, **axis)
        for op in ("Softmax", "LogSoftmax", "Hardmax")
        for operand in (X, Fed(floats(2, 3, 1, 1)))
        for axis in ({}, *({"axis": axis} for axis in axes))
    ]


def resizes():
    scales = [(1, 1, 1.7, 2.5), (1, 1, 0.7, 0.6), (1, 1, 0.7, 1.7), (1, 1, 1, 1)]
    return [
        step("Resize", X, kind(vector(*scale)), mode=mode)
        for mode in ("nearest", "linear")
        for scale in scales
        for kind in (np.array, Fed)
    ]


BATCH_NORM = (X, floats(4), floats(4) - 1, floats(4) / 2, floats(4) * 2)
POOL = {"kernel_shape": [2, 3], "strides": [2, 2]}
ROIS = (X, np.array([[0, 1, 4, 4], [1.5, 0.5, 3, 3.5]], np.float32), np.array([0, 1]))
GRID = (X, Fed(floats(2, 3, 3, 2) - 1))

# name: (opset, steps). The targets lie on both sides of each change.
CASES = {
    "axes": (
        7,
        [
            *(step(f"Reduce{kind}", X, axes=[1, 3], keepdims=0) for kind in REDUCTIONS),
            *(step(f"Reduce{kind}", X) for kind in REDUCTIONS),
            step("Squeeze", Fed(floats(1, 3, 1)), axes=[2]),
            step("Squeeze", Fed(floats(1, 3, 1))),
            step("Unsqueeze", X, axes=[0, 3]),
            step("Split", X, axis=2, split=[1, 4], outputs=2),
            step("Split", X, axis=3, outputs=3),
        ],
    ),
    "inputs": (
        7,
        [
            step("Slice", X, starts=[1, -4], ends=[100, -1], axes=[1, 3]),
            step("Slice", X, starts=[1], ends=[2]),
            step("TopK", X, k=2, axis=2, outputs=2),
            step("Clip", X, min=0.5, max=1.5),
            step("Clip", X, max=1.5),
            step("Clip", X, min=0.5),
            step("Clip", X),
            step("Pad", X, pads=[0, 0, 1, 2, 0, 0, 3, 0], value=7.5),
            step("Pad", X, pads=[0, 0, 1, 2, 0, 0, 3, 0], mode="reflect"),
            step("Dropout", X, ratio=0.3),
            step("BatchNormalization", *BATCH_NORM, spatial=1, epsilon=0.1),
            step("Upsample", X, scales=[1.0, 1.0, 1.7, 2.5]),
            step("Upsample", X, scales=[1.0, 1.0, 1.7, 2.5], mode="linear"),
        ],
    ),
    "softmax": (7, softmaxes(0, 2, 3)),
    "softmax from the end": (11, softmaxes(-1, -2)),
    "scatter and upsample": (
        9,
        [
            step("Scatter", Fed(floats(3, 3)), np.array([[2], [0], [1]]), floats(3, 1), axis=1),
            step("Upsample", X, Fed(vector(1, 1, 1.7, 2.5))),
        ],
    ),
    "resize": (10, resizes()),
    "resize to sizes": (11, [step("Resize", X, vector(), vector(), np.array([2, 4, 7, 3]))]),
    "pools": (
        10,
        [
            step("AveragePool", X, **POOL, pads=[1, 1, 1, 1], count_include_pad=1),
            step("AveragePool", X, **POOL, ceil_mode=1),
            step("MaxPool", X, **POOL, ceil_mode=1, outputs=2),
            step("LpPool", X, **POOL),
            step("RoiAlign", *ROIS, output_height=2, output_width=2),
        ],
    ),
    "grids and transforms": (
        17,
        [
            *(step("GridSample", *GRID, mode=mode) for mode in ("bilinear", "nearest", "bicubic")),
            step("GridSample", *GRID),
            step("DFT", Fed(floats(2, 4, 8, 1))),
            step("DFT", Fed(floats(2, 4, 8, 1)), axis=2),
        ],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_operators_keep_their_meaning(onnxpress, tmp_path, name):
    opset, steps = CASES[name]
    targets = [target for target in (9, 10, 11, 12, 13, 14, 18, 21) if target > opset]
    assert_same_meaning(onnxpress, tmp_path, *model_of(opset, steps), targets)


def test_subgraphs_are_upgraded_too(onnxpress, tmp_path):
    steps = [*CASES["axes"][1], *softmaxes(2), step("Clip", X, min=0.5)]
    assert_same_meaning(onnxpress, tmp_path, *model_of(9, steps, nested=True), [13])


def test_softmax_of_unknown_rank(onnxpress, tmp_path):
    model, feed = model_of(9, [step("Reshape", X, Fed(np.array([8, 5, 6])))])
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_param = "rank"
    model.graph.node.append(helper.make_node("Softmax", ["Reshape0_0"], ["y"]))
    model.graph.output[0].name = "y"
    assert_same_meaning(onnxpress, tmp_path, model, feed, [13, 14])


def test_bounds_take_the_type_of_the_input(onnxpress, tmp_path):
    # ONNX Runtime has the old operators for float32 alone.
    x = floats(3, 4).astype(np.float64)
    steps = [step("Clip", Fed(x), min=0.5), step("Pad", Fed(x), pads=[1] * 4, value=7.5)]
    model, feed = model_of(9, steps)
    expected = [np.maximum(x, 0.5), np.pad(x, 1, constant_values=7.5)]
    declare_outputs(model, expected)
    actual = graphs.run(upgraded(onnxpress, tmp_path, model, 13), feed)
    for got, wanted in zip(actual.values(), expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_group_norm_gets_a_scale_for_each_channel(onnxpress, tmp_path):
    # ONNX Runtime no longer loads the old operator.
    x, scale, bias = floats(2, 6, 5), vector(2, 3), vector(-1, 4)
    model, feed = model_of(18, [step("GroupNormalization", Fed(x), scale, bias, num_groups=2)])
    declare_outputs(model, [x])
    groups = x.reshape(2, 2, -1)
    normal = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    expected = (normal * scale[:, None] + bias[:, None]).reshape(x.shape)
    (actual,) = graphs.run(upgraded(onnxpress, tmp_path, model, 21), feed).values()
    np.testing.assert_allclose(actual, expected, atol=1e-4)


NEAREST = {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}
REFUSED = {
    "from 6 to 14: only opsets 7 to 21": (6, step("Relu", X)),
    "statistics for each position": (7, step("BatchNormalization", *BATCH_NORM, spatial=0)),
    "training mode": (9, step("BatchNormalization", *BATCH_NORM, outputs=5)),
    "has its mask read": (9, step("Dropout", X, outputs=2)),
    "experimental operator": (8, step("ImageScaler", X, scale=2.0, bias=[0.0] * 4)),
    "tf_half_pixel_for_nn": (11, step("Resize", X, vector(), vector(1, 1, 2, 2), **NEAREST)),
    "works on integers": (9, step("Erf", Fed(np.array([1, 2], np.int32)))),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_has_no_equivalent_is_refused_by_name(onnxpress, tmp_path, reason):
    opset, only = REFUSED[reason]
    message = upgraded(onnxpress, tmp_path, model_of(opset, [only])[0], 14, status=1)
    assert reason in message
    assert opset < 7 or f"the {only[0]} node" in message


def test_a_later_opset_is_not_lowered(onnxpress, tmp_path):
    model, _ = model_of(17, [step("Relu", X)])
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    onnx.save(model, tmp_path / "model.onnx")
    onnxpress("optimize", "model.onnx", "-o", "new.onnx", "--opset", 13, "--quick", cwd=tmp_path)
    assert onnx.load(tmp_path / "new.onnx").opset_import[0].version == 17
