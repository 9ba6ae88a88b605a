/* Elapsed time. */
#pragma once

/* Seconds from an arbitrary start; never runs backwards. */
double clock_seconds(void);

/* Sleeps for less than a second. A signal may end it early. */
void clock_nap(int milliseconds);
