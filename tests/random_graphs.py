"""Makers of seeded random graphs."""

import itertools
import random

import numpy as np
import onnx
from onnx import TensorProto, helper

import optimizing


class RandomGraph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants = [], []

    def constant(self, array):
        name = f"c{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def op(self, kind, *inputs, **attributes):
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def finish(self, inputs, outputs, input_type=TensorProto.FLOAT):
        """Each side is {name: shape}."""
        ports = (
            [helper.make_tensor_value_info(name, kind, shape) for name, shape in side.items()]
            for side, kind in ((inputs, input_type), (outputs, TensorProto.FLOAT))
        )
        graph = helper.make_graph(list(filter(None, self.nodes)), "random", *ports, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


class RandomLayouts(RandomGraph):
    """What the optimiser rewrites. Every step is valid at any n and m above 0, so only ranks need
    to be tracked."""

    def __init__(self, seed):
        super().__init__(seed)
        self.ranks = {"x": 3, "z": 3, self.constant(optimizing.normal(2, 40, 4)): 3}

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
        return self.finish(inputs, {name: [None] * rank for name, rank in results})


class RandomEncoder(RandomGraph):
    """What the speed passes rewrite. Each value is [batch, length, WIDTH], and padding reaches real
    tokens nowhere."""

    WIDTH, WORDS = 8, 12

    def weights(self, *shape):
        return optimizing.normal(*shape, seed=len(self.constants)) / 2

    def linear(self, x):
        product = self.op("MatMul", x, self.weights(self.WIDTH, self.WIDTH))
        terms = self.random.sample([product, self.weights(self.WIDTH)], 2)
        return self.op("Add", *terms) if self.random.random() < 0.8 else product

    def activation(self, x):
        return self.op(self.random.choice(["Relu", "Tanh", "Sigmoid", "Softmax"]), x)

    def gelu(self, x):
        one, half, root = np.float32([1, 0.5, 2**0.5])
        share = self.op("Add", self.op("Erf", self.op("Div", x, root)), one)
        return self.op("Mul", self.op("Mul", x, share), half)

    def gate(self, x):
        return self.op("Mul", self.linear(x), self.activation(self.linear(x)))

    def residual(self, x):
        total = self.op("Add", x, self.random.choice(self.values))
        gain, bias = (self.weights(self.WIDTH) for _ in "gb")
        return self.op("LayerNormalization", total, gain, bias, axis=self.random.choice([2, -1]))

    def mask(self):
        return self.op("Cast", "attention_mask", to=TensorProto.FLOAT)

    def add_sum(self, x):
        """Tokens meet here without attention."""
        real = self.op("Mul", self.op("Tanh", x), self.op("Unsqueeze", self.mask(), [2]))
        return self.op("Add", x, self.op("ReduceSum", real, [1]))

    def heads(self, x, count, order):
        split = self.op("Reshape", self.linear(x), [0, 0, count, self.WIDTH // count])
        return self.op("Transpose", split, perm=order)

    def attention(self, x):
        count, source = self.random.choice([1, 2, 4]), self.random.choice([x, x, self.values[0]])
        queries = self.heads(x, count, [0, 2, 1, 3])
        scores = self.op("MatMul", queries, self.heads(source, count, [0, 2, 3, 1]))
        scores = self.op(self.random.choice(["Mul", "Div"]), scores, np.float32(0.75))
        if self.random.random() < 0.3:
            scores = self.op("Tanh", scores)
        hidden = self.op("Sub", np.float32(1), self.op("Unsqueeze", self.mask(), [1, 2]))
        bias = self.op("Mul", hidden, np.finfo(np.float32).min)
        if self.random.random() < 0.5:
            bias = self.op("Expand", bias, self.op("Shape", scores))
        shares = self.op("Softmax", self.op("Add", scores, bias))
        mixed = self.op("MatMul", shares, self.heads(source, count, [0, 2, 1, 3]))
        joined = self.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self.op("Reshape", joined, [0, 0, self.WIDTH])

    def model(self, steps):
        kinds = [self.linear, self.activation, self.gelu, self.gate, self.add_sum]
        kinds += [self.residual, self.attention] * 2
        self.values = [self.op("Gather", self.weights(self.WORDS, self.WIDTH), "input_ids")]
        for _ in range(steps):
            self.values.append(self.random.choice(kinds)(self.random.choice(self.values[-2:])))
        outputs = {self.op("Gather", self.values[-1], 0, axis=1): ["batch", self.WIDTH]}
        if self.random.random() < 0.6:
            outputs[self.random.choice(self.values[-3:])] = ["batch", "length", self.WIDTH]
        inputs = {name: ["batch", "length"] for name in ("input_ids", "attention_mask")}
        return self.finish(inputs, outputs, TensorProto.INT64)


class RandomOpaque:
    """Every kind of field, on operators that nothing knows, so that only the format is at stake."""

    TYPES = (
        *("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "BOOL", "COMPLEX64", "FLOAT8E4M3FN", "STRING"),
        *(f"{sign}INT{bits}" for sign in ("", "U") for bits in (4, 8, 16, 32, 64)),
    )

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), itertools.count()

    def several(self, make, most, least=0):
        return [make() for _ in range(self.random.randint(least, most))]

    def text(self):
        return "".join(self.random.choices('ab/ ."%é文🙂', k=self.random.choice([1, 5, 200])))

    def name(self):
        return f"{self.text()}{next(self.names)}"

    def integer(self):
        """Of each length that a varint has."""
        bits = self.random.randrange(64)
        return self.random.randrange(-(2**bits), 2**bits)

    def tensor(self):
        kind = getattr(TensorProto, self.random.choice(self.TYPES))
        shape = self.several(lambda: self.random.choice([0, 1, 1, 2, 3, 7]), 4)
        count = int(np.prod(shape))
        if kind == TensorProto.STRING:
            return helper.make_tensor(self.name(), kind, shape, [self.text() for _ in range(count)])
        numbers = np.array([self.random.randint(-8, 7) for _ in range(count)]).reshape(shape)
        array = numbers.astype(helper.tensor_dtype_to_np_dtype(kind))
        if self.random.random() < 0.5:
            return onnx.numpy_helper.from_array(array, self.name())
        return helper.make_tensor(self.name(), kind, shape, array.ravel())

    def port(self, name):
        sizes = self.several(lambda: self.random.choice([None, 0, 5, 2**40, self.text()]), 4)
        return helper.make_tensor_value_info(name, self.random.choice([1, 7, 9]), sizes)

    def attribute(self, visible, depth):
        kinds = [self.integer, self.random.random, self.text, self.tensor]
        make = self.random.choice(kinds + [lambda: self.graph(visible, depth - 1)] * depth)
        is_list = make in kinds and self.random.random() < 0.4
        return helper.make_attribute(self.name(), self.several(make, 3, 1) if is_list else make())

    def node(self, visible, depth):
        inputs = self.several(lambda: self.random.choice(["", *visible]), 3)
        inputs.append(self.random.choice(visible))
        outputs = self.several(self.name, 3, 1)
        node = helper.make_node(self.text(), inputs, outputs, self.name(), domain="elsewhere")
        node.attribute.extend(self.several(lambda: self.attribute(visible, depth), 3))
        return node

    def graph(self, outer, depth):
        inputs = self.several(lambda: self.port(self.name()), 2, 1)
        constants = self.several(self.tensor, 3)
        nodes = [self.node([*outer, inputs[0].name], depth)]
        nodes[0].input.extend(constant.name for constant in constants)
        visible = [*outer, *(item.name for item in (*inputs, *constants)), *nodes[0].output]
        for _ in range(self.random.randrange(4)):
            nodes.append(self.node(visible, depth))
            visible += nodes[-1].output
        outputs = [self.port(name) for name in nodes[-1].output]
        return helper.make_graph(nodes, self.name(), inputs, outputs, constants, self.text())

    def model(self):
        imports = [helper.make_opsetid("", 21), helper.make_opsetid("elsewhere", 3)]
        model = helper.make_model(self.graph([], 2), opset_imports=imports, ir_version=10)
        model.doc_string, model.model_version = self.text(), self.integer()
        helper.set_model_props(model, dict(self.several(lambda: (self.name(), self.text()), 3)))
        return model
