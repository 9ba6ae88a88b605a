/* Labelled rows that files are graded on. A grader knows one kind of answer: how to read the right
 * ones, what to feed the model, and how to mark what comes out. */
#pragma once

#include "base/buffer.h"
#include "measure/metric.h"
#include "tasks/task.h"

/* What a label that is a number means, where the model's own labels are numbers too. */
typedef enum number_reading { NUMBERS_DEFAULT, NUMBERS_AS_NAMES, NUMBERS_AS_IDS } number_reading;

enum { MOST_METRICS = 2 };

/* The answer of a file whose outputs are not finite. */
#define NOT_A_NUMBER "(not a number)"

/* A row's right answer, in the model's terms. */
typedef struct solution {
    const char *text;       /* for people */
    double number;          /* a class or a score */
    const bool *classes;    /* for each of a multi-label head's */
    const struct tag *tags; /* for each word */
} solution;

typedef struct exam {
    /* Set by the caller. */
    arena *memory;
    error *err;
    const progress *listener;
    const char *path;
    task_model model; /* without a session; for arrays, only its labels and how they are scored */
    const struct grader *grader;
    input_list rows;
    number_reading numbers;
    no_answer_choice no_answer;
    size_t batch_size;

    /* Set by exam_load_arrays. */
    string_list array_files;
    const char *label_array; /* NULL for the usual names */

    /* Set by exam_prepare. */
    solution *solutions;
    metric metrics[MOST_METRICS];
    size_t metric_count;
    string_list notes;
    size_t positive_class;
    const struct tag *model_tags;
} exam;

/* One file at work on some of the rows. */
typedef struct sitting {
    const exam *exam;
    const task_model *model;
    const char *name;
    arena *memory;  /* for the outcomes' answers */
    arena *scratch; /* for all else */
    error *err;
    size_t cut_rows, unseen_words, broken_rows; /* for warnings */
} sitting;

typedef struct grader {
    /* Fills the solutions and the metrics. */
    bool (*prepare)(exam *e);
    /* The sequences that the model has to see for a row. */
    bool (*encode)(sitting *s, const text_input *row, window_list *pieces);
    /* There is a prediction for each piece. */
    bool (*mark)(sitting *s, size_t row, window_list pieces, const prediction *predictions,
                 outcome *result);
    /* In place of those two, for a task whose finished answers are marked. */
    bool (*mark_answer)(sitting *s, size_t row, const answer *given, outcome *result);
} grader;

extern const grader grader_class, grader_classes, grader_score, grader_similarity, grader_entities,
    grader_questions, grader_transcripts;

/* NULL, with an ERROR_UNSUPPORTED, if the model's task has no metric. */
const grader *grader_for(const task_model *m, error *err);

bool exam_prepare(exam *e);

/* Fills an outcome for each row. Of the model's outputs, only those of a few batches are held at a
 * time. `name` is the file's, for progress and warnings. */
bool exam_sit(const exam *e, const task_model *m, const char *name, arena *memory,
              outcome *outcomes);

/* exam_arrays.c. `path` names .npz files with a graph's inputs and an array of labels. */
bool exam_load_arrays(exam *e);
bool exam_sit_arrays(sitting *s, outcome *outcomes);
/* The output called logits; else the first; else NULL. `m` may be NULL. */
const ndarray *exam_logits_among(ndarray_list outputs, const model *m);

/* exam_media.c. The rows' texts are paths. */
bool exam_sit_media(sitting *s, outcome *outcomes);

/* For graders. */

/* "FILE, line 7: " and the message. Always false. */
bool exam_refuse(const exam *e, const text_input *row, const char *format, ...) PRINTF_LIKE(3, 4);
bool exam_note(exam *e, const char *format, ...) PRINTF_LIKE(2, 3);
/* Refuses a row whose gold is of another kind; a label and a list of them count as one kind. */
bool exam_expect(const exam *e, const text_input *row, gold_kind kind);
void exam_add_metric(exam *e, metric_kind kind, const char *key, const char *title);

/* Adds a piece for a text or a pair, cut to the model's length. */
bool sitting_add_piece(sitting *s, text_input input, window_list *pieces, bool *cut);
/* An `encode` with one such piece. */
bool sitting_encode_whole(sitting *s, const text_input *row, window_list *pieces);
/* The logits, which must have a column for each label and `rows` rows. NULL on failure. */
const float *sitting_logits(sitting *s, const prediction *p, size_t rows);
/* A copy that lives as long as `memory`. Frees the buffer. NULL on failure. */
const char *keep_text(arena *memory, buffer *text, const char *if_empty, error *err);
