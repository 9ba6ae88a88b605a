/* Running a file on an exam's texts. Rows are taken a round at a time, in the file's order, so that
 * memory is bounded and the pace even. Within a round, sequences of like length share a batch. */
#include <stdlib.h>

#include "measure/compare.h"
#include "measure/exam.h"

/* On a CPU, a batch of more tokens is no faster. */
enum { ROUND_TOKENS = 16384, BATCH_TOKENS = 1024 };

typedef struct piece {
    token_list tokens;
    size_t place; /* in the order of the rows */
} piece;

typedef struct round_of_rows {
    size_t first;
    ARRAY(window_list) rows;
    ARRAY(piece) pieces;
    size_t tokens;
    prediction *predictions; /* by place */
} round_of_rows;

/* Passes the sitting's error on, with the row that caused it. */
static bool blame(const sitting *s, size_t row)
{
    const exam *e = s->exam;
    const text_input *input = &e->rows.items[row];
    return fail(e->err, s->err->kind, "%s, %s %zu: %s\n%s", e->path, input->unit, input->number,
                s->err->message, s->err->hint);
}

static bool add_row(sitting *s, round_of_rows *r, size_t row)
{
    window_list pieces = {0};
    if (!s->exam->grader->encode(s, &s->exam->rows.items[row], &pieces))
        return false;
    for (size_t i = 0; i < pieces.count; i++) {
        piece added = {pieces.items[i], r->pieces.count};
        if (!text_model_check_ids(s->model, added.tokens, s->err))
            return false;
        if (!array_push(s->scratch, &r->pieces, added))
            return fail_memory(s->err);
        r->tokens += added.tokens.count;
    }
    return array_push(s->scratch, &r->rows, pieces) || fail_memory(s->err);
}

static int by_length(const void *a, const void *b)
{
    const piece *x = a;
    const piece *y = b;
    if (x->tokens.count != y->tokens.count)
        return x->tokens.count < y->tokens.count ? -1 : 1;
    return (x->place > y->place) - (x->place < y->place);
}

/* How many of the sorted pieces go in the next batch. */
static size_t batch_count(const exam *e, const piece *pieces, size_t left)
{
    if (e->batch_size > 0)
        return min_size(e->batch_size, left);
    size_t count = 1;
    while (count < left && (count + 1) * pieces[count].tokens.count <= BATCH_TOKENS)
        count++;
    return count;
}

static bool predict_round(const sitting *s, round_of_rows *r)
{
    const exam *e = s->exam;
    size_t count = r->pieces.count;
    token_list *texts = arena_new(s->scratch, token_list, count);
    prediction *sorted = arena_new(s->scratch, prediction, count);
    r->predictions = arena_new(s->scratch, prediction, count);
    if (!texts || !sorted || !r->predictions)
        return fail_memory(e->err);
    if (count > 1)
        qsort(r->pieces.items, count, sizeof(piece), by_length);
    for (size_t i = 0; i < count; i++)
        texts[i] = r->pieces.items[i].tokens;

    for (size_t done = 0, tokens = 0; done < count;) {
        size_t size = batch_count(e, r->pieces.items + done, count - done);
        size_t rows = r->first + r->rows.count * tokens / max_size(r->tokens, 1);
        if (!progress_report(e->listener, PROGRESS_EVALUATE, s->name, rows, e->rows.count,
                             e->err) ||
            !predict(s->model, s->scratch, texts + done, size, 0, sorted + done, e->err))
            return false;
        for (size_t end = done + size; done < end; done++) {
            r->predictions[r->pieces.items[done].place] = sorted[done];
            tokens += texts[done].count;
        }
    }
    return true;
}

/* Moves `*next` past the rows that it graded. */
static bool sit_round(sitting *s, size_t *next, outcome *outcomes)
{
    const exam *e = s->exam;
    round_of_rows r = {.first = *next};
    for (; *next < e->rows.count && r.tokens < ROUND_TOKENS; ++*next) {
        if (!add_row(s, &r, *next))
            return blame(s, *next);
    }
    if (!predict_round(s, &r))
        return false;
    const prediction *predictions = r.predictions;
    for (size_t i = 0; i < r.rows.count; i++) {
        window_list pieces = r.rows.items[i];
        s->broken_rows += !predictions_finite(predictions, pieces.count);
        if (!e->grader->mark(s, r.first + i, pieces, predictions, &outcomes[r.first + i]))
            return blame(s, r.first + i);
        predictions += pieces.count;
    }
    return true;
}

static bool sit_texts(sitting *s, outcome *outcomes)
{
    bool ok = true;
    for (size_t next = 0; ok && next < s->exam->rows.count; arena_free(s->scratch))
        ok = sit_round(s, &next, outcomes);
    return ok;
}

static void warn(const sitting *s)
{
    const exam *e = s->exam;
    if (s->cut_rows > 0)
        progress_say(e->listener, PROGRESS_WARNING,
                     "%s takes %zu tokens, so %zu of %zu rows were cut", s->name,
                     (size_t)s->model->limits.length, s->cut_rows, e->rows.count);
    if (s->unseen_words > 0)
        progress_say(e->listener, PROGRESS_WARNING,
                     "%s: the tokenizer makes nothing of %zu of the words, which get no tag",
                     s->name, s->unseen_words);
    if (s->broken_rows > 0)
        progress_say(e->listener, PROGRESS_WARNING,
                     "%s gives NaN or an infinity for %zu of %zu rows", s->name, s->broken_rows,
                     e->rows.count);
}

bool exam_sit(const exam *e, const task_model *m, const char *name, arena *memory,
              outcome *outcomes)
{
    arena scratch = {0};
    error of_row = {0};
    bool has_arrays = e->array_files.count > 0;
    bool has_texts = !has_arrays && m->modality == MODALITY_TEXT;
    sitting s = {e, m, name, memory, &scratch, has_texts ? &of_row : e->err};
    if (!(has_texts ? sit_texts : has_arrays ? exam_sit_arrays : exam_sit_media)(&s, outcomes))
        return false;
    warn(&s);
    return progress_report(e->listener, PROGRESS_EVALUATE, name, e->rows.count, e->rows.count,
                           e->err);
}
