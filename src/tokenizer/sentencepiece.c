#include "tokenizer/sentencepiece.h"

#include <limits.h>
#include <math.h>
#include <openssl/evp.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/reader.h"

/* Field numbers and values of sentencepiece_model.proto. */
enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_TYPE = 3 };
enum { TYPE_CONTROL = 3, TYPE_USER_DEFINED = 4 };
enum { TRAINER_ALGORITHM = 3, TRAINER_UNKNOWN_ID = 40, ALGORITHM_UNIGRAM = 1 };
enum { NORMALIZER_CHARSMAP = 2 };

/* Keeps a piece from being chosen while there is any other way. */
enum { HANDICAP = 100 };

/* fairseq put special tokens of its own in place of the file's first, and a mask at the end. */
typedef struct renumbering {
    const char *first[6];
    size_t replaced;
} renumbering;
enum { FAIRSEQ_UNKNOWN = 3, MOST_EXTRA = 6 };

static renumbering renumbering_of(tokenizer_recipe recipe)
{
    if (recipe == RECIPE_XLM_ROBERTA)
        return (renumbering){{"<s>", "<pad>", "</s>", "<unk>"}, 3};
    if (recipe == RECIPE_CAMEMBERT)
        return (renumbering){{"<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED"}, 1};
    return (renumbering){0};
}

typedef struct reader {
    arena *memory, *scratch;
    const file *source;
    tokenizer_recipe recipe;
    vocabulary *v;
    sentencepiece *model;
    error *err;
} reader;

static void read_trainer(const reader *r, wire_message message)
{
    for (wire_field field; wire_next(&message, &field);) {
        if (field.number == TRAINER_UNKNOWN_ID)
            r->model->unknown = wire_int(&field);
        if (field.number == TRAINER_ALGORITHM && wire_int(&field) != ALGORITHM_UNIGRAM)
            error_set(r->err, ERROR_UNSUPPORTED,
                      "%s is not a Unigram model, and so is not supported without a tokenizer.json"
                      "\nThe save_pretrained of Transformers' AutoTokenizer writes one.",
                      r->source->path);
    }
}

static void read_normalizer(const reader *r, wire_message message)
{
    for (wire_field field; wire_next(&message, &field);) {
        if (field.number != NORMALIZER_CHARSMAP)
            continue;
        wire_message body = wire_body(&field);
        size_t size = (size_t)(body.end - body.at);
        if (size == 0 || failed(r->err))
            continue;
        uint8_t *bytes = size < INT_MAX / 2 ? arena_alloc(r->scratch, size, 1) : NULL;
        uint8_t *encoded = bytes ? arena_alloc(r->scratch, size / 3 + 2, 4) : NULL;
        if (!encoded)
            no_memory(r->err);
        else if (file_read(r->source, body.at, bytes, size, r->err))
            EVP_EncodeBlock(encoded, bytes, (int)size);
        r->model->charsmap = (const char *)encoded;
    }
}

/* Reads all but the pieces, and counts those. */
static size_t survey(const reader *r, wire_message message)
{
    size_t count = 0;
    for (wire_field field; wire_next(&message, &field);) {
        count += field.number == MODEL_PIECE;
        if (field.number == MODEL_TRAINER)
            read_trainer(r, wire_body(&field));
        if (field.number == MODEL_NORMALIZER)
            read_normalizer(r, wire_body(&field));
    }
    return count;
}

/* ALBERT's own code takes the comma off such a piece as "9,". */
static bool is_digit_and_comma(const char *piece)
{
    uint32_t before = 0;
    uint32_t last = 0;
    for (size_t at = 0, size = strlen(piece); at < size;) {
        before = last;
        at += utf8_decode(piece + at, size - at, &last);
    }
    return last == ',' && utf8proc_category((int32_t)before) == UTF8PROC_CATEGORY_ND;
}

static void add_piece(const reader *r, const char *piece, double score)
{
    vocabulary_add_scored(r->memory, r->v, piece, score, r->err);
}

static void read_piece(const reader *r, wire_message message, bool replaced)
{
    const char *piece = "";
    size_t size = 0;
    double score = 0;
    int64_t type = 0;
    for (wire_field field; wire_next(&message, &field);) {
        if (field.number == PIECE_TEXT) {
            piece = wire_string(&field);
            size = (size_t)(field.body.end - field.body.at);
        }
        score = field.number == PIECE_SCORE ? wire_float(&field) : score;
        type = field.number == PIECE_TYPE ? wire_int(&field) : type;
    }
    if (utf8_valid_length(piece, strlen(piece)) != size || !isfinite(score))
        wire_complain(&message, "a piece is not text with a score");
    if (failed(r->err))
        return;
    if (r->recipe == RECIPE_ALBERT && is_digit_and_comma(piece))
        score -= HANDICAP;
    if (!replaced)
        add_piece(r, piece, score);
    if ((type == TYPE_CONTROL || type == TYPE_USER_DEFINED) &&
        !array_push(r->scratch, &r->model->reserved,
                    (added_token){piece, .special = type == TYPE_CONTROL}))
        no_memory(r->err);
}

static void read_pieces(const reader *r, wire_message message)
{
    renumbering plan = renumbering_of(r->recipe);
    for (const char *const *piece = plan.first; *piece; piece++)
        add_piece(r, *piece, text_equal(*piece, "<unk>NOTUSED") ? -HANDICAP : 0);
    size_t place = 0;
    for (wire_field field; wire_next(&message, &field);) {
        if (field.number == MODEL_PIECE)
            read_piece(r, wire_body(&field), place++ < plan.replaced);
    }
    if (plan.replaced > 0) {
        add_piece(r, "<mask>", 0);
        r->model->unknown = FAIRSEQ_UNKNOWN;
    }
}

bool sentencepiece_read(arena *memory, arena *scratch, const char *path, tokenizer_recipe recipe,
                        vocabulary *v, sentencepiece *model, error *err)
{
    *model = (sentencepiece){0};
    reader r = {memory, scratch, file_open(scratch, path, err), recipe, v, model, err};
    if (!r.source)
        return false;
    wire_message whole = wire_open(memory, r.source, "a SentencePiece model", err);
    size_t count = failed(err) ? 0 : survey(&r, whole);
    if (count == 0)
        return fail(err, ERROR_INPUT, "%s is not a SentencePiece model: it has no pieces", path);
    if (!failed(err) && vocabulary_reserve_scored(memory, v, count + MOST_EXTRA, err))
        read_pieces(&r, whole);
    if (model->unknown < 0 || (size_t)model->unknown >= v->size)
        return fail(err, ERROR_INPUT, "%s lacks its piece for unknown letters", path);
    return !failed(err);
}
