/* From the plain graph to finished files: what `convert` and `quantize` share. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* For `--padding skip` on a graph that no family built. */
bool produce_find_mask(conversion *c);

/* Checks the user's globs, and perhaps runs the speed passes that every file shares. */
bool produce_prepare(conversion *c, bool for_speed);

/* Derives each file's graph, without running or writing anything. */
bool produce_graphs(conversion *c);

/* Derives, writes and verifies the files, which stay staged. */
bool produce_files(conversion *c, const staging *place);
