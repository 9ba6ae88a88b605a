#include "tasks/answer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/utf8.h"
#include "tasks/chunks.h"

bool answer_add(answer *out, finding found)
{
    return array_push(out->memory, &out->findings, found) || fail_memory(out->err);
}

static int by_falling_score(const void *a, const void *b)
{
    double first = ((const finding *)a)->score;
    double second = ((const finding *)b)->score;
    return (first < second) - (first > second);
}

void answer_sort(answer *out)
{
    if (out->findings.count > 1)
        qsort(out->findings.items, out->findings.count, sizeof(finding), by_falling_score);
}

finding answer_cut(answer *out, text_span text, size_t from, size_t to)
{
    to = max_size(from, to);
    finding found = {.text = arena_strndup(out->memory, text.bytes + from, to - from)};
    if (out->ruler.text != text.bytes)
        out->ruler = (text_ruler){text.bytes};
    ruler_measure(&out->ruler, from, to, &found.start, &found.end);
    if (!found.text)
        no_memory(out->err);
    return found;
}

text_span text_lowered(arena *memory, text_span text)
{
    /* No letter's small form takes more than half as many bytes again. */
    char *lowered = arena_alloc(memory, text.length + 1, 2);
    size_t length = 0;
    for (size_t at = 0; lowered && at < text.length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(text.bytes + at, text.length - at, &code);
        if (size == 0)
            lowered[length++] = text.bytes[at];
        else
            length += (size_t)utf8proc_encode_char(utf8proc_tolower((utf8proc_int32_t)code),
                                                   (utf8proc_uint8_t *)lowered + length);
        at += max_size(size, 1);
    }
    return (text_span){lowered, length};
}

/* As sentence-transformers hands a text to the tokenizer. NULL bytes when memory runs out. */
static text_span prepared(const task_model *m, arena *memory, text_span text)
{
    if (m->prompt) {
        size_t length = strlen(m->prompt);
        char *joined = arena_alloc(memory, length + text.length + 1, 1);
        if (joined)
            memcpy(stpcpy(joined, m->prompt), text.bytes, text.length);
        text = (text_span){joined, length + text.length};
    }
    return m->lower_case && text.bytes ? text_lowered(memory, text) : text;
}

bool answer_encode(const task_model *m, text_input input, answer *out, token_list *tokens)
{
    input.text = prepared(m, out->memory, input.text);
    if (!input.text.bytes)
        return fail_memory(out->err);
    size_t longest = (size_t)m->limits.length;
    if (!tokenizer_encode(m->tokenizer, out->memory, input.text, input.pair, 0, tokens, out->err))
        return false;
    bool too_long = tokens->count > longest;
    out->truncated |= too_long;
    return !too_long || tokenizer_encode(m->tokenizer, out->memory, input.text, input.pair, longest,
                                         tokens, out->err);
}

static bool predict_file(const task_model *m, text_span name, answer *out, prediction *p)
{
    arena scratch = {0}; /* the samples need not live as long as the answer */
    const char *path = arena_strndup(&scratch, name.bytes, name.length);
    media_sample item = {0};
    bool ok = (path || fail_memory(out->err)) && media_load(m, &scratch, path, &item, out->err) &&
              chunks_predict(m, out->memory, &item, p, out->err);
    arena_free(&scratch);
    return ok;
}

bool answer_predict(const task_model *m, text_input input, answer *out, token_list *tokens,
                    prediction *p)
{
    if (m->modality != MODALITY_TEXT) {
        *tokens = (token_list){0};
        return predict_file(m, input.text, out, p);
    }
    return answer_encode(m, input, out, tokens) &&
           predict(m, out->memory, tokens, 1, 0, p, out->err);
}

const prediction *answer_predict_windows(const task_model *m, window_list windows, answer *out)
{
    prediction *all = arena_new(out->memory, prediction, windows.count);
    bool ok = all || fail_memory(out->err);
    for (size_t i = 0; ok && i < windows.count; i++)
        ok = predict(m, out->memory, &windows.items[i], 1, 0, &all[i], out->err);
    return ok ? all : NULL;
}

const output_rows *answer_output(answer *out, const prediction *p, const char *name,
                                 size_t fallback, size_t width)
{
    const output_rows *found = prediction_output(p, name, fallback);
    if (found && found->width == width)
        return found;
    error_set(out->err, ERROR_INPUT,
              "the model has no output %s of width %zu\nThe task or config.json does not fit it.",
              name, width);
    return NULL;
}

size_t argmax(const float *items, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        if (items[i] > items[best])
            best = i;
    }
    return best;
}

bool same_class(const float *ours, const float *theirs, size_t count, float slack)
{
    return theirs[argmax(ours, count)] >= theirs[argmax(theirs, count)] - slack;
}

double softmax_at(const float *items, size_t count, size_t index)
{
    double highest = items[argmax(items, count)];
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp(items[i] - highest);
    return exp(items[index] - highest) / sum;
}
