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

# Weights that a bare encoder holds or creates, although last_hidden_state does not need them.
IDLE_IN_ENCODERS = ("*pooler.*",)


def require(condition: object, message: str) -> None:
    if not condition:
        raise SystemExit(f"record_fixtures: {message}")


def tensor_shapes(case: tiny.Case, scratch: Path) -> dict[str, list[int]]:
    """What save_pretrained stores for this class, which leaves out tied weights."""
    model_class = getattr(transformers, case.architecture)
    model_class(model_class.config_class(**case.config)).save_pretrained(scratch)
    with safetensors.safe_open(scratch / "model.safetensors", "pt") as file:
        return {name: file.get_slice(name).get_shape() for name in sorted(file.keys())}


def load(case: tiny.Case, folder: Path) -> Any:
    if case.modules:
        return SentenceTransformer(str(folder), device="cpu").double().eval()
    name = case.family.class_prefix + tiny.TASKS[case.task].class_suffix
    model, loading = getattr(transformers, name).from_pretrained(
        folder, dtype=torch.float64, output_loading_info=True
    )
    missing = [key for key in loading["missing_keys"] if not is_idle(case, key)]
    require(not missing, f"{folder.name} lacks {missing}")
    return model


def make_inputs(case: tiny.Case, tokenizer: Any) -> dict[str, Arrays]:
    def encode(pairs: list[tuple[str, str]], **options: Any) -> Arrays:
        encoded = tokenizer(pairs, padding=True, return_tensors="np", **options)
        inputs = {name: encoded[name].astype(np.int64) for name in case.family.inputs}
        if case.config.get("type_vocab_size") == 1:
            inputs["token_type_ids"][:] = 0
        return inputs

    pairs = encode(PAIRS)
    longest = encode([(TEXTS[1], PASSAGE)], truncation=True)
    require(longest["input_ids"].shape[1] == case.family.length, "the passage is too short")
    holes = encode(PAIRS, padding_side="left")
    holes["attention_mask"][0, [-9, -4, -3]] = 0
    holes["attention_mask"][2, [2, 7, -1]] = 0
    one = {name: array[:1, :1] for name, array in pairs.items()}
    return {"pairs": pairs, "one": one, "longest": longest, "holes": holes}


def forward(case: tiny.Case, model: Any, inputs: Arrays) -> Arrays:
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
    if case.modules:
        outputs = dict(model(tensors))
        outputs["last_hidden_state"] = outputs["token_embeddings"]
    else:
        outputs = model(**tensors)
    return {name: outputs[name].numpy().astype(np.float32) for name in case.outputs}


def distance(case: tiny.Case, model: Any, batch: tiny.Batch) -> float:
    outputs, mask = forward(case, model, batch.inputs), batch.inputs["attention_mask"]
    errors = (tiny.relative_error(outputs[key], batch.outputs[key], mask) for key in outputs)
    return float(max(errors))


def is_idle(case: tiny.Case, name: str) -> bool:
    patterns = case.family.idle + (IDLE_IN_ENCODERS if case.task == "feature-extraction" else ())
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


def least_effect(case: tiny.Case, model: Any, batch: tiny.Batch) -> tuple[float, str]:
    """The smallest change in the outputs that leaving one weight out makes, and its name."""
    effects = []
    for name, weight in model.named_parameters():
        if not is_idle(case, name):
            saved = weight.clone()
            weight.fill_(1 if weight.ndim == 1 and not name.endswith("bias") else 0)
            effects.append((distance(case, model, batch), name))
            weight.copy_(saved)
    return min(effects)


def check_sensitivity(name: str, model: Any, scratch: Path) -> None:
    """A fixture is worth nothing if a wrong graph passes it, or a right one fails."""
    case, batches = tiny.CASES[name], tiny.batches(name)
    effect, weight = least_effect(case, model, batches["pairs"])
    require(effect > 100 * tiny.TOLERANCE, f"{name}: {weight} hardly matters ({effect:.1e})")
    for key in case.switches:
        default = {key: case.family.config.get(key, tiny.ABSENT)}
        plain = load(case, tiny.write(name, scratch / key, config=default))
        change = distance(case, plain, batches["pairs"])
        require(change > 3 * tiny.TOLERANCE, f"{name}: {key} hardly matters ({change:.1e})")
    noise = max(distance(case, model.float(), batch) for batch in batches.values())
    require(noise < tiny.TOLERANCE / 4, f"{name}: float32 alone is off by {noise:.1e}")
    print(f"{name:32} float32 noise {noise:.0e}, least effect {effect:.0e} ({weight})")


def pipeline_inputs(case: tiny.Case) -> list[dict[str, str]]:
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


def pipeline_answer(case: tiny.Case, model: Any, tokenizer: Any, given: dict[str, str]) -> Any:
    if case.modules:
        return {"output": model.encode(given["text"])}
    pipeline = transformers.pipeline(case.task, model=model, tokenizer=tokenizer, device="cpu")
    if case.task == "question-answering":
        return {"output": pipeline(**given)}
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


def write_record(name: str, shapes: dict[str, list[int]], answers: Iterable[Any]) -> None:
    """A line per tensor and per answer, so that a change reads well as a diff."""
    tensors = ",".join(f'\n  "{tensor}": {shape}' for tensor, shape in shapes.items())
    rows = ",".join(f"\n  {json.dumps(plain(row), ensure_ascii=False)}" for row in answers)
    text = f'{{"shapes": {{{tensors}\n}},\n"answers": [{rows}\n]}}\n'
    (tiny.FIXTURES / f"{name}.json").write_text(text, encoding="utf-8")


def record(name: str, scratch: Path) -> None:
    case = tiny.CASES[name]
    shapes = tensor_shapes(case, scratch / "blank")
    write_record(name, shapes, [])  # tiny.write reads the shapes from there.
    folder = tiny.write(name, scratch / name)
    model, tokenizer = load(case, folder), transformers.AutoTokenizer.from_pretrained(folder)

    arrays: dict[str, Any] = {}
    for batch, inputs in make_inputs(case, tokenizer).items():
        for key, array in {**inputs, **forward(case, model, inputs)}.items():
            arrays[f"{batch}.{key}"] = array
    np.savez_compressed(tiny.FIXTURES / f"{name}.npz", **arrays)

    if case.pipeline:
        answers = [
            {"input": given, **pipeline_answer(case, model, tokenizer, given)}
            for given in pipeline_inputs(case)
        ]
        write_record(name, shapes, answers)
    check_sensitivity(name, model, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all of them")
    names = parser.parse_args().cases or list(tiny.CASES)
    unknown = set(names) - set(tiny.CASES)
    require(not unknown, f"no such case in tests/tiny.py: {', '.join(sorted(unknown))}")
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            record(name, Path(scratch))


if __name__ == "__main__":
    main()
