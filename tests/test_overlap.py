"""The fp32 file runs beside calibration, which reads its weights from that file."""

import threading

import pytest

import graphs
import library
import tiny
from graphs import FP32, INT8

NAME = "bert-text-classification"
WIDE = 1024


def widen(tensors):
    """Only large tensors are borrowed."""
    narrow = tensors["bert.encoder.layer.0.intermediate.dense.bias"].size
    for name, array in tensors.items():
        if "intermediate.dense" in name:
            tensors[name] = tiny.seeded_tensor(name, (WIDE, *array.shape[1:]))
        elif name.endswith("output.dense.weight") and "attention" not in name:
            assert array.shape[1] == narrow
            tensors[name] = tiny.seeded_tensor(name, (array.shape[0], WIDE))
            assert tensors[name].nbytes >= 64 << 10


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return tiny.write(NAME, tmp_path_factory.mktemp("wide"), {"intermediate_size": WIDE}, widen)


@pytest.mark.parametrize("storage", [(), ("--external-data",)], ids=["inside", "external"])
def test_the_order_of_the_steps_changes_no_result(onnxpress, wide, tmp_path, storage):
    """Without verification, calibration comes first and has its own copy of the weights."""
    ways = {"alone": ["--no-verify"], "in turn": ["--threads", "1"], "beside": ["--threads", "3"]}
    for way, options in ways.items():
        onnxpress("convert", wide, "-o", tmp_path / way, *storage, *options)
    alone, in_turn, beside = (graphs.contents(tmp_path / way / "onnx") for way in ways)
    assert alone == in_turn == beside
    onnxpress("convert", wide, "-o", tmp_path / "plain", *storage, "--quick")
    assert graphs.contents(tmp_path / "plain" / "onnx") != alone

    for name in FP32, INT8:
        first, second = (graphs.entries(tmp_path / way)[name] for way in ("in turn", "beside"))
        assert first["status"] == second["status"] == "verified"
        for key in "batch_sizes", "agreement_percent", "error_percent":
            assert first["verification"][key] == second["verification"][key]


def test_progress_is_heard_only_on_the_callers_thread(shared_library, checkpoint, tmp_path):
    threads, finished = set(), set()

    def listen(progress):
        threads.add(threading.get_ident())
        if progress.step == library.STEP_VERIFY and progress.done == progress.total:
            finished.add(progress.subject.decode())
        return True

    assert library.convert(shared_library, checkpoint(NAME), tmp_path, listen).status == library.OK
    assert threads == {threading.get_ident()}
    assert finished == {FP32, INT8}


@pytest.mark.parametrize("name", [FP32, INT8])
def test_cancelling_either_run_stops_both(shared_library, checkpoint, tmp_path, name):
    def listen(progress):
        return (progress.step, progress.subject.decode()) != (library.STEP_VERIFY, name)

    error = library.convert(shared_library, checkpoint(NAME), tmp_path / "out", listen)
    assert error.status == library.CANCELLED
    assert not (tmp_path / "out").exists()
