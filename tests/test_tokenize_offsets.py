"""Offsets stay in range and in order, whatever stages a tokenizer combines.

The other test_tokenize*.py files compare each stage by itself with the package."""

import itertools
import random

import pytest
from tokenizers import AddedToken, Tokenizer, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import test_tokenize as stages
import test_tokenize_unigram as spm
import tokenizer_checks as checks
from tokenizer_checks import SPECIALS, WORDS, random_rows

folder, tokenize = checks.folder, checks.tokenize

PIECES = [*SPECIALS, *WORDS, *"aeé-Ġ▁ ", "aa", "##a", *(f"<0x{byte:02X}>" for byte in range(0xE0))]
IDS = {piece: index for index, piece in enumerate(PIECES)}
MODELS = {
    "wordpiece": lambda: models.WordPiece(IDS, unk_token="[UNK]"),
    "bpe": lambda: models.BPE(IDS, [("a", "a"), ("Ġ", "a")], unk_token="[UNK]", byte_fallback=True),
    "bpe-dropping": lambda: models.BPE(IDS, [("a", "a")]),
    "unigram": lambda: models.Unigram(spm.scored(PIECES), 1, True),
}
NORMALIZERS = [*filter(None, stages.NORMALIZERS.values()), spm.PRECOMPILED]
PRE_TOKENIZERS = list(filter(None, stages.PRE_TOKENIZERS.values()))


def random_tokenizer(rng, kind, trims):
    tokenizer = Tokenizer(MODELS[kind]())
    tokenizer.normalizer = norm.Sequence(rng.choices(NORMALIZERS, k=rng.randrange(4)))
    tokenizer.pre_tokenizer = pre.Sequence(rng.choices(PRE_TOKENIZERS, k=rng.randrange(3)))
    tokenizer.post_processor = stages.POST_PROCESSORS["roberta" if trims else "roberta-untrimmed"]
    for word in ("[MASK]", "film"):
        flags = {flag: rng.random() < 0.5 for flag in ("lstrip", "rstrip", "normalized")}
        tokenizer.add_tokens([AddedToken(word, **flags)])
    return tokenizer


@pytest.mark.parametrize("kind", MODELS)
def test_offsets_are_in_range_and_in_order(folder, tokenize, kind):
    rng = random.Random(kind)
    rows = [row for row in random_rows(150, kind, spm.SNIPPETS) if len(row) == 1]
    for trims in [False] * 6 + [True] * 2:
        model = folder({"tokenizer.json": random_tokenizer(rng, kind, trims)})
        results = tokenize(model, rows, *rng.choice([(), ("--max-length", 9)]))
        assert sum(len(result["offsets"]) - 2 for result in results) > 0
        for (text,), result in zip(rows, results):
            spans = result["offsets"][1:-1]
            assert all(0 <= start <= end <= len(text) for start, end in spans), ascii(text)
            # Trimming can move a token past the next one that stands for the same character.
            for before, after in [] if trims else itertools.pairwise(spans):
                assert before[0] <= after[0] and before[1] <= after[1], ascii(text)
