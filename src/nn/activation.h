/* Activation functions, by the names that Transformers gives them. */
#pragma once

#include "build/builder.h"
#include "json/json.h"

typedef value *activation(builder *b, value *x);

activation nn_gelu, nn_gelu_tanh, nn_mish, nn_relu, nn_silu, nn_tanh;

/* The one that a config names, or `fallback` if it names none. Never NULL: a name that is not
 * implemented is an error in the config's document. */
activation *nn_activation_named(json name, activation *fallback);
