/* Metrics over graded rows, and how sure a difference between two files is. */
#pragma once

#include "base/arena.h"
#include "base/progress.h"

enum { NO_CLASS = -1 };

/* How one file did on one row. A metric reads only the fields that its kind names. */
typedef struct outcome {
    const char *answer;  /* for people; NULL if it is the number `guess` */
    double guess, truth; /* classes or numbers; else `guess` tells apart answers that read alike */
    double hits;
    uint32_t claimed, wanted;
    bool exact;
} outcome;

typedef enum metric_kind {
    METRIC_EXACT,    /* the share of rows that are `exact` */
    METRIC_SHARE,    /* `hits` of `wanted` */
    METRIC_F1,       /* from the sums of `hits`, `claimed` and `wanted` */
    METRIC_MACRO_F1, /* the mean over the classes that occur as a `guess` or a `truth` */
    METRIC_SPEARMAN, /* of `guess` and `truth`; ties share their mean rank */
} metric_kind;

typedef struct metric {
    metric_kind kind;
    const char *key;   /* in JSON */
    const char *title; /* for people */
    size_t classes;    /* for METRIC_MACRO_F1 */
} metric;

/* One file's rows, made ready to be scored many times. */
typedef struct sheet {
    const metric *metric;
    const outcome *rows;
    size_t count;
    struct ranked *by_guess, *by_truth;
    double *scratch;
} sheet;

bool sheet_prepare(sheet *s, arena *memory, const metric *m, const outcome *rows, size_t count,
                   error *err);

/* In points, of which 100 are perfect; NaN where it is not defined. Row i counts weights[i] times,
 * or once if `weights` is NULL. */
double sheet_score(const sheet *s, const uint32_t *weights);

/* In points. What is not known is NaN. */
typedef struct estimate {
    double value;
    double difference, low, high; /* from the reference, and its 95% interval */
} estimate;

enum { RESAMPLES = 2000 };

/* `reference` holds the same rows as another file answered them, or is NULL. The interval comes
 * from a paired bootstrap with a fixed seed. */
bool metric_estimate(const metric *m, const outcome *rows, const outcome *reference, size_t count,
                     const progress *listener, estimate *result, error *err);
