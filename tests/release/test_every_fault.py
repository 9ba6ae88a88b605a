"""What tests/test_faults.py samples, at every moment. ONNXPRESS=build-asan/onnxpress also finds
what the paths of failure leak, and takes several times as long."""

import pytest

import faulty
from hub_server import Hub


@pytest.fixture(scope="module")
def program(onnxpress):
    return faulty.beside(onnxpress)


@pytest.mark.parametrize("fault", faulty.FILE_FAULTS)
@pytest.mark.parametrize("name", faulty.JOBS)
def test_each_change_to_a_file(program, tmp_path, name, fault):
    job = faulty.JOBS[name](program, tmp_path)
    job.sweep(fault, job.numbers(fault))


@pytest.mark.parametrize("fault", faulty.FILE_FAULTS)
@pytest.mark.parametrize("links", [True, False])
def test_each_change_to_the_cache(program, tmp_path, links, fault):
    with Hub() as hub:
        download = faulty.Download(program, tmp_path, hub, links)
        download.sweep(fault, download.numbers(fault))


@pytest.mark.parametrize("fault", ["shrink", "rewrite"])
@pytest.mark.parametrize("name", ["same checkpoint", "optimize", "archive"])
def test_each_read(program, tmp_path, name, fault):
    job = faulty.JOBS[name](program, tmp_path)
    job.sweep(fault, job.numbers(fault))


@pytest.mark.parametrize("name", ["another checkpoint, external", "quantize, external", "archive"])
def test_each_allocation(program, tmp_path, name):
    job = faulty.JOBS[name](program, tmp_path)
    job.sweep("memory", job.numbers("memory"))


def test_a_thousand_conversions(onnxpress, tmp_path):
    """ONNX Runtime and malloc settle during the first rounds."""
    count, descriptors, threads, allocated, resident = faulty.endure(onnxpress, tmp_path, 100)
    assert count[-1] == 1000
    assert len(set(descriptors)) == len(set(threads)) == 1
    assert max(allocated[80:]) - max(allocated[:20]) < 64 << 10
    if allocated[0]:  # AddressSanitizer has a malloc of its own, which holds freed memory back.
        assert max(resident[80:]) < 1.1 * max(resident[:20])
