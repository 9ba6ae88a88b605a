/* An exam whose rows lie along the first axis of arrays, in .npz files. */
#include <string.h>
#include <strings.h>

#include "data/npz.h"
#include "ir/signature.h"
#include "measure/compare.h"
#include "measure/exam.h"
#include "measure/feeds.h"
#include "os/path.h"

enum { USUAL_BATCH = 8 };

typedef struct labelled_arrays {
    const char *path;
    ndarray_list inputs;
    ndarray labels;
    size_t rows;
} labelled_arrays;

static bool names_labels(const exam *e, const char *name)
{
    if (e->label_array)
        return strcasecmp(name, e->label_array) == 0;
    return strcasecmp(name, "labels") == 0 || strcasecmp(name, "label") == 0;
}

static bool load_file(const exam *e, arena *memory, const char *path, labelled_arrays *f)
{
    *f = (labelled_arrays){.path = path};
    if (!npz_load(memory, path, &f->inputs, e->err))
        return false;
    size_t at = 0;
    while (at < f->inputs.count && !names_labels(e, f->inputs.items[at].name))
        at++;
    if (at == f->inputs.count) {
        buffer held = {0};
        ports_print(f->inputs, &held);
        error_set(e->err, ERROR_INPUT,
                  "%s has no array %s; it holds %s\n--label-column names the array of labels.",
                  path, e->label_array ? e->label_array : "labels or label", buffer_text(&held));
        buffer_free(&held);
        return false;
    }
    f->labels = f->inputs.items[at];
    f->inputs.items[at] = f->inputs.items[--f->inputs.count];
    if (f->labels.unread || !ndarray_is_numeric(&f->labels) || f->labels.rank > 2 ||
        ndarray_count(&f->labels) == 0)
        return fail(e->err, ERROR_INPUT,
                    "%s: %s should hold a number for each row, or for each row and class", path,
                    f->labels.name);
    f->rows = f->labels.rank > 0 ? (size_t)f->labels.dims[0] : 1;
    return true;
}

static bool add_rows(exam *e, const labelled_arrays *f)
{
    size_t width = ndarray_count(&f->labels) / f->rows;
    for (size_t row = 0; row < f->rows; row++) {
        gold *right = arena_new(e->memory, gold, 1);
        const char **texts = arena_new(e->memory, const char *, width);
        const char *place = arena_printf(e->memory, "%s[%zu]", path_name(f->path), row);
        if (!right || !texts || !place)
            return false;
        *right = (gold){width > 1 ? GOLD_LABEL_LIST : GOLD_LABEL, {texts, width, width}};
        for (size_t i = 0; i < width; i++) {
            texts[i] = arena_printf(e->memory, "%.15g", ndarray_get(&f->labels, row * width + i));
            if (!texts[i])
                return false;
        }
        text_input added = {.text = {place, strlen(place)},
                            .unit = "row",
                            .number = e->rows.count + 1,
                            .gold = right};
        if (!array_push(e->memory, &e->rows, added))
            return false;
    }
    return true;
}

bool exam_load_arrays(exam *e)
{
    bool ok = npz_list(e->memory, e->path, &e->array_files, e->err);
    for (size_t i = 0; ok && i < e->array_files.count; i++) {
        arena scratch = {0};
        labelled_arrays f;
        ok = load_file(e, &scratch, e->array_files.items[i], &f) &&
             (add_rows(e, &f) || fail_memory(e->err));
        arena_free(&scratch);
    }
    return ok;
}

/* Copies `size` rows from `first` on; past the end, the last repeats, for a fixed batch axis. An
 * array that has no row for each label, as a scalar has not, is passed whole. */
static bool slice(const labelled_arrays *f, size_t first, size_t size, arena *memory,
                  ndarray_list *batch, error *err)
{
    batch->count = f->inputs.count;
    batch->items = arena_copy(memory, f->inputs.items, batch->count * sizeof(ndarray));
    if (!batch->items)
        return fail_memory(err);
    for (ndarray *a = batch->items; a < batch->items + batch->count; a++) {
        if (a->unread || a->rank == 0 || (size_t)a->dims[0] != f->rows)
            continue;
        const char *whole = a->data;
        size_t bytes = ndarray_count(a) / f->rows * dtype_size(a->type);
        a->dims[0] = (int64_t)size;
        if (!ndarray_allocate(memory, a, err))
            return false;
        for (size_t i = 0; bytes > 0 && i < size; i++)
            memcpy((char *)a->data + i * bytes, whole + min_size(first + i, f->rows - 1) * bytes,
                   bytes);
    }
    return true;
}

static bool run_batch(const sitting *s, const labelled_arrays *f, size_t first, size_t size,
                      const ndarray **logits)
{
    const task_model *m = s->model;
    ndarray_list batch;
    ndarray_list inputs;
    ndarray_list outputs;
    if (!slice(f, first, size, s->scratch, &batch, s->err) ||
        !feeds_bind(s->scratch, batch, f->path, session_inputs(m->session), m->graph, &inputs,
                    s->err) ||
        !session_run(m->session, s->scratch, inputs, &outputs, s->err))
        return false;
    *logits = exam_logits_among(outputs, m->graph);
    const ndarray *found = *logits;
    if (found && ndarray_is_real(found) && found->rank > 0 && (size_t)found->dims[0] == size &&
        ndarray_count(found) == size * m->labels.count)
        return true;
    return fail(s->err, ERROR_INPUT,
                "%s: for %zu labelled rows and %zu classes, the graph gives %s\nIt must be a "
                "classifier, and each input must have a row for each of the file's %zu labels.",
                f->path, size, m->labels.count, found ? ndarray_print_shape(found).text : "nothing",
                f->rows);
}

static bool mark_row(sitting *s, const ndarray *logits, size_t slot, size_t row, outcome *result)
{
    size_t width = s->model->labels.count;
    float *items = arena_new(s->scratch, float, width);
    if (!items)
        return fail_memory(s->err);
    ndarray_read_floats(logits, slot * width, width, items);
    prediction p = {&(output_rows){"logits", items, 1, width}, 1};
    s->broken_rows += !predictions_finite(&p, 1);
    return s->exam->grader->mark(s, row, (window_list){0}, &p, result);
}

/* `base` is how many rows the earlier files had. */
static bool sit_file(sitting *s, const labelled_arrays *f, size_t base, outcome *outcomes)
{
    const exam *e = s->exam;
    ndarray_list ports = session_inputs(s->model->session);
    int64_t fixed = ports.count > 0 && ports.items[0].rank > 0 ? ports.items[0].dims[0] : -1;
    size_t step = e->batch_size > 0 ? e->batch_size : USUAL_BATCH;
    step = fixed > 0 ? (size_t)fixed : step;
    bool ok = true;
    for (size_t first = 0; ok && first < f->rows; first += step) {
        size_t count = min_size(step, f->rows - first);
        size_t row = base + first;
        const ndarray *logits = NULL;
        ok = progress_report(e->listener, PROGRESS_EVALUATE, s->name, row, e->rows.count, s->err) &&
             run_batch(s, f, first, fixed > 0 ? step : count, &logits);
        for (size_t i = 0; ok && i < count; i++)
            ok = mark_row(s, logits, i, row + i, &outcomes[row + i]);
        arena_free(s->scratch);
    }
    return ok;
}

bool exam_sit_arrays(sitting *s, outcome *outcomes)
{
    const exam *e = s->exam;
    bool ok = true;
    size_t done = 0;
    for (size_t i = 0; ok && i < e->array_files.count && done <= e->rows.count; i++) {
        arena memory = {0};
        labelled_arrays f;
        ok = load_file(e, &memory, e->array_files.items[i], &f) &&
             (f.rows > e->rows.count - done || sit_file(s, &f, done, outcomes));
        done += f.rows;
        arena_free(&memory);
    }
    return ok && (done == e->rows.count ||
                  fail(s->err, ERROR_INPUT, "%s changed while it was read", e->path));
}

const ndarray *exam_logits_among(ndarray_list outputs, const model *m)
{
    for (size_t i = 0; i < outputs.count; i++) {
        if (strcmp(signature_original_name(m, outputs.items[i].name), "logits") == 0)
            return &outputs.items[i];
    }
    return outputs.count > 0 ? outputs.items : NULL;
}
