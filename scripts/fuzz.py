"""Runs the fuzzers that `make fuzz` builds, each for a time, and lists those that find a fault.

What a fuzzer learns stays in BUILD/corpus/, for its next run. Its log and the inputs that show a
fault go to BUILD/faults/.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import fuzz_seeds

# Inputs are small, so anything near these limits is work out of proportion.
LIMITS = ("-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=1024")


def fuzz(build: Path, target: str, seconds: int) -> bool:
    corpus, faults = build / "corpus" / target, build / "faults"
    corpus.mkdir(parents=True, exist_ok=True)
    faults.mkdir(exist_ok=True)
    log = faults / f"{target}.log"
    command = [f"{build}/tests/fuzz/fuzz_{target}", f"-max_total_time={seconds}", *LIMITS]
    command += [f"-artifact_prefix={faults}/{target}-", str(corpus)]
    if (words := fuzz_seeds.SOURCES / f"{target}.dict").exists():
        command.append(f"-dict={words}")
    with tempfile.TemporaryDirectory() as scratch, log.open("wb") as stream:
        seeds = fuzz_seeds.write_seeds(target, scratch)[0].parent
        env = os.environ | {"TMPDIR": scratch}
        status = subprocess.run([*command, seeds], stderr=stream, env=env, check=False).returncode
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", log.read_text(errors="replace"))
    if status == 0 and done:
        print(f"{target}: no fault in {int(done[1]):,} inputs, {int(done[2]):,} edges", flush=True)
        return True
    print(f"{target}: a fault; see {log}", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--targets", nargs="+", choices=fuzz_seeds.SEEDS, default=fuzz_seeds.SEEDS)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [pool.submit(fuzz, options.build, name, options.seconds) for name in options.targets]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
