"""Bad input gets one clear message, status 1 and no output. test_hub.py has the network's share."""

import json
import resource
import shutil
import struct
import subprocess

import numpy as np
import pytest

import graphs
import tiny

pytestmark = pytest.mark.every_case

NAME = "bert-text-classification"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 267832558\n"


@pytest.fixture
def source(tmp_path):
    return tiny.write(NAME, tmp_path / "source")


@pytest.fixture
def refused(onnxpress, tmp_path):
    """refused(source, *options) converts, checks the form of the failure, and gives its text."""

    def convert(source, *options, **settings):
        out = tmp_path / "new/out"
        result = onnxpress("convert", source, "-o", out, *options, status=1, **settings)
        assert result.stdout == ""
        assert result.stderr.startswith("onnxpress: ")
        assert len(result.stderr.splitlines()) <= 2
        assert not out.parent.exists()
        return result.stderr

    return convert


def test_a_missing_folder_or_file(refused, source, tmp_path):
    assert "there is no folder" in refused(tmp_path / "nowhere")
    assert "is a file, not a checkpoint" in refused(source / "model.safetensors")
    (source / "model.safetensors").unlink()
    assert "has no model.safetensors" in refused(source)
    (source / "config.json").unlink()
    assert "has no config.json" in refused(source)


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("options", [(), ("--quick",)])
def test_a_git_lfs_pointer(refused, source, file, options):
    (source / file).write_text(LFS_POINTER)
    message = refused(source, *options)
    assert f"{file} is a Git LFS pointer" in message
    assert "git lfs pull" in message


@pytest.mark.parametrize("kept", [0, 5, 8, 100, 10_000, -1])
def test_a_truncated_file(refused, source, kept):
    path = source / "model.safetensors"
    path.write_bytes(path.read_bytes()[:kept])
    assert "model.safetensors is truncated" in refused(source)


def test_another_kind_of_file_as_weights(refused, source):
    (source / "model.safetensors").write_text("<!DOCTYPE html><title>Sign in</title>")
    assert "is not a safetensors file" in refused(source)


@pytest.mark.parametrize(
    "change",
    [
        {"shape": [2**40, 2**40]},
        {"shape": [-3]},
        {"shape": [1] * 9},
        {"shape": "wide"},
        {"data_offsets": [12, 0]},
        {"data_offsets": [0]},
        {"dtype": "F8_E4M3"},
        {"dtype": None},
    ],
    ids=str,
)
def test_a_damaged_header_names_the_tensor(refused, source, change):
    path = source / "model.safetensors"
    data = path.read_bytes()
    (length,) = struct.unpack("<Q", data[:8])
    header = json.loads(data[8 : 8 + length])
    header["classifier.bias"].update(change)
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data[8 + length :])
    assert "classifier.bias" in refused(source)


@pytest.mark.parametrize(
    ("config", "part"),
    [
        ({"hidden_size": 32}, "word_embeddings.weight has the shape"),
        ({"intermediate_size": 100}, "[128, 64], but config.json implies [100, 64]"),
        (tiny.labels("no", "yes"), "classifier.weight has the shape [3, 64]"),
        ({"num_hidden_layers": 1024}, "lacks weights that config.json calls for"),
        ({"num_hidden_layers": 1}, "has the weight bert.encoder.layer.1."),
        ({"num_attention_heads": 5}, "does not divide"),
        ({"num_attention_heads": 0}, "num_attention_heads is 0"),
        ({"vocab_size": 10**31}, "vocab_size"),
        ({"hidden_size": "64"}, 'hidden_size should be a whole number, not "64"'),
        ({"layer_norm_eps": float("nan")}, "layer_norm_eps"),
        ({"model_type": "llama"}, '"llama" model, an architecture that is not supported'),
        ({"hidden_act": "prelu"}, 'hidden_act is "prelu"'),
        ({"position_embedding_type": "alibi"}, 'position_embedding_type is "alibi"'),
        ({"is_decoder": True}, "is_decoder is true"),
        ({"pruned_heads": {"0": [1]}}, "pruned_heads"),
        ({"quantization_config": {"load_in_8bit": True}}, "quantization_config"),
    ],
    ids=str,
)
def test_a_config_that_is_wrong_or_unsupported(refused, tmp_path, config, part):
    assert part in refused(tiny.write(NAME, tmp_path / "source", config=config))


@pytest.mark.parametrize("text", ["", "[]", '{"model_type": "bert",', "\0\1\2"])
def test_a_config_that_is_no_config(refused, source, text):
    (source / "config.json").write_text(text)
    assert "config.json" in refused(source)


@pytest.mark.parametrize("storage", ["F32", "F16", "BF16"])
@pytest.mark.parametrize(
    ("weight", "value"),
    [
        ("bert.encoder.layer.1.attention.self.key.weight", np.nan),
        ("bert.embeddings.word_embeddings.weight", np.inf),
        ("classifier.bias", np.nan),
    ],
)
def test_weights_that_are_not_finite(refused, tmp_path, storage, weight, value):
    def spoil(tensors):
        tensors[weight].flat[-1] = value

    source = tiny.write(NAME, tmp_path / "source", edit=spoil, storage=storage)
    assert f"{weight} holds NaN or infinite values" in refused(source, "--quick", "-p", "int8")


def test_integer_weights(refused, tmp_path):
    def quantize(tensors):
        tensors["classifier.weight"] = tensors["classifier.weight"].astype(np.int8)

    source = tiny.write(NAME, tmp_path / "source", edit=quantize)
    assert "classifier.weight is int8, not floating point" in refused(source)


def test_a_missing_head(refused, checkpoint):
    message = refused(checkpoint("bert-masked-lm"), "--task", "token-classification")
    assert "no weights for a token-classification head" in message
    assert "(classifier.weight, classifier.bias)" in message
    assert "It holds a masked-language model. Try --task fill-mask or" in message
    message = refused(checkpoint(NAME), "--task", "question-answering")
    assert "qa_outputs.weight" in message
    assert "Try --task text-classification" in message


def test_a_custom_head_is_never_dropped_silently(onnxpress, refused, tmp_path):
    def add_crf(tensors):
        tensors["crf.transitions"] = np.ones((5, 5), np.float32)

    source = tiny.write("bert-token-classification", tmp_path / "source", edit=add_crf)
    assert "crf.transitions" in refused(source)
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick", "--task", "feature-extraction")


def test_a_tokenizer_with_more_ids_than_embeddings(refused, tmp_path):
    def shrink(tensors):
        key = "bert.embeddings.word_embeddings.weight"
        tensors[key] = tensors[key][:40]

    source = tiny.write(NAME, tmp_path / "source", config={"vocab_size": 40}, edit=shrink)
    assert "the model has only 40 embeddings" in refused(source)


def test_no_onnx_runtime(refused, source, tmp_path):
    assert "ONNXPRESS_ORT" in refused(source, env={"ONNXPRESS_ORT": tmp_path / "none.so"})


def test_no_onnx_runtime_anywhere(onnxpress, source, tmp_path):
    alone = tmp_path / "a/b/onnxpress"
    alone.parent.mkdir(parents=True)
    shutil.copy(onnxpress.path, alone)
    command = [alone, "convert", source, "-o", tmp_path / "out"]
    env = {"HOME": str(tmp_path), "PATH": ""}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        pytest.skip("ONNX Runtime is installed system-wide")
    assert result.returncode == 1
    assert "pip install" in result.stderr
    assert "--quick" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_full_disk(onnxpress, source, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=200k none "$0" && eval "$1"']
    if (
        not shutil.which("unshare")
        or subprocess.run([*mounted, disk, "true"], check=False).returncode
    ):
        pytest.skip("a small file system cannot be mounted here")
    script = '"$2" convert "$3" -o "$0/out" --quick; echo $?; ls -A "$0"'
    command = [*mounted, disk, script, onnxpress.path, source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "the disk is full" in result.stderr
    assert result.stdout == "1\n"


def test_a_failed_write_leaves_earlier_results_whole(onnxpress, source, tmp_path):
    out = tmp_path / "out"
    onnxpress("convert", source, "-o", out, "--quick")
    before = graphs.contents(out)
    result = subprocess.run(
        [onnxpress.path, "convert", source, "-o", out, "--quick"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "cannot write" in result.stderr
    assert graphs.contents(out) == before


def test_control_characters_in_a_config_stay_text(refused, tmp_path):
    source = tiny.write(NAME, tmp_path / "source", config={"model_type": "a\x1b[2J\nb"})
    assert '"a\\x1b[2J\\x0ab"' in refused(source)


@pytest.mark.parametrize(
    ("name", "config", "part"),
    [
        ("modernbert-fill-mask", {"rope_scaling": {"rope_type": "yarn"}}, "rope_scaling"),
        (
            "modernbert-fill-mask",
            {"rope_parameters": {"full_attention": {"rope_type": "yarn"}}},
            'rope_parameters.full_attention.rope_type is "yarn"',
        ),
        ("modernbert-fill-mask", {"layer_types": ["full_attention"]}, "layer_types"),
        ("modernbert-text-classification", {"classifier_pooling": "max"}, "classifier_pooling"),
        ("electra-multiple-choice", {"summary_type": "mean"}, 'summary_type is "mean"'),
        ("mobilebert-fill-mask", {"normalization_type": "batch"}, "normalization_type"),
        ("deberta-v2-fill-mask", {"position_buckets": 2}, "position_buckets"),
        ("deberta-v2-fill-mask", {"conv_kernel_size": 4}, "conv_kernel_size"),
        ("deberta-v2-fill-mask", {"attention_head_size": 8}, "attention_head_size"),
        ("roberta-fill-mask", {"pad_token_id": 500}, "pad_token_id"),
        ("mpnet-fill-mask", {"relative_attention_num_buckets": 8}, "num_buckets"),
        ("albert-fill-mask", {"num_hidden_layers": 2**31 - 1}, "layers"),
        ("bert-fill-mask", {"architectures": ["BertWithCrf"]}, "class BertWithCrf"),
    ],
    ids=str,
)
def test_a_familys_switch_that_is_not_implemented(refused, tmp_path, name, config, part):
    assert part in refused(tiny.write(name, tmp_path / "source", config=config))


@pytest.mark.parametrize("family", sorted({case.family.model_type for case in tiny.CASES.values()}))
def test_no_size_in_a_config_can_crash_or_hang(onnxpress, tmp_path, family):
    name = f"{family}-text-classification"
    source, config = tiny.write(name, tmp_path), tiny.CASES[name].config
    for key in (key for key, value in config.items() if type(value) is int):
        for size in (-1, 2**31 - 1):
            (source / "config.json").write_text(json.dumps({**config, key: size}))
            command = [onnxpress.path, "inspect", source]
            result = subprocess.run(
                command, capture_output=True, text=True, timeout=60, check=False
            )
            assert result.returncode == 0 or result.stderr.startswith("onnxpress: "), (key, size)
            assert result.returncode in (0, 1), (key, size)


def test_pooling_that_leaves_the_prompt_out(refused, tmp_path):
    source = tiny.write("sentence-mean", tmp_path / "source")
    tiny.write_files(source / "1_Pooling", {"config.json": {"include_prompt": False}})
    assert "include_prompt is false" in refused(source)
