#include "assess/run_arrays.h"

#include <string.h>
#include <strings.h>

#include "data/npz.h"
#include "measure/feeds.h"
#include "onnx/onnx.h"

static bool save(arena *memory, ndarray_list outputs, const char *path, const progress *listener,
                 error *err)
{
    ndarray_list kept = {arena_new(memory, ndarray, outputs.count)};
    if (!kept.items)
        return fail_memory(err);
    for (size_t i = 0; i < outputs.count; i++) {
        ndarray array = outputs.items[i];
        if (array.type == DTYPE_BFLOAT16 &&
            !ndarray_convert(memory, &array, DTYPE_FLOAT32, path, err))
            return false;
        if (dtype_size(array.type) > 0)
            kept.items[kept.count++] = array;
        else
            progress_say(listener, PROGRESS_WARNING,
                         "the output %s is not a tensor of numbers, and is not saved", array.name);
    }
    return npz_save(path, kept, err);
}

bool run_arrays(arena *memory, const load_settings *settings, const char *data, const char *output,
                ndarray_list *outputs, error *err)
{
    const char *suffix = output ? strrchr(output, '.') : NULL;
    if (output && !(suffix && strcasecmp(suffix, ".npz") == 0))
        return fail(err, ERROR_USAGE, "the outputs go in an .npz file, but %s is not named as one",
                    output);
    const char *path = load_graph_path(memory, settings, err);
    ndarray_list given;
    if (!path || !npz_load(memory, data, &given, err))
        return false;
    const session *s = load_session(memory, path, settings, err);
    if (!s)
        return false;
    error ignored = {0}; /* the graph serves only for the original names of renamed inputs */
    const model *m = onnx_read(memory, path, &ignored);
    ndarray_list inputs;
    return feeds_bind(memory, given, data, session_inputs(s), m, &inputs, err) &&
           session_run(s, memory, inputs, outputs, err) &&
           (!output || save(memory, *outputs, output, &settings->listener, err));
}
