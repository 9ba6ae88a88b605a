/* Translating one node. */
#pragma once

#include "aten/call.h"

/* Translates it and binds its outputs' names. */
void call_run(frame *f, json exported_node);

/* One result of a view, made from `self` in place of its first argument. */
value *call_repeat(const call *original, value *self, size_t result);

/* control.c: false if the call is not to an operator that takes graphs. */
bool control_translate(call *c);
