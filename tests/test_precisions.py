"""The integer precisions besides int8, and choosing what is quantised."""

import numpy as np
import onnx
import pytest

import graphs
import tiny
from graphs import FP32, INT8

TAGGER = "bert-token-classification"
FILES = {
    **{
        name: f"onnx/model_{name}.onnx"
        for name in ("int16", "uint16", "uint8", "int4", "uint4", "q4")
    },
    "q8": "onnx/model_quantized.onnx",
}
EXACT = ("int16", "uint16", "uint8", "q8")
FAMILY_CASES = [
    *("bert-fill-mask", "albert-text-classification", "deberta-v2-question-answering"),
    *("roberta-multiple-choice", "modernbert-fill-mask", "mpnet-token-classification"),
    *("electra-feature-extraction", "sentence-cls-dense"),
]


@pytest.mark.parametrize("name", FAMILY_CASES)
def test_all_are_valid_and_the_wide_ones_close_to_transformers(converted, name):
    folder = converted(name, "-p", "all", "--opset", "14")
    assert set(graphs.entries(folder)) == {FP32, INT8, "onnx/model_fp16.onnx", *FILES.values()}
    for precision, file in FILES.items():
        model = onnx.load(folder / file)
        onnx.checker.check_model(model, full_check=True)
        domains = {node.domain for node in model.graph.node}
        assert domains == ({""} if precision in EXACT else {"", "com.microsoft"})
        skips = "NonZero" in graphs.operators(folder / file)
        assert skips == (precision in ("uint8", "int4", "uint4") and "feature" not in name)
        if precision in EXACT:
            assert 0 < graphs.error_of(folder / file, name) < (5e-4 if "16" in precision else 0.06)


def decoded_weights(folder, suffix):
    """Each matrix's name, its fp32 weights and its four-bit ones, with blocks along the rows."""
    floats, stored = (graphs.constants(onnx.load(folder / f)) for f in (FP32, FILES[suffix]))
    for name, array in floats.items():
        if f"{name}.{suffix}" in stored:
            rows = array.T if name.endswith(".T") else array
            yield name, rows, graphs.decode_blocks(stored, name, suffix, rows.shape[1])


@pytest.mark.parametrize("block", ["16", "32", "128"])
@pytest.mark.parametrize("suffix", ["int4", "uint4"])
@pytest.mark.parametrize("name", [TAGGER, "bert-fill-mask", "deberta-v2-token-classification"])
def test_four_bits_compute_what_their_codes_say(converted, tmp_path, name, suffix, block):
    """The fp32 graph, given the decoded weights, differs only by the rounding of activations."""
    folder = converted(name, "-p", "fp32,int4,uint4", "--block-size", block)
    model = onnx.load(folder / FP32)
    decoded = {
        key: w.T if key.endswith(".T") else w for key, _, w in decoded_weights(folder, suffix)
    }
    assert len(decoded) > 4 * tiny.LAYERS
    for tensor in model.graph.initializer:
        if tensor.name in decoded:
            tensor.raw_data = decoded[tensor.name].astype(np.float32).tobytes()
    onnx.save(model, tmp_path / "decoded.onnx")
    inputs = tiny.batches(name)["pairs"].inputs
    ours, expected = (
        graphs.run(path, inputs)["logits"]
        for path in (folder / FILES[suffix], tmp_path / "decoded.onnx")
    )
    assert tiny.relative_error(ours, expected, inputs["attention_mask"]) < 0.03


def rounded_plainly(rows, suffix):
    blocks = rows.reshape(-1, 32)
    low, high = (
        np.float32(f(g(blocks, 1), 0))[:, None]
        for f, g in ((np.minimum, np.min), (np.maximum, np.max))
    )
    if suffix == "int4":
        step, zero = np.where(high > -low, high, low) / -8, 8
    else:
        step = (high - low) / 15
        zero = np.round(-low / step)
    return ((np.clip(np.round(blocks / step) + zero, 0, 15) - zero) * step).reshape(rows.shape)


@pytest.mark.parametrize("suffix", ["int4", "uint4"])
def test_searched_scales_beat_plain_rounding_in_every_block(converted, suffix):
    for _, rows, ours in decoded_weights(converted(TAGGER, "-p", "all"), suffix):
        searched, plain = (
            ((w - rows).reshape(-1, 32) ** 2).sum(1) for w in (ours, rounded_plainly(rows, suffix))
        )
        assert (searched <= plain * 1.001).all()
        assert searched.sum() < 0.95 * plain.sum()


def test_blocks_of_zeros_and_of_one_sign(onnxpress, tmp_path):
    def edit(tensors):
        weights = tensors["bert.encoder.layer.0.intermediate.dense.weight"]
        weights[0], weights[1], weights[2], weights[3] = 0, 0.25, -np.abs(weights[2]), 1e-30

    source = tiny.write(TAGGER, tmp_path, edit=edit)
    onnxpress("convert", source, "-o", source, "-p", "all", "--quick")
    for suffix in ("int4", "uint4"):
        for _, rows, ours in decoded_weights(source, suffix):
            assert (np.abs(ours - rows).max(1) <= np.abs(rows).max(1) / 4 + 1e-20).all()


@pytest.mark.parametrize("fixed", [(), ("--fix", "batch_size=1,sequence_length=64")])
@pytest.mark.parametrize("precision", ["uint8", "q8", "int4", "uint4", "int16"])
def test_the_kernels_that_run(converted, tmp_path, precision, fixed):
    path = converted(TAGGER, "-p", "all", *fixed) / FILES[precision]
    graphs.session(path, optimized_path=tmp_path / "optimized.onnx")
    kernels = graphs.operators(tmp_path / "optimized.onnx")
    integer = kernels["MatMulInteger"] + kernels["MatMulIntegerToFloat"]
    assert integer == (4 * tiny.LAYERS if "8" in precision else 0)
    assert kernels["MatMulNBits"] == (4 * tiny.LAYERS if "4" in precision else 0)
    left = graphs.constants(onnx.load(tmp_path / "optimized.onnx"))
    assert not any(name.endswith(".T.int16") for name in left)  # Folded when it loads.


def test_packed_tokens_go_into_attention_in_one_copy(converted):
    """Only the heads' way back is transposed, the keys inside their product, and the
    positions' bias once."""
    counts = graphs.operators(converted("mpnet-token-classification") / INT8)
    assert counts["Loop"] == 0  # Its relative positions keep it on the padded batch.
    assert (counts["Split"], counts["Transpose"]) == (0, 2 * tiny.LAYERS + 1)


def test_all_are_verified_and_run(onnxpress, checkpoint, tmp_path):
    onnxpress("convert", checkpoint("sentence-mean"), "-o", tmp_path, "-p", "all")
    assert {entry["status"] for entry in graphs.entries(tmp_path).values()} == {"verified"}
    answers = {name: onnxpress("run", tmp_path, "-p", name, "a film").stdout for name in FILES}
    assert answers["q8"] != answers["int4"] != answers["uint4"]


def integer_matrices(folder):
    return {name for name in graphs.constants(onnx.load(folder / INT8)) if name.endswith(".int8")}


def test_the_report_says_what_stays_in_float_and_why(converted):
    kept = graphs.entries(converted(TAGGER))[INT8]["kept_in_float"]
    narrow = ("bert.embeddings.token_type_embeddings", "classifier")
    assert kept == dict.fromkeys(narrow, "too narrow to gain anything")


def test_op_types(converted):
    folder = converted(TAGGER, "--op-types", "MatMul")
    assert all(".layer." in name for name in integer_matrices(folder))
    kept = graphs.entries(folder)[INT8]["kept_in_float"]
    assert kept["bert.embeddings.word_embeddings"] == "its operator was not chosen"


def test_exclude_can_take_one_projection_out_of_the_merged_ones(converted):
    folder = converted(TAGGER, "--exclude", "*.layer.1.*", "--exclude", "*.0.*.key")
    layers = " ".join(name for name in integer_matrices(folder) if ".layer." in name)
    assert [part in layers for part in (".layer.1.", "key", "query", "value")] == [0, 0, 1, 1]
    kept = graphs.entries(folder)[INT8]["kept_in_float"]
    assert kept["bert.encoder.layer.0.attention.self.key"] == "excluded"
    assert graphs.error_of(folder / INT8, TAGGER) < graphs.error_of(
        converted(TAGGER) / INT8, TAGGER
    )


def test_a_glob_that_matches_nothing_is_wrong_usage(onnxpress, checkpoint):
    result = onnxpress("inspect", checkpoint(TAGGER), "--exclude", "*.layers.1.*", status=2)
    assert "names such as bert.encoder.layer.0." in result.stderr
