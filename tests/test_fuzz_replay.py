"""Runs each fuzz target on its seeds, and on the inputs that once showed a fault."""

import pytest

import fuzz_seeds
from conftest import Program

pytestmark = pytest.mark.every_case


def replay(onnxpress, target, paths):
    program = Program(onnxpress.path.parent / f"tests/fuzz/fuzz_{target}")
    return program(*paths).stdout.split("\n")[:-1]


@pytest.mark.parametrize("target", fuzz_seeds.SEEDS)
def test_seeds_are_accepted(onnxpress, tmp_path, target):
    """A seed that is refused leads the fuzzer no deeper than the refusal."""
    assert set(replay(onnxpress, target, fuzz_seeds.write_seeds(target, tmp_path))) == {"accepted"}


@pytest.mark.parametrize("target", [name for name in fuzz_seeds.SEEDS if fuzz_seeds.found(name)])
def test_what_was_found_gets_its_verdict(onnxpress, target):
    """Each file is named for its fault, and ends in .good if it is to be accepted."""
    paths = fuzz_seeds.found(target)
    for path, verdict in zip(paths, replay(onnxpress, target, paths), strict=True):
        assert (verdict == "accepted") == (path.suffix == ".good"), f"{path.name}: {verdict}"
        assert verdict != "out of memory", path.name


def test_each_target_has_seeds():
    targets = {path.stem.removeprefix("fuzz_") for path in fuzz_seeds.SOURCES.glob("fuzz_*.c")}
    assert targets == fuzz_seeds.SEEDS.keys()
