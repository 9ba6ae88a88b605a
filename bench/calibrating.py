"""Peak memory of `convert` when it calibrates on 100 texts, and on 10,000.

The texts are the lines of a file, numbered so that none recurs. Needs GNU time.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import cost

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnxpress")
    options = parser.parse_args()
    lines = options.texts.read_text(encoding="utf-8").splitlines()
    peaks = []
    with tempfile.TemporaryDirectory() as scratch:
        samples = Path(scratch) / "samples.txt"
        for count in (100, 10_000):
            rows = (f"{i} {line}\n" for i, line in zip(range(count), itertools.cycle(lines)))
            samples.write_text("".join(rows), encoding="utf-8")
            command = [options.program, "convert", options.model, "-o", f"{scratch}/out"]
            used = cost.measure([*command, "-p", options.precision, "--calibration", samples], {})
            peaks.append(used.mib)
            print(f"{count:,} samples: {used.mib:.0f} MiB")
    print(f"ratio {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main()
