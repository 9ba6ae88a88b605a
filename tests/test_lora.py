"""LoRA adapters convert with no flags, and give PEFT's outputs."""

import json
import os
import shutil

import numpy as np
import pytest

import adapters
import graphs
import tiny
import torch_files
from hub_server import Hub
from test_hub import User

QUERY = "base_model.model.bert.encoder.layer.0.attention.self.query"


@pytest.fixture
def adapter(checkpoint, tmp_path):
    def write(name="sequences", base=None, **changes):
        base = checkpoint(adapters.CASES[name].base) if base is None else base
        return adapters.write(name, tmp_path / "adapter", base, **changes)

    return write


@pytest.fixture
def convert(onnxpress, tmp_path):
    def run(source, *options, out="out"):
        onnxpress("convert", source, "-o", tmp_path / out, "--quick", *options)
        return tmp_path / out

    return run


@pytest.fixture
def refused(onnxpress, tmp_path):
    def run(source):
        out, env = tmp_path / "out", {"HF_HUB_OFFLINE": 1}
        message = onnxpress("convert", source, "-o", out, "--quick", status=1, env=env).stderr
        assert not out.exists()
        return message

    return run


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def check_outputs(name, folder):
    inputs, expected = adapters.inputs(name), adapters.outputs(name)
    actual = graphs.run(folder / graphs.FP32, inputs)
    assert actual.keys() == expected.keys()
    for key, values in expected.items():
        assert tiny.relative_error(actual[key], values, inputs["attention_mask"]) < tiny.TOLERANCE


@pytest.mark.parametrize("name", adapters.CASES)
def test_outputs_are_those_of_peft(adapter, convert, name):
    case, out = adapters.CASES[name], convert(adapter(name))
    check_outputs(name, out)
    assert config_of(out)["architectures"] == [case.architecture]
    assert len(config_of(out).get("id2label", ())) == case.labels


def test_it_is_verified_and_runs_with_the_tokenizer_of_its_base(
    onnxpress, adapter, checkpoint, tmp_path
):
    source, base, out = adapter(), checkpoint(adapters.BARE), tmp_path / "out"
    tiny.write_files(source, {"special_tokens_map.json": {"cls_token": "<unused>"}})
    onnxpress("convert", source, "-o", out, "-p", "fp32")
    assert (out / "tokenizer.json").read_bytes() == (base / "tokenizer.json").read_bytes()
    assert "<unused>" not in str(graphs.contents(out).get("special_tokens_map.json"))
    assert "LABEL_" in onnxpress("run", out, "the cat").stdout
    assert (
        onnxpress("tokenize", source, "a cat").stdout == onnxpress("tokenize", base, "a cat").stdout
    )
    assert "in place" in onnxpress("convert", source, "-o", source, status=1).stderr


def test_its_own_tokenizer_and_label_names_win(adapter, convert, checkpoint):
    source, labels = adapter(), tiny.labels("a", "b", "c", "d")
    own = {**labels, "problem_type": "multi_label_classification"}
    vocabulary = (checkpoint(adapters.BARE) / "tokenizer.json").read_text() + "\n\n"
    tiny.write_files(source, {"config.json": own, "tokenizer.json": vocabulary})
    out = convert(source)
    assert (out / "tokenizer.json").read_text() == vocabulary
    assert own.items() <= config_of(out).items()
    check_outputs("sequences", out)


def test_names_for_another_head_are_dropped(adapter, convert):
    source = adapter("new-head")
    tiny.write_files(source, {"config.json": tiny.labels("a", "b")})
    assert list(config_of(convert(source))["label2id"]) == [f"LABEL_{i}" for i in range(5)]


@pytest.mark.parametrize("name", ["sequences", "questions", "distilbert"])
def test_the_head_tells_the_task(adapter, convert, name):
    check_outputs(name, convert(adapter(name, config={"task_type": None})))


def test_a_base_that_names_no_class(adapter, convert, tmp_path):
    base = tiny.write("distilbert-masked-lm", tmp_path / "base", {"architectures": tiny.ABSENT})
    out = convert(adapter("distilbert", base))
    assert config_of(out)["architectures"] == ["DistilBertForSequenceClassification"]


def test_a_bin_file_and_any_number_of_threads_give_the_same_graphs(adapter, convert):
    source = adapter("embeddings")
    expected = graphs.contents(convert(source, "--threads", "1", out="first") / "onnx")
    (source / "adapter_model.safetensors").unlink()
    tensors = adapters.seeded(adapters.record("embeddings")["shapes"])
    torch_files.save_zip(source / "adapter_model.bin", torch_files.state_dict(tensors))
    assert graphs.contents(convert(source, "--threads", "3") / "onnx") == expected


def test_a_base_relative_to_the_adapter(adapter, convert, tmp_path):
    tiny.write(adapters.BARE, tmp_path / "the-base")
    check_outputs("sequences", convert(adapter(base="../the-base")))


def test_both_on_the_hub(onnxpress, adapter, checkpoint, tmp_path):
    files = graphs.contents(adapter(base="acme/base", config={"revision": "v2"}))
    with Hub() as hub:
        hub.publish("acme/base", graphs.contents(checkpoint("distilbert-masked-lm")))
        hub.publish("acme/base", graphs.contents(checkpoint(adapters.BARE)), "v2")
        hub.publish("acme/adapter", files)
        user = User(onnxpress, tmp_path, hub.url)
        user.convert("acme/adapter")
        check_outputs("sequences", user.output)
        user.convert("acme/adapter", HF_HUB_OFFLINE=1)
    assert (user.output / "tokenizer.json").is_file()


def test_an_adapter_from_the_hub_cannot_name_a_local_folder(onnxpress, adapter, tmp_path):
    private = tiny.write(adapters.BARE, tmp_path / "private")
    with Hub() as hub:
        user = User(onnxpress, tmp_path, hub.url)
        for base in (private, "private", f"../{tmp_path.name}/private"):
            hub.publish("acme/adapter", graphs.contents(adapter(base=base)))
            result = onnxpress(
                *user.arguments("acme/adapter"), env=user.env, cwd=tmp_path, status=1
            )
            assert "whose base cannot be found" in result.stderr


def test_the_fingerprint_covers_both(adapter, convert, tmp_path):
    base = tiny.write(adapters.BARE, tmp_path / "base")
    source = adapter(base=base)

    def fingerprint():
        return graphs.report(convert(source))["source"]["fingerprint"]

    seen = [fingerprint()]
    assert fingerprint() == seen[0]
    settings = source / "adapter_config.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "lora_alpha": 7}))
    seen.append(fingerprint())
    for path in (source / "adapter_model.safetensors", base / "model.safetensors"):
        os.utime(path, (1, 1))
        seen.append(fingerprint())
    assert len(set(seen)) == 4


def test_settings_left_beside_a_merged_model_are_ignored(adapter, convert, converted, tmp_path):
    source = tiny.write("bert-text-classification", tmp_path / "merged")
    shutil.copy(adapter() / "adapter_config.json", source)
    expected = converted("bert-text-classification")
    assert graphs.contents(convert(source) / "onnx") == graphs.contents(expected / "onnx")


@pytest.mark.parametrize(
    ("config", "part"),
    [
        ({"peft_type": "IA3"}, "peft_type is IA3"),
        ({"use_dora": True}, "use_dora is set"),
        ({"layer_replication": [[0, 2], [1, 2]]}, "layer_replication is set"),
        ({"trainable_token_indices": [3]}, "trainable_token_indices is set"),
        ({"use_next_years_variant": True}, "use_next_years_variant is set"),
        ({"init_lora_weights": "pissa_niter_4"}, "init_lora_weights is pissa_niter_4"),
        ({"task_type": "CAUSAL_LM"}, "task_type is CAUSAL_LM"),
        ({"r": 8}, "has the rank 4, but adapter_config.json gives it r 8"),
        ({"alpha_pattern": {"(": 1}}, "regular expression"),
        ({"base_model_name_or_path": None}, "does not name its base"),
        (
            {"base_model_name_or_path": "/content/gone"},
            "base cannot be found: there is no folder /content/gone",
        ),
    ],
)
def test_settings_that_are_refused(adapter, refused, config, part):
    assert part in refused(adapter(config=config))


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({f"{QUERY}.lora_B.weight": None}, "query.lora_A.weight, which is not one of a pair"),
        ({f"{QUERY}.lora_magnitude_vector": np.ones(64, np.float32)}, "lora_magnitude_vector"),
        ({f"{QUERY}.lora_A.weight": np.ones((4, 32), np.float32)}, "does not fit the base's"),
        (
            {f"{QUERY}.lora_A.weight": np.full((4, 64), np.nan, np.float32)},
            "lora_A.weight holds NaN",
        ),
        (
            {f"base_model.model.classifier.{n}": None for n in ("weight", "bias")},
            "classifier.weight",
        ),
    ],
)
def test_tensors_that_are_refused(adapter, refused, changes, part):
    def edit(tensors):
        for name, array in changes.items():
            tensors[name] = array
            if array is None:
                del tensors[name]

    assert part in refused(adapter(edit=edit))


def test_the_wrong_base(adapter, refused, checkpoint):
    assert "bert.pooler.dense.weight" in refused(adapter(base=checkpoint(adapters.MASKED)))
    assert "neither it nor its base holds" in refused(
        adapter(base=checkpoint("distilbert-masked-lm"))
    )
    source = adapter(base=".")
    assert "is itself an adapter" in refused(adapter(base=source))
    (source / "adapter_model.safetensors").unlink()
    assert "has no adapter_model.safetensors" in refused(source)


@pytest.mark.parametrize("name", ["bert-lora", "roberta-lora"])
def test_settings_as_people_have_them(adapter, convert, shared, name):
    """They differ from the recorded case in rank and scale, which padding and scaling undo."""
    settings = json.loads((shared / "data/side-files" / name / "adapter_config.json").read_text())
    del settings["base_model_name_or_path"]
    recorded = adapters.record("sequences")["config"]
    extra = settings["r"] - recorded["r"]
    factor = (recorded["lora_alpha"] / recorded["r"]) / (settings["lora_alpha"] / settings["r"])

    def edit(tensors):
        for key, array in tensors.items():
            if "lora_A" in key:
                tensors[key] = np.pad(array, [(0, extra), (0, 0)]) * np.float32(factor)
            elif "lora_B" in key:
                tensors[key] = np.pad(array, [(0, 0), (0, extra)])

    check_outputs("sequences", convert(adapter(config=settings, edit=edit)))
