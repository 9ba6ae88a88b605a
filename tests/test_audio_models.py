"""wav2vec2 and HuBERT, beyond what test_export.py checks for every case."""

import json

import numpy as np
import onnx
import pytest

import graphs
import tiny
from graphs import FP32, INT8

BASE, LARGE = "wav2vec2-automatic-speech-recognition", "wav2vec2-large"
SAMPLES = ["batch_size", "sequence_length"]


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        (BASE, {"input_values": ("float32", SAMPLES)}),
        (LARGE, {"input_values": ("float32", SAMPLES), "attention_mask": ("int64", SAMPLES)}),
    ],
)
def test_the_preprocessor_decides_on_a_mask(converted, name, inputs):
    graph = onnx.load(converted(name) / FP32).graph
    assert graphs.signature(graph.input) == inputs
    assert graphs.signature(graph.output) == {
        "logits": ("float32", ["batch_size", "num_frames", 32])
    }


@pytest.mark.parametrize("opset", ["14", "18", "21"])
@pytest.mark.parametrize("name", [BASE, "wav2vec2-large-layer-sum", "hubert-batch-norm"])
def test_other_opsets(converted, name, opset):
    folder = converted(name, "--opset", opset)
    onnx.checker.check_model(folder / INT8, full_check=True)
    assert graphs.error_of(folder / FP32, name) < tiny.TOLERANCE


@pytest.mark.parametrize("name", [BASE, "hubert-layer-sum"])
def test_every_precision_runs(converted, name):
    folder = converted(name, "-p", "all")
    for file, entry in graphs.entries(folder).items():
        onnx.checker.check_model(folder / file, full_check=True)
        most = 0.6 if "4" in entry["precision"] else 0.06 if "8" in entry["precision"] else 0.01
        assert graphs.error_of(folder / file, name) < most, file


def test_strided_convolutions_are_integer_products(converted):
    nodes = onnx.load(converted(BASE) / INT8).graph.node
    products = {node.name for node in nodes if node.op_type == "MatMulInteger"}
    layers = "wav2vec2.feature_extractor.conv_layers"
    assert f"{layers}.2.conv/MatMulInteger" in products


def test_float16_inputs_and_new_names(converted):
    renames = ("--rename", "input_values=input", "--rename", "logits=output")
    folder = converted(BASE, "-p", "fp16", "--fp16-io", "--opset", "16", *renames)
    batch = tiny.batches(BASE)["long"]
    samples = batch.inputs["input_values"].astype(np.float16)
    output = graphs.run(folder / "onnx/model_fp16.onnx", {"input": samples})["output"]
    assert output.dtype == np.float16
    assert tiny.relative_error(output, batch.outputs["logits"]) < 0.01


def test_the_older_spelling_of_weight_norm(onnxpress, tmp_path):
    def respell(tensors):
        conv = "wav2vec2.encoder.pos_conv_embed.conv"
        for index, older in enumerate(("weight_g", "weight_v")):
            newer = f"{conv}.parametrizations.weight.original{index}"
            tensors[f"{conv}.{older}"] = tensors.pop(newer)

    source = tiny.write(BASE, tmp_path / "source", edit=respell)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert graphs.error_of(tmp_path / "out" / FP32, BASE) < tiny.TOLERANCE


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("wav2vec2-pretraining", {}),
        (BASE, {"architectures": tiny.ABSENT}),
        ("hubert-audio-classification", {"architectures": tiny.ABSENT}),
    ],
)
def test_the_weights_tell_the_task(onnxpress, tmp_path, name, config):
    source = tiny.write(name, tmp_path / "source", config=config)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert graphs.report(tmp_path / "out")["model"]["task"] == tiny.ALL_CASES[name].task


@pytest.mark.parametrize(
    ("config", "part"),
    [
        ({"add_adapter": True}, "add_adapter"),
        ({"feat_extract_norm": "batch"}, "feat_extract_norm"),
        ({"architectures": ["Wav2Vec2ForXVector"]}, "Wav2Vec2ForXVector"),
        ({"conv_kernel": [10, 3]}, "different lengths"),
        ({"conv_stride": [5, 2, 2, 0, 2, 2, 2]}, "conv_stride has 0"),
        ({"conv_stride": [2**31 - 1] * 7}, "no recording is long enough"),
        ({"num_conv_pos_embedding_groups": 5}, "does not divide"),
        ({"num_conv_pos_embeddings": 9}, "has the shape [1, 1, 8]"),
        ({"conv_bias": True}, "conv_layers.0.conv.bias"),
    ],
)
def test_refusals_name_their_cause(onnxpress, tmp_path, config, part):
    source = tiny.write(BASE, tmp_path / "source", config=config)
    assert part in onnxpress("convert", source, "-o", tmp_path / "out", "--quick", status=1).stderr


def test_huge_sizes_are_refused(onnxpress, tmp_path):
    source, config = tiny.write(LARGE, tmp_path), tiny.ALL_CASES[LARGE].config
    huge = 2**31 - 1
    keys = ("hidden_size", "num_hidden_layers", "num_conv_pos_embeddings", "adapter_attn_dim")
    for change in (*({key: huge} for key in keys), {"conv_dim": [huge] * 7}):
        (source / "config.json").write_text(json.dumps({**config, **change}))
        assert onnxpress("inspect", source, status=1).stderr.startswith("onnxpress: ")


@pytest.mark.parametrize("precision", ["int8", "int4"])
def test_the_delicate_convolutions_get_16_bits(converted, precision):
    report = json.loads((converted(BASE, "-p", precision) / "report.json").read_text())
    wide = [layer["module"] for layer in report["files"][0]["layers"] if layer["form"] == "int16"]
    assert "wav2vec2.feature_extractor.conv_layers.1.conv" in wide
    assert all("conv" in module for module in wide)
