#include "textio/caller.h"

#include "base/text.h"
#include "base/utf8.h"

#define RECORD_KEY "onnxpress.text_io"

static const char *const scorings[] = {
    [SCORE_SOFTMAX] = "softmax", [SCORE_SIGMOID] = "sigmoid", [SCORE_RAW] = "raw"};

bool text_file_mark(model *whole, const task_model *m, error *err)
{
    json record = json_new_object(whole->memory, err);
    json_put_string(record, "task", m->task->name);
    if (m->task == &task_text_classification || m->task == &task_token_classification) {
        json labels = json_put_array(record, "labels");
        for (size_t i = 0; i < m->labels.count; i++)
            json_put_string(labels, NULL, m->labels.items[i]);
    }
    if (m->task == &task_text_classification)
        json_put_string(record, "scoring", scorings[m->scoring]);
    property entry = {RECORD_KEY, json_print(whole->memory, record, JSON_ONE_LINE)};
    return (entry.text && array_push(whole->memory, &whole->metadata, entry)) || fail_memory(err);
}

static const char *find_record(const model *whole)
{
    for (size_t i = 0; whole && i < whole->metadata.count; i++) {
        if (text_equal(whole->metadata.items[i].key, RECORD_KEY))
            return whole->metadata.items[i].text;
    }
    return NULL;
}

bool text_file_is_marked(const model *whole)
{
    return find_record(whole) != NULL;
}

bool text_file_describe(task_model *m, const model *whole, error *err)
{
    const char *text = find_record(whole);
    text = text ? text : "";
    json record = json_parse(whole->memory, "the file's " RECORD_KEY, text, strlen(text), err);
    const char *name = json_as_string(json_need(record, "task"), "");
    *m = (task_model){.task = failed(err) ? NULL : task_named(name, err), .graph = whole};
    for (size_t i = 0; i < COUNT_OF(scorings); i++) {
        if (text_equal(json_as_string(json_get(record, "scoring"), NULL), scorings[i]))
            m->scoring = (scoring)i;
    }
    json labels = json_get(record, "labels");
    for (size_t i = 0; i < json_count(labels); i++) {
        if (!array_push(whole->memory, &m->labels, json_as_string(json_at(labels, i), "")))
            return fail_memory(err);
    }
    return !failed(err);
}

static bool run_on_bytes(const session *s, arena *memory, const ndarray *strings,
                         ndarray_list *outputs, error *err)
{
    const text_span *texts = strings->data;
    size_t count = ndarray_count(strings);
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = max_size(width, texts[i].length);
    const int64_t *dims = strings->dims;
    ndarray fed[] = {{"input_bytes", DTYPE_UINT8, 3, {dims[0], dims[1], (int64_t)width}},
                     {"input_lengths", DTYPE_INT64, 2, {dims[0], dims[1]}}};
    if (!ndarray_allocate(memory, &fed[0], err) || !ndarray_allocate(memory, &fed[1], err))
        return false;
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)fed[0].data + i * width, texts[i].bytes, texts[i].length);
        ndarray_set(&fed[1], i, (double)texts[i].length);
    }
    return session_run(s, memory, (ndarray_list){fed, COUNT_OF(fed)}, outputs, err);
}

bool text_file_run(const session *s, arena *memory, const text_input *inputs, size_t count,
                   ndarray_list *outputs, error *err)
{
    size_t parts = inputs->pair.bytes ? 2 : 1;
    text_span *texts = arena_new(memory, text_span, count * parts);
    if (!texts)
        return fail_memory(err);
    for (size_t i = 0; i < count * parts; i++)
        texts[i] = i % parts ? inputs[i / parts].pair : inputs[i / parts].text;
    ndarray strings = {"input_text", DTYPE_STRING, 2, {(int64_t)count, (int64_t)parts}, texts};
    if (ndarray_find(session_inputs(s), strings.name))
        return session_run(s, memory, (ndarray_list){&strings, 1}, outputs, err);
    return run_on_bytes(s, memory, &strings, outputs, err);
}

static bool check_text(text_span text, const char *name, error *err)
{
    if (!text.bytes)
        return true;
    size_t valid = utf8_valid_length(text.bytes, text.length);
    return valid == text.length ||
           fail(err, ERROR_INPUT, "%s is not UTF-8: it has the byte 0x%02X at offset %zu", name,
                (unsigned char)text.bytes[valid], valid);
}

bool text_file_ask(const task_model *m, const request *asked, answer *out)
{
    ndarray_list ports = session_inputs(m->session);
    if (asked->input.pair.bytes && ports.count > 0 && ports.items[0].dims[1] == 1)
        return fail(out->err, ERROR_USAGE, "this file takes single texts, not pairs");
    if (asked->candidates.count > 0 || asked->no_answer != NO_ANSWER_DEFAULT)
        return fail(out->err, ERROR_USAGE,
                    "a file that takes text decodes its own answers, so %s cannot be chosen\n"
                    "Run the file that it was made from.",
                    asked->candidates.count > 0 ? "labels" : "whether it may give none");
    return check_text(asked->input.text, "the text", out->err) &&
           check_text(asked->input.pair, "the second text", out->err) &&
           text_file_answer(m, &asked->input, 1, false, out);
}
