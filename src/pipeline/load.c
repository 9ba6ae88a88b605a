#include "pipeline/load.h"

#include "base/list.h"
#include "base/text.h"
#include "checkpoint/config.h"
#include "os/path.h"
#include "pipeline/report.h"
#include "textio/caller.h"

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

const char *load_folder_of_graph(arena *memory, const char *path, error *err)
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
    error_set(
        err, ERROR_NOT_FOUND,
        "there is no config.json beside %s or in the folder above\n"
        "Running needs the model's config, and its tokenizer or preprocessor. Any graph runs on "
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

/* With NULL for `f`, the config must name a family. */
static bool describe(task_model *m, source *s, const family *f, const tokenizer *words,
                     const char *wanted_task)
{
    error *ignored = arena_new(s->memory, error, 1); /* report.json may be someone else's */
    if (!ignored)
        return fail_memory(s->err);
    json report = report_load(s->memory, s->folder, ignored);
    json config = config_load(s);
    f = f || failed(s->err) ? f : family_of(config, s->label, s->err);
    const task *job =
        f && !failed(s->err) ? choose_task(config, report, wanted_task, s->err) : NULL;
    if (!job || !task_suits(job, f, s->label, s->err))
        return false;
    if (!words && f->modality == MODALITY_TEXT)
        words = tokenizer_load(s->memory, s->folder, s->err);
    if (failed(s->err) || !task_model_describe(m, s, config, f, job, words))
        return false;
    m->may_decline |= names_squad2(json_get(json_get(report, "source"), "name"));
    return true;
}

bool load_description(task_model *m, source *s, const tokenizer *words, const char *wanted_task)
{
    return describe(m, s, NULL, words, wanted_task);
}

static input_limits guess_limits(json config)
{
    enum { USUAL_LENGTH = 512 };
    int64_t positions = json_as_int(json_get(config, "n_positions"), USUAL_LENGTH);
    positions = json_as_int(json_get(config, "max_position_embeddings"), positions);
    return (input_limits){json_as_int(json_get(config, "vocab_size"), INT32_MAX),
                          json_as_int(json_get(config, "type_vocab_size"), 2),
                          positions > 2 ? positions : USUAL_LENGTH, .takes_more = true};
}

const family *load_family_if_usable(json config, source *s)
{
    const family *f = family_of(config, s->label, s->err);
    if (f)
        f->limits(config);
    if (s->err->kind == ERROR_MEMORY || !failed(s->err))
        return f;
    error_clear(s->err);
    return NULL;
}

bool load_description_of_any(task_model *m, source *s, const char *wanted_task)
{
    static const family stranger = {.limits = guess_limits};
    json config = config_load(s);
    const family *f = failed(s->err) ? NULL : load_family_if_usable(config, s);
    if (f && f->modality != MODALITY_TEXT)
        return fail(s->err, ERROR_USAGE, "%s takes %s, not text", s->label,
                    modality_name(f->modality));
    source_gather_tokenizer(s);
    if (failed(s->err) || !describe(m, s, f ? f : &stranger, NULL, wanted_task))
        return false;
    m->may_decline |= text_names_squad2(s->label);
    /* Some tables of positions start with two unused rows, which only a stated length rules out. */
    size_t stated = tokenizer_max_length(m->tokenizer);
    int64_t positions = guess_limits(config).length;
    if (!f && m->limits.length == positions && stated != (size_t)positions)
        m->limits.length -= 2;
    return !failed(s->err);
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

bool load_target_description(task_model *m, arena *memory, const load_settings *settings,
                             error *err)
{
    const char *target = settings->target;
    const char *folder = path_is_file(target) ? load_folder_of_graph(memory, target, err) : target;
    source *s = folder ? source_open(memory, folder, NULL, err) : NULL;
    return s && load_description(m, s, NULL, settings->task);
}

bool load_target_labels(task_model *m, arena *memory, const load_settings *settings, error *err)
{
    error ignored = {0}; /* there need be no config, and report.json may be someone else's */
    const char *target = settings->target;
    const char *folder =
        path_is_file(target) ? load_folder_of_graph(memory, target, &ignored) : target;
    source *s = folder ? source_open(memory, folder, NULL, err) : NULL;
    if (!s || !source_find(s, "config.json"))
        return !failed(err);
    json config = config_load(s);
    json report = report_load(memory, s->folder, &ignored);
    if (!settings->task && !json_present(report) && !task_of_config(config))
        return !failed(err);
    m->task = choose_task(config, report, settings->task, err);
    return m->task && task_model_describe_labels(m, s, config);
}

bool load_graph(task_model *m, arena *memory, const char *path, const load_settings *settings,
                error *err)
{
    error ignored = {0}; /* a graph that only ONNX Runtime can read is no obstacle */
    task_model_set_graph(m, onnx_read(memory, path, &ignored));
    if (text_file_is_marked(m->graph))
        return fail(err, ERROR_UNSUPPORTED,
                    "%s takes text, not token ids\nUse the file that it was made from.", path);
    m->session = load_session(memory, path, settings, err);
    return m->session != NULL;
}

static bool describe_text_file(task_model *m, const model *g, const load_settings *settings,
                               error *err)
{
    return text_file_describe(m, g, err) &&
           (!settings->task || task_named(settings->task, err) == m->task ||
            fail(err, ERROR_USAGE, "%s decodes its own answers, for %s", settings->target,
                 m->task->name));
}

bool load_task_model(task_model *m, arena *memory, const load_settings *settings, error *err)
{
    const char *path = load_graph_path(memory, settings, err);
    if (!path)
        return false;
    error ignored = {0}; /* a graph that only ONNX Runtime can read is no obstacle */
    const model *g = onnx_read(memory, path, &ignored);
    if (text_file_is_marked(g) ? !describe_text_file(m, g, settings, err)
                               : !load_target_description(m, memory, settings, err))
        return false;
    task_model_set_graph(m, g);
    m->session = load_session(memory, path, settings, err);
    return m->session != NULL;
}

bool load_answer(const task_model *m, const request *asked, answer *out)
{
    return task_accepts(m->task, asked, out->err) &&
           (text_file_is_marked(m->graph) ? text_file_ask : m->task->answer)(m, asked, out);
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
