"""The image families beyond their fp32 numbers, which test_export.py holds to Transformers."""

import json

import onnx
import pytest

import graphs
import tiny
from graphs import FP32
from test_export import assert_matches_transformers, product_shapes, rename
from tiny_vision import CLASSES, FEATURES, SIDE

FAMILIES = ("vit", "dinov2", "resnet")
BATCH, WIDE = "batch_size", tiny.HIDDEN


@pytest.mark.parametrize("opset", ["14", "21"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_oldest_and_newest_opset(converted, family, opset):
    name = f"{family}-{CLASSES}"
    path = converted(name, "--opset", opset) / FP32
    onnx.checker.check_model(path, full_check=True)
    assert_matches_transformers(path, name)


@pytest.mark.parametrize("name", [f"vit-{CLASSES}", f"dinov2-{FEATURES}", f"resnet-{CLASSES}"])
def test_precisions_stay_near_transformers(converted, name):
    bounds = {"fp16": 0.005, "int8": 0.06, "uint8": 0.06, "int16": 0.001, "int4": 0.3, "uint4": 0.3}
    folder = converted(name, "-p", ",".join(bounds))
    for precision, bound in bounds.items():
        assert 0 < graphs.error_of(folder / f"onnx/model_{precision}.onnx", name) < bound, precision


@pytest.mark.parametrize(
    ("family", "sides", "hidden", "pooled"),
    [
        ("vit", [SIDE, SIDE], [17, WIDE], [WIDE]),
        ("dinov2", ["height", "width"], ["sequence_length", WIDE], [WIDE]),
        ("resnet", ["height", "width"], [WIDE, "rows", "columns"], [WIDE, 1, 1]),
    ],
)
def test_signatures(converted, family, sides, hidden, pooled):
    graph = onnx.load(converted(f"{family}-{FEATURES}") / FP32).graph
    assert graphs.signature(graph.input) == {"pixel_values": ("float32", [BATCH, 3, *sides])}
    assert graphs.signature(graph.output) == {
        "last_hidden_state": ("float32", [BATCH, *hidden]),
        "pooler_output": ("float32", [BATCH, *pooled]),
    }


@pytest.mark.parametrize("family", ["dinov2", "resnet"])
def test_a_pictures_size_can_be_fixed(converted, family):
    name = f"{family}-{FEATURES}"
    batch = tiny.batches(name)["two"]
    _, _, height, width = batch.inputs["pixel_values"].shape
    fixes = ("--fix", f"height={height}", "--fix", f"width={width}", "--fix", "batch_size=2")
    path = converted(name, *fixes) / FP32
    onnx.checker.check_model(path, full_check=True)
    declared = graphs.signature(onnx.load(path).graph.input)
    assert declared == {"pixel_values": ("float32", [2, 3, height, width])}
    for key, array in graphs.run(path, batch.inputs).items():
        assert tiny.relative_error(array, batch.outputs[key]) < tiny.TOLERANCE


def test_vits_projections_are_merged_and_its_last_layer_takes_one_token(converted):
    shapes = product_shapes(converted(f"vit-{CLASSES}") / FP32)
    first, last = ([s[1:] for n, s in shapes.items() if f".layer.{i}." in n] for i in (0, 1))
    assert first == [[17, width] for width in (3 * WIDE, WIDE, tiny.INTERMEDIATE, WIDE)]
    assert [shape for shape in last if shape[0] != 1] == [[17, 2 * WIDE]]
    assert len(last) == 5


def test_resnet_keeps_nothing_of_its_batch_norms(converted):
    path = converted(f"resnet-{FEATURES}") / FP32
    assert set(graphs.operators(path)) == {"Conv", "Relu", "Add", "MaxPool", "GlobalAveragePool"}
    assert not any("normalization" in name for name in graphs.constants(onnx.load(path)))


def test_older_checkpoints_need_no_class_prefix_or_counters(onnxpress, tmp_path):
    def strip(tensors):
        rename(tensors, lambda key: key.removeprefix("resnet."))
        for key in [key for key in tensors if key.endswith("num_batches_tracked")]:
            del tensors[key]

    name = f"resnet-{CLASSES}"
    source = tiny.write(name, tmp_path / "source", {"architectures": tiny.ABSENT}, strip)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    assert_matches_transformers(tmp_path / "out" / FP32, name)


@pytest.mark.parametrize(
    ("family", "config", "part"),
    [
        ("vit", {"image_size": [32, 32, 3]}, "image_size should be one size, or a height"),
        ("vit", {"patch_size": 64}, "patch_size that is larger"),
        ("vit", {"pooler_act": "relu6"}, 'pooler_act is "relu6"'),
        ("dinov2", {"image_size": [16, 64]}, "not square"),
        ("dinov2", {"mlp_ratio": 0}, "mlp_ratio"),
        ("resnet", {"layer_type": "preactivation"}, 'layer_type is "preactivation"'),
        ("resnet", {"depths": [2]}, "2 hidden_sizes, but 1 depths"),
        ("resnet", {"depths": [2, 2**31 - 1]}, "lacks weights"),
        ("resnet", {"hidden_sizes": [32, 2]}, "hidden_sizes should list"),
    ],
    ids=str,
)
def test_a_config_that_cannot_be_built(onnxpress, tmp_path, family, config, part):
    source = tiny.write(f"{family}-{CLASSES}", tmp_path, config)
    assert part in onnxpress("inspect", source, status=1).stderr


@pytest.mark.parametrize("family", FAMILIES)
def test_no_size_in_a_config_can_crash_or_hang(onnxpress, tmp_path, family):
    name = f"{family}-{CLASSES}"
    source, config = tiny.write(name, tmp_path), tiny.ALL_CASES[name].config
    for key in (key for key, value in config.items() if type(value) is int):
        (source / "config.json").write_text(json.dumps({**config, key: 2**31 - 1}))
        assert onnxpress("inspect", source, status=1).stderr.startswith("onnxpress: "), key


def test_a_negative_variance_is_refused(onnxpress, tmp_path):
    norm = "resnet.embedder.embedder.normalization"
    source = tiny.write(
        f"resnet-{CLASSES}", tmp_path, edit=lambda t: t[f"{norm}.running_var"].fill(-1)
    )
    assert f"the batch norm {norm} gives no" in onnxpress("inspect", source, status=1).stderr
