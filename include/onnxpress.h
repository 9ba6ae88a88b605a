/* onnxpress: turns a trained model into small, fast ONNX files, and shows that they still give the
 * same answers.
 *
 * - A call that can fail returns a status and fills the caller's oxp_error, which may be NULL.
 * - Strings are UTF-8. Those that the library returns live as long as the handle they came from.
 * - Fill an options struct with its init function before setting fields; NULL means the defaults.
 *   Later releases add fields only at the end, there and in the structs that the library returns.
 * - The library never prints or exits. Handles are independent; use each on one thread at a time.
 * - Results do not depend on the locale: a call runs in "C", and its callback in the caller's.
 * - Each _free function accepts NULL. */
#ifndef ONNXPRESS_H
#define ONNXPRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define OXP_API __attribute__((visibility("default")))
#else
#define OXP_API
#endif

/* Errors and progress */

typedef enum oxp_status {
    OXP_OK = 0,
    OXP_ERROR_USAGE = 1,        /* an option or argument makes no sense */
    OXP_ERROR_INPUT = 2,        /* a file or text is damaged or contradicts itself */
    OXP_ERROR_UNSUPPORTED = 3,  /* valid input that is not implemented */
    OXP_ERROR_NOT_FOUND = 4,    /* a file or model does not exist, or may not be read */
    OXP_ERROR_IO = 5,           /* reading or writing failed */
    OXP_ERROR_NETWORK = 6,      /* the hub cannot be reached, or misbehaves */
    OXP_ERROR_MEMORY = 7,       /* an allocation failed */
    OXP_ERROR_RUNTIME = 8,      /* ONNX Runtime is missing, or refuses a model */
    OXP_ERROR_VERIFICATION = 9, /* a file was made, but gives other answers */
    OXP_ERROR_CANCELLED = 10,   /* the progress callback asked to stop */
    OXP_ERROR_INTERNAL = 11     /* a fault in onnxpress */
} oxp_status;

/* Both texts are single lines that are safe to print. */
typedef struct oxp_error {
    oxp_status status;
    char message[1024];
    char hint[512]; /* the way out; may be empty */
} oxp_error;

typedef enum oxp_step {
    OXP_STEP_DOWNLOAD = 0,  /* counts bytes */
    OXP_STEP_WRITE = 1,     /* counts bytes */
    OXP_STEP_VERIFY = 2,    /* counts samples */
    OXP_STEP_DETAIL = 3,    /* the subject is a line for a verbose log */
    OXP_STEP_WARNING = 4,   /* the subject is a line that the user should see */
    OXP_STEP_CALIBRATE = 5, /* counts samples */
    OXP_STEP_EVALUATE = 6,  /* counts rows */
    OXP_STEP_RESAMPLE = 7,  /* counts the draws of a bootstrap */
    OXP_STEP_LOAD = 8,      /* counts files */
    OXP_STEP_TIME = 9,      /* counts percent */
    OXP_STEP_PROFILE = 10,  /* counts runs */
    OXP_STEP_WORK = 11      /* has no subject and counts nothing: it is only a chance to cancel */
} oxp_step;

typedef struct oxp_progress {
    oxp_step step;
    const char *subject;  /* safe to print */
    uint64_t done, total; /* the total is 0 if it is not known */
} oxp_progress;

/* Called on the caller's thread. Return false to cancel. Ignore steps that you do not know. */
typedef bool (*oxp_progress_callback)(void *user, const oxp_progress *progress);

/* What this release offers */

OXP_API const char *oxp_version(void);

/* Each gives NULL past the last. */
OXP_API const char *oxp_model_type_name(size_t index);
OXP_API const char *oxp_task_name(size_t index);
OXP_API const char *oxp_precision_name(size_t index);
OXP_API const char *oxp_precision_summary(size_t index);

/* "avx2", "avx512", "neon" or "plain": what converting uses on this processor. */
OXP_API const char *oxp_vector_instructions(void);

/* Finds and loads ONNX Runtime, and describes it: "1.24.2, from /usr/lib/libonnxruntime.so". */
OXP_API oxp_status oxp_describe_runtime(char *out, size_t capacity, oxp_error *failure);

/* For suggestions: whichever of `best` and `candidate` is nearer to `typed`; NULL if neither is
 * near. Start with NULL for `best`. */
OXP_API const char *oxp_nearer_name(const char *typed, const char *best, const char *candidate);

/* Copies a label, a token or a user's text with control characters and malformed bytes spelled as
 * \xNN, so that a terminal shows it as text. 4 * length + 1 bytes always suffice. */
OXP_API void oxp_printable(char *out, size_t capacity, const char *text, size_t length);

/* Converting */

typedef enum oxp_padding {
    OXP_PADDING_DEFAULT = 0, /* as suits each precision */
    OXP_PADDING_SKIP = 1,    /* padded tokens cost no matrix products */
    OXP_PADDING_KEEP = 2     /* padded positions match PyTorch, and no shape depends on data */
} oxp_padding;

/* How a file takes text. */
typedef enum oxp_text_flavour {
    OXP_TEXT_NONE = 0,   /* no such file is made; for oxp_text_io, as OXP_TEXT_STRING */
    OXP_TEXT_STRING = 1, /* as strings, which needs ONNX Runtime */
    OXP_TEXT_BYTES = 2   /* as UTF-8 bytes, with standard operators only */
} oxp_text_flavour;

typedef enum oxp_no_answer {
    OXP_NO_ANSWER_DEFAULT = 0, /* allowed if the model's name says SQuAD 2 */
    OXP_NO_ANSWER_ALLOW = 1,
    OXP_NO_ANSWER_NEVER = 2
} oxp_no_answer;

typedef struct oxp_convert_options {
    size_t size;
    const char *output;     /* the folder; NULL for "<name>-onnx" */
    const char *precisions; /* separated by commas, or "all"; NULL for "fp32,int8" */
    const char *task;       /* NULL to read it from the checkpoint */
    const char *data;       /* a file of samples to verify on; NULL for the built-in ones */
    double min_agreement;   /* percent; negative for each precision's default */
    double max_error;       /* likewise */
    int opset;
    int threads; /* 0 for all cores */
    oxp_padding padding;
    bool external_data;
    bool verify; /* false needs no ONNX Runtime */
    oxp_progress_callback progress;
    void *user;
    /* The signature. Each is a list parted by commas, or NULL. */
    const char *inputs, *outputs; /* which the graph has, and their order */
    const char *rename;           /* "old=new", of inputs, outputs and axes */
    const char *fix;              /* "sequence_length=512" */
    /* What is quantised. Each is a list parted by commas, or NULL. */
    const char *op_types; /* "MatMul,Gather"; NULL for all */
    const char *exclude;  /* globs for modules that stay in float: "*.layer.11.*" */
    size_t block_size;    /* of four-bit weights */
    bool fp16_io;         /* fp16 files take and give float16 */
    bool calibrate;       /* run the model on samples first, if ONNX Runtime is there */
    /* For oxp_quantize and oxp_optimize only. */
    int least_opset;    /* an older file is upgraded to it; 0 for no more than is needed */
    const char *shapes; /* of seeded inputs: "x=2x128,y=2" */
    const char *text_column, *pair_column, *label_column; /* see oxp_samples_options */
    const char *calibration; /* a file of samples to calibrate on; NULL for the built-in ones */
    /* For static's ranges: "least-error", which NULL means, "min-max" or "percentile". */
    const char *calibration_method;
    oxp_text_flavour text_io; /* oxp_convert then writes <file>_text.onnx beside each file */
    oxp_no_answer no_answer;  /* whether such a file may give a question an empty answer */
    /* For oxp_text_io only. */
    int max_length;        /* the most tokens in a row; 0 for the model's limit */
    int overlap;           /* a tokenizer alone gives windows that share this many; or negative */
    const char *tokenizer; /* a folder or hub id; NULL for the one beside the file */
    /* For oxp_quantize only. Each is an array of exact names that ends with NULL; or NULL. */
    const char *const *only_nodes;     /* other products, lookups and convolutions stay in float */
    const char *const *float_nodes;    /* these nodes do */
    const char *const *float_op_types; /* and all nodes of these operators */
} oxp_convert_options;

typedef enum oxp_verdict { OXP_NOT_VERIFIED = 0, OXP_VERIFIED = 1, OXP_REJECTED = 2 } oxp_verdict;

/* Numbers that were not measured, or do not apply, are NaN. */
typedef struct oxp_file {
    const char *path;      /* inside the folder */
    const char *precision; /* NULL from oxp_text_io */
    uint64_t bytes;
    oxp_verdict verdict;
    const char *reason; /* for a rejection; else NULL */
    double agreement;   /* with fp32's answers, in percent; for embeddings, the mean cosine */
    double error;       /* the relative L2 distance from fp32's outputs, in percent */
    double milliseconds_per_text;
    int64_t opset;
    /* A file that takes text has no figures of its own, but for how many inputs' token ids and
     * how many answers were compared with onnxpress's own. */
    oxp_text_flavour text_io;
    size_t ids_compared, answers_compared;
} oxp_file;

typedef struct oxp_summary {
    const char *folder;
    const char *model_type; /* "torch.export" for a .pt2 archive */
    const char *task;       /* may then be NULL */
    uint64_t parameters;
    size_t file_count;         /* those that this conversion put in the folder */
    size_t samples;            /* 0 if nothing was verified */
    const char *sample_origin; /* NULL likewise */
    bool agreement_is_cosine;
    bool takes_text;             /* the samples were texts or token ids, for a known task */
    bool synthetic;              /* they were made from random numbers */
    bool agreement_is_of_frames; /* of a recording, and not of whole answers */
} oxp_summary;

typedef struct oxp_port {
    const char *name;
    const char *type;  /* "int64" */
    const char *shape; /* "[batch_size, 512]" */
} oxp_port;

typedef struct oxp_report oxp_report;

OXP_API void oxp_convert_options_init(oxp_convert_options *options, size_t size);

/* Converts a checkpoint's folder or a hub id. Unless `report` is NULL, it is set after OXP_OK and
 * after OXP_ERROR_VERIFICATION, and to NULL otherwise. */
OXP_API oxp_status oxp_convert(const char *checkpoint, const oxp_convert_options *options,
                               oxp_report **report, oxp_error *failure);

/* Reports what oxp_convert would write, and writes nothing. A hub model is still downloaded. */
OXP_API oxp_status oxp_inspect(const char *checkpoint, const oxp_convert_options *options,
                               oxp_report **report, oxp_error *failure);

/* Writes an ONNX file from any source in one precision, "int8" unless the options say otherwise,
 * and verifies it against that file. The options' `output` is the new file's path, which may be the
 * same. `opset` is not read, and the task and signature cannot be chosen. The summary has no
 * `model_type`, and a `task` only if a config beside the file names one. */
OXP_API oxp_status oxp_quantize(const char *path, const oxp_convert_options *options,
                                oxp_report **report, oxp_error *failure);

/* The same without a change of precision: infers shapes, folds constants and cleans up. */
OXP_API oxp_status oxp_optimize(const char *path, const oxp_convert_options *options,
                                oxp_report **report, oxp_error *failure);

/* Writes an ONNX file that takes token ids as one that takes text and gives answers, and verifies
 * it. The options' `output` is the new file's path. If `path` is NULL, it only tokenizes. */
OXP_API oxp_status oxp_text_io(const char *path, const oxp_convert_options *options,
                               oxp_report **report, oxp_error *failure);

OXP_API const oxp_summary *oxp_report_summary(const oxp_report *report);
OXP_API const oxp_file *oxp_report_file(const oxp_report *report, size_t index); /* or NULL */
/* The inputs and outputs of the last file, which takes text if any does. NULL past the last. */
OXP_API const oxp_port *oxp_report_input(const oxp_report *report, size_t index);
OXP_API const oxp_port *oxp_report_output(const oxp_report *report, size_t index);
OXP_API const char *oxp_report_json(const oxp_report *report); /* as in report.json */
OXP_API void oxp_report_free(oxp_report *report);

/* Looking at any ONNX file */

typedef struct oxp_onnx_options {
    size_t size;
    /* Fail if the file breaks ONNX's rules, or if ONNX Runtime is there and does not load it. */
    bool check;
    oxp_progress_callback progress;
    void *user;
} oxp_onnx_options;

typedef struct oxp_onnx_summary {
    const char *producer; /* may be NULL */
    int64_t ir_version, opset;
    const char *oldest_runtime; /* "1.16" or later; NULL if it needs one newer than is known */
    const char *loaded_by;      /* the version of ONNX Runtime that loaded it; else NULL */
} oxp_onnx_summary;

typedef struct oxp_onnx oxp_onnx;

OXP_API void oxp_onnx_options_init(oxp_onnx_options *options, size_t size);
OXP_API oxp_status oxp_onnx_open(const char *path, const oxp_onnx_options *options,
                                 oxp_onnx **opened, oxp_error *failure);
OXP_API const oxp_onnx_summary *oxp_onnx_about(const oxp_onnx *opened);

/* Each gives NULL past the last. Operators and types come largest first. */
OXP_API const oxp_port *oxp_onnx_input(const oxp_onnx *opened, size_t index);
OXP_API const oxp_port *oxp_onnx_output(const oxp_onnx *opened, size_t index);
OXP_API const char *oxp_onnx_operator(const oxp_onnx *opened, size_t index, uint64_t *nodes);
OXP_API const char *oxp_onnx_constant_type(const oxp_onnx *opened, size_t index, uint64_t *bytes);

OXP_API const char *oxp_onnx_json(const oxp_onnx *opened);
OXP_API void oxp_onnx_free(oxp_onnx *opened);

/* Texts */

/* `bytes` is NULL for no text. It need not end in a NUL, and may hold some. */
typedef struct oxp_text {
    const char *bytes;
    size_t length;
} oxp_text;

/* Of a C string, or of NULL. */
OXP_API oxp_text oxp_text_of(const char *string);

/* What a model takes. */
typedef enum oxp_modality {
    OXP_MODALITY_TEXT = 0,
    OXP_MODALITY_AUDIO = 1,
    OXP_MODALITY_IMAGE = 2
} oxp_modality;

typedef struct oxp_samples_options {
    size_t size;
    /* Columns or keys; NULL for those with a usual name. A `text_column` of "A,B" names a pair. */
    const char *text_column, *pair_column, *label_column;
    /* For audio or images, give one such file, a folder of them or a table of their paths. Each
     * row's text is then a path. */
    oxp_modality modality;
} oxp_samples_options;

/* The rows of a file: a text on each line, CSV, TSV, JSON, JSON Lines or SQuAD's format. */
typedef struct oxp_samples oxp_samples;

OXP_API oxp_status oxp_samples_open(const char *path, oxp_samples **samples, oxp_error *failure);
OXP_API void oxp_samples_options_init(oxp_samples_options *options, size_t size);
OXP_API oxp_status oxp_samples_open_with(const char *path, const oxp_samples_options *options,
                                         oxp_samples **samples, oxp_error *failure);
OXP_API size_t oxp_samples_count(const oxp_samples *samples);
OXP_API oxp_text oxp_samples_text(const oxp_samples *samples, size_t index);
OXP_API oxp_text oxp_samples_pair(const oxp_samples *samples, size_t index);
OXP_API void oxp_samples_free(oxp_samples *samples);

/* Running */

typedef struct oxp_model_options {
    size_t size;
    const char *precision; /* picks a folder's file; NULL for the most exact */
    const char *task;      /* NULL for the one that it was converted for */
    int threads;           /* 0 for all cores */
    oxp_progress_callback progress;
    void *user;
} oxp_model_options;

/* A class, a choice, a token for a mask, an entity, or the answer to a question. A transcript has
 * only its `text`, and NaN for a score. */
typedef struct oxp_finding {
    const char *label; /* NULL for the answer to a question */
    const char *text;  /* cut from the input; NULL for a class */
    double score;
    size_t start, end; /* of `text`, in code points */
} oxp_finding;

typedef struct oxp_run_options {
    size_t size;
    /* The choices for a multiple-choice model, or the labels for an entailment model to score. */
    const char *const *candidates;
    size_t candidate_count;
    const char *hypothesis;  /* with {} for the label; NULL for "This example is {}." */
    bool multi_label;        /* score each label by itself */
    oxp_no_answer no_answer; /* whether a question may get an empty answer */
} oxp_run_options;

typedef struct oxp_model oxp_model;
typedef struct oxp_answer oxp_answer;

OXP_API void oxp_model_options_init(oxp_model_options *options, size_t size);

/* `target` is a converted folder or an .onnx file. */
OXP_API oxp_status oxp_model_open(const char *target, const oxp_model_options *options,
                                  oxp_model **opened, oxp_error *failure);
OXP_API const char *oxp_model_task(const oxp_model *opened);
OXP_API oxp_modality oxp_model_modality(const oxp_model *opened);
OXP_API void oxp_model_free(oxp_model *opened);

/* For question answering, `text` is the question and `pair` the context.
 * The answer may outlive the model. */
OXP_API oxp_status oxp_run(oxp_model *opened, oxp_text text, oxp_text pair, oxp_answer **result,
                           oxp_error *failure);

OXP_API void oxp_run_options_init(oxp_run_options *options, size_t size);
OXP_API oxp_status oxp_run_with(oxp_model *opened, oxp_text text, oxp_text pair,
                                const oxp_run_options *options, oxp_answer **result,
                                oxp_error *failure);

/* For a model of audio or images: runs it on a recording or a picture. */
OXP_API oxp_status oxp_run_file(oxp_model *opened, const char *path, oxp_answer **result,
                                oxp_error *failure);

/* Classes come best first, entities in the text's order, and tokens five for each mask.
 * NULL past the last. */
OXP_API const oxp_finding *oxp_answer_finding(const oxp_answer *result, size_t index);
/* An embedding: one row for the text, or else one for each token, frame or patch. NULL for other
 * tasks. */
OXP_API const float *oxp_answer_vectors(const oxp_answer *result, size_t *rows, size_t *width);
/* Whether the text was longer than the model takes, and its end was left out. */
OXP_API bool oxp_answer_truncated(const oxp_answer *result);
/* One line, with the keys of the matching Transformers pipeline. */
OXP_API const char *oxp_answer_json(const oxp_answer *result);
OXP_API void oxp_answer_free(oxp_answer *result);

/* Running any graph on arrays */

typedef struct oxp_outputs oxp_outputs;

/* `target` is an .onnx file or a converted folder, and `data` an .npz with an array for each input.
 * Unless `output` is NULL, the outputs are saved in that .npz. The options' task is ignored. */
OXP_API oxp_status oxp_run_npz(const char *target, const char *data, const char *output,
                               const oxp_model_options *options, oxp_outputs **result,
                               oxp_error *failure);
OXP_API const oxp_port *oxp_outputs_at(const oxp_outputs *result, size_t index); /* or NULL */
OXP_API const char *oxp_outputs_json(const oxp_outputs *result);                 /* one line */
OXP_API void oxp_outputs_free(oxp_outputs *result);

/* Comparing */

typedef struct oxp_compare_options {
    size_t size;
    const char *data;   /* an .npz, a folder of them, or a file of texts; NULL to make samples */
    const char *shapes; /* of synthetic inputs: "input_ids=2x128,scale=1"; or NULL */
    /* Negative if not demanded. With either tolerance, each element is judged as NumPy's allclose
     * does. With no demand at all, the error may be 1 percent. */
    double rtol, atol;
    double max_error; /* percent */
    int threads;      /* 0 for all cores */
    oxp_progress_callback progress;
    void *user;
    const char *text_column, *pair_column, *label_column; /* see oxp_samples_options */
} oxp_compare_options;

typedef struct oxp_comparison_summary {
    bool agrees;
    bool has_tolerance;
    size_t samples;
    const char *sample_origin;
    bool synthetic;   /* the samples were random numbers */
    const char *task; /* NULL if it is not known */
    double agreement; /* of the answers, in percent; NaN without a task */
    bool agreement_is_cosine;
} oxp_comparison_summary;

/* Of one output, over the real positions of all samples. */
typedef struct oxp_difference {
    const char *name, *reference_name;
    bool agrees;
    double error;   /* the relative L2 distance, in percent */
    double largest; /* the largest absolute difference; NaN if the shapes differ */
    uint64_t elements, out_of_tolerance;
} oxp_difference;

typedef struct oxp_comparison oxp_comparison;

OXP_API void oxp_compare_options_init(oxp_compare_options *options, size_t size);

/* `reference` is another .onnx file, or an .npz of expected outputs. Disagreement is an
 * OXP_ERROR_VERIFICATION. Unless `result` is NULL, it is set after that and after OXP_OK, and to
 * NULL otherwise. */
OXP_API oxp_status oxp_compare(const char *path, const char *reference,
                               const oxp_compare_options *options, oxp_comparison **result,
                               oxp_error *failure);
OXP_API const oxp_comparison_summary *oxp_comparison_about(const oxp_comparison *result);
/* NULL past the last. */
OXP_API const oxp_difference *oxp_comparison_output(const oxp_comparison *result, size_t index);
OXP_API const char *oxp_comparison_json(const oxp_comparison *result);
OXP_API void oxp_comparison_free(oxp_comparison *result);

/* Evaluating on labelled data */

/* What a label that is a number means. It matters only if the model's labels are numbers too. */
typedef enum oxp_label_numbers {
    OXP_LABEL_NUMBERS_DEFAULT = 0, /* whichever fits the file; an error if both do, and differ */
    OXP_LABEL_NUMBERS_NAMES = 1,
    OXP_LABEL_NUMBERS_IDS = 2
} oxp_label_numbers;

typedef struct oxp_eval_options {
    size_t size;
    const char *precisions; /* a folder's files beside its most exact, by commas; NULL for all */
    const char *task;       /* NULL for the one that it was converted for */
    const char *text_column, *pair_column, *label_column; /* see oxp_samples_options */
    oxp_label_numbers label_numbers;
    oxp_no_answer no_answer; /* by default also allowed if some question has none */
    int batch_size;          /* 0 to suit the rows' lengths */
    int threads;             /* 0 for all cores */
    oxp_progress_callback progress;
    void *user;
} oxp_eval_options;

typedef struct oxp_evaluation_summary {
    const char *task;
    size_t rows;
    size_t file_count; /* the first file is the reference for the others */
} oxp_evaluation_summary;

typedef struct oxp_evaluated_file {
    const char *path;      /* inside the folder; or the target, if that is a file */
    const char *precision; /* NULL if the target is a file */
    size_t changed;        /* rows whose answer is not the reference's */
} oxp_evaluated_file;

/* In points, of which 100 are perfect; or 0, for an error rate. What is not defined, or does not
 * apply, is NaN. */
typedef struct oxp_score {
    const char *metric; /* "binary_f1" */
    const char *title;  /* "F1 of POSITIVE" */
    double value;
    double difference, low, high; /* from the reference, and its 95% confidence interval */
} oxp_score;

typedef struct oxp_change {
    size_t index;     /* among the rows, from 0 */
    const char *unit; /* "line", "row" or "question" */
    size_t number;    /* of that in the file, from 1 */
    oxp_text text, pair;
    const char *gold, *reference_answer, *answer; /* worded for people */
} oxp_change;

typedef struct oxp_evaluation oxp_evaluation;

OXP_API void oxp_eval_options_init(oxp_eval_options *options, size_t size);

/* `target` is a converted folder or an .onnx file, and `data` a file of samples with labels. A low
 * score is no error. */
OXP_API oxp_status oxp_eval(const char *target, const char *data, const oxp_eval_options *options,
                            oxp_evaluation **result, oxp_error *failure);
OXP_API const oxp_evaluation_summary *oxp_evaluation_about(const oxp_evaluation *result);

/* `which` numbers the files. Each gives NULL past the last. Notes say how to read the figures. */
OXP_API const oxp_evaluated_file *oxp_evaluation_file(const oxp_evaluation *result, size_t which);
OXP_API const oxp_score *oxp_evaluation_score(const oxp_evaluation *result, size_t which,
                                              size_t index);
OXP_API const oxp_change *oxp_evaluation_change(const oxp_evaluation *result, size_t which,
                                                size_t index);
OXP_API const char *oxp_evaluation_note(const oxp_evaluation *result, size_t index);

OXP_API const char *oxp_evaluation_json(oxp_evaluation *result); /* NULL if memory runs out */
OXP_API void oxp_evaluation_free(oxp_evaluation *result);

/* Timing */

typedef struct oxp_bench_options {
    size_t size;
    const char *precisions; /* which files of the folders, by commas; NULL for all */
    const char *data;       /* texts, arrays, recordings or pictures; NULL to make samples */
    const char *shapes;     /* of synthetic inputs: "input_ids=2x128,scale=1"; or NULL */
    const char *text_column, *pair_column, *label_column; /* see oxp_samples_options */
    int batch_size;                                       /* 0 for 1, or for what a file fixes */
    int sequence_length; /* each text is cut or repeated to so many tokens; 0 to leave it */
    int runs;            /* of each file; 0 to go by `seconds` */
    double seconds;      /* for each file, on average */
    int threads;         /* 0 for all cores */
    bool profile;        /* also find the time by operator */
    oxp_progress_callback progress;
    void *user;
} oxp_bench_options;

typedef struct oxp_benchmark_summary {
    size_t file_count;
    size_t runs;       /* of each file */
    size_t batch_size; /* 0 if it varies */
    size_t threads;
    const char *sample_origin;
    const char *synthetic_inputs; /* "x float32 [1, 64]", at their largest; NULL for real ones */
    const char *runtime_version;
} oxp_benchmark_summary;

typedef struct oxp_timed_file {
    const char *path;
    const char *precision; /* NULL if its target is a file */
    uint64_t bytes;        /* with its external data */
    bool takes_text;       /* then its times include tokenizing and decoding */
    double load_milliseconds;
    double median_milliseconds, p95_milliseconds; /* of a batch */
    double samples_per_second;
    /* What loading it and running its largest batch added to the process's resident memory, so
     * other threads' work disturbs it. NaN if the system does not say. */
    double memory_bytes;
    double speed; /* its throughput over the first file's */
} oxp_timed_file;

/* For one batch, on average. */
typedef struct oxp_operator_time {
    const char *name; /* as it runs, after ONNX Runtime's own fusions */
    double calls, milliseconds, percent;
} oxp_operator_time;

typedef struct oxp_benchmark oxp_benchmark;

OXP_API void oxp_bench_options_init(oxp_bench_options *options, size_t size);

/* Each target is a converted folder or an .onnx file. All their files are loaded at once, and take
 * turns on the same samples. */
OXP_API oxp_status oxp_bench(const char *const *targets, size_t count,
                             const oxp_bench_options *options, oxp_benchmark **result,
                             oxp_error *failure);
OXP_API const oxp_benchmark_summary *oxp_benchmark_about(const oxp_benchmark *result);

/* `which` numbers the files. Each gives NULL past the last. The slowest operator comes first. */
OXP_API const oxp_timed_file *oxp_benchmark_file(const oxp_benchmark *result, size_t which);
OXP_API const oxp_operator_time *oxp_benchmark_operator(const oxp_benchmark *result, size_t which,
                                                        size_t index);

OXP_API const char *oxp_benchmark_json(const oxp_benchmark *result);
OXP_API void oxp_benchmark_free(oxp_benchmark *result);

/* Tokenizing */

typedef struct oxp_tokenizer_options {
    size_t size;
    size_t max_length; /* drop tokens from the longer text beyond this many; 0 for no limit */
    oxp_progress_callback progress;
    void *user;
} oxp_tokenizer_options;

typedef struct oxp_token {
    int64_t id, type_id;
    const char *piece; /* as the vocabulary spells it */
    size_t start, end; /* in code points of the text or the pair that it came from */
} oxp_token;

typedef struct oxp_tokenizer oxp_tokenizer;
typedef struct oxp_tokens oxp_tokens;

OXP_API void oxp_tokenizer_options_init(oxp_tokenizer_options *options, size_t size);

/* From a checkpoint's folder, a converted folder or a hub id. */
OXP_API oxp_status oxp_tokenizer_open(const char *checkpoint, const oxp_tokenizer_options *options,
                                      oxp_tokenizer **opened, oxp_error *failure);
OXP_API void oxp_tokenizer_free(oxp_tokenizer *opened);

/* Special tokens included. The tokenizer must outlive the result. */
OXP_API oxp_status oxp_tokenize(const oxp_tokenizer *opened, oxp_text text, oxp_text pair,
                                oxp_tokens **tokens, oxp_error *failure);

OXP_API const oxp_token *oxp_tokens_at(const oxp_tokens *tokens, size_t index); /* or NULL */
/* One line: "ids", "type_ids", "offsets" and "tokens". NULL if memory runs out. */
OXP_API const char *oxp_tokens_json(oxp_tokens *tokens);
OXP_API void oxp_tokens_free(oxp_tokens *tokens);

#ifdef __cplusplus
}
#endif

#endif
