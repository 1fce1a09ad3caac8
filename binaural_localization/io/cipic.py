"""Head responses in the MATLAB files of the CIPIC database (Algazi et al. 2001)."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.angles import azimuths_and_elevations
from binaural_localization.errors import BinauralError

SAMPLE_RATE = 44_100
LATERAL_ANGLES_DEG = np.array([-80, -65, -55, *range(-45, 50, 5), 55, 65, 80])
"""Of a subject's file. CIPIC counts to the right."""
ELEVATIONS_DEG = -45 + 5.625 * np.arange(50)
"""Of a subject's file, about the axis through the ears: 0 is ahead and 180 behind."""
_LEVEL = ELEVATIONS_DEG % 180 == 0
MAX_TAPS = 16_384


def read_cipic(path: str | Path, *, rear: bool = True) -> HeadResponses:
    """A subject's `hrir_final.mat` or a KEMAR circle, sorted by azimuth.

    A subject comes with their other elevations. Without `rear`, only the front is returned.
    """
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    path = Path(path)
    try:
        shapes = {name: shape for name, shape, _ in whosmat(str(path), appendmat=False)}
        names = _ear_variables(shapes)
        contents = loadmat(str(path), appendmat=False, variable_names=names)
        ears = np.stack([contents[name] for name in names], axis=-1).astype(float)
    except (
        OSError,
        ValueError,
        TypeError,
        IndexError,
        NotImplementedError,
        MatReadError,
        zlib.error,
    ) as error:
        raise BinauralError(
            f"{path} is not a CIPIC file ({error}). "
            "Give a subject's hrir_final.mat or a KEMAR circle such as large_pinna_final.mat."
        ) from None
    off_plane = None
    if ears.ndim == 4:
        clockwise = np.concatenate([LATERAL_ANGLES_DEG, 180 - LATERAL_ANGLES_DEG])
        impulses = np.concatenate(ears[:, _LEVEL].swapaxes(0, 1))
        off_plane = _off_plane(ears)
    else:
        clockwise, impulses = np.arange(0, 360, 5), ears.transpose(1, 0, 2)
    azimuths = angles.wrap(-np.radians(clockwise))
    order = np.argsort(azimuths)
    order = order[rear | (np.cos(azimuths[order]) > -1e-9)]
    return HeadResponses(azimuths, impulses, SAMPLE_RATE, path.name, off_plane).subset(order)


def _off_plane(ears: NDArray[np.float64]) -> OffPlane | None:
    """From a subject's interaural coordinates to true azimuths and elevations."""
    tilted = ~_LEVEL
    left, tilt = np.radians(np.meshgrid(-LATERAL_ANGLES_DEG, ELEVATIONS_DEG[tilted], indexing="ij"))
    vectors = np.stack([np.cos(left) * np.cos(tilt), np.sin(left), np.cos(left) * np.sin(tilt)], -1)
    impulses = ears[:, tilted].reshape(left.size, -1, 2)
    return OffPlane(*azimuths_and_elevations(vectors.reshape(-1, 3)), impulses).usable()


def _ear_variables(shapes: dict[str, tuple[int, ...]]) -> tuple[str, str]:
    subject, circle = shapes.get("hrir_l", ()), shapes.get("left", ())
    if subject[:-1] == (25, 50) and subject[-1] <= MAX_TAPS and shapes.get("hrir_r") == subject:
        return "hrir_l", "hrir_r"
    if circle[1:] == (72,) and circle[0] <= MAX_TAPS and shapes.get("right") == circle:
        return "left", "right"
    raise ValueError("it has neither hrir_l and hrir_r of 25×50×taps nor left and right of taps×72")
