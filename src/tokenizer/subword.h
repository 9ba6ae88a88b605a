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
    /* Adds a word's tokens. */
    bool (*cut)(const subword_model *model, letters word, token_sequence *out);
    /* Appends the members that `read` reads. */
    void (*write)(const subword_model *model, buffer *out);
} subword_kind;

bool subword_read(arena *memory, subword_model *model, json stage, error *err);

/* Appends the object that subword_read reads. It is written directly: a JSON tree of a large
 * vocabulary takes ten times the memory of its text. */
void subword_write(const subword_model *model, buffer *out);

/* For the kinds: appends a member and a comma, unless `text` is NULL. */
void subword_write_text(buffer *out, const char *key, const char *text);

bool bpe_read(arena *memory, subword_model *model, json stage, error *err);
bool bpe_cut(const subword_model *model, letters word, token_sequence *out);
void bpe_write(const subword_model *model, buffer *out);

bool unigram_read(arena *memory, subword_model *model, json stage, error *err);
bool unigram_cut(const subword_model *model, letters word, token_sequence *out);
void unigram_write(const subword_model *model, buffer *out);

bool wordpiece_read(arena *memory, subword_model *model, json stage, error *err);
bool wordpiece_cut(const subword_model *model, letters word, token_sequence *out);
void wordpiece_write(const subword_model *model, buffer *out);
