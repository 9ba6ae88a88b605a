/* A model's pieces and their ids. Added tokens are kept apart. */
#pragma once

#include "base/buffer.h"
#include "tokenizer/trie.h"
#include "json/json.h"

/* Start from {0}, in the arena that it is read into. */
typedef struct vocabulary {
    trie ids;
    const char **pieces; /* by id; NULL in a gap */
    size_t size;         /* of `pieces` */
    size_t distinct;     /* less than `size` if there are gaps or repeats */
} vocabulary;

/* vocab.txt: a piece on each line, whose number is its id. */
bool vocabulary_read_lines(arena *memory, vocabulary *v, const char *path, error *err);

/* The size without the blank lines that an editor may have left at the end of vocab.txt. */
size_t vocabulary_filled_size(const vocabulary *v);

/* Gives up those lines' ids. */
void vocabulary_drop_blank_end(vocabulary *v);

/* An object from pieces to ids. */
bool vocabulary_read_object(arena *memory, vocabulary *v, json object, error *err);

/* Appends the object that vocabulary_read_object reads. */
void vocabulary_write_object(const vocabulary *v, buffer *out);
