"""The model file: an .npz of arrays and JSON metadata, which holds no code."""

import dataclasses
import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, cast

import numpy as np

from binaural_localization.audio.channels import MICROPHONE_LIMITS
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.registry import CUE_SETS, cue_set
from binaural_localization.cues.spectral import SLOTS, SpectralCues
from binaural_localization.errors import BinauralError
from binaural_localization.model.array import MicrophoneArray
from binaural_localization.model.migration import from_format_1
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.model.model import Measurements, Model
from binaural_localization.outputs import Outputs

FORMAT = 2
MAX_BYTES = 32 * 2**20
"""Unpacked. The largest that the trainer writes, of eight microphones in a shell, has 20 MiB."""
MAX_BANDS = 256
MAX_AZIMUTHS = 720
WIDEST_FITTED = 3.0
"""Metres. The way round a shell is longer than that through it."""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write `model` to exactly `path`. A file already there is replaced only by a whole one."""
    content = model_bytes(model)
    with Outputs(Path(path)) as outputs, outputs.draft(Path(path)) as draft:
        draft.write_bytes(content)


def model_bytes(model: Model) -> bytes:
    """The content of the model's file."""
    _check(model)
    metadata = {
        "format": FORMAT,
        "cues": model.cues.name,
        "cue_settings": dataclasses.asdict(cast(Any, model.cues)),
        "bands": model.bands.tolist(),
        "measured_azimuths": model.measured_azimuths.tolist(),
        "origin": model.origin,
        "generic": model.generic,
        "training": dict(model.training),
    }
    if array := model.array:
        metadata["array"] = dataclasses.asdict(array) | {"positions": array.positions.tolist()}
    arrays: dict[str, Any] = {"metadata": np.array(json.dumps(metadata)), **_arrays(model)}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def _arrays(model: Model) -> dict[str, Any]:
    mixtures, measured = model.mixtures, model.measurements
    parts = {field.name: getattr(mixtures, field.name) for field in dataclasses.fields(mixtures)}
    parts |= {"expansion": model.expansion, **(measured._asdict() if measured else {})}
    return {name: part for name, part in parts.items() if part is not None}


def read_model(path: str | os.PathLike[str]) -> Model:
    """The model in the file at `path`."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
            if size > MAX_BYTES:
                raise BinauralError(
                    f"{path} unpacks to {size >> 20} MiB, and a model has at most "
                    f"{MAX_BYTES >> 20} MiB. Name a file written by `binaural train` or "
                    "`binaural calibrate`."
                )
            file.seek(0)
            with np.load(file, allow_pickle=False) as arrays:
                return _parse(arrays, path)
        except BinauralError:
            raise
        except Exception as error:  # On damage, zipfile and numpy raise nearly any kind.
            raise BinauralError(
                f"{path} is not a model file, or is damaged ({error}). Copy it again, or make one "
                "with `binaural train` or `binaural calibrate`."
            ) from error


def _parse(arrays: Any, path: str | os.PathLike[str]) -> Model:
    metadata = json.loads(str(arrays["metadata"]))
    if metadata["format"] > FORMAT or metadata["cues"] not in CUE_SETS:
        raise BinauralError(
            f"{path} was written by a newer release (model format {metadata['format']}, cue set "
            f"{metadata['cues']!r}; this one reads up to format {FORMAT}). "
            "Update binaural_localization, or train the model again with this release."
        )
    cues = cue_set(metadata["cues"], **metadata["cue_settings"])
    model = Model(
        cues=cues,
        bands=np.array(metadata["bands"], np.int64),
        mixtures=Mixtures(
            arrays["weights"], arrays["means"], arrays["variances"], arrays.get("steering")
        ),
        measured_azimuths=np.array(metadata["measured_azimuths"], np.float64),
        origin=str(metadata["origin"]),
        expansion=arrays.get("expansion"),
        training=dict(metadata["training"]),
        generic=bool(metadata["generic"]),
        measurements=Measurements(*map(arrays.get, Measurements._fields))
        if "impulses" in arrays
        else None,
        array=_array(**metadata["array"]) if "array" in metadata else None,
    )
    if metadata["format"] == 1:
        _check(model, steered=False)
        model = from_format_1(model)
    _check(model)
    return model


def _array(positions: Any, channels: Any, inverted: Any, heights_known: Any) -> MicrophoneArray:
    return MicrophoneArray(
        np.array(positions, np.float64),
        None if channels is None else tuple(map(int, channels)),
        tuple(map(int, inverted)),
        bool(heights_known),
    )


def _check_array(model: Model) -> None:
    count, array = model.microphones, model.array
    if not (MICROPHONE_LIMITS[0] <= count <= MICROPHONE_LIMITS[1] if array else count == 2):
        raise ValueError(f"it has {count} microphones")
    if array and not (
        array.positions.shape == (count, 3)
        and np.isfinite(array.positions).all()
        and 0 < array.aperture < WIDEST_FITTED
        and model.expansion is not None
        and (array.channels is None or len({c for c in array.channels if c >= 0}) == count)
    ):
        raise ValueError("its microphones' positions or channels are out of range")


def _check(model: Model, steered: bool = True) -> None:
    """Raise ValueError unless the parts fit together and can be scored."""
    _check_array(model)
    mixtures, expansion = model.mixtures, model.expansion
    pairs = pairs_of(model.microphones).count
    directions = len(model.scored_azimuths) * (len(model.array.elevations) if model.array else 1)
    bands, azimuths, components = mixtures.weights.shape
    shape = (bands, azimuths, components, len(model.cues.dimensions))
    numbers = [*_arrays(model).values(), model.measured_azimuths]
    steering = (bands, azimuths, SLOTS) if steered and isinstance(model.cues, SpectralCues) else ()
    settings = dataclasses.asdict(cast(Any, model.cues))
    if not all(np.isfinite(v).all() for v in settings.values() if not isinstance(v, str)):
        raise ValueError("its cue settings are not finite")
    if any(map(np.ndim, settings.values())) or not model.cues.log_floor < 0 < model.cues.sharpness:
        raise ValueError("its cue settings are out of range")
    if settings.get("band_count", 0) > MAX_BANDS or len(model.scored_azimuths) > MAX_AZIMUTHS:
        raise ValueError(f"it has over {MAX_BANDS} bands or {MAX_AZIMUTHS} azimuths")
    if (
        not mixtures.means.shape == mixtures.variances.shape == shape
        or getattr(mixtures.steering, "shape", ()) != steering
        or model.bands.shape != (bands / pairs,)
        or model.measured_azimuths.ndim != 1
        or len(model.scored_azimuths) % 2
        or (expansion is not None and expansion.shape != (pairs * azimuths, directions))
    ):
        raise ValueError("its arrays' shapes do not agree")
    if not all(
        part.dtype.kind == "f" and part.size and np.isfinite(part).all() for part in numbers
    ):
        raise ValueError("it holds values that are not finite numbers")
    weights = mixtures.weights
    if mixtures.variances.min() <= 0 or weights.min() < 0 or weights.sum(axis=2).min() <= 0:
        raise ValueError("it holds weights or variances that are negative or all zero")
    if model.bands.min() < 0 or model.bands.max() >= len(model.cues.centres):
        raise ValueError("it selects bands that its cue set lacks")
