"""Unigram, character maps and SentencePiece's files against the `tokenizers` package."""

import json
import random
import struct
import unicodedata

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, models, processors
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import tokenizer_checks as checks
from tokenizer_checks import (
    CODE_POINTS,
    LETTERS,
    PRINTABLE,
    SPECIALS,
    bert,
    random_rows,
    with_stages,
)

compare, folder, tokenize, saved = checks.compare, checks.folder, checks.tokenize, checks.saved


SNIPPETS = ("0000", "9,", "``", "''", "\r\n", "\u200d", "<mask>", "</s>", "<unk>", "<user>", "▁")
WORDS = ["▁", "▁the", "the", "▁film", "fi", "lm", "00", "000", "9,", "ing", "▁▁", "!?", "一丁"]
REPLACEMENTS = {
    **{
        c: unicodedata.normalize("NFKC", c)
        for c in LETTERS
        if not unicodedata.is_normalized("NFKC", c)
    },
    **dict.fromkeys("\x01\x02\x03\x7f\u200e", ""),
    **dict.fromkeys("\t\n\r\u200d▁", " "),
    **{f"{a}{chr(mark)}": "é" for a in "ae" for mark in range(0x300, 0x308)},
    "-": "(-)",
}


def charsmap(replacements):
    """A double array in which each node has a block of 256 units to itself."""
    units, blocks, texts = [256 << 10, *[0] * 511], {b"": 256}, b""
    for text, replacement in replacements.items():
        key = text.encode()
        for size in range(1, len(key) + 1):
            at = blocks[key[: size - 1]] ^ key[size - 1]
            if key[:size] not in blocks:
                blocks[key[:size]] = len(units)
                units[at] = (at ^ len(units)) << 10 | key[size - 1]
                units += [0] * 256
        units[at] |= 1 << 8
        units[blocks[key]] = 1 << 31 | len(texts)
        texts += replacement.encode() + b"\0"
    return struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + texts


def scored(pieces):
    """Scores that a float holds, as in SentencePiece's files, so that equal sums tie."""
    rng = random.Random(0)
    floats = (struct.pack("<f", -rng.uniform(2, 14)) for _ in pieces)
    return [(piece, struct.unpack("<f", f)[0]) for piece, f in zip(pieces, floats)]


VOCAB = scored([*WORDS, *(letter for letter in PRINTABLE if ord(letter) < 0x1100)])


def reloaded(reference):
    return Tokenizer.from_str(reference.to_str())


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_unigram(compare, folder, byte_fallback):
    pieces = [("<unk>", 0), *VOCAB, ("the", -1), *scored([f"<0x{b:02X}>" for b in range(0xF0)])]
    reference = Tokenizer(models.Unigram(pieces, 0, byte_fallback))
    reference.pre_tokenizer = pre.Metaspace()
    reference.add_tokens(["<user>"])
    rows = [*random_rows(1500, 0, SNIPPETS), ("0" * 100_001,), ("\U0010fff0" * 100_000,)]
    compare(folder({"tokenizer.json": reference}), reloaded(reference), rows)


def test_ties_fall_as_in_the_package(compare, folder):
    letters = [chr(code) for code in range(0x4E00, 0x5000)]
    pieces = [("<unk>", 0), *scored([letter * n for letter in letters for n in (1, 2)])]
    reference = Tokenizer(models.Unigram(pieces, 0))
    rows = [(first + letter * n,) for first, letter in zip(letters[1:], letters) for n in (3, 5, 7)]
    compare(folder({"tokenizer.json": reference}), reloaded(reference), rows)


def test_the_old_form_of_metaspace(compare, folder):
    description = json.loads(Tokenizer(models.Unigram([("<unk>", 0), *VOCAB], 0)).to_str())
    del description["model"]["type"]
    description["pre_tokenizer"] = {
        "type": "Metaspace",
        "replacement": "▁",
        "add_prefix_space": True,
    }
    reference = Tokenizer.from_str(json.dumps(description))
    compare(folder({"tokenizer.json": description}), reference, random_rows(300, 0, SNIPPETS))


def test_character_map(compare, folder):
    reference = with_stages(bert(), normalizer=norm.Precompiled(charsmap(REPLACEMENTS)))
    rows = random_rows(4000, 0, (*SNIPPETS, "\x01", "\u0301", "a", "\u0600", "\u203c", "😀"))
    compare(folder({"tokenizer.json": reference}), reference, rows)


def test_grapheme_clusters_of_every_code_point(compare, folder):
    reference = with_stages(bert(), normalizer=norm.Precompiled(charsmap({"a": "b"})))
    chunks = (CODE_POINTS[start : start + 500] for start in range(0, len(CODE_POINTS), 500))
    rows = [(" ".join(f"a{chr(c)} {chr(c)}a\u0301" for c in chunk),) for chunk in chunks]
    compare(folder({"tokenizer.json": reference}), reference, rows)


def field(number, payload):
    size, head = len(payload), [number << 3 | 2]
    while size > 0x7F:
        head, size = [*head, size & 0x7F | 0x80], size >> 7
    return bytes([*head, size]) + payload


NORMAL, UNKNOWN, CONTROL, USER_DEFINED = 1, 2, 3, 4


def model_file(reserved, vocab=VOCAB, replacements=REPLACEMENTS):
    """A SentencePiece model that starts with `reserved`, a {piece: type}, and goes on as vocab."""
    pieces = [(piece, 0, kind) for piece, kind in reserved.items()]
    pieces += [(piece, score, NORMAL) for piece, score in vocab]
    fields = [
        field(1, field(1, piece.encode()) + struct.pack("<BfBB", 2 << 3 | 5, score, 3 << 3, kind))
        for piece, score, kind in pieces
    ]
    trainer = bytes([0xC0, 0x02, list(reserved.values()).index(UNKNOWN)])
    return b"".join([*fields, field(2, trainer), field(3, field(2, charsmap(replacements)))])


def converted(pieces, unknown, steps, specials, pair):
    """What Transformers makes of such a model."""
    reference = Tokenizer(models.Unigram(pieces, unknown))
    reference.normalizer = norm.Sequence(steps)
    reference.pre_tokenizer = pre.Metaspace()
    reference.add_special_tokens(specials)
    reference.add_tokens([AddedToken("<user>", normalized=False)])
    first, _, last = single = pair.split()[:3]
    ids = [(name, reference.token_to_id(name)) for name in (first, last)]
    reference.post_processor = processors.TemplateProcessing(single, pair, ids)
    return reference


def zeros(pieces):
    return [(piece, 0.0) for piece in pieces]


PRECOMPILED = norm.Precompiled(charsmap(REPLACEMENTS))
BERT_PAIR = "[CLS] $A [SEP] $B:1 [SEP]:1"


def fairseq(first):
    reserved = {"<unk>": UNKNOWN, "<s>": CONTROL, "</s>": CONTROL, "<user>": USER_DEFINED}
    pieces = [*zeros([*first, "<user>"]), *VOCAB, ("<mask>", 0.0)]
    pieces = [(piece, -100.0 if piece == "<unk>NOTUSED" else score) for piece, score in pieces]
    steps = [PRECOMPILED, norm.Strip(left=False), norm.Replace(Regex(" {2,}"), "▁")]
    specials = [*first, AddedToken("<mask>", lstrip=True)]
    reference = converted(pieces, 3, steps, specials, "<s> $A </s> </s> $B </s>")
    return {"sentencepiece.bpe.model": model_file(reserved)}, reference


def xlm_roberta():
    return fairseq(["<s>", "<pad>", "</s>", "<unk>"])


def camembert():
    return fairseq(["<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED", "<s>", "</s>"])


def albert(do_lower_case=True, keep_accents=False):
    reserved = {"<pad>": CONTROL, "<unk>": UNKNOWN, **dict.fromkeys(SPECIALS[2:], CONTROL)}
    specials = [*list(reserved)[:-1], AddedToken("[MASK]", lstrip=True)]
    reserved["<user>"] = USER_DEFINED
    pieces = [*zeros(reserved), *((p, score - 100 * (p == "9,")) for p, score in VOCAB)]
    steps = [norm.Replace("``", '"'), norm.Replace("''", '"')]
    steps += [] if keep_accents else [norm.NFKD(), norm.StripAccents()]
    steps += [norm.Lowercase()] * do_lower_case + [PRECOMPILED, norm.Replace(Regex(" {2,}"), " ")]
    return {"spiece.model": model_file(reserved)}, converted(pieces, 1, steps, specials, BERT_PAIR)


def deberta(do_lower_case=False, split_by_punct=False):
    reserved = dict.fromkeys(["[PAD]", "[CLS]", "[SEP]"], CONTROL)
    specials = [*reserved, AddedToken("[UNK]", normalized=True), "[MASK]"]
    reserved |= {"[UNK]": UNKNOWN, "<user>": USER_DEFINED}
    steps = [norm.Lowercase()] * do_lower_case
    steps += [norm.Strip(), PRECOMPILED, norm.Replace(Regex(" {2,}"), " ")]
    reference = converted([*zeros(reserved), *VOCAB], 3, steps, specials, BERT_PAIR)
    if split_by_punct:
        reference.pre_tokenizer = pre.Sequence([pre.Punctuation(), pre.Metaspace()])
    return {"spm.model": model_file(reserved)}, reference


@pytest.mark.parametrize(
    ("name", "recipe", "settings"),
    [
        ("XLMRoberta", xlm_roberta, {}),
        ("Camembert", camembert, {}),
        ("Albert", albert, {}),
        ("Albert", albert, {"do_lower_case": False, "keep_accents": True}),
        ("DebertaV2", deberta, {}),
        ("DebertaV2", deberta, {"do_lower_case": True, "split_by_punct": True}),
    ],
)
def test_sentencepiece_model(compare, folder, saved, name, recipe, settings):
    files, reference = recipe(**settings)
    settings = {"tokenizer_class": f"{name}Tokenizer", **settings}
    model = folder(files | {"tokenizer_config.json": settings})
    rows = random_rows(600, name, SNIPPETS)
    compare(model, reference, rows)
    path = saved(model)
    compare(path.parent, reference, rows)
    written = Tokenizer.from_file(str(path))
    compare(model, written, rows)
    assert written.decode(written.encode("the film").ids) == "the film"
    assert json.loads(written.to_str())["model"] == json.loads(reference.to_str())["model"]


@pytest.mark.parametrize(
    ("model_type", "recipe"),
    [
        ("camembert", camembert),
        ("xlm-roberta", xlm_roberta),
        ("roberta", xlm_roberta),
        (None, albert),
    ],
)
def test_the_model_type_only_chooses_among_classes_that_fit(compare, folder, model_type, recipe):
    files, reference = recipe()
    model = folder(files | {"config.json": {"model_type": model_type}})
    compare(model, reference, random_rows(100, 0, SNIPPETS))


def test_a_mask_that_only_added_tokens_json_names_is_normalized(compare, folder):
    files, reference = deberta()
    files["added_tokens.json"] = {"[MASK]": reference.token_to_id("[MASK]")}
    reference.add_tokens([AddedToken("[MASK]", normalized=True, special=True)])
    compare(folder(files), reference, [("a [MASK] b",), ("a[MASK]  b",)])


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("bert-xlmr-tokenizer", xlm_roberta),
        ("xlm-roberta-regression", xlm_roberta),
        ("camembert-classifier", camembert),
        ("camembert-sentence", camembert),
        ("deberta-v2-multilabel", deberta),
        ("deberta-v2-v3-large-base", deberta),
    ],
)
def test_real_settings(compare, folder, shared, name, recipe):
    files, reference = recipe()
    files |= {p.name: p.read_bytes() for p in (shared / "data/side-files" / name).glob("*.json")}
    compare(folder(files), reference, [("The film  ﬁlming 0000", "café")])
