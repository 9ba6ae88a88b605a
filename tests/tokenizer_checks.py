"""What the test_tokenize*.py files share: texts, references and the comparison with them."""

import json
import random
import shutil

import pytest
import tokenizers

import tiny

if not tokenizers.__version__.startswith("0."):
    pytest.skip("tokenizers 1.x gives no offsets: install 0.x", allow_module_level=True)

from tokenizers import Tokenizer, models, processors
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
            pair = (
                (got["ids"], got["type_ids"], list(map(tuple, got["offsets"]))),
                (want.ids, want.type_ids, want.offsets),
            )
            assert pair[0] == pair[1], f"{row!a} gives\n{pair[0]}, not\n{pair[1]}"

    return check


def with_stages(reference, **stages):
    """The package's setters do not all take None, so this goes through JSON."""
    description = json.loads(reference.to_str())
    for name, stage in stages.items():
        description[name] = None if stage is None else json.loads(stage.__getstate__())
    return Tokenizer.from_str(json.dumps(description))


# All that Unicode has assigned, and the edges of the planes that are empty or private.
CODE_POINTS = [*range(1, 0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)]
CODE_POINTS += [c for c in range(0x20000, 0x110000) if c % 0x10000 in (0, 0xFFFD, 0xFFFE, 0xFFFF)]
CODE_POINTS += [c for c in range(0x20000, 0x33500) if c % 16 in (0, 15) or 0x2F800 <= c < 0x2FA20]


@pytest.fixture
def saved(onnxpress, tmp_path):
    """saved(model) gives the path of the tokenizer.json that `convert` writes for those files."""

    def convert(model):
        source = tiny.write("distilbert-text-classification", tmp_path / "source")
        for name in ("vocab.txt", "tokenizer.json", "tokenizer_config.json"):
            (source / name).unlink(missing_ok=True)
        shutil.copytree(model, source, dirs_exist_ok=True)
        onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
        return tmp_path / "out/tokenizer.json"

    return convert
