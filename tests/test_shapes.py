"""Every type, size and equality that shape inference states must hold when the graph runs."""

import collections
import functools
import random
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import node_cases
from stated_shapes import SINK, Sizes, as_array, is_explained, statements, sunk_model, sunk_names

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
END = 2**63 - 1


@pytest.fixture
def infer(onnxpress, tmp_path):
    def run(model):
        onnx.save(model, tmp_path / "in.onnx")
        onnxpress("optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--quick")
        return onnx.load(tmp_path / "out.onnx")

    return run


def value(name, dims, element=FLOAT):
    return helper.make_tensor_value_info(name, element, dims)


# ONNX's node tests, joined into one graph for each opset


def add_prefix(graph, prefix):
    for item in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        item.name = prefix + item.name
    for node in graph.node:
        node.name = ""
        node.input[:] = [name and prefix + name for name in node.input]
        node.output[:] = [name and prefix + name for name in node.output]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                add_prefix(attribute.g, prefix)


@functools.cache
def cases_by_opset():
    """Of the long expansions of functions, which are much alike, every eighth."""
    groups = collections.defaultdict(list)
    for index, case in enumerate(node_cases.all_cases()):
        imports = {entry.domain: entry.version for entry in case.model.opset_import}
        if set(imports) == {""} and (len(case.model.graph.node) < 12 or index % 8 == 0):
            graph = onnx.GraphProto()
            graph.CopyFrom(case.model.graph)
            add_prefix(graph, f"{case.name}/")
            inputs, outputs = ([as_array(item) for item in part] for part in case.data_sets[0])
            groups[imports[""]].append((graph, inputs, outputs))
    return groups


def joined_cases(cases, opset, constant, symbolic):
    """With `constant`, short inputs but the first are constants. A symbolic axis of 3 is "n3"."""
    nodes, inputs, constants, expected = [], [], [], {}
    for graph, arrays, results in cases:
        nodes += graph.node
        constants += graph.initializer
        for index, (declared, array) in enumerate(zip(graph.input, arrays)):
            if array is None or not declared.type.HasField("tensor_type"):
                inputs.append(declared)
            elif constant and array.ndim < 2 and (index > 0 or array.dtype == np.int64):
                constants.append(numpy_helper.from_array(array, declared.name))
            else:
                dims = [f"n{size}" if symbolic else size for size in array.shape]
                inputs.append(value(declared.name, dims, declared.type.tensor_type.elem_type))
        expected |= {o.name: array for o, array in zip(graph.output, results) if array is not None}
    return sunk_model(nodes, inputs, constants, list(expected), opset), expected


@pytest.mark.parametrize(
    ("constant", "symbolic", "floor"),
    [(False, False, 0.8), (True, False, 0.92), (True, True, 0.91)],
)
def test_onnx_node_tests(infer, constant, symbolic, floor):
    wrong, stated = [], []
    for opset, cases in cases_by_opset().items():
        model, expected = joined_cases(cases, opset, constant, symbolic)
        result = infer(model)
        found = statements(result.graph)
        axes = {size for _, arrays, _ in cases for array in arrays for size in np.shape(array)}
        sizes = Sizes({f"n{size}": size for size in axes})
        for (name, array), now in zip(expected.items(), sunk_names(result), strict=True):
            stated.append(found.get(now, (0, None)))
            if not sizes.hold(stated[-1], array):
                wrong.append((name, stated[-1], array.dtype, array.shape))
    assert wrong == []
    assert len(stated) > 1500
    assert np.mean([bool(element) for element, _ in stated]) > 0.99
    assert np.mean([is_explained(statement) for statement in stated]) > floor


# Graphs of many nodes, run at several sizes


class Graph:
    """g.Add(a, 1) adds a node and gives its output. Numbers, lists and arrays become constants."""

    def __init__(self, prefix="v"):
        self.prefix, self.nodes, self.constants = prefix, [], []

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        name = f"{self.prefix}_constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def __getattr__(self, op):
        def add(*operands, outputs=1, **attributes):
            names = [f"{self.prefix}{len(self.nodes)}_{i}" for i in range(outputs)]
            inputs = [self.name_of(operand) for operand in operands]
            self.nodes.append(helper.make_node(op, inputs, names, **attributes))
            return names if outputs > 1 else names[0]

        return add

    def size(self, x, axis):
        return self.Gather(self.Shape(x), [axis])

    def body(self, inputs, outputs):
        return helper.make_graph(self.nodes, self.prefix, inputs, outputs, self.constants)

    def model(self, results, opset=18, **inputs):
        declared = [value(name, dims) for name, dims in inputs.items()]
        return sunk_model(self.nodes, declared, self.constants, results, opset)


def ones(*dims):
    return np.ones(dims, np.float32)


def runner(model):
    """Gives a function from inputs to all inner values. ONNX Runtime is told none of the shapes."""
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    graph = bare.graph
    graph.node.remove(next(node for node in graph.node if node.op_type == SINK))
    names = sorted({*sunk_names(model), *(name for n in graph.node for name in n.output if name)})
    del graph.output[:], graph.value_info[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for declared in graph.input:
        declared.type.tensor_type.ClearField("shape")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(bare.SerializeToString(), options)
    return lambda feed: dict(zip(names, session.run(names, feed)))


@pytest.fixture
def checked(infer):
    """Infers, runs with each {input: shape}, and gives the shapes stated for the results."""

    def check(model, *runs):
        result = infer(model)
        found, before, after = statements(result.graph), runner(model), runner(result)
        for shapes in runs:
            feed = {name: ones(*dims) for name, dims in shapes.items()}
            named = (zip(found[name][1], dims) for name, dims in shapes.items())
            sizes = Sizes({d: n for axes in named for d, n in axes if str(d).isidentifier()})
            old, new = before(feed), after(feed)
            for name, array in new.items():
                assert sizes.hold(found.get(name, (0, None)), array), (
                    found[name],
                    array.shape,
                    shapes,
                )
            for was, now in zip(sunk_names(model), sunk_names(result), strict=True):
                assert old[was].shape == new[now].shape, (was, shapes)
        return [found.get(name, (0, None))[1] for name in sunk_names(result)]

    return check


def random_size(g, rng, sizes):
    a, b = rng.choice(sizes), rng.choice([*sizes, *([n] for n in range(-3, 6))])
    op = rng.choice(["Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Neg", "Abs", "Where"])
    if op in ("Div", "Mod"):
        b = rng.choice([[2], [3], [-2], g.Add(g.Abs(rng.choice(sizes)), [1])])
    if op == "Where":
        test = rng.choice(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
        return g.Where(getattr(g, test)(a, b), rng.choice(sizes), b)
    return getattr(g, op)(*([a] if op in ("Neg", "Abs") else [a, b]))


def random_step(g, rng, x, sizes):
    """A node along the last of three axes, which takes any length."""

    def position():
        return rng.choice([*sizes, *([n] for n in (0, 0, 1, 2, 5, -1, -2, -5, END, -END))])

    kernel, stride = rng.randint(1, 4), rng.randint(1, 3)
    window = {"kernel_shape": [kernel], "strides": [stride]}
    same = {"auto_pad": "SAME_UPPER"}
    window |= rng.choice(
        [{"pads": [rng.randrange(kernel)] * 2}, {}, same if kernel >= stride else {}]
    )
    kind = rng.randrange(9)
    if kind < 3:
        return g.Slice(x, position(), position(), [2], [rng.choice([1, 1, 1, 2, 3])])
    if kind == 3:
        return g.Concat(x, g.Tile(x, [1, 1, rng.randint(1, 2)]), axis=2)
    if kind == 4:
        limits = (g.Squeeze(rng.choice(sizes), [0]) for _ in range(2))
        counted = g.Cast(g.Range(*limits, rng.choice([1, 2, -1, -3])), to=FLOAT)
        return g.Unsqueeze(counted, [0, 1])
    padded = g.Pad(x, [0, 0, 4, 0, 0, rng.randint(3, 5)])
    if kind == 5:
        return g.Conv(padded, ones(1, 1, kernel), **window)
    if kind == 6:
        return g.ConvTranspose(padded, ones(1, 1, kernel), **window)
    return g.MaxPool(padded, ceil_mode=kind - 7, **window)


@pytest.mark.parametrize("seed", range(4))
def test_random_arithmetic_on_lengths(checked, seed):
    rng, g, results = random.Random(seed), Graph(), []
    for _ in range(40):
        x, sizes = "x", [g.size("x", 2), g.size("y", 2)]
        for _ in range(3):
            sizes.append(random_size(g, rng, sizes))
        for _ in range(3):
            x = random_step(g, rng, x, sizes)
            sizes.append(g.size(x, 2))
        results.append(x)
    model = g.model(results, x=[1, 1, "a"], y=[1, 1, "b"])
    pairs = [(0, 0), (0, 3), (1, 1), (1, 0), (2, 1), (3, 7), (4, 4), (7, 2), (12, 5)]
    stated = checked(model, *({"x": (1, 1, a), "y": (1, 1, b)} for a, b in pairs))
    assert all(len(dims) == 3 for dims in stated)


def test_what_tracing_writes_keeps_its_symbols(checked):
    g = Graph()
    batch, length = g.size("x", 0), g.size("x", 1)
    positions = g.Slice(ones(1, 16, 8), [0], length, [1])
    x = g.Add("x", positions)
    heads = g.Transpose(g.Reshape(x, g.Concat(batch, [-1, 2, 4], axis=0)), perm=[0, 2, 1, 3])
    joined = g.Reshape(heads, g.Concat(g.Mul(batch, [2]), [-1, 4], axis=0))
    again = g.Cast(g.Cast(g.Div(g.size(joined, 0), [2]), to=TensorProto.INT32), to=INT64)
    parted = g.Reshape(joined, g.Concat(again, [-1], length, [4], axis=0))
    wanted = g.Concat(batch, [-1], length, axis=0)
    fill = g.ConstantOfShape(g.Shape(wanted), value=numpy_helper.from_array(np.array([1])))
    spread = g.Expand(ones(3, 1), g.Where(g.Equal(wanted, g.Mul(fill, -1)), fill, wanted))
    model = g.model([x, joined, parted, spread, g.Flatten(x, axis=2)], x=["batch", "length", 8])
    assert checked(model, *({"x": (b, n, 8)} for b, n in [(1, 1), (2, 5), (3, 16)])) == [
        ["batch", "length", 8],
        ["2*batch", "length", 4],
        ["batch", 2, "length", 4],
        ["batch", 3, "length"],
        ["batch*length", 8],
    ]


def test_a_symbol_may_be_one(checked):
    g = Graph()
    both = g.Add("x", "y")
    model = g.model([both, g.Mul("y", both), g.Add("x", ones(3)), g.Squeeze("x")], x=["a"], y=["b"])
    first, second, *rest = checked(
        model, *({"x": (a,), "y": (b,)} for a, b in [(1, 4), (3, 1), (1, 0)])
    )
    assert first == second
    assert first[0] not in ("a", "b")
    assert rest == [[3], None]


@pytest.mark.parametrize("name", ["?", "None", "-1", "", -1, None])
def test_a_placeholder_is_no_symbol(checked, name):
    g = Graph()
    results = [g.Relu("x"), g.Tanh("x"), g.Reshape("y", g.Shape("x"))]
    model = g.model(results, x=[name, name], y=[name, name])
    first, second, third = checked(model, {"x": (2, 6), "y": (3, 4)})
    assert first == second == third
    assert len({name, *first}) == 3


def test_invented_symbols_avoid_those_of_the_file(checked):
    g = Graph()
    results = [g.Concat("x", "x", axis=0), g.NonZero("x"), g.Relu("y")]
    stated = checked(g.model(results, x=["n"], y=["2*n", "size_0", "size_1"]))
    assert len({stated[0][0], stated[1][1], *stated[2]}) == 5


def test_branches_and_loops(checked):
    g, yes, no, body = Graph(), Graph("yes"), Graph("no"), Graph("body")
    branches = {
        "then_branch": yes.body([], [value(yes.Relu("x"), None)]),
        "else_branch": no.body([], [value(no.Concat("x", "x", axis=1), None)]),
    }
    chosen = g.If(g.Greater(g.size("x", 0), [1]), **branches)
    # `late` changes its shape only in the second iteration.
    carried = [body.Tanh("kept"), body.Concat("grown", "x", axis=0), body.Neg("grown")]
    outputs = [value(body.Identity("going"), [], BOOL)]
    outputs += [value(name, None) for name in (*carried, body.Abs("kept"))]
    inputs = [value("i", [], INT64), value("going", [], BOOL)]
    inputs += [value(name, ["n", 4]) for name in ("kept", "grown", "late")]
    steps = g.Squeeze(g.size("y", 0))
    looped = g.Loop(steps, True, "x", "x", "x", body=body.body(inputs, outputs), outputs=4)
    model = g.model([chosen, *looped], x=["n", 4], y=["steps"])
    stated = checked(model, *({"x": (n, 4), "y": (k,)} for n, k in [(1, 1), (2, 3), (2, 0)]))
    assert [stated[0][0], stated[1], stated[2][1], stated[3][1], stated[4][2]] == [
        "n",
        ["n", 4],
        4,
        4,
        4,
    ]


def test_fused_operators(checked):
    g, contrib = Graph(), {"domain": "com.microsoft"}
    ids = g.Cast("ids", to=TensorProto.INT32)
    tables = (ones(5, 16), ones(9, 16), "", ones(16), ones(16))
    x, mask = g.EmbedLayerNormalization(ids, "", *tables, ids, outputs=2, **contrib)
    x = g.Attention(x, ones(16, 48), ones(48), num_heads=2, **contrib)
    x = g.SkipLayerNormalization(x, x, ones(16), ones(16), **contrib)
    x = g.SkipSimplifiedLayerNormalization(x, x, ones(16), **contrib)
    x = g.QuickGelu(g.FastGelu(g.BiasGelu(x, ones(16), **contrib), **contrib), **contrib)
    x = g.MultiHeadAttention(x, x, g.MatMul(x, ones(16, 32)), num_heads=2, **contrib)
    x = g.MatMulNBits(
        x, np.ones((6, 1, 16), np.uint8), ones(6), K=32, N=6, block_size=32, **contrib
    )
    x = g.DynamicQuantizeMatMul(x, np.ones((6, 5), np.int8), ones(), **contrib)
    rounded, scale, _ = g.DynamicQuantizeLinear(x, outputs=3)
    x = g.MatMulIntegerToFloat(rounded, np.ones((5, 3), np.int8), scale, ones(), **contrib)
    x = g.SimplifiedLayerNormalization(g.Gelu(x, **contrib), ones(3))
    scores = g.FusedMatMul(x, x, transB=1, **contrib)
    mixed = g.FusedMatMul(x, x, transA=1, transBatchA=1, transBatchB=1, **contrib)
    model = g.model([mask, x, scores, mixed], ids=["b", "n"])
    assert checked(model, {"ids": (2, 7)}) == [["b"], ["b", "n", 3], ["b", "n", "n"], ["n", 3, 3]]


def test_attributes_of_old_opsets(checked):
    g = Graph()
    x = g.Pad(g.Slice("x", starts=[1], ends=[3], axes=[1]), pads=[0, 0, 1, 0, 0, 0, 2, 0])
    x = g.Upsample(x, scales=[1.0, 1.0, 2.0, 3.0])
    x = g.Squeeze(g.ReduceSum(g.Unsqueeze(x, axes=[0]), axes=[1]), axes=[0, 1])
    results = [*g.Split(x, split=[1, 1], outputs=2), g.TopK(x, k=2, outputs=2)[1]]
    stated = checked(g.model(results, opset=7, x=["b", 4, "n", 2]), {"x": (2, 4, 5, 2)})
    assert stated == [[1, "2*n+6", 6], [1, "2*n+6", 6], [2, "2*n+6", 2]]


# What a file declares


def test_stale_shapes_are_replaced_and_declared_names_kept(infer):
    g = Graph()
    hidden = g.Concat("x", "x", axis=1)
    named, stale, flat = g.Relu(hidden), g.Tanh(hidden), g.Reshape(hidden, [-1])
    outputs = [value(named, ["rows", "n"]), value(stale, [1, 7]), value(flat, [1, 1])]
    graph = g.body([value("x", ["b", "n"])], outputs)
    graph.value_info.append(value(hidden, [1, 3, 5], INT64))
    result = infer(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]))
    found = statements(result.graph)
    assert [found[name] for name in (hidden, named, stale, flat)] == [
        (FLOAT, ["b", "2*n"]),
        (FLOAT, ["rows", "n"]),
        (FLOAT, ["b", None]),
        (FLOAT, [None]),
    ]


def test_unknowns_and_contradictions_do_not_block(infer):
    g = Graph()
    custom, dated = (g.Mystery("x", domain="test", variant=i) for i in range(2))
    broken = g.MatMul("x", ones(5, 5))
    results = [g.Relu(custom), g.Relu(dated), g.Relu(broken), g.Relu("x")]
    model = g.model(results, x=["n", 4])
    model.graph.value_info.extend([value(custom, ["n", 9]), value(dated, [1, 9])])
    result = infer(model)
    found = statements(result.graph)
    elements, (first, second, third, fourth) = zip(*(found[name] for name in sunk_names(result)))
    assert set(elements) == {FLOAT}
    assert (first[0] != "n", first[1], third, fourth) == (True, 9, None, ["n", 4])
    assert all(isinstance(dim, str) for dim in second)


def test_the_tables_are_sorted_and_complete():
    """They are searched by halves, so a row out of order would be lost without a sign."""
    folder = Path(__file__).parent.parent / "src/ops"
    texts = [*(folder / "table.c").read_text().split("};")[:2], (folder / "contents.c").read_text()]
    tables = [re.findall(r'^    \{"(\w+)",', text, re.MULTILINE) for text in texts]
    assert all(len(names) > 20 and names == sorted(names) for names in tables)
    standard = {
        s.name for s in onnx.defs.get_all_schemas() if not s.domain and s.since_version < 30
    }
    of_sequences = {name for name in standard if "Sequence" in name}
    assert standard - of_sequences - set(tables[0]) == {
        "Constant",
        "If",
        "Loop",
        "Optional",
        "Scan",
    }
