#include "textio/double_array.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

/* Nodes 0 and 1 are the roots, so 0 is nobody's child or sibling. */
typedef struct branch {
    uint32_t code;
    uint32_t child, sibling, children;
    int32_t id, length; /* as in double_array */
    int32_t base;
} branch;

typedef struct tree {
    branch *nodes; /* parents before their children */
    size_t count;
} tree;

static int compare_keys(const void *left, const void *right)
{
    const walk_key *a = *(const walk_key *const *)left;
    const walk_key *b = *(const walk_key *const *)right;
    int order = strcmp(a->text, b->text);
    return order ? order : (a > b) - (a < b);
}

/* Keys come in order, so only a node's newest child can be the one that a key goes on to. */
static void add_key(tree *t, const walk_key *key)
{
    branch *at = &t->nodes[key->second];
    int32_t length = 0;
    for (size_t done = 0, size = strlen(key->text); done < size; length++) {
        uint32_t code = 0;
        done += max_size(1, utf8_decode(key->text + done, size - done, &code));
        if (!at->child || t->nodes[at->child].code != code) {
            t->nodes[t->count] = (branch){code, .sibling = at->child};
            at->child = (uint32_t)t->count++;
            at->children++;
        }
        at = &t->nodes[at->child];
    }
    at->id = key->id + 1;
    at->length = length;
}

static bool grow_tree(arena *memory, const walk_key *keys, size_t count, tree *t)
{
    const walk_key **sorted = arena_new(memory, const walk_key *, count);
    if (!sorted)
        return false;
    size_t used = 0;
    size_t most_nodes = 2;
    for (size_t i = 0; i < count; i++) {
        if (keys[i].text && keys[i].text[0]) {
            sorted[used++] = &keys[i];
            most_nodes += utf8_count(keys[i].text, strlen(keys[i].text));
        }
    }
    qsort((void *)sorted, used, sizeof(const walk_key *), compare_keys);
    *t = (tree){most_nodes < INT32_MAX ? arena_new(memory, branch, most_nodes) : NULL, 2};
    for (size_t i = 0; t->nodes && i < used; i++)
        add_key(t, sorted[i]);
    return t->nodes != NULL;
}

static int compare_descending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* A number in the low half, to be sorted by the high half. */
static uint64_t ranked(uint32_t rank, size_t number)
{
    return (uint64_t)rank << 32 | number;
}

/* Frequent letters get low labels, so that most nodes' children lie close together. */
static bool choose_labels(arena *memory, const tree *t, double_array *made)
{
    int32_t *labels = arena_new(memory, int32_t, CODE_END + 1);
    uint64_t *used = arena_new(memory, uint64_t, min_size(t->count, CODE_END));
    if (!labels || !used)
        return false;
    for (size_t i = 2; i < t->count; i++)
        labels[t->nodes[i].code]++;
    size_t count = 0;
    for (size_t code = 0; code < CODE_END; code++) {
        if (labels[code])
            used[count++] = ranked((uint32_t)labels[code], code);
    }
    qsort(used, count, sizeof *used, compare_descending);
    made->no_label = (int32_t)count + 1;
    for (size_t code = 0; code <= CODE_END; code++)
        labels[code] = made->no_label;
    for (size_t i = 0; i < count; i++)
        labels[(uint32_t)used[i]] = (int32_t)i + 1;
    made->labels = labels;
    return true;
}

/* Which slots and bases are taken, as bits. */
typedef struct packing {
    ARRAY(uint64_t) slots, bases;
    size_t cursor; /* the word of bases where the last node fitted */
} packing;

static uint64_t bits_from(const uint64_t *words, size_t bit)
{
    const uint64_t *word = &words[bit / 64];
    return bit % 64 ? word[0] >> (bit % 64) | word[1] << (64 - bit % 64) : word[0];
}

static void set_bit(uint64_t *words, size_t bit)
{
    words[bit / 64] |= (uint64_t)1 << (bit % 64);
}

/* Tries 64 bases at a time. It looks back only a little, since holes that nothing fits would
 * otherwise be tried by every node. -1 when memory runs out. */
static int32_t place_node(arena *memory, packing *p, const int32_t *labels, size_t count,
                          size_t widest)
{
    enum { LOOK_BACK = 32 };
    for (size_t word = p->cursor - min_size(p->cursor, LOOK_BACK);; word++) {
        while (!p->bases.items || p->bases.count < word + widest / 64 + 2) {
            if (!array_push(memory, &p->slots, 0) || !array_push(memory, &p->bases, 0))
                return -1;
        }
        uint64_t open = ~(p->bases.items[word] | (word == 0));
        for (size_t i = 0; open && i < count; i++)
            open &= ~bits_from(p->slots.items, word * 64 + (size_t)labels[i]);
        if (!open)
            continue;
        size_t base = word * 64 + (size_t)__builtin_ctzll(open);
        set_bit(p->bases.items, base);
        for (size_t i = 0; i < count; i++)
            set_bit(p->slots.items, base + (size_t)labels[i]);
        p->cursor = max_size(p->cursor, word);
        return (int32_t)base;
    }
}

/* The nodes with the most children go first, and the rest fill their gaps. */
static bool choose_bases(arena *memory, tree *t, double_array *made)
{
    uint64_t *order = arena_new(memory, uint64_t, t->count);
    int32_t *labels = arena_new(memory, int32_t, (size_t)made->no_label);
    if (!order || !labels)
        return false;
    size_t crowded = 0;
    for (size_t i = 0; i < t->count; i++) {
        if (t->nodes[i].children > 1)
            order[crowded++] = ranked(t->nodes[i].children, i);
    }
    qsort(order, crowded, sizeof *order, compare_descending);
    size_t parents = crowded;
    for (size_t i = 0; i < t->count; i++) {
        if (t->nodes[i].children == 1)
            order[parents++] = ranked(1, i);
    }
    packing p = {0};
    size_t highest = 0;
    for (size_t i = 0; i < parents; i++) {
        branch *parent = &t->nodes[(uint32_t)order[i]];
        size_t count = 0;
        for (uint32_t child = parent->child; child; child = t->nodes[child].sibling)
            labels[count++] = made->labels[t->nodes[child].code];
        if (i > 0 && order[i - 1] >> 32 != count)
            p.cursor = 0;
        parent->base = place_node(memory, &p, labels, count, (size_t)made->no_label);
        if (parent->base < 0)
            return false;
        highest = max_size(highest, (size_t)parent->base);
    }
    made->size = highest + (size_t)made->no_label + 1;
    return true;
}

static void fill_slots(tree *t, bool inherits, double_array *made)
{
    for (const branch *parent = t->nodes; parent < t->nodes + t->count; parent++) {
        for (uint32_t i = parent->child; i; i = t->nodes[i].sibling) {
            branch *child = &t->nodes[i];
            if (inherits && !child->id) {
                child->id = parent->id;
                child->length = parent->length;
            }
            int32_t label = made->labels[child->code];
            int32_t slot = parent->base + label;
            made->checks[slot] = label;
            made->bases[slot] = child->base;
            made->ids[slot] = child->id;
            made->lengths[slot] = child->length;
        }
    }
}

bool double_array_make(arena *memory, const walk_key *keys, size_t count, bool inherits,
                       double_array *made)
{
    tree t = {0};
    if (!grow_tree(memory, keys, count, &t) || !choose_labels(memory, &t, made) ||
        !choose_bases(memory, &t, made))
        return false;
    made->roots[0] = t.nodes[0].base;
    made->roots[1] = t.nodes[1].base;
    made->checks = arena_new(memory, int32_t, made->size);
    made->bases = arena_new(memory, int32_t, made->size);
    made->ids = arena_new(memory, int32_t, made->size);
    made->lengths = arena_new(memory, int32_t, made->size);
    if (!made->checks || !made->bases || !made->ids || !made->lengths)
        return false;
    fill_slots(&t, inherits, made);
    return true;
}
