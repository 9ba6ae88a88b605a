/* How much memory this process occupies. */
#pragma once

/* Bytes in RAM, after the allocator has given back what is free. NaN if the system does not say. */
double resident_bytes(void);
