"""`onnxpress tokenize` against the `tokenizers` package."""

import json
import random
import string
import unicodedata
from pathlib import Path

import pytest
import tokenizers

import tiny

if not tokenizers.__version__.startswith("0."):
    pytest.skip("tokenizers 1.x gives no offsets: install 0.x", allow_module_level=True)

from tokenizers import AddedToken, Tokenizer, models, processors
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [
    "the",
    "The",
    "film",
    "café",
    "cafe",
    "##ing",
    "##s.",
    "12",
    "!?",
    "a b",
    " a",
    "Ġa",
    '"\\',
]
SNIPPETS = [*WORDS, *SPECIALS, "[sep]", " ", " ", "  ", "\t", "\0", "\u3000", "İ", "Σ", "e", "-"]
# Latin, marks (twice as often), Greek, jamo, Tibetan vowels, punctuation, CJK, Hangul, ligatures.
BLOCKS = [
    (0, 0x80),
    (0x80, 0x250),
    (0x300, 0x370),
    (0x300, 0x330),
    (0x370, 0x400),
    (0x1100, 0x1200),
    (0xF70, 0xF85),
    (0x2000, 0x2070),
    (0x4E00, 0x4E20),
    (0xAC00, 0xAC40),
    (0xFB00, 0xFB50),
]
LETTERS = [chr(code) for code in sorted({c for block in BLOCKS for c in range(*block)})]
PRINTABLE = [letter for letter in LETTERS if letter not in "\0\r\n"]
PIECES = list(dict.fromkeys([*SPECIALS, *WORDS, *PRINTABLE, *(f"##{c}" for c in PRINTABLE)]))


def random_texts(count, seed, snippets=()):
    rng = random.Random(seed)

    def part():
        if rng.random() < 0.4:
            return rng.choice([*SNIPPETS, *snippets * 3])
        anywhere = [(0x400, 0xD800), (0xE000, 0x20000), (0x20000, 0x110000)]
        return chr(rng.randrange(*rng.choice(BLOCKS * 3 + anywhere)))

    return ["".join(part() for _ in range(rng.randrange(16))) for _ in range(count)]


def random_rows(count, seed, snippets=()):
    texts = random_texts(count, seed, snippets)
    return [(text,) for text in texts] + list(zip(texts[::8], texts[1::8]))


def bert(pieces=PIECES, specials=SPECIALS, **switches):
    """What Transformers builds from a vocab.txt."""
    _, unk, cls, sep, _ = specials
    ids = {piece: index for index, piece in enumerate(pieces)}
    reference = Tokenizer(models.WordPiece(ids, unk_token=unk))
    reference.normalizer = norm.BertNormalizer(**switches)
    reference.pre_tokenizer = pre.BertPreTokenizer()
    reference.add_special_tokens(specials)
    reference.post_processor = processors.BertProcessing((sep, ids[sep]), (cls, ids[cls]))
    return reference


def lines(pieces=PIECES):
    return "".join(f"{piece}\n" for piece in pieces)


@pytest.fixture
def folder(tmp_path):
    """folder({name: content}) writes text, bytes, a tokenizer or JSON, and gives the folder."""

    def write(files):
        root = tmp_path / "model"
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            data = content.to_str() if isinstance(content, Tokenizer) else content
            data = data if isinstance(data, str | bytes) else json.dumps(data)
            (root / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return root

    return write


@pytest.fixture
def tokenize(onnxpress, tmp_path):
    """tokenize(model, rows) gives what the program prints for each (text,) or (text, pair)."""

    def run(model, rows, *options):
        data = tmp_path / "rows.jsonl"
        objects = (dict(zip(("text", "text_pair"), row)) for row in rows)
        data.write_bytes(lines(json.dumps(o, ensure_ascii=False) for o in objects).encode())
        output = onnxpress("tokenize", model, "--json", "--data", data, *options).stdout
        results = [json.loads(line) for line in output.split("\n")[:-1]]
        assert len(results) == len(rows)
        return results

    return run


@pytest.fixture
def compare(tokenize):
    def check(model, reference, rows, *options):
        for row, got in zip(rows, tokenize(model, rows, *options)):
            want = reference.encode(*row)
            assert got["ids"] == want.ids, ascii(row)
            assert got["type_ids"] == want.type_ids, ascii(row)
            assert list(map(tuple, got["offsets"])) == want.offsets, ascii(row)

    return check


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
}
POST_PROCESSORS = {
    "none": None,
    "roberta": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2)),
    "roberta-no-prefix": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2), True, False),
    "roberta-untrimmed": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2), False),
    "template": processors.TemplateProcessing(
        single="$A:1 two:2",
        pair="two $B:0 [SEP]:3 $A:1",
        special_tokens=[("[SEP]", 3), {"id": "two", "ids": [2, 4], "tokens": ["[CLS]", "[MASK]"]}],
    ),
}


def with_stages(reference, **stages):
    """The package's setters do not all take None, so this goes through JSON."""
    description = json.loads(reference.to_str())
    for name, stage in stages.items():
        description[name] = None if stage is None else json.loads(stage.__getstate__())
    return Tokenizer.from_str(json.dumps(description))


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizer(compare, folder, name):
    reference = with_stages(bert(), normalizer=NORMALIZERS[name], pre_tokenizer=pre.Digits())
    compare(folder({"tokenizer.json": reference}), reference, random_rows(1500, name))


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_pre_tokenizer(compare, folder, name):
    reference = with_stages(bert(), normalizer=None, pre_tokenizer=PRE_TOKENIZERS[name])
    compare(folder({"tokenizer.json": reference}), reference, random_rows(1000, name))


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


# All that Unicode has assigned, and the edges of the planes that are empty or private.
CODE_POINTS = [*range(1, 0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)]
CODE_POINTS += [c for c in range(0x20000, 0x110000) if c % 0x10000 in (0, 0xFFFD, 0xFFFE, 0xFFFF)]
CODE_POINTS += [c for c in range(0x20000, 0x33500) if c % 16 in (0, 15) or 0x2F800 <= c < 0x2FA20]


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer"),
    [
        (norm.BertNormalizer(), pre.BertPreTokenizer()),
        (norm.Sequence([norm.NFKC(), norm.Lowercase()]), pre.Whitespace()),
        (norm.StripAccents(), pre.Sequence([pre.WhitespaceSplit(), pre.Digits()])),
    ],
    ids=["bert", "nfkc", "strip-accents"],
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


HUB_MODELS = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
]


def hub_file(model, name):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name))


def hub_tokenizer(model):
    reference = Tokenizer.from_file(str(hub_file(model, "tokenizer.json")))
    reference.no_padding()
    reference.no_truncation()
    return reference


def hub_files(model, source):
    names = (source, "tokenizer_config.json", "config.json")
    return {name: hub_file(model, name).read_bytes() for name in names}


@pytest.mark.parametrize("source", ["tokenizer.json", "vocab.txt"])
@pytest.mark.parametrize("model", HUB_MODELS)
def test_hub_tokenizer(compare, folder, hub_model, model, source):
    reference = hub_tokenizer(hub_model(model))
    rows = random_rows(2000, model, ("<mask>", "</s>"))
    if "mpnet" in model and source == "vocab.txt":
        rows = [row[:1] for row in rows]  # Transformers gives a pair other type ids from this file.
        rows = [row for row in rows if "<mask>" not in row[0]]  # Nor does it trim offsets.
    compare(folder(hub_files(model, source)), reference, rows)


def shared_texts(shared):
    texts = []
    for path in sorted((shared / "data").glob("*.*")):
        for line in path.read_text(encoding="utf-8").split("\n"):
            values = json.loads(line).values() if path.suffix == ".jsonl" and line else [line]
            for value in values:
                texts += [v for v in (value if isinstance(value, list) else [value]) if v == str(v)]
    return list(dict.fromkeys([*texts, *(unicodedata.normalize("NFD", text) for text in texts)]))


@pytest.mark.parametrize("model", HUB_MODELS[:2])
def test_shared_data(compare, folder, hub_model, shared, model):
    reference = hub_tokenizer(hub_model(model))
    rows = [(text,) for text in shared_texts(shared)]
    assert len(rows) > 1000
    compare(folder(hub_files(model, "tokenizer.json")), reference, rows)


def altered(**members):
    description = json.loads(bert([*SPECIALS, "a"]).to_str())
    model = description["model"] | members.pop("model", {})
    return {"tokenizer.json": description | members | {"model": model}}


def beside_vocab(name, content):
    return {"vocab.txt": lines(), name: content}


def configured(**settings):
    return beside_vocab("tokenizer_config.json", settings)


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
    "spiece.model is a kind of tokenizer that is not supported": {"spiece.model": b"\n\x01"},
    "cut short": {"tokenizer.json": '{"model": {'},
    'has no "model"': {"tokenizer.json": {}},
    "model is BPE": {"tokenizer.json": {"model": {"vocab": {}, "merges": []}}},
    "model is Unigram": altered(model={"type": "Unigram"}),
    "lacks its piece for unknown words": altered(model={"unk_token": "<unk>"}),
    'gives "a" no id': altered(model={"vocab": {"[UNK]": 0, "a": -1}}),
    'gives "b" no id': altered(model={"vocab": {"[UNK]": 0, "b": 2**40}}),
    "a piece with a NUL": altered(model={"vocab": {"[UNK]": 0, "a": 1, "a\0": 2}}),
    "normalizer.normalizers[0] is Nmt": altered(
        normalizer={"type": "Sequence", "normalizers": [{"type": "Nmt"}]}
    ),
    "pre_tokenizer is Metaspace": altered(pre_tokenizer={"type": "Metaspace"}),
    "post_processor is ByteLevel": altered(post_processor={"type": "ByteLevel"}),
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
