/* Stands in for libFuzzer with any compiler: runs a target on files, and prints a line for each. */
#include <stdio.h>

#include "harness.h"
#include "os/file.h"

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        arena memory = {0};
        error err = {0};
        size_t size = 0;
        const char *bytes = file_load(&memory, arguments[i], &size, &err);
        if (bytes)
            err = fuzz_run((const uint8_t *)bytes, size);
        arena_free(&memory);
        puts(failed(&err) ? err.message : "accepted");
        if (!bytes || fflush(stdout) != 0)
            return 1;
    }
    return 0;
}
