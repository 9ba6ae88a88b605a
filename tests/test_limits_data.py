"""Past each limit of docs/limits.md on tokenizers and samples, a cheap refusal that names it."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
import pytest

import pictures
import test_audio
import test_media
import tiny
from caps import capped, refused
from test_tokenize_unigram import charsmap, field

painter = test_media.painter
MIB = 1 << 20
WORDS = {"type": "WordPiece", "vocab": {"[UNK]": 0, "a": 1}}


def sparse(path, size, start=b""):
    with path.open("wb") as stream:
        stream.write(start)
        stream.truncate(size)
    return path


def described(model=WORDS, **stages):
    return {"tokenizer.json": json.dumps({"model": model, **stages}).encode()}


def normalizing(*steps):
    return described(normalizer={"type": "Sequence", "normalizers": steps})


def splitting(*steps):
    return described(pre_tokenizer={"type": "Sequence", "pretokenizers": steps})


def replace(regex, content=""):
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


def precompiled(replacements):
    encoded = base64.b64encode(charsmap(replacements)).decode()
    return {"type": "Precompiled", "precompiled_charsmap": encoded}


def template(*items):
    return described(post_processor={"type": "TemplateProcessing", "single": items, "pair": []})


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


LONG = "a" * 4097
BYTES = {"type": "ByteLevel", "add_prefix_space": True, "use_regex": False}
# By name, the words of the refusal and a function that makes the files.
TOKENIZERS = {
    "nesting": ("limit of 64 levels", lambda: {"tokenizer.json": b"[" * 100_000}),
    "objects": ("limit of 2000000 objects", lambda: {"tokenizer.json": b"[" + b"{}," * 2_000_001}),
    "values": ("limit of 16000000 values", lambda: {"tokenizer.json": b"[" + b"0," * 16_000_000}),
    "lines": ("limit of 4000000 lines", lambda: {"vocab.txt": b"\n" * 4_000_001}),
    "merges": (
        "merges.txt has more than the limit of 4000000 lines",
        lambda: {"vocab.json": b'{"a": 0}', "merges.txt": b"\n" * 4_000_001},
    ),
    "listed merges": (
        "limit of 4000000 merges",
        lambda: described({"vocab": {}, "merges": [None] * 4_000_001}),
    ),
    "pieces": ("limit of 4000000 pieces", lambda: {"spm.model": field(1, b"") * 4_000_001}),
    "id": ("limit of 4000000", lambda: described({**WORDS, "vocab": {"a": 4_000_000}})),
    "id in a template": ("limit of 4000000", lambda: template({"ids": [2**31 - 2]})),
    "piece": ("limit of 4096 bytes", lambda: described({**WORDS, "vocab": {LONG: 0}})),
    "scored piece": ("limit of 4096 bytes", lambda: described({"vocab": [[LONG, 0]]})),
    "added token": ("limit of 4096 bytes", lambda: described(added_tokens=[{"content": LONG}])),
    "affix": (
        "limit of 32 bytes",
        lambda: described({"vocab": {}, "merges": [], "end_of_word_suffix": "a" * 33}),
    ),
    "normaliser steps": ("limit of 64 steps", lambda: normalizing(*[{"type": "NFC"}] * 65)),
    "splitting steps": ("limit of 64 steps", lambda: splitting(*[{"type": "Digits"}] * 65)),
    "doubling": ("limit of 32 times", lambda: normalizing(*[replace("a", "aa")] * 64)),
    "one replacement": ("limit of 32 times", lambda: normalizing(replace("", "b" * MIB))),
    "doubling map": ("limit of 32 times", lambda: normalizing(*[precompiled({"a": "aa"})] * 64)),
    "doubling bytes": ("limit of 32 times", lambda: splitting(*[BYTES] * 64)),
    "map's rule": ("limit of 128 bytes", lambda: normalizing(precompiled({"b": "c" * 129}))),
    "pattern": ("limit of 16384 bytes", lambda: normalizing(replace("b" * 16385))),
    "compiled": ("limit of 4 MiB", lambda: normalizing(replace("(((b){300}){300}){300}"))),
    "exponential": ("limit of 1000 steps", lambda: normalizing(replace("(a+)+[bc]"))),
    "quadratic": ("limit of 1000 steps", lambda: normalizing(replace("a*+[bc]"))),
    # Each place to go back to has room for every group.
    "backtracking": ("128 MiB", lambda: normalizing(replace("(a)*(?:c" + "()" * 3000 + ")?"))),
    "template": ("limit of 256 tokens", lambda: template(*[{"ids": [0] * 200}] * 2)),
    "repeated text": ("repeats a text", lambda: template(*[{"seq": "A"}] * 2)),
}


@pytest.mark.every_case
@pytest.mark.parametrize("name", TOKENIZERS)
def test_tokenizer(onnxpress, tmp_path, name):
    words, files = TOKENIZERS[name]
    refused(onnxpress, "tokenize", write(tmp_path, files()), "a" * 5000, words=words)


@pytest.mark.parametrize("name", ["tokenizer.json", "vocab.txt", "tokenizer_config.json"])
def test_size_of_a_tokenizers_file(onnxpress, tmp_path, name):
    (tmp_path / "vocab.txt").write_text("[UNK]\n")
    sparse(tmp_path / name, 256 * MIB + 1)
    refused(onnxpress, "tokenize", tmp_path, "a", words=[name, "limit of 256 MiB"], mib=200)


def test_unicodes_longest_decomposition_is_within_the_limit(onnxpress, tmp_path):
    files = described(normalizer={"type": "NFKD"}, pre_tokenizer={"type": "WhitespaceSplit"})
    result = capped(onnxpress, "tokenize", write(tmp_path, files), "\ufdfa" * 1000, "--json")
    assert len(json.loads(result.stdout)["ids"]) == 3001  # it has three spaces


@pytest.mark.parametrize(
    ("steps", "words"),
    [(60, "limit of 32 times"), (0, "limit of 64 steps")],
    ids=["growth", "steps"],
)
def test_decoder(onnxpress, tmp_path, steps, words):
    source = tiny.write("bert-fill-mask", tmp_path / "source")
    doubling = {"type": "Replace", "pattern": {"String": "a"}, "content": "aa"}
    description = json.loads((source / "tokenizer.json").read_text())
    decoders = [doubling] * steps or [{"type": "Fuse"}] * 65
    description["decoder"] = {"type": "Sequence", "decoders": decoders}
    (source / "tokenizer.json").write_text(json.dumps(description))
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick", "--precision", "fp32")
    refused(onnxpress, "run", tmp_path / "out", "a [MASK]", "--threads", 1, words=words)


SAMPLES = {
    "line.txt": ("line 2 has a text longer than the limit of 16 MiB", b"a\n", b"a", 16 * MIB + 1),
    "wide.csv": ("limit of 65536 columns", b"text", b",", 65536),
    "name.csv": ("limit of 4096 bytes", b"text,", b"a", 4097),
    "deep.jsonl": ("limit of 64 levels", b'{"text": "a"}\n{"text": ', b"[", 100_000),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(onnxpress, tmp_path, name):
    words, start, filler, count = SAMPLES[name]
    write(tmp_path, described() | {name: start + filler * count})
    refused(onnxpress, "tokenize", tmp_path, "--data", tmp_path / name, words=words)


def test_size_of_a_file_of_samples(onnxpress, tmp_path):
    data = sparse(write(tmp_path, described()) / "rows.txt", 2048 * MIB + 1)
    refused(onnxpress, "tokenize", tmp_path, "--data", data, words="limit of 2 GiB")


def npy(shape):
    stream = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def claiming_npz(size):
    """Its directory and its array's header agree on the size, and deflate could reach that."""
    stream, header = io.BytesIO(), npy((size,))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        archive.writestr("pixel_values.npy", header + bytes(size // 1000))
        archive.filelist[0].file_size = len(header) + size
    return stream.getvalue()


def sized_jpeg(width, height, **options):
    small = pictures.saved(pictures.noise(24, 17), "JPEG", **options)
    return small.replace(struct.pack(">HH", 17, 24), struct.pack(">HH", height, width), 1)


def repeated_scans():
    """A scan that gives the first coefficients in full may come again and again."""
    content = pictures.saved(pictures.noise(8, 8, "L"), "JPEG", progressive=True)
    start = content.index(b"\xff\xda")
    scan = bytearray(content[start : content.index(b"\xff\xc4", start)])
    scan[9] = 0  # no bits are left for later scans
    return content[:start] + bytes(scan) * 101 + b"\xff\xd9"


def empty_png(width, height):
    return pictures.png_header(width, height) + pictures.chunk(b"IDAT")


INPUTS = {
    "header.npy": ("limit of 1 MiB", b"\x93NUMPY\2\0" + struct.pack("<I", 2**32 - 1)),
    "rank.npy": ("limit of 8 dimensions", npy((1,) * 9) + b"\0"),
    "claim.npy": ("but has 0 bytes", npy((2**40,))),
    "bomb.npz": ("limit of 1 GiB and 100 times", claiming_npz(2**30)),
    "area.jpg": ("limit of 180 million", sized_jpeg(18001, 10000)),
    "side.png": ("65535 a side", empty_png(65536, 1)),
    "claim.png": ("is cut short", empty_png(18000, 10000)),
    "chunk.png": ("is cut short", pictures.png_header(1, 1) + b"\x7f\0\0\0tEXt"),
    "claim.jpg": ("is cut short", sized_jpeg(18000, 10000, progressive=True)),
    "scans.jpg": ("limit of 100 scans", repeated_scans()),
}


@pytest.mark.every_case
@pytest.mark.parametrize("name", INPUTS)
def test_arrays_and_pictures(onnxpress, painter, tmp_path, name):
    words, content = INPUTS[name]
    path = write(tmp_path, {name: content}) / name
    refused(onnxpress, "run", painter, "--data", path, "--threads", 1, words=words)


def test_size_of_a_pictures_file(onnxpress, painter, tmp_path):
    path = sparse(tmp_path / "a.png", 1024 * MIB + 1, empty_png(1, 1))
    refused(onnxpress, "run", painter, path, "--threads", 1, words="larger than 1 GiB")


def test_size_of_a_prepared_picture(onnxpress, painter, tmp_path):
    (painter / "preprocessor_config.json").write_text('{"size": 8193}')
    pictures.noise(2, 2).save(tmp_path / "a.png")
    refused(onnxpress, "run", painter, tmp_path / "a.png", "--threads", 1, words="1 and 8192")


def silence(path, frames, rate, channels=1):
    size = frames * channels
    layout = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels, channels, 8)
    start = b"RIFF" + struct.pack("<I", 36 + size) + b"WAVEfmt " + layout
    return sparse(path, 44 + size, start + b"data" + struct.pack("<I", size))


RECORDINGS = {
    "limit of 4 hours": ((4 * 3600 * 1000 + 1, 1000), {}),
    "limit of 0.25 hours": ((901 * 1000, 1000), {"sampling_rate": 768_000}),
    "not between 1000 and 768000": ((100, 768_001), {}),
    "should be between 1000 and 768000": ((100, 16000), {"sampling_rate": 768_001}),
    "limit of 256": ((100, 16000, 257), {}),
    "should be a finite number": ((100, 16000), {"padding_value": 1e39}),
}


@pytest.mark.parametrize("words", RECORDINGS)
def test_recordings(onnxpress, tmp_path, words):
    layout, settings = RECORDINGS[words]
    model = test_audio.write_model(tmp_path, "features", preprocessor_config=settings)
    path = silence(tmp_path / "a.wav", *layout)
    refused(onnxpress, "run", model, path, "--threads", 1, words=words)


@pytest.mark.parametrize(("levels", "words"), [(8, "more than 16 times"), (9, "8 folders deep")])
def test_folders_of_links_to_folders_of_links(onnxpress, tmp_path, levels, words):
    model = test_audio.write_model(tmp_path, "features")
    for level in range(levels + 1):
        (tmp_path / str(level)).mkdir()
        for link in range(20 if level else 0):
            (tmp_path / str(level - 1) / str(link)).symlink_to(tmp_path / str(level))
    refused(onnxpress, "run", model, tmp_path / "0", "--threads", 1, words=words)
