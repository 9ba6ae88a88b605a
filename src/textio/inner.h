/* The model that takes token ids, as a part of the graph that takes text. */
#pragma once

#include "tasks/predict.h"
#include "textio/frame.h"

typedef struct inner_model {
    task_model text; /* its graph is the copy to insert, and its limits follow that */
    int64_t batch;   /* if that axis is fixed; else 0 */
    int64_t length;  /* likewise */
    bool has_mask;
} inner_model;

/* Refuses inputs that cannot be made from text. The copy's opset is `opset` or later. */
bool inner_prepare(inner_model *inner, const model *original, const task_model *m, int64_t opset,
                   error *err);

/* Pads them to the model's length, if that is fixed. */
graph_rows inner_pad_rows(builder *b, const inner_model *inner, graph_rows rows);

/* One run of the model. */
typedef struct inner_run {
    builder *b;
    const inner_model *inner;
    graph_rows rows; /* some or all, perhaps with less of their padding */
    value *length;   /* a scalar: that of all the rows */
    value **outputs;
} inner_run;

/* The output of that original name, or else number `fallback`; as float32. Its rank must be `rank`
 * and, unless that is 0, its last axis `width`, as far as they are known. */
value *inner_output(const inner_run *run, const char *name, size_t fallback, int rank,
                    size_t width);

/* The rank of that output; RANK_UNKNOWN if nothing says. */
int inner_output_rank(const inner_run *run, const char *name, size_t fallback);

/* Reduces a run's outputs to results, each [rows] or [rows, width], with one width in all runs. */
typedef void run_reader(const inner_run *run, value **results);

/* Gives `count` results for all the rows. With `singly`, the model sees one row at a time, so
 * memory does not grow with their number, and none is padded to another's length. */
void inner_run_rows(builder *b, const inner_model *inner, graph_rows rows, bool singly,
                    run_reader *read, value **results, size_t count);
