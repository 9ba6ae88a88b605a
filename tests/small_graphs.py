"""Graphs of a few nodes, written with ONNX's own helpers."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def port(name, shape, dtype=np.float32):
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, shape)


def node(op, inputs, outputs, **attributes):
    """Names are parted by spaces."""
    return helper.make_node(op, inputs.split(), outputs.split(), **attributes)


def save(path, nodes, inputs, outputs, **constants):
    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "small", inputs, outputs, tensors)
    opsets = [helper.make_opsetid("", 17)]
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def echo(path, **arrays):
    """Takes inputs of those arrays' types and ranks, and gives each back as out_NAME."""
    shapes = {name: [None] * array.ndim for name, array in arrays.items()}
    return save(
        path,
        [node("Identity", name, f"out_{name}") for name in arrays],
        [port(name, shapes[name], array.dtype) for name, array in arrays.items()],
        [port(f"out_{name}", shapes[name], array.dtype) for name, array in arrays.items()],
    )
