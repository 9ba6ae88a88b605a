/* Which stretches of text are spelled the same, whatever their letter case. */
#pragma once

#include "textio/tokens.h"

/* int64 [n, 3]: a fingerprint of each stretch of `bytes`, in time that does not depend on its
 * length. `from` and `to` are int64 [n], and fall between characters. */
value *build_spellings(builder *b, value *bytes, value *from, value *to);
