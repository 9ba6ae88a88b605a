/* A vector for each text, which is prepared as in tasks/answer.c. */
#include <string.h>
#include <utf8proc.h>

#include "nn/pooling.h"
#include "tasks/answer.h"
#include "textio/decoders.h"
#include "textio/vectors.h"

enum { FIRST_WIDE_LETTER = 0x80, LAST_CASED_LETTER = 0x1FFFF };

/* Each capital beyond ASCII, alone and after a letter. */
static void list_capitals(buffer *out)
{
    for (utf8proc_int32_t code = FIRST_WIDE_LETTER; code <= LAST_CASED_LETTER; code++) {
        char letter[5] = {0};
        if (utf8proc_tolower(code) == code)
            continue;
        utf8proc_encode_char(code, (utf8proc_uint8_t *)letter);
        buffer_printf(out, "%s a%s ", letter, letter);
    }
}

static bool same_ids(token_list a, token_list b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = a.items[i].id == b.items[i].id;
    return same;
}

/* The graph lowers only ASCII, which also spoils a literal "[SEP]" as it should. The tokenizer must
 * do the rest. */
bool embedding_accepts(const task_model *m, error *err)
{
    if (!m->lower_case)
        return true;
    arena scratch = {0};
    buffer capitals = {0};
    list_capitals(&capitals);
    text_span texts[2] = {{buffer_text(&capitals), capitals.size}};
    texts[1] = capitals.failed ? (text_span){0} : text_lowered(&scratch, texts[0]);
    token_list tokens[2] = {0};
    bool ok = texts[1].bytes || fail_memory(err);
    for (size_t i = 0; ok && i < 2; i++)
        ok = tokenizer_encode(m->tokenizer, &scratch, texts[i], (text_span){0}, 0, &tokens[i], err);
    if (ok && !same_ids(tokens[0], tokens[1]))
        ok =
            fail(err, ERROR_UNSUPPORTED,
                 "do_lower_case in sentence_bert_config.json cannot be put into a graph, since the "
                 "tokenizer keeps capitals\nSet it to false, and lower the text in your program.");
    buffer_free(&capitals);
    arena_free(&scratch);
    return ok;
}

static value *lowered(builder *b, value *bytes)
{
    uint8_t small[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++)
        small[i] = (uint8_t)(i >= 'A' && i <= 'Z' ? i - 'A' + 'a' : i);
    value *places = vec_wide(b, bytes);
    return vec_take(b, build_vector(b, "small_letters", DTYPE_UINT8, small, sizeof small), places);
}

static graph_texts after_prompt(builder *b, graph_texts texts, const char *prompt)
{
    int64_t size = (int64_t)strlen(prompt);
    value *begins = op_slice(b, texts.starts, 0, 0, -1);
    value *lengths = op_sub(b, op_slice(b, texts.starts, 0, 1, INT64_MAX), begins);
    /* For each new byte, its text and its place there; and from those, its place in `both`. */
    repeats each = vec_repeat(b, vec_with(b, "Add", lengths, size));
    value *both = build_vector(b, "prompt", DTYPE_UINT8, prompt, (size_t)size);
    both = op_concat(b, VALUES(both, texts.bytes), 0);
    value *in_text = op_add(b, vec_take(b, begins, each.owners), each.ranks);
    value *places = vec_where(b, vec_with(b, "Less", each.ranks, size), each.ranks, in_text);
    value *bytes = vec_take(b, both, places);
    value *shifts = vec_with(b, "Mul", vec_places(b, texts.starts), size);
    return (graph_texts){bytes, op_add(b, texts.starts, shifts)};
}

/* A bare encoder's tokens are averaged, as sentence-transformers does by default. */
static void read_vectors(const inner_run *run, value **results)
{
    const char *name = "sentence_embedding";
    if (inner_output_rank(run, name, 0) == 2)
        results[0] = inner_output(run, name, 0, 2, 0);
    else
        results[0] = nn_pool_mean(run->b, inner_output(run, name, 0, 3, 0), run->rows.mask);
}

void decode_embedding(builder *b, const inner_model *inner, text_flavour flavour)
{
    const task_model *m = &inner->text;
    text_ports ports = build_text_ports(b, flavour, 1);
    if (m->prompt && m->prompt[0])
        ports.texts = after_prompt(b, ports.texts, m->prompt);
    if (m->lower_case)
        ports.texts.bytes = lowered(b, ports.texts.bytes);
    graph_rows rows = build_rows(b, m->tokenizer, &ports, (framing){(size_t)m->limits.length});
    b->module = "answer";
    value *vectors = NULL;
    inner_run_rows(b, inner, inner_pad_rows(b, inner, rows), false, read_vectors, &vectors, 1);
    dim width = shape_from_end(&vectors->shape, -1);
    decoder_output(b, "sentence_embedding", vectors, "batch_size", width.known ? width.size : -1);
}
