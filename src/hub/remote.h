/* Asking the hub about one repository, and making sense of its answers. */
#pragma once

#include "hub/http.h"
#include "hub/hub.h"

typedef enum remote_presence {
    REMOTE_PRESENT,
    REMOTE_ABSENT,   /* the commit has no such file */
    REMOTE_UNSERVED, /* a bare 404, which a mirror also gives for files that it left out */
} remote_presence;

/* What comes from the server has been checked, and is safe in a path. */
typedef struct remote_file {
    const char *name;
    remote_presence presence;
    const char *commit; /* may be NULL unless the file is present */
    /* Only for a file that is present: */
    const char *etag;
    const char *url;      /* at the hub, by commit */
    const char *location; /* where a redirect led; may expire; NULL if there was none */
    bool size_known;
    uint64_t size;
} remote_file;

typedef struct remote {
    http_client http;
    hub_name name;
    bool hurried;          /* the cache can answer instead, so give up early */
    bool revision_missing; /* the last failure was for want of the revision */
} remote;

/* Finds the commit of the revision, in `probe->commit`. The request that does so also describes
 * config.json, which every caller wants next. */
bool remote_resolve(remote *hub, remote_file *probe, error *err);

bool remote_describe(remote *hub, const char *commit, const char *file_name, remote_file *facts,
                     error *err);

/* The error for a reply that is not a success. Always false. */
bool remote_fail(remote *hub, const http_request *request, const http_reply *reply, error *err);
