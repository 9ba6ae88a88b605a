"""BPE against the `tokenizers` package."""

import json
import random

import pytest
from tokenizers import AddedToken, Tokenizer, models, processors, trainers
from tokenizers import pre_tokenizers as pre

import tokenizer_checks as checks
from tokenizer_checks import (
    SPECIALS,
    lines,
    random_rows,
    random_texts,
)

compare, folder, tokenize, saved = checks.compare, checks.folder, checks.tokenize, checks.saved


ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
SNIPPETS = ("'s", "'ll", "'r", "'", "\n", "aaaa", "<mask>", "</s>", "[MASK]", "<|endoftext|>")


def trained(pre_tokenizer, **options):
    """The vocabulary and the merges that seeded text gives."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizer
    trainer = trainers.BpeTrainer(vocab_size=900, show_progress=False, **options)
    texts = random_texts(600, "training", SNIPPETS)
    learner.train_from_iterator([text.replace("\0", "") for text in texts], trainer)
    model = json.loads(learner.to_str())["model"]
    return model["vocab"], [tuple(pair) for pair in model["merges"]]


@pytest.fixture(scope="module")
def learned():
    specials = [*ROBERTA_SPECIALS, *SPECIALS, "<mask>", "<|endoftext|>"]
    return trained(
        pre.ByteLevel(), special_tokens=specials, initial_alphabet=pre.ByteLevel.alphabet()
    )


def byte_level(learned, prefix_space=False):
    reference = Tokenizer(models.BPE(*learned))
    reference.pre_tokenizer = pre.ByteLevel(add_prefix_space=prefix_space)
    return reference


def roberta(learned, add_prefix_space=False, trim_offsets=True):
    reference = byte_level(learned, add_prefix_space)
    reference.add_special_tokens([*ROBERTA_SPECIALS, AddedToken("<mask>", lstrip=True)])
    reference.post_processor = processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), trim_offsets, add_prefix_space
    )
    return reference


def own_files(learned):
    vocab, merges = learned
    return {"vocab.json": vocab, "merges.txt": lines(["#version: 0.2", *map(" ".join, merges)])}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"unk_token": "<unk>"},
        {"unk_token": "<unk>", "fuse_unk": True},
        {"unk_token": "<unk>", "byte_fallback": True},
        {"unk_token": "<unk>", "ignore_merges": True},
        {"unk_token": "<unk>", "continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"},
    ],
    ids="-".join,
)
def test_options(compare, folder, options):
    affixes = {key: value for key, value in options.items() if key.endswith("fix")}
    extra = ["<unk>", "!?a", *(f"<0x{byte:02X}>" for byte in range(256))]
    learned = trained(pre.WhitespaceSplit(), special_tokens=extra, limit_alphabet=200, **affixes)
    reference = Tokenizer(models.BPE(*learned, **options))
    reference.pre_tokenizer = pre.WhitespaceSplit()
    rows = [*random_rows(1000, 0, SNIPPETS), ("!?a",)]
    if not options:  # Dropping a letter moves offsets into others, where the package has none.
        rows = [(f"{word}{chr(0x10FFF0)}",) for word in ("the", "film", "aaaa")]
    compare(folder({"tokenizer.json": reference}), reference, rows)


def test_merges_as_strings(compare, folder, learned):
    description = json.loads(roberta(learned).to_str())
    description["model"]["merges"] = [" ".join(pair) for pair in learned[1]]
    compare(
        folder({"tokenizer.json": description}), roberta(learned), random_rows(300, 0, SNIPPETS)
    )


def test_long_words(compare, folder, learned):
    rng = random.Random(0)
    rows = [("a" * 100_001,), ("".join(rng.choices(["the", "film", "a", "é"], k=30_000)),)]
    compare(folder({"tokenizer.json": roberta(learned)}), roberta(learned), rows)


@pytest.mark.parametrize("source", ["tokenizer.json", "vocab.json"])
@pytest.mark.parametrize("settings", [{}, {"add_prefix_space": True}, {"trim_offsets": False}])
def test_roberta_settings_override_the_stages(compare, folder, learned, source, settings):
    stored = {"tokenizer.json": roberta(learned, add_prefix_space=not settings)}
    files = stored if source == "tokenizer.json" else own_files(learned)
    files |= {"tokenizer_config.json": settings, "config.json": {"model_type": "roberta"}}
    compare(folder(files), roberta(learned, **settings), random_rows(500, 0, SNIPPETS))


@pytest.mark.parametrize("model_type", [None, "bert", "xlm-roberta"])
@pytest.mark.parametrize("source", ["tokenizer.json", "vocab.json"])
def test_the_files_decide_before_the_model_type(compare, folder, learned, source, model_type):
    files = {source: roberta(learned)} if source == "tokenizer.json" else own_files(learned)
    model = folder(files | {"config.json": {"model_type": model_type}})
    compare(model, roberta(learned), random_rows(200, 0, SNIPPETS))


def test_merges_txt_as_editors_save_it(compare, folder, learned):
    files = own_files(learned)
    rules = files["merges.txt"].split("\n")[:-1]
    files["merges.txt"] = " \r\n".join([*rules[1:], "", rules[1]]).encode("utf-8-sig")
    compare(folder(files), roberta(learned), random_rows(300, 0, SNIPPETS))


@pytest.mark.parametrize("add_bos_token", [False, True])
def test_gpt2(compare, folder, learned, add_bos_token):
    end = "<|endoftext|>"
    reference = byte_level(learned)
    reference.add_special_tokens([end])
    if add_bos_token:
        reference.post_processor = processors.TemplateProcessing(
            f"{end} $A", f"{end} $A $B:1", [(end, learned[0][end])]
        )
    settings = {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": add_bos_token}
    model = folder(own_files(learned) | {"tokenizer_config.json": settings})
    compare(model, reference, random_rows(300, 0, SNIPPETS))


def test_deberta_v1(compare, folder, learned):
    reference = byte_level(learned)
    reference.add_special_tokens([*SPECIALS[:4], AddedToken("[MASK]", lstrip=True)])
    reference.post_processor = processors.BertProcessing(
        *((s, learned[0][s]) for s in ("[SEP]", "[CLS]"))
    )
    model = folder(own_files(learned) | {"config.json": {"model_type": "deberta"}})
    compare(model, reference, random_rows(300, 0, SNIPPETS))


def test_convert_writes_a_tokenizer_json(compare, folder, saved, learned):
    settings = {"tokenizer_class": "RobertaTokenizer", "add_prefix_space": True}
    model = folder(own_files(learned) | {"tokenizer_config.json": settings})
    path = saved(model)
    written = Tokenizer.from_file(str(path))
    assert written.get_vocab() == learned[0]
    assert written.decode(written.encode("a café 一").ids) == " a café 一"
    rows = random_rows(300, 0, SNIPPETS)
    compare(model, written, rows)
    compare(path.parent, roberta(learned, add_prefix_space=True), rows)
