/* Requests to the hub and to wherever it redirects, over connections that are kept open. */
#pragma once

#include "base/progress.h"
#include "hub/settings.h"

typedef struct http_client {
    arena *memory;
    const hub_settings *settings;
    const progress *listener;
    const char *home; /* the endpoint's origin: the only one that is given the token */
    void *curl;       /* NULL until the first request, so that a warm cache never starts TLS */
    bool answered;    /* whether any request has had a reply */
} http_client;

/* The strings are NULL for headers that did not come, and live in the client's arena. */
typedef struct http_reply {
    long status;          /* 0 if there was no reply */
    const char *url;      /* of the last request */
    const char *origin;   /* of the last request */
    const char *location; /* of a redirect that was not followed */
    bool transient;       /* whether this failure or status may pass if one waits */
    const char *etag, *content_length, *content_range, *retry_after, *rate_limit, *error_code;
    const char *error_message; /* only the hub's own, and only if it can hold no secret */
    /* These describe the file and not one reply, so they are kept across redirects. */
    const char *commit, *linked_etag, *linked_size;
} http_reply;

typedef struct http_request {
    const char *url;
    const char *subject; /* for progress and messages */
    uint64_t from;       /* the first byte wanted */
    bool hurried;        /* there is a fallback: give up early on a connection */
    /* Takes the body of a 200 or 206 reply, piece by piece. NULL makes the request a HEAD, which
     * stops at a redirect that already describes the file. */
    bool (*receive)(void *context, const http_reply *reply, const char *bytes, size_t size,
                    error *err);
    void *context;
    const uint64_t *done; /* if not NULL, the count of bytes to report as progress */
    uint64_t total;
} http_request;

/* Makes no request. Everything passed must outlive the client. */
bool http_init(http_client *client, arena *memory, const hub_settings *settings,
               const progress *listener, error *err);

/* One attempt, with its redirects. True if a whole reply came, whatever its status. */
bool http_send(http_client *client, const http_request *request, http_reply *reply, error *err);

/* Tells the listener where a request stands; false if it cancels. */
bool http_report(const http_client *client, const http_request *request, error *err);

/* A header's value as a count; false if it is missing or is anything else. */
bool http_number(const char *text, uint64_t *number);
