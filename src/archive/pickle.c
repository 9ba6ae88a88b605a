#include "archive/pickle.h"

#include <inttypes.h>

#include "archive/pickle_opcodes.h"
#include "base/checked.h"
#include "base/text.h"

/* A state dict takes about 60 steps for each tensor. A text can be recalled at every step, so long
 * ones are not kept. */
enum { MOST_STEPS = 4000000, LONGEST_TEXT = 1024, LONGEST_NAME = 256 };

typedef struct machine {
    pickle_input *in;
    arena *memory;
    error *err;
    ARRAY(pickled *) stack;
    ARRAY(pickled *) memo;
    ARRAY(size_t) marks;
    size_t steps;
    pickled spare; /* stands in for any value after a failure */
    char window[4096];
    size_t window_at, window_size;
} machine;

static bool stopped(const machine *m)
{
    return failed(m->err) || m->in->refused;
}

static pickled *damaged(machine *m)
{
    if (!stopped(m))
        error_set(m->err, ERROR_INPUT,
                  "%s is damaged: its pickle makes no sense at byte %" PRIu64
                  "\nGet the file again.",
                  m->in->source->path, m->in->offset);
    return &m->spare;
}

static bool count_step(machine *m)
{
    return ++m->steps <= MOST_STEPS ||
           fail(m->err, ERROR_UNSUPPORTED, "%s: its pickle takes more than the limit of %d steps",
                m->in->source->path, MOST_STEPS);
}

/* 0 after a failure. */
static unsigned char next_byte(machine *m)
{
    pickle_input *in = m->in;
    if (!stopped(m) && in->offset >= in->end)
        error_set(m->err, ERROR_INPUT,
                  "%s is truncated: it ends inside its pickle\n"
                  "The download or copy was probably interrupted. Get the file again.",
                  in->source->path);
    if (!stopped(m) && m->window_at == m->window_size) {
        m->window_at = 0;
        m->window_size = min_size(sizeof m->window, in->end - in->offset);
        file_read(in->source, in->offset, m->window, m->window_size, m->err);
    }
    if (stopped(m))
        return 0;
    in->offset++;
    return (unsigned char)m->window[m->window_at++];
}

static uint64_t next_number(machine *m, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number |= (uint64_t)next_byte(m) << 8 * i;
    return number;
}

static void push(machine *m, pickled *value)
{
    if (!array_push(m->memory, &m->stack, value))
        no_memory(m->err);
}

static pickled *push_new(machine *m, pickle_kind kind)
{
    pickled *value = arena_new(m->memory, pickled, 1);
    if (!value) {
        no_memory(m->err);
        return &m->spare;
    }
    *value = (pickled){.kind = kind, .text = ""};
    push(m, value);
    return value;
}

static pickled *pop(machine *m)
{
    return m->stack.count > 0 ? m->stack.items[--m->stack.count] : damaged(m);
}

static pickled *top(machine *m)
{
    return m->stack.count > 0 ? m->stack.items[m->stack.count - 1] : damaged(m);
}

static void add_item(machine *m, pickled *container, pickled *item)
{
    if (count_step(m) && !array_push(m->memory, &container->items, item))
        no_memory(m->err);
}

/* How many values lie above the newest mark, which is removed. */
static size_t since_mark(machine *m)
{
    if (m->marks.count > 0 && m->marks.items[m->marks.count - 1] <= m->stack.count)
        return m->stack.count - m->marks.items[--m->marks.count];
    damaged(m);
    return 0;
}

/* Moves the top `count` values into the container below them. */
static void fill(machine *m, pickle_kind kind, size_t count)
{
    if (count >= m->stack.count || m->stack.items[m->stack.count - count - 1]->kind != kind ||
        (kind == PICKLE_DICT && count % 2 != 0)) {
        damaged(m);
        return;
    }
    m->stack.count -= count;
    for (size_t i = 0; i < count; i++)
        add_item(m, top(m), m->stack.items[m->stack.count + i]);
}

static void push_tuple(machine *m, size_t count)
{
    if (count > m->stack.count) {
        damaged(m);
        return;
    }
    pickled *tuple = push_new(m, PICKLE_LIST);
    if (stopped(m))
        return;
    m->stack.count -= count + 1;
    for (size_t i = 0; i < count; i++)
        add_item(m, tuple, m->stack.items[m->stack.count + i]);
    push(m, tuple);
}

static void push_skipped(machine *m, uint64_t length)
{
    for (uint64_t i = 0; i < length && !stopped(m); i++)
        next_byte(m);
    push_new(m, PICKLE_OTHER);
}

static void push_long(machine *m, size_t width)
{
    if (width > sizeof(int64_t)) {
        push_skipped(m, width);
        return;
    }
    uint64_t bits = next_number(m, width);
    uint64_t sign = width > 0 ? UINT64_C(1) << (8 * width - 1) : 0;
    push_new(m, PICKLE_INTEGER)->integer = (int64_t)((bits ^ sign) - sign);
}

static void push_text(machine *m, uint64_t length)
{
    if (length > LONGEST_TEXT) {
        push_skipped(m, length);
        return;
    }
    char *text = arena_alloc(m->memory, length + 1, 1);
    if (!text) {
        no_memory(m->err);
        return;
    }
    for (size_t i = 0; i < length && !stopped(m); i++)
        text[i] = (char)next_byte(m);
    if (strlen(text) == length)
        push_new(m, PICKLE_TEXT)->text = text;
    else
        push_new(m, PICKLE_OTHER);
}

static void push_global(machine *m, const char *module, const char *name)
{
    const char *text =
        arena_printf(m->memory, "%.*s.%.*s", LONGEST_NAME, module, LONGEST_NAME, name);
    if (!text) {
        no_memory(m->err);
    } else if (text_in(text, m->in->allowed)) {
        push_new(m, PICKLE_GLOBAL)->text = text;
    } else if (!stopped(m)) {
        m->in->refused = text;
        m->in->refused_at_root = m->stack.count == 0 || m->stack.items[0]->kind == PICKLE_TEXT;
    }
}

static void next_line(machine *m, char line[LONGEST_NAME])
{
    size_t length = 0;
    for (unsigned char c = next_byte(m); c != '\n' && !stopped(m); c = next_byte(m)) {
        if (length + 1 < LONGEST_NAME)
            line[length++] = (char)c;
    }
    line[length] = '\0';
}

static void push_spelled_global(machine *m)
{
    char module[LONGEST_NAME];
    char name[LONGEST_NAME];
    next_line(m, module);
    next_line(m, name);
    push_global(m, module, name);
}

static void push_stacked_global(machine *m)
{
    const pickled *name = pop(m);
    const pickled *module = pop(m);
    push_global(m, module->text, name->text);
}

static void copy_items(machine *m, pickled *to, const pickled *from)
{
    for (size_t i = 0; i < from->items.count && !stopped(m); i++)
        add_item(m, to, from->items.items[i]);
}

/* Python 3 fills an OrderedDict afterwards; Python 2 passes it a list of pairs. */
static void push_ordered_dict(machine *m, const pickled *pairs)
{
    pickled *dict = push_new(m, PICKLE_DICT);
    for (size_t i = 0; i < pairs->items.count && !stopped(m); i++) {
        if (pickle_at(pairs, i)->items.count == 2)
            copy_items(m, dict, pickle_at(pairs, i));
        else
            damaged(m);
    }
}

static void push_call(machine *m)
{
    const pickled *arguments = pop(m);
    const pickled *function = pop(m);
    if (function->kind != PICKLE_GLOBAL || arguments->kind != PICKLE_LIST) {
        damaged(m);
    } else if (text_equal(function->text, "collections.OrderedDict")) {
        push_ordered_dict(m, pickle_at(arguments, 0));
    } else {
        pickled *call = push_new(m, PICKLE_CALL);
        call->text = function->text;
        copy_items(m, call, arguments);
    }
}

static void push_persistent(machine *m)
{
    const pickled *id = pop(m);
    pickled *reference = push_new(m, PICKLE_PERSISTENT);
    copy_items(m, reference, id);
    if (!stopped(m) && !array_push(m->memory, &m->in->persistent, reference))
        no_memory(m->err);
}

/* Picklers number what they remember in order, from 0 or from 1. */
static void remember(machine *m, uint64_t slot)
{
    if (slot > m->memo.count + 1)
        damaged(m);
    while (!stopped(m) && m->memo.count <= slot) {
        if (!array_push(m->memory, &m->memo, NULL))
            no_memory(m->err);
    }
    if (slot < m->memo.count)
        m->memo.items[slot] = top(m);
}

static void recall(machine *m, uint64_t slot)
{
    push(m, slot < m->memo.count && m->memo.items[slot] ? m->memo.items[slot] : damaged(m));
}

/* False if the opcode is of another kind. */
static bool push_literal(machine *m, unsigned char opcode)
{
    switch (opcode) {
    case NONE:
        push_new(m, PICKLE_NONE);
        break;
    case NEWTRUE:
    case NEWFALSE:
        push_new(m, PICKLE_INTEGER)->integer = opcode == NEWTRUE;
        break;
    case BININT1:
    case BININT2:
        push_new(m, PICKLE_INTEGER)->integer = (int64_t)next_number(m, opcode == BININT1 ? 1 : 2);
        break;
    case BININT:
        push_long(m, 4);
        break;
    case LONG1:
        push_long(m, next_byte(m));
        break;
    case BINFLOAT:
        push_skipped(m, sizeof(double));
        break;
    case SHORT_BINBYTES:
        push_skipped(m, next_byte(m));
        break;
    case BINBYTES:
        push_skipped(m, next_number(m, 4));
        break;
    case SHORT_BINSTRING:
    case SHORT_BINUNICODE:
        push_text(m, next_byte(m));
        break;
    case BINSTRING:
    case BINUNICODE:
        push_text(m, next_number(m, 4));
        break;
    case EMPTY_TUPLE:
    case EMPTY_LIST:
        push_new(m, PICKLE_LIST);
        break;
    case EMPTY_DICT:
        push_new(m, PICKLE_DICT);
        break;
    case EMPTY_SET:
        push_new(m, PICKLE_OTHER);
        break;
    case GLOBAL:
        push_spelled_global(m);
        break;
    default:
        return false;
    }
    return true;
}

static void step(machine *m, unsigned char opcode)
{
    switch (opcode) {
    case PROTO:
        next_byte(m);
        break;
    case FRAME:
        next_number(m, 8);
        break;
    case MARK:
        if (!array_push(m->memory, &m->marks, m->stack.count))
            no_memory(m->err);
        break;
    case BUILD: /* an object's attributes, such as a state dict's _metadata, are not kept */
    case POP:
        pop(m);
        break;
    case ADDITEMS:
    case POP_MARK:
        m->stack.count -= since_mark(m);
        break;
    case TUPLE:
        push_tuple(m, since_mark(m));
        break;
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        push_tuple(m, (size_t)opcode - TUPLE1 + 1);
        break;
    case APPEND:
        fill(m, PICKLE_LIST, 1);
        break;
    case APPENDS:
        fill(m, PICKLE_LIST, since_mark(m));
        break;
    case SETITEM:
        fill(m, PICKLE_DICT, 2);
        break;
    case SETITEMS:
        fill(m, PICKLE_DICT, since_mark(m));
        break;
    case BINPUT:
        remember(m, next_byte(m));
        break;
    case LONG_BINPUT:
        remember(m, next_number(m, 4));
        break;
    case MEMOIZE:
        remember(m, m->memo.count);
        break;
    case BINGET:
        recall(m, next_byte(m));
        break;
    case LONG_BINGET:
        recall(m, next_number(m, 4));
        break;
    case STACK_GLOBAL:
        push_stacked_global(m);
        break;
    case NEWOBJ:
    case REDUCE:
        push_call(m);
        break;
    case BINPERSID:
        push_persistent(m);
        break;
    default:
        if (!push_literal(m, opcode))
            damaged(m);
    }
}

const pickled *pickle_read(pickle_input *in, arena *memory, error *err)
{
    machine m = {.in = in, .memory = memory, .err = err, .spare.text = ""};
    for (unsigned char opcode = next_byte(&m); opcode != STOP && !stopped(&m);
         opcode = next_byte(&m)) {
        if (count_step(&m))
            step(&m, opcode);
    }
    if (m.stack.count == 0)
        damaged(&m);
    return stopped(&m) || m.stack.count == 0 ? NULL : m.stack.items[m.stack.count - 1];
}

static const pickled none = {.kind = PICKLE_NONE, .text = ""};

const pickled *pickle_at(const pickled *container, size_t index)
{
    return index < container->items.count ? container->items.items[index] : &none;
}

const pickled *pickle_get(const pickled *dict, const char *key)
{
    for (size_t i = 0; dict->kind == PICKLE_DICT && i < dict->items.count; i += 2) {
        if (pickle_at(dict, i)->kind == PICKLE_TEXT && text_equal(pickle_at(dict, i)->text, key))
            return pickle_at(dict, i + 1);
    }
    return &none;
}
