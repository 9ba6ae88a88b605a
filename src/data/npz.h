/* Files of arrays, as NumPy's save, savez and savez_compressed write them. */
#pragma once

#include "data/array.h"

/* Whether the name ends in .npz or .npy, in any letter case. */
bool npz_is_named(const char *path);

/* Every array of an .npz, in the archive's order; or the one of an .npy, called arr_0 as savez
 * would call it. One that holds anything but numbers is left `unread`, so nothing is unpickled. */
bool npz_load(arena *memory, const char *path, ndarray_list *arrays, error *err);

/* Appends `path` if it is a file; else the paths of the .npz and .npy files in that folder, sorted
 * by name, of which there must be one. */
bool npz_list(arena *memory, const char *path, string_list *paths, error *err);

/* The file appears whole or not at all. A type that NumPy lacks is an ERROR_UNSUPPORTED. */
bool npz_save(const char *path, ndarray_list arrays, error *err);
