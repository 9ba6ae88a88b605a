"""Tiny seeded checkpoints, rebuilt with NumPy alone, and what Transformers computes from them.

    CASES[name]         a Case: .task, .config, .family.model_type, .needs_task, .modules, ...
    write(name, folder) writes the checkpoint and gives the folder. For a variant, pass
                        config={"key": value, "other": ABSENT}, edit=function (it changes the
                        {name: array} of weights in place) or storage="F32" | "F16" | "BF16"
    weights(name)       {tensor name: float32 array}, as stored
    batches(name)       {batch: Batch}, for each of BATCHES. A Batch has .inputs and .outputs,
                        both {ONNX name: array} in the order of Optimum's signature
    answers(name)       [{"input": ..., "output": ...}] from the task's Transformers pipeline, or
                        from SentenceTransformer.encode, for the cases with .pipeline. An input
                        has "text" and perhaps "text_pair", or "question" and "context"
    close(answer)       compares equal to that answer, give or take float noise in its scores
    relative_error(actual, expected, mask=None)
                        the relative L2 distance; given a mask, over real positions only

The batches are "pairs" (padded on the right, with token types), "one" (a single token), "longest"
(every position) and "holes" (left padding and holes in the mask). Outputs are recorded at every
position, padded ones too. In "holes", token 0 can be padding: classifiers read it regardless,
while sentence-transformers' cls pooling takes the first real token.

Outputs were computed in float64, so a right fp32 graph is within TOLERANCE of them. Leaving out
any weight, or ignoring a case's switch, moves them by more than that.

To add a case, add a row to CASES and run scripts/record_fixtures.py, which writes fixtures/.
"""

import json
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tiny_tokenizers

FIXTURES = Path(__file__).resolve().parent / "fixtures"
BATCHES = ("pairs", "one", "longest", "holes")
TOLERANCE = 2e-5
ABSENT = object()

HIDDEN, HEADS, LAYERS, INTERMEDIATE, POSITIONS = 64, 4, 2, 128, 96
SENTENCE_LENGTH = 64  # Below POSITIONS, so that a test sees which limit was applied.


@dataclass(frozen=True)
class Family:
    model_type: str
    class_prefix: str
    config: dict
    tokenizer: Callable
    inputs: tuple = ("input_ids", "attention_mask")
    length: int = POSITIONS
    # Patterns for weights that change no output. A key's bias adds the same number to all of a
    # query's scores, which softmax ignores.
    idle: tuple = ()


BERT = Family(
    "bert",
    "Bert",
    {
        "vocab_size": len(tiny_tokenizers.WORDPIECES),
        "hidden_size": HIDDEN,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "intermediate_size": INTERMEDIATE,
        "max_position_embeddings": POSITIONS,
        "type_vocab_size": 2,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "position_embedding_type": "absolute",
        "pad_token_id": 0,
    },
    tiny_tokenizers.bert_tokenizer_json,
    inputs=("input_ids", "attention_mask", "token_type_ids"),
    idle=("*.key.bias",),
)
DISTILBERT = Family(
    "distilbert",
    "DistilBert",
    {
        "vocab_size": len(tiny_tokenizers.WORDPIECES),
        "dim": HIDDEN,
        "n_heads": HEADS,
        "n_layers": LAYERS,
        "hidden_dim": INTERMEDIATE,
        "max_position_embeddings": POSITIONS,
        "activation": "gelu",
        "sinusoidal_pos_embds": False,
        "pad_token_id": 0,
    },
    tiny_tokenizers.distilbert_vocab_txt,
    idle=("*.k_lin.bias",),
)


def labels(*names):
    return {
        "id2label": {str(index): name for index, name in enumerate(names)},
        "label2id": {name: index for index, name in enumerate(names)},
    }


class Task(NamedTuple):
    class_suffix: str
    outputs: tuple
    config: dict


TASKS = {
    "text-classification": Task(
        "ForSequenceClassification", ("logits",), labels("negative", "neutral", "positive")
    ),
    "token-classification": Task(
        "ForTokenClassification", ("logits",), labels("O", "B-PER", "I-PER", "B-LOC", "I-LOC")
    ),
    "question-answering": Task("ForQuestionAnswering", ("start_logits", "end_logits"), {}),
    "feature-extraction": Task("Model", ("last_hidden_state",), {}),
}


@dataclass(frozen=True)
class Case:
    family: Family
    task: str
    switches: dict = field(default_factory=dict)  # Config keys that change the outputs.
    settings: dict = field(default_factory=dict)  # Other config keys.
    saved_as: str = ""  # The class's suffix, when it is not the task's.
    storage: str = "F32"
    modules: tuple = ()  # sentence-transformers modules after the encoder: (class, config).
    pipeline: bool = False

    @property
    def needs_task(self):
        """Whether the task must be given, since the checkpoint names another."""
        return bool(self.saved_as)

    @property
    def architecture(self):
        return self.family.class_prefix + (self.saved_as or TASKS[self.task].class_suffix)

    @property
    def config(self):
        return {
            "architectures": [self.architecture],
            "model_type": self.family.model_type,
            **self.family.config,
            **TASKS[self.task].config,
            **self.settings,
            **self.switches,
        }

    @property
    def outputs(self):
        return TASKS[self.task].outputs + (("sentence_embedding",) if self.modules else ())


def pooling(*modes):
    known = ("cls_token", "mean_tokens", "max_tokens", "mean_sqrt_len_tokens")
    flags = {f"pooling_mode_{mode}": mode in modes for mode in known}
    return "Pooling", {"word_embedding_dimension": HIDDEN, **flags}


def dense(width, activation):
    return "Dense", {
        "in_features": HIDDEN,
        "out_features": width,
        "bias": True,
        "activation_function": f"torch.nn.modules.activation.{activation}",
    }


def switched(family, **switches):
    """Token classification shows every position, in a few numbers each."""
    return Case(family, "token-classification", switches)


def classifier(**settings):
    return Case(BERT, "text-classification", settings=settings, pipeline=True)


def sentences(*modules, pipeline=False):
    return Case(BERT, "feature-extraction", modules=modules, pipeline=pipeline)


NORMALIZE = ("Normalize", None)
ACTIVATIONS = "gelu_new gelu_pytorch_tanh gelu_fast quick_gelu relu silu tanh mish"

CASES = {
    **{f"bert-{task}": Case(BERT, task, pipeline=True) for task in TASKS},
    **{f"distilbert-{task}": Case(DISTILBERT, task) for task in TASKS},
    **{f"bert-{name}": switched(BERT, hidden_act=name) for name in ACTIVATIONS.split()},
    "bert-large-eps": switched(BERT, layer_norm_eps=0.1),
    "bert-one-type": Case(BERT, "token-classification", settings={"type_vocab_size": 1}),
    "distilbert-relu": switched(DISTILBERT, activation="relu"),
    # The key only chooses how training starts: the stored table is what counts.
    "distilbert-sinusoidal": Case(
        DISTILBERT, "token-classification", settings={"sinusoidal_pos_embds": True}
    ),
    "bert-multi-label": classifier(
        problem_type="multi_label_classification", **labels("art", "food", "sport", "travel")
    ),
    "bert-regression": classifier(problem_type="regression", **labels("LABEL_0")),
    "bert-fp16": Case(
        BERT, "token-classification", settings={"torch_dtype": "float16"}, storage="F16"
    ),
    "bert-bf16": Case(
        BERT, "token-classification", settings={"torch_dtype": "bfloat16"}, storage="BF16"
    ),
    "bert-masked-lm": Case(BERT, "feature-extraction", saved_as="ForMaskedLM"),
    "distilbert-masked-lm": Case(DISTILBERT, "feature-extraction", saved_as="ForMaskedLM"),
    "sentence-mean": sentences(pooling("mean_tokens"), NORMALIZE, pipeline=True),
    "sentence-cls-dense": sentences(pooling("cls_token"), dense(24, "Tanh"), NORMALIZE),
    "sentence-max-sqrt": sentences(pooling("max_tokens", "mean_sqrt_len_tokens")),
}


def seeded_tensor(name, shape):
    """Values that keep every layer's output near unit size. RandomState's stream is frozen, so
    they are the same under every NumPy."""
    noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if name.endswith("bias"):
        values = 0.1 * noise
    elif len(shape) == 1:  # A norm's gain.
        values = 1 + 0.2 * noise
    elif "word_embeddings" in name:
        values = noise
    elif "_embeddings" in name:
        values = 0.5 * noise
    else:
        values = noise / np.sqrt(np.prod(shape[1:]))
    return values.astype(np.float32)


def rounded(array, storage):
    """The float32 values that `storage` can hold."""
    if storage == "F16":
        return array.astype(np.float16).astype(np.float32)
    if storage == "BF16":
        return (array.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32)
    return array


def stored(array, storage):
    """The safetensors type and bytes of an array. Only float32 is narrowed to `storage`."""
    if array.dtype != np.float32:
        return f"{array.dtype.kind.upper()}{8 * array.itemsize}", array.tobytes()
    if storage == "BF16":
        return storage, (array.view(np.uint32) >> 16).astype("<u2").tobytes()
    return storage, array.astype({"F32": "<f4", "F16": "<f2"}[storage]).tobytes()


def write_safetensors(path, tensors, storage="F32"):
    """The safetensors package cannot write bfloat16 from NumPy."""
    header, body = {"__metadata__": {"format": "pt"}}, bytearray()
    for name, array in tensors.items():
        dtype, data = stored(array, storage)
        offsets = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        body += data
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def write_files(folder, files):
    """Each of `files` is text, or a value to write as JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        (folder / name).write_text(text, encoding="utf-8")


def write_modules(folder, modules):
    """A sentence-transformers folder, in the form that most hub models have."""
    listing = []
    for index, (kind, config) in enumerate([("Transformer", None), *modules]):
        path = f"{index}_{kind}" if index else ""
        qualified = f"sentence_transformers.models.{kind}"
        listing.append({"idx": index, "name": str(index), "path": path, "type": qualified})
        if config:
            write_files(folder / path, {"config.json": config})
        if kind == "Dense":
            shape = config["out_features"], config["in_features"]
            shapes = {"linear.weight": shape, "linear.bias": shape[:1]}
            tensors = {name: seeded_tensor(name, shape) for name, shape in shapes.items()}
            write_safetensors(folder / path / "model.safetensors", tensors)
    settings = {"max_seq_length": SENTENCE_LENGTH, "do_lower_case": False}
    write_files(folder, {"modules.json": listing, "sentence_bert_config.json": settings})


def record(name):
    return json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))


def weights(name):
    return {
        tensor: rounded(seeded_tensor(tensor, shape), CASES[name].storage)
        for tensor, shape in record(name)["shapes"].items()
    }


def write(name, folder, config=None, edit=None, storage=None):
    case, folder = CASES[name], Path(folder)
    merged = {**case.config, **(config or {})}
    kept = {key: value for key, value in merged.items() if value is not ABSENT}
    write_files(folder, {"config.json": kept, **case.family.tokenizer(case.family.length)})
    tensors = weights(name)
    if edit:
        edit(tensors)
    write_safetensors(folder / "model.safetensors", tensors, storage or case.storage)
    if case.modules:
        write_modules(folder, case.modules)
    return folder


class Batch(NamedTuple):
    inputs: dict
    outputs: dict


def batches(name):
    case = CASES[name]
    with np.load(FIXTURES / f"{name}.npz") as arrays:
        return {
            batch: Batch(
                {key: arrays[f"{batch}.{key}"] for key in case.family.inputs},
                {key: arrays[f"{batch}.{key}"] for key in case.outputs},
            )
            for batch in BATCHES
        }


def answers(name):
    return record(name)["answers"]


def relative_error(actual, expected, mask=None):
    assert actual.shape == expected.shape
    if mask is not None and expected.shape[:2] == mask.shape:
        actual, expected = actual[mask != 0], expected[mask != 0]
    difference = actual.astype(np.float64) - expected
    return float(np.linalg.norm(difference) / np.linalg.norm(expected))


def close(expected, tolerance=1e-4):
    """Equals an answer with the same texts and offsets, whose scores are within the tolerance."""
    if isinstance(expected, dict):
        return {key: close(item, tolerance) for key, item in expected.items()}
    if isinstance(expected, list):
        return [close(item, tolerance) for item in expected]
    return Near(expected, tolerance) if isinstance(expected, float) else expected


@dataclass(eq=False)
class Near:
    number: float
    tolerance: float
    __hash__ = None

    def __eq__(self, other):
        return abs(other - self.number) <= self.tolerance
