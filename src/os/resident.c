#include "os/resident.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

double resident_bytes(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    FILE *status = fopen("/proc/self/statm", "re");
    if (!status)
        return NAN;
    char line[128];
    char *rest = fgets(line, sizeof line, status);
    fclose(status);
    if (!rest || strtoull(line, &rest, 10) == 0) /* The second number counts resident pages. */
        return NAN;
    return (double)strtoull(rest, NULL, 10) * (double)sysconf(_SC_PAGESIZE);
}
