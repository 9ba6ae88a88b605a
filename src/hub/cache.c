#include "hub/cache.h"

#include <inttypes.h>

#include "base/text.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/path.h"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, LONGEST_ETAG = 128, UNSERVED_SECONDS = 3600 };

bool cache_is_commit(const char *text)
{
    size_t digits = strspn(text, "0123456789abcdef");
    return (digits == SHA1_DIGITS || digits == SHA256_DIGITS) && !text[digits];
}

bool cache_is_etag(const char *text)
{
    size_t length =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_+=");
    return length > 0 && length <= LONGEST_ETAG && !text[length];
}

bool cache_init(arena *memory, hub_cache *cache, const hub_settings *settings,
                const char *repository, error *err)
{
    const char *slash = strchr(repository, '/');
    const char *name = slash ? arena_printf(memory, "models--%.*s--%s", (int)(slash - repository),
                                            repository, slash + 1)
                             : arena_printf(memory, "models--%s", repository);
    if (!name)
        return fail_memory(err);
    *cache = (hub_cache){.settings = settings,
                         .folder = path_join(memory, settings->cache, name),
                         .locks = arena_printf(memory, "%s/.locks/%s", settings->cache, name)};
    return (cache->folder && cache->locks) || fail_memory(err);
}

static const char *snapshot_path(arena *memory, const hub_cache *cache, const char *commit)
{
    return arena_printf(memory, "%s/snapshots/%s", cache->folder, commit);
}

bool cache_select(arena *memory, hub_cache *cache, const char *commit, error *err)
{
    cache->commit = commit;
    cache->snapshot = snapshot_path(memory, cache, commit);
    return cache->snapshot || fail_memory(err);
}

static const char *ref_path(arena *memory, const hub_cache *cache, const char *revision)
{
    return arena_printf(memory, "%s/refs/%s", cache->folder, revision);
}

const char *cache_find_revision(arena *memory, const hub_cache *cache, const char *revision)
{
    const char *commit = revision;
    if (!cache_is_commit(revision)) {
        error ignored = {0};
        size_t size = 0;
        const char *path = ref_path(memory, cache, revision);
        char *text = path ? file_load(memory, path, &size, &ignored) : NULL;
        if (!text)
            return NULL;
        text[strcspn(text, " \r\n")] = '\0';
        commit = text;
    }
    const char *snapshot = cache_is_commit(commit) ? snapshot_path(memory, cache, commit) : NULL;
    return snapshot && path_is_folder(snapshot) ? commit : NULL;
}

static bool create_parent(arena *memory, const char *path, error *err)
{
    const char *parent = path ? path_parent(memory, path) : NULL;
    return parent ? folder_create(parent, err) : fail_memory(err);
}

/* For whoever holds the lock of that name, so that the next run replaces what a killed one left.
 * It is outside refs/ and snapshots/, where Python would take it for a revision or a file. */
static const char *staging_path(arena *memory, const hub_cache *cache, const char *lock_name)
{
    return arena_printf(memory, "%s/.%s.tmp", cache->folder, lock_name);
}

/* Gives a staged file its name, if `staged_well`, and otherwise removes it. */
static bool publish(const char *staged, bool staged_well, const char *path, error *err)
{
    if (staged_well && path_rename(staged, path, err))
        return true;
    path_remove(staged);
    return false;
}

void cache_note_revision(const hub_cache *cache, const char *revision)
{
    arena memory = {0};
    error ignored = {0};
    const char *path = ref_path(&memory, cache, revision);
    const char *lock_name = arena_printf(&memory, "%s.ref", cache->commit);
    const char *staged = lock_name ? staging_path(&memory, cache, lock_name) : NULL;
    bool busy = false;
    if (path && staged &&
        !text_equal(cache_find_revision(&memory, cache, revision), cache->commit) &&
        create_parent(&memory, path, &ignored) && folder_create(cache->locks, &ignored) &&
        cache_try_lock(&memory, cache, lock_name, &busy, &ignored) && !busy) {
        path_remove(staged);
        /* No newline: Python would take it for part of the commit. */
        publish(staged, file_save(staged, cache->commit, strlen(cache->commit), &ignored), path,
                &ignored);
    }
    arena_free(&memory);
}

static const char *marker_path(arena *memory, const hub_cache *cache, const char *file_name,
                               bool certain)
{
    if (certain)
        return arena_printf(memory, "%s/.no_exist/%s/%s", cache->folder, cache->commit, file_name);
    uint64_t endpoint = 0xCBF29CE484222325U; /* FNV-1a */
    for (const char *at = cache->settings->endpoint; *at; at++)
        endpoint = (endpoint ^ (unsigned char)*at) * 0x100000001B3U;
    return arena_printf(memory, "%s/.no_exist/%s/.onnxpress-%016" PRIx64 "/%s", cache->folder,
                        cache->commit, endpoint, file_name);
}

void cache_note_absent(const hub_cache *cache, const char *file_name, bool certain)
{
    arena memory = {0};
    error ignored = {0};
    const char *path = marker_path(&memory, cache, file_name, certain);
    /* Python calls a repository without snapshots damaged. */
    if (path && folder_create(cache->snapshot, &ignored) && create_parent(&memory, path, &ignored))
        file_save(path, "", 0, &ignored);
    arena_free(&memory);
}

bool cache_knows_absent(const hub_cache *cache, const char *file_name)
{
    arena memory = {0};
    const char *certain = marker_path(&memory, cache, file_name, true);
    const char *unserved = marker_path(&memory, cache, file_name, false);
    bool absent =
        (certain && path_is_file(certain)) || (unserved && path_age(unserved) < UNSERVED_SECONDS);
    arena_free(&memory);
    return absent;
}

static const char *blob_path(arena *memory, const hub_cache *cache, const char *etag)
{
    return arena_printf(memory, "%s/blobs/%s", cache->folder, etag);
}

const char *cache_prepare_blob(arena *memory, const hub_cache *cache, const char *etag, error *err)
{
    const char *path = blob_path(memory, cache, etag);
    return create_parent(memory, path, err) && folder_create(cache->snapshot, err) &&
                   folder_create(cache->locks, err)
               ? path
               : NULL;
}

/* On a file system without locks, the checksum still guards the result. */
bool cache_try_lock(arena *memory, const hub_cache *cache, const char *name, bool *busy, error *err)
{
    const char *path = arena_printf(memory, "%s/%s.lock", cache->locks, name);
    return path ? lock_try(memory, path, busy, err) : fail_memory(err);
}

/* Relative, so that the cache can be moved. */
static const char *link_target(arena *memory, const char *etag, const char *file_name)
{
    const char *target = arena_printf(memory, "../../blobs/%s", etag);
    for (const char *slash = strchr(file_name, '/'); target && slash;
         slash = strchr(slash + 1, '/'))
        target = arena_printf(memory, "../%s", target);
    return target;
}

bool cache_link(arena *memory, const hub_cache *cache, const char *etag, const char *file_name,
                bool fresh, error *err)
{
    const char *path = path_join(memory, cache->snapshot, file_name);
    const char *blob = blob_path(memory, cache, etag);
    const char *target = link_target(memory, etag, file_name);
    const char *staged = staging_path(memory, cache, etag);
    if (!path || !blob || !target || !staged)
        return fail_memory(err);
    if (!create_parent(memory, path, err))
        return false;
    /* Renaming also replaces a link whose blob was deleted. */
    path_remove(staged);
    if (!cache->settings->no_symlinks && path_link(target, staged))
        return publish(staged, true, path, err);
    if (fresh)
        return path_rename(blob, path, err);
    return publish(staged, file_copy(blob, staged, err), path, err);
}
