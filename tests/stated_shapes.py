"""Holds the types and shapes that a file states against real arrays."""

import re

import numpy as np
import onnx
from onnx import helper

# An operator without a rule, which keeps its inputs alive as inner values.
SINK = "Sink"
FUNCTIONS = {
    "min": min,
    "max": max,
    "quotient": lambda a, b: a // b,
    "broadcast": lambda a, b: b if a == 1 else a,
}


def sunk_model(nodes, inputs, constants, results, opset):
    sink = helper.make_node(SINK, results, ["sunk"], domain="test")
    output = helper.make_tensor_value_info("sunk", onnx.TensorProto.FLOAT, [])
    graph = helper.make_graph([*nodes, sink], "g", inputs, [output], constants)
    imports = [("", opset), ("test", 1), ("com.microsoft", 1)]
    opsets = [helper.make_opsetid(*entry) for entry in imports]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def sunk_names(model):
    return list(next(node for node in model.graph.node if node.op_type == SINK).input)


def statements(graph):
    """{name: (element type, [number, symbol or None], or None without a rank)}"""
    found = {}
    for value in (*graph.input, *graph.value_info, *graph.output):
        tensor = value.type.tensor_type
        dims = [
            d.dim_value if d.HasField("dim_value") else d.dim_param or None
            for d in tensor.shape.dim
        ]
        found[value.name] = (tensor.elem_type, dims if tensor.HasField("shape") else None)
    return found | {t.name: (t.data_type, list(t.dims)) for t in graph.initializer}


class Sizes:
    """What each symbol is in one run."""

    def __init__(self, given):
        self.given, self.seen = given, dict(given)

    def size_of(self, symbol, real):
        """A symbol that spells a formula is worked out; any other is what it was first seen as."""
        if symbol not in self.seen:
            names = {**FUNCTIONS, **self.given}
            is_formula = set(re.findall(r"[a-z_]\w*", symbol)) <= set(names)
            self.seen[symbol] = eval(symbol, {}, names) if is_formula else real
        return self.seen[symbol]

    def hold(self, statement, array):
        element, dims = statement
        real = helper.np_dtype_to_tensor_dtype(array.dtype)
        if element not in (0, real) or dims is None:
            return element in (0, real)
        return len(dims) == array.ndim and all(
            dim is None or size == (self.size_of(dim, size) if isinstance(dim, str) else dim)
            for dim, size in zip(dims, array.shape)
        )


def is_explained(statement):
    """Whether it has a type, and each axis is a number or follows from the inputs' axes."""
    element, dims = statement
    return (
        bool(element)
        and dims is not None
        and all(d is not None and "size_" not in str(d) for d in dims)
    )


def as_array(data):
    """None for a sequence or an empty optional."""
    if isinstance(data, onnx.TensorProto):
        return onnx.numpy_helper.to_array(data)
    return np.asarray(data) if isinstance(data, np.ndarray | np.generic) else None
