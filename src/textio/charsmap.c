/* The Precompiled normaliser, as tokenizer/charsmap.c has it. The text falls into units, each with
 * a rule: a short grapheme cluster that the map knows, or else one letter. */
#include "textio/charsmap_tables.h"
#include "textio/unigram.h"

typedef struct mapping {
    builder *b;
    const char *name;
    charsmap_tables tables;
    value *codes;
    value *kinds, *rules; /* of each letter on its own */
    value *joins;         /* the table */
} mapping;

typedef struct units {
    value *first, *last; /* its letters, both included */
    value *rules;
} units;

static value *table(const mapping *m, const char *part, const int32_t *items, size_t count)
{
    return vec_table(m->b, build_text(m->b, "%s_%s", m->name, part), items, count);
}

/* Flags for the letters that extend a cluster, from the kinds of the letters ahead of them. */
static value *find_joined(const mapping *m, value *base, value *before)
{
    builder *b = m->b;
    int64_t n = (int64_t)m->tables.kinds;
    value *row = vec_with(b, "Mul", op_add(b, vec_with(b, "Mul", base, n), before), n);
    return op_cast(b, vec_take(b, m->joins, op_add(b, row, m->kinds)), DTYPE_BOOL);
}

/* Flags [clusters] for those that are short enough to be looked up. */
static value *find_short(const mapping *m, value *heads)
{
    builder *b = m->b;
    value *sizes = vec_look_up(b, table(m, "sizes", m->tables.sizes, m->tables.kinds), m->kinds);
    value *from = vec_take(b, vec_sums_before(b, sizes), heads);
    /* The last cluster is a mark, which has no rule, whatever its size comes to. */
    value *to = vec_shift(b, from, 1, 0);
    return vec_with(b, "LessOrEqual", op_sub(b, to, from), LONGEST_CLUSTER);
}

/* `before` is the kind of each letter's predecessor. */
static units group_clusters(const mapping *m, value *before)
{
    builder *b = m->b;
    value *is_base = vec_take(b, table(m, "bases", m->tables.bases, m->tables.kinds), m->kinds);
    value *base = vec_take(b, m->kinds, vec_latest(b, op_cast(b, is_base, DTYPE_BOOL)));
    value *opens = op_unary(b, "Not", find_joined(m, vec_shift(b, base, -2, 0), before));
    value *heads = vec_find(b, opens);
    /* No key starts another, so at most one of the two is found. */
    walk_plan plan = {build_text(b, "%s_clusters", m->name), m->tables.clusters.items,
                      m->tables.clusters.count, m->codes, opens};
    value *found = op_binary(b, "Max", m->rules, walk_longest(b, plan).ids);
    value *known = vec_with(b, "Greater", vec_take(b, found, heads), 0);
    value *whole = op_binary(b, "And", known, find_short(m, heads));
    whole = vec_take(b, whole, vec_with(b, "Sub", vec_sums(b, opens), 1));

    units u = {vec_find(b, op_binary(b, "Or", opens, op_unary(b, "Not", whole)))};
    u.last = op_binary(b, "Max", u.first, vec_with(b, "Sub", vec_shift(b, u.first, 1, 0), 1));
    u.rules = vec_take(b, vec_where(b, whole, found, m->rules), u.first);
    return u;
}

/* Most texts have no cluster of several letters. Any begins with two that join whatever the base.
 */
static units find_units(const mapping *m)
{
    builder *b = m->b;
    value *before = vec_shift(b, m->kinds, -1, 0);
    value *paired = find_joined(m, before, before);
    choice any = choice_begin(b, vec_any(b, paired));
    units grouped = group_clusters(m, before);
    choice_else(b, &any, VALUES(grouped.first, grouped.last, grouped.rules));
    value *places = vec_places(b, m->codes);
    choice_end(b, &any, VALUES(places, places, m->rules));
    return (units){any.values[0], any.values[1], any.values[2]};
}

/* Where a unit is replaced by nothing, the `tokenizers` package moves its neighbours' offsets.
 * `origins` has the old letter of each new one, and `extra` those that outnumber their unit's. */
static value *follow_drops(builder *b, value *origins, value *extra, value *owners, value *codes)
{
    /* An extra letter just before it takes its place. */
    value *skips = vec_with(b, "Greater", op_sub(b, vec_shift(b, owners, 1, 0), owners), 1);
    value *moved = op_add(b, origins, vec_wide(b, op_binary(b, "And", extra, skips)));
    /* What is dropped at the start makes all letters up to the next mark lag by as many. */
    value *gaps = vec_with(b, "Sub", op_sub(b, origins, vec_shift(b, origins, -1, -1)), 1);
    value *marks = find_marks(b, codes);
    value *lags = vec_take(b, gaps, vec_latest(b, vec_shift(b, marks, -1, 1)));
    return vec_where(b, marks, origins, op_sub(b, moved, lags));
}

static graph_letters rewrite(const mapping *m, units u, graph_letters text)
{
    builder *b = m->b;
    const charsmap_tables *tables = &m->tables;
    value *counts = vec_look_up(b, table(m, "counts", tables->counts, tables->rules), u.rules);
    repeats made = vec_repeat(b, counts);
    /* From here on, each vector has an item for each new letter. */
    value *rules = vec_take(b, u.rules, made.owners);
    value *starts = vec_look_up(b, table(m, "starts", tables->starts, tables->rules), rules);
    value *pool = table(m, "codes", tables->codes.items, tables->codes.count);
    value *mapped = vec_look_up(b, pool, op_add(b, starts, made.ranks));
    /* New letters take the old ones' offsets by position, and any beyond those of the last. */
    value *places = op_add(b, vec_take(b, u.first, made.owners), made.ranks);
    value *origins = op_binary(b, "Min", places, vec_take(b, u.last, made.owners));
    value *kept = vec_with(b, "Equal", rules, 0);
    value *codes = vec_where(b, kept, vec_take(b, text.codes, origins), mapped);

    choice drops = choice_begin(b, vec_any(b, vec_with(b, "Equal", counts, 0)));
    value *extra = op_binary(b, "Greater", places, origins);
    choice_else(b, &drops, VALUES(follow_drops(b, origins, extra, made.owners, codes)));
    choice_end(b, &drops, VALUES(origins));
    text.from = vec_take(b, text.from, drops.values[0]);
    text.to = vec_take(b, text.to, drops.values[0]);
    text.codes = codes;
    return text;
}

graph_letters apply_charsmap(builder *b, const char *name, const charsmap *source,
                             graph_letters text)
{
    arena scratch = {0};
    mapping m = {b, name, .codes = text.codes};
    if (!failed(b->err) && charsmap_tabulate(source, &scratch, &m.tables, b->err)) {
        size_t n = m.tables.kinds;
        value *classes = look_up_letters(b, name, text.codes, m.tables.classes);
        m.rules = vec_with(b, "Div", classes, MOST_KINDS);
        m.kinds = vec_with(b, "Mod", classes, MOST_KINDS);
        m.joins = table(&m, "joins", m.tables.joins, n * n * n);
        text = rewrite(&m, find_units(&m), text);
    }
    arena_free(&scratch);
    return text;
}
