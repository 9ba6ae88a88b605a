"""Records what Transformers computes from the checkpoints of tests/tiny.py, into tests/fixtures.

    python scripts/record_fixtures.py [CASE ...]

Needs requirements/peers.txt. Models run in float64, so that the files do not depend on the order
in which a processor adds numbers up. The texts below are model-written.
"""

import argparse
import fnmatch
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch
import transformers
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
import tiny
from tiny_families import present

Arrays = dict[str, NDArray[Any]]

PASSAGE = (
    "The old bridge at Marlow was opened in 1832, and for a long time it was the first thing that "
    "people saw of the town. Anna Reyes, who had a small house by the river, worked at the market "
    "there for thirty years. When the new train line from the north was built, the city moved the "
    "school to the water, and her story was made into a film by Tom Okafor."
)
PAIRS = [
    ("Who opened the school?", "Anna opened it in 1990."),
    ("A good film", "Not bad!"),
    ("Where is it?", "The house is by the river, in the north."),
]
TEXTS = [
    "a gripping, funny film",
    "Anna Reyes works in Marlow, by the river.",
    "No.",
    "Zoë's café in 東京 was very bad!",
    "They have been to the market 12 times this year",
]
QUESTIONS = [
    *PAIRS[::2],
    ("Where did Zoë work?", "Zoë worked at a café in 東京, by the old bridge."),
    ("When was the bridge opened?", PASSAGE),
    ("Who made the film?", PASSAGE),
]
MASKED = [
    "a [MASK] film",
    "[MASK] house is by the river.",
    "Zoë's [MASK] in 東京 was very [MASK]!",
]
TOPICS = ["film", "travel", "a new school"]
ZERO_SHOT: list[dict[str, Any]] = [
    {"text": TEXTS[0], "labels": TOPICS},
    {"text": TEXTS[1], "labels": TOPICS, "multi_label": True},
    {"text": TEXTS[3], "labels": TOPICS[:2], "template": "It is about {}, they say"},
    {"text": TEXTS[4], "labels": TOPICS[:1]},
    {"text": PASSAGE, "labels": TOPICS},
]
CHOICES: list[dict[str, Any]] = [
    {"text": PAIRS[0][0], "choices": ["Anna did.", "The people of the town", "No."]},
    {"text": TEXTS[3], "choices": ["They work there.", "It was old"]},
]

SAMPLE_STEP = 17  # One in so many of fill-mask's logits is kept.

# Weights that a bare encoder holds or creates, although last_hidden_state does not need them.
IDLE_IN_ENCODERS = ("*pooler.*",)


def require(condition: object, message: str) -> None:
    if not condition:
        raise SystemExit(f"record_fixtures: {message}")


def tensor_shapes(case: tiny.Case, config: dict[str, Any], scratch: Path) -> dict[str, list[int]]:
    """What save_pretrained stores for this class, which leaves out tied weights."""
    model_class = getattr(transformers, case.architecture)
    model_class(model_class.config_class(**config)).save_pretrained(scratch)
    with safetensors.safe_open(scratch / "model.safetensors", "pt") as file:
        return {name: file.get_slice(name).get_shape() for name in sorted(file.keys())}


def write(name: str, folder: Path, config: dict[str, Any]) -> Path:
    tiny.write(name, folder)
    tiny.write_files(folder, {"config.json": config})
    return folder


def keep_masks_finite(encoder: Any) -> None:
    """ModernBERT's softmax is in float32, where float64's lowest number would be minus infinity,
    and a window of nothing but padding NaN."""
    masks, lowest = encoder._update_attention_mask, torch.finfo(torch.float32).min
    encoder._update_attention_mask = lambda *given, **options: [
        mask.clamp(min=lowest) for mask in masks(*given, **options)
    ]


def load(case: tiny.Case, folder: Path) -> Any:
    if case.modules:
        return SentenceTransformer(str(folder), device="cpu").double().eval()
    name = case.family.class_prefix + tiny.ALL_TASKS[case.task].class_suffix
    model, loading = getattr(transformers, name).from_pretrained(
        folder, dtype=torch.float64, attn_implementation="eager", output_loading_info=True
    )
    missing = [key for key in loading["missing_keys"] if not is_idle(case, key)]
    require(not missing, f"{folder.name} lacks {missing}")
    if case.family.model_type == "modernbert":
        keep_masks_finite(model.base_model)
    return model


def make_inputs(case: tiny.Case, tokenizer: Any) -> dict[str, Arrays]:
    def encode(pairs: list[tuple[str, str]], **options: Any) -> Arrays:
        encoded = tokenizer(pairs, padding=True, return_tensors="np", **options)
        inputs = {name: encoded[name].astype(np.int64) for name in case.family.inputs}
        if "token_type_ids" in inputs and case.config.get("type_vocab_size") == 1:
            inputs["token_type_ids"][:] = 0
        return inputs

    pairs = encode(PAIRS)
    longest = encode(
        [(TEXTS[1], f"{PASSAGE} {PASSAGE}")], truncation=True, max_length=case.family.length
    )
    require(longest["input_ids"].shape[1] == case.family.length, "the passage is too short")
    holes = encode(PAIRS, padding_side="left")
    holes["attention_mask"][0, [-9, -4, -3]] = 0
    holes["attention_mask"][2, [2, 7, -1]] = 0
    one = {name: array[:1, :1] for name, array in pairs.items()}
    inputs = {"pairs": pairs, "one": one, "longest": longest, "holes": holes}
    return as_choices(inputs) if case.task == "multiple-choice" else inputs


def as_choices(inputs: dict[str, Arrays]) -> dict[str, Arrays]:
    """Rows of the flat batches, in groups of one to three choices."""
    inputs["one"] = {name: array[:, 1:2] for name, array in inputs["pairs"].items()}
    rows = {
        "pairs": [[0, 1, 2], [2, 0, 1]],
        "one": [[0], [1], [2]],
        "longest": [[0, 0]],
        "holes": [[0, 1], [2, 0], [1, 2]],
    }
    return {
        batch: {name: array[np.array(rows[batch])] for name, array in arrays.items()}
        for batch, arrays in inputs.items()
    }


def sampled(logits: NDArray[Any]) -> NDArray[Any]:
    """Diagonal stripes, so that every position and every piece keeps some."""
    _, positions, pieces = np.indices(logits.shape)
    return np.where((positions + pieces) % SAMPLE_STEP == 0, logits, np.float32("nan"))


def forward(case: tiny.Case, model: Any, inputs: Arrays) -> Arrays:
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
    tensors = {n: t.to(model.dtype) if t.is_floating_point() else t for n, t in tensors.items()}
    if case.modules:
        outputs = dict(model(tensors))
        outputs["last_hidden_state"] = outputs["token_embeddings"]
    else:
        outputs = model(**tensors)
    return {name: outputs[name].numpy().astype(np.float32) for name in case.outputs}


def distance(case: tiny.Case, model: Any, batch: tiny.Batch) -> float:
    outputs, mask = forward(case, model, batch.inputs), batch.inputs.get("attention_mask")
    errors = (tiny.relative_error(outputs[key], batch.outputs[key], mask) for key in outputs)
    return float(max(errors))


def is_idle(case: tiny.Case, name: str) -> bool:
    patterns = case.family.idle + case.idle
    if case.task == "feature-extraction" and not case.pooled:
        patterns += IDLE_IN_ENCODERS
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


def least_effect(case: tiny.Case, model: Any, batch: tiny.Batch) -> tuple[float, str]:
    """The smallest change in the outputs that leaving one weight out makes, and its name."""
    effects = []
    for name, weight in model.named_parameters():
        if weight.numel() and not is_idle(case, name):
            saved = weight.clone()
            weight.fill_(1 if weight.ndim == 1 and not name.endswith("bias") else 0)
            effects.append((distance(case, model, batch), name))
            weight.copy_(saved)
    return min(effects)


def switch_matters(name: str, key: str, scratch: Path) -> bool:
    """Whether the family's own value for that key moves the outputs, or needs other weights."""
    case, batches = tiny.ALL_CASES[name], tiny.batches(name)
    config = present({**case.recorded_config, key: case.family.config.get(key, tiny.ABSENT)})
    needed, held = tensor_shapes(case, config, scratch / "blank"), tiny.shapes(name)
    if any(held.get(tensor) != shape for tensor, shape in needed.items()):
        return True
    model = load(case, write(name, scratch / key, config))
    return any(distance(case, model, batch) > 3 * tiny.TOLERANCE for batch in batches.values())


def check_sensitivity(name: str, model: Any, scratch: Path) -> None:
    """A fixture is worth nothing if a wrong graph passes it, or a right one fails."""
    case, batches = tiny.ALL_CASES[name], tiny.batches(name)
    effect, weight = least_effect(case, model, next(iter(batches.values())))
    require(effect > 100 * tiny.TOLERANCE, f"{name}: {weight} hardly matters ({effect:.1e})")
    for key in case.switches:
        require(switch_matters(name, key, scratch), f"{name}: {key} hardly matters")
    noise = max(distance(case, model.float(), batch) for batch in batches.values())
    require(noise < tiny.TOLERANCE / 4, f"{name}: float32 alone is off by {noise:.1e}")
    print(f"{name:32} float32 noise {noise:.0e}, least effect {effect:.0e} ({weight})")


def pipeline_inputs(case: tiny.Case) -> list[dict[str, Any]]:
    if case.pipeline == "zero-shot":
        return ZERO_SHOT
    if case.task == "multiple-choice":
        return CHOICES
    if case.task == "fill-mask":
        return [{"text": text} for text in MASKED]
    if case.task == "question-answering":
        return [{"question": question, "context": context} for question, context in QUESTIONS]
    inputs = [{"text": text} for text in TEXTS]
    if case.task == "text-classification":
        inputs += [{"text": first, "text_pair": second} for first, second in PAIRS]
    if case.modules or case.task == "text-classification":
        inputs.append({"text": PASSAGE})
    elif case.task == "feature-extraction":  # 64 numbers a token.
        inputs = inputs[:3:2]
    return inputs


def zero_shot_answer(model: Any, tokenizer: Any, given: dict[str, Any]) -> Any:
    pipeline = transformers.pipeline(
        "zero-shot-classification", model=model, tokenizer=tokenizer, device="cpu"
    )
    options = {"hypothesis_template": given["template"]} if "template" in given else {}
    multi_label = given.get("multi_label", False)
    return pipeline(given["text"], given["labels"], multi_label=multi_label, **options)


def choice_scores(model: Any, tokenizer: Any, given: dict[str, Any]) -> Any:
    """Transformers has no pipeline for this task."""
    pairs = [(given["text"], choice) for choice in given["choices"]]
    encoded = tokenizer(pairs, padding=True, return_tensors="pt")
    logits = model(**{name: tensor[None] for name, tensor in encoded.items()}).logits
    return logits[0].softmax(-1).tolist()


def pipeline_answer(case: tiny.Case, model: Any, tokenizer: Any, given: dict[str, Any]) -> Any:
    if case.modules:
        return {"output": model.encode(given["text"])}
    if case.pipeline == "zero-shot":
        return {"output": zero_shot_answer(model, tokenizer, given)}
    if case.task == "multiple-choice":
        return {"output": choice_scores(model, tokenizer, given)}
    pipeline = transformers.pipeline(case.task, model=model, tokenizer=tokenizer, device="cpu")
    if case.task == "question-answering":
        return {"output": pipeline(**given, handle_impossible_answer=case.pipeline == "squad2")}
    if case.task == "fill-mask":
        return {"output": pipeline(given["text"])}
    if case.task == "token-classification":
        return {"output": pipeline(given["text"], aggregation_strategy="simple")}
    if case.task == "text-classification":
        ranking = pipeline(given, truncation=True, top_k=None)
        return {"output": ranking[0], "ranking": ranking}
    return {"output": pipeline(given["text"])[0]}


def plain(value: Any) -> Any:
    """JSON's own types, with no digits that depend on the processor."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def shape_changes(name: str, shapes: dict[str, list[int]]) -> tuple[str, dict[str, Any]]:
    """The case that this one is like, if any, and the shapes that differ from that one's."""
    model_type = tiny.ALL_CASES[name].family.model_type
    classifiers = (f"{model_type}-{kind}-classification" for kind in ("text", "audio", "image"))
    like = next((other for other in classifiers if other in tiny.ALL_CASES), name)
    if like == name:
        return "", shapes
    base = tiny.shapes(like)
    changes = {key: shapes.get(key) for key in base | shapes if base.get(key) != shapes.get(key)}
    return (like, changes) if len(changes) < len(shapes) else ("", shapes)


def write_record(name: str, shapes: dict[str, list[int]], answers: Iterable[Any]) -> None:
    """A line per tensor and per answer, so that a change reads well as a diff."""
    like, changes = shape_changes(name, shapes)
    start = f'"like": "{like}",\n' if like else ""
    tensors = ",".join(f'\n  "{key}": {json.dumps(shape)}' for key, shape in changes.items())
    rows = ",".join(f"\n  {json.dumps(plain(row), ensure_ascii=False)}" for row in answers)
    text = f'{{{start}"shapes": {{{tensors}\n}},\n"answers": [{rows}\n]}}\n'
    (tiny.FIXTURES / f"{name}.json").write_text(text, encoding="utf-8")


def record_signals(name: str, model: Any) -> None:
    """The inputs are seeded, so only the outputs are kept."""
    case = tiny.ALL_CASES[name]
    arrays: dict[str, Any] = {
        f"{batch}.{key}": array
        for batch, inputs in case.family.signals(case).items()
        for key, array in forward(case, model, inputs).items()
    }
    require(all(np.isfinite(a).all() for a in arrays.values()), f"{name} is not finite")
    np.savez_compressed(tiny.FIXTURES / f"{name}.npz", **arrays)


def record_texts(name: str, model: Any, folder: Path) -> None:
    case, tokenizer = tiny.ALL_CASES[name], transformers.AutoTokenizer.from_pretrained(folder)
    arrays: dict[str, Any] = {}
    for batch, inputs in make_inputs(case, tokenizer).items():
        outputs = forward(case, model, inputs)
        require(all(np.isfinite(a).all() for a in outputs.values()), f"{name} is not finite")
        if case.task == "fill-mask":
            outputs["logits"] = sampled(outputs["logits"])
        arrays.update({f"{batch}.{key}": array for key, array in (inputs | outputs).items()})
    np.savez_compressed(tiny.FIXTURES / f"{name}.npz", **arrays)

    if case.pipeline:
        answers = [
            {"input": given, **pipeline_answer(case, model, tokenizer, given)}
            for given in pipeline_inputs(case)
        ]
        write_record(name, tiny.shapes(name), answers)
        if case.pipeline == "squad2":
            found = {bool(row["output"]["answer"]) for row in answers}
            require(len(found) == 2, f"{name} needs empty answers and others: try another seed")


def record(name: str, scratch: Path) -> None:
    case = tiny.ALL_CASES[name]
    shapes = tensor_shapes(case, case.recorded_config, scratch / "blank")
    write_record(name, shapes, [])  # tiny.write reads the shapes from there.
    folder = write(name, scratch / name, case.recorded_config)
    model = load(case, folder)
    if case.family.signals:
        record_signals(name, model)
    else:
        record_texts(name, model, folder)
    check_sensitivity(name, model, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all of them")
    names = parser.parse_args().cases or list(tiny.ALL_CASES)
    unknown = set(names) - set(tiny.ALL_CASES)
    require(not unknown, f"no such case: {', '.join(sorted(unknown))}")
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            record(name, Path(scratch))


if __name__ == "__main__":
    main()
