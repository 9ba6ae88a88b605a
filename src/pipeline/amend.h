/* Side files that other libraries would misread, or refuse, if they were only copied.
 * docs/loading.md lists the changes. */
#pragma once

#include "pipeline/conversion.h"

/* An object with the new content of each such file under its name. Call it once the tokenizer's
 * files are gathered. */
json amend_side_files(conversion *c);

/* For a file of the user's that stays in the folder in place of the amended one.
 * Warns if a library would then give other answers without failing. */
void amend_warn_of_kept(conversion *c, const char *name);
