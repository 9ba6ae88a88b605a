/* Stores equal weights once. Two are read in full only if a few of their elements agree. */
#include <inttypes.h>
#include <stdio.h>

#include "passes/simplify.h"
#include "tensor/folds.h"
#include "tensor/recipes.h"

typedef struct hash_key {
    char text[17];
} hash_key;

static hash_key key_of(uint64_t hash, dtype type, extent size)
{
    hash_key key;
    hash = hash_bytes(hash, &type, sizeof type);
    hash = hash_bytes(hash, size.dims, (size_t)size.rank * sizeof *size.dims);
    snprintf(key.text, sizeof key.text, "%016" PRIx64, hash);
    return key;
}

static void put(builder *b, arena *scratch, map *table, const hash_key *key, value *v)
{
    const char *text = arena_strdup(scratch, key->text);
    if (!text || !map_put(scratch, table, text, v))
        no_memory(b->err);
}

static void note_kept(builder *b, constant_pool *pool, const value *v, value *kept)
{
    notes_put(b, &pool->kept, v, (void *)&kept, sizeof(value *));
}

/* The first constant under this hash, which may be `v`; NULL if that one is different. */
static value *first_equal(builder *b, constant_pool *pool, map *table, uint64_t hash, value *v)
{
    hash_key key = key_of(hash, v->type, v->constant->size);
    value *first = map_get(table, key.text);
    if (!first) {
        put(b, pool->scratch, table, &key, v);
        return v;
    }
    if (first->type != v->type || !shape_same(&first->shape, &v->shape) ||
        !tensor_equal(first->constant, v->constant, b->err))
        return NULL;
    if (!graph_sees(v->graph, first)) {
        /* Copies in two subgraphs become one in the main graph. */
        value *shared = build_constant(b, first->name, first->constant);
        shared->type = first->type;
        shared->shape = first->shape;
        note_kept(b, pool, shared, shared);
        put(b, pool->scratch, table, &key, shared);
        pass_replace(b, first, shared);
        first = shared;
    }
    return first;
}

void pool_add(builder *b, constant_pool *pool, value *v)
{
    if (!v || !v->constant || !v->uses || failed(b->err))
        return;
    /* A builder's literal can get new readers after it has been replaced. */
    value *const *noted = notes_get(&pool->kept, v);
    value *kept = noted ? *noted : NULL;
    if (kept == v || value_is_output(v))
        return;
    const tensor *t = v->constant;
    if (!kept && (!t->bytes || tensor_count(t) > MAX_RANK))
        kept = first_equal(b, pool, &pool->by_sample, tensor_sample_hash(t, b->err), v);
    if (!kept)
        kept = first_equal(b, pool, &pool->by_whole, tensor_hash(t, b->err), v);
    note_kept(b, pool, v, kept ? kept : v);
    if (kept)
        pass_replace(b, v, kept);
}

typedef struct tying {
    arena scratch;
    map tables;
    value_notes tried;
} tying;

static bool is_float_matrix(const value *v)
{
    return v && v->constant && v->type == DTYPE_FLOAT32 && v->shape.rank == 2;
}

static void note_table(builder *b, tying *t, value *table)
{
    hash_key key =
        key_of(tensor_sample_hash(table->constant, b->err), table->type, table->constant->size);
    put(b, &t->scratch, &t->tables, &key, table);
}

static void tie_product(builder *b, tying *t, node *n)
{
    value *copy = node_input(n, 1);
    const tensor *back = tensor_transpose(b->model->memory, copy->constant, b->err);
    if (!back)
        return;
    hash_key key = key_of(tensor_sample_hash(copy->constant, b->err), back->type, back->size);
    value *table = map_get(&t->tables, key.text);
    if (table && graph_sees(n->graph, table) && tensor_equal(table->constant, back, b->err))
        node_set_input(n, 1, build_op(b, "Transpose", VALUES(table), NO_ATTRIBUTES));
}

/* Embeddings are looked up before they are decoded, so one walk finds both. */
static void tie(builder *b, node *n, void *state)
{
    tying *t = state;
    value *table = node_is(n, "Gather") ? node_input(n, 0) : NULL;
    const value *weights = node_is(n, "MatMul") ? node_input(n, 1) : NULL;
    if (is_float_matrix(table) && !notes_get(&t->tried, table)) {
        notes_put(b, &t->tried, table, &(bool){true}, sizeof(bool));
        note_table(b, t, table);
    }
    if (t->tables.count > 0 && is_float_matrix(weights) && value_only_reader(weights) == n)
        tie_product(b, t, n);
}

bool tie_transposed_copies(model *m, error *err)
{
    static const pass tie_copies = {.name = "tie-copies", .rewrite = tie, .nested = true};
    tying t = {0};
    bool ok = pass_run_with(&tie_copies, m, &t, err);
    arena_free(&t.scratch);
    return ok;
}
