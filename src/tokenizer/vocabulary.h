/* A model's pieces and their ids. Added tokens are kept apart. */
#pragma once

#include "base/buffer.h"
#include "tokenizer/trie.h"
#include "json/json.h"

/* Start from {0}, in the arena that it is read into. */
typedef struct vocabulary {
    trie ids;
    const char **pieces; /* by id; NULL in a gap */
    double *scores;      /* by id; Unigram's alone */
    size_t size;         /* of `pieces` */
    size_t distinct;     /* less than `size` if an object has gaps or a file repeats a line */
    bool shares_ids;     /* two pieces have one id, so `pieces` lacks one of them */
} vocabulary;

/* A text file in UTF-8, whatever it was saved in. An empty one is an error. */
char *vocabulary_load_text(arena *memory, const char *path, error *err);

/* vocab.txt: a piece on each line, whose number is its id. */
bool vocabulary_read_lines(arena *memory, vocabulary *v, const char *path, error *err);

/* The size without the blank lines that an editor may have left at the end of vocab.txt. */
size_t vocabulary_filled_size(const vocabulary *v);

/* Gives up those lines' ids. */
void vocabulary_drop_blank_end(vocabulary *v);

/* An object from pieces to ids. */
bool vocabulary_read_object(arena *memory, vocabulary *v, json object, error *err);

/* Makes room for `count` calls of vocabulary_add_scored. */
bool vocabulary_reserve_scored(arena *memory, vocabulary *v, size_t count, error *err);

/* Gives the next id to `piece`, which is not copied. NULL stands for a lack of memory. */
bool vocabulary_add_scored(arena *memory, vocabulary *v, const char *piece, double score,
                           error *err);
/* Refuses one that is too long. */
bool vocabulary_check_piece(const char *piece, error *err);

/* The id of a piece such as <0x0A>; -1 if there is none. */
int32_t vocabulary_byte_id(const vocabulary *v, uint8_t byte);

/* Appends text as it stands inside a JSON string. */
void vocabulary_write_escaped(const char *text, buffer *out);

/* Appends the object that vocabulary_read_object reads. */
void vocabulary_write_object(const vocabulary *v, buffer *out);
