"""Running a command with one call going wrong, for each call in turn; see faults/faults.c."""

import json
import os
import re
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

import exported
import graphs
import tiny
from graphs import FP32
from test_hub import MODEL, User

NAME = "distilbert-text-classification"
QUICK = "--quick", "--threads", "1"
FILE_FAULTS = "kill", "refuse", "full"
COMPLAINTS = {
    "refuse": "disk is full",
    "full": "disk is full",
    "shrink": "truncated|changed while",
    "rewrite": "changed while|not an ONNX file|damaged|truncated",
    "memory": "out of memory",
}


def beside(onnxpress, name="onnxpress_faulty"):
    """A program of faults/, from the same build."""
    path = onnxpress.path.parent / "tests/faults" / name
    if not path.is_file():
        pytest.skip(f"{path} is built only on Linux, with OXP_TESTS")
    return type(onnxpress)(path)


def visible(files):
    return {name: data for name, data in files.items() if ".onnxpress-staging" not in name}


def spread(numbers, most):
    """`most` of them, evenly."""
    if most >= len(numbers):
        return numbers
    return [numbers[(2 * i + 1) * len(numbers) // (2 * most)] for i in range(most)]


class Sweep:
    """Subclasses have a `program` and its `arguments`, `reset()` and `check(fault, at)`."""

    source = env = None

    def run(self, fault, at):
        status = {0} if at == 0 else {-signal.SIGKILL} if fault == "kill" else {0, 1}
        env = {"FAULT": fault, "FAULT_AT": at, "FAULT_FILE": self.source, **(self.env or {})}
        return self.program(*self.arguments, env=env, status=status)

    def numbers(self, fault):
        self.reset()
        found = re.findall(r"^fault at (\d+) ", self.run(fault, 0).stderr, re.MULTILINE)
        assert found
        return [int(number) for number in found]

    def sweep(self, fault, numbers):
        for at in numbers:
            try:
                self.check(fault, at)
            except AssertionError as error:
                raise AssertionError(f"with FAULT={fault} FAULT_AT={at}: {error}") from error


@dataclass
class Job(Sweep):
    """A command that writes into `out`, which holds the files `before` each time."""

    program: object
    arguments: tuple
    out: Path
    source: Path | None = None  # the file that "shrink" and "rewrite" spoil

    def __post_init__(self):
        self.intact = self.source and (self.source.read_bytes(), self.source.stat().st_mtime_ns)
        self.before = graphs.contents(self.out)
        self.program(*self.arguments)
        self.after = graphs.contents(self.out)
        assert self.after != self.before

    def reset(self):
        shutil.rmtree(self.out, ignore_errors=True)
        for name, data in self.before.items():
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (self.out / name).write_bytes(data)
        if self.source:
            data, time = self.intact
            self.source.write_bytes(data)
            os.utime(self.source, ns=(time, time))

    def assert_consistent(self, held):
        """Each file is whole, and each graph stands among the files of its own run."""
        runs = self.before, self.after
        for name, data in held.items():
            assert any(run.get(name) == data for run in runs), f"{name} is of neither run"
        for name in held:
            if name.endswith((".onnx", ".onnx.rejected")):
                assert any(self.belongs(name, held, run) for run in runs), f"{name} is mismatched"

    def belongs(self, graph, held, run):
        data = graph.replace(".onnx", ".onnx_data")
        if any(held.get(name) != run.get(name) for name in {graph, data} & set(run)):
            return False
        if self.before.get(graph) == self.after.get(graph):
            return True
        sides = json.loads(run.get("report.json", "{}")).get("side_files", ())
        return all(held.get(name) == run.get(name) for name in ("report.json", *sides))

    def check(self, fault, at):
        self.reset()
        result = self.run(fault, at)
        held = graphs.contents(self.out)
        if result.returncode == 0:
            assert held == self.after
            return
        if fault != "kill":
            assert re.search(COMPLAINTS[fault], result.stderr), result.stderr
        if fault in ("kill", "full"):
            self.assert_consistent(visible(held))
            self.check_next_run()
        else:
            # What is printed takes memory too, after the files are in place.
            assert held == self.before or (fault == "memory" and held == self.after)

    def check_next_run(self):
        """Even one that can write nothing leaves all of one run's results, and nothing else."""
        assert "disk is full" in self.run("quota", 1).stderr
        assert graphs.contents(self.out) in (self.before, self.after)
        assert all(any(path.iterdir()) for path in self.out.rglob("*") if path.is_dir())


class Download(Sweep):
    """A model comes from a server into an empty cache, and nothing else is written."""

    arguments = "inspect", MODEL

    def __init__(self, program, folder, hub, links=True):
        self.files = graphs.contents(tiny.write(NAME, folder / "source"))
        self.commit = hub.publish(MODEL, self.files)
        self.program, self.user = program, User(program, folder, hub.url)
        self.env = self.user.env | {"HF_HUB_DISABLE_SYMLINKS": None if links else 1}
        self.after = self.finish()

    def finish(self):
        self.program(*self.arguments, env=self.env)
        return graphs.contents(self.user.folder)

    def reset(self):
        shutil.rmtree(self.user.cache, ignore_errors=True)

    def check(self, fault, at):
        self.reset()
        result = self.run(fault, at)
        assert result.returncode != 1 or "disk is full" in result.stderr, result.stderr
        for name, data in graphs.contents(self.user.folder).items():
            if name.startswith("blobs/") and not name.endswith(".incomplete"):
                assert data in self.files.values(), f"{name} is not whole"
            elif name.startswith(("snapshots/", "refs/")):
                assert data == self.after[name], f"{name} is not whole"
        left = self.finish()
        assert not [name for name in left if name.endswith((".tmp", ".incomplete"))]
        assert all(left[name] == data for name, data in self.after.items() if "blobs/" not in name)


def retrained(tensors):
    for array in tensors.values():
        array[...] *= 1.5


def convert_again(program, folder, *options, earlier=NAME):
    """Over the results of the same checkpoint with other options, or of another checkpoint."""
    source, out = tiny.write(NAME, folder / "source"), folder / "out"
    other = source if earlier == NAME else tiny.write(earlier, folder / "other")
    program("convert", other, "-o", out, *QUICK, *options, "--opset", "14", "-p", "fp32,int8,fp16")
    arguments = "convert", source, "-o", out, *QUICK, *options
    return Job(program, arguments, out, source / "model.safetensors")


def rewrite_again(program, folder, command, *options, in_place=False):
    """One file, over that of another checkpoint or over its own input."""
    source, out = folder / "source", folder / "out"
    target = out / "result.onnx"
    for place, edit in (source, None), (folder / "other", retrained):
        program("convert", tiny.write(NAME, place, edit=edit), "-o", place, *QUICK, "-p", "fp32")
    program("optimize", folder / "other" / FP32, "-o", target, *QUICK, *options)
    arguments = command, target if in_place else source / FP32, "-o", target, *QUICK, *options
    return Job(program, arguments, out, None if in_place else source / FP32)


def convert_archive(program, folder, name="bert"):
    source, out = exported.write(name, "default", folder), folder / "out"
    return Job(program, ("convert", source, "-o", out, *QUICK), out, source)


EXTERNAL = "--external-data"
JOBS = {
    "same checkpoint": convert_again,
    "same checkpoint, external": lambda *a: convert_again(*a, EXTERNAL),
    "another checkpoint": lambda *a: convert_again(*a, earlier="sentence-mean"),
    "another checkpoint, external": lambda *a: convert_again(*a, EXTERNAL, earlier="sentence-mean"),
    "optimize": lambda *a: rewrite_again(*a, "optimize"),
    "quantize, external": lambda *a: rewrite_again(*a, "quantize", EXTERNAL),
    "quantize in place": lambda *a: rewrite_again(*a, "quantize", EXTERNAL, in_place=True),
    "archive": convert_archive,
}


def endure(onnxpress, folder, rounds, env=None):
    """Gives what faults/endurance.c prints after each round: a list of each of its columns."""
    source = tiny.write(NAME, folder / "source")
    damaged = tiny.write(NAME, folder / "damaged")
    weights = damaged / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-400] + b"\xff" * 400)  # NaN, found while writing.
    archive = exported.write("cnn-gru", "default", folder)
    program = beside(onnxpress, "endurance")
    printed = program(rounds, source, damaged, archive, cwd=folder, env=env).stdout
    return list(zip(*(map(int, line.split()) for line in printed.splitlines()), strict=True))
