/* Row displacement (Tarjan and Yao 1979): the rows of a sparse matrix are slid over one another
 * until their entries fall into distinct slots. A pair is then at bases[left] + right, and a slot
 * holds its `left` in the high half, to tell it from other rows' entries, and its item in the low.
 */
#include "textio/bpe_pairs.h"

#include <stdlib.h>

#define HIGH_HALF ((int64_t)1 << 32)
#define FREE_SLOT ((int64_t)INT32_MAX)

typedef struct pair_row {
    const pair_entry *entries; /* by rising `right` */
    size_t count;
} pair_row;

typedef struct packing {
    arena scratch;
    ARRAY(pair_row) rows;
    ARRAY(int64_t) slots;
    int32_t *bases;
    size_t limit;
} packing;

static int compare_entries(const void *first, const void *second)
{
    const pair_entry *x = first;
    const pair_entry *y = second;
    if (x->left != y->left)
        return x->left - y->left;
    return x->right != y->right ? x->right - y->right : x->item - y->item;
}

static int fullest_first(const void *first, const void *second)
{
    const pair_row *x = first;
    const pair_row *y = second;
    if (x->count != y->count)
        return x->count > y->count ? -1 : 1;
    return x->entries->left - y->entries->left;
}

static bool list_rows(packing *p, pair_list pairs)
{
    if (pairs.count == 0)
        return true;
    qsort(pairs.items, pairs.count, sizeof(pair_entry), compare_entries);
    for (size_t start = 0, end = 1; start < pairs.count; start = end++) {
        while (end < pairs.count && pairs.items[end].left == pairs.items[start].left)
            end++;
        if (!array_push(&p->scratch, &p->rows, (pair_row){pairs.items + start, end - start}))
            return false;
    }
    qsort(p->rows.items, p->rows.count, sizeof(pair_row), fullest_first);
    return true;
}

static bool row_fits(const packing *p, pair_row row, size_t base)
{
    for (size_t i = 0; i < row.count; i++) {
        size_t slot = base + (size_t)row.entries[i].right;
        if (slot < p->slots.count && p->slots.items[slot] != FREE_SLOT)
            return false;
    }
    return true;
}

/* Any `right` may be asked for at this base. */
static bool cover_base(packing *p, size_t base)
{
    while (p->slots.count < base + p->limit) {
        if (!array_push(&p->scratch, &p->slots, FREE_SLOT))
            return false;
    }
    return true;
}

/* Rows of one size go on from where the last of them fitted, so the search is not quadratic. */
static bool place_rows(packing *p)
{
    size_t base = 0;
    for (size_t i = 0; i < p->rows.count; i++) {
        pair_row row = p->rows.items[i];
        if (i > 0 && row.count < p->rows.items[i - 1].count)
            base = 0;
        while (!row_fits(p, row, base))
            base++;
        if (!cover_base(p, base))
            return false;
        p->bases[row.entries->left] = (int32_t)base;
        for (const pair_entry *e = row.entries; e < row.entries + row.count; e++)
            p->slots.items[base + (size_t)e->right] = e->left * HIGH_HALF + e->item;
    }
    return true;
}

pair_table build_pair_table(builder *b, const char *name, pair_list pairs, size_t limit,
                            int32_t absent)
{
    pair_table table = {&b->poison, &b->poison, absent};
    packing p = {.limit = limit};
    p.bases = arena_new(&p.scratch, int32_t, limit);
    if (p.bases && list_rows(&p, pairs) && cover_base(&p, 0) && place_rows(&p)) {
        table.bases = vec_wide(b, vec_table(b, build_text(b, "%s.bases", name), p.bases, limit));
        table.slots = build_vector(b, build_text(b, "%s.slots", name), DTYPE_INT64, p.slots.items,
                                   p.slots.count);
    } else {
        no_memory(b->err);
    }
    arena_free(&p.scratch);
    return table;
}

value *look_up_pairs(builder *b, pair_table table, value *left, value *right)
{
    value *slots = vec_take(b, table.slots, op_add(b, vec_take(b, table.bases, left), right));
    /* The high half cancels in the pair's own slot alone. */
    value *items = op_binary(b, "BitwiseXor", slots, vec_with(b, "Mul", left, HIGH_HALF));
    return vec_with(b, "Min", items, table.absent);
}
