"""The models that are measured, the texts that each one reads, and the batches drawn from them."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Text = tuple[str, ...]  # One text, or a question and its passage.
Batch = list[int]  # Positions in a list of texts.

BUILT_IN_COUNT = 640
QUESTIONS = (  # Model-written, as is sentences.txt. The people and firms in it are invented.
    "Who paid for the work?",
    "In which year did the library open?",
    "What went wrong on the way to the harbour?",
    "How many people does the company employ?",
)


def lines(path: Path) -> list[str]:
    """Only a line feed ends a row: texts may hold the other characters that end lines."""
    return [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def columns(path: Path, *names: str) -> list[Text]:
    """The named columns of a TSV file that has no quoting."""
    header, *rows = (line.split("\t") for line in lines(path))
    return [tuple(dict(zip(header, row))[name] for name in names) for row in rows]


def read_reviews(path: Path) -> list[Text]:
    return columns(path, "sentence")


def read_tagged(path: Path) -> list[Text]:
    return [(" ".join(json.loads(line)["tokens"]),) for line in lines(path)[:600]]


def read_questions(path: Path) -> list[Text]:
    """Every third, since neighbours share their passage."""
    return [(row["question"], row["context"]) for row in map(json.loads, lines(path)[::3])]


def read_pairs(path: Path) -> list[Text]:
    return [(text,) for pair in columns(path, "sentence1", "sentence2") for text in pair]


class Model(NamedTuple):
    id: str
    task: str


class Workload(NamedTuple):
    model: Model
    file: str
    read: Callable[[Path], list[Text]]


WORKLOADS = {
    "sst2": Workload(
        Model("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "text-classification"),
        "sst2-dev.tsv",
        read_reviews,
    ),
    "ner": Workload(Model("dslim/bert-base-NER", "token-classification"), "ner.jsonl", read_tagged),
    "squad": Workload(
        Model("distilbert/distilbert-base-cased-distilled-squad", "question-answering"),
        "xquad-en.jsonl",
        read_questions,
    ),
    "stsb": Workload(
        Model("sentence-transformers/all-MiniLM-L6-v2", "feature-extraction"),
        "stsb.tsv",
        read_pairs,
    ),
}


def built_in(model: Model, seed: int = 0) -> list[Text]:
    """Runs of sentences, mostly short ones, as in real traffic."""
    sentences = lines(Path(__file__).with_name("sentences.txt"))
    rng = random.Random(seed)

    def passage(least: int, most: int) -> str:
        return " ".join(rng.sample(sentences, int(rng.triangular(least, most + 1, least))))

    if model.task == "question-answering":
        return [(rng.choice(QUESTIONS), passage(4, 14)) for _ in range(BUILT_IN_COUNT)]
    return [(passage(1, 3),) for _ in range(BUILT_IN_COUNT)]


def load(workload: Workload, data: Path | None) -> list[Text]:
    if data is None:
        return built_in(workload.model)
    path = data / workload.file
    try:
        found = workload.read(path)
    except KeyError as error:
        raise SystemExit(f"A row of {path} has no {error}.") from error
    except (OSError, ValueError, TypeError) as error:
        raise SystemExit(f"Cannot read {path}: {error}") from error
    if not found:
        raise SystemExit(f"There are no texts in {path}.")
    return found


def padding_share(batches: list[Batch], lengths: list[int]) -> float:
    real = sum(lengths[i] for batch in batches for i in batch)
    return 1 - real / sum(len(batch) * max(lengths[i] for i in batch) for batch in batches)


def make_batches(lengths: list[int], size: int, by_length: bool) -> list[Batch]:
    """Full batches only, unless there are too few texts for one."""
    order = list(range(len(lengths)))
    if by_length:
        order.sort(key=lengths.__getitem__)
    return [order[at : at + size] for at in range(0, max(1, len(order) - size + 1), size)]


def evenly(count: int, total: int) -> list[int]:
    """The middles of `count` equal parts of range(total)."""
    count = max(1, min(count, total))
    return [(2 * part + 1) * total // (2 * count) for part in range(count)]


def draw(lengths: list[int], size: int, by_length: bool, tokens: int) -> list[Batch]:
    """Batches that hold about `tokens` real tokens in all, and at least one. So that a few can
    stand for all, they are drawn evenly along what decides their speed: length if they are
    sorted, and otherwise their share of padding."""
    batches = make_batches(lengths, size, by_length)
    if not by_length:
        batches.sort(key=lambda batch: padding_share([batch], lengths))
    count = tokens * len(lengths) // (size * sum(lengths))
    return [batches[at] for at in evenly(count, len(batches))]
