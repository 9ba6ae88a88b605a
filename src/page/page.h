/* report.html: a conversion's report as one page, which needs and loads nothing else. */
#pragma once

#include "json/json.h"

#define PAGE_NAME "report.html"

/* The page is made from the report alone. What that lacks, or holds in a wrong type, is left out.
 */
bool page_save(json report, const char *path, error *err);

/* Whether a file is a page as page_save wrote it, unchanged. */
bool page_is_ours(const char *path);
