"""Wall time and peak resident memory of commands, each run as a fresh process."""

import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    mib: float


def run(command: Command, env: Mapping[str, str] | None = None) -> None:
    result = subprocess.run(
        command, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False
    )
    if result.returncode:
        words = shlex.join(map(str, command))
        raise SystemExit(f"{words} ended with {result.returncode}:\n{result.stdout}{result.stderr}")


def find_gnu_time() -> str:
    gnu_time = shutil.which("gtime") or shutil.which("time")
    if not gnu_time:
        raise SystemExit("Measuring memory needs GNU time (Debian: apt-get install time).")
    return gnu_time


def measure(command: Command, env: Mapping[str, str]) -> Cost:
    """Linux starts a child's peak at the size of the process that forked it, and this one holds
    PyTorch. GNU time, which is about 1 MiB, stands in between."""
    gnu_time = find_gnu_time()
    with tempfile.NamedTemporaryFile("r") as report:
        began = time.perf_counter()
        run([gnu_time, "--format=%M", f"--output={report.name}", *command], env)
        return Cost(time.perf_counter() - began, int(report.read()) / 1024)


def race(
    routes: Mapping[str, Sequence[Command]], output: Path, env: Mapping[str, str], repeats: int
) -> dict[str, Cost]:
    """The median time and highest peak of each route: a few commands that together fill `output`.
    The routes take turns, so that noise hits them alike."""
    laps: dict[str, list[Cost]] = {name: [] for name in routes}
    for _ in range(repeats):
        for name, commands in routes.items():
            os.sync()  # Nobody waits for what the one before left to be written.
            steps = [measure(command, env) for command in commands]
            laps[name].append(Cost(sum(s.seconds for s in steps), max(s.mib for s in steps)))
            shutil.rmtree(output)
    return {
        name: Cost(statistics.median(c.seconds for c in costs), max(c.mib for c in costs))
        for name, costs in laps.items()
    }
