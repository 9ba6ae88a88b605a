#include "api/common.h"
#include "pipeline/load.h"
#include "tokenizer/ruler.h"
#include "json/write.h"

struct oxp_tokenizer {
    handle handle;
    progress listener;
    const tokenizer *tokenizer;
    size_t max_length;
};

struct oxp_tokens {
    handle handle;
    oxp_token *items;
    size_t count;
};

static const oxp_tokenizer_options defaults = {.size = sizeof defaults};

void oxp_tokenizer_options_init(oxp_tokenizer_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

oxp_status oxp_tokenizer_open(const char *checkpoint, const oxp_tokenizer_options *options,
                              oxp_tokenizer **opened, oxp_error *failure)
{
    oxp_tokenizer *t = handle_new(sizeof *t, failure);
    oxp_tokenizer_options o = defaults;
    if (t && handle_require(&t->handle, checkpoint, "the checkpoint") &&
        options_import(&t->handle, &o, sizeof o, options)) {
        t->max_length = o.max_length;
        t->listener = handle_listener(&t->handle, o.progress, o.user);
        t->tokenizer = load_tokenizer(&t->handle.memory, checkpoint, &t->listener, &t->handle.err);
    }
    oxp_status status = OXP_OK;
    *opened = handle_finish(t, &status, failure);
    return status;
}

void oxp_tokenizer_free(oxp_tokenizer *opened)
{
    handle_free(opened);
}

static void export_tokens(oxp_tokens *out, const tokenizer *words, token_list list,
                          text_ruler rulers[2])
{
    out->items = arena_new(&out->handle.memory, oxp_token, list.count);
    out->count = list.count;
    if (!out->items)
        no_memory(&out->handle.err);
    for (size_t i = 0; out->items && i < list.count; i++) {
        const token *t = &list.items[i];
        const char *piece = tokenizer_piece(words, t->id);
        out->items[i] = (oxp_token){t->id, t->type_id, piece ? piece : ""};
        if (t->sequence >= 0)
            ruler_measure(&rulers[t->sequence], t->from, t->to, &out->items[i].start,
                          &out->items[i].end);
    }
}

oxp_status oxp_tokenize(const oxp_tokenizer *opened, oxp_text text, oxp_text pair,
                        oxp_tokens **tokens, oxp_error *failure)
{
    oxp_tokens *out = handle_new(sizeof *out, failure);
    token_list list = {0};
    if (out && handle_require(&out->handle, text.bytes, "the text") &&
        tokenizer_encode(opened->tokenizer, &out->handle.memory, span_of_text(text),
                         span_of_text(pair), opened->max_length, &list, &out->handle.err))
        export_tokens(out, opened->tokenizer, list, (text_ruler[]){{text.bytes}, {pair.bytes}});
    oxp_status status = OXP_OK;
    *tokens = handle_finish(out, &status, failure);
    return status;
}

const oxp_token *oxp_tokens_at(const oxp_tokens *tokens, size_t index)
{
    return index < tokens->count ? &tokens->items[index] : NULL;
}

const char *oxp_tokens_json(oxp_tokens *tokens)
{
    json row = json_new_object(&tokens->handle.memory, &tokens->handle.err);
    json ids = json_put_array(row, "ids");
    json type_ids = json_put_array(row, "type_ids");
    json offsets = json_put_array(row, "offsets");
    json pieces = json_put_array(row, "tokens");
    for (const oxp_token *t = tokens->items; t < tokens->items + tokens->count; t++) {
        json_put_int(ids, NULL, t->id);
        json_put_int(type_ids, NULL, t->type_id);
        json span = json_put_array(offsets, NULL);
        json_put_int(span, NULL, (int64_t)t->start);
        json_put_int(span, NULL, (int64_t)t->end);
        json_put_string(pieces, NULL, t->piece);
    }
    return json_print(&tokens->handle.memory, row, JSON_ONE_LINE);
}

void oxp_tokens_free(oxp_tokens *tokens)
{
    handle_free(tokens);
}
