/* Dividing a product's input channel by a factor and multiplying its weights by the same changes
 * nothing in float, but evens out what is rounded: SmoothQuant (Xiao et al. 2023) for 8 bits, and
 * AWQ (Lin et al. 2023) for 4. Each matrix gets the candidate with the least predicted noise. */
#include <math.h>
#include <string.h>

#include "base/sorting.h"
#include "ops/floor.h"
#include "precision/absorb.h"
#include "precision/fixed_range.h"
#include "precision/quantizer.h"
#include "precision/selection.h"

/* After a GELU or ReLU, each row wakes other channels. Factors that suit a few rows, as a
 * classifier's last layer sees, coarsen the weights for all the channels that those did not wake.
 */
enum { FEWEST_SPARSE_ROWS = 32 };

/* Fewer say too little of how far values reach. */
enum { FEWEST_RANGE_ROWS = 256 };

static const float widest_factor = 1e4F;

/* A factor that no constant can take in costs a pass over the input. The noise must fall to this
 * share to pay for it. Four-bit products are slow enough to hide that pass. */
static const double worth_a_node[] = {
    [ROUNDING_PER_TOKEN] = 0.6, [ROUNDING_STATIC] = 0.8, [ROUNDING_BLOCKS] = 0.95};

typedef struct choice {
    const float *factors; /* NULL if the channels stay as they are */
    value *matrix;
    value *inverses; /* for a Mul; NULL if the input's constants take them in */
} choice;

typedef struct smoother {
    rounding kind;
    const quantize_plan *plan;
    value_notes choices; /* by the original matrices */
} smoother;

typedef struct search {
    noise_model model;
    bool only_shrinks;
    float *sizes, *tried, *best;
    double plain_noise, least_noise;
    code_range fixed;
    bool is_changed; /* some factor is not 1 */
} search;

static float median(const search *s, const float *items)
{
    size_t count = s->model.inputs->channels;
    size_t apart = count / 256 + 1;
    size_t taken = 0;
    for (size_t k = 0; k < count; k += apart)
        s->model.scratch[taken++] = items[k];
    sort_floats(s->model.scratch, taken);
    return fmaxf(s->model.scratch[taken / 2], 1e-20F);
}

static float weight_size(const channel_statistics *x, size_t channel)
{
    return fmaxf(sqrtf(x->study->squares[channel]), 1e-9F);
}

/* The logarithm of each channel's input over its weights, against the usual channel's. An input's
 * size lies between its root mean square and its peak. */
static void measure_channels(const search *s, rounding kind, float peak_share)
{
    const channel_statistics *x = s->model.inputs;
    for (size_t k = 0; k < x->channels; k++) {
        float typical = (float)sqrt(kind == ROUNDING_BLOCKS ? channel_spread(x, k)
                                                            : x->squares[k] / (double)x->rows);
        float peak = fmaxf(-x->lowest[k], x->highest[k]);
        s->sizes[k] = powf(typical, 1 - peak_share) * powf(peak, peak_share) * weight_size(x, k);
    }
    /* A channel that was quiet in the samples may not be so in others. */
    float least = median(s, s->sizes) / 2;
    for (size_t k = 0; k < x->channels; k++)
        s->sizes[k] = fmaxf(s->sizes[k], least) / weight_size(x, k) / weight_size(x, k);
    float usual = median(s, s->sizes);
    for (size_t k = 0; k < x->channels; k++)
        s->sizes[k] = logf(s->sizes[k] / usual);
}

static void try_strength(search *s, rounding kind, float strength)
{
    size_t count = s->model.inputs->channels;
    float lowest = s->only_shrinks ? 1 : 1 / widest_factor;
    for (size_t k = 0; k < count; k++)
        s->tried[k] = fminf(fmaxf(expf(strength * s->sizes[k]), lowest), widest_factor);
    double noise = noise_predict(&s->model, kind, s->tried);
    if (noise < s->least_noise) {
        s->least_noise = noise;
        memcpy(s->best, s->tried, count * sizeof(float));
    }
}

/* Leaves the factors in `best`, which starts as ones. False if they are still that. */
static bool find_factors(search *s, rounding kind, double needed_share)
{
    double needed = s->least_noise = needed_share * s->plain_noise;
    for (int share = 0; share <= (kind == ROUNDING_BLOCKS ? 0 : 2); share++) {
        measure_channels(s, kind, (float)share / 2);
        for (int eighths = 2; eighths <= 5; eighths++)
            try_strength(s, kind, (float)eighths / 8);
    }
    return s->least_noise < needed;
}

static value_statistics *describe(builder *b, const search *s, const value *matrix, bool with_hints)
{
    arena *memory = b->model->memory;
    const channel_statistics *x = s->model.inputs;
    value_statistics *totals = arena_copy(memory, matrix->statistics, sizeof *totals);
    smoothing *result = arena_new(memory, smoothing, 1);
    if (!totals || !result)
        return no_memory(b->err);
    result->hints = with_hints ? channel_hints(memory, x, s->best, b->err) : NULL;
    for (int kind = 0; kind < ROUNDING_NONE; kind++)
        result->errors[kind] = (float)sqrt(noise_predict(&s->model, (rounding)kind, s->best));
    result->fixed = s->fixed;
    if (s->fixed.step > 0)
        result->errors[ROUNDING_PER_TOKEN] = result->errors[ROUNDING_STATIC];
    result->error_before = (float)sqrt(s->plain_noise);
    totals->smoothed = result;
    return totals;
}

/* Whether every reader is a product that takes the matrix as it is, and the same way round. */
static bool serves_only_products(weighted_product product)
{
    for (const use *u = product.matrix->uses; u; u = u->next) {
        weighted_product other = product_of(u->node);
        if (other.matrix != product.matrix || other.transposed != product.transposed ||
            u != &u->node->inputs[1])
            return false;
    }
    return true;
}

static value *inverses_of(builder *b, const search *s, const value *matrix)
{
    size_t count = s->model.inputs->channels;
    for (size_t k = 0; k < count; k++)
        s->tried[k] = 1 / s->best[k];
    const char *name = build_text(b, "%s.smoothing", constant_name(matrix));
    return build_constant(b, name,
                          tensor_from_bytes(b->model->memory, DTYPE_FLOAT32, EXTENT((int64_t)count),
                                            s->tried, b->err));
}

/* Replaces the factors with those for one fixed range, unless that is far less exact. */
static bool try_fixed_range(search *s, float *spare)
{
    const double tolerated_noise = 4; /* twice the error */
    search fixed = *s;
    fixed.best = spare;
    memcpy(fixed.best, s->best, s->model.inputs->channels * sizeof(float));
    fixed.plain_noise = noise_predict(&s->model, ROUNDING_STATIC, s->best);
    bool changed = find_factors(&fixed, ROUNDING_STATIC, 0.8);
    if ((changed ? fixed.least_noise : fixed.plain_noise) >
        tolerated_noise * noise_predict(&s->model, ROUNDING_PER_TOKEN, s->best))
        return false;
    s->best = fixed.best;
    s->is_changed |= changed;
    return true;
}

static choice choose(builder *b, const smoother *state, const node *n, weighted_product product)
{
    size_t count = product.depth;
    float *floats = arena_alloc(b->model->memory, count, 6 * sizeof(float));
    if (!floats)
        return (choice){no_memory(b->err)};
    value *x = node_input(n, 0);
    float floor = 0;
    bool lopsided = value_floor(x, &floor);
    /* The integer product counts on a GELU's floor, which a factor below one would lower. */
    search s = {
        {product.matrix->statistics->inputs, lopsided, (size_t)state->plan->block_size, floats},
        floor < 0 && state->kind != ROUNDING_BLOCKS,
        floats + 2 * count,
        floats + 3 * count,
        floats + 4 * count};
    for (size_t k = 0; k < count; k++)
        s.best[k] = 1;
    s.plain_noise = noise_predict(&s.model, state->kind, s.best);
    bool is_free = value_only_reader(product.matrix) == n && can_absorb(x, count);
    bool may_change = serves_only_products(product) && plan_takes(state->plan, n, product);
    choice made = {.matrix = product.matrix};
    bool known_enough = !lopsided || s.model.inputs->rows >= FEWEST_SPARSE_ROWS;
    s.is_changed = may_change && known_enough &&
                   find_factors(&s, state->kind, is_free ? 0.98 : worth_a_node[state->kind]);
    bool may_fix = may_change && state->kind == ROUNDING_PER_TOKEN && state->plan->real_samples &&
                   s.model.inputs->rows >= FEWEST_RANGE_ROWS && value_only_reader(product.matrix) &&
                   is_bounded_by_norm(x);
    if (may_fix && try_fixed_range(&s, floats + 5 * count))
        s.fixed = fixed_range(s.model.inputs, s.best);
    if (s.is_changed) {
        made.factors = s.best;
        made.matrix = scaled_constant(b, product.matrix, product.transposed, s.best, false);
        made.inverses = is_free ? NULL : inverses_of(b, &s, product.matrix);
    }
    made.matrix->statistics =
        describe(b, &s, product.matrix, may_change && state->kind == ROUNDING_BLOCKS);
    return made;
}

static void rewrite(builder *b, node *n, void *state)
{
    smoother *s = state;
    weighted_product product = product_of(n);
    const value_statistics *known = product.matrix ? product.matrix->statistics : NULL;
    if (!known || !known->inputs || !known->inputs->study ||
        known->inputs->channels != product.depth)
        return;
    const choice *earlier = notes_get(&s->choices, product.matrix);
    choice made = earlier ? *earlier : choose(b, s, n, product);
    notes_put(b, &s->choices, product.matrix, &made, sizeof made);
    if (!made.factors || failed(b->err))
        return;
    value *x = node_input(n, 0);
    if (made.inverses)
        x = op_mul(b, x, made.inverses);
    else
        absorb(b, x, made.factors, product.depth);
    if (failed(b->err))
        return;
    node_set_input(n, 0, x);
    node_set_input(n, 1, made.matrix);
}

bool precision_smooth(const precision *p, model *m, const quantize_plan *plan, size_t threads,
                      error *err)
{
    static const pass smooth = {.name = "smooth", .rewrite = rewrite, .nested = true};
    if (!precision_uses_channels(p))
        return true;
    smoother state = {p->format->rounding, plan};
    return study_weights(m, threads, err) && pass_run_with(&smooth, m, &state, err) &&
           equalize_convolutions(m, plan, err);
}

bool precisions_smooth_alike(const precision *a, const precision *b)
{
    return a->format && b->format && a->format->rounding == b->format->rounding;
}
