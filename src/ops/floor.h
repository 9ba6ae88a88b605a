/* Recognises values that an activation function keeps from going far below zero. */
#pragma once

#include "ir/graph.h"

/* True, with a number that no element is below, for the result of a ReLU or of a GELU. */
bool value_floor(const value *v, float *lowest);

/* What `v` is the GELU of, in the form with erf; else NULL. */
value *exact_gelu_input(const value *v);
