/* report.json: what was converted, into which files, and what was verified on what.
 * docs/output.md describes the format. Keys may be added; none may change its meaning. */
#pragma once

#include "pipeline/conversion.h"

enum { REPORT_FORMAT_VERSION = 1 };

/* The report in a folder. Absent if there is none; an error if it is not one of ours, or newer. */
json report_load(arena *memory, const char *folder, error *err);

/* "opset", "ir_version", "inputs" and "outputs". */
void report_put_signature(json entry, const model *m);

typedef ARRAY(json) json_list;

/* `earlier` are entries of an earlier report whose files stay in the folder. */
json report_build(const conversion *c, json_list earlier, json side_files);
