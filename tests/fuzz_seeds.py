"""The inputs that each target of tests/fuzz/ starts from."""

from pathlib import Path

import fuzz_seeds_data
import fuzz_seeds_models

# By target, a function that takes a scratch folder and yields the bytes of good files.
SEEDS = fuzz_seeds_models.SEEDS | fuzz_seeds_data.SEEDS
SOURCES = Path(__file__).resolve().parent / "fuzz"


def write_seeds(target, folder):
    """Gives their paths, in folder/seeds."""
    scratch, seeds = Path(folder) / "scratch", Path(folder) / "seeds"
    scratch.mkdir()
    seeds.mkdir()
    for i, content in enumerate(SEEDS[target](scratch)):
        (seeds / f"{i:03}").write_bytes(content)
    return sorted(seeds.iterdir())


def found(target):
    """The inputs that once showed a fault."""
    return sorted((SOURCES / "found" / target).glob("*"))
