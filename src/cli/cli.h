/* The command line. It sees only the public header. */
#pragma once

#include <stdio.h>

#include "onnxpress.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_REJECTED = 3 };

/* A table of these ends with one that has no name. */
typedef struct option {
    const char *name;
    char letter;
    const char *values; /* a word for each value that it takes: "A B"; NULL for a switch */
    const char *help;
} option;

enum { MOST_VALUES = 2, MOST_SHARED = 6 };

typedef struct given_option {
    const option *option;
    const char *values[MOST_VALUES];
    char *list; /* the first values of this and all earlier uses, parted by commas */
} given_option;

typedef struct arguments {
    const struct command *command;
    const char **words; /* what is not an option */
    size_t word_count;
    given_option *options;
    size_t option_count;
} arguments;

typedef struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const option *options;                     /* may be NULL */
    const option *shared_options[MOST_SHARED]; /* tables that other commands have too */
    size_t most_words; /* one is needed, unless `operands` begins with "[" */
    int (*run)(const arguments *args);
} command;

extern const command command_convert, command_quantize, command_optimize, command_check,
    command_inspect, command_run, command_tokenize;
extern const command command_compare, command_eval, command_bench, command_text_io;
extern const command command_manual, command_completion;
extern const command *const commands[]; /* ends with NULL */
extern const option common_options[];

/* arguments.c. Those that return false have said why. */
/* A command's options, with the common ones last. NULL past those. */
const option *option_at(const command *c, size_t index);
bool arguments_parse(arguments *args, const command *c, int count, char **words);
void arguments_free(arguments *args);
bool has_option(const arguments *args, const char *name);
size_t option_uses(const arguments *args, const char *name);
const char *option_text(const arguments *args, const char *name); /* the last; or NULL */
/* The values of every use of an option, parted by commas; NULL if it has none. Lives as long as
 * `args`. */
const char *option_list(const arguments *args, const char *name);
/* These leave `number` alone if the option is not given. */
bool option_int(const arguments *args, const char *name, int lowest, int highest, int *number);
bool option_percent(const arguments *args, const char *name, double highest, double *number);
/* 1 for the first word, 2 for the second. */
bool option_either(const arguments *args, const char *name, const char *first, const char *second,
                   int *number);
bool option_threads(const arguments *args, int *threads);

/* verification.c. Reading also takes --output, --external-data and --threads. */
extern const option calibration_options[], verification_options[];
bool verification_read_options(const arguments *args, oxp_convert_options *o);
void print_whereabouts(const oxp_report *report, const char *reference);

/* export.c: what `convert` and `inspect` share, and of that, what `quantize` does. */
extern const option export_options[], precision_options[], text_io_options[];
bool precision_read_options(const arguments *args, oxp_convert_options *o);
bool text_io_read_options(const arguments *args, oxp_convert_options *o);
bool export_read_options(const arguments *args, oxp_convert_options *o);
typedef oxp_status export_call(const char *checkpoint, const oxp_convert_options *options,
                               oxp_report **report, oxp_error *failure);
int export_run(const arguments *args, oxp_convert_options *o, export_call *call,
               void (*print)(const oxp_report *report));

/* check.c: opens the file that the first word names, and prints its JSON or calls `print`. */
int examine_file(const arguments *args, bool check, void (*print)(const oxp_onnx *, const char *));

/* table.c */
typedef struct cell {
    char text[48];
} cell;

cell size_cell(uint64_t bytes);
void print_model(const oxp_report *report);
void print_files(const oxp_report *report);

/* help.c */
void print_overview(FILE *out);
void print_help(const command *c);

/* terminal.c. Whatever a file, a server or the user wrote is printed by print_text or print_padded,
 * which spell out control characters. The library's errors, progress and JSON are safe already. */
void print_text(const char *text);
void print_padded(const char *text, int width);
int widened(int width, const char *text);     /* a column's width, once it holds `text` too */
void print_flag(const char *word, bool good); /* at the end of a row, in green or red */
int report_error(const oxp_error *failure);   /* gives the exit status */
bool usage_error(const command *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warn(const arguments *args, const char *message);
const char *colour(FILE *out, const char *code); /* "" unless `out` should have colour */

/* progress.c: bars and logs on standard error. */
typedef struct display {
    const arguments *args;
    bool bars;
    bool bar_shown;
    double step_began, last_drawn;
    uint64_t step_began_at;
    char subject[256];
} display;

/* Until display_finish, the first Ctrl-C cancels the work, so that it can clean up. */
display display_start(const arguments *args);
bool display_progress(void *user, const oxp_progress *progress);
/* Clears the bar. After a signal, ends the process by it. */
void display_finish(display *d);

/* texts.c: calls `use` for each input, from the words after the first, --pair, --question with
 * --context, --data, or else standard input. Gives the exit status. */
typedef oxp_status text_user(void *context, oxp_text text, oxp_text pair, oxp_error *failure);
/* --text-column, whose option_list is the library's `text_column`, and --label-column. */
extern const option column_options[];
bool texts_check(const arguments *args);
int texts_for_each(const arguments *args, text_user *use, void *context);

/* files.c: the same for recordings or pictures, from files and folders after the first word,
 * --data, or else paths on standard input. `several` is false for a lone file that was named
 * itself. */
typedef oxp_status file_user(void *context, const char *path, bool several, oxp_error *failure);
int files_for_each(const arguments *args, oxp_modality modality, file_user *use, void *context);
