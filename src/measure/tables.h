/* Which numbers an integer input may hold. */
#pragma once

#include "ir/graph.h"

/* The rows of the smallest table in which a value's elements are looked up, as they are or after
 * nodes that only move them. 0 if none is found. */
int64_t table_rows_for(const value *indices);
