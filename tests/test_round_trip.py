"""Any valid model is read and written back with its meaning. ONNX's checker judges the new file,
and ONNX Runtime runs both."""

import resource
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper, parser

import graphs

X = np.array([[1, -2, 3], [-4, 5, 6]], np.float32)
FEEDS = [{"x": X, "flag": np.array(flag)} for flag in (True, False)]
SIGNATURE = "(float[2, 3] x, bool flag) => (float[2, 3] y)"
IMPORTS = 'opset_import: ["": 18, "local": 1]'


def parse(body, *functions, signature=SIGNATURE):
    head = f'<domain: "local", {IMPORTS}>'
    texts = [text if text.startswith("<") else head + text for text in functions]
    return parser.parse_model(
        f"<ir_version: 10, {IMPORTS}> g {signature} {{{body}}}" + "".join(texts)
    )


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


@pytest.fixture
def rewrite(onnxpress, tmp_path):
    """Writes into another folder, so that nothing can lean on the old data files. Gives the new
    model, or the message if `status` is not 0."""
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()

    def run(model, status=0):
        old, new = tmp_path / "old/model.onnx", tmp_path / "new/model.onnx"
        old.write_bytes(model.SerializeToString())
        result = onnxpress("optimize", old, "-o", new, "--quick", status=status)
        return result.stderr if status else onnx.load(new)

    return run


def results(model, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {wanted.name: feed[wanted.name] for wanted in session.get_inputs()})


def assert_gives(model, expected, full_check=True):
    """`expected` is a model, or a function from x and flag to the outputs."""
    onnx.checker.check_model(model, full_check=full_check)
    for feed in FEEDS:
        wanted = expected(**feed) if callable(expected) else results(expected, feed)
        np.testing.assert_equal(results(model, feed), wanted)


GRAPHS = {
    "branches that repeat names": parse("""
        y = If(flag) <then_branch = a () => (float[2, 3] r) {t = Neg(x) r = Mul(t, x)},
                      else_branch = b () => (float[2, 3] r) {t = Abs(x) r = Add(t, x)}>"""),
    "a branch that uses the name of a later output": parse("""
        t = If(flag) <then_branch = a () => (float[2, 3] y) {y = Neg(x)},
                      else_branch = b () => (float[2, 3] y) {y = Abs(x)}>
        y = Add(t, x)"""),
    "a loop whose input hides an outer name": parse("""
        n = Constant<value_int = 3>()
        t = Neg(x)
        s = Loop(n, flag, t) <
            body = b (int64 i, bool flag, float[2, 3] x) => (bool on, float[2, 3] r)
                {on = Identity(flag) r = Add(x, t)}>
        y = Mul(s, x)"""),
    "branches that give constants": parse("""
        y = If(flag) <
            then_branch = a () => (float[2, 3] r)
                {r = Constant<value = float[2, 3] {1, 2, 3, 4, 5, 6}>()},
            else_branch = b () => (float[2, 3] r) {r = Identity(x)}>"""),
    "outputs that are inputs, constants or repeated": parse(
        """c = Constant<value_floats = [1.5, 2.5]>() y = Neg(x)""",
        signature="(float[2, 3] x) => (float[2, 3] y, float[2, 3] x, float[2] c, float[2, 3] y)",
    ),
    "every form of Constant": parse(
        """a = Constant<value_float = 1.5>() b = Constant<value_ints = [4, -5]>()
        c = Constant<value_string = "one">() d = Constant<value_strings = ["one", "two"]>()
        e = Constant<value = string[2] {"a", "b"}>()""",
        signature="(float[2, 3] x) => (float a, int64[2] b, string c, string[2] d, string[2] e)",
    ),
    "sequences and optionals": parse(
        """n = Neg(x) s = SequenceConstruct(x, n) o = Optional(s) t = OptionalGetElement(o)""",
        signature="(float[2, 3] x) => (seq(float[2, 3]) t, optional(seq(float[2, 3])) o)",
    ),
    "strings, floats and tensors in attributes": parse(
        """s = Shape(x) c = ConstantOfShape<value = int32[1] {7}>(s)
        y = Einsum<equation = "ij,ij->ji">(x, x)""",
        signature="(float[a, b] x) => (int32[a, b] c, float[b, a] y)",
    ),
    "nested calls with attributes and defaults": parse(
        """a = local.Outer<slope = 0.5>(x) b = local.Outer(a) y = local.Leak(b)""",
        """Outer <slope> (x) => (y) {t = local.Leak<alpha: float = @slope>(x) y = Add(t, x)}""",
        """Leak <alpha: float = 0.25> (x) => (y) {y = LeakyRelu<alpha: float = @alpha>(x)}""",
    ),
    "calls that leave out inputs and outputs": parse(
        """h = Constant<value_float = 2.0>() a, c = local.F(x) "", b = local.F(x, "", h)
        y = Add(a, b)""",
        """F (x, low, high) => (y, z) {y = Clip(x, low, high) z = Neg(y)}""",
    ),
    "subgraphs and constants in a function": parse(
        """a = local.F<by = 2.0>(x, flag) y = local.F<by = 4.0>(a, flag)""",
        """F <by> (x, c) => (y) {y = If(c) <
            then_branch = a () => (float[2, 3] r)
                {k = Constant<value_float: float = @by>() r = Mul(x, k)},
            else_branch = b () => (float[2, 3] r) {r = local.G(x)}>}""",
        """G (x) => (y) {y = Neg(x)}""",
    ),
    "overloads": parse(
        """a = local.F:one(x) b = local.F:two(x) y = Sub(a, b)""",
        f'<domain: "local", overload: "one", {IMPORTS}> F (x) => (y) {{y = Neg(x)}}',
        f'<domain: "local", overload: "two", {IMPORTS}> F (x) => (y) {{y = Abs(x)}}',
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_the_meaning_and_the_signature_are_kept(rewrite, name):
    old = GRAPHS[name]
    new = rewrite(old)
    assert_gives(new, old)
    assert (new.graph.input, new.graph.output) == (old.graph.input, old.graph.output)
    assert not new.functions


def test_a_subgraph_may_give_an_outer_value_or_one_value_twice(rewrite):
    model = parse("""n = Neg(x)
        p, q = If(flag) <then_branch = a () => (float[2, 3] x, float[2, 3] n) {},
                         else_branch = b () => (float[2, 3] r, float[2, 3] r) {r = Abs(x)}>
        y = Mul(p, q)""")
    assert_gives(rewrite(model), lambda x, flag: [-x * x if flag else x * x])


def test_a_function_may_give_its_input_or_one_value_twice(rewrite):
    model = parse(
        "a, b, c = local.F(x)",
        "F (x) => (x, n, n) {n = Neg(x)}",
        signature="(float[2, 3] x) => (float[2, 3] a, float[2, 3] b, float[2, 3] c)",
    )
    new = rewrite(model)
    assert_gives(new, lambda x, flag: [x, -x, -x])
    assert (new.graph.input, new.graph.output) == (model.graph.input, model.graph.output)


def test_a_graph_handed_to_a_function_reads_the_callers_names(rewrite):
    model = parse(
        "n = Neg(x) y = local.F<g = a () => (float[2, 3] r) {r = Add(x, x)}>(n, flag)",
        """F <g> (x, c) => (y) {y = If(c) <then_branch: graph = @g,
            else_branch = b () => (float[2, 3] r) {r = Add(x, x)}>}""",
    )
    assert_gives(rewrite(model), lambda x, flag: [2 * x if flag else -2 * x])


def test_expanded_nodes_say_where_they_came_from_and_bring_their_imports(rewrite):
    head = '<domain: "local", opset_import: ["com.microsoft": 1]>'
    model = parse("y = local.F(x)", head + "F (x) => (y) {y = com.microsoft.Gelu(x)}")
    model.graph.node[0].name, model.functions[0].node[0].name = "layer", "act"
    new = rewrite(model)
    assert [node.name for node in new.graph.node] == ["layer/act"]
    assert {i.domain: i.version for i in new.opset_import} == {"": 18, "com.microsoft": 1}


def doubling(levels):
    calls = [
        f"F{i} (x) => (y) {{t = local.F{i + 1}(x) y = local.F{i + 1}(t)}}" for i in range(levels)
    ]
    return parse("y = local.F0(x)", *calls, f"F{levels} (x) => (y) {{y = Neg(x)}}")


REFUSED = {
    "the function F calls itself": parse(
        "y = local.F(x)", "F (x) => (y) {y = local.G(x)}", "G (x) => (y) {y = local.F(x)}"
    ),
    "expand to more than 1000000 nodes": doubling(70),
    "more than 100 deep": doubling(150),
    "nests subgraphs and calls": parse(
        "y = local.F(flag)",
        """F <g: graph = a () => (r) {r = If(c) <then_branch: graph = @g>}> (c) => (y)
            {y = If(c) <then_branch: graph = @g>}""",
    ),
    "calls F with more inputs": parse("y = local.F(x, x)", "F (x) => (y) {y = Neg(x)}"),
    "uses flag, but its definition is missing": parse(
        "y = local.F(x)", "F (x) => (y) {y = Where(flag, x, x)}"
    ),
    "has a cycle": parse("""
        t = If(flag) <then_branch = a () => (float[2, 3] r) {r = Neg(y)},
                      else_branch = b () => (float[2, 3] r) {r = Neg(x)}>
        y = Neg(t)"""),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_named(rewrite, message):
    assert message in rewrite(REFUSED[message], status=1)


def test_nodes_that_are_out_of_order_are_sorted(rewrite):
    model = parse("""y = Add(s, t)
        s = If(flag) <then_branch = a () => (float[2, 3] r) {r = Neg(u) u = Mul(t, x)},
                      else_branch = b () => (float[2, 3] y) {y = Neg(t)}>
        t = Abs(x)""")
    assert_gives(rewrite(model), lambda x, flag: [abs(x) - abs(x) * x if flag else 0 * x])


def giving(*tensors):
    """A model whose outputs are these initializers."""
    outputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    graph = helper.make_graph([], "g", [], outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def move_out(tensor, folder, location):
    with open(folder / location, "ab") as data:
        onnx.external_data_helper.set_external_data(tensor, location, data.tell())
        data.write(tensor.raw_data)
    tensor.external_data.add(key="length", value=str(len(tensor.raw_data)))
    tensor.ClearField("raw_data")


def test_typed_fields_of_every_type_and_any_rank(rewrite):
    kinds = "FLOAT DOUBLE FLOAT16 BFLOAT16 COMPLEX64 COMPLEX128 BOOL INT8 UINT8 INT16 UINT16 INT32"
    kinds += " UINT32 INT64 UINT64 INT4 UINT4 FLOAT8E4M3FN"
    tensors = []
    for kind in kinds.split():
        element = getattr(TensorProto, kind)
        for shape in [(3,), (0, 2), (31, 33), (1, 2, 1, 1, 3, 1, 1, 1, 2, 1)]:
            numbers = (np.arange(np.prod(shape)) % 7 - 3 * kind.startswith("INT")).astype(int)
            array = numbers.astype(helper.tensor_dtype_to_np_dtype(element))
            tensors.append(helper.make_tensor(f"{kind}{shape}", element, shape, array))
    new = rewrite(giving(*tensors))
    onnx.checker.check_model(new)
    found = graphs.constants(new)
    for node in new.graph.node:
        found[node.output[0]] = found[node.input[0]]
    for tensor in tensors:
        expected = numpy_helper.to_array(tensor)
        assert (found[tensor.name].dtype, found[tensor.name].shape) == (
            expected.dtype,
            expected.shape,
        )
        assert found[tensor.name].tobytes() == expected.tobytes()
    assert new.ir_version == 10  # for int4


def sparse(name, number):
    values = numpy_helper.from_array(np.array([number, 2], np.float32), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array([1, 5])), [2, 3])


def test_sparse_initializers_of_one_name_stay_apart(rewrite):
    model = parse("""y = If(flag) <then_branch = a () => (float[2, 3] r) {r = Add(x, w)},
                                   else_branch = b () => (float[2, 3] r) {r = Add(x, w)}>""")
    for number, branch in enumerate(model.graph.node[0].attribute):
        branch.g.sparse_initializer.append(sparse("w", 10 + number))
    # ONNX's inference takes them for another type, which Add would refuse.
    assert_gives(rewrite(model), model, full_check=False)


def test_external_data_wherever_a_tensor_can_be(rewrite, tmp_path):
    model = parse(
        """a = Constant<value_int = 0>() b = Constant<value_int = 0>() c = local.F()
        y = Sum(x, a, b, c)""",
        "F () => (y) {y = Constant<value_int = 0>()}",
    )
    held = [node.attribute[0] for node in (*model.graph.node[:2], model.functions[0].node[0])]
    held[0].CopyFrom(helper.make_attribute("value", numpy_helper.from_array(X * 3)))
    held[1].CopyFrom(helper.make_attribute("sparse_value", sparse("s", 7)))
    held[2].CopyFrom(helper.make_attribute("value", numpy_helper.from_array(X * 5)))
    for tensor in (held[0].t, held[1].sparse_tensor.values, held[2].t):
        move_out(tensor, tmp_path / "old", "./data.bin")
    assert_gives(rewrite(model), lambda x, flag: [9 * x + [[0, 7, 0], [0, 0, 2]]])


def test_more_data_files_than_may_be_open(onnxpress, tmp_path):
    arrays = {f"w{i}": floats(300 + i) for i in range(100)}
    model = giving(*(numpy_helper.from_array(array, name) for name, array in arrays.items()))
    for tensor in model.graph.initializer:
        move_out(tensor, tmp_path, tensor.name)
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString())
    subprocess.run(
        [onnxpress.path, "optimize", path, "-o", path, "--quick"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)),
        check=True,
    )
    np.testing.assert_equal(graphs.constants(onnx.load(path)), arrays)


def test_the_output_may_replace_the_input_and_its_data(onnxpress, tmp_path):
    arrays = {"a": floats(200, 100), "b": floats(100, 200)}
    model = giving(*(numpy_helper.from_array(array, name) for name, array in arrays.items()))
    for tensor in reversed(model.graph.initializer):
        move_out(tensor, tmp_path, "model.onnx_data")
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString())
    for options in (["--external-data"], [], []):
        onnxpress("optimize", path, "-o", path, "--quick", *options)
        np.testing.assert_equal(graphs.constants(onnx.load(path)), arrays)


def test_an_unknown_operator_keeps_all_its_attributes(rewrite, onnxpress, tmp_path):
    model = parse("t = Neg(x) y = local.Mystery(x)")
    bodies = [parser.parse_graph(f"{n} () => (float[2, 3] {n}) {{{n} = Abs(t)}}") for n in "pq"]
    tensor = numpy_helper.from_array(X)
    attributes = {
        "text": "a\0b",
        "texts": ["a", ""],
        "reals": [0.5, -1.0],
        "tensor": tensor,
        "tensors": [tensor, tensor],
        "bodies": bodies,
        "kind": helper.make_tensor_type_proto(TensorProto.FLOAT, [2]),
    }
    old = model.graph.node[1].attribute
    old.extend(helper.make_attribute(name, item) for name, item in attributes.items())
    old.append(AttributeProto(name="none", type=AttributeProto.GRAPHS))
    new = rewrite(model)
    onnx.checker.check_model(new)
    assert [node.op_type for node in new.graph.node] == ["Neg", "Mystery"]
    for body in new.graph.node[1].attribute[5].graphs:
        body.node[0].ClearField("name")
        body.node[0].domain = ""  # as the parser spells it
    assert list(new.graph.node[1].attribute) == list(old)
    no_runtime = {"ONNXPRESS_ORT": tmp_path / "none.so"}
    onnxpress("check", tmp_path / "new/model.onnx", env=no_runtime)


def test_descriptions_and_declared_types_are_kept(rewrite):
    model = parse(
        "y = Neg(x)",
        signature="""(float[2, 3, ?] x, map(int64, float) m, float[1, 1, 1, 1, 1, 1, 1, 1, n] d)
            => (float[rows, ?, 4] y)""",
    )
    model.doc_string, model.domain, model.model_version = "about", "org.example", 7
    model.producer_name, model.graph.doc_string = "maker", "the graph"
    helper.set_model_props(model, {"labels": "a\nb", "binary": "a\0b", "empty": ""})
    x = model.graph.input[0]
    x.doc_string, x.type.denotation = "pixels", "IMAGE"
    x.type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    x.type.tensor_type.shape.dim[2].dim_value = -1
    node = model.graph.node[0]
    node.name, node.doc_string = "negate", "the node"
    node.ClearField("domain")
    node.metadata_props.add(key="origin", value="line 3")
    new = rewrite(model)
    for field in ("doc_string", "domain", "model_version", "producer_name", "graph"):
        assert getattr(new, field) == getattr(model, field)
    properties = {entry.key: entry.value for entry in new.metadata_props}
    assert all(properties[entry.key] == entry.value for entry in model.metadata_props)


def test_weights_listed_as_inputs_and_repeated_imports(rewrite):
    model = parse("y = Add(x, w)", signature="(float[2, 3] x, float[2, 3] w) => (float[2, 3] y)")
    model.graph.initializer.append(numpy_helper.from_array(X, "w"))
    model.ir_version = 3
    del model.opset_import[:]
    for domain, version in [("", 7), ("local", 1), ("ai.onnx", 8), ("local", 2)]:
        model.opset_import.add(domain=domain, version=version)
    new = rewrite(model)
    assert_gives(new, lambda x, flag: [x + X])
    assert [value.name for value in new.graph.input] == ["x"]
    assert [(i.domain, i.version) for i in new.opset_import] == [("", 8), ("local", 2)]
    assert new.ir_version == 4
