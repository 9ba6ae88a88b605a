/* The part of ONNX Runtime's C interface that is used here. The interface is a table of functions
 * that only ever grows at its end, so building needs no ONNX Runtime, and any later release works.
 * tests/test_runtime_api.py compares every slot and constant with the official header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Release 1.N offers versions up to N. */
enum { ORT_TABLE_VERSION = 16 };

typedef struct OrtAllocator ort_allocator;
typedef struct OrtEnv ort_env;
typedef struct OrtMemoryInfo ort_memory_info;
typedef struct OrtRunOptions ort_run_options;
typedef struct OrtSession ort_session;
typedef struct OrtSessionOptions ort_options;
typedef struct OrtStatus ort_status; /* NULL means success */
typedef struct OrtTensorTypeAndShapeInfo ort_shape;
typedef struct OrtTypeInfo ort_type;
typedef struct OrtValue ort_value;

/* Enumerations are `unsigned` below, or `int` if they have a negative member. */
enum { ORT_LOG_FATAL = 4, ORT_PLAIN_ALLOCATOR = 0, ORT_DEFAULT_MEMORY = 0 };

/* Types have ONNX's numbers, but for these, which ONNX Runtime took up in another order. */
enum { ORT_UINT2 = 24, ORT_INT2 = 25, ORT_FLOAT8_E8M0 = 26 };

typedef void ort_logger(void *user, unsigned severity, const char *category, const char *id,
                        const char *location, const char *message);

/* Inputs and outputs are described by the same three calls. */
typedef ort_status *ort_port_count(const ort_session *, size_t *count);
typedef ort_status *ort_port_type(const ort_session *, size_t index, ort_type **);
typedef ort_status *ort_port_name(const ort_session *, size_t index, ort_allocator *, char **name);

#define ORT_SKIP(first, last) void (*unused_##first[(last) - (first) + 1])(void)

typedef struct ort_api {
    ORT_SKIP(0, 1);
    const char *(*GetErrorMessage)(const ort_status *);
    ORT_SKIP(3, 3);
    ort_status *(*CreateEnvWithCustomLogger)(ort_logger *, void *user, unsigned severity,
                                             const char *id, ort_env **);
    ORT_SKIP(5, 5);
    ort_status *(*DisableTelemetryEvents)(const ort_env *);
    ort_status *(*CreateSession)(const ort_env *, const char *path, const ort_options *,
                                 ort_session **);
    ORT_SKIP(8, 8);
    ort_status *(*Run)(ort_session *, const ort_run_options *, const char *const *input_names,
                       const ort_value *const *inputs, size_t input_count,
                       const char *const *output_names, size_t output_count, ort_value **outputs);
    ort_status *(*CreateSessionOptions)(ort_options **);
    ORT_SKIP(11, 13);
    ort_status *(*EnableProfiling)(ort_options *, const char *prefix);
    ORT_SKIP(15, 16);
    ort_status *(*DisableMemPattern)(ort_options *);
    ORT_SKIP(18, 21);
    ort_status *(*SetSessionLogSeverityLevel)(ort_options *, int severity);
    ORT_SKIP(23, 23);
    ort_status *(*SetIntraOpNumThreads)(ort_options *, int threads);
    ORT_SKIP(25, 29);
    ort_port_count *SessionGetInputCount;
    ort_port_count *SessionGetOutputCount;
    ORT_SKIP(32, 32);
    ort_port_type *SessionGetInputTypeInfo;
    ort_port_type *SessionGetOutputTypeInfo;
    ORT_SKIP(35, 35);
    ort_port_name *SessionGetInputName;
    ort_port_name *SessionGetOutputName;
    ORT_SKIP(38, 47);
    ort_status *(*CreateTensorAsOrtValue)(ort_allocator *, const int64_t *dims, size_t rank,
                                          unsigned type, ort_value **);
    ort_status *(*CreateTensorWithDataAsOrtValue)(const ort_memory_info *, void *data, size_t size,
                                                  const int64_t *dims, size_t rank, unsigned type,
                                                  ort_value **);
    ORT_SKIP(50, 50);
    ort_status *(*GetTensorMutableData)(ort_value *, void **data);
    ORT_SKIP(52, 52);
    ort_status *(*GetStringTensorDataLength)(const ort_value *, size_t *size);
    ort_status *(*GetStringTensorContent)(const ort_value *, void *bytes, size_t size,
                                          size_t *starts, size_t count);
    ort_status *(*CastTypeInfoToTensorInfo)(const ort_type *, const ort_shape **);
    ORT_SKIP(56, 59);
    ort_status *(*GetTensorElementType)(const ort_shape *, unsigned *type);
    ort_status *(*GetDimensionsCount)(const ort_shape *, size_t *rank);
    ort_status *(*GetDimensions)(const ort_shape *, int64_t *dims, size_t rank);
    ORT_SKIP(63, 65);
    ort_status *(*GetTypeInfo)(const ort_value *, ort_type **);
    ORT_SKIP(67, 68);
    ort_status *(*CreateCpuMemoryInfo)(int allocator_kind, int memory_kind, ort_memory_info **);
    ORT_SKIP(70, 75);
    ort_status *(*AllocatorFree)(ort_allocator *, void *);
    ORT_SKIP(77, 77);
    ort_status *(*GetAllocatorWithDefaultOptions)(ort_allocator **);
    ORT_SKIP(79, 91);
    void (*ReleaseEnv)(ort_env *);
    void (*ReleaseStatus)(ort_status *);
    void (*ReleaseMemoryInfo)(ort_memory_info *);
    void (*ReleaseSession)(ort_session *);
    void (*ReleaseValue)(ort_value *);
    ORT_SKIP(97, 97);
    void (*ReleaseTypeInfo)(ort_type *);
    ORT_SKIP(99, 99);
    void (*ReleaseSessionOptions)(ort_options *);
    ORT_SKIP(101, 109);
    ort_status *(*SessionEndProfiling)(ort_session *, ort_allocator *, char **path);
    ORT_SKIP(111, 129);
    ort_status *(*AddSessionConfigEntry)(ort_options *, const char *key, const char *value);
    ORT_SKIP(131, 251);
    ort_status *(*GetResizedStringTensorElementBuffer)(ort_value *, size_t index, size_t size,
                                                       char **bytes);
} ort_api;

/* What the library's one exported function, OrtGetApiBase, returns. */
typedef struct ort_base {
    const struct OrtApi *(*GetApi)(uint32_t version); /* an ort_api */
    const char *(*GetVersionString)(void);
} ort_base;
