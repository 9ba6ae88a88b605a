#include "os/resident.h"

#include <math.h>

#ifdef __APPLE__

#include <mach/mach.h>
#include <malloc/malloc.h>

double resident_bytes(void)
{
    malloc_zone_pressure_relief(NULL, 0);
    mach_task_basic_info_data_t facts;
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    kern_return_t result =
        task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&facts, &count);
    return result == KERN_SUCCESS ? (double)facts.resident_size : NAN;
}

#else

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

#endif
