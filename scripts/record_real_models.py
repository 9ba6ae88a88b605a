"""Records what Transformers answers with real hub models, for tests/test_real_models.py.

Needs requirements/peers.txt. The texts are model-written.
"""

import json
from pathlib import Path
from typing import Any

import sentence_transformers
import transformers

TARGET = Path(__file__).resolve().parent.parent / "tests/fixtures/real-models.json"
PASSAGE = (
    "The lighthouse on the northern cape was built in 1871 from local granite. "
    + "Storms closed the harbour for weeks at a time, and supplies came by mule. " * 30
    + "Its lamp was converted to electricity in 1934, after a fire in the oil store."
)
MODELS: dict[str, tuple[str, list[dict[str, str]]]] = {
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": (
        "text-classification",
        [{"text": "a gripping, funny film"}, {"text": "It has its moments, I suppose."}],
    ),
    "dslim/bert-base-NER": (
        "token-classification",
        [{"text": "The Danube flows past Vienna, where the United Nations has an office."}],
    ),
    "distilbert/distilbert-base-cased-distilled-squad": (
        "question-answering",
        [
            {"question": "What is the lighthouse made of?", "context": PASSAGE[:74]},
            {"question": "When did the lamp become electric?", "context": PASSAGE},
        ],
    ),
    "sentence-transformers/all-MiniLM-L6-v2": ("feature-extraction", [{"text": PASSAGE}]),
    "cross-encoder/ms-marco-MiniLM-L6-v2": (
        "text-classification",
        [
            {"text": "when was the lighthouse built", "text_pair": passage}
            for passage in (PASSAGE[:74], "The lighthouse has stood there for many years.")
        ],
    ),
    "albert/albert-base-v2": ("fill-mask", [{"text": "The ship sailed into the [MASK] at dawn."}]),
}


def answer(model: str, task: str, rows: list[dict[str, str]]) -> list[Any]:
    if task == "feature-extraction":
        encoder = sentence_transformers.SentenceTransformer(model)
        return [{"embedding": encoder.encode(row["text"]).tolist()} for row in rows]
    if task == "token-classification":
        tagger = transformers.pipeline(task, model, aggregation_strategy="simple")
        return [tagger(row["text"]) for row in rows]
    pipeline = transformers.pipeline(task, model)
    if task == "fill-mask":
        return [pipeline(row["text"]) for row in rows]
    return [pipeline(**row) if "question" in row else pipeline(row) for row in rows]


def main() -> None:
    recorded = {
        model: {"inputs": rows, "outputs": answer(model, task, rows)}
        for model, (task, rows) in MODELS.items()
    }
    text = json.dumps(recorded, default=float)
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.6g}"))
    lines = (f"{json.dumps(model)}: {json.dumps(entry)}" for model, entry in rounded.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
