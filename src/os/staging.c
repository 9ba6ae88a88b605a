#include "os/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "os/lock.h"
#include "os/path.h"

#define STAGING_NAME ".onnxpress-staging"

static bool create_noting_outermost(staging *s, error *err)
{
    const char *above = s->folder;
    while (above && access(above, F_OK) != 0 && strcmp(above, ".") != 0) {
        s->created = above;
        above = path_parent(s->memory, above);
    }
    return above ? folder_create(s->folder, err) : fail_memory(err);
}

/* A run that ends removes the folders that it made, perhaps just after we have found them. */
static bool create_and_lock(staging *s, const char *locked, const char *subject, error *err)
{
    enum { ATTEMPTS = 3 };
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
        if (!create_noting_outermost(s, err) || !folder_create(locked, err))
            return false;
        s->lock = open(locked, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (s->lock < 0 && errno != ENOENT)
            return fail_system(err, errno, "open", locked);
        if (s->lock >= 0 && lock_descriptor(s->lock, locked))
            return true;
        if (s->lock >= 0)
            close(s->lock);
        s->lock = -1;
    }
    s->created = NULL;
    return fail(err, ERROR_IO,
                "another conversion is writing to %s\nWait for it, or choose another place.",
                subject);
}

static bool is_link(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode);
}

/* The hidden folder itself stays, since it may be what is locked. */
static bool take_over(staging *s, const char *hidden, error *err)
{
    s->plan = (moves){s->memory, path_join(s->memory, s->folder, ""),
                      path_join(s->memory, hidden, ".journal")};
    if (!s->plan.folder || !s->plan.journal)
        return fail_memory(err);
    s->hidden = hidden;
    if (!moves_recover(&s->plan, err))
        return false;
    folder_empty(hidden);
    return folder_create(hidden, err);
}

/* `name` is NULL for the whole folder. */
static bool start(staging *s, const char *name, error *err)
{
    const char *own = name ? arena_printf(s->memory, STAGING_NAME "-%.200s", name) : STAGING_NAME;
    const char *hidden = own && s->folder ? path_join(s->memory, s->folder, own) : NULL;
    if (!hidden)
        return fail_memory(err);
    if (is_link(hidden)) /* it could lead anywhere */
        path_remove(hidden);
    return create_and_lock(s, name ? hidden : s->folder, name ? name : s->folder, err) &&
           take_over(s, hidden, err);
}

bool staging_open(staging *s, arena *memory, const char *folder, error *err)
{
    *s = (staging){.memory = memory, .folder = folder, .lock = -1};
    return start(s, NULL, err);
}

bool staging_open_for(staging *s, arena *memory, const char *path, error *err)
{
    *s = (staging){.memory = memory, .folder = path_parent(memory, path), .lock = -1};
    return start(s, path_name(path), err);
}

const char *staging_path(const staging *s, const char *name, error *err)
{
    const char *path = name ? path_join(s->memory, s->hidden, name) : NULL;
    if (!path)
        return no_memory(err);
    return folder_create_above(s->memory, path, err) ? path : NULL;
}

/* A folder of that name is not ours to remove. */
static bool set_aside(staging *s, const char *path, error *err)
{
    struct stat facts;
    if (lstat(path, &facts) != 0 || S_ISDIR(facts.st_mode))
        return true;
    for (size_t i = 0; i < s->plan.list.count; i++) {
        if (text_equal(s->plan.list.items[i].from, path))
            return true;
    }
    const char *aside = arena_printf(s->memory, "%s/.earlier-%zu", s->hidden, s->plan.list.count);
    return moves_add(&s->plan, path, aside, err);
}

bool staging_withdraw(staging *s, const char *name, error *err)
{
    const char *path = name ? path_join(s->memory, s->folder, name) : NULL;
    return path ? set_aside(s, path, err) : fail_memory(err);
}

bool staging_publish(staging *s, const char *name, const char *final_name, error *err)
{
    const char *to = final_name ? path_join(s->memory, s->folder, final_name) : NULL;
    return moves_add(&s->plan, staging_path(s, name, err), to, err);
}

bool staging_commit(staging *s, error *err)
{
    moves asked = s->plan;
    memset(&s->plan.list, 0, sizeof s->plan.list);
    for (size_t i = 0; i < asked.list.count; i++) {
        const move *one = &asked.list.items[i];
        if ((i + 1 < asked.list.count && !set_aside(s, one->to, err)) ||
            !moves_add(&s->plan, one->from, one->to, err))
            return false;
    }
    return moves_make(&s->plan, err);
}

void staging_close(staging *s)
{
    /* While there is a journal, the next run has earlier files to bring back from there. */
    if (s->hidden && !path_is_file(s->plan.journal))
        folder_remove(s->hidden);
    const char *folder = s->created ? s->folder : NULL;
    while (folder && strlen(folder) >= strlen(s->created) && strcmp(folder, ".") != 0) {
        rmdir(folder);
        folder = strchr(folder + 1, '/') ? path_parent(s->memory, folder) : NULL;
    }
    if (s->lock >= 0)
        close(s->lock);
    *s = (staging){.lock = -1};
}
