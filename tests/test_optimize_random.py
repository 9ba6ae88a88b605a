"""Seeded random graphs of what `optimize` rewrites, run before and after at several sizes."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import optimizing


class RandomGraph:
    """Every step is valid at any n and m above 0, so only ranks need to be tracked."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants = [], []
        self.ranks = {"x": 3, "z": 3, self.constant(optimizing.normal(2, 40, 4)): 3}

    def constant(self, array):
        name = f"c{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def op(self, kind, *inputs, **attributes):
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def size(self, x, axis):
        sizes = self.op("Shape", x)
        if self.random.random() < 0.5:
            return self.op("Slice", sizes, [axis], [axis + 1])
        return self.op("Unsqueeze", self.op("Gather", sizes, axis), [0])

    def reshape(self, x, rank):
        parts = [self.size(x, axis) for axis in range(rank)]
        if self.random.random() < 0.3:
            self.random.shuffle(parts)
        if rank > 1 and self.random.random() < 0.5:
            at = self.random.randrange(rank - 1)
            parts[at : at + 2] = [self.op("Mul", *parts[at : at + 2])]
        if self.random.random() < 0.4:
            parts[self.random.randrange(len(parts))] = [-1]
        if len(parts) < 4 and self.random.random() < 0.3:
            parts.insert(self.random.randrange(len(parts) + 1), [1])
        target = self.op("Concat", *parts, axis=0)
        return self.op("Reshape", x, target, allowzero=self.random.randrange(2)), len(parts)

    def transpose(self, x, rank):
        return self.op("Transpose", x, perm=self.random.sample(range(rank), rank)), rank

    def unsqueeze(self, x, rank):
        axis = [self.random.randrange(-rank - 1, rank + 1)]
        longer = self.op("Unsqueeze", x, axis)
        return (longer, rank + 1) if rank < 4 else (self.op("Squeeze", longer, axis), rank)

    def flatten(self, x, rank):
        return self.op("Flatten", x, axis=self.random.randrange(rank + 1)), 2

    def slice(self, x, rank):
        other, other_rank = self.random.choice(list(self.ranks.items()))
        size = self.size(other, self.random.randrange(other_rank))
        bounds = self.random.choice(
            [(0, size, 1), (0, 2**62, 1), (0, 2, 1), (-2, 2**62, 1), (-1, -(2**62), -1), (0, 9, 2)]
        )
        start, end, step = (item if isinstance(item, str) else [item] for item in bounds)
        return self.op("Slice", x, start, end, [self.random.randrange(rank)], step), rank

    def broadcast(self, x, rank):
        smaller = self.op("ReduceMax", x, axes=[self.random.randrange(rank)])
        return self.op("Expand", self.random.choice([x, smaller]), self.op("Shape", x)), rank

    def arithmetic(self, x, rank):
        kind, number = self.random.choice(["Add", "Mul", "Sub"]), self.random.choice([0, 1, 0.5])
        operand = np.full([1] * self.random.randrange(5), number, np.float32)
        return self.op(kind, *self.random.sample([x, operand], 2)), max(rank, operand.ndim)

    def double(self, x, rank):
        return self.op("Concat", x, self.op("Sin", x), axis=self.random.randrange(rank)), rank

    def branch(self, x, rank):
        sizes = self.size(x, self.random.randrange(rank)), self.size("x", self.random.randrange(3))
        condition = self.op(self.random.choice(["Equal", "Less"]), *sizes)
        graphs = {}
        for name in ("then_branch", "else_branch"):
            start = len(self.nodes)
            result, _ = self.random.choice([self.transpose, self.slice, self.broadcast])(x, rank)
            output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
            graphs[name] = helper.make_graph(self.nodes[start:], name, [], [output])
            self.nodes[start:] = [None] * (len(self.nodes) - start)  # Their names stay taken.
        return self.op("If", condition, **graphs), rank

    def model(self, steps):
        kinds = [self.reshape, self.reshape, self.transpose, self.unsqueeze, self.flatten]
        kinds += [self.slice, self.broadcast, self.arithmetic, self.double, self.branch]
        for _ in range(steps):
            source = self.random.choice(list(self.ranks.items())[-4:])
            name, rank = self.random.choice(kinds)(*source)
            self.ranks[name] = rank
        inputs = {"x": ["n", "m", 4], "z": ["m", None, 1]}
        results = list(self.ranks.items())[-1:2:-5]
        outputs = {name: [None] * rank for name, rank in results}
        ports = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in side.items()]
            for side in (inputs, outputs)
        )
        graph = helper.make_graph(list(filter(None, self.nodes)), "random", *ports, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


@pytest.mark.parametrize("first", [0, 20, 40])
def test_random_graphs(onnxpress, tmp_path, first):
    for seed in range(first, first + 20):
        model = RandomGraph(seed).model(steps=20)
        result = optimizing.optimized(onnxpress, tmp_path, model)
        for n, m, other in [(3, 5, 2), (1, 1, 1), (4, 4, 45), (2, 1, 4)]:
            inputs = {"x": optimizing.normal(n, m, 4), "z": optimizing.normal(m, other, 1)}
            optimizing.assert_same_answers(model, result, inputs)
