#include "data/inputs.h"

#include <strings.h>

#include "base/checked.h"
#include "base/text.h"
#include "os/encoding.h"
#include "os/file.h"
#include "json/json.h"

static text_span span_of(const char *text)
{
    return (text_span){text, text ? strlen(text) : 0};
}

bool inputs_from_samples(arena *memory, sample_list samples, input_list *inputs, error *err)
{
    for (size_t i = 0; i < samples.count; i++) {
        text_input input = {span_of(samples.items[i].text), span_of(samples.items[i].pair),
                            "sample", i + 1};
        if (!array_push(memory, inputs, input))
            return fail_memory(err);
    }
    return true;
}

static text_span copy_span(arena *memory, const char *bytes, size_t length, error *err)
{
    text_span copy = {arena_strndup(memory, bytes, length), length};
    if (!copy.bytes)
        no_memory(err);
    return copy;
}

static text_span copy_string(arena *memory, json string, error *err)
{
    const char *bytes = json_as_string(string, NULL);
    return bytes ? copy_span(memory, bytes, json_string_length(string), err) : (text_span){0};
}

static text_input parse_row(arena *memory, const char *path, size_t number, text_span line,
                            error *err)
{
    arena scratch = {0};
    const char *name = arena_printf(&scratch, "%s, line %zu", path, number);
    json row = json_parse(&scratch, name ? name : path, line.bytes, line.length, err);
    bool asks = json_has(row, "question") && !json_has(row, "text");
    text_input input = {copy_string(memory, json_need(row, asks ? "question" : "text"), err)};
    input.pair =
        copy_string(memory, asks ? json_need(row, "context") : json_get(row, "text_pair"), err);
    arena_free(&scratch);
    return input;
}

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++) {
        if (strcasecmp(dot + 1, *extensions) == 0)
            return true;
    }
    return false;
}

/* Takes the next line, whichever of LF, CRLF and CR ends it. */
static text_span take_line(text_span *rest)
{
    text_span line = {rest->bytes, 0};
    while (line.length < rest->length && line.bytes[line.length] != '\n' &&
           line.bytes[line.length] != '\r')
        line.length++;
    size_t used = min_size(line.length + 1, rest->length);
    if (used < rest->length && memcmp(line.bytes + line.length, "\r\n", 2) == 0)
        used++;
    *rest = (text_span){rest->bytes + used, rest->length - used};
    return line;
}

static bool read_lines(arena *memory, const char *path, text_span rest, input_list *inputs,
                       error *err)
{
    bool is_json = has_extension(path, TEXTS("jsonl", "ndjson", "json"));
    for (size_t number = 1; rest.length > 0 && !failed(err); number++) {
        text_span line = take_line(&rest);
        if (strspn(line.bytes, " \t") >= line.length)
            continue;
        text_input input = is_json ? parse_row(memory, path, number, line, err)
                                   : (text_input){copy_span(memory, line.bytes, line.length, err)};
        input.unit = "line";
        input.number = number;
        if (!array_push(memory, inputs, input))
            return fail_memory(err);
    }
    return !failed(err);
}

bool inputs_load(arena *memory, const char *path, const text_columns *columns, input_list *inputs,
                 error *err)
{
    if (columns && (columns->text || columns->pair || columns->label || columns->wants_gold))
        return fail(err, ERROR_UNSUPPORTED, "the columns and labels of %s cannot be read", path);
    /* Read as plain lines, these would silently feed headers and labels to the model. */
    if (has_extension(path, TEXTS("csv", "tsv", "npz", "parquet", "xlsx")))
        return fail(err, ERROR_UNSUPPORTED,
                    "%s is in a format that cannot be read\n"
                    "Use JSON Lines (.jsonl) with a \"text\" in each row, or a text on each line.",
                    path);
    arena scratch = {0};
    text_span whole = {0};
    whole.bytes = file_load(&scratch, path, &whole.length, err);
    if (whole.bytes)
        whole.bytes = encoding_to_utf8(&scratch, path, whole.bytes, &whole.length, err);
    bool ok = whole.bytes && read_lines(memory, path, whole, inputs, err);
    arena_free(&scratch);
    return ok && (inputs->count > 0 || fail(err, ERROR_INPUT, "%s holds no texts", path));
}
