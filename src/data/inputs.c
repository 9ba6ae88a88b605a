#include "data/inputs.h"

#include "base/checked.h"
#include "base/text.h"
#include "data/json_scan.h"
#include "data/rows.h"
#include "media/extension.h"
#include "os/encoding.h"
#include "os/file.h"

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

static bool check_is_text(const char *path, text_span contents, error *err)
{
    static const char export[] = "Save the sheet as CSV.";
    static const char convert[] =
        "Write it as JSON Lines, as to_json(path, orient=\"records\", lines=True) does in pandas.";
    static const struct {
        const char *start, *kind, *hint;
    } formats[] = {
        {"PK\x03\x04", "a spreadsheet or another zip archive",
         "Save the sheet as CSV, or unpack the archive."},
        {"\xD0\xCF\x11\xE0", "an Excel workbook", export},
        {"PAR1\x15", "a Parquet file", convert},
        {"ARROW1", "an Arrow file", convert},
        {"\xFF\xFF\xFF\xFF", "an Arrow file", convert},
        {"\x1F\x8B", "compressed", "Unpack it with gunzip."},
        {"\x93NUMPY", "an array", "Give a file of texts."},
        {"%PDF-", "a PDF document", "Give a file of texts."},
        {"{\\rtf", "rich text", "Save it as plain text."},
        {"<?xml", "XML", export},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_starts_with(contents.bytes, formats[i].start))
            return fail(err, ERROR_UNSUPPORTED, "%s is %s, which cannot be read as texts\n%s", path,
                        formats[i].kind, formats[i].hint);
    }
    return true;
}

/* An object, or an array of objects or strings, with nothing else on the line where it ends. */
static bool starts_as_json(text_span contents)
{
    text_cursor c = {contents.bytes, contents.bytes + contents.length};
    char opening = scan_peek(&c);
    if (opening != '{' && opening != '[')
        return false;
    text_cursor inside = {c.at + 1, c.end};
    char first = scan_peek(&inside);
    scan_value(&c);
    return (first == '"' || (first == '{' && opening == '[')) &&
           span_trim(cursor_take_line(&c)).length == 0;
}

static bool read_contents(const sample_reader *r, text_span contents)
{
    if (contents.length > 0 && contents.bytes[contents.length - 1] == '\x1A')
        contents.length--; /* the end of a file, to old Windows programs */
    if (has_extension(r->path, TEXTS(".json", ".jsonl", ".ndjson")) || starts_as_json(contents))
        return json_rows_read(r, contents);
    return table_read(r, contents, has_extension(r->path, TEXTS(".csv", ".tsv", ".tab")));
}

/* The file is held whole, beside a copy of its texts. */
static bool check_size(arena *scratch, const char *path, error *err)
{
    enum { LARGEST_FILE_GIB = 2 };
    const file *source = file_open(scratch, path, err);
    return source && (source->size <= (uint64_t)LARGEST_FILE_GIB << 30 ||
                      fail(err, ERROR_UNSUPPORTED,
                           "%s is larger than the limit of %d GiB\nGive a part of its rows.", path,
                           LARGEST_FILE_GIB));
}

bool inputs_load(arena *memory, const char *path, const text_columns *columns, input_list *inputs,
                 error *err)
{
    const text_columns usual = {0};
    sample_reader r = {memory, path, columns ? columns : &usual, inputs, err};
    arena scratch = {0};
    text_span contents = {0};
    if (check_size(&scratch, path, err))
        contents.bytes = file_load(&scratch, path, &contents.length, err);
    if (contents.bytes && check_is_text(path, contents, err))
        contents.bytes =
            encoding_guess_to_utf8(&scratch, path, contents.bytes, &contents.length, err);
    bool ok = contents.bytes && !failed(err) && read_contents(&r, contents);
    arena_free(&scratch);
    return ok && (inputs->count > 0 || fail(err, ERROR_INPUT, "%s holds no %s", path,
                                            r.asked->names_files ? "paths" : "texts"));
}
