"""The default files, and the program, on the oldest ONNX Runtime that is promised."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
import tokenizers
from portability import (
    EACH_FAMILY,
    EACH_FAMILY_WITH_EACH_TASK,
    EACH_TASK,
    MINILM,
    ROOT,
    SST2,
    call,
    distance,
    task_option,
)

import graphs
import tiny
from graphs import FP32, INT8

OLDEST = "1.16.3"
RECORDED = json.loads((tiny.FIXTURES / "real-models.json").read_text())
TEXTS = [
    "a gripping, funny film",
    "Dull.",
    "The plot wanders, the jokes fall flat, and by the end nobody cares who did it.",
    "An unhurried story of two brothers and the farm that neither of them wants. " * 12,
    # A classifier gives two numbers for a text, and a few of those would only measure chance.
    *(
        f"The {part} is {verdict}."
        for part in ("acting", "ending", "music", "script", "pace", "camera work")
        for verdict in ("a delight", "tiresome", "fine", "odd", "long", "moving", "a mess", "plain")
    ),
]


@pytest.fixture(scope="session")
def oldest():
    """An environment with that version: PyPI's wheel, and conda-forge's C library, since the wheel
    had none then. It has a Python of its own, because no wheel was made for later ones."""
    prefix = ROOT / f"build-onnxruntime-{OLDEST}"
    if not list(prefix.glob("lib/python3*/site-packages/onnxruntime")):
        if not shutil.which("micromamba"):
            pytest.skip(f"installing ONNX Runtime {OLDEST} needs micromamba")
        channel = ("--override-channels", "--channel", "conda-forge")
        packages = (f"onnxruntime-cpp={OLDEST}=*cpu", "python=3.11", "pip")
        call("micromamba", "create", "--yes", "--prefix", prefix, *channel, *packages)
        wheels = (f"onnxruntime=={OLDEST}", "numpy<2")
        call(prefix / "bin/python", "-m", "pip", "install", "--no-deps", *wheels)
    return prefix


@pytest.fixture(params=["oldest", "newest"])
def library(request):
    """The environment that makes the program load that library, and its version."""
    if request.param == "newest":
        return {}, onnxruntime.__version__
    return {"ONNXPRESS_ORT": request.getfixturevalue("oldest") / "lib"}, OLDEST


@pytest.fixture
def out(tmp_path):
    """pytest keeps old temporary folders, and those of real models are large."""
    yield tmp_path / "out"
    shutil.rmtree(tmp_path / "out", ignore_errors=True)


def run_on_oldest(prefix, path, batches):
    jobs = []
    for index, inputs in enumerate(batches):
        jobs.append([str(path), f"{path}.in{index}.npz", f"{path}.out{index}.npz"])
        np.savez(jobs[-1][1], **inputs)
    script = ROOT / "tests/release/run_files.py"
    assert call(prefix / "bin/python", "-I", script, input=json.dumps(jobs)).strip() == OLDEST
    return [dict(np.load(outputs)) for _, _, outputs in jobs]


def assert_both_runtimes_agree(prefix, folder, batches, real_part):
    """Gives the real parts of fp32's outputs on the oldest."""

    def real(results):
        pairs = zip(batches, results, strict=True)
        return [array[real_part(ins, array)] for ins, outs in pairs for array in outs.values()]

    old, new = {}, {}
    for file in (FP32, INT8):
        old[file] = real(run_on_oldest(prefix, folder / file, batches))
        session = graphs.session(folder / file)
        new[file] = real([graphs.run(session, inputs) for inputs in batches])
    assert distance(old[FP32], new[FP32]) < tiny.TOLERANCE
    # Float noise flips some roundings of activations, so int8 cannot be the same to the last bit.
    # The version must matter less than quantising does, and cost no accuracy.
    cost_of_quantising = distance(new[INT8], new[FP32])
    assert distance(old[INT8], new[INT8]) < cost_of_quantising
    assert distance(old[INT8], new[FP32]) < 1.25 * cost_of_quantising
    return old[FP32]


@pytest.mark.parametrize("name", [*EACH_FAMILY_WITH_EACH_TASK, "sentence-mean"])
def test_tiny_files_agree(onnxpress, checkpoint, oldest, out, name):
    onnxpress("convert", checkpoint(name), "-o", out, *task_option(name))
    batches = tiny.batches(name).values()

    def real_part(inputs, array):
        return graphs.real_part(name, inputs, array)

    actual = assert_both_runtimes_agree(oldest, out, [b.inputs for b in batches], real_part)
    expected = [a[real_part(b.inputs, a)] for b in batches for a in b.outputs.values()]
    assert distance(actual, expected) < tiny.TOLERANCE


def encoded(tokenizer, texts):
    rows = tokenizer.encode_batch(texts)
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {name: np.array([getattr(row, field) for row in rows]) for name, field in fields.items()}


@pytest.mark.parametrize("model", [SST2, MINILM])
def test_real_files_agree(onnxpress, hub_model, oldest, out, model):
    onnxpress("convert", hub_model(model), "-o", out)
    tokenizer = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.enable_padding()
    batches = [encoded(tokenizer, texts) for texts in (TEXTS, *([text] for text in TEXTS))]

    def real_part(inputs, array):
        return inputs["attention_mask"] != 0 if array.ndim == 3 else ...

    assert_both_runtimes_agree(oldest, out, batches, real_part)


def convert_and_bench(onnxpress, library, model, out, *options):
    env, version = library
    onnxpress("convert", model, "-o", out, *options, env=env)
    for entry in map(graphs.entries(out).get, (FP32, INT8)):
        assert (entry["status"], entry["verification"]["onnxruntime"]) == ("verified", version)
    report = json.loads(onnxpress("bench", out, "--runs", 2, "--profile", "--json", env=env).stdout)
    assert (len(report["files"]), report["onnxruntime"]) == (2, version)
    assert all(file["median_milliseconds"] > 0 and file["operators"] for file in report["files"])


def answers(onnxpress, library, folder, inputs):
    data = folder.parent / "inputs.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in inputs))
    lines = onnxpress("run", folder, "--json", "--data", data, env=library[0]).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("name", dict.fromkeys(EACH_FAMILY + EACH_TASK))
def test_the_program_works_on_tiny_models(onnxpress, checkpoint, library, out, name):
    convert_and_bench(onnxpress, library, checkpoint(name), out, *task_option(name))


@pytest.mark.parametrize("model", [SST2, MINILM])
def test_the_program_works_on_real_models(onnxpress, hub_model, library, out, model):
    convert_and_bench(onnxpress, library, hub_model(model), out)
    actual = answers(onnxpress, library, out, RECORDED[model]["inputs"])
    assert actual == tiny.close(RECORDED[model]["outputs"])
