/* The samples on which a file's answer is not fp32's, for the report. */
#pragma once

#include "pipeline/conversion.h"

/* Adds "changed_answer_count" and "changed_answers" to the verification of a file that was run.
 * Its predictions and those of the first file must be for the conversion's workload. */
void changes_put(json verification, const conversion *c, const graph_file *f);
