"""Other localizers, each given every advantage that a user could give it.

All are told when the speech begins, and search only the 37 frontal azimuths.
"""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio

Spectra: TypeAlias = "NDArray[np.complexfloating[Any, Any]]"
LOWEST_HZ, HIGHEST_HZ = 100, 7500
UPSAMPLING = 8
FRONT = np.radians(np.arange(-90.0, 91, 5))


class Peer(Protocol):
    def locate(self, speech: Spectra, lead_in: Spectra) -> float:
        """The azimuth in radians, from the spectra of the speech and of the noise before it."""
        ...


def frame_length(sample_rate: int) -> int:
    """32 ms."""
    return round(0.032 * sample_rate)


def stft(audio: Audio, sample_rate: int, step_seconds: float = 0.01) -> Spectra:
    """(frames, 2, bins) of Hann frames."""
    length = frame_length(sample_rate)
    frames = np.lib.stride_tricks.sliding_window_view(audio, length, axis=0)
    window = np.hanning(length).astype(audio.dtype)
    return np.asarray(rfft(frames[:: round(step_seconds * sample_rate)] * window))


def bins_between(sample_rate: int, lowest: float, highest: float) -> NDArray[np.intp]:
    frequencies = np.fft.rfftfreq(frame_length(sample_rate), 1 / sample_rate)
    return np.flatnonzero((frequencies >= lowest) & (frequencies <= highest))


def unit_cross(spectra: Spectra) -> Spectra:
    cross = spectra[:, 0] * spectra[:, 1].conj()
    return np.asarray(cross / (np.abs(cross) + 1e-20))


class Pyroomacoustics:
    """Its `SRP` or `NormMUSIC`, for two free-field microphones `spacing` metres apart."""

    def __init__(
        self,
        method: str,
        spacing: float,
        highest_hz: float,
        sample_rate: int,
        azimuths: NDArray[np.float64] = FRONT,
    ) -> None:
        import pyroomacoustics

        self._azimuths = azimuths
        self._bins = bins_between(sample_rate, LOWEST_HZ, highest_hz)
        self._finder = pyroomacoustics.doa.algorithms[method](
            np.array([[0, 0], [spacing / 2, -spacing / 2]]),
            sample_rate,
            frame_length(sample_rate),
            azimuth=self._azimuths,
        )

    def locate(self, speech: Spectra, lead_in: Spectra) -> float:
        """The best of its grid. Its own peak picker misses a peak at either end."""
        self._finder.locate_sources(speech.transpose(1, 2, 0), freq_bins=self._bins)
        return float(self._azimuths[np.argmax(self._finder.grid.values)])


@dataclass
class _WithHead:
    head: HeadResponses

    def __post_init__(self) -> None:
        self.bins = bins_between(self.head.sample_rate, LOWEST_HZ, HIGHEST_HZ)
        self.length = frame_length(self.head.sample_rate)
        self.steering: Spectra = rfft(self.head.impulses.transpose(0, 2, 1), self.length)


class GccPhat(_WithHead):
    """The phase transform's best delay, looked up in the head's table of delays."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._size = self.length * max(1, UPSAMPLING * 16_000 // self.head.sample_rate)
        reach = round(0.001 * self.head.sample_rate * self._size / self.length)
        self._lags = np.arange(-reach, reach + 1)
        self._table = np.array([self._delay(direction[None]) for direction in self.steering])

    def _delay(self, spectra: Spectra) -> int:
        summed = unit_cross(spectra[..., : self.bins[-1] + 1]).sum(axis=0)
        summed[: self.bins[0]] = 0
        return int(self._lags[np.argmax(irfft(summed, self._size)[self._lags])])

    def locate(self, speech: Spectra, lead_in: Spectra) -> float:
        return float(self.head.azimuths[np.argmin(np.abs(self._table - self._delay(speech)))])


class MaskedSrp(_WithHead):
    """Steered response power on the head's responses, over bins that stand above the lead-in."""

    def locate(self, speech: Spectra, lead_in: Spectra) -> float:
        noise = np.mean(np.abs(lead_in) ** 2, axis=(0, 1))
        weights = np.maximum(0, 1 - 2.5 * noise / np.mean(np.abs(speech) ** 2, axis=1)) ** 2
        summed = np.sum(weights * unit_cross(speech), axis=0)[self.bins]
        power = (unit_cross(self.steering)[:, self.bins].conj() @ summed).real
        return float(self.head.azimuths[np.argmax(power)])


class GevdMusic(_WithHead):
    """MUSIC on the head's responses, after whitening by the lead-in's covariance."""

    def locate(self, speech: Spectra, lead_in: Spectra) -> float:
        noise, heard = (
            np.einsum("tif,tjf->fij", part[..., self.bins], part[..., self.bins].conj()) / len(part)
            for part in (lead_in.astype(complex), speech.astype(complex))
        )
        whiten = np.linalg.inv(np.linalg.cholesky(noise))
        values, vectors = np.linalg.eigh(whiten @ heard @ whiten.conj().transpose(0, 2, 1))
        steering = np.einsum("fij,djf->dfi", whiten, self.steering[..., self.bins])
        steering /= np.linalg.norm(steering, axis=-1, keepdims=True)
        leak = np.abs(np.einsum("dfi,fi->df", steering, vectors[..., 0].conj())) ** 2
        # Each bin's pseudo-spectrum is scaled to its peak and weighted by its eigenvalue.
        spectrum = 1 / (leak + 0.01)
        power = spectrum / spectrum.max(axis=0) @ np.log(np.maximum(values[:, 1], 1))
        return float(self.head.azimuths[np.argmax(power)])
