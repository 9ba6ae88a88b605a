/* Loading ONNX Runtime. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/loader.h"
#include "os/process.h"
#include "runtime/engine.h"
#include "runtime/search.h"

#define HOW_TO_GET                                                                      \
    "Run `pip install --upgrade onnxruntime` in the active Python environment, or set " \
    "ONNXPRESS_ORT to libonnxruntime's file or folder. `convert --quick` needs no ONNX Runtime."

bool runtime_check(const runtime *engine, ort_status *status, const char *action,
                   const char *subject, error *err)
{
    if (!status)
        return true;
    char reason[ERROR_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", engine->api->GetErrorMessage(status));
    engine->api->ReleaseStatus(status);
    for (char *newline = strchr(reason, '\n'); newline; newline = strchr(newline, '\n'))
        *newline = newline[1] ? ' ' : '\0';
    return fail(err, ERROR_RUNTIME, "ONNX Runtime cannot %s %s: %s", action, subject, reason);
}

static bool is_recent(const char *version)
{
    char *rest = NULL;
    long major = strtol(version, &rest, 10);
    return major > 1 ||
           (major == 1 && *rest == '.' && strtol(rest + 1, NULL, 10) >= ORT_TABLE_VERSION);
}

static bool take_table(runtime *engine, void *library, const char *path, error *err)
{
    loaded_function *symbol = loader_find(library, "OrtGetApiBase");
    if (!symbol)
        return fail(err, ERROR_RUNTIME, "%s is not ONNX Runtime's library\n" HOW_TO_GET, path);
    const ort_base *(*get_base)(void) = (const ort_base *(*)(void))symbol;
    const ort_base *base = get_base();

    /* The version comes first: a library that is asked for too new a table prints a complaint. */
    engine->version = base->GetVersionString();
    if (is_recent(engine->version))
        engine->api = (const ort_api *)base->GetApi(ORT_TABLE_VERSION);
    if (!engine->api)
        return fail(err, ERROR_RUNTIME,
                    "%s is ONNX Runtime %s, but 1.%d or a later 1.x is needed\n" HOW_TO_GET, path,
                    engine->version, ORT_TABLE_VERSION);
    const char *origin = path[0] == '/' ? NULL : loader_origin(symbol);
    engine->path = origin ? origin : path;
    return true;
}

/* The library stays loaded for good, because it cannot be unloaded cleanly. */
static bool load(runtime *engine, const char *path, error *err)
{
    const char *reason = NULL;
    void *library = loader_open(path, &reason);
    if (!library)
        return fail(err, ERROR_RUNTIME, "cannot load ONNX Runtime: %s\n" HOW_TO_GET, reason);
    return take_table(engine, library, path, err);
}

/* A library that is broken or too old matters only if there is no other. */
static bool load_first(runtime *engine, string_list paths, bool ask_loader, error *err)
{
    error first = {0};
    for (size_t i = 0; i < paths.count; i++) {
        if (load(engine, paths.items[i], &first))
            return true;
    }
    error ignored = {0};
    if (ask_loader && (load(engine, "libonnxruntime.so.1", &ignored) ||
                       load(engine, "libonnxruntime.so", &ignored)))
        return true;
    error_set(&first, ERROR_RUNTIME, "ONNX Runtime was not found\n" HOW_TO_GET);
    if (!failed(err))
        *err = first;
    return false;
}

static bool find_and_load(runtime *engine, arena *memory, error *err)
{
    string_list paths = {0};
    const char *chosen = getenv("ONNXPRESS_ORT");
    if (chosen && *chosen)
        return search_chosen(memory, chosen, &paths, err) && load_first(engine, paths, false, err);
    return search_usual(memory, process_program(memory), &paths, err) &&
           load_first(engine, paths, loader_is_safe_to_ask(), err);
}

static void discard_log(void *user, unsigned severity, const char *category, const char *id,
                        const char *location, const char *message)
{
    (void)user;
    (void)severity;
    (void)category;
    (void)id;
    (void)location;
    (void)message;
}

static void release_engine(void *resource)
{
    const runtime *engine = resource;
    if (engine->cpu)
        engine->api->ReleaseMemoryInfo(engine->cpu);
    if (engine->env)
        engine->api->ReleaseEnv(engine->env);
}

static bool start(runtime *engine, error *err)
{
    const ort_api *api = engine->api;
    ort_status *status =
        api->CreateEnvWithCustomLogger(discard_log, NULL, ORT_LOG_FATAL, "onnxpress", &engine->env);
    if (!status)
        status = api->DisableTelemetryEvents(engine->env);
    if (!status)
        status = api->CreateCpuMemoryInfo(ORT_PLAIN_ALLOCATOR, ORT_DEFAULT_MEMORY, &engine->cpu);
    if (!status)
        status = api->GetAllocatorWithDefaultOptions(&engine->allocator);
    return runtime_check(engine, status, "start from", engine->path, err);
}

runtime *runtime_open(arena *memory, error *err)
{
    /* Official builds store a device identifier and report to Microsoft as they start, before
     * DisableTelemetryEvents can be called. Only this variable prevents that. */
    runtime *engine = arena_new(memory, runtime, 1);
    if (!engine || !process_default_variable("ORT_DISABLE_TELEMETRY", "1") ||
        !arena_defer(memory, release_engine, engine))
        return no_memory(err);
    return find_and_load(engine, memory, err) && start(engine, err) ? engine : NULL;
}

const char *runtime_version(const runtime *engine)
{
    return engine->version;
}

const char *runtime_path(const runtime *engine)
{
    return engine->path;
}
