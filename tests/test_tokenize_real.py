"""The tokenizers of real models, on real text and on seeded random Unicode."""

import json
import struct
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import text_graphs
import tokenizer_checks as checks
from tokenizer_checks import (
    random_rows,
)

compare, folder, tokenize, saved = checks.compare, checks.folder, checks.tokenize, checks.saved


OWN_FILES = {
    "google-bert/bert-base-uncased": ["vocab.txt"],
    "google-bert/bert-base-multilingual-cased": ["vocab.txt"],
    "sentence-transformers/all-mpnet-base-v2": ["vocab.txt"],
    "FacebookAI/roberta-base": ["vocab.json", "merges.txt"],
    "FacebookAI/xlm-roberta-base": ["sentencepiece.bpe.model"],
    "albert/albert-base-v2": ["spiece.model"],
    "answerdotai/ModernBERT-base": [],
}
SNIPPETS = ("<mask>", "</s>", "'s", "\r\n", "00000", "9,", "``", "\u200d", "\x01")


def hub_file(model, name):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name))


def hub_tokenizer(model):
    reference = Tokenizer.from_file(str(hub_file(model, "tokenizer.json")))
    reference.no_padding()
    reference.no_truncation()
    return reference


def hub_files(model, *sources):
    names = (*sources, "tokenizer_config.json", "config.json")
    return {name: hub_file(model, name).read_bytes() for name in names}


def as_floats(vocab):
    """SentencePiece's scores are floats, and the package cannot read every one back exactly."""
    return [(piece, struct.pack("f", score)) for piece, score in vocab]


@pytest.fixture(scope="module")
def shared_rows(shared):
    texts = text_graphs.shared_texts(shared)
    assert len(texts) > 1000
    return [(text,) for text in texts]


@pytest.mark.parametrize("model", OWN_FILES)
def test_random_unicode(compare, folder, hub_model, model):
    reference = hub_tokenizer(hub_model(model))
    compare(
        folder(hub_files(model, "tokenizer.json")), reference, random_rows(2000, model, SNIPPETS)
    )


@pytest.mark.parametrize("model", OWN_FILES)
def test_shared_data(compare, folder, hub_model, shared_rows, model):
    reference = hub_tokenizer(hub_model(model))
    compare(folder(hub_files(model, "tokenizer.json")), reference, shared_rows)


@pytest.mark.parametrize("model", list(OWN_FILES)[:4])
def test_own_files(compare, folder, hub_model, model):
    reference = hub_tokenizer(hub_model(model))
    rows = random_rows(2000, model, SNIPPETS)
    if "mpnet" in model:
        rows = [row[:1] for row in rows]  # Transformers gives a pair other type ids from this file.
        rows = [row for row in rows if "<mask>" not in row[0]]  # Nor does it trim offsets.
    compare(folder(hub_files(model, *OWN_FILES[model])), reference, rows)


@pytest.mark.parametrize(
    ("model", "name"),
    [("FacebookAI/xlm-roberta-base", "XLMRoberta"), ("albert/albert-base-v2", "Albert")],
)
def test_sentencepiece_model_gives_the_published_pieces(
    compare, folder, saved, hub_model, model, name
):
    """The published tokenizer.json has older rules for spaces, so only its parts are compared."""
    published = json.loads(hub_file(hub_model(model), "tokenizer.json").read_bytes())
    files = {file: hub_file(model, file).read_bytes() for file in OWN_FILES[model]}
    source = folder(files | {"tokenizer_config.json": {"tokenizer_class": f"{name}Tokenizer"}})
    written = Tokenizer.from_file(str(saved(source)))
    ours = json.loads(written.to_str())
    assert ours["model"]["unk_id"] == published["model"]["unk_id"]
    assert as_floats(ours["model"]["vocab"]) == as_floats(published["model"]["vocab"])
    assert ours["post_processor"] == published["post_processor"]
    compare(source, written, random_rows(1000, model, SNIPPETS))


def test_deberta_v3(compare, tokenize, folder, saved, shared, shared_rows):
    side = shared / "data/side-files"
    names = ("deberta-v3-spm/spm.model", "deberta-v2-multilabel/tokenizer_config.json")
    source = folder({Path(name).name: (side / name).read_bytes() for name in names})
    [got] = tokenize(source, [("Hello, my [MASK] is cute",)])
    assert got["ids"] == [1, 5365, 261, 312, 128000, 269, 3363, 2]  # as AutoTokenizer gives them
    written = Tokenizer.from_file(str(saved(source)))
    compare(source, written, shared_rows + random_rows(2000, 0, SNIPPETS))
