"""`onnxpress tokenize` against the `tokenizers` package: the stages, and WordPiece."""

import json
import random
import string

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, processors
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import tiny
import tokenizer_checks as checks
from tokenizer_checks import (
    CODE_POINTS,
    PIECES,
    PRINTABLE,
    SPECIALS,
    bert,
    lines,
    random_rows,
    with_stages,
)

compare, folder, tokenize = checks.compare, checks.folder, checks.tokenize

NORMALIZERS = {
    "none": None,
    "uncased": norm.BertNormalizer(),
    "cased": norm.BertNormalizer(lowercase=False),
    "accents-kept": norm.BertNormalizer(strip_accents=False, handle_chinese_chars=False),
    "uncleaned": norm.BertNormalizer(clean_text=False, lowercase=False, strip_accents=True),
    "nfc": norm.NFC(),
    "nfd": norm.NFD(),
    "nfkc": norm.NFKC(),
    "nfkd": norm.NFKD(),
    "lowercase": norm.Lowercase(),
    "strip-accents": norm.StripAccents(),
    "strip": norm.Strip(),
    "strip-left": norm.Strip(right=False),
    "sequence": norm.Sequence([norm.NFKD(), norm.Sequence([norm.Lowercase()]), norm.NFC()]),
    "nmt": norm.Nmt(),
    "prepend": norm.Sequence([norm.Strip(), norm.Prepend("é-")]),
    "replace": norm.Sequence([norm.Replace("e", "<é>"), norm.Replace("!?", "")]),
    "replace-regex": norm.Replace(Regex(r" {2,}|\s+$|(?i:the)|[\h\s]-"), "_"),
}
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PRE_TOKENIZERS = {
    "none": None,
    "bert": pre.BertPreTokenizer(),
    "whitespace": pre.Whitespace(),
    "whitespace-split": pre.WhitespaceSplit(),
    "numbers": pre.Digits(),
    "digits": pre.Digits(individual_digits=True),
    "sequence": pre.Sequence([pre.WhitespaceSplit(), pre.Digits(), pre.Punctuation()]),
    **{behavior: pre.Punctuation(behavior) for behavior in BEHAVIORS},
    **{
        f"split-{behavior}-{invert}": pre.Split(Regex(r"\s|[a-h]+|[[:upper:]]é"), behavior, invert)
        for behavior in BEHAVIORS
        for invert in (False, True)
    },
    "split-string": pre.Split(".", "isolated"),
    "split-empty-matches": pre.Split(Regex("e*"), "merged_with_next"),
    "delimiter": pre.CharDelimiterSplit("e"),
    **{
        f"metaspace-{scheme}-{split}": pre.Metaspace("é", scheme, split)
        for scheme in ("always", "first", "never")
        for split in (False, True)
    },
    "metaspace-words": pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace("-", "first")]),
    "bytes": pre.ByteLevel(add_prefix_space=False),
    "bytes-prefix": pre.Sequence([pre.Digits(), pre.ByteLevel(add_prefix_space=True)]),
    "bytes-whole": pre.ByteLevel(add_prefix_space=True, use_regex=False),
}
POST_PROCESSORS = {
    "none": None,
    "roberta": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2)),
    "roberta-no-prefix": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2), True, False),
    "roberta-untrimmed": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2), False),
    "bytes": processors.ByteLevel(trim_offsets=True),
    "sequence": processors.Sequence(
        [processors.ByteLevel(), processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))]
    ),
    "template": processors.TemplateProcessing(
        single="$A:1 two:2",
        pair="two $B:0 [SEP]:3 $A:1",
        special_tokens=[("[SEP]", 3), {"id": "two", "ids": [2, 4], "tokens": ["[CLS]", "[MASK]"]}],
    ),
}


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizer(compare, folder, name):
    reference = with_stages(bert(), normalizer=NORMALIZERS[name], pre_tokenizer=pre.Digits())
    compare(folder({"tokenizer.json": reference}), reference, random_rows(1500, name))


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_pre_tokenizer(compare, folder, name):
    reference = with_stages(bert(), normalizer=None, pre_tokenizer=PRE_TOKENIZERS[name])
    compare(folder({"tokenizer.json": reference}), reference, random_rows(1000, name))


def test_word_characters_of_a_pattern_include_marks(compare, folder):
    reference = with_stages(
        bert(), normalizer=None, pre_tokenizer=pre.Split(Regex(r"\W"), "removed")
    )
    compare(folder({"tokenizer.json": reference}), reference, [("e\u0301a b_1-\u0f71",)])


@pytest.mark.parametrize("name", POST_PROCESSORS)
def test_post_processor(compare, folder, name):
    reference = bert(lowercase=False)
    reference.add_special_tokens([AddedToken("<m>", lstrip=True, rstrip=True)])
    reference = with_stages(reference, pre_tokenizer=None, post_processor=POST_PROCESSORS[name])
    compare(folder({"tokenizer.json": reference}), reference, random_rows(1000, name, ("<m>",)))


@pytest.mark.parametrize("seed", range(8))
def test_added_tokens_with_any_flags(compare, folder, seed):
    rng = random.Random(seed)
    contents = ("<m>", "<m>>", "film", "Élan", "new york", "e", "一丁", "ing")
    reference = bert()
    for content in contents:
        flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
        reference.add_tokens([AddedToken(content, **{f: rng.random() < 0.5 for f in flags})])
    rows = random_rows(1000, seed, (*contents, "elan", "New\tYork", "FILM", " "))
    compare(folder({"tokenizer.json": reference}), reference, rows)


@pytest.mark.parametrize(("prefix", "longest"), [("@@", 100), ("", 4), ("absent", 100)])
def test_wordpiece_options(compare, folder, prefix, longest):
    reference = bert([piece.replace("##", "@@") for piece in PIECES])
    reference.model.continuing_subword_prefix = prefix
    reference.model.max_input_chars_per_word = longest
    rows = random_rows(300, prefix) + [("я" * n,) for n in (4, 5)]
    rows += [("β" * n,) for n in (4, 5, 100, 101, 2000)]
    compare(folder({"tokenizer.json": reference}), reference, rows)


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer"),
    [
        (norm.BertNormalizer(), pre.BertPreTokenizer()),
        (norm.Sequence([norm.NFKC(), norm.Lowercase()]), pre.Whitespace()),
        (norm.StripAccents(), pre.Sequence([pre.WhitespaceSplit(), pre.Digits()])),
        (norm.Nmt(), pre.ByteLevel()),
    ],
    ids=["bert", "nfkc", "strip-accents", "bytes"],
)
def test_every_code_point(compare, folder, normalizer, pre_tokenizer):
    """Each letter is a piece, with another id inside a word, so any difference shows."""
    letters = [chr(code) for code in CODE_POINTS]
    reference = bert([*SPECIALS, *letters, *(f"##{letter}" for letter in letters)])
    reference.normalizer, reference.pre_tokenizer = normalizer, pre_tokenizer
    chunks = (letters[start : start + 500] for start in range(0, len(letters), 500))
    rows = [(" ".join(f"a{letter}\u0334b" for letter in chunk),) for chunk in chunks]
    compare(folder({"tokenizer.json": reference}), reference, rows)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("length", [3, 4, 8, 9])
def test_truncation(compare, folder, side, length):
    model = folder({"vocab.txt": lines(), "tokenizer_config.json": {"truncation_side": side}})
    reference = bert()
    reference.enable_truncation(length, direction=side)
    texts = [" ".join(string.ascii_lowercase[:count]) for count in range(10)]
    rows = [(a,) for a in texts] + [(a, b) for a in texts for b in texts]
    compare(model, reference, rows, "--max-length", length)


def test_stored_padding_and_truncation_are_not_applied(compare, folder):
    stored = bert()
    stored.enable_truncation(4)
    stored.enable_padding(length=32)
    compare(folder({"tokenizer.json": stored}), bert(), random_rows(20, 0))


def test_format_2(compare, folder):
    """As `tokenizers` 1.x saves it."""
    description = json.loads(bert().to_str())
    single = [{"ids": [2]}, {"seq": "A"}, {"ids": [3]}]
    pair = [*single, {"seq": "B", "type_id": 1}, {"ids": [3], "type_id": 1}]
    description |= {
        "version": "2.0",
        "piece_normalizer": None,
        "post_processor": {"type": "TemplateProcessing", "single": single, "pair": pair},
    }
    compare(folder({"tokenizer.json": description}), bert(), random_rows(50, 0))


@pytest.mark.parametrize("source", ["vocab.txt", "tokenizer.json"])
@pytest.mark.parametrize(
    ("settings", "switches"),
    [
        ({}, {}),
        ({"do_lower_case": False}, {"lowercase": False}),
        ({"strip_accents": False}, {"strip_accents": False}),
        ({"tokenize_chinese_chars": False}, {"handle_chinese_chars": False}),
    ],
)
def test_bert_settings_decide_the_normalizer(compare, folder, source, settings, switches):
    content = lines() if source == "vocab.txt" else bert(lowercase=False, strip_accents=True)
    config = {"model_type": "distilbert"}
    model = folder({source: content, "tokenizer_config.json": settings, "config.json": config})
    compare(model, bert(**switches), random_rows(200, 0))


def test_the_generic_class_leaves_the_normalizer(compare, folder):
    reference = bert(lowercase=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": True}
    files = {"tokenizer_config.json": settings, "config.json": {"model_type": "bert"}}
    compare(folder({"tokenizer.json": reference, **files}), reference, random_rows(200, 0))


@pytest.mark.parametrize(
    "content",
    [
        lines().replace("\n", "\r\n").encode(),
        lines().replace("\n", "\r").encode(),
        lines().encode("utf-8-sig"),
        lines().encode("utf-16"),
        lines()[:-1].encode(),
        (lines() + "\n\n").encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "no-final-newline", "blank-lines-at-the-end"],
)
def test_vocab_txt_as_editors_save_it(compare, folder, content):
    compare(folder({"vocab.txt": content}), bert(), [*random_rows(100, 0), ("a" + PRINTABLE[-1],)])


def test_blank_and_repeated_lines_keep_their_ids(compare, folder):
    pieces = [*SPECIALS, "a", "", "b", "", "a", "c"]
    compare(folder({"vocab.txt": lines(pieces)}), bert(pieces), [("a b c",)])


@pytest.mark.parametrize(("ending", "stated"), [("\n\n", 6), ("  \n", 6), ("\n", 7)])
def test_blank_lines_at_the_end_do_not_move_added_tokens(tokenize, folder, ending, stated):
    vocab = lines([*SPECIALS, "a"]) + ending
    decoder = {"added_tokens_decoder": {stated: {"content": "new"}}}
    for files in ({"added_tokens.json": {"new": stated}}, {"tokenizer_config.json": decoder}):
        [got] = tokenize(folder({"vocab.txt": vocab, **files}), [("a new",)])
        assert got["ids"] == [2, 5, stated, 3]


@pytest.mark.parametrize("name", ["tokenizer_config.json", "special_tokens_map.json"])
def test_renamed_special_tokens(compare, folder, name):
    specials = ["<pad>", "<unk>", "<s>", "</s>", "<mask>"]
    pieces = [*PIECES[5:], *specials]
    settings = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token"], specials))
    settings["mask_token"] = {"__type": "AddedToken", "content": "<mask>", "lstrip": True}
    settings["additional_special_tokens"] = ["<E1>"]
    reference = bert(pieces, specials)
    reference.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True), "<E1>"])
    rows = random_rows(300, 0, (*specials, "<E1>", "<e1>"))
    compare(folder({"vocab.txt": lines(pieces), name: settings}), reference, rows)


def test_added_tokens_json(compare, folder):
    added = {"<E1>": len(PIECES) + 1, "Covid": len(PIECES)}
    special_map = {"additional_special_tokens": ["<E1>"]}
    files = {"added_tokens.json": added, "special_tokens_map.json": special_map}
    reference = bert()
    reference.add_tokens(["Covid"])
    reference.add_special_tokens(["<E1>"])
    rows = random_rows(300, 0, ("COVID", "<E1>", "<e1>"))
    compare(folder({"vocab.txt": lines(), **files}), reference, rows)


def test_added_tokens_decoder_replaces_the_older_files(compare, folder):
    decoder = {
        len(PIECES) + 1: {"content": "<E1>", "special": True, "rstrip": True},
        len(PIECES): {"content": "Covid", "single_word": True},
    }
    files = {
        "tokenizer_config.json": {"added_tokens_decoder": decoder},
        "added_tokens.json": {"film": 1},
        "special_tokens_map.json": {"cls_token": "the"},
    }
    reference = bert()
    reference.add_tokens([AddedToken("Covid", single_word=True)])
    reference.add_special_tokens([AddedToken("<E1>", rstrip=True, special=True)])
    rows = random_rows(300, 0, ("COVID", "<E1>", "<e1>"))
    compare(folder({"vocab.txt": lines(), **files}), reference, rows)


def test_split_special_tokens(compare, folder):
    model = folder({"vocab.txt": lines(), "tokenizer_config.json": {"split_special_tokens": True}})
    reference = bert()
    reference.encode_special_tokens = True
    compare(model, reference, random_rows(200, 0))


def test_mpnet_from_vocab_txt(compare, folder):
    specials = ["<pad>", "[UNK]", "<s>", "</s>", "<mask>"]
    pieces = [*specials, *PIECES[5:]]
    reference = bert(pieces, specials)
    reference.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True)])
    reference.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B:1 </s>:1", [("<s>", 2), ("</s>", 3)]
    )
    model = folder({"vocab.txt": lines(pieces), "config.json": {"model_type": "mpnet"}})
    compare(model, reference, random_rows(300, 0, tuple(specials)))


def test_mpnet_leaves_chinese_to_tokenizer_json(compare, folder):
    reference = bert(handle_chinese_chars=False)
    model = folder({"tokenizer.json": reference, "config.json": {"model_type": "mpnet"}})
    compare(model, reference, [("一丁",)])


def test_tokens_are_spelled_as_in_the_vocabulary(tokenize, folder):
    model = folder({"vocab.txt": lines(), "added_tokens.json": {"covid": len(PIECES)}})
    [got] = tokenize(model, [("Filming COVID ☃",)])
    assert got["tokens"] == ["[CLS]", "film", "##ing", "covid", "[UNK]", "[SEP]"]


def test_convert_writes_a_tokenizer_json_that_the_package_loads(onnxpress, compare, tmp_path):
    source = tiny.write("distilbert-text-classification", tmp_path / "source")
    pieces = (source / "vocab.txt").read_text().split("\n")[:-1]
    pieces[-3:] = ['"\\', "\x01é", "##一"]
    (source / "vocab.txt").write_bytes(lines(pieces).encode())
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    written = Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))
    assert written.get_vocab() == bert(pieces).get_vocab()
    for reference in (written, bert(pieces)):
        compare(source, reference, random_rows(200, 0))
    compare(tmp_path / "out", written, random_rows(200, 0))
