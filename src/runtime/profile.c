/* The log has an event on each line, written when the event ends. It looks like JSON, but the
 * names of nodes are not escaped in it, so the few fields that matter are searched for. */
#include "runtime/profile.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/dropbox.h"
#include "os/path.h"
#include "runtime/engine.h"

/* In microseconds. */
typedef struct event {
    long long start, duration;
} event;

typedef struct tally {
    arena *memory, *scratch;
    operator_times *times;
    ARRAY(event) outermost; /* of the present run, so far */
    size_t runs;            /* that have ended, the warm-up included */
} tally;

bool profiler_open(profiler *p, arena *memory, const runtime *engine, const char *path,
                   size_t threads, error *err)
{
    const char *folder = dropbox_create(memory, err);
    const char *prefix = folder ? path_join(memory, folder, "profile") : NULL;
    if (!prefix)
        return fail_memory(err);
    p->session = session_open_profiled(memory, engine, path, threads, prefix, err);
    p->log = p->session ? dropbox_take(memory, folder, err) : NULL;
    return p->log != NULL;
}

/* What follows a quoted key, from inside its quotes if it is a string; "" if there is none. */
static const char *field(const char *line, const char *key)
{
    const char *at = strstr(line, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), " :\"") : "";
}

static operator_time *entry_for(tally *t, const char *name, size_t length)
{
    for (size_t i = 0; i < t->times->count; i++) {
        operator_time *entry = &t->times->items[i];
        if (strncmp(entry->name, name, length) == 0 && entry->name[length] == '\0')
            return entry;
    }
    operator_time entry = {arena_strndup(t->memory, name, length)};
    bool added = entry.name && array_push(t->memory, t->times, entry);
    return added ? &t->times->items[t->times->count - 1] : NULL;
}

static bool count_node(tally *t, const char *line)
{
    event e = {strtoll(field(line, "\"ts\""), NULL, 10), strtoll(field(line, "\"dur\""), NULL, 10)};
    long long own = e.duration;
    /* What began since this node did, and has already ended, ran inside it. */
    while (t->outermost.count > 0 && t->outermost.items[t->outermost.count - 1].start >= e.start)
        own -= t->outermost.items[--t->outermost.count].duration;
    const char *name = field(line, "\"op_name\"");
    operator_time *entry = entry_for(t, name, strcspn(name, "\""));
    if (!entry)
        return false;
    entry->calls++;
    entry->seconds += own > 0 ? 1e-6 * (double)own : 0;
    return array_push(t->scratch, &t->outermost, e);
}

static bool count_events(tally *t, char *log)
{
    while (log) {
        const char *line = strsep(&log, "\n");
        if (strstr(line, "_kernel_time\"")) {
            if (t->runs > 0 && !count_node(t, line))
                return false;
        } else if (text_starts_with(field(line, "\"name\""), "model_run\"")) {
            t->runs++;
            t->outermost.count = 0;
        }
    }
    return true;
}

static int by_falling_time(const void *a, const void *b)
{
    const operator_time *x = a;
    const operator_time *y = b;
    if (x->seconds != y->seconds)
        return x->seconds > y->seconds ? -1 : 1;
    return strcmp(x->name, y->name);
}

bool profiler_finish(const profiler *p, size_t runs, arena *memory, operator_times *times,
                     error *err)
{
    arena scratch = {0};
    tally t = {memory, &scratch, times};
    char *log = session_end_profile(p->session, err) ? dropbox_read(&scratch, p->log, err) : NULL;
    bool ok = log && (count_events(&t, log) || fail_memory(err));
    arena_free(&scratch);
    if (!ok)
        return false;
    if (t.runs != runs + 1)
        return fail(err, ERROR_RUNTIME,
                    "ONNX Runtime's profile holds %zu of %zu runs\nIt stops at a million events, "
                    "or when the disk of TMPDIR is full. Try --runs 1.",
                    t.runs, runs + 1);
    double total = 0;
    for (size_t i = 0; i < times->count; i++)
        total += times->items[i].seconds;
    for (size_t i = 0; i < times->count; i++) {
        times->items[i].percent = total > 0 ? 100 * times->items[i].seconds / total : 0;
        times->items[i].calls /= (double)runs;
        times->items[i].seconds /= (double)runs;
    }
    if (times->count > 1)
        qsort(times->items, times->count, sizeof(operator_time), by_falling_time);
    return true;
}
