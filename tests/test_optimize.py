"""Each rewrite of `optimize`, and the near misses that it must leave alone."""

import numpy as np
import pytest

import optimizing
from optimizing import normal, operators, parse, stored_bytes

F = np.float32


@pytest.fixture
def optimize(onnxpress, tmp_path):
    """Gives the optimised graph, once it has answered as the original does at these sizes."""

    def run(text, opset=17, sizes=({},), **constants):
        model = parse(text, opset, **constants)
        result = optimizing.optimized(onnxpress, tmp_path, model)
        for some in sizes:
            optimizing.assert_same_answers(model, result, optimizing.random_inputs(model, some))
        return result.graph

    return run


def ints(*numbers):
    return np.array(numbers, np.int64)


NUMBERS = {
    **{f"i{name}": ints(*map(int, name.replace("m", "-").split("_"))) for name in
       ("0", "1", "2", "4", "m1", "m99", "99", "1_1", "0_0_0_0", "0_1_0_m1", "0_2_2", "m1_4",
        "0_m1", "1_1_1", "m1_2", "2_2")},
    **{f"s{number}": np.int64(number) for number in range(3)},
    "zero": F(0), "one": F(1), "two": F(2), "half": F(0.5), "yes": True, "no": False,
}  # fmt: skip


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("r = Identity(x)", ""),
        ("r = Dropout(x)", ""),
        ("r = Dropout(x, half, no)", ""),
        ("r = Dropout(x, zero, yes)", "Dropout"),
        ("d, m = Dropout(x) r = Where(m, d, two)", "Dropout Where"),
        ("r = Cast<to=1>(x)", ""),
        ("r = CastLike(x, one)", ""),
        ("i = Cast<to=7>(x) r = Cast<to=1>(i)", "Cast Cast"),
        ("r = Mul(one, x)", ""),
        ("r = Div(x, one)", ""),
        ("r = Div(one, x)", "Div"),
        ("r = Add(zero, x)", ""),
        ("r = Sub(x, zero)", ""),
        ("r = Sub(zero, x)", "Sub"),
        ("r = Mul(x, ones)", ""),
        ("r = Mul(x, nearly_ones)", "Mul"),
        ("c = ReduceMax<axes=[1]>(x) r = Mul(c, ones)", "ReduceMax Mul"),
        ("r = Where(yes, x, two)", ""),
        ("r = Where(no, x, two)", "Where"),
        ("r = Concat<axis=0>(x)", ""),
        ("r = Expand(x, i1_1)", ""),
        ("s = Shape(x) r = Expand(x, s)", ""),
        ("r = Tile(x, i1_1)", ""),
        ("r = Pad(x, i0_0_0_0)", ""),
        ("r = Pad(x, i0_1_0_m1)", "Pad"),
        ("r = Slice(x, i0, i99, i1)", ""),
        ("r = Slice(x, im1, im99, i1, im1)", "Slice"),
        ("r = Slice(x, i0, i2, i0)", "Slice"),
        ("r = Transpose<perm=[0,1]>(x)", ""),
        ("t = Transpose(x) r = Transpose<perm=[1,0]>(t)", ""),
        ("r = Reshape(x, i0_m1)", ""),
        ("t = Unsqueeze(x, i1) r = Squeeze(t, i1)", ""),
        ("t = Reshape(x, i0_2_2) r = Flatten(t)", ""),
        ("unused = Exp(x) more = Exp(unused) r = Identity(x)", ""),
    ],
)
def test_identities(optimize, body, left):
    text = f"(float[n, 4] x) => (float[?, ?] y) {{ {body} y = Neg(r) }}"
    graph = optimize(text, ones=np.ones(4, F), nearly_ones=F([1, 1, 1, 2]), **NUMBERS)
    assert operators(graph) == f"{left} Neg".strip()


def test_a_neutral_operand_that_adds_an_axis_stays(optimize):
    text = (
        "(float[n] x) => (float[1, n] y, float[1, 1, n] z) { y = Add(x, z1) z = Expand(x, i1_1_1) }"
    )
    assert operators(optimize(text, z1=F([[0]]), **NUMBERS)) == "Add Expand"


@pytest.mark.parametrize(
    ("body", "rank", "left"),
    [
        ("t = Transpose<perm=[1,2,0]>(x) y = Transpose<perm=[0,2,1]>(t)", 3, "Transpose"),
        ("t = Unsqueeze(x, i1) u = Unsqueeze(t, im1) y = Unsqueeze(u, i0)", 6, "Unsqueeze"),
        ("t = Flatten(x) u = Unsqueeze(t, i0) y = Reshape(u, im1_2)", 2, "Reshape"),
        ("t = Unsqueeze(x, i2) y = Reshape(t, i0_m1)", 2, "Reshape"),
        ("t = Reshape(x, im1_4) y = Reshape(t, i0_2_2)", 3, "Reshape Reshape"),
    ],
)
def test_chains(optimize, body, rank, left):
    text = f"(float[n, 2, 4] x) => (float[{', '.join('?' * rank)}] y) {{ {body} }}"
    assert operators(optimize(text, **NUMBERS)) == left


def test_outputs_keep_their_names(optimize):
    text = """(float[n] x) => (float[n] same, float[n] first, float[n] second, float fixed) {
        same = Mul(x, one)  first = Exp(x)  second = Exp(x)  fixed = Add(one, two) }"""
    assert operators(optimize(text, **NUMBERS)) == "Identity Exp Identity Identity"


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("Add(x, two)", "Add(x, also_two)", True),
        ("Sub(x, two)", "Sub(two, x)", False),
        ("Elu<alpha=0.5>(x)", "Elu<alpha=0.5>(x)", True),
        ("Elu<alpha=0.5>(x)", "Elu<alpha=0.6>(x)", False),
        ("Softmax<axis=0>(x)", "Softmax<axis=1>(x)", False),
        ("Clip(x, half)", 'Clip(x, "", half)', False),
        ("RandomNormalLike<seed=1.0>(x)", "RandomNormalLike<seed=1.0>(x)", False),
        ("com.microsoft.Gelu(x)", "com.microsoft.Gelu(x)", False),
    ],
)
def test_duplicate_nodes(optimize, first, second, merged):
    text = f"(float[n, 4] x) => (float[n, 4] y) {{ a = {first} b = {second} y = Mul(a, b) }}"
    assert len(optimize(text, also_two=F(2), **NUMBERS).node) == 3 - merged


def test_duplicate_weights(optimize):
    """The near copies agree wherever a sample looks."""
    w, near = normal(600, 600), normal(600, 600)
    near[598, 3] += 1
    text = """(float[n, 600] x) => (float[n, 600] y) {
        a = MatMul(x, w1) b = MatMul(a, w2) c = MatMul(b, w3) y = MatMul(c, w4) }"""
    graph = optimize(text, w1=w, w2=near, w3=w, w4=near)
    assert stored_bytes(graph) == 2 * w.nbytes


def test_equal_bytes_of_another_shape_or_type_stay_apart(optimize):
    text = """(float[4, 4] x, int32[4] i) => (float[4, 4] a, float[4, 4] b, int32[4] c) {
        a = Add(x, row) b = Add(x, column) c = Add(i, bits) }"""
    w = normal(4)
    graph = optimize(text, row=w, column=w[:, None], bits=w.view(np.int32))
    assert len(graph.initializer) == 3


@pytest.mark.parametrize("change", [0, 1])
def test_a_decoder_that_is_the_table_transposed(optimize, change):
    table = normal(90, 32)
    decoder = table.T.copy()
    decoder[3, 70] += change
    text = "(int64[n] i) => (float[n, 90] y) { e = Gather(table, i) y = MatMul(e, decoder) }"
    graph = optimize(text, table=table, decoder=decoder)
    assert stored_bytes(graph) == (1 + change) * table.nbytes


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("w = Transpose(big)", ""),
        ("t = Transpose(big) u = Reshape(t, wide) v = Mul(half, u) w = Reshape(v, square)", ""),
        ("t = Unsqueeze(big, i0) u = Div(t, row) w = Squeeze(u, i0)", ""),
        ("n = ReduceL2<axes=[0]>(big) u = Div(big, n) w = Mul(row, u)", ""),
        ("n = ReduceL2<axes=[1]>(big) w = Div(big, n)", ""),
        ("t = Transpose(big) u = Transpose(big) w = Add(t, u)", "Add"),
        ("t = Transpose(big) w = Add(t, big)", "Transpose Add"),
        ("w = Div(two, big)", "Div"),
        ("w = Cast<to=1>(codes)", "Cast"),
        ("w = Cast<to=1>(halves)", "Cast"),
        ("w = DequantizeLinear(codes, half)", "DequantizeLinear"),
        ("w = Expand(row, square)", "Expand"),
        ("w = ConstantOfShape(square)", "ConstantOfShape"),
        ("c = Unsqueeze(row, i1) w = Mul(c, row)", "Mul"),
        ("w = RandomNormal<shape=[600, 600], seed=1.0>()", "RandomNormal"),
    ],
)
def test_folding_weights(optimize, body, left):
    big = normal(600, 600)
    graph = optimize(
        f"(float[600, 600] x) => (float[600, 600] y) {{ {body} y = Add(x, w) }}",
        big=big,
        codes=(big * 9).astype(np.int8),
        halves=big.astype(np.float16),
        row=normal(600),
        wide=ints(9, -1, 40),
        square=ints(600, 600),
        **NUMBERS,
    )
    assert operators(graph) == f"{left} Add".strip()
    assert stored_bytes(graph) < big.nbytes + 5000


FLOATS_IN_128_KIB = 32_768


@pytest.mark.parametrize(
    ("count", "size", "left"),
    [(1, FLOATS_IN_128_KIB, 0), (1, FLOATS_IN_128_KIB + 1, 1), (130, FLOATS_IN_128_KIB, 2)],
    ids=["largest", "too large", "past 16 MiB in all"],
)
def test_folding_stops_at_its_limits(optimize, count, size, left):
    constants = {f"c{i}": normal(size) + F(i) for i in range(count)}
    body = " ".join(f"n{name} = Abs({name})" for name in constants)
    terms = ", ".join(f"n{name}" for name in constants)
    text = f"(float[{size}] x) => (float[{size}] y) {{ {body} y = Max(x, {terms}) }}"
    assert operators(optimize(text, **constants)).split().count("Abs") == left


def test_folding_a_shared_constant_adds_at_most_128_kib(optimize):
    size = FLOATS_IN_128_KIB // 2
    shared = normal(size)
    body = "a = Abs(c) b = Neg(c) d = Floor(c) y = Sum(x, a, b, c, d)"
    graph = optimize(f"(float[{size}] x) => (float[{size}] y) {{ {body} }}", c=shared)
    assert operators(graph) == "Floor Sum"
    assert stored_bytes(graph) == 3 * shared.nbytes


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("p, q = Split(big) w = Transpose(p) v = Transpose(q)", ""),
        ("t = Transpose(big) w, v = Split<axis=-1>(t, halves)", ""),
        (
            "p = Slice(big, i0, half) q = Slice(big, back, end) w = Transpose(p) v = Transpose(q)",
            "",
        ),
        ("t = Transpose(big) w = Slice(t, i0, half, im1) v = Slice(t, half, end, i1, i1)", ""),
        ("t = Transpose(big) w = Slice(t, i0, end, i1, i2) v = Identity(w)", "Slice"),
        ("t = Transpose(big) w = Slice(t, i0, half, i1) v = Identity(t)", "Slice"),
        ("t = Transpose(big) w = Slice(t, i1, end, i1) v = Slice(t, i2, end, i1)", "Slice Slice"),
    ],
)
def test_weights_that_are_cut_up(optimize, body, left):
    """As attention's Q, K and V are, where one matrix holds all three."""
    text = f"""(float[n, 300] x, float[n, 300] z) => (float[n, ?] a, float[n, ?] b) {{
        {body} a = MatMul(x, w) b = MatMul(z, v) }}"""
    bounds = {"halves": ints(200, 200), "half": ints(200), "back": ints(-200), "end": ints(2**62)}
    graph = optimize(text, big=normal(400, 300) / 20, **NUMBERS | bounds)
    assert operators(graph) == f"{left} MatMul MatMul".strip()
    assert stored_bytes(graph) < 400 * 300 * 4 + 100


def test_small_quantised_weights_stay_quantised(optimize):
    text = "(float[8, 8] x) => (float[8, 8] y) { w = Cast<to=1>(codes) y = MatMul(x, w) }"
    assert operators(optimize(text, codes=np.eye(8, dtype=np.int8))) == "Cast MatMul"


def test_many_results_of_one_constant_do_not_grow_the_file(optimize):
    steps = "".join(f"w{i} = Add(w, k{i}) x{i + 1} = Add(x{i}, w{i}) " for i in range(40))
    shifts = {f"k{i}": F(i + 1) for i in range(40)}
    text = f"(float[9000] x0) => (float[9000] x40) {{ {steps} }}"
    assert stored_bytes(optimize(text, w=normal(9000), **shifts)) < 6 * 36000


def test_a_long_chain_over_a_weight(optimize):
    steps = "".join(f"t{i} = Transpose(w{i}) w{i + 1} = Mul(t{i}, half) " for i in range(20))
    optimize(f"() => (float[300, 300] w20) {{ {steps} }}", w0=normal(300, 300) * 1e6, half=F(0.5))


@pytest.mark.parametrize(
    ("node", "kind", "a", "b"),
    [
        ("Div(a, b)", "int64", ints(-7, 7, -7), ints(2, -2, -2)),
        ("Mod(a, b)", "int64", ints(-7, 7, -7), ints(2, -2, -2)),
        ("Mod<fmod=1>(a, b)", "int64", ints(-7, 7, -7), ints(2, -2, -2)),
        ("Add(a, b)", "int64", ints(2**53, 2**62, -1), ints(1, 1, 0)),
        ("Mul(a, b)", "int32", np.int32([2**30, -3, 5]), np.int32(8)),
        ("Equal(a, b)", "bool", ints(2**53, 1, -1), ints(2**53 + 1, 1, 0)),
        ("GreaterOrEqual(a, b)", "bool", F([np.nan, 0, 1]), F([1, -0.0, np.nan])),
        ("Cast<to=7>(a)", "int64", F([-1.7, 1.7, -0.2]), 0),
        ("Cast<to=9>(a)", "bool", F([0.2, -0.0, np.nan]), 0),
        ("Cast<to=3>(a)", "int8", ints(200, -200, 256), 0),
        ("Round(a)", "float", F([0.5, 1.5, -2.5]), 0),
        ("Div(a, b)", "float", F([1, -1, 0]), F(0)),
    ],
)
def test_the_evaluator_agrees_at_the_edges(onnxpress, tmp_path, node, kind, a, b):
    model = parse(f"() => ({kind}[3] y) {{ y = {node} }}", a=a, b=b)
    result = optimizing.optimized(onnxpress, tmp_path, model)
    assert operators(result.graph) == "Identity"
    found, wanted = (optimizing.plain_session(m).run(None, {})[0] for m in (result, model))
    np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize(
    "node", ["Div(a, i0)", "Mod(a, i0)", "Gather(a, i4)", "Cast<to=7>(huge)", "Div(lowest, im1)"]
)
def test_what_is_undefined_is_left_to_the_runtime(optimize, node):
    constants = {"a": ints(7), "huge": F([1e30]), "lowest": ints(-(2**63)), **NUMBERS}
    graph = optimize(f"() => (int64[1] y) {{ y = {node} }}", sizes=(), **constants)
    assert node.startswith(operators(graph))


SIZES = """h = Relu(x)  s = Shape(h)  n0 = Gather(s, s0)  m0 = Gather(s, s1)  w0 = Gather(s, s2)
    n = Unsqueeze(n0, i0)  m = Unsqueeze(m0, i0)  w = Unsqueeze(w0, i0)"""


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize(
    ("parts", "target"),
    [("n, m, i2, i2", [0, 0, 2, 2]), ("n, m, w, i1", [0, 0, 4, 1]), ("m, n, i2, i2", None)],
)
def test_reshape_targets(optimize, parts, target, allowzero):
    text = f"""(float[n, m, 4] x) => (float[?, ?, ?, ?] y) {{ {SIZES}
        t = Concat<axis=0>({parts})  y = Reshape<allowzero={allowzero}>(h, t) }}"""
    empty = [{"n": 0}] if target or allowzero else []
    graph = optimize(text, sizes=[{}, *empty], **NUMBERS)
    if target:
        assert operators(graph) == "Relu Reshape"
        assert [np.frombuffer(t.raw_data, np.int64).tolist() for t in graph.initializer] == [target]
    else:
        assert "Concat" in operators(graph)


def test_one_computed_size_becomes_the_rest(optimize):
    text = f"""(float[n, m, 4] x) => (float[?, 4] y) {{ {SIZES}
        rows = Mul(n, m)  t = Concat<axis=0>(rows, w)  y = Reshape(h, t) }}"""
    assert operators(optimize(text, sizes=[{}, {"n": 0}], **NUMBERS)) == "Relu Reshape"


def test_no_rest_beside_an_axis_that_may_be_empty(optimize):
    text = f"""(float[n, m, 4] x) => (float[?, ?] y) {{ {SIZES}
        columns = Mul(m, w)  t = Concat<axis=0>(n, columns)  y = Reshape(h, t) }}"""
    assert "Concat" in operators(optimize(text, sizes=[{}, {"n": 0}], **NUMBERS))


def test_a_size_is_read_once_from_an_input(optimize):
    text = """(float[n, m] x) => (int64[?] y) {
        a = Exp(x)  sa = Shape(a)  ma = Gather(sa, s1)  ra = Range(s0, ma, s1)
        b = Transpose(a)  sb = Shape(b)  mb = Gather(sb, s0)  rb = Range(s0, mb, s1)
        y = Add(ra, rb) }"""
    assert operators(optimize(text, **NUMBERS)) == "Shape Gather Range Add"


def test_a_symbol_that_only_an_output_claims_is_not_believed(optimize):
    """Exporters are often told that a model's output is as long as its input, when it is not."""
    text = """(float[n] x) => (float[n] longer, int64[1] size) {
        longer = Concat<axis=0>(x, x)  size = Shape(longer) }"""
    optimize(text, **NUMBERS)


def test_a_stale_size_on_an_output_is_not_believed(optimize):
    text = """(float[5] x, int64[1] end) => (float[5] y) { y = Slice(x, i0, end) }"""
    assert operators(optimize(text, **NUMBERS)) == "Slice"


@pytest.mark.parametrize("name", ["?", '"?"', "None"])
def test_axes_without_a_real_name_are_not_taken_as_equal(onnxpress, tmp_path, name):
    text = f"""(float[{name}] a, float[{name}] b) => (int64[2] y) {{
        sa = Shape(a)  sb = Shape(b)  y = Concat<axis=0>(sa, sb) }}"""
    model = parse(text)
    result = optimizing.optimized(onnxpress, tmp_path, model)
    optimizing.assert_same_answers(model, result, {"a": normal(2), "b": normal(3)})


def branches(then, otherwise):
    return f"""then_branch = yes () => (float[n, 4] p) {{ {then} }},
        else_branch = no () => (float[n, 4] q) {{ {otherwise} }}"""


@pytest.mark.parametrize(("width", "left"), [("i4", "Exp Sin"), ("i2", "Neg")])
def test_an_if_whose_condition_is_known(optimize, width, left):
    inner = branches("e = Exp(x) p = Sin(e)", "q = Neg(x)")
    text = f"""(float[n, 4] x) => (float[n, 4] y) {{
        s = Shape<start=1>(x)  c = Equal(s, {width})  y = If<{inner}>(c) }}"""
    assert operators(optimize(text, **NUMBERS)) == left


def test_an_inlined_branch_may_reuse_a_later_name(optimize):
    inner = branches("k = Constant<value_float=3.0>() e = Mul(x, k) p = Identity(e)", "q = Neg(x)")
    text = f"""(float[n, 4] x) => (float[n, 4] y) {{
        r = If<{inner}>(yes)  e = Sin(r)  k = Cos(r)  y = Add(e, k) }}"""
    assert operators(optimize(text, **NUMBERS)) == "Mul Sin Cos Add"


def test_branches_share_with_their_parent_but_not_with_each_other(optimize):
    inner = branches(
        "a = Exp(x) b = Sin(a) k = Add(one, two) p = Mul(b, k)", "c = Exp(x) q = Sin(c)"
    )
    text = f"""(float[n, 4] x, bool flag) => (float[n, 4] y) {{
        e = Exp(x)  r = If<{inner}>(flag)  late = Sin(e)  y = Add(r, late) }}"""
    graph = optimize(text, **NUMBERS)
    assert operators(graph) == "Exp If (Sin Mul) (Sin) Sin Add"


def test_a_weight_in_both_branches_is_stored_once(optimize):
    w = "Constant<value_floats=[1.0, 2.0, 3.0, 4.0]>()"
    inner = branches(f"v = {w} p = Add(x, v)", f"w = {w} q = Mul(x, w)")
    text = f"(float[n, 4] x, bool flag) => (float[n, 4] y) {{ y = If<{inner}>(flag) }}"
    assert stored_bytes(optimize(text)) == 16


def test_a_loop_whose_state_grows(optimize):
    text = """(float[2] x) => (float[?] y, int64[?, 1] sizes) {
        y, sizes = Loop<body = body (int64 i, bool go, float[?] state)
                                 => (bool more, float[?] next, int64[1] size) {
            more = Identity(go)  same = Mul(state, one)  size = Shape(same)
            next = Concat<axis=0>(same, x) }>(s2, yes, x) }"""
    assert operators(optimize(text, **NUMBERS)) == "Loop (Identity Shape Concat)"


def batch_norm_constants(channels):
    given = {
        name: normal(channels, seed=i) for i, name in enumerate(["b", "gain", "shift", "mean"])
    }
    return given | {"variance": normal(channels, seed=9) ** 2}


@pytest.mark.parametrize(
    ("layer", "x", "w", "fused"),
    [
        ("Conv(x, w)", "n, 4, 7, 7", (6, 4, 3, 3), True),
        ("Conv<group=2, strides=[2]>(x, w, b)", "n, 4, 9", (6, 2, 3), True),
        ("ConvTranspose(x, w, b)", "n, 4, 5, 5", (4, 6, 2, 2), True),
        ("ConvTranspose<group=2>(x, w, b)", "n, 6, 5", (6, 3, 2), False),
        ("Gemm<transB=1>(x, w, b)", "n, 6", (6, 6), True),
        ("Gemm<alpha=2.0>(x, w)", "n, 6", (6, 6), True),
        ("Gemm<beta=2.0>(x, w, b)", "n, 6", (6, 6), False),
    ],
)
def test_batch_norm(optimize, layer, x, w, fused):
    text = f"""(float[{x}] x) => (float[{", ".join("?" * len(w))}] y) {{ h = {layer}
        y = BatchNormalization<epsilon=0.1>(h, gain, shift, mean, variance) }}"""
    graph = optimize(text, w=normal(*w), **batch_norm_constants(6))
    assert len(graph.node) == 2 - fused


@pytest.mark.parametrize(
    "rest",
    [
        "r = BatchNormalization(h, gain, shift, mean, variance) y = Add(r, h)",
        "r = BatchNormalization(h, gain, shift, mean, variance) y = Conv(r, w)",
        "y, m, v = BatchNormalization<training_mode=1>(h, gain, shift, mean, variance)",
    ],
)
def test_batch_norm_stays(optimize, rest):
    text = f"(float[n, 6, 5] x) => (float[n, 6, 5] y) {{ h = Conv(x, w) {rest} }}"
    graph = optimize(text, w=normal(6, 6, 1), **batch_norm_constants(6))
    assert "BatchNormalization" in operators(graph)


LAYER_NORM = """(float[n, 8, 8] x) => (float[n, 8, 8] y) {
    mean = ReduceMean<axes=[-1]>(x)  c = Sub(x, mean)  squares = Pow(c, two)
    variance = ReduceMean<axes=[2]>(squares)  sum = Add(variance, half)  root = Sqrt(sum)
    unit = Div(c, root)  scaled = Mul(unit, gain)  y = Add(scaled, bias) }"""


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ({}, "LayerNormalization"),
        ({"Pow(c, two)": "Mul(c, c)", "variance, half": "half, variance"}, "LayerNormalization"),
        ({"unit, gain": "gain, unit", "scaled, bias": "bias, scaled"}, "LayerNormalization"),
        ({"Mul(unit, gain)": "Identity(unit)"}, "LayerNormalization"),
        ({"gain": "column"}, "LayerNormalization Mul Add"),
        ({"bias": "unit"}, "LayerNormalization Mul Add"),
        ({"[-1]": "[1, 2]", "[2]": "[-2, -1]"}, "LayerNormalization Mul Add"),
        ({"[-1]": "[1]", "[2]": "[1]"}, None),
        ({"[2]": "[1]"}, None),
        ({"two": "four"}, None),
        ({"Sub(x, mean)": "Sub(mean, x)"}, None),
        ({"Div(c, root)": "Div(x, root)"}, None),
        ({"half": "positive"}, None),
    ],
)
def test_layer_norm(optimize, changes, left):
    text = LAYER_NORM
    for old, new in changes.items():
        text = text.replace(old, new)
    weights = {"gain": normal(8), "bias": normal(8, seed=1), "column": normal(8, 1)}
    graph = optimize(text, four=F(4), positive=normal(8) ** 2, **weights, **NUMBERS)
    assert operators(graph) == left if left else "LayerNormalization" not in operators(graph)
    # ONNX Runtime 1.16 can crash on a norm without a bias.
    assert all(len(node.input) == 3 for node in graph.node if node.op_type == "LayerNormalization")


def test_layer_norm_needs_its_opset(optimize):
    graph = optimize(LAYER_NORM, 16, gain=normal(8), bias=normal(8, seed=1), **NUMBERS)
    assert len(graph.node) == 9


ARGUMENTS = {
    "erf": "p = Div(x, root2) f = Erf(p)",
    "erf by product": "p = Mul(inverse_root2, x) f = Erf(p)",
    "tanh": "c = Pow(x, three) d = Mul(c, k) e = Add(x, d) p = Mul(e, scale) f = Tanh(p)",
    "tanh nested": """a = Mul(x, scale) b = Mul(k, x) c = Mul(b, x) d = Add(one, c)
        p = Mul(a, d) f = Tanh(p)""",
}
PRODUCTS = [
    "s = Add(f, one) m = Mul(x, s) y = Mul(m, half)",
    "s = Add(one, f) m = Mul(half, x) y = Mul(m, s)",
    "s = Add(f, one) m = Mul(half, s) y = Mul(x, m)",
]
GELU = {"root2": F(2**0.5), "inverse_root2": F(0.5**0.5), "three": F(3), "k": F(0.044715)}
GELU |= {"scale": F((2 / np.pi) ** 0.5), **NUMBERS}


def gelu(body):
    return f"(float[n, 50] w) => (float[n, 50] y) {{ x = Mul(w, two) {body} }}"


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("argument", ARGUMENTS)
def test_gelu(optimize, argument, product):
    assert operators(optimize(gelu(f"{ARGUMENTS[argument]} {product}"), 20, **GELU)) == "Mul Gelu"


@pytest.mark.parametrize(
    ("argument", "old", "new", "opset"),
    [
        ("erf", "", "", 19),
        ("erf", "root2", "two", 20),
        ("erf", "Erf", "Tanh", 20),
        ("erf", "Mul(x, s)", "Mul(w, s)", 20),
        ("erf", "one", "two", 20),
        ("erf", "half", "two", 20),
        ("tanh", "three", "two", 20),
        ("tanh", "Add(x, d)", "Sub(x, d)", 20),
    ],
)
def test_not_gelu(optimize, argument, old, new, opset):
    body = f"{ARGUMENTS[argument]} {PRODUCTS[0]}".replace(old, new)
    assert "Gelu" not in operators(optimize(gelu(body), opset, **GELU))
