/* What a checkpoint's model card, README.md, says in its YAML header. */
#pragma once

#include "checkpoint/source.h"

/* Each is NULL if it is not stated. Of a list, the first item is taken. */
typedef struct card_facts {
    const char *license, *license_name, *license_link, *base_model;
} card_facts;

/* A card that is missing or cannot be read states nothing, and is no error. */
card_facts card_read(source *s);
