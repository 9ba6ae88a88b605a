#include "os/links.h"

#include "base/text.h"
#include "os/path.h"

static bool lies_in(const char *path, const char *folder)
{
    return text_starts_with(path, folder) &&
           (path[strlen(folder)] == '/' || text_equal(folder, "/"));
}

/* Older hub clients fill any folder with copies of small files, and links to these for the rest. */
static bool is_blob(arena *memory, const char *path, error *err)
{
    const char *blobs = path_parent(memory, path);
    const char *repository = blobs ? path_parent(memory, blobs) : NULL;
    if (!repository)
        return fail_memory(err);
    return text_equal(path_name(blobs), "blobs") &&
           text_starts_with(path_name(repository), "models--");
}

static bool check(arena *memory, const char *naming, const char *path, error *err)
{
    const char *reason = NULL;
    const char *target = path_resolve_strictly(memory, path, &reason);
    if (reason)
        return fail(err, ERROR_IO, "cannot open %s: %s", path, reason);
    const char *given_folder = path_parent(memory, naming);
    const char *folder = given_folder ? path_resolve(memory, given_folder) : NULL;
    const char *real_naming = path_resolve(memory, naming);
    const char *real_folder = real_naming ? path_parent(memory, real_naming) : NULL;
    if (!target || !folder || !real_folder)
        return fail_memory(err);
    return lies_in(target, folder) || lies_in(target, real_folder) ||
           is_blob(memory, target, err) ||
           fail(err, ERROR_INPUT,
                "%s refers to %s, which a link leads outside its folder, to %s\n"
                "If that is the right file, put a copy or a hard link in the link's place.",
                naming, path, target);
}

bool links_stay_inside(const char *naming, const char *path, error *err)
{
    arena scratch = {0};
    bool ok = check(&scratch, naming, path, err);
    arena_free(&scratch);
    return ok;
}
