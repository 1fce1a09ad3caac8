"""Head responses in a SOFA (AES69) file."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import HeadResponses, Impulses, OffPlane
from binaural_localization.angles import azimuths_and_elevations, unit_vectors
from binaural_localization.audio.channels import MICROPHONE_LIMITS, chosen_receivers
from binaural_localization.errors import BinauralError
from binaural_localization.io.sofa_geometry import (
    agreements,
    horizontal_plane,
    off_plane_rows,
    runs_backwards,
)

MAX_MEASUREMENTS = 1_000_000
MAX_SAMPLES = 50_000_000
"""In the horizontal plane, over all directions and receivers: two ears' 360 of 1.4 s at 48 kHz."""
OFF_PLANE_SAMPLES = 5_000_000
"""Off that plane. A denser set is thinned to fit."""
MAX_DELAY_SECONDS = 1.0
_MARGIN = 16
"""Samples either side of a response, for the ringing of a fractional delay."""
_CLEARLY = 0.5
"""The correlation at which delays count as agreeing with `ReceiverPosition`."""

Array = NDArray[np.float64]


def read_sofa(path: str | Path, receivers: Sequence[int] | None = None) -> HeadResponses:
    """The responses nearest to ear level, sorted by azimuth, with those above and below.

    Of two `receivers`, by default all, the first is taken as the left ear. `ReceiverPosition` never
    reorders them: many published files have it the wrong way round.
    """
    import h5py

    path = Path(path)
    if not path.is_file():
        raise BinauralError(f"There is no file {path}. Check the path.")
    try:
        with h5py.File(path, "r") as file:
            return _read(file, path.name, receivers)
    except BinauralError as error:
        raise BinauralError(f"{path}: {error}") from None
    except (OSError, KeyError, IndexError, ValueError, TypeError, RuntimeError) as error:
        raise BinauralError(
            f"{path} is not a readable SOFA file ({error}). Download or export it again."
        ) from None


def _read(file: Any, name: str, receivers: Sequence[int] | None) -> HeadResponses:
    kind = _text(file, "DataType")
    if kind not in ("FIR", "TF"):
        raise BinauralError(
            f"its data type is {kind or 'missing'}, and only FIR and TF can be read. "
            "Export it as SimpleFreeFieldHRIR."
        )
    data = file["Data.IR" if kind == "FIR" else "Data.Real"]
    count, available, taps = data.shape
    chosen = chosen_receivers(available, receivers, "it", "receiver")
    if not 0 < count <= MAX_MEASUREMENTS:
        raise BinauralError(
            f"it has {count:,} measurements, and 1 to {MAX_MEASUREMENTS:,} can be read. "
            "Export only the horizontal plane."
        )
    positions = _sources_seen_from_the_head(file, count)
    rows, azimuths, limit = horizontal_plane(positions)
    _check_size(len(rows) * len(chosen), taps)
    impulses, rate = _impulses(file, kind, rows, chosen)
    if not np.isfinite(impulses).all():
        raise BinauralError("some responses hold NaN or infinity. Export it again without them.")
    backwards = kind == "TF" and runs_backwards(impulses)
    if len(chosen) > 2:
        places = _receiver_positions(file, available)[chosen]
        stated, mirrored = agreements(places, positions[rows], impulses)
        backwards = kind == "TF" and (stated < -_CLEARLY or (backwards and stated < _CLEARLY))
        if not backwards and mirrored > max(_CLEARLY, stated + _CLEARLY):
            logging.getLogger(__name__).warning(
                f"By ReceiverPosition, {name} has left and right exchanged. If those positions "
                "are right, its azimuths run clockwise and it needs --clockwise."
            )
    off_plane = None
    others = off_plane_rows(positions, limit, OFF_PLANE_SAMPLES // impulses[0].size)
    # A sound plane is enough for a model, so a fault elsewhere does not cost the whole file.
    with suppress(BinauralError, OSError):
        if len(others):
            directions = azimuths_and_elevations(positions[others])
            off_plane = OffPlane(*directions, _impulses(file, kind, others, chosen)[0]).usable()
    order = np.argsort(azimuths)
    head = HeadResponses(azimuths[order], impulses[order], rate, name, off_plane)
    return head.transformed(_forwards) if backwards else head


def _rows(data: Any, rows: NDArray[np.intp], receivers: list[int]) -> Array:
    """(rows, receivers, values). HDF5 takes one list of indices at a time."""
    if receivers == list(range(data.shape[1])):
        return np.asarray(data[rows], dtype=float)
    return np.stack([np.asarray(data[rows, one], dtype=float) for one in receivers], axis=1)


def _impulses(
    file: Any, kind: str, rows: NDArray[np.intp], receivers: list[int]
) -> tuple[Array, int]:
    """(rows, taps, receivers) and their rate."""
    if kind == "FIR":
        data = file["Data.IR"]
        rate = _sample_rate(_variable(file, "Data.SamplingRate"))
        impulses = _rows(data, rows, receivers)
        if "Data.Delay" in file:
            delays = np.broadcast_to(_variable(file, "Data.Delay"), data.shape[:2])
            impulses = _delayed(impulses, delays[rows][:, receivers], rate)
    else:
        real, imaginary = (_rows(file[f"Data.{one}"], rows, receivers) for one in ("Real", "Imag"))
        impulses, rate = _from_spectra(real + 1j * imaginary, _variable(file, "N"))
    return impulses.transpose(0, 2, 1), rate


def _text(node: Any, attribute: str) -> str:
    value = node.attrs.get(attribute, "")
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return value.strip() if isinstance(value, str) else ""


def _variable(file: Any, name: str) -> Array:
    if file[name].size > MICROPHONE_LIMITS[1] * MAX_MEASUREMENTS:
        raise BinauralError(f"{name} is too large to be real. Export the file again.")
    values = np.asarray(file[name], dtype=float)
    if not np.isfinite(values).all():
        raise BinauralError(f"{name} holds NaN or infinity. Export the file again.")
    return values


def _check_size(responses: int, taps: int) -> None:
    if not 0 < responses * taps <= MAX_SAMPLES:
        raise BinauralError(
            f"its horizontal plane has {responses * taps:,} samples, and 1 to "
            f"{MAX_SAMPLES:,} can be read. Export shorter responses or fewer directions."
        )


def _sample_rate(rates: Array) -> int:
    if np.ptp(rates) > 0 or not 4_000 <= rates.flat[0] <= 768_000:
        raise BinauralError(
            f"its sample rate is {rates.min():g} to {rates.max():g} Hz. "
            "Export it at one rate between 4 and 768 kHz."
        )
    return round(float(rates.flat[0]))


def _vectors(file: Any, name: str, count: int, default: tuple[int, int, int]) -> Array:
    """A position or direction as (count, 3) cartesian coordinates."""
    if name not in file:
        return np.broadcast_to(np.array(default, dtype=float), (count, 3))
    values = _variable(file, name).reshape(-1, 3)
    # ListenerUp has no coordinate type of its own: it shares that of ListenerView.
    described = file.get(name.replace("Up", "View"), file[name])
    if _text(described, "Type").lower() == "spherical":
        in_radians = _text(described, "Units").lower().startswith("rad")
        azimuth, elevation = (values[:, :2] if in_radians else np.radians(values[:, :2])).T
        # Sets that give only directions leave every radius at zero.
        radii = values[:, 2:] if values[:, 2].any() or name == "ListenerPosition" else 1.0
        values = unit_vectors(azimuth, elevation) * radii
    return np.broadcast_to(values, (count, 3))


def _sources_seen_from_the_head(file: Any, count: int) -> Array:
    """(count, 3) forward, left and up. Some sets move the loudspeaker, others turn the head."""
    offset = _vectors(file, "SourcePosition", count, (0, 0, 0))
    offset = offset - _vectors(file, "ListenerPosition", count, (0, 0, 0))
    if not offset.any():
        raise BinauralError("SourcePosition is missing or at the head's centre. Correct it.")
    forward = _vectors(file, "ListenerView", count, (1, 0, 0))
    left = np.cross(_vectors(file, "ListenerUp", count, (0, 0, 1)), forward)
    axes = np.stack([forward, left, np.cross(forward, left)], axis=1)
    lengths = np.linalg.norm(axes, axis=2)
    if lengths.min() < 1e-9:
        raise BinauralError(
            "ListenerView and ListenerUp do not say which way the head faces. Correct them."
        )
    return np.asarray(np.einsum("mij,mj->mi", axes, offset) / lengths)


def _delayed(impulses: Array, delays: Array, rate: int) -> Array:
    """Responses with `Data.Delay`, in samples, put into them. Some sets keep the ITD there."""
    delays = delays - delays.min()
    if not delays.any():
        return impulses
    if delays.max() > MAX_DELAY_SECONDS * rate:
        raise BinauralError(f"Data.Delay spans over {MAX_DELAY_SECONDS:g} s. Give it in samples.")
    length = impulses.shape[2] + int(delays.max()) + 2 * _MARGIN
    _check_size(delays.size, length)
    ramp = np.exp(-2j * np.pi * np.fft.rfftfreq(length) * (delays[..., None] + _MARGIN))
    return np.fft.irfft(np.fft.rfft(impulses, length) * ramp, length)


def _from_spectra(spectra: NDArray[np.complex128], frequencies: Array) -> tuple[Array, int]:
    """Impulse responses and their rate, from evenly spaced bins that may lack the one at 0 Hz."""
    step = frequencies[-1] - frequencies[-2]
    if np.isclose(frequencies[0], step):
        spectra = np.concatenate([np.abs(spectra[..., :1]), spectra], axis=-1)
        frequencies = np.concatenate([[0.0], frequencies])
    if not np.allclose(frequencies, step * np.arange(spectra.shape[-1]), atol=0.01 * step):
        raise BinauralError(
            "its frequencies are not evenly spaced from 0 Hz. Export it as SimpleFreeFieldHRIR."
        )
    impulses = np.fft.irfft(spectra)
    # Spectra are often relative to the head's centre, so the near ear's response starts before 0.
    peak = int(np.argmax(np.sum(impulses**2, axis=(0, 1))))
    impulses = np.roll(impulses, impulses.shape[-1] // 3 - peak, axis=-1)
    return impulses, _sample_rate(2 * frequencies[-1:])


def _forwards(impulses: Impulses) -> Impulses:
    """What `_from_spectra` gives for the conjugate spectra."""
    return np.roll(impulses[:, ::-1], 2 * (impulses.shape[1] // 3) + 1, axis=1)


def _receiver_positions(file: Any, count: int) -> Array:
    """(count, 3) metres, or zeros if they are not known."""
    try:
        return _vectors(file, "ReceiverPosition", count, (0, 0, 0))
    except (BinauralError, ValueError):
        return np.zeros((count, 3))
