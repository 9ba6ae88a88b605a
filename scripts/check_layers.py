"""Checks that each folder under src/ includes only folders of earlier rows.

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
    ["api"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(source: Path, file: Path, name: str) -> str | None:
    """The folder under `source` that an include reaches; None for the public and system headers."""
    for base in (file.parent, source):
        path = (base / name).resolve()
        if path.is_file() and path.is_relative_to(source):
            return path.relative_to(source).parts[0]
    return None


def objection(folder: str, included: str | None) -> str | None:
    if included is None or included == folder:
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
            if match and (why := objection(folder, included_folder(source, file, match[1]))):
                yield f"{shown}:{number}: includes {match[1]}, but {why}"


def main() -> None:
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    sys.exit("\n".join(violations(source.resolve())) or None)


if __name__ == "__main__":
    main()
