/* Samples from JSON, JSON Lines and SQuAD's format. */
#include "base/progress.h"
#include "base/text.h"
#include "data/json_scan.h"
#include "data/rows.h"

typedef struct json_reader {
    const sample_reader *r;
    arena *scratch;
    string_list columns; /* of rows that are arrays, if the file names them */
    /* Of the first object. The others must agree, or one that lacks its text would be read from
     * another key. */
    const char *text_key, *pair_key, *gold_key;
} json_reader;

static const char *keep(json_reader *j, const char *text, size_t length)
{
    const char *copy = arena_strndup(j->scratch, text, length);
    return copy ? copy : no_memory(j->r->err);
}

static json parse(const json_reader *j, arena *memory, const char *name, text_cursor value)
{
    return json_parse(memory, name ? name : j->r->path, value.at, (size_t)(value.end - value.at),
                      j->r->err);
}

static string_list keys_of(const json_reader *j, arena *memory, json object)
{
    string_list keys = {0};
    for (json_member m = json_first(object); m.key; m = json_next(m)) {
        if (!array_push(memory, &keys, m.key))
            no_memory(j->r->err);
    }
    return keys;
}

static const char *name_at(string_list names, size_t column)
{
    return column < names.count ? names.items[column] : NULL;
}

static row_cell cell_of(json row, string_list names, size_t column)
{
    const char *name = name_at(names, column);
    if (!name)
        return (row_cell){0};
    return (row_cell){name, .value = json_kind_of(row) == JSON_ARRAY ? json_at(row, column)
                                                                     : json_get(row, name)};
}

static bool has_first_keys(const json_reader *j, string_list keys, const char *where)
{
    const char *needed[] = {j->text_key, j->pair_key, j->gold_key};
    for (size_t n = 0; n < 3; n++) {
        bool found = !needed[n];
        for (size_t i = 0; !found && i < keys.count; i++)
            found = text_equal(keys.items[i], needed[n]) ||
                    column_names_match(keys.items[i], needed[n]);
        if (!found)
            return fail(j->r->err, ERROR_INPUT, "%s has no \"%s\", as the first row does", where,
                        needed[n]);
    }
    return true;
}

static const char *keep_name(json_reader *j, const char *name)
{
    return name ? keep(j, name, strlen(name)) : NULL;
}

static void add_fields(json_reader *j, json fields, string_list names, sample_row row,
                       const char *where)
{
    column_choice choice;
    if (!has_first_keys(j, names, where) ||
        !columns_choose(names, j->r->asked, where, &choice, j->r->err))
        return;
    row.text = cell_of(fields, names, choice.text);
    row.pair = cell_of(fields, names, choice.pair);
    row.gold = cell_of(fields, names, choice.gold);
    const char *pair_key = choice.pair_optional ? NULL : row.pair.column;
    if (!j->text_key) {
        j->text_key = keep_name(j, row.text.column);
        j->pair_key = keep_name(j, pair_key);
        j->gold_key = keep_name(j, row.gold.column);
    } else if ((pair_key && !j->pair_key) ||
               (!j->r->asked->text && !column_names_match(row.text.column, j->text_key))) {
        error_set(j->r->err, ERROR_INPUT,
                  "%s has a \"%s\", which the first row lacks\nChoose with --text-column.", where,
                  pair_key && !j->pair_key ? pair_key : row.text.column);
    }
    rows_add(j->r, &choice, &row);
}

/* The questions on a paragraph share one copy of it. */
static void add_paragraph(const sample_reader *r, json paragraph)
{
    text_span context = rows_copy_string(r, json_need(paragraph, "context"));
    json questions = json_need(paragraph, "qas");
    for (size_t i = 0; i < json_count(questions) && !failed(r->err); i++) {
        json asked = json_at(questions, i);
        text_input input = {rows_copy_string(r, json_need(asked, "question")), context, "question",
                            r->inputs->count + 1};
        if (r->asked->wants_gold) {
            bool impossible = json_as_bool(json_get(asked, "is_impossible"), false);
            input.gold = rows_answers(r, impossible ? (json){0} : json_need(asked, "answers"));
        }
        if (!array_push(r->memory, r->inputs, input))
            no_memory(r->err);
    }
}

static void add_array(json_reader *j, arena *memory, json fields, sample_row row, const char *where)
{
    string_list names = j->columns;
    bool numbered = names.count == 0 && columns_are_numbered(j->r->asked);
    for (size_t i = 0; numbered && i < json_count(fields); i++) {
        const char *name = arena_printf(memory, "column %zu", i + 1);
        if (!name || !array_push(memory, &names, name))
            no_memory(j->r->err);
    }
    if (names.count == 0)
        error_set(j->r->err, ERROR_INPUT,
                  "%s is a list, whose items have no names\nSay which hold the texts by their "
                  "numbers, as in --text-column 1,2.",
                  where);
    else if (names.count != json_count(fields))
        error_set(j->r->err, ERROR_INPUT, "%s has %zu items for %zu columns", where,
                  json_count(fields), names.count);
    else
        add_fields(j, fields, names, row, where);
}

static void add_object(json_reader *j, arena *memory, json fields, sample_row row,
                       const char *where)
{
    if (json_has(fields, "row_idx") && json_kind_of(json_get(fields, "row")) == JSON_OBJECT)
        fields = json_get(fields, "row"); /* from the hub's dataset viewer */
    json paragraphs = json_get(fields, "paragraphs");
    if (json_kind_of(paragraphs) == JSON_ARRAY && !j->text_key && !json_has(fields, "text")) {
        for (size_t i = 0; i < json_count(paragraphs); i++)
            add_paragraph(j->r, json_at(paragraphs, i));
    } else if (json_has(fields, "qas")) {
        add_paragraph(j->r, fields);
    } else {
        add_fields(j, fields, keys_of(j, memory, fields), row, where);
    }
}

static void add_row(json_reader *j, text_cursor value, const char *unit, size_t number)
{
    if (!progress_check(j->r->err))
        return;
    arena memory = {0};
    const char *where = arena_printf(&memory, "%s, %s %zu", j->r->path, unit, number);
    json parsed = where ? parse(j, &memory, where, value) : (json){no_memory(j->r->err)};
    sample_row row = {unit, number};
    if (json_kind_of(parsed) == JSON_OBJECT) {
        add_object(j, &memory, parsed, row, where);
    } else if (json_kind_of(parsed) == JSON_ARRAY) {
        add_array(j, &memory, parsed, row, where);
    } else if (json_kind_of(parsed) != JSON_STRING) {
        error_set(j->r->err, ERROR_INPUT, "%s is neither an object nor a string",
                  where ? where : "");
    } else if (j->r->asked->wants_gold) {
        error_set(j->r->err, ERROR_INPUT,
                  "%s is a text without a label\nUse objects with \"text\" and \"label\".", where);
    } else {
        row.text.value = parsed;
        rows_add(j->r, &(column_choice){0, NO_COLUMN, NO_COLUMN}, &row);
    }
    arena_free(&memory);
}

/* The items of an array, or the members of an object. */
static void add_rows(json_reader *j, text_cursor c)
{
    bool is_object = *c.at == '{';
    scanned_item item;
    for (size_t i = 0; scan_item(&c, is_object, i, &item, j->r->path, j->r->err); i++)
        add_row(j, item.value, "row", i + 1);
}

/* A column is a list, or as pandas writes it, an object with the rows' names as keys. */
static row_cell cell_in_column(json columns, const char *name, size_t index, const char *key)
{
    json column = name ? json_get(columns, name) : (json){0};
    if (!json_present(column))
        return (row_cell){name};
    return (row_cell){name, .value = key ? json_get(column, key) : json_at(column, index)};
}

static void add_columns(json_reader *j, text_cursor object)
{
    const sample_reader *r = j->r;
    json columns = parse(j, j->scratch, r->path, object);
    string_list names = keys_of(j, j->scratch, columns);
    column_choice choice;
    if (failed(r->err) || !columns_choose(names, r->asked, r->path, &choice, r->err))
        return;
    const char *chosen[] = {name_at(names, choice.text), name_at(names, choice.pair),
                            name_at(names, choice.gold)};
    json texts = json_get(columns, chosen[0]);
    size_t count = json_count(texts);
    for (size_t n = 1; n < 3; n++) {
        if (chosen[n] && json_count(json_get(columns, chosen[n])) != count)
            error_set(r->err, ERROR_INPUT, "%s has %zu of \"%s\" but %zu of \"%s\"", r->path, count,
                      chosen[0], json_count(json_get(columns, chosen[n])), chosen[n]);
    }
    json_member m = json_kind_of(texts) == JSON_OBJECT ? json_first(texts) : (json_member){0};
    for (size_t i = 0; i < count && !failed(r->err); i++) {
        sample_row row = {"row", i + 1};
        row.text = cell_in_column(columns, chosen[0], i, m.key);
        row.pair = cell_in_column(columns, chosen[1], i, m.key);
        row.gold = cell_in_column(columns, chosen[2], i, m.key);
        rows_add(r, &choice, &row);
        m = m.key ? json_next(m) : m;
    }
}

/* What the members of a file's only object suggest. */
typedef struct outline {
    bool is_row, has_columns;
    size_t members, objects;
    size_t lists, usual_lists; /* of rows; the second counts those with a name such as "data" */
    text_cursor list, names;
} outline;

static void note_member(json_reader *j, outline *o, const char *key, text_cursor value)
{
    char opening = scan_peek(&value);
    text_cursor inside = {value.at + (opening != '\0'), value.end};
    char first = scan_peek(&inside);
    bool nested = opening == '[' || opening == '{';
    bool holds_objects = opening == '[' && first == '{';
    bool is_usual = opening == '[' && text_in(key, TEXTS("data", "rows", "records", "items",
                                                         "examples", "samples", "instances"));
    o->members++;
    o->objects += opening == '{';
    if (text_in(key, TEXTS("qas", "paragraphs")) && holds_objects) {
        o->is_row = true;
    } else if (text_equal(key, "columns") && opening == '[') {
        o->names = value;
    } else if (column_names_text(key, j->r->asked) && !holds_objects) {
        bool one_sentence =
            opening == '[' && first != '[' && text_in(key, TEXTS("tokens", "words"));
        *(nested && !one_sentence ? &o->has_columns : &o->is_row) = true;
    } else if (is_usual || holds_objects) {
        o->list = is_usual || o->usual_lists == 0 ? value : o->list;
        o->lists++;
        o->usual_lists += is_usual;
    }
}

static outline outline_of(json_reader *j, text_cursor c)
{
    outline o = {0};
    scanned_item item;
    /* A damaged object is reported when it is parsed. */
    for (size_t i = 0; scan_item(&c, true, i, &item, j->r->path, &(error){0}); i++) {
        const char *key =
            item.key.length < 2 ? "" : keep(j, item.key.bytes + 1, item.key.length - 2);
        if (key)
            note_member(j, &o, key, item.value);
    }
    return o;
}

static void add_only_object(json_reader *j, text_cursor object)
{
    outline o = outline_of(j, object);
    json names = o.names.at && !o.is_row ? parse(j, j->scratch, NULL, o.names) : (json){0};
    for (size_t i = 0; json_kind_of(json_at(names, i)) == JSON_STRING; i++) {
        if (!array_push(j->scratch, &j->columns, json_as_string(json_at(names, i), "")))
            no_memory(j->r->err);
    }
    if (o.usual_lists == 1 || (o.lists == 1 && !o.is_row && !o.has_columns))
        add_rows(j, o.list);
    else if (o.has_columns && !o.is_row)
        add_columns(j, object);
    else if (o.lists > 1 && !o.is_row)
        error_set(j->r->err, ERROR_INPUT,
                  "%s holds %zu lists that could be its rows\nSave the one that you mean in a file "
                  "of its own.",
                  j->r->path, o.lists);
    else if (o.objects > 0 && o.objects == o.members)
        add_rows(j, object);
    else
        add_row(j, object, "line", object.line);
}

static text_cursor take_value(text_cursor *c)
{
    scan_peek(c);
    text_cursor value = *c;
    scan_value(c);
    value.end = c->at;
    scan_peek(c);
    return value;
}

bool json_rows_read(const sample_reader *r, text_span contents)
{
    arena scratch = {0};
    json_reader j = {r, &scratch};
    text_cursor c = {contents.bytes, contents.bytes + contents.length, 1};
    for (bool first = true; c.at < c.end && !failed(r->err); first = false) {
        text_cursor value = take_value(&c);
        bool alone = first && c.at == c.end;
        if (value.at == value.end)
            break;
        if (alone && *value.at == '[')
            add_rows(&j, value);
        else if (alone && *value.at == '{' && value.end[-1] == '}')
            add_only_object(&j, value);
        else if (first && *value.at == '[' && value.end[-1] != ']')
            parse(&j, &scratch, NULL, (text_cursor){contents.bytes, c.end}); /* for its error */
        else
            add_row(&j, value, "line", value.line);
        c.at += c.at < c.end && *c.at == ','; /* rows that were cut from an array */
    }
    arena_free(&scratch);
    return !failed(r->err);
}
