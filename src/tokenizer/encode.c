/* Text through the stages, then truncation or windows. */
#include <string.h>

#include "base/checked.h"
#include "base/progress.h"
#include "base/utf8.h"
#include "tokenizer/stages.h"

typedef struct encoder {
    const tokenizer *t;
    token_sequence *out;
} encoder;

static bool take_word(void *context, letters word)
{
    const encoder *e = context;
    const subword_model *model = &e->t->model;
    size_t first = e->out->tokens.count;
    if (!model->kind->cut(model, word, e->out))
        return false;
    e->out->word++;
    for (size_t i = first; e->t->post.trim_offsets && i < e->out->tokens.count; i++) {
        const char *piece = model->vocabulary.pieces[e->out->tokens.items[i].id];
        letters spelling = {0};
        if (!letters_decode(e->out->scratch, piece, strlen(piece), &spelling))
            return false;
        sequence_count_blanks(&e->out->tokens.items[i], spelling);
    }
    return true;
}

static bool take_added(const encoder *e, letters part, const added_token *found)
{
    if (!sequence_add(e->out, found->id, part))
        return false;
    e->out->word++;
    if (e->t->post.trim_offsets)
        sequence_count_blanks(&e->out->tokens.items[e->out->tokens.count - 1], part);
    return true;
}

static bool take_normalized(void *context, letters part, const added_token *found)
{
    const encoder *e = context;
    if (found)
        return take_added(e, part, found);
    return pre_tokenizer_apply(&e->t->pre_tokenizer, e->out->scratch, part, take_word, context,
                               e->out->err);
}

static bool take_raw(void *context, letters part, const added_token *found)
{
    const encoder *e = context;
    if (found)
        return take_added(e, part, found);
    return normalizer_apply(&e->t->normalizer, e->out->scratch, &part, e->out->err) &&
           added_split(&e->t->added, true, part, take_normalized, context);
}

static bool encode_text(const tokenizer *t, text_span text, const char *name, token_sequence *out,
                        error *err)
{
    if (!text.bytes)
        return true;
    if (text.length > (size_t)LONGEST_TEXT_MIB << 20)
        return fail(err, ERROR_INPUT, "%s is longer than the limit of %d MiB", name,
                    LONGEST_TEXT_MIB);
    size_t valid = utf8_valid_length(text.bytes, text.length);
    if (valid < text.length)
        return fail(err, ERROR_INPUT, "%s is not UTF-8: it has the byte 0x%02X at offset %zu", name,
                    (unsigned char)text.bytes[valid], valid);
    out->text = text.bytes;
    out->err = err;
    encoder e = {t, out};
    letters all = {0};
    return (letters_decode(out->scratch, text.bytes, text.length, &all) &&
            added_split(&t->added, false, all, take_raw, &e)) ||
           fail_memory(err);
}

/* One call's texts as tokens. Start from {0}, and free `scratch`. */
typedef struct job {
    arena scratch;
    token_sequence sequences[2];
    excerpt kept[2];
    size_t room; /* for the texts' tokens, beside the template's */
} job;

static bool start_job(job *j, const tokenizer *t, text_span text, text_span pair, size_t max_length,
                      error *err)
{
    bool paired = pair.bytes != NULL;
    size_t extra = post_processor_extra(&t->post, paired);
    if (max_length > 0 && max_length < extra)
        return fail(err, ERROR_USAGE, "a length of %zu is too short: the special tokens take %zu",
                    max_length, extra);
    j->room = max_length > 0 ? max_length - extra : SIZE_MAX;
    j->sequences[0].scratch = j->sequences[1].scratch = &j->scratch;
    if (!progress_check(err) || !encode_text(t, text, "the text", &j->sequences[0], err) ||
        !encode_text(t, pair, "the second text", &j->sequences[1], err))
        return false;
    for (size_t i = 0; i < (paired ? 2 : 1); i++)
        j->kept[i] = (excerpt){&j->sequences[i], 0, j->sequences[i].tokens.count};
    return true;
}

/* Keeps up to `count` tokens, after skipping some from the end that truncation spares. */
static excerpt keep(const tokenizer *t, excerpt whole, size_t skipped, size_t count)
{
    count = min_size(count, whole.count - skipped);
    return (excerpt){whole.of, t->truncate_left ? whole.count - skipped - count : skipped, count};
}

/* The shorter text, or the first of two equals, gets at most half the room, rounded down. */
static void truncate_longest_first(const tokenizer *t, job *j)
{
    if (j->kept[0].count + j->kept[1].count <= j->room)
        return;
    excerpt *shorter = &j->kept[j->kept[0].count > j->kept[1].count];
    excerpt *longer = &j->kept[j->kept[0].count <= j->kept[1].count];
    *shorter = keep(t, *shorter, 0, j->room / 2);
    *longer = keep(t, *longer, 0, j->room - shorter->count);
}

bool tokenizer_encode(const tokenizer *t, arena *memory, text_span text, text_span pair,
                      size_t max_length, token_list *tokens, error *err)
{
    job j = {0};
    *tokens = (token_list){0};
    bool ok = start_job(&j, t, text, pair, max_length, err);
    if (ok) {
        truncate_longest_first(t, &j);
        ok = post_processor_apply(&t->post, memory, j.kept, tokens) || fail_memory(err);
    }
    arena_free(&j.scratch);
    return ok;
}

/* Windows can only move on if each holds more of the last text than it shares. */
static bool check_room(const job *j, size_t fixed, size_t max_length, size_t overlap, error *err)
{
    if (j->kept[0].count + j->kept[1].count <= j->room ||
        (fixed < j->room && overlap < j->room - fixed))
        return true;
    if (overlap >= j->room)
        return fail(err, ERROR_USAGE, "windows of %zu tokens are too short to overlap by %zu",
                    max_length, overlap);
    return fail(err, ERROR_INPUT,
                "the first text has %zu tokens, which leaves no room for the second in windows of "
                "%zu that overlap by %zu\nShorten it to %zu tokens or fewer.",
                fixed, max_length, overlap, j->room - overlap - 1);
}

static bool cut_windows(const tokenizer *t, arena *memory, job *j, size_t max_length,
                        size_t overlap, window_list *windows, error *err)
{
    bool paired = j->kept[1].of != NULL;
    size_t fixed = paired ? j->kept[0].count : 0;
    if (!check_room(j, fixed, max_length, overlap, err))
        return false;
    excerpt whole = j->kept[paired];
    size_t width = j->room - fixed;
    for (size_t skipped = 0;; skipped += width - overlap) {
        j->kept[paired] = keep(t, whole, skipped, width);
        token_list window = {0};
        if (!post_processor_apply(&t->post, memory, j->kept, &window) ||
            !array_push(memory, windows, window))
            return fail_memory(err);
        if (whole.count - skipped <= width)
            return true;
    }
}

bool tokenizer_encode_windows(const tokenizer *t, arena *memory, text_span text, text_span pair,
                              size_t max_length, size_t overlap, window_list *windows, error *err)
{
    job j = {0};
    *windows = (window_list){0};
    bool ok = start_job(&j, t, text, pair, max_length, err) &&
              cut_windows(t, memory, &j, max_length, overlap, windows, err);
    arena_free(&j.scratch);
    return ok;
}
