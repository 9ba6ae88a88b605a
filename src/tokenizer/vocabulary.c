#include "tokenizer/vocabulary.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "tokenizer/limits.h"
#include "json/text_file.h"

bool vocabulary_check_piece(const char *piece, error *err)
{
    return strnlen(piece, LONGEST_PIECE + 1) <= LONGEST_PIECE ||
           fail(err, ERROR_UNSUPPORTED,
                "the tokenizer has a piece longer than the limit of %d bytes: \"%.20s...\"",
                LONGEST_PIECE, piece);
}

static bool index_piece(arena *memory, vocabulary *v, const char *piece, size_t id, error *err)
{
    v->pieces[id] = piece;
    return vocabulary_check_piece(piece, err) &&
           (trie_put(memory, &v->ids, piece, (int32_t)id) || fail_memory(err));
}

/* Of two equal pieces the later one wins, as in a Python dict. */
static bool add_piece(arena *memory, vocabulary *v, const char *piece, size_t id, error *err)
{
    v->distinct += trie_get(&v->ids, piece) < 0;
    v->shares_ids |= v->pieces[id] != NULL;
    return index_piece(memory, v, piece, id, err);
}

/* Lines end as in Python's text files: with LF, CR LF or CR. */
static size_t line_length(const char *line, size_t *with_ending)
{
    size_t length = strcspn(line, "\r\n");
    *with_ending = length + (line[length] == '\r');
    *with_ending += line[*with_ending] == '\n';
    return length;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (size_t step = 0; *text; text += step, count++)
        line_length(text, &step);
    return count;
}

char *vocabulary_load_text(arena *memory, const char *path, error *err)
{
    arena scratch = {0};
    size_t size = 0;
    const char *text = text_file_load(&scratch, path, &size, err);
    char *kept = NULL;
    if (text && size == 0)
        error_set(err, ERROR_INPUT, "%s is empty", path);
    else if (text && memchr(text, '\0', size))
        error_set(err, ERROR_INPUT, "%s is not text: it holds a NUL\nSave it as UTF-8.", path);
    else if (text && count_lines(text) > MOST_PIECES)
        error_set(err, ERROR_UNSUPPORTED, "%s has more than the limit of %d lines", path,
                  MOST_PIECES);
    else if (text)
        kept = arena_strndup(memory, text, size);
    arena_free(&scratch);
    return kept ? kept : no_memory(err);
}

bool vocabulary_read_lines(arena *memory, vocabulary *v, const char *path, error *err)
{
    char *text = vocabulary_load_text(memory, path, err);
    if (!text)
        return false;
    v->size = count_lines(text);
    v->pieces = arena_new(memory, const char *, v->size);
    if (!v->pieces)
        return fail_memory(err);

    /* A blank line is a piece that no text matches, and takes an id like any other. */
    size_t blanks = 0;
    for (size_t id = 0, step = 0; id < v->size; id++, text += step) {
        text[line_length(text, &step)] = '\0';
        if (*text == '\0' && blanks++ > 0)
            continue;
        if (!add_piece(memory, v, text, id, err))
            return false;
    }
    return true;
}

size_t vocabulary_filled_size(const vocabulary *v)
{
    size_t size = v->size;
    for (; size > 0; size--) {
        const char *piece = v->pieces[size - 1];
        if (piece && piece[strspn(piece, " \t")] != '\0')
            break;
    }
    return size;
}

/* Whether `id` has a piece, and no later line has taken that over. */
static bool holds(const vocabulary *v, size_t id)
{
    const char *piece = v->pieces[id];
    return piece && (*piece == '\0' || trie_get(&v->ids, piece) == (int32_t)id);
}

void vocabulary_drop_blank_end(vocabulary *v)
{
    for (size_t filled = vocabulary_filled_size(v); v->size > filled; v->size--)
        v->distinct -= holds(v, v->size - 1);
}

bool vocabulary_read_object(arena *memory, vocabulary *v, json object, error *err)
{
    for (json_member m = json_first(object); m.key && !failed(err); m = json_next(m)) {
        int64_t id = json_as_int(m.value, -1);
        if (id < 0 || id >= MOST_PIECES)
            json_complain(object, ERROR_INPUT, "gives \"%s\" no id from 0 to below the limit of %d",
                          m.key, MOST_PIECES);
        else
            v->size = max_size(v->size, (size_t)id + 1);
    }
    if (failed(err))
        return false;
    v->pieces = arena_new(memory, const char *, v->size);
    if (!v->pieces)
        return fail_memory(err);
    for (json_member m = json_first(object); m.key; m = json_next(m)) {
        const char *piece = arena_strdup(memory, m.key);
        if (!piece || !add_piece(memory, v, piece, (size_t)json_as_int(m.value, 0), err))
            return fail_memory(err);
    }
    return true;
}

bool vocabulary_reserve_scored(arena *memory, vocabulary *v, size_t count, error *err)
{
    if (count > MOST_PIECES)
        return fail(err, ERROR_UNSUPPORTED, "the vocabulary has more than the limit of %d pieces",
                    MOST_PIECES);
    v->pieces = arena_new(memory, const char *, count);
    v->scores = arena_new(memory, double, count);
    return (v->pieces && v->scores) || fail_memory(err);
}

bool vocabulary_add_scored(arena *memory, vocabulary *v, const char *piece, double score,
                           error *err)
{
    size_t id = v->size++;
    v->distinct = v->size; /* the package counts repeats here */
    v->scores[id] = score;
    return piece ? index_piece(memory, v, piece, id, err) : fail_memory(err);
}

int32_t vocabulary_byte_id(const vocabulary *v, uint8_t byte)
{
    char piece[8];
    snprintf(piece, sizeof piece, "<0x%02X>", byte);
    return trie_get(&v->ids, piece);
}

void vocabulary_write_escaped(const char *text, buffer *out)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_printf(out, "\\%c", *text);
        else if ((unsigned char)*text < 0x20)
            buffer_printf(out, "\\u%04x", (unsigned)*text);
        else
            buffer_append(out, text, 1);
    }
}

void vocabulary_write_object(const vocabulary *v, buffer *out)
{
    const char *separator = "";
    buffer_printf(out, "{");
    for (size_t id = 0; id < v->size; id++) {
        if (!holds(v, id))
            continue;
        buffer_printf(out, "%s\n      \"", separator);
        vocabulary_write_escaped(v->pieces[id], out);
        buffer_printf(out, "\": %zu", id);
        separator = ",";
    }
    buffer_printf(out, "\n    }");
}
