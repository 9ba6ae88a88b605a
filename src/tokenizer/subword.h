/* What tokenizer.json calls the model: the stage that cuts a word into pieces. */
#pragma once

#include "tokenizer/sequence.h"
#include "tokenizer/vocabulary.h"

typedef struct subword_model {
    const struct subword_kind *kind;
    vocabulary vocabulary;
    const void *state; /* the kind's own */
} subword_model;

typedef struct subword_kind {
    const char *name;
    /* Reads the vocabulary too, unless another file has supplied it. */
    bool (*read)(arena *memory, subword_model *model, json stage, error *err);
    /* Adds a word's tokens. False when memory runs out. */
    bool (*cut)(const subword_model *model, letters word, token_sequence *out);
    /* Appends what `read` reads. */
    bool (*write)(const subword_model *model, arena *scratch, buffer *out, error *err);
} subword_kind;

bool subword_read(arena *memory, subword_model *model, json stage, error *err);

bool wordpiece_read(arena *memory, subword_model *model, json stage, error *err);
bool wordpiece_cut(const subword_model *model, letters word, token_sequence *out);
bool wordpiece_write(const subword_model *model, arena *scratch, buffer *out, error *err);
