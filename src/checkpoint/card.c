/* Only plain keys at the top level are read, which is how the hub writes these four. */
#include "checkpoint/card.h"

#include "base/text.h"
#include "os/encoding.h"
#include "os/file.h"

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* After the colon: a word, perhaps in quotes or brackets, or the first item on the next line. */
static const char *value_at(arena *memory, const char *at)
{
    at += strspn(at, " \t");
    if (strchr("\r\n#", *at)) {
        at = next_line(at);
        at += strspn(at, " \t");
        if (*at != '-' || text_starts_with(at, "---"))
            return NULL;
        at++;
    }
    at += strspn(at, " \t[\"'");
    size_t length = strcspn(at, " \t\r\n,]\"'");
    return length > 0 ? arena_strndup(memory, at, length) : NULL;
}

static const char *find_key(arena *memory, const char *header, const char *key)
{
    for (const char *line = header; *line && !text_starts_with(line, "---");
         line = next_line(line)) {
        if (text_starts_with(line, key) && line[strlen(key)] == ':')
            return value_at(memory, line + strlen(key) + 1);
    }
    return NULL;
}

card_facts card_read(source *s)
{
    if (failed(s->err))
        return (card_facts){0};
    const char *path = source_find(s, "README.md");
    if (s->err->kind != ERROR_CANCELLED)
        error_clear(s->err);
    arena scratch = {0};
    error ignored = {0};
    size_t size = 0;
    const char *text = path ? file_load(&scratch, path, &size, &ignored) : NULL;
    text = text ? encoding_guess_to_utf8(&scratch, path, text, &size, &ignored) : NULL;
    text = text ? text + strspn(text, " \r\n") : "";
    const char *header = text_starts_with(text, "---") ? next_line(text) : "";
    card_facts facts = {find_key(s->memory, header, "license")};
    facts.license_name = find_key(s->memory, header, "license_name");
    facts.license_link = find_key(s->memory, header, "license_link");
    facts.base_model = find_key(s->memory, header, "base_model");
    arena_free(&scratch);
    return facts;
}
