/* Decides, for a revision and for each file, whether the cache or the hub answers. */
#include "hub/hub.h"

#include "base/text.h"
#include "hub/cache.h"
#include "hub/download.h"
#include "hub/remote.h"
#include "os/path.h"

struct hub_snapshot {
    hub_settings settings;
    hub_cache cache;
    remote hub;
    remote_file probe; /* learned while resolving the revision; its name is NULL if nothing was */
    bool offline;
    bool revision_noted;
};

/* Turns the hub's failure into a warning, if the cache has the revision. As in Python, that holds
 * for refusals too: a private model that is already here needs no token. */
static bool fall_back(hub_snapshot *snapshot, error *err)
{
    const remote *hub = &snapshot->hub;
    if (!hub->hurried || hub->revision_missing ||
        (err->kind != ERROR_NETWORK && err->kind != ERROR_NOT_FOUND))
        return false;
    progress_say(hub->http.listener, PROGRESS_WARNING, "using the cached copy of %s: %s",
                 hub->name.repository, err->message);
    error_clear(err);
    snapshot->offline = true;
    return true;
}

static const char *find_commit(arena *memory, hub_snapshot *snapshot, error *err)
{
    remote *hub = &snapshot->hub;
    const char *cached = cache_find_revision(memory, &snapshot->cache, hub->name.revision);
    hub->hurried = cached != NULL;
    if (cached && (snapshot->offline || cache_is_commit(hub->name.revision)))
        return cached;
    if (snapshot->offline) {
        error_set(err, ERROR_NOT_FOUND,
                  "%s@%s is neither a folder nor a model in the cache %s, and offline mode is on\n"
                  "Unset %s to download it, or check the path if you meant a folder.",
                  hub->name.repository, hub->name.revision, snapshot->settings.cache,
                  snapshot->settings.offline);
        return NULL;
    }
    remote_file probe;
    if (!remote_resolve(hub, &probe, err))
        return fall_back(snapshot, err) ? cached : NULL;
    hub->hurried = false;
    snapshot->probe = probe;
    return probe.commit;
}

hub_snapshot *hub_open(arena *memory, hub_name name, const progress *listener, error *err)
{
    if (!path_stays_inside(name.repository) || !path_stays_inside(name.revision)) {
        error_set(err, ERROR_NOT_FOUND, "%s@%s is not a model's name", name.repository,
                  name.revision);
        return NULL;
    }
    hub_snapshot *snapshot = arena_new(memory, hub_snapshot, 1);
    if (!snapshot)
        return no_memory(err);
    snapshot->hub.name.repository = arena_strdup(memory, name.repository);
    snapshot->hub.name.revision = arena_strdup(memory, name.revision);
    if (!snapshot->hub.name.repository || !snapshot->hub.name.revision)
        return no_memory(err);
    const hub_settings *settings = &snapshot->settings;
    if (!hub_settings_read(memory, &snapshot->settings, err) ||
        !cache_init(memory, &snapshot->cache, settings, name.repository, err) ||
        !http_init(&snapshot->hub.http, memory, settings, listener, err))
        return NULL;
    snapshot->offline = settings->offline != NULL;
    const char *commit = find_commit(memory, snapshot, err);
    return commit && cache_select(memory, &snapshot->cache, commit, err) ? snapshot : NULL;
}

const char *hub_commit(const hub_snapshot *snapshot)
{
    return snapshot->cache.commit;
}

const char *hub_folder(const hub_snapshot *snapshot)
{
    return snapshot->cache.snapshot;
}

bool hub_is_offline(const hub_snapshot *snapshot)
{
    return snapshot->offline;
}

static bool fetch_from_hub(hub_snapshot *snapshot, const char *file_name, bool *found, error *err)
{
    remote *hub = &snapshot->hub;
    remote_file facts = snapshot->probe;
    if (!text_equal(file_name, facts.name) &&
        !remote_describe(hub, snapshot->cache.commit, file_name, &facts, err))
        return fall_back(snapshot, err);
    /* From the hub's first answer on, a failure is an error. Going on without a file that the
     * model may have would quietly change the result. */
    hub->hurried = false;
    if (facts.presence != REMOTE_PRESENT) {
        cache_note_absent(&snapshot->cache, file_name, facts.presence == REMOTE_ABSENT);
        return true;
    }
    *found = download_file(hub, &snapshot->cache, &facts, err);
    return *found;
}

bool hub_fetch(hub_snapshot *snapshot, const char *file_name, bool *found, error *err)
{
    const remote *hub = &snapshot->hub;
    *found = false;
    if (!path_stays_inside(file_name))
        return fail(err, ERROR_INPUT, "%s names the file %s, which lies outside it",
                    hub->name.repository, file_name);
    const char *path = path_join(hub->http.memory, snapshot->cache.snapshot, file_name);
    if (!path)
        return fail_memory(err);

    *found = path_is_file(path);
    if (!*found && !cache_knows_absent(&snapshot->cache, file_name)) {
        if (!snapshot->offline && !fetch_from_hub(snapshot, file_name, found, err))
            return false;
        if (snapshot->offline)
            progress_say(hub->http.listener, PROGRESS_DETAIL, "%s is not in the cache", file_name);
    }
    /* Not sooner: a revision that led to an empty snapshot would hide an older, usable one. */
    if (*found && !snapshot->offline && !snapshot->revision_noted) {
        cache_note_revision(&snapshot->cache, hub->name.revision);
        snapshot->revision_noted = true;
    }
    return true;
}
