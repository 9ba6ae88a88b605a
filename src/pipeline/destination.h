/* The converted folder: what it already holds, and putting the new files in its place. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

typedef struct destination {
    conversion *conversion;
    staging staging;
    json earlier;     /* the report that was there, if any */
    bool same_source; /* its graphs came from this very checkpoint */
    bool in_source;   /* the folder is the checkpoint's own */
    json amended;     /* see amend_side_files */
    json side_files;  /* the digest of each that was staged, by name */
} destination;

/* Stages the side files, and refuses early to overwrite a file that onnxpress did not write.
 * Call destination_close whether or not this succeeds. */
bool destination_open(destination *d, conversion *c);

/* Sets the conversion's report. */
bool destination_publish(destination *d);

void destination_close(destination *d);
