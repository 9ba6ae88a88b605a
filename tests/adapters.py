"""Seeded LoRA adapters for the checkpoints of tiny.py, and what PEFT computes from them.

scripts/record_checkpoints.py records each case: the adapter_config.json and the names and shapes
that PEFT saves, and its outputs in float64 with the adapter loaded but not merged.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import tiny

Table = dict[str, Any]
FIXTURES = tiny.FIXTURES / "checkpoints"


@dataclass(frozen=True)
class Case:
    base: str  # A case of tiny.py.
    architecture: str
    options: Table  # For LoraConfig.
    labels: int = 0
    new_tokens: int = 0
    edits: Table = field(default_factory=dict)  # Made to adapter_config.json after saving.


def lora(task_type: str | None, *targets: str, **options: Any) -> Table:
    modules = list(targets or ("query", "value"))
    return {"task_type": task_type, "r": 4, "lora_alpha": 6, "target_modules": modules, **options}


BARE, MASKED = "bert-feature-extraction", "bert-masked-lm"
SEQUENCES, TOKENS = "BertForSequenceClassification", "BertForTokenClassification"
PATTERNS = {
    "rank_pattern": {r"layer\.1\..*query": 7, "alue": 3},
    "alpha_pattern": {"^bert.encoder.layer.0.attention.self.value": 20, "value": 1.5},
}

CASES = {
    "sequences": Case(BARE, SEQUENCES, lora("SEQ_CLS"), 4),
    "new-head": Case("bert-text-classification", SEQUENCES, lora("SEQ_CLS", "dense"), 5),
    "saved-pooler": Case(MASKED, SEQUENCES, lora("SEQ_CLS", modules_to_save=["pooler"]), 2),
    "tokens": Case(MASKED, TOKENS, lora("TOKEN_CLS", "key", "dense"), 3),
    "questions": Case(BARE, "BertForQuestionAnswering", lora("QUESTION_ANS")),
    "other-head": Case("bert-question-answering", TOKENS, lora("TOKEN_CLS"), 3),
    "features": Case(MASKED, "BertModel", lora("FEATURE_EXTRACTION", "query", "dense")),
    "no-task": Case(BARE, TOKENS, lora(None, modules_to_save=["classifier"]), 3),
    "rslora": Case(BARE, TOKENS, lora("TOKEN_CLS", use_rslora=True), 3),
    "patterns": Case(BARE, TOKENS, lora("TOKEN_CLS", **PATTERNS), 3),
    "embeddings": Case(
        BARE, TOKENS, lora("TOKEN_CLS", "word_embeddings", "position_embeddings"), 3
    ),
    "new-tokens": Case(BARE, TOKENS, lora("TOKEN_CLS", "word_embeddings"), 3, new_tokens=5),
    "all-biases": Case(BARE, SEQUENCES, lora("SEQ_CLS", bias="all"), 3),
    "own-biases": Case(BARE, TOKENS, lora("TOKEN_CLS", bias="lora_only"), 3),
    "lora-bias": Case(BARE, TOKENS, lora("TOKEN_CLS", lora_bias=True), 3),
    "fan-in": Case(BARE, TOKENS, lora("TOKEN_CLS"), 3, edits={"fan_in_fan_out": True}),
    "distilbert": Case(
        "distilbert-masked-lm",
        "DistilBertForSequenceClassification",
        lora("SEQ_CLS", "q_lin", "lin2"),
        3,
    ),
}


def seeded(shapes: Table) -> Table:
    """A head's bias can be saved under two names, which must agree."""
    plain = {name: name.replace(".modules_to_save", "").replace(".default", "") for name in shapes}
    return {
        name: tiny.seeded_tensor(plain[name], shape) * np.float32(0.5 if "lora_" in name else 1)
        for name, shape in shapes.items()
    }


def record(name: str) -> Any:
    return json.loads((FIXTURES / "adapters.json").read_text(encoding="utf-8"))[name]


def write(
    name: str, folder: Path, base: Path | str, config: Table | None = None, edit: Any = None
) -> Path:
    """`config` overrides keys of adapter_config.json, and `edit` changes the tensors in place."""
    recorded = record(name)
    settings = {**recorded["config"], "base_model_name_or_path": str(base), **(config or {})}
    tiny.write_files(folder, {"adapter_config.json": settings})
    tensors = seeded(recorded["shapes"])
    if edit:
        edit(tensors)
    tiny.write_safetensors(folder / "adapter_model.safetensors", tensors)
    return folder


def inputs(name: str) -> Any:
    return tiny.batches(CASES[name].base)["pairs"].inputs


def outputs(name: str) -> Table:
    with np.load(FIXTURES / "adapters.npz") as arrays:
        return {key.split(".")[1]: arrays[key] for key in arrays if key.startswith(f"{name}.")}
