/* No standard operator gives a string's bytes. ONNX Runtime's Tokenizer cuts it into characters,
 * and each of those is then looked up, or else worked out from what it matches.
 *
 * A character's bytes travel "packed" in an int64, the first of them lowest. */
#include "textio/strings.h"

#include <string.h>
#include <utf8proc.h>

#include "base/text.h"
#include "build/loop.h"
#include "onnx/fields.h"
#include "textio/frame_ops.h"
#include "wire/writer.h"

#define ML_DOMAIN "ai.onnx.ml"
#define STRING_ATTRIBUTE(name, text) ((attribute){name, ATTRIBUTE_STRING, .string = (text)})

enum { UNLISTED = -1 };

/* A code point's last two bytes hold 12 of its bits. The others number its "page". */
enum { PAGE_SIZE_BITS = 12, PAGES = 0x110, PAGE_BITS = 9 };
enum { FIRST_TRAILER = 0x80, TRAILERS = 64 };

/* The basic plane but for private use, and emoji. All of Unicode would take 11 MB. */
static const struct {
    int32_t first, end;
} listed[] = {{0, 0xD800}, {0xF900, 0x10000}, {0x1F000, 0x1FB00}};

/* Moves the fields into the model's arena. */
static byte_span finish_fields(builder *b, wire_writer *w)
{
    byte_span fields = {arena_copy(b->model->memory, w->bytes.data, w->bytes.size), w->bytes.size};
    if (w->bytes.failed || !fields.bytes)
        no_memory(b->err);
    buffer_free(&w->bytes);
    return fields;
}

value *build_string_vector(builder *b, const char *name, const char *const *items, size_t count)
{
    wire_writer w = {.memory = b->model->memory};
    wire_put_int(&w, TENSOR_DIMS, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        wire_put_bytes(&w, TENSOR_STRINGS, items[i], strlen(items[i]));
    byte_span fields = finish_fields(b, &w);
    graph *g = b->model->graph;
    value *v = failed(b->err) ? NULL : value_new(g, name);
    if (!v || !array_push(b->model->memory, &g->constants, v)) {
        no_memory(b->err);
        return &b->poison;
    }
    v->type = DTYPE_STRING;
    v->shape = shape_of_extent(EXTENT((int64_t)count));
    v->encoded = fields;
    return v;
}

static value *every_second(builder *b, value *x, int64_t first)
{
    value *starts = build_ints(b, INTS(first));
    value *ends = build_ints(b, INTS(INT64_MAX));
    value *axes = build_ints(b, INTS(0));
    value *steps = build_ints(b, INTS(2));
    return build_op(b, "Slice", VALUES(x, starts, ends, axes, steps), NO_ATTRIBUTES);
}

/* Each round joins neighbours, so a byte is copied log n times. */
value *build_joined(builder *b, value *strings)
{
    value *columns = op_slice(b, op_unary(b, "Shape", strings), 0, 1, 2);
    value *empty = op_reshape(b, build_string_vector(b, "no_text", TEXTS(""), 1), INTS(1, 1));
    value *blanks = op_binary(b, "Expand", empty, columns);
    loop l = loop_begin(b, NULL, NULL, VALUES(op_concat(b, VALUES(strings, blanks), 0)));
    value *left = every_second(b, l.values[0], 0);
    value *right = every_second(b, op_concat(b, VALUES(l.values[0], blanks), 0), 1);
    value *joined = op_binary(b, "StringConcat", left, right);
    value *again = vec_with(b, "Greater", op_size(b, joined, 0), 1);
    loop_end(b, &l, again, VALUES(joined), NO_VALUES);
    return op_squeeze(b, l.values[0], 0);
}

static int64_t pack(const uint8_t *bytes, size_t count)
{
    int64_t packed = 0;
    while (count > 0)
        packed = packed << 8 | bytes[--count];
    return packed;
}

/* Packed, or UNLISTED. */
static value *look_up(builder *b, value *characters)
{
    wire_writer keys = {.memory = b->model->memory};
    wire_writer numbers = keys;
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        for (int32_t code = listed[i].first; code < listed[i].end; code++) {
            uint8_t bytes[4];
            size_t count = (size_t)utf8proc_encode_char(code, bytes);
            wire_put_bytes(&keys, ATTRIBUTE_FIELD_STRINGS, bytes, count);
            wire_put_int(&numbers, ATTRIBUTE_FIELD_INTS, pack(bytes, count));
        }
    }
    wire_put_int(&keys, ATTRIBUTE_FIELD_TYPE, ATTRIBUTE_TYPE_STRINGS);
    wire_put_int(&numbers, ATTRIBUTE_FIELD_TYPE, ATTRIBUTE_TYPE_INTS);
    attribute_list table =
        ATTRIBUTES({"keys_strings", ATTRIBUTE_ENCODED, .encoded = finish_fields(b, &keys)},
                   {"values_int64s", ATTRIBUTE_ENCODED, .encoded = finish_fields(b, &numbers)},
                   INT_ATTRIBUTE("default_int64", UNLISTED));
    node *n = build_node(b, "LabelEncoder", VALUES(characters), table, 1);
    if (!n)
        return &b->poison;
    n->domain = ML_DOMAIN;
    if (model_import(b->model, ML_DOMAIN) == 0 && !model_set_import(b->model, ML_DOMAIN, 2))
        no_memory(b->err);
    n->outputs[0]->type = DTYPE_INT64;
    n->outputs[0]->shape = characters->shape;
    return n->outputs[0];
}

/* A regular expression for each bit of the page's number. */
static value *find_pages(builder *b, value *characters)
{
    value *pages = build_int(b, 0);
    for (unsigned bit = 1; bit < 1U << PAGE_BITS; bit *= 2) {
        const char *ranges = "";
        for (unsigned page = bit; page < PAGES; page += 2 * bit)
            ranges = build_text(b, "%s\\x{%X}-\\x{%X}", ranges, page << PAGE_SIZE_BITS,
                                (unsigned)(min_size(page + bit, PAGES) << PAGE_SIZE_BITS) - 1);
        attribute pattern = STRING_ATTRIBUTE("pattern", build_text(b, "[%s]", ranges));
        value *is_set = build_op(b, "RegexFullMatch", VALUES(characters), ATTRIBUTES(pattern));
        pages = op_add(b, pages, vec_with(b, "Mul", op_cast(b, is_set, DTYPE_INT64), bit));
    }
    return pages;
}

/* The sum of the bytes of each string that trail a character's first and stand before `after`.
 * StringSplit compares bytes, so it counts even such a fragment of a character. */
static value *sum_trailers(builder *b, value *strings, const char *after)
{
    value *counts[TRAILERS];
    int64_t bytes[TRAILERS];
    for (int i = 0; i < TRAILERS; i++) {
        bytes[i] = FIRST_TRAILER + i;
        attribute delimiter =
            STRING_ATTRIBUTE("delimiter", build_text(b, "%c%s", FIRST_TRAILER + i, after));
        const node *n = build_node(b, "StringSplit", VALUES(strings), ATTRIBUTES(delimiter), 2);
        counts[i] = n ? n->outputs[1] : &b->poison;
    }
    value *pieces =
        op_reshape(b, op_concat(b, (value_list){counts, TRAILERS}, 0), INTS(TRAILERS, -1));
    value *found = vec_with(b, "Sub", pieces, 1);
    value *worth = as_column(b, build_vector(b, "utf8_trailers", DTYPE_INT64, bytes, TRAILERS));
    return flattened(b, op_reduce(b, "ReduceSum", op_mul(b, found, worth), 0));
}

/* Packs any characters of three or four bytes. The page gives all but the last two, a mark at the
 * end singles out the last, and the sum of all leaves the one before. */
static value *work_out(builder *b, value *characters)
{
    int64_t beginnings[PAGES];
    for (int32_t page = 0; page < PAGES; page++) {
        uint8_t bytes[4];
        size_t count = (size_t)utf8proc_encode_char(page << PAGE_SIZE_BITS | 0x800, bytes);
        beginnings[page] = pack(bytes, count - 2);
    }
    value *table = build_vector(b, "utf8_page_beginnings", DTYPE_INT64, beginnings, PAGES);
    value *beginning = op_gather(b, table, find_pages(b, characters), 0);
    value *second = vec_with(b, "Div", beginning, 1 << 8); /* 0 unless there are four bytes */
    value *mark = build_string_vector(b, "character_end", TEXTS("$"), 1);
    value *last = sum_trailers(b, op_binary(b, "StringConcat", characters, mark), "$");
    value *others = op_add(b, second, last);
    value *before_last = op_sub(b, sum_trailers(b, characters, ""), others);
    value *ending = op_add(b, before_last, vec_with(b, "Mul", last, 1 << 8));
    ending = vec_with(b, "Mul", ending, 1 << 8);
    value *has_three = vec_with(b, "Equal", second, 0);
    return op_add(b, beginning,
                  vec_where(b, has_three, ending, vec_with(b, "Mul", ending, 1 << 8)));
}

static value *pack_characters(builder *b, value *characters)
{
    value *packed = look_up(b, characters);
    value *rare = vec_find(b, vec_with(b, "Equal", packed, UNLISTED));
    choice any = choice_begin(b, vec_with(b, "Greater", op_size(b, rare, 0), 0));
    value *found = work_out(b, op_gather(b, characters, rare, 0));
    value *all = vec_put(b, packed, rare, found);
    choice_else(b, &any, VALUES(all));
    choice_end(b, &any, VALUES(packed));
    return any.values[0];
}

/* Tokenizer would pad every text to the longest, so they are joined first. No character could
 * safely part them; so they are joined twice, with different ones, and end where the two differ.
 * Gives the characters, and sets `is_end`. */
static value *cut_characters(builder *b, value *strings, value **is_end)
{
    value *marks = build_string_vector(b, "text_ends", TEXTS("0", "1"), 2);
    value *twice = build_joined(b, op_binary(b, "StringConcat", as_column(b, strings), marks));
    attribute_list each_character =
        ATTRIBUTES(INT_ATTRIBUTE("mark", 0), INT_ATTRIBUTE("mincharnum", 1),
                   STRING_ATTRIBUTE("pad_value", " "), STRING_ATTRIBUTE("tokenexp", "."));
    value *both = build_contrib_op(b, "Tokenizer", VALUES(twice), each_character, DTYPE_STRING,
                                   (shape){2, {dim_number(2)}});
    value *characters = op_gather(b, both, build_int(b, 0), 0);
    value *others = op_gather(b, both, build_int(b, 1), 0);
    *is_end = op_unary(b, "Not", op_binary(b, "Equal", characters, others));
    return characters;
}

spelled_texts build_spelling(builder *b, value *strings)
{
    value *is_end = NULL;
    spelled_texts out = {.characters = cut_characters(b, strings, &is_end)};
    /* [characters, 4]. Only a NUL has a zero among its bytes, and only as its first. */
    value *packed = as_column(b, pack_characters(b, out.characters));
    value *shifted = op_div(b, packed, build_ints(b, INTS(1, 1 << 8, 1 << 16, 1 << 24)));
    value *exists = op_binary(b, "Less", build_ints(b, INTS(-1, 0, 0, 0)), shifted);
    exists = op_binary(b, "And", exists, as_column(b, op_unary(b, "Not", is_end)));
    /* [all bytes] */
    value *places = vec_find(b, flattened(b, exists));
    value *bytes = vec_take(b, flattened(b, shifted), places);
    out.texts.bytes = op_cast(b, vec_with(b, "Mod", bytes, 1 << 8), DTYPE_UINT8);
    out.of_bytes = vec_with(b, "Div", places, 4);
    /* [characters]: how many bytes there are up to each. */
    value *sizes = flattened(b, op_reduce(b, "ReduceSum", op_cast(b, exists, DTYPE_INT64), 1));
    value *ends = those_where(b, op_cumsum(b, sizes, 0), is_end);
    out.texts.starts = op_concat(b, VALUES(build_ints(b, INTS(0)), ends), 0);
    return out;
}
