"""Unigram and its normalisers as a graph, against the `tokenizers` package."""

import json
import random

import numpy as np
import pytest
from tokenizers import Regex, Tokenizer, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import test_tokenize_unigram as spm
import text_graphs
import tokenizer_checks as checks
from tokenizer_checks import random_rows, with_stages

compare, folder, tokenize = checks.compare, checks.folder, checks.tokenize
text_graph = text_graphs.text_graph

SNIPPETS = (*spm.SNIPPETS, "`", "\x01", "\u0301", "[UNK]", "[MASK]", "＜unk>")


def plain(pieces=spm.VOCAB, **stages):
    return with_stages(Tokenizer(models.Unigram([("<unk>", 0), *pieces], 0)), **stages)


def dense_rows(parts, count):
    """Few different parts, so that they meet in every order."""
    rng = random.Random(0)
    return [("".join(rng.choices(parts, k=rng.randrange(9))),) for _ in range(count)]


@pytest.fixture
def graph_of(text_graph, folder):
    return lambda reference: text_graph(folder({"tokenizer.json": reference}))


@pytest.mark.parametrize(
    ("name", "recipe", "settings"),
    [
        ("Camembert", spm.camembert, {}),
        ("Albert", spm.albert, {}),
        ("DebertaV2", spm.deberta, {"do_lower_case": True, "split_by_punct": True}),
    ],
)
def test_sentencepiece_model(text_graph, folder, name, recipe, settings):
    files, reference = recipe(**settings)
    settings = {"tokenizer_class": f"{name}Tokenizer", **settings}
    graph = text_graph(folder(files | {"tokenizer_config.json": settings}))
    rows = random_rows(300, name, SNIPPETS)
    graph.check(reference, rows)
    graph.check(reference, [("",), (" ",), ("\x01",), ("a",), *rows[:20]], batch=1)


def test_clusters_and_dropped_letters(text_graph, compare, folder):
    rules = {"\r\n": "n", "o\u0301\u0302": "O", "u\u0301": "(u)", "i\u0301": "", "\u0600o": "P"}
    rules |= {"©\u200d": "c", "‼": "!!", "a": "b", "-": "(-)", "\x01": "", "\u0302": "^"}
    reference = plain(
        normalizer=norm.Precompiled(spm.charsmap(rules)),
        pre_tokenizer=pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace()]),
    )
    reference.add_special_tokens(["<s>"])
    parts = [*rules, *"oui \r\n©😀\u0301\u0301\u0600\u200d\u20dd", "<s>", "\u200d‼\u0301"]
    pictographs = ["\u0600😀", "😀", "\u200d", "\u0301", "\u0903", "\u200d‼\u0301"]
    rows = dense_rows(parts, 2000) + dense_rows(pictographs, 500)
    model = folder({"tokenizer.json": reference})
    text_graph(model).check(reference, rows)
    compare(model, reference, rows)


@pytest.mark.parametrize(
    "stages",
    [
        {"pre_tokenizer": pre.Metaspace(prepend_scheme="first", split=False)},
        {
            "normalizer": norm.Sequence(
                [norm.Strip(right=False), norm.Replace("000", ""), norm.Replace("é", "0")]
            ),
            "pre_tokenizer": pre.Metaspace(prepend_scheme="never"),
        },
        {"normalizer": norm.Replace(Regex(" +"), "▁")},
    ],
)
def test_spaces_and_runs(graph_of, stages):
    reference = plain(**stages)
    reference.add_special_tokens(["<s>"])
    parts = [" ", " ", "\t", "▁", "0", "00", "é", "the", "😀", "<s>", "<unk>"]
    graph_of(reference).check(reference, dense_rows(parts, 1000))


def test_ties_and_words_of_any_length(graph_of):
    """These scores are not floats, so the rounding of the sum so far decides each tie."""
    rng = random.Random(0)
    pieces = [(letter * n, -rng.uniform(5, 7)) for letter in "abcdefgh" for n in (1, 2, 3)]
    reference = plain(pieces, pre_tokenizer=pre.WhitespaceSplit())

    def word(runs):
        return "".join(rng.choice("abcdefgh?") * rng.randrange(1, 9) for _ in range(runs))

    rows = [(" ".join(word(rng.choice([1, 1, 2, 9])) for _ in range(9)),) for _ in range(200)]
    rows += [(f"{word(450)} {'ab c ' * 2000}{word(100)} a",), ("?" * 2000,)]
    graph = graph_of(reference)
    graph.check(reference, rows)
    nothing = {
        "input_bytes": np.zeros((0, 1, 0), np.uint8),
        "input_lengths": np.zeros((0, 1), np.int64),
    }
    assert len(graph.session.run(["input_ids"], nothing)[0]) == 0


@pytest.mark.parametrize(
    ("stages", "model", "named"),
    [
        ({}, {"byte_fallback": True}, "byte_fallback"),
        ({}, {"unk_id": None}, "unk_id"),
        ({"normalizer": norm.NFKC()}, {}, "NFKC"),
        ({"normalizer": norm.Replace("ab", "c")}, {}, 'Replace of "ab"'),
        ({"normalizer": norm.Replace("a", "bc")}, {}, "by several letters"),
        ({"normalizer": norm.Replace(Regex(r"\s+"), " ")}, {}, r'Replace of "\s+"'),
        ({"pre_tokenizer": pre.Sequence([pre.Metaspace(), pre.Digits()])}, {}, "Metaspace"),
    ],
)
def test_other_settings_are_refused(onnxpress, folder, tmp_path, stages, model, named):
    description = json.loads(plain(spm.VOCAB[:5], **stages).to_str())
    description["model"] |= model
    source, path = folder({"tokenizer.json": description}), tmp_path / "refused.onnx"
    result = onnxpress("text-io", "--tokenizer", source, "-o", path, "--text-io", "bytes", status=1)
    assert named in result.stderr
    assert "cannot be put into a graph" in result.stderr
    assert not path.exists()
