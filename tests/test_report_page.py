"""report.html, and the changed answers of report.json that it shows."""

import base64
import hashlib
import itertools
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
import tokenizers

import graphs
import tiny
from graphs import FP32, INT8

NAME = "bert-text-classification"
INT4 = "onnx/model_int4.onnx"
# Answers change most in a file that is neither calibrated nor repaired.
LENIENT = "--no-calibrate", "--min-agreement", "0", "--max-error", "1000"
MARKUP = "</title></style><script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;-->"
WORDS = "a good film the old bridge by river they have been to market unbelievably"

TAGS = (
    "html head meta title style body header main section h1 h2 p dl div dt dd ul ol li b bdi code"
    " small span wbr table thead tbody tr th td details summary figure figcaption"
    " svg g line text circle rect"
)
ATTRIBUTES = (
    "lang charset http-equiv content name id class scope colspan data-name open role aria-label"
    " viewbox x y x1 x2 y1 y2 cx cy r width height"
)


class Element:
    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, what):
        """By tag, "#id" or ".class"."""
        return [element for element in self.walk() if what in element.names()]

    def one(self, what):
        (found,) = self.all(what)
        return found

    def names(self):
        classes = self.attributes.get("class", "").split()
        return {self.tag, f"#{self.attributes.get('id')}", *(f".{name}" for name in classes)}

    def rows(self):
        rows = (row for body in self.all("tbody") for row in body.all("tr"))
        return [[cell.text for cell in row.children] for row in rows]


class Parser(HTMLParser):
    """Refuses bad nesting, and every tag and attribute that the page has no use for."""

    def __init__(self):
        super().__init__()
        self.open = [Element("")]

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        assert {name for name, _ in attrs} <= set(ATTRIBUTES.split())
        self.open[-1].children.append(element := Element(tag, attrs))
        if tag not in ("meta", "wbr"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def page(folder):
    parser = Parser()
    parser.feed((folder / "report.html").read_bytes().decode())
    (root,) = parser.open
    return root


def shown(text):
    """As the page spells what a browser must not obey."""
    hidden = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(hidden, lambda found: json.dumps(found[0])[1:-1].replace("\x7f", r"\u007f"), text)


def numbers(text):
    return [float(number) for number in re.findall(r"(?<![a-z\d])\d+(?:\.\d+)?", text)]


def softmax(logits):
    powers = np.exp(logits - logits.max())
    return powers / powers.sum()


def seeded_texts(count):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS.split(), rng.integers(2, 12))) for _ in range(count)]


class Trial:
    """An int4 conversion that is verified on `rows`, and what ONNX Runtime makes of each."""

    def __init__(self, onnxpress, source, folder, rows):
        data, self.out = folder / "rows.jsonl", folder / "out"
        data.write_text("\n".join(json.dumps({"text": a, "text_pair": b}) for a, b in rows))
        onnxpress(
            "convert",
            source,
            "-o",
            self.out,
            "-p",
            "fp32,int4",
            "--data",
            data,
            "--no-calibrate",
            *LENIENT,
        )
        self.checked = graphs.entries(self.out)[INT4]["verification"]
        self.tokenizer = tokenizers.Tokenizer.from_file(str(self.out / "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.rows, self.encodings = (
            rows,
            self.tokenizer.encode_batch([r if r[1] else r[0] for r in rows]),
        )

    def outputs(self, file):
        inputs = {
            name: np.array([getattr(encoding, field) for encoding in self.encodings])
            for name, field in [
                ("input_ids", "ids"),
                ("attention_mask", "attention_mask"),
                ("token_type_ids", "type_ids"),
            ]
        }
        return graphs.run(self.out / file, inputs)

    def samples(self):
        """For each row, shortest first: the row, its encoding, fp32's outputs and int4's."""
        both = [self.outputs(file) for file in (FP32, INT4)]
        lengths = [sum(encoding.attention_mask) for encoding in self.encodings]
        for i in np.argsort(lengths, kind="stable"):
            outputs = ({name: array[i] for name, array in side.items()} for side in both)
            yield self.rows[i], self.encodings[i], *outputs

    def check(self, word):
        """`word(row, encoding, own, other)` words an answer, or gives nothing if it is the same."""
        expected = [
            {"text": row[0], "text_pair": row[1], "fp32": said, "answer": word(row, tokens, b, a)}
            for row, tokens, a, b in self.samples()
            if (said := word(row, tokens, a, b))
        ]
        assert self.checked["changed_answer_count"] == len(expected) > 0
        listed = self.checked["changed_answers"]
        probability = re.compile(r"\((\d+\.\d)%\)")
        ours, theirs = json.dumps(listed), json.dumps(expected[:50])
        assert probability.sub("", ours) == probability.sub("", theirs)
        assert [float(p) for p in probability.findall(ours)] == pytest.approx(
            [float(p) for p in probability.findall(theirs)], abs=0.21
        )
        assert page(self.out).one("#answers").rows() == [
            [shown(c["text"] + (c["text_pair"] or "")), shown(c["fp32"]), shown(c["answer"])]
            for c in listed
        ]


def labels_of(source):
    return list(json.loads((source / "config.json").read_text())["id2label"].values())


def in_doubt(onnxpress, name, folder, rows, config=None):
    """Random weights give every text the same class. This moves the bias to where they part."""
    first = Trial(onnxpress, tiny.write(name, folder / "source"), folder, rows)

    def centre(tensors):
        tensors["classifier.bias"] -= first.outputs(FP32)["logits"].mean(0)

    return Trial(onnxpress, tiny.write(name, folder / "source", config, centre), folder, rows)


def test_changed_classes_are_listed_and_markup_stays_text(onnxpress, checkpoint, tmp_path):
    labels = [f"<b>{i}\u202e\"'&lt;\x1bשלום" for i in range(len(labels_of(checkpoint(NAME))))]
    rows = [
        (f"{text} <i>\u202e\0\n", "&" if i % 3 else None) for i, text in enumerate(seeded_texts(60))
    ]
    trial = in_doubt(onnxpress, NAME, tmp_path, rows, {"id2label": dict(enumerate(labels))})

    def word(row, encoding, own, other):
        best = own["logits"].argmax()
        if best == other["logits"].argmax():
            return None
        return f"{labels[best]} ({softmax(own['logits'])[best]:.1%})"

    trial.check(word)


def test_changed_labels_of_a_multi_label_head(onnxpress, checkpoint, tmp_path):
    name = "bert-multi-label"
    labels = labels_of(checkpoint(name))

    def word(row, encoding, own, other):
        return ", ".join(
            f"{'' if a > 0 else 'not '}{label} ({1 / (1 + np.exp(-a)):.1%})"
            for label, a, b in zip(labels, own["logits"], other["logits"], strict=True)
            if (a > 0) != (b > 0)
        )

    in_doubt(onnxpress, name, tmp_path, [(text, None) for text in seeded_texts(40)]).check(word)


def test_changed_tags_are_listed_up_to_a_cap(onnxpress, checkpoint, tmp_path):
    source = checkpoint("bert-token-classification")
    trial = Trial(onnxpress, source, tmp_path, [(text, None) for text in seeded_texts(200)])
    labels = labels_of(source)

    def word(row, encoding, own, other):
        changes = []
        for index, spelled in enumerate(row[0].split()):
            a, b = (side["logits"][encoding.word_to_tokens(index)[0]] for side in (own, other))
            if a.argmax() != b.argmax():
                changes.append(f"“{spelled}” {labels[a.argmax()]} ({softmax(a).max():.1%})")
        return ", ".join(changes[:5] + ["…"] * (len(changes) > 5))

    trial.check(word)
    count = trial.checked["changed_answer_count"]
    assert count > 50
    summary = page(trial.out).one("#answers").one("summary").text
    assert summary == f"int4: {count} of 200 answers changed; these are the 50 shortest"


def test_changed_spans(onnxpress, checkpoint, tmp_path):
    rows = [("the film", text) for text in seeded_texts(40)]

    def best(encoding, outputs):
        inside = [i for i, sequence in enumerate(encoding.sequence_ids) if sequence == 1]
        starts, ends = (
            dict(zip([0, *inside], softmax(outputs[name][[0, *inside]]), strict=True))
            for name in ("start_logits", "end_logits")
        )
        return max((starts[a] * ends[b], a, b) for a in inside for b in inside if 0 <= b - a < 15)

    def word(row, encoding, own, other):
        score, first, last = best(encoding, own)
        if (first, last) == best(encoding, other)[1:]:
            return None
        return f"“{row[1][encoding.offsets[first][0] : encoding.offsets[last][1]]}” ({score:.1%})"

    Trial(onnxpress, checkpoint("bert-question-answering"), tmp_path, rows).check(word)


def test_changed_tokens(onnxpress, tmp_path):
    def drown(tensors):
        """The same tokens win in fp32, but 4 bits no longer tell them apart."""
        tensors["cls.predictions.decoder.weight"][:, 0] += 30

    rows = [(f"[MASK] {text}", None) for text in seeded_texts(10)]
    source = tiny.write("bert-untied", tmp_path / "source", edit=drown)
    trial = Trial(onnxpress, source, tmp_path, rows)
    expected = []
    for row, _, *both in trial.samples():
        a, b = (side["logits"][1] for side in both)
        if b.argmax() not in np.argsort(a)[-5:]:
            expected.append([row[0], *(trial.tokenizer.id_to_token(x.argmax()) for x in (a, b))])
    wording = re.compile(r"“(.+)” \([\d.]+%\) for “\[MASK\]”")
    assert expected
    assert expected == [
        [change["text"], *(wording.fullmatch(change[key])[1] for key in ("fp32", "answer"))]
        for change in trial.checked["changed_answers"]
    ]


def test_embeddings_list_their_lowest_cosines(onnxpress, checkpoint, tmp_path):
    rows = [(text, None) for text in seeded_texts(20) if len(text) < 30]
    trial = Trial(onnxpress, checkpoint("sentence-mean"), tmp_path, rows)
    cosines = []
    for row, _, *both in trial.samples():
        a, b = (side["sentence_embedding"] for side in both)
        cosines.append((a @ b / np.linalg.norm(a) / np.linalg.norm(b), row[0]))
    lowest, listed = sorted(cosines)[:5], trial.checked["changed_answers"]
    assert len(cosines) > 5
    assert [change["text"] for change in listed] == [text for _, text in lowest]
    said = [float(change["answer"].removeprefix("cosine ")) for change in listed]
    assert said == pytest.approx([cosine for cosine, _ in lowest], abs=1e-4)
    assert page(trial.out).one("#answers").rows() == [[c["text"], c["answer"]] for c in listed]


def test_long_texts_are_cut_between_characters(onnxpress, checkpoint, tmp_path):
    texts = ["é語🎬" * 100, "é語🎬" * 100 + "!"]
    trial = Trial(onnxpress, checkpoint("sentence-mean"), tmp_path, [(t, None) for t in texts])
    assert {c["text"] for c in trial.checked["changed_answers"]} == {texts[0], texts[0] + "…"}


def test_changes_on_seeded_ids_have_no_text(onnxpress, tmp_path):
    source = tiny.write("bert-token-classification", tmp_path / "source")
    for path in source.iterdir():
        if path.name not in ("config.json", "model.safetensors"):
            path.unlink()
    onnxpress("convert", source, "-o", tmp_path / "out", "-p", "int4", *LENIENT)
    change = graphs.entries(tmp_path / "out")[INT4]["verification"]["changed_answers"][0]
    assert change["text"] is None
    assert re.match(r"positions? \d+ ", change["answer"])
    assert "random numbers" in page(tmp_path / "out").one("#evidence").text


@pytest.fixture(scope="module")
def verified(onnxpress, checkpoint, tmp_path_factory):
    """A folder with several files, of which the last conversion's was rejected."""
    out = tmp_path_factory.mktemp("verified")
    onnxpress("convert", checkpoint(NAME), "-o", out, "-p", "fp32,fp16,int8,int4", *LENIENT)
    onnxpress("convert", checkpoint(NAME), "-o", out, "-p", "int8", "--max-error", "0", status=3)
    return out


def test_the_table_has_the_reports_figures(verified):
    entries, root = graphs.entries(verified), page(verified)
    assert root.one("h1").text == graphs.report(verified)["source"]["name"]
    assert root.one("#summary").text == "4 of 5 files passed verification. 1 was rejected."
    for body in root.one("#files").all("tbody"):
        name, size, same, error, time, status = (c.text for c in body.all("tr")[0].children)
        entry = entries.pop(name.split()[1])
        checked = entry["verification"]
        assert status == entry["status"]
        assert size.startswith(f"{entry['bytes'] / 1000:.1f} kB")
        assert numbers(time)[0] == pytest.approx(checked["milliseconds_per_text"], abs=0.051)
        assert [row.text for row in body.all(".reason")] == (
            [f"Rejected: {entry['reason']}"] if entry["reason"] else []
        )
        if entry["path"] != FP32:
            samples = checked["samples"]
            assert same == f"{samples - checked['changed_answer_count']} of {samples}"
            expected = [checked["error_percent"], checked["max_error_percent"]]
            assert numbers(error) == pytest.approx(expected, rel=0.05)
    assert not entries
    evidence = root.one("#evidence").text
    assert f"run on {checked['samples']} built-in samples" in evidence
    assert "not compared with the original model in PyTorch" in evidence


def read_axis(plot, ticks, coordinate, position):
    first, *_, last = plot.all(ticks)
    start, end = float(first[coordinate]), float(last[coordinate])
    return (float(position) - start) / (end - start), float(last.text)


@pytest.mark.parametrize(
    ("name", "key"), [("#error-plot", "error_percent"), ("#time-plot", "milliseconds_per_text")]
)
def test_points_lie_where_the_axes_say(verified, name, key):
    plot = page(verified).one(name)
    points = {point.one("text").text: point.one("circle") for point in plot.all("g")}
    for entry in graphs.report(verified)["files"]:
        dot = points.pop(entry["precision"] + " rejected" * (entry["status"] == "rejected"))
        share, end = read_axis(plot, ".across", "x", dot["cx"])
        assert share == pytest.approx(entry["bytes"] / 1000 / end, abs=0.005)
        share, end = read_axis(plot, ".up", "y", dot["cy"])
        assert share == pytest.approx((entry["verification"][key] or 0) / end, abs=0.005)
    assert not points


def test_the_policy_admits_only_the_style_sheet(verified):
    root = page(verified)
    sheet = root.one("style").text
    digest = base64.b64encode(hashlib.sha256(sheet.encode()).digest()).decode()
    (policy,) = (meta["content"] for meta in root.all("meta") if "http-equiv" in meta.attributes)
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not re.search(r"url\(|@import", sheet)


def test_a_quick_page_says_that_nothing_was_verified(converted):
    root = page(converted(NAME))
    assert root.one("#summary").text.startswith("Nothing was verified.")
    assert [row[-1] for row in root.one("#files").rows()] == ["not verified"] * 2
    assert not root.all("#plots") + root.all("#answers")


@pytest.fixture
def page_of(onnxpress, checkpoint, verified, tmp_path):
    """The page of a folder whose report has an earlier entry for each of `edits`: int8's, with
    those keys replaced. A key with the value ... is removed."""

    def make(*edits):
        report, entry = graphs.report(verified), graphs.entries(verified)[INT8]
        report["files"] = []
        for i, edit in enumerate(edits):
            edited = {**entry, "path": f"{i}.onnx", **edit}
            report["files"].append({k: v for k, v in edited.items() if v is not ...})
            (tmp_path / edited["path"]).touch()
        (tmp_path / "report.json").write_text(json.dumps(report))
        onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "--quick", "-p", "fp32")
        return page(tmp_path)

    make.checked = graphs.entries(verified)[INT8]["verification"]
    return make


@pytest.mark.parametrize("bytes_and_error", [(1, 0), (50_000, 2), (10**7, 50)])
def test_labels_of_points_in_one_place_do_not_collide(page_of, bytes_and_error):
    size, error = bytes_and_error
    checked = {**page_of.checked, "error_percent": error}
    edits = (
        {"bytes": size, "verification": checked, "status": "rejected" if i % 2 else "verified"}
        for i in range(10)
    )
    plot = page_of(*edits).one("#error-plot")
    labels = [(float(t["x"]), float(t["y"]), 7.2 * len(t.text), 14) for t in plot.all(".label")]
    dots = [(float(dot["cx"]), float(dot["cy"]), 10, 10) for dot in plot.all("circle")]
    assert len(labels) == 11
    for a, b in [*itertools.combinations(labels, 2), *itertools.product(labels, dots)]:
        assert 2 * abs(a[0] - b[0]) >= a[2] + b[2] or 2 * abs(a[1] - b[1]) >= a[3] + b[3]
    *_, width, height = numbers(plot.one("svg")["viewbox"])
    assert all(
        w / 2 <= x <= width - w / 2 and h / 2 <= y <= height - h / 2 for x, y, w, h in labels
    )


@pytest.mark.parametrize("count", [1, 25, 200])
def test_each_layer_has_a_bar_and_the_worst_are_named(page_of, count):
    errors, damages = np.random.default_rng(count).uniform(1, 9, (2, count))
    layers = [
        {"module": f"layer.{i}", "form": "int8", "error_percent": e, "damage_percent": d}
        for i, (e, d) in enumerate(zip(errors, damages, strict=True))
    ]
    checked = {**page_of.checked, "error_before_repair_percent": 61, "error_percent": 2.5}
    calibration = {"data": "mine.txt", "samples": 6, "synthetic": False, "method": "percentile"}
    repair = {"raised": {"layer.0": "int16"}, "verification": checked, "calibration": calibration}
    root = page_of({"layers": layers, **repair})
    for chart, figures in zip(root.all(".chart"), (errors, damages), strict=True):
        zero, *_, top = chart.all(".up")
        per_pixel = numbers(top.text)[0] / (float(zero["y"]) - float(top["y"]))
        heights = [float(bar["height"]) * per_pixel for bar in chart.all("rect")]
        assert heights == pytest.approx(figures, abs=0.02)
        worst = [f"layer.{i} {figures[i]:.1f}%" for i in np.argsort(-figures)[:3]]
        assert [item.text for item in chart.all("li")] == worst
        assert [bar for bar in chart.all(".raised") if bar.tag == "rect"] == chart.all("rect")[:1]
    assert root.one("#layers").rows() == [
        [f"layer.{i}", "int8", f"{errors[i]:.1f}%", f"{damages[i]:.1f}%"] for i in range(count)
    ]
    assert root.one("#raised").rows() == [["layer.0", "int16"]]
    assert "from 61.0% to 2.5%" in root.one("#raised").text
    assert "calibrated on 6 samples (mine.txt); method: percentile" in root.one("#evidence").text


def test_what_auto_measured_and_raised_reaches_the_page(onnxpress, checkpoint, tmp_path):
    onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "-p", "auto", "--max-error", "5")
    (entry,), root = graphs.report(tmp_path)["files"], page(tmp_path)
    checked = entry["verification"]
    assert root.one("#raised").rows() == [list(item) for item in entry["raised"].items()]
    for row, layer in zip(root.one("#layers").rows(), entry["layers"], strict=True):
        assert row[:2] == [layer["module"], layer["form"]]
        figures = [layer[key] for key in ("error_percent", "damage_percent")]
        expected = [figure for figure in figures if figure is not None]
        assert numbers(" ".join(row[2:])) == pytest.approx(expected, rel=0.05, abs=1e-6)
    assert f"calibrated on {entry['calibration']['samples']} " in root.one("#evidence").text
    changed = checked["samples"] * (1 - checked["agreement_percent"] / 100)
    assert checked["changed_answer_count"] == round(changed)


def full_entry(text, number):
    """One with every key that the page reads."""
    run = {"data": text, "samples": number, "synthetic": number, "method": text}
    figures = "shortest longest threads changed_answer_count milliseconds_per_text"
    percents = "agreement error max_error error_before_repair"
    key = text if isinstance(text, str) else "key"
    return {
        **dict.fromkeys(("precision", "status", "reason"), text),
        "raised": {key: text},
        "kept_in_float": {key: text},
        "bytes": number,
        "calibration": run,
        "layers": [{"module": text, "form": text, "error_percent": number}, number],
        "verification": {
            **run,
            **dict.fromkeys(figures.split(), number),
            **{f"{name}_percent": number for name in percents.split()},
            "onnxruntime": text,
            "changed_answers": [dict.fromkeys(("text", "text_pair", "fp32", "answer"), text), text],
        },
    }


def test_every_string_of_a_report_stays_text(page_of, tmp_path):
    text = f"{MARKUP}\u202e\u2067\x1b\x85\n%s%n עברית"
    root = page_of({**full_entry(text, 3), "path": "<b>\u202e.onnx"})
    for section in ("#files", "#evidence", "#plots", "#layers", "#raised", "#kept", "#answers"):
        assert shown(text) in root.one(section).text
    assert root.one("#answers").all("td")[2]["data-name"] == shown(text)
    source = (tmp_path / "report.html").read_text(encoding="utf-8").replace("\n", "")
    assert shown(source) == source


def test_the_name_of_the_source_and_the_notes_stay_text(onnxpress, tmp_path):
    source = tiny.write(NAME, tmp_path / MARKUP.replace("/", ""), {"auto_map": {}})
    onnxpress("convert", source, "-o", tmp_path / "out", "--quick")
    root, notes = page(tmp_path / "out"), graphs.report(tmp_path / "out")["notes"]
    assert root.one("h1").text == str(source)
    assert [item.text for item in root.one("#notes").all("li")] == notes
    assert source.name in notes[0]


def test_older_and_edited_entries_still_give_a_page(page_of):
    odd = [(7, "7"), (None, None), ([], {}), ("", -1), ("x", 0), ("x", 1e308), ("x", 1e-320)]
    keys = full_entry("", 0)
    older = {k: v for k, v in page_of.checked.items() if not k.startswith("changed")}
    root = page_of(
        {"verification": older, "layers": ..., "raised": ..., "calibration": ...},
        *(dict.fromkeys(keys, value) for value in (..., 7, "x", [], {})),
        *(full_entry(text, number) for text, number in odd),
    )
    assert len(root.one("#files").all("tbody")) == 7 + len(odd)
    assert not any("nan" in value for e in root.walk() for value in e.attributes.values() if value)


@pytest.mark.parametrize("theirs", ["page", "edited", "folder"])
def test_another_report_html_is_left_alone(onnxpress, checkpoint, converted, tmp_path, theirs):
    path = tmp_path / ("report.html/mine" if theirs == "folder" else "report.html")
    ours = (converted(NAME) / "report.html").read_bytes()
    content = ours.replace(b"<h1>", b"<h1>My ") if theirs == "edited" else b"<p>mine"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    result = onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "--quick")
    assert "report.html is left as it is" in result.stderr
    assert path.read_bytes() == content
    assert (tmp_path / INT8).is_file()


def test_our_page_is_replaced_even_without_the_report(onnxpress, checkpoint, verified, tmp_path):
    (tmp_path / "report.html").write_bytes((verified / "report.html").read_bytes())
    assert onnxpress("convert", checkpoint(NAME), "-o", tmp_path, "--quick").stderr == ""
    assert len(page(tmp_path).one("#files").rows()) == 2
