#include "aten/archive.h"

#include <strings.h>

#include "archive/inflate.h"
#include "aten/aten.h"
#include "base/checked.h"
#include "base/text.h"
#include "os/digest.h"
#include "os/path.h"
#include "tensor/recipes.h"

#define SAVE_AGAIN "Save it again with torch.export.save in PyTorch 2.9 or later."
#define WEIGHT_FOLDER "data/weights/"
#define CONSTANT_FOLDER "data/constants/"

enum { SCHEMA_MAJOR = 8, STRIDED_LAYOUT = 7, LARGEST_TEXT = 256 << 20 };

dtype pt2_type(int64_t number)
{
    static const dtype types[] = {
        [1] = DTYPE_UINT8, [2] = DTYPE_INT8,       [3] = DTYPE_INT16,       [4] = DTYPE_INT32,
        [5] = DTYPE_INT64, [6] = DTYPE_FLOAT16,    [7] = DTYPE_FLOAT32,     [8] = DTYPE_FLOAT64,
        [12] = DTYPE_BOOL, [10] = DTYPE_COMPLEX64, [11] = DTYPE_COMPLEX128, [13] = DTYPE_BFLOAT16};
    return (uint64_t)number < COUNT_OF(types) ? types[number] : DTYPE_UNKNOWN;
}

dtype pt2_part_type(dtype type)
{
    if (type == DTYPE_COMPLEX64)
        return DTYPE_FLOAT32;
    return type == DTYPE_COMPLEX128 ? DTYPE_FLOAT64 : type;
}

static const zip_member *find(const pt2_archive *a, const char *folder, const char *name)
{
    const char *path = arena_printf(a->scratch, "%s%s%s", a->folder, folder, name);
    return path ? zip_find(&a->zip, path) : no_memory(a->err);
}

/* The folder is named after the file as it was saved, so only a member can tell. */
static bool open_directory(pt2_archive *a, const char *path)
{
    const file *source = file_open(a->memory, path, a->err);
    if (!source || !zip_open(&a->zip, a->scratch, source, a->err))
        return false;
    a->bytes.stored = source->size;
    a->folder = "";
    const char *first = a->zip.members.count > 0 ? a->zip.members.items[0]->name : "";
    const char *slash = strchr(first, '/');
    if (slash && !zip_find(&a->zip, "archive_format"))
        a->folder = arena_strndup(a->scratch, first, (size_t)(slash + 1 - first));
    return a->folder || fail_memory(a->err);
}

static bool is_flat_archive(const pt2_archive *a)
{
    return zip_find(&a->zip, "serialized_exported_program.json") != NULL;
}

bool aten_is_archive(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && strcasecmp(suffix, ".pt2") == 0)
        return !path_is_folder(path);
    arena scratch = {0};
    pt2_archive a = {&scratch, &scratch, &(error){0}};
    bool is_one = path_is_file(path) && open_directory(&a, path) &&
                  (find(&a, "", "archive_format") || is_flat_archive(&a));
    arena_free(&scratch);
    return is_one;
}

/* With a NUL after it. */
static char *load(const pt2_archive *a, arena *memory, const zip_member *member)
{
    if (member->size > LARGEST_TEXT) {
        error_set(a->err, ERROR_UNSUPPORTED, "%s: %s is larger than the limit of %d MiB",
                  a->zip.source->path, member->name, LARGEST_TEXT >> 20);
        return NULL;
    }
    member_reader *reader = member_open(memory, &a->zip, member, a->err);
    char *text = reader ? arena_alloc(memory, member->size + 1, 1) : NULL;
    if (!text)
        return no_memory(a->err);
    return member_read(reader, text, member->size, a->err) ? text : NULL;
}

/* Absent if there is no such member. `digest` may be NULL. */
static json load_json(const pt2_archive *a, const char *folder, const char *name,
                      const char **digest)
{
    const zip_member *member = failed(a->err) ? NULL : find(a, folder, name);
    const char *label = arena_printf(a->scratch, "%s: %s", a->zip.source->path, name);
    if (!label)
        no_memory(a->err);
    arena text_memory = {0};
    const char *text = member && label ? load(a, &text_memory, member) : NULL;
    json parsed = text ? json_parse(a->scratch, label, text, member->size, a->err) : (json){0};
    if (text && digest)
        *digest = digest_of_bytes(a->scratch, text, member->size, a->err);
    arena_free(&text_memory);
    return parsed;
}

/* A marker that is missing is taken to be the usual one. */
static bool marker_is(const pt2_archive *a, const char *name, const char *usual)
{
    const zip_member *member = find(a, "", name);
    const char *text = member ? load(a, a->scratch, member) : usual;
    return text_equal(text, usual) ||
           (text && fail(a->err, ERROR_UNSUPPORTED,
                         "%s has the %s \"%.20s\", and only \"%s\" is read\n" SAVE_AGAIN,
                         a->zip.source->path, name, text, usual));
}

static bool check_layout(const pt2_archive *a)
{
    const char *path = a->zip.source->path;
    if (is_flat_archive(a) || find(a, WEIGHT_FOLDER, "model.pt"))
        return fail(a->err, ERROR_UNSUPPORTED,
                    "%s keeps its weights in a pickle, as PyTorch did up to 2.8\n" SAVE_AGAIN,
                    path);
    if (!find(a, "", "archive_format"))
        return fail(a->err, ERROR_INPUT,
                    "%s is not an archive of an exported program%s\n"
                    "Make one with torch.export.save(torch.export.export(model, inputs), path).",
                    path, find(a, "", "data.pkl") ? ", but of torch.save or TorchScript" : "");
    if (!marker_is(a, "archive_version", "0") || !marker_is(a, "byteorder", "little"))
        return false;
    return find(a, "models/", "model.json") ||
           fail(a->err, ERROR_INPUT,
                "%s holds no graph: saving it failed half way, or it is a compiled package\n"
                "Save it again with torch.export.save(program.run_decompositions({}), path), or "
                "use onnxpress.export in Python.",
                path);
}

static bool check_version(const pt2_archive *a)
{
    json version = json_need(a->program, "schema_version");
    int64_t major = json_as_int(json_need(version, "major"), SCHEMA_MAJOR);
    if (major != SCHEMA_MAJOR)
        error_set(a->err, ERROR_UNSUPPORTED,
                  "%s has version %lld of the export schema, and only %d is read\n"
                  "Save it again with PyTorch 2.9 to 2.16%s.",
                  a->zip.source->path, (long long)major, SCHEMA_MAJOR,
                  major > SCHEMA_MAJOR ? ", or upgrade onnxpress" : "");
    return !failed(a->err);
}

bool pt2_open(pt2_archive *a, arena *memory, arena *scratch, const char *path, error *err)
{
    *a = (pt2_archive){memory, scratch, err};
    if (!open_directory(a, path) || !check_layout(a))
        return false;
    a->program = load_json(a, "models/", "model.json", &a->digest);
    if (!failed(err) && !json_present(a->program))
        return fail(err, ERROR_INPUT, "%s: model.json is empty\n" SAVE_AGAIN, path);
    if (failed(err) || !check_version(a))
        return false;
    a->weights = json_get(load_json(a, WEIGHT_FOLDER, "model_weights_config.json", NULL), "config");
    a->constants =
        json_get(load_json(a, CONSTANT_FOLDER, "model_constants_config.json", NULL), "config");
    a->names = load_json(a, "extra/", "onnxpress.json", NULL);
    return !failed(err);
}

/* Where a tensor lies in its member. Steps and the start count elements. */
typedef struct placement {
    dtype type;
    extent size, steps;
    int64_t start;
} placement;

static int64_t read_count(json item)
{
    int64_t number = json_as_int(json_need(item, "as_int"), 0);
    if (number < 0 || number > INT64_MAX / 16)
        json_complain(item, ERROR_INPUT, "is out of range");
    return number < 0 || number > INT64_MAX / 16 ? 0 : number;
}

static placement read_placement(json meta)
{
    placement p = {pt2_type(json_as_int(json_need(meta, "dtype"), 0))};
    json sizes = json_need(meta, "sizes");
    json strides = json_need(meta, "strides");
    if (json_count(sizes) > MAX_RANK)
        json_complain(sizes, ERROR_UNSUPPORTED, "has more than %d axes", MAX_RANK);
    else if (json_count(sizes) != json_count(strides))
        json_complain(strides, ERROR_INPUT, "does not match the sizes");
    p.size.rank = p.steps.rank = (int)min_size(json_count(sizes), MAX_RANK);
    for (int i = 0; i < p.size.rank; i++) {
        p.size.dims[i] = read_count(json_at(sizes, (size_t)i));
        p.steps.dims[i] = read_count(json_at(strides, (size_t)i));
    }
    p.start = read_count(json_need(meta, "storage_offset"));
    return p;
}

static bool fits(placement p, uint64_t room)
{
    size_t bytes = 0;
    if (!extent_bytes(p.size, p.type, &bytes))
        return false;
    uint64_t last = (uint64_t)p.start;
    for (int i = 0; bytes > 0 && i < p.size.rank; i++) {
        uint64_t reach = 0;
        if (!checked_mul(p.size.dims[i] - 1, p.steps.dims[i], &reach) ||
            !checked_add(last, reach, &last))
            return false;
    }
    return bytes == 0 || last < room / dtype_size(p.type);
}

static bool make_views(const pt2_archive *a, placement p, uint64_t offset, stored_tensor *out)
{
    dtype part = pt2_part_type(p.type);
    offset += (uint64_t)p.start * dtype_size(p.type);
    for (int i = 0; part != p.type && i < p.steps.rank; i++)
        p.steps.dims[i] *= 2;
    const file *source = a->zip.source;
    out->real = tensor_from_view(a->memory, part, p.size, p.steps, source, offset, a->err);
    if (part != p.type)
        out->imaginary = tensor_from_view(a->memory, part, p.size, p.steps, source,
                                          offset + dtype_size(part), a->err);
    out->place = arena_printf(a->scratch, "%llu %d %s %s", (unsigned long long)offset, (int)p.type,
                              extent_print(p.size).text, extent_print(p.steps).text);
    return !failed(a->err) && (out->place || fail_memory(a->err));
}

static bool refuse_form(const pt2_archive *a, const char *name, const char *form)
{
    return fail(a->err, ERROR_UNSUPPORTED,
                "%s: %s is %s\nExport the model with plain, dense float weights, before any "
                "quantisation, and save it again with torch.export.save.",
                a->zip.source->path, name, form);
}

bool pt2_tensor(pt2_archive *a, const char *name, stored_tensor *out)
{
    *out = (stored_tensor){0};
    const char *path = a->zip.source->path;
    bool is_weight = json_has(a->weights, name);
    json entry = json_get(is_weight ? a->weights : a->constants, name);
    if (!json_present(entry))
        return fail(a->err, ERROR_INPUT, "%s lacks the tensor %s\n" SAVE_AGAIN, path, name);
    if (json_as_bool(json_get(entry, "use_pickle"), false))
        return refuse_form(a, name, "a pickled object, such as a tensor subclass");
    json meta = json_need(entry, "tensor_meta");
    placement p = read_placement(meta);
    if (!p.type || json_as_int(json_get(meta, "layout"), STRIDED_LAYOUT) != STRIDED_LAYOUT)
        return refuse_form(a, name, "sparse, or of a type that is not read");
    const char *stored_as = json_as_string(json_need(entry, "path_name"), "");
    const zip_member *member = find(a, is_weight ? WEIGHT_FOLDER : CONSTANT_FOLDER, stored_as);
    if (member && !member->is_plain)
        return refuse_form(a, name, "compressed, so the archive was zipped again");
    if (!member || !fits(p, member->size))
        return fail(a->err, ERROR_INPUT,
                    "%s lacks bytes of the tensor %s\nThe file is damaged, or the model was on the "
                    "meta device. Load its weights and save it again.",
                    path, name);
    uint64_t offset = 0;
    return !failed(a->err) && zip_locate(&a->zip, member, &offset, a->err) &&
           make_views(a, p, offset, out) &&
           expansion_add(&a->bytes, tensor_bytes(out->real), path, a->err);
}
