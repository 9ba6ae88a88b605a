"""sentence-transformers with backend="onnx", and fastembed, beside the former on PyTorch."""

import numpy as np
import pytest
import torch
from agreement import (
    FP32,
    INT8,
    LONG,
    MINILM,
    PAIRS,
    QUERY,
    RERANKER,
    TEXTS,
    assert_near,
    assert_vectors_near,
)
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from fastembed.rerank.cross_encoder import TextCrossEncoder
from sentence_transformers import CrossEncoder, SentenceTransformer, SparseEncoder

import quirks
import tiny

SENTENCE_QUIRKS = [
    quirks.no_limit,
    quirks.length_left_from_training,
    quirks.no_settings,
    quirks.older_name,
    quirks.length_in_arguments,
    quirks.encoder_in_subfolder,
]


def on_onnx(kind, folder, file):
    options = {} if file == FP32 else {"model_kwargs": {"file_name": f"onnx/{file}"}}
    model = kind(folder, backend="onnx", **options)
    # Where it finds no graph, it exports one of its own.
    assert model[0].model.path.samefile(f"{folder}/onnx/{file}")
    return model


def on_fastembed(kind, folder, file, **description):
    name = f"{folder}/{file}/{description}"  # Each can be registered once.
    kind.add_custom_model(
        name, sources=ModelSource(hf="local/model"), model_file=f"onnx/{file}", **description
    )
    return kind(name, specific_model_path=folder)


def assert_same_embeddings(folders, **pooling):
    expected = SentenceTransformer(folders.source).encode(TEXTS)
    pooling = pooling or {
        "pooling": PoolingType.DISABLED,
        "normalization": False,
        "output_name": "sentence_embedding",
    }
    for file in (FP32, INT8):
        model = on_onnx(SentenceTransformer, folders.converted, file)
        assert_vectors_near(model.encode(TEXTS), expected, file)
        model = on_fastembed(
            TextEmbedding, folders.converted, file, dim=len(expected[0]), **pooling
        )
        assert_vectors_near(list(model.embed(TEXTS)), expected, file)


def assert_same_scores(folders):
    original = CrossEncoder(folders.source)
    scores = original.predict(PAIRS)
    logits = original.predict(PAIRS, activation_fn=torch.nn.Identity())  # fastembed gives these.
    for file in (FP32, INT8):
        assert_near(on_onnx(CrossEncoder, folders.converted, file).predict(PAIRS), scores, file)
        model = on_fastembed(TextCrossEncoder, folders.converted, file)
        assert_near(list(model.rerank(QUERY, TEXTS)), logits, file)


@pytest.mark.parametrize("model", [MINILM, *(n for n in tiny.CASES if n.startswith("sentence-"))])
def test_embeddings(folders, model):
    assert_same_embeddings(folders(model))


@pytest.mark.parametrize("model", [MINILM, "sentence-mean"])
def test_fastembeds_own_pooling(folders, model):
    assert_same_embeddings(folders(model), pooling=PoolingType.MEAN, normalization=True)


@pytest.mark.parametrize("quirk", SENTENCE_QUIRKS)
def test_embeddings_from_other_side_files(folders, tmp_path, quirk):
    quirk(source := tiny.write("sentence-mean", tmp_path / "source"))
    assert_same_embeddings(folders(source))


def test_the_long_text_shows_where_it_is_cut(hub_model):
    model = SentenceTransformer(hub_model(MINILM))
    assert len(model.tokenizer(LONG)["input_ids"]) > 512
    own = model.encode(LONG)
    model.max_seq_length = 512
    assert np.dot(own, model.encode(LONG)) < 0.99


@pytest.mark.parametrize("model", [RERANKER, "bert-regression"])
def test_reranking(folders, model):
    assert_same_scores(folders(model))


@pytest.mark.parametrize("quirk", SENTENCE_QUIRKS[:3])
def test_reranking_from_other_side_files(folders, tmp_path, quirk):
    quirk(source := tiny.write("bert-regression", tmp_path / "source"))
    assert_same_scores(folders(source))


def test_a_cross_encoder_as_sentence_transformers_saves_it(folders, checkpoint, tmp_path):
    source = str(checkpoint("bert-regression"))
    CrossEncoder(source, activation_fn=torch.nn.Tanh(), max_length=40).save(str(tmp_path))
    assert_same_scores(folders(tmp_path))


def test_a_sparse_encoder_as_sentence_transformers_saves_it(folders, checkpoint, tmp_path):
    original = SparseEncoder(str(checkpoint("bert-fill-mask")))
    original[1].pooling_strategy = "sum"
    original.save(str(tmp_path))
    expected = original.encode(TEXTS).to_dense()
    for file in (FP32, INT8):
        model = on_onnx(SparseEncoder, folders(tmp_path).converted, file)
        assert_vectors_near(model.encode(TEXTS).to_dense(), expected, file)
