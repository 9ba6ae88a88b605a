"""The command line's conduct: usage, streams, terminals and signals."""

import signal
import subprocess

import pytest

NAME = "bert-text-classification"


@pytest.mark.parametrize(
    "command", [(), ("convert",), ("check",), ("inspect",), ("run",), ("tokenize",)]
)
def test_help_and_version_everywhere(onnxpress, command):
    assert "Usage: onnxpress" in onnxpress(*command, "--help").stdout
    assert onnxpress(*command, "-h").stderr == ""
    assert onnxpress(*command, "--version").stdout.startswith("onnxpress 0.")


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("", "Usage"),
        ("shrink x", 'no command "shrink"'),
        ("convert", "convert needs MODEL"),
        ("convert a b c", '"c"'),
        ("convert a --qui", "no option --qui"),
        ("convert a -o", "--output needs DIR"),
        ("convert a --output=", "empty"),
        ("convert a --quick=1", "takes no value"),
        ("convert a -p fp32,int3", 'no precision "int3"'),
        ("convert a --task dancing", 'no task "dancing"'),
        ("convert a --opset 13", "14 to 21"),
        ("convert a --threads two", "whole number"),
        ("convert a --min-agreement 101", "percentage"),
        ("convert a --max-error nan", "percentage"),
        ("convert a --max-error 1,5", "percentage"),
        ("convert a --padding none", "skip or keep"),
        ("convert a --quick --max-error 3", "need verification"),
        ("convert a --block-size 48", "16, 32, 64, 128 or 256"),
        ("convert a --op-types Add", "Add cannot be quantised"),
        ("convert a --rename logits", "OLD=NEW"),
        ("convert a --rename a=b --rename a=c", "renamed twice"),
        ("convert a --fix batch_size=0", "whole number"),
        ("convert a --inputs input_ids,,attention_mask", "empty item"),
        ("convert a --outputs logits,logits", "listed twice"),
        ("run a --labels , b", "needs --labels"),
        ("run a --multi-label b", "needs --labels"),
        ("run a --no-answer maybe", "allow or never"),
        ("run a --pair b", "--pair needs A B"),
        ("run a --question b", "--context"),
    ],
)
def test_wrong_usage_is_status_2(onnxpress, tmp_path, line, part):
    result = onnxpress(*line.split(), status=2, cwd=tmp_path, env={"HF_HUB_OFFLINE": "1"})
    assert part in result.stderr
    assert result.stdout == ""


def test_texts_may_start_with_a_dash(onnxpress, checkpoint):
    lines = onnxpress("tokenize", checkpoint(NAME), "- a", "--", "--a").stdout.splitlines()
    assert lines == ["[CLS] - a [SEP]", "[CLS] - - a [SEP]"]


def test_quiet_and_verbose(onnxpress, checkpoint, tmp_path):
    quiet = onnxpress("convert", checkpoint(NAME), f"-o{tmp_path}", "-q")
    assert quiet.stdout == quiet.stderr == ""
    verbose = onnxpress("convert", checkpoint(NAME), f"--output={tmp_path}", "-v", "--json")
    assert "ONNX Runtime" in verbose.stderr
    assert verbose.stdout.startswith("{")


@pytest.mark.parametrize("no_color", [None, "1"])
def test_bars_and_colour_on_a_terminal(onnxpress, checkpoint, tmp_path, no_color):
    env = {"NO_COLOR": no_color, "TERM": "xterm"}
    shown = onnxpress.on_terminal("convert", checkpoint(NAME), "-o", tmp_path, env=env)
    assert "\rverifying onnx/model.onnx [" in shown
    assert ("\x1b[1m" in shown) == (no_color is None)


def test_an_interrupt_leaves_nothing_behind(onnxpress, checkpoint, tmp_path):
    data = tmp_path / "many.txt"
    data.write_text(("the old bridge by the river " * 12 + "\n") * 20_000)
    command = [onnxpress.path, "convert", checkpoint(NAME), "-o", tmp_path / "out", "--data", data]
    with subprocess.Popen(
        [*command, "-v"], stderr=subprocess.PIPE, text=True, env=onnxpress.environment()
    ) as process:
        next(line for line in process.stderr if line.startswith("wrote the graphs"))
        process.send_signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM
    assert not (tmp_path / "out").exists()


def test_a_failure_to_print_is_an_error(onnxpress, checkpoint):
    with open("/dev/full", "w") as full:
        command = [onnxpress.path, "tokenize", checkpoint(NAME), "a film"]
        result = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert result.returncode == 1
    assert "cannot write to standard output" in result.stderr
