"""`optimize` on whole models: traced ones, and ONNX's own tests of each operator."""

import copy
import ctypes
from pathlib import Path

import numpy as np
import onnx
import pytest

import library
import node_cases
import optimizing

TRACED = Path(__file__).parent / "fixtures/traced"


@pytest.mark.parametrize(
    ("name", "most_nodes"), [("bert", 147), ("deberta", 456), ("wav2vec2", 161)]
)
def test_traced_models(onnxpress, tmp_path, name, most_nodes):
    """The counts are what onnxslim 0.1.98 leaves: see bench/node_counts.py."""
    model = onnx.load(TRACED / f"{name}.onnx")
    result = optimizing.optimized(onnxpress, tmp_path, model)
    inputs = dict(np.load(TRACED / f"{name}.npz"))
    optimizing.assert_same_answers(model, result, inputs)
    shorter = {key: array[:1, : array.shape[1] // 4] for key, array in inputs.items()}
    optimizing.assert_same_answers(model, result, shorter)
    assert len(result.graph.node) <= most_nodes

    again = optimizing.optimized(onnxpress, tmp_path, result)
    assert len(again.graph.node) == len(result.graph.node)


def as_array(item):
    if isinstance(item, onnx.TensorProto):
        return onnx.numpy_helper.to_array(item)
    return np.asarray(item) if isinstance(item, np.generic) else item


def assert_expected(found, wanted, case):
    if isinstance(wanted, list):
        assert len(found) == len(wanted)
        for pair in zip(found, wanted):
            assert_expected(*pair, case)
    elif wanted is None:
        assert found is None
    elif as_array(wanted).dtype.kind == "f":
        np.testing.assert_allclose(found, as_array(wanted), case.rtol, case.atol, strict=True)
    else:
        np.testing.assert_array_equal(found, as_array(wanted), strict=True)


def check_case(model, case):
    inputs, outputs = case.data_sets[0]
    feed = {port.name: as_array(item) for port, item in zip(model.graph.input, inputs)}
    assert_expected(optimizing.plain_session(model).run(None, feed), list(outputs), case)


def with_constant_inputs(case):
    """None if an input is not a tensor."""
    model = copy.deepcopy(case.model)
    for port, item in zip(model.graph.input, case.data_sets[0][0], strict=True):
        if not port.type.HasField("tensor_type"):
            return None
        model.graph.initializer.append(onnx.numpy_helper.from_array(as_array(item), port.name))
    del model.graph.input[:]
    model.ir_version = max(model.ir_version, 4)
    return model


def fault_of(model, case):
    try:
        onnx.checker.check_model(model)
        check_case(model, case)
    except Exception as error:  # ONNX Runtime lacks operators and types, and says so in many ways.
        return repr(error)
    return None


def run_node_cases(cases, constant, optimize, folder):
    """How many pass, and how many of those are folded whole. What fails must have failed before."""
    failures, passed, folded = [], 0, 0
    for case in cases:
        model = with_constant_inputs(case) if constant else case.model
        if not model:
            continue
        onnx.save(model, folder / "in.onnx")
        optimize(folder / "in.onnx", folder / "out.onnx")
        result = onnx.load(folder / "out.onnx")
        if not (fault := fault_of(result, case)):
            passed += 1
            folded += all(node.op_type == "Identity" for node in result.graph.node)
        elif not fault_of(model, case):
            failures.append(f"{case.name}: {fault}"[:300])
    assert not failures, "\n".join(failures)
    return passed, folded


@pytest.mark.parametrize("constant", [False, True], ids=["as they are", "with constant inputs"])
def test_onnx_node_cases(shared_library, tmp_path, constant):
    """With constant inputs, the expected outputs test the evaluator."""

    def optimize(source, output):
        options, error = library.ConvertOptions(), library.Error()
        size = ctypes.c_size_t(ctypes.sizeof(options))
        shared_library.oxp_convert_options_init(ctypes.byref(options), size)
        options.output, options.verify, options.threads = bytes(output), False, 1
        shared_library.oxp_optimize(bytes(source), ctypes.byref(options), None, ctypes.byref(error))
        assert error.status == library.OK, error.message

    passed, folded = run_node_cases(node_cases.all_cases(), constant, optimize, tmp_path)
    assert passed > 1500
    assert not constant or folded > 400


def test_some_node_cases_through_the_program(onnxpress, tmp_path):
    """Sanitizers see only the program, which takes too long to start for all the cases."""

    def optimize(source, output):
        onnxpress("optimize", source, "-o", output, "--quick")

    passed, _ = run_node_cases(node_cases.all_cases()[::20], True, optimize, tmp_path)
    assert passed > 50
