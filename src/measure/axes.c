#include "measure/axes.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/list.h"
#include "base/text.h"
#include "ir/signature.h"
#include "measure/feeds.h"

typedef struct sizing {
    arena memory;
    const model *model;
    ndarray_list ports;
    axis_sizes sizes;
    map by_symbol; /* to an int64_t */
    error *err;
} sizing;

const value *graph_input_named(const graph *g, const char *name)
{
    for (size_t i = 0; i < g->inputs.count; i++) {
        if (text_equal(g->inputs.items[i]->name, name))
            return g->inputs.items[i];
    }
    return NULL;
}

static const value *input_of(const sizing *s, const ndarray *port)
{
    return graph_input_named(s->model->graph, port->name);
}

static const char *symbol_of(const sizing *s, const ndarray *port, int axis)
{
    const shape *declared = &input_of(s, port)->shape;
    const char *symbol = axis < declared->rank ? declared->dims[axis].symbol : NULL;
    return symbol && symbol[0] && !text_equal(symbol, "?") ? symbol : NULL;
}

/* The first size that a symbol is given stays. */
static bool bind(sizing *s, const char *symbol, int64_t size)
{
    if (!symbol || map_get(&s->by_symbol, symbol))
        return true;
    int64_t *kept = arena_copy(&s->memory, &size, sizeof size);
    return (kept && map_put(&s->memory, &s->by_symbol, symbol, kept)) || fail_memory(s->err);
}

/* "2x128" */
static bool parse_sizes(const char *text, ndarray *parsed)
{
    for (char *end = NULL; *text; text = end + (*end != '\0')) {
        if (*text < '0' || *text > '9' || parsed->rank == MAX_RANK)
            return false;
        parsed->dims[parsed->rank] = strtoll(text, &end, 10);
        if (parsed->dims[parsed->rank++] > INT32_MAX ||
            (*end && ((*end != 'x' && *end != 'X') || !end[1])))
            return false;
    }
    return parsed->rank > 0;
}

static bool refuse_shape(const sizing *s, const char *item, const char *problem)
{
    buffer taken = {0};
    ports_print(s->ports, &taken);
    error_set(s->err, ERROR_USAGE, "the shape %s %s\nThe graph takes %s.", item, problem,
              buffer_text(&taken));
    buffer_free(&taken);
    return false;
}

static bool give_port_shape(sizing *s, ndarray *port, const ndarray *wanted, const char *item)
{
    bool ranked = input_of(s, port)->shape.rank >= 0;
    if (ranked && wanted->rank != port->rank)
        return refuse_shape(s, item, "has the wrong number of axes");
    for (int i = 0; ranked && i < port->rank; i++) {
        const char *symbol = symbol_of(s, port, i);
        const int64_t *bound = symbol ? map_get(&s->by_symbol, symbol) : NULL;
        if (port->dims[i] >= 0 && port->dims[i] != wanted->dims[i])
            return refuse_shape(s, item, "changes an axis that is fixed");
        if (bound && *bound != wanted->dims[i])
            return refuse_shape(s, item, "gives an axis a second size");
        if (!bind(s, symbol, wanted->dims[i]))
            return false;
    }
    port->rank = wanted->rank;
    memcpy(port->dims, wanted->dims, sizeof port->dims);
    return true;
}

static bool apply_shape(sizing *s, const char *item)
{
    const char *equals = strrchr(item, '=');
    ndarray wanted = {0};
    if (!equals || !parse_sizes(equals + 1, &wanted))
        return refuse_shape(s, item, "is not of the form NAME=2x128");
    const char *name = arena_strndup(&s->memory, item, (size_t)(equals - item));
    if (!name)
        return fail_memory(s->err);
    bool names_axis = false;
    for (ndarray *port = s->ports.items; port < s->ports.items + s->ports.count; port++) {
        if (text_equal(name, port->name) ||
            text_equal(name, signature_original_name(s->model, port->name)))
            return give_port_shape(s, port, &wanted, item);
        for (int i = 0; i < port->rank; i++)
            names_axis |= text_equal(name, symbol_of(s, port, i));
    }
    if (!names_axis || wanted.rank != 1)
        return refuse_shape(s, item, "names no input");
    return bind(s, name, wanted.dims[0]);
}

/* The size that the weights of a Conv or a MatMul demand of the input that they read; else -1. */
static int64_t size_by_weights(const value *input, int axis)
{
    for (const use *u = input->uses; u; u = u->next) {
        const value *weight = u->node && u == u->node->inputs ? node_input(u->node, 1) : NULL;
        if (!weight || !weight->constant || weight->shape.rank < 2)
            continue;
        int64_t size = 0;
        if (node_is(u->node, "Conv") && axis == 1 &&
            checked_mul(weight->shape.dims[1].size, node_int(u->node, "group", 1), &size))
            return size;
        if (node_is(u->node, "MatMul") && axis == input->shape.rank - 1)
            return shape_from_end(&weight->shape, -2).size;
        if (node_is(u->node, "Gemm") && axis == (node_int(u->node, "transA", 0) ? 0 : 1))
            return weight->shape.dims[node_int(u->node, "transB", 0) ? 1 : 0].size;
    }
    return -1;
}

static bool mentions(const char *symbol, const char *const *words)
{
    for (; symbol && *words; words++) {
        if (strcasestr(symbol, *words))
            return true;
    }
    return false;
}

static int64_t size_by_role(const sizing *s, const ndarray *port, int axis)
{
    const char *symbol = symbol_of(s, port, axis);
    bool is_signal =
        (ndarray_is_real(port) || port->type == DTYPE_UINT8) && !strcasestr(port->name, "mask");
    bool is_single_track = port->rank <= 2 || (port->rank == 3 && port->dims[1] == 1);
    if (mentions(symbol, TEXTS("batch")))
        return s->sizes.batch;
    if (mentions(symbol, TEXTS("past")))
        return 0;
    if (mentions(symbol, TEXTS("channel")))
        return s->sizes.channels;
    if (mentions(symbol, TEXTS("height", "width")))
        return s->sizes.image;
    if (axis == 0 && !mentions(symbol, TEXTS("seq", "len", "time", "frame", "sample", "token")))
        return s->sizes.batch;
    if (is_signal && is_single_track && axis == port->rank - 1)
        return s->sizes.waveform;
    if (is_signal && port->rank == 4 && !mentions(symbol, TEXTS("seq", "len")))
        return axis == 1 && port->dims[3] != 3 ? s->sizes.channels : s->sizes.image;
    return s->sizes.length;
}

/* Exporters name an axis "past_length + length" or "length + 1". -1 unless all terms are known. */
static int64_t size_of_sum(sizing *s, const char *symbol)
{
    int64_t total = 0;
    for (char *rest = arena_strdup(&s->memory, symbol); rest;) {
        char *term = strsep(&rest, "+");
        term += strspn(term, " ");
        term[strcspn(term, " ")] = '\0';
        const int64_t *bound = map_get(&s->by_symbol, term);
        ndarray number = {0};
        if (!bound && !parse_sizes(term, &number))
            return -1;
        total += bound ? *bound : number.dims[0];
    }
    return total;
}

/* In this order, so that the better reason settles a symbol that several inputs share. */
typedef enum reason { BY_WEIGHTS, BY_SIGNAL_ROLE, BY_ROLE, BY_SUM, REASON_COUNT } reason;

static int64_t size_by(sizing *s, reason why, const ndarray *port, int axis)
{
    const char *symbol = symbol_of(s, port, axis);
    const int64_t *bound = symbol ? map_get(&s->by_symbol, symbol) : NULL;
    if (bound)
        return *bound;
    if (why == BY_WEIGHTS)
        return size_by_weights(input_of(s, port), axis);
    if (symbol && strchr(symbol, '+')) {
        int64_t sum = why == BY_SUM ? size_of_sum(s, symbol) : -1;
        return why == BY_SUM && sum < 0 ? s->sizes.length : sum;
    }
    return why != BY_SIGNAL_ROLE || ndarray_is_real(port) ? size_by_role(s, port, axis) : -1;
}

static bool fill_port(sizing *s, reason why, ndarray *port)
{
    for (int axis = 0; axis < port->rank; axis++) {
        if (port->dims[axis] >= 0)
            continue;
        port->dims[axis] = size_by(s, why, port, axis);
        if (port->dims[axis] >= 0 && !bind(s, symbol_of(s, port, axis), port->dims[axis]))
            return false;
    }
    return port->rank > 0 || input_of(s, port)->shape.rank == 0 ||
           fail(s->err, ERROR_UNSUPPORTED,
                "the graph does not say how many axes its input %s has\n"
                "Give --shape %s=2x128, with its sizes, or --data.",
                port->name, port->name);
}

bool axes_choose(const model *m, const char *shapes, axis_sizes sizes, ndarray_list ports,
                 error *err)
{
    sizing s = {.model = m, .ports = ports, .sizes = sizes, .err = err};
    string_list items = {0};
    bool ok = list_parse(&s.memory, shapes, &items, err);
    for (size_t i = 0; ok && i < items.count; i++)
        ok = apply_shape(&s, items.items[i]);
    for (reason why = BY_WEIGHTS; why < REASON_COUNT; why++) {
        for (size_t i = 0; ok && i < ports.count; i++)
            ok = fill_port(&s, why, &ports.items[i]);
    }
    arena_free(&s.memory);
    return ok;
}
