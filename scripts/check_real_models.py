"""Converts full-size models and prints how far each fp32 file is from Transformers, as a table.

    python scripts/check_real_models.py [--program build/onnxpress] [PART_OF_A_NAME ...]

Needs requirements/peers.txt, and downloads about 4 GB. The error is the relative L2 distance over
every position, padded ones too, of the worst output. The status is 1 if one is above BAR. The int8
columns are the program's own verdict, from report.json. The texts are model-written.

Seeded models have a hub model's config, made-up weights and another model's tokenizer. They check
the graph at its real size; their int8 figures say nothing of the real weights.

Audio and image models are fed seeded noise, in the three shapes that their rows name.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime  # noqa: E402

import graphs  # noqa: E402
import tiny  # noqa: E402

Arrays = dict[str, NDArray[Any]]

BAR = 1e-4
BERT, XLM_ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base"
PAIRS = [
    ("Who built the lighthouse?", "Masons from the next valley built it in 1871, out of granite."),
    ("Wann kam die Fähre?", "Um acht."),
    ("Is the harbour open in winter?", "Storms close it for weeks, and supplies come by mule."),
]
PASSAGE = " ".join(f"In {1800 + n}, {PAIRS[n % 3][1]}" for n in range(120))


@dataclass(frozen=True)
class Model:
    name: str
    architecture: str  # The class that Transformers runs. Empty for sentence-transformers.
    longest: int = 512
    options: tuple[str, ...] = ()
    seeded: dict[str, Any] = field(default_factory=dict)  # Keys beside the family's defaults.
    tokenizer: str = BERT  # For a seeded model.
    shapes: tuple[tuple[int, ...], ...] = ()  # In place of texts: a batch, the least, the most.


MODELS = [
    Model(BERT, "BertForMaskedLM"),
    Model("cross-encoder/ms-marco-MiniLM-L6-v2", "BertForSequenceClassification"),
    Model("FacebookAI/roberta-base", "RobertaForMaskedLM"),
    Model(XLM_ROBERTA, "XLMRobertaForMaskedLM"),
    Model("sentence-transformers/all-mpnet-base-v2", ""),
    Model("answerdotai/ModernBERT-base", "ModernBertForMaskedLM", longest=1024),
    Model("albert/albert-base-v2", "AlbertForMaskedLM"),
    Model(
        "timpal0l/mdeberta-v3-base-squad2",
        "DebertaV2ForQuestionAnswering",
        longest=640,  # Past 512, where the buckets end.
        tokenizer=XLM_ROBERTA,
        seeded={
            "vocab_size": 251000,
            "hidden_size": 768,
            "num_hidden_layers": 12,
            "num_attention_heads": 12,
            "intermediate_size": 3072,
            "relative_attention": True,
            "position_buckets": 256,
            "norm_rel_ebd": "layer_norm",
            "share_att_key": True,
            "pos_att_type": ["p2c", "c2p"],
            "position_biased_input": False,
        },
    ),
    Model(
        "csarron/mobilebert-uncased-squad-v2",
        "MobileBertForQuestionAnswering",
        seeded={"num_hidden_layers": 24, "classifier_activation": False},
    ),
    Model(
        "alexneakameni/language_detection",
        "BertForSequenceClassification",
        seeded={
            "vocab_size": 50257,
            "hidden_size": 384,
            "num_hidden_layers": 4,
            "num_attention_heads": 6,
            "intermediate_size": 1536,  # A guess, at four times the width.
            "pad_token_id": 3,
            "num_labels": 200,
        },
    ),
    Model(
        "google/electra-small-discriminator",
        "ElectraForPreTraining",
        options=("--task", "feature-extraction"),
        seeded={"embedding_size": 128, "hidden_size": 256, "num_hidden_layers": 12},
    ),
    Model(
        "facebook/wav2vec2-base-960h",
        "Wav2Vec2ForCTC",
        shapes=((2, 48000), (1, 400), (1, 320000)),
    ),
    Model(
        "google/vit-base-patch16-224",
        "ViTForImageClassification",
        shapes=((2, 3, 224, 224), (1, 3, 224, 224), (3, 3, 224, 224)),
    ),
    Model(
        "facebook/dinov2-small",
        "Dinov2Model",
        shapes=((2, 3, 224, 301), (1, 3, 14, 14), (1, 3, 518, 602)),
    ),
    Model(
        "microsoft/resnet-50",
        "ResNetForImageClassification",
        shapes=((2, 3, 224, 224), (1, 3, 1, 1), (1, 3, 481, 640)),
    ),
]


def write_seeded(model: Model, folder: Path) -> str:
    """Transformers' own first weights are so small that attention would hardly matter."""
    network_class = getattr(transformers, model.architecture)
    network = network_class(network_class.config_class(**model.seeded))
    for name, weight in network.named_parameters():
        weight.copy_(torch.from_numpy(tiny.seeded_tensor(name, tuple(weight.shape))))
        # MobileBERT's norms only scale and shift, so nothing else keeps its sums from growing.
        if name.startswith("mobilebert.") and ".output." in name and ".dense." in name:
            weight.mul_(0.15)
    network.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(model.tokenizer).save_pretrained(folder)
    return str(folder)


def batches(model: Model, source: str) -> list[Arrays]:
    """Padded pairs, one token, and the longest length."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    options = {"return_tensors": "np", "return_token_type_ids": True}
    pairs = tokenizer(PAIRS, padding=True, **options)
    longest = tokenizer(PAIRS[0][0], PASSAGE, truncation=True, max_length=model.longest, **options)
    if longest["input_ids"].shape[1] != model.longest:
        raise SystemExit(f"check_real_models: the passage is too short for {model.name}")
    return [dict(pairs), {name: array[:1, :1] for name, array in pairs.items()}, dict(longest)]


def signals(model: Model, session: Any) -> list[Arrays]:
    noise, name = np.random.RandomState(0), session.get_inputs()[0].name
    return [{name: noise.standard_normal(shape).astype(np.float32)} for shape in model.shapes]


def load(model: Model, source: str) -> Any:
    if not model.architecture:
        return SentenceTransformer(source, device="cpu").eval()
    network_class = getattr(transformers, model.architecture)
    network = network_class.from_pretrained(source, attn_implementation="eager")
    return network.base_model if "feature-extraction" in model.options else network


def error(network: Any, session: Any, inputs: Arrays) -> float:
    tensors = {given.name: torch.from_numpy(inputs[given.name]) for given in session.get_inputs()}
    if isinstance(network, SentenceTransformer):
        expected = dict(network(tensors))
        expected["last_hidden_state"] = expected["token_embeddings"]
    else:
        expected = network(**tensors)
    outputs = graphs.run(session, inputs).items()
    return float(max(tiny.relative_error(array, expected[key].numpy()) for key, array in outputs))


def convert(program: Path, model: Model, source: str, folder: Path) -> Path | None:
    """The fp32 file, or None with the program's message shown. Status 3 may only mean that int8
    was rejected."""
    command = [str(program), "convert", source, "-o", str(folder), "-q", *model.options]
    status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    fp32: Path = folder / graphs.FP32
    return fp32 if status in (0, 3) and fp32.exists() else None


def int8_cells(report: dict[str, Any]) -> list[str]:
    int8 = next(file for file in report["files"] if file["precision"] == "int8")
    figures = (int8["verification"][key] for key in ("error_percent", "agreement_percent"))
    return [int8["status"], *("" if figure is None else f"{figure:.2f}%" for figure in figures)]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def check(program: Path, model: Model, scratch: Path) -> bool:
    source = write_seeded(model, scratch / "source") if model.seeded else model.name
    start = (model.name, "seeded" if model.seeded else "real")
    fp32 = convert(program, model, source, scratch / "out")
    if fp32 is None:
        print_row(*start, "not converted")
        return False
    network, session = load(model, source), graphs.session(fp32)
    feeds = signals(model, session) if model.shapes else batches(model, source)
    errors = [error(network, session, inputs) for inputs in feeds]
    report = json.loads((scratch / "out/report.json").read_text(encoding="utf-8"))
    cells = [f"{value:.1e}" for value in errors]
    for index, shape in enumerate(model.shapes):
        cells[index] += f" {list(shape)}"
    cells[-1] += "" if model.shapes else f" ({model.longest})"
    print_row(*start, report["model"]["task"], *cells, *int8_cells(report))
    return all(value <= BAR for value in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="PART_OF_A_NAME", help="default: every model")
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnxpress")
    arguments = parser.parse_args()
    models = [m for m in MODELS if any(part in m.name for part in arguments.names or [""])]
    if not models:
        parser.error("no model has such a name")
    transformers.logging.set_verbosity_error()
    torch.set_grad_enabled(False)
    os.environ.setdefault("ONNXPRESS_ORT", str(Path(onnxruntime.__file__).parent))

    titles = ["Model", "Weights", "Task", "Padded pairs", "Length 1", "Longest (tokens)"]
    titles += ["int8", "int8 error", "int8 agreement"]
    print_row(*titles)
    print_row(*["---"] * len(titles))
    passed = []
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            passed.append(check(arguments.program, model, Path(scratch)))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
