"""The Python package from this checkout, over the library that lies beside the program."""

import importlib
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent / "python"
sys.path.insert(0, str(SOURCE))

# Under these names, since `onnxpress` is the program's fixture.
oxp = importlib.import_module("onnxpress")
compat = importlib.import_module("onnxpress.compat")


@pytest.fixture(autouse=True)
def built_library(shared_library, monkeypatch):
    """Import this into a test file. It skips where the library cannot be loaded."""
    monkeypatch.setenv("ONNXPRESS_LIBRARY", shared_library._name)
    monkeypatch.setenv("PYTHONPATH", str(SOURCE))
