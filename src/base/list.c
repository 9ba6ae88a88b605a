#include "base/list.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"

bool list_parse(arena *memory, const char *text, string_list *items, error *err)
{
    for (const char *rest = text; rest;) {
        rest += strspn(rest, " ");
        size_t length = strcspn(rest, ",");
        const char *next = rest[length] ? rest + length + 1 : NULL;
        while (length > 0 && rest[length - 1] == ' ')
            length--;
        if (length == 0)
            return fail(err, ERROR_USAGE, "the list \"%s\" has an empty item", text);
        const char *item = arena_strndup(memory, rest, length);
        if (!item || !array_push(memory, items, item))
            return fail_memory(err);
        rest = next;
    }
    return true;
}

bool list_has(string_list items, const char *item)
{
    for (size_t i = 0; i < items.count; i++) {
        if (text_equal(items.items[i], item))
            return true;
    }
    return false;
}

bool list_matches(string_list globs, const char *name)
{
    if (globs.count == 0)
        return false;
    char dotted[512];
    snprintf(dotted, sizeof dotted, "%s", name);
    for (char *slash = strchr(dotted, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    for (size_t i = 0; i < globs.count; i++) {
        if (fnmatch(globs.items[i], name, 0) == 0 || fnmatch(globs.items[i], dotted, 0) == 0)
            return true;
    }
    return false;
}

bool list_require(string_list items, const char *item, const char *kind, error *err)
{
    if (list_has(items, item))
        return true;
    buffer known = {0};
    for (size_t i = 0; i < items.count; i++)
        buffer_list_item(&known, items.items[i]);
    error_set(err, ERROR_USAGE, "the model has no %s \"%s\"\nChoose from %s.", kind, item,
              buffer_text(&known));
    buffer_free(&known);
    return false;
}
