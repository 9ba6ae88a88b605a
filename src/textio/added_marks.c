/* Added tokens, found as added_split finds them. */
#include "textio/trim.h"
#include "textio/walk.h"

typedef enum added_flag {
    ADDED_IGNORED = 1,
    ADDED_SINGLE_WORD = 2,
    ADDED_LSTRIP = 4,
    ADDED_RSTRIP = 8,
} added_flag;

/* The tokens of one stage. A key's id is its token's place in the tokenizer's list, by which the
 * other two go. */
typedef struct added_set {
    walk_key *keys;
    int32_t *codes, *flags;
    size_t count;
    int32_t any_flags;
    bool any_wanted;
} added_set;

static int32_t flags_of(const added_tokens *added, const added_token *one)
{
    return (one->special && added->ignore_special ? ADDED_IGNORED : 0) |
           (one->single_word ? ADDED_SINGLE_WORD : 0) | (one->lstrip ? ADDED_LSTRIP : 0) |
           (one->rstrip ? ADDED_RSTRIP : 0);
}

static bool gather_set(arena *scratch, const tokenizer *t, bool normalized, added_set *set,
                       error *err)
{
    const added_tokens *added = &t->added;
    set->count = added->list.count;
    set->keys = arena_new(scratch, walk_key, set->count);
    set->codes = arena_new(scratch, int32_t, set->count);
    set->flags = arena_new(scratch, int32_t, set->count);
    if (!set->keys || !set->codes || !set->flags)
        return fail_memory(err);
    for (size_t i = 0; i < set->count; i++) {
        const added_token *one = added->list.items[i];
        set->codes[i] = CODE_FIRST_ADDED + 2 * one->id;
        set->flags[i] = flags_of(added, one);
        if (one->normalized != normalized)
            continue;
        const char *key = added_key(scratch, one, &t->normalizer, err);
        if (!key)
            return fail_memory(err);
        if (trie_get(normalized ? &added->normalized : &added->raw, key) != (int32_t)i)
            continue;
        set->keys[i] = (walk_key){key, (int32_t)i};
        set->any_flags |= set->flags[i];
        set->any_wanted |= !(set->flags[i] & ADDED_IGNORED);
    }
    return true;
}

/* Each is int64 [matches]. */
typedef struct matches {
    value *start, *end; /* letters */
    value *codes, *flags;
} matches;

static matches take_matches(builder *b, matches m, value *flags)
{
    value *places = vec_find(b, flags);
    m.start = vec_take(b, m.start, places);
    m.end = vec_take(b, m.end, places);
    m.codes = vec_take(b, m.codes, places);
    m.flags = vec_take(b, m.flags, places);
    return m;
}

/* From the first match on, each leads to the next that begins at its end or later. */
static matches choose_matches(builder *b, const added_set *set, walk_matches found, value *begins)
{
    matches m = {.start = vec_find(b, begins)};
    m.end = op_add(b, m.start, vec_take(b, found.lengths, m.start));
    value *places = vec_take(b, found.ids, m.start);
    m.codes = vec_look_up(b, vec_table(b, "added_codes", set->codes, set->count), places);
    m.flags = vec_look_up(b, vec_table(b, "added_flags", set->flags, set->count), places);
    value *next = vec_take(b, vec_sums_before(b, begins), m.end);
    value *is_first = vec_with(b, "Equal", vec_places(b, next), 0);
    return take_matches(b, m, vec_follow(b, next, is_first));
}

static value *has_bit(builder *b, value *x, int64_t bit)
{
    return op_cast(b, vec_with(b, "Mod", vec_with(b, "Div", x, bit), 2), DTYPE_BOOL);
}

enum { IS_SPACE = 1, IS_WORD = 2, IS_BLANK = 4 };

static int32_t kind_of_letter(const void *context, letter l)
{
    (void)context;
    return (l.traits & TRAIT_SPACE ? IS_SPACE : 0) | (l.traits & TRAIT_WORD ? IS_WORD : 0) |
           (letter_is_blank(l) ? IS_BLANK : 0);
}

static value *letters_that(builder *b, value *codes, int64_t kind)
{
    return has_bit(b, classify_letters(b, "added_neighbours", codes, kind_of_letter, NULL, 0),
                   kind);
}

static matches drop_inside_words(builder *b, value *codes, matches m)
{
    value *is_word = letters_that(b, codes, IS_WORD);
    value *before = vec_take(b, vec_shift(b, is_word, -1, 0), m.start);
    value *touches = op_binary(b, "Or", before, vec_take(b, is_word, m.end));
    value *dropped = op_binary(b, "And", touches, has_bit(b, m.flags, ADDED_SINGLE_WORD));
    return take_matches(b, m, op_unary(b, "Not", dropped));
}

/* The runs of letters of one kind, by the other letters, which part them. */
typedef struct runs {
    value *others; /* their places */
    value *ranks;  /* [letters]: how many come before each letter */
} runs;

static runs find_runs(builder *b, value *codes, int64_t kind)
{
    value *is_other = op_unary(b, "Not", letters_that(b, codes, kind));
    value *others = vec_find(b, is_other);
    return (runs){others, vec_sums_before(b, is_other)};
}

/* Where the runs that begin at `places` end. */
static value *run_ends(builder *b, runs r, value *places)
{
    return vec_take(b, r.others, vec_take(b, r.ranks, places));
}

/* Where the runs that end at `places` begin. */
static value *run_starts(builder *b, runs r, value *places)
{
    value *after = vec_shift(b, vec_with(b, "Add", r.others, 1), -1, 0);
    return vec_take(b, after, vec_take(b, r.ranks, places));
}

static matches take_spaces(builder *b, value *codes, matches m)
{
    runs spaces = find_runs(b, codes, IS_SPACE);
    value *later = run_ends(b, spaces, m.end);
    m.end = vec_where(b, has_bit(b, m.flags, ADDED_RSTRIP), later, m.end);
    value *earlier = run_starts(b, spaces, m.start);
    earlier = op_binary(b, "Max", earlier, vec_shift(b, m.end, -1, 0));
    m.start = vec_where(b, has_bit(b, m.flags, ADDED_LSTRIP), earlier, m.start);
    return m;
}

/* The marks of the matches. */
static graph_letters marks_of(builder *b, const tokenizer *t, graph_letters text, matches m)
{
    token_spans spans = {.from = vec_take(b, text.from, m.start)};
    spans.to = vec_take(b, text.to, vec_with(b, "Sub", m.end, 1));
    value *undecided = NULL;
    if (t->post.trim_offsets) {
        runs blank = find_runs(b, text.codes, IS_BLANK);
        value *inner_start = op_binary(b, "Min", run_ends(b, blank, m.start), m.end);
        value *inner_end = op_binary(b, "Max", run_starts(b, blank, m.end), m.start);
        value *leading = op_sub(b, inner_start, m.start);
        spans = trim_blanks(b, t, spans, leading, op_sub(b, m.end, inner_end), &undecided);
    }
    value *codes = undecided ? op_add(b, m.codes, undecided) : m.codes;
    return (graph_letters){codes, spans.from, spans.to, text.offsets};
}

/* The result is made of stretches: the letters before a match, and then its mark. One more holds
 * the letters after the last match. */
static graph_letters put_marks(builder *b, graph_letters text, matches m, graph_letters marks)
{
    value *none = build_int(b, 0);
    value *starts = op_concat(b, VALUES(build_ints(b, INTS(0)), m.end), 0);
    value *ends = vec_append(b, m.start, vec_count(b, text.codes));
    value *plain = vec_with(b, "Max", op_sub(b, ends, starts), 0);
    /* The match before may have taken all of this one's letters, as spaces. */
    value *marked = vec_append(b, vec_wide(b, op_binary(b, "Less", m.start, m.end)), none);

    repeats made = vec_repeat(b, op_add(b, plain, marked));
    value *is_mark = op_binary(b, "Equal", made.ranks, vec_take(b, plain, made.owners));
    text = take_letters(b, text, op_add(b, vec_take(b, starts, made.owners), made.ranks));
    value **rows[] = {&text.codes, &text.from, &text.to};
    value *of_marks[] = {marks.codes, marks.from, marks.to};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        value *own = vec_take(b, vec_append(b, of_marks[i], none), made.owners);
        *rows[i] = vec_where(b, is_mark, own, *rows[i]);
    }
    return text;
}

static graph_letters mark_set(builder *b, const tokenizer *t, graph_letters text,
                              const added_set *set, const char *name)
{
    walk_matches found = walk_longest(b, (walk_plan){name, set->keys, set->count, text.codes});
    value *begins = vec_with(b, "Greater", found.lengths, 0);

    choice c = choice_begin(b, vec_any(b, begins));
    matches m = choose_matches(b, set, found, begins);
    if (set->any_flags & ADDED_IGNORED)
        m = take_matches(b, m, op_unary(b, "Not", has_bit(b, m.flags, ADDED_IGNORED)));
    if (set->any_flags & ADDED_SINGLE_WORD)
        m = drop_inside_words(b, text.codes, m);
    if (set->any_flags & (ADDED_LSTRIP | ADDED_RSTRIP))
        m = take_spaces(b, text.codes, m);
    graph_letters marked = put_marks(b, text, m, marks_of(b, t, text, m));
    choice_else(b, &c, VALUES(marked.codes, marked.from, marked.to));
    choice_end(b, &c, VALUES(text.codes, text.from, text.to));
    return (graph_letters){c.values[0], c.values[1], c.values[2], text.offsets};
}

graph_letters match_added(builder *b, const tokenizer *t, graph_letters text, bool normalized)
{
    arena scratch = {0};
    added_set set = {0};
    if (gather_set(&scratch, t, normalized, &set, b->err) && set.any_wanted)
        text = mark_set(b, t, text, &set, normalized ? "added_normalized" : "added_raw");
    arena_free(&scratch);
    return text;
}
