/* Sorts nodes that a file has out of order, as graph editors often leave them. */
#include "onnx/fields.h"
#include "onnx/read.h"

typedef struct entry {
    wire_message message;
    ARRAY(struct entry *) needs;
    const char *wanted; /* a value of its that another node reads */
    size_t next_need;
    struct entry *waiting; /* the node that comes once this one is placed */
    bool entered, placed;
} entry;

/* The names that subgraphs define for themselves, which hide those of the graph being sorted. */
typedef struct hiding {
    map names;
    const struct hiding *outer;
} hiding;

typedef struct sorting {
    decoder *decoder;
    map producers;
    entry *reader;
} sorting;

static void note_name(sorting *s, const hiding *hidden, const char *name)
{
    for (; hidden; hidden = hidden->outer) {
        if (map_get(&hidden->names, name))
            return;
    }
    entry *producer = name[0] ? map_get(&s->producers, name) : NULL;
    if (!producer)
        return;
    producer->wanted = name;
    if (!array_push(&s->decoder->scratch, &s->reader->needs, producer))
        no_memory(s->decoder->err);
}

static void put(decoder *d, map *names, const char *name, void *item)
{
    if (!map_put(&d->scratch, names, name, item))
        no_memory(d->err);
}

static void put_outputs(decoder *d, map *names, wire_message message, void *item)
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_OUTPUT)
            put(d, names, wire_string(&f), item);
    }
}

static void note_node(sorting *s, const hiding *hidden, wire_message message);

static void note_subgraph(sorting *s, const hiding *outer, wire_message message)
{
    hiding hidden = {.outer = outer};
    wire_message again = message;
    for (wire_field f; wire_next(&again, &f);) {
        if (f.number == GRAPH_NODE)
            put_outputs(s->decoder, &hidden.names, wire_body(&f), s);
        else if (f.number == GRAPH_INPUT)
            put(s->decoder, &hidden.names, decode_name(wire_body(&f), VALUE_INFO_NAME), s);
        else if (f.number == GRAPH_INITIALIZER)
            put(s->decoder, &hidden.names, decode_name(wire_body(&f), TENSOR_NAME), s);
    }
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == GRAPH_NODE)
            note_node(s, &hidden, wire_body(&f));
        else if (f.number == GRAPH_OUTPUT)
            note_name(s, &hidden, decode_name(wire_body(&f), VALUE_INFO_NAME));
    }
}

static void note_attribute(sorting *s, const hiding *hidden, wire_message message)
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == ATTRIBUTE_FIELD_GRAPH || f.number == ATTRIBUTE_FIELD_GRAPHS)
            note_subgraph(s, hidden, wire_body(&f));
    }
}

static void note_node(sorting *s, const hiding *hidden, wire_message message)
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_INPUT)
            note_name(s, hidden, wire_string(&f));
        else if (f.number == NODE_ATTRIBUTE)
            note_attribute(s, hidden, wire_body(&f));
    }
}

/* Depth first, without recursion: a chain can be as long as the graph. */
static void place(decoder *d, entry *e, message_list *order)
{
    while (e && !e->placed && !failed(d->err)) {
        e->entered = true;
        if (e->next_need == e->needs.count) {
            e->placed = true;
            if (!array_push(&d->scratch, order, e->message))
                no_memory(d->err);
            e = e->waiting;
            continue;
        }
        entry *need = e->needs.items[e->next_need++];
        if (need->placed)
            continue;
        if (need->entered)
            error_set(d->err, ERROR_INPUT, "%s has a cycle: %s is computed from itself",
                      d->source->path, need->wanted);
        need->waiting = e;
        e = need;
    }
}

message_list nodes_in_order(decoder *d, wire_message message, int field_number)
{
    message_list order = {0};
    sorting s = {d};
    entry *entries = arena_new(&d->scratch, entry, decode_count(message, field_number));
    if (!entries)
        return (message_list){.items = no_memory(d->err)};
    size_t count = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number != field_number)
            continue;
        entry *e = &entries[count++];
        e->message = wire_body(&f);
        put_outputs(d, &s.producers, e->message, e);
    }
    for (size_t i = 0; i < count; i++) {
        s.reader = &entries[i];
        note_node(&s, NULL, entries[i].message);
    }
    for (size_t i = 0; i < count; i++)
        place(d, &entries[i], &order);
    return order;
}
