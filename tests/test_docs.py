"""The commands of the README and of docs/recipes.md, word for word.

A folder wins over a hub id of its name, so tiny checkpoints stand in for the models."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile

import foreign
import tiny

ROOT = Path(__file__).resolve().parent.parent
STAND_INS = {
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "distilbert-text-classification",
    "my-classifier": "bert-text-classification",
    "timpal0l/mdeberta-v3-base-squad2": "deberta-v2-question-answering",
    "facebook/wav2vec2-base-960h": "wav2vec2-automatic-speech-recognition",
}


def with_512_positions(tensors):
    name = "bert.embeddings.position_embeddings.weight"
    tensors[name] = tiny.seeded_tensor(name, (512, tiny.HIDDEN))


@pytest.fixture
def desk(tmp_path):
    """A folder with all that the commands name."""
    for folder, case in STAND_INS.items():
        tiny.write(case, tmp_path / folder)
    longer = {"max_position_embeddings": 512}
    tiny.write("bert-text-classification", tmp_path / "my-bert", longer, with_512_positions)
    foreign.layers(tmp_path, "y = MatMul(x, w)", w=foreign.matrix(foreign.WIDTH, foreign.WIDTH))
    (tmp_path / "dev.tsv").write_text("sentence\tlabel\na fine film\t1\na dull one\t0\n")
    soundfile.write(tmp_path / "speech.flac", np.sin(np.arange(16000) / 9) / 2, 16000)
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/recipes.md"])
def test_the_commands_run(onnxpress, desk, page):
    text = (ROOT / page).read_text(encoding="utf-8").replace("\\\n", "")
    commands = re.findall(r"^    (?:\$ )?onnxpress (.*)", text, re.MULTILINE)
    assert len(commands) >= 3
    for command in commands:
        assert onnxpress(*shlex.split(command, comments=True), cwd=desk).stdout


def test_the_table_of_docs_is_whole():
    page = ROOT / "README.md"
    linked = set(re.findall(r"\(docs/([a-z-]+\.md)", page.read_text(encoding="utf-8")))
    assert linked == {path.name for path in (ROOT / "docs").glob("*.md")}
