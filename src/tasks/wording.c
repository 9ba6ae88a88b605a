#include "tasks/wording.h"

#include <string.h>

#include "base/utf8.h"

enum { LONGEST_QUOTE = 120, LONGEST_LABEL = 80, MOST_ITEMS = 5 };

void wording_shortened(buffer *out, text_span text, size_t limit)
{
    size_t end = 0;
    for (size_t count = 0; end < text.length && count < limit; count++) {
        uint32_t code = 0;
        end += max_size(utf8_decode(text.bytes + end, text.length - end, &code), 1);
    }
    buffer_append(out, text.bytes, end);
    if (end < text.length)
        buffer_printf(out, "…");
}

/* Some tokenizers count the space before a word as part of it. */
static void put_quoted(buffer *out, text_span text)
{
    while (text.length > 1 && text.bytes[0] == ' ')
        text = (text_span){text.bytes + 1, text.length - 1};
    buffer_printf(out, "“");
    wording_shortened(out, text, LONGEST_QUOTE);
    buffer_printf(out, "”");
}

void wording_quote(buffer *out, const contrast *c, size_t first, size_t last)
{
    const token *start = &c->tokens.items[first];
    size_t end = c->tokens.items[last].to;
    if (c->input && start->sequence >= 0 && start->from < end) {
        text_span text = start->sequence == 0 ? c->input->text : c->input->pair;
        put_quoted(out, (text_span){text.bytes + start->from, end - start->from});
    } else if (first == last) {
        buffer_printf(out, "position %zu", first);
    } else {
        buffer_printf(out, "positions %zu to %zu", first, last);
    }
}

void wording_token(buffer *out, const task_model *m, int32_t id)
{
    arena scratch = {0};
    error ignored = {0}; /* without a decoder, the vocabulary's spelling will do */
    const char *spelled =
        m->tokenizer ? tokenizer_decode(m->tokenizer, &scratch, &id, 1, false, &ignored) : NULL;
    if (m->tokenizer && (!spelled || spelled[0] == '\0'))
        spelled = tokenizer_piece(m->tokenizer, id);
    if (spelled)
        put_quoted(out, (text_span){spelled, strlen(spelled)});
    else
        buffer_printf(out, "id %d", (int)id);
    arena_free(&scratch);
}

void wording_label(buffer *out, const task_model *m, size_t index)
{
    const char *label = index < m->labels.count ? m->labels.items[index] : NULL;
    if (label)
        wording_shortened(out, (text_span){label, strlen(label)}, LONGEST_LABEL);
    else
        buffer_printf(out, "class %zu", index);
}

void wording_probability(buffer *out, double probability)
{
    buffer_printf(out, " (%.1f%%)", 100 * probability);
}

bool wording_next(buffer *out, size_t *count)
{
    size_t earlier = (*count)++;
    if (earlier > 0 && earlier <= MOST_ITEMS)
        buffer_printf(out, "%s", earlier < MOST_ITEMS ? ", " : ", …");
    return earlier < MOST_ITEMS;
}
