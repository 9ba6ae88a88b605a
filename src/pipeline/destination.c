#include "pipeline/destination.h"

#include "base/text.h"
#include "os/path.h"
#include "pipeline/report.h"

static const char *const graph_keys[] = {"path", "data_path"};

/* A name that the earlier report lists. Users can edit it, so it must be seen to stay inside. */
static const char *listed_name(json item)
{
    const char *name = json_as_string(item, NULL);
    if (name && !path_stays_inside(name))
        json_complain(item, ERROR_INPUT, "lies outside the folder");
    return name && path_stays_inside(name) ? name : NULL;
}

static bool list_has(string_list names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (text_equal(names.items[i], name))
            return true;
    }
    return false;
}

static bool was_listed(const destination *d, const char *name)
{
    bool found = false;
    json files = json_get(d->earlier, "files");
    for (size_t i = 0; i < json_count(files); i++) {
        for (size_t k = 0; k < COUNT_OF(graph_keys); k++)
            found |= text_equal(listed_name(json_get(json_at(files, i), graph_keys[k])), name);
    }
    json side_files = json_get(d->earlier, "side_files");
    for (size_t i = 0; i < json_count(side_files); i++)
        found |= text_equal(listed_name(json_at(side_files, i)), name);
    return found;
}

/* The path of a file in the folder; NULL if there is none. */
static const char *existing(const destination *d, const char *name)
{
    const conversion *c = d->conversion;
    const char *path = name ? path_join(c->memory, c->folder, name) : NULL;
    if (!path)
        return no_memory(c->err);
    return path_is_file(path) ? path : NULL;
}

static bool refuse_to_overwrite(const destination *d, const char *path)
{
    return fail(d->conversion->err, ERROR_INPUT,
                "%s is in the way, and onnxpress did not write it\n"
                "Move it away, or choose another folder with -o.",
                path);
}

static bool names_us_as_producer(const char *path)
{
    arena scratch = {0};
    error ignored = {0};
    const model *m = onnx_read(&scratch, path, &ignored);
    bool ours = m && text_equal(m->producer, PRODUCER);
    arena_free(&scratch);
    return ours;
}

static bool check_graph_place(const destination *d, const graph_file *f)
{
    const char *path = f->wanted ? existing(d, f->name) : NULL;
    if (path && !was_listed(d, f->name) && !names_us_as_producer(path))
        return refuse_to_overwrite(d, path);
    const char *data_name = arena_printf(d->conversion->memory, "%s" ONNX_DATA_SUFFIX, f->name);
    const char *data = f->wanted && !path ? existing(d, data_name) : NULL;
    return !data || was_listed(d, data_name) || refuse_to_overwrite(d, data);
}

/* `from` is NULL for the tokenizer.json that is made here. */
static bool stage_side_file(destination *d, const char *name, const char *from)
{
    conversion *c = d->conversion;
    const char *staged = staging_path(&d->staging, name, c->err);
    if (!staged ||
        !(from ? file_copy(from, staged, c->err) : tokenizer_save(c->tokenizer, staged, c->err)))
        return false;
    const char *there = existing(d, name);
    if (there && !was_listed(d, name))
        return file_same_contents(there, staged) || refuse_to_overwrite(d, there);
    return array_push(c->memory, &d->side_files, name) || fail_memory(c->err);
}

static bool stage_side_files(destination *d)
{
    conversion *c = d->conversion;
    string_list names = d->in_source ? (string_list){0} : c->source->side_files;
    for (size_t i = 0; i < names.count; i++) {
        const char *from = source_find(c->source, names.items[i]);
        if (from && !stage_side_file(d, names.items[i], from))
            return false;
    }
    return !failed(c->err) && (!c->writes_tokenizer || stage_side_file(d, "tokenizer.json", NULL));
}

bool destination_open(destination *d, conversion *c)
{
    *d = (destination){.conversion = c, .in_source = path_same(c->folder, c->source->folder)};
    if (!staging_open(&d->staging, c->memory, c->folder, c->err))
        return false;
    d->earlier = report_load(c->memory, c->folder, c->err);
    json fingerprint = json_get(json_get(d->earlier, "source"), "fingerprint");
    d->same_source = text_equal(json_as_string(fingerprint, NULL), c->fingerprint);
    for (size_t i = 0; i < c->file_count && !failed(c->err); i++)
        check_graph_place(d, &c->files[i]);
    return !failed(c->err) && stage_side_files(d);
}

/* A file that passes replaces an earlier one and any rejected one; a rejected file only its like.
 */
static bool is_replaced(const destination *d, const char *name)
{
    const conversion *c = d->conversion;
    for (const graph_file *f = c->files; f < c->files + c->file_count; f++) {
        if (!f->wanted || !text_starts_with(name, f->name))
            continue;
        const char *rest = name + strlen(f->name);
        if (text_equal(rest, REJECTED_SUFFIX) || (rest[0] == '\0' && f->verdict != REJECTED))
            return true;
    }
    return false;
}

static void remove_listed(const destination *d, json item)
{
    const char *name = listed_name(item);
    if (name)
        staging_remove(&d->staging, name, d->conversion->err);
}

static json_list earlier_graphs(const destination *d, bool staying)
{
    json_list entries = {0};
    json files = json_get(d->earlier, "files");
    for (size_t i = 0; i < json_count(files); i++) {
        const char *name = listed_name(json_get(json_at(files, i), "path"));
        bool stays = name && d->same_source && !is_replaced(d, name) && existing(d, name);
        if (stays == staying && !array_push(d->conversion->memory, &entries, json_at(files, i)))
            no_memory(d->conversion->err);
    }
    return entries;
}

static bool remove_stale_files(const destination *d)
{
    json_list graphs = earlier_graphs(d, false);
    for (size_t i = 0; i < graphs.count; i++) {
        for (size_t k = 0; k < COUNT_OF(graph_keys); k++)
            remove_listed(d, json_get(graphs.items[i], graph_keys[k]));
    }
    json side_files = d->in_source ? (json){0} : json_get(d->earlier, "side_files");
    for (size_t i = 0; i < json_count(side_files); i++) {
        if (!list_has(d->side_files, listed_name(json_at(side_files, i))))
            remove_listed(d, json_at(side_files, i));
    }
    return !failed(d->conversion->err);
}

/* Its data goes first, so that a graph never stands without it. */
static bool publish_graph(const destination *d, const graph_file *f)
{
    const conversion *c = d->conversion;
    const char *data = arena_printf(c->memory, "%s" ONNX_DATA_SUFFIX, f->name);
    return (!f->output.external_data ||
            staging_publish(&d->staging, data, graph_file_name(c, f, ONNX_DATA_SUFFIX), c->err)) &&
           staging_publish(&d->staging, f->name, graph_file_name(c, f, ""), c->err);
}

/* In this order, a kill at any moment leaves no graph beside another checkpoint's files or report.
 * The report may then list graphs that are missing, which readers allow for. */
static bool publish_side_files(const destination *d, json report)
{
    const conversion *c = d->conversion;
    const char *staged = staging_path(&d->staging, REPORT_NAME, c->err);
    bool ok = staged && json_save(report, staged) && remove_stale_files(d);
    for (size_t i = 0; ok && i < d->side_files.count; i++)
        ok = staging_publish(&d->staging, d->side_files.items[i], d->side_files.items[i], c->err);
    return ok && staging_publish(&d->staging, REPORT_NAME, REPORT_NAME, c->err);
}

static bool holds_good_graphs(const destination *d)
{
    json files = json_get(d->earlier, "files");
    for (size_t i = 0; i < json_count(files); i++) {
        const char *name = listed_name(json_get(json_at(files, i), "path"));
        if (name && !text_ends_with(name, REJECTED_SUFFIX) && existing(d, name))
            return true;
    }
    return false;
}

bool destination_publish(destination *d)
{
    conversion *c = d->conversion;
    for (size_t i = 0; i < c->file_count; i++)
        c->kept_earlier |=
            c->files[i].verdict == REJECTED && !d->same_source && holds_good_graphs(d);
    for (graph_file *f = c->files; f < c->files + c->file_count; f++)
        f->published = f->wanted && (f->verdict == REJECTED || !c->kept_earlier);
    json report = report_build(c, earlier_graphs(d, true), d->side_files);
    bool ok = !failed(c->err) && (c->kept_earlier || publish_side_files(d, report));
    for (const graph_file *f = c->files; ok && f < c->files + c->file_count; f++)
        ok = !f->published || publish_graph(d, f);
    if (ok)
        c->report = report;
    return ok;
}

void destination_close(destination *d)
{
    staging_close(&d->staging);
}
