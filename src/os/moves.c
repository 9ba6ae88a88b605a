#include "os/moves.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "os/file.h"
#include "os/path.h"

/* 0 if nothing has that name. The time tells apart files that had the same inode in turn. */
static uint64_t identity_of(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return 0;
    return ((uint64_t)facts.st_ino << 32 ^ (uint64_t)facts.st_mtime) << 1 | 1;
}

bool moves_add(moves *m, const char *from, const char *to, error *err)
{
    return (from && to && array_push(m->memory, &m->list, (move){from, to, identity_of(from)})) ||
           fail_memory(err);
}

/* Three strings for each move, each ended by a NUL. */
static bool write_journal(const moves *m, error *err)
{
    buffer text = {0};
    size_t skip = strlen(m->folder);
    for (size_t i = 0; i < m->list.count; i++) {
        const move *one = &m->list.items[i];
        buffer_printf(&text, "%" PRIu64 "%c%s%c%s%c", one->identity, 0, one->from + skip, 0,
                      one->to + skip, 0);
    }
    bool ok = text.failed ? fail_memory(err) : file_save(m->journal, text.data, text.size, err);
    buffer_free(&text);
    return ok;
}

static const char *next_string(const char **at, const char *end)
{
    const char *string = *at;
    *at += string < end ? strlen(string) + 1 : 0;
    return string < end ? string : "";
}

/* A journal that was cut short is harmless, since none of its moves has been made. */
static bool read_journal(moves *m, error *err)
{
    size_t size = 0;
    const char *at = file_load(m->memory, m->journal, &size, err);
    if (!at)
        return false;
    for (const char *end = at + size; at < end;) {
        uint64_t identity = strtoull(next_string(&at, end), NULL, 10);
        const char *from = next_string(&at, end);
        const char *to = next_string(&at, end);
        if (!path_stays_inside(from) || !path_stays_inside(to))
            break;
        move one = {path_join(m->memory, m->folder, from), path_join(m->memory, m->folder, to),
                    identity};
        if (!one.from || !one.to || !array_push(m->memory, &m->list, one))
            return fail_memory(err);
    }
    return true;
}

static bool was_made(const move *one)
{
    return one->identity && !identity_of(one->from) && identity_of(one->to) == one->identity;
}

/* Backwards, so that the folder passes only through states that it was in before. */
static bool take_back(const moves *m, error *err)
{
    for (size_t i = m->list.count; i-- > 0;) {
        const move *one = &m->list.items[i];
        if (was_made(one) && !path_rename(one->to, one->from, err))
            return false;
    }
    return true;
}

static void remove_parent_if_empty(const moves *m, const char *path)
{
    char parent[PATH_MAX];
    size_t length = (size_t)(path_name(path) - path);
    if (length > strlen(m->folder) && length < sizeof parent) {
        snprintf(parent, length, "%s", path);
        rmdir(parent);
    }
}

static bool conclude(const moves *m, error *err)
{
    size_t count = m->list.count;
    bool all_made = count > 0 && !identity_of(m->list.items[count - 1].from);
    if (!all_made && !take_back(m, err))
        return false;
    for (size_t i = 0; i < count; i++)
        remove_parent_if_empty(m, all_made ? m->list.items[i].from : m->list.items[i].to);
    path_remove(m->journal);
    return true;
}

bool moves_make(moves *m, error *err)
{
    bool ok = write_journal(m, err);
    /* Only now, so that the journal also takes back the folders. */
    for (size_t i = 0; ok && i < m->list.count; i++)
        ok = folder_create_above(m->memory, m->list.items[i].to, err);
    for (size_t i = 0; ok && i < m->list.count; i++)
        ok = path_rename(m->list.items[i].from, m->list.items[i].to, err);
    return conclude(m, err) && ok;
}

bool moves_recover(const moves *m, error *err)
{
    moves earlier = {m->memory, m->folder, m->journal};
    return !path_is_file(m->journal) || (read_journal(&earlier, err) && conclude(&earlier, err));
}
