#include "tokenizer/post_processor.h"

#include "base/text.h"
#include "tokenizer/kind.h"
#include "tokenizer/limits.h"

enum { MOST_SLOTS = 256 };

static int32_t read_number(json value)
{
    int64_t number = json_as_int(value, 0);
    if (number >= 0 && number < MOST_PIECES)
        return (int32_t)number;
    json_complain(value, ERROR_INPUT, "is out of range, from 0 to below the limit of %d",
                  MOST_PIECES);
    return 0;
}

static template_slot text_slot(int32_t sequence, int32_t type_id)
{
    return (template_slot){sequence, 0, type_id};
}

/* From ["[SEP]", 102]. */
static template_slot special_slot(json stage, const char *key, int32_t type_id)
{
    json both = json_need(stage, key);
    if (!json_present(json_at(both, 1)))
        json_complain(both, ERROR_INPUT, "should be a token and its id");
    return (template_slot){-1, read_number(json_at(both, 1)), type_id};
}

static bool holds_text(const slot_list *list, int32_t sequence)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].sequence == sequence)
            return true;
    }
    return false;
}

static bool add_slots(arena *memory, slot_list *list, const template_slot *slots, size_t count,
                      error *err)
{
    for (size_t i = 0; i < count; i++) {
        /* Truncation makes room for each text once. */
        if (slots[i].sequence >= 0 && holds_text(list, slots[i].sequence))
            return fail(err, ERROR_UNSUPPORTED,
                        "the tokenizer's template repeats a text, which is not supported");
        if (list->count == MOST_SLOTS)
            return fail(err, ERROR_UNSUPPORTED,
                        "the tokenizer's template has more than the limit of %d tokens",
                        MOST_SLOTS);
        if (!array_push(memory, list, slots[i]))
            return fail_memory(err);
    }
    return !failed(err);
}

/* For a pair's template whose first `single` slots are the template of one text. */
static bool add_both(arena *memory, post_processor *post, const template_slot *slots, size_t single,
                     size_t pair, error *err)
{
    return add_slots(memory, &post->single, slots, single, err) &&
           add_slots(memory, &post->pair, slots, pair, err);
}

static bool read_bert(arena *memory, post_processor *post, json stage, error *err)
{
    template_slot cls = special_slot(stage, "cls", 0);
    template_slot sep = special_slot(stage, "sep", 0);
    template_slot slots[] = {cls, text_slot(0, 0), sep, text_slot(1, 1), {-1, sep.id, 1}};
    return add_both(memory, post, slots, 3, COUNT_OF(slots), err);
}

static bool read_trimming(arena *memory, post_processor *post, json stage, error *err)
{
    (void)memory;
    if (!json_as_bool(json_get(stage, "trim_offsets"), true))
        return !failed(err);
    if (post->trim_offsets)
        json_complain(stage, ERROR_UNSUPPORTED, "trims offsets again, which is not supported");
    post->trim_offsets = true;
    post->keep_prefix_space = json_as_bool(json_get(stage, "add_prefix_space"), true);
    return !failed(err);
}

static bool read_roberta(arena *memory, post_processor *post, json stage, error *err)
{
    read_trimming(memory, post, stage, err);
    template_slot cls = special_slot(stage, "cls", 0);
    template_slot sep = special_slot(stage, "sep", 0);
    template_slot slots[] = {cls, text_slot(0, 0), sep, sep, text_slot(1, 0), sep};
    return add_both(memory, post, slots, 3, COUNT_OF(slots), err);
}

static bool add_text_slot(arena *memory, slot_list *list, json name, json item, bool paired,
                          error *err)
{
    bool second = paired && text_equal(json_as_string(name, NULL), "B");
    if (!second && !text_equal(json_as_string(name, NULL), "A"))
        json_complain(name, ERROR_INPUT, "should be \"A\"%s", paired ? " or \"B\"" : "");
    template_slot slot = text_slot(second, read_number(json_get(item, "type_id")));
    return add_slots(memory, list, &slot, 1, err);
}

static bool add_special_slots(arena *memory, slot_list *list, json ids, json item, error *err)
{
    template_slot slot = {-1, 0, read_number(json_get(item, "type_id"))};
    for (size_t i = 0; i < json_count(ids) && !failed(err); i++) {
        slot.id = read_number(json_at(ids, i));
        add_slots(memory, list, &slot, 1, err);
    }
    return !failed(err);
}

/* Version 2.0 of the format has "seq" and "ids" where 1.0 has "Sequence" and "SpecialToken". */
static bool read_item(arena *memory, slot_list *list, json stage, json item, bool paired,
                      error *err)
{
    if (json_has(item, "seq"))
        return add_text_slot(memory, list, json_need(item, "seq"), item, paired, err);
    if (json_has(item, "ids"))
        return add_special_slots(memory, list, json_need(item, "ids"), item, err);
    if (json_has(item, "Sequence")) {
        item = json_need(item, "Sequence");
        return add_text_slot(memory, list, json_need(item, "id"), item, paired, err);
    }
    item = json_need(item, "SpecialToken");
    const char *name = json_as_string(json_need(item, "id"), "");
    json ids = json_need(json_need(json_need(stage, "special_tokens"), name), "ids");
    return add_special_slots(memory, list, ids, item, err);
}

static bool read_slots(arena *memory, slot_list *list, json stage, bool paired, error *err)
{
    json items = json_need(stage, paired ? "pair" : "single");
    for (size_t i = 0; i < json_count(items) && !failed(err); i++)
        read_item(memory, list, stage, json_at(items, i), paired, err);
    return !failed(err);
}

static bool read_template(arena *memory, post_processor *post, json stage, error *err)
{
    return read_slots(memory, &post->single, stage, false, err) &&
           read_slots(memory, &post->pair, stage, true, err);
}

static bool read_stage(arena *memory, post_processor *post, json stage, error *err);

static bool read_sequence(arena *memory, post_processor *post, json stage, error *err)
{
    json members = json_need(stage, "processors");
    for (size_t i = 0; i < json_count(members) && !failed(err); i++)
        read_stage(memory, post, json_at(members, i), err);
    return !failed(err);
}

static const struct post_processor_kind {
    const char *name;
    bool (*read)(arena *memory, post_processor *post, json stage, error *err);
    bool is_template;
} kinds[] = {
    {"BertProcessing", read_bert, true},         {"ByteLevel", read_trimming},
    {"RobertaProcessing", read_roberta, true},   {"Sequence", read_sequence},
    {"TemplateProcessing", read_template, true},
};

static bool read_stage(arena *memory, post_processor *post, json stage, error *err)
{
    const struct post_processor_kind *kind = kind_of(kinds, stage);
    if (kind && kind->is_template && post->single.count > 0)
        json_complain(stage, ERROR_UNSUPPORTED, "is a second template, which is not supported");
    return kind && !failed(err) && kind->read(memory, post, stage, err);
}

bool post_processor_read(arena *memory, post_processor *post, json stage, error *err)
{
    if (json_present(stage) && !read_stage(memory, post, stage, err))
        return false;
    template_slot plain[] = {text_slot(0, 0), text_slot(1, 1)};
    return post->single.count > 0 || add_both(memory, post, plain, 1, COUNT_OF(plain), err);
}

size_t post_processor_extra(const post_processor *post, bool paired)
{
    const slot_list *slots = paired ? &post->pair : &post->single;
    size_t count = 0;
    for (size_t i = 0; i < slots->count; i++)
        count += slots->items[i].sequence < 0;
    return count;
}

static bool inside_letter(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Moves each end inwards by a number of code points. */
static void trim(token *t, const char *text, size_t leading, size_t trailing)
{
    for (; leading > 0 && t->from < t->to; leading--) {
        do
            t->from++;
        while (t->from < t->to && inside_letter(text[t->from]));
    }
    for (; trailing > 0 && t->from < t->to; trailing--) {
        do
            t->to--;
        while (inside_letter(text[t->to]));
    }
}

static void add_text(const post_processor *post, template_slot slot, excerpt text, token_list *out)
{
    for (size_t i = 0; i < text.count; i++) {
        sequence_token next = text.of->tokens.items[text.start + i];
        token *added = &out->items[out->count++];
        *added = (token){next.id, slot.type_id, slot.sequence, next.word, next.from, next.to};
        bool is_prefix = post->keep_prefix_space && next.leading == 1 && (i == 0 || next.from == 0);
        trim(added, text.of->text, is_prefix ? 0 : next.leading, next.trailing);
    }
}

bool post_processor_apply(const post_processor *post, arena *memory, const excerpt texts[2],
                          token_list *tokens)
{
    const slot_list *slots = texts[1].of ? &post->pair : &post->single;
    size_t count = 0;
    for (size_t i = 0; i < slots->count; i++)
        count += slots->items[i].sequence < 0 ? 1 : texts[slots->items[i].sequence].count;
    *tokens = (token_list){arena_new(memory, token, count), 0};
    if (!tokens->items)
        return false;
    for (size_t i = 0; i < slots->count; i++) {
        template_slot slot = slots->items[i];
        if (slot.sequence < 0)
            tokens->items[tokens->count++] = (token){slot.id, slot.type_id, -1, -1};
        else
            add_text(post, slot, texts[slot.sequence], tokens);
    }
    return true;
}
