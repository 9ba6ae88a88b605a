"""How CPU time and peak memory grow when a job is made ten times as large."""

import argparse
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from cost import Command, Cost, find_gnu_time

FACTOR = 10
ROOT = Path(__file__).resolve().parents[1]

# Writes a job's files into an empty folder, at 1 or FACTOR times the usual size, and gives the
# program's arguments.
Job = Callable[[Path, int], Command]


def cpu_cost(command: Command) -> Cost:
    """CPU time, which other work on the machine hardly moves. GNU time counts it in hundredths of
    a second, so it gives only the peak."""
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+") as errors:
        timed: Command = [find_gnu_time(), "--format=%M", f"--output={report.name}", *command]
        with subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=errors) as child:
            _, status, used = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{shlex.join(map(str, command))} failed:\n{errors.read()}")
        return Cost(used.ru_utime + used.ru_stime, int(report.read()) / 1024)


def least_cost(program: Path, job: Job, scale: int, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, *job(Path(folder), scale)]
        costs = [cpu_cost(command) for _ in range(repeats)]
    return Cost(min(c.seconds for c in costs), min(c.mib for c in costs))


def main(description: str | None, jobs: Mapping[str, Job]) -> None:
    """The command line of a script that has jobs by name. Prints a Markdown table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnxpress")
    parser.add_argument("--only", default="", help="the jobs whose names have this text")
    parser.add_argument("--repeats", type=int, default=3, help="the least of so many runs counts")
    options = parser.parse_args()
    print("| Job, at the usual size | CPU time | Ten times the job | Memory | Ten times the job |")
    print("|---|--:|--:|--:|--:|")
    for name in (name for name in jobs if options.only in name):
        usual, large = (
            least_cost(options.program, jobs[name], scale, options.repeats) for scale in (1, FACTOR)
        )
        time = f"{usual.seconds:.2f} s | {large.seconds / usual.seconds:.1f}x"
        memory = f"{usual.mib:.0f} MiB | {large.mib / usual.mib:.1f}x"
        print(f"| {name} | {time} | {memory} |", flush=True)
