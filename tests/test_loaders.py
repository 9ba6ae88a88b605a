"""What other libraries need in the converted folder. tests/ecosystem/ runs those libraries."""

import hashlib
import json
import shutil

import pytest

import graphs
import quirks
import tiny
from graphs import FP32, INT8
from quirks import NO_LIMIT, SETTINGS, edit, read
from tiny import ABSENT, POSITIONS, SENTENCE_LENGTH

SENTENCES, BERT = "sentence-mean", "bert-text-classification"


@pytest.fixture
def convert(onnxpress, tmp_path):
    def run(source, *options, out=tmp_path / "out"):
        run.stderr = onnxpress("convert", source, "-o", out, "--quick", *options).stderr
        return out

    return run


@pytest.fixture
def sentences(tmp_path):
    return tiny.write(SENTENCES, tmp_path / "source")


# name: (case, what its tokenizer's settings are given, what must change in the converted folder)
LENGTHS = {
    "sentences": (SENTENCES, {}, {"model_max_length": SENTENCE_LENGTH}),
    "sentences above the tokenizer": (
        SENTENCES,
        {"model_max_length": 20, "max_length": 10},
        {"model_max_length": SENTENCE_LENGTH, "max_length": SENTENCE_LENGTH},
    ),
    "left from training": (BERT, {"max_length": 16}, {"max_length": POSITIONS}),
    "old key": (BERT, {"model_max_length": ABSENT, "max_len": 50}, {"model_max_length": 50}),
    "none, with two unused positions": (
        "roberta-text-classification",
        {"model_max_length": NO_LIMIT},
        {"model_max_length": POSITIONS},
    ),
    "none, with relative positions": (
        "deberta-v2-text-classification",
        {"model_max_length": NO_LIMIT},
        {"model_max_length": 1e30, "max_length": POSITIONS},
    ),
}


@pytest.mark.parametrize("name", LENGTHS)
def test_the_tokenizer_states_the_models_length(convert, tmp_path, name):
    case, given, changed = LENGTHS[name]
    source = tiny.write(case, tmp_path / "source")
    edit(source / SETTINGS, **given)
    assert read(convert(source) / SETTINGS) == {**read(source / SETTINGS), **changed}


@pytest.mark.parametrize("quirk", [quirks.older_name, quirks.length_in_arguments])
def test_other_places_for_the_length(onnxpress, convert, converted, sentences, quirk):
    quirk(sentences)
    out = convert(sentences)
    assert read(out / SETTINGS)["model_max_length"] == SENTENCE_LENGTH
    assert {path.name for path in sentences.glob("sentence_*")} <= set(graphs.contents(out))
    (out / SETTINGS).write_bytes((sentences / SETTINGS).read_bytes())
    ours, expected = (
        onnxpress("run", folder, "the cat " * 50, "--json", "-p", "fp32").stdout
        for folder in (out, converted(SENTENCES))
    )
    assert ours == expected


@pytest.mark.parametrize(
    ("case", "pad"),
    [
        (BERT, {"pad_token": "[PAD]"}),
        ("distilbert-text-classification", {"pad_token": "[PAD]"}),  # Only a vocab.txt.
        ("roberta-text-classification", {}),  # Its vocabulary lacks RoBERTa's <pad>.
    ],
)
def test_missing_settings_are_made(convert, tmp_path, case, pad):
    source = tiny.write(case, tmp_path / "source")
    quirks.no_settings(source)
    assert read(convert(source) / SETTINGS) == {"model_max_length": POSITIONS, **pad}


def test_a_config_gets_its_type(convert, tmp_path):
    source = tiny.write(BERT, tmp_path / "source")
    config = read(source / "config.json")
    quirks.no_model_type(source)
    assert read(convert(source) / "config.json") == config


def test_an_encoder_from_a_subfolder_is_listed_at_the_root(convert, sentences):
    modules = read(sentences / "modules.json")
    quirks.encoder_in_subfolder(sentences)
    assert read(convert(sentences) / "modules.json") == modules


@pytest.mark.parametrize("case", ["bert-regression", "bert-fill-mask"])
def test_cross_encoders_and_sparse_encoders_keep_their_settings(convert, tmp_path, case):
    source = tiny.write(case, tmp_path / "source")
    tiny.write_modules(source, [("SpladePooling", {"pooling_strategy": "sum"})])
    tiny.write_files(source, {"config_sentence_transformers.json": {"activation_fn": "Identity"}})
    wanted = graphs.contents(source)
    del wanted["model.safetensors"]
    assert wanted.items() <= graphs.contents(convert(source)).items()


def test_in_place_the_length_is_left_with_a_warning(convert, sentences):
    before = graphs.contents(sentences)
    convert(sentences, out=sentences)
    assert before.items() <= graphs.contents(sentences).items()
    assert f"at {POSITIONS} tokens and not at the model's {SENTENCE_LENGTH}" in convert.stderr
    edit(sentences / SETTINGS, model_max_length=SENTENCE_LENGTH)
    convert(sentences, out=sentences)
    assert "fastembed" not in convert.stderr


def test_a_folder_with_an_earlier_plain_copy_is_brought_up_to_date(convert, sentences):
    report = graphs.report(out := convert(sentences, "-p", "int8"))
    shutil.copyfile(sentences / SETTINGS, out / SETTINGS)
    report["side_files"][SETTINGS] = hashlib.sha256((out / SETTINGS).read_bytes()).hexdigest()
    (out / "report.json").write_text(json.dumps(report))
    convert(sentences, "-p", "fp32")
    assert read(out / SETTINGS)["model_max_length"] == SENTENCE_LENGTH
    assert set(graphs.entries(out)) == {FP32, INT8}


def test_the_users_own_copy_stays_with_a_warning(convert, sentences, tmp_path):
    out = shutil.copytree(sentences, tmp_path / "out")
    convert(sentences)
    assert (out / SETTINGS).read_bytes() == (sentences / SETTINGS).read_bytes()
    assert SETTINGS not in graphs.report(out)["side_files"]
    assert "fastembed" in convert.stderr
