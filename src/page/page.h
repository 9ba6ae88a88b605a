/* report.html: a conversion's report as one page, which needs and loads nothing else; and the same
 * in short as a model card. */
#pragma once

#include "json/json.h"

#define PAGE_NAME "report.html"
#define CARD_NAME "README.md"

/* The page is made from the report alone. What that lacks, or holds in a wrong type, is left out.
 */
bool page_save(json report, const char *path, error *err);

bool card_save(json report, const char *path, error *err);

/* Whether a file is as one of those wrote it, unchanged. */
bool page_is_ours(const char *path);
