#include "pipeline/destination.h"

#include "base/text.h"
#include "checkpoint/adapter.h"
#include "os/digest.h"
#include "os/path.h"
#include "page/page.h"
#include "pipeline/amend.h"
#include "pipeline/publish.h"
#include "pipeline/report.h"
#include "pipeline/text_files.h"
#include "json/write.h"

static const char *const graph_keys[] = {"path", "data_path"};

/* A name that the earlier report lists. Users can edit it, so it must be seen to stay inside. */
static const char *listed_name(json item)
{
    const char *name = json_as_string(item, NULL);
    if (name && !path_stays_inside(name))
        json_complain(item, ERROR_INPUT, "lies outside the folder");
    return name && path_stays_inside(name) ? name : NULL;
}

static bool lists_graph(const destination *d, const char *name)
{
    bool found = false;
    json files = json_get(d->earlier, "files");
    for (size_t i = 0; i < json_count(files); i++) {
        for (size_t k = 0; k < COUNT_OF(graph_keys); k++)
            found |= text_equal(listed_name(json_get(json_at(files, i), graph_keys[k])), name);
    }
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
                "%s is in the way: onnxpress did not write it, or it was changed since\n"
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

static bool check_graph_place(const destination *d, const char *name)
{
    const char *path = existing(d, name);
    if (path && !lists_graph(d, name) && !names_us_as_producer(path))
        return refuse_to_overwrite(d, path);
    const char *data_name = arena_printf(d->conversion->memory, "%s" ONNX_DATA_SUFFIX, name);
    const char *data = path ? NULL : existing(d, data_name);
    return !data || lists_graph(d, data_name) || refuse_to_overwrite(d, data);
}

/* Whether a side file in the folder is still as an earlier conversion wrote it. */
static bool is_untouched(const destination *d, const char *name, const char *path)
{
    const conversion *c = d->conversion;
    const char *listed = json_as_string(json_get(json_get(d->earlier, "side_files"), name), NULL);
    return listed && text_equal(listed, digest_of_file(c->memory, path, c->err));
}

/* `from` is NULL for a file that is made here. */
static bool write_side_file(const destination *d, const char *name, const char *from,
                            const char *to)
{
    const conversion *c = d->conversion;
    if (json_has(d->amended, name))
        return json_save(json_get(d->amended, name), to);
    if (c->source->adapter && text_equal(name, "config.json"))
        return json_save(c->source->adapter->model_config, to);
    return from ? file_copy(from, to, c->err) : tokenizer_save(c->tokenizer, to, c->err);
}

static bool stage_side_file(destination *d, const char *name, const char *from)
{
    conversion *c = d->conversion;
    const char *staged = staging_path(&d->staging, name, c->err);
    if (!staged || !write_side_file(d, name, from, staged))
        return false;
    const char *digest = digest_of_file(c->memory, staged, c->err);
    const char *there = existing(d, name);
    /* Someone else's file can stay if it is the same, but does not become ours to remove. */
    if (there && !is_untouched(d, name, there))
        return text_equal(digest, digest_of_file(c->memory, there, c->err)) ||
               refuse_to_overwrite(d, there);
    json_put_string(d->side_files, name, digest);
    return !failed(c->err);
}

/* The checkpoint's own file stays as it is, and so does a copy that onnxpress did not make. */
static bool stage_amended_file(destination *d, const char *name)
{
    conversion *c = d->conversion;
    const char *from = source_find(c->source, name);
    const char *there = existing(d, name);
    bool is_copy = from && there && !is_untouched(d, name, there) &&
                   text_equal(digest_of_file(c->memory, from, c->err),
                              digest_of_file(c->memory, there, c->err));
    if (!d->in_source && !is_copy)
        return stage_side_file(d, name, from);
    amend_warn_of_kept(c, name);
    return !failed(c->err);
}

static bool stage_side_files(destination *d)
{
    conversion *c = d->conversion;
    d->side_files = json_new_object(c->memory, c->err);
    if (!c->source)
        return !failed(c->err);
    d->amended = amend_side_files(c);
    for (json_member m = json_first(d->amended); m.key; m = json_next(m)) {
        if (!stage_amended_file(d, m.key))
            return false;
    }
    string_list names = d->in_source ? (string_list){0} : c->source->side_files;
    for (size_t i = 0; i < names.count; i++) {
        const char *from = source_find(c->source, names.items[i]);
        if (from && !json_has(d->amended, names.items[i]) &&
            !stage_side_file(d, names.items[i], from))
            return false;
    }
    return !failed(c->err) && (!c->writes_tokenizer || stage_side_file(d, "tokenizer.json", NULL));
}

bool destination_open(destination *d, conversion *c)
{
    const source *from = c->source;
    bool in_source = from && path_same(c->folder, from->home);
    *d = (destination){.conversion = c, .staging.lock = -1, .in_source = in_source};
    if (in_source && (from->adapter || from->encoder))
        return fail(
            c->err, ERROR_INPUT,
            "%s cannot be converted in place, since the result needs a config.json of its own\n"
            "Choose another folder with -o.",
            from->label);
    if (!staging_open(&d->staging, c->memory, c->folder, c->err))
        return false;
    d->earlier = report_load(c->memory, c->folder, c->err);
    json fingerprint = json_get(json_get(d->earlier, "source"), "fingerprint");
    d->same_source = text_equal(json_as_string(fingerprint, NULL), c->fingerprint);
    for (const graph_file *f = c->files; f < c->files + c->file_count && !failed(c->err); f++) {
        const char *second = c->settings.text_io ? text_file_name(c, f->name) : NULL;
        if (f->wanted && check_graph_place(d, f->name) && second)
            check_graph_place(d, second);
    }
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

static void remove_listed(destination *d, json item)
{
    const char *name = listed_name(item);
    if (name)
        staging_withdraw(&d->staging, name, d->conversion->err);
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

static bool remove_stale_files(destination *d)
{
    json_list graphs = earlier_graphs(d, false);
    for (size_t i = 0; i < graphs.count; i++) {
        for (size_t k = 0; k < COUNT_OF(graph_keys); k++)
            remove_listed(d, json_get(graphs.items[i], graph_keys[k]));
    }
    json side_files = d->in_source ? (json){0} : json_get(d->earlier, "side_files");
    for (json_member m = json_first(side_files); m.key; m = json_next(m)) {
        const char *path = path_stays_inside(m.key) ? existing(d, m.key) : NULL;
        if (path && !json_has(d->side_files, m.key) && is_untouched(d, m.key, path))
            staging_withdraw(&d->staging, m.key, d->conversion->err);
    }
    return !failed(d->conversion->err);
}

static bool has_room_for(const destination *d, const char *name)
{
    const conversion *c = d->conversion;
    const char *path = path_join(c->memory, c->folder, name);
    if (!path)
        return fail_memory(c->err);
    return !path_is_folder(path) && (!path_is_file(path) || page_is_ours(path));
}

/* The page only repeats the report, so another file of its name does not stop a conversion. */
static bool has_room_for_page(const destination *d)
{
    if (has_room_for(d, PAGE_NAME))
        return true;
    conversion_note(d->conversion,
                    PAGE_NAME " is left as it is and does not describe this conversion: "
                              "onnxpress did not write it, or it was changed since");
    return false;
}

static bool stage_reports(const destination *d, json report, bool with_page, bool with_card)
{
    error *err = d->conversion->err;
    const char *data = staging_path(&d->staging, REPORT_NAME, err);
    const char *page = staging_path(&d->staging, PAGE_NAME, err);
    const char *card = staging_path(&d->staging, CARD_NAME, err);
    return data && page && card && json_save(report, data) &&
           (!with_page || page_save(report, page, err)) &&
           (!with_card || card_save(report, card, err));
}

static bool publish_side_files(destination *d, json report, bool with_page)
{
    const conversion *c = d->conversion;
    bool with_card = has_room_for(d, CARD_NAME); /* a README of the user's own is no surprise */
    bool ok = stage_reports(d, report, with_page, with_card) && remove_stale_files(d);
    for (json_member m = json_first(d->side_files); ok && m.key; m = json_next(m))
        ok = staging_publish(&d->staging, m.key, m.key, c->err);
    ok = ok && (!with_page || staging_publish(&d->staging, PAGE_NAME, PAGE_NAME, c->err));
    ok = ok && (!with_card || staging_publish(&d->staging, CARD_NAME, CARD_NAME, c->err));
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

/* In this order, a kill at any moment leaves no graph beside another run's data, side files or
 * entry in the report. The report may then list graphs that are missing, which readers allow for.
 */
static bool replace_files(destination *d, json report, bool with_page)
{
    conversion *c = d->conversion;
    const graph_file *end = c->files + c->file_count;
    bool ok = true;
    for (const graph_file *f = c->files; ok && f < end; f++)
        ok = !f->published || publish_make_way(c, &d->staging, f);
    ok = ok && (c->kept_earlier || publish_side_files(d, report, with_page));
    for (const graph_file *f = c->files; ok && f < end; f++)
        ok = !f->published || publish_graph(c, &d->staging, f);
    return ok && publish_commit(c, &d->staging);
}

bool destination_publish(destination *d)
{
    conversion *c = d->conversion;
    if (!publish_prepare(c))
        return false;
    for (size_t i = 0; i < c->file_count; i++)
        c->kept_earlier |=
            c->files[i].verdict == REJECTED && !d->same_source && holds_good_graphs(d);
    for (graph_file *f = c->files; f < c->files + c->file_count; f++)
        f->published = f->wanted && (f->verdict == REJECTED || !c->kept_earlier);
    bool with_page = !c->kept_earlier && has_room_for_page(d);
    json report = report_build(c, earlier_graphs(d, true), d->side_files);
    bool ok = !failed(c->err) && replace_files(d, report, with_page);
    if (ok)
        c->report = report;
    return ok;
}

void destination_close(destination *d)
{
    staging_close(&d->staging);
}
