/* For this folder only: DeBERTa's relative positions. */
#pragma once

#include "models/transformer.h"

typedef struct deberta_positions {
    bool enabled;
    bool to_position, from_position; /* the terms c2p and p2c; they count even if not enabled */
    bool normed, shared_projections;
    int64_t farthest;    /* the distance that the last bucket begins at */
    int64_t buckets;     /* 0 if distances are not bucketed */
    int64_t span, reach; /* the table has 2 * span rows, and its end rows serve past `reach` */

    value *table; /* set by deberta_positions_start */
} deberta_positions;

deberta_positions deberta_positions_read(json config, const transformer *t);

/* Prepares what all layers share, in `t->attention`. */
void deberta_positions_start(builder *b, const encoder *e, deberta_positions *p, transformer *t);

/* Sets one layer's tables in `t->attention`. They are constants, computed at conversion. */
void deberta_positions_project(builder *b, scope layer, const deberta_positions *p, transformer *t);
