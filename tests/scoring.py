"""Metrics and predictions for test_eval.py, worked out with NumPy, ONNX Runtime and tokenizers."""

import collections
import random
import re
import string

import numpy as np
import tokenizers

import graphs
from tiny_tokenizers import WORDS


def sentences(count, seed=0, longest=14):
    """Seeded strings of words, some of which split into several tokens."""
    rng = random.Random(seed)
    words = [*WORDS.split(), "zebras", "quickly", "don't", "U.S."]
    return [" ".join(rng.choices(words, k=rng.randint(2, longest))) for _ in range(count)]


def predictions(folder, inputs, file=graphs.FP32, **options):
    """(encoding, {name: output}) for each text, or tuple of two, run alone."""
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    model = graphs.session(folder / file)
    for item in inputs:
        encoding = tokenizer.encode(*(item if isinstance(item, tuple) else (item,)), **options)
        feed = {
            "input_ids": np.array([encoding.ids]),
            "attention_mask": np.array([encoding.attention_mask]),
            "token_type_ids": np.array([encoding.type_ids]),
        }
        yield encoding, {name: array[0] for name, array in graphs.run(model, feed).items()}


def logits(folder, inputs, file=graphs.FP32):
    return np.array([outputs["logits"] for _, outputs in predictions(folder, inputs, file)])


def f1(guess, truth):
    """Of two arrays of booleans."""
    return 200 * (guess & truth).sum() / (guess.sum() + truth.sum())


def macro_f1(guess, truth):
    return np.mean([f1(guess == label, truth == label) for label in np.union1d(guess, truth)])


def spearman(a, b):
    def ranks(x):
        x = np.asarray(x)
        return (x[:, None] > x).sum(1) + (x[:, None] == x).sum(1) / 2

    return 100 * np.corrcoef(ranks(a), ranks(b))[0, 1]


def entities(tags):
    """{(first, past the last, type)} for tags in BIO."""
    found = []
    for i, tag in enumerate(tags):
        if tag.startswith("I-") and found and found[-1][1:] == (i, tag[2:]):
            found[-1] = (found[-1][0], i + 1, tag[2:])
        elif tag != "O":
            found.append((i, i + 1, tag[2:]))
    return set(found)


def entity_f1(guesses, truths):
    pairs = [(entities(guess), entities(truth)) for guess, truth in zip(guesses, truths)]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def squad_words(text):
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(?:an?|the)\b", " ", bare).split()


def squad(guess, answers):
    """(exact match, F1) for one question."""
    ours, truths = squad_words(guess), [words for a in answers if (words := squad_words(a))]
    if not truths:
        return (not ours,) * 2
    counts = collections.Counter(ours)
    shares = [(counts & collections.Counter(t)).total() / (len(ours) + len(t)) for t in truths]
    return ours in truths, 2 * max(shares)
