#include "tokenizer/merges.h"

#include "base/checked.h"
#include "base/text.h"
#include "tokenizer/limits.h"

/* The pair's slot, or the free one where it belongs. */
static uint32_t *find_slot(const merge_table *table, int32_t left, int32_t right)
{
    size_t at = (size_t)((((uint64_t)left << 24 | (uint64_t)right) * 0x9E3779B97F4A7C15U) >> 36);
    for (;; at++) {
        uint32_t *slot = &table->slots[at & table->mask];
        if (*slot == 0)
            return slot;
        const merge *rule = &table->by_rank[*slot - 1];
        if (rule->left == left && rule->right == right)
            return slot;
    }
}

static int32_t need_piece(const vocabulary *v, json item, const char *piece)
{
    int32_t id = trie_get(&v->ids, piece);
    if (id < 0)
        json_complain(item, ERROR_INPUT, "needs the piece \"%s\", which the vocabulary lacks",
                      piece);
    return id;
}

/* Puts the left piece into `text`, and gives the right one; NULL if there are not two. */
static const char *split_rule(json item, buffer *text)
{
    if (json_kind_of(item) == JSON_ARRAY) {
        const char *left = json_as_string(json_at(item, 0), "");
        buffer_append(text, left, strlen(left));
        return json_count(item) == 2 ? json_as_string(json_at(item, 1), "") : NULL;
    }
    const char *both = json_as_string(item, "");
    const char *space = strchr(both, ' ');
    if (!space || strchr(space + 1, ' '))
        return NULL;
    buffer_append(text, both, (size_t)(space - both));
    return space + 1;
}

static merge read_rule(json item, const vocabulary *v, const char *prefix, buffer *text)
{
    buffer_clear(text);
    const char *right = split_rule(item, text);
    if (!right) {
        json_complain(item, ERROR_INPUT, "should be two pieces");
        return (merge){0};
    }
    merge rule = {need_piece(v, item, buffer_text(text))};
    rule.right = need_piece(v, item, right);
    right += text_starts_with(right, prefix) ? strlen(prefix) : 0;
    buffer_append(text, right, strlen(right));
    rule.result = need_piece(v, item, buffer_text(text));
    return rule;
}

bool merges_read(arena *memory, merge_table *table, json list, const vocabulary *v,
                 const char *prefix, error *err)
{
    size_t count = json_count(list);
    if (count > MOST_PIECES) {
        json_complain(list, ERROR_UNSUPPORTED, "has more than the limit of %d merges", MOST_PIECES);
        return false;
    }
    size_t capacity = 2;
    while (capacity < 2 * count)
        capacity *= 2;
    *table = (merge_table){.by_rank = arena_new(memory, merge, count), .mask = capacity - 1};
    table->slots = arena_new(memory, uint32_t, capacity);
    if (!table->by_rank || !table->slots)
        return fail_memory(err);
    buffer text = {0};
    for (size_t i = 0; i < count && !failed(err); i++) {
        json item = json_at(list, i);
        if (json_kind_of(item) == JSON_STRING &&
            text_starts_with(json_as_string(item, ""), "#version"))
            continue;
        merge rule = read_rule(item, v, prefix, &text);
        table->by_rank[table->count++] = rule;
        *find_slot(table, rule.left, rule.right) = (uint32_t)table->count;
    }
    buffer_free(&text);
    return !failed(err);
}

/* Pairs are needed only where a piece holds a space, and `tokenizers` before 0.20 cannot read them.
 */
static bool needs_pairs(const merge_table *table, const vocabulary *v)
{
    for (size_t i = 0; i < table->count; i++) {
        const char *result = v->pieces[table->by_rank[i].result];
        if (strchr(result, ' ') || text_starts_with(result, "#version"))
            return true;
    }
    return false;
}

void merges_write(const merge_table *table, const vocabulary *v, buffer *out)
{
    bool pairs = needs_pairs(table, v);
    buffer_printf(out, "[");
    for (size_t i = 0; i < table->count; i++) {
        buffer_printf(out, "%s\n      %s\"", i > 0 ? "," : "", pairs ? "[" : "");
        vocabulary_write_escaped(v->pieces[table->by_rank[i].left], out);
        buffer_printf(out, "%s", pairs ? "\", \"" : " ");
        vocabulary_write_escaped(v->pieces[table->by_rank[i].right], out);
        buffer_printf(out, "\"%s", pairs ? "]" : "");
    }
    buffer_printf(out, "\n    ]");
}

/* A binary heap of the merges that were possible when they were queued, so that a long word takes
 * n log n. An entry is a rule's slot in its high half and the left symbol's place in its low. */
typedef struct queue {
    uint64_t *entries;
    size_t count;
} queue;

static void offer(queue *q, const merge_table *table, const symbol *symbols, int32_t place)
{
    if (place < 0 || symbols[place].next < 0)
        return;
    uint64_t slot = *find_slot(table, symbols[place].id, symbols[symbols[place].next].id);
    if (slot == 0)
        return;
    uint64_t entry = slot << 32 | (uint32_t)place;
    size_t at = q->count++;
    for (; at > 0 && q->entries[(at - 1) / 2] > entry; at = (at - 1) / 2)
        q->entries[at] = q->entries[(at - 1) / 2];
    q->entries[at] = entry;
}

static uint64_t take_least(queue *q)
{
    uint64_t least = q->entries[0];
    uint64_t last = q->entries[--q->count];
    size_t at = 0;
    for (size_t child = 1; child < q->count; at = child, child = 2 * at + 1) {
        child += child + 1 < q->count && q->entries[child + 1] < q->entries[child];
        if (q->entries[child] >= last)
            break;
        q->entries[at] = q->entries[child];
    }
    q->entries[at] = last;
    return least;
}

/* Whether the pair still makes the rule's result. The package asks no more than that. */
static bool still_applies(const merge_table *table, const merge *rule, symbol left, symbol right)
{
    if (left.id == rule->left && right.id == rule->right)
        return true;
    uint32_t slot = *find_slot(table, left.id, right.id);
    return slot != 0 && table->by_rank[slot - 1].result == rule->result;
}

bool merges_apply(const merge_table *table, arena *scratch, symbol *symbols, size_t count)
{
    /* Each merge takes one entry and adds at most two. */
    uint64_t few[128];
    queue q = {2 * count <= COUNT_OF(few) ? few : arena_new(scratch, uint64_t, 2 * count)};
    if (!q.entries || count > INT32_MAX)
        return false;
    for (int32_t i = 0; i < (int32_t)count; i++) {
        symbols[i].previous = i - 1;
        symbols[i].next = i + 1 < (int32_t)count ? i + 1 : -1;
        offer(&q, table, symbols, i);
    }
    while (q.count > 0) {
        uint64_t entry = take_least(&q);
        const merge *rule = &table->by_rank[(entry >> 32) - 1];
        int32_t place = (int32_t)(entry & INT32_MAX);
        symbol *left = &symbols[place];
        if (left->size == 0 || left->next < 0 ||
            !still_applies(table, rule, *left, symbols[left->next]))
            continue;
        symbol *right = &symbols[left->next];
        *left = (symbol){rule->result, left->size + right->size, left->previous, right->next};
        right->size = 0;
        if (left->next >= 0)
            symbols[left->next].previous = place;
        offer(&q, table, symbols, left->previous);
        offer(&q, table, symbols, place);
    }
    return true;
}
