#include "ops/algebra.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"

/* How far proofs look into nested minima, maxima and broadcasts. */
enum { PROOF_DEPTH = 3 };

static const bounds ANY = {-INFINITY, INFINITY};

bool dim_is_natural(dim d)
{
    return d.known ? d.size >= 0 : dim_is_certain(d) && !d.may_be_negative;
}

/* That "length-2" is the size of an axis proves it natural only where that axis exists, so this is
 * noted in the dimension and not in the table. */
static dim natural_if(dim d, bool natural)
{
    d.may_be_negative &= !natural;
    return d;
}

static dim unexplained(symbols *s, const char *function, dim a, dim b)
{
    if (a.known && b.known)
        return DIM_UNKNOWN;
    return symbols_apply(s, SYMBOL_OTHER, function, (dim[]){a, b}, 2, ANY);
}

/* a + b * c */
static bool expand_sum(symbols *s, dim a, dim b, dim c, polynomial *sum)
{
    polynomial left;
    polynomial right;
    return symbols_expand(s, a, sum) && symbols_expand(s, b, &left) &&
           symbols_expand(s, c, &right) && polynomial_add_product(sum, &left, &right);
}

dim dim_add(symbols *s, dim a, dim b)
{
    polynomial sum;
    bool fits = expand_sum(s, a, b, dim_number(1), &sum);
    return natural_if(fits ? symbols_collapse(s, &sum) : unexplained(s, "add", a, b),
                      dim_is_natural(a) && dim_is_natural(b));
}

dim dim_subtract(symbols *s, dim a, dim b)
{
    polynomial sum;
    bool fits = expand_sum(s, a, b, dim_number(-1), &sum);
    return natural_if(fits ? symbols_collapse(s, &sum) : unexplained(s, "subtract", a, b),
                      dim_at_least(s, a, b));
}

dim dim_multiply(symbols *s, dim a, dim b)
{
    polynomial sum;
    bool fits = expand_sum(s, dim_number(0), a, b, &sum);
    return natural_if(fits ? symbols_collapse(s, &sum) : unexplained(s, "multiply", a, b),
                      dim_is_natural(a) && dim_is_natural(b));
}

dim dim_plus(symbols *s, dim a, int64_t number)
{
    return dim_add(s, a, dim_number(number));
}

dim dim_times(symbols *s, dim a, int64_t number)
{
    return dim_multiply(s, a, dim_number(number));
}

static const symbol_entry *find_kind(symbols *s, dim d, symbol_kind kind)
{
    const symbol_entry *e = symbols_find(s, d);
    return e && e->kind == kind ? e : NULL;
}

static bool prove_at_least(symbols *s, dim a, dim b, int depth)
{
    if (a.known && b.known)
        return a.size >= b.size;
    polynomial difference;
    if ((dim_is_natural(a) && symbols_bounds(s, b).high <= 0) ||
        (expand_sum(s, a, b, dim_number(-1), &difference) &&
         symbols_polynomial_bounds(s, &difference).low >= 0))
        return true;
    const symbol_entry *larger = find_kind(s, a, SYMBOL_MAX);
    const symbol_entry *smaller = find_kind(s, b, SYMBOL_MIN);
    for (int i = 0; depth > 0 && i < 2; i++) {
        if ((larger && prove_at_least(s, larger->operands[i], b, depth - 1)) ||
            (smaller && prove_at_least(s, a, smaller->operands[i], depth - 1)))
            return true;
    }
    return false;
}

bool dim_at_least(symbols *s, dim a, dim b)
{
    return prove_at_least(s, a, b, PROOF_DEPTH);
}

bool dim_differs(symbols *s, dim a, dim b)
{
    if (a.known && b.known)
        return a.size != b.size;
    return dim_at_least(s, a, dim_plus(s, b, 1)) || dim_at_least(s, b, dim_plus(s, a, 1));
}

/* For functions whose operands may be swapped. */
static dim apply_sorted(symbols *s, symbol_kind kind, const char *function, dim a, dim b,
                        bounds range)
{
    bool swap = !a.symbol || (b.symbol && strcmp(a.symbol, b.symbol) > 0);
    return symbols_apply(s, kind, function, (dim[]){swap ? b : a, swap ? a : b}, 2, range);
}

dim dim_min(symbols *s, dim a, dim b)
{
    if (dim_at_least(s, a, b))
        return b;
    if (dim_at_least(s, b, a))
        return a;
    bounds x = symbols_bounds(s, a);
    bounds y = symbols_bounds(s, b);
    bounds range = {fmin(x.low, y.low), fmin(x.high, y.high)};
    return natural_if(apply_sorted(s, SYMBOL_MIN, "min", a, b, range),
                      dim_is_natural(a) && dim_is_natural(b));
}

dim dim_max(symbols *s, dim a, dim b)
{
    if (dim_at_least(s, a, b))
        return a;
    if (dim_at_least(s, b, a))
        return b;
    bounds x = symbols_bounds(s, a);
    bounds y = symbols_bounds(s, b);
    bounds range = {fmax(x.low, y.low), fmax(x.high, y.high)};
    return natural_if(apply_sorted(s, SYMBOL_MAX, "max", a, b, range),
                      dim_is_natural(a) || dim_is_natural(b));
}

/* (x // a + k) // b is (x + k*a) // (a*b), which keeps a stack of convolutions to one division. */
static dim floor_of_rest(symbols *s, const polynomial *rest, int64_t divisor)
{
    const term *first = &rest->terms[0];
    if (rest->count == 0 || first->degree == 0)
        return dim_number(0);
    const symbol_entry *inner = s->entries.items[first->variables[0]];
    bool offset = rest->count == 2 && rest->terms[1].degree == 0;
    int64_t both = 0;
    if (inner->kind == SYMBOL_FLOOR && first->degree == 1 && first->coefficient == 1 &&
        (rest->count == 1 || offset) && checked_mul(divisor, inner->operands[1].size, &both)) {
        dim shift = dim_times(s, inner->operands[1], offset ? rest->terms[1].coefficient : 0);
        return dim_floor(s, dim_add(s, inner->operands[0], shift), both);
    }
    bounds range = symbols_polynomial_bounds(s, rest);
    range = (bounds){floor(range.low / (double)divisor), floor(range.high / (double)divisor)};
    dim operands[] = {symbols_collapse(s, rest), dim_number(divisor)};
    return symbols_apply(s, SYMBOL_FLOOR, "quotient", operands, 2, range);
}

/* Whole multiples of the divisor are taken out, so that equal results look the same. */
dim dim_floor(symbols *s, dim a, int64_t divisor)
{
    polynomial p;
    if (divisor <= 0 || !symbols_expand(s, a, &p))
        return DIM_UNKNOWN;
    polynomial whole = {0};
    polynomial rest = {0};
    for (int i = 0; i < p.count; i++) {
        term quotient = p.terms[i];
        term remainder = p.terms[i];
        quotient.coefficient /= divisor;
        remainder.coefficient %= divisor;
        if (remainder.coefficient < 0) {
            remainder.coefficient += divisor;
            quotient.coefficient--;
        }
        polynomial_add_term(&whole, quotient);
        polynomial_add_term(&rest, remainder);
    }
    dim taken_out = symbols_collapse(s, &whole);
    return natural_if(dim_add(s, taken_out, floor_of_rest(s, &rest, divisor)), dim_is_natural(a));
}

dim dim_ceil(symbols *s, dim a, int64_t divisor)
{
    return divisor > 0 ? dim_floor(s, dim_plus(s, a, divisor - 1), divisor) : DIM_UNKNOWN;
}

dim dim_divide(symbols *s, dim a, dim b)
{
    polynomial whole;
    polynomial divisor;
    polynomial quotient;
    if (!symbols_expand(s, a, &whole) || !symbols_expand(s, b, &divisor) || dim_is(b, 0))
        return DIM_UNKNOWN;
    if (a.known && b.known)
        return a.size == INT64_MIN ? DIM_UNKNOWN : dim_number(a.size / b.size);
    bool natural = dim_is_natural(a) && dim_is_natural(b);
    if (polynomial_divide(whole, &divisor, &quotient))
        return natural_if(symbols_collapse(s, &quotient), natural);
    if (natural && b.known)
        return dim_floor(s, a, b.size);
    return natural_if(unexplained(s, "divide", a, b), natural);
}

dim dim_function(symbols *s, const char *function, const dim *operands, int count)
{
    return symbols_apply(s, SYMBOL_OTHER, function, operands, count, (bounds){0, INFINITY});
}

dim shape_product(symbols *s, const shape *of, int start, int end)
{
    dim product = of->rank == RANK_UNKNOWN ? DIM_UNKNOWN : dim_number(1);
    for (int i = start; i < end; i++)
        product = dim_multiply(s, product, of->dims[i]);
    return product;
}

static int worth(dim d)
{
    if (d.known)
        return 3;
    return dim_is_certain(d) ? 2 - d.invented : 0;
}

dim dim_merge(dim a, dim b)
{
    return worth(b) > worth(a) ? b : a;
}

static bool cannot_be_one(symbols *s, dim d)
{
    polynomial p;
    if (!symbols_expand(s, d, &p))
        return false;
    return symbols_bounds(s, d).low > 1 || (p.count == 1 && p.terms[0].coefficient > 1);
}

/* Whether broadcasting `a` with `b` gives `a`, if it succeeds. */
static bool absorbs(symbols *s, dim a, dim b, int depth)
{
    if (dim_is(b, 1) || dim_same(a, b))
        return true;
    /* A table of positions cut to the length: where the table is too short, the node fails. */
    const symbol_entry *cut = find_kind(s, b, SYMBOL_MIN);
    if (cut && dim_same(cut->operands[0], a) && symbols_bounds(s, cut->operands[1]).low >= 1)
        return true;
    if (depth == 0)
        return false;
    const symbol_entry *both = find_kind(s, b, SYMBOL_BROADCAST);
    if (both && absorbs(s, a, both->operands[0], depth - 1) &&
        absorbs(s, a, both->operands[1], depth - 1))
        return true;
    both = find_kind(s, a, SYMBOL_BROADCAST);
    return both && (dim_same(both->operands[0], b) || dim_same(both->operands[1], b) ||
                    (!cut && (absorbs(s, both->operands[0], b, depth - 1) ||
                              absorbs(s, both->operands[1], b, depth - 1))));
}

bool dim_broadcast(symbols *s, dim *into, dim other)
{
    if (dim_is(other, 1) || dim_same(*into, other))
        return true;
    if (into->known && into->size != 1)
        return !other.known;
    if (other.known || absorbs(s, other, *into, PROOF_DEPTH))
        *into = other;
    else if (absorbs(s, *into, other, PROOF_DEPTH) || cannot_be_one(s, *into))
        return true;
    else
        *into = cannot_be_one(s, other) ? other
                                        : apply_sorted(s, SYMBOL_BROADCAST, "broadcast", *into,
                                                       other, (bounds){0, INFINITY});
    return true;
}

bool shape_broadcast(symbols *s, shape *into, const shape *other)
{
    if (into->rank == RANK_UNKNOWN || other->rank == RANK_UNKNOWN) {
        *into = SHAPE_UNKNOWN;
        return true;
    }
    shape longer = into->rank >= other->rank ? *into : *other;
    const shape *shorter = into->rank >= other->rank ? other : into;
    for (int i = 1; i <= shorter->rank; i++) {
        if (!dim_broadcast(s, &longer.dims[longer.rank - i], shorter->dims[shorter->rank - i]))
            return false;
    }
    *into = longer;
    return true;
}
