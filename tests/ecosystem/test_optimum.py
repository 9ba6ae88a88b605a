"""Optimum's ORTModelFor... classes and pipelines, beside Transformers on PyTorch."""

import numpy as np
import pytest
import soundfile
import torch
import transformers
from agreement import FP32, INT8, LONG, MINILM, PAIRS, QUERY, SST2, TEXTS, assert_near
from optimum import onnxruntime as optimum
from PIL import Image

import pictures
import quirks
import tiny

SPEECH = "automatic-speech-recognition"
# For each task, what follows "AutoModel" and "ORTModel" in the names of its classes.
CLASSES = {
    "feature-extraction": ("", "ForFeatureExtraction"),
    "text-classification": ("ForSequenceClassification",) * 2,
    "token-classification": ("ForTokenClassification",) * 2,
    "question-answering": ("ForQuestionAnswering",) * 2,
    "fill-mask": ("ForMaskedLM",) * 2,
    "multiple-choice": ("ForMultipleChoice",) * 2,
    SPEECH: ("ForCTC",) * 2,
    "audio-classification": ("ForAudioClassification",) * 2,
    "image-classification": ("ForImageClassification",) * 2,
}
# Each family with each of its tasks.
PLAIN_CASES = [
    name
    for name, case in tiny.ALL_CASES.items()
    if name == f"{case.family.model_type}-{case.task}"
    and (name in tiny.CASES or case.task != "feature-extraction")
]
NER = "dslim/bert-base-NER"
SQUAD = "distilbert/distilbert-base-cased-distilled-squad"
ALBERT = "albert/albert-base-v2"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
RESNET = "microsoft/resnet-50"


def on_pytorch(task, source):
    return getattr(transformers, f"AutoModel{CLASSES[task][0]}").from_pretrained(source)


def on_onnx(task, folder, file):
    options = {} if file == FP32 else {"file_name": file}
    model = getattr(optimum, f"ORTModel{CLASSES[task][1]}").from_pretrained(folder, **options)
    assert model.path.name == file
    return model


def assert_same_outputs(task, folders, inputs, onnx_inputs=None):
    with torch.no_grad():
        expected = on_pytorch(task, folders.source)(**inputs)
    mask = inputs["attention_mask"].numpy() if "attention_mask" in inputs else None
    for file in (FP32, INT8):
        actual = on_onnx(task, folders.converted, file)(**(onnx_inputs or inputs))
        for name in tiny.ALL_TASKS[task].outputs:
            by_token = task != "multiple-choice"
            assert_near(actual[name], expected[name], file, mask if by_token else None)


def padded_batch(name):
    batch = next(iter(tiny.batches(name).values()))
    inputs = {key: torch.from_numpy(array) for key, array in batch.inputs.items()}
    return {key: x if x.is_floating_point() else x.long() for key, x in inputs.items()}


@pytest.mark.parametrize("name", [*PLAIN_CASES, "wav2vec2-masked"])
def test_every_family_and_task_in_a_padded_batch(folders, name):
    assert_same_outputs(tiny.ALL_CASES[name].task, folders(name), padded_batch(name))


def test_speech_with_a_mask_which_optimums_ctc_class_drops(folders):
    name = "wav2vec2-large"
    inputs = padded_batch(name)
    expected = on_pytorch(SPEECH, folders(name).source)(**inputs).logits.detach()
    with pytest.raises(ValueError, match="attention_mask is required"):
        on_onnx(SPEECH, folders(name).converted, FP32)(**inputs)
    for file in (FP32, INT8):
        custom = optimum.ORTModelForCustomTasks.from_pretrained
        assert_near(
            custom(folders(name).converted, file_name=file)(**inputs).logits, expected, file
        )
    alone = {"input_values": inputs["input_values"][:1]}
    assert_same_outputs(SPEECH, folders(name, "--inputs", "input_values"), alone)


def tokenized(folder, texts, **options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer(texts, padding=True, truncation=True, return_tensors="pt", **options)


@pytest.mark.parametrize(
    ("task", "model", "texts", "length"),
    [
        ("feature-extraction", MINILM, TEXTS, 256),  # Where sentence-transformers cuts.
        ("text-classification", SST2, TEXTS, 512),
        ("token-classification", NER, TEXTS[:2], 512),
        ("question-answering", SQUAD, PAIRS[1:3], 512),
    ],
    ids=["embeddings", "texts", "tokens", "questions"],
)
def test_real_models_with_the_folders_tokenizer(folders, task, model, texts, length):
    ours = tokenized(folders(model).converted, texts)
    assert ours["input_ids"].shape[1] == length
    theirs = tokenized(folders(model).source, texts, max_length=length)
    assert_same_outputs(task, folders(model), theirs, ours)


@pytest.mark.parametrize("quirk", [quirks.no_limit, quirks.no_settings, quirks.no_model_type])
def test_a_checkpoint_that_states_little(folders, checkpoint, tmp_path, quirk):
    name = "bert-text-classification"
    quirk(source := tiny.write(name, tmp_path / "source"))
    pair = folders(source)._replace(source=checkpoint(name))
    ours, theirs = tokenized(pair.converted, TEXTS), tokenized(pair.source, TEXTS)
    assert_same_outputs("text-classification", pair, theirs, ours)


def test_a_model_with_relative_positions_still_gets_long_texts_whole(folders, tmp_path):
    quirks.no_limit(source := tiny.write("deberta-v2-token-classification", tmp_path / "source"))
    ours, theirs = (tokenized(folder, [LONG[:400]]) for folder in reversed(folders(source)))
    assert ours["input_ids"].shape[1] > tiny.POSITIONS
    assert_same_outputs("token-classification", folders(source), theirs, ours)


def plain(answer):
    """With NumPy's numbers as Python's, which tiny.close knows."""
    if isinstance(answer, dict):
        return {key: plain(item) for key, item in answer.items()}
    if isinstance(answer, list):
        return [plain(item) for item in answer]
    return answer.item() if isinstance(answer, np.generic) else answer


def answers(task, folders, inputs, **options):
    """PyTorch's, then those of fp32 and int8."""
    pipelines = [transformers.pipeline(task, folders.source)]
    for file in (FP32, INT8):
        choice = {} if file == FP32 else {"file_name": file}
        pipelines.append(optimum.pipeline(task, folders.converted, model_kwargs=choice))
        assert pipelines[-1].model.path.name == file
        if task == SPEECH:  # The pipeline asks for this, and Optimum's class lacks it.
            pipelines[-1].model.main_input_name = "input_values"
    expected, fp32, int8 = (plain(run(inputs, batch_size=2, **options)) for run in pipelines)
    assert len(expected) == len(inputs)
    assert all(expected)
    return expected, fp32, int8


def assert_same_answers(task, folders, inputs, **options):
    expected, fp32, int8 = answers(task, folders, inputs, **options)
    assert fp32 == tiny.close(expected)
    assert int8 == tiny.close(expected, 0.05)


def test_the_text_classification_pipeline(folders):
    assert_same_answers("text-classification", folders(SST2), TEXTS, truncation=True)


def test_the_zero_shot_pipeline(folders):
    task = "zero-shot-classification"
    assert_same_answers(task, folders("bert-nli"), TEXTS, candidate_labels=["film"])


def test_the_question_pipeline_with_an_answer_beyond_the_first_window(folders):
    questions = [{"question": QUERY, "context": c} for c in (TEXTS[2], f"{LONG} {TEXTS[2]}")]
    assert_same_answers("question-answering", folders(SQUAD), questions)


def test_the_entity_pipeline(folders):
    def entities(texts):
        return [[(e["entity_group"], e["start"], e["end"]) for e in text] for text in texts]

    expected, fp32, int8 = answers(
        "token-classification", folders(NER), TEXTS[1:3], aggregation_strategy="first"
    )
    assert fp32 == tiny.close(expected)
    assert entities(int8) == entities(expected)


def test_the_fill_mask_pipeline(folders):
    texts = ["The capital of France is [MASK].", "She drank a cup of [MASK] with her breakfast."]
    expected, fp32, int8 = answers("fill-mask", folders(ALBERT), texts)
    assert fp32 == tiny.close(expected)
    for ours, theirs in zip(int8, expected):  # As docs/verification.md defines the same answer.
        assert ours[0]["token"] in [guess["token"] for guess in theirs]


def test_the_feature_pipeline(folders):
    task = "feature-extraction"
    expected, fp32, int8 = answers(task, folders("bert-feature-extraction"), TEXTS[::2])
    assert_near(fp32, expected, FP32)
    assert_near(int8, expected, INT8)


def test_the_audio_classification_pipeline(folders):
    noise = np.random.default_rng(0).standard_normal((2, 8000), np.float32)
    pair = folders("wav2vec2-audio-classification")
    assert_same_answers("audio-classification", pair, list(noise), top_k=1)


def test_the_image_pipeline(folders):
    images = [pictures.noise(50, 40), pictures.noise(20, 33)]
    pair = folders("vit-image-classification")
    assert_same_answers("image-classification", pair, images, top_k=1)


def test_real_photos(folders, shared):
    images = [Image.open(path) for path in sorted(shared.glob("data/images/*.jpg"))[:4]]
    processor = transformers.AutoImageProcessor.from_pretrained(folders(RESNET).converted)
    inputs = processor(images, return_tensors="pt")
    assert_same_outputs("image-classification", folders(RESNET), inputs)
    assert_same_answers("image-classification", folders(RESNET), images, top_k=1)


def test_real_speech(folders, shared):
    paths = sorted(shared.glob("data/speech/*.flac"), key=lambda path: path.stat().st_size)[:2]
    sounds = [soundfile.read(path, dtype="float32")[0] for path in paths]
    assert_same_answers(SPEECH, folders(WAV2VEC2), sounds)
