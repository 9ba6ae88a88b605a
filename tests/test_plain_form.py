"""`quantize` rewrites other tools' attention into the form that the speed passes know.

The graphs are spelled as PyTorch's exporters spell them. ONNX Runtime on the original is the judge.
"""

from collections import Counter

import numpy as np
import onnx
import pytest

import foreign
import optimizing
from foreign import matrix, numbers

LOWEST = float(np.finfo(np.float32).min)
MASK = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [1, 0, 1, 0, 1], [0] * 5])
IDS = np.random.default_rng(0).integers(0, 12, MASK.shape)
CONSTANTS = {
    **{f"table_{name}": numbers(12, 8, seed=seed) for seed, name in enumerate("qkv")},
    **{f"weights_{name}": matrix(8, 8, seed=seed) for seed, name in enumerate("qkvo")},
    "bias": numbers(8),
    "gain": numbers(8, seed=1),
    "by_size": numbers(4),
    "nought": 0.0,
    "unit": 1.0,
    "root": 0.7,
    "lowest": LOWEST,
    "low": -1e4,
    "never": -np.inf,
    "zero": 0,
    "one": 1,
    "at0": [0],
    "at1": [1],
    "at2": [2],
    "at12": [1, 2],
    "rest": [-1],
    "four": [4],
    "eight": [8],
    "heads": [2, 4],
}

START = """
    sizes = Shape(ids)
    rows = Gather(sizes, at0)
    length = Gather(sizes, at1)
    split = Concat<axis=0>(rows, rest, heads)
    joined = Concat<axis=0>(rows, rest, eight)
    square = Concat<axis=0>(rows, at1, length, length)
"""
LOOKED_UP = "".join(f"{name} = Gather(table_{name}, ids)\n" for name in "qkv")
PROJECTED = "x = Gather(table_q, ids)\n" + "".join(
    f"{name}_raw = MatMul(x, weights_{name})\n {name} = Add(bias, {name}_raw)\n" for name in "qkv"
)
HEADS = "".join(
    f"{name}4 = Reshape({name}, split)\n {name}h = Transpose<perm=[0,2,1,3]>({name}4)\n"
    for name in "qkv"
)
MIX = """
    mixed = MatMul(shares, vh)
    back = Transpose<perm=[0,2,1,3]>(mixed)
    attended = Reshape(back, joined)
"""

KEYS = "kt = Transpose<perm=[0,2,3,1]>(k4)\n"
SPLIT_SCALE = "qs = Mul(qh, root)\n ks = Mul(root, kt)\n scores = MatMul(qs, ks)\n"
DYNAMO_KEYS = """
    flat_size = Concat<axis=0>(rest, length, four)
    flat = Reshape(kh, flat_size)
    turned = Transpose<perm=[0,2,1]>(flat)
    turned_size = Concat<axis=0>(rows, at2, four, length)
    kt = Reshape(turned, turned_size)
"""
SCORES = {
    "split scale": KEYS + SPLIT_SCALE,
    "divided after": KEYS + "raw = MatMul(qh, kt)\n scores = Div(raw, root)\n",
    "divided before": KEYS + "qs = Div(qh, root)\n scores = MatMul(qs, kt)\n",
    "keys turned at rank 3": DYNAMO_KEYS + SPLIT_SCALE,
}

SOFTMAX = "shares = Softmax<axis=3>(masked)\n"
GUARDED = "p = Softmax(masked)\n bad = IsNaN(p)\n shares = Where(bad, nought, p)\n"
EXPANDED = """
    keys = Unsqueeze(attention_mask, at12)
    wide = Expand(keys, square)
    seen = Cast<to=1>(wide)
    unseen = Sub(unit, seen)
    hidden = Cast<to=9>(unseen)
    added = Where(hidden, lowest, unseen)
    masked = Add(scores, added)
"""
FILLED = """
    padded = Equal(attention_mask, zero)
    keys_size = Concat<axis=0>(rows, at1, at1, length)
    keys = Reshape(padded, keys_size)
    whole = Shape(scores)
    wide = Expand(keys, whole)
    masked = Where(wide, lowest, scores)
"""
KEPT = """
    real = Cast<to=9>(attention_mask)
    keys = Unsqueeze(real, at12)
    masked = Where(keys, scores, lowest)
"""
MASKS = {
    "expanded": EXPANDED + SOFTMAX,
    "guarded": EXPANDED + GUARDED,
    "filled": FILLED + SOFTMAX,
    "kept": KEPT + GUARDED,
}
LAYER = """
    out = MatMul(attended, weights_o)
    sum = Add(out, x)
    states = LayerNormalization<axis=2>(sum, gain, bias)
"""


@pytest.fixture
def rewritten(onnxpress, tmp_path):
    """Gives the new graph, once its answers have been checked."""

    def run(body, *options, result="float[b, s, 8]", extra=None, masks=MASK):
        more = ", float[1] given" if extra else ""
        ports = f"(int64[b, s] ids, int64[b, s] attention_mask{more}) => ({result} y)"
        source = foreign.write(tmp_path, f"{ports} {{{START}{body}}}", **CONSTANTS)
        onnxpress("quantize", source, "-o", tmp_path / "out.onnx", "--quick", *options)
        before, after = onnx.load(source), onnx.load(tmp_path / "out.onnx")
        onnx.checker.check_model(after, full_check=True)
        for length in (5, 3 if options else 1):
            inputs = {"ids": IDS[: len(masks), :length], "attention_mask": masks[:, :length]}
            optimizing.assert_same_answers(before, after, inputs | (extra or {}))
        return after.graph

    return run


def attention(scores, mask, source=LOOKED_UP, end="y = Identity(attended)"):
    """By default without weights that could be quantised, so that answers stay as they are."""
    return source + HEADS + scores + mask + MIX + end


def counts(graph):
    return Counter(node.op_type for node in graph.node)


def before_softmax(graph):
    """The operators along first inputs, from the Softmax back to the tokens."""
    makers = {node.output[0]: node for node in graph.node}
    node, chain = next(n for n in graph.node if n.op_type == "Softmax"), []
    while node := makers.get(node.input[0]):
        chain.append(node.op_type)
    return " ".join(chain)


@pytest.mark.parametrize(("scores", "mask"), list(zip(SCORES, MASKS)))
def test_each_spelling_becomes_plain(rewritten, scores, mask):
    graph = rewritten(attention(SCORES[scores], MASKS[mask]))
    assert before_softmax(graph) == "Add Mul MatMul Transpose Reshape Gather"
    found = counts(graph)
    assert (found["Mul"], found["Transpose"], found["Where"]) == (1, 5, 1)
    assert not {"Expand", "IsNaN", "Div"} & set(found)


@pytest.mark.parametrize(
    ("old", "new", "chain"),
    [
        ("Where(wide, lowest", "Where(wide, low", "Where Unsqueeze Equal"),
        ("qs = Mul(qh, root)", "qs = Mul(qh, by_size)", "Add Mul MatMul Mul"),
        ("qs = Mul(qh, root)", "qs = Div(root, qh)", "Add Mul MatMul Div"),
        ("(rows, at1, at1, length)", "(rows, at1, length, at1)", "Add Mul MatMul Transpose"),
        ("(rest, length, four)", "(rest, four, length)", "Add MatMul Mul"),
    ],
    ids=["small fill", "scale by channel", "reciprocal", "query mask", "shuffled keys"],
)
def test_near_misses_keep_their_answers(rewritten, old, new, chain):
    body = attention(SCORES["keys turned at rank 3"], MASKS["filled"])
    assert before_softmax(rewritten(body.replace(old, new))).startswith(chain)


def test_a_guard_stays_where_a_row_can_be_nan(rewritten):
    """The row of nothing but padding is one."""
    for mask in (EXPANDED, FILLED):
        body = attention(SCORES["split scale"], mask.replace("lowest", "never") + GUARDED)
        assert counts(rewritten(body))["IsNaN"] == 1


def test_fills_and_guards_stay_where_a_caller_can_pass_an_infinity(rewritten):
    scores = KEYS + "qs = Mul(qh, given)\n scores = MatMul(qs, kt)\n"
    graph = rewritten(attention(scores, FILLED + GUARDED), extra={"given": np.float32([np.inf])})
    assert (counts(graph)["IsNaN"], counts(graph)["Where"]) == (1, 2)
    assert "Add" not in counts(graph)


def test_an_expand_that_gives_the_shape_stays(rewritten):
    end = "y = ReduceSum<keepdims=0>(unseen, at12)"
    graph = rewritten(
        attention(SCORES["split scale"], MASKS["expanded"], end=end), result="float[b, s]"
    )
    assert counts(graph)["Expand"] == 1


SKIPPING = ("-p", "fp32", "--padding", "skip")


@pytest.mark.parametrize(
    ("pick", "products"),
    [
        ("y = Gather<axis=1>(states, zero)", 5),
        ("first = Slice(states, at0, at1, at1, at1)\n y = Squeeze(first, at1)", 5),
        ("y = Gather<axis=1>(states, one)", 2),
    ],
    ids=["gather", "slice with steps", "second token"],
)
def test_a_classifier_computes_one_query(rewritten, pick, products):
    """Its product then stays apart from that of the keys and values. Otherwise attention's
    own two are inside a Loop."""
    body = attention(SCORES["split scale"], MASKS["expanded"], PROJECTED, LAYER + pick)
    masks = MASK[:4] if products == 5 else MASK[:2]
    graph = rewritten(body, *SKIPPING, result="float[b, 8]", masks=masks)
    assert counts(graph)["MatMul"] == products


def test_padding_stays_out_of_a_sum_under_an_expanded_mask(rewritten):
    pool = """
        column = Unsqueeze(attention_mask, at2)
        full = Shape(states)
        spread = Expand(column, full)
        weight = Cast<to=1>(spread)
        counted = Mul(states, weight)
        y = ReduceSum<keepdims=0>(counted, at1)
    """
    body = attention(SCORES["divided before"], MASKS["filled"], PROJECTED, LAYER + pool)
    graph = rewritten(body, *SKIPPING, result="float[b, 8]")
    ranks = {v.name: len(v.type.tensor_type.shape.dim) for v in inferred(graph)}
    norm = next(node for node in graph.node if node.op_type == "LayerNormalization")
    assert ranks[norm.input[0]] == 2, "tokens stay packed between the products"
    assert "Split" not in counts(graph), "heads come straight from the packed tokens"


def inferred(graph):
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)])
    return onnx.shape_inference.infer_shapes(model).graph.value_info


@pytest.mark.parametrize(
    ("second", "bias"),
    [(np.ones((4, 8), "f"), np.ones(8, "f")), (np.ones((8, 8), "f"), np.ones(8, "i"))],
    ids=["depth", "type"],
)
def test_products_that_do_not_match_are_not_merged(onnxpress, tmp_path, second, bias):
    text = """(float[n, width] x) => (float[n, 8] y, float[n, 8] z) {
        p = MatMul(x, first) y = Add(p, ones) q = MatMul(x, second) z = Add(q, bias) }"""
    constants = {"first": matrix(8, 8), "ones": np.ones(8, "f"), "second": second, "bias": bias}
    onnx.save(optimizing.parse(text, 17, **constants), tmp_path / "in.onnx")
    onnxpress("quantize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--quick")
    stored = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert {tuple(t.dims) for t in stored if len(t.dims) == 2} == {(8, 8), second.shape}
