"""How soon work stops: the longest time in which the library's callback is not asked, and the time
from SIGINT to the program's end, at moments spread evenly over each job.

Needs the onnxruntime package, and downloads DistilBERT SST-2.
"""

import argparse
import ctypes as c
import importlib
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import machine

sys.path.insert(0, str(machine.ROOT / "python"))
from onnxpress import _structs as structs

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ROWS = 400_000

# The options of a conversion, and for how many seconds it is watched.
Job = tuple[dict[str, str | float], float]


def jobs(large_file: Path) -> dict[str, Job]:
    return {
        "fp32 and int8": ({}, 60),
        "int4": ({"precisions": "int4"}, 60),
        "repair": ({"precisions": "int8", "max_error": 0.3}, 30),
        f"{ROWS:,} samples": ({"data": str(large_file)}, 15),
    }


def longest_silence(library: c.CDLL, model: str, job: Job, out: Path) -> tuple[float, str, float]:
    """Gives it, the step that came before it, and the length of the job."""
    values, seconds = job
    heard = [(time.monotonic(), "start")]

    def listen(_user: object, event: Any) -> bool:
        step = event.contents.step
        known = step < len(structs.STEPS)
        heard.append((time.monotonic(), structs.STEPS[step] if known else heard[-1][1]))
        return heard[-1][0] - heard[0][0] < seconds

    options = structs.oxp_convert_options()
    library.oxp_convert_options_init(c.byref(options), c.c_size_t(c.sizeof(options)))
    for name, value in {**values, "output": str(out)}.items():
        setattr(options, name, value.encode() if isinstance(value, str) else value)
    options.progress = structs.oxp_progress_callback(listen)
    library.oxp_convert(model.encode(), c.byref(options), None, None)
    heard.append((time.monotonic(), "end"))
    silence, step = max((b[0] - a[0], a[1]) for a, b in itertools.pairwise(heard))
    return silence, step, heard[-1][0] - heard[0][0]


def interrupt(program: Path, model: str, job: Job, out: Path, moment: float) -> tuple[float, bool]:
    """Gives the delay, and whether the program cleaned up."""
    flags = {"precisions": "-p", "max_error": "--max-error", "data": "--data"}
    options = [str(word) for name, value in job[0].items() for word in (flags[name], value)]
    command = [str(program), "convert", model, "-o", str(out), "--quiet", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        time.sleep(moment)
        sent = time.monotonic()
        run.send_signal(signal.SIGINT)
        run.wait()
    return time.monotonic() - sent, not (out / ".onnxpress-staging").exists()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=machine.ROOT / "build/onnxpress")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--moments", type=int, default=8)
    options = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    capi = Path(importlib.import_module("onnxruntime").__path__[0]) / "capi"
    os.environ.setdefault("ONNXPRESS_ORT", str(capi))
    library = c.CDLL(str(next(options.program.parent.glob("libonnxpress.*"))))
    print("| Job | Longest silence | After | Slowest Ctrl-C | Cleaned up |")
    print("|---|---:|---|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        large_file, out = Path(folder) / "large.txt", Path(folder) / "out"
        line = "an uneven but often gripping film, whose cast deserves a better script "
        large_file.write_text("".join(f"{line * 3}{i}\n" for i in range(ROWS)))
        for name, job in jobs(large_file).items():
            silence, step, length = longest_silence(library, options.model, job, out)
            moments = [length * (i + 0.5) / options.moments for i in range(options.moments)]
            stops = [interrupt(options.program, options.model, job, out, at) for at in moments]
            slowest = max((delay for delay, _ in stops), default=0)
            clean = f"{sum(cleaned for _, cleaned in stops)} of {len(stops)}"
            print(f"| {name} | {silence:.2f} s | {step} | {slowest:.2f} s | {clean} |", flush=True)


if __name__ == "__main__":
    main()
