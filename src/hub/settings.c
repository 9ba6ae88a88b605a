#include "hub/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"
#include "os/encoding.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

/* The first of these variables that is set and not empty, or NULL. */
static const char *first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}
#define variable(...) first_set(TEXTS(__VA_ARGS__))

/* `name` if that switch is on, else NULL. */
static const char *switched_on(const char *name)
{
    const char *value = variable(name);
    for (const char *const *yes = TEXTS("1", "on", "yes", "true"); value && *yes; yes++) {
        if (strcasecmp(value, *yes) == 0)
            return name;
    }
    return NULL;
}

static double seconds(const char *name)
{
    enum { USUAL_TIMEOUT = 10 };
    const char *text = variable(name);
    double value = text ? strtod(text, NULL) : 0;
    return value > 0 ? value : USUAL_TIMEOUT;
}

static void append_home(arena *memory, buffer *path)
{
    const char *home = variable("HOME");
    if (!home)
        home = process_home(memory);
    buffer_printf(path, "%s", home ? home : "~");
}

/* Appends the value of the $NAME or ${NAME} at `text` and returns its length; 0 if it has none. */
static size_t append_variable(buffer *path, const char *text)
{
    size_t braces = text[1] == '{';
    const char *start = text + 1 + braces;
    char name[128] = "";
    size_t length = 0;
    for (; length + 1 < sizeof name &&
           (isalnum((unsigned char)start[length]) || start[length] == '_');
         length++)
        name[length] = start[length];
    const char *value = !braces || start[length] == '}' ? getenv(name) : NULL;
    if (!value)
        return 0;
    buffer_printf(path, "%s", value);
    return 1 + length + 2 * braces;
}

/* Python expands "~" and variables, which .env files and Dockerfiles leave as they are. Doing
 * otherwise would give the two clients different caches. */
static const char *expand(arena *memory, const char *text)
{
    buffer path = {0};
    if (text_equal(text, "~") || text_starts_with(text, "~/")) {
        append_home(memory, &path);
        text++;
    }
    while (*text) {
        size_t used = *text == '$' ? append_variable(&path, text) : 0;
        if (used == 0)
            buffer_append(&path, text, ++used);
        text += used;
    }
    const char *result = path.failed ? NULL : arena_strdup(memory, buffer_text(&path));
    buffer_free(&path);
    return result;
}

/* The path `chosen` if there is one, else `name` in `folder`. */
static const char *place(arena *memory, const char *chosen, const char *folder, const char *name)
{
    if (chosen)
        return expand(memory, chosen);
    return folder ? path_join(memory, folder, name) : NULL;
}

/* A token file that cannot be read counts as none: public models need no token. */
static const char *load_token_file(arena *memory, const char *path)
{
    error ignored = {0};
    size_t size = 0;
    const char *bytes = file_load(memory, path, &size, &ignored);
    const char *text = bytes ? encoding_to_utf8(memory, path, bytes, &size, &ignored) : NULL;
    return text ? arena_strndup(memory, text, size) : NULL;
}

/* Leaves `*token` as it is if `text` is missing or blank. */
static bool take_token(arena *memory, const char *text, const char *origin, const char **token,
                       error *err)
{
    static const char blanks[] = " \t\r\n";
    if (!text || !text[strspn(text, blanks)])
        return true;
    text += strspn(text, blanks);
    size_t length = 0;
    while (text[length] > ' ' && text[length] < 0x7F)
        length++;
    /* A line break would start a header of its own. */
    if (text[length + strspn(text + length, blanks)])
        return fail(err, ERROR_INPUT,
                    "the token in %s holds spaces or other characters that no token has\n"
                    "Copy it again from https://huggingface.co/settings/tokens, or remove it.",
                    origin);
    *token = arena_strndup(memory, text, length);
    return *token || fail_memory(err);
}

static bool read_token(arena *memory, const char *path, const char **token, error *err)
{
    for (const char *const *name = TEXTS("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"); *name && !*token;
         name++) {
        if (!take_token(memory, variable(*name), *name, token, err))
            return false;
    }
    return *token || take_token(memory, load_token_file(memory, path), path, token, err);
}

static void read_certificates(hub_settings *settings)
{
    const char *bundle = variable("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE");
    bool is_folder = bundle && path_is_folder(bundle);
    settings->ca_file = is_folder ? NULL : bundle;
    settings->ca_folder = is_folder ? bundle : variable("SSL_CERT_DIR");
}

const char *settings_endpoint(arena *memory)
{
    const char *endpoint = variable("HF_ENDPOINT");
    if (!endpoint)
        return "https://huggingface.co";
    size_t length = strlen(endpoint);
    while (length > 0 && endpoint[length - 1] == '/')
        length--;
    return arena_strndup(memory, endpoint, length);
}

bool hub_settings_read(arena *memory, hub_settings *settings, error *err)
{
    const char *caches = variable("XDG_CACHE_HOME");
    caches = expand(memory, caches ? caches : "~/.cache");
    const char *home = place(memory, variable("HF_HOME"), caches, "huggingface");
    const char *token_path = place(memory, variable("HF_TOKEN_PATH"), home, "token");
    const char *offline = variable("HF_HUB_OFFLINE") ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE";
    *settings = (hub_settings){
        .endpoint = settings_endpoint(memory),
        .cache = place(memory, variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), home, "hub"),
        .offline = switched_on(offline),
        .no_symlinks = switched_on("HF_HUB_DISABLE_SYMLINKS") != NULL,
        .lookup_timeout = seconds("HF_HUB_ETAG_TIMEOUT"),
        .download_timeout = seconds("HF_HUB_DOWNLOAD_TIMEOUT"),
    };
    if (!settings->endpoint || !settings->cache || !token_path)
        return fail_memory(err);
    read_certificates(settings);
    return settings->offline || switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") ||
           read_token(memory, token_path, &settings->token, err);
}
