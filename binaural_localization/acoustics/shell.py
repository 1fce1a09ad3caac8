"""What a shell of unknown shape does to the microphones in it, as far as a sphere can say."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.sphere import plane_waves, sphere_spectra
from binaural_localization.model.array import MicrophoneArray

Array = NDArray[np.float64]
Spectra = NDArray[np.complex128]
"""(directions, frequencies, microphones)."""
RADII = (0.25, 0.35, 0.5, 0.7)
"""Those that are tried, as shares of the distance between the furthest two microphones."""
LIFTS = np.radians([0, 25, 45, 65])
"""How far up the microphones may face. Sound at their own level cannot tell up from down, and few
robots have them underneath."""
_COSINES = np.cos(np.linspace(math.pi, 0, 181))


@dataclass(frozen=True, eq=False)
class Shell:
    """Each microphone is shadowed as on a rigid sphere that touches the shell there."""

    radius: float
    """Metres. Zero for bare microphones."""
    normals: Array
    """(microphones, 3): the unit vector along which each faces."""

    def diffraction(self, frequencies: Array, directions: Array) -> Spectra:
        """Each microphone's pressure, over what it would be without the shell."""
        if not self.radius:
            return np.ones((len(directions), len(frequencies), len(self.normals)), complex)
        table = sphere_spectra(self.radius, frequencies, _COSINES)
        table *= plane_waves(-self.radius * _COSINES, frequencies)
        degrees = np.degrees(np.arccos(np.clip(-directions @ self.normals.T, -1, 1)))
        return np.asarray(table[:, np.rint(degrees).astype(int)].swapaxes(0, 1))


def shells_round(positions: Array) -> list[Shell]:
    """Those worth trying for microphones that seem to be there, with none at all first."""
    centred = positions - positions.mean(axis=0)
    outwards = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
    aperture = MicrophoneArray(positions).aperture
    shells = [Shell(0.0, outwards)]
    for lift in LIFTS:
        normals = math.cos(lift) * outwards + [0, 0, math.sin(lift)]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        shells += [Shell(share * aperture, normals) for share in RADII]
    return shells
