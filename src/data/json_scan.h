/* For this folder only: finding where JSON values start and end without parsing them. json-c takes
 * about a kilobyte for each object, so rows are handed to it one at a time. */
#pragma once

#include "data/records.h"

/* Passes white space and comments, and gives the next byte; 0 at the end. */
char scan_peek(text_cursor *c);

/* Takes the next value, or all that may belong to a damaged one. */
text_span scan_value(text_cursor *c);

/* Steps through an array or object: `for (size_t i = 0; scan_item(...i...); i++)`, with the cursor
 * first on its opening bracket. `key` is the raw name of an object's member. False at the closing
 * bracket, and after an error, which names `path` and the line. */
typedef struct scanned_item {
    text_span key;
    text_cursor value; /* covers just the value */
} scanned_item;
bool scan_item(text_cursor *c, bool is_object, size_t index, scanned_item *item, const char *path,
               error *err);
