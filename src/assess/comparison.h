/* Whether a file agrees with another, or with outputs that were saved from elsewhere.
 * comparison.c runs the two sides; comparison_report.c judges what it found. */
#pragma once

#include "base/progress.h"
#include "measure/difference.h"
#include "measure/workload.h"
#include "json/json.h"

typedef struct compare_settings {
    const char *actual, *reference; /* either, but not both, may name saved outputs */
    const char *data, *shapes;      /* see workload_open */
    double rtol, atol, max_error;   /* negative if not given; the last in percent */
    size_t threads;
    progress listener;
    text_columns columns;
} compare_settings;

typedef struct compared_output {
    const char *name, *reference_name;
    difference found;
    const char *shape_problem; /* NULL if the shapes were always the same */

    double error; /* in percent */
    bool agrees;
} compared_output;

typedef struct comparison {
    arena *memory;
    error *err;
    compare_settings settings;
    bool has_tolerance;
    tolerance allowed;
    double max_error; /* in percent; NaN if only the tolerance judges */

    workload workload;
    ARRAY(compared_output) outputs;
    double agreement; /* of the answers, in percent; NaN without a task */
    string_list notes;

    const char *reason; /* NULL if they agree */
    json report;
} comparison;

/* Everything lives in `memory`. Disagreement does not make this fail. */
bool compare(comparison *c, arena *memory, const compare_settings *settings, error *err);

/* An ERROR_VERIFICATION if they disagree. */
bool comparison_conclude(const comparison *c);

/* For comparison.c: the steps before and after running. */
bool comparison_set_demands(comparison *c);
bool comparison_judge(comparison *c);

/* Warns the listener, once for each text. */
void comparison_note(comparison *c, const char *format, ...) PRINTF_LIKE(2, 3);
