/* The ways in which people write a model's name. */
#include "hub/hub.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "hub/settings.h"
#include "os/path.h"

enum { LONGEST_PART = 96, LONGEST_REVISION = 200 };

/* The hub's own rule. Without "--", no two repositories share a folder in the cache. */
static bool is_name_part(const char *part, size_t length)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";
    return length > 0 && length <= LONGEST_PART && strspn(part, allowed) == length &&
           !strchr("-.", part[0]) && !strchr("-.", part[length - 1]);
}

static bool is_repository(const char *text)
{
    if (strstr(text, "--") || strstr(text, ".."))
        return false;
    size_t first = strcspn(text, "/");
    const char *second = text[first] ? text + first + 1 : NULL;
    return is_name_part(text, first) && (!second || is_name_part(second, strlen(second)));
}

/* A revision also names a file under refs/. */
static bool is_revision(const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at <= ' ' || *at == 0x7F)
            return false;
    }
    return strlen(text) <= LONGEST_REVISION && path_stays_inside(text);
}

static void decode_percents(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]) &&
            !text_starts_with(in, "%00")) {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}

/* Ends `text` at `at`, if that is not its end already, and returns what followed. */
static char *cut(char *text, size_t at)
{
    if (!text[at])
        return text + at;
    text[at] = '\0';
    return text + at + 1;
}

static char *after(char *text, const char *start)
{
    return text_starts_with(text, start) ? text + strlen(start) : NULL;
}

/* What follows the host in an address on the hub or at HF_ENDPOINT; NULL for other text. */
static char *address_path(char *text, const char *endpoint)
{
    char *rest = after(text, endpoint);
    if (rest && *rest == '/')
        return rest + 1;
    rest = after(text, "https://");
    rest = rest ? rest : after(text, "http://");
    rest = rest ? rest : text;
    for (const char *const *host = TEXTS("huggingface.co/", "www.huggingface.co/", "hf.co/"); *host;
         host++) {
        if (text_starts_with(rest, *host))
            return rest + strlen(*host);
    }
    return NULL;
}

/* The length of the first `count` parts of a path. */
static size_t parts_length(const char *path, int count)
{
    size_t length = strcspn(path, "/");
    for (; count > 1 && path[length]; count--)
        length += 1 + strcspn(path + length + 1, "/");
    return length;
}

static bool starts_with_view(const char *path)
{
    for (const char *const *view = TEXTS("tree/", "blob/", "resolve/", "raw/", "commit/"); *view;
         view++) {
        if (text_starts_with(path, *view))
            return true;
    }
    return false;
}

/* Reads "org/name", perhaps followed by "/tree/revision" or "/blob/revision/file". */
static bool read_address(const char *text, char *path, hub_name *name, error *err)
{
    cut(path, strcspn(path, "?#"));
    while (text_ends_with(path, "/"))
        cut(path, strlen(path) - 1);
    if (text_starts_with(path, "datasets/") || text_starts_with(path, "spaces/"))
        return fail(err, ERROR_NOT_FOUND, "%s is a data set or a Space, not a model", text);

    const char *slash = strchr(path, '/');
    char *view = cut(path, parts_length(path, slash && starts_with_view(slash + 1) ? 1 : 2));
    if (text_ends_with(path, ".git"))
        cut(path, strlen(path) - strlen(".git"));
    name->repository = path;
    if (!starts_with_view(view))
        return true;

    char *revision = cut(view, parts_length(view, 1));
    const char *inside =
        cut(revision, parts_length(revision, text_starts_with(revision, "refs/") ? 3 : 1));
    decode_percents(revision);
    name->revision = revision;
    /* Taking the top of the repository instead would quietly give another model. */
    if (text_equal(view, "tree") ? *inside != '\0' : strchr(inside, '/') != NULL)
        return fail(err, ERROR_NOT_FOUND,
                    "%s points into a folder of a repository\n"
                    "Give the repository's own address, or download that folder and give its path.",
                    text);
    return true;
}

static void read_id(char *id, hub_name *name)
{
    name->repository = id;
    char *mark = strchr(id, '@');
    if (mark)
        name->revision = cut(mark, 0);
}

/* For messages. Addresses that were made for git or for a download often hold a token. */
static const char *without_secrets(arena *memory, const char *text)
{
    const char *scheme_end = strstr(text, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : text;
    bool is_address = scheme_end ? !text_starts_with(text, "hf://") : strchr(text, ':') != NULL;
    const char *mark = is_address ? strrchr(start, '@') : NULL;
    const char *rest = mark ? mark : start;
    return arena_printf(memory, "%.*s%s%.*s", (int)(start - text), text, mark ? "***" : "",
                        (int)strcspn(rest, "?"), rest);
}

bool hub_parse_name(arena *memory, const char *given, hub_name *name, error *err)
{
    char *copy = arena_strdup(memory, given);
    const char *text = without_secrets(memory, given);
    const char *endpoint = settings_endpoint(memory);
    if (!copy || !text || !endpoint)
        return fail_memory(err);

    hub_name found = {.revision = "main"};
    char *path = address_path(copy, endpoint);
    char *id = after(copy, "hf://");
    if (!path && !id && strstr(text, "://"))
        return fail(err, ERROR_NOT_FOUND,
                    "%s is not a model's address on the Hugging Face Hub\n"
                    "To use a mirror, set HF_ENDPOINT to its address. A token belongs in HF_TOKEN.",
                    text);
    if (!path)
        read_id(id ? id : copy, &found);
    else if (!read_address(text, path, &found, err))
        return false;

    if (!is_repository(found.repository))
        return fail(err, ERROR_NOT_FOUND,
                    "%s is neither a folder nor the name of a model on the hub\n"
                    "Check the path. A name on the hub looks like org/name or org/name@revision.",
                    text);
    if (!is_revision(found.revision))
        return fail(err, ERROR_NOT_FOUND,
                    "%s does not name a valid revision\n"
                    "A revision is a branch, a tag or a commit, as in org/name@main.",
                    text);
    *name = found;
    return true;
}
