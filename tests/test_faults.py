"""Kills, full disks, changing sources and failed allocations, at a sample of the moments.
release/test_every_fault.py tries them all."""

import fcntl
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import faulty
import graphs
import tiny
from faulty import EXTERNAL, NAME, QUICK
from graphs import INT8
from hub_server import Hub
from test_hub import MODEL, User


@pytest.fixture(scope="module")
def program(onnxpress):
    return faulty.beside(onnxpress)


@pytest.mark.parametrize("fault", faulty.FILE_FAULTS)
@pytest.mark.parametrize("name", ["another checkpoint, external", "quantize in place"])
def test_a_change_to_a_file_goes_wrong(program, tmp_path, name, fault):
    """Files get their names in the last fifth of the calls."""
    job = faulty.JOBS[name](program, tmp_path)
    numbers = job.numbers(fault)
    job.sweep(fault, faulty.spread(numbers, 1) + faulty.spread(numbers[-len(numbers) // 5 :], 5))


@pytest.mark.parametrize("fault", ["shrink", "rewrite", "memory"])
@pytest.mark.parametrize("name", ["same checkpoint", "optimize", "archive"])
def test_a_read_or_an_allocation_goes_wrong(program, tmp_path, name, fault):
    job = faulty.JOBS[name](program, tmp_path)
    job.sweep(fault, faulty.spread(job.numbers(fault), 6 if fault == "memory" else 2))


def test_a_download_is_killed(program, tmp_path):
    with Hub() as hub:
        download = faulty.Download(program, tmp_path, hub)
        download.sweep("kill", faulty.spread(download.numbers("kill"), 3))


def test_conversions_share_a_cache_and_a_folder(onnxpress, checkpoint, tmp_path):
    """Each has its own opset, which shows whose files the folder holds."""
    with Hub() as hub, ThreadPoolExecutor(4) as pool:
        hub.publish(MODEL, graphs.contents(checkpoint(NAME)))
        user = User(onnxpress, tmp_path, hub.url)

        def convert(opset):
            arguments = *user.arguments(), EXTERNAL, "--opset", opset
            return onnxpress(*arguments, env=user.env, status={0, 1})

        results = list(pool.map(convert, range(14, 18)))
        assert all(r.returncode == 0 or "another conversion" in r.stderr for r in results)
        assert len(hub.gets("model.safetensors")) == 1
        held = graphs.contents(user.output)
        opset = graphs.report(user.output)["options"]["opset"]
        assert results[opset - 14].returncode == 0
        shutil.rmtree(user.output)
        convert(opset)
        assert graphs.contents(user.output) == held


def test_a_file_saved_after_a_kill_is_not_taken_back(program, tmp_path):
    job = faulty.JOBS["quantize, external"](program, tmp_path)
    data = job.out / "result.onnx_data"
    for at in reversed(job.numbers("kill")):
        job.reset()
        job.run("kill", at)
        if not (job.out / "result.onnx").exists():
            break
    assert data.read_bytes() == job.after[data.name]
    data.unlink()
    data.write_text("mine")
    os.utime(data, (0, 0))
    job.run("quota", 1)
    assert data.read_text() == "mine"


def test_a_journal_from_a_stranger_moves_nothing(onnxpress, checkpoint, tmp_path):
    mine, journal = tmp_path / "out/notes.txt", tmp_path / "out/.onnxpress-staging/.journal"
    journal.parent.mkdir(parents=True)
    mine.write_text("mine")
    journal.write_text("1\0.onnxpress-staging/gone\0notes.txt\0" + "1\0notes.txt\0last\0")
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path / "out", *QUICK)
    assert mine.read_text() == "mine"
    assert not journal.parent.exists()


def test_a_link_in_place_of_the_hidden_folder_is_not_followed(onnxpress, checkpoint, tmp_path):
    elsewhere = tiny.write(NAME, tmp_path / "elsewhere")
    before = graphs.contents(elsewhere)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.onnxpress-staging").symlink_to(elsewhere)
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path / "out", *QUICK)
    assert graphs.contents(elsewhere) == before


def test_a_rejected_graph_loads_its_own_data(onnxpress, checkpoint, tmp_path):
    command = "convert", checkpoint(NAME), "-o", tmp_path / "out", "-p", "int8", EXTERNAL
    onnxpress(*command, "--quick")
    inputs = next(iter(tiny.batches(NAME).values())).inputs
    expected = graphs.run(tmp_path / "out" / INT8, inputs)["logits"]
    onnxpress(*command, "--max-error", "0", "--exclude", "*.layer.*", "--no-calibrate", status=3)
    entry = graphs.entries(tmp_path / "out")[f"{INT8}.rejected"]
    pair = [shutil.copy(tmp_path / "out" / entry[key], tmp_path) for key in ("path", "data_path")]
    assert sum(map(os.path.getsize, pair)) == entry["bytes"]
    np.testing.assert_allclose(graphs.run(pair[0], inputs)["logits"], expected, atol=0.1)


def test_one_writer_of_a_file_at_a_time_but_others_beside_it(onnxpress, converted, tmp_path):
    command = "optimize", converted(NAME) / graphs.FP32, *QUICK, "-o"
    (tmp_path / ".onnxpress-staging-a.onnx").mkdir()
    lock = os.open(tmp_path / ".onnxpress-staging-a.onnx", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another conversion" in onnxpress(*command, tmp_path / "a.onnx", status=1).stderr
    onnxpress(*command, tmp_path / "b.onnx")
    os.close(lock)
    onnxpress(*command, tmp_path / "a.onnx")
    assert sorted(os.listdir(tmp_path)) == ["a.onnx", "b.onnx"]


def test_conversions_in_one_process_leave_nothing_open(onnxpress, tmp_path):
    """In the build with sanitizers, nothing allocated either."""
    _, descriptors, threads, *_ = faulty.endure(onnxpress, tmp_path, 2)
    assert (descriptors[0], threads[0]) == (descriptors[1], threads[1])
