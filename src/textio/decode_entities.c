/* Grouped entities, as in tasks/token_classification.c. */
#include "base/text.h"
#include "tasks/windows.h"
#include "textio/decoders.h"
#include "textio/vectors.h"

enum { TAG_LABEL, TAG_SCORE, TAG_RESULTS };

/* Each is [tokens]: those of all texts, in order. */
typedef struct tags {
    value *label, *score, *from, *to, *position, *owner;
} tags;

/* What each label means. */
typedef struct label_tables {
    value *kinds;  /* equal for the labels that continue each other */
    value *begins; /* 1 for "B-" */
    value *counts; /* 0 for "O" */
    string_list groups;
} label_tables;

/* [rows, length of all rows] */
static value *widened(const inner_run *run, value *x)
{
    builder *b = run->b;
    value *own = op_slice(b, op_unary(b, "Shape", x), 0, 1, 2);
    value *spare = op_sub(b, run->length, own);
    return op_binary(b, "Pad", x, op_concat(b, VALUES(build_ints(b, INTS(0, 0, 0)), spare), 0));
}

static void read_tags(const inner_run *run, value **results)
{
    builder *b = run->b;
    value *logits = inner_output(run, "logits", 0, 3, run->inner->text.labels.count);
    value *best = decoder_best(b, logits);
    value *score = decoder_pick(b, op_softmax(b, logits), best);
    results[TAG_LABEL] = widened(run, op_squeeze(b, best, 2));
    results[TAG_SCORE] = widened(run, op_squeeze(b, score, 2));
}

/* Each token's place in the flattened rows. Of two windows that share tokens, each gives the half
 * that it sees with more context. */
static value *token_places(builder *b, graph_rows rows, value *batch, int64_t margin)
{
    /* [rows, 1]: a window holds the positions from `first` to below `end`, of `whole`. */
    value *is_text = vec_with(b, "Equal", rows.sequences, 0);
    value *end = vec_with(b, "Add", op_reduce(b, "ReduceMax", rows.positions, 1), 1);
    value *first = op_sub(b, end, op_reduce(b, "ReduceSum", vec_wide(b, is_text), 1));
    value *zero = build_int(b, 0);
    value *counts = decoder_by_group(b, "max", op_squeeze(b, end, 1), rows.owners, batch, zero);
    value *owners = op_unsqueeze(b, rows.owners, INTS(1));
    value *whole = op_gather(b, counts, owners, 0);

    value *skipped = vec_with(b, "Mul", vec_wide(b, vec_with(b, "Greater", first, 0)), margin);
    value *left = vec_with(b, "Mul", vec_wide(b, op_binary(b, "Less", end, whole)), margin);
    value *after = op_binary(b, "GreaterOrEqual", rows.positions, op_add(b, first, skipped));
    value *before = op_binary(b, "Less", rows.positions, op_sub(b, end, left));
    value *kept = vec_find(b, op_reshape(b, op_binary(b, "And", after, before), INTS(-1)));
    /* A tokenizer that truncates on the left gives its windows from the end. */
    value *order = op_add(b, op_gather(b, vec_sums_before(b, counts), owners, 0), rows.positions);
    return vec_put(b, kept, vec_take(b, op_reshape(b, order, INTS(-1)), kept), kept);
}

static tags tag_tokens(builder *b, const inner_model *inner, const text_ports *ports)
{
    const task_model *m = &inner->text;
    size_t margin = tagging_margin(m);
    framing frame = {(size_t)m->limits.length, .windows = true, .overlap = 2 * margin};
    graph_rows rows = build_rows(b, m->tokenizer, ports, frame);
    b->module = "answer";
    rows = inner_pad_rows(b, inner, rows);
    value *results[TAG_RESULTS];
    inner_run_rows(b, inner, rows, true, read_tags, results, TAG_RESULTS);
    value *places = token_places(b, rows, ports->batch, (int64_t)margin);
    value *dims = op_unary(b, "Shape", rows.ids);
    value *owners = op_binary(b, "Expand", op_unsqueeze(b, rows.owners, INTS(1)), dims);
    tags t = {results[TAG_LABEL], results[TAG_SCORE], rows.from, rows.to, rows.positions, owners};
    value **fields[] = {&t.label, &t.score, &t.from, &t.to, &t.position, &t.owner};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = vec_take(b, op_reshape(b, *fields[i], INTS(-1)), places);
    return t;
}

static label_tables describe_labels(builder *b, string_list labels)
{
    arena *memory = b->model->memory;
    size_t count = labels.count;
    int64_t *items = arena_new(memory, int64_t, 3 * count);
    label_tables tables = {0};
    map first_of_kind = {0};
    for (size_t i = 0; items && i < count; i++) {
        const char *kind = tagging_kind(labels.items[i]);
        const char *group = tagging_group(labels.items[i]);
        const int64_t *first = map_get(&first_of_kind, kind);
        items[i] = first ? *first : (int64_t)i;
        items[count + i] = tagging_begins(labels.items[i]);
        items[(2 * count) + i] = group != NULL;
        if (!map_put(memory, &first_of_kind, kind, &items[i]) ||
            !array_push(memory, &tables.groups, group ? group : ""))
            no_memory(b->err);
    }
    const char *names[] = {"label_kinds", "label_begins", "label_counts"};
    value **vectors[] = {&tables.kinds, &tables.begins, &tables.counts};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *vectors[i] =
            build_vector(b, names[i], DTYPE_INT64, items ? items + (i * count) : NULL, count);
    return tables;
}

/* Flags for the tokens that do not continue the one before. */
static value *run_starts(builder *b, const tags *t, const label_tables *tables)
{
    value *kinds = vec_take(b, tables->kinds, t->label);
    value *same = op_binary(b, "Equal", kinds, vec_shift(b, kinds, -1, -1));
    value *begins = op_cast(b, vec_take(b, tables->begins, t->label), DTYPE_BOOL);
    begins = op_binary(b, "Or", begins, vec_with(b, "Equal", t->position, 0));
    return op_binary(b, "Or", begins, op_unary(b, "Not", same));
}

void decode_entities(builder *b, const inner_model *inner, text_flavour flavour)
{
    text_ports ports = build_text_ports(b, flavour, 1);
    tags t = tag_tokens(b, inner, &ports);
    label_tables tables = describe_labels(b, inner->text.labels);

    /* [runs]: the first token of each, the one after its last, and the sum of their scores. */
    value *starts = run_starts(b, &t, &tables);
    value *firsts = vec_find(b, starts);
    value *ends = op_slice(b, vec_append(b, firsts, vec_count(b, starts)), 0, 1, INT64_MAX);
    value *runs = vec_with(b, "Sub", vec_sums(b, starts), 1);
    value *zero = build_float(b, 0);
    value *sums = decoder_by_group(b, "add", t.score, runs, vec_count(b, firsts), zero);
    value *means = op_div(b, sums, op_cast(b, op_sub(b, ends, firsts), DTYPE_FLOAT32));

    /* [entities]: the runs that are not "O". */
    value *counts = vec_take(b, tables.counts, vec_take(b, t.label, firsts));
    value *kept = vec_find(b, op_cast(b, counts, DTYPE_BOOL));
    firsts = vec_take(b, firsts, kept);
    value *labels = vec_take(b, t.label, firsts);
    value *from = vec_take(b, t.from, firsts);
    value *to = vec_take(b, t.to, vec_with(b, "Sub", vec_take(b, ends, kept), 1));
    if (flavour == TEXT_STRING)
        decoder_output(b, "label", decoder_labels(b, tables.groups, labels), "entities", 0);
    decoder_output(b, "label_id", labels, "entities", 0);
    decoder_output(b, "score", vec_take(b, means, kept), "entities", 0);
    decoder_output(b, "row", vec_take(b, t.owner, firsts), "entities", 0);
    decoder_output(b, "span", decoder_spans(b, from, op_binary(b, "Max", from, to)), "entities", 2);
}
