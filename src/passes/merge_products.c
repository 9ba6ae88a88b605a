/* Q, K and V multiply one input by three matrices. Side by side they are one product, which reads
 * the input once and, in int8, scales its result once. */
#include "base/list.h"
#include "build/ops.h"
#include "passes/pass.h"
#include "tensor/recipes.h"

/* The last two keep the search short, however large the graph is. */
enum { MOST_MERGED = 4, MOST_READERS = 32, FARTHEST = 256 };

typedef struct group {
    size_t count;
    value *weights[MOST_MERGED], *biases[MOST_MERGED], *results[MOST_MERGED];
} group;

/* Weights that layers share stay apart, since a merged copy would store them twice. */
static bool can_merge(const node *n, string_list apart)
{
    return product_weights(n) && value_only_reader(product_weights(n)) == n &&
           !list_matches(apart, n->module);
}

/* The vector that is added to a product before anything else reads it. */
static value *bias_of(const node *product)
{
    const node *add = value_only_reader(product->outputs[0]);
    value *bias = node_is(add, "Add") && add->graph == product->graph
                      ? node_input(add, node_input(add, 0) == product->outputs[0])
                      : NULL;
    bool fits = is_float_constant(bias) && bias->shape.rank == 1 &&
                dim_same(bias->shape.dims[0], product_weights(product)->shape.dims[1]);
    return fits ? bias : NULL;
}

static void add_member(group *g, const node *product)
{
    value *bias = bias_of(product);
    value *result = product->outputs[0];
    g->weights[g->count] = product_weights(product);
    g->biases[g->count] = bias;
    g->results[g->count++] = bias ? value_only_reader(result)->outputs[0] : result;
}

static size_t count_products(const value *x, string_list apart)
{
    size_t count = 0;
    const use *u = x->uses;
    for (size_t seen = 0; u && seen < MOST_READERS; u = u->next, seen++)
        count += can_merge(u->node, apart) && u->node->graph == x->graph;
    return u ? 0 : count;
}

/* All members have a bias, or none has. Depths differ only in a graph that cannot run. */
static bool are_alike(const node *one, const node *other)
{
    return !bias_of(one) == !bias_of(other) && product_of(one).depth == product_of(other).depth;
}

/* In the graph's order. */
static group find_group(const node *first, string_list apart)
{
    const value *x = node_input(first, 0);
    size_t left = count_products(x, apart);
    group g = {0};
    const node *n = first;
    for (size_t i = 0; n && i < FARTHEST && left > 0 && g.count < MOST_MERGED; n = n->next, i++) {
        if (!can_merge(n, apart) || node_input(n, 0) != x)
            continue;
        left--;
        if (are_alike(n, first))
            add_member(&g, n);
    }
    return g;
}

/* NULL if a part is. */
static value *joined_constant(builder *b, value *const *parts, size_t count)
{
    const tensor *tensors[MOST_MERGED];
    const char *name = "";
    for (size_t i = 0; i < count; i++) {
        if (!parts[i])
            return NULL;
        tensors[i] = parts[i]->constant;
        name = build_text(b, "%s%s%s", name, i > 0 ? "+" : "",
                          parts[i]->name ? parts[i]->name : "weights");
    }
    return build_constant(b, name,
                          tensor_join(b->model->memory, tensors, count, JOIN_COLUMNS, b->err));
}

static void rewrite(builder *b, node *n, void *state)
{
    string_list apart = *(const string_list *)state;
    group g = can_merge(n, apart) && n->outputs[0]->uses ? find_group(n, apart) : (group){0};
    if (g.count < 2)
        return;
    int64_t widths[MOST_MERGED];
    for (size_t i = 0; i < g.count; i++)
        widths[i] = g.weights[i]->shape.dims[1].size;
    value *all = op_matmul(b, node_input(n, 0), joined_constant(b, g.weights, g.count));
    value *bias = joined_constant(b, g.biases, g.count);
    if (bias)
        all = op_add(b, all, bias);
    value *parts[MOST_MERGED];
    op_split(b, all, (int_list){widths, g.count}, parts);
    for (size_t i = 0; i < g.count; i++)
        pass_replace(b, g.results[i], parts[i]);
}

const pass pass_merge_products = {
    .name = "merge-products", .rewrite = rewrite, .state_size = sizeof(string_list)};
