"""The tokenizers of the tiny checkpoints. Each function gives its files as {name: content}."""

import string

SPECIALS = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}
WORDS = """
    the an and or but of to in on at by for from with as is are was were be been has have had it
    he she they we you this that not no who what where when why how which there her his their
    film story good bad very old new long first day year time city river house town people work
    live open build play fun grip north small water bridge market school train
"""
ENDINGS = """
    ing ed er es ly ion al en an on in ar or re st th nt le it at ou ch ll se ce ve ri la ne de
"""
LETTERS = string.ascii_lowercase + string.digits

# Every ASCII word splits into pieces, so ordinary English never becomes [UNK].
WORDPIECES = [
    *SPECIALS.values(),
    *string.punctuation,
    *LETTERS,
    *WORDS.split(),
    *(f"##{piece}" for piece in [*LETTERS, *ENDINGS.split()]),
]
IDS = {piece: index for index, piece in enumerate(WORDPIECES)}


def wordpiece_settings(tokenizer_class, length):
    return {
        "tokenizer_class": tokenizer_class,
        "do_lower_case": True,
        "model_max_length": length,
        **SPECIALS,
    }


def bert_template(ids=IDS):
    def special(token, segment):
        return {"SpecialToken": {"id": token, "type_id": segment}}

    def text(name, segment):
        return {"Sequence": {"id": name, "type_id": segment}}

    single = [special("[CLS]", 0), text("A", 0), special("[SEP]", 0)]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": [*single, text("B", 1), special("[SEP]", 1)],
        "special_tokens": {
            token: {"id": token, "ids": [ids[token]], "tokens": [token]}
            for token in ("[CLS]", "[SEP]")
        },
    }


def bert_tokenizer_json(length, pad_id=0):
    ids = {**IDS, WORDPIECES[pad_id]: IDS["[PAD]"], "[PAD]": pad_id}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": ids[token], "content": token, **flags, "special": True}
            for token in sorted(SPECIALS.values(), key=ids.get)
        ],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": bert_template(ids),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": ids,
        },
    }
    return {
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": wordpiece_settings("BertTokenizer", length),
        "special_tokens_map.json": SPECIALS,
    }


def distilbert_vocab_txt(length):
    return {
        "vocab.txt": "".join(f"{piece}\n" for piece in WORDPIECES),
        "tokenizer_config.json": wordpiece_settings("DistilBertTokenizer", length),
    }
