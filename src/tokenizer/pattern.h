/* The "pattern" of a stage: a string or a regular expression. */
#pragma once

#include "tokenizer/unicode.h"
#include "json/json.h"

/* Freed with its arena. Any number of threads may use it. */
typedef struct pattern pattern;

/* From {"String": ...} or {"Regex": ...}. */
const pattern *pattern_read(arena *memory, json either, error *err);

/* From a JSON string. */
const pattern *pattern_read_literal(arena *memory, json text, error *err);

typedef struct segment {
    size_t start, end;
    bool matches; /* only a match can be empty */
} segment;

typedef ARRAY(segment) segment_list;

/* The work that all the regular expressions of a stage may do on a text of that many letters. */
size_t pattern_work_allowed(size_t length);

/* Covers the text with the matches and what lies between them. It uses up `*work`, and fails if
 * that runs out. */
bool pattern_cut(const pattern *p, arena *scratch, letters text, size_t *work,
                 segment_list *segments, error *err);
