/* Loading a model, describing it and running it. */
#include <limits.h>
#include <string.h>

#include "base/checked.h"
#include "base/progress.h"
#include "runtime/engine.h"

struct session {
    const runtime *engine;
    const char *path;
    ort_session *handle;
    ndarray_list inputs, outputs;
    ndarray held; /* no name if there is none */
};

/* Values that are released together; some may be NULL. */
typedef struct value_list {
    const ort_api *api;
    ort_value **items;
    size_t count;
} value_list;

static bool check(const session *model, ort_status *status, const char *action, error *err)
{
    return runtime_check(model->engine, status, action, model->path, err);
}

static const struct {
    unsigned theirs;
    dtype ours;
} renumbered[] = {
    {ORT_UINT2, DTYPE_UINT2}, {ORT_INT2, DTYPE_INT2}, {ORT_FLOAT8_E8M0, DTYPE_FLOAT8_E8M0}};

static dtype our_type(unsigned theirs)
{
    for (size_t i = 0; i < COUNT_OF(renumbered); i++) {
        if (renumbered[i].theirs == theirs)
            return renumbered[i].ours;
    }
    return (dtype)theirs;
}

static unsigned their_type(dtype ours)
{
    for (size_t i = 0; i < COUNT_OF(renumbered); i++) {
        if (renumbered[i].ours == ours)
            return renumbered[i].theirs;
    }
    return ours;
}

static bool read_shape(const session *model, const ort_shape *shape, ndarray *array, error *err)
{
    const ort_api *api = model->engine->api;
    unsigned type = 0;
    size_t rank = 0;
    if (!check(model, api->GetTensorElementType(shape, &type), "describe", err) ||
        !check(model, api->GetDimensionsCount(shape, &rank), "describe", err))
        return false;
    if (rank > MAX_RANK)
        return fail(err, ERROR_UNSUPPORTED, "%s: %s has %zu dimensions; at most %d are supported",
                    model->path, array->name, rank, MAX_RANK);
    array->type = our_type(type);
    array->rank = (int)rank;
    return check(model, api->GetDimensions(shape, array->dims, rank), "describe", err);
}

/* Releases `type`, which may be NULL. What is not a tensor stays DTYPE_UNKNOWN. */
static bool take_type(const session *model, ort_type *type, ndarray *array, error *err)
{
    if (!type)
        return true;
    const ort_api *api = model->engine->api;
    const ort_shape *shape = NULL;
    bool ok = check(model, api->CastTypeInfoToTensorInfo(type, &shape), "describe", err) &&
              (!shape || read_shape(model, shape, array, err));
    api->ReleaseTypeInfo(type);
    return ok;
}

static bool take_name(const session *model, arena *memory, char *name, ndarray *port, error *err)
{
    const runtime *engine = model->engine;
    port->name = arena_strdup(memory, name);
    return check(model, engine->api->AllocatorFree(engine->allocator, name), "describe", err) &&
           (port->name || fail_memory(err));
}

static bool read_ports(const session *model, arena *memory, ort_port_count *get_count,
                       ort_port_name *get_name, ort_port_type *get_type, ndarray_list *ports,
                       error *err)
{
    if (!check(model, get_count(model->handle, &ports->count), "describe", err))
        return false;
    ports->items = arena_new(memory, ndarray, ports->count);
    if (!ports->items)
        return fail_memory(err);
    ort_allocator *allocator = model->engine->allocator;
    for (size_t i = 0; i < ports->count; i++) {
        char *name = NULL;
        ort_type *type = NULL;
        if (!check(model, get_name(model->handle, i, allocator, &name), "describe", err) ||
            !take_name(model, memory, name, &ports->items[i], err) ||
            !check(model, get_type(model->handle, i, &type), "describe", err) ||
            !take_type(model, type, &ports->items[i], err))
            return false;
    }
    return true;
}

/* Optimisation stays at its default, so that what is verified is what users will run. */
static ort_status *create(session *model, size_t threads, const char *profile_prefix)
{
    const ort_api *api = model->engine->api;
    ort_options *options = NULL;
    ort_status *status = api->CreateSessionOptions(&options);
    if (status)
        return status;
    status = api->SetSessionLogSeverityLevel(options, ORT_LOG_FATAL);
    if (!status)
        status = api->SetIntraOpNumThreads(options, (int)min_size(threads, INT_MAX));
    if (!status) /* Threads that spin while they wait take cores from other sessions. */
        status = api->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0");
    if (!status) /* A pattern serves only inputs of the same shape, which seldom come twice. */
        status = api->DisableMemPattern(options);
    if (!status && profile_prefix)
        status = api->EnableProfiling(options, profile_prefix);
    if (!status)
        status = api->CreateSession(model->engine->env, model->path, options, &model->handle);
    api->ReleaseSessionOptions(options);
    return status;
}

static void release_session(void *resource)
{
    const session *model = resource;
    model->engine->api->ReleaseSession(model->handle);
}

session *session_open(arena *memory, const runtime *engine, const char *path, size_t threads,
                      error *err)
{
    return session_open_profiled(memory, engine, path, threads, NULL, err);
}

session *session_open_profiled(arena *memory, const runtime *engine, const char *path,
                               size_t threads, const char *prefix, error *err)
{
    session *model = arena_new(memory, session, 1);
    const char *kept_path = arena_strdup(memory, path);
    if (!model || !kept_path)
        return no_memory(err);
    *model = (session){.engine = engine, .path = kept_path};
    if (!progress_check(err) || !check(model, create(model, threads, prefix), "load", err))
        return NULL;
    if (!arena_defer(memory, release_session, model))
        return no_memory(err);
    const ort_api *api = engine->api;
    bool ok = read_ports(model, memory, api->SessionGetInputCount, api->SessionGetInputName,
                         api->SessionGetInputTypeInfo, &model->inputs, err) &&
              read_ports(model, memory, api->SessionGetOutputCount, api->SessionGetOutputName,
                         api->SessionGetOutputTypeInfo, &model->outputs, err);
    return ok ? model : NULL;
}

bool session_end_profile(const session *model, error *err)
{
    const runtime *engine = model->engine;
    char *path = NULL;
    return check(model, engine->api->SessionEndProfiling(model->handle, engine->allocator, &path),
                 "profile", err) &&
           check(model, engine->api->AllocatorFree(engine->allocator, path), "profile", err);
}

ndarray_list session_inputs(const session *model)
{
    return model->inputs;
}

ndarray_list session_outputs(const session *model)
{
    return model->outputs;
}

void session_hold(session *model, ndarray input)
{
    size_t kept = 0;
    for (size_t i = 0; i < model->inputs.count; i++) {
        if (strcmp(model->inputs.items[i].name, input.name) != 0)
            model->inputs.items[kept++] = model->inputs.items[i];
    }
    model->inputs.count = kept;
    model->held = input;
}

static bool add_held(const session *model, arena *memory, ndarray_list *inputs)
{
    ndarray *all = arena_new(memory, ndarray, inputs->count + 1);
    for (size_t i = 0; all && i <= inputs->count; i++)
        all[i] = i < inputs->count ? inputs->items[i] : model->held;
    *inputs = (ndarray_list){all, inputs->count + 1};
    return all != NULL;
}

static void release_values(void *resource)
{
    const value_list *values = resource;
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i])
            values->api->ReleaseValue(values->items[i]);
    }
}

static value_list *new_values(const session *model, arena *memory, size_t count)
{
    value_list *values = arena_new(memory, value_list, 1);
    ort_value **items = arena_new(memory, ort_value *, count);
    if (!values || !items)
        return NULL;
    *values = (value_list){model->engine->api, items, count};
    return arena_defer(memory, release_values, values) ? values : NULL;
}

static const char **names_of(arena *memory, ndarray_list arrays)
{
    const char **names = arena_new(memory, const char *, arrays.count);
    for (size_t i = 0; names && i < arrays.count; i++)
        names[i] = arrays.items[i].name;
    return names;
}

/* Element by element, since the call that fills a whole tensor stops at a NUL. */
static bool copy_strings_in(const session *model, const ndarray *input, ort_value **value,
                            error *err)
{
    const ort_api *api = model->engine->api;
    const text_span *texts = input->data;
    ort_status *status = api->CreateTensorAsOrtValue(model->engine->allocator, input->dims,
                                                     (size_t)input->rank, input->type, value);
    for (size_t i = 0; !status && i < ndarray_count(input); i++) {
        char *bytes = NULL;
        status = api->GetResizedStringTensorElementBuffer(*value, i, texts[i].length, &bytes);
        if (!status && texts[i].length > 0)
            memcpy(bytes, texts[i].bytes, texts[i].length);
    }
    return check(model, status, "run", err);
}

static bool copy_strings_out(const session *model, arena *memory, const ort_value *value,
                             ndarray *output, error *err)
{
    const ort_api *api = model->engine->api;
    size_t count = ndarray_count(output);
    size_t size = 0;
    if (!check(model, api->GetStringTensorDataLength(value, &size), "run", err))
        return false;
    char *bytes = arena_alloc(memory, size, 1);
    size_t *starts = arena_new(memory, size_t, count + 1);
    text_span *texts = arena_new(memory, text_span, count);
    if (!bytes || !starts || !texts)
        return fail_memory(err);
    if (!check(model, api->GetStringTensorContent(value, bytes, size, starts, count), "run", err))
        return false;
    starts[count] = size;
    for (size_t i = 0; i < count; i++)
        texts[i] = (text_span){bytes + starts[i], starts[i + 1] - starts[i]};
    output->data = texts;
    return true;
}

/* The value borrows the array's data, unless that is strings. */
static bool wrap_input(const session *model, const ndarray *input, ort_value **value, error *err)
{
    bool is_text = input->type == DTYPE_STRING;
    size_t size = is_text ? sizeof(text_span) : dtype_size(input->type);
    if (size == 0)
        return fail(err, ERROR_UNSUPPORTED, "%s: the input %s has the unsupported type %s",
                    model->path, input->name, dtype_name(input->type));
    bool valid = input->rank >= 0 && input->rank <= MAX_RANK;
    for (int i = 0; valid && i < input->rank; i++)
        valid = input->dims[i] >= 0 && checked_mul(size, input->dims[i], &size);
    if (!valid)
        return fail(err, ERROR_INTERNAL, "the input %s has an impossible shape", input->name);
    if (is_text)
        return copy_strings_in(model, input, value, err);
    ort_status *status = model->engine->api->CreateTensorWithDataAsOrtValue(
        model->engine->cpu, input->data, size, input->dims, (size_t)input->rank,
        their_type(input->type), value);
    return check(model, status, "run", err);
}

/* Likewise, the array borrows the value's. */
static bool unwrap_output(const session *model, arena *memory, ort_value *value, ndarray *output,
                          error *err)
{
    const ort_api *api = model->engine->api;
    ort_type *type = NULL;
    if (!check(model, api->GetTypeInfo(value, &type), "run", err) ||
        !take_type(model, type, output, err))
        return false;
    if (output->type == DTYPE_STRING)
        return copy_strings_out(model, memory, value, output, err);
    return dtype_size(output->type) == 0 ||
           check(model, api->GetTensorMutableData(value, &output->data), "run", err);
}

bool session_run(const session *model, arena *memory, ndarray_list inputs, ndarray_list *outputs,
                 error *err)
{
    if (!progress_check(err))
        return false;
    if (model->held.name && !add_held(model, memory, &inputs))
        return fail_memory(err);
    size_t count = model->outputs.count;
    value_list *fed = new_values(model, memory, inputs.count);
    value_list *given = new_values(model, memory, count);
    const char **input_names = names_of(memory, inputs);
    const char **output_names = names_of(memory, model->outputs);
    ndarray *results = arena_new(memory, ndarray, count);
    if (!fed || !given || !input_names || !output_names || !results)
        return fail_memory(err);
    for (size_t i = 0; i < inputs.count; i++) {
        if (!wrap_input(model, &inputs.items[i], &fed->items[i], err))
            return false;
    }
    ort_status *status = model->engine->api->Run(model->handle, NULL, input_names,
                                                 (const ort_value *const *)fed->items, inputs.count,
                                                 output_names, count, given->items);
    if (!check(model, status, "run", err))
        return false;
    for (size_t i = 0; i < count; i++) {
        results[i].name = output_names[i];
        if (given->items[i] && !unwrap_output(model, memory, given->items[i], &results[i], err))
            return false;
    }
    *outputs = (ndarray_list){results, count};
    return true;
}
