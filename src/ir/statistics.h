/* What a value held when the plain graph was run on samples. Clones share these, and a pass hands
 * them on to the value that takes over. */
#pragma once

typedef struct value_statistics {
    float peak; /* the largest magnitude, padding included; infinite if one was not finite */
} value_statistics;
