"""Files of samples, as the texts that reach a tokenizer. Python's csv and json modules write the
files, or say what they hold. tests/unit/test_sample_gold.c has the labels."""

import csv
import io
import json
import random
import zipfile

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

CLASSIFIER = "bert-text-classification"
TEXTS = ["A warm, clever film", 'She said "no"; twice', "Café für 5 €", "two\nlines", "tab\there"]
SINGLES = [(text,) for text in TEXTS]
PAIRS = list(zip(TEXTS, reversed(TEXTS)))
LABELLED = [("text", "label"), *((text, n % 2) for n, text in enumerate(TEXTS))]
OBJECTS = [{"text": text, "label": label} for text, label in LABELLED[1:]]


def table(rows, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(scope="module")
def load(onnxpress, tmp_path_factory):
    """load(name, content, *options) gives the rows, through a tokenizer that loses nothing; with
    status=1, the error."""
    folder = tmp_path_factory.mktemp("bytes")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({piece: n for n, piece in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.save(str(folder / "tokenizer.json"))

    def texts_of(line):
        row = json.loads(line)
        cut = row["type_ids"].count(0)
        return tuple(tokenizer.decode(ids) for ids in (row["ids"][:cut], row["ids"][cut:]) if ids)

    def run(name, content, *options, status=0):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        result = onnxpress("tokenize", folder, "--json", "--data", path, *options, status=status)
        if status:
            assert result.stdout == ""
            return result.stderr
        return [texts_of(line) for line in result.stdout.split("\n")[:-1]]

    return run


CSV = table(LABELLED)
ONE_COLUMN = [("text",), *SINGLES]
SAVED = {
    "plain.csv": CSV,
    "UPPER.CSV": table([("Review Text", "LABEL"), *LABELLED[1:]]),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "utf16le.csv": CSV.encode("utf-16-le"),
    "utf16be.csv": CSV.encode("utf-16-be"),
    "windows.csv": CSV.encode("cp1252"),
    "cr.csv": CSV.replace("\r\n", "\r"),
    "unended.csv": CSV.rstrip(),
    "all-quoted.csv": table(LABELLED, quoting=csv.QUOTE_ALL),
    "semicolons.csv": table(LABELLED, delimiter=";"),
    "declared.csv": "sep=:\r\n" + table(LABELLED, delimiter=":"),
    "blank-rows.csv": "\n" + CSV.replace("\r\n", "\r\n,\r\n\r\n"),
    "empty-columns.csv": table((*row, "", "") for row in LABELLED),
    "pandas.csv": table((n - 1 if n else "", *row) for n, row in enumerate(LABELLED)),
    "title.csv": "Reviews\n" + CSV,
    "titles.csv": "Reviews, March,\nExported,Monday\n\n" + CSV,
    "joined.csv": table(LABELLED[:3]) + "\ufeff" + table(LABELLED[:1] + LABELLED[3:]),
    "one-column.csv": table(ONE_COLUMN, quoting=csv.QUOTE_ALL),
    "one-and-empty.csv": table((*row, "") for row in ONE_COLUMN),
    "sheet.tsv": table(LABELLED, delimiter="\t"),
    "unicode-text.txt": table(LABELLED, delimiter="\t").encode("utf-16"),
    "commas.txt": CSV,
    "rows.jsonl": json_lines(OBJECTS),
    "lines.json": json_lines(OBJECTS),
    "lines.txt": json_lines(OBJECTS),
    "strings.jsonl": json_lines(TEXTS),
    "indented.jsonl": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "objects.json": json.dumps(OBJECTS, indent=1, ensure_ascii=False).encode("cp1252"),
    "strings.json": json.dumps(TEXTS),
    "columns.json": json.dumps({"Sentence": TEXTS, "label": [0] * len(TEXTS)}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS))}),
    "pandas-index.json": json.dumps(dict(enumerate(OBJECTS))),
    "pandas-split.json": json.dumps({"columns": LABELLED[0], "data": LABELLED[1:]}),
    "wrapped.json": json.dumps({"version": 1, "tags": [{"a": "]"}], "data": OBJECTS}),
    "named.json": json.dumps({"reviews": OBJECTS}),
    "viewer.json": json.dumps({"rows": [{"row_idx": 0, "row": row} for row in OBJECTS]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_is_read_however_it_was_saved(load, name):
    assert load(name, SAVED[name]) == SINGLES


@pytest.mark.parametrize("delimiter", ",;\t")
def test_random_tables_are_read_as_they_were_written(load, delimiter):
    chance = random.Random(delimiter)
    pieces = ["a", "é", "語", " ", ",", ";", "\t", '"', '""', "\n", "\r\n", "'", "\\", "|"]

    def text():
        return "".join(chance.sample([*chance.choices(pieces, k=6), "x"], 7))

    rows = [(text(), text()) for _ in range(300)]
    assert load("a.csv", table([("premise", "hypothesis"), *rows], delimiter=delimiter)) == rows
    assert load("a.json", json.dumps([{"text_a": a, "text_b": b} for a, b in rows])) == rows


@pytest.mark.parametrize(
    "names",
    ["sentence1,sentence2", "Sentence 1,Sentence_2", "question,context", "query,passage"],
)
def test_pairs_are_found_in_either_order(load, names):
    rows = [names.split(","), *PAIRS]
    assert (
        load("a.csv", table((b, "id", a) if a == rows[0][0] else (b, 1, a) for a, b in rows))
        == PAIRS
    )


def test_only_text_pair_may_be_left_out(load):
    rows = [("a",), ("b", "c")]
    assert load("a.csv", "text,text_pair\na,\nb,c\n") == rows
    assert load("a.jsonl", json_lines(dict(zip(("text", "text_pair"), r)) for r in rows)) == rows


def test_columns_can_be_named_or_numbered(load):
    content = table([("Left", "Right", "a, b"), *((a, b, "c") for a, b in PAIRS)])
    assert load("a.csv", content, "--text-column", "left") == SINGLES
    assert load("a.csv", content, "--text-column", "Left,Right") == PAIRS
    assert load("a.csv", content, "--text-column", "Left", "--text-column", "Right") == PAIRS
    assert load("a.csv", content, "--text-column", "a, b") == [("c",)] * len(PAIRS)
    assert load("a.csv", table(PAIRS), "--text-column", "1,2") == PAIRS
    assert load("a.json", json.dumps(PAIRS), "--text-column", "1,2") == PAIRS
    assert load("a.csv", CSV, "--text-column", "1") == SINGLES
    assert load("a.csv", "text,review\na,b\n", "--label-column", "review") == [("a",)]
    assert load("a.txt", "one, two\nthree\n", "--text-column", "Left") == [
        ("one, two",),
        ("three",),
    ]
    assert '"Left", "Right"' in load("a.csv", content, "--text-column", "middle", status=1)


def test_bare_quotation_marks_in_a_tsv_are_text(load):
    content = 'sentence1\tsentence2\n"Open\tplain\nclosed"\t"Whole"\n5" disk\t"A" and "B"\n'
    rows = csv.reader(io.StringIO(content), delimiter="\t", quoting=csv.QUOTE_NONE)
    assert load("a.tsv", content) == [tuple(row) for row in rows][1:]


def test_one_column_may_hold_unquoted_commas(load):
    lines = ["warm, clever, kind", '"Great" they said', "good, review, thanks", "a;b"]
    assert load("a.csv", "\n".join(["text", *lines])) == [(line,) for line in lines]


def test_prose_is_not_taken_for_a_table_or_json(load):
    for lines in (["review, please", "yes, gladly"], ["text", "a,b"], ['["sic"] he wrote', "{x}"]):
        assert load("a.txt", "\n".join(lines)) == [(line,) for line in lines]


def test_utf16_without_a_mark_in_other_scripts(load):
    for lines in (["Привет", "мир"], ["你好世界", "再见"]):
        assert load("a.txt", "\n".join(lines).encode("utf-16-le")) == [(line,) for line in lines]


def test_squad_and_lists_of_words(load):
    paragraphs = [{"context": b, "qas": [{"question": a}, {"question": "Why?"}]} for a, b in PAIRS]
    squad = {"version": "v2.0", "data": [{"title": "t", "paragraphs": paragraphs}]}
    assert load("a.json", json.dumps(squad)) == [(q, b) for a, b in PAIRS for q in (a, "Why?")]
    assert load("a.jsonl", json_lines([{"tokens": ["In", "Köln"], "tags": [0, 1]}])) == [
        ("In Köln",)
    ]


def workbook():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return out.getvalue()


REFUSED = [
    ("a.csv", "text,review\na,b\n", 'both "text" (column 1) and "review"', "--text-column"),
    ("a.csv", "text,text\na,b\n", "(column 2)", "--text-column"),
    ("a.csv", "sentence1,label\na,1\n", 'among "sentence1", "label"', "--text-column"),
    ("a.csv", "good,1\nreview,0\n", "line 1 has no column", "no header"),
    ("a.csv", "hi,question\nwhy,question\n", "a header or a row of data", "no header"),
    ("a.csv", "blurb,kind\na,b\n\nc,question\nd,e\n", "line 1 has no column", "--text-column"),
    ("a.csv", "good\nbad\n", "may be a header or a text", ".txt"),
    ("a.txt", "good\t1\nbad\t0\n", "line 1 has no column", "--text-column"),
    ("a.csv", 'text,label\n"a\nb",1\nc,d,0\n', "line 4 has 3 fields", "quotation marks"),
    ("a.csv", "text,label,\na,1,\nc,d,0\n", "line 3 has 3 fields", "quotation marks"),
    ("a.csv", "text,label\na,1\nc,d,\n", "line 3 has 3 fields", "quotation marks"),
    ("a.tsv", "text\tlabel\ra\t1\rb\r", "line 3 has 1 field,", "what is missing"),
    ("a.tsv", "text\na\t1\n", "line 2 has a tab", "every column"),
    ("a.csv", 'text,label\na,1\n"b,0\nc,1\n', "line 3: a quotation mark opens", "double"),
    ("a.csv", 'text,label\n"b,0\n"c",1\n', "line 2: a quotation mark opens", "double"),
    ("a.csv", 'text,label\n"b" c,0\n', "line 2: more follows", "double"),
    ("a.tsv", 'text\tlabel\n"a\t1\nb"\t0\n', "line 2: a quotation mark may be", "JSON Lines"),
    ("a.csv", "text,label\na,1\n ,0\n", 'line 3 has no "text"', "remove the row"),
    ("a.csv", "premise,hypothesis\na,\n", 'line 2 has no "hypothesis"', "remove the row"),
    ("a.csv", "text,label\n", "holds no texts", ""),
    ("a.json", '[{"text": "a"}, {"text": null}]', 'row 2 has no "text"', "remove the row"),
    ("a.json", '[{"text": "a"}\n{"text": "b"}]', "',' is missing, at line 2", ""),
    ("a.json", '[{"text": "a"},\n{"text": "b"}', "cut short", ""),
    ("a.json", '[["a", "b"]]', "row 1 is a list", "--text-column 1,2"),
    ("a.json", '{"premise": ["a"], "hypothesis": []}', '1 of "premise" but 0', ""),
    ("a.json", json.dumps({"train": OBJECTS, "test": OBJECTS}), "2 lists", "file of its own"),
    ("a.jsonl", '{"text": "a"}\n{"text": "b}\n{"text": "c"}\n', "line 2 is not valid JSON", ""),
    ("a.jsonl", '{"query": "a"}\n{"query": "b", "passage": "c"}', 'line 2 has a "passage"', ""),
    ("a.txt", "fine\nПривет".encode("cp1251"), "line 2 has the byte 0xCF", "UTF-8"),
    ("a.csv", workbook(), "spreadsheet", "as CSV"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Excel", "as CSV"),
    ("a.txt", b"PAR1\x15\x04PAR1", "Parquet", "JSON Lines"),
]


@pytest.mark.parametrize(
    ("name", "content", "cause", "way_out"), REFUSED, ids=[r[2] for r in REFUSED]
)
def test_what_could_be_misread_is_refused(load, name, content, cause, way_out):
    message = load(name, content, status=1)
    assert cause in message
    assert way_out in message


def test_a_public_tsv_with_bare_quotation_marks(load, shared):
    content = (shared / "data/stsb.tsv").read_text(encoding="utf-8")
    rows = csv.reader(io.StringIO(content), delimiter="\t", quoting=csv.QUOTE_NONE)
    assert load("a.tsv", content) == [tuple(row[:2]) for row in rows][1:]


def test_columns_reach_verification(onnxpress, checkpoint, tmp_path):
    data = tmp_path / "a.csv"
    data.write_text("blurb,kind\nthe cat,a\na dog,b\n")
    options = ("--data", data, "--text-column", "blurb")
    graph = tmp_path / "out/onnx/model.onnx"
    for command in (
        ("convert", checkpoint(CLASSIFIER), "-p", "fp32", "-o", tmp_path / "out"),
        ("optimize", graph, "-o", tmp_path / "small.onnx"),
        ("compare", graph, graph),
    ):
        assert "on 2 samples" in onnxpress(*command, *options).stdout
