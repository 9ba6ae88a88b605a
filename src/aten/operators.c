#include "aten/operators.h"

#include "base/text.h"

static const aten_operator *const groups[] = {
    aten_activations, aten_arithmetic, aten_convolutions, aten_creation,   aten_functions,
    aten_indexing,    aten_logic,      aten_norms,        aten_pools,      aten_products,
    aten_rearranging, aten_recurrent,  aten_reductions,   aten_resampling, aten_slices,
    aten_transforms,  aten_views,
};

static bool index_rows(arena *memory, map *by_name, const aten_operator *rows)
{
    for (const aten_operator *row = rows; row->names; row++) {
        char *rest = arena_strdup(memory, row->names);
        if (!rest)
            return false;
        while (rest) {
            if (!map_put(memory, by_name, strsep(&rest, " "), (void *)row))
                return false;
        }
    }
    return true;
}

bool operators_index(translation *t)
{
    bool ok = index_rows(t->scratch, &t->complex_operators, aten_complex);
    for (size_t i = 0; ok && i < COUNT_OF(groups); i++)
        ok = index_rows(t->scratch, &t->operators, groups[i]);
    return ok || fail_memory(t->err);
}

static bool stem_ends_with(const char *name, int stem, const char *end)
{
    int length = (int)strlen(end);
    return stem > length && strncmp(name + stem - length, end, (size_t)length) == 0;
}

const aten_operator *operator_find(translation *t, const char *name, bool for_complex,
                                   name_form *form)
{
    const map *by_name = for_complex ? &t->complex_operators : &t->operators;
    builder *b = &t->builder;
    int stem = (int)strcspn(name, ".");
    *form = FORM_PLAIN;
    if (map_get(by_name, name))
        return map_get(by_name, name);
    if (text_starts_with(name, "__i")) { /* __iand__ */
        *form = FORM_IN_PLACE;
        return map_get(by_name, build_text(b, "__%s", name + strlen("__i")));
    }
    if (stem_ends_with(name, stem, "_") && !stem_ends_with(name, stem, "__")) {
        *form = FORM_IN_PLACE;
        return map_get(by_name, build_text(b, "%.*s%s", stem - 1, name, name + stem));
    }
    if (!stem_ends_with(name, stem, "_copy"))
        return NULL;
    *form = FORM_COPY;
    const aten_operator *view =
        map_get(by_name, build_text(b, "%.*s%s", stem - (int)strlen("_copy"), name, name + stem));
    return view && view->sharing >= SHARES_ALWAYS ? view : NULL;
}

value *add_batch(builder *b, value *x, int rank)
{
    return x->shape.rank < rank ? op_unsqueeze(b, x, INTS(0)) : x;
}

value *drop_batch(builder *b, value *result, const value *x, int rank)
{
    return x->shape.rank < rank ? op_squeeze(b, result, 0) : result;
}

int spatial_axes_in(const char *name)
{
    const char *digit = strpbrk(name, "123");
    return digit ? *digit - '0' : 0;
}
