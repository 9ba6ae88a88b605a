#include "data/media_list.h"

#include <string.h>

#include "base/checked.h"
#include "base/map.h"
#include "base/text.h"
#include "media/audio.h"
#include "media/image.h"
#include "os/path.h"

enum { DEEPEST_FOLDER = 8 }; /* which also ends a loop of links */
enum { MOST_VISITS = 16 };   /* or links to folders of links would multiply the work */

typedef struct listing {
    arena *memory;
    modality kind;
    text_columns columns;
    input_list *inputs;
    error *err;
    map *visits; /* a count for each real folder */
} listing;

static bool media_is_named(const char *path)
{
    return audio_is_named(path) || image_is_named(path);
}

static const gold *folder_label(const listing *l, const char *path, const char *label)
{
    if (!label || l->columns.wants_transcripts) {
        const char *wanted = l->columns.wants_transcripts ? "transcript" : "label";
        error_set(l->err, ERROR_INPUT,
                  "%s has no %s\nGive a table with the columns \"file\" and \"%s\"%s.", path,
                  wanted, wanted,
                  l->columns.wants_transcripts
                      ? ""
                      : ", or put each class's files in a folder of its name");
        return NULL;
    }
    gold *right = arena_new(l->memory, gold, 1);
    return right && array_push(l->memory, &right->texts, label) ? right : no_memory(l->err);
}

/* `label` is the name of the folder that holds the file, unless that is the one that was given. */
static bool add_file(const listing *l, const char *path, const char *label)
{
    text_input input = {
        .text = {path, strlen(path)}, .unit = "file", .number = l->inputs->count + 1};
    if (l->columns.wants_gold && !(input.gold = folder_label(l, path, label)))
        return false;
    return array_push(l->memory, l->inputs, input) || fail_memory(l->err);
}

static bool count_visit(const listing *l, const char *folder)
{
    const char *real = path_resolve(l->memory, folder);
    int *count = real ? map_get(l->visits, real) : NULL;
    count = count ? count : arena_new(l->memory, int, 1);
    if (!real || !count || !map_put(l->memory, l->visits, real, count))
        return fail_memory(l->err);
    return ++*count <= MOST_VISITS ||
           fail(l->err, ERROR_INPUT, "links lead to %s more than %d times", real, MOST_VISITS);
}

static bool add_folder(const listing *l, const char *folder, const char *label, int depth)
{
    string_list names = {0};
    if (depth > DEEPEST_FOLDER)
        return fail(l->err, ERROR_INPUT, "%s lies more than %d folders deep", folder,
                    DEEPEST_FOLDER);
    bool ok = count_visit(l, folder) && folder_list(l->memory, folder, &names, l->err);
    for (size_t i = 0; ok && i < names.count; i++) {
        const char *name = names.items[i];
        const char *path = path_join(l->memory, folder, name);
        if (!path)
            return fail_memory(l->err);
        if (name[0] == '.' || text_equal(name, "__MACOSX"))
            continue;
        if (path_is_folder(path))
            ok = add_folder(l, path, name, depth + 1);
        else if (l->kind == MODALITY_AUDIO ? audio_is_named(name) : image_is_named(name))
            ok = add_file(l, path, label);
    }
    return ok;
}

/* Tables that were made on Windows part their paths with backslashes. */
static char *with_slashes(char *path)
{
    for (char *at = path; at && (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

/* A relative path counts from the table's folder, or else from the current one. */
static bool locate(const listing *l, const char *table, text_input *row)
{
    text_span given = row->text;
    while (given.length > 0 && strchr(" \t", given.bytes[given.length - 1]))
        given.length--;
    size_t indent = strspn(given.bytes, " \t");
    const char *name = arena_strndup(l->memory, given.bytes + indent,
                                     given.length - min_size(indent, given.length));
    const char *folder = path_parent(l->memory, table);
    if (!name || !folder)
        return fail_memory(l->err);
    const char *beside = name[0] == '/' ? name : path_join(l->memory, folder, name);
    const char *tried[] = {beside, beside ? with_slashes(arena_strdup(l->memory, beside)) : NULL,
                           name};
    for (size_t i = 0; i < COUNT_OF(tried); i++) {
        if (!tried[i])
            return fail_memory(l->err);
        if (path_is_file(tried[i])) {
            row->text = (text_span){tried[i], strlen(tried[i])};
            return true;
        }
    }
    return fail(l->err, ERROR_NOT_FOUND,
                "%s, %s %zu: there is no file %s\nThe model takes %s, so each row should name a "
                "file, from the table's folder.",
                table, row->unit, row->number, beside, modality_name(l->kind));
}

static bool add_table(const listing *l, const char *path)
{
    size_t first = l->inputs->count;
    bool ok = inputs_load(l->memory, path, &l->columns, l->inputs, l->err);
    for (size_t i = first; ok && i < l->inputs->count; i++)
        ok = locate(l, path, &l->inputs->items[i]);
    return ok;
}

bool media_inputs_load(arena *memory, const char *path, modality kind, const text_columns *columns,
                       input_list *inputs, error *err)
{
    listing l = {memory, kind, columns ? *columns : (text_columns){0}, inputs, err, &(map){0}};
    l.columns.names_files = true;
    const char *kept = arena_strdup(memory, path);
    if (!kept)
        return fail_memory(err);
    if (!path_is_folder(path))
        return media_is_named(path) ? add_file(&l, kept, NULL) : add_table(&l, path);
    return add_folder(&l, kept, NULL, 0) &&
           (inputs->count > 0 || fail(err, ERROR_NOT_FOUND, "%s holds no %s files", path,
                                      kind == MODALITY_AUDIO ? "audio" : "image"));
}
