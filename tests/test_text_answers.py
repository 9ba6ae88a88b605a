"""What files that take text answer: against the Transformers pipelines, and against `run`."""

import json
import random

import numpy as np
import onnx
import pytest

import foreign
import graphs
import tiny
from tiny import close
from tiny_tokenizers import IDS, WORDPIECES, WORDS

QUESTIONS, ENTITIES = "bert-question-answering", "bert-token-classification"
CLASSES = "bert-text-classification"


def prose(count, seed=0):
    """Few words, in either case, so that an answer's spelling comes up again and again."""
    words = [*WORDS.split()[:4], "Über", "über", "river", "RIVER", "bridges", "1881", "8118", "🙂"]
    return " ".join(random.Random(seed).choices(words, k=count))


def ask(session, rows):
    """{output: array} for rows of texts, in either flavour."""
    if session.get_inputs()[0].name == "input_text":
        return graphs.run(session, {"input_text": np.array(rows, dtype=object)})
    rows = [[text if isinstance(text, bytes) else text.encode() for text in row] for row in rows]
    lengths = np.array([[len(text) for text in row] for row in rows])
    padded = [[list(text.ljust(lengths.max(), b"x")) for text in row] for row in rows]
    return graphs.run(session, {"input_bytes": np.uint8(padded), "input_lengths": lengths})


def cut(text, span):
    """The text and its place in code points, as the pipelines give them."""
    before, inside = (text.encode()[a:b].decode() for a, b in ((0, span[0]), span))
    return inside, {"start": len(before), "end": len(before + inside)}


def answers_of(session, rows):
    out = ask(session, rows)
    found = [cut(row[1], span) for row, span in zip(rows, out["span"], strict=True)]
    assert "text" not in out or list(out["text"]) == [text for text, _ in found]
    return [{"answer": t, "score": float(s), **place} for (t, place), s in zip(found, out["score"])]


def entities_of(session, texts, labels):
    out = ask(session, [[text] for text in texts])
    found = [[] for _ in texts]
    groups = [labels[str(number)].split("-")[-1] for number in out["label_id"]]
    assert "label" not in out or list(out["label"]) == groups
    for row, group, score, span in zip(out["row"], groups, out["score"], out["span"], strict=True):
        word, place = cut(texts[row], span)
        found[row].append({"entity_group": group, "score": float(score), "word": word, **place})
    return found


def classes_of(session, rows, name):
    out = ask(session, rows)
    labels = list(tiny.CASES[name].config["id2label"].values())
    found = [{"label": labels[row.argmax()], "score": row.max()} for row in out["probabilities"]]
    assert "label" not in out or list(out["label"]) == [each["label"] for each in found]
    return found


def recorded(name):
    rows = tiny.answers(name)
    return [list(row["input"].values()) for row in rows], [row["output"] for row in rows]


def opened(path):
    onnx.checker.check_model(path, full_check=True)
    return graphs.session(path)


@pytest.fixture
def made(onnxpress, tmp_path):
    """made(checkpoint, flavour, *options) gives a session. Its folder is `run`'s model."""

    def make(source, flavour, *options):
        arguments = ("-o", tmp_path / "out", "--quick", "-p", "fp32", "--text-io", flavour)
        onnxpress("convert", source, *arguments, *options)
        return opened(tmp_path / "out/onnx/model_text.onnx")

    return make


@pytest.fixture
def run(onnxpress, tmp_path):
    def answer(keys, rows):
        data = tmp_path / "inputs.jsonl"
        data.write_text("".join(json.dumps(dict(zip(keys, row))) + "\n" for row in rows))
        result = onnxpress("run", tmp_path / "out", "--json", "--data", data)
        return [json.loads(line) for line in result.stdout.split("\n")[:-1]]

    return answer


def test_questions(made, run, checkpoint):
    session = made(checkpoint(QUESTIONS), "string")
    names = [output.name for output in session.get_outputs()]
    assert names == ["text", "score", "span"]
    rows, expected = recorded(QUESTIONS)
    assert answers_of(session, rows) == close(expected)

    rows = [["where?", prose(count, count)] for count in (1, 2, 3, 5, 9, 40, 70, 200, 600)]
    rows += [["", "a" * 2000], ["who", "x"]]
    assert answers_of(session, rows) == close(run(("question", "context"), rows), 1e-5)

    nothing = {"answer": "", "score": 0, "start": 0, "end": 0}
    assert answers_of(session, [["who", ""], ["", ""], ["who", " \n"]]) == [nothing] * 3
    assert answers_of(session, [[prose(300), prose(300)]])[0]["answer"]


def test_broken_text_and_no_text(made, checkpoint):
    session = made(checkpoint(QUESTIONS), "bytes")
    spans = ask(session, [[b"\xe2\x82", b"\xacriver\xff\0"], [b"\0", b"\xf0\x9f"]])["span"]
    assert spans.tolist() == [[1, 6], [0, 0]]
    empty = {"input_bytes": np.zeros((0, 2, 4), np.uint8), "input_lengths": np.zeros((0, 2), int)}
    assert graphs.run(session, empty)["span"].shape == (0, 2)


def test_no_answer(made, tmp_path):
    source = tiny.write("bert-squad2", tmp_path / "in", config={"finetuning_task": "squad_v2"})
    session = made(source, "bytes")
    rows, expected = recorded("bert-squad2")
    assert {bool(row["answer"]) for row in expected} == {False, True}
    assert answers_of(session, rows) == close(expected)
    assert answers_of(session, [["who", ""]]) == [{"answer": "", "score": 1, "start": 0, "end": 0}]


@pytest.mark.parametrize("name", [CLASSES, "bert-multi-label", "bert-regression"])
def test_classes(made, checkpoint, name):
    session = made(checkpoint(name), "string" if name == CLASSES else "bytes")
    for row, expected in zip(*recorded(name)):
        assert classes_of(session, [row], name) == [close(expected)]


@pytest.mark.parametrize(
    ("flavour", "options"),
    [("string", ()), ("bytes", ("--fix", "batch_size=2,sequence_length=64"))],
)
def test_entities(made, run, checkpoint, flavour, options):
    session = made(checkpoint(ENTITIES), flavour, *options)
    labels = tiny.CASES[ENTITIES].config["id2label"]
    labels = {str(number): label for number, label in labels.items()}
    if not options:
        texts, expected = recorded(ENTITIES)
        for [text], ours, theirs in zip(
            texts, entities_of(session, [text for [text] in texts], labels), expected
        ):
            assert ours == [close({**e, "word": text[e["start"] : e["end"]]}) for e in theirs]
    texts = [prose(count, count) for count in (1, 300, 2, 45, 70)]
    expected = run(("text",), [[text] for text in texts])
    assert entities_of(session, ["", *texts], labels) == close([[], *expected])
    assert entities_of(session, [""], labels) == [[]]


def test_entities_from_windows_that_begin_at_the_end(made, run, tmp_path):
    source = tiny.write(ENTITIES, tmp_path / "in")
    settings = json.loads((source / "tokenizer_config.json").read_text())
    tiny.write_files(source, {"tokenizer_config.json": {**settings, "truncation_side": "left"}})
    labels = json.loads((source / "config.json").read_text())["id2label"]
    texts = [prose(200), prose(90)]
    found = entities_of(made(source, "bytes"), texts, labels)
    assert found == close(run(("text",), [[text] for text in texts]))


@pytest.mark.parametrize("name", ["sentence-mean", "bert-feature-extraction"])
def test_embeddings(made, checkpoint, name):
    session = made(checkpoint(name), "bytes")
    rows, expected = zip(*((r, e) for r, e in zip(*recorded(name)) if len(r) == 1))
    expected = np.array([np.atleast_2d(vectors).mean(axis=0) for vectors in expected])
    assert tiny.relative_error(ask(session, rows)["sentence_embedding"], expected) < 1e-4


def with_sentence_settings(folder):
    source = tiny.write("sentence-mean", folder)
    prompts = {"prompts": {"query": "Where: "}, "default_prompt_name": "query"}
    files = {
        "config_sentence_transformers.json": prompts,
        "sentence_bert_config.json": {"max_seq_length": 32, "do_lower_case": True},
    }
    tiny.write_files(source, files)
    return source


def test_prompt_and_lower_case(made, run, tmp_path):
    session = made(with_sentence_settings(tmp_path / "in"), "bytes")
    rows = [["The River [SEP]"], ["É"], [prose(100)]]
    expected = np.array([row["embedding"] for row in run(("text",), rows)])
    assert tiny.relative_error(ask(session, rows)["sentence_embedding"], expected) < 1e-5


def test_lower_case_is_refused_for_a_cased_tokenizer(onnxpress, tmp_path):
    source = with_sentence_settings(tmp_path / "in")
    settings = json.loads((source / "tokenizer_config.json").read_text())
    files = {"tokenizer_config.json": {**settings, "do_lower_case": False}}
    tiny.write_files(source, {**files, "vocab.txt": "\n".join([*WORDPIECES[:-1], "é"]) + "\n"})
    (source / "tokenizer.json").unlink(missing_ok=True)
    result = onnxpress("convert", source, "-o", tmp_path / "out", "--text-io", "bytes", status=1)
    assert "do_lower_case in sentence_bert_config.json" in result.stderr


@pytest.mark.parametrize("task", ["fill-mask", "multiple-choice"])
def test_other_tasks_are_refused(onnxpress, checkpoint, tmp_path, task):
    source = checkpoint(f"bert-{task}")
    result = onnxpress("convert", source, "-o", tmp_path, "--text-io", "bytes", status=1)
    assert f"a model for {task} cannot take text" in result.stderr


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (CLASSES, ("--fix", "batch_size=1", "--opset", "14", "--rename", "input_ids=ids,logits=y")),
        (CLASSES, ("--inputs", "input_ids")),
        ("mobilebert-text-classification", ()),
    ],
)
def test_a_batch_gives_what_its_texts_give_alone(made, run, checkpoint, name, options):
    session = made(checkpoint(name), "bytes", *options)
    rows = [[prose(count), prose(3, count)] for count in (1, 150, 7)]
    assert classes_of(session, rows, name) == close(run(("text", "text_pair"), rows), 1e-5)


def test_a_file_made_elsewhere(onnxpress, checkpoint, tmp_path):
    """An old opset, int32 ids, positions, a float mask, a float16 output and stale shapes."""
    table, places = foreign.numbers(tiny.VOCABULARY, 3), foreign.numbers(tiny.POSITIONS, 3)
    source = foreign.write(
        tmp_path,
        """(int32[N, N] input_ids, int64[N, N] position_ids, float[N, N] attention_mask)
           => (float16[1, 7, 3] hidden) <float[1, 7, 3] x> {
            words = Gather(table, input_ids)
            where = Gather(places, position_ids)
            x = Add(words, where)
            mask = Unsqueeze<axes = [2]>(attention_mask)
            kept = Mul(x, mask)
            hidden = Cast<to = 10>(kept)
        }""",
        opset=11,
        table=table,
        places=places,
    )
    target = tmp_path / "text.onnx"
    options = ("--tokenizer", checkpoint(CLASSES), "--task", "feature-extraction")
    onnxpress("text-io", source, *options, "--text-io", "bytes", "-o", target)
    texts = ["the old river", "town"]
    rows = [[IDS[word] for word in ("[CLS]", *text.split(), "[SEP]")] for text in texts]
    expected = np.array([(table[row] + places[: len(row)]).mean(axis=0) for row in rows])
    ours = ask(opened(target), [[text] for text in texts])["sentence_embedding"]
    assert tiny.relative_error(ours, expected) < 1e-3
