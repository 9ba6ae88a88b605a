"""Ways in which real checkpoints' side files differ. Each function gives one to a tiny folder."""

import json

import tiny
import tiny_tokenizers
from tiny_families import ABSENT, present

SETTINGS, SENTENCE_SETTINGS = "tokenizer_config.json", "sentence_bert_config.json"
NO_LIMIT = int(1e30)  # As Transformers writes it.


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def edit(path, **changes):
    tiny.write_files(path.parent, {path.name: present({**read(path), **changes})})


def no_limit(folder):
    edit(folder / SETTINGS, model_max_length=NO_LIMIT)


def length_left_from_training(folder):
    edit(folder / SETTINGS, max_length=16)


def no_settings(folder):
    (folder / SETTINGS).unlink()
    (folder / "special_tokens_map.json").unlink(missing_ok=True)


def no_model_type(folder):
    """With a vocab.txt alone, as was usual before configs had a type."""
    edit(folder / "config.json", model_type=ABSENT)
    no_settings(folder)
    (folder / "tokenizer.json").unlink()
    vocabulary = tiny_tokenizers.distilbert_vocab_txt(tiny.POSITIONS)["vocab.txt"]
    tiny.write_files(folder, {"vocab.txt": vocabulary})


def older_name(folder):
    (folder / SENTENCE_SETTINGS).rename(folder / "sentence_roberta_config.json")


def length_in_arguments(folder):
    arguments = {"model_max_length": tiny.SENTENCE_LENGTH}
    edit(folder / SENTENCE_SETTINGS, max_seq_length=20, tokenizer_args=arguments)


def encoder_in_subfolder(folder):
    modules = read(folder / "modules.json")
    modules[0]["path"] = "0_Transformer"
    (folder / "modules.json").unlink()
    (folder / "0_Transformer").mkdir()
    for path in [path for path in folder.iterdir() if path.is_file()]:
        path.rename(folder / "0_Transformer" / path.name)
    tiny.write_files(folder, {"modules.json": modules})
