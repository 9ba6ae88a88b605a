/* One conversion from start to end.
 *
 * It starts in convert.c (a checkpoint, or through program.c a .pt2 archive), rewrite.c (an ONNX
 * file) or text_io.c. The first two hand a plain graph to produce.c, which takes each file through
 * calibrate.c, derive.c, the writer, verify.c and perhaps repair.c. text_files.c adds the files
 * that take text. publish.c, or for a folder destination.c, then gives the files their names. */
#pragma once

#include "aten/aten.h"
#include "checkpoint/card.h"
#include "measure/trial.h"
#include "onnx/onnx.h"
#include "pipeline/ladder.h"
#include "tasks/export.h"

#define PRODUCER "onnxpress"
#define GRAPH_FOLDER "onnx"
#define REPORT_NAME "report.json"
#define REJECTED_SUFFIX ".rejected"

typedef enum padding_choice { PADDING_DEFAULT, PADDING_SKIP, PADDING_KEEP } padding_choice;

typedef enum text_io_choice { TEXT_IO_NONE, TEXT_IO_STRING, TEXT_IO_BYTES } text_io_choice;

typedef struct convert_settings {
    const char *model;
    const char *folder;                               /* NULL for "<name>-onnx" */
    const char *precisions;                           /* separated by commas */
    const char *task;                                 /* NULL to read it from the checkpoint */
    const char *data;                                 /* NULL for the built-in samples */
    const char *calibration, *calibration_method;     /* NULL for the defaults */
    const char *inputs, *outputs, *renamings, *fixed; /* see signature_parse */
    const char *op_types, *excluded;                  /* see quantize_plan_parse */
    const char *shapes;                               /* of seeded inputs: "x=2x128" */
    int64_t opset, block_size;
    const char *const *only_nodes, *const *float_nodes, *const *float_op_types; /* node_choice.h */
    text_columns columns; /* of every file of samples */
    padding_choice padding;
    bool external_data, fp16_io, calibrate, verify;
    bool dry_run;                    /* work out the files and their sizes, but write nothing */
    double min_agreement, max_error; /* percent; negative for the precision's default */
    text_io_choice text_io;
    no_answer_choice no_answer; /* in the files that take text */
    const char *tokenizer;      /* for text_io_file; NULL for the one beside the file */
    size_t max_length;          /* likewise; 0 for the model's own */
    int overlap;                /* of the windows of a tokenizer alone; negative to truncate */
    size_t threads;
    progress listener;
} convert_settings;

typedef enum verdict { NOT_VERIFIED, VERIFIED, REJECTED } verdict;

typedef struct repair_state {
    size_t attempts;
    layer_list layers;    /* as they were before any was raised */
    layer_damage *damage; /* for each of them; NULL until it is measured */
    climb_list steps;
    size_t taken;        /* of the steps */
    double error_before; /* in percent; NaN if the file was never rejected */
} repair_state;

/* What a file that takes text was compared on. */
typedef struct text_check {
    const char *origin; /* of the samples; NULL if nothing was compared */
    size_t ids;         /* inputs whose token ids were */
    size_t answers, near_ties, different, largest_batch;
    double tolerance, largest_difference; /* of scores; NaN without answers */
} text_check;

/* Each precision may have a second file, which takes text. */
enum { MOST_FILES = 2 * MOST_PRECISIONS };

typedef struct graph_file {
    const precision *precision; /* NULL in text_io_file */
    const char *name;           /* in the converted folder, without any REJECTED_SUFFIX */
    bool wanted;                /* false for an fp32 file that serves only as the reference */
    bool given;                 /* it is the user's own file, and is only read */
    bool published;
    bool skips_padding;
    bool calibrated;
    model *base; /* the plain graph, or one that was smoothed for this precision */
    quantize_plan plan;
    precision_outcome outcome;
    repair_state repair;
    onnx_output output;

    verdict verdict;
    const char *reason;   /* for a rejection, or why a file that was to be verified is not */
    struct file_run *run; /* NULL unless it is being run */
    bool was_run;
    trial trial;
    /* In percent, against fp32; NaN where they do not apply. */
    double agreement, error, min_agreement, max_error;
    double agreement_but_for_ties;

    /* Only for a file that takes text, which is not `was_run`. */
    text_io_choice text_io;
    const struct graph_file *inner; /* what it was made from; NULL if it only tokenizes */
    text_check text;
} graph_file;

typedef struct conversion {
    arena *memory;
    error *err;
    convert_settings settings;
    const char *folder;
    signature signature;
    quantize_plan plan;

    model *plain;          /* the fp32 graph that every file starts from */
    bool skips_by_default; /* whether precisions that like to skip padding do */

    /* Only where the graph is built here, and not read from an ONNX file. */
    const char *model_type, *fingerprint;
    uint64_t parameters;

    aten_program program; /* only for an archive */

    /* Only for a checkpoint. */
    source *source;
    exported checkpoint;
    card_facts card;
    const tokenizer *tokenizer; /* NULL if there is none that can be run, or it is not needed */
    bool writes_tokenizer;      /* the source has no tokenizer.json, so one is made */
    string_list notes;          /* what the user should know; they go in the report */

    graph_file files[MOST_FILES]; /* fp32 first, if it is there; those that take text last */
    size_t file_count;

    const runtime *engine;
    /* The samples that verify, calibrate and guide repair. Empty if the graph cannot be run. */
    workload workload, calibration, practice;

    size_t memory_failures; /* before the start; see error_memory_failures */
    bool kept_earlier;      /* a rejection left the results of another checkpoint in place */
    json report;            /* absent until the results are in place */
} conversion;

/* Everything lives in `memory`. A file that is rejected does not make this fail. */
bool convert(conversion *c, arena *memory, const convert_settings *settings, error *err);

/* Likewise for the ONNX file `settings->model`, in one precision. The settings' `folder` is the
 * output's path, and their `opset` may be 0 to keep the file's. fp32 only optimises it. */
bool rewrite_file(conversion *c, arena *memory, const convert_settings *settings, error *err);

/* Likewise, for a file that takes text. With no `settings->model`, it only tokenizes. */
bool text_io_file(conversion *c, arena *memory, const convert_settings *settings, error *err);

/* The first step of each. */
void conversion_start(conversion *c, arena *memory, const convert_settings *settings, error *err);

/* The user's shapes, for opening the samples that `data` names. */
const char *conversion_shapes(const conversion *c, const char *data);

/* Sets `plan` from the settings. */
bool conversion_parse_plan(conversion *c);

/* Adds to `files`. `name` may be NULL if memory ran out, and the result then is. */
graph_file *conversion_add_file(conversion *c, const precision *p, const char *name);

/* An ERROR_VERIFICATION if a file was rejected. */
bool conversion_conclude(conversion *c);

/* Adds to the notes, and warns the listener. */
void conversion_note(conversion *c, const char *format, ...) PRINTF_LIKE(2, 3);

/* A file's name in the folder, with the suffix of a rejected one. NULL when memory runs out. */
const char *graph_file_name(const conversion *c, const graph_file *f, const char *data_suffix);
