#include "data/npz.h"

#include "archive/inflate.h"
#include "archive/zip_write.h"
#include "base/text.h"
#include "data/npy.h"
#include "media/extension.h"
#include "os/path.h"

bool npz_is_named(const char *path)
{
    return has_extension(path, TEXTS(".npz", ".npy"));
}

typedef struct file_cursor {
    const file *source;
    uint64_t offset;
} file_cursor;

static bool read_file(void *context, void *bytes, size_t size, error *err)
{
    file_cursor *cursor = context;
    cursor->offset += size;
    return file_read(cursor->source, cursor->offset - size, bytes, size, err);
}

static bool read_member(void *context, void *bytes, size_t size, error *err)
{
    return member_read(context, bytes, size, err);
}

static bool load_member(arena *memory, const zip_archive *zip, const zip_member *member,
                        ndarray *array, error *err)
{
    array->name = arena_strndup(memory, member->name, strlen(member->name) - strlen(".npy"));
    if (!array->name)
        return fail_memory(err);
    arena scratch = {0};
    npy_source source = {arena_printf(&scratch, "%s: %s", zip->source->path, array->name),
                         member->size, read_member, member_open(&scratch, zip, member, err)};
    bool ok = source.label && source.context && npy_read(memory, &source, array, err);
    arena_free(&scratch);
    return ok || fail_memory(err);
}

/* Arrays are held whole. Deflate shrinks zeros a thousandfold, and members may share their bytes.
 */
static bool check_expansion(const zip_archive *zip, error *err)
{
    enum { ALWAYS_ALLOWED_GIB = 1, MOST_EXPANSION = 100 };
    double total = 0;
    for (size_t i = 0; i < zip->members.count; i++)
        total += (double)zip->members.items[i]->size;
    return total <= ALWAYS_ALLOWED_GIB * 0x1p30 ||
           total <= MOST_EXPANSION * (double)zip->source->size ||
           fail(err, ERROR_UNSUPPORTED,
                "%s unpacks to more than the limit of %d GiB and %d times its size\n"
                "Write it with np.savez, which does not compress.",
                zip->source->path, ALWAYS_ALLOWED_GIB, MOST_EXPANSION);
}

static bool load_archive(arena *memory, arena *scratch, const file *source, ndarray_list *arrays,
                         error *err)
{
    zip_archive zip;
    if (!zip_open(&zip, scratch, source, err) || !check_expansion(&zip, err))
        return false;
    *arrays = (ndarray_list){arena_new(memory, ndarray, zip.members.count)};
    if (!arrays->items)
        return fail_memory(err);
    for (size_t i = 0; i < zip.members.count; i++) {
        const zip_member *member = zip.members.items[i];
        /* macOS adds a shadow of each file when it zips them. */
        if (text_ends_with(member->name, ".npy") && !text_starts_with(member->name, "__MACOSX/") &&
            !load_member(memory, &zip, member, &arrays->items[arrays->count++], err))
            return false;
    }
    return arrays->count > 0 || zip.members.count == 0 ||
           fail(err, ERROR_INPUT,
                "%s is a zip archive without NumPy arrays\nWrite it with np.savez, not torch.save.",
                source->path);
}

static bool load(arena *memory, arena *scratch, const char *path, ndarray_list *arrays, error *err)
{
    const file *source = file_open(scratch, path, err);
    char start[2] = {0};
    if (!source || (source->size >= 2 && !file_read(source, 0, start, 2, err)))
        return false;
    if (memcmp(start, "PK", 2) == 0)
        return load_archive(memory, scratch, source, arrays, err);
    if (memcmp(start, "\x93N", 2) != 0)
        return fail(err, ERROR_INPUT,
                    "%s is not a file of NumPy arrays\nWrite it with np.savez(path, **arrays).",
                    path);
    *arrays = (ndarray_list){arena_new(memory, ndarray, 1), 1};
    if (!arrays->items)
        return fail_memory(err);
    arrays->items->name = "arr_0";
    file_cursor cursor = {source};
    return npy_read(memory, &(npy_source){path, source->size, read_file, &cursor}, arrays->items,
                    err);
}

bool npz_load(arena *memory, const char *path, ndarray_list *arrays, error *err)
{
    arena scratch = {0};
    bool ok = load(memory, &scratch, path, arrays, err);
    arena_free(&scratch);
    return ok;
}

bool npz_list(arena *memory, const char *path, string_list *paths, error *err)
{
    if (!path_is_folder(path))
        return array_push(memory, paths, path) || fail_memory(err);
    string_list names = {0};
    if (!folder_list(memory, path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i][0] == '.' || !npz_is_named(names.items[i]))
            continue;
        const char *joined = path_join(memory, path, names.items[i]);
        if (!joined || !array_push(memory, paths, joined))
            return fail_memory(err);
    }
    return paths->count > 0 || fail(err, ERROR_NOT_FOUND, "%s holds no .npz files", path);
}

static bool make_entry(arena *memory, const ndarray *array, zip_entry *entry, error *err)
{
    buffer header = {0};
    if (!npy_write_header(&header, array))
        return fail(err, ERROR_UNSUPPORTED, "%s is %s, which an .npz cannot hold", array->name,
                    dtype_name(array->type));
    *entry = (zip_entry){
        arena_printf(memory, "%s.npy", array->name),
        {header.failed ? NULL : arena_copy(memory, header.data, header.size), array->data},
        {header.size, ndarray_count(array) * dtype_size(array->type)},
    };
    buffer_free(&header);
    return (entry->name && entry->parts[0]) || fail_memory(err);
}

bool npz_save(const char *path, ndarray_list arrays, error *err)
{
    arena scratch = {0};
    zip_entry *entries = arena_new(&scratch, zip_entry, arrays.count);
    bool ok = entries || fail_memory(err);
    for (size_t i = 0; ok && i < arrays.count; i++)
        ok = make_entry(&scratch, &arrays.items[i], &entries[i], err);
    ok = ok && zip_write(path, entries, arrays.count, err);
    arena_free(&scratch);
    return ok;
}
