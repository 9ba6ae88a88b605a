/* PyTorch's tensors share memory and are written in place; ONNX's values never change.
 *
 * A view remembers the call that made it. A write through it makes a new value for the tensor that
 * owns the memory, and every other view of that is made again when it is next read. To find which
 * elements a view covers, the same calls are run on a tensor of the owner's positions. */
#pragma once

#include "aten/call.h"

/* Links the call's result to the argument whose memory it shares, if it shares any. */
void alias_link(const call *c, size_t result, slot *s);

/* Brings a view up to date with the writes to its memory. */
void alias_refresh(translation *t, slot *s);

/* Gives `s`, and all that shares its memory, the new elements. */
void alias_write(translation *t, slot *s, value *real, value *imaginary);
