"""`check` and `inspect` on ONNX files from anywhere."""

import collections
import importlib.util
import json
import os

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import graphs
import node_cases


def value(name, shape, dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def sound_model():
    """y = relu(x @ w)"""
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["h"], "product"),
        helper.make_node("Relu", ["h"], ["y"]),
    ]
    weights = numpy_helper.from_array(np.ones((40, 30), np.float32), "w")
    graph = helper.make_graph(
        nodes, "g", [value("x", ["n", 40])], [value("y", ["n", 30])], [weights]
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def others_accept(path):
    try:
        onnx.checker.check_model(path)
        graphs.session(path)
    except Exception:  # Each has error types of its own.
        return False
    return True


@pytest.fixture
def without_runtime(tmp_path):
    return {"ONNXPRESS_ORT": tmp_path / "none.so"}


def test_every_node_test_that_onnx_and_onnx_runtime_accept(onnxpress, tmp_path, without_runtime):
    """The load is ONNX Runtime's own verdict, so only our rules are on trial."""
    onnxruntime.set_default_logger_severity(4)
    path, accepted = tmp_path / "case.onnx", 0
    apart = 10 if os.environ.get("ONNXPRESS_CASES", "0") != "0" else 1
    for case in node_cases.all_cases()[::apart]:
        onnx.save(case.model, path)
        if others_accept(path):
            result = onnxpress("check", path, "--json", env=without_runtime)
            assert len(json.loads(result.stdout)["warnings"]) == 1, case.name
            accepted += 1
    assert accepted > 500 / apart


def test_graphs_that_trip_other_tools(onnxpress, shared, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # The folder is not ours.
    spec = importlib.util.spec_from_file_location("make_graphs", shared / "cases/make_graphs.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name, write in module.CASES.items():
        path = tmp_path / name / "model.onnx"
        path.parent.mkdir()
        try:
            write(np.random.default_rng(0), path)
        except ModuleNotFoundError:  # A few are traced by PyTorch.
            continue
        onnxpress("inspect", path)
        onnxpress("check", path, status=0 if others_accept(path) else 1)
    assert len(list(tmp_path.glob("*/model.onnx"))) >= 20


def set_field(part, field, content):
    return lambda model: setattr(part(model), field, content)


def weights(model):
    return model.graph.initializer[0]


def first_node(model):
    return model.graph.node[0]


def external(**entries):
    def edit(model):
        weights(model).ClearField("raw_data")
        weights(model).data_location = TensorProto.EXTERNAL
        for key, text in entries.items():
            weights(model).external_data.add(key=key, value=str(text))

    return edit


def replace(items, index, item):
    items[index] = item


def add_twice(model):
    model.graph.node[1].attribute.extend([helper.make_attribute("alpha", 1.0)] * 2)


BROKEN = {
    "states no IR version": lambda m: m.ClearField("ir_version"),
    "holds no graph": lambda m: m.ClearField("graph"),
    "imports no opset of the domain ai.onnx": lambda m: m.ClearField("opset_import"),
    "imports no opset of the domain com.example": set_field(first_node, "domain", "com.example"),
    "the node product has no operator": set_field(first_node, "op_type", ""),
    "has the attribute alpha twice": add_twice,
    "uses h before defining it": lambda m: m.graph.node.reverse(),
    "has a cycle": lambda m: replace(first_node(m).input, 0, "y"),
    "uses z, but its definition is missing": set_field(lambda m: m.graph.output[0], "name", "z"),
    "defines x twice": lambda m: replace(first_node(m).output, 0, "x"),
    "defines w twice": lambda m: m.graph.initializer.append(weights(m)),
    "weight without a name": set_field(weights, "name", ""),
    "has no outputs": lambda m: m.graph.ClearField("output"),
    "the input x has no type": lambda m: m.graph.input[0].ClearField("type"),
    "w has no element type": lambda m: weights(m).ClearField("data_type"),
    "w does not hold what its shape says": set_field(weights, "raw_data", b"1234"),
    "w has an impossible shape": lambda m: replace(weights(m).dims, 0, -40),
    "gone.bin, which is missing": external(location="gone.bin"),
    "outside the model's folder": external(location="../data.bin"),
    "past the end of its data file": external(location="data.bin", offset=8),
    "does not fit its shape": external(location="data.bin", length=100),
    "not a number": external(location="data.bin", offset="x"),
    "cannot take float32[n, 40], float32[30, 40]": lambda m: weights(m).dims.reverse(),
    "cannot take float32[n, 40], int32[40, 30]": set_field(weights, "data_type", TensorProto.INT32),
    "h is recorded as int64": lambda m: m.graph.value_info.append(
        value("h", None, TensorProto.INT64)
    ),
}


@pytest.mark.parametrize("part", BROKEN)
def test_each_rule_is_named_without_onnx_runtime(onnxpress, tmp_path, without_runtime, part):
    model, path = sound_model(), tmp_path / "model.onnx"
    (tmp_path / "data.bin").write_bytes(weights(model).raw_data)
    BROKEN[part](model)
    path.write_bytes(model.SerializeToString())
    result = onnxpress("check", path, env=without_runtime, status=1)
    assert part in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_what_is_not_onnx(onnxpress, tmp_path, command):
    path = tmp_path / "model.onnx"
    assert "No such file" in onnxpress(command, path, status=1).stderr
    for content in (b"", b"<!DOCTYPE html>", b'{"a": 1}', b"PK\3\4" + bytes(60)):
        path.write_bytes(content)
        assert "is not an ONNX file" in onnxpress(command, path, status=1).stderr
    path.write_bytes(sound_model().SerializeToString()[:-100])
    assert "cut short" in onnxpress(command, path, status=1).stderr


def test_the_load_judges_operators_and_a_stale_shape_only_warns(
    onnxpress, tmp_path, without_runtime
):
    model, path = sound_model(), tmp_path / "model.onnx"
    model.graph.value_info.append(value("h", ["n", 40]))
    onnx.save(model, path)
    result = onnxpress("check", path)
    assert "h is recorded as [n, 40], but is [n, 30]" in result.stderr
    assert f"ONNX Runtime {onnxruntime.__version__} loads it" in result.stdout
    model.graph.node[1].op_type = "Mystery"
    onnx.save(model, path)
    assert "Mystery" in onnxpress("check", path, status=1).stderr
    assert "operators were not checked" in onnxpress("check", path, env=without_runtime).stdout


def test_constants_of_every_kind(onnxpress, tmp_path):
    sparse = helper.make_sparse_tensor(
        numpy_helper.from_array(np.ones(1, np.float32), "sparse"),
        numpy_helper.from_array(np.array([2])),
        [30],
    )
    model = sound_model()
    model.graph.sparse_initializer.append(sparse)
    model.graph.node.append(helper.make_node("Add", ["y", "sparse"], ["sum"]))
    model.graph.initializer.extend(
        [
            helper.make_tensor("nibbles", TensorProto.INT4, [5], [1, 2, 3, -4, 5]),
            helper.make_tensor("halves", TensorProto.FLOAT16, [3], [1, 2, 3]),
            helper.make_tensor("pairs", TensorProto.COMPLEX128, [2], [1 + 2j, 3j]),
            helper.make_tensor("words", TensorProto.STRING, [2], [b"a", b"bc"]),
        ]
    )
    held = numpy_helper.from_array(np.zeros(100, np.int64))
    model.graph.node.append(helper.make_node("Constant", [], ["held"], value=held))
    onnx.save(model, tmp_path / "model.onnx")
    found = json.loads(onnxpress("inspect", tmp_path / "model.onnx", "--json").stdout)[
        "bytes_by_type"
    ]
    assert {"int4": 3, "float16": 6, "complex128": 32, "int64": 800}.items() <= found.items()
    assert found["string"] >= 3


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


@pytest.mark.parametrize(("opset", "oldest"), [("17", "1.16"), ("20", "1.17"), ("21", "1.18")])
def test_inspect_agrees_with_the_onnx_package(onnxpress, converted, opset, oldest):
    folder = converted("bert-question-answering", "-p", "int4", "--external-data", "--opset", opset)
    path = folder / "onnx/model_int4.onnx"
    model, found = onnx.load(path), json.loads(onnxpress("inspect", path, "--json").stdout)
    operators = (f"{node.domain}.{node.op_type}".lstrip(".") for node in all_nodes(model.graph))
    assert found["operators"] == collections.Counter(operators)
    sizes = collections.Counter()
    for array in graphs.constants(model).values():
        sizes[array.dtype.name] += array.nbytes
    assert found["bytes_by_type"] == sizes
    assert {o["name"]: (o["type"], o["shape"]) for o in found["outputs"]} == graphs.signature(
        model.graph.output
    )
    assert (found["other_opsets"], found["oldest_onnxruntime"]) == ({"com.microsoft": 1}, oldest)
    shown = onnxpress("inspect", path).stdout
    assert shown.startswith(
        f"onnxpress · IR {model.ir_version} · opset {opset} · from ONNX Runtime {oldest}"
    )
    assert "         8  com.microsoft.MatMulNBits\n" in shown
    assert onnxpress("check", path).stderr == ""


def test_names_from_a_file_stay_text(onnxpress, tmp_path):
    model = sound_model()
    model.producer_name = model.graph.node[1].op_type = "\x1b[2J"
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "\x1b[2J"
    onnx.save(model, tmp_path / "model.onnx")
    assert onnxpress("inspect", tmp_path / "model.onnx").stdout.count("\\x1b[2J") == 3
