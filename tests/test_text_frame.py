"""From a graph's inputs to rows of ids: templates, truncation, windows, and strings."""

import random

import numpy as np
import pytest
import tokenizers

import tiny
import tiny_tokenizers
from text_graphs import TextGraph, expected

PAD = 7


def words(seeded, most):
    return " ".join(seeded.choices(tiny_tokenizers.WORDS.split(), k=seeded.randint(0, most)))


@pytest.fixture
def build(onnxpress, tmp_path):
    """Gives the graph of a tokenizer, and the package's."""

    def make(*options, side="right", pair=None):
        files = tiny_tokenizers.bert_tokenizer_json(64, pad_id=PAD)
        files["tokenizer_config.json"]["truncation_side"] = side
        template = files["tokenizer.json"]["post_processor"]
        template["pair"] = [template["pair"][i] for i in pair or range(5)]
        tiny.write_files(tmp_path, files)
        path = tmp_path / "tokenizer.onnx"
        onnxpress("text-io", "--tokenizer", tmp_path, "-o", path, "--text-io", "bytes", *options)
        return TextGraph(path), tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))

    return make


@pytest.mark.parametrize(
    ("length", "side", "pair"), [(12, "right", None), (11, "left", (3, 4, 4, 1, 2, 0))]
)
def test_the_longer_text_is_truncated(build, length, side, pair):
    graph, reference = build("--quick", "--max-length", length, side=side, pair=pair)
    reference.enable_truncation(length, direction=side)
    seeded = random.Random(1)
    rows = [(words(seeded, 14),) for _ in range(30)]
    graph.check(reference, rows + [(words(seeded, 9), words(seeded, 9)) for _ in range(200)])


@pytest.mark.parametrize("side", ["right", "left"])
def test_windows_cover_the_last_text(build, side):
    graph, reference = build("--fix", "sequence_length=12", "--overlap", 3, side=side)
    seeded = random.Random(2)
    for parts, strategy in enumerate(["only_first", "only_second"], 1):
        reference.enable_truncation(12, stride=3, strategy=strategy, direction=side)
        rows = [(words(seeded, 5), words(seeded, 30))[-parts:] for _ in range(40)]
        encodings = [reference.encode(*row) for row in rows]
        wanted = [(i, w.ids) for i, e in enumerate(encodings) for w in [e, *e.overflowing]]
        (owners,) = graph.session.run(["overflow_to_sample_mapping"], graph.feed(rows))
        assert list(zip(owners, [ids for ids, _, _ in graph.encode(rows)], strict=True)) == wanted

    assert graph.session.run(["input_ids"], graph.feed([("",)]))[0].tolist() == [
        [2, 3, *[PAD] * 10]
    ]

    # Nine tokens are for the texts and three are shared, so a question may have five.
    context = "one two three four five six seven"
    windows = graph.encode([("the " * 6, context)])
    assert [w[0] for w in windows] == [w[0] for w in graph.encode([("the " * 3, context)])]


def test_lengths_are_clamped_and_rows_padded(build):
    graph, reference = build("--quick")
    feed = graph.feed([("a b",)] * 5)
    feed["input_lengths"][:, 0] = [-1, -(2**40) + 2**31, 1, 4, 2**40 + 2**31]
    ids, mask = graph.session.run(["input_ids", "attention_mask"], feed)
    wanted = [reference.encode(text).ids for text in ["", "", "a", "a b", "a b"]]
    assert ids.tolist() == [row + [PAD] * (4 - len(row)) for row in wanted]
    assert mask.sum(axis=1).tolist() == [len(row) for row in wanted]
    assert graph.encode([("", "")] * 2) == [expected(reference, ("", ""))] * 2
    for wrong in (
        graph.feed([("a", "b", "c")]),
        {**feed, "input_lengths": np.ones((4, 1), np.int64)},
    ):
        with pytest.raises(Exception, match=r"out of data bounds|cannot be reshaped"):
            graph.session.run(None, wrong)


def test_strings_become_their_exact_bytes(onnxpress, tmp_path):
    """A byte-level vocabulary without merges has a token for each byte."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    reference = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: i for i, c in enumerate(alphabet)}, [])
    )
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    reference.save(str(tmp_path / "tokenizer.json"))
    onnxpress("text-io", "--tokenizer", tmp_path, "-o", tmp_path / "t.onnx", "--quick")
    session = TextGraph(tmp_path / "t.onnx").session
    everywhere = "".join(chr(c) for c in range(0, 0x110000, 389) if not 0xD800 <= c < 0xE000)
    edges = "\x7f\x80\u07ff\u0800\ud7ff\ue000\uf8ff\uffff\U00010000\U0001fb00\U00020820\U0010ffff"
    for rows in [("", "0"), ("1\0", " "), (everywhere, edges)], [("",), ("",)], [("é😀",)]:
        feed = {"input_text": np.array(rows, object)}
        ids, mask = session.run(["input_ids", "attention_mask"], feed)
        found = [row[real == 1].tolist() for row, real in zip(ids, mask)]
        assert found == [reference.encode(*row).ids for row in rows]
