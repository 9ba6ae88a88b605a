"""What the int8 files promise: accuracy, no saturation, and answers that ignore the batch."""

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import quantize_dynamic

import graphs
import tiny
from graphs import FP32, INT8, error_of

TASKS = [task for task in tiny.TASKS if task != "multiple-choice"]
OTHER_FAMILIES = ("roberta", "deberta-v2", "mpnet", "modernbert", "electra", "albert")
TASK_CASES = [
    *(f"{family}-{task}" for family in ("bert", "distilbert") for task in TASKS),
    *(f"{family}-token-classification" for family in OTHER_FAMILIES),
    "sentence-mean",
]


UNNORMED = [name for name in tiny.CASES if name.startswith("mobilebert")]


@pytest.mark.parametrize("name", [name for name in tiny.CASES if name not in UNNORMED])
def test_int8_is_close_to_transformers(converted, name):
    assert 0 < error_of(converted(name) / INT8, name) < 0.06


def test_without_norms_int8_is_closer_than_onnx_runtimes_own(converted, tmp_path):
    """Seeded MobileBERTs have nothing to keep their activations in scale, so errors grow."""
    ratios = []
    for name in UNNORMED:
        quantize_dynamic(converted(name) / FP32, tmp_path / "peer.onnx", reduce_range=True)
        ratios.append(
            error_of(converted(name) / INT8, name) / error_of(tmp_path / "peer.onnx", name)
        )
    assert 0 < min(ratios) <= max(ratios) < 1


def first_row(inputs, length):
    """The real tokens of a batch's first row, padded to `length`."""
    real = inputs["attention_mask"][0] != 0
    return {k: np.pad(v[0][real], (0, length - real.sum()))[None] for k, v in inputs.items()}


@pytest.mark.parametrize("padding", ["skip", "keep"])
@pytest.mark.parametrize("name", TASK_CASES)
def test_a_text_gives_the_same_alone_in_a_batch_and_padded(converted, name, padding):
    model = graphs.session(converted(name, "--padding", padding) / INT8)
    inputs = tiny.batches(name)["pairs"].inputs
    length = int(inputs["attention_mask"][0].sum())
    alone = graphs.run(model, first_row(inputs, length))
    for other in (inputs, first_row(inputs, tiny.POSITIONS)):
        for key, array in graphs.run(model, other).items():
            per_token = array.shape[:2] == other["input_ids"].shape
            ours = array[:1, :length] if per_token else array[:1]
            assert tiny.relative_error(ours, alone[key]) < 1e-4


@pytest.mark.parametrize("name", ["bert-token-classification", "bert-question-answering"])
def test_a_padded_position_repeats_a_real_one_of_its_row(converted, name):
    inputs = tiny.batches(name)["holes"].inputs
    assert not inputs["attention_mask"][:, 0].all()
    for array in graphs.run(converted(name) / INT8, inputs).values():
        for row, mask in zip(array, inputs["attention_mask"]):
            real = {position.tobytes() for position in row[mask != 0]}
            assert {position.tobytes() for position in row[mask == 0]} <= real


@pytest.mark.parametrize("file", [FP32, INT8])
@pytest.mark.parametrize("name", [*TASK_CASES, "sentence-cls-dense", "sentence-max-sqrt"])
def test_a_row_of_nothing_but_padding_is_finite_and_harmless(converted, name, file):
    model = graphs.session(converted(name) / file)
    inputs = tiny.batches(name)["pairs"].inputs
    before = graphs.run(model, inputs)
    for emptied in ([0], [-1], slice(None)):
        mask = inputs["attention_mask"].copy()
        mask[emptied] = 0
        others = mask.any(1)
        for key, array in graphs.run(model, {**inputs, "attention_mask": mask}).items():
            assert np.isfinite(array).all()
            np.testing.assert_allclose(array[others], before[key][others], atol=1e-5)


def test_only_a_bare_encoder_keeps_its_padding_by_default(converted):
    for name in TASK_CASES:
        bare = name.endswith("feature-extraction")
        assert ("NonZero" not in graphs.operators(converted(name) / INT8)) == bare
        assert "NonZero" not in graphs.operators(converted(name) / FP32)
        assert graphs.entries(converted(name))[INT8]["padding"] == ("keep" if bare else "skip")


def all_near_the_top(tensors):
    """Every pair of neighbours would saturate with plain per-column scales."""
    for key, array in tensors.items():
        if key.endswith("intermediate.dense.weight"):
            tensors[key] = (np.sign(array[:, :1]) * (0.1 + 0.01 * array)).astype(np.float32)
    tensors["bert.encoder.layer.0.output.dense.weight"][3] = 0


@pytest.mark.parametrize("edit", [None, all_near_the_top])
def test_codes_obey_the_pair_rule_and_lie_within_half_a_step(onnxpress, tmp_path, edit):
    source = tiny.write("bert-token-classification", tmp_path / "source", edit=edit)
    onnxpress("convert", source, "-o", tmp_path, "--quick")
    model = onnx.load(tmp_path / INT8)
    floats, stored = graphs.constants(onnx.load(tmp_path / FP32)), graphs.constants(model)
    multiplied = {node.input[1] for node in model.graph.node if node.op_type == "MatMulInteger"}
    quantized = [name for name in stored if name.endswith(".int8")]
    assert len(multiplied) == 4 * tiny.LAYERS
    assert len(quantized) == len(multiplied) + 2  # Words and positions.
    for name in quantized:
        codes, original = stored[name].astype(int), floats[name.removesuffix(".int8")]
        scales = stored[name.replace(".int8", ".scale")]
        if name in multiplied:
            assert np.abs(codes[0::2] + codes[1::2]).max() <= 128
            assert np.abs(codes).max(0)[original.any(0)].min() >= 63
        else:
            scales = scales[:, None]
            assert (np.abs(codes).max(1) == 127).all()
        assert (np.abs(codes * scales - original) <= scales * 0.5001).all()


@pytest.mark.parametrize("padding", ["skip", "keep"])
def test_onnx_runtime_runs_integer_kernels_without_a_fused_bias(converted, tmp_path, padding):
    """A bias inside the kernel would be added before the tokens' scales are applied."""
    folder = converted("bert-token-classification", "--padding", padding)
    graphs.session(folder / INT8, optimized_path=tmp_path / "optimized.onnx")
    nodes = onnx.load(tmp_path / "optimized.onnx").graph.node
    kernels = [node for node in nodes if node.op_type == "MatMulIntegerToFloat"]
    assert len(kernels) == 4 * tiny.LAYERS
    assert not any(any(node.input[6:]) for node in kernels)


@pytest.mark.parametrize("name", ["bert-text-classification", "distilbert-relu"])
def test_the_graph_means_the_same_without_onnx_runtime(converted, name):
    """ONNX's reference evaluator fuses nothing and has no kernels of its own."""
    from onnx.reference import ReferenceEvaluator

    batch = tiny.batches(name)["pairs"]
    (logits,) = ReferenceEvaluator(str(converted(name) / INT8)).run(None, batch.inputs)
    mask = batch.inputs["attention_mask"]
    assert tiny.relative_error(logits, batch.outputs["logits"], mask) < 0.06


@pytest.mark.parametrize("file", [FP32, INT8])
@pytest.mark.parametrize(
    "name", ["albert-text-classification", "roberta-fill-mask", "mobilebert-fill-mask"]
)
def test_shared_layers_and_tied_tables_are_stored_once(converted, name, file):
    stored = graphs.constants(onnx.load(converted(name) / file)).values()
    matrices = sum(array.size for array in stored if array.ndim == 2)
    assert matrices == sum(array.size for array in tiny.weights(name).values() if array.ndim == 2)


def test_a_tied_table_obeys_the_pair_rule_and_runs_on_the_integer_kernel(converted, tmp_path):
    path = converted("bert-fill-mask") / INT8
    codes = graphs.constants(onnx.load(path))["bert.embeddings.word_embeddings.weight.int8"]
    assert np.abs(codes[:, 0::2].astype(int) + codes[:, 1::2]).max() <= 128
    graphs.session(path, optimized_path=tmp_path / "optimized.onnx")
    kernels = graphs.operators(tmp_path / "optimized.onnx")["MatMulIntegerToFloat"]
    assert kernels == 4 * tiny.LAYERS + 2


@pytest.mark.parametrize(
    ("name", "lopsided"),
    [("bert-token-classification", 1), ("bert-gelu_new", 1), ("bert-relu", 1), ("bert-silu", 0)],
)
def test_after_a_gelu_or_relu_the_zero_point_is_low(converted, name, lopsided):
    model = onnx.load(converted(name) / INT8)
    stored = graphs.constants(model)
    zeros = [stored[node.input[2]] for node in model.graph.node if node.op_type == "QuantizeLinear"]
    assert sum(zero < 128 for zero in zeros) == lopsided * tiny.LAYERS


@pytest.mark.parametrize("family", ["bert", "albert", "distilbert"])
def test_plain_attention_runs_on_each_text_alone(converted, family):
    name = f"{family}-token-classification"
    folder = converted(name, "--padding", "skip")
    counts = graphs.operators(folder / FP32)
    assert counts["Loop"] >= tiny.LAYERS
    assert counts["Softmax"] == 0
    assert error_of(folder / FP32, name) < tiny.TOLERANCE


def fused_operators(path, tmp_path):
    graphs.session(path, tmp_path / "fused.onnx")
    return graphs.operators(tmp_path / "fused.onnx")


def test_the_runtime_gets_the_fast_forms(converted, tmp_path):
    folder = converted("bert-token-classification", "--padding", "keep")
    exact, small = (fused_operators(folder / file, tmp_path) for file in (FP32, INT8))
    assert exact["SkipLayerNormalization"] == small["SkipLayerNormalization"] == 0
    assert (exact["FastGelu"], small["FastGelu"]) == (0, tiny.LAYERS)


def test_only_real_samples_fix_the_ranges_after_norms(onnxpress, tmp_path):
    name = "bert-token-classification"
    source = tiny.write(name, tmp_path / "source")

    def scaled_by_token():
        onnxpress("convert", source, "-o", tmp_path / "out", "-p", "int8", "--padding", "keep")
        assert error_of(tmp_path / "out" / INT8, name) < 0.06
        return graphs.operators(tmp_path / "out" / INT8)["ReduceMax"]

    assert scaled_by_token() == tiny.LAYERS  # After each GELU.
    for file in source.iterdir():
        if file.name not in ("config.json", "model.safetensors"):
            file.unlink()
    assert scaled_by_token() == 4 * tiny.LAYERS  # Without a tokenizer, the ids are seeded.
