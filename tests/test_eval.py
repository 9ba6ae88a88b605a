"""`eval` against metrics that are worked out here, from ONNX Runtime's outputs."""

import ctypes
import json
import random
import shutil

import numpy as np
import onnx
import pytest

import library
import scoring
import tiny
from graphs import FP32, INT8
from tiny_families import labels

CLASSIFIER, TAGGER = "bert-text-classification", "bert-token-classification"
TEXTS = scoring.sentences(120)
PAIRS = list(zip(TEXTS[:40], TEXTS[40:80]))


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def values(report, index=0):
    return {key: score["value"] for key, score in report["files"][index]["scores"].items()}


def labelled(texts, golds):
    return [{"text": text, "label": gold} for text, gold in zip(texts, golds)]


def reconfigured(folder, target, **changes):
    shutil.copytree(folder, target)
    config = target / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), **changes}))
    return target


@pytest.fixture
def evaluate(onnxpress, tmp_path):
    """Gives the report for a list of rows; with a status, the error instead."""

    def run(target, rows, *options, status=0):
        data = rows
        if isinstance(rows, list):
            data = tmp_path / "rows.jsonl"
            data.write_text("".join(json.dumps(row) + "\n" for row in rows))
        words = ("--data", data, "--json", "--threads", 1, *options)
        result = onnxpress("eval", target, *words, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return run


@pytest.fixture(scope="module")
def balanced(onnxpress, tmp_path_factory):
    """balanced(*names, **config) gives a classifier's folder. Random weights give every text one
    class, so the biases are centred. A file with other biases stands in for a lossy int8."""

    def make(*names, **config):
        root = tmp_path_factory.mktemp("balanced")
        weight = tiny.seeded_tensor("head", (len(names), 64))

        def convert(name, bias):
            head = {"classifier.weight": weight, "classifier.bias": bias.astype(np.float32)}
            settings = {**labels(*names), **config}
            tiny.write(CLASSIFIER, root / "source", settings, edit=lambda t: t.update(head))
            onnxpress("convert", root / "source", "-o", root / name, "--quick", "-p", "fp32")
            return root / name

        plain = scoring.logits(convert("plain", np.zeros(len(names))), TEXTS)
        shift = 0.5 * plain.std(0) * (-1) ** np.arange(len(names))
        folder = convert("model", -plain.mean(0))
        shutil.copy(convert("other", shift - plain.mean(0)) / FP32, folder / INT8)
        return folder

    return make


@pytest.fixture(scope="module")
def binary(balanced):
    """The folder, each file's classes, and gold ones that mostly agree with the first's."""
    folder = balanced("négatif", "Positive")
    ours, theirs = (scoring.logits(folder, TEXTS, file).argmax(1) for file in (FP32, INT8))
    return folder, ours, theirs, ours ^ (np.arange(len(TEXTS)) % 7 == 0)


def test_accuracy_f1_and_changed_rows(evaluate, binary):
    folder, fp32, int8, gold = binary
    report = evaluate(folder, labelled(TEXTS, gold.tolist()))
    assert (report["format_version"], report["rows"], report["reference"]) == (1, 120, FP32)
    assert report["metrics"] == {"accuracy": "accuracy", "binary_f1": "F1 of Positive"}
    assert report["notes"] == ["Numbers were read as the model's ids: 0 = négatif, 1 = Positive."]
    for index, guess in enumerate((fp32, int8)):
        f1 = scoring.f1(guess == 1, gold == 1)
        assert values(report, index) == near(
            {"accuracy": 100 * np.mean(guess == gold), "binary_f1": f1}
        )
    names = ("négatif", "Positive")
    changed = np.flatnonzero(fp32 != int8)
    assert report["files"][1]["changed"] == len(changed) >= 10
    assert report["files"][1]["changed_rows"] == [
        {
            "index": i,
            "unit": "line",
            "number": i + 1,
            "text": TEXTS[i],
            "gold": names[gold[i]],
            "reference_answer": names[fp32[i]],
            "answer": names[int8[i]],
        }
        for i in changed
    ]


def test_the_interval_is_a_paired_bootstraps_and_repeats(evaluate, binary):
    folder, fp32, int8, gold = binary
    report = evaluate(folder, labelled(TEXTS, gold.tolist()))
    gains = 100 * ((int8 == gold).astype(int) - (fp32 == gold))
    draws = np.random.default_rng(0).choice([*gains, 100, -100], (20000, len(gains) + 2)).mean(1)
    score = report["files"][1]["scores"]["accuracy"]
    assert score["difference"] == near(gains.mean())
    one_row = 100 / len(gains)
    assert score["interval"] == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=one_row)
    assert evaluate(folder, labelled(TEXTS, gold.tolist()), "--batch-size", 1) == report


def test_files_that_never_differ_get_the_rule_of_three(evaluate, binary, tmp_path):
    folder = reconfigured(binary[0], tmp_path / "same")
    shutil.copy(folder / FP32, folder / INT8)
    report = evaluate(folder, labelled(TEXTS, binary[3].tolist()))
    score = report["files"][1]["scores"]["accuracy"]
    assert (score["difference"], report["files"][1]["changed"]) == (0, 0)
    assert score["interval"] == pytest.approx([-300 / 120, 300 / 120], rel=0.02)
    assert "the interval is rough" in report["notes"][-1]


def test_which_files(evaluate, binary, tmp_path):
    folder = reconfigured(binary[0], tmp_path / "many")
    for name in ("model_int16.onnx", "model_uint8.onnx", "model_int4.onnx.rejected"):
        shutil.copy(folder / INT8, folder / "onnx" / name)
    rows = labelled(TEXTS[:2], [0, 1])

    def chosen(target, *options):
        return [file["precision"] for file in evaluate(target, rows, *options)["files"]]

    assert chosen(folder) == ["fp32", "int16", "int8", "uint8"]
    assert chosen(folder, "-p", "uint8") == ["fp32", "uint8"]
    assert chosen(folder / INT8) == [None]
    assert "has no onnx/model_int4.onnx" in evaluate(folder, rows, "-p", "int4", status=1)
    (folder / FP32).unlink()
    assert evaluate(folder, rows, "-p", "int8")["reference"] == "onnx/model_int16.onnx"


@pytest.mark.parametrize(
    ("names", "spelled", "options"),
    [
        (("négatif", "Positive"), ("NÉGATIF", "positive"), ()),
        (("bad", "good"), ("0.0", 1.0), ()),
        (("bad", "good"), (False, True), ()),
        (("LABEL_0", "LABEL_1"), ("label_0", 1), ()),
        (("-1", "1"), (-1, "1.0"), ()),
        (("1", "2"), (1, 2), ()),
        (("1", "2"), (0, 1), ()),
        (("1", "0"), (1, 0), ("--label-numbers", "names")),
        (("1", "0"), (0, 1), ("--label-numbers", "ids")),
    ],
)
def test_labels_as_people_spell_them(evaluate, binary, tmp_path, names, spelled, options):
    folder, fp32, _, gold = binary
    target = reconfigured(folder, tmp_path / "named", **labels(*names)) / FP32
    report = evaluate(target, labelled(TEXTS[:20], [spelled[i] for i in gold]), *options)
    assert values(report)["accuracy"] == near(100 * np.mean((fp32 == gold)[:20]))


@pytest.mark.parametrize(
    ("names", "golds", "said"),
    [
        (("bad", "good"), ["bad", "so-so"], 'line 2: the label "so-so" is not one'),
        (("bad", "good"), [1, 2], 'line 2: the label "2" is not one'),
        (("bad", "good"), [1, 0.5], 'line 2: the label "0.5" is not one'),
        (("bad", "good"), [0, -1], 'line 2: the label "-1" marks a row whose label is withheld'),
        (("us", "US"), ["US", "Us"], 'line 2: the label "Us" fits several'),
        (("1", "0"), [0, 1], "--label-numbers"),
        (("1", "2"), [1, 2, 0], 'line 3: the label "0" is not one'),
        (("LABEL_0", "LABEL_1"), ["good"], "name the classes under id2label"),
    ],
)
def test_labels_that_do_not_fit(evaluate, binary, tmp_path, names, golds, said):
    target = reconfigured(binary[0], tmp_path / "named", **labels(*names))
    message = evaluate(target, labelled(TEXTS, golds), status=1)
    assert said in message
    assert f"0 = {names[0]}, 1 = {names[1]}." in message


def test_a_missing_label(evaluate, binary):
    message = evaluate(binary[0], labelled(TEXTS, [0, None, 1]), status=1)
    assert "line 2" in message
    assert "0 = négatif, 1 = Positive." in message


def test_macro_f1_over_several_rounds(evaluate, balanced):
    folder = balanced("a", "b", "c", "d")
    guess = scoring.logits(folder, TEXTS).argmax(1)
    gold = np.where(np.arange(len(TEXTS)) % 3 == 0, 2, guess) % 3  # "d" is only ever guessed
    report = evaluate(folder / FP32, labelled(TEXTS * 12, gold.tolist() * 12))
    expected = {"accuracy": 100 * np.mean(guess == gold), "macro_f1": scoring.macro_f1(guess, gold)}
    assert values(report) == near(expected)


def test_multi_label(evaluate, balanced):
    names = np.array(["art", "fine food", "sport"])
    folder = balanced(*names, problem_type="multi_label_classification")
    guess = scoring.logits(folder, TEXTS[:40]) > 0
    gold = guess ^ (np.random.default_rng(0).random(guess.shape) < 0.2)
    exact = 100 * (guess == gold).all(1).mean()
    for spell in (
        lambda row: names[row].tolist(),
        lambda row: np.flatnonzero(row).tolist(),
        lambda row: row.astype(float).tolist(),
        lambda row: str(names[row].tolist()),
        lambda row: "; ".join(names[row]) or "[]",
        lambda row: str(row.astype(int)),
    ):
        report = evaluate(folder / FP32, labelled(TEXTS, map(spell, gold)))
        assert values(report) == near(
            {"subset_accuracy": exact, "micro_f1": scoring.f1(guess, gold)}
        )
    assert "is there twice" in evaluate(folder, labelled(TEXTS, [[0, 1, 0, 1]]), status=1)


def scored_pairs():
    golds = [i * 7 % 5 / 2 for i in range(len(PAIRS))]  # with many ties
    return golds, [{"sentence1": a, "sentence2": b, "score": s} for (a, b), s in zip(PAIRS, golds)]


def test_spearman_of_a_regression_head(evaluate, converted):
    folder, (golds, rows) = converted("bert-regression"), scored_pairs()
    report = evaluate(folder, rows, "--batch-size", 1)
    fp32, int8 = (scoring.logits(folder, PAIRS, file)[:, 0] for file in (FP32, INT8))
    for index, guess in enumerate((fp32, int8)):
        assert values(report, index) == near({"spearman": scoring.spearman(guess, golds)})
    moves = abs(fp32 - int8)
    moved = [i for i in np.argsort(-moves) if moves[i] > np.ptp(fp32) / 100]
    assert [row["index"] for row in report["files"][1]["changed_rows"]] == moved
    assert "every label" in evaluate(folder, labelled(TEXTS, [-1, -1]), status=1)
    assert "is not a number" in evaluate(folder, labelled(TEXTS, [1, "high"]), status=1)


@pytest.mark.parametrize("name", ["sentence-mean", "bert-feature-extraction"])
def test_spearman_of_cosines(evaluate, converted, name):
    folder, (golds, rows) = converted(name), scored_pairs()
    outputs = [found for _, found in scoring.predictions(folder, TEXTS[:80])]
    vectors = np.array(
        [o.get("sentence_embedding", o["last_hidden_state"].mean(0)) for o in outputs]
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    short = [i for i, pair in enumerate(PAIRS) if max(map(len, pair)) < 50]  # none is cut
    cosines = (vectors[:40] * vectors[40:]).sum(1)[short]
    report = evaluate(folder / FP32, [rows[i] for i in short])
    assert values(report) == near({"spearman": scoring.spearman(cosines, np.array(golds)[short])})
    assert "scored on pairs" in evaluate(folder, labelled(TEXTS, [0, 1]), status=1)


def tag_names(folder):
    return list(json.loads((folder / "config.json").read_text())["id2label"].values())


def in_scheme(tags, end, alone):
    spelled = ["O"] * len(tags)
    for first, past, kind in scoring.entities(tags):
        prefixes = alone if past == first + 1 else "B" + "I" * (past - first - 2) + end
        spelled[first:past] = [f"{prefix}-{kind.lower()}" for prefix in prefixes]
    return spelled


def test_entity_f1(evaluate, converted, tmp_path):
    folder, rng = converted(TAGGER), random.Random(0)
    names, words = tag_names(folder), [text.split() for text in TEXTS[:40]]
    guesses = [
        [names[o["logits"][e.word_to_tokens(i)[0]].argmax()] for i in range(len(row))]
        for row, (e, o) in zip(words, scoring.predictions(folder, words, is_pretokenized=True))
    ]
    golds = [[rng.choice(names) if rng.random() < 0.3 else t for t in row] for row in guesses]
    expected = scoring.entity_f1(guesses, golds)
    assert 20 < expected < 90
    for spell in (
        list,
        lambda tags: in_scheme(tags, "E", "S"),
        lambda tags: in_scheme(tags, "L", "U"),
        lambda tags: [names.index(tag) for tag in tags],
    ):
        rows = [{"tokens": row, "ner_tags": spell(tags)} for row, tags in zip(words, golds)]
        assert values(evaluate(folder / FP32, rows)) == near({"entity_f1": expected})

    unnamed = labels(*(f"LABEL_{i}" for i in range(len(names))))
    report = evaluate(reconfigured(folder, tmp_path / "unnamed", **unnamed) / FP32, rows)
    same = np.concatenate(guesses) == np.concatenate(golds)
    assert values(report) == near({"word_accuracy": 100 * same.mean()})
    unknown = [{"tokens": ["a", "b"], "tags": ["O", "B-GENE"]}]
    assert 'line 1: the label "B-GENE"' in evaluate(folder, unknown, status=1)


@pytest.mark.parametrize("side", ["right", "left"])
def test_every_word_of_a_long_row_is_tagged(onnxpress, evaluate, tmp_path, side):
    """The model says B- for every token, so a word that it did not see would be a miss."""

    def always_second(tensors):
        tensors["classifier.bias"] = np.eye(len(tensors["classifier.bias"]), dtype="f")[1] * 1000

    source = tiny.write(TAGGER, tmp_path / "source", edit=always_second)
    settings = source / "tokenizer_config.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "truncation_side": side}))
    onnxpress("convert", source, "-o", tmp_path / "model", "--quick", "-p", "fp32")
    words = " ".join(TEXTS[:50]).split()
    row = {"tokens": words, "tags": [tag_names(source)[1]] * len(words)}
    assert len(words) > 300
    assert values(evaluate(tmp_path / "model", [row])) == {"entity_f1": 100}


def test_squad(onnxpress, evaluate, converted, tmp_path):
    """test_run.py shows that `run` finds the spans that Transformers does."""
    folder = converted("bert-squad2")
    contexts = [f"{TEXTS[i]} «the» café… {' '.join(TEXTS[i : 2 * i])}" for i in range(30)]
    rows = [{"question": TEXTS[60 + i][:20], "context": text} for i, text in enumerate(contexts)]
    rows += [row["input"] for row in tiny.answers("bert-squad2")]
    data = tmp_path / "questions.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    spellings = [
        lambda found: [f"The  {found.upper()}!"],
        lambda found: ["zebras", f"{found} {found} an-other", f"{found} x"],
        lambda found: [],
        lambda found: [f"“a”\u00a0{found}", "the"],
        lambda found: [f"{found} then é", found.split(" ")[-1]],
    ]
    for choice, options in (("allow", ()), ("never", ("--no-answer", "never"))):
        lines = onnxpress("run", folder, "--json", "--data", data, "--no-answer", choice).stdout
        found = [json.loads(line)["answer"] for line in lines.splitlines()]
        assert ("" in found) == (choice == "allow")
        golds = [spellings[i % 5](answer) for i, answer in enumerate(found)]
        exact, f1 = 100 * np.mean([scoring.squad(*both) for both in zip(found, golds)], axis=0)
        answered = [{**row, "answers": {"text": gold}} for row, gold in zip(rows, golds)]
        report = evaluate(folder / FP32, answered, *options)
        assert values(report) == near({"exact_match": exact, "f1": f1})
        assert 0 < exact < f1 < 100


def test_arrays(evaluate, binary, tmp_path):
    folder, fp32, int8, gold = binary
    ids = np.zeros((21, 60), np.int32)
    for row, (encoding, _) in zip(ids, scoring.predictions(folder, TEXTS)):
        row[: len(encoding.ids)] = encoding.ids
    arrays = {"input_ids": ids, "attention_mask": ids > 0, "token_type_ids": 0 * ids}
    np.savez(tmp_path / "all.npz", labels=gold[:21], **arrays)
    (tmp_path / "parts").mkdir()
    for name, part in (("a", slice(0, 1)), ("b", slice(1, 21))):
        parts = {key: array[part] for key, array in arrays.items()}
        np.savez(tmp_path / "parts" / name, label=gold[part].astype("f"), **parts)
    expected = [100 * np.mean((guess == gold)[:21]) for guess in (fp32, int8)]
    for data in ("all.npz", "parts"):
        report = evaluate(folder, tmp_path / data)
        assert [values(report, i)["accuracy"] for i in (0, 1)] == near(expected)

    model = onnx.load(folder / FP32)  # alone, and with a batch that does not divide the rows
    for port in model.graph.input:
        port.type.tensor_type.shape.dim[0].dim_value = 4
    onnx.save(model, tmp_path / "parts" / "bare.onnx")
    report = evaluate(tmp_path / "parts" / "bare.onnx", tmp_path / "all.npz")
    assert values(report)["accuracy"] == near(expected[0])

    np.savez(tmp_path / "short.npz", labels=gold[:20], **arrays)
    assert "a row for each" in evaluate(folder, tmp_path / "short.npz", status=1)
    np.savez(tmp_path / "unlabelled.npz", **arrays)
    assert "has no array labels" in evaluate(folder, tmp_path / "unlabelled.npz", status=1)


def test_a_file_that_gives_nan_is_never_right(evaluate, binary, tmp_path):
    folder = reconfigured(binary[0], tmp_path / "broken")
    model = onnx.load(folder / INT8)
    bias = next(t for t in model.graph.initializer if t.name == "classifier.bias")
    bias.raw_data = np.full(2, np.nan, "f").tobytes()
    onnx.save(model, folder / INT8)
    report = evaluate(folder, labelled(TEXTS[:4], [0] * 4))
    assert values(report, 1)["accuracy"] == 0
    assert report["files"][1]["changed_rows"][0]["answer"] == "(not a number)"


def test_the_table_keeps_text_as_text(onnxpress, binary, tmp_path):
    folder = reconfigured(binary[0], tmp_path / "odd", **labels("no\x1b[2J", "yes\x07"))
    _, fp32, int8, gold = binary
    rows = labelled([f"\x1b{text} " + " " * 200 + "\x07" for text in TEXTS], gold.tolist())
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    shown = onnxpress("eval", folder, "--data", tmp_path / "rows.json").stdout
    assert not {"\x1b", "\x07"} & set(shown)
    assert f"{INT8} changes {(fp32 != int8).sum()} of 120 answers" in shown
    assert f"\\x1b{TEXTS[np.argmax(fp32 != int8)]}" in shown.replace("\\x1B", "\\x1b")
    assert f"{100 * np.mean(int8 == gold):.2f}" in shown


def test_refusals(onnxpress, evaluate, converted):
    rows = labelled(TEXTS, [0, 1])
    assert "no metric for fill-mask" in evaluate(converted("bert-untied"), rows, status=1)
    assert "words with a tag" in evaluate(converted(TAGGER), rows, status=1)
    assert "a question and a context" in evaluate(converted("bert-squad2"), rows, status=1)
    assert "--data" in onnxpress("eval", converted(TAGGER), status=2).stderr


class EvalOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("texts", ctypes.c_char_p * 5),
        ("numbers", ctypes.c_int * 4),
        ("progress", library.Callback),
        ("user", ctypes.c_void_p),
    )


@pytest.mark.parametrize("step", [6, 7])  # evaluating, resampling
def test_cancelling(shared_library, binary, tmp_path, step):
    data = tmp_path / "rows.json"
    data.write_text(json.dumps(labelled(TEXTS, binary[3].tolist())))
    options, result, counts = EvalOptions(), ctypes.c_void_p(), []

    def on_progress(user, progress):
        if progress.contents.step == step:
            counts.append((progress.contents.done, progress.contents.total))
        return not counts or counts[-1][0] == 0

    shared_library.oxp_eval_options_init(
        ctypes.byref(options), ctypes.c_size_t(ctypes.sizeof(options))
    )
    options.progress = library.Callback(on_progress)
    paths = (bytes(binary[0]), bytes(data))
    status = shared_library.oxp_eval(*paths, ctypes.byref(options), ctypes.byref(result), None)
    assert (status, result.value) == (library.CANCELLED, None)
    assert 0 < counts[-1][0] < counts[-1][1]
