#include "assess/batches.h"

#include <string.h>

#include "measure/axes.h"
#include "measure/feeds.h"
#include "measure/pairing.h"
#include "textio/caller.h"

/* All batches of all files are in memory at once. */
enum { MOST_TEXTS = 4096, MOST_OTHER_BATCHES = 16, MOST_MEDIA = 128 };

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Visits each of `count` places once, in steps near the golden section, so that the first few are
 * already a fair sample of a file that is sorted. */
static size_t spread(size_t index, size_t count)
{
    size_t step = (size_t)(0.618 * (double)count) + 1;
    while (common_divisor(step, count) != 1)
        step++;
    return (count / 2 + index * step) % count;
}

static bool keep(const batching *b, timed_batch batch)
{
    for (size_t i = 0; i < batch.arrays.count; i++) {
        ndarray *array = &batch.arrays.items[i];
        array->name = arena_strdup(b->memory, array->name);
        if (!array->name)
            return fail_memory(b->err);
    }
    return array_push(b->memory, b->made, batch) || fail_memory(b->err);
}

/* Cuts or repeats what lies between the first token and the last. Padding would not do, since some
 * files skip it. */
static bool stretch(const batching *b, arena *memory, token_list *text)
{
    token *tokens = arena_new(memory, token, b->length);
    if (!tokens)
        return fail_memory(b->err);
    for (size_t i = 0; i < b->length; i++)
        tokens[i] = text->items[i > 0 && text->count > 2 ? 1 + (i - 1) % (text->count - 2) : 0];
    tokens[b->length - 1] = text->items[text->count - 1];
    *text = (token_list){tokens, b->length};
    return true;
}

static bool tokenize(const batching *b, const task_model *m, const text_input *texts,
                     ndarray_list *arrays)
{
    arena scratch = {0};
    token_list *rows = arena_new(&scratch, token_list, b->size);
    bool ok = rows || fail_memory(b->err);
    for (size_t i = 0; ok && i < b->size; i++)
        ok = tokenizer_encode(m->tokenizer, &scratch, texts[i].text, texts[i].pair,
                              (size_t)m->limits.length, &rows[i], b->err) &&
             text_model_check_ids(m, rows[i], b->err) &&
             (b->length == 0 || stretch(b, &scratch, &rows[i]));
    task_model fed = *m;
    fed.graph = b->graph;
    fed.session = b->session;
    ok = ok && text_model_feed(&fed, b->memory, rows, &(size_t){b->size}, arrays, b->err);
    arena_free(&scratch);
    return ok;
}

bool batches_of_texts(const batching *b, const task_model *m, input_list texts)
{
    size_t count = round_up(texts.count, b->size) / b->size;
    for (size_t i = 0; i < count && i * b->size < MOST_TEXTS; i++) {
        text_input *rows = arena_new(b->memory, text_input, b->size);
        if (!rows)
            return fail_memory(b->err);
        size_t first = spread(i, count) * b->size;
        for (size_t k = 0; k < b->size; k++)
            rows[k] = texts.items[(first + k) % texts.count];
        timed_batch batch = {.texts = m ? NULL : rows, .samples = b->size};
        if ((m && !tokenize(b, m, rows, &batch.arrays)) || !keep(b, batch))
            return false;
    }
    return true;
}

static bool repeat_first_row(const batching *b, ndarray *array)
{
    const void *row = array->data;
    size_t bytes = ndarray_count(array) / (size_t)array->dims[0] * dtype_size(array->type);
    array->dims[0] = (int64_t)b->size;
    if (!ndarray_allocate(b->memory, array, b->err))
        return false;
    for (size_t i = 0; i < b->size; i++)
        memcpy((char *)array->data + i * bytes, row, bytes);
    return true;
}

static bool add_media(const batching *b, const workload *w, size_t index)
{
    arena scratch = {0}; /* for the whole recording, which may be long */
    ndarray_list arrays = {0};
    bool ok = workload_feed(w, b->session, index, &scratch, &arrays, b->err);
    for (size_t i = 0; ok && i < arrays.count; i++)
        ok = repeat_first_row(b, &arrays.items[i]);
    arrays.items = ok ? arena_copy(b->memory, arrays.items, arrays.count * sizeof(ndarray)) : NULL;
    arena_free(&scratch);
    return arrays.items ? keep(b, (timed_batch){arrays, .samples = b->size}) : fail_memory(b->err);
}

bool batches_of_media(const batching *b, const workload *w)
{
    for (size_t i = 0; i < min_size(w->count, MOST_OTHER_BATCHES) && i * b->size < MOST_MEDIA;
         i++) {
        if (!add_media(b, w, spread(i, w->count)))
            return false;
    }
    return true;
}

/* The size of the axis that is named as the batch; else of the first that may be it. */
static size_t count_samples(const model *m, ndarray_list arrays)
{
    int64_t guess = 0;
    for (const ndarray *a = arrays.items; arrays.count > 0 && a < arrays.items + arrays.count;
         a++) {
        const value *input = graph_input_named(m->graph, a->name);
        int declared = input ? input->shape.rank : 0;
        for (int axis = 0; axis < declared && axis < a->rank; axis++) {
            const char *symbol = input->shape.dims[axis].symbol;
            if (symbol && strcasestr(symbol, "batch"))
                return (size_t)a->dims[axis];
        }
        if (guess == 0 && (a->rank > 1 || (declared == 1 && !input->shape.dims[0].known)))
            guess = a->dims[0];
    }
    return guess > 0 ? (size_t)guess : 1;
}

bool batches_of_arrays(const batching *b, const workload *w)
{
    for (size_t i = 0; i < min_size(w->count, MOST_OTHER_BATCHES); i++) {
        ndarray_list arrays;
        if (!workload_feed(w, b->session, spread(i, w->count), b->memory, &arrays, b->err) ||
            !keep(b, (timed_batch){arrays, .samples = count_samples(b->graph, arrays)}))
            return false;
    }
    return true;
}

bool batches_borrow(const batching *b, batch_list theirs, const model *their_graph,
                    const char *origin)
{
    ndarray_list ports = session_inputs(b->session);
    for (size_t i = 0; i < theirs.count; i++) {
        timed_batch batch = theirs.items[i];
        ndarray_list given = {arena_new(b->memory, ndarray, ports.count), ports.count};
        pairing pairs;
        if (!given.items || !arrays_pair(b->memory, (named_arrays){ports, b->graph},
                                         (named_arrays){batch.arrays, their_graph}, &pairs, b->err))
            return fail_memory(b->err);
        for (size_t k = 0; k < pairs.count && pairs.count == ports.count; k++) {
            given.items[k] = *pairs.partners[k];
            given.items[k].name = ports.items[k].name;
        }
        /* Without a partner for each, binding the arrays as they are says which is missing. */
        if (!feeds_bind(b->memory, pairs.count == ports.count ? given : batch.arrays, origin, ports,
                        b->graph, &batch.arrays, b->err) ||
            !keep(b, batch))
            return false;
    }
    return true;
}

static size_t count_elements(const timed_batch *batch)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->arrays.count; i++)
        count += ndarray_count(&batch->arrays.items[i]);
    for (size_t i = 0; batch->texts && i < batch->samples; i++)
        count += batch->texts[i].text.length + batch->texts[i].pair.length;
    return count;
}

const timed_batch *batches_largest(batch_list batches)
{
    const timed_batch *largest = batches.items;
    for (size_t i = 1; i < batches.count; i++) {
        if (count_elements(&batches.items[i]) > count_elements(largest))
            largest = &batches.items[i];
    }
    return largest;
}

bool batch_run(const session *s, const timed_batch *batch, error *err)
{
    arena scratch = {0};
    ndarray_list outputs;
    bool ok = batch->texts ? text_file_run(s, &scratch, batch->texts, batch->samples, &outputs, err)
                           : session_run(s, &scratch, batch->arrays, &outputs, err);
    arena_free(&scratch);
    return ok;
}
