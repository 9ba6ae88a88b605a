/* Prepares pictures for tests/test_images.py. Each line of standard input is a JSON object with a
 * preprocessor, a model_type, channels, and a path or a seed. Each answer is a line with the shape,
 * followed by the floats; or a line with the error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "media/image.h"

static bool answer(arena *memory, const char *line, error *err)
{
    json request = json_parse(memory, "request", line, strlen(line), err);
    const char *model_type = json_as_string(json_get(request, "model_type"), NULL);
    size_t channels = (size_t)json_as_int(json_get(request, "channels"), 3);
    const char *path = json_as_string(json_get(request, "path"), NULL);
    uint64_t seed = (uint64_t)json_as_int(json_get(request, "seed"), 0);
    const image_format *format =
        image_format_read(memory, json_get(request, "preprocessor"), model_type, channels, err);
    pixels p;
    if (!format || !(path ? image_load(memory, path, format, &p, err)
                          : image_synthesize(memory, format, seed, &p, err)))
        return false;
    printf("%zu %zu %zu\n", p.channels, p.height, p.width);
    fwrite(p.items, sizeof(float), p.channels * p.height * p.width, stdout);
    return true;
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        arena memory = {0};
        error err = {0};
        if (!answer(&memory, line, &err))
            printf("error: %s (%s)\n", err.message, err.hint);
        fflush(stdout);
        arena_free(&memory);
    }
    free(line);
    return 0;
}
