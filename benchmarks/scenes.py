"""Real speech and noise through the measured Surrey rooms, or simulated ones for tuning."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import lfilter, oaconvolve, resample_poly

from benchmarks.corpus import SPEECH_RATE, Split, data_dir, utterance
from benchmarks.world import ears, shoebox
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve

SIMULATED = {
    "simulated office": shoebox.Room((7.0, 6.0, 3.0), 0.35, (3.1, 2.7, 1.3), yaw=0.3),
    "simulated hall": shoebox.Room((16.0, 12.0, 4.5), 0.7, (6.0, 5.1, 1.6), yaw=-0.2),
}
SIMULATED_HEAD = "ARI 2"
"""The one tuning head that was measured above and below, and at every 5° in front."""
SIMULATED_METRES = 1.0
"""Nearer than Surrey's 1.5 m, since a loudspeaker is more directional than our talker."""
MICROPHONE_SNR_DB = 60


@dataclass(frozen=True)
class Noise:
    """A kind of noise (quiet, diffuse, fan or babble) and the speech's level above it."""

    kind: str
    snr_db: float = 0.0

    def __str__(self) -> str:
        return self.kind if self.kind == "quiet" else f"{self.kind} {self.snr_db:g} dB"


HISS = Noise("hiss", 30)
NOISES = (
    Noise("quiet"),
    Noise("diffuse", 10),
    Noise("diffuse", 0),
    Noise("diffuse", -5),
    Noise("fan", 5),
    Noise("fan", -5),
    Noise("babble", 10),
    Noise("babble", 0),
)


@cache
def surrey(room: str) -> HeadResponses:
    """The 37 frontal responses of `Anechoic`, `Room_A` or `Room_C`, from right to left."""
    files = {
        -int(re.findall(r"_(-?\d+)deg", file.name)[0]): file
        for file in (data_dir() / "surrey" / room).glob("*.wav")
    }
    impulses = np.stack([soundfile.read(files[degrees])[0] for degrees in sorted(files)])
    return HeadResponses(np.radians(sorted(files)), impulses, SPEECH_RATE, f"Surrey {room}")


def anechoic(split: Split) -> HeadResponses:
    """The head that stands in that half's rooms, at the same 37 azimuths."""
    if split == "report":
        return surrey("Anechoic")
    head, azimuths = ears.named(SIMULATED_HEAD), np.radians(np.arange(-90.0, 91, 5))
    impulses = head.impulses[head.nearest(ears.unit_vectors(azimuths, 0 * azimuths))]
    return HeadResponses(azimuths, impulses, SPEECH_RATE, SIMULATED_HEAD)


@cache
def room_responses(room: str) -> HeadResponses:
    """The 37 frontal responses of a room of either half."""
    if room not in SIMULATED:
        return surrey(room)
    head, azimuths = ears.named(SIMULATED_HEAD), anechoic("tuning").azimuths
    places = SIMULATED_METRES * ears.unit_vectors(azimuths, 0 * azimuths)
    impulses = [shoebox.response(SIMULATED[room], head, place) for place in places]
    return HeadResponses(azimuths, np.stack(impulses), SPEECH_RATE, room)


@cache
def _babble() -> NDArray[np.float64]:
    audio, rate = soundfile.read(data_dir() / "noise" / "coffee-shop.ogg")
    return np.asarray(resample_poly(audio.mean(axis=1), SPEECH_RATE, rate))


def noise(rng: np.random.Generator, room: HeadResponses, kind: str, frames: int) -> Audio:
    """(frames, 2) of unit power. A fan is one source; the others use every third response."""
    count, taps, _ = room.impulses.shape
    impulses = room.impulses[[rng.integers(count)]] if kind == "fan" else room.impulses[::3]
    length = frames + taps - 1
    if kind == "babble":
        starts = rng.integers(len(_babble()), size=(len(impulses), 1))
        sources = _babble().take(starts + np.arange(length), mode="wrap")
    else:
        sources = lfilter([1], [1, -0.9], rng.standard_normal((len(impulses), length)))
    heard = oaconvolve(sources[:, :, None], impulses, "valid", axes=1).sum(axis=0)
    return np.asarray(heard / heard.std())


def scene(
    rng: np.random.Generator,
    impulse: Audio,
    background: Audio,
    level: Noise,
    split: Split,
    lead: float = 1.0,
    seconds: float = 1.0,
) -> NDArray[np.float32]:
    """`seconds` of speech through `impulse`, after `lead` seconds, in all of `background`."""
    return mixed(rng, utterance(rng, split, seconds), impulse, background, level, lead)


def mixed(
    rng: np.random.Generator,
    words: Audio,
    impulse: Audio,
    background: Audio,
    level: Noise,
    lead: float,
) -> NDArray[np.float32]:
    """`scene`, of given words. The SNR is measured while they last."""
    start = round(lead * SPEECH_RATE)
    end = start + len(words)
    source = np.pad(words, (start, len(background) - end))
    audio = convolve(source, impulse)
    audio /= audio[start:end].std()
    audio += rng.normal(0, 10 ** (-MICROPHONE_SNR_DB / 20), audio.shape)
    if level.kind != "quiet":
        audio += background * 10 ** (-level.snr_db / 20) / background[start:end].std()
    return np.asarray(0.03 * audio, np.float32)


def room_scenes(
    rng: np.random.Generator,
    room: str,
    level: Noise,
    split: Split,
    lead: float = 1.0,
    seconds: float = 2.0,
) -> Iterator[tuple[float, NDArray[np.float32]]]:
    """For each of the room's azimuths, that azimuth and `seconds` with a second of speech."""
    responses, frames = room_responses(room), round(seconds * SPEECH_RATE)
    # One long stretch is far quicker to make than 37 short ones, but each fan needs its own place.
    count = 1 if level.kind == "fan" else len(responses.azimuths)
    for index, azimuth in enumerate(responses.azimuths.tolist()):
        if index % count == 0:
            backgrounds = np.split(noise(rng, responses, level.kind, count * frames), count)
        background = backgrounds[index % count]
        yield azimuth, scene(rng, responses.impulses[index], background, level, split, lead)


def heard_through(
    rng: np.random.Generator, impulse: Audio, split: Split, seconds: float = 1.0
) -> NDArray[np.float32]:
    """Half a second of microphone noise, then speech 30 dB above it."""
    hiss = rng.standard_normal((round((0.5 + seconds) * SPEECH_RATE), 2))
    return scene(rng, impulse, hiss, HISS, split, 0.5, seconds)
