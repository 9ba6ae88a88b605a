"""Whatever files, paths and servers hold, no command lets it steer a terminal."""

import json
import os
import re
import shutil
import unicodedata
import warnings

import numpy as np
import onnx
import pytest

import foreign
import pictures
import small_graphs as small
import tiny
from hub_server import Hub, Reply
from package import oxp
from test_hub import User

# Sets the title, then has C1, DEL, an override, an isolate, and what our own lines and bars use.
EVIL = "\x1b]0;t\x07\x9b\x7f\u202e\u2066\x08\rCR\nLF\tTAB"
SPELLED = re.compile(r"\\(x1b|u001b)\]0;t")
BROKEN = os.fsdecode(b"\x9b\xff\xe2\x80")
# Long enough for a progress bar to cut it.
NAME = f"{'字' * 26}{EVIL}{BROKEN}"
OUR_SEQUENCES = re.compile(r"\x1b\[[\d;]*[mK]")


def assert_harmless(shown):
    rest = OUR_SEQUENCES.sub("", shown)
    raw = {c for c in rest if unicodedata.category(c) in ("Cc", "Cf", "Cs")} - set("\r\n\t")
    assert not raw, rest
    assert not re.search(r"\rCR|CR\r?\nLF|\tTAB", rest), rest


def write_graph(path, op="Relu", factor=1):
    """Every name in it is evil, and its last letters are not UTF-8."""
    name = {kind: f"{EVIL}{kind}@@" for kind in ("x", "h", "y", "w", "axis", "node", "other")}
    nodes = [
        onnx.helper.make_node("MatMul", [name["x"], name["w"]], [name["h"]], name["node"]),
        onnx.helper.make_node(op, [name["h"]], [name["y"]], name["other"]),
    ]
    ports = [[small.port(name[kind], [name["axis"], 48])] for kind in "xy"]
    small.save(path, nodes, *ports, **{name["w"]: factor * foreign.matrix(48, 48)})
    model = onnx.load(path)
    model.producer_name = model.graph.name = model.doc_string = EVIL
    model.metadata_props.add(key=EVIL, value=EVIL)
    path.write_bytes(model.SerializeToString())


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def place(onnxpress, tmp_path_factory):
    """A folder in which the files of COMMANDS lie."""
    root = tmp_path_factory.mktemp("evil")
    labels = [f"{EVIL}{i}" for i in range(3)]
    text = tiny.write("bert-text-classification", root / f"text{NAME}", tiny.labels(*labels))
    (text / "README.md").write_text(f"---\nlicense: {EVIL}\nbase_model: {EVIL}\n---\n")
    tiny.write("bert-text-classification", root / f"type{NAME}", {"model_type": EVIL})
    tiny.write(
        "bert-text-classification",
        root / f"tensor{NAME}",
        edit=lambda tensors: tensors.update({f"bert.encoder.{EVIL}": np.ones(2, np.float32)}),
    )
    tiny.write("bert-question-answering", root / f"qa{NAME}")
    tiny.write(
        "vit-image-classification", root / f"vit{NAME}", tiny.labels(*labels, EVIL, NAME[:-4])
    )
    tokenizer = json.loads((text / "tokenizer.json").read_text(encoding="utf-8"))
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary[EVIL] = vocabulary.pop("[UNK]")
    tokenizer["model"]["unk_token"], tokenizer["added_tokens"] = EVIL, []
    tiny.write_files(root / f"tokens{NAME}", {"tokenizer.json": tokenizer})
    rows = [{"text": f"{EVIL} the {'old ' * i}film", "label": labels[i % 3]} for i in range(6)]
    write_rows(root / f"rows{NAME}.jsonl", rows)
    write_rows(root / f"wrong{NAME}.jsonl", [{EVIL: 1, f"{EVIL}2": 2}])
    (root / "pictures").mkdir()
    (root / f"pictures/{NAME}.png").write_bytes(pictures.saved(pictures.noise(40, 40), "PNG"))
    write_graph(root / f"a{NAME}.onnx")
    write_graph(root / f"b{NAME}.onnx", factor=2)
    write_graph(root / f"op{NAME}.onnx", op=EVIL)
    broken = (root / f"a{NAME}.onnx").read_bytes().replace(b"@@", b"\x9b\xff")
    (root / f"broken{NAME}.onnx").write_bytes(broken)
    tiny.write_files(root / f"warns{NAME}", {"config.json": {}, "tokenizer.json": EVIL})
    (root / f"warns{NAME}/a.onnx").write_bytes(broken)
    np.savez(root / f"x{NAME}.npz", **{f"{EVIL}x@@": foreign.numbers(2, 48)})
    np.savez(root / f"other{NAME}.npz", **{EVIL: np.ones(2), f"{EVIL}2": np.ones(2)})
    for kind in ("text", "qa", "vit"):
        onnxpress("convert", f"{kind}{NAME}", f"{kind}-onnx{NAME}", "--quick", cwd=root)
    shutil.copy(root / f"text-onnx{NAME}/onnx/model.onnx", root / f"text-onnx{NAME}/{NAME}.onnx")
    return root


# Each * stands for NAME, and ! for EVIL. The number is the exit status.
COMMANDS = [
    (3, "convert text* -o out* --data rows*.jsonl --calibration rows*.jsonl --max-error 0"),
    (1, "convert tensor* -o out* --quick"),
    (1, "convert type* -o out*"),
    (1, "convert text* -o out* --data wrong*.jsonl"),
    (2, "convert text* --task *"),
    (2, "convert text* --*"),
    (2, "*"),
    (0, "inspect text* --rename logits=!"),
    (0, "inspect broken*.onnx"),
    (0, "inspect op*.onnx"),
    (0, "check broken*.onnx"),
    (1, "check op*.onnx"),
    (0, "quantize broken*.onnx -o *.onnx --max-error 100"),
    (0, "optimize broken*.onnx -o *.onnx"),
    (3, "compare a*.onnx b*.onnx"),
    (0, "compare broken*.onnx broken*.onnx"),
    (0, "run text-onnx* --data rows*.jsonl"),
    (0, "run qa-onnx* --question what --context the!old!film!by!the!river"),
    (0, "run vit-onnx* pictures"),
    (0, "run a*.onnx --data x*.npz"),
    (1, "run a*.onnx --data other*.npz"),
    (0, "eval text-onnx* --data rows*.jsonl"),
    (0, "eval text-onnx*/*.onnx --data rows*.jsonl"),
    (0, "bench broken*.onnx a*.onnx --runs 1 --profile"),
    (0, "tokenize tokens* 字"),
    (0, "text-io text-onnx*/*.onnx -o text*.onnx --text-io bytes --quick"),
]


@pytest.mark.parametrize(("status", "line"), COMMANDS, ids=[line for _, line in COMMANDS])
def test_every_command(onnxpress, place, status, line):
    words = [word.replace("*", NAME).replace("!", EVIL) for word in line.split()]
    shown = onnxpress.on_terminal(*words, "-v", cwd=place, status=status, env={"TERM": "xterm"})
    assert_harmless(shown)
    assert SPELLED.search(shown), "the case shows none of the strings"
    if status in (0, 3):
        result = onnxpress(*words, "--json", cwd=place, status=status)
        assert_harmless(result.stdout + result.stderr)
        assert json.JSONDecoder().raw_decode(result.stdout)


def test_every_command_has_a_case(onnxpress):
    offered = set(re.findall(r"^  ([a-z-]+) ", onnxpress("--help").stdout, re.MULTILINE))
    assert {"convert", "text-io"} <= offered
    assert offered - {line.split()[0] for _, line in COMMANDS} <= {"manual", "completion"}


def test_reports_keep_the_strings_as_text(place):
    folder = place / f"text-onnx{NAME}"
    for name in ("report.json", "report.html", "README.md"):
        assert_harmless((folder / name).read_bytes().decode())
    assert SPELLED.search((folder / "report.html").read_text(encoding="utf-8"))


def test_json_spells_the_strings_and_does_not_change_them(onnxpress, place):
    printed = onnxpress("run", f"text-onnx{NAME}", "a film", "--json", cwd=place).stdout
    assert json.loads(printed)["label"][:-1] == EVIL


def test_what_a_server_says(onnxpress, checkpoint, tmp_path):
    header = "\x1b]0;t\x07\x9b\x7f" + "\u202e".encode().decode("latin-1")
    config = (checkpoint("bert-text-classification") / "config.json").read_bytes()
    index = json.dumps({"weight_map": {"classifier.weight": EVIL}}).encode()
    with Hub() as hub:
        user = User(onnxpress, tmp_path, hub.url)
        files = {"config.json": config, "model.safetensors.index.json": index, EVIL: b"x" * 100}
        hub.publish("acme/tiny", files)
        hub.fault(Reply(503, {"X-Error-Message": header, "Retry-After": 0}), times=1)
        shown = onnxpress.on_terminal(*user.arguments(), "-v", env=user.env, status=1)
    assert_harmless(shown)
    assert re.search(rf"HTTP 503 for config.json: {SPELLED.pattern}", shown)
    assert re.search(rf"\rdownloading {SPELLED.pattern}", shown)


def test_the_python_package(shared_library, place, tmp_path, capsys, caplog, monkeypatch):
    monkeypatch.setenv("ONNXPRESS_LIBRARY", shared_library._name)
    caplog.set_level("DEBUG", "onnxpress")
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        oxp.optimize(place / f"warns{NAME}/a.onnx", tmp_path / f"{EVIL}.onnx", progress=True)
        oxp._calls.warn(EVIL)
    with pytest.raises(oxp.Error) as raised:
        oxp.convert(place / f"type{NAME}", tmp_path / "out")
    answer = oxp.load(place / f"text-onnx{NAME}")("a film")
    assert answer.label[:-1] == EVIL
    messages = [str(warning.message) for warning in warned]
    for shown in (capsys.readouterr().err, *messages[-2:], str(raised.value), repr(answer)):
        assert SPELLED.search(shown)
        assert_harmless(shown)
    assert_harmless(" ".join([*messages, *caplog.messages]))
