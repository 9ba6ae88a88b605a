#include "ops/symbols.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Longer expressions get a number for a name, or names would grow with the depth of the graph. */
enum { LONGEST_NAME = 64 };

void symbols_free(symbols *s)
{
    arena_free(&s->scratch);
}

static symbol_entry *add_entry(symbols *s, symbol_entry contents)
{
    contents.id = (uint32_t)s->entries.count;
    symbol_entry *e = contents.name ? arena_copy(&s->scratch, &contents, sizeof contents) : NULL;
    if (e && array_push(&s->scratch, &s->entries, e) &&
        map_put(&s->scratch, &s->by_name, e->name, e))
        return e;
    s->failed = true;
    return NULL;
}

const symbol_entry *symbols_find(symbols *s, dim d)
{
    if (d.known || !dim_is_certain(d))
        return NULL;
    const symbol_entry *e = map_get(&s->by_name, d.symbol);
    if (e)
        return e;
    /* An earlier table's symbol may stand for anything. */
    bounds range = {d.invented ? -INFINITY : (double)s->no_empty_axes, INFINITY};
    return add_entry(s, (symbol_entry){.name = d.symbol, .invented = d.invented, .bounds = range});
}

static const char *new_name(symbols *s, const char *wish)
{
    /* A passing table has not seen all names, so it takes some that no file has. */
    if (!s->names)
        return arena_printf(&s->scratch, "\xFF%zu", s->unnamed++);
    if (wish && strlen(wish) <= LONGEST_NAME && !map_get(&s->by_name, wish))
        return arena_strdup(s->names, wish);
    const char *name = NULL;
    do {
        name = arena_printf(s->names, "size_%zu", s->unnamed++);
    } while (name && map_get(&s->by_name, name));
    return name;
}

static symbol_entry *invent(symbols *s, const char *wish, symbol_entry contents)
{
    contents.name = new_name(s, wish);
    contents.is_new = contents.invented = true;
    return add_entry(s, contents);
}

static dim dim_of(const symbol_entry *e)
{
    if (!e)
        return DIM_UNKNOWN;
    return (dim){.symbol = e->name, .invented = e->invented, .may_be_negative = e->bounds.low < 0};
}

dim symbols_fresh(symbols *s, const char *name)
{
    return dim_of(invent(s, name, (symbol_entry){.bounds = {0, INFINITY}}));
}

/* `key` spells the expression with ids, since a file's names may look like expressions. Frees both
 * buffers. */
static dim intern(symbols *s, buffer *key, buffer *name, symbol_entry contents)
{
    symbol_entry *e = key->failed ? NULL : map_get(&s->by_expression, buffer_text(key));
    if (!e) {
        const char *kept = key->failed ? NULL : arena_strdup(&s->scratch, buffer_text(key));
        e = kept && !name->failed ? invent(s, buffer_text(name), contents) : NULL;
        if (e && contents.polynomial)
            e->polynomial = arena_copy(&s->scratch, contents.polynomial, sizeof(polynomial));
        if (!e || (contents.polynomial && !e->polynomial) ||
            !map_put(&s->scratch, &s->by_expression, kept, e))
            s->failed = true;
    }
    buffer_free(key);
    buffer_free(name);
    return s->failed ? DIM_UNKNOWN : dim_of(e);
}

dim symbols_apply(symbols *s, symbol_kind kind, const char *function, const dim *operands,
                  int count, bounds range)
{
    for (int i = 0; i < count; i++) {
        if (!operands[i].known && !symbols_find(s, operands[i]))
            return DIM_UNKNOWN;
    }
    symbol_entry contents = {.kind = kind, .bounds = range};
    buffer key = {0};
    buffer name = {0};
    buffer_printf(&key, "%s", function);
    buffer_printf(&name, "%s", function);
    for (int i = 0; i < count; i++) {
        const symbol_entry *e = symbols_find(s, operands[i]);
        buffer_printf(&name, "%c", i == 0 ? '(' : ',');
        if (e) {
            buffer_printf(&key, " #%" PRIu32, e->id);
            buffer_printf(&name, "%s", e->name);
        } else {
            buffer_printf(&key, " %" PRId64, operands[i].size);
            buffer_printf(&name, "%" PRId64, operands[i].size);
        }
        if (i < 2)
            contents.operands[i] = e ? dim_of(e) : operands[i];
    }
    buffer_printf(&name, ")");
    return intern(s, &key, &name, contents);
}

bool symbols_expand(symbols *s, dim d, polynomial *expanded)
{
    const symbol_entry *e = symbols_find(s, d);
    if (!e)
        *expanded = polynomial_constant(d.size);
    else
        *expanded = e->polynomial ? *e->polynomial : (polynomial){1, {{1, 1, {e->id}}}};
    return e || d.known;
}

static void spell_term(const symbols *s, const term *t, buffer *key, buffer *name)
{
    buffer_printf(key, "%+" PRId64, t->coefficient);
    if (t->coefficient > 0 && name->size > 0)
        buffer_printf(name, "+");
    if (t->degree == 0 || (t->coefficient != 1 && t->coefficient != -1))
        buffer_printf(name, "%" PRId64 "%s", t->coefficient, t->degree > 0 ? "*" : "");
    else if (t->coefficient < 0)
        buffer_printf(name, "-");
    for (int i = 0; i < t->degree; i++) {
        buffer_printf(key, "#%" PRIu32, t->variables[i]);
        buffer_printf(name, "%s%s", i > 0 ? "*" : "", s->entries.items[t->variables[i]]->name);
    }
}

dim symbols_collapse(symbols *s, const polynomial *p)
{
    const term *first = &p->terms[0];
    if (p->count == 0 || first->degree == 0)
        return dim_number(p->count > 0 ? first->coefficient : 0);
    if (p->count == 1 && first->degree == 1 && first->coefficient == 1)
        return dim_of(s->entries.items[first->variables[0]]);
    buffer key = {0};
    buffer name = {0};
    for (int i = 0; i < p->count; i++)
        spell_term(s, &p->terms[i], &key, &name);
    symbol_entry contents = {
        .kind = SYMBOL_POLYNOMIAL, .bounds = symbols_polynomial_bounds(s, p), .polynomial = p};
    return intern(s, &key, &name, contents);
}

bounds symbols_bounds(symbols *s, dim d)
{
    if (d.known)
        return (bounds){(double)d.size, (double)d.size};
    const symbol_entry *e = symbols_find(s, d);
    return e ? e->bounds : (bounds){-INFINITY, INFINITY};
}

static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static bounds multiply_bounds(bounds a, bounds b)
{
    double corners[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                        times(a.high, b.high)};
    return (bounds){fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
                    fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3]))};
}

bounds symbols_polynomial_bounds(const symbols *s, const polynomial *p)
{
    bounds sum = {0};
    for (int i = 0; i < p->count; i++) {
        const term *t = &p->terms[i];
        bounds product = {(double)t->coefficient, (double)t->coefficient};
        for (int k = 0; k < t->degree; k++)
            product = multiply_bounds(product, s->entries.items[t->variables[k]]->bounds);
        sum = (bounds){sum.low + product.low, sum.high + product.high};
    }
    return sum;
}

bool symbols_is_new(const symbols *s, dim d)
{
    const symbol_entry *e = d.symbol ? map_get(&s->by_name, d.symbol) : NULL;
    return e && e->is_new;
}

bool symbols_is_plain(symbols *s, dim d)
{
    polynomial p;
    bool plain = symbols_expand(s, d, &p);
    for (int i = 0; plain && i < p.count; i++) {
        for (int k = 0; k < p.terms[i].degree; k++)
            plain &= !s->entries.items[p.terms[i].variables[k]]->is_new;
    }
    return plain;
}
