"""WordPiece in a graph, and the steps that all models share, against the `tokenizers` package."""

import json
import random

import numpy as np
import pytest
from tokenizers import AddedToken, Regex, Tokenizer, models, processors
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import text_graphs
import tiny_tokenizers
import tokenizer_checks as checks
from tokenizer_checks import PIECES, bert, random_rows, with_stages

folder, text_graph = checks.folder, text_graphs.text_graph

# Spacing marks that outlast the stripping of accents, and change places in NFD.
MARKS = ("\u302e", "\U0001d165", "\U0001d16d", "\u0f73", "\u1b44")
MARKED = [*PIECES, *(p for mark in MARKS for p in (mark, f"##{mark}") if p not in PIECES)]


@pytest.fixture
def graph_of(folder, text_graph):
    return lambda reference: text_graph(folder({"tokenizer.json": reference}))


@pytest.mark.parametrize(
    "stages",
    [
        {},
        {
            "normalizer": norm.Sequence([norm.NFC(), norm.BertNormalizer(lowercase=False)]),
            "pre_tokenizer": pre.Whitespace(),
        },
        {"normalizer": norm.Sequence([norm.Nmt(), norm.NFKD()]), "pre_tokenizer": None},
        {
            "normalizer": None,
            "pre_tokenizer": pre.Sequence(
                [
                    pre.CharDelimiterSplit("e"),
                    pre.Punctuation("merged_with_next"),
                    pre.Digits(),
                    pre.CharDelimiterSplit(" "),
                ]
            ),
        },
    ],
    ids=["uncased", "cased", "one word", "many cuts"],
)
def test_stages(graph_of, stages):
    reference = with_stages(bert(MARKED), **stages)
    graph_of(reference).check(reference, random_rows(600, 1, MARKS))


@pytest.mark.parametrize("trims", [False, True])
def test_added_tokens(graph_of, trims):
    reference = with_stages(bert(), pre_tokenizer=pre.CharDelimiterSplit("-"))
    if trims:
        reference.post_processor = processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokens = [
        AddedToken("<l>", lstrip=True, normalized=False),
        AddedToken("<r>", rstrip=True, normalized=False),
        AddedToken("<B>", lstrip=True, rstrip=True),
        AddedToken("Été", single_word=True),
        AddedToken("ab", single_word=True, normalized=False),
        AddedToken("aba", normalized=False),
        AddedToken(" x ", normalized=False),
        AddedToken("Zz"),
        AddedToken("zzz"),
    ]
    reference.add_tokens(tokens)
    parts = [*(t.content for t in tokens), "<b>", "ete", "[SEP]", "[SEP", *"  \tabz-Ġ中"]
    rng = random.Random(2)
    rows = [("".join(rng.choices(parts, k=rng.randrange(12))),) for _ in range(800)]
    rows += [("- x Ġ ",), ("- <l> x ",), ("\0 <B>",)]  # First tokens, but not at the start.
    graph_of(reference).check(reference, rows)


def test_special_tokens_as_text(folder, text_graph):
    reference = bert()
    reference.add_tokens([AddedToken("EP] the", normalized=False)])
    settings = {"tokenizer_class": "BertTokenizer", "split_special_tokens": True}
    graph = text_graph(folder({"tokenizer.json": reference, "tokenizer_config.json": settings}))
    reference.encode_special_tokens = True
    graph.check(reference, [("a [SEP] the EP] the [MASK]",)])


@pytest.mark.parametrize("prefix", ["", "@@"])
def test_prefixes_and_word_limit(graph_of, prefix):
    rng = random.Random(3)
    stems = {"".join(rng.choices("abc@", k=rng.randrange(1, 5))) for _ in range(60)}
    pieces = sorted({rng.choice(["", prefix]) + stem for stem in sorted(stems)})
    ids = {piece: 2 * index for index, piece in enumerate(["?", *pieces])}
    options = {"continuing_subword_prefix": prefix, "max_input_chars_per_word": 7}
    reference = Tokenizer(models.WordPiece(ids, unk_token="?", **options))
    reference.pre_tokenizer = pre.WhitespaceSplit()
    rows = [("".join(rng.choices("aabbcc@ ", k=rng.randrange(30))),) for _ in range(600)]
    graph_of(reference).check(reference, rows)


def test_odd_sizes(graph_of):
    reference = bert(tiny_tokenizers.WORDPIECES)
    graph = graph_of(reference)
    texts = ["", " ", "\0", "[SEP]", "a" * 100, "a" * 101, "é" * 2000, "the films. [SEP]" * 300]
    graph.check(reference, [(text,) for text in texts] + [("", "")], batch=1)
    graph.check(reference, [(text,) for text in texts])
    nothing = {
        "input_bytes": np.zeros((0, 1, 0), np.uint8),
        "input_lengths": np.zeros((0, 1), np.int64),
    }
    assert len(graph.session.run(["input_ids"], nothing)[0]) == 0


def test_broken_utf8_reads_as_python_replaces_it(graph_of):
    """A sequence that one text begins is not finished by the next."""
    letters = ["\ufffd", "a", "é", "€", "😀"]
    reference = bert([*checks.SPECIALS, *letters, *(f"##{c}" for c in letters)])
    reference = with_stages(reference, normalizer=None, pre_tokenizer=None)
    parts = [*(c.encode() for c in letters), *(bytes([b]) for b in b"\xc0\xe0\xed\xf0\xf4\xf5\xff")]
    parts += [b"\xe2\x82", b"\xf0\x9f", b"\x98", b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xf4\x90"]
    rng = random.Random(4)
    texts = [b"".join(rng.choices(parts, k=rng.randrange(6))) for _ in range(1000)]
    for text, (ids, _, offsets) in zip(texts, graph_of(reference).encode([(t,) for t in texts])):
        assert ids == reference.encode(text.decode(errors="replace")).ids, text
        assert b"".join(text[start:end] for start, end in offsets) == text


@pytest.mark.parametrize(
    ("stages", "named"),
    [
        ({"normalizer": norm.Replace(Regex("a+"), "b")}, "the normalizer Replace"),
        ({"normalizer": norm.Sequence([norm.Strip(), norm.Lowercase()])}, "the normalizer Strip"),
        ({"pre_tokenizer": pre.Split(Regex("a+"), "isolated")}, "the pre-tokenizer Split"),
        ({"pre_tokenizer": pre.Metaspace()}, "the pre-tokenizer Metaspace"),
        ({}, "two pieces one id"),
    ],
)
def test_refusals(onnxpress, folder, tmp_path, stages, named):
    description = json.loads(with_stages(bert(), **stages).to_str())
    if not stages:
        description["model"]["vocab"]["movie"] = PIECES.index("film")
    model, path = folder({"tokenizer.json": description}), tmp_path / "out.onnx"
    result = onnxpress("text-io", "--tokenizer", model, "-o", path, "--text-io", "bytes", status=1)
    assert named in result.stderr
    assert not path.exists()
