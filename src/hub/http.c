#include "hub/http.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/checked.h"
#include "base/text.h"
#include "hub/certificates.h"
#include "hub/url.h"
#include "os/clock.h"

enum { MOST_REDIRECTS = 20, RECEIVE_BUFFER = 256 * 1024, LARGEST_IGNORED_BODY = 1024 * 1024 };

/* Seconds. A huge timeout is set for a mirror that thinks for long before it answers; a
 * connection that takes longer than these means that there is no network. The shorter one
 * still outlasts a lost DNS query. */
enum { CONNECT_TIMEOUT = 30, HURRIED_CONNECT_TIMEOUT = 6 };

/* One request and its reply, as libcurl's callbacks see them. */
typedef struct exchange {
    http_client *client;
    const http_request *request;
    http_reply *reply;
    error *err;
    double timeout, last_heard;
    size_t ignored; /* bytes of an error page */
    bool silent;
} exchange;

bool http_init(http_client *client, arena *memory, const hub_settings *settings,
               const progress *listener, error *err)
{
    *client = (http_client){memory, settings, listener, url_origin(memory, settings->endpoint)};
    return client->home || settings->offline ||
           fail(err, ERROR_INPUT,
                "HF_ENDPOINT is not an http or https address\n"
                "Set it to one such as https://huggingface.co, or unset it.");
}

bool http_number(const char *text, uint64_t *number)
{
    enum { MOST_DIGITS = 18 };
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (digits == 0 || digits > MOST_DIGITS || text[digits])
        return false;
    *number = strtoull(text, NULL, 10);
    return true;
}

bool http_report(const http_client *client, const http_request *request, error *err)
{
    return progress_report(client->listener, PROGRESS_DOWNLOAD, request->subject,
                           request->done ? *request->done : 0, request->total, err);
}

static const char **header_slot(http_reply *reply, const char *name, size_t length)
{
    const struct {
        const char *name, **slot;
    } headers[] = {
        {"ETag", &reply->etag},
        {"Content-Length", &reply->content_length},
        {"Content-Range", &reply->content_range},
        {"Retry-After", &reply->retry_after},
        {"RateLimit", &reply->rate_limit},
        {"X-Error-Code", &reply->error_code},
        {"X-Error-Message", &reply->error_message},
        {"X-Repo-Commit", &reply->commit},
        {"X-Linked-Etag", &reply->linked_etag},
        {"X-Linked-Size", &reply->linked_size},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (strlen(headers[i].name) == length && strncasecmp(name, headers[i].name, length) == 0)
            return headers[i].slot;
    }
    return NULL;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static size_t on_header(char *line, size_t one, size_t size, void *context)
{
    exchange *current = context;
    current->last_heard = clock_seconds();
    const char *colon = memchr(line, ':', size);
    const char **slot = colon ? header_slot(current->reply, line, (size_t)(colon - line)) : NULL;
    if (!slot || *slot)
        return one * size;
    const char *start = colon + 1;
    const char *end = line + size;
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    *slot = arena_strndup(current->client->memory, start, (size_t)(end - start));
    return *slot || fail_memory(current->err) ? size : 0;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    exchange *current = context;
    const http_request *request = current->request;
    http_reply *reply = current->reply;
    curl_easy_getinfo(current->client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    bool ok = true;
    if (size > 0 && request->receive && (reply->status == 200 || reply->status == 206)) {
        ok = request->receive(request->context, reply, bytes, size, current->err);
    } else {
        /* Reading an error page to its end keeps the connection usable. */
        current->ignored += size;
        ok = current->ignored <= LARGEST_IGNORED_BODY;
    }
    current->last_heard = clock_seconds();
    return ok ? one * size : 0;
}

/* libcurl calls this at least once a second. Silence is timed here because libcurl's own timeouts
 * refuse values as large as those that people set. */
static int on_tick(void *context, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                   curl_off_t upload_done)
{
    (void)total, (void)done, (void)upload_total, (void)upload_done;
    exchange *current = context;
    double silence = clock_seconds() - current->last_heard;
    current->silent = silence > current->timeout;
    /* A lookup shows nothing unless it hangs, and can then be cancelled. */
    bool shown = current->request->done || silence > 1;
    return current->silent ||
           (shown && !http_report(current->client, current->request, current->err));
}

static void release_curl(void *curl)
{
    curl_easy_cleanup(curl);
}

static bool start(http_client *client, error *err)
{
    if (client->curl)
        return true;
    CURL *curl = curl_easy_init();
    if (!curl)
        return fail(err, ERROR_NETWORK, "cannot start libcurl");
    if (!arena_defer(client->memory, release_curl, curl))
        return fail_memory(err);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "onnxpress/" OXP_VERSION_TEXT);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    certificates_choose(curl, client->settings);
    client->curl = curl;
    return true;
}

/* NULL when memory runs out. */
static struct curl_slist *request_headers(const http_client *client, const char *origin)
{
    /* Sizes and ranges must count the file's own bytes. */
    struct curl_slist *headers = curl_slist_append(NULL, "Accept-Encoding: identity");
    const char *token = client->settings->token;
    if (!headers || !token || !text_equal(origin, client->home))
        return headers;
    const char *line = arena_printf(client->memory, "Authorization: Bearer %s", token);
    if (line && curl_slist_append(headers, line))
        return headers;
    curl_slist_free_all(headers);
    return NULL;
}

static CURLcode perform(exchange *current, char detail[CURL_ERROR_SIZE])
{
    CURL *curl = current->client->curl;
    const http_request *request = current->request;
    struct curl_slist *headers = request_headers(current->client, current->reply->origin);
    char range[32];
    snprintf(range, sizeof range, "%" PRIu64 "-", request->from);
    if (!headers || curl_easy_setopt(curl, CURLOPT_URL, current->reply->url) != CURLE_OK ||
        curl_easy_setopt(curl, CURLOPT_RANGE, request->from > 0 ? range : NULL) != CURLE_OK) {
        curl_slist_free_all(headers);
        return CURLE_OUT_OF_MEMORY;
    }
    double connect =
        fmin(current->timeout, request->hurried ? HURRIED_CONNECT_TIMEOUT : CONNECT_TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)ceil(1000 * connect));
    curl_easy_setopt(curl, request->receive ? CURLOPT_HTTPGET : CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, current);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, current);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, current);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

    CURLcode code = curl_easy_perform(curl);

    /* The handle outlives all of these. */
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return code;
}

/* For a request that got no whole reply. */
static bool explain(const exchange *current, CURLcode code, const char *detail)
{
    http_reply *reply = current->reply;
    if (failed(current->err))
        return false;
    if (code == CURLE_OUT_OF_MEMORY)
        return fail_memory(current->err);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return fail(current->err, ERROR_NETWORK,
                    "cannot verify the certificate of %s: %s\n"
                    "Set CURL_CA_BUNDLE or SSL_CERT_FILE to a file with your network's authority.",
                    reply->origin, detail);

    /* A hub that has never been reached means no network, which waiting does not cure. */
    bool unreached = current->silent || code == CURLE_COULDNT_RESOLVE_HOST ||
                     code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_COULDNT_CONNECT ||
                     code == CURLE_OPERATION_TIMEDOUT || code == CURLE_SSL_CONNECT_ERROR;
    long from_proxy = 0;
    curl_easy_getinfo(current->client->curl, CURLINFO_HTTP_CONNECTCODE, &from_proxy);
    reply->transient = current->client->answered || !(unreached || from_proxy >= 400);
    if (current->silent)
        return fail(current->err, ERROR_NETWORK,
                    "%s sent nothing for %g s\nCheck the network, or raise %s.", reply->origin,
                    current->timeout,
                    current->request->done ? "HF_HUB_DOWNLOAD_TIMEOUT" : "HF_HUB_ETAG_TIMEOUT");
    if (reply->status != 0)
        return fail(current->err, ERROR_NETWORK,
                    "the connection to %s broke while fetching %s: %s\n"
                    "Run the command again: the download goes on where it stopped.",
                    reply->origin, current->request->subject, detail);
    return fail(current->err, ERROR_NETWORK,
                "cannot reach %s: %s\n"
                "Check the network, the proxy variables and HF_ENDPOINT, or give a local folder.",
                reply->origin, detail);
}

/* libcurl quotes a proxy's address that it cannot use, password and all. */
static const char *without_secrets(CURLcode code, const char *detail)
{
    if (text_starts_with(detail, "Unsupported proxy"))
        return "a proxy variable holds no address that libcurl can use";
    return *detail && !strchr(detail, '@') && !strstr(detail, "://") ? detail
                                                                     : curl_easy_strerror(code);
}

/* A server may repeat what it was sent: a token, a password or a signed address. */
static bool may_quote(const http_client *client, const http_reply *reply)
{
    const char *token = client->settings->token;
    return reply->error_message && *reply->error_message &&
           text_equal(reply->origin, client->home) && !strpbrk(reply->url, "@?") &&
           !(token && strstr(reply->error_message, token));
}

static bool send_once(http_client *client, const http_request *request, http_reply *reply,
                      error *err)
{
    const hub_settings *settings = client->settings;
    exchange current = {client,
                        request,
                        reply,
                        err,
                        .last_heard = clock_seconds(),
                        .timeout =
                            request->done ? settings->download_timeout : settings->lookup_timeout};
    char detail[CURL_ERROR_SIZE] = "";
    CURLcode code = perform(&current, detail);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    long status = reply->status;
    client->answered |= status != 0;
    if (code != CURLE_OK && current.ignored <= LARGEST_IGNORED_BODY)
        return explain(&current, code, without_secrets(code, detail));
    if (!may_quote(client, reply))
        reply->error_message = NULL;
    progress_say(client->listener, PROGRESS_DETAIL, "%s %s: HTTP %ld from %s",
                 request->receive ? "GET" : "HEAD", request->subject, status, reply->origin);
    reply->transient =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);

    char *location = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &location);
    if (!location || status / 100 != 3)
        return true;
    reply->location = arena_strdup(client->memory, location);
    return reply->location || fail_memory(err);
}

/* The hub describes a large file in its redirect to a CDN, whose own ETag is no checksum. */
static bool describes_file(const http_client *client, const http_reply *reply, const char *next)
{
    bool leaves = !text_equal(next, client->home);
    return reply->commit &&
           (reply->linked_etag ? leaves || reply->linked_size : leaves && reply->etag);
}

/* Redirects are followed here, not by libcurl, whose older versions pass the token on to another
 * port or scheme. */
bool http_send(http_client *client, const http_request *request, http_reply *reply, error *err)
{
    *reply = (http_reply){.url = request->url, .origin = url_origin(client->memory, request->url)};
    if (!start(client, err))
        return false;
    for (int hop = 0; hop <= MOST_REDIRECTS; hop++) {
        if (!reply->origin)
            return fail(err, ERROR_NETWORK,
                        "%s redirects %s to an address that is not http(s)\nCheck HF_ENDPOINT.",
                        client->home, request->subject);
        if (!send_once(client, request, reply, err))
            return false;
        if (!reply->location)
            return true;
        const char *next = url_origin(client->memory, reply->location);
        if (next && !request->receive && describes_file(client, reply, next))
            return true;
        *reply = (http_reply){.url = reply->location,
                              .origin = next,
                              .commit = reply->commit,
                              .linked_etag = reply->linked_etag,
                              .linked_size = reply->linked_size};
    }
    return fail(err, ERROR_NETWORK, "%s redirects %s more than %d times\nCheck HF_ENDPOINT.",
                client->home, request->subject, MOST_REDIRECTS);
}
