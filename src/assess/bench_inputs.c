/* Each file is fed the same texts, recordings or pictures, by its own tokenizer or preprocessor.
 * Synthetic inputs are made for one file, the host, and the others borrow them. */
#include "assess/bench.h"
#include "base/text.h"
#include "measure/feeds.h"
#include "pipeline/samples.h"
#include "textio/caller.h"

typedef enum diet { DIET_TEXTS, DIET_AUDIO, DIET_IMAGES, DIET_ARRAYS, DIET_SEEDS } diet;

static const char *const diet_names[] = {"texts", "recordings", "pictures", "arrays",
                                         "synthetic arrays"};

typedef struct feeding {
    benchmark *b;
    size_t host;
    diet diet;
    input_list texts;
} feeding;

static diet diet_of(const benched_file *f)
{
    const workload *w = &f->workload;
    if (f->takes_text || w->texts.count > 0)
        return DIET_TEXTS;
    if (w->media.count > 0)
        return w->model.modality == MODALITY_AUDIO ? DIET_AUDIO : DIET_IMAGES;
    return w->files.count > 0 ? DIET_ARRAYS : DIET_SEEDS;
}

/* What suits the file with the most fixed axes, or else the most inputs, may suit the others. */
static size_t choose_host(const benchmark *b)
{
    size_t host = 0;
    size_t best = 0;
    for (size_t i = 0; i < b->files.count; i++) {
        const benched_file *f = &b->files.items[i];
        size_t score = f->ports.count;
        for (size_t k = 0; k < f->ports.count; k++) {
            for (int axis = 0; axis < f->ports.items[k].rank; axis++)
                score += f->ports.items[k].dims[axis] >= 0 ? 1000 : 0;
        }
        if (!f->takes_text && score > best) {
            host = i;
            best = score;
        }
    }
    return host;
}

/* The file whose tokenizer or preprocessor serves those that have none; NULL if there is none. */
static const char *find_lender(const benchmark *b)
{
    for (size_t i = 0; i < b->files.count; i++) {
        const char *path = b->files.items[i].choice.path;
        if (load_folder_of_graph(b->memory, path, &(error){0}))
            return path;
    }
    return NULL;
}

static bool same_ports(ndarray_list a, ndarray_list b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = text_equal(a.items[i].name, b.items[i].name) &&
               memcmp(a.items[i].dims, b.items[i].dims, sizeof a.items[i].dims) == 0;
    return same;
}

static bool open_workload(const benchmark *b, benched_file *f)
{
    const bench_settings *s = &b->settings;
    if (f->takes_text)
        return !(s->shapes || s->sequence_length || workload_names_arrays(s->data)) ||
               fail(b->err, ERROR_USAGE,
                    "%s takes text, so its arrays and their lengths cannot be chosen\n"
                    "Give texts with --data, or time the file that it was made from.",
                    f->choice.path);
    /* The files of a folder share a tokenizer, which can take a second to load. */
    for (const benched_file *twin = b->files.items; twin < b->files.items + b->files.count;
         twin++) {
        if (twin->workload.count > 0 && twin->target == f->target &&
            same_ports(twin->ports, f->ports)) {
            f->workload = twin->workload;
            f->workload.model.graph = f->graph;
            return true;
        }
    }
    return workload_open_near(b->memory, f->choice.path, find_lender(b), f->graph, s->data,
                              &s->columns, s->shapes, &s->listener, &f->workload, b->err);
}

static bool open_workloads(feeding *k)
{
    const benchmark *b = k->b;
    benched_file *host = &b->files.items[k->host];
    if (!open_workload(b, host))
        return false;
    k->diet = diet_of(host);
    for (benched_file *f = b->files.items; f < b->files.items + b->files.count; f++) {
        if (f == host || (k->diet == DIET_SEEDS && !f->takes_text))
            continue;
        if (!open_workload(b, f))
            return false;
        if (diet_of(f) != k->diet)
            return fail(b->err, ERROR_INPUT,
                        "the files cannot share samples: %s takes %s, and %s takes %s\n"
                        "Time them one at a time.",
                        host->choice.path, diet_names[k->diet], f->choice.path,
                        diet_names[diet_of(f)]);
    }
    return true;
}

/* A file that takes text has no batches that mix texts and pairs, and may take only one kind. */
static bool keep_one_kind(feeding *k, const benched_file *f)
{
    int64_t parts = f->ports.items[0].dims[1];
    bool pairs = parts > 0 ? parts == 2 : k->texts.items[0].pair.bytes != NULL;
    size_t kept = 0;
    for (size_t i = 0; i < k->texts.count; i++) {
        if ((k->texts.items[i].pair.bytes != NULL) == pairs)
            k->texts.items[kept++] = k->texts.items[i];
    }
    k->texts.count = kept;
    return kept > 0 || fail(k->b->err, ERROR_INPUT, "%s takes %s, and there are none in %s",
                            f->choice.path, pairs ? "pairs" : "single texts", k->b->origin);
}

/* A workload's own are sorted by length, which would hide the cost of padding. */
static bool load_texts(feeding *k)
{
    benchmark *b = k->b;
    const bench_settings *s = &b->settings;
    const benched_file *host = &b->files.items[k->host];
    task_model m = host->workload.model;
    if (text_file_is_marked(host->graph) && !text_file_describe(&m, host->graph, b->err))
        return false;
    b->origin = s->data ? s->data : "built-in samples";
    bool ok = s->data
                  ? inputs_load(b->memory, s->data, &s->columns, &k->texts, b->err)
                  : inputs_from_samples(b->memory, m.task ? m.task->samples() : samples_general(),
                                        &k->texts, b->err);
    for (size_t i = 0; ok && i < b->files.count; i++)
        ok = !b->files.items[i].takes_text || keep_one_kind(k, &b->files.items[i]);
    return ok;
}

/* For texts, recordings and pictures: what was asked for, or else what a file fixes, or else 1. */
static bool settle_batch_size(benchmark *b)
{
    size_t size = b->settings.batch_size;
    for (const benched_file *f = b->files.items; f < b->files.items + b->files.count; f++) {
        int64_t fixed = f->ports.items[0].dims[0];
        if (fixed > 0 && size > 0 && (size_t)fixed != size)
            return fail(b->err, ERROR_USAGE, "%s fixes its batch size at %zu, and cannot take %zu",
                        f->choice.path, (size_t)fixed, size);
        size = fixed > 0 ? (size_t)fixed : size;
    }
    b->batch_size = max_size(size, 1);
    return true;
}

/* Texts are cut to the tightest limit, so that all files do the same work. */
static bool settle_length(const benchmark *b)
{
    benched_file *files = b->files.items;
    const benched_file *tightest = NULL;
    for (const benched_file *f = files; f < files + b->files.count; f++) {
        if (!f->takes_text &&
            (!tightest || f->workload.model.limits.length < tightest->workload.model.limits.length))
            tightest = f;
    }
    if (!tightest)
        return true;
    int64_t limit = tightest->workload.model.limits.length;
    for (size_t i = 0; i < b->files.count; i++)
        files[i].workload.model.limits.length = limit;
    return b->settings.sequence_length <= (size_t)limit ||
           fail(b->err, ERROR_USAGE, "%s takes at most %zu tokens, not %zu", tightest->choice.path,
                (size_t)limit, b->settings.sequence_length);
}

static bool settle_sizes(feeding *k)
{
    benchmark *b = k->b;
    const bench_settings *s = &b->settings;
    if (k->diet == DIET_TEXTS)
        return load_texts(k) && settle_batch_size(b) && settle_length(b);
    if (k->diet == DIET_ARRAYS)
        return !(s->batch_size || s->sequence_length) ||
               fail(b->err, ERROR_USAGE,
                    "the arrays of %s run in the shapes that they have\n"
                    "Leave out --batch-size and --sequence-length.",
                    s->data);
    if (k->diet != DIET_SEEDS && s->sequence_length)
        return fail(b->err, ERROR_USAGE,
                    "%s have no sequence length to choose\n"
                    "For synthetic inputs of any size, give --shape NAME=1x16000.",
                    diet_names[k->diet]);
    return k->diet == DIET_SEEDS || settle_batch_size(b);
}

static bool has_axis(ndarray_list arrays, size_t size)
{
    for (size_t i = 0; i < arrays.count; i++) {
        for (int axis = 0; axis < arrays.items[i].rank; axis++) {
            if (arrays.items[i].dims[axis] == (int64_t)size)
                return true;
        }
    }
    return false;
}

static bool make_seeded(const bench_settings *s, const batching *job, benched_file *f)
{
    int64_t length = (int64_t)s->sequence_length;
    axis_sizes wanted = {(int64_t)max_size(s->batch_size, 1), length, length};
    if (!seeded_plan_sized(job->memory, f->graph, s->shapes, wanted, job->session,
                           &f->workload.seeded, job->err) ||
        !batches_of_arrays(job, &f->workload))
        return false;
    const timed_batch *made = job->made->items;
    bool wrong_batch = s->batch_size && made->samples != s->batch_size;
    if (!wrong_batch && (!length || has_axis(made->arrays, s->sequence_length)))
        return true;
    buffer taken = {0};
    ports_print(f->ports, &taken);
    error_set(job->err, ERROR_USAGE,
              "%s has no free axis for a %s of %zu\nIt takes %s. --shape NAME=2x128 sizes any free "
              "axis.",
              f->choice.path, wrong_batch ? "batch size" : "sequence length",
              wrong_batch ? s->batch_size : s->sequence_length, buffer_text(&taken));
    buffer_free(&taken);
    return false;
}

static bool make_batches(const feeding *k, size_t which, const batching *job)
{
    const benchmark *b = k->b;
    benched_file *f = &b->files.items[which];
    const benched_file *host = &b->files.items[k->host];
    if (k->diet == DIET_TEXTS)
        return batches_of_texts(job, f->takes_text ? NULL : &f->workload.model, k->texts);
    if (k->diet == DIET_ARRAYS)
        return batches_of_arrays(job, &f->workload);
    if (k->diet != DIET_SEEDS)
        return batches_of_media(job, &f->workload);
    if (f == host)
        return make_seeded(&b->settings, job, f);
    const char *origin = arena_printf(b->memory, "%s cannot share inputs with %s: the batch",
                                      f->choice.path, host->choice.path);
    return origin ? batches_borrow(job, b->race.runners[k->host].batches, host->graph, origin)
                  : fail_memory(b->err);
}

static bool try_file(const feeding *k, size_t which)
{
    const benchmark *b = k->b;
    runner *r = &b->race.runners[which];
    arena scratch = {0};
    batching job = {b->memory,
                    b->err,
                    b->files.items[which].graph,
                    session_open(&scratch, b->race.engine, r->path, b->race.threads, b->err),
                    b->batch_size,
                    b->settings.sequence_length,
                    &r->batches};
    bool ok = job.session && make_batches(k, which, &job) &&
              batch_run(job.session, r->batches.items, b->err);
    arena_free(&scratch);
    return ok;
}

bool bench_make_inputs(benchmark *b)
{
    feeding k = {b, choose_host(b)};
    if (!open_workloads(&k))
        return false;
    b->origin = b->files.items[k.host].workload.origin;
    b->synthetic = b->files.items[k.host].workload.synthetic;
    if (!settle_sizes(&k))
        return false;
    size_t count = b->files.count;
    for (size_t i = 0; i < count; i++) { /* The host comes first. */
        if (!progress_report(b->race.listener, PROGRESS_LOAD, "files to try", i, count, b->err) ||
            !try_file(&k, (k.host + i) % count))
            return false;
    }
    batch_list made = b->race.runners[k.host].batches;
    b->batch_size = made.items[0].samples;
    for (size_t i = 1; i < made.count; i++)
        b->batch_size = made.items[i].samples == b->batch_size ? b->batch_size : 0;
    return true;
}
