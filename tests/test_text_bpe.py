"""Byte-level BPE in a graph, against the `tokenizers` package."""

import itertools
import random
import unicodedata

import pytest
from tokenizers import AddedToken, Tokenizer, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import test_tokenize_bpe as plain
import text_graphs
import tokenizer_checks as checks
from test_tokenize_bpe import SNIPPETS, byte_level, roberta
from tokenizer_checks import CODE_POINTS, random_rows

folder, learned, text_graph = checks.folder, plain.learned, text_graphs.text_graph

ALPHABET = sorted(pre.ByteLevel.alphabet())


@pytest.fixture
def graph_of(text_graph, folder):
    return lambda reference: text_graph(folder({"tokenizer.json": reference}))


def with_merges(merges, alphabet=ALPHABET, **options):
    pieces = dict.fromkeys([*alphabet, *map("".join, merges)])
    reference = Tokenizer(models.BPE({p: i for i, p in enumerate(pieces)}, merges, **options))
    reference.pre_tokenizer = pre.ByteLevel(add_prefix_space=False)
    return reference


@pytest.mark.parametrize(("prefix_space", "trim"), [(False, False), (True, True)])
def test_roberta(graph_of, learned, prefix_space, trim):
    reference = roberta(learned, prefix_space, trim)
    graph = graph_of(reference)
    graph.check(reference, random_rows(600, 0, SNIPPETS))
    graph.check(reference, [("",), ("", ""), ("<mask>",), ("a" * 5001,), (" " * 5000,)], batch=1)
    for broken in [b"a\xffb", b"\x80", b"the \xe4\xb8", b"\xed\xa0\x80's", b"\xc0\xaf"]:
        [(ids, _, _)] = graph.encode([(broken,)])
        assert ids == reference.encode(broken.decode(errors="replace")).ids


def test_the_pattern_cuts_every_short_text_alike(graph_of):
    # Any two of these would merge, so every cut shows.
    reference = with_merges(list(itertools.product("'sle1.ĠĊ", repeat=2)))
    texts = itertools.product(["'", "s", "l", "e", "1", ".", " ", "\n"], repeat=4)
    endings = [f"a'{x}{y}s" for x in "stmdrvlS" for y in "els'"]
    graph_of(reference).check(reference, [("".join(t),) for t in [*texts, *endings]], batch=512)


@pytest.mark.parametrize("seed", [0, 2])
def test_many_merges_at_once_give_what_one_at_a_time_does(graph_of, seed):
    # Few letters, and pieces that grow by one at a time, make pairs compete from far away.
    rng = random.Random(seed)
    pieces, merges = list("abc"), []
    while len(merges) < 20 * (seed + 1):
        pair = tuple(rng.sample([rng.choice(pieces[-4:]), rng.choice(pieces[: 3 + seed * 3])], 2))
        if "".join(pair) not in pieces:
            pieces.append("".join(pair))
            merges.append(pair)
    reference = with_merges(merges)
    words = ["".join(rng.choices([*pieces, "aaa", "bbbb"], k=20)) for _ in range(100)]
    graph = graph_of(reference)
    graph.check(reference, [(word,) for word in words])
    graph.check(reference, [(word[:20],) for word in words])  # Short words have their own loop.


@pytest.mark.parametrize("way", [1, -1])
def test_a_piece_takes_a_letter_from_a_pair_as_far_away_as_the_rules_allow(graph_of, way):
    letters = "abcdefghijklmnopqrstuvwxyz"
    merges = [(letters[:i], letters[i]) for i in range(1, 25)] + [("y", "z")]
    reference = with_merges([tuple(piece[::way] for piece in pair[::way]) for pair in merges])
    graph_of(reference).check(reference, [(letters[::way],), (letters[1:][::way],)])


def test_a_word_that_needs_too_many_rounds_stays_in_smaller_pieces(graph_of):
    letters = [c for c in ALPHABET if c.isascii() and c.isalpha()]
    word = "".join(x + y for x, y in itertools.combinations(letters, 2))[:1200]
    reference = with_merges(list(dict.fromkeys(itertools.pairwise(word))))
    [(ids, _, _)] = graph_of(reference).encode([(word,)])
    assert "".join(map(reference.id_to_token, ids)) == word
    assert len(ids) > len(reference.encode(word).ids)


def test_modernbert(graph_of, learned):
    reference = byte_level(learned)
    reference.normalizer = norm.NFC()
    reference.add_tokens([" " * size for size in range(2, 25)] + ["é|"])
    reference.add_special_tokens(["[SEP]", AddedToken("[MASK]", lstrip=True, normalized=False)])
    graph = graph_of(reference)
    snippets = (*SNIPPETS, " " * 13, "e\u0301|", "\u0323", "\u0302", "\u1100\u1161", "\u11a8")
    graph.check(reference, random_rows(1000, 1, snippets))
    graph.check(
        reference,
        [
            ("",),
            ("plain é",),
            ("\u212b",),
            ("\u1100\u1161",),
            ("\u0301",),
            ("e" + "\u0301\u0323" * 500,),
        ],
        1,
    )
    parted = (unicodedata.normalize("NFD", chr(code)) for code in CODE_POINTS)
    composites = [parts for parts in parted if len(parts) > 1]
    graph.check(reference, [("".join(composites[i::50]),) for i in range(0, 50, 3)])


def test_earlier_steps_and_no_pattern(graph_of, learned):
    reference = byte_level(learned)
    reference.normalizer = norm.Lowercase()
    reference.pre_tokenizer = pre.Sequence([pre.Digits(True), pre.ByteLevel(use_regex=False)])
    graph_of(reference).check(reference, random_rows(300, 2, SNIPPETS))


def staged(**stages):
    return checks.with_stages(with_merges([]), **stages)


REFUSED = {
    "dropout": with_merges([], dropout=0.1),
    "byte_fallback": with_merges([], byte_fallback=True),
    "ignore_merges": with_merges([], ignore_merges=True),
    "continuing_subword_prefix": with_merges([], continuing_subword_prefix="##"),
    "end_of_word_suffix": with_merges([], end_of_word_suffix="</w>"),
    "lacks some bytes": with_merges([], ALPHABET[1:]),
    "makes a piece after it has used it": with_merges([("ab", "c"), ("a", "b")]),
    "is not ByteLevel": staged(pre_tokenizer=pre.Metaspace()),
    "Split": staged(pre_tokenizer=pre.Sequence([pre.Split("a", "isolated"), pre.ByteLevel()])),
    "NFKC": staged(normalizer=norm.NFKC()),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(onnxpress, folder, tmp_path, name):
    path = tmp_path / "out.onnx"
    model = folder({"tokenizer.json": REFUSED[name]})
    done = onnxpress("text-io", "--tokenizer", model, "-o", path, "--text-io", "bytes", status=1)
    assert name in done.stderr
    assert "cannot be put into a graph" in done.stderr
    assert not path.exists()
