"""The writer against rules of onnx.proto that ONNX's checker does not enforce."""

import onnx
import pytest

import graphs
import small_graphs as small


@pytest.mark.parametrize("opset", range(22, min(onnx.defs.onnx_opset_version(), 29) + 1))
def test_an_old_stamp_is_raised_to_what_the_opset_needs(onnxpress, tmp_path, opset):
    ports = [small.port("x", [2])], [small.port("y", [2])]
    model = onnx.load(small.save(tmp_path / "a.onnx", [small.node("Relu", "x", "y")], *ports))
    model.opset_import[0].version = opset
    onnx.save(model, tmp_path / "a.onnx")
    onnxpress("optimize", tmp_path / "a.onnx", "-o", tmp_path / "b.onnx", "--quick")
    needed = onnx.helper.find_min_ir_version_for(model.opset_import)
    assert onnx.load(tmp_path / "b.onnx").ir_version == needed


def test_external_tensors_start_on_pages(converted):
    folder = converted("bert-text-classification", "--external-data")
    for name in (graphs.FP32, graphs.INT8):
        tensors = onnx.load(folder / name, load_external_data=False).graph.initializer
        offsets = [int(e.value) for t in tensors for e in t.external_data if e.key == "offset"]
        assert len(offsets) > 1
        assert {offset % 4096 for offset in offsets} == {0}
