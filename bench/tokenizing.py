"""Times loading and tokenizing beside the `tokenizers` package on one thread, and prints a table.

Both sides read the same tokenizer.json, are called from this process, and work out ids and offsets,
which are first checked to be equal. They take turns, and each keeps its best lap. The package gets
the faster of `encode` and `encode_batch`; onnxpress pays for two ctypes calls on each text.
"""

import argparse
import ctypes as c
import json
import os
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, __version__

ROOT = Path(__file__).resolve().parent.parent
MODELS = (
    "google-bert/bert-base-uncased",
    "sentence-transformers/all-mpnet-base-v2",
    "FacebookAI/roberta-base",
    "answerdotai/ModernBERT-base",
    "FacebookAI/xlm-roberta-base",
    "albert/albert-base-v2",
)
LOAD_LIMIT_SECONDS = 1
LONG_WORD = 100_000

# Model-written. Their words are shuffled into texts of many lengths.
SENTENCES = (
    "The ferry left the harbour at 6:45, well before the fishmongers had opened their stalls.",
    "I wouldn't call it a masterpiece, but the second half is surprisingly gripping and funny!",
    "Quarterly revenue rose 12.5% to $3,400,000, although operating costs nearly doubled.",
    "Which enzyme unwinds the double helix during replication, and who first described it?",
    "Die Straßenbahn fährt wegen der Bauarbeiten übermorgen nur bis zum Hauptbahnhof.",
    "La bibliothèque municipale restera fermée jusqu'à la fin de l'été.",
    "Поезд задерживается из-за сильного снегопада.",
    "图书馆 周末 也 开放 吗 明日の 天気は 晴れ でしょう",
    "यह किताब बहुत दिलचस्प है 🙂",
)


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1024), ("hint", c.c_char * 512))


class Text(c.Structure):
    _fields_ = (("bytes", c.c_char_p), ("length", c.c_size_t))


class Ours:
    """A tokenizer of libonnxpress."""

    def __init__(self, library: c.CDLL, folder: Path) -> None:
        self.library, self.handle, self.error = library, c.c_void_p(), Error()
        if library.oxp_tokenizer_open(
            bytes(folder), None, c.byref(self.handle), c.byref(self.error)
        ):
            raise SystemExit(self.error.message.decode())

    def close(self) -> None:
        self.library.oxp_tokenizer_free(self.handle)

    def encode(self, texts: Sequence[str], results: list[bytes] | None = None) -> None:
        library, tokens, no_pair = self.library, c.c_void_p(), Text()
        outputs = c.byref(tokens), c.byref(self.error)
        for text in texts:
            data = text.encode()
            if library.oxp_tokenize(self.handle, Text(data, len(data)), no_pair, *outputs):
                raise SystemExit(self.error.message.decode())
            if results is not None:
                results.append(library.oxp_tokens_json(tokens))
            library.oxp_tokens_free(tokens)


def built_in_texts() -> list[str]:
    rng = random.Random(0)
    words = " ".join(SENTENCES).split()
    return [" ".join(rng.choices(words, k=rng.randint(4, 80))) for _ in range(2000)]


def texts_in(folder: Path) -> list[str]:
    """The distinct lines of its .txt and .tsv files, and strings of its .jsonl files."""
    texts: list[object] = []
    for path in sorted(folder.glob("*.*")):
        if path.suffix in (".txt", ".tsv", ".jsonl"):
            for line in filter(None, path.read_text(encoding="utf-8").split("\n")):
                texts += json.loads(line).values() if path.suffix == ".jsonl" else [line]
    return list(dict.fromkeys(text for text in texts if isinstance(text, str)))


def race(laps: int, *runners: Callable[[], object]) -> list[float]:
    """The best time of each, in seconds."""

    def lap(runner: Callable[[], object]) -> float:
        began = time.perf_counter()
        runner()
        return time.perf_counter() - began

    return [min(times) for times in zip(*([lap(r) for r in runners] for _ in range(laps)))]


def time_encoding(ours: Ours, theirs: Tokenizer, texts: list[str], laps: int) -> list[float]:
    results: list[bytes] = []
    ours.encode(texts, results)
    for text, got, want in zip(texts, map(json.loads, results), theirs.encode_batch(texts)):
        if got["ids"] != want.ids or list(map(tuple, got["offsets"])) != want.offsets:
            raise SystemExit(f"The two differ on {text[:200]!a}.")

    def one_by_one() -> None:
        for text in texts:
            theirs.encode(text)

    own, *peer = race(
        laps, lambda: ours.encode(texts), one_by_one, lambda: theirs.encode_batch(texts)
    )
    return [own, min(peer)]


def measure(library: c.CDLL, model: str, texts: list[str], laps: int) -> tuple[list[str], bool]:
    """A row of the table, and whether it meets the bars."""
    path = Path(model, "tokenizer.json")
    if not path.is_file():
        hf_hub_download(model, "tokenizer_config.json")
        path = Path(hf_hub_download(model, "tokenizer.json"))
    loads = race(
        laps, lambda: Ours(library, path.parent).close(), lambda: Tokenizer.from_file(str(path))
    )
    ours, theirs = Ours(library, path.parent), Tokenizer.from_file(str(path))
    theirs.no_padding()
    theirs.no_truncation()
    seconds = time_encoding(ours, theirs, texts, laps)
    word = "".join(random.Random(0).choices("etaoinshr", k=LONG_WORD))
    long_word = time_encoding(ours, theirs, [word], laps)
    ours.close()

    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    met = seconds[0] <= seconds[1] and loads[0] < LOAD_LIMIT_SECONDS
    cells = [
        Path(model).name,
        " / ".join(f"{megabytes / s:.1f}" for s in seconds),
        f"{seconds[1] / seconds[0]:.1f}",
        " / ".join(f"{1000 * s:.0f}" for s in loads),
        " / ".join(f"{1000 * s:.0f}" for s in long_word),
        "yes" if met else "**no**",
    ]
    return cells, met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="hub ids or folders")
    parser.add_argument("--data", type=Path, help="a folder of .txt, .tsv and .jsonl files")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="holds libonnxpress")
    parser.add_argument("--laps", type=int, default=5)
    options = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    found = sorted(options.build.glob("libonnxpress.*"))
    texts = texts_in(options.data) if options.data else built_in_texts()
    if not found or not texts:
        parser.error(f"{options.data} has no texts" if found else f"{options.build} has no library")
    library = c.CDLL(str(found[0]))
    library.oxp_tokens_json.restype = c.c_char_p

    print(f"{len(texts)} texts. Pairs are onnxpress / tokenizers {__version__}.")
    print(f"Bars: at least as fast, and loaded in under {LOAD_LIMIT_SECONDS} s.\n")
    print(f"| Tokenizer | MB/s | Times faster | Load, ms | {LONG_WORD:,}-letter word, ms | Met |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    all_met = True
    for model in options.models:
        cells, met = measure(library, model, texts, options.laps)
        print(f"| {' | '.join(cells)} |", flush=True)
        all_met &= met
    raise SystemExit(0 if all_met else 1)


if __name__ == "__main__":
    main()
