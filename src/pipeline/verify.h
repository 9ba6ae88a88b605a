/* Running each written file, and judging it against fp32. */
#pragma once

#include "pipeline/conversion.h"

bool verify_find_runtime(conversion *c);
bool verify_choose_texts(conversion *c);

/* Gives every file its verdict. A rejection is no failure of this step. */
bool verify_files(conversion *c);
