"""Measures what text in the graph costs beside the plain int8 file, and prints a table.

Both run in this process on one thread. The plain file gets ids that are made beforehand and its
outputs are not decoded, so the difference is all of the text handling. They take turns, and times
are medians of processor time; what is added is the median of the turns' differences.

With --data, a SQuAD-like .jsonl file, it also scores the question-answering file. The reference is
the plain file with the `tokenizers` package, windows of 384 tokens that share 128, and the span of
up to 30 tokens with the highest logits.
"""

import argparse
import collections
import json
import re
import statistics
import string
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
READER = "distilbert/distilbert-base-cased-distilled-squad"
FLAVOURS = ("string", "bytes")
WINDOW, OVERLAP, LONGEST_ANSWER = 384, 128, 30

# Model-written.
SENTENCE = "I wouldn't call it a masterpiece, but the second half is gripping and funny!"
QUESTION = "When did the ferry leave the harbour?"
PASSAGE = (
    "The ferry left the harbour at 6:45, well before the fishmongers had opened their stalls. "
    "Its owner, Zoë Müller, said that revenue had risen 12.5% although costs nearly doubled. "
)

Session = Any
Feed = dict[str, Any]


def load(path: Path) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def text_feed(flavour: str, texts: Sequence[str]) -> Feed:
    if flavour == "string":
        return {"input_text": np.array([texts], dtype=object)}
    parts = [text.encode() for text in texts]
    width = max(map(len, parts))
    padded = np.frombuffer(b"".join(part.ljust(width, b"\0") for part in parts), np.uint8)
    lengths = np.array([[len(part) for part in parts]])
    return {"input_bytes": padded.reshape(1, len(parts), width), "input_lengths": lengths}


def plain_feed(session: Session, encoding: Any) -> Feed:
    known = {
        "input_ids": encoding.ids,
        "attention_mask": encoding.attention_mask,
        "token_type_ids": encoding.type_ids,
    }
    return {port.name: np.array([known[port.name]]) for port in session.get_inputs()}


def race(laps: int, plain: Callable[[], object], text: Callable[[], object]) -> tuple[float, float]:
    """The plain one's seconds, and those that the other adds."""

    def lap(runner: Callable[[], object]) -> float:
        began = time.process_time()
        runner()
        return time.process_time() - began

    times = [(lap(plain), lap(text)) for _ in range(laps + 1)][1:]
    return statistics.median(a for a, _ in times), statistics.median(b - a for a, b in times)


class Files:
    """A model's plain file, its two text files and its tokenizer."""

    def __init__(self, program: Path, model: str, folder: Path) -> None:
        for flavour in FLAVOURS:
            options = ["-p", "int8", "--quick", "--text-io", flavour, "-o", str(folder / flavour)]
            subprocess.run([program, "convert", model, *options], check=True, capture_output=True)
        self.plain = folder / "bytes/onnx/model_int8.onnx"
        self.text = {name: folder / name / "onnx/model_int8_text.onnx" for name in FLAVOURS}
        self.tokenizer = Tokenizer.from_file(str(folder / "bytes/tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()


def row(figure: str, plain: str, added: Sequence[float], form: str, bar: float) -> bool:
    met = max(added) <= bar
    cells = [figure, plain, *map(form.format, [*added, bar]), "yes" if met else "**no**"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def time_texts(files: Files, texts: Sequence[str], laps: int) -> list[tuple[float, float]]:
    plain = load(files.plain)
    encoding = files.tokenizer.encode(texts[0], texts[1] if len(texts) > 1 else None)
    run_plain = partial(plain.run, None, plain_feed(plain, encoding))
    return [
        race(laps, run_plain, partial(load(path).run, None, text_feed(flavour, texts)))
        for flavour, path in files.text.items()
    ]


def time_sentence(files: Files, laps: int) -> bool:
    times = time_texts(files, [SENTENCE], 10 * laps)
    figure = f"Sentence of {len(files.tokenizer.encode(SENTENCE))} tokens"
    return row(figure, f"{1e3 * times[0][0]:.1f} ms", [1e3 * t[1] for t in times], "{:+.2f} ms", 1)


def time_question(files: Files, laps: int) -> bool:
    words = (PASSAGE * WINDOW).split()[:WINDOW]
    while (count := len(files.tokenizer.encode(QUESTION, " ".join(words)))) > WINDOW:
        words.pop()
    times = time_texts(files, [QUESTION, " ".join(words)], laps)
    shares = [added / plain for plain, added in times]
    return row(f"Question of {count} tokens", f"{1e3 * times[0][0]:.1f} ms", shares, "{:+.1%}", 0.1)


def measure_file(files: Files, name: str) -> bool:
    size = files.plain.stat().st_size / 1e6
    added = [path.stat().st_size / 1e6 - size for path in files.text.values()]
    small = row(f"Size, {name}", f"{size:.1f} MB", added, "{:+.2f} MB", 2)
    times = [race(5, partial(load, files.plain), partial(load, p)) for p in files.text.values()]
    added = [seconds for _, seconds in times]
    return row(f"Loading, {name}", f"{times[0][0]:.2f} s", added, "{:+.2f} s", 0.3) and small


def word_f1(guess: str, truth: str) -> float:
    """SQuAD's."""

    def words(text: str) -> collections.Counter[str]:
        bare = text.lower().translate(str.maketrans("", "", string.punctuation))
        return collections.Counter(re.sub(r"\b(an?|the)\b", " ", bare).split())

    ours, theirs = words(guess), words(truth)
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def reference_answer(session: Session, tokenizer: Tokenizer, question: str, context: str) -> str:
    first = tokenizer.encode(question, context)
    found = []
    for window in [first, *first.overflowing]:
        starts, ends = (logits[0] for logits in session.run(None, plain_feed(session, window)))
        inside = [i for i, part in enumerate(window.sequence_ids) if part == 1]
        offsets = window.offsets
        for i in inside:
            last = i + int(ends[i : min(i + LONGEST_ANSWER, inside[-1] + 1)].argmax())
            found.append((starts[i] + ends[last], offsets[i][0], offsets[last][1]))
    _, begin, end = max(found)
    return context[begin:end]


def graph_answer(session: Session, flavour: str, question: str, context: str) -> str:
    """Stops unless it is exactly the part of the context that the span names."""
    *text, _, span = session.run(None, text_feed(flavour, [question, context]))
    answer = context.encode()[span[0][0] : span[0][1]].decode()
    if text and text[0][0] != answer:
        raise SystemExit(f"{text[0][0]!a} is not the span {answer!a}, for {question!a}")
    return answer


def score(files: Files, rows: list[dict[str, Any]]) -> bool:
    def f1(answer: Callable[[str, str], str]) -> float:
        guesses = [answer(each["question"], each["context"]) for each in rows]
        return 100 * statistics.mean(
            max(word_f1(guess, truth) for truth in each["answers"]["text"])
            for guess, each in zip(guesses, rows)
        )

    files.tokenizer.enable_truncation(WINDOW, stride=OVERLAP, strategy="only_second")
    reference = f1(partial(reference_answer, load(files.plain), files.tokenizer))
    ours = [f1(partial(graph_answer, load(path), name)) for name, path in files.text.items()]
    lost = [reference - each for each in ours]
    met = row(f"F1 lost on {len(rows)} questions", f"{reference:.2f}", lost, "{:.2f}", 0.3)
    print("\nNo errors, and every answer is an exact substring of its context.")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifier", default=CLASSIFIER, help="a hub id or a folder")
    parser.add_argument("--reader", default=READER, help="the same, for question answering")
    parser.add_argument("--data", type=Path, help="rows with question, context and answers.text")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth row")
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnxpress")
    parser.add_argument("--laps", type=int, default=30)
    options = parser.parse_args()
    print(f"ONNX Runtime {onnxruntime.__version__}\n")
    print("| | Plain int8 | `string` | `bytes` | Bar | Met |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    with tempfile.TemporaryDirectory() as folder:
        classifier = Files(options.program, options.classifier, Path(folder, "classifier"))
        reader = Files(options.program, options.reader, Path(folder, "reader"))
        met = [time_sentence(classifier, options.laps), time_question(reader, options.laps)]
        met += [measure_file(classifier, "classifier"), measure_file(reader, "question answering")]
        if options.data:
            lines = options.data.read_bytes().splitlines()[:: options.every]
            met.append(score(reader, [json.loads(line) for line in lines]))
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
