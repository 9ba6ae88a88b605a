/* Memory for scratch that is used over and over, and may be large. */
#pragma once

#include <stddef.h>

/* At least `*size` bytes, aligned to a cache line; `*size` becomes what was given. NULL if there
 * is no memory. */
void *pages_alloc(size_t *size);

/* `size` is what pages_alloc gave. `bytes` may be NULL. */
void pages_free(void *bytes, size_t size);

/* Lets the system take back the whole pages within any block. Each of them then holds either what
 * it held or zeros. */
void pages_discard(void *bytes, size_t size);
