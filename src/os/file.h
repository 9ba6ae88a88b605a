/* Reading and writing files by offset. Files are never mapped: mapping counts against resident
 * memory, and a mapped file that shrinks kills the process. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Closed with its arena. Any number of threads may read and write at once. */
typedef struct file {
    const char *path;
    uint64_t size;    /* when it was opened */
    int64_t modified; /* nanoseconds since 1970 */
    int descriptor;
} file;

/* Opens a regular file for reading. A Git LFS pointer is refused, with the way out. */
file *file_open(arena *memory, const char *path, error *err);

/* Reads exactly `size` bytes. */
bool file_read(const file *source, uint64_t offset, void *bytes, size_t size, error *err);

/* Fails if a file that is open in `memory` has been written to since it was opened, so that what
 * was read from it may be a mix of two versions. */
bool files_unchanged(const arena *memory, error *err);

/* The whole file, followed by a NUL that `size` does not count. */
char *file_load(arena *memory, const char *path, size_t *size, error *err);

/* Creates or empties a file and reserves `size` bytes, so that a full disk shows at once. */
file *file_create(arena *memory, const char *path, uint64_t size, error *err);

/* Opens a file to go on writing and reading it, or creates it. Never follows a link. */
file *file_resume(arena *memory, const char *path, error *err);

/* Cuts or extends the file, and updates its `size`. */
bool file_resize(file *target, uint64_t size, error *err);

/* Free bytes on the file's disk; infinite if the system does not say. */
double file_room(const file *target);

bool file_write(const file *target, uint64_t offset, const void *bytes, size_t size, error *err);

/* Waits until what was written is on the disk, where the file system can promise that. */
bool file_sync(const file *target, error *err);

/* Closes a file early. Do so after writing: some file systems report failure only here. */
bool file_close(file *target, error *err);

/* Writes a whole file in place; the caller stages it if readers must never see a part. */
bool file_save(const char *path, const void *bytes, size_t size, error *err);
bool file_copy(const char *from, const char *to, error *err);
