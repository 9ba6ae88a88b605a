"""Seeds for the readers of tokenizers and samples."""

import io

import numpy as np


def saved(save, *args, **arrays):
    stream = io.BytesIO()
    save(stream, *args, **arrays)
    return stream.getvalue()


def arrays(_scratch):
    table = np.arange(6).reshape(2, 3)
    for array in (table, np.asfortranarray(table, ">f4"), table > 2, np.float16(1)):
        yield saved(np.save, array)
    for save in (np.savez, np.savez_compressed):
        yield saved(save, ids=table, words=np.array(["a"]))


SEEDS = {"npy": arrays}
