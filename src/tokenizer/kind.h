/* Each stage of the pipeline has a table of kinds, whose rows start with the name that
 * tokenizer.json gives as "type". */
#pragma once

#include "base/checked.h"
#include "json/json.h"

/* The row called `name`. If there is none, NULL and an ERROR_UNSUPPORTED about `stage`. */
#define kind_named(table, stage, name) \
    kind_find(table, COUNT_OF(table), sizeof((table)[0]), stage, name)
#define kind_of(table, stage) \
    kind_named(table, stage, json_as_string(json_need(stage, "type"), NULL))

const void *kind_find(const void *rows, size_t count, size_t row_size, json stage,
                      const char *name);
