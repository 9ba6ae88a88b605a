"""The torch.export archives in fixtures/exported, and what PyTorch computed from their modules.
scripts/record_exports.py makes them."""

import functools
import io
import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import graphs

FOLDER = Path(__file__).resolve().parent / "fixtures/exported"

# The cases of scripts/export_models.py. The others are those of scripts/export_operators.py.
MODELS = (
    *("bert", "roberta", "deberta-v2", "mobilebert", "modernbert", "clip-text", "t5-encoder"),
    *("gpt2", "llama", "vit", "resnet", "convnext"),
    *("wav2vec2", "whisper-encoder", "cnn-gru", "cnn-lstm", "stft-net"),
)


class Recorded(NamedTuple):
    """Arrays in the graph's order. Outputs that were None are left out, and halves are widened."""

    inputs: list
    outputs: list

    def feed(self, session):
        return dict(zip((port.name for port in session.get_inputs()), self.inputs, strict=True))


@functools.cache
def members(name):
    with tarfile.open(FOLDER / f"{name}.tar.xz") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def forms(name):
    """Those that the case has, of "default", "functional" and "core"."""
    return [member.removesuffix(".pt2") for member in members(name) if member.endswith(".pt2")]


def each_form(names):
    return [(name, form) for name in names for form in forms(name)]


def write(name, form, folder):
    """Gives the archive's path."""
    path = Path(folder) / f"{name}-{form}.pt2"
    path.write_bytes(members(name)[f"{form}.pt2"])
    return path


def sets(name):
    """The example first, and then those of other shapes."""
    found = {}
    for key, array in np.load(io.BytesIO(members(name)["recorded.npz"])).items():
        number, side, _ = key.split(".")
        recorded = found.setdefault(number, Recorded([], []))
        (recorded.inputs if side == "input" else recorded.outputs).append(array)
    return list(found.values())


def convert(onnxpress, name, form, folder, *options):
    """Gives the fp32 file's path."""
    Path(folder).mkdir(exist_ok=True)
    onnxpress("convert", write(name, form, folder), "-o", folder, "--quick", "-p", "fp32", *options)
    return Path(folder) / graphs.FP32


def assert_gives_recorded(path, name, tolerance=1e-5):
    """Each element of each output, at each set of sizes. Complex numbers come as pairs."""
    session = graphs.session(path)
    for recorded in sets(name):
        results = session.run(None, recorded.feed(session))
        for port, actual, wanted in zip(
            session.get_outputs(), results, recorded.outputs, strict=True
        ):
            expected = (
                np.stack([wanted.real, wanted.imag], -1) if np.iscomplexobj(wanted) else wanted
            )
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), port.name
            scale = np.abs(expected[np.isfinite(expected)].astype(float)).max(initial=0)
            allowed = tolerance * scale if expected.dtype.kind == "f" else 0
            np.testing.assert_allclose(actual, expected, 0, allowed, err_msg=f"{path}: {port.name}")
