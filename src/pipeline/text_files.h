/* The files that take text: making them from those that take ids, and verifying them. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"
#include "textio/frame.h"

/* What the text files of one conversion share. */
typedef struct text_job {
    conversion *c;
    text_flavour flavour;
    task_model model; /* without a task if the file only tokenizes */
    framing frame;    /* of `tokenizer_graph` */
    model *tokenizer_graph;

    /* Only when verifying. The user's or the built-in samples, and then some awkward texts. */
    input_list samples;
    size_t ordinary_samples;
    const char *origin;
    size_t ids_compared;   /* 0 until that was done */
    const char *wrong_ids; /* the reason to reject every file; else NULL */
} text_job;

/* Builds the tokenizer's graph, so that one which cannot be built is refused before long work. */
bool text_job_start(text_job *job, conversion *c, const tokenizer *t, framing frame);

/* Says what the files are for, and reads the samples. */
bool text_job_describe(text_job *job, const task_model *m);

/* "onnx/model_int8_text.onnx", for "onnx/model_int8.onnx". NULL on failure. */
const char *text_file_name(const conversion *c, const char *inner_name);

/* Adds a file to the conversion, and writes and verifies it unless there is no `place`. With no
 * `inner`, it only tokenizes. */
bool text_job_make(text_job *job, const staging *place, const graph_file *inner, const char *name);

/* One for each file that is wanted and was not rejected. */
bool text_job_make_all(text_job *job, const staging *place);

/* text_samples.c */
bool text_samples_load(text_job *job);

/* A few, short and long, that suit the task. Shortest first. */
bool text_samples_spread(const text_job *job, arena *memory, input_list *chosen);

/* Names a sample in a message: "line 7" or its first words. */
const char *text_sample_name(const text_job *job, const text_input *input);

/* text_verify_ids.c and text_verify_answers.c. Both leave a mismatch in `problem`, as an
 * ERROR_VERIFICATION. The first runs the tokenizer's graph, which is at `path`. */
void text_verify_ids(text_job *job, const char *path, error *problem);
void text_verify_answers(const text_job *job, graph_file *f, error *problem);
