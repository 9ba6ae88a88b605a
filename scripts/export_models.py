"""A tiny seeded model of each of 17 kinds, for scripts/record_exports.py.

Matrices are 32 wide, since narrower ones are not quantised."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import transformers
from torch import nn
from torch.nn import functional

from export_case import Case, Inputs, floats

WIDTH = 32
WORDS = 40
LAYER = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
TEXT = {**LAYER, "vocab_size": WORDS, "max_position_embeddings": 24}
TEXT_SIZES = [(2, 7), (1, 4), (3, 13)]


def redrawn(module: Any) -> Any:
    """Fresh models have zero biases and faint weights, which would hide mistakes."""
    for name, weights in module.named_parameters():
        if weights.ndim > 1:
            weights.data.normal_(0, 0.8 * weights[0].numel() ** -0.5)
        else:
            weights.data.normal_(0 if "bias" in name else 1, 0.1)
    for name, statistics in module.named_buffers():
        if name.endswith(("running_mean", "running_var")):
            statistics.add_(floats(*statistics.shape) / 8)
    return module


def from_config(class_name: str, **config: Any) -> Callable[[], Any]:
    def build() -> Any:
        kind = getattr(transformers, class_name)
        return redrawn(kind(kind.config_class(**config)))

    return build


def sentences(batch: int, length: int) -> dict[str, Any]:
    """Each row is two tokens shorter than the one above, and padded with token 1."""
    real = torch.arange(length) < length - 2 * torch.arange(batch)[:, None]
    ids = torch.randint(2, WORDS, real.shape).where(real, 1)
    return {"input_ids": ids, "attention_mask": real.long()}


def sentence_pairs(batch: int, length: int) -> Inputs:
    inputs = sentences(batch, length)
    second = torch.arange(length) > length // 3
    return inputs | {"token_type_ids": inputs["attention_mask"] * second}


def sounds(batch: int, length: int) -> Inputs:
    return (floats(batch, length),)


def pictures(batch: int, height: int, width: int) -> Inputs:
    return (floats(batch, 3, height, width),)


def text_case(name: str, class_name: str, config: dict[str, Any], **options: Any) -> Case:
    return Case(name, from_config(class_name, **config), sentences, TEXT_SIZES, **options)


@contextlib.contextmanager
def masks_that_save(form: str) -> Iterator[None]:
    """Transformers makes a causal mask with vmap, which saves only once it is decomposed."""
    from transformers.integrations.executorch import sdpa_mask_without_vmap

    masks = transformers.masking_utils.AttentionMaskInterface._global_mapping
    with mock.patch.dict(masks, {"sdpa": sdpa_mask_without_vmap} if form == "default" else {}):
        yield


def whisper_encoder() -> Any:
    config = transformers.WhisperConfig(
        d_model=WIDTH,
        encoder_ffn_dim=WIDTH,
        encoder_layers=1,
        encoder_attention_heads=2,
        num_mel_bins=6,
        max_source_positions=8,
    )
    return redrawn(transformers.models.whisper.modeling_whisper.WhisperEncoder(config))


class RawAudio(nn.Module):
    """Filters on the waveform, a residual block that scales its channels, and a recurrent layer."""

    def __init__(self, recurrent: Any) -> None:
        super().__init__()
        self.filters = nn.Conv1d(1, 8, 9, stride=4)
        self.first_norm = nn.BatchNorm1d(8)
        self.block = nn.Sequential(
            nn.Conv1d(8, 8, 3, padding=1), nn.BatchNorm1d(8), nn.LeakyReLU(0.3, inplace=True)
        )
        self.gate = nn.Linear(8, 8)
        self.recurrent = recurrent
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.classes = nn.Linear(WIDTH, 3)

    def forward(self, waveform: Any) -> Any:
        x = functional.max_pool1d(self.filters(waveform.unsqueeze(1)).abs(), 3)
        x = functional.selu(self.first_norm(x))
        x = functional.max_pool1d(x + self.block(x), 2)
        gate = self.gate(functional.adaptive_avg_pool1d(x, 1).view(x.size(0), -1)).sigmoid()
        x = x * gate.unsqueeze(-1) + gate.unsqueeze(-1)
        steps, _ = self.recurrent(x.permute(0, 2, 1))
        return self.classes(self.hidden(steps[:, -1, :] + steps[:, 0, :])).log_softmax(dim=1)


def raw_audio_case(name: str, recurrent: Callable[[], Any]) -> Case:
    """The length is asked to be free, and max_pool1d freezes it all the same."""
    return Case(
        name,
        lambda: redrawn(RawAudio(recurrent())),
        sounds,
        [(2, 110), (1, 110), (3, 110)],
        dynamic_shapes=[{0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.AUTO}],
    )


class Spectrogram(nn.Module):
    """Log mel bands, normalised over time, under a small classifier."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(32), persistent=False)
        self.register_buffer("bands", floats(8, 17).abs())
        self.conv = nn.Conv1d(8, WIDTH, 3, padding=1)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.classes = nn.Linear(WIDTH, 3)

    def forward(self, waveform: Any) -> Any:
        spectrum = torch.stft(waveform, 32, hop_length=8, window=self.window, return_complex=True)
        x = (self.bands @ spectrum.abs().pow(2)).clamp(min=1e-5).log()
        x = (x - x.mean(dim=-1, keepdim=True)) / (x.std(dim=-1, keepdim=True) + 1e-5)
        frames = self.hidden(self.conv(x).relu().transpose(1, 2)).tanh()
        return {"logits": self.classes(frames.mean(dim=1)), "frames": frames}


CASES = [
    Case("bert", from_config("BertModel", **TEXT), sentence_pairs, TEXT_SIZES),
    text_case("roberta", "RobertaForTokenClassification", TEXT | {"num_labels": 5}),
    text_case(
        "deberta-v2",
        "DebertaV2Model",
        TEXT
        | {
            "position_biased_input": False,
            "relative_attention": True,
            "position_buckets": 8,
            "pos_att_type": ["c2p", "p2c"],
            "share_att_key": True,
            "norm_rel_ebd": "layer_norm",
        },
    ),
    text_case(
        "mobilebert",
        "MobileBertModel",
        TEXT | {"embedding_size": 8, "intra_bottleneck_size": 16, "num_feedforward_networks": 2},
    ),
    text_case(
        "modernbert",
        "ModernBertModel",
        TEXT | {"num_hidden_layers": 2, "local_attention": 4, "pad_token_id": 1},
    ),
    Case(
        "wav2vec2",
        from_config(
            "Wav2Vec2ForCTC",
            **LAYER,
            vocab_size=8,
            conv_dim=[8, 8],
            conv_kernel=[10, 4],
            conv_stride=[5, 2],
            num_conv_pos_embeddings=4,
            num_conv_pos_embedding_groups=4,
        ),
        sounds,
        [(2, 100), (1, 63), (3, 171)],
    ),
    Case(
        "vit",
        from_config("ViTModel", **LAYER, image_size=8, patch_size=4),
        pictures,
        [(2, 8, 8), (1, 8, 8), (3, 8, 8)],
    ),
    Case(
        "resnet",
        from_config(
            "ResNetForImageClassification",
            embedding_size=8,
            hidden_sizes=[8, WIDTH],
            depths=[1, 1],
            num_labels=WIDTH,
        ),
        pictures,
        [(2, 18, 20), (1, 25, 17), (3, 12, 14)],
    ),
    Case(
        "convnext",
        from_config(
            "ConvNextModel", patch_size=2, num_stages=2, hidden_sizes=[4, WIDTH], depths=[1, 1]
        ),
        pictures,
        [(2, 8, 12), (1, 17, 9), (3, 12, 8)],
    ),
    Case(
        "whisper-encoder",
        whisper_encoder,
        lambda batch: (floats(batch, 6, 16),),
        [(2,), (1,), (3,)],
    ),
    text_case("clip-text", "CLIPTextModel", TEXT | {"eos_token_id": 2}),
    text_case(
        "gpt2",
        "GPT2LMHeadModel",
        {
            "vocab_size": WORDS,
            "n_positions": 24,
            "n_embd": WIDTH,
            "n_inner": WIDTH,
            "n_layer": 1,
            "n_head": 2,
            "use_cache": False,
        },
        context=masks_that_save,
        forms=("default", "functional"),  # PyTorch's full decomposition fails on one of its views.
    ),
    text_case(
        "llama",
        "LlamaForCausalLM",
        TEXT | {"num_attention_heads": 4, "num_key_value_heads": 2, "use_cache": False},
        context=masks_that_save,
    ),
    text_case(
        "t5-encoder",
        "T5EncoderModel",
        {
            "vocab_size": WORDS,
            "d_model": WIDTH,
            "d_ff": WIDTH,
            "d_kv": 8,
            "num_layers": 1,
            "num_heads": 2,
            "relative_attention_num_buckets": 8,
            "relative_attention_max_distance": 11,
        },
    ),
    raw_audio_case("cnn-gru", lambda: nn.GRU(8, WIDTH, batch_first=True)),
    raw_audio_case(
        "cnn-lstm", lambda: nn.LSTM(8, WIDTH // 2, batch_first=True, bidirectional=True)
    ),
    Case("stft-net", lambda: redrawn(Spectrogram()), sounds, [(2, 80), (1, 51), (3, 123)]),
]
