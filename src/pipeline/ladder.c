#include "pipeline/ladder.h"

#include <math.h>

const struct weight_format *ladder_format(const layer *l, int rung)
{
    const struct weight_format *format = l->format;
    while (format && rung-- > 0)
        format = format_safer(format);
    return format;
}

/* An output that is not finite outweighs any other damage, but can still be subtracted from. */
static double squared(double damage)
{
    return isfinite(damage) ? damage * damage : 1e30;
}

static double cost(const layer *l, int from, int to, const quantize_plan *plan, bool for_size)
{
    if (!for_size)
        return (from == 0 ? 0.5 : 0) + 0.5 * (to - from);
    return (double)l->weights *
           (format_bits(ladder_format(l, to), plan) - format_bits(ladder_format(l, from), plan));
}

bool ladder_order(arena *memory, layer_list layers, const layer_damage *damage,
                  const quantize_plan *plan, bool for_size, climb_list *steps)
{
    int *rungs = arena_new(memory, int, layers.count);
    size_t may_raise = for_size ? layers.count : layers.count / 2;
    while (rungs) {
        climb best = {0};
        double most = -INFINITY;
        for (size_t i = 0; i < layers.count; i++) {
            const layer *l = &layers.items[i];
            for (int to = rungs[i] + 1; (may_raise || rungs[i]) && ladder_format(l, to); to++) {
                double gain = squared(damage[i].on_rung[rungs[i]]) - squared(damage[i].on_rung[to]);
                double worth = gain / cost(l, rungs[i], to, plan, for_size);
                best = worth > most ? (climb){i, to} : best;
                most = fmax(worth, most);
            }
        }
        if (best.rung == 0)
            return true;
        may_raise -= rungs[best.layer] == 0;
        rungs[best.layer] = best.rung;
        if (!array_push(memory, steps, best))
            break;
    }
    return false;
}
