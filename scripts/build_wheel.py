"""Builds a wheel that carries the libraries that it links, with their licences.

It runs on Linux systems whose glibc is at least as new as this one's.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run_module(*arguments: str | Path) -> None:
    # auditwheel looks for patchelf on PATH, and this environment need not be the active one.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    command = [sys.executable, "-m", *map(str, arguments)]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)


def only_entry(folder: Path, pattern: str = "*") -> Path:
    (entry,) = folder.glob(pattern)
    return entry


def debian_notice(library: Path) -> Path | None:
    """The copyright file of the package that a carried library was copied from."""
    if not shutil.which("dpkg-query"):
        return None
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name, count=1)  # auditwheel adds a hash.
    # Packages for other processors have files of the same name.
    pattern = f"*/lib/{sysconfig.get_config_var('MULTIARCH')}/{name}"
    found = subprocess.run(
        ["dpkg-query", "--search", pattern], capture_output=True, text=True, check=False
    )
    notice = Path("/usr/share/doc", found.stdout.partition(":")[0], "copyright")
    return notice if notice.is_file() else None


def add_licences(unpacked: Path) -> None:
    folder = only_entry(unpacked, "*.dist-info") / "licenses/carried"
    folder.mkdir(parents=True)
    for library in sorted((unpacked / "onnxpress.libs").iterdir()):
        notice = debian_notice(library)
        if not notice:
            print(f"warning: add the licence of {library.name} before you share", file=sys.stderr)
            continue
        shutil.copyfile(notice, folder / f"{notice.parent.name}.txt")
        # Debian's notices only point to the text of a common licence.
        for text in Path("/usr/share/common-licenses").glob("*"):
            if os.fsencode(text) in notice.read_bytes():
                shutil.copyfile(text, folder / text.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder to put the wheel in")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        plain, repaired, unpacked = (Path(scratch, n) for n in ("plain", "repaired", "unpacked"))
        run_module("build", "--wheel", "--outdir", plain, ROOT)
        run_module("auditwheel", "repair", "--wheel-dir", repaired, only_entry(plain))
        run_module("wheel", "unpack", "--dest", unpacked, only_entry(repaired))
        add_licences(only_entry(unpacked))
        run_module("wheel", "pack", "--dest-dir", output, only_entry(unpacked))


if __name__ == "__main__":
    main()
