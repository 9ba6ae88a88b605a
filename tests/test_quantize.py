"""`quantize` on files from other tools."""

import json
import platform
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import foreign
import graphs
from foreign import WIDTH, matrix, numbers

X = {"x": numbers(5, WIDTH)}
LIMITS = {"int8": 0.04, "uint8": 0.04, "int16": 2e-4, "uint16": 2e-4, "int4": 0.25, "uint4": 0.25}
CODES = {**{name: name for name in LIMITS}, "int4": "uint8", "uint4": "uint8"}
SQUARE = {"w": matrix(WIDTH, WIDTH)}


@pytest.fixture
def quantize(onnxpress, tmp_path):
    """Gives the new file's path and its entry in the report."""

    def run(source, *options):
        result = tmp_path / "out" / "result.onnx"
        report = json.loads(onnxpress("quantize", source, "-o", result, "--json", *options).stdout)
        return result, report["files"][0]

    return run


@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize("name", ["bert", "deberta", "wav2vec2"])
def test_traced_models(quantize, name, precision):
    source, inputs = foreign.traced(name)
    result, entry = quantize(source, "-p", precision, "--data", source.with_suffix(".npz"))
    assert entry["status"] == "verified"
    assert 0 < foreign.error(result, source, inputs) < 1.5 * LIMITS[precision]
    assert CODES[precision] in foreign.stored(result, 512)


@pytest.mark.parametrize("precision", ["int8", "int16", "int4"])
@pytest.mark.parametrize("turned", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_gemm_with_every_attribute(quantize, tmp_path, turned, precision):
    x, w = numbers(5, WIDTH), matrix(WIDTH, 70)
    x, w = (m.T.copy() if turn else m for m, turn in zip((x, w), turned))
    attributes = f"alpha=0.5, beta=-2.0, transA={turned[0]}, transB={turned[1]}"
    text = f"(float{list(x.shape)} x) => (float[5, 70] y) {{ y = Gemm<{attributes}>(x, w, c) }}"
    source = foreign.write(tmp_path, text, w=w, c=numbers(70) / 9)
    result, _ = quantize(source, "-p", precision, "--quick")
    assert foreign.error(result, source, {"x": x}) < LIMITS[precision]
    assert foreign.stored(result) == [CODES[precision]]


@pytest.mark.parametrize("precision", ["int8", "uint16", "uint4"])
@pytest.mark.parametrize(
    ("product", "x", "w"),
    [
        ("MatMul(x, w)", (77,), (77, 65)),
        ("MatMul(x, w)", (2, 3, 4, 77), (77, 65)),
        ("MatMul(w, x)", (77, 3), (65, 77)),
        ("MatMul(x, w)", (3, 4, 40), (3, 40, 50)),
        ("Conv<group=2, strides=[2]>(x, w)", (2, 32, 20), (40, 16, 3)),
        ("ConvTranspose(x, w)", (1, 40, 4, 4), (40, 8, 3, 3)),
    ],
)
def test_weights_of_any_rank_and_side_shrink(quantize, tmp_path, product, x, w, precision):
    text = f"(float{list(x)} x) => (float[n] y) {{ p = {product}\n y = Reshape(p, flat) }}"
    source = foreign.write(tmp_path, text, w=matrix(*w), flat=[-1])
    result, entry = quantize(source, "-p", precision, "--quick")
    assert foreign.error(result, source, {"x": numbers(*x)}) < LIMITS[precision]
    assert foreign.stored(result) == [CODES[precision]]
    assert not entry["kept_in_float"]
    assert "ConvInteger" not in graphs.operators(result)


def test_integer_convolution_when_asked_for_treats_samples_apart(quantize, tmp_path):
    text = "(float[n, 8, 9, 9] x) => (float[n, 32, 9, 9] y) { y = Conv<pads=[1,1,1,1]>(x, w, b) }"
    source = foreign.write(tmp_path, text, w=matrix(32, 8, 3, 3), b=numbers(32))
    result, _ = quantize(source, "--op-types", "Conv")
    x = numbers(2, 8, 9, 9) * np.float32([1, 100]).reshape(2, 1, 1, 1)
    assert graphs.operators(result)["ConvInteger"] == 1
    assert foreign.error(result, source, {"x": x[:1]}) < 0.03
    together, alone = (graphs.run(result, {"x": batch})["y"][0] for batch in (x, x[:1]))
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("precision", ["int8", "int16", "int4", "fp16"])
@pytest.mark.parametrize(
    "decoder",
    ["t = Transpose<perm=[1,0]>(table)\n y = MatMul(h, t)", "y = Gemm<transB=1>(h, table)"],
)
def test_a_tied_table_is_stored_once(quantize, tmp_path, decoder, precision):
    text = f"(int64[n] ids) => (float[n, 90] y) {{ h = Gather(table, ids)\n {decoder} }}"
    source = foreign.write(tmp_path, text, table=numbers(90, 64))
    result, entry = quantize(source, "-p", precision)
    assert entry["verification"]["synthetic"]
    assert foreign.error(result, source, {"ids": np.arange(90)}) < LIMITS.get(precision, 0.002)
    assert len(foreign.stored(result)) == 1


BRANCHES = f"""(float[batch, {WIDTH}] x, bool flag) => (float[batch, {WIDTH}] y) {{
    picked = If(flag) <
        then_branch = a () => (float[batch, {WIDTH}] p) {{ p = MatMul(x, w) }},
        else_branch = b () => (float[batch, {WIDTH}] r) {{ q = MatMul(x, w)\n r = MatMul(q, v) }}>
    later = MatMul(x, v)
    y = Add(picked, later)
}}"""


@pytest.mark.parametrize("precision", ["int8", "int16", "int4", "fp16"])
def test_branches_share_weights_but_not_what_they_compute(quantize, tmp_path, precision):
    source = foreign.write(tmp_path, BRANCHES, **SQUARE, v=matrix(WIDTH, WIDTH, seed=2))
    result, _ = quantize(source, "-p", precision)
    for flag in (True, False):
        inputs = {**X, "flag": np.array(flag)}
        assert foreign.error(result, source, inputs) < LIMITS.get(precision, 0.002)
    assert foreign.stored(result) == [CODES.get(precision, "float16")] * 2


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("p = MatMul(x, w)\n s = Mul(x, x)\n m = Max(w, s)\n y = Add(p, m)", "another operator"),
        ('y = Einsum<equation="ij,jk->ik">(x, w)', "has no integer form"),
    ],
)
def test_what_stays_in_float_is_reported_and_not_stored_twice(quantize, tmp_path, body, reason):
    result, entry = quantize(foreign.layers(tmp_path, body, **SQUARE), "--quick")
    assert foreign.stored(result) == ["float32"]
    assert any(reason in text for text in entry["kept_in_float"].values())


def test_quantising_twice_changes_nothing_and_says_so(quantize, onnxpress, tmp_path):
    once, _ = quantize(foreign.layers(tmp_path, "y = MatMul(x, w)", **SQUARE))
    said = onnxpress("quantize", once, "-o", tmp_path / "twice.onnx").stderr
    assert "no float32 weights" in said
    assert foreign.error(tmp_path / "twice.onnx", once, X) < 1e-6


def test_globs_match_pytorch_names_with_dots(quantize):
    _, entry = quantize(foreign.traced("bert")[0], "--quick", "--exclude", "*.layer.0.attention.*")
    excluded = [name for name, reason in entry["kept_in_float"].items() if reason == "excluded"]
    assert len(excluded) == 4
    assert all("/layer.0/attention/" in name for name in excluded)


def test_padding_is_skipped_only_when_asked(quantize, onnxpress, tmp_path):
    source, inputs = foreign.traced("bert")
    assert "NonZero" not in graphs.operators(quantize(source, "--quick")[0])
    result, _ = quantize(source, "--padding", "skip", "-p", "int16")
    assert "NonZero" in graphs.operators(result)
    real = inputs["attention_mask"] != 0
    ours, theirs = (
        {k: v[real] for k, v in graphs.run(f, inputs).items()} for f in (result, source)
    )
    assert foreign.distance(ours, theirs) < 3e-4
    audio = foreign.traced("wav2vec2")[0]
    refusal = onnxpress("quantize", audio, "-o", result, "--padding", "skip", status=2)
    assert "attention_mask" in refusal.stderr


@pytest.mark.parametrize(
    ("last", "named"), [("com.example.Mystery", "Mystery"), ("RandomNormalLike", "random")]
)
def test_what_cannot_be_run_or_compared_is_still_converted(quantize, tmp_path, last, named):
    body = f"h = MatMul(x, w)\n r = {last}(h)\n y = Add(h, r)"
    result, entry = quantize(foreign.layers(tmp_path, body, **SQUARE))
    assert entry["status"] == "not verified"
    assert named in entry["reason"]
    assert foreign.stored(result) == ["int8"]


def test_a_tokenizer_beside_the_file_gives_the_samples(quantize, converted):
    _, entry = quantize(converted("bert-text-classification") / graphs.FP32)
    assert entry["verification"]["data"] == "built-in samples"
    assert entry["verification"]["agreement_percent"] > 90


def test_in_place_with_external_data_and_twice(onnxpress, tmp_path):
    original, inputs = foreign.traced("bert")
    path = tmp_path / "model.onnx"
    onnx.save(onnx.load(original), path, save_as_external_data=True, location="model.onnx_data")
    for command in ("optimize", "quantize", "optimize"):
        onnxpress(command, path, "-o", path, "--external-data")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.onnx", "model.onnx_data"]
    assert foreign.error(path, original, inputs) < 0.06


def test_the_data_file_of_the_source_is_not_overwritten(onnxpress, tmp_path):
    model = onnx.load(foreign.traced("bert")[0])
    onnx.save(model, tmp_path / "kept.onnx", save_as_external_data=True, location="a.onnx_data")
    before = graphs.contents(tmp_path)
    words = ("quantize", tmp_path / "kept.onnx", "-o", tmp_path / "a.onnx", "--external-data")
    assert "a.onnx_data" in onnxpress(*words, status=1).stderr
    assert graphs.contents(tmp_path) == before


def test_a_rejected_file_leaves_the_source_as_it_was(onnxpress, tmp_path):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", **SQUARE)
    before = source.read_bytes()
    words = ("quantize", source, "-o", source, "--max-error", "0.000001")
    assert "failed verification" in onnxpress(*words, status=3).stderr
    assert source.read_bytes() == before
    assert sorted(graphs.contents(tmp_path)) == ["model.onnx", "model.onnx.rejected"]


def test_a_weight_that_is_not_finite_is_named(onnxpress, tmp_path):
    source = foreign.layers(tmp_path, "y = MatMul(x, w)", w=SQUARE["w"] * np.float32("nan"))
    said = onnxpress("quantize", source, "-o", tmp_path / "q.onnx", "--quick", status=1).stderr
    assert "the weight w holds NaN" in said
    assert list(graphs.contents(tmp_path)) == ["model.onnx"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "-o OUT.onnx"),
        (("-o", "."), "folder"),
        (("-o", "q", "-p", "int8,int4"), "one precision"),
    ],
)
def test_wrong_usage(onnxpress, tmp_path, words, said):
    source = foreign.traced("bert")[0]
    assert said in onnxpress("quantize", source, *words, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("batch", ["batch", "5"])
@pytest.mark.parametrize(
    ("precision", "kernels"),
    [("int8", {"MatMulInteger", "MatMulIntegerToFloat"}), ("int4", {"MatMulNBits"})],
)
def test_the_kernels_that_run_for_a_gemm(quantize, tmp_path, batch, precision, kernels):
    text = f"(float[{batch}, {WIDTH}] x) => (float[{batch}, {WIDTH}] y) {{ y = Gemm(x, w, b) }}"
    result, _ = quantize(foreign.write(tmp_path, text, **SQUARE, b=numbers(WIDTH)), "-p", precision)
    graphs.session(result, optimized_path=tmp_path / "optimized.onnx")
    used = set(graphs.operators(tmp_path / "optimized.onnx"))
    assert used & kernels
    assert not used & {"MatMul", "Gemm", "FusedMatMul", "FusedGemm"}


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
def test_int8_is_as_exact_on_a_processor_without_vnni(quantize, onnxpress, tmp_path):
    """Weights and inputs near their maximum, which saturate full-range codes there."""
    if "asan" in str(onnxpress.path):
        pytest.skip("sanitizers do not run under qemu")
    rng = np.random.default_rng(0)
    w, x = (rng.uniform(0.9, 1, (rows, WIDTH)).astype(np.float32) for rows in (WIDTH, 8))
    result, _ = quantize(foreign.layers(tmp_path, "y = MatMul(x, w)", w=w), "--quick")
    np.savez(tmp_path / "in.npz", x=x)

    def emulated_error(path):
        run = [onnxpress.path, "run", path, "--data", tmp_path / "in.npz", "-o", tmp_path / "y.npz"]
        command = ["qemu-x86_64", "-cpu", "Haswell", *run]
        subprocess.run(command, env=onnxpress.environment(), check=True, capture_output=True)
        return foreign.distance(dict(np.load(tmp_path / "y.npz")), {"y": x @ w})

    native = foreign.distance(graphs.run(result, {"x": x}), {"y": x @ w})
    assert emulated_error(result) == pytest.approx(native, rel=0.01)
    assert native < 0.01

    # The emulation does show the fault: the same file with doubled codes and halved scales.
    model = onnx.load(result)
    for tensor in model.graph.initializer:
        array = onnx.numpy_helper.to_array(tensor)
        if tensor.name in ("w.int8", "w.scale"):
            changed = array / 2 if tensor.name == "w.scale" else np.minimum(array, 63) * 2
            tensor.raw_data = changed.astype(array.dtype).tobytes()
    onnx.save(model, tmp_path / "unsafe.onnx")
    assert emulated_error(tmp_path / "unsafe.onnx") > 0.2


@pytest.fixture(scope="module")
def awkward_cases(shared, tmp_path_factory):
    """Those of the outside cases that need no PyTorch to be made."""
    script = shared / "cases/make_graphs.py"
    folder = tmp_path_factory.mktemp("cases")
    definitions = script.read_text().split("# Traced models")[0].split("@case\ndef ")[1:]
    names = [text.split("(")[0] for text in definitions]
    subprocess.run([sys.executable, "-B", script, folder, *names], check=True, capture_output=True)
    return [folder / name for name in names]


@pytest.mark.parametrize(
    ("words", "limit"), [(["optimize"], 1e-4), (["quantize"], 0.1), (["quantize", "-pfp16"], 0.02)]
)
def test_awkward_graphs(onnxpress, awkward_cases, tmp_path, words, limit):
    assert len(awkward_cases) >= 20
    for case in awkward_cases:
        source, result = case / "model.onnx", tmp_path / f"{case.name}.onnx"
        onnxpress(*words, source, "-o", result)
        assert words == ["optimize"] or "float32" not in foreign.stored(result), case.name
        if "custom" not in case.name:
            inputs = dict(np.load(case / "inputs.npz"))
            assert foreign.error(result, source, inputs) <= limit, case.name


def test_skipping_padding_spares_a_mask_that_the_graph_makes(onnxpress, tmp_path):
    graph = """(int64[b, s] input_ids, int64[b, s] attention_mask) => (float[b, 48] y) {
        rows = Gather(table, input_ids)
        hidden = MatMul(rows, w)
        real = Greater(input_ids, zero)
        shares = Cast<to = 1>(real)
        column = Unsqueeze(shares, last)
        kept = Mul(hidden, column)
        y = ReduceSum<keepdims = 0>(kept, middle)
    }"""
    weights = {"table": foreign.numbers(9, 48), "w": foreign.matrix(48, 48)}
    source = foreign.write(tmp_path, graph, zero=0, last=[2], middle=[1], **weights)
    onnxpress("quantize", source, "-o", tmp_path / "out.onnx", "--padding", "skip", "--quick")
    ids = np.array([[3, 4, 5, 6], [7, 0, 0, 0]])
    inputs = {"input_ids": ids, "attention_mask": np.sign(ids)}
    assert foreign.error(tmp_path / "out.onnx", source, inputs) < 0.03
