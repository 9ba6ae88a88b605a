"""Puts real tokenizers into graphs, and compares their ids and offsets with the package's.

    python scripts/check_text_io.py [--program build/onnxpress] [--quick] [PART_OF_A_NAME ...]

The texts are those of ../shared/data, if it is there, also in NFD; seeded random Unicode; and every
code point, alone and inside a word. A cell is "wrong ids + wrong offsets only / rows". Times are of
the processor, with one thread, and include the template. The status is 1 if anything differs.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
from text_graphs import TextGraph, shared_texts  # noqa: E402
from tokenizer_checks import CODE_POINTS, random_rows  # noqa: E402

Rows = list[tuple[str, ...]]

MODELS = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
    "FacebookAI/roberta-base",
    "answerdotai/ModernBERT-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "albert/albert-base-v2",
]
SNIPPETS = ("<mask>", "</s>", "'s", "\r\n", "00000", "9,", "``", "\u200d", "\x01", "\u302e")
SENTENCE = "The committee's unexpected decision surprised nearly everyone in the riverside town."
TIMED = {
    "sentence": SENTENCE,
    "passage": " ".join([SENTENCE] * 24),
    "2,000-letter word": "unpronounceable".ljust(20, "a") * 100,
    "100 kB": " ".join([SENTENCE] * 1180),
}


def row_sets(quick: bool) -> dict[str, Rows]:
    shared = ROOT.parent / "shared"
    letters = [chr(code) for code in CODE_POINTS]
    sets = {
        "shared data": [(text,) for text in shared_texts(shared)] if shared.is_dir() else [],
        "random": random_rows(20000, 7, SNIPPETS),
        "code points": [
            (" ".join(f"{c} a{c}b" for c in letters[i : i + 16]),)
            for i in range(0, len(letters), 16)
        ],
    }
    return {name: rows[:: 20 if quick else 1] for name, rows in sets.items()}


def count_differences(graph: TextGraph, reference: Tokenizer, rows: Rows) -> tuple[int, int]:
    ids = offsets = 0
    for row, got, wanted in graph.differences(reference, rows):
        if ids + offsets < 3:
            print(f"{row!a:.300} gives\n{got!s:.600}, not\n{wanted!s:.600}", file=sys.stderr)
        ids += got[:2] != wanted[:2]
        offsets += got[:2] == wanted[:2]
    return ids, offsets


def milliseconds(graph: TextGraph, text: str) -> float:
    feed = graph.feed([(text,)])
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.2:
        start = time.process_time()
        graph.session.run(None, feed)
        times.append(time.process_time() - start)
    return sorted(times)[len(times) // 2] * 1000


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check(program: str, model: str, sets: dict[str, Rows], folder: Path) -> bool:
    """Prints the model's row. Both sides get tokenizer.json alone."""
    shutil.copy(hf_hub_download(model, "tokenizer.json"), folder)
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.no_padding()
    reference.no_truncation()
    path = folder / "tokenizer.onnx"
    command = [program, "text-io", "--tokenizer", str(folder), "--text-io", "bytes", "--quick"]
    start = children_seconds()
    subprocess.run([*command, "-o", str(path)], check=True, stdout=subprocess.DEVNULL)
    cells = [model, f"{children_seconds() - start:.2f}", f"{path.stat().st_size / 1000:.0f}"]
    graph = TextGraph(path)
    cells += [f"{milliseconds(graph, text):.2f}" for text in TIMED.values()]
    wrong = 0
    for rows in sets.values():
        ids, offsets = count_differences(graph, reference, rows)
        cells.append(f"{ids} + {offsets} / {len(rows)}")
        wrong += ids + offsets
    print(f"| {' | '.join(cells)} |", flush=True)
    return wrong == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--program", default=str(ROOT / "build/onnxpress"))
    parser.add_argument("--quick", action="store_true", help="take every 20th row")
    parser.add_argument("names", nargs="*", help="only the models whose names hold one of these")
    options = parser.parse_args()
    sets = row_sets(options.quick)
    heads = ["Tokenizer", "Making, s", "kB", *(f"{name}, ms" for name in TIMED), *sets]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    passed = True
    for model in MODELS:
        if not options.names or any(name in model for name in options.names):
            with tempfile.TemporaryDirectory() as folder:
                passed &= check(options.program, model, sets, Path(folder))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
