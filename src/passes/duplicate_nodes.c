/* Computes once what two nodes compute from the same inputs. */
#include "base/text.h"
#include "passes/simplify.h"

enum { LONGEST_ATTRIBUTE = 1024 };

void index_put(builder *b, sweep_index *index, map *table, void *item)
{
    const char *key = arena_strdup(index->scratch, buffer_text(&index->key));
    if (index->key.failed || !key || !map_put(index->scratch, table, key, item))
        no_memory(b->err);
}

static bool append_bytes(buffer *key, const void *bytes, size_t size)
{
    if (!bytes || size > LONGEST_ATTRIBUTE)
        return size == 0;
    for (size_t i = 0; i < size; i++) {
        unsigned byte = ((const unsigned char *)bytes)[i];
        buffer_append(key, (char[]){(char)('a' + (byte >> 4)), (char)('a' + (byte & 15))}, 2);
    }
    return true;
}

/* False for what is not worth comparing. */
static bool append_attribute(buffer *key, const attribute *a)
{
    buffer_printf(key, " %zu:%s=%d:", strlen(a->name), a->name, (int)a->kind);
    switch (a->kind) {
    case ATTRIBUTE_INT:
        return append_bytes(key, &a->integer, sizeof a->integer);
    case ATTRIBUTE_FLOAT:
        return append_bytes(key, &a->real, sizeof a->real);
    case ATTRIBUTE_INTS:
        return append_bytes(key, a->integers.items, a->integers.count * sizeof(int64_t));
    case ATTRIBUTE_FLOATS:
        return append_bytes(key, a->reals.items, a->reals.count * sizeof(float));
    case ATTRIBUTE_STRING:
        return append_bytes(key, a->string, strlen(a->string));
    case ATTRIBUTE_TENSOR:
        buffer_printf(key, "%d%s", (int)a->tensor->type, extent_print(a->tensor->size).text);
        return append_bytes(key, a->tensor->bytes, tensor_bytes(a->tensor));
    case ATTRIBUTE_ENCODED:
        return append_bytes(key, a->encoded.bytes, a->encoded.size);
    default:
        return false;
    }
}

static bool describe(const node *n, buffer *key)
{
    buffer_clear(key);
    buffer_printf(key, "%zu:%s", strlen(n->op), n->op);
    for (size_t i = 0; i < n->input_count; i++)
        buffer_printf(key, " %zu", node_input(n, i) ? node_input(n, i)->id + 1 : 0);
    for (size_t i = 0; i < n->output_count; i++)
        buffer_append(key, n->outputs[i] ? "+" : "-", 1);
    bool ok = true;
    for (size_t i = 0; ok && i < n->attribute_count; i++)
        ok = append_attribute(key, &n->attributes[i]);
    return ok && !key->failed;
}

static bool is_random(const node *n)
{
    return text_starts_with(n->op, "Random") ||
           text_in(n->op, TEXTS("Bernoulli", "Dropout", "Multinomial"));
}

static bool encloses(const graph *outer, const graph *g)
{
    while (g && g != outer)
        g = g->parent;
    return g != NULL;
}

bool merge_duplicate(builder *b, node *n, sweep_index *index)
{
    if (is_random(n) || !describe(n, &index->key))
        return false;
    const node *first = map_get(&index->nodes, buffer_text(&index->key));
    /* A removed node has no graph. */
    if (!first || !encloses(first->graph, n->graph)) {
        index_put(b, index, &index->nodes, n);
        return false;
    }
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i])
            pass_replace(b, n->outputs[i], first->outputs[i]);
    }
    return true;
}
