/* Tables with a row for each code point. They have two levels, so that equal blocks are stored
 * once. All marks share the row of CODE_END. */
#include <string.h>

#include "textio/letters.h"

enum { ROWS = CODE_END + 1, SMALLEST_BLOCK = 16, LARGEST_BLOCK = 256 };

typedef ARRAY(int32_t) number_list;

/* Runs of numbers, each kept once and numbered from 0. Start from {0}. */
typedef struct run_set {
    number_list items;
    number_list starts; /* of each run, and then their end */
    int32_t *slots;     /* a hash table of the runs' numbers, each plus one */
    size_t capacity;
} run_set;

static bool is_run(const run_set *set, int32_t number, const int32_t *run, size_t count)
{
    const int32_t *start = &set->starts.items[number];
    return (size_t)(start[1] - start[0]) == count &&
           (count == 0 || memcmp(set->items.items + start[0], run, count * sizeof *run) == 0);
}

static int32_t *slot_of_run(const run_set *set, const int32_t *run, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = (hash + (uint32_t)run[i]) * 0x9E3779B97F4A7C15U;
    size_t at = (size_t)(hash >> 32) % set->capacity;
    while (set->slots[at] && !is_run(set, set->slots[at] - 1, run, count))
        at = (at + 1) % set->capacity;
    return &set->slots[at];
}

static bool grow_set(arena *memory, run_set *set)
{
    if (set->capacity == 0 && !array_push(memory, &set->starts, 0))
        return false;
    set->capacity = max_size(1024, set->capacity * 4);
    set->slots = arena_new(memory, int32_t, set->capacity);
    for (size_t i = 1; set->slots && i < set->starts.count; i++) {
        const int32_t *start = &set->starts.items[i - 1];
        const int32_t *run = start[1] > start[0] ? set->items.items + start[0] : NULL;
        *slot_of_run(set, run, run ? (size_t)(start[1] - start[0]) : 0) = (int32_t)i;
    }
    return set->slots != NULL;
}

/* The run's number; -1 when memory runs out. */
static int32_t add_run(arena *memory, run_set *set, const int32_t *run, size_t count)
{
    if (2 * set->starts.count >= set->capacity && !grow_set(memory, set))
        return -1;
    int32_t *slot = slot_of_run(set, run, count);
    if (*slot)
        return *slot - 1;
    for (size_t i = 0; i < count; i++) {
        if (!array_push(memory, &set->items, run[i]))
            return -1;
    }
    if (!array_push(memory, &set->starts, (int32_t)set->items.count))
        return -1;
    *slot = (int32_t)set->starts.count - 1;
    return *slot - 1;
}

static const char *part_name(builder *b, const char *name, const char *part)
{
    return build_text(b, "%s_%s", name, part);
}

static value *stored(builder *b, const char *name, const char *part)
{
    value *table = build_find_shared(b, part_name(b, name, part));
    return table ? table : &b->poison;
}

static bool needs_making(builder *b, const char *name)
{
    return !failed(b->err) && stored(b, name, "blocks") == &b->poison;
}

typedef struct two_levels {
    size_t block;
    number_list index; /* each block's number among the distinct ones */
    run_set distinct;
} two_levels;

/* If the last block is short, it comes last among the distinct ones too. */
static bool cut_blocks(arena *memory, const int32_t *rows, size_t count, two_levels *t)
{
    for (size_t at = 0; at < count; at += t->block) {
        int32_t number = add_run(memory, &t->distinct, rows + at, min_size(t->block, count - at));
        if (number < 0 || !array_push(memory, &t->index, number))
            return false;
    }
    return true;
}

static size_t bytes_of(const two_levels *t)
{
    return vec_table_bytes(t->index.items, t->index.count) +
           vec_table_bytes(t->distinct.items.items, t->distinct.items.count);
}

static void store_list(builder *b, const char *name, const char *part, number_list list)
{
    vec_table(b, part_name(b, name, part), list.items, list.count);
}

static void store_number(builder *b, const char *name, const char *part, size_t number)
{
    int64_t wide = (int64_t)number;
    build_shared(b, part_name(b, name, part),
                 tensor_from_bytes(b->model->memory, DTYPE_INT64, (extent){0}, &wide, b->err));
}

/* The last row stands for all the equal ones after it. The block is whichever takes least room. */
static void store_rows(builder *b, const char *name, const int32_t *rows)
{
    if (!rows) {
        no_memory(b->err);
        return;
    }
    size_t count = ROWS;
    while (count > 1 && rows[count - 2] == rows[ROWS - 1])
        count--;
    arena scratch = {0};
    two_levels best = {0};
    for (size_t block = LARGEST_BLOCK; block >= SMALLEST_BLOCK; block /= 2) {
        two_levels tried = {block};
        if (!cut_blocks(&scratch, rows, count, &tried))
            no_memory(b->err);
        if (best.block && bytes_of(&tried) > bytes_of(&best))
            break;
        best = tried;
    }
    store_number(b, name, "last", count - 1);
    store_number(b, name, "block", best.block);
    store_list(b, name, "blocks", best.index);
    store_list(b, name, "rows", best.distinct.items);
    arena_free(&scratch);
}

static value *read_rows(builder *b, const char *name, value *codes)
{
    value *size = stored(b, name, "block");
    value *row = op_binary(b, "Min", codes, stored(b, name, "last"));
    value *block = op_div(b, row, size);
    value *moved = op_sub(b, vec_look_up(b, stored(b, name, "blocks"), block), block);
    row = op_add(b, row, op_mul(b, moved, size));
    return vec_look_up(b, stored(b, name, "rows"), row);
}

value *look_up_letters(builder *b, const char *name, value *codes, const int32_t *classes)
{
    if (needs_making(b, name))
        store_rows(b, name, classes);
    return read_rows(b, name, codes);
}

value *classify_letters(builder *b, const char *name, value *codes, letter_classifier *classify,
                        const void *context, int32_t of_marks)
{
    arena scratch = {0};
    int32_t *classes = needs_making(b, name) ? arena_new(&scratch, int32_t, ROWS) : NULL;
    if (classes) {
        for (letter_scan s = letter_scan_start(); s.at.code < CODE_END; letter_scan_next(&s))
            classes[s.at.code] = classify(context, s.at);
        classes[CODE_END] = of_marks;
    }
    value *found = look_up_letters(b, name, codes, classes);
    arena_free(&scratch);
    return found;
}

/* A recipe is what a letter becomes: a run of symbols, each of which is a code point or, as symbol
 * 0, the letter itself. So all Chinese characters that get spaces around them share one. */
typedef struct recipe_book {
    arena memory;
    run_set recipes, symbols;
    number_list current;
} recipe_book;

enum { ITSELF = -1, UNCHANGED = 0 };

static bool add_symbol(recipe_book *book, int32_t code)
{
    int32_t symbol = add_run(&book->memory, &book->symbols, &code, 1);
    return symbol >= 0 && array_push(&book->memory, &book->current, symbol);
}

/* -1 when memory runs out. */
static int32_t add_recipe(recipe_book *book, uint32_t code, letters made)
{
    book->current.count = 0;
    for (size_t i = 0; i < made.count; i++) {
        if (!add_symbol(book, made.items[i].code == code ? ITSELF : (int32_t)made.items[i].code))
            return -1;
    }
    return add_run(&book->memory, &book->recipes, book->current.items, book->current.count);
}

static bool find_recipes(recipe_book *book, int32_t *rows, letter_mapper *rewrite,
                         const void *context)
{
    letter any = {0};
    bool ok = add_recipe(book, 0, (letters){&any, 1}) == UNCHANGED;
    arena scratch = {0};
    for (letter_scan s = letter_scan_start(); ok && s.at.code < CODE_END; letter_scan_next(&s)) {
        uint32_t code = s.at.code;
        letter alone = letter_moved(s.at, (letter){.to = 1});
        letters made = {&alone, 1};
        ok = rewrite(context, &scratch, &made);
        if (ok && (made.count != 1 || made.items[0].code != code)) {
            rows[code] = add_recipe(book, code, made);
            ok = rows[code] >= 0;
        }
        if (code % 1024 == 0)
            arena_free(&scratch);
    }
    arena_free(&scratch);
    return ok;
}

static void store_mapping(builder *b, const char *name, letter_mapper *rewrite, const void *context)
{
    recipe_book book = {0};
    int32_t *rows = arena_new(&book.memory, int32_t, ROWS);
    if (!rows || !find_recipes(&book, rows, rewrite, context))
        no_memory(b->err);
    store_rows(b, name, failed(b->err) ? NULL : rows);
    store_list(b, name, "starts", book.recipes.starts);
    store_list(b, name, "recipes", book.recipes.items);
    store_list(b, name, "symbols", book.symbols.items);
    arena_free(&book.memory);
}

graph_letters map_letters(builder *b, const char *name, graph_letters text, letter_mapper *rewrite,
                          const void *context)
{
    if (needs_making(b, name))
        store_mapping(b, name, rewrite, context);
    value *recipes = read_rows(b, name, text.codes);
    value *starts = vec_look_up(b, stored(b, name, "starts"), recipes);
    value *following = vec_with(b, "Add", recipes, 1);
    value *ends = vec_look_up(b, stored(b, name, "starts"), following);

    /* From here on, a row for each new letter. */
    repeats made = vec_repeat(b, op_sub(b, ends, starts));
    text = take_letters(b, text, made.owners);
    value *places = op_add(b, vec_take(b, starts, made.owners), made.ranks);
    value *symbols = vec_look_up(b, stored(b, name, "recipes"), places);
    value *codes = vec_look_up(b, stored(b, name, "symbols"), symbols);
    text.codes = vec_where(b, vec_with(b, "Equal", codes, ITSELF), text.codes, codes);
    return text;
}
