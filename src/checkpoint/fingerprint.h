/* Telling whether a checkpoint is the one that an earlier conversion saw. */
#pragma once

#include "checkpoint/weights.h"

/* A hex digest of `settings`, the side files found so far, and the weights, with an adapter's
 * settings and base.
 *
 * Hashing every weight would take as long as converting, so it takes both ends of each tensor,
 * which any training changes, and a folder's sizes and modification times or the hub's commit.
 * A checkpoint that was merely copied or touched may therefore count as changed. */
const char *checkpoint_fingerprint(const weight_index *index, const char *settings);
