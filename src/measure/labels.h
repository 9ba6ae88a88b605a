/* Matching the labels of a user's file to a model's. docs/eval.md has the rules. */
#pragma once

#include "base/map.h"
#include "measure/exam.h"

/* Start from {.exam = e}. Show it every label of the file, settle it, and then ask. */
typedef struct label_matcher {
    exam *exam;
    ARRAY(struct file_label *) seen; /* each spelling once, in the file's order */
    map by_text;
} label_matcher;

/* `text` must outlive the matcher. */
bool labels_see(label_matcher *m, const text_input *row, const char *text);

/* Decides what the file's numbers mean, and refuses the first label that the model lacks. */
bool labels_settle(label_matcher *m);

/* For a text that was seen. */
size_t labels_class(const label_matcher *m, const char *text);

/* "The model's labels are 0 = ...", for a hint. There must be at least one. */
void labels_describe(string_list labels, buffer *out);

/* Refuses a row's label, says `why`, and lists the model's. Always false. */
bool labels_refuse(const exam *e, const text_input *row, const char *text, const char *why);

/* Whether all of the text is a finite decimal number, whatever the locale. */
bool label_number(const char *text, double *number);

bool label_equal_but_for_case(const char *a, const char *b);
