/* Reading config.json. Problems go to the document's error, as with any JSON. */
#pragma once

#include "checkpoint/source.h"

/* The checkpoint's config.json, which must be there. */
json config_load(source *s);

/* The settings of its audio or image preprocessor; absent if it has none. */
json preprocessor_load(source *s);

/* A count from 1 to 2^31 - 1. Gives 1 after a problem, so that it is safe to divide by. */
int64_t config_size(json config, const char *key, int64_t fallback);

/* The same for a number of layers, which has a limit of its own. */
enum { MOST_LAYERS = 1024 };
int64_t config_layers(json config, const char *key, int64_t fallback);

/* As config_size, for a key that is switched off by being absent, zero or negative, which all give
 * 0. */
int64_t config_size_or_none(json config, const char *key);

/* Which of `choices` a key holds; the first if it is absent. Any other is refused by name. */
size_t config_choice(json config, const char *key, const char *const *choices);

/* A small number above zero, such as a norm's epsilon. */
float config_epsilon(json config, const char *key, double fallback);

/* Refuses a switch by name unless it is absent or has the value that is implemented. */
void config_require_bool(json config, const char *key, bool implemented);
void config_require_string(json config, const char *key, const char *implemented);
void config_require_empty(json config, const char *key);

/* From id2label; else num_labels or its older spelling, which go stale; else 2. */
int64_t config_label_count(json config);

/* The name of a class; "LABEL_3" if the config gives none. NULL when memory runs out. */
const char *config_label(arena *memory, json config, size_t index);
