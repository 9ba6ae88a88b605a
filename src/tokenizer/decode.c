/* Ids back to text. Each decoder rewrites a list of pieces, which are joined at the end. The
 * decoder's JSON is read only here, so one that is not implemented never hinders encoding. */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "tokenizer/byte_level.h"
#include "tokenizer/kind.h"
#include "tokenizer/limits.h"
#include "tokenizer/stages.h"

static const char replacement_character[] = "\xEF\xBF\xBD";

typedef struct decoding {
    arena scratch;
    string_list pieces;
    buffer text;  /* the piece being made */
    size_t room;  /* how many bytes replacing may still add */
    size_t steps; /* so far */
    error *err;
} decoding;

static void put(decoding *d, const char *text)
{
    buffer_append(&d->text, text, strlen(text));
}

/* Empties d->text into a string, which is "" when memory runs out. */
static const char *finish_piece(decoding *d)
{
    const char *piece = arena_strdup(&d->scratch, buffer_text(&d->text));
    if (!piece || d->text.failed)
        no_memory(d->err);
    buffer_clear(&d->text);
    return piece ? piece : "";
}

static const char *replace(decoding *d, const char *text, const char *old, const char *new)
{
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        size_t added = strlen(new) - min_size(strlen(new), strlen(old));
        if (added > d->room) {
            refuse_growth("decoder", d->err);
            break;
        }
        d->room -= added;
        buffer_append(&d->text, text, (size_t)(found - text));
        put(d, new);
    }
    put(d, text);
    return finish_piece(d);
}

/* How many bytes one U+FFFD stands for: the longest start of a valid sequence, or else one. */
static size_t broken_length(const char *bytes, size_t size)
{
    size_t length = 1;
    for (uint32_t code = 0; length < min_size(size, 3); length++) {
        char completed[] = "\x80\x80\x80\x80";
        memcpy(completed, bytes, length + 1);
        if (utf8_decode(completed, 4, &code) <= length)
            break;
    }
    return length;
}

static void put_mended(decoding *d, const char *bytes, size_t size)
{
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t code = 0;
        length = utf8_decode(bytes + at, size - at, &code);
        if (length > 0 && code != 0)
            buffer_append(&d->text, bytes + at, length);
        else
            put(d, replacement_character);
        length = length > 0 ? length : broken_length(bytes + at, size - at);
    }
}

/* Makes d->text the only piece. */
static void keep_one(decoding *d)
{
    d->pieces.count = 0;
    if (!array_push(&d->scratch, &d->pieces, finish_piece(d)))
        no_memory(d->err);
}

static void join(decoding *d, const char *separator)
{
    for (size_t i = 0; i < d->pieces.count; i++) {
        put(d, i > 0 ? separator : "");
        put(d, d->pieces.items[i]);
    }
    keep_one(d);
}

static void decode_fuse(decoding *d, json stage)
{
    (void)stage;
    join(d, "");
}

static void decode_wordpiece(decoding *d, json stage)
{
    static const char *const tidied[][2] = {
        {" .", "."},   {" ?", "?"},     {" !", "!"},     {" ,", ","},
        {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},   {" do not", " don't"},
        {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
    };
    const char *prefix = json_as_string(json_get(stage, "prefix"), "##");
    bool cleanup = json_as_bool(json_get(stage, "cleanup"), true);
    for (size_t i = 0; i < d->pieces.count; i++) {
        const char *piece = d->pieces.items[i];
        bool continues = i > 0 && text_starts_with(piece, prefix);
        put(d, i > 0 && !continues ? " " : "");
        put(d, continues ? piece + strlen(prefix) : piece);
        piece = finish_piece(d);
        for (size_t k = 0; cleanup && k < COUNT_OF(tidied); k++)
            piece = replace(d, piece, tidied[k][0], tidied[k][1]);
        d->pieces.items[i] = piece;
    }
}

/* A piece with a letter that stands for no byte, as an added token may be, stays as it is. */
static void append_bytes(buffer *bytes, const char *piece)
{
    size_t before = bytes->size;
    size_t size = strlen(piece);
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        at += utf8_decode(piece + at, size - at, &code);
        int byte = byte_level_byte(code);
        if (byte < 0) {
            bytes->size = before;
            buffer_append(bytes, piece, size);
            return;
        }
        buffer_append(bytes, &(uint8_t){(uint8_t)byte}, 1);
    }
}

static void decode_byte_level(decoding *d, json stage)
{
    (void)stage;
    buffer bytes = {0};
    for (size_t i = 0; i < d->pieces.count; i++)
        append_bytes(&bytes, d->pieces.items[i]);
    put_mended(d, bytes.data, bytes.size);
    d->text.failed |= bytes.failed;
    buffer_free(&bytes);
    keep_one(d);
}

static void decode_metaspace(decoding *d, json stage)
{
    const char *mark = json_as_string(json_need(stage, "replacement"), "");
    bool prepended = json_as_bool(json_get(stage, "add_prefix_space"), true) &&
                     !text_equal(json_as_string(json_get(stage, "prepend_scheme"), ""), "never");
    for (size_t i = 0; i < d->pieces.count; i++)
        d->pieces.items[i] = replace(d, d->pieces.items[i], mark, i == 0 && prepended ? "" : " ");
}

static void decode_suffix(decoding *d, json stage)
{
    const char *suffix = json_as_string(json_get(stage, "suffix"), "</w>");
    for (size_t i = 0; i < d->pieces.count; i++)
        d->pieces.items[i] =
            replace(d, d->pieces.items[i], suffix, i + 1 < d->pieces.count ? " " : "");
}

static void decode_replace(decoding *d, json stage)
{
    json either = json_need(stage, "pattern");
    if (json_has(either, "Regex"))
        json_complain(either, ERROR_UNSUPPORTED, "is a Regex, which is not supported here");
    const char *old = json_as_string(json_need(either, "String"), "");
    const char *new = json_as_string(json_need(stage, "content"), "");
    for (size_t i = 0; i < d->pieces.count; i++)
        d->pieces.items[i] = replace(d, d->pieces.items[i], old, new);
}

static void decode_strip(decoding *d, json stage)
{
    const char *mark = json_as_string(json_need(stage, "content"), "");
    size_t width = strlen(mark);
    for (size_t i = 0; width > 0 && i < d->pieces.count; i++) {
        const char *piece = d->pieces.items[i];
        int64_t start = json_as_int(json_get(stage, "start"), 0);
        int64_t stop = json_as_int(json_get(stage, "stop"), 0);
        for (; start > 0 && text_starts_with(piece, mark); start--)
            piece += width;
        size_t size = strlen(piece);
        for (; stop > 0 && size >= width && memcmp(piece + size - width, mark, width) == 0; stop--)
            size -= width;
        buffer_append(&d->text, piece, size);
        d->pieces.items[i] = finish_piece(d);
    }
}

/* The value of a piece such as <0x0A>; -1 for any other. */
static int spelled_byte(const char *piece)
{
    bool is_byte = text_starts_with(piece, "<0x") && isxdigit((unsigned char)piece[3]) &&
                   isxdigit((unsigned char)piece[4]) && text_equal(piece + 5, ">");
    return is_byte ? (int)strtol(piece + 3, NULL, 16) : -1;
}

/* A run of bytes becomes one piece if all of it is UTF-8, and otherwise a U+FFFD for each. */
static void decode_byte_fallback(decoding *d, json stage)
{
    (void)stage;
    buffer run = {0};
    const char **pieces = d->pieces.items;
    size_t kept = 0;
    for (size_t i = 0; i < d->pieces.count; buffer_clear(&run)) {
        size_t first = i;
        for (; i < d->pieces.count && spelled_byte(pieces[i]) >= 0; i++)
            buffer_append(&run, &(uint8_t){(uint8_t)spelled_byte(pieces[i])}, 1);
        d->text.failed |= run.failed;
        if (i == first) {
            pieces[kept++] = pieces[i++];
        } else if (utf8_valid_length(buffer_text(&run), run.size) == run.size) {
            put_mended(d, run.data, run.size);
            pieces[kept++] = finish_piece(d);
        } else {
            for (; first < i; first++)
                pieces[kept++] = replacement_character;
        }
    }
    d->pieces.count = kept;
    buffer_free(&run);
}

static void decode_stage(decoding *d, json stage);

static void decode_sequence(decoding *d, json stage)
{
    json members = json_need(stage, "decoders");
    for (size_t i = 0; i < json_count(members) && !failed(d->err); i++)
        decode_stage(d, json_at(members, i));
}

static const struct decoder_kind {
    const char *name;
    void (*apply)(decoding *d, json stage);
} kinds[] = {
    {"BPEDecoder", decode_suffix},    {"ByteFallback", decode_byte_fallback},
    {"ByteLevel", decode_byte_level}, {"Fuse", decode_fuse},
    {"Metaspace", decode_metaspace},  {"Replace", decode_replace},
    {"Sequence", decode_sequence},    {"Strip", decode_strip},
    {"WordPiece", decode_wordpiece},
};

static void decode_stage(decoding *d, json stage)
{
    const struct decoder_kind *kind = kind_of(kinds, stage);
    if (++d->steps > MOST_STEPS)
        json_complain(stage, ERROR_UNSUPPORTED, "makes more than the limit of %d steps",
                      MOST_STEPS);
    else if (kind)
        kind->apply(d, stage);
}

const char *tokenizer_decode(const tokenizer *t, arena *memory, const int32_t *ids, size_t count,
                             bool skip_special, error *err)
{
    decoding d = {.err = err};
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const char *piece = tokenizer_piece(t, ids[i]);
        const added_token *added = piece ? map_get(&t->added.by_content, piece) : NULL;
        bool skipped = !piece || (skip_special && added && added->special);
        length += skipped ? 0 : strlen(piece);
        if (!skipped && !array_push(&d.scratch, &d.pieces, piece))
            no_memory(err);
    }
    d.room = growth_allowed(length) - length;
    json root = json_parse(&d.scratch, "the tokenizer", t->decoder, strlen(t->decoder), err);
    json stage = json_get(root, "decoder");
    if (json_present(stage))
        decode_stage(&d, stage);
    join(&d, json_present(stage) ? "" : " ");
    const char *text = failed(err) ? NULL : arena_strdup(memory, d.pieces.items[0]);
    buffer_free(&d.text);
    arena_free(&d.scratch);
    return text ? text : no_memory(err);
}
