"""Neither the spelling of paths nor the locale changes a file or a result."""

import json
import locale
import os
import re
import shlex
import shutil
import subprocess

import pytest

import graphs
import library
import tiny
from conftest import wheel_library
from hub_server import Hub
from test_hub import User

ODD = "a b %s%n 'q' \"Q\" [*] #&+= İı Ω 字 עב"
# It has a decimal comma, and in it "I" and "i" are different letters.
TURKISH = "tr_TR.ISO-8859-9"
HOST = """
#include <locale.h>
#include <stdlib.h>
__attribute__((constructor)) static void set_locale(void)
{
    if (!setlocale(LC_ALL, "") || *localeconv()->decimal_point != ',')
        abort();
}
"""

# The exit status, and the words; "@" stands for the folder of the run.
COMMANDS = [
    (0, "convert acme/nli -o @/nli --external-data --threads 2 --no-calibrate --data @/in.txt"),
    (0, "run @/nli film --labels good,bad"),
    (0, "convert @/ner-source -o @/ner --quick"),
    (0, "eval @/ner --data @/tags.jsonl"),
    (3, "quantize @/nli/onnx/model.onnx -o @/q.onnx --no-calibrate --max-error 0 --data @/in.txt"),
    (3, f"compare @/nli/{graphs.INT8} @/nli/onnx/model.onnx --max-error 0 --data @/in.txt"),
    (0, "bench @/nli -p fp32 --runs 1 --profile"),
    (1, "check @/missing.onnx"),
]


def without_timings(item):
    """Nor the fingerprint, which for a folder covers the times of its files."""
    if isinstance(item, dict):
        timed = re.compile("second|speed|memory|operators|fingerprint")
        return {key: without_timings(v) for key, v in item.items() if not timed.search(key)}
    return [without_timings(v) for v in item] if isinstance(item, list) else item


def outcome(onnxpress, folder, **env):
    """What COMMANDS print and write, with every path that they use inside `folder`."""
    nli = tiny.write("bert-nli", folder / "nli-source")
    config = (nli / "config.json").read_text()
    (nli / "config.json").write_text(re.sub("(?i)entailment", "ENTAILMENT", config))
    ner = tiny.write("bert-token-classification", folder / "ner-source")
    inside = next(
        tag for tag in json.loads((ner / "config.json").read_text())["label2id"] if "I-" in tag
    )
    row = {"tokens": ["the", "old", "film"], "ner_tags": ["O", inside, inside]}
    (folder / "tags.jsonl").write_text(json.dumps(row) + "\n")
    (folder / "in.txt").write_text("the old film\na bridge by the river\n")
    for name in ("runtime", "tmp"):
        (folder / name).mkdir()
    (folder / "runtime" / wheel_library().name).symlink_to(wheel_library())

    printed = {}
    with Hub() as hub:
        hub.publish("acme/nli", graphs.contents(nli))
        hub.fault(capitalise_headers)
        places = {"TMPDIR": folder / "tmp", "ONNXPRESS_ORT": folder / "runtime"}
        env = User(onnxpress, folder, hub.url).env | places | env
        for status, line in COMMANDS:
            words = [word.replace("@", str(folder)) for word in line.split()]
            result = onnxpress(*words, "--json", env=env, status=status)
            stdout = result.stdout.replace(json.dumps(str(folder), ensure_ascii=False)[1:-1], "@")
            stderr = result.stderr.replace(str(folder), "@")
            printed[line] = without_timings(json.loads(stdout or "null")), stderr
    assert not list((folder / "tmp").iterdir())
    assert not re.search(r"\d,\d", (folder / "nli/report.html").read_text(encoding="utf-8"))
    written = {
        name: data for name, data in graphs.contents(folder).items() if "/report." not in name
    }
    return printed | {name: data for name, data in written.items() if "runtime/" not in name}


def capitalise_headers(reply):
    reply.headers = {name.upper(): value for name, value in reply.headers.items()}
    return reply


@pytest.fixture(scope="module")
def usual(onnxpress, tmp_path_factory):
    return outcome(onnxpress, tmp_path_factory.mktemp("usual"), LC_ALL="C")


@pytest.fixture(scope="module")
def turkish(tmp_path_factory):
    """A folder for LOCPATH."""
    if "ONNXPRESS_OTHER" in os.environ:
        pytest.skip("glibc leaks its copy of LOCPATH, which the sanitizers report")
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/tr_TR"):
        pytest.skip("needs glibc's localedef and its locale sources")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / TURKISH], check=True)
    return folder


def test_odd_paths(onnxpress, usual, tmp_path):
    assert outcome(onnxpress, tmp_path / ODD) == usual


def test_a_host_that_has_set_a_locale(onnxpress, turkish, usual, tmp_path):
    """The program never calls setlocale, so it is made to. Its JSON comes from the library."""
    (tmp_path / "host.c").write_text(HOST)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run(
        [*compiler, "-shared", "-fPIC", "host.c", "-o", "host.so"], cwd=tmp_path, check=True
    )
    host = {"LOCPATH": turkish, "LC_ALL": TURKISH, "LD_PRELOAD": tmp_path / "host.so"}
    assert outcome(onnxpress, tmp_path / "host", **host) == usual


def test_the_program_prints_points_in_any_locale(onnxpress, converted, turkish):
    words = "run", converted("bert-text-classification"), "a film"
    printed = onnxpress(*words, env={"LOCPATH": turkish, "LC_ALL": TURKISH}).stdout
    assert re.search(r" 0\.\d{4}$", printed)


def test_the_host_keeps_its_locale(shared_library, checkpoint, turkish, tmp_path, monkeypatch):
    def note(progress=None):
        points.add(locale.localeconv()["decimal_point"])
        return True

    monkeypatch.setenv("LOCPATH", str(turkish))
    points, before = set(), locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, TURKISH)
    try:
        for source, fails in ((checkpoint("bert-text-classification"), False), (tmp_path, True)):
            assert (
                bool(library.convert(shared_library, source, tmp_path / "out", note).status)
                == fails
            )
            note()
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
    assert points == {","}
