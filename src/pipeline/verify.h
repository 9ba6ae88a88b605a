/* Running each written file, and judging it against fp32. */
#pragma once

#include "pipeline/conversion.h"

bool verify_find_runtime(conversion *c);
bool verify_choose_texts(conversion *c);

/* Gives every file its verdict. A rejection is no failure of this step. */
bool verify_files(conversion *c);

/* For a user's file that cannot be run or compared: drops the samples, and tells the user why. */
void verify_give_up(conversion *c, const char *reason);
