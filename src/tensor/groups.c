#include "tensor/groups.h"

#include <stdlib.h>

#include "base/checked.h"

static bool is_by_product(const member *m)
{
    return m->place->tensor->by_product;
}

const member *group_end(const member *first, const member *end)
{
    const member *m = first + 1;
    while (m < end && m->leader == first->leader && !is_by_product(m))
        m++;
    return m;
}

static int compare_keys(const uintptr_t *a, const uintptr_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    }
    return 0;
}

/* Equal for the tensors of a group. */
static int compare_sources(const member *first, const member *second)
{
    uintptr_t keys[2][4];
    for (size_t i = 0; i < 2; i++) {
        const placement *p = (i == 0 ? first : second)->place;
        const tensor *t = p->tensor;
        keys[i][0] = t->weight && !t->by_product ? (uintptr_t)t->weight : (uintptr_t)p;
        keys[i][1] = t->rows;
        keys[i][2] = t->columns;
        keys[i][3] = t->by_columns;
    }
    return compare_keys(keys[0], keys[1], COUNT_OF(keys[0]));
}

static int by_source(const void *first, const void *second)
{
    const member *a = first;
    const member *b = second;
    int order = compare_sources(a, b);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

static int by_group(const void *first, const void *second)
{
    const member *a = first;
    const member *b = second;
    return compare_keys((uintptr_t[]){(uintptr_t)a->leader, is_by_product(a), (uintptr_t)a->place},
                        (uintptr_t[]){(uintptr_t)b->leader, is_by_product(b), (uintptr_t)b->place},
                        3);
}

const member *groups_arrange(arena *memory, placement_list places)
{
    member *sorted = arena_new(memory, member, places.count);
    member *members = arena_new(memory, member, places.count);
    if (!sorted || !members)
        return NULL;
    for (size_t i = 0; i < places.count; i++)
        sorted[i] = (member){&places.items[i], &places.items[i]};
    qsort(sorted, places.count, sizeof *sorted, by_source);
    for (size_t i = 0; i < places.count; i++) {
        if (i > 0 && compare_sources(&sorted[i - 1], &sorted[i]) == 0)
            sorted[i].leader = sorted[i - 1].leader;
        members[sorted[i].place - places.items] = sorted[i];
    }
    for (size_t i = 1; i < places.count; i++) {
        if (is_by_product(&members[i]))
            members[i].leader = members[i - 1].leader;
    }
    qsort(members, places.count, sizeof *members, by_group);
    return members;
}
