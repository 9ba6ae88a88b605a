#include "data/rows.h"

#include <string.h>

#include "base/checked.h"
#include "data/records.h"
#include "json/write.h"

static text_span copy_span(const sample_reader *r, text_span text)
{
    text_span copy = {arena_strndup(r->memory, text.bytes, text.length), text.length};
    return copy.bytes ? copy : (text_span){no_memory(r->err)};
}

text_span rows_copy_string(const sample_reader *r, json string)
{
    const char *bytes = json_as_string(string, NULL);
    return bytes ? copy_span(r, (text_span){bytes, json_string_length(string)}) : (text_span){0};
}

static void complain_of_lack(const sample_reader *r, const sample_row *row, const row_cell *cell)
{
    error_set(r->err, ERROR_INPUT, "%s, %s %zu has no \"%s\"\nFill it in, or remove the row.",
              r->path, row->unit, row->number, cell->column);
}

static bool is_missing(const row_cell *cell)
{
    return !json_present(cell->value) && span_trim(cell->text).length == 0;
}

static text_span read_text(const sample_reader *r, const sample_row *row, const row_cell *cell)
{
    text_span text = cell->text.bytes ? copy_span(r, cell->text) : rows_copy_string(r, cell->value);
    /* JSON's "" is a text, but none that a label could belong to. */
    if (is_missing(cell) || (r->asked->wants_gold && text.length == 0))
        complain_of_lack(r, row, cell);
    return text;
}

/* The cell's JSON value. A table holds lists and objects as pandas prints them: "['a', 'b']". */
static json structure_of(const sample_reader *r, arena *scratch, const sample_row *row,
                         const row_cell *cell)
{
    text_span text = span_trim(cell->text);
    if (text.length < 2)
        return cell->value;
    char first = text.bytes[0];
    char last = text.bytes[text.length - 1];
    bool is_list = first == '[' && last == ']' && strchr("'\"{]-0123456789 ", text.bytes[1]);
    if (!is_list && !(first == '{' && last == '}' && strchr("'\"", text.bytes[1])))
        return cell->value;
    const char *name =
        arena_printf(scratch, "%s, %s %zu: \"%s\"", r->path, row->unit, row->number, cell->column);
    return json_parse(scratch, name ? name : r->path, text.bytes, text.length, r->err);
}

static const char *label_of(const sample_reader *r, json value)
{
    json_kind kind = json_kind_of(value);
    if (kind == JSON_NUMBER || kind == JSON_BOOL) {
        const char *printed = json_print(r->memory, value, JSON_ONE_LINE);
        return printed ? printed : no_memory(r->err);
    }
    const char *name = json_as_string(value, "");
    text_span trimmed = span_trim((text_span){name, strlen(name)});
    if (trimmed.length == 0)
        error_set(r->err, ERROR_INPUT, "%s has an empty label", value.document->name);
    return copy_span(r, trimmed).bytes;
}

static void add_text(const sample_reader *r, gold *g, const char *text)
{
    if (text && !array_push(r->memory, &g->texts, text))
        no_memory(r->err);
}

static void add_answers(const sample_reader *r, gold *g, json answers)
{
    if (json_kind_of(answers) == JSON_OBJECT) {
        add_answers(r, g, json_need(answers, "text"));
    } else if (json_kind_of(answers) == JSON_ARRAY) {
        for (size_t i = 0; i < json_count(answers); i++)
            add_answers(r, g, json_at(answers, i));
    } else if (json_kind_of(answers) == JSON_NUMBER || json_kind_of(answers) == JSON_BOOL) {
        add_text(r, g, label_of(r, answers));
    } else if (json_string_length(answers) > 0) {
        add_text(r, g, rows_copy_string(r, answers).bytes);
    }
}

static gold *new_gold(const sample_reader *r, gold_kind kind)
{
    gold *g = arena_new(r->memory, gold, 1);
    if (!g)
        return no_memory(r->err);
    g->kind = kind;
    return g;
}

const gold *rows_answers(const sample_reader *r, json answers)
{
    gold *g = new_gold(r, GOLD_ANSWERS);
    if (g && json_present(answers))
        add_answers(r, g, answers);
    return g;
}

static const gold *read_gold(const sample_reader *r, bool answers, const sample_row *row,
                             json value)
{
    if (answers && json_present(value))
        return rows_answers(r, value);
    bool is_list = json_kind_of(value) == JSON_ARRAY;
    gold_kind kind = is_list ? GOLD_LABEL_LIST : GOLD_LABEL;
    gold *g = new_gold(r, answers ? GOLD_ANSWERS : kind);
    if (!g)
        return NULL;
    if (is_list) {
        for (size_t i = 0; i < json_count(value); i++)
            add_text(r, g, label_of(r, json_at(value, i)));
    } else if (json_present(value)) {
        add_text(r, g, label_of(r, value));
    } else if (!is_missing(&row->gold)) {
        add_text(r, g, copy_span(r, span_trim(row->gold.text)).bytes);
    } else if (!answers) {
        complain_of_lack(r, row, &row->gold);
    }
    return g;
}

static text_span join_words(const sample_reader *r, json words)
{
    size_t size = 1;
    for (size_t i = 0; i < json_count(words); i++) {
        if (!json_as_string(json_at(words, i), NULL))
            json_complain(words, ERROR_INPUT, "holds a word that is not a string");
        size += failed(r->err) ? 0 : json_string_length(json_at(words, i)) + 1;
    }
    char *joined = failed(r->err) ? NULL : arena_alloc(r->memory, size, 1);
    if (!joined)
        return (text_span){no_memory(r->err)};
    size_t used = 0;
    for (size_t i = 0; i < json_count(words); i++) {
        json word = json_at(words, i);
        if (i > 0)
            joined[used++] = ' ';
        memcpy(joined + used, json_as_string(word, ""), json_string_length(word));
        used += json_string_length(word);
    }
    return (text_span){joined, used};
}

static const gold *read_tags(const sample_reader *r, const sample_row *row, json words, json tags)
{
    size_t count = json_count(words);
    if (json_count(tags) != count) {
        error_set(r->err, ERROR_INPUT, "%s, %s %zu has %zu words but %zu tags", r->path, row->unit,
                  row->number, count, json_count(tags));
        return NULL;
    }
    gold *g = new_gold(r, GOLD_TAGS);
    tagged_word *items = arena_new(r->memory, tagged_word, count);
    if (!g || !items)
        return no_memory(r->err);
    for (size_t i = 0, start = 0; i < count; i++) {
        size_t end = start + json_string_length(json_at(words, i));
        items[i] = (tagged_word){start, end, label_of(r, json_at(tags, i))};
        start = end + 1;
    }
    g->words.items = items;
    g->words.count = g->words.capacity = count;
    return g;
}

bool rows_add(const sample_reader *r, const column_choice *choice, const sample_row *row)
{
    arena scratch = {0};
    text_input input = {.unit = row->unit, .number = row->number};
    json words = choice->words ? structure_of(r, &scratch, row, &row->text) : (json){0};
    bool has_words = json_kind_of(words) == JSON_ARRAY;
    input.text = has_words ? join_words(r, words) : read_text(r, row, &row->text);
    if (choice->pair != NO_COLUMN && !(choice->pair_optional && is_missing(&row->pair)))
        input.pair = read_text(r, row, &row->pair);
    if (max_size(input.text.length, input.pair.length) > (size_t)LONGEST_TEXT_MIB << 20)
        error_set(r->err, ERROR_INPUT, "%s, %s %zu has a text longer than the limit of %d MiB",
                  r->path, row->unit, row->number, LONGEST_TEXT_MIB);
    if (choice->gold != NO_COLUMN && !failed(r->err)) {
        json value = structure_of(r, &scratch, row, &row->gold);
        input.gold = has_words && json_kind_of(value) == JSON_ARRAY
                         ? read_tags(r, row, words, value)
                         : read_gold(r, choice->answers, row, value);
    }
    arena_free(&scratch);
    return !failed(r->err) && (array_push(r->memory, r->inputs, input) || fail_memory(r->err));
}
