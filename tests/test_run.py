"""`run` against what the Transformers pipelines answer."""

import itertools
import json
import shutil

import numpy as np
import pytest

import tiny
from graphs import INT8
from tiny import close

CLASSIFIER = "bert-text-classification"


@pytest.fixture
def answers(onnxpress, converted, tmp_path):
    """answers(name) gives (the recorded row, our answer to its input) for each row."""

    def run(name, *options):
        recorded = tiny.answers(name)
        data = tmp_path / "inputs.jsonl"
        data.write_text("".join(json.dumps(row["input"]) + "\n" for row in recorded))
        lines = onnxpress(
            "run", converted(name), "--json", "--data", data, *options
        ).stdout.splitlines()
        assert len(lines) == len(recorded) > 0
        return zip(recorded, map(json.loads, lines))

    return run


@pytest.mark.parametrize("name", [CLASSIFIER, "bert-multi-label", "bert-regression"])
def test_classes(answers, name):
    for row, ours in answers(name):
        ranking = ours.pop("labels", None)
        assert ours == close(row["output"])
        assert ranking == ([close(r) for r in row["ranking"]] if "multi" in name else None)


def test_entities(answers):
    for row, ours in answers("bert-token-classification"):
        text, expected = row["input"]["text"], row["output"]
        # The pipeline respells a word from its tokens; ours is cut from the text.
        assert ours == [close({**e, "word": text[e["start"] : e["end"]]}) for e in expected]


def test_entities_past_the_models_length(onnxpress, converted):
    text = " ".join(["the old bridge by the river"] * 60)
    result = onnxpress("run", converted("bert-token-classification"), "--json", text)
    spans = [(entity["start"], entity["end"]) for entity in json.loads(result.stdout)]
    assert spans[-1][1] > len(text) - 30
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(spans))
    assert result.stderr == ""


def test_questions(answers):
    for row, ours in answers("bert-question-answering"):
        assert ours == close(row["output"])


@pytest.mark.parametrize(
    ("name", "key"),
    [("sentence-mean", "embedding"), ("bert-feature-extraction", "token_embeddings")],
)
def test_embeddings(answers, name, key):
    for row, ours in answers(name):
        assert tiny.relative_error(np.array(ours[key]), np.array(row["output"])) < 1e-4


def test_plain_output_is_a_line_for_each_input(onnxpress, converted):
    pair = next(row for row in tiny.answers(CLASSIFIER) if "text_pair" in row["input"])
    single = tiny.answers(CLASSIFIER)[0]
    words = (single["input"]["text"], "--pair", *pair["input"].values())
    lines = onnxpress("run", converted(CLASSIFIER), *words).stdout.splitlines()
    assert len(lines) == 2
    for line, row in zip(lines, (single, pair)):
        label, score = line.split("  ")
        assert (label, len(score)) == (row["output"]["label"], 6)
        assert float(score) == pytest.approx(row["output"]["score"], abs=1e-4)


def test_several_questions_about_one_context(onnxpress, converted):
    row = tiny.answers("bert-question-answering")[0]
    question, context = row["input"]["question"], row["input"]["context"]
    words = ("--question", question, "--question", question, "--context", context)
    lines = onnxpress("run", converted("bert-question-answering"), *words).stdout.splitlines()
    assert [line.rsplit("  ", 1)[0] for line in lines] == [row["output"]["answer"]] * 2


TEXTS = ["a good film", "Zoë's café", "-5 for the 𭠀 bridge"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("suffix", ["txt", "JSONL"])
def test_files_as_people_save_them(onnxpress, checkpoint, tmp_path, encoding, newline, suffix):
    lines = TEXTS if suffix == "txt" else [json.dumps({"id": 1, "text": text}) for text in TEXTS]
    data = tmp_path / f"texts.{suffix}"
    data.write_bytes(newline.join([*lines[:2], " ", lines[2], "", ""]).encode(encoding))
    command = ("tokenize", checkpoint(CLASSIFIER), "--json")
    assert onnxpress(*command, "--data", data).stdout == onnxpress(*command, *TEXTS).stdout


def test_standard_input(onnxpress, converted):
    command = ("run", converted(CLASSIFIER))
    piped = onnxpress(*command, input="\ufeff" + "\r\n".join([*TEXTS, "", "no newline"]))
    assert piped.stdout == onnxpress(*command, *TEXTS, "", "no newline").stdout


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("a.jsonl", b'{"text": "a"}\n\n{"sentence": "b"}\n', 'a.jsonl, line 3 has no "text"'),
        ("a.jsonl", b'{"text": 7}', "text should be a string"),
        ("a.txt", b"caf\xc3\xa9\ncaf\xe9\n", "line 2 has the byte 0xE9"),
        ("a.txt", b" \n", "holds no texts"),
        ("a.csv", b"text,label\na,b,1\n", "a.csv, line 2 has 3 fields"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(onnxpress, converted, tmp_path, name, content, part):
    (tmp_path / name).write_bytes(content)
    result = onnxpress("run", converted(CLASSIFIER), "--data", tmp_path / name, status=1)
    assert part in result.stderr
    assert result.stdout == ""


def test_a_precision_or_a_file_picks_the_graph(onnxpress, converted):
    folder = converted(CLASSIFIER)
    fp32, picked, named = (
        onnxpress("run", *target, "a good film", "--json").stdout
        for target in ((folder,), (folder, "-p", "int8"), (folder / INT8,))
    )
    assert picked == named != fp32
    assert json.loads(picked) == close(json.loads(fp32), 0.02)


def test_a_long_text_is_cut_with_a_warning(onnxpress, converted):
    result = onnxpress("run", converted(CLASSIFIER), "fine", "a good film " * 200)
    assert "input 2 is longer than the model takes" in result.stderr
    assert len(result.stdout.splitlines()) == 2


def test_labels_stay_text(onnxpress, tmp_path):
    labels = tiny.labels(*(f"\x1b[31m{i}\x9b\n" for i in range(3)))
    source = tiny.write(CLASSIFIER, tmp_path, config=labels)
    onnxpress("convert", source, "-o", source, "--quick")
    plain, as_json = (onnxpress("run", source, "a", *option).stdout for option in ((), ("--json",)))
    assert all(text[:-1].isprintable() for text in (plain, as_json))
    assert json.loads(as_json)["label"] in labels["label2id"]


def test_what_cannot_be_run_says_why(onnxpress, converted, checkpoint, tmp_path):
    def message(*words, status=1):
        return onnxpress("run", *words, status=status).stderr

    assert "there is no folder or file" in message(tmp_path / "nowhere", "a")
    assert "onnxpress convert" in message(checkpoint(CLASSIFIER), "a")
    assert "UTF-8" in message(converted(CLASSIFIER), b"caf\xe9")
    questions = converted("bert-question-answering")
    assert "needs a question and a context" in message(questions, "a", status=2)
    assert "context is empty" in message(questions, "--question", "why?", "--context", " ")
    wrong_task = ("--task", "question-answering", "--pair", "a", "b")
    assert "question-answering" in message(converted(CLASSIFIER), *wrong_task)
    damaged = shutil.copytree(converted(CLASSIFIER), tmp_path / "damaged")
    (damaged / INT8).write_bytes((damaged / INT8).read_bytes()[:5000])
    assert "model_int8.onnx" in message(damaged, "-p", "int8", "a")


def test_masks(answers):
    for row, ours in answers("bert-fill-mask"):
        assert ours == close(row["output"])


def test_zero_shot_labels(onnxpress, converted):
    for row in tiny.answers("bert-nli"):
        given = row["input"]
        words = [given["text"], "--labels", ", ".join(given["labels"]), "--json"]
        words += ["--multi-label"] if given.get("multi_label") else []
        words += ["--hypothesis", given["template"]] if "template" in given else []
        ours = json.loads(onnxpress("run", converted("bert-nli"), *words).stdout)
        assert ours == close(row["output"])


@pytest.mark.parametrize("fixed", [(), ("--fix", "num_choices=4,batch_size=2")])
def test_choices(onnxpress, converted, fixed):
    for row in tiny.answers("bert-multiple-choice"):
        choices = row["input"]["choices"]
        words = [row["input"]["text"], *(f"--choice={choice}" for choice in choices), "--json"]
        ours = json.loads(
            onnxpress("run", converted("bert-multiple-choice", *fixed), *words).stdout
        )
        assert ours["scores"] == sorted(ours["scores"], reverse=True)
        assert dict(zip(ours["labels"], ours["scores"])) == close(dict(zip(choices, row["output"])))


def test_no_answer_is_allowed_on_request(answers):
    rows = list(answers("bert-squad2", "--no-answer", "allow"))
    assert [ours for _, ours in rows] == [close(row["output"]) for row, _ in rows]
    assert {bool(ours["answer"]) for _, ours in rows} == {True, False}
    assert all(ours["answer"] for _, ours in answers("bert-squad2", "--no-answer", "never"))


@pytest.mark.parametrize(
    ("name", "declines"), [("my-squad2", True), ("SQuAD_v2.0", True), ("squad-2024", False)]
)
def test_no_answer_is_allowed_by_the_models_name(onnxpress, tmp_path, name, declines):
    tiny.write("bert-squad2", tmp_path / name)
    onnxpress("convert", name, "-o", "out", "--quick", cwd=tmp_path)
    given = next(row["input"] for row in tiny.answers("bert-squad2") if not row["output"]["answer"])
    command = ("run", tmp_path / "out", "--pair", given["question"], given["context"])
    assert onnxpress(*command).stdout.startswith("(no answer)") == declines
    assert "(no answer)" not in onnxpress(*command, "--no-answer", "never").stdout


@pytest.mark.parametrize(
    ("name", "words", "status", "part"),
    [
        ("bert-fill-mask", ["no gap"], 1, "has no [MASK]"),
        ("bert-multiple-choice", ["a"], 2, "--choice"),
        ("bert-token-classification", ["a", "--labels", "b"], 2, "takes no labels"),
        (CLASSIFIER, ["a", "--labels", "b"], 1, "trained on entailment"),
        ("bert-nli", ["a", "--labels", "b", "--hypothesis", "no gap"], 2, "has no {}"),
    ],
)
def test_a_request_that_does_not_suit_the_model(onnxpress, converted, name, words, status, part):
    assert part in onnxpress("run", converted(name), *words, status=status).stderr


def test_a_sentence_models_default_prompt_and_lower_casing(onnxpress, converted, tmp_path):
    source = tiny.write("sentence-mean", tmp_path)
    general = {"prompts": {"query": "Where: ", "document": "no: "}, "default_prompt_name": "query"}
    cased = {**json.loads((source / "tokenizer_config.json").read_text()), "do_lower_case": False}
    tiny.write_files(
        source,
        {
            "config_sentence_transformers.json": general,
            "sentence_bert_config.json": {"do_lower_case": True},
            "tokenizer_config.json": cased,
        },
    )
    onnxpress("convert", source, "-o", source, "--quick")
    expected = onnxpress("run", converted("sentence-mean"), "where: the river").stdout
    assert onnxpress("run", source, "The RIVER").stdout == expected
