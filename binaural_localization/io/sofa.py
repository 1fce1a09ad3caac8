"""Head responses in a SOFA (AES69) file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import (
    HeadResponses,
    OffPlane,
    azimuths_and_elevations,
    unit_vectors,
    within_elevations,
)
from binaural_localization.errors import BinauralError

MAX_MEASUREMENTS = 1_000_000
MAX_SAMPLES = 50_000_000
"""In the horizontal plane, over all directions and both ears: 360 responses of 1.4 s at 48 kHz."""
OFF_PLANE_SAMPLES = 5_000_000
"""Off that plane. A denser set is thinned to fit."""
MAX_ELEVATION_DEG = 5.0
MAX_DELAY_SECONDS = 1.0
_RING_WIDTH_DEG = 1.5
_MARGIN = 16

Array = NDArray[np.float64]


def read_sofa(path: str | Path) -> HeadResponses:
    """The responses nearest to ear level, sorted by azimuth, with those above and below.

    Channel 0 is taken as the left ear. `ReceiverPosition` is ignored: many published files have it
    the wrong way round.
    """
    import h5py

    path = Path(path)
    if not path.is_file():
        raise BinauralError(f"There is no file {path}. Check the path.")
    try:
        with h5py.File(path, "r") as file:
            return _read(file, path.name)
    except BinauralError as error:
        raise BinauralError(f"{path}: {error}") from None
    except (OSError, KeyError, IndexError, ValueError, TypeError, RuntimeError) as error:
        raise BinauralError(
            f"{path} is not a readable SOFA file ({error}). Download or export it again."
        ) from None


def _read(file: Any, name: str) -> HeadResponses:
    kind = _text(file, "DataType")
    if kind not in ("FIR", "TF"):
        raise BinauralError(
            f"its data type is {kind or 'missing'}, and only FIR and TF can be read. "
            "Export it as SimpleFreeFieldHRIR."
        )
    data = file["Data.IR" if kind == "FIR" else "Data.Real"]
    count, ears, taps = data.shape
    if ears != 2:
        raise BinauralError(f"it has {ears} receivers, not two. Export only the two ears.")
    if not 0 < count <= MAX_MEASUREMENTS:
        raise BinauralError(
            f"it has {count:,} measurements, and 1 to {MAX_MEASUREMENTS:,} can be read. "
            "Export only the horizontal plane."
        )
    positions = _sources_seen_from_the_head(file, count)
    rows, azimuths, limit = _horizontal_plane(positions)
    _check_size(len(rows), taps)
    impulses, rate = _impulses(file, kind, rows)
    if not np.isfinite(impulses).all():
        raise BinauralError("some responses hold NaN or infinity. Export it again without them.")
    off_plane = None
    others = _off_plane_rows(positions, limit, OFF_PLANE_SAMPLES // impulses[0].size)
    # A sound plane is enough for a model, so a fault elsewhere does not cost the whole file.
    with suppress(BinauralError, OSError):
        if len(others):
            directions = azimuths_and_elevations(positions[others])
            off_plane = OffPlane(*directions, _impulses(file, kind, others)[0]).usable()
    order = np.argsort(azimuths)
    return HeadResponses(azimuths[order], impulses[order], rate, name, off_plane)


def _impulses(file: Any, kind: str, rows: NDArray[np.intp]) -> tuple[Array, int]:
    """(rows, taps, 2) and their rate."""
    if kind == "FIR":
        data = file["Data.IR"]
        rate = _sample_rate(_variable(file, "Data.SamplingRate"))
        impulses = np.asarray(data[rows], dtype=float)
        if "Data.Delay" in file:
            delays = np.broadcast_to(_variable(file, "Data.Delay"), (len(data), 2))[rows]
            impulses = _delayed(impulses, delays, rate)
    else:
        spectra = file["Data.Real"][rows] + 1j * file["Data.Imag"][rows]
        impulses, rate = _from_spectra(spectra, _variable(file, "N"))
    return impulses.transpose(0, 2, 1), rate


def _text(node: Any, attribute: str) -> str:
    value = node.attrs.get(attribute, "")
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return value.strip() if isinstance(value, str) else ""


def _variable(file: Any, name: str) -> Array:
    if file[name].size > 3 * MAX_MEASUREMENTS:
        raise BinauralError(f"{name} is too large to be real. Export the file again.")
    values = np.asarray(file[name], dtype=float)
    if not np.isfinite(values).all():
        raise BinauralError(f"{name} holds NaN or infinity. Export the file again.")
    return values


def _check_size(directions: int, taps: int) -> None:
    if not 0 < 2 * directions * taps <= MAX_SAMPLES:
        raise BinauralError(
            f"its horizontal plane has {2 * directions * taps:,} samples, and 1 to "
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


def _horizontal_plane(positions: Array) -> tuple[NDArray[np.intp], Array, float]:
    """Rows in rising order, their azimuths, and the plane's half width in degrees.

    There is one row per direction, the farthest if several.
    """
    distances = np.linalg.norm(positions, axis=1)
    azimuths, heights = azimuths_and_elevations(positions)
    elevations = np.degrees(np.abs(heights))
    elevations[distances == 0] = 90.0
    limit = min(elevations.min() + _RING_WIDTH_DEG, MAX_ELEVATION_DEG + 1e-6)
    rows = np.flatnonzero(elevations <= limit)
    rows = rows[np.lexsort((elevations[rows], -distances[rows].round(1)))]
    tenths = np.round(np.degrees(azimuths[rows]) * 10).astype(int) % 3600
    rows = np.sort(rows[np.unique(tenths, return_index=True)[1]])
    if len(rows) < 3:
        raise BinauralError(
            f"it has no usable horizontal plane: {len(rows)} of its directions lie within "
            f"{MAX_ELEVATION_DEG:g}° of ear level. Use a set with at least three there."
        )
    return rows, azimuths[rows], limit


def _off_plane_rows(positions: Array, plane_deg: float, most: int) -> NDArray[np.intp]:
    """In rising order: the farthest row in each cell of the finest grid that gives few enough."""
    directions = azimuths_and_elevations(positions)
    degrees = np.degrees(np.stack(directions, axis=1))
    rows = np.flatnonzero(within_elevations(directions[1]) & (np.abs(degrees[:, 1]) > plane_deg))
    rows = rows[np.argsort(-np.linalg.norm(positions[rows], axis=1).round(1), kind="stable")]
    for step_deg in (0.1, 2, 5, 10, 15, 30):
        turn, rise = np.round(degrees[rows] / step_deg).T
        firsts = np.unique(turn % round(360 / step_deg) + 1j * rise, return_index=True)[1]
        if len(firsts) <= most:
            return np.sort(rows[firsts])
    return rows[:0]


def _delayed(impulses: Array, delays: Array, rate: int) -> Array:
    """Responses with `Data.Delay`, in samples, put into them. Some sets keep the ITD there."""
    delays = delays - delays.min()
    if not delays.any():
        return impulses
    if delays.max() > MAX_DELAY_SECONDS * rate:
        raise BinauralError(f"Data.Delay spans over {MAX_DELAY_SECONDS:g} s. Give it in samples.")
    length = impulses.shape[2] + int(delays.max()) + 2 * _MARGIN
    _check_size(len(impulses), length)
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
    impulses = np.fft.irfft(spectra.conj() if _runs_backwards(spectra) else spectra)
    # Spectra are often relative to the head's centre, so the near ear's response starts before 0.
    peak = int(np.argmax(np.sum(impulses**2, axis=(0, 1))))
    impulses = np.roll(impulses, impulses.shape[-1] // 3 - peak, axis=-1)
    return impulses, _sample_rate(2 * frequencies[-1:])


def _runs_backwards(spectra: NDArray[np.complex128]) -> bool:
    """Whether the louder ear is the later one, as from solvers whose time factor is exp(-iωt)."""
    cross = spectra[:, 0] * spectra[:, 1].conj()
    lead = np.angle(np.sum(cross[:, 1:] * cross[:, :-1].conj(), axis=1))
    power = np.sum(np.abs(spectra) ** 2, axis=2) + 1e-30
    level = 10 * np.log10(power[:, 0] / power[:, 1])
    return bool(np.ptp(level) > 3 and np.dot(level - level.mean(), lead) < 0)
