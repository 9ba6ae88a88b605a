/* A copy of the arena in which each allocation can fail by itself. */
#define OXP_SEPARATE_ALLOCATIONS
#include "base/arena.c" /* NOLINT(bugprone-suspicious-include) */
