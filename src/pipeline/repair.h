/* Raising the layers that do most damage to safer formats, on samples that do not verify. This
 * repairs a file that misses its demands, and makes `auto`. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* Changes the file's plan, and says whether it did. Each call raises more than the one before; the
 * last that is allowed, or one that finds no way, leaves `changed` false. */
bool repair_plan(conversion *c, const staging *place, graph_file *f, bool *changed);
