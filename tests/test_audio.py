"""Reading recordings, cutting long ones into chunks, and transcripts.

The graphs here only regroup their input, eight samples to a frame. `run` therefore shows the very
samples that a model would get, and a recording can spell out the letters of its transcript.
"""

import io
import json
import struct

import numpy as np
import onnx
import pytest
import soundfile
from onnx import TensorProto, helper, numpy_helper

RATE, FRAME = 16000, 8
VOCABULARY = {"<pad>": 0, "<s>": 1, "<unk>": 2, "|": 3, "A": 4, "É": 5}
CLASSES = {"features": "Model", "letters": "ForCTC", "classes": "ForSequenceClassification"}


def write_model(folder, kind, shape=("batch", "samples"), normalize=False, **side_files):
    output = "last_hidden_state" if kind == "features" else "logits"
    last = helper.make_node("Identity", ["frames"], [output])
    if kind == "classes":
        last = helper.make_node("ReduceMean", ["frames"], [output], axes=[1], keepdims=0)
    graph = helper.make_graph(
        [
            helper.make_node("Unsqueeze", ["input_values", "one"], ["channel"]),
            helper.make_node("Conv", ["channel", "eye"], ["columns"], strides=[FRAME]),
            helper.make_node("Transpose", ["columns"], ["frames"], perm=[0, 2, 1]),
            last,
        ],
        "regroup",
        [helper.make_tensor_value_info("input_values", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(np.array([1]), "one"),
            numpy_helper.from_array(np.eye(FRAME, dtype=np.float32)[:, None], "eye"),
        ],
    )
    opsets = [helper.make_opsetid("", 14)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "model.onnx")
    config = {
        "model_type": "wav2vec2",
        "architectures": ["Wav2Vec2" + CLASSES[kind]],
        "conv_dim": [FRAME],
        "conv_kernel": [FRAME],
        "conv_stride": [FRAME],
        "vocab_size": FRAME,
        "id2label": {str(i): f"class{i}" for i in range(FRAME)},
    }
    files = {"config": config, "preprocessor_config": {"do_normalize": normalize}, **side_files}
    for name, contents in files.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    return folder


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("features"), "features")


def encoded(samples, rate=RATE, container="WAV", codec="FLOAT"):
    data = io.BytesIO()
    soundfile.write(data, samples, rate, format=container, subtype=codec)
    return data.getvalue()


def saved(path, data):
    path.write_bytes(data)
    return path


def chord(rate):
    """Half a second, with another tone in each channel."""
    time = np.arange(rate // 2)[:, None] / rate
    return [0.4, 0.2] * np.sin(2 * np.pi * time * [440, 1000])


def spelled(ids):
    return encoded(np.eye(FRAME)[ids].ravel())


def answers(onnxpress, *args, **how):
    result = onnxpress("run", *args, "--json", "--threads", 1, **how)
    assert result.stderr == ""
    return [json.loads(line) for line in result.stdout.splitlines()]


def heard(answer):
    return np.ravel(answer["token_embeddings"])


def with_lengths(wav, whole, data):
    return wav[:4] + struct.pack("<I", whole) + wav[8:40] + struct.pack("<I", data) + wav[44:]


WAV = encoded(chord(44100), 44100, "WAV", "PCM_16")
FLAC = encoded(chord(96000), 96000, "FLAC", "PCM_24")
VORBIS = encoded(chord(22050), 22050, "OGG", "VORBIS")
MP3 = encoded(chord(44100), 44100, "MP3", None)
AIFF = encoded(chord(8000), 8000, "AIFF", "PCM_16")
RF64 = encoded(chord(RATE), RATE, "RF64", "PCM_16")
FIRST_TAG, LAST_TAG = b"ID3\3\0\0\0\0\0\x20" + bytes(32), b"TAG" + bytes(125)


def test_formats_are_mixed_down_and_resampled(onnxpress, features, tmp_path):
    exact = {
        "plain.wav": WAV,
        "piped.wav": with_lengths(WAV, 2**32 - 1, 2**32 - 1),
        "piped-signed.wav": with_lengths(WAV, 0x7FFFF024, 0x7FFFF000),
        "unfinished.wav": with_lengths(WAV, 36, 0),
        "six.wav": encoded(np.tile(chord(48000), 3), 48000, "WAVEX", "PCM_24"),
        "large.wav": RF64,
        "plain.aiff": AIFF,
        "misnamed.mp3": FLAC,
        "tagged.flac": FIRST_TAG + FLAC + LAST_TAG,
    }
    lossy = {
        "vorbis.ogg": VORBIS,
        "voice.opus": encoded(chord(48000), 48000, "OGG", "OPUS"),
        "plain.mp3": MP3,
        "tagged.mp3": FIRST_TAG + MP3 + bytes(3000) + LAST_TAG,
    }
    files = exact | lossy
    found = answers(onnxpress, features, *(saved(tmp_path / n, d) for n, d in files.items()))
    expected = chord(RATE).mean(axis=1)
    for name, answer in zip(files, found, strict=True):
        assert heard(answer).shape == expected.shape, name
        error = np.abs(heard(answer) - expected)[1000:-1000].max()
        assert error < (1e-4 if name in exact else 0.03), name


def test_an_mp3_without_a_length_is_read_to_its_end(onnxpress, features, tmp_path):
    """Its first frames are its largest, so a length that is guessed from them is too short."""
    sound = np.concatenate([np.random.default_rng(0).uniform(-0.5, 0.5, 4000), np.zeros(28000)])
    whole = encoded(sound, RATE, "MP3", None)
    headless = whole[whole.index(whole[:2], 100) :]
    assert b"Xing" in whole and b"Xing" not in headless
    [answer] = answers(onnxpress, features, saved(tmp_path / "stream.mp3", headless))
    assert len(heard(answer)) >= len(sound)


def test_normalising(onnxpress, tmp_path):
    sound = 0.1 + chord(RATE)[:, 0]
    model = write_model(tmp_path, "features", normalize=True)
    [answer] = answers(onnxpress, model, saved(tmp_path / "a.wav", encoded(sound)))
    expected = (sound - sound.mean()) / np.sqrt(sound.var() + 1e-7)
    np.testing.assert_allclose(heard(answer), expected, atol=1e-5)


BAD_FILES = {
    "empty.wav": (b"", "is empty"),
    "silent.wav": (encoded(np.zeros(0)), "holds no sound"),
    "short.wav": (encoded(np.zeros(FRAME - 1)), "too short"),
    "header.wav": (WAV[:30], "cut short"),
    "cut.wav": (WAV[:-1000], "cut short"),
    "cut-large.wav": (RF64[:-1000], "cut short"),
    "cut.aiff": (AIFF[:-1000], "cut short"),
    "cut.flac": (FLAC[:-1000], "cut short"),
    "cut.ogg": (VORBIS[:-100], "cut short"),
    "cut.mp3": (MP3[: len(MP3) // 2], "cut short"),
    "chain.ogg": (VORBIS * 2, "chain of several"),
    "nan.wav": (encoded(np.array([0, 0, np.nan] * 10)), "sample 2 is not a finite number"),
    "slow.wav": (encoded(np.zeros(100), 10), "sampling rate of 10 Hz"),
    "long.flac": (FLAC[:22] + b"\xff" * 4 + FLAC[26:], "limit of 4 hours"),
    "memo.m4a": (b"\0\0\0\x1cftypM4A " + bytes(100), "M4A"),
    "memo.wav": (b"\x1a\x45\xdf\xa3" + bytes(100), "WebM"),
    "aac.mp3": (FIRST_TAG + b"\xff\xf1" + bytes(100), "an AAC file"),
    "page.mp3": (b"<html>" * 100, "not audio in a known format"),
}


@pytest.mark.every_case
@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(onnxpress, features, tmp_path, name):
    data, cause = BAD_FILES[name]
    path = saved(tmp_path / name, data)
    lines = onnxpress("run", features, path, status=1).stderr.splitlines()
    assert str(path) in lines[0] and cause in lines[0]
    assert len(lines) <= 2


# What Wav2Vec2CTCTokenizer of Transformers 4.57 decodes these frames to.
FRAMES = [3, 4, 4, 0, 4, 5, 3, 0, 3, 1, 6, 7, 2, 4, 3, 6, 3]
TRANSCRIPTS = [
    ({}, "AAÉ  <s></s><unk>A </s>"),
    ({"tokenizer_config": {"eos_token": None}}, "AAÉ  <s><unk>A <unk>"),
    ({"added_tokens": {".": 6}}, "AAÉ  <s>.</s><unk>A ."),
    ({"tokenizer_config": {"do_lower_case": True}}, "aaé  <s></s><unk>a </s>"),
    ({"special_tokens_map": {"pad_token": {"content": "<s>"}}}, "A<pad>AÉ <pad> </s><unk>A </s>"),
    (
        {
            "vocab": {"deu": {"<pad>": 0}, "fra": VOCABULARY},
            "tokenizer_config": {
                "target_lang": "fra",
                "added_tokens_decoder": {"6": {"content": "."}},
                "clean_up_tokenization_spaces": True,
            },
        },
        "AAÉ  <s>.</s><unk>A.",
    ),
]


@pytest.mark.parametrize(("files", "text"), TRANSCRIPTS)
def test_transcripts_are_the_tokenizers(onnxpress, tmp_path, files, text):
    model = write_model(tmp_path, "letters", **{"vocab": VOCABULARY, **files})
    path = saved(tmp_path / "a.wav", spelled(FRAMES))
    assert answers(onnxpress, model, path) == [{"text": text, "path": str(path)}]


def test_no_transcript_without_a_vocabulary(onnxpress, tmp_path):
    path = saved(tmp_path / "a.wav", spelled(FRAMES))
    assert "vocab.json" in onnxpress("run", write_model(tmp_path, "letters"), path, status=1).stderr


def test_chunks_give_every_frame_once(onnxpress, tmp_path):
    model = write_model(tmp_path, "features", shape=(5, 100))
    sounds = [np.arange(frames * FRAME) / 512 for frames in range(1, 40)]
    paths = [saved(tmp_path / f"{i}.wav", encoded(sound)) for i, sound in enumerate(sounds)]
    for sound, answer in zip(sounds, answers(onnxpress, model, *paths), strict=True):
        np.testing.assert_array_equal(heard(answer), sound)


def test_a_long_recording_is_transcribed_to_its_end(onnxpress, tmp_path):
    model = write_model(tmp_path, "letters", vocab=VOCABULARY)
    seconds = 70
    path = saved(tmp_path / "a.wav", spelled(np.repeat([4, 5] * seconds, RATE // FRAME // 2)))
    assert onnxpress("run", model, path).stdout == "AÉ" * seconds + "\n"


def test_chunks_of_a_classifier_count_by_their_time(onnxpress, tmp_path):
    model = write_model(tmp_path, "classes", shape=(1, 12 * FRAME))
    frames = np.eye(FRAME)[[1] * 8 + [2] * 20]
    logits = sum(
        frames[at : at + 12].mean(axis=0) * n / 28 for at, n in [(0, 10), (8, 8), (16, 10)]
    )
    [answer] = answers(onnxpress, model, saved(tmp_path / "a.wav", encoded(frames.ravel())))
    assert answer["label"] == "class2"
    assert answer["score"] == pytest.approx(np.exp(logits[2]) / np.exp(logits).sum())


@pytest.fixture
def clips(tmp_path):
    """A folder with a model, two clips in clips/, and a table of them."""
    write_model(tmp_path, "letters", vocab=VOCABULARY)
    (tmp_path / "clips").mkdir()
    saved(tmp_path / "clips/a.wav", spelled([4]))
    saved(tmp_path / "clips/b.wav", spelled([5]))
    (tmp_path / "clips.csv").write_text("path,text\nclips/a.wav,A\nclips/b.wav,E\n")
    return tmp_path


def test_ways_to_name_files(onnxpress, clips):
    def lines(*args, **how):
        printed = onnxpress("run", ".", *args, cwd=clips, **how).stdout
        return [line.removeprefix("./") for line in printed.splitlines()]

    both = ["clips/a.wav\tA", "clips/b.wav\tÉ"]
    assert lines("clips/a.wav") == ["A"]
    assert lines("clips/a.wav", "clips/b.wav") == both
    assert lines("clips") == both
    assert lines("--data", "clips") == both
    assert lines("--data", "clips.csv") == both
    assert lines(input="clips/a.wav\r\n\nclips/b.wav") == both


def test_text_is_refused(onnxpress, clips):
    assert "audio, not text" in onnxpress("run", clips, "a funny film", status=1).stderr
    assert "--pair is for texts" in onnxpress("run", clips, "--pair", "a", "b", status=2).stderr
