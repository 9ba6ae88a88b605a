"""The same weights give the same graphs however they were saved, and other files a clear error."""

import json
import zipfile

import numpy as np
import pytest

import graphs
import tiny
import torch_files
from torch_files import Call, Storage, named, row_strides, state_dict, view

NAME = "bert-text-classification"
BIN = "pytorch_model.bin"
FORMATS = [torch_files.save_zip, torch_files.save_legacy]


@pytest.fixture
def source(tmp_path):
    """A checkpoint that still lacks its weights."""
    folder = tiny.write(NAME, tmp_path / "source")
    (folder / "model.safetensors").unlink()
    return folder


@pytest.fixture
def check_same(onnxpress, converted, tmp_path):
    def check(source, name=NAME, options=("--quick",)):
        onnxpress("convert", source, "-o", tmp_path / "out", *options)
        ours, expected = (graphs.contents(f / "onnx") for f in (tmp_path / "out", converted(name)))
        assert len(ours) == 2
        assert ours == expected
        return tmp_path / "out"

    return check


@pytest.fixture
def refused(onnxpress, tmp_path):
    def convert(source):
        message = onnxpress("convert", source, "-o", tmp_path / "out", "--quick", status=1).stderr
        assert len(message.splitlines()) <= 2
        assert not (tmp_path / "out").exists()
        return message

    return convert


@pytest.mark.parametrize("save", [*FORMATS, torch_files.save_zip64])
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_each_container_and_protocol(check_same, source, save, protocol):
    save(source / BIN, state_dict(tiny.weights(NAME)), protocol)
    check_same(source)


def transposed(array):
    return view(Storage(array.T.ravel()), 0, array.shape, row_strides(array.T.shape)[::-1])


def sliced(array):
    """Every third element along each axis of a larger array, from the second on."""
    larger = np.full([3 * size + 1 for size in array.shape], np.nan, np.float32)
    larger[(slice(1, None, 3),) * array.ndim] = array
    strides = row_strides(larger.shape)
    return view(Storage(larger.ravel()), sum(strides), array.shape, [3 * s for s in strides])


def doubled(array):
    return torch_files.tensor(array.astype(np.float64))


@pytest.mark.parametrize("save", FORMATS)
@pytest.mark.parametrize("make", [transposed, sliced, doubled, torch_files.parameter])
def test_views_and_parameters(check_same, source, save, make):
    save(source / BIN, state_dict(tiny.weights(NAME), make))
    check_same(source)


@pytest.mark.parametrize("save", FORMATS)
def test_one_flat_storage_and_an_expanded_buffer(check_same, source, save):
    weights = tiny.weights(NAME)
    flat = Storage(np.concatenate([array.ravel() for array in weights.values()]))
    state, offset = {}, 0
    for name, array in weights.items():
        state[name] = view(flat, offset, array.shape, row_strides(array.shape))
        offset += array.size
    state["bert.embeddings.position_ids"] = view(Storage(np.arange(96)), 0, (1, 96), (0, 1))
    save(source / BIN, state)
    check_same(source)


@pytest.mark.parametrize("save", FORMATS)
@pytest.mark.parametrize("name", ["bert-fp16", "bert-bf16"])
def test_half_precision(check_same, tmp_path, save, name):
    def narrowed(array):
        storage, data = tiny.stored(array, tiny.CASES[name].storage)
        items = np.frombuffer(data, "<f2" if storage == "F16" else "<u2")
        return torch_files.tensor(items.reshape(array.shape))

    source = tiny.write(name, tmp_path / "source")
    (source / "model.safetensors").unlink()
    save(source / BIN, state_dict(tiny.weights(name), narrowed))
    check_same(source, name)


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod."])
def test_a_wrapper_prefix(check_same, source, prefix):
    torch_files.save_zip(source / BIN, state_dict(tiny.weights(NAME), prefix=prefix))
    check_same(source)
    renamed = {prefix + name: array for name, array in tiny.weights(NAME).items()}
    tiny.write_safetensors(source / "model.safetensors", renamed)
    check_same(source)


@pytest.mark.parametrize("key", ["state_dict", "model_state_dict", "net"])
def test_a_state_dict_under_a_key(check_same, source, key):
    one = torch_files.tensor(np.ones(1, np.float32))
    optimizer = {"state": {0: {"step": one}}, "param_groups": [{"betas": (0.9, 0.99), "lr": 1e-5}]}
    saved = {
        "loss": one,
        "seed": 2**70,
        "optimizer": optimizer,
        key: state_dict(tiny.weights(NAME)),
    }
    torch_files.save_zip(source / BIN, saved)
    check_same(source)


def test_shards(check_same, source):
    weights, files = list(tiny.weights(NAME).items()), {}
    for index, save in enumerate(FORMATS):
        name, part = f"pytorch_model-0000{index + 1}-of-00002.bin", dict(weights[index::2])
        save(source / name, state_dict(part))
        files |= dict.fromkeys(part, name)
    tiny.write_files(source, {f"{BIN}.index.json": {"weight_map": files}})
    check_same(source)


def test_a_trainer_checkpoint_prefers_safetensors_and_reads_nothing_else(check_same, tmp_path):
    source = tiny.write(NAME, tmp_path / "checkpoint-500")
    clutter = [BIN, "optimizer.pt", "scheduler.pt", "rng_state.pth", "training_args.bin"]
    tiny.write_files(source, dict.fromkeys([*clutter, "trainer_state.json"], "unreadable"))
    out = check_same(source)
    assert not set(clutter) & set(graphs.contents(out))


def test_a_dense_module(check_same, tmp_path):
    from safetensors.numpy import load_file

    source = tiny.write("sentence-cls-dense", tmp_path / "source")
    stored = source / "2_Dense/model.safetensors"
    torch_files.save_legacy(stored.with_name(BIN), state_dict(load_file(stored)))
    stored.unlink()
    check_same(source, "sentence-cls-dense")


@pytest.mark.parametrize("root_files", [{}, {"config.json": {"__version__": "0.3.9"}}])
def test_an_encoder_in_a_subfolder(onnxpress, check_same, converted, tmp_path, root_files):
    source = tiny.write("sentence-mean", tmp_path / "source")
    modules = json.loads((source / "modules.json").read_text())
    modules[0]["path"] = "0_Transformer"
    (source / "modules.json").unlink()
    (source / "0_Transformer").mkdir()
    for path in [path for path in source.iterdir() if path.is_file()]:
        path.rename(source / "0_Transformer" / path.name)
    tiny.write_files(source, {"modules.json": modules, **root_files})
    out = check_same(source, "sentence-mean", options=("--no-calibrate",))
    text = "the cat " * 50  # Longer than sentence_bert_config.json allows.
    ours, expected = (
        onnxpress("run", f, text, "--json") for f in (out, converted("sentence-mean"))
    )
    assert ours.stdout == expected.stdout
    assert "in place" in onnxpress("convert", source, "-o", source, status=1).stderr


@pytest.mark.parametrize("files", [{}, {"config.json": tiny.CASES[NAME].config}])
def test_a_trainer_output_folder(refused, tmp_path, files):
    tiny.write_files(tmp_path / "runs", files)
    for name in ("checkpoint-500", "checkpoint-1000", "logs"):
        (tmp_path / "runs" / name).mkdir()
    message = refused(tmp_path / "runs")
    assert "checkpoints: checkpoint-1000, checkpoint-500\n" in message
    assert f"such as {tmp_path}/runs/checkpoint-1000" in message


@pytest.mark.parametrize(
    ("file", "kind"), [("tf_model.h5", "TensorFlow"), ("flax_model.msgpack", "Flax")]
)
def test_another_framework(refused, source, file, kind):
    (source / file).write_text("weights")
    assert f"only {kind} weights ({file})" in refused(source)


@pytest.mark.parametrize("save", FORMATS)
@pytest.mark.parametrize("protocol", [2, 4])
def test_other_globals_are_refused_by_name(refused, source, tmp_path, save, protocol):
    state = state_dict(tiny.weights(NAME))
    save(source / BIN, {"model": state, "args": Call(named("trainer", "Options"))}, protocol)
    assert "refers to trainer.Options" in refused(source)
    save(source / BIN, {**state, "log": Call(open, str(tmp_path / "log"), "w")}, protocol)
    assert "io.open" in refused(source)
    assert not (tmp_path / "log").exists()
    save(source / BIN, named("modeling", "BertModel")(), protocol)
    assert "a whole pickled modeling.BertModel" in refused(source)


@pytest.mark.parametrize("save", FORMATS)
@pytest.mark.parametrize("kept", [0, 40, 2000, 100_000, -1])
def test_a_truncated_file(refused, source, save, kept):
    save(source / BIN, state_dict(tiny.weights(NAME)))
    (source / BIN).write_bytes((source / BIN).read_bytes()[:kept])
    assert f"{BIN} is truncated" in refused(source)


def test_files_that_are_something_else(refused, source):
    path, state = source / BIN, state_dict(tiny.weights(NAME))
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "is a Git LFS pointer" in refused(source)
    path.write_text("<!DOCTYPE html><title>Sign in to go on</title>")
    assert "is not a file that torch.save wrote" in refused(source)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model/config.json", "{}")
    assert "not one that torch.save wrote" in refused(source)
    torch_files.save_zip(path, state, compression=zipfile.ZIP_DEFLATED)
    assert "is compressed" in refused(source)
    torch_files.save_zip(path, {"teacher": state, "student": state})
    assert "several state dicts" in refused(source)
    torch_files.save_zip(path, list(state.values()))
    assert "holds no named weights" in refused(source)


@pytest.mark.parametrize(("offset", "stride"), [(1, 1), (0, 2), (2, -1), (-1, 1), (0, 2**62)])
def test_a_view_outside_its_storage(refused, source, offset, stride):
    state = state_dict(tiny.weights(NAME))
    state["classifier.bias"] = view(Storage(np.zeros(3, np.float32)), offset, [3], [stride])
    torch_files.save_zip(source / BIN, state)
    assert "classifier.bias does not fit its storage" in refused(source)
