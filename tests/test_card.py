"""The model card in a converted folder, as huggingface_hub reads it."""

import pytest
from huggingface_hub import ModelCard

import graphs
import tiny

NAME = "bert-text-classification"


@pytest.fixture
def card(onnxpress, tmp_path):
    """Converts a checkpoint with that README, and gives the new card."""

    def convert(readme, *options):
        source = tiny.write(NAME, tmp_path / "private")
        if readme is not None:
            (source / "README.md").write_bytes(readme.encode())
        onnxpress("convert", source, "-o", tmp_path / "out", *(options or ["--quick"]))
        return ModelCard.load(tmp_path / "out/README.md")

    return convert


@pytest.mark.parametrize(
    "readme",
    [
        "---\nlanguage: en\nlicense: apache-2.0\nbase_model: org/base\n---\nlicense: no",
        "\ufeff---\r\nlicense: 'apache-2.0' # ours\r\nbase_model:\r\n- org/base\r\n---\r\n",
        '\n---\nlicense: ["apache-2.0"]\nother:\n  license: no\nbase_model: "org/base"\n---\n',
    ],
)
def test_it_carries_the_licence_and_the_base(card, readme):
    made = card(readme)
    assert (made.data.license, made.data.base_model) == ("apache-2.0", "org/base")
    assert made.data.pipeline_tag == "text-classification"
    assert "`apache-2.0`" in made.text


@pytest.mark.parametrize(
    "readme", [None, "license: mit", "---\nlicense:\n---\n- mit", "---\nlicense: <b>`x\n---\n"]
)
def test_no_licence_is_made_up(card, readme):
    made = card(readme)
    assert made.data.license is None
    assert "No licence was found" in made.text
    assert "| not verified |" in made.text


def test_it_has_the_figures_but_nothing_private(card, tmp_path):
    (tmp_path / "secrets.txt").write_text("a secret film\nthe old bridge\n")
    made = card(None, "--data", tmp_path / "secrets.txt", "--min-agreement", "0")
    row = next(line for line in made.text.splitlines() if graphs.INT8 in line).split(" | ")
    error = graphs.entries(tmp_path / "out")[graphs.INT8]["verification"]["error_percent"]
    assert row[2:4] == ["verified", "2 supplied"]
    assert float(row[5].split("%")[0].strip()) == pytest.approx(error, rel=0.05)
    assert not any(word in made.content for word in ("secret", "private", str(tmp_path)))


def test_it_follows_the_folder_until_it_is_edited(onnxpress, checkpoint, tmp_path):
    for precision in ("fp32", "int8"):
        onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "--quick", "-p", precision)
    text = (tmp_path / "README.md").read_text()
    assert graphs.FP32 in text
    assert graphs.INT8 in text
    (tmp_path / "README.md").write_text(edited := text.replace("A model", "My model"))
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "--quick", "-p", "fp16")
    assert (tmp_path / "README.md").read_text() == edited
