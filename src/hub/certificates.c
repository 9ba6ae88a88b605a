#include "hub/certificates.h"

#include "base/checked.h"
#include "os/path.h"

static const char *const system_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Gentoo, NixOS */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora, RHEL, Amazon Linux */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* their older releases */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* Alpine, macOS, the BSDs */
};

static const char *system_bundle(void)
{
    for (size_t i = 0; i < COUNT_OF(system_bundles); i++) {
        if (path_is_file(system_bundles[i]))
            return system_bundles[i];
    }
    return NULL;
}

/* libcurl has the path of the system that built it, and the wheel carries it to others. */
static bool own_bundle_serves(CURL *curl)
{
#if LIBCURL_VERSION_NUM >= 0x075400
    char *path = NULL;
    /* With no path, it asks the system's own store. */
    if (curl_easy_getinfo(curl, CURLINFO_CAINFO, &path) == CURLE_OK)
        return !path || path_is_file(path);
#else
    (void)curl;
#endif
    /* Before 7.84 it does not tell, and is relied on only if nothing else is found. */
    return !system_bundle();
}

void certificates_choose(CURL *curl, const hub_settings *settings)
{
    if (settings->ca_file || !own_bundle_serves(curl)) {
        /* NULL clears a missing file, over which libcurl would fail before it tried the folder. */
        const char *bundle = settings->ca_file ? settings->ca_file : system_bundle();
        curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, bundle);
    }
    if (settings->ca_folder) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, settings->ca_folder);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, settings->ca_folder);
    }
}
