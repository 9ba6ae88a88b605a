/* The task's metrics on labelled rows, for each file of a folder or for one file. */
#pragma once

#include "measure/exam.h"
#include "pipeline/load.h"

typedef struct eval_settings {
    load_settings load; /* its `precision` is a list */
    const char *data;
    text_columns columns;
    number_reading numbers;
    no_answer_choice no_answer;
    size_t batch_size; /* 0 to suit the rows' lengths */
} eval_settings;

typedef struct changed_row {
    size_t index;
    const char *before, *after; /* the reference's answer, and this file's */
    double distance;            /* between them, if they are numbers */
} changed_row;

typedef struct evaluated_file {
    graph_choice graph;
    estimate estimates[MOST_METRICS];
    ARRAY(changed_row) changes; /* in the file's order; numbers that moved most come first */
} evaluated_file;

typedef struct evaluation {
    exam exam;
    ARRAY(evaluated_file) files; /* the first is the reference */
} evaluation;

/* The result lives in `memory`, and holds no file or session open. */
bool evaluate(evaluation *v, arena *memory, const eval_settings *settings, error *err);

/* docs/eval.md describes it. */
json evaluation_report(const evaluation *v, arena *memory, error *err);
