"""Takes and sweeps for calibration, on a small head and an array that no shipped model fits."""

import math
import re
from dataclasses import replace
from functools import cache

import numpy as np

from binaural_localization import Localizer, angles
from binaural_localization.acoustics import rooms
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import sphere_responses, sphere_spectra
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.angles import unit_vectors
from binaural_localization.behaviour.motion import NeckLimits, Waypoint
from binaural_localization.calibration.listening import YawChunk
from binaural_localization.calibration.takes import Take
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene import Course, Room, Scene, Servo, Sound

RATE = 16_000
LIMITS = NeckLimits(math.radians(-62), math.radians(62), speed=2.0, acceleration=10.0)


@cache
def head():
    """Its ears sit well forward, so that front and back differ, and have unequal gains."""
    return sphere_responses(0.06, (math.radians(65), math.radians(-70)), (1, 0.6)).resampled(RATE)


SHELL_RADIUS = 0.05
SHELL_PLACES = unit_vectors(np.radians([40, -55, 150, -125]), np.radians(20))


@cache
def shell():
    """Four microphones of unequal gain, unevenly round a rigid sphere and in no order."""
    azimuths, hertz = angles.grid(72), np.fft.rfftfreq(128, 1 / RATE)
    spectra = sphere_spectra(SHELL_RADIUS, hertz, unit_vectors(azimuths) @ SHELL_PLACES.T)
    spectra *= np.clip((RATE / 2 - hertz) / 500, 0, 1)[:, None] * [1, 0.8, 1.2, 0.7]
    return HeadResponses(azimuths, np.roll(np.fft.irfft(spectra, axis=1), 40, axis=1), RATE)


def voice(kind, seconds, seed=0):
    """Mono speech, noise with no pause, or nothing."""
    rng = np.random.default_rng(seed)
    if kind == "speech":
        return speech_like(rng, seconds, RATE)
    return rng.standard_normal(round(seconds * RATE)) * (kind == "noise")


def take(degrees, kind="speech", *, label=None, seconds=2.5, fan=0.0, hiss=0.02, on=None, seed=0):
    """From `degrees` in a room. `fan` and `hiss` are amplitudes, against 1 for the source."""
    on, seed = on or head(), [seed, round(degrees) % 360]
    rng = np.random.default_rng(seed)
    impulse = rooms.reverberant_tail(rng, on, 0.3, 6)
    impulse[: on.impulses.shape[1]] += on.nearest(math.radians(degrees))
    audio = rooms.convolve(voice(kind, seconds + 0.5, seed), impulse)[RATE // 2 :]
    audio += fan * rooms.convolve(rng.standard_normal(len(audio)), on.nearest(math.radians(-50)))
    audio += hiss * rng.standard_normal(audio.shape)
    label = degrees if label is None else label
    return Take(f"{label}", math.radians(label), 0.03 * audio, RATE)


def changed(one, change):
    """A take with `change` done to its audio."""
    return replace(one, audio=change(one.audio))


def errors(model, directions, change=lambda audio: audio, on=None):
    """In degrees, for new speech from each of `directions`."""
    takes = [take(degrees, seconds=1.5, on=on, seed=9) for degrees in directions]
    heard = [Localizer(model, RATE).process(change(one.audio))[-1].azimuth for one in takes]
    return np.degrees(angles.distance(np.array(heard), np.radians(directions)))


def sound(degrees, start, end, kind="speech", level_db=-30):
    """A source in a scene."""
    course = Course.fixed(math.radians(degrees))
    return Sound(voice(kind, 7, round(start)), course, start, end - start, level_db)


def robot(*sounds, on=None, **more):
    scene = Scene(
        on or head(), 200, sounds, room=Room(), servo=Servo(), diffuse_noise_db=-60, **more
    )
    return SimulatedRobot(scene)


def play(sweep, simulated, *, change=lambda audio: audio, neck_sign=1, seconds=120):
    """Run a `Sweep` on a simulated robot until its neck has stopped, and return the blocks."""
    blocks, sent, rest = [], None, 40
    while simulated.time < seconds and rest:
        block = simulated.advance()
        blocks.append(replace(block, audio=change(block.audio), yaws=neck_sign * block.yaws))
        sweep.hear(YawChunk(blocks[-1].audio, RATE, blocks[-1].yaw))
        if sweep.goal != sent:
            sent = sweep.goal
            simulated.command(
                LIMITS.plan(Waypoint(simulated.time, simulated.yaw), neck_sign * sent)
            )
        rest -= sweep.finished
    return blocks


class Kept:
    """A `TakeStore` that keeps in memory."""

    def __init__(self):
        self.takes, self.background = [], None

    def keep(self, take):
        self.takes.append(take)

    def keep_background(self, audio, sample_rate):
        self.background = audio


def place_in(instruction):
    """The degrees that a guide's instruction names."""
    match = re.search(r"(\d+)° to the robot's own (left|right)", instruction)
    return int(match[1]) * (1 if match[2] == "left" else -1) if match else 0


def write_sofa(path, responses, places=None):
    """A SOFA file of the plane, with the receivers' (microphones, 3) `places` if given."""
    import h5py

    with h5py.File(path, "w") as file:
        file.attrs["DataType"] = "FIR"
        file["Data.IR"] = responses.impulses.transpose(0, 2, 1)
        file["Data.SamplingRate"] = [float(responses.sample_rate)]
        file["SourcePosition"] = 2 * unit_vectors(responses.azimuths)
        if places is not None:
            file["ReceiverPosition"] = places[..., None]
    return path
