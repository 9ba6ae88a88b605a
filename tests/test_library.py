"""The public header, as another program uses it."""

import ctypes as c
import re
import subprocess
from pathlib import Path

import pytest

import graphs
import library
import tiny

NAME = "bert-text-classification"
HEADER = Path(__file__).resolve().parent.parent / "include/onnxpress.h"


def test_it_exports_what_the_header_declares_and_nothing_else(shared_library):
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", shared_library._name], text=True
    )
    exported = {line.split()[2] for line in listing.splitlines() if line.split()[1] in "TDBR"}
    declared = set(re.findall(r"OXP_API [^(]*\b(oxp_\w+)\(", HEADER.read_text()))
    assert exported - {"_init", "_fini", "_edata", "_end", "__bss_start"} == declared


def test_convert_then_run(shared_library, checkpoint, tmp_path):
    assert library.convert(shared_library, checkpoint(NAME), tmp_path).status == library.OK
    row = tiny.answers(NAME)[0]
    text = row["input"]["text"].encode()
    model, answer = c.c_void_p(), c.c_void_p()
    assert shared_library.oxp_model_open(bytes(tmp_path), None, c.byref(model), None) == library.OK
    unterminated = library.Text(text + b" and more", len(text))
    assert shared_library.oxp_run(model, unterminated, library.Text(), c.byref(answer), None) == 0
    shared_library.oxp_model_free(model)
    shared_library.oxp_answer_finding.restype = c.POINTER(library.Finding)
    best = shared_library.oxp_answer_finding(answer, c.c_size_t(0)).contents
    assert {"label": best.label.decode(), "score": best.score} == tiny.close(row["output"])
    assert not shared_library.oxp_answer_finding(answer, c.c_size_t(1))
    shared_library.oxp_answer_free(answer)


def test_fields_beyond_an_older_struct_take_their_defaults(shared_library, checkpoint, tmp_path):
    size = library.ConvertOptions.precisions.offset
    error = library.convert(shared_library, checkpoint(NAME), tmp_path, lambda _: False, size)
    assert error.status == library.OK
    assert graphs.entries(tmp_path)[graphs.INT8]["status"] == "verified"


def test_options_that_were_never_initialised_are_refused(shared_library):
    status = shared_library.oxp_convert(b".", c.byref(library.ConvertOptions()), None, None)
    assert status == library.USAGE


@pytest.mark.parametrize("step", [library.STEP_WRITE, library.STEP_VERIFY])
def test_the_callback_cancels(shared_library, checkpoint, tmp_path, step):
    out = tmp_path / "out"
    error = library.convert(shared_library, checkpoint(NAME), out, lambda p: p.step != step)
    assert error.status == library.CANCELLED
    assert not out.exists()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-2000])


@pytest.mark.parametrize("damage", [library.shuffle_one_matrix, cut_short])
@pytest.mark.parametrize("task", tiny.TASKS)
def test_a_corrupted_file_is_rejected(shared_library, checkpoint, tmp_path, task, damage):
    error = library.convert_damaging(shared_library, checkpoint(f"bert-{task}"), tmp_path, damage)
    assert error.status == library.VERIFICATION
    assert sorted(graphs.contents(tmp_path / "onnx")) == ["model.onnx", "model_int8.onnx.rejected"]
