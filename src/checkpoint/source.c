#include "checkpoint/source.h"

#include "base/text.h"
#include "checkpoint/adapter.h"
#include "checkpoint/layout.h"
#include "hub/hub.h"
#include "os/links.h"
#include "os/path.h"
#include "tokenizer/tokenizer.h"

/* No hub id looks like this, so the user meant a folder. */
static bool is_spelled_as_path(const char *name)
{
    return name[0] == '/' || name[0] == '.' || name[0] == '~';
}

static bool open_on_hub(source *s, const char *name, const progress *listener)
{
    if (path_is_file(name))
        return fail(s->err, ERROR_INPUT,
                    "%s is a file, not a checkpoint\nGive the folder that holds config.json, or a "
                    ".pt2 archive.",
                    name);
    if (is_spelled_as_path(name))
        return fail(s->err, ERROR_NOT_FOUND, "there is no folder %s", name);
    hub_name parsed = {0};
    if (!hub_parse_name(s->memory, name, &parsed, s->err))
        return false;
    s->hub = hub_open(s->memory, parsed, listener, s->err);
    if (!s->hub)
        return false;
    s->label = parsed.repository;
    s->revision = parsed.revision;
    s->commit = hub_commit(s->hub);
    s->home = s->folder = hub_folder(s->hub);
    return true;
}

source *source_open(arena *memory, const char *name, const progress *listener, error *err)
{
    source *s = arena_new(memory, source, 1);
    const char *kept = arena_strdup(memory, name);
    if (!s || !kept)
        return no_memory(err);
    *s = (source){.memory = memory,
                  .err = err,
                  .label = kept,
                  .home = kept,
                  .folder = kept,
                  .listener = listener};
    return path_is_folder(name) || open_on_hub(s, name, listener) ? s : NULL;
}

/* `list` is the file that gave the name; NULL if it is one of ours, or a module's. */
static const char *find_at_home(source *s, const char *name, const char *list)
{
    if (!path_stays_inside(name))
        error_set(s->err, ERROR_INPUT, "%s refers to %s, which is outside it", s->label, name);
    bool found = true;
    if (failed(s->err) || (s->hub && !hub_fetch(s->hub, name, &found, s->err)) || !found)
        return NULL;
    const char *path = path_join(s->memory, s->home, name);
    if (!path)
        return no_memory(s->err);
    if (!path_is_file(path))
        return NULL;
    if (!list && !strchr(name, '/'))
        return path;
    list = list ? list : path_join(s->memory, s->home, "modules.json");
    return list && links_stay_inside(list, path, s->err) ? path : no_memory(s->err);
}

const char *source_find_listed(source *s, const char *name, const char *list)
{
    source *lender = map_get(&s->borrowed, name);
    if (lender)
        s = lender;
    if (!s->encoder || strchr(name, '/') ||
        text_in(name, TEXTS("modules.json", "config_sentence_transformers.json", "README.md")))
        return find_at_home(s, name, list);
    const char *nested = path_join(s->memory, s->encoder, name);
    return nested ? find_at_home(s, nested, list) : no_memory(s->err);
}

const char *source_find(source *s, const char *name)
{
    return source_find_listed(s, name, NULL);
}

bool source_lacks(source *s, const char *name, const char *hint)
{
    if (s->hub && hub_is_offline(s->hub))
        return fail(s->err, ERROR_NETWORK,
                    "%s of %s is not in the cache, and the hub is offline or cannot be reached\n"
                    "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE.",
                    name, s->label);
    return fail(s->err, ERROR_NOT_FOUND, "%s has no %s\n%s", s->label, name, hint);
}

const char *source_side_file(source *s, const char *name)
{
    const char *path = source_find(s, name);
    for (size_t i = 0; path && i < s->side_files.count; i++) {
        if (text_equal(s->side_files.items[i], name))
            return path;
    }
    const char *kept = arena_strdup(s->memory, name);
    if (path && (!kept || !array_push(s->memory, &s->side_files, kept)))
        return no_memory(s->err);
    return path;
}

const char *source_borrow(source *s, source *lender, const char *name)
{
    const char *kept = arena_strdup(s->memory, name);
    if (!kept || !map_put(s->memory, &s->borrowed, kept, lender))
        return no_memory(s->err);
    return source_side_file(s, name);
}

json source_json(source *s, const char *name)
{
    return text_equal(name, "config.json") ? layout_config(s) : source_stored_json(s, name);
}

json source_stored_json(source *s, const char *name)
{
    const char *path = source_side_file(s, name);
    json root = path ? json_load(s->memory, path, s->err) : (json){0};
    if (root.document && s->hub) {
        const char *shorter = path_join(s->memory, s->label, name);
        root.document->name = shorter ? shorter : path;
    }
    return root;
}

static bool find_tokenizer_file(void *context, const char *name, bool *found, error *err)
{
    *found = source_side_file(context, name) != NULL;
    return !failed(err);
}

static bool borrow_tokenizer_file(void *context, const char *name, bool *found, error *err)
{
    source *s = context;
    *found = source_borrow(s, s->adapter->base, name) != NULL;
    return !failed(err);
}

/* `holder` is the source whose files `find` takes. */
static bool gather(source *s, const source *holder, file_finder *find)
{
    s->folder =
        holder->encoder ? path_join(s->memory, holder->home, holder->encoder) : holder->home;
    if (!s->folder)
        return fail_memory(s->err);
    string_list names = {0};
    bool complete = false;
    return tokenizer_gather(s->memory, find, s, &names, &complete, s->err) && complete;
}

bool source_gather_tokenizer(source *s)
{
    if (!layout_discover(s))
        return false;
    size_t earlier = s->side_files.count;
    bool was_borrowed = map_get(&s->borrowed, "tokenizer.json") != NULL;
    if (!was_borrowed && gather(s, s, find_tokenizer_file))
        return true;
    const source *base = s->adapter && !failed(s->err) ? adapter_base(s) : NULL;
    if (!base)
        return false;
    s->side_files.count = earlier; /* settings without their vocabulary are of no use */
    return gather(s, base, borrow_tokenizer_file);
}
