/* The two containers of torch.save: a zip archive since PyTorch 1.6, a run of pickles before. */
#pragma once

#include "archive/pickle.h"
#include "archive/zip.h"
#include "tensor/dtype.h"

typedef struct torch_file {
    const file *stored;
    arena *memory;
    error *err;
    const pickled *root;
    zip_archive zip;    /* empty in the older format */
    const char *folder; /* of the archive's members, with its slash */
    map offsets;        /* in the older format: from a storage's key to where it lies */
} torch_file;

typedef struct torch_storage {
    dtype type;
    uint64_t offset, count; /* seen to lie inside the file */
} torch_storage;

bool torch_file_open(torch_file *f, arena *memory, const file *stored, error *err);

/* Finds the storage that a persistent id stands for. */
bool torch_file_storage(const torch_file *f, const pickled *id, torch_storage *found);
