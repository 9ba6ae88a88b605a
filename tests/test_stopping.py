"""Ctrl-C and the callback's refusal. bench/stopping.py times them."""

import signal
import subprocess

import numpy as np
import pytest
from onnx import helper

import graphs
import library
import small_graphs
from faulty import NAME
from small_graphs import node, port


def test_one_refusal_at_any_step_cancels_and_changes_nothing(shared_library, checkpoint, tmp_path):
    kinds = set()

    def listen(progress):
        kinds.add(progress.step)
        return True

    assert library.convert(shared_library, checkpoint(NAME), tmp_path, listen).status == library.OK
    before = graphs.contents(tmp_path)
    assert {library.STEP_WRITE, library.STEP_CALIBRATE, library.STEP_WORK} <= kinds
    for kind in kinds:
        heard = []

        def refuse(progress, kind=kind, heard=heard):
            heard.append(progress.step)
            return progress.step != kind

        error = library.convert(shared_library, checkpoint(NAME), tmp_path, refuse)
        assert (error.status, error.message) == (library.CANCELLED, b"cancelled")
        assert heard.index(kind) == len(heard) - 1
        assert graphs.contents(tmp_path) == before


@pytest.mark.parametrize(("suffix", "row"), [("txt", "{}\n"), ("jsonl", '{{"text": "{}"}}\n')])
def test_a_large_file_of_samples_can_be_cancelled(
    shared_library, checkpoint, tmp_path, suffix, row
):
    """Reading and tokenizing it all would take seconds, and nothing is written before that."""
    data = tmp_path / f"samples.{suffix}"
    data.write_text(row.format("a gripping, funny film " * 5) * 200_000)
    steps = []

    def listen(progress):
        steps.append(progress.step)
        return steps.count(library.STEP_WORK) < 4 and progress.step != library.STEP_WRITE

    error = library.convert(shared_library, checkpoint(NAME), tmp_path / "out", listen, data=data)
    assert error.status == library.CANCELLED
    assert library.STEP_WRITE not in steps


def endless_graph(path):
    ports = port("go", [], bool), port("v", [1]), port("again", [], bool), port("w", [1])
    steps = [node("Identity", "go", "again"), node("Neg", "v", "w")]
    body = helper.make_graph(steps, "body", [port("i", [], np.int64), *ports[:2]], ports[2:])
    loop = node("Loop", "times yes x", "y", body=body)
    return small_graphs.save(
        path, [loop], [port("x", [1])], [port("y", [1])], times=2**62, yes=True
    )


@pytest.fixture
def heeded_interrupt():
    """A shell may have had it ignored, which a child would inherit."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_ctrl_c_does_not_wait_for_onnx_runtime(onnxpress, heeded_interrupt, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.ones(1, np.float32))
    graph = endless_graph(tmp_path / "endless.onnx")
    with subprocess.Popen(
        [onnxpress.path, "run", graph, "--data", tmp_path / "in.npz", "--verbose"],
        env=onnxpress.environment(),
        stderr=subprocess.PIPE,
    ) as run:
        try:
            assert b"running" in run.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.2)
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == -signal.SIGINT
        finally:
            run.kill()
