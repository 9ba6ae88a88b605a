"""The library reads files, so models and batches that are in memory pass through a folder."""

from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import UsageError
from .._values import PathLike
from ._types import CalibrationDataReader

if TYPE_CHECKING:
    from onnx import ModelProto

# Protobuf writes no message above 2 GiB.
MOST_INLINE_BYTES = 2000 << 20


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Two levels deep: the library looks for a tokenizer one folder above a model, and whatever
    lies in the shared temporary folder is not this model's."""
    with tempfile.TemporaryDirectory(prefix="onnxpress-") as outer:
        folder = Path(outer, "work")
        folder.mkdir()
        yield folder


def model_file(model: PathLike | ModelProto, folder: Path) -> PathLike:
    if isinstance(model, str | os.PathLike):
        return model
    if not hasattr(model, "graph") or not hasattr(model, "SerializeToString"):
        raise TypeError(f"the model must be a path or a ModelProto, not {type(model).__name__}")
    import onnx

    path = folder / "model.onnx"
    if sum(tensor.ByteSize() for tensor in model.graph.initializer) <= MOST_INLINE_BYTES:
        path.write_bytes(model.SerializeToString())
    else:
        copy = onnx.ModelProto()  # Saving takes the weights out of the message.
        copy.CopyFrom(model)
        onnx.save_model(copy, path, save_as_external_data=True, location="model.onnx_data")
    return path


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """As np.savez, which cannot take an input named `file`."""
    import numpy as np

    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, np.asarray(array), allow_pickle=False)


def save_batches(reader: CalibrationDataReader, folder: Path) -> Path:
    """One at a time, so that memory holds only one."""
    folder.mkdir()
    count = 0
    while batch := reader.get_next():
        if not isinstance(batch, Mapping):
            raise TypeError(f"get_next must give a dict of arrays, not {type(batch).__name__}")
        count += 1
        save_arrays(folder / f"batch-{count:06}.npz", batch)
    if count == 0:
        raise UsageError(
            "calibration_data_reader gave no batches", "If it was used before, rewind it."
        )
    return folder
