/* Bytes to letters. */
#include "textio/letters.h"

#include "base/utf8.h"

/* A unit is a byte, or the end of a text. */
enum { UNIT_END = 256, UNITS, FIRST_TRAIL = 0x80, LAST_TRAIL = 0xBF, REPLACEMENT = 0xFFFD };

typedef struct units {
    value *values, *offsets; /* int64 [bytes + texts] */
} units;

static units end_texts(builder *b, value *bytes, value *starts)
{
    /* Each text's end moves up by the ends before it. */
    value *ends = op_slice(b, starts, 0, 1, INT64_MAX);
    ends = op_add(b, ends, vec_places(b, ends));
    value *blank = vec_filled(b, op_concat(b, VALUES(bytes, ends), 0), 0);
    value *is_end = vec_put(b, blank, ends, vec_filled(b, ends, 1));
    value *owners = vec_sums_before(b, is_end);
    value *sources = op_sub(b, vec_places(b, owners), owners);

    value *values = vec_take(b, op_concat(b, VALUES(bytes, build_ints(b, INTS(0))), 0), sources);
    values = op_binary(b, "Max", values, vec_with(b, "Mul", is_end, UNIT_END));
    return (units){values, op_sub(b, sources, vec_take(b, starts, owners))};
}

/* What each unit says as the first of a sequence. */
typedef struct lead_tables {
    int32_t sizes[UNITS]; /* 0 if it cannot be one */
    int32_t bits[UNITS];
    int32_t lowest[UNITS], highest[UNITS]; /* of the second byte */
} lead_tables;

static lead_tables measure_leads(void)
{
    lead_tables leads = {.sizes[UNIT_END] = 1, .bits[UNIT_END] = CODE_END};
    leads.lowest[UNIT_END] = 1;
    for (int32_t lead = 0; lead < UNIT_END; lead++) {
        leads.lowest[lead] = 1;
        for (int32_t second = FIRST_TRAIL; second <= LAST_TRAIL; second++) {
            const uint8_t probe[] = {(uint8_t)lead, (uint8_t)second, FIRST_TRAIL, FIRST_TRAIL};
            uint32_t code = 0;
            size_t size = utf8_decode((const char *)probe, sizeof probe, &code);
            if (size == 0)
                continue;
            leads.sizes[lead] = (int32_t)size;
            leads.bits[lead] = (int32_t)(code >> (6 * (size - 1)));
            if (size > 1 && leads.highest[lead] == 0)
                leads.lowest[lead] = second;
            if (size > 1)
                leads.highest[lead] = second;
        }
    }
    return leads;
}

static value *by_unit(builder *b, const char *name, const int32_t *table, value *values)
{
    return vec_look_up(b, vec_table(b, name, table, UNITS), values);
}

static value *between(builder *b, value *x, value *lowest, value *highest)
{
    value *above = op_binary(b, "GreaterOrEqual", x, lowest);
    return op_binary(b, "And", above, op_binary(b, "LessOrEqual", x, highest));
}

/* Reads a sequence at every unit, and keeps those that no earlier one covers. */
static units decode(builder *b, const lead_tables *leads, units all, value *bits)
{
    value *wanted = by_unit(b, "utf8_sizes", leads->sizes, all.values);
    value *lowest = by_unit(b, "utf8_lowest", leads->lowest, all.values);
    value *highest = by_unit(b, "utf8_highest", leads->highest, all.values);
    value *goes_on = NULL; /* the sequence is well-formed up to its byte k, and has that byte */
    value *covered = NULL;
    value *complete = vec_with(b, "Equal", wanted, 1);
    for (int64_t k = 1; k < 4; k++) {
        value *trail = vec_shift(b, all.values, k, 0);
        value *fits = between(b, trail, lowest, highest);
        if (goes_on) {
            fits = op_binary(b, "And", fits, vec_with(b, "Greater", wanted, k));
            fits = op_binary(b, "And", fits, goes_on);
        }
        goes_on = fits;
        value *longer = vec_with(b, "Mul", bits, 64);
        longer = op_add(b, longer, vec_with(b, "Sub", trail, FIRST_TRAIL));
        bits = vec_where(b, goes_on, longer, bits);
        value *last = op_binary(b, "And", goes_on, vec_with(b, "Equal", wanted, k + 1));
        complete = op_binary(b, "Or", complete, last);
        value *taken = vec_shift(b, goes_on, -k, 0);
        covered = covered ? op_binary(b, "Or", covered, taken) : taken;
        lowest = build_int(b, FIRST_TRAIL);
        highest = build_int(b, LAST_TRAIL);
    }
    value *codes = vec_where(b, complete, bits, build_int(b, REPLACEMENT));
    value *kept = vec_find(b, op_unary(b, "Not", covered));
    codes = vec_take(b, codes, kept);
    return (units){codes, vec_take(b, all.offsets, kept)};
}

graph_letters build_letters(builder *b, graph_texts texts)
{
    lead_tables leads = measure_leads();
    value *bytes = vec_wide(b, texts.bytes);
    units all = end_texts(b, bytes, texts.starts);
    value *bits = by_unit(b, "utf8_bits", leads.bits, all.values);

    /* ASCII is decoded already. */
    choice c = choice_begin(b, vec_any(b, vec_with(b, "GreaterOrEqual", bytes, FIRST_TRAIL)));
    units decoded = decode(b, &leads, all, bits);
    choice_else(b, &c, VALUES(decoded.values, decoded.offsets));
    choice_end(b, &c, VALUES(bits, all.offsets));

    value *from = vec_places(b, c.values[0]);
    return (graph_letters){c.values[0], from, vec_with(b, "Add", from, 1), c.values[1]};
}

graph_letters take_letters(builder *b, graph_letters text, value *places)
{
    text.codes = vec_take(b, text.codes, places);
    text.from = vec_take(b, text.from, places);
    text.to = vec_take(b, text.to, places);
    return text;
}

value *find_marks(builder *b, value *codes)
{
    return vec_with(b, "GreaterOrEqual", codes, CODE_END);
}
