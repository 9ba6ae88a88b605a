"""Checkpoints and their converted folders, for the tests that load both with other libraries."""

import functools
from pathlib import Path
from typing import NamedTuple

import pytest
import torch  # noqa: F401  Some builds of it cannot be loaded after onnxruntime.

import tiny


class Folders(NamedTuple):
    source: str  # What PyTorch loads.
    converted: str


@pytest.fixture(scope="session")
def folders(onnxpress, hub_model, checkpoint, tmp_path_factory):
    """folders(model, *options) for a hub id, a case of tiny.py, or the Path of a checkpoint."""

    @functools.cache
    def convert(model, *options):
        if isinstance(model, Path):
            source = model
        else:
            source = checkpoint(model) if model in tiny.ALL_CASES else hub_model(model)
        out = tmp_path_factory.mktemp("converted")
        onnxpress("convert", source, "-o", out, *options)
        return Folders(str(source), str(out))

    return convert
