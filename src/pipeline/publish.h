/* Giving staged graphs their final names, or those of rejected ones. destination.c does so for a
 * whole folder. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* The last changes to the files, before the report is built. */
bool publish_prepare(conversion *c);

/* These plan, for publish_commit. The first has what `f` replaces go, and the second has `f` come.
 * Whatever is planned between them never stands beside either graph. */
bool publish_make_way(const conversion *c, staging *place, const graph_file *f);
bool publish_graph(const conversion *c, staging *place, const graph_file *f);

/* Carries out the plan, unless the source has changed, the work was cancelled or memory ran out. */
bool publish_commit(conversion *c, staging *place);

/* For commands that write one file: the settings' `folder` must be able to name it. Sets the
 * conversion's own `folder`. */
bool publish_check_file_name(conversion *c);

/* For those commands, all the steps. Sets the conversion's report. */
bool publish_alone(conversion *c, staging *place, graph_file *f);
