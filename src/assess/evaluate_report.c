/* An evaluation as JSON. Keys may be added; none may change its meaning. */
#include <math.h>

#include "assess/evaluate.h"

enum { FORMAT_VERSION = 1, DIGITS = 9 };

static void put_estimate(json scores, const char *key, const estimate *found)
{
    json entry = json_put_object(scores, key);
    json_put_number(entry, "value", found->value, DIGITS);
    json_put_number(entry, "difference", found->difference, DIGITS);
    if (isnan(found->low)) {
        json_put_null(entry, "interval");
        return;
    }
    json ends = json_put_array(entry, "interval");
    json_put_number(ends, NULL, found->low, DIGITS);
    json_put_number(ends, NULL, found->high, DIGITS);
}

static void put_change(json list, const exam *e, const changed_row *change)
{
    const text_input *row = &e->rows.items[change->index];
    json entry = json_put_object(list, NULL);
    json_put_int(entry, "index", (int64_t)change->index);
    json_put_string(entry, "unit", row->unit);
    json_put_int(entry, "number", (int64_t)row->number);
    json_put_text(entry, "text", row->text.bytes, row->text.length);
    if (row->pair.bytes)
        json_put_text(entry, "text_pair", row->pair.bytes, row->pair.length);
    json_put_string(entry, "gold", e->solutions[change->index].text);
    json_put_string(entry, "reference_answer", change->before);
    json_put_string(entry, "answer", change->after);
}

static void put_file(json files, const exam *e, const evaluated_file *f)
{
    json entry = json_put_object(files, NULL);
    json_put_string(entry, "path", f->graph.name);
    json_put_string(entry, "precision", f->graph.precision);
    json scores = json_put_object(entry, "scores");
    for (size_t i = 0; i < e->metric_count; i++)
        put_estimate(scores, e->metrics[i].key, &f->estimates[i]);
    json_put_int(entry, "changed", (int64_t)f->changes.count);
    json changes = json_put_array(entry, "changed_rows");
    for (size_t i = 0; i < f->changes.count; i++)
        put_change(changes, e, &f->changes.items[i]);
}

json evaluation_report(const evaluation *v, arena *memory, error *err)
{
    const exam *e = &v->exam;
    json report = json_new_object(memory, err);
    json_put_int(report, "format_version", FORMAT_VERSION);
    json_put_string(report, "task", e->model.task->name);
    json_put_string(report, "data", e->path);
    json_put_int(report, "rows", (int64_t)e->rows.count);
    json titles = json_put_object(report, "metrics");
    for (size_t i = 0; i < e->metric_count; i++)
        json_put_string(titles, e->metrics[i].key, e->metrics[i].title);
    json_put_string(report, "reference", v->files.items[0].graph.name);
    json notes = json_put_array(report, "notes");
    for (size_t i = 0; i < e->notes.count; i++)
        json_put_string(notes, NULL, e->notes.items[i]);
    json files = json_put_array(report, "files");
    for (size_t i = 0; i < v->files.count; i++)
        put_file(files, e, &v->files.items[i]);
    return report;
}
