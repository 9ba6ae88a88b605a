#include "hub/remote.h"

#include "base/buffer.h"
#include "base/text.h"
#include "hub/cache.h"
#include "hub/retry.h"
#include "hub/url.h"
#include "json/json.h"

static const char probe_name[] = "config.json";

static bool fail_revision(remote *hub, error *err)
{
    hub->revision_missing = true;
    return fail(err, ERROR_NOT_FOUND,
                "%s has no revision %s on %s\n"
                "Give a branch, tag or commit of that model, or leave it out to get main.",
                hub->name.repository, hub->name.revision, hub->http.home);
}

static bool fail_gated(const remote *hub, error *err)
{
    const char *repository = hub->name.repository;
    return fail(err, ERROR_NOT_FOUND, "%s is a gated model\nAsk for access at %s/%s, %s.",
                repository, hub->http.home, repository,
                hub->http.settings->token ? "and check that your token may read gated models"
                                          : "then set HF_TOKEN or run `hf auth login`");
}

/* The hub does not let strangers tell a private model from a missing one. */
static bool fail_missing(const remote *hub, long status, error *err)
{
    const char *access = "If the model is private, set HF_TOKEN or run `hf auth login`.";
    if (hub->http.settings->token && status == 401)
        access = "The hub refused your token: it may have expired.";
    else if (hub->http.settings->token)
        access = "If the model is private, check that your token may read it.";
    return fail(err, ERROR_NOT_FOUND,
                "%s is neither a folder nor a model that %s offers (HTTP %ld)\n"
                "Check the spelling, or the path if you meant a folder. %s",
                hub->name.repository, hub->http.home, status, access);
}

static bool is_refusal(const http_reply *reply)
{
    return reply->status == 401 || reply->status == 403 || reply->status == 404;
}

bool remote_fail(remote *hub, const http_request *request, const http_reply *reply, error *err)
{
    if (text_equal(reply->error_code, "GatedRepo"))
        return fail_gated(hub, err);
    if (text_equal(reply->error_code, "RevisionNotFound"))
        return fail_revision(hub, err);
    /* A disabled model, a spent quota, a token without the right: the name is not at fault. */
    if (reply->status == 403 && reply->error_message &&
        !text_equal(reply->error_code, "RepoNotFound"))
        return fail(err, ERROR_NOT_FOUND,
                    "%s refuses access to %s (HTTP 403): %s\n"
                    "See the model's page, and check what your token may read.",
                    reply->origin, hub->name.repository, reply->error_message);
    /* Once a download has begun the model is known to exist, whatever a CDN says. */
    if (is_refusal(reply) && !request->done)
        return fail_missing(hub, reply->status, err);
    return retry_fail_status(request, reply, err);
}

/* Repeats a request until its reply is one that waiting would not change. */
static bool ask(remote *hub, http_request *request, http_reply *reply, error *err)
{
    request->hurried = hub->hurried;
    /* For a cached commit, a request is for a file that the cache lacks, and is worth a wait. */
    bool patient = !hub->hurried || cache_is_commit(hub->name.revision);
    int failures = 0;
    do {
        if (request->receive)
            buffer_clear(request->context);
        if (http_send(&hub->http, request, reply, err) &&
            (!reply->transient || retry_fail_status(request, reply, err)))
            return true;
    } while (patient && retry_after_pause(&hub->http, request, reply, &failures, err));
    return false;
}

static const char *file_url(const remote *hub, const char *revision, const char *file_name)
{
    arena *memory = hub->http.memory;
    revision = url_encode(memory, revision, "");
    file_name = url_encode(memory, file_name, "/");
    if (!revision || !file_name)
        return NULL;
    return arena_printf(memory, "%s/%s/resolve/%s/%s", hub->http.settings->endpoint,
                        hub->name.repository, revision, file_name);
}

static bool fail_header(const http_reply *reply, const char *what, const char *file_name,
                        error *err)
{
    return fail(err, ERROR_NETWORK,
                "%s gave no valid %s for %s\n"
                "It does not answer as a hub does. Check HF_ENDPOINT, and whether a proxy or a "
                "login page is in the way.",
                reply->origin, what, file_name);
}

static const char *bare_etag(arena *memory, const char *etag)
{
    etag += text_starts_with(etag, "W/") ? 2 : 0;
    size_t length = strlen(etag);
    if (length >= 2 && etag[0] == '"' && etag[length - 1] == '"')
        return arena_strndup(memory, etag + 1, length - 2);
    return etag;
}

static bool read_present(const remote *hub, const http_request *request, const http_reply *reply,
                         remote_file *facts, error *err)
{
    if (!facts->commit)
        return fail_header(reply, "commit", facts->name, err);
    const char *etag = reply->linked_etag ? reply->linked_etag : reply->etag;
    facts->etag = bare_etag(hub->http.memory, etag ? etag : "");
    facts->url = file_url(hub, facts->commit, facts->name);
    if (!facts->etag || !facts->url)
        return fail_memory(err);
    if (!cache_is_etag(facts->etag))
        return fail_header(reply, "ETag", facts->name, err);
    facts->location = reply->location;
    if (!reply->location && !text_equal(reply->url, request->url))
        facts->location = reply->url;
    facts->size_known = http_number(reply->linked_size, &facts->size) ||
                        (!reply->location && http_number(reply->content_length, &facts->size));
    return true;
}

bool remote_describe(remote *hub, const char *commit, const char *file_name, remote_file *facts,
                     error *err)
{
    http_request request = {.url = file_url(hub, commit, file_name), .subject = file_name};
    http_reply reply;
    if (!request.url)
        return fail_memory(err);
    if (!ask(hub, &request, &reply, err))
        return false;
    *facts = (remote_file){.name = file_name};
    if (reply.commit && cache_is_commit(reply.commit))
        facts->commit = reply.commit;
    if (facts->commit && cache_is_commit(commit) && !text_equal(facts->commit, commit))
        return fail(err, ERROR_NETWORK,
                    "%s offers %s from commit %s, not from %s as asked\nCheck HF_ENDPOINT.",
                    reply.origin, file_name, facts->commit, commit);

    if (reply.status == 200 || reply.location)
        return read_present(hub, &request, &reply, facts, err);
    if (reply.status != 404 || (reply.error_code && !text_equal(reply.error_code, "EntryNotFound")))
        return remote_fail(hub, &request, &reply, err);
    facts->presence = reply.error_code && facts->commit ? REMOTE_ABSENT : REMOTE_UNSERVED;
    return true;
}

static bool collect(void *context, const http_reply *reply, const char *bytes, size_t size,
                    error *err)
{
    enum { LARGEST_LISTING = 32 * 1024 * 1024 };
    buffer *body = context;
    if (body->size + size > LARGEST_LISTING)
        return fail_header(reply, "description", "the model", err);
    buffer_append(body, bytes, size);
    return !body->failed || fail_memory(err);
}

/* NULL if the text is not a model's description. */
static const char *described_commit(arena *memory, const buffer *body)
{
    error ignored = {0};
    json model = json_parse(memory, "the description", buffer_text(body), body->size, &ignored);
    const char *commit = json_as_string(json_get(model, "sha"), "");
    return cache_is_commit(commit) ? commit : NULL;
}

/* Leaves `*commit` NULL if the hub's API does not know the revision either. */
static bool ask_api(remote *hub, const char **commit, error *err)
{
    arena *memory = hub->http.memory;
    const char *revision = url_encode(memory, hub->name.revision, "");
    buffer body = {0};
    http_request request = {.subject = hub->name.repository, .receive = collect, .context = &body};
    request.url = revision
                      ? arena_printf(memory, "%s/api/models/%s/revision/%s",
                                     hub->http.settings->endpoint, hub->name.repository, revision)
                      : NULL;
    if (!request.url)
        return fail_memory(err);
    http_reply reply;
    bool ok = ask(hub, &request, &reply, err);
    if (ok && reply.status == 200)
        *commit = described_commit(memory, &body);
    buffer_free(&body);
    return ok;
}

bool remote_resolve(remote *hub, remote_file *probe, error *err)
{
    if (!remote_describe(hub, hub->name.revision, probe_name, probe, err))
        return false;
    /* A mirror's bare 404 may mean no config.json, no such revision or no such model. */
    if (!probe->commit && !ask_api(hub, &probe->commit, err))
        return false;
    if (probe->commit)
        return true;
    remote_file on_main = {.presence = REMOTE_UNSERVED};
    if (!text_equal(hub->name.revision, "main") &&
        !remote_describe(hub, "main", probe_name, &on_main, err))
        return false;
    return on_main.presence == REMOTE_UNSERVED ? fail_missing(hub, 404, err)
                                               : fail_revision(hub, err);
}
