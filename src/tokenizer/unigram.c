/* Unigram: the split whose pieces' scores have the largest sum (Kudo 2018, section 3.2). */
#include "tokenizer/unigram.h"

#include <math.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "tokenizer/score.h"
#include "json/write.h"

enum { UNKNOWN_PENALTY = 10 };

static double read_score(arena *scratch, json value)
{
    /* json-c prints a number as the file spelled it. */
    bool finite = isfinite(json_as_number(value, NAN));
    const char *spelled = finite ? json_print(scratch, value, JSON_ONE_LINE) : NULL;
    return spelled ? score_parse(spelled) : NAN;
}

static bool read_list(arena *memory, vocabulary *v, json list, error *err)
{
    size_t count = json_count(list);
    if (!vocabulary_reserve_scored(memory, v, count, err))
        return false;
    arena scratch = {0};
    for (size_t i = 0; i < count && !failed(err); i++) {
        json item = json_at(list, i);
        const char *piece = json_as_string(json_at(item, 0), NULL);
        double score = read_score(&scratch, json_at(item, 1));
        if (!piece || !isfinite(score))
            json_complain(json_present(item) ? item : list, ERROR_INPUT,
                          "should be a piece and its score");
        else
            vocabulary_add_scored(memory, v, arena_strdup(memory, piece), score, err);
    }
    arena_free(&scratch);
    return !failed(err);
}

bool unigram_read(arena *memory, subword_model *model, json stage, error *err)
{
    vocabulary *v = &model->vocabulary;
    if (!v->pieces && !read_list(memory, v, json_need(stage, "vocab"), err))
        return false;
    unigram *state = arena_new(memory, unigram, 1);
    if (!state)
        return fail_memory(err);
    json unknown = json_get(stage, "unk_id");
    int64_t id = json_as_int(unknown, -1);
    if (json_present(unknown) && (id < 0 || (size_t)id >= v->size))
        json_complain(unknown, ERROR_INPUT, "is not the id of a piece");
    double lowest = INFINITY;
    for (size_t i = 0; i < v->size; i++)
        lowest = fmin(lowest, v->scores[i]);
    *state = (unigram){(int32_t)id, lowest - UNKNOWN_PENALTY,
                       json_as_bool(json_get(stage, "byte_fallback"), false)};
    model->state = state;
    return !failed(err);
}

/* The best split of a word up to some letter. */
typedef struct path {
    double score;
    uint32_t length; /* of its last piece; 0 until a split is known */
    int32_t id;
} path;

/* Of two that tie, the one with the longer last piece comes first, and stays. */
static void consider(path *best, double score, size_t length, int32_t id)
{
    if (best->length == 0 || score > best->score)
        *best = (path){score, (uint32_t)length, id};
}

static void extend_paths(const subword_model *model, letters rest, path *paths)
{
    const unigram *state = model->state;
    const vocabulary *v = &model->vocabulary;
    trie_node node = TRIE_ROOT;
    for (size_t length = 1; length <= rest.count && node != TRIE_NOWHERE; length++) {
        int32_t id = -1;
        node = trie_step(&v->ids, node, rest.items[length - 1].code, &id);
        if (id >= 0)
            consider(&paths[length], paths[0].score + v->scores[id], length, id);
        else if (length == 1)
            consider(&paths[1], paths[0].score + state->unknown_score, 1, state->unknown);
    }
}

/* Last byte first, each with the offsets of the whole run; nothing unless all have a piece. */
static bool add_bytes(const vocabulary *v, letters run, token_sequence *out)
{
    size_t before = out->tokens.count;
    for (size_t i = run.count; i-- > 0;) {
        uint8_t bytes[4];
        for (ptrdiff_t k = utf8proc_encode_char((int32_t)run.items[i].code, bytes); k-- > 0;) {
            int32_t id = vocabulary_byte_id(v, bytes[k]);
            if (id < 0) {
                out->tokens.count = before;
                return true;
            }
            if (!sequence_add(out, id, run))
                return false;
        }
    }
    return true;
}

static bool add_unknown(const subword_model *model, letters run, token_sequence *out)
{
    const unigram *state = model->state;
    int32_t id = state->unknown;
    if (id < 0)
        return fail(out->err, ERROR_INPUT,
                    "the tokenizer has no piece for U+%04X, and none for unknown letters",
                    (unsigned)run.items[0].code);
    if (trie_longest(&model->vocabulary.ids, TRIE_ROOT, run, &id) == run.count)
        return sequence_add(out, id, run);
    size_t before = out->tokens.count;
    if (state->byte_fallback && !add_bytes(&model->vocabulary, run, out))
        return false;
    return out->tokens.count > before || sequence_add(out, state->unknown, run);
}

/* From the end of the word to its start. Neighbouring unknowns make one token. */
static bool add_backwards(const subword_model *model, letters word, const path *paths,
                          token_sequence *out)
{
    const unigram *state = model->state;
    for (size_t end = word.count, start = 0; end > 0; end = start) {
        bool unknown = paths[end].id == state->unknown;
        start = end - paths[end].length;
        while (unknown && start > 0 && paths[start].id == state->unknown)
            start -= paths[start].length;
        letters part = letters_slice(word, start, end);
        if (!(unknown ? add_unknown(model, part, out) : sequence_add(out, paths[end].id, part)))
            return false;
    }
    return true;
}

bool unigram_cut(const subword_model *model, letters word, token_sequence *out)
{
    path few[32] = {0};
    path *paths = word.count < COUNT_OF(few) ? few : arena_new(out->scratch, path, word.count + 1);
    if (!paths)
        return false;
    for (size_t at = 0; at < word.count; at++)
        extend_paths(model, letters_slice(word, at, word.count), paths + at);
    size_t first = out->tokens.count;
    if (!add_backwards(model, word, paths, out))
        return false;
    sequence_token *tokens = out->tokens.items;
    for (size_t end = out->tokens.count; first + 1 < end; first++, end--) {
        sequence_token swapped = tokens[first];
        tokens[first] = tokens[end - 1];
        tokens[end - 1] = swapped;
    }
    return true;
}

void unigram_write(const subword_model *model, buffer *out)
{
    const unigram *state = model->state;
    const vocabulary *v = &model->vocabulary;
    if (state->unknown >= 0)
        buffer_printf(out, "    \"unk_id\": %d,\n", (int)state->unknown);
    buffer_printf(out, "    \"byte_fallback\": %s,\n    \"vocab\": [",
                  state->byte_fallback ? "true" : "false");
    for (size_t id = 0; id < v->size; id++) {
        buffer_printf(out, "%s\n      [\"", id > 0 ? "," : "");
        vocabulary_write_escaped(v->pieces[id], out);
        buffer_append(out, "\", ", 3);
        score_write(v->scores[id], out);
        buffer_append(out, "]", 1);
    }
    buffer_printf(out, "\n    ]");
}
