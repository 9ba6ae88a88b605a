"""Configs as people really have them, from ../shared/data/side-files, given small weights."""

import json
import shutil
from typing import NamedTuple

import pytest

import graphs
import tiny
import tiny_audio
import tiny_tokenizers
from graphs import FP32

TEXTS, TOKENS = "text-classification", "token-classification"
QUESTIONS, FEATURES, MASKS = "question-answering", "feature-extraction", "fill-mask"
PICTURES, SOUNDS, SPEECH = "image-classification", "audio-classification", tiny_audio.SPEECH

SIZE_KEYS = """
    hidden_size num_attention_heads num_hidden_layers intermediate_size max_position_embeddings
    dim n_heads n_layers hidden_dim embedding_size intra_bottleneck_size true_hidden_size
    num_feedforward_networks position_buckets pooler_hidden_size attention_head_size
    conv_dim num_conv_pos_embeddings num_conv_pos_embedding_groups classifier_proj_size
    image_size patch_size
"""
ROOM_FOR_PIECES = 512  # The tiny vocabulary, and the tokens that a folder adds to it.


class Expected(NamedTuple):
    model_type: str
    task: str
    labels: int = 0
    weights: tuple = ()  # The tiny cases that name its tensors, if not the one for its task.


CONVERTED = {
    "albert-persian-labels": Expected("albert", TEXTS, 8),
    "bert-2020-intent": Expected("bert", TEXTS, 3),
    "bert-japanese-labels": Expected("bert", TOKENS, 9),
    "bert-ner-multilabel-flag": Expected("bert", TOKENS, 7),
    # A config that names no class gives the encoder, as it does through AutoModel.
    "bert-no-model-type": Expected("bert", FEATURES, 0, ("bert-fill-mask",)),
    "bert-relative-key": Expected("bert", FEATURES, 0, ("bert-fill-mask", "bert-relative-key")),
    "bert-setfit": Expected("bert", FEATURES),
    "bert-stale-num-labels": Expected("bert", TEXTS, 16),
    "bert-xlmr-tokenizer": Expected("bert", FEATURES),
    "camembert-classifier": Expected("camembert", TEXTS, 5),
    "camembert-sentence": Expected("camembert", FEATURES, 0, ("roberta-feature-extraction",)),
    "deberta-v2-japanese-conv": Expected(
        "deberta-v2", MASKS, 0, ("deberta-v2-fill-mask", "deberta-v2-xlarge")
    ),
    "deberta-v2-mdeberta-v5": Expected("deberta-v2", TEXTS, 2),
    "deberta-v2-multilabel": Expected("deberta-v2", TEXTS, 28),
    "deberta-v2-v3-base-qa": Expected("deberta-v2", QUESTIONS),
    "deberta-v2-v3-large-base": Expected("deberta-v2", FEATURES),
    "deberta-v2-v3-small-classifier": Expected("deberta-v2", TEXTS, 3),
    "distilbert-squad": Expected("distilbert", QUESTIONS),
    "distilbert-v5-classifier": Expected("distilbert", TEXTS, 6),
    "electra-small-nli": Expected("electra", TEXTS, 3),
    "mobilebert-ner": Expected("mobilebert", TOKENS, 108),
    "mobilebert-stale-architectures": Expected("mobilebert", TEXTS, 2),
    "mobilebert-tiny-squad": Expected("mobilebert", QUESTIONS),
    "mobilebert-v5-classifier": Expected("mobilebert", TEXTS, 10),
    "modernbert-v5-classifier": Expected("modernbert", TEXTS, 2),
    "mpnet-sentence": Expected("mpnet", FEATURES),
    "roberta-bertweet": Expected("roberta", TEXTS, 20),
    "roberta-old-ner": Expected("roberta", TOKENS, 34),
    "roberta-twitter-sentiment": Expected("roberta", TEXTS, 3),
    "vit-huge-skin": Expected("vit", PICTURES, 7),
    "vit-old-age": Expected("vit", PICTURES, 9),
    "wav2vec2-base-ctc-v5": Expected("wav2vec2", SPEECH),
    "wav2vec2-large-ctc": Expected("wav2vec2", SPEECH, 0, ("wav2vec2-large",)),
    "wav2vec2-weighted-layer-sum": Expected("wav2vec2", SOUNDS, 4, ("wav2vec2-layer-sum",)),
    "xlm-roberta-regression": Expected("xlm-roberta", TEXTS, 1),
}

# What the message must name.
REFUSED = {
    "bert-labse-dense": "1_Pooling/config.json",
    "deberta-v1-classifier": '"deberta"',
    "deberta-v1-mnli": '"deberta"',
    "deberta-v3-spm": "config.json",
    "hubert-custom-class": "HubertForSpeechClassification",
    "mobilebert-lfs-pointers": "Git LFS",
    "modernbert-renamed-type": '"mymodernbert"',
    "nomic_bert-pretraining": '"nomic_bert"',
    "wav2vec2-custom-regression": "Wav2Vec2ForSpeechClassification",
    "wavlm-base-plus": '"wavlm"',
}


@pytest.fixture
def side_files(shared):
    folder = shared / "data/side-files"
    if not folder.is_dir():
        pytest.skip("no ../shared/data/side-files")
    return folder


@pytest.fixture
def source(side_files, tmp_path, name):
    """A copy of the folder that can be written to."""
    copy = shutil.copytree(side_files / name, tmp_path / "source", copy_function=shutil.copyfile)
    for folder in (copy, *(path for path in copy.iterdir() if path.is_dir())):
        folder.chmod(0o755)
    return copy


def shrink(path, sizes):
    """Sets the sizes that the file has, and gives its content."""
    config = json.loads(path.read_text(encoding="utf-8"))
    config.update({key: size for key, size in sizes.items() if key in config})
    if "layer_types" in config:
        del config["layer_types"][config["num_hidden_layers"] :]
    tiny.write_files(path.parent, {path.name: config})
    return config


def tensor_shapes(cases, pieces, labels):
    """The first case's tensors, with the encoder of any other."""
    shapes = tiny.shapes(cases[0])
    for other in cases[1:]:
        shapes |= {key: shape for key, shape in tiny.shapes(other).items() if ".encoder." in key}
    for key, shape in shapes.items():
        if shape[0] == tiny.VOCABULARY or (key.startswith("lm_head.") and "wav2vec2" in cases[0]):
            shape[0] = pieces
        elif key.rsplit(".", 1)[0] in ("classifier", "classifier.out_proj"):
            shape[0] = labels
    return shapes


def complete(source, expected):
    """Adds what the folder lacks: weights, with the config's sizes to match, and a vocabulary."""
    cases = expected.weights or (f"{expected.model_type}-{expected.task}",)
    small = tiny.ALL_CASES[cases[-1]].config
    config = shrink(source / "config.json", {k: small[k] for k in SIZE_KEYS.split() if k in small})
    pieces = max(ROOM_FOR_PIECES, config.get("pad_token_id", 0) + 1)
    shrink(source / "config.json", {"vocab_size": pieces})
    if "image_size" in config:
        shrink(source / "preprocessor_config.json", {"size": config["image_size"]})
    for pooling in source.glob("*_Pooling/config.json"):
        shrink(pooling, {"word_embedding_dimension": tiny.HIDDEN})
    shapes = tensor_shapes(cases, pieces, expected.labels)
    tensors = {key: tiny.seeded_tensor(key, shape) for key, shape in shapes.items()}
    tiny.write_safetensors(source / "model.safetensors", tensors)
    tokenizer = tiny_tokenizers.bert_tokenizer_json(tiny.POSITIONS)["tokenizer.json"]
    tiny.write_files(source, {"tokenizer.json": tokenizer})


def test_every_folder_is_listed(side_files):
    folders = {path.name for path in side_files.iterdir() if path.is_dir()}
    assert {name for name in folders if not name.endswith("-lora")} == {*CONVERTED, *REFUSED}


@pytest.mark.parametrize("name", CONVERTED)
def test_it_converts_without_being_told_the_task(onnxpress, source, tmp_path, name):
    expected, out = CONVERTED[name], tmp_path / "out"
    complete(source, expected)
    onnxpress("convert", source, "-o", out)
    model, fp32 = graphs.report(out)["model"], graphs.entries(out)[FP32]
    assert (model["type"], model["task"]) == (expected.model_type, expected.task)
    assert fp32["status"] == "verified"
    widths = {output["name"]: output["shape"][-1] for output in fp32["outputs"]}
    if expected.labels:
        assert widths == {"logits": expected.labels}
    assert ("sentence_embedding" in widths) == (source / "modules.json").exists()


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_with_the_cause(onnxpress, source, tmp_path, name):
    if name == "bert-labse-dense":
        complete(source, Expected("bert", FEATURES))
    else:  # The config decides, whatever the weights are.
        tiny.write_safetensors(source / "model.safetensors", tiny.weights(f"bert-{TEXTS}"))
    result = onnxpress("convert", source, "-o", tmp_path / "out", status=1)
    assert REFUSED[name] in result.stderr.replace(str(tmp_path), "")
    assert not (tmp_path / "out" / FP32).exists()
