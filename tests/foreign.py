"""Small ONNX files as other tools write them, from ONNX's text format."""

from pathlib import Path

import numpy as np
import onnx

import graphs

TRACED = Path(__file__).parent / "fixtures/traced"
WIDTH = 48


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def matrix(*shape, seed=1):
    """Scaled so that a product with it keeps its input's size."""
    return numbers(*shape, seed=seed) / np.float32(shape[-2] ** 0.5)


def write(folder, text, opset=17, **constants):
    """`text` is a graph without its name. Python's floats become float32."""
    imports = f'["" : {opset}, "com.microsoft" : 1, "com.example" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: 8, opset_import: {imports}> graph {text}")
    for name, given in constants.items():
        array = np.float32(given) if isinstance(given, float) else np.asarray(given)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def layers(folder, body, **constants):
    """A graph from x to y, each with rows of WIDTH."""
    ports = f"(float[batch, {WIDTH}] x) => (float[batch, {WIDTH}] y)"
    return write(folder, f"{ports} {{\n{body}\n}}", **constants)


def traced(name):
    """A recorded export of PyTorch's, and inputs for it."""
    return TRACED / f"{name}.onnx", dict(np.load(TRACED / f"{name}.npz"))


def all_graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                yield from all_graphs(attribute.g)


def stored(path, least=1024):
    """The type of each constant with at least that many elements, in subgraphs too."""
    return sorted(
        onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).name
        for graph in all_graphs(onnx.load(path).graph)
        for tensor in graph.initializer
        if np.prod(tensor.dims) >= least
    )


def distance(actual, expected):
    """The largest relative error among the outputs."""
    assert list(actual) == list(expected)
    assert all(actual[name].shape == array.shape for name, array in expected.items())
    gaps = (
        np.linalg.norm(actual[k] - v.astype(float)) / np.linalg.norm(v) for k, v in expected.items()
    )
    return np.max(list(gaps))  # Unlike max, this passes on a NaN.


def error(result, source, inputs):
    """Also holds the result to ONNX's full checker and to the source's signature."""
    onnx.checker.check_model(result, full_check=True)
    before, after = graphs.session(source), graphs.session(result)
    for ports in ("get_inputs", "get_outputs"):
        ours, theirs = ([(p.name, p.type) for p in getattr(s, ports)()] for s in (after, before))
        assert ours == theirs
    return distance(graphs.run(after, inputs), graphs.run(before, inputs))
