#include "measure/seeded.h"

#include <math.h>

#include "base/checked.h"
#include "base/text.h"
#include "ir/signature.h"
#include "measure/axes.h"
#include "measure/feeds.h"
#include "measure/tables.h"

typedef enum filling {
    FILL_NORMAL,
    FILL_SCALE, /* near 1 */
    FILL_ONES,
    FILL_ZEROS,
    FILL_BELOW, /* any integer below the bound */
    FILL_POSITIONS,
    FILL_LENGTHS, /* of the first input's rows */
    FILL_COUNT,   /* 1, 2 or 3 */
    FILL_FLAG,
} filling;

typedef struct seeded_rule {
    filling filling;
    int64_t bound;
} seeded_rule;

/* Likeliest first. Traces often bake in a batch of 1, position tables can be short, and
 * convolutions need enough to stride over. */
static const axis_sizes candidates[][SEEDED_SHAPE_SETS] = {
    {{2, 24, 16000, 224, 3}, {3, 13, 6000, 224, 3}},
    {{1, 24, 16000, 224, 3}, {1, 13, 6000, 224, 3}},
    {{2, 8, 512, 64, 3}, {2, 5, 256, 64, 3}},
    {{1, 128, 48000, 256, 3}, {1, 128, 48000, 256, 3}},
    {{1, 16, 16, 32, 1}, {1, 16, 16, 32, 1}},
    {{1, 512, 1024, 512, 3}, {1, 512, 1024, 512, 3}},
    {{1, 1, 1, 640, 3}, {1, 1, 1, 640, 3}},
};

static seeded_rule rule_for(const model *m, const ndarray *port)
{
    const char *name = signature_original_name(m, port->name);
    bool is_single = port->rank == 0 || (port->rank == 1 && port->dims[0] == 1);
    if (strcasestr(name, "mask"))
        return (seeded_rule){strcasestr(name, "padding") ? FILL_ZEROS : FILL_ONES};
    if (ndarray_is_real(port))
        return (seeded_rule){is_single ? FILL_SCALE : FILL_NORMAL};
    if (port->type == DTYPE_BOOL)
        return (seeded_rule){is_single ? FILL_FLAG : FILL_BELOW, 2};
    int64_t rows = table_rows_for(graph_input_named(m->graph, port->name));
    int64_t most = INT64_C(1) << (dtype_size(port->type) < 4 ? dtype_bits(port->type) - 1 : 31);
    rows = rows < most ? rows : most;
    if (strcasestr(name, "position"))
        return (seeded_rule){FILL_POSITIONS, rows > 0 ? rows : most};
    if (rows > 0)
        return (seeded_rule){FILL_BELOW, rows};
    if (port->rank == 1 && strcasestr(name, "len") && dtype_size(port->type) >= 4)
        return (seeded_rule){FILL_LENGTHS};
    if (is_single)
        return (seeded_rule){FILL_COUNT};
    /* Bytes are pixels, as a rule. Wider integers may index a table that was not found. */
    return (seeded_rule){FILL_BELOW, port->type == DTYPE_UINT8  ? 256
                                     : port->type == DTYPE_INT8 ? 128
                                                                : 2};
}

/* Steele, Lea and Flood's SplitMix64, as a number between 0 and 1 that is neither. */
static double uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return ((double)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

static double normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

static void fill(ndarray_list arrays, size_t input, seeded_rule rule, size_t sample)
{
    const ndarray *array = &arrays.items[input];
    const ndarray *first = &arrays.items[0];
    uint64_t state = (uint64_t)sample << 32 | input;
    size_t row = array->rank > 0 ? (size_t)array->dims[array->rank - 1] : 1;
    for (size_t i = 0, count = ndarray_count(array); i < count; i++) {
        double number = rule.filling == FILL_ONES;
        if (rule.filling == FILL_NORMAL)
            number = normal(&state);
        else if (rule.filling == FILL_SCALE)
            number = 0.5 + uniform(&state);
        else if (rule.filling == FILL_BELOW)
            number = floor(uniform(&state) * (double)rule.bound);
        else if (rule.filling == FILL_POSITIONS)
            number = (double)(i % row % (size_t)rule.bound);
        else if (rule.filling == FILL_LENGTHS)
            number = first->rank > 1 ? (double)first->dims[1] : 1;
        else if (rule.filling == FILL_COUNT)
            number = (double)(1 + sample % 3);
        else if (rule.filling == FILL_FLAG) /* Each value meets each set of shapes. */
            number = (double)((sample + sample / 2 + input * (sample / 4)) % 2);
        ndarray_set(array, i, number);
    }
}

bool seeded_make(const seeded_inputs *plan, size_t index, arena *memory, ndarray_list *arrays,
                 error *err)
{
    *arrays = plan->shapes[index % SEEDED_SHAPE_SETS];
    arrays->items = arena_copy(memory, arrays->items, arrays->count * sizeof(ndarray));
    if (!arrays->items)
        return fail_memory(err);
    for (size_t i = 0; i < arrays->count; i++) {
        if (!ndarray_allocate(memory, &arrays->items[i], err))
            return false;
        fill(*arrays, i, plan->rules[i], plan->first + index);
    }
    return true;
}

static bool choose_rules(arena *memory, const model *m, seeded_inputs *plan, error *err)
{
    ndarray_list ports;
    if (!graph_input_ports(memory, m, &ports, err))
        return false;
    seeded_rule *rules = arena_new(memory, seeded_rule, ports.count);
    if (!rules)
        return fail_memory(err);
    for (size_t i = 0; i < ports.count; i++) {
        if (!ndarray_is_numeric(&ports.items[i]))
            return fail(err, ERROR_UNSUPPORTED,
                        "the graph cannot be fed: its input %s is not a tensor of plain numbers",
                        ports.items[i].name);
        rules[i] = rule_for(m, &ports.items[i]);
    }
    plan->rules = rules;
    return true;
}

static axis_sizes sizes_for(size_t candidate, size_t set, const axis_sizes *wanted)
{
    if (!wanted)
        return candidates[candidate][set];
    axis_sizes sizes = candidates[candidate][0];
    sizes.batch = wanted->batch ? wanted->batch : sizes.batch;
    sizes.length = wanted->length ? wanted->length : sizes.length;
    sizes.waveform = wanted->waveform ? wanted->waveform : sizes.waveform;
    return sizes;
}

static bool choose_shapes(arena *memory, const model *m, const char *shapes, size_t candidate,
                          const axis_sizes *wanted, seeded_inputs *plan, error *err)
{
    for (size_t i = 0; i < SEEDED_SHAPE_SETS; i++) {
        if (!graph_input_ports(memory, m, &plan->shapes[i], err) ||
            !axes_choose(m, shapes, sizes_for(candidate, i, wanted), plan->shapes[i], err))
            return false;
    }
    return true;
}

static bool runs(const seeded_inputs *plan, const session *probe, error *problem)
{
    bool ok = true;
    for (size_t i = 0; ok && i < SEEDED_SHAPE_SETS; i++) {
        arena scratch = {0};
        ndarray_list inputs;
        ndarray_list outputs;
        ok = seeded_make(plan, i, &scratch, &inputs, problem) &&
             session_run(probe, &scratch, inputs, &outputs, problem);
        arena_free(&scratch);
    }
    return ok;
}

static bool find_plan(arena *memory, const model *m, const char *shapes, const axis_sizes *wanted,
                      const session *probe, seeded_inputs *plan, error *err)
{
    if (!choose_rules(memory, m, plan, err))
        return false;
    error first_problem = {0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!choose_shapes(memory, m, shapes, i, wanted, plan, err))
            return false;
        if (!probe || runs(plan, probe, &first_problem))
            return true;
    }
    return fail(err, ERROR_UNSUPPORTED,
                "the graph does not run on synthetic inputs: %s\n"
                "Give real inputs with --data FILE.npz, or other sizes with --shape NAME=2x128.",
                first_problem.message);
}

bool seeded_plan(arena *memory, const model *m, const char *shapes, const session *probe,
                 seeded_inputs *plan, error *err)
{
    return find_plan(memory, m, shapes, NULL, probe, plan, err);
}

bool seeded_plan_sized(arena *memory, const model *m, const char *shapes, axis_sizes wanted,
                       const session *probe, seeded_inputs *plan, error *err)
{
    return find_plan(memory, m, shapes, &wanted, probe, plan, err);
}
