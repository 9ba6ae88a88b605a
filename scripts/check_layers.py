"""Checks that each folder under src/ includes only folders of earlier rows, and that only
os/ talks to the system.

Usage: check_layers.py [SOURCE_FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROWS = [
    ["base"],
    ["os"],
    ["json", "wire"],
    ["tensor", "archive", "hub", "tokenizer", "media"],
    ["ir", "checkpoint", "data"],
    ["ops", "onnx"],
    ["build", "runtime"],
    ["nn", "passes"],
    ["models", "aten", "precision"],
    ["tasks"],
    ["textio", "measure", "page"],
    ["pipeline"],
    ["assess"],
    ["api"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')

# The headers from outside src/ that any folder may include. Any other is taken for the system's.
STANDARD = """assert.h ctype.h errno.h float.h inttypes.h limits.h math.h setjmp.h stdalign.h
stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h"""
PURE_COMPUTATION = "arm_neon.h fnmatch.h immintrin.h strings.h"
LIBRARIES = """curl/curl.h jerror.h jpeglib.h json-c/json.h mpg123.h onnxpress.h openssl/evp.h
pcre2.h png.h sndfile.h soxr.h utf8proc.h zlib.h"""
PORTABLE = set(f"{STANDARD} {PURE_COMPUTATION} {LIBRARIES}".split())
# cli/ cannot see os/. These are for its terminal, its signals, its allocator and its arguments.
FOR_THE_COMMAND_LINE = {"malloc.h", "signal.h", "sys/ioctl.h", "sys/stat.h", "unistd.h"}
# System calls that the standard headers declare.
SYSTEM_CALL = re.compile(
    r"(?<![\w.>])(clock_gettime|fopen|mkdtemp|mkstemp|nanosleep|popen|realpath|remove|rename"
    r"|setenv|system|tmpfile)\("
)


def included_folder(source: Path, file: Path, name: str) -> str | None:
    """The folder under `source` that an include reaches; None for the public and system headers."""
    for base in (file.parent, source):
        path = (base / name).resolve()
        if path.is_file() and path.is_relative_to(source):
            return path.relative_to(source).parts[0]
    return None


def objection_to_outside_header(folder: str, name: str) -> str | None:
    if folder == "os" or name in PORTABLE or (folder == "cli" and name in FOR_THE_COMMAND_LINE):
        return None
    return "system calls belong in os/ (a library's header needs a place in check_layers.py)"


def objection(folder: str, name: str, included: str | None) -> str | None:
    if included is None:
        return objection_to_outside_header(folder, name)
    if included == folder:
        return None
    if folder == "cli":
        return "cli/ sees only the public header"
    if ROW_OF.get(included, len(ROWS)) >= ROW_OF[folder]:
        return f"{included}/ is not in an earlier row than {folder}/"
    return None


def violations(source: Path) -> Iterator[str]:
    for file in sorted(path for path in source.rglob("*") if path.suffix in (".c", ".h", ".inc")):
        shown, folder = file.relative_to(source.parent), file.relative_to(source).parts[0]
        if folder not in ROW_OF:
            yield f"{shown}: its folder has no row in scripts/check_layers.py"
            continue
        for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1):
            match = INCLUDE.match(line)
            if match and (
                why := objection(folder, match[1], included_folder(source, file, match[1]))
            ):
                yield f"{shown}:{number}: includes {match[1]}, but {why}"
            if folder not in ("os", "cli") and (call := SYSTEM_CALL.search(line)):
                yield f"{shown}:{number}: calls {call[1]}, but system calls belong in os/"


def main() -> None:
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    sys.exit("\n".join(violations(source.resolve())) or None)


if __name__ == "__main__":
    main()
