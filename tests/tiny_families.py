"""What a tiny case is made of: a family, a task, and changes to the family's config."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import tiny_tokenizers

ABSENT = object()  # As a config's value: leave the key out.

HIDDEN, HEADS, LAYERS, INTERMEDIATE, POSITIONS = 64, 4, 2, 128, 96
NARROW = 32  # For embeddings and bottlenecks that are not as wide as the layers.
VOCABULARY = len(tiny_tokenizers.WORDPIECES)
WITH_TYPES = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class Family:
    model_type: str
    class_prefix: str
    config: dict
    tokenizer: Callable | None = tiny_tokenizers.bert_tokenizer_json
    inputs: tuple = ("input_ids", "attention_mask")
    length: int = POSITIONS  # Of the "longest" batch, and the tokenizer's limit.
    # Patterns for weights that change no output. A key's bias adds the same number to all of a
    # query's scores, which softmax ignores.
    idle: tuple = ("*.key.bias",)
    ignores_padding: bool = True  # Whether padding on the right leaves real positions alone.
    # For audio and images, in place of a tokenizer: preprocessor_config.json, and a function that
    # gives a case's seeded inputs, as {batch: {name: array}}.
    preprocessor: dict | None = None
    signals: Callable | None = None


def padding_with(pad_id):
    return partial(tiny_tokenizers.bert_tokenizer_json, pad_id=pad_id)


SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": HIDDEN,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "intermediate_size": INTERMEDIATE,
    "max_position_embeddings": POSITIONS,
}

BERT = Family(
    "bert",
    "Bert",
    {
        **SIZES,
        "type_vocab_size": 2,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "position_embedding_type": "absolute",
        "pad_token_id": 0,
    },
    inputs=WITH_TYPES,
)
DISTILBERT = Family(
    "distilbert",
    "DistilBert",
    {
        "vocab_size": VOCABULARY,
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
ROBERTA = Family(
    "roberta",
    "Roberta",
    {
        **BERT.config,
        "max_position_embeddings": POSITIONS + 2,  # Positions start after the pad id.
        "type_vocab_size": 1,
        "layer_norm_eps": 1e-5,
        "pad_token_id": 1,
    },
    padding_with(1),
)
XLM_ROBERTA = replace(ROBERTA, model_type="xlm-roberta", class_prefix="XLMRoberta")
CAMEMBERT = replace(ROBERTA, model_type="camembert", class_prefix="Camembert")
DEBERTA = Family(  # As DeBERTa-v3 and mDeBERTa are set up. Distances up to 8 have exact buckets.
    "deberta-v2",
    "DebertaV2",
    {
        **SIZES,
        "type_vocab_size": 0,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-7,
        "relative_attention": True,
        "position_buckets": 16,
        "max_relative_positions": -1,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
        "pooler_hidden_size": HIDDEN,
        "pooler_hidden_act": "gelu",
        "pad_token_id": 0,
    },
    idle=("*.pos_key_proj.bias",),
)
MOBILEBERT = Family(
    "mobilebert",
    "MobileBert",
    {
        **SIZES,
        "type_vocab_size": 2,
        "hidden_act": "relu",
        "layer_norm_eps": 1e-12,
        "embedding_size": 24,
        "trigram_input": True,
        "use_bottleneck": True,
        "intra_bottleneck_size": NARROW,
        "true_hidden_size": NARROW,
        "use_bottleneck_attention": False,
        "key_query_shared_bottleneck": True,
        "num_feedforward_networks": 2,
        "normalization_type": "no_norm",
        "classifier_activation": False,
        "pad_token_id": 0,
    },
    inputs=WITH_TYPES,
    ignores_padding=False,  # The last real token's trigram holds the pad token.
)
MPNET = Family(
    "mpnet",
    "MPNet",
    {
        **SIZES,
        "max_position_embeddings": 142,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-5,
        "relative_attention_num_buckets": 32,
        "pad_token_id": 1,
    },
    padding_with(1),
    length=140,  # Past 128, where the buckets end.
    idle=("*.attn.k.bias",),
)
MODERNBERT = Family(  # Layers 0 and 3 are global.
    "modernbert",
    "ModernBert",
    {
        **SIZES,
        "num_hidden_layers": 4,
        "intermediate_size": 80,
        "hidden_activation": "gelu",
        "norm_eps": 1e-5,
        "norm_bias": False,
        "attention_bias": False,
        "mlp_bias": False,
        "global_attn_every_n_layers": 3,
        "local_attention": 8,
        "global_rope_theta": 160000.0,
        "local_rope_theta": 10000.0,
        "classifier_pooling": "cls",
        "classifier_activation": "gelu",
        "classifier_bias": False,
        "decoder_bias": True,
        "pad_token_id": 4,
    },
    padding_with(4),
    idle=(),
)
ELECTRA = Family(
    "electra",
    "Electra",
    {
        **BERT.config,
        "embedding_size": NARROW,
        "summary_type": "first",
        "summary_use_proj": True,
        "summary_activation": "gelu",
    },
    inputs=WITH_TYPES,
)
ALBERT = Family(
    "albert",
    "Albert",
    {
        **BERT.config,
        "embedding_size": NARROW,
        "hidden_act": "gelu_new",
        "num_hidden_layers": 3,
        "num_hidden_groups": 1,
        "inner_group_num": 1,
    },
    inputs=WITH_TYPES,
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
    "fill-mask": Task("ForMaskedLM", ("logits",), {}),
    "multiple-choice": Task("ForMultipleChoice", ("logits",), {}),
}
MEDIA_TASKS = {
    "image-classification": Task(
        "ForImageClassification", ("logits",), labels("cat", "dog", "ship", "tree", "house")
    ),
    "audio-classification": Task(
        "ForSequenceClassification", ("logits",), labels("yes", "no", "stop", "go")
    ),
    "automatic-speech-recognition": Task("ForCTC", ("logits",), {}),
}
ALL_TASKS = {**TASKS, **MEDIA_TASKS}


def present(config):
    return {key: value for key, value in config.items() if value is not ABSENT}


@dataclass(frozen=True)
class Case:
    family: Family
    task: str
    switches: dict = field(default_factory=dict)  # Config keys that change the outputs.
    settings: dict = field(default_factory=dict)  # Other config keys.
    # How Transformers 5 writes the same model. Transformers 4 records the case without these.
    respelled: dict = field(default_factory=dict)
    saved_as: str = ""  # The class's suffix, when it is not the task's.
    storage: str = "F32"
    modules: tuple = ()  # sentence-transformers modules after the encoder: (class, config).
    modules_version: int = 2  # The release of sentence-transformers whose folder to write.
    # Whether answers are recorded: True for the task's pipeline, or "zero-shot" or "squad2".
    pipeline: bool | str = False
    idle: tuple = ()  # As the family's, for weights that only this case leaves unused.
    seed: int = 0  # For other weights, where the recorder refuses the first.
    pooled: bool = False  # Whether pooler_output follows the task's outputs.

    @property
    def needs_task(self):
        """Whether the task must be given, since the checkpoint names another."""
        return bool(self.saved_as)

    @property
    def architecture(self):
        return self.family.class_prefix + (self.saved_as or ALL_TASKS[self.task].class_suffix)

    @property
    def recorded_config(self):
        return present(
            {
                "architectures": [self.architecture],
                "model_type": self.family.model_type,
                **self.family.config,
                **ALL_TASKS[self.task].config,
                **self.settings,
                **self.switches,
            }
        )

    @property
    def config(self):
        return present({**self.recorded_config, **self.respelled})

    @property
    def outputs(self):
        more = ("sentence_embedding",) * bool(self.modules) + ("pooler_output",) * self.pooled
        return ALL_TASKS[self.task].outputs + more
