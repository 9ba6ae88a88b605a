/* Truncation, windows and the template, as tokenizer/encode.c and post_processor.c do them.
 *
 * An input's texts are its "first" and its "last". A single text is a last one, after a first of
 * no tokens, so the same nodes serve texts and pairs. */
#include "textio/frame.h"

#include "base/text.h"
#include "textio/frame_ops.h"
#include "tokenizer/stages.h"

/* More tokens than any row has. */
enum { ENDLESS = 1 << 30 };

/* What is known of a slot of the template. */
enum slot_fact { IS_SPECIAL, IS_FIRST, IS_LAST, PADDING, SLOT_ID, SLOT_TYPE, SLOT_SEQUENCE, FACTS };

typedef struct framer {
    builder *b;
    const tokenizer *t;
    const text_ports *ports;
    framing frame;
    graph_tokens tokens;
    value *paired;       /* scalar: 0 or 1 */
    value *room;         /* scalar: for the texts' tokens, beside the template's */
    value *facts[FACTS]; /* [slots], of the template in use; its last slots are padding */
} framer;

/* The tokens of one text that a row keeps. Each is [rows]. */
typedef struct kept {
    value *origin; /* where the whole text begins among all tokens */
    value *whole;  /* how many tokens that has */
    value *start, *count;
} kept;

static int64_t slot_fact(const framer *f, bool paired, size_t index, enum slot_fact which)
{
    const slot_list *slots = paired ? &f->t->post.pair : &f->t->post.single;
    bool pads = index >= slots->count;
    int32_t pad_id = tokenizer_pad_id(f->t);
    template_slot s = pads ? (template_slot){-1, pad_id < 0 ? 0 : pad_id} : slots->items[index];
    const int64_t facts[FACTS] = {
        [IS_SPECIAL] = !pads && s.sequence < 0, [IS_FIRST] = paired && s.sequence == 0,
        [IS_LAST] = s.sequence == paired,       [PADDING] = pads ? ENDLESS : 0,
        [SLOT_ID] = s.sequence < 0 ? s.id : 0,  [SLOT_TYPE] = s.type_id,
        [SLOT_SEQUENCE] = s.sequence,
    };
    return facts[which];
}

/* A table holds both templates, and the number of parts picks one. A third part is out of its
 * bounds, so the runtime refuses it. */
static void choose_template(framer *f)
{
    builder *b = f->b;
    size_t slots = max_size(f->t->post.single.count, f->t->post.pair.count) + 1;
    int64_t *items = arena_new(b->model->memory, int64_t, slots * FACTS * 2);
    for (size_t i = 0; items && i < slots * FACTS * 2; i++)
        items[i] = slot_fact(f, i / slots >= FACTS, i % slots, (enum slot_fact)(i / slots % FACTS));
    value *both = build_vector(b, "text_templates", DTYPE_INT64, items, slots * FACTS * 2);
    both = op_reshape(b, both, INTS(2, FACTS, (int64_t)slots));
    value *chosen = op_gather(b, both, f->paired, 0);
    for (int i = 0; i < FACTS; i++)
        f->facts[i] = op_gather(b, chosen, build_int(b, i), 0);
}

static void find_room(framer *f)
{
    builder *b = f->b;
    framing frame = f->frame;
    size_t length = frame.length > 0 ? min_size(frame.length, ENDLESS) : ENDLESS;
    int64_t rooms[2];
    for (int paired = 0; paired < 2; paired++) {
        size_t extra = post_processor_extra(&f->t->post, paired);
        bool occurs = f->ports->fixed_parts == 0 || f->ports->fixed_parts == paired + 1;
        rooms[paired] = (int64_t)length - (int64_t)extra;
        if (occurs && length < extra)
            error_set(b->err, ERROR_USAGE,
                      "a length of %zu is too short: the special tokens take %zu", length, extra);
        else if (occurs && frame.windows && frame.overlap >= length - extra)
            error_set(b->err, ERROR_USAGE, "windows of %zu tokens are too short to overlap by %zu",
                      length, frame.overlap);
    }
    f->room = op_gather(b, build_ints(b, INTS(rooms[0], rooms[1])), f->paired, 0);
}

/* `texts` is [batch]: which of all texts. */
static kept whole_texts(const framer *f, value *texts)
{
    builder *b = f->b;
    kept k = {.origin = op_gather(b, f->tokens.starts, texts, 0)};
    value *end = op_gather(b, f->tokens.starts, vec_with(b, "Add", texts, 1), 0);
    k.whole = op_sub(b, end, k.origin);
    return k;
}

/* Keeps up to `most` tokens, after skipping some from the end that truncation spares. */
static void keep(const framer *f, kept *k, value *skipped, value *most)
{
    builder *b = f->b;
    value *left = op_sub(b, k->whole, skipped);
    k->count = op_binary(b, "Min", left, most);
    k->start = f->t->truncate_left ? op_sub(b, left, k->count) : op_sub(b, k->whole, left);
}

/* The shorter text, or the first of two equals, gets at most half the room, rounded down. */
static void truncate_longest_first(const framer *f, kept *first, kept *last)
{
    builder *b = f->b;
    value *zero = build_int(b, 0);
    value *half = vec_with(b, "Div", f->room, 2);
    value *rest = op_sub(b, f->room, op_binary(b, "Min", last->whole, half));
    value *is_longer = op_binary(b, "Less", last->whole, first->whole);
    keep(f, first, zero, vec_where(b, is_longer, rest, half));
    keep(f, last, zero, op_sub(b, f->room, first->count));
}

/* A first text that leaves the windows no room to move on is cut to half of what they do not
 * share, so that they move on briskly. */
static void keep_question(const framer *f, kept *first, const kept *last)
{
    builder *b = f->b;
    value *unshared = vec_with(b, "Sub", f->room, (int64_t)f->frame.overlap);
    value *fits = op_binary(b, "LessOrEqual", op_add(b, first->whole, last->whole), f->room);
    value *stays = op_binary(b, "Or", fits, op_binary(b, "Less", first->whole, unshared));
    value *most = vec_where(b, stays, first->whole, vec_with(b, "Div", unshared, 2));
    keep(f, first, build_int(b, 0), most);
}

/* Turns an element for each input into one for each window. Gives the windows' owners. */
static value *cut_windows(const framer *f, kept *first, kept *last)
{
    builder *b = f->b;
    keep_question(f, first, last);
    value *width = op_sub(b, f->room, first->count);
    value *step = vec_with(b, "Max", vec_with(b, "Sub", width, (int64_t)f->frame.overlap), 1);
    value *beyond = vec_with(b, "Max", op_sub(b, last->whole, width), 0);
    value *more = op_div(b, vec_with(b, "Sub", op_add(b, beyond, step), 1), step);
    repeats windows = vec_repeat(b, vec_with(b, "Add", more, 1));
    value **spread[] = {&first->origin, &first->start, &first->count, &last->origin,
                        &last->whole,   &width,        &step};
    for (size_t i = 0; i < COUNT_OF(spread); i++)
        *spread[i] = vec_take(b, *spread[i], windows.owners);
    keep(f, last, op_mul(b, windows.ranks, step), width);
    return windows.owners;
}

/* [rows, slots]: a row's `of_first` in the first text's slot, `of_last` in the last's, else 0. */
static value *by_slot(const framer *f, value *of_first, value *of_last)
{
    builder *b = f->b;
    value *first = op_mul(b, as_column(b, of_first), f->facts[IS_FIRST]);
    return op_add(b, first, op_mul(b, as_column(b, of_last), f->facts[IS_LAST]));
}

/* At least 1, since models refuse less. */
static value *row_length(const framer *f, value *sizes)
{
    builder *b = f->b;
    if (f->frame.padded)
        return build_int(b, (int64_t)f->frame.length);
    value *totals = flattened(b, op_reduce(b, "ReduceSum", sizes, 1));
    totals = op_concat(b, VALUES(totals, build_ints(b, INTS(1))), 0);
    return op_squeeze(b, op_reduce(b, "ReduceMax", totals, 0), 0);
}

static value *in_own_row(builder *b, value *table, value *slots)
{
    return build_op(b, "GatherElements", VALUES(table, slots),
                    ATTRIBUTES(INT_ATTRIBUTE("axis", 1)));
}

/* `places` are among all tokens, or -1 for `otherwise`. */
static value *of_tokens(builder *b, value *field, value *places, int64_t otherwise)
{
    field = op_concat(b, VALUES(field, build_ints(b, INTS(otherwise))), 0);
    return op_gather(b, field, places, 0);
}

static graph_rows lay_out(const framer *f, const kept *first, const kept *last)
{
    builder *b = f->b;
    /* [rows, slots]: how many columns each slot takes, and where they end and begin. */
    value *sizes = op_add(b, by_slot(f, first->count, last->count), f->facts[IS_SPECIAL]);
    value *columns = vec_range(b, row_length(f, sizes));
    sizes = op_add(b, sizes, f->facts[PADDING]);
    value *ends = op_cumsum(b, sizes, 1);
    value *begins = op_sub(b, ends, sizes);
    /* [rows, length]: a column's slot is the number of slots that end before it. */
    value *is_past = op_binary(b, "LessOrEqual", as_column(b, ends), columns);
    value *slots = op_squeeze(b, op_reduce(b, "ReduceSum", op_cast(b, is_past, DTYPE_INT64), 1), 1);

    graph_rows rows = {.sequences = op_gather(b, f->facts[SLOT_SEQUENCE], slots, 0)};
    value *none = build_int(b, -1);
    value *is_text = op_binary(b, "Less", none, rows.sequences);
    value *shifts = op_sub(b, by_slot(f, first->start, last->start), begins);
    value *positions = op_add(b, in_own_row(b, shifts, slots), columns);
    value *origins = in_own_row(b, by_slot(f, first->origin, last->origin), slots);
    value *places = vec_where(b, is_text, op_add(b, origins, positions), none);
    value *is_real = op_cast(b, vec_with(b, "Equal", f->facts[PADDING], 0), DTYPE_INT64);
    value *special_ids = op_gather(b, f->facts[SLOT_ID], slots, 0);
    rows.ids = op_add(b, of_tokens(b, f->tokens.ids, places, 0), special_ids);
    rows.mask = op_gather(b, is_real, slots, 0);
    rows.types = op_gather(b, f->facts[SLOT_TYPE], slots, 0);
    rows.from = of_tokens(b, f->tokens.from, places, 0);
    rows.to = of_tokens(b, f->tokens.to, places, 0);
    rows.words = of_tokens(b, f->tokens.words, places, -1);
    rows.positions = vec_where(b, is_text, positions, none);
    return rows;
}

graph_rows build_rows(builder *b, const tokenizer *t, const text_ports *ports, framing frame)
{
    framer f = {b, t, ports, frame, build_tokens(b, t, ports->texts)};
    f.paired = vec_with(b, "Sub", ports->parts, 1);
    choose_template(&f);
    find_room(&f);
    value *owners = vec_range(b, ports->batch);
    value *first_texts = op_mul(b, owners, ports->parts);
    kept first = whole_texts(&f, first_texts);
    kept last = whole_texts(&f, op_add(b, first_texts, f.paired));
    first.whole = op_mul(b, first.whole, f.paired);
    if (frame.windows)
        owners = cut_windows(&f, &first, &last);
    else
        truncate_longest_first(&f, &first, &last);
    graph_rows rows = lay_out(&f, &first, &last);
    rows.owners = owners;
    return rows;
}
