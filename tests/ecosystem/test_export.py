"""`onnxpress.export`, on live PyTorch models."""

import re
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers
from torch import nn
from torch.nn import functional

import graphs
import tiny
from package import built_library, oxp  # noqa: F401

pytestmark = pytest.mark.filterwarnings(
    "error::onnxpress.OnnxpressWarning",
    "ignore:PyTorch vouches for this export only where",
    "ignore:.* in PyTorch, and float32 here",
)

SMALL = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def export(tmp_path):
    def call(model, inputs, **options):
        return oxp.export(model, inputs, tmp_path / "out", **{"precision": "fp32"} | options)

    return call


def module(forward, **parts):
    made = type("Net", (nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        setattr(made, name, part)
    return made


def shapes(ports):
    return {port.name: port.shape for port in ports}


def error(file, expected, **inputs):
    """Of the first output, by ONNX Runtime's own package."""
    outputs = graphs.run(file.path, {name: tensor.numpy() for name, tensor in inputs.items()})
    return tiny.relative_error(next(iter(outputs.values())), expected.detach().numpy())


def test_a_model_in_training_is_exported_for_inference_and_left_as_it_was(export):
    model = nn.Sequential(nn.Conv1d(1, 4, 3), nn.BatchNorm1d(4), nn.Dropout(0.5), nn.ReLU())
    model[3].eval()
    report = export(model, torch.randn(1, 1, 20))
    assert [part.training for part in model.modules()] == [True, True, True, True, False]
    assert model[1].num_batches_tracked == 0
    assert not model._forward_hooks
    assert [c.shapes for c in report.compared] == [{"input": (1, 1, 20)}, {"input": (3, 1, 31)}]
    assert all(c.agrees and c.outputs[0].error < 1e-3 for c in report.compared)
    x = torch.randn(5, 1, 9)
    assert error(report.files[0], model.eval()(x), input=x) < 1e-5


def test_names_axes_and_opset_are_taken_as_torch_onnx_export_takes_them(export):
    report = export(
        module(lambda self, a, b, scale=1: (a * scale, None, b.sum(1))),
        (torch.randn(1, 1, 3), {"scale": 2, "b": torch.randn(4, 5)}),
        input_names=["first"],
        output_names=["scaled", "total"],
        dynamic_axes={"first": {0: "n", -2: "time"}, "b": [1], "scaled": {0: "n", 1: "time"}},
        opset_version=14,
        do_constant_folding=True,
    )
    assert shapes(report.inputs) == {"first": "[n, time, 3]", "b": "[4, b_dynamic_axes_1]"}
    assert shapes(report.outputs) == {"scaled": "[n, time, 3]", "total": "[4]"}
    assert report.files[0].opset == 14


def test_inputs_by_name_go_in_the_order_of_the_parameters(export):
    model = module(lambda self, a, skipped=None, b=None, **more: {"sum": {"of": a - b * more["c"]}})
    same = torch.randn(2, 3)
    report = export(model, {"c": torch.randn(2, 3), "b": same, "a": same}, dynamic_axes={})
    assert list(shapes(report.inputs).items()) == [(name, "[2, 3]") for name in "abc"]
    assert shapes(report.outputs) == {"sum.of": "[2, 3]"}
    inputs = {name: torch.randn(2, 3) for name in "abc"}
    assert error(report.files[0], model(**inputs)["sum"]["of"], **inputs) < 1e-6


def test_an_axis_that_cannot_be_free_or_a_name_that_nothing_has_is_a_warning(export):
    with pytest.warns(oxp.OnnxpressWarning) as caught:
        report = export(
            nn.Linear(4, 2), torch.randn(2, 4), dynamic_axes={"input": [0, 1], "y": [0]}
        )
    messages = "\n".join(str(warning.message) for warning in caught)
    assert "axis 1 of input is fixed at 4" in messages
    assert "'y', which is none of input, output" in messages
    assert report.inputs[0].shape.endswith(", 4]")


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.RNN])
def test_pooling_and_recurrence_leave_the_length_free(export, kind):
    def forward(self, sound):
        x = functional.max_pool1d(self.conv(sound[:, None]), 3)
        return self.rnn(self.pool(x).transpose(1, 2))

    model = module(
        forward,
        conv=nn.Conv1d(1, 4, 9, stride=4),
        pool=nn.MaxPool1d(3, 2, padding=1),
        rnn=kind(4, 6, num_layers=2, batch_first=True, bidirectional=True),
    )
    report = export(model, torch.randn(1, 4000))
    sound = torch.randn(4, 777)
    assert error(report.files[0], model(sound)[0], sound=sound) < 1e-5
    assert report.compared[1].shapes == {"sound": (3, 6001)}


@pytest.mark.parametrize("kind", ["GPT2LMHeadModel", "LlamaForCausalLM"])
def test_a_language_model_needs_no_wrapper(export, kind):
    kind = getattr(transformers, kind)
    model = kind(kind.config_class(**SMALL, intermediate_size=32, max_position_embeddings=10))
    ids = torch.randint(50, (1, 9))
    report = export(
        model,
        transformers.BatchEncoding({"attention_mask": torch.ones_like(ids), "input_ids": ids}),
    )
    assert model.config.use_cache
    assert [port.name for port in report.outputs] == ["logits"]
    ids = torch.randint(50, (3, 5))
    expected = model.eval()(ids).logits
    assert (
        error(report.files[0], expected, input_ids=ids, attention_mask=torch.ones_like(ids)) < 1e-5
    )


def test_pytorchs_own_transformer_with_a_padding_mask(export):
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    model = nn.TransformerEncoder(layer, 2)
    padding = torch.arange(6) >= torch.tensor([[6], [4]])
    report = export(model, {"src": torch.randn(2, 6, 16), "src_key_padding_mask": padding})
    assert report.compared[1].shapes == {"src": (3, 10, 16), "src_key_padding_mask": (3, 10)}
    assert torch.backends.mha.get_fastpath_enabled()


@pytest.mark.parametrize(
    "wrap", [torch.compile, nn.DataParallel, nn.Module.bfloat16, nn.Module.half]
)
def test_wrapped_and_halved_models(export, wrap):
    model = wrap(nn.Linear(8, 4))
    report = export(model, torch.randn(2, 8).to(next(model.parameters()).dtype))
    assert [(port.name, port.type) for port in report.inputs] == [("input", "float32")]
    assert len(report.compared) == 2


def test_squeezing_a_single_sample_is_no_disagreement(export):
    model = module(lambda self, x: self.score(x).squeeze(), score=nn.Linear(4, 1))
    assert shapes(export(model, torch.randn(1, 4)).outputs) == {"output": "[batch_size]"}


def test_a_branch_on_a_size_is_caught_and_nothing_is_written(export, tmp_path):
    model = module(lambda self, x: x * 2 if x.shape[1] < 10 else x * 3)
    with pytest.raises(oxp.VerificationError, match=r"at x \[3, 13\](.|\n)*dynamic_axes") as caught:
        export(model, torch.zeros(2, 8))
    assert [comparison.agrees for comparison in caught.value.report.compared] == [True, False]
    assert not (tmp_path / "out").exists()
    assert export(model, torch.zeros(2, 8), dynamic_axes={"x": [0]}).compared[1].agrees
    assert export(model, torch.zeros(2, 8), quick=True).compared == ()


def test_a_branch_on_values_says_what_to_do_and_undoes_everything(export):
    model, pool = module(lambda self, x: x if x.sum() > 0 else -x), torch.max_pool1d
    with pytest.raises(oxp.UnsupportedError, match=r"torch\.cond"):
        export(model, torch.randn(2, 3))
    assert model.training
    assert torch.max_pool1d is pool


@pytest.mark.parametrize(
    ("inputs", "options", "kind", "words"),
    [
        (np.zeros((2, 4), np.float32), {}, TypeError, "not a NumPy array"),
        ({"input": [[1.0] * 4]}, {}, oxp.UsageError, "return_tensors"),
        ((torch.ones(2, 4), 1), {}, oxp.UsageError, "do not fit"),
        (torch.ones(2, 4), {"input_names": ["a", "b"]}, oxp.UsageError, "only 1"),
        (torch.ones(2, 4), {"output_names": ["input"]}, oxp.UsageError, "named input"),
        (torch.ones(2, 4), {"dynamic_axes": {"input": [2]}}, oxp.UsageError, "has 2 axes"),
        (torch.ones(2, 4), {"opset_version": 9}, oxp.UsageError, "14"),
        (torch.ones(2, 4), {"precison": "int8"}, TypeError, "precison"),
    ],
)
def test_mistakes_are_named(export, inputs, options, kind, words):
    with pytest.raises(kind, match=words):
        export(nn.Linear(4, 2), inputs, **options)


def check_real(report, expected, **inputs):
    fp32, *smaller = sorted(report.files, key=lambda file: -file.bytes)
    assert [file.precision for file in (fp32, *smaller)] == ["fp32", "fp16", "int8"]
    assert {file.verdict for file in report.files} == {"verified"}
    for file, share, most in zip((fp32, *smaller), (1, 0.55, 0.35), (1e-4, 0.02, 0.1)):
        assert file.bytes <= share * fp32.bytes
        assert error(file, expected, **inputs) < most, file.precision


def test_whispers_encoder(export, hub_model):
    name = hub_model("openai/whisper-tiny")
    model = transformers.WhisperModel.from_pretrained(name).encoder
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)

    def chirps(*rates):
        sounds = [np.sin(rate * np.linspace(0, 30, 480000) ** 2) / 4 for rate in rates]
        return extractor(sounds, sampling_rate=16000, return_tensors="pt")

    report = export(model, chirps(300), precision="fp32,int8,fp16")
    inputs = chirps(100, 500)
    check_real(report, model(**inputs)[0], **inputs)


def test_distilgpt2(export, hub_model):
    name = hub_model("distilbert/distilgpt2")
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    example = tokenizer("The train left the station before dawn.", return_tensors="pt")
    report = export(model, example, precision="fp32,int8,fp16", tokenizer=tokenizer)
    assert (report.samples, report.synthetic) == (64, False)
    inputs = tokenizer(["It rained all day", "Nobody came to lunch today"], return_tensors="pt")
    check_real(report, model(**inputs).logits, **inputs)


def test_resnet18_as_the_docs_export_it(hub_model, tmp_path, monkeypatch):
    hub_model("timm/resnet18.a1_in1k")
    page = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    code = re.search(r"```python\n(model = timm.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    names = {"onnxpress": oxp, "timm": timm, "torch": torch}
    exec(code, names)
    x = torch.rand(2, 3, 160, 192)
    check_real(names["report"], names["model"].eval()(x), x=x)
