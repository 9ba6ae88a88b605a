"""Tokenizers that are damaged, or of a kind that onnxpress cannot run."""

import json

import pytest

import tokenizer_checks as checks
from tokenizer_checks import (
    SPECIALS,
    bert,
    lines,
)

pytestmark = pytest.mark.every_case

folder, tokenize, saved = checks.folder, checks.tokenize, checks.saved


def altered(**members):
    description = json.loads(bert([*SPECIALS, "a"]).to_str())
    model = description["model"] | members.pop("model", {})
    return {"tokenizer.json": description | members | {"model": model}}


def beside_vocab(name, content):
    return {"vocab.txt": lines(), name: content}


def configured(**settings):
    return beside_vocab("tokenizer_config.json", settings)


def alone(**model):
    return {"tokenizer.json": {"model": model}}


def replacing(regex):
    return altered(normalizer={"type": "Replace", "pattern": {"Regex": regex}, "content": ""})


def byte_level(merges):
    return {"vocab.json": {"<s>": 0, "</s>": 1, "a": 2}, "merges.txt": merges}


TEMPLATE = {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]}
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 231508\n"
NO_SEP = {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "[SEP]"}}]}
BAD_FOLDERS = {
    "has no tokenizer": {"config.json": {}},
    "vocab.txt is empty": {"vocab.txt": ""},
    "Git LFS": {"vocab.txt": LFS_POINTER},
    "is not UTF-8 text: line 2": {"vocab.txt": b"[UNK]\ncaf\xe9\n"},
    "holds a NUL": {"vocab.txt": "[UNK]\n".encode("utf-16-le")},
    'has no line "[UNK]"': {"vocab.txt": "[UNK]\t0\na\t1\n"},
    "give no cls_token": configured(cls_token=None),
    "is BertJapaneseTokenizer": configured(tokenizer_class="BertJapaneseTokenizer"),
    "is FunnelTokenizer": configured(tokenizer_class="FunnelTokenizer"),
    "is BertweetTokenizer": beside_vocab("config.json", {"tokenizer_class": "BertweetTokenizer"}),
    "model_type is esm": beside_vocab("config.json", {"model_type": "esm"}),
    "model_type is roformer": altered() | {"config.json": {"model_type": "roformer"}},
    "do_lower_case should be true or false": configured(do_lower_case="no"),
    "model_max_length should be a whole number": configured(model_max_length="long"),
    'should be "left" or "right"': configured(truncation_side="middle"),
    'no valid id for "x"': configured(added_tokens_decoder={"one": {"content": "x"}}),
    "added_tokens.json should be an object": beside_vocab("added_tokens.json", ["x"]),
    "spiece.model is not a SentencePiece model": {"spiece.model": b"\n\x01"},
    "it has no pieces": {"spm.model": b""},
    "a piece is not text": {"spm.model": b"\n\x03\n\x01\xff"},
    "is not a Unigram model": {"spm.model": b"\n\x03\n\x01a\x12\x02\x18\x02"},
    "lacks its piece for unknown letters": {"spm.model": b"\n\x03\n\x01a\x12\x03\xc0\x02\x07"},
    'has no piece "[CLS]"': {"spiece.model": b"\n\x03\n\x01a"},
    "tokenizer.model in": {"tokenizer.model": b"\n\x03\n\x01a"},
    "which reads vocab.json, but there is only vocab.txt": configured(
        tokenizer_class="RobertaTokenizer"
    ),
    "has a bpe.codes": beside_vocab("bpe.codes", "a b 1\n"),
    "without a merges.txt": {"vocab.json": {"a": 0}},
    "merges.txt: model.merges[0] should be two pieces": byte_level("a a a\n"),
    'needs the piece "aa"': byte_level("a a\n"),
    "cut short": {"tokenizer.json": '{"model": {'},
    'has no "model"': {"tokenizer.json": {}},
    "model is WordLevel": {"tokenizer.json": {"model": {"vocab": {}}}},
    'unknown letters, "?"': alone(vocab={}, merges=[], unk_token="?"),
    "no piece for U+0061": alone(vocab=[["b", -1]]),
    "unk_id is not the id of a piece": alone(vocab=[["a", -1]], unk_id=1),
    "vocab[1] should be a piece and its score": alone(vocab=[["a", -1], ["b"]]),
    "is not a character map": altered(
        normalizer={"type": "Precompiled", "precompiled_charsmap": "AAAQAAAA"}
    ),
    "a pattern that cannot be run": replacing("(a"),
    "combines classes": replacing("[a-z&&[^b]]"),
    "cannot get through the text": replacing("(*LIMIT_MATCH=1)(a|b)+$"),
    "should be one character": altered(pre_tokenizer={"type": "Metaspace", "replacement": "ab"}),
    "is a second template": altered(
        post_processor={"type": "Sequence", "processors": [TEMPLATE] * 2}
    ),
    "lacks its piece for unknown words": altered(model={"unk_token": "<unk>"}),
    'gives "a" no id': altered(model={"vocab": {"[UNK]": 0, "a": -1}}),
    'gives "b" no id': altered(model={"vocab": {"[UNK]": 0, "b": 2**40}}),
    "a piece with a NUL": altered(model={"vocab": {"[UNK]": 0, "a": 1, "a\0": 2}}),
    "normalizer.normalizers[0] is Novel": altered(
        normalizer={"type": "Sequence", "normalizers": [{"type": "Novel"}]}
    ),
    "pre_tokenizer is UnicodeScripts": altered(pre_tokenizer={"type": "UnicodeScripts"}),
    "post_processor is Novel": altered(post_processor={"type": "Novel"}),
    'has no "special_tokens"': altered(post_processor=NO_SEP),
    "piece_normalizer is not supported": altered(piece_normalizer={"type": "PrefixSpace"}),
    "version is 3.0": altered(version="3.0"),
}


@pytest.mark.parametrize("message", BAD_FOLDERS)
def test_bad_folder(onnxpress, folder, message):
    result = onnxpress("tokenize", folder(BAD_FOLDERS[message]), "a", status=1)
    assert message in result.stderr
    assert result.stdout == ""


def test_text_that_is_not_utf8(onnxpress, folder):
    result = onnxpress("tokenize", folder({"vocab.txt": lines()}), b"caf\xe9", status=1)
    assert "UTF-8" in result.stderr


def test_an_unknown_decoder_does_not_block_encoding(tokenize, folder):
    [got] = tokenize(folder(altered(decoder={"type": "Novel"})), [("a",)])
    assert got["ids"] == [2, 5, 3]


@pytest.mark.parametrize(
    ("name", "message", "files"),
    [
        ("roberta-bertweet", "BertweetTokenizer", ["vocab.txt", "bpe.codes"]),
        ("roberta-bertweet", "BertweetTokenizer", ["vocab.txt", "bpe.codes", "tokenizer.json"]),
        ("deberta-v2-japanese-conv", "BertJapaneseTokenizer", ["vocab.txt", "spiece.model"]),
    ],
)
def test_a_class_that_needs_python_is_refused_and_copied(
    onnxpress, folder, saved, shared, name, message, files
):
    settings = (shared / "data/side-files" / name / "tokenizer_config.json").read_bytes()
    model = folder({"tokenizer_config.json": settings, **{file: file for file in files}})
    assert f"is {message}" in onnxpress("tokenize", model, "a", status=1).stderr
    out = saved(model).parent
    assert [(out / file).read_text() for file in files] == files
