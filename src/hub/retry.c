#include "hub/retry.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/clock.h"

enum { MOST_RETRIES = 5 };
/* Seconds. The hub counts requests over five minutes, so it never asks for more than those
 * and the second that is added for rounding. */
enum { LONGEST_BACKOFF = 8, LONGEST_PAUSE = 301 };

bool retry_sleep(const http_client *client, const http_request *request, double seconds, error *err)
{
    const double end = clock_seconds() + seconds;
    while (clock_seconds() < end) {
        if (!http_report(client, request, err))
            return false;
        clock_nap(50);
    }
    return true;
}

/* A number in a header such as `"resolvers";r=0;t=55`; -1 if it has none. */
static long parameter(const char *header, char name)
{
    for (const char *at = header ? strchr(header, ';') : NULL; at; at = strchr(at, ';')) {
        at += strspn(at, "; ");
        if (at[0] == name && at[1] == '=')
            return strtol(at + 2, NULL, 10);
    }
    return -1;
}

/* The hub's RateLimit tells how many requests remain, and in how many seconds there are more.
 * Retry-After holds seconds or a date. */
static double pause_seconds(const http_reply *reply, int failures)
{
    long renewal = parameter(reply->rate_limit, 't');
    if (reply->status == 429 && parameter(reply->rate_limit, 'r') == 0 && renewal >= 0)
        return (double)renewal + 1;
    uint64_t seconds = 0;
    if (http_number(reply->retry_after, &seconds))
        return (double)seconds;
    time_t date = reply->retry_after ? curl_getdate(reply->retry_after, NULL) : -1;
    if (date >= 0)
        return fmax(0, difftime(date, time(NULL)));
    return fmin(ldexp(0.5, failures), LONGEST_BACKOFF);
}

bool retry_after_pause(const http_client *client, const http_request *request,
                       const http_reply *reply, int *failures, error *err)
{
    double seconds = pause_seconds(reply, *failures);
    if (err->kind != ERROR_NETWORK || !reply->transient || *failures >= MOST_RETRIES ||
        seconds > LONGEST_PAUSE)
        return false;
    ++*failures;
    progress_say(client->listener, seconds >= 2 ? PROGRESS_WARNING : PROGRESS_DETAIL,
                 "%s; trying again in %g s", err->message, seconds);
    error_clear(err);
    return retry_sleep(client, request, seconds, err);
}

bool retry_fail_status(const http_request *request, const http_reply *reply, error *err)
{
    const char *colon = reply->error_message ? ": " : "";
    const char *reason = reply->error_message ? reply->error_message : "";
    if (reply->status == 429)
        return fail(err, ERROR_NETWORK,
                    "%s gets too many requests from here (HTTP 429)%s%s\n"
                    "Try again in a few minutes. A token in HF_TOKEN raises the limit.",
                    reply->origin, colon, reason);
    return fail(err, ERROR_NETWORK, "%s answered HTTP %ld for %s%s%s\n%s", reply->origin,
                reply->status, request->subject, colon, reason,
                reply->transient ? "Try again later."
                                 : "Check HF_ENDPOINT and the proxy variables.");
}
