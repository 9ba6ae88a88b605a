/* Speech recognition: the word error rate. */
#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"
#include "measure/exam.h"

static bool is_punctuation(uint32_t code)
{
    utf8proc_category_t kind = utf8proc_category((utf8proc_int32_t)code);
    return kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO;
}

static bool parts_words(uint32_t code)
{
    utf8proc_category_t kind = utf8proc_category((utf8proc_int32_t)code);
    return code <= ' ' || kind == UTF8PROC_CATEGORY_ZS || kind == UTF8PROC_CATEGORY_PD;
}

/* In lower case and without punctuation, which few such models write. */
static bool split_words(arena *memory, const char *text, string_list *words)
{
    text_span lowered = text_lowered(memory, (text_span){text, strlen(text)});
    char *word = lowered.bytes ? arena_alloc(memory, lowered.length + 1, 1) : NULL;
    size_t length = 0;
    for (size_t at = 0; word && at <= lowered.length;) {
        uint32_t code = at < lowered.length ? 0xFFFD : ' ';
        size_t size =
            at < lowered.length ? utf8_decode(lowered.bytes + at, lowered.length - at, &code) : 1;
        size = max_size(size, 1);
        if (parts_words(code) && length > 0) {
            if (!array_push(memory, words, word))
                return false;
            word += length + 1;
            length = 0;
        } else if (!parts_words(code) && !is_punctuation(code)) {
            memcpy(word + length, lowered.bytes + at, size);
            length += size;
        }
        at += size;
    }
    return word != NULL;
}

/* The fewest words to insert, delete or replace. `costs` has room for one more than `b` holds. */
static size_t edit_distance(string_list a, string_list b, size_t *costs)
{
    for (size_t k = 0; k <= b.count; k++)
        costs[k] = k;
    for (size_t i = 0; i < a.count; i++) {
        size_t diagonal = costs[0]++;
        for (size_t k = 0; k < b.count; k++) {
            size_t replaced = diagonal + !text_equal(a.items[i], b.items[k]);
            diagonal = costs[k + 1];
            costs[k + 1] = min_size(replaced, 1 + min_size(costs[k], costs[k + 1]));
        }
    }
    return costs[b.count];
}

static bool prepare(exam *e)
{
    for (size_t i = 0; i < e->rows.count; i++) {
        const text_input *row = &e->rows.items[i];
        if (row->gold->texts.count != 1)
            return exam_refuse(e, row, "it should have one transcript, as a text");
        e->solutions[i].text = row->gold->texts.items[0];
    }
    exam_add_metric(e, METRIC_SHARE, "word_error_rate", "word error rate");
    return true;
}

static bool mark_answer(sitting *s, size_t row, const answer *given, outcome *result)
{
    const char *heard = given->findings.items[0].text;
    string_list ours = {0};
    string_list theirs = {0};
    if (!split_words(s->scratch, heard, &ours) ||
        !split_words(s->scratch, s->exam->solutions[row].text, &theirs))
        return fail_memory(s->err);
    size_t *costs = arena_new(s->scratch, size_t, theirs.count + 1);
    *result = (outcome){.answer = arena_strdup(s->memory, heard), .wanted = (uint32_t)theirs.count};
    if (!costs || !result->answer)
        return fail_memory(s->err);
    result->hits = (double)edit_distance(ours, theirs, costs);
    return true;
}

const grader grader_transcripts = {.prepare = prepare, .mark_answer = mark_answer};
