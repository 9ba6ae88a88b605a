/* One pass over each matrix, in the order in which its file has it. */
#include <math.h>

#include "os/threads.h"
#include "passes/pass.h"
#include "precision/noise.h"
#include "tensor/recipes.h"

typedef struct subject {
    const tensor *stored;
    bool rows_are_outputs;
    weight_study *study;
} subject;

typedef ARRAY(subject) subject_list;

/* The kept outputs are evenly spread. Gives kept_count for any other. */
static size_t kept_index(const weight_study *w, size_t output)
{
    size_t apart = w->outputs / w->kept_count;
    return output % apart == 0 ? min_size(output / apart, w->kept_count) : w->kept_count;
}

static void add_output(weight_study *w, size_t output, const float *weights, size_t channels)
{
    for (size_t k = 0; k < channels; k++) {
        float size = fabsf(weights[k]);
        w->peaks[k] = size > w->peaks[k] ? size : w->peaks[k];
        w->squares[k] += size * size;
    }
    size_t index = kept_index(w, output);
    for (size_t k = 0; index < w->kept_count && k < channels; k++)
        w->kept[index * channels + k] = weights[k];
}

static void add_channel(weight_study *w, size_t channel, const float *weights, size_t channels)
{
    enum { LANES = 8 }; /* sums that do not wait for each other */
    float sums[LANES] = {0};
    size_t whole = w->outputs - w->outputs % LANES;
    for (size_t n = 0; n < whole; n += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += weights[n + lane] * weights[n + lane];
    }
    for (size_t n = whole; n < w->outputs; n++)
        sums[0] += weights[n] * weights[n];
    for (size_t lane = 0; lane < LANES; lane++)
        w->squares[channel] += sums[lane];
    w->peaks[channel] = kernels_best()->peak(weights, w->outputs);
    for (size_t i = 0; i < w->kept_count; i++)
        w->kept[i * channels + channel] = weights[i * (w->outputs / w->kept_count)];
}

static bool study_one(void *context, size_t job, size_t worker, error *err)
{
    (void)worker;
    const subject *s = &((const subject_list *)context)->items[job];
    const tensor *t = s->stored;
    size_t step = recipe_strip_rows(t->columns * sizeof(float));
    workspace work = workspace_start(err);
    float *floats = workspace_take(&work, step * t->columns * sizeof(float));
    bool ok = floats != NULL;
    for (size_t row = 0; ok && row < t->rows; row += step) {
        tile strip = {row, min_size(step, t->rows - row), 0, t->columns};
        ok = tensor_read(t, strip, floats, t->columns, &work);
        for (size_t r = 0; ok && r < strip.rows; r++) {
            if (s->rows_are_outputs)
                add_output(s->study, row + r, floats + r * t->columns, t->columns);
            else
                add_channel(s->study, row + r, floats + r * t->columns, t->rows);
        }
    }
    workspace_free(&work);
    return ok;
}

static bool add_subject(arena *memory, subject_list *subjects, weighted_product product, error *err)
{
    const tensor *t = product.matrix->constant;
    size_t outputs = tensor_count(t) / product.depth;
    size_t kept = min_size(outputs, STUDIED_COLUMNS);
    float *floats = arena_alloc(memory, product.depth, (kept + 2) * sizeof(float));
    weight_study *w = arena_new(memory, weight_study, 1);
    if (!floats || !w)
        return fail_memory(err);
    *w = (weight_study){outputs, kept, floats, floats + product.depth, floats + 2 * product.depth};
    product.matrix->statistics->inputs->study = w;
    subject made = {t->by_columns ? tensor_transpose(memory, t, err) : t,
                    product.transposed != t->by_columns, w};
    return made.stored && (array_push(memory, subjects, made) || fail_memory(err));
}

bool study_weights(model *m, size_t threads, error *err)
{
    subject_list subjects = {0};
    for (const node *n = m->graph->first; n; n = n->next) {
        weighted_product product = product_of(n);
        const value_statistics *known = product.matrix ? product.matrix->statistics : NULL;
        if (known && known->inputs && !known->inputs->study &&
            tensor_count(product.matrix->constant) > 0 &&
            !add_subject(m->memory, &subjects, product, err))
            return false;
    }
    return parallel_for(threads, subjects.count, study_one, &subjects, err);
}
