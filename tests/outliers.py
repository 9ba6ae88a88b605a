"""Edits that leave a tiny checkpoint's function about as it was, but give a few channels a range
that swamps the others."""

import re

import numpy as np

CHANNELS = [1, 7, 20]
# The modules that make a channel, and the one that reads it.
PLACES = {
    "attention": (r"attention\.self\.value(_proj)?", "attention.output.dense"),
    "feed-forward": (r"intermediate\.dense", "output.dense"),
}


def scale_up(place, factor, layers=r"\d+"):
    def edit(tensors):
        maker, reader = PLACES[place]
        found = [re.fullmatch(rf"(.*\.layer\.{layers}\.){maker}\.weight", name) for name in tensors]
        assert any(found)
        for match in filter(None, found):
            for name in (match[0], match[0].removesuffix("weight") + "bias"):
                tensors[name][CHANNELS] *= np.float32(factor)
            tensors[f"{match[1]}{reader}.weight"][:, CHANNELS] /= np.float32(factor)

    return edit
