"""Recordings and pictures as samples: lists of them, verifying, calibrating and scoring.

The graphs are written here, and so simple that the right answers are plain: one names a picture's
strongest colour, and one reads a letter from each frame's level."""

import json
import wave

import numpy as np
import pytest
from PIL import Image

import foreign
import tiny

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]
FRAME = 320


@pytest.fixture
def painter(tmp_path):
    folder = tmp_path / "painter"
    config = {"model_type": "vit", "architectures": ["ViTForImageClassification"]}
    config |= {"image_size": 16, "id2label": dict(enumerate(COLOURS))}
    preprocessor = {"image_processor_type": "ViTImageProcessor", "size": 16}
    tiny.write_files(folder, {"config.json": config, "preprocessor_config.json": preprocessor})
    graph = """(float[batch, 3, 16, 16] pixel_values) => (float[batch, 3] logits) {
        flat = Flatten(pixel_values)
        logits = MatMul(flat, w)
    }"""
    w = np.repeat(np.eye(3, dtype=np.float32), 256, axis=0) / 64 + foreign.matrix(768, 3) / 20
    foreign.write(folder, graph, w=w)
    return folder


@pytest.fixture
def photos(tmp_path):
    """Two of each colour, in folders that are named after it."""
    for name, colour in COLOURS.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for file in ("a.png", "b b.JPG"):
            Image.new("RGB", (20, 30), colour).save(tmp_path / "photos" / name / file)
    (tmp_path / "photos/README.txt").write_text("not a picture")
    (tmp_path / "photos/red/._a.png").write_text("what macOS leaves behind")
    return tmp_path / "photos"


@pytest.fixture
def listener(tmp_path):
    folder = tmp_path / "listener"
    config = {"model_type": "wav2vec2", "architectures": ["Wav2Vec2ForCTC"], "vocab_size": 32}
    tiny.write_files(
        folder,
        {
            "config.json": config,
            "preprocessor_config.json": {"do_normalize": False},
            "vocab.json": {letter: i for i, letter in enumerate(LETTERS)},
        },
    )
    graph = """(float[batch, length] input_values) => (float[batch, frames, 32] logits) {
        frames = Reshape(input_values, shape)
        level = ReduceMean<axes = [2]>(frames)
        gap = Sub(level, levels)
        size = Abs(gap)
        logits = Neg(size)
    }"""
    levels = np.arange(32, dtype=np.float32) / 64
    foreign.write(folder, graph, shape=np.array([0, -1, FRAME]), levels=levels)
    return folder


def speak(path, text):
    ids = [i for letter in text.replace(" ", "|") for i in (LETTERS.index(letter), 0)]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.repeat(np.int16(ids) * 512, FRAME).tobytes())


def scores(onnxpress, target, data, *options):
    result = json.loads(onnxpress("eval", target, "--data", data, "--json", *options).stdout)
    return result["rows"], {key: s["value"] for key, s in result["files"][0]["scores"].items()}


def test_folders_name_the_classes(onnxpress, painter, photos):
    (photos / "red/a.png").rename(photos / "blue/wrong.png")
    rows, found = scores(onnxpress, painter, photos)
    assert (rows, found["accuracy"]) == (6, pytest.approx(100 * 5 / 6))


TABLES = {
    "labels.csv": "file_name,label\nred/a.png,red\ngreen/b b.JPG,blue\n",
    "excel.csv": "\ufeffLabel;Image\r\n0;red\\a.png\r\n\r\n2;green\\b b.JPG\r\n",
    "spaced.csv": "path, class\nred/a.png , RED\ngreen/a.png, Blue\n",
    "named.tsv": "file\tlabel\tname\nred/a.png\t0\tscarlet\ngreen/a.png\t2\tnavy\n",
    "rows.jsonl": '{"image": "red/a.png", "label": 0}\n{"image": "green/a.png", "label": 2}\n',
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_of_paths_and_labels(onnxpress, painter, photos, name):
    (photos / name).write_bytes(TABLES[name].encode())
    rows, found = scores(onnxpress, painter, photos / name)
    assert (rows, found["accuracy"]) == (2, 50)


@pytest.mark.every_case
@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("a.csv", "file,label\nred/a.png,red\ngone.png,red\n", "line 3: there is no file"),
        ("a.csv", "text,label\na fine film,red\n", "usual name for files"),
        ("a.csv", "file,label\nred/a.png,mauve\n", "mauve"),
        ("a.csv", "file,label\nREADME.txt,red\n", "README.txt"),
        ("a.txt", "red/a.png\n", "only a file on each line"),
        ("red/a.png", None, "a.png has no label"),
        ("red", None, "in a folder of its name"),
    ],
)
def test_bad_lists_are_refused(onnxpress, painter, photos, name, table, message):
    if table:
        (photos / name).write_text(table)
    assert message in onnxpress("eval", painter, "--data", photos / name, status=1).stderr


def test_word_error_rate(onnxpress, listener, tmp_path):
    rows = [
        ("THE CAT SAT", "The cat sat."),  # Letter case and punctuation do not count.
        ("A DOG RAN OFF", "a big dog ran"),  # One word is missing, and one too many.
        ("IT'S WELL KNOWN", "“It’s well-known,”"),
        ("GREEN EGGS", "green legs"),
    ]
    for i, (said, _) in enumerate(rows):
        speak(tmp_path / f"{i}.wav", said)
    lines = "".join(f"{i}.wav\t{truth}\n" for i, (_, truth) in enumerate(rows))
    (tmp_path / "rows.tsv").write_text("path\tsentence\n" + lines, encoding="utf-8")
    assert scores(onnxpress, listener, tmp_path / "rows.tsv") == (4, {"word_error_rate": 25})
    refusal = onnxpress("eval", listener, "--data", tmp_path / "0.wav", status=1).stderr
    assert "has no transcript" in refusal


def quantized(onnxpress, folder, *options):
    arguments = folder / "model.onnx", "-o", folder / "small.onnx", "--json"
    return json.loads(onnxpress("quantize", *arguments, *options).stdout)["files"][0]


@pytest.mark.parametrize("model_type", ["vit", "swin"])
def test_any_graph_with_a_preprocessor_takes_pictures(onnxpress, painter, photos, model_type):
    config = json.loads((painter / "config.json").read_text())
    tiny.write_files(painter, {"config.json": config | {"model_type": model_type}})
    file = quantized(onnxpress, painter, "--data", photos, "--no-calibrate")
    verified = file["verification"]
    assert (verified["samples"], verified["agreement_percent"]) == (6, 100)
    assert not verified["synthetic"]
    files = painter / "small.onnx", painter / "model.onnx"
    compared = onnxpress("compare", *files, "--data", photos, "--max-error", 5, "--json")
    assert json.loads(compared.stdout)["samples"] == 6


def test_synthetic_pictures_are_called_so(onnxpress, painter):
    verified = quantized(onnxpress, painter)["verification"]
    assert (verified["data"], verified["synthetic"]) == ("synthetic pictures", True)


def test_pictures_that_calibrate_do_not_verify(onnxpress, painter, photos):
    file = quantized(onnxpress, painter, "--calibration", photos)
    assert (file["calibration"]["samples"], file["verification"]["samples"]) == (4, 2)


def test_a_bad_picture_is_named_before_anything_is_written(onnxpress, painter, photos):
    (photos / "red/cut.png").write_bytes((photos / "red/a.png").read_bytes()[:50])
    arguments = painter / "model.onnx", "-o", painter / "small.onnx", "--data", photos
    assert "cut.png" in onnxpress("quantize", *arguments, status=1).stderr
    assert not (painter / "small.onnx").exists()
