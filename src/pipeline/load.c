#include "pipeline/load.h"

#include "base/list.h"
#include "base/text.h"
#include "checkpoint/config.h"
#include "os/path.h"
#include "pipeline/report.h"

/* Other exporters put the graphs beside config.json, not in onnx/. */
static const char *find_precision(source *s, const precision *p)
{
    const char *nested = path_join(s->memory, GRAPH_FOLDER, p->file_name);
    const char *path = nested ? source_find(s, nested) : no_memory(s->err);
    return path ? path : source_find(s, p->file_name);
}

static const char *choose_graph(source *s, const char *precision_name)
{
    const precision *wanted = precision_name ? precision_named(precision_name, s->err) : NULL;
    for (size_t i = 0; precision_at(i); i++) {
        bool suits = !wanted || wanted == precision_at(i);
        const char *path = suits ? find_precision(s, precision_at(i)) : NULL;
        if (path)
            return path;
    }
    if (wanted)
        error_set(s->err, ERROR_NOT_FOUND,
                  "%s has no " GRAPH_FOLDER
                  "/%s\nMake it with `onnxpress convert MODEL -o %s -p %s`.",
                  s->label, wanted->file_name, s->label, wanted->name);
    else
        error_set(s->err, ERROR_NOT_FOUND,
                  "%s holds no converted model\nMake one with `onnxpress convert %s`.", s->label,
                  s->label);
    return NULL;
}

/* The folder with the side files of a graph: its own, or the one above. */
static const char *folder_of_graph(arena *memory, const char *path, error *err)
{
    const char *folder = path_parent(memory, path);
    for (int level = 0; level < 2; level++) {
        const char *config = folder ? path_join(memory, folder, "config.json") : NULL;
        if (!config)
            return no_memory(err);
        if (path_is_file(config))
            return folder;
        folder = path_join(memory, folder, "..");
    }
    error_set(err, ERROR_NOT_FOUND,
              "there is no config.json beside %s or in the folder above\n"
              "Running on text needs the model's config and tokenizer. Any graph runs on "
              "arrays, with --data IN.npz.",
              path);
    return NULL;
}

static const task *choose_task(json config, json report, const char *wanted, error *err)
{
    const char *converted_for = json_as_string(json_get(json_get(report, "model"), "task"), NULL);
    if (wanted || converted_for)
        return task_named(wanted ? wanted : converted_for, err);
    const task *own = task_of_config(config);
    return own ? own : &task_feature_extraction;
}

bool load_description(text_model *m, source *s, const tokenizer *words, const char *wanted_task)
{
    error *ignored = arena_new(s->memory, error, 1); /* report.json may be someone else's */
    if (!ignored)
        return fail_memory(s->err);
    json report = report_load(s->memory, s->folder, ignored);
    json config = config_load(s);
    const family *f = failed(s->err) ? NULL : family_of(config, s->label, s->err);
    const task *job = f ? choose_task(config, report, wanted_task, s->err) : NULL;
    if (job && !words)
        words = tokenizer_load(s->memory, s->folder, s->err);
    if (!job || !words || !text_model_describe(m, s, config, f, job, words))
        return false;
    m->may_decline |= names_squad2(json_get(json_get(report, "source"), "name"));
    return true;
}

const char *load_graph_path(arena *memory, const load_settings *settings, error *err)
{
    const char *target = settings->target;
    if (path_is_folder(target)) {
        source *s = source_open(memory, target, NULL, err);
        return s ? choose_graph(s, settings->precision) : NULL;
    }
    if (!path_is_file(target))
        error_set(err, ERROR_NOT_FOUND,
                  "there is no folder or file %s\nGive an .onnx file, or the folder that "
                  "`onnxpress convert` wrote.",
                  target);
    else if (settings->precision)
        error_set(err, ERROR_USAGE, "a precision picks a file of a folder, but %s is a file",
                  target);
    return failed(err) ? NULL : target;
}

const session *load_session(arena *memory, const char *path, const load_settings *settings,
                            error *err)
{
    const runtime *engine = runtime_open(memory, err);
    const session *s = engine ? session_open(memory, engine, path, settings->threads, err) : NULL;
    if (s)
        progress_say(&settings->listener, PROGRESS_DETAIL, "running %s on ONNX Runtime %s", path,
                     runtime_version(engine));
    return s;
}

static bool add_choice(source *s, const precision *p, const char *path, graph_choices *graphs)
{
    const char *nested = path_join(s->memory, GRAPH_FOLDER, p->file_name);
    graph_choice choice = {path, nested && source_find(s, nested) ? nested : p->file_name, p->name};
    return (nested && array_push(s->memory, graphs, choice)) || fail_memory(s->err);
}

static bool choose_graphs(source *s, const char *list, graph_choices *graphs)
{
    string_list wanted = {0};
    if (!list_parse(s->memory, list, &wanted, s->err) || !choose_graph(s, NULL))
        return false;
    for (size_t i = 0; i < wanted.count; i++) {
        if (!text_equal(wanted.items[i], "all") && !choose_graph(s, wanted.items[i]))
            return false;
    }
    bool all = wanted.count == 0 || list_has(wanted, "all");
    for (size_t i = 0; precision_at(i); i++) {
        const precision *p = precision_at(i);
        bool suits = all || graphs->count == 0 || list_has(wanted, p->name);
        const char *path = suits ? find_precision(s, p) : NULL;
        if (path && !add_choice(s, p, path, graphs))
            return false;
    }
    return !failed(s->err);
}

bool load_graph_choices(arena *memory, const load_settings *settings, graph_choices *graphs,
                        error *err)
{
    if (path_is_folder(settings->target)) {
        source *s = source_open(memory, settings->target, NULL, err);
        return s && choose_graphs(s, settings->precision, graphs);
    }
    if (!load_graph_path(memory, settings, err))
        return false;
    const char *path = arena_strdup(memory, settings->target);
    return (path && array_push(memory, graphs, (graph_choice){path, path})) || fail_memory(err);
}

bool load_target_description(text_model *m, arena *memory, const load_settings *settings,
                             error *err)
{
    const char *target = settings->target;
    const char *folder = path_is_file(target) ? folder_of_graph(memory, target, err) : target;
    source *s = folder ? source_open(memory, folder, NULL, err) : NULL;
    return s && load_description(m, s, NULL, settings->task);
}

bool load_target_labels(text_model *m, arena *memory, const load_settings *settings, error *err)
{
    error ignored = {0}; /* there need be no config, and report.json may be someone else's */
    const char *target = settings->target;
    const char *folder = path_is_file(target) ? folder_of_graph(memory, target, &ignored) : target;
    source *s = folder ? source_open(memory, folder, NULL, err) : NULL;
    if (!s || !source_find(s, "config.json"))
        return !failed(err);
    json config = config_load(s);
    json report = report_load(memory, s->folder, &ignored);
    if (!settings->task && !json_present(report) && !task_of_config(config))
        return !failed(err);
    m->task = choose_task(config, report, settings->task, err);
    return m->task && text_model_describe_labels(m, s, config);
}

bool load_graph(text_model *m, arena *memory, const char *path, const load_settings *settings,
                error *err)
{
    error ignored = {0}; /* a graph that only ONNX Runtime can read is no obstacle */
    text_model_set_graph(m, onnx_read(memory, path, &ignored));
    m->session = load_session(memory, path, settings, err);
    return m->session != NULL;
}

bool load_text_model(text_model *m, arena *memory, const load_settings *settings, error *err)
{
    const char *path = load_graph_path(memory, settings, err);
    return path && load_target_description(m, memory, settings, err) &&
           load_graph(m, memory, path, settings, err);
}

const tokenizer *load_tokenizer(arena *memory, const char *name, const progress *listener,
                                error *err)
{
    source *s = source_open(memory, name, listener, err);
    if (!s)
        return NULL;
    source_find(s, "config.json");
    source_gather_tokenizer(s);
    return failed(err) ? NULL : tokenizer_load(memory, s->folder, err);
}
