"""Optimising a model, with ONNX's checker and ONNX Runtime as the judges of the result."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime


def parse(text, opset=17, **constants):
    """A graph in ONNX's text format, without its name."""
    header = f'<ir_version: 9, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} main {text}")
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def plain_session(model):
    """Without ONNX Runtime's own rewrites, which could hide or share a fault of ours."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def random_inputs(model, sizes):
    """An axis that `sizes` does not name gets a size of its own."""
    sizes, inputs = dict(sizes), {}
    for index, port in enumerate(model.graph.input):
        kind = port.type.tensor_type
        shape = [
            sizes.setdefault(d.dim_param, 3 + 2 * len(sizes)) if d.dim_param else d.dim_value
            for d in kind.shape.dim
        ]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
        numbers = normal(*shape, seed=index)
        inputs[port.name] = np.asarray(numbers if dtype.kind == "f" else numbers > 0, dtype)
    return inputs


def assert_same_answers(before, after, inputs):
    expected = plain_session(before).run(None, inputs)
    for wanted, found in zip(expected, plain_session(after).run(None, inputs), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=2e-5, strict=True)


def ports(values):
    return [(value.name, value.type.tensor_type.elem_type) for value in values]


def opsets(model):
    return {(entry.domain, entry.version) for entry in model.opset_import}


def optimized(onnxpress, folder, model):
    onnx.save(model, folder / "in.onnx")
    onnxpress("optimize", folder / "in.onnx", "-o", folder / "out.onnx", "--quick")
    result = onnx.load(folder / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert ports(result.graph.input) == ports(model.graph.input)
    assert ports(result.graph.output) == ports(model.graph.output)
    assert opsets(result) <= opsets(model)
    return result


def operators(graph):
    """In order, with those of a node's subgraphs after it in brackets."""
    words = []
    for node in graph.node:
        words.append(node.op_type)
        words += [f"({operators(a.g)})" for a in node.attribute if a.HasField("g")]
    return " ".join(words)


def stored_bytes(graph):
    inner = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    own = sum(onnx.numpy_helper.to_array(tensor).nbytes for tensor in graph.initializer)
    return own + sum(map(stored_bytes, inner))
