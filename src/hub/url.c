#include "hub/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>

#include "base/text.h"

/* libcurl's parser, so that the host compared is the host that libcurl will call. */
const char *url_origin(arena *memory, const char *url)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL;
    char *host = NULL;
    char *port = NULL;
    char *origin = NULL;
    if (parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        text_in(scheme, TEXTS("http", "https"))) {
        CURLUcode code = curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
        if (code == CURLUE_OK || code == CURLUE_NO_PORT)
            origin = arena_printf(memory, "%s://%s%s%s", scheme, host, port ? ":" : "",
                                  port ? port : "");
    }
    for (char *at = origin; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parsed);
    return origin;
}

const char *url_encode(arena *memory, const char *text, const char *keep)
{
    char *encoded = arena_alloc(memory, strlen(text) + 1, 3);
    for (char *out = encoded; out && *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < 0x80 && (isalnum(byte) || strchr("-._~", byte) || strchr(keep, byte)))
            *out++ = *text;
        else
            out += snprintf(out, sizeof "%00", "%%%02X", byte);
    }
    return encoded;
}
