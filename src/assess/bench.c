#include "assess/bench.h"

#include "base/list.h"
#include "measure/feeds.h"
#include "onnx/onnx.h"
#include "os/path.h"

static bool add_size(const char *path, uint64_t *bytes, error *err)
{
    arena scratch = {0};
    const file *opened = file_open(&scratch, path, err);
    *bytes += opened ? opened->size : 0;
    arena_free(&scratch);
    return !failed(err);
}

static bool add_file(benchmark *b, const char *target, graph_choice choice)
{
    benched_file f = {choice, target};
    /* ONNX Runtime takes nodes in any order, and only the second reader sorts them. */
    f.graph = onnx_read(b->memory, choice.path, &(error){0});
    f.graph = f.graph ? f.graph : onnx_read_inlined(b->memory, choice.path, b->err);
    if (!f.graph || !graph_input_ports(b->memory, f.graph, &f.ports, b->err))
        return false;
    const ndarray *strings = ndarray_find(f.ports, "input_text");
    f.takes_text = (strings && strings->rank == 2 && strings->type == DTYPE_STRING) ||
                   (ndarray_find(f.ports, "input_bytes") && ndarray_find(f.ports, "input_lengths"));
    bool ok = add_size(choice.path, &f.bytes, b->err);
    for (size_t i = 0; ok && i < f.graph->data_paths.count; i++)
        ok = add_size(f.graph->data_paths.items[i], &f.bytes, b->err);
    return ok && (array_push(b->memory, &b->files, f) || fail_memory(b->err));
}

static bool find_files(benchmark *b)
{
    const bench_settings *s = &b->settings;
    string_list wanted = {0};
    if (!list_parse(b->memory, s->precisions, &wanted, b->err))
        return false;
    bool all = wanted.count == 0 || list_has(wanted, "all");
    bool any_folder = false;
    for (size_t i = 0; i < s->target_count; i++)
        any_folder |= path_is_folder(s->targets[i]);
    for (size_t i = 0; i < s->target_count; i++) {
        const char *target = s->targets[i];
        bool passed_over = any_folder && !path_is_folder(target);
        load_settings loading = {target, passed_over ? NULL : s->precisions};
        graph_choices choices = {0};
        if (!load_graph_choices(b->memory, &loading, &choices, b->err))
            return false;
        for (size_t k = 0; k < choices.count; k++) {
            graph_choice c = choices.items[k];
            if ((all || !c.precision || list_has(wanted, c.precision)) && !add_file(b, target, c))
                return false;
        }
    }
    return b->files.count > 0 || fail(b->err, ERROR_USAGE, "there is no file to time");
}

bool bench(benchmark *b, arena *memory, const bench_settings *settings, error *err)
{
    *b = (benchmark){.memory = memory, .err = err, .settings = *settings};
    if (!find_files(b))
        return false;
    race *r = &b->race;
    *r = (race){.memory = memory,
                .err = err,
                .listener = &b->settings.listener,
                .engine = runtime_open(memory, err),
                .threads = settings->threads,
                .runs = settings->runs,
                .seconds = settings->seconds,
                .runners = arena_new(memory, runner, b->files.count),
                .count = b->files.count};
    if (!r->engine || !r->runners)
        return fail_memory(err);
    progress_say(r->listener, PROGRESS_DETAIL, "timing on %s", runtime_path(r->engine));
    for (size_t i = 0; i < r->count; i++)
        r->runners[i].path = b->files.items[i].choice.path;
    return bench_make_inputs(b) && race_run(r) && (!settings->profile || race_profile(r));
}

double bench_speed(const benchmark *b, size_t which)
{
    return b->race.runners[0].mean_seconds / b->race.runners[which].mean_seconds;
}
