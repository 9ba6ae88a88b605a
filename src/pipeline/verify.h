/* Running each written file, and judging it against fp32. */
#pragma once

#include "pipeline/conversion.h"

bool verify_find_runtime(conversion *c);

/* How near a tie the agreement that is demanded forgives; see a task's `agreement`. `users_samples`
 * is NULL for built-in ones. */
float verify_slack(const conversion *c, const graph_file *f, const char *users_samples);

/* Half a sample's share of the agreement, in percent. A file that meets 99% exactly changes one of
 * 64 answers about half of the time, so where samples only guide, the nearest count will do. */
double verify_leeway(const workload *w);

/* Runs the user's own file as the reference, and gives whether it loads. That it cannot be run is
 * no failure, unless the samples are the user's too. */
bool verify_original(conversion *c);

/* Gives a file its verdict, after the reference. A rejection is no error. */
void verify_file(conversion *c, graph_file *f);

/* For a user's file that cannot be run or compared: drops the samples, and tells the user why. */
void verify_give_up(conversion *c, const char *reason);
