/* A PEFT adapter: a few trained tensors, and the name of the model that they change. */
#pragma once

#include "checkpoint/weights.h"

typedef struct adapter {
    json settings;        /* adapter_config.json */
    source *base;         /* NULL until it is needed */
    weight_index trained; /* by the model's own names; empty until it is needed */
    json model_config;    /* absent until it is needed */
} adapter;

/* Sets s->adapter, and is true, if the source is one. */
bool adapter_open(source *s);

/* Each is NULL on failure. */
source *adapter_base(source *s);
const weight_index *adapter_weights(source *s);

/* The base's config, amended for the task, labels and vocabulary that were trained. */
json adapter_model_config(source *s);

/* Adds the base's weights to the index, with the adapter merged into them. */
bool adapter_merge(weight_index *index);
