/* The parts of the page. Each writes nothing if the report has nothing for it. */
#pragma once

#include "page/fields.h"
#include "page/html.h"

typedef struct shown_file {
    json entry, verification;
    const char *precision; /* never NULL, and not escaped */
    const char *name;      /* escaped: the precision, marked if the file was rejected */
    bool verified, rejected;
    bool is_reference; /* the fp32 file that the others are compared with */
    double bytes, error, milliseconds;
} shown_file;

typedef struct shown_report {
    json report;
    const shown_file *files; /* fp32 first, then the largest */
    size_t count;
    bool has_cosines; /* agreement is a mean cosine, not a share of answers */
} shown_report;

shown_report page_read_report(html *h, json report);

/* Adds the line by which page_is_ours knows the file. Frees `h`. */
bool page_seal_and_save(html *h, const char *path, error *err);

void section_files(html *h, const shown_report *r);
void section_evidence(html *h, const shown_report *r);
void section_plots(html *h, const shown_report *r);
void section_layers(html *h, const shown_report *r);
void section_raised(html *h, const shown_report *r);
void section_kept(html *h, const shown_report *r);
void section_answers(html *h, const shown_report *r);

/* The style sheet, a rule or two in each string. Ends with NULL. */
extern const char *const page_style[];
