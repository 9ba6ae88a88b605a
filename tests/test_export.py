"""fp32 files against what Transformers computes, and their form."""

import json
import os
import struct
import subprocess

import numpy as np
import onnx
import pytest

import graphs
import tiny
from graphs import FP32, INT8

TOKENS = ["batch_size", "sequence_length"]


def assert_matches_transformers(path, name, real_positions_only=False):
    model = graphs.session(path)
    for label, batch in tiny.batches(name).items():
        outputs = graphs.run(model, batch.inputs)
        assert list(outputs) == list(batch.outputs)
        for key, expected in batch.outputs.items():
            chosen = graphs.real_part(name, batch.inputs, expected) if real_positions_only else ...
            error = tiny.relative_error(outputs[key][chosen], expected[chosen])
            assert error < tiny.TOLERANCE, (label, key)


@pytest.mark.parametrize("name", tiny.ALL_CASES)
def test_fp32_matches_transformers_at_every_position(converted, name):
    assert_matches_transformers(converted(name) / FP32, name)


@pytest.mark.parametrize("file", [FP32, INT8])
def test_a_norm_without_a_bias_gets_one_since_runtime_1_16_would_crash(converted, file):
    nodes = onnx.load(converted("modernbert-text-classification") / file).graph.node
    assert {len(node.input) for node in nodes if node.op_type == "LayerNormalization"} == {3}


@pytest.mark.parametrize("name", tiny.CASES)
def test_skipping_padding_leaves_real_positions_alone(converted, name):
    path = converted(name, "--padding", "skip") / FP32
    assert "NonZero" in graphs.operators(path)
    assert_matches_transformers(path, name, real_positions_only=True)


@pytest.mark.parametrize("name", tiny.ALL_CASES)
def test_files_pass_the_full_checker_with_standard_operators(converted, name):
    for file in (FP32, INT8):
        model = onnx.load(converted(name) / file)
        onnx.checker.check_model(model, full_check=True)
        assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 17)]


def test_every_model_type_and_task_has_a_fixture(onnxpress):
    overview = onnxpress("--help").stdout
    for title, following, covered in (
        ("Models:", "Tasks:", {case.family.model_type for case in tiny.ALL_CASES.values()}),
        ("Tasks:", "Precisions:", {case.task for case in tiny.ALL_CASES.values()}),
    ):
        listed = overview.split(title)[1].split(following)[0].replace(",", " ").split()
        assert set(listed) == covered


@pytest.mark.parametrize("opset", range(14, 22))
@pytest.mark.parametrize("name", ["bert-question-answering", "sentence-max-sqrt", "sentence-mean"])
def test_each_opset_gets_the_lowest_ir_version(converted, name, opset):
    folder = converted(name, "--opset", str(opset))
    for file in (FP32, INT8):
        model = onnx.load(folder / file)
        onnx.checker.check_model(model, full_check=True)
        assert model.opset_import[0].version == opset
        assert model.ir_version == onnx.helper.find_min_ir_version_for(model.opset_import)
    assert_matches_transformers(folder / FP32, name)
    batch = tiny.batches(name)["pairs"]
    for key, array in graphs.run(folder / INT8, batch.inputs).items():
        assert tiny.relative_error(array, batch.outputs[key], batch.inputs["attention_mask"]) < 0.06


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("bert-text-classification", {"logits": ["batch_size", 3]}),
        ("distilbert-token-classification", {"logits": [*TOKENS, 5]}),
        ("bert-question-answering", {"start_logits": TOKENS, "end_logits": TOKENS}),
        ("distilbert-feature-extraction", {"last_hidden_state": [*TOKENS, tiny.HIDDEN]}),
        (
            "sentence-cls-dense",
            {"last_hidden_state": [*TOKENS, tiny.HIDDEN], "sentence_embedding": ["batch_size", 24]},
        ),
    ],
)
def test_signatures_are_optimums(converted, name, outputs):
    for file, entry in graphs.entries(converted(name)).items():
        graph = onnx.load(converted(name) / file).graph
        inputs = dict.fromkeys(tiny.CASES[name].family.inputs, ("int64", TOKENS))
        assert list(graphs.signature(graph.input).items()) == list(inputs.items())
        assert graphs.signature(graph.output) == {k: ("float32", v) for k, v in outputs.items()}
        for key, values in (("inputs", graph.input), ("outputs", graph.output)):
            reported = {value["name"]: (value["type"], value["shape"]) for value in entry[key]}
            assert reported == graphs.signature(values)


def product_shapes(path):
    """The shape of each product with weights, by the weights' name."""
    model = onnx.load(path)
    shapes, weights = graphs.signature(model.graph.value_info), graphs.constants(model)
    products = (node for node in model.graph.node if node.op_type.startswith("MatMul"))
    return {n.input[1]: shapes[n.output[0]][1] for n in products if n.input[1] in weights}


def test_projections_are_merged_and_the_last_layer_takes_one_token(converted):
    shapes = product_shapes(converted("bert-text-classification") / FP32)
    first, last = ([s for n, s in shapes.items() if f".layer.{i}." in n] for i in (0, 1))
    wide, narrow = tiny.INTERMEDIATE, tiny.HIDDEN
    assert first == [[*TOKENS, width] for width in (3 * narrow, narrow, wide, narrow)]
    assert [shape for shape in last if shape[1] != 1] == [[*TOKENS, 2 * narrow]]
    assert len(last) == 5


def test_no_product_with_weights_sees_padding_when_it_is_skipped(converted):
    shapes = product_shapes(converted("bert-token-classification") / INT8)
    assert len(shapes) == 4 * tiny.LAYERS + 1
    assert {shape[0] for shape in shapes.values()} == {"real_tokens"}


def test_nodes_are_named_after_their_modules(converted):
    model = onnx.load(converted("bert-token-classification") / INT8)
    products = [node.name for node in model.graph.node if node.op_type == "MatMulInteger"]
    assert "bert.encoder.layer.1.intermediate.dense/MatMulInteger" in products


def graph_bytes(folder):
    return graphs.contents(folder / "onnx")


@pytest.mark.parametrize("threads", [1, 7])
def test_bytes_do_not_depend_on_threads(converted, threads):
    name = "bert-text-classification"
    assert graph_bytes(converted(name, "--threads", str(threads))) == graph_bytes(converted(name))


@pytest.mark.every_case
@pytest.mark.skipif("ONNXPRESS_OTHER" not in os.environ, reason="ONNXPRESS_OTHER is not set")
@pytest.mark.parametrize("name", tiny.ALL_CASES)
def test_both_compilers_write_the_same_bytes(converted, checkpoint, tmp_path, name):
    options = ("--task", tiny.ALL_CASES[name].task, "--opset", "14", "--padding", "skip")
    options += ("-p", "fp32,int8,uint16,int4,uint4")
    command = [
        os.environ["ONNXPRESS_OTHER"],
        "convert",
        checkpoint(name),
        "-o",
        tmp_path,
        "--quick",
    ]
    subprocess.run([*command, *options], check=True, capture_output=True)
    assert graph_bytes(tmp_path) == graph_bytes(converted(name, *options))


def test_external_data_survives_a_move(onnxpress, checkpoint, converted, tmp_path):
    name = "bert-token-classification"
    options = ("--external-data", "--no-calibrate")
    onnxpress("convert", checkpoint(name), "-o", tmp_path / "first", *options)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    for file, entry in graphs.entries(moved).items():
        data = moved / entry["data_path"]
        assert data.name == (moved / file).name + "_data"
        assert entry["bytes"] == (moved / file).stat().st_size + data.stat().st_size
        inside = graphs.constants(onnx.load(converted(name) / file))
        for key, array in graphs.constants(onnx.load(moved / file)).items():
            np.testing.assert_array_equal(array, inside[key])
    assert_matches_transformers(moved / FP32, name)


def rename(tensors, change):
    for key in list(tensors):
        tensors[change(key)] = tensors.pop(key)


def tensorflow_names(tensors):
    rename(tensors, lambda key: key.replace("Norm.weight", "Norm.gamma"))
    rename(tensors, lambda key: key.replace("Norm.bias", "Norm.beta"))


def with_buffers(tensors):
    tensors["bert.embeddings.position_ids"] = np.arange(tiny.POSITIONS)[None]


def without_prefix(tensors):
    rename(tensors, lambda key: key.removeprefix("bert."))


def in_float64(tensors):
    tensors.update({key: array.astype(np.float64) for key, array in tensors.items()})


@pytest.mark.parametrize("edit", [tensorflow_names, with_buffers, without_prefix, in_float64])
def test_weights_as_people_have_them(onnxpress, tmp_path, edit):
    name = "bert-text-classification"
    source = tiny.write(name, tmp_path / "source", edit=edit)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert_matches_transformers(tmp_path / "out" / FP32, name)


def test_shards_give_the_same_files(onnxpress, converted, tmp_path):
    name = "distilbert-question-answering"
    source = tiny.write(name, tmp_path / "source")
    (source / "model.safetensors").unlink()
    tensors = tiny.weights(name)
    places = {key: f"model-{i % 3}.safetensors" for i, key in enumerate(tensors)}
    for shard in set(places.values()):
        tiny.write_safetensors(
            source / shard, {k: tensors[k] for k in places if places[k] == shard}
        )
    (source / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert graph_bytes(tmp_path / "out") == graph_bytes(converted(name))


def test_a_classifier_can_be_taken_as_an_encoder(onnxpress, checkpoint, tmp_path):
    source = checkpoint("distilbert-text-classification")
    onnxpress("convert", source, "-o", tmp_path, "--task", "feature-extraction")
    assert [o["name"] for o in graphs.entries(tmp_path)[FP32]["outputs"]] == ["last_hidden_state"]
    answer = json.loads(onnxpress("run", tmp_path, "a film", "--json").stdout)
    assert len(answer["token_embeddings"][0]) == tiny.HIDDEN


def test_debertas_position_projections_are_computed_at_conversion(converted):
    model = onnx.load(converted("deberta-v2-token-classification") / FP32)
    stored = graphs.constants(model)
    assert sum(name.endswith("_proj.positions") for name in stored) == 2 * tiny.LAYERS
    assert not any("rel_embeddings" in name for name in stored)


OLD_OPSET_CASES = [
    *(f"{family}-fill-mask" for family in ("roberta", "mobilebert", "mpnet", "modernbert")),
    *("deberta-v2-question-answering", "albert-multiple-choice", "electra-text-classification"),
]


@pytest.mark.parametrize("opset", ["14", "21"])
@pytest.mark.parametrize("name", OLD_OPSET_CASES)
def test_every_family_at_the_oldest_and_newest_opset(converted, name, opset):
    folder = converted(name, "--opset", opset)
    onnx.checker.check_model(folder / INT8, full_check=True)
    assert_matches_transformers(folder / FP32, name)


def test_a_model_near_2_gib_gets_external_data_by_itself(onnxpress, tmp_path):
    """The table is a hole in a sparse file, and `inspect` reads none of it."""
    name, rows = "bert-feature-extraction", 8_200_000
    path = tiny.write(name, tmp_path, config={"vocab_size": rows}) / "model.safetensors"
    data = path.read_bytes()
    (length,) = struct.unpack("<Q", data[:8])
    header, body = json.loads(data[8 : 8 + length]), data[8 + length :]
    end = len(body) + rows * tiny.HIDDEN * 4
    table = {"shape": [rows, tiny.HIDDEN], "data_offsets": [len(body), end]}
    header["embeddings.word_embeddings.weight"].update(table)
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)
    os.truncate(path, 8 + len(text) + end)
    files = json.loads(onnxpress("inspect", tmp_path, "--json").stdout)["files"]
    assert [entry["data_path"] for entry in files] == [f"{FP32}_data", None]


def test_a_bert_classifier_without_a_pooler_labels_tokens(onnxpress, tmp_path):
    config = {"architectures": tiny.ABSENT, **tiny.labels("NOUN", "VERB", "ADJ", "ADP", "DET")}
    source = tiny.write("bert-token-classification", tmp_path / "source", config=config)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert graphs.report(tmp_path / "out")["model"]["task"] == "token-classification"
