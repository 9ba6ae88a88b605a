#include "pipeline/publish.h"

#include "base/text.h"
#include "os/file.h"
#include "os/path.h"
#include "pipeline/report.h"

/* Otherwise it would load with the data of the earlier, good file, which stays. */
static bool point_at_rejected_data(conversion *c, graph_file *f)
{
    f->output.later_suffix = REJECTED_SUFFIX;
    return onnx_write(&f->output, 1, c->settings.threads, NULL, c->err);
}

bool publish_prepare(conversion *c)
{
    for (graph_file *f = c->files; f < c->files + c->file_count; f++) {
        if (f->wanted && f->verdict == REJECTED && f->output.external_data &&
            !point_at_rejected_data(c, f))
            return false;
    }
    return true;
}

bool publish_commit(conversion *c, staging *place)
{
    return (error_memory_failures() == c->memory_failures || fail_memory(c->err)) &&
           files_unchanged(c->memory, c->err) &&
           progress_report(&c->settings.listener, PROGRESS_WORK, "", 0, 0, c->err) &&
           staging_commit(place, c->err);
}

/* An earlier rejected file may be in no report, as when it was set beside another checkpoint's
 * results. */
static bool withdraw_rejected(const conversion *c, staging *place, const graph_file *f)
{
    return staging_withdraw(place, arena_printf(c->memory, "%s" REJECTED_SUFFIX, f->name),
                            c->err) &&
           staging_withdraw(place,
                            arena_printf(c->memory, "%s" ONNX_DATA_SUFFIX REJECTED_SUFFIX, f->name),
                            c->err);
}

bool publish_make_way(const conversion *c, staging *place, const graph_file *f)
{
    return withdraw_rejected(c, place, f) &&
           (f->verdict == REJECTED || staging_withdraw(place, f->name, c->err));
}

/* Its data goes first, so that a graph never stands without it. */
bool publish_graph(const conversion *c, staging *place, const graph_file *f)
{
    return (!f->output.external_data ||
            staging_publish(place, arena_printf(c->memory, "%s" ONNX_DATA_SUFFIX, f->name),
                            graph_file_name(c, f, ONNX_DATA_SUFFIX), c->err)) &&
           staging_publish(place, f->name, graph_file_name(c, f, ""), c->err);
}

bool publish_check_file_name(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (!s->folder)
        return fail(c->err, ERROR_USAGE, "the new file needs a name\nGive one with -o OUT.onnx.");
    if (path_is_folder(s->folder) || text_ends_with(s->folder, "/"))
        return fail(c->err, ERROR_USAGE, "%s is a folder\nGive the new file's name with -o.",
                    s->folder);
    c->folder = path_parent(c->memory, s->folder);
    return c->folder || fail_memory(c->err);
}

/* A copy of a graph still names the data file of the one that it was copied from. */
static bool spares_source(conversion *c, const graph_file *result)
{
    const char *target = c->settings.folder;
    const char *data = arena_printf(c->memory, "%s" ONNX_DATA_SUFFIX, target);
    if (!data)
        return fail_memory(c->err);
    bool in_place = path_same(target, c->settings.model);
    for (size_t i = 0; !in_place && i < c->plain->data_paths.count; i++) {
        const char *needed = c->plain->data_paths.items[i];
        if (path_same(needed, target) || (result->output.external_data && path_same(needed, data)))
            return fail(c->err, ERROR_INPUT,
                        "%s would be replaced, but holds the weights of %s\n"
                        "Choose another name with -o.",
                        needed, c->settings.model);
    }
    return true;
}

bool publish_alone(conversion *c, staging *place, graph_file *f)
{
    if ((c->plain && !spares_source(c, f)) || !publish_prepare(c))
        return false;
    f->published = true;
    c->report = report_build(c, (json_list){0}, (json){0});
    /* A graph that holds its own weights replaces the earlier one in a single step. */
    return !failed(c->err) &&
           (f->output.external_data ? publish_make_way : withdraw_rejected)(c, place, f) &&
           publish_graph(c, place, f) && publish_commit(c, place);
}
