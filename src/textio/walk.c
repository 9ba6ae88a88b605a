#include "textio/walk.h"

#include "textio/double_array.h"

typedef struct walker {
    value *checks, *bases, *ids, *lengths; /* the double array */
    bool lengths_by_id;                    /* instead of by slot */
    int64_t no_label;
    value *roots;          /* the base at which the walk from each letter begins */
    value *first, *onward; /* each letter's label, as a key's first and as a later one */
} walker;

static value *table_of(builder *b, const walk_plan *plan, const char *part, const int32_t *items,
                       size_t count)
{
    return vec_table(b, build_text(b, "%s_%s", plan->name, part), items, count);
}

/* Lengths take half the room by id, if that is enough to tell them. */
static void store_lengths(builder *b, const walk_plan *plan, const double_array *made, walker *w)
{
    size_t count = 1;
    for (size_t slot = 0; slot < made->size; slot++)
        count = max_size(count, (size_t)made->ids[slot] + 1);
    arena scratch = {0};
    int32_t *by_id = count < made->size ? arena_new(&scratch, int32_t, count) : NULL;
    w->lengths_by_id = by_id != NULL;
    for (size_t slot = 0; w->lengths_by_id && slot < made->size; slot++) {
        int32_t *length = &by_id[made->ids[slot]];
        w->lengths_by_id = *length == 0 || *length == made->lengths[slot];
        *length = made->lengths[slot];
    }
    w->lengths = w->lengths_by_id ? table_of(b, plan, "lengths", by_id, count)
                                  : table_of(b, plan, "lengths", made->lengths, made->size);
    arena_free(&scratch);
}

static walker start_walk(builder *b, const walk_plan *plan, bool longest)
{
    arena scratch = {0};
    double_array made = {0};
    if (!failed(b->err) && !double_array_make(&scratch, plan->keys, plan->count, longest, &made))
        no_memory(b->err);
    walker w = {.no_label = made.no_label};
    w.checks = table_of(b, plan, "checks", made.checks, made.size);
    w.bases = table_of(b, plan, "bases", made.bases, made.size);
    w.ids = table_of(b, plan, "ids", made.ids, made.size);
    w.lengths = &b->poison;
    if (longest && !failed(b->err))
        store_lengths(b, plan, &made, &w);
    w.first = look_up_letters(b, build_text(b, "%s_labels", plan->name), plan->codes, made.labels);
    arena_free(&scratch);

    w.onward = w.first;
    if (plan->breaks)
        w.onward = vec_where(b, plan->breaks, build_int(b, w.no_label), w.first);
    w.roots = build_int(b, made.roots[0]);
    if (plan->second)
        w.roots = vec_where(b, plan->second, build_int(b, made.roots[1]), w.roots);
    return w;
}

/* Where each walk is after one more letter. One that has ended has slot 0 and base 0 for good. */
typedef struct walk_step {
    value *moved; /* flags */
    value *slots, *bases;
    value *again; /* whether any can go on */
} walk_step;

static walk_step take_step(builder *b, const walker *w, value *bases, value *labels)
{
    value *slots = op_add(b, bases, labels);
    walk_step s = {.moved = op_binary(b, "Equal", vec_look_up(b, w->checks, slots), labels)};
    s.slots = op_mul(b, slots, vec_wide(b, s.moved));
    s.bases = vec_look_up(b, w->bases, s.slots);
    value *sum =
        build_op(b, "ReduceSum", VALUES(s.bases), ATTRIBUTES(INT_ATTRIBUTE("keepdims", 0)));
    s.again = op_cast(b, sum, DTYPE_BOOL);
    return s;
}

walk_matches walk_longest(builder *b, walk_plan plan)
{
    walker w = start_walk(b, &plan, true);
    walk_step s = take_step(b, &w, w.roots, w.first);

    /* Carries the bases, the labels that were read last, and the last slots that were reached. */
    loop l = loop_begin(b, NULL, s.again, VALUES(s.bases, w.onward, s.slots));
    value *labels = vec_shift(b, l.values[1], 1, w.no_label);
    s = take_step(b, &w, l.values[0], labels);
    value *reached = vec_where(b, s.moved, s.slots, l.values[2]);
    loop_end(b, &l, s.again, VALUES(s.bases, labels, reached), NO_VALUES);

    value *ids = vec_look_up(b, w.ids, l.values[2]);
    value *lengths = vec_look_up(b, w.lengths, w.lengths_by_id ? ids : l.values[2]);
    return (walk_matches){vec_with(b, "Sub", ids, 1), lengths};
}

value *walk_all(builder *b, walk_plan plan)
{
    walker w = start_walk(b, &plan, false);
    walk_step s = take_step(b, &w, w.roots, w.first);
    value *first = op_unsqueeze(b, vec_take(b, w.ids, s.slots), INTS(0));

    /* It runs once at least, for what it stacks to have a shape. */
    loop l = loop_begin(b, NULL, NULL, VALUES(s.bases, w.onward));
    value *labels = vec_shift(b, l.values[1], 1, w.no_label);
    s = take_step(b, &w, l.values[0], labels);
    value *found = vec_take(b, w.ids, s.slots);
    loop_end(b, &l, s.again, VALUES(s.bases, labels), VALUES(found));

    return vec_with(b, "Sub", vec_wide(b, op_concat(b, VALUES(first, l.values[2]), 0)), 1);
}
