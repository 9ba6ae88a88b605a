/* Waiting out failures that pass. */
#pragma once

#include "hub/http.h"

/* To be called with a failed attempt's error in `err`. If another attempt is worth making, waits,
 * clears the error and returns true. `failures` counts the attempts so far, and starts at 0. */
bool retry_after_pause(const http_client *client, const http_request *request,
                       const http_reply *reply, int *failures, error *err);

/* Sleeps, unless the listener cancels. */
bool retry_sleep(const http_client *client, const http_request *request, double seconds,
                 error *err);

/* The error for a status that the caller has no better words for. Always false. */
bool retry_fail_status(const http_request *request, const http_reply *reply, error *err);
