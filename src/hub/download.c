#include "hub/download.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "hub/checksum.h"
#include "hub/retry.h"
#include "os/file.h"
#include "os/path.h"

typedef struct download {
    remote *hub;
    const remote_file *facts;
    http_request request;
    file *part;     /* its size is the count of bytes so far, and it has no holes */
    bool receiving; /* the current reply's body has begun */
    bool spoiled;   /* the part is not worth keeping */
} download;

static bool start_over(download *job, error *err)
{
    return file_resize(job->part, 0, err);
}

static bool fail_damaged(download *job, const char *fault, error *err)
{
    job->spoiled = true;
    return fail(err, ERROR_NETWORK,
                "%s of %s arrived damaged: %s\n"
                "It was not kept. Try again; if this repeats, a proxy or mirror alters the file.",
                job->facts->name, job->hub->name.repository, fault);
}

static bool begin_body(download *job, const http_reply *reply, error *err)
{
    job->receiving = true;
    if (reply->status == 200) /* the whole file, even if a range was asked for */
        return start_over(job, err);
    char range[48];
    snprintf(range, sizeof range, "bytes %" PRIu64 "-", job->part->size);
    return (reply->content_range && text_starts_with(reply->content_range, range)) ||
           fail_damaged(job, "the server sent another range than was asked for", err);
}

static bool receive(void *context, const http_reply *reply, const char *bytes, size_t size,
                    error *err)
{
    download *job = context;
    if (!job->receiving && !begin_body(job, reply, err))
        return false;
    if (job->facts->size_known && size > job->facts->size - job->part->size)
        return fail_damaged(job, "it is longer than the hub announced", err);
    if (!file_write(job->part, job->part->size, bytes, size, err))
        return false;
    job->part->size += size;
    return true;
}

static bool is_whole(const download *job)
{
    return job->facts->size_known && job->part->size == job->facts->size;
}

static bool attempt(download *job, http_reply *reply, error *err)
{
    job->request.from = job->part->size;
    job->receiving = false;
    if (!http_send(&job->hub->http, &job->request, reply, err))
        return false;
    if (reply->status == 416)
        return fail_damaged(job, "it is shorter than the hub announced", err);
    if (reply->status != 200 && reply->status != 206)
        return remote_fail(job->hub, &job->request, reply, err);
    if (is_whole(job) || !job->facts->size_known)
        return true;
    reply->transient = true;
    return fail(err, ERROR_NETWORK,
                "%s sent only %" PRIu64 " of the %" PRIu64 " bytes of %s\n"
                "Run the command again: the download goes on where it stopped.",
                reply->origin, job->part->size, job->facts->size, job->facts->name);
}

static bool receive_rest(download *job, error *err)
{
    uint64_t furthest = job->part->size;
    int failures = 0;
    http_reply reply;
    while (!is_whole(job) && !attempt(job, &reply, err)) {
        if (err->kind != ERROR_NETWORK || job->spoiled)
            return false;
        /* A CDN's signed address expires, so every later attempt asks the hub for a new one. */
        bool expired = !reply.transient && reply.status / 100 == 4 &&
                       !text_equal(job->request.url, job->facts->url);
        job->request.url = job->facts->url;
        /* Only attempts that gain nothing count, so that a long download on a poor line ends. */
        bool gained = job->part->size > furthest;
        if (gained) {
            furthest = job->part->size;
            failures = 0;
        }
        if (gained || expired)
            error_clear(err);
        else if (!retry_after_pause(&job->hub->http, &job->request, &reply, &failures, err))
            return false;
    }
    return true;
}

static bool verify(download *job, error *err)
{
    const remote_file *facts = job->facts;
    bool matches = true;
    if (!http_report(&job->hub->http, &job->request, err) ||
        (checksum_in_etag(facts->etag) &&
         !checksum_matches(job->part, facts->etag, job->hub->http.listener, facts->name, &matches,
                           err)))
        return false;
    return matches || fail_damaged(job, "its checksum is not the one that the hub announced", err);
}

/* The fault may lie in bytes that an earlier run left or in the server's ranges, so damage gets
 * one more try from the first byte. */
static bool complete(download *job, error *err)
{
    if (receive_rest(job, err) && verify(job, err))
        return true;
    if (!job->spoiled)
        return false;
    progress_say(job->hub->http.listener, PROGRESS_DETAIL, "%s; starting over", err->message);
    error_clear(err);
    job->spoiled = false;
    job->request.url = job->facts->url;
    return start_over(job, err) && receive_rest(job, err) && verify(job, err);
}

/* Says at once what would otherwise show only when the disk has been filled. */
static bool check_room(const download *job, error *err)
{
    if (!job->facts->size_known)
        return true;
    double needed = (double)(job->facts->size - job->part->size);
    double room = file_room(job->part);
    return needed <= room ||
           fail(err, ERROR_IO,
                "the disk is too full for %s: it needs %.1f MB, and %s has %.1f MB free",
                job->facts->name, needed / 1e6, job->hub->http.settings->cache, room / 1e6);
}

/* Keeps what an interrupted run left, if a checksum will tell whether that was right. */
static bool take_over_part(download *job, error *err)
{
    const remote_file *facts = job->facts;
    return (checksum_in_etag(facts->etag) && facts->size_known && job->part->size <= facts->size) ||
           start_over(job, err);
}

static bool fetch_blob(arena *memory, download *job, const char *blob, error *err)
{
    const char *path = arena_printf(memory, "%s.incomplete", blob);
    if (!path)
        return fail_memory(err);
    job->part = file_resume(memory, path, err);
    if (!job->part)
        return false;
    job->request.done = &job->part->size;
    /* Nothing checks a blob again, so it must be on the disk before it has its name. */
    bool ok = take_over_part(job, err) && check_room(job, err) && complete(job, err) &&
              file_sync(job->part, err);
    if (file_close(job->part, err) && ok)
        return path_rename(path, blob, err);
    if (job->spoiled || job->part->size == 0)
        path_remove(path);
    return false;
}

static bool wait_for_lock(arena *memory, const download *job, const hub_cache *cache, error *err)
{
    const http_client *client = &job->hub->http;
    for (bool first = true;; first = false) {
        bool busy = false;
        if (!cache_try_lock(memory, cache, job->facts->etag, &busy, err))
            return false;
        if (!busy)
            return true;
        if (first)
            progress_say(client->listener, PROGRESS_WARNING,
                         "waiting for another program that is downloading %s", job->facts->name);
        if (!retry_sleep(client, &job->request, 0.2, err))
            return false;
    }
}

static bool bring(arena *memory, download *job, const hub_cache *cache, error *err)
{
    const remote_file *facts = job->facts;
    const char *path = path_join(memory, cache->snapshot, facts->name);
    if (!path)
        return fail_memory(err);
    const char *blob = cache_prepare_blob(memory, cache, facts->etag, err);
    if (!blob || !wait_for_lock(memory, job, cache, err))
        return false;
    if (path_is_file(path)) /* whoever held the lock did the work */
        return true;
    bool fresh = !path_is_file(blob);
    return (!fresh || fetch_blob(memory, job, blob, err)) &&
           cache_link(memory, cache, facts->etag, facts->name, fresh, err);
}

bool download_file(remote *hub, const hub_cache *cache, const remote_file *facts, error *err)
{
    download job = {.hub = hub, .facts = facts};
    job.request = (http_request){.url = facts->location ? facts->location : facts->url,
                                 .subject = facts->name,
                                 .receive = receive,
                                 .context = &job,
                                 .done = &(uint64_t){0},
                                 .total = facts->size};
    arena memory = {0};
    bool ok = bring(&memory, &job, cache, err);
    arena_free(&memory);
    /* The user did not choose this folder, and may not know how to choose another. */
    if (!ok && err->kind == ERROR_IO)
        snprintf(err->hint, sizeof err->hint,
                 "Downloads need a folder that can be written and has room. Set HF_HUB_CACHE to "
                 "use another.");
    return ok;
}
