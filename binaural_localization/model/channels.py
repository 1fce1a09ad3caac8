"""What a model file needs of a stream, read without the code that a whole model takes."""

import json
from pathlib import Path

import numpy as np

from binaural_localization.audio.channels import NO_MODEL, Microphones

_MOST_BYTES = 2**20


def stored_microphones(path: Path) -> Microphones:
    """`NO_MODEL` for two ears, and for what is no model: `read_model` says what is wrong there."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if arrays.zip.getinfo("metadata.npy").file_size > _MOST_BYTES:
                return NO_MODEL
            array = json.loads(str(arrays["metadata"]))["array"]
        channels = array["channels"] and tuple(map(int, array["channels"]))
        return Microphones(len(array["positions"]), channels or None)
    except Exception:  # On damage, zipfile and numpy raise nearly any kind.
        return NO_MODEL
