/* A tokenizer's files and a text, parted by NULs. The first letter of a part says what it is. */
#include "base/checked.h"
#include "tokenizing.h"

static const struct {
    char initial;
    const char *name;
} files[] = {
    {'t', "tokenizer.json"},
    {'c', "tokenizer_config.json"},
    {'s', "special_tokens_map.json"},
    {'a', "added_tokens.json"},
    {'v', "vocab.txt"},
    {'j', "vocab.json"},
    {'m', "merges.txt"},
};

/* The first with that letter, without it; NULL if there is none. */
static const char *find_part(const char *parts, size_t size, char initial)
{
    for (const char *part = parts; part < parts + size; part += strlen(part) + 1) {
        if (*part == initial)
            return part + 1;
    }
    return NULL;
}

void fuzz_read(fuzz *f)
{
    const char *parts = arena_strndup(&f->memory, (const char *)f->data, f->size);
    if (!parts)
        return;
    const char *paths[COUNT_OF(files)] = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *part = find_part(parts, f->size, files[i].initial);
        paths[i] = part ? fuzz_write(f, files[i].name, part, strlen(part)) : NULL;
    }
    const char *text = find_part(parts, f->size, 'x');
    use_tokenizer(f, text ? text : "the film");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (paths[i])
            path_remove(paths[i]);
    }
}
