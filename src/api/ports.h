/* For this folder only: a graph's inputs and outputs, as callers see them. */
#pragma once

#include "api/common.h"
#include "ir/graph.h"

typedef ARRAY(oxp_port) port_list;

typedef struct ports {
    port_list inputs, outputs;
} ports;

/* Copied into the handle, whose error records a failure. */
ports ports_of(handle *h, const graph *g);

static inline const oxp_port *port_at(port_list list, size_t index)
{
    return index < list.count ? &list.items[index] : NULL;
}
