/* Converting a program that torch.export saved. */
#pragma once

#include "pipeline/calibrate.h"

/* Sets the plain graph, and the folder. */
bool program_prepare(conversion *c);

sample_opener program_open_samples;
