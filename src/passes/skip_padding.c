/* In a batch of mixed lengths, half the tokens can be padding. Everything but attention treats each
 * token by itself, so it can run on the real tokens alone.
 *
 * Every product with weights is packed, and so is every per-token node that follows one. Each
 * packed result is unpacked again for its readers; where those get packed too, the unpacking dies.
 */
#include "ops/operators.h"
#include "passes/attend_by_text.h"
#include "passes/pass.h"

enum { MOST_INPUTS = 4 };

typedef struct note {
    value *packed;
    bool born_packed; /* it was computed packed, so going on that way is free */
    bool is_mask;     /* it comes from the mask alone, and its padded positions matter */
} note;

typedef struct skipping {
    packing packing;
    text_bounds bounds;
    value_notes notes;
} skipping;

static note note_of(const skipping *s, const value *v)
{
    const note *found = notes_get(&s->notes, v);
    return found ? *found : (note){0};
}

static bool is_per_token(const value *v, const value *mask)
{
    return v && v->shape.rank == 3 && dim_same(v->shape.dims[0], mask->shape.dims[0]) &&
           dim_same(v->shape.dims[1], mask->shape.dims[1]) && v->shape.dims[2].known;
}

static bool comes_from_mask(const skipping *s, const node *n, const value *mask)
{
    /* Other tools' graphs may make a mask of their own, such as ids != 0. */
    if (node_is(n, "Cast") && node_input(n, 0)->type == DTYPE_BOOL)
        return true;
    bool found = false;
    for (size_t i = 0; i < n->input_count; i++) {
        const value *v = node_input(n, i);
        bool is_mask = v && (v == mask || note_of(s, v).is_mask);
        if (v && !is_mask && !v->constant)
            return false;
        found |= is_mask;
    }
    return found;
}

static bool should_pack(const skipping *s, const node *n, const value *mask)
{
    for (size_t i = 0; i < n->output_count; i++) {
        if (!is_per_token(n->outputs[i], mask))
            return false;
    }
    if (product_weights(n))
        return true;
    if (operator_kind_of(n) != OPERATOR_ELEMENTWISE && !operator_on_last_axis(n))
        return false;
    bool follows_packed = false;
    for (size_t i = 0; i < n->input_count; i++) {
        const value *v = node_input(n, i);
        bool same_for_all = !v || v->shape.rank == 0 || v->shape.rank == 1;
        if (!same_for_all && (!is_per_token(v, mask) || note_of(s, v).is_mask))
            return false;
        follows_packed |= v && note_of(s, v).born_packed;
    }
    return follows_packed && n->input_count <= MOST_INPUTS;
}

static value *packed_form(builder *b, skipping *s, value *v)
{
    note known = note_of(s, v);
    if (!known.packed) {
        known.packed = packing_pack(b, &s->packing, v);
        known.packed->statistics = v->statistics;
        notes_put(b, &s->notes, v, &known, sizeof known);
    }
    return known.packed;
}

static void replace_by_packed(builder *b, skipping *s, value *old, value *packed)
{
    packed->statistics = old->statistics;
    value *unpacked = packing_unpack(b, &s->packing, packed);
    notes_put(b, &s->notes, unpacked, &(note){packed, true}, sizeof(note));
    pass_replace(b, old, unpacked);
}

static void rewrite(builder *b, node *n, void *state)
{
    skipping *s = state;
    const value *mask = b->model->facts.mask;
    if (mask && comes_from_mask(s, n, mask)) {
        notes_put(b, &s->notes, n->outputs[0], &(note){.is_mask = true}, sizeof(note));
        return;
    }
    bool may_attend = mask && node_is(n, "Reshape") && is_per_token(n->outputs[0], mask);
    value *attended = may_attend ? attend_by_text(b, &s->packing, &s->bounds, n->outputs[0]) : NULL;
    if (attended)
        replace_by_packed(b, s, n->outputs[0], attended);
    if (attended || !mask || !should_pack(s, n, mask))
        return;
    if (!s->packing.rows)
        s->packing = packing_build(b);
    value *inputs[MOST_INPUTS];
    for (size_t i = 0; i < n->input_count; i++) {
        value *v = node_input(n, i);
        inputs[i] = is_per_token(v, mask) ? packed_form(b, s, v) : v;
    }
    const node *packed = build_like(b, n, inputs);
    for (size_t i = 0; packed && i < n->output_count; i++)
        replace_by_packed(b, s, n->outputs[i], packed->outputs[i]);
}

const pass pass_skip_padding = {
    .name = "skip-padding", .rewrite = rewrite, .state_size = sizeof(skipping)};
